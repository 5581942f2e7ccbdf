//! Notes the steps that a stage's tasks take.

use std::sync::Arc;

use super::catch_up::{MAX_SKIPPED, Verdict};
use crate::scripting::bind::handle;
use crate::scripting::loader;
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::task::{self, TASK};
use crate::vm::{Outcome, Value, fail};
use crate::world::{CallSite, Progress, StepResult, Track, World};
use crate::{EntityId, FrameId};

/// Bounds on what one stage's progress holds. A step that is left out of it counts as one that an edit has added.
const MAX_SITES: usize = 4096;
const MAX_ENDED_TASKS: usize = 256;
const MAX_RESULTS: usize = 256;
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
        let stage = cx.rt.vm.stage.and_then(|id| cx.rt.world.stages.all.get(&id));
        let runs_again =
            stage.is_some_and(|stage| stage.task != 0) && loader::loading_file(cx.rt).is_some();
        return if runs_again { cx.give(stand_in(cx, function, None)) } else { body(cx) };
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

    let was_behind = cx.rt.catch_up.as_ref().is_some_and(|it| it.is_behind(id));
    cx.charge(if was_behind && ordinal == 0 { MAX_SITES as u64 / 8 } else { 0 })?;
    let verdict = cx.rt.catch_up.as_mut().map_or(Verdict::Live, |it| it.judge(id, &site, ordinal));
    let was_waiting = matches!(verdict, Verdict::Waiting(_));
    let time = match verdict {
        // A task that it had forked catches up too.
        Verdict::Past(Some(StepResult::Task(old)), _)
            if cx.rt.catch_up.as_mut().is_some_and(|it| it.pair(old, new_task)) =>
        {
            time
        }
        Verdict::Past(result, due) => {
            note(
                cx.rt,
                id,
                site,
                result.filter(|it| !matches!(it, StepResult::Task(_))),
                due.map(|_| time),
            );
            let Some((due, catch_up)) = due.zip(cx.rt.catch_up.as_mut()) else {
                return cx.give(stand_in(cx, function, result));
            };
            catch_up.results.insert(id, !matches!(result, Some(StepResult::Failed)));
            return task::pause_until(cx, due.min(cx.rt.world.clock.due_by()));
        }
        Verdict::Over => return task::end_running_task(cx),
        Verdict::Lost => fail!(
            "the edit has put more than {MAX_SKIPPED} steps before the one that the stage was at"
        ),
        Verdict::Waiting(since) => since,
        Verdict::Live if was_behind => cx.rt.world.clock.now,
        Verdict::Live => time,
    };
    cx.rt.vm.tasks.all.entry(id).and_modify(|task| task.time = time);

    // The new task may fail before the fork returns, and must not repeat its steps afterwards.
    if function == "fork" {
        note(cx.rt, id, site, Some(StepResult::Task(new_task)), None);
        return body(cx);
    }
    let (entities, frames) = (cx.rt.world.entities.last_id, cx.rt.world.schedule.frames_started);
    let returned =
        body(cx).inspect_err(|_| note(cx.rt, id, site.clone(), Some(StepResult::Nothing), None))?;
    let result = match function {
        _ if cx.rt.world.entities.last_id > entities => {
            Some(StepResult::Entity(EntityId::from_bits(entities + 1)))
        }
        "spawn_enemy" => Some(StepResult::Nothing),
        _ => (cx.rt.world.schedule.frames_started > frames)
            .then_some(StepResult::Frame(FrameId(frames + 1))),
    };
    note(cx.rt, id, site, result, (returned.yields() || was_waiting).then_some(time));
    // It is over at once, and the time spent in it must not be taken off the next wait.
    if was_waiting && !returned.yields() {
        let now = cx.rt.world.clock.now;
        cx.rt.vm.tasks.all.entry(id).and_modify(|task| task.time = now);
        note_wait_over(cx.rt, id, now, None);
    }
    Ok(returned)
}

/// What a step gives when it is not taken again. What it made and is no longer known reads as gone.
fn stand_in(cx: &Cx<'_>, function: &str, result: Option<StepResult>) -> Value {
    match (result, function) {
        (Some(StepResult::Entity(id)), _) => handle::entity(cx, id),
        (Some(StepResult::Frame(id)), _) => handle::frame(cx, id).into(),
        (Some(StepResult::Failed), _) => Value::Bool(false),
        (Some(StepResult::Nothing), _) => Value::Nil,
        (_, "spawn_enemy" | "create_entity") => handle::entity(cx, EntityId::from_bits(0)),
        (_, "start_frame" | "spawn_formation") => handle::frame(cx, FrameId(0)).into(),
        (_, "fork") => cx.new_object(&TASK, [0; 2]),
        (_, "run" | "cancel") => Value::Int(0),
        _ => Value::Bool(true),
    }
}

