//! Notes the steps that a stage's tasks take.

use std::sync::Arc;

use super::catch_up::Verdict;
use crate::scripting::bind::handle;
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::task::{self, TASK};
use crate::vm::{Outcome, Value};
use crate::world::{CallSite, Progress, StepResult, Track, World};
use crate::{EntityId, FrameId, Name};

/// Bounds on what one stage's progress holds. A step that is left out of it counts as one that an edit has added.
const MAX_SITES: usize = 1024;
const MAX_ENDED_TASKS: usize = 256;
const MAX_FAILED_WAITS: usize = 256;
/// What noting a step costs the stage's budget.
const STEP_COST: u64 = 50;

/// Runs one of the host's functions in a stage's VM, unless the stage has been past this call before.
#[cold]
pub(crate) fn step(
    cx: &mut Cx<'_>,
    function: &str,
    body: &dyn Fn(&mut Cx<'_>) -> Outcome,
) -> Outcome {
    let tasks = &cx.rt.vm.tasks;
    let Some((id, time)) = tasks.running.and_then(|id| Some((id, tasks.all.get(&id)?.time))) else {
        return body(cx);
    };
    cx.charge(STEP_COST)?;
    let lines = cx
        .call_lines()
        .into_iter()
        .rev()
        .map(|(file, line)| (cx.rt.names.intern(&file), line.saturating_mul(2)));
    let site = CallSite { lines: lines.collect(), function: cx.rt.names.intern(function) };
    let ordinal =
        track(cx.rt, id).and_then(|track| track.sites.get(&site)).map_or(0, |calls| calls.count);
    let new_task = cx.rt.vm.tasks.last_id + 1;

    let catch_up = cx.rt.catch_up.as_mut();
    let time = match catch_up.map_or(Verdict::Live, |it| it.judge(id, &site, ordinal)) {
        // A task that it had forked catches up too.
        Verdict::Past(Some(StepResult::Task(old)))
            if cx.rt.catch_up.as_mut().is_some_and(|it| it.pair(old, new_task)) =>
        {
            time
        }
        Verdict::Past(result) => {
            note(cx.rt, id, site, result.filter(|it| !matches!(it, StepResult::Task(_))), None);
            return cx.give(stand_in(cx, function, result));
        }
        Verdict::Over => return task::end_running_task(cx),
        Verdict::Waiting(since) => {
            cx.rt.vm.tasks.all.entry(id).and_modify(|task| task.time = since);
            since
        }
        Verdict::Live => time,
    };

    let (entities, frames) = (cx.rt.world.entities.last_id, cx.rt.world.schedule.frames_started);
    let returned = body(cx)?;
    let result = match function {
        "fork" => Some(StepResult::Task(new_task)),
        _ if cx.rt.world.entities.last_id > entities => {
            Some(StepResult::Entity(EntityId::from_bits(entities + 1)))
        }
        _ => (cx.rt.world.schedule.frames_started > frames)
            .then_some(StepResult::Frame(FrameId(frames + 1))),
    };
    note(cx.rt, id, site, result, returned.yields().then_some(time));
    Ok(returned)
}

/// What a step gives when it is not taken again. What it made and is no longer known reads as gone.
fn stand_in(cx: &Cx<'_>, function: &str, result: Option<StepResult>) -> Value {
    match (result, function) {
        (Some(StepResult::Entity(id)), _) => handle::entity(cx, id),
        (Some(StepResult::Frame(id)), _) => handle::frame(cx, id).into(),
        (Some(StepResult::Failed), _) => Value::Bool(false),
        (_, "spawn_enemy" | "create_entity") => handle::entity(cx, EntityId::from_bits(0)),
        (_, "start_frame" | "spawn_formation") => handle::frame(cx, FrameId(0)).into(),
        (_, "fork") => cx.new_object(&TASK, [0; 2]),
        (_, "run" | "cancel") => Value::Int(0),
        _ => Value::Bool(true),
    }
}

fn progress(rt: &mut Runtime) -> Option<&mut Progress> {
    Some(Arc::make_mut(&mut rt.world.stages.all.get_mut(&rt.vm.stage?)?.progress))
}

fn track(rt: &mut Runtime, task: u64) -> Option<&mut Track> {
    progress(rt).map(|progress| progress.tracks.entry(task).or_default())
}

fn note(
    rt: &mut Runtime,
    task: u64,
    site: CallSite,
    result: Option<StepResult>,
    waiting_since: Option<f64>,
) {
    let Some(stage) = rt.vm.stage.and_then(|id| rt.world.stages.all.get_mut(&id)) else { return };
    // It is out of the world while this looks at the world.
    let mut shared = std::mem::take(&mut stage.progress);
    let Progress { tracks, files } = Arc::make_mut(&mut shared);
    let lines_of = |file: &Name| rt.chunks.get(file).map(|chunk| chunk.line_digests().clone());
    for (file, _) in &site.lines {
        lines_of(file).map(|lines| files.entry(file.clone()).or_insert(lines));
    }
    let has_space = tracks.values().map(|track| track.sites.len()).sum::<usize>() < MAX_SITES;
    let track = tracks.entry(task).or_default();
    if has_space || track.sites.contains_key(&site) {
        let calls = track.sites.entry(site.clone()).or_default();
        calls.results.extend(result.map(|result| (calls.count, result)));
        calls.count += 1;
        if result.is_some() && calls.results.len().is_power_of_two() {
            calls
                .results
                .retain(|_, result| matters(&rt.world, *result, rt.vm.tasks.last_id, &rt.vm.tasks));
        }
    }
    (track.last, track.waiting_since) = (Some(site), waiting_since);
    if tracks.len() > rt.vm.tasks.all.len() + MAX_ENDED_TASKS {
        let oldest = tracks.keys().copied().find(|id| !rt.vm.tasks.all.contains_key(id));
        oldest.map(|id| tracks.remove(&id));
    }
    let stage = rt.vm.stage.and_then(|id| rt.world.stages.all.get_mut(&id));
    stage.into_iter().for_each(|stage| stage.progress = Arc::clone(&shared));
}

/// Whether a step's result is worth keeping.
fn matters(world: &World, result: StepResult, newest_task: u64, tasks: &task::Tasks) -> bool {
    match result {
        StepResult::Entity(id) => world.entities.slot(id).is_some(),
        StepResult::Frame(id) => world.schedule.frames.contains_key(&id),
        StepResult::Task(id) => {
            tasks.all.contains_key(&id) || id + MAX_ENDED_TASKS as u64 > newest_task
        }
        StepResult::Failed => true,
    }
}

/// Notes that a task is about to go on from its wait, which gives `result`.
#[inline]
pub(crate) fn note_wait_over(rt: &mut Runtime, task: u64, result: Option<Value>) {
    let Some(Track { sites, last, waiting_since, .. }) = track(rt, task) else { return };
    let calls = waiting_since.take().and(last.as_ref()).and_then(|last| sites.get_mut(last));
    if let (Some(calls), Some(Value::Bool(false))) =
        (calls.filter(|it| it.results.len() < MAX_FAILED_WAITS), result)
    {
        calls.results.insert(calls.count.saturating_sub(1), StepResult::Failed);
    }
}

#[inline]
pub(crate) fn note_return(rt: &mut Runtime, task: u64) {
    track(rt, task).into_iter().for_each(|track| track.has_returned = true);
    rt.catch_up.iter_mut().for_each(|catch_up| catch_up.note_return(task));
}