/// None in any other VM, and for a task that has taken no step.
#[inline]
fn track(rt: &mut Runtime, task: u64) -> Option<&mut Track> {
    Arc::make_mut(&mut rt.world.stages.all.get_mut(&rt.vm.stage?)?.progress).tracks.get_mut(&task)
}

fn note(
    rt: &mut Runtime,
    task: u64,
    site: CallSite,
    result: Option<StepResult>,
    waiting_since: Option<f64>,
) {
    let World { stages, entities, schedule, .. } = &mut rt.world;
    let Some(stage) = rt.vm.stage.and_then(|id| stages.all.get_mut(&id)) else { return };
    let (Progress { tracks, files }, tasks) = (Arc::make_mut(&mut stage.progress), &rt.vm.tasks);
    for (file, _) in &site.lines {
        rt.chunks
            .get(file)
            .map(|chunk| files.entry(file.clone()).or_insert_with(|| chunk.line_digests().clone()));
    }
    let mut sites: usize = tracks.values().map(|track| track.sites.len()).sum();
    while sites >= MAX_SITES || tracks.len() > tasks.all.len() + MAX_ENDED_TASKS {
        let Some(oldest) = tracks.keys().copied().find(|id| !tasks.all.contains_key(id)) else {
            break;
        };
        sites -= tracks.remove(&oldest).map_or(0, |track| track.sites.len());
    }
    let track = tracks.entry(task).or_default();
    if sites < MAX_SITES || track.sites.contains_key(&site) {
        let calls = track.sites.entry(site.clone()).or_default();
        let is_failure = |it: &StepResult| matches!(it, StepResult::Failed | StepResult::Nothing);
        // The latest is always kept, since it may have to be tried again.
        if result.as_ref().is_some_and(is_failure) && calls.results.len() >= MAX_RESULTS {
            let previous = calls.results.iter().rfind(|(_, it)| is_failure(it));
            previous.map(|(&ordinal, _)| ordinal).map(|ordinal| calls.results.remove(&ordinal));
        }
        calls.results.extend(result.map(|result| (calls.count, result)));
        calls.count += 1;
        if result.is_some() && calls.results.len().is_power_of_two() {
            calls.results.retain(|_, result| match *result {
                StepResult::Entity(id) => entities.slot(id).is_some(),
                StepResult::Frame(id) => schedule.frames.contains_key(&id),
                StepResult::Task(id) => {
                    tasks.all.contains_key(&id) || id + MAX_ENDED_TASKS as u64 > tasks.last_id
                }
                StepResult::Failed | StepResult::Nothing => true,
            });
        }
    }
    // A step that came to nothing is not past until the task has taken another, since a fault may follow from it.
    if !matches!(result, Some(StepResult::Nothing)) {
        (track.last, track.waiting_since) = (Some(site), waiting_since);
    }
}

/// Notes that a task is about to go on from a wait that was `due` then, and gives what that is to give.
#[inline]
pub(crate) fn note_wait_over(
    rt: &mut Runtime,
    task: u64,
    due: f64,
    result: Option<Value>,
) -> Option<Value> {
    let result =
        rt.catch_up.as_mut().and_then(|it| it.results.remove(&task)).map(Value::Bool).or(result);
    let Some(Track { sites, last, waiting_since, .. }) = track(rt, task) else { return result };
    if let Some(calls) =
        waiting_since.take().and(last.as_ref()).and_then(|last| sites.get_mut(last))
    {
        let ordinal = calls.count.saturating_sub(1);
        calls.note_due_time(ordinal, due);
        if matches!(result, Some(Value::Bool(false))) && calls.results.len() < MAX_RESULTS {
            calls.results.insert(ordinal, StepResult::Failed);
        }
    }
    result
}

/// Notes that a task has returned or been cancelled. One that has failed is to go on after a reload.
#[inline]
pub(crate) fn note_end(rt: &mut Runtime, task: u64, has_returned: bool) {
    track(rt, task).into_iter().for_each(|track| track.has_ended = true);
    rt.catch_up.iter_mut().for_each(|catch_up| catch_up.note_end(task, has_returned));
}
