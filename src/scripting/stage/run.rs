//! Starts, runs and ends stages.

use std::ops::Bound;
use std::sync::Arc;

use super::{CatchUp, edits};
use crate::content::assets::clean_path;
use crate::scripting::bind::json;
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::{callback, loader, task};
use crate::vm::Value;
use crate::world::{Stage, derive_seed};
use crate::{Event, Fault, FaultKind, Json, LogLevel, Name, Result, StageId};

/// Runs a stage up to its first wait. It fails if the file does; a later failure is a fault.
pub(crate) fn start(rt: &mut Runtime, path: &str, params: Json) -> Result<StageId> {
    let path = rt.spellings.first(&rt.config.files, &clean_path(path)?);
    let (id, sort) = (StageId(rt.world.stages.started + 1), derive_seed(0, path.as_bytes()));
    let seed = rt.world.owners.current_mut().next_child_seed(sort);
    let stage =
        Stage { path, params, seed, vm: None, task: 0, fault: None, progress: Arc::default() };
    rt.world.owners.open(stage.owner(), seed);
    rt.world.stages.all.insert(id, stage);
    if let Err(error) = load(rt, id) {
        stop(rt, id);
        rt.world.owners.current_mut().forget_child(sort);
        return Err(error);
    }
    rt.world.stages.started += 1;
    launch(rt, id);
    Ok(id)
}

/// Gives a stage a new VM, and runs its file there.
fn load(rt: &mut Runtime, id: StageId) -> Result<()> {
    let Some(stage) = rt.world.stages.all.get_mut(&id) else { return Ok(()) };
    let (old, path, seed) = (stage.vm.take(), stage.path.clone(), stage.seed);
    old.into_iter().for_each(|old| rt.drop_vm(old));
    let vm = loader::new_vm(rt, None, seed)?;
    rt.world.stages.all.entry(id).and_modify(|stage| stage.vm = Some(vm));
    Ok(rt.enter(vm, |cx| {
        cx.rt.vm.stage = Some(id);
        let file = loader::load_file(cx, &path, None)?;
        if cx.get(loader::globals_of(cx, file), "stage").function().is_none() {
            let problem =
                Fault::new(FaultKind::Load, "it must define the global function `stage(params)`");
            return Err(Box::new(Fault { file: Some(path), ..*problem }));
        }
        Ok(())
    })?)
}

fn launch(rt: &mut Runtime, id: StageId) {
    visit(rt, id, |cx| {
        let Some(stage) = cx.rt.world.stages.all.get_mut(&id) else { return Ok(()) };
        stage.task = cx.rt.vm.tasks.last_id + 1;
        let (params, file) = (stage.params.clone(), cx.rt.vm.files.index_of(&stage.path));
        if cx.rt.catch_up.is_some() {
            cx.widen_budget();
        }
        let body = file.and_then(|file| cx.get(loader::globals_of(cx, file), "stage").function());
        let params =
            if params.is_null() { Value::from(cx.new_table()) } else { json::to_lua(cx, &params)? };
        task::start_task(cx, body.ok_or("the function `stage` has gone")?, params)?;
        // The waits that are past are due already.
        let owner = cx.rt.world.owners.current;
        if cx.rt.catch_up.is_some() { task::run_due_tasks(cx, owner) } else { Ok(()) }
    });
}

/// Runs a stage's code, and then suspends the stage if that has failed, or ends it if it has returned.
fn visit(
    rt: &mut Runtime,
    id: StageId,
    body: impl FnOnce(&mut Cx<'_>) -> Result<(), crate::vm::Raise>,
) {
    let Some((vm, owner)) = rt.world.stages.all.get(&id).and_then(|it| Some((it.vm?, it.owner())))
    else {
        return;
    };
    let result = rt.enter(vm, |cx| {
        callback::run_as(cx, owner, "stage", body).inspect_err(|_| task::cancel_all(cx, owner))
    });
    match result {
        Err(fault) => suspend(rt, id, fault),
        Ok(()) if !rt.vm.tasks.all.contains_key(&rt.world.stages.all[&id].task) => {
            end(rt, id, true)
        }
        Ok(()) => {}
    }
}

fn suspend(rt: &mut Runtime, id: StageId, fault: Box<Fault>) {
    rt.world.stages.all.entry(id).and_modify(|stage| stage.fault = Some((*fault).clone().into()));
    rt.world.outbox.fault(fault);
    if rt.config.despawns_on_fault {
        end(rt, id, false);
    }
}

fn end(rt: &mut Runtime, id: StageId, completed: bool) {
    if let Some(path) = stop(rt, id) {
        rt.world.outbox.push(Event::StageEnded { stage: id, path, completed });
    }
}

/// Removes a stage with no event, and gives its path. What it has spawned stays.
pub(crate) fn stop(rt: &mut Runtime, id: StageId) -> Option<Name> {
    let stage = rt.world.stages.all.remove(&id)?;
    stage.vm.into_iter().for_each(|vm| rt.drop_vm(vm));
    rt.world.owners.close(stage.owner());
    Some(stage.path)
}

#[inline]
pub(crate) fn run_due_tasks(rt: &mut Runtime) {
    let mut after = Bound::Unbounded;
    while let Some((&id, stage)) = rt.world.stages.all.range((after, Bound::Unbounded)).next() {
        let (owner, vm) = (stage.owner(), stage.vm.and_then(|vm| rt.vm_state(vm)));
        if stage.fault.is_none()
            && vm.is_some_and(|vm| vm.tasks.next_wake(owner) <= rt.world.clock.due_by())
        {
            visit(rt, id, |cx| task::run_due_tasks(cx, owner));
        }
        after = Bound::Excluded(id);
    }
}

/// Runs a stage again, with its files as they are now, up to the step that it was at.
pub(crate) fn restart(rt: &mut Runtime, id: StageId) -> Result<()> {
    load(rt, id)?;
    let Some(Stage { progress, task, path, .. }) = rt.world.stages.all.get(&id).cloned() else {
        return Ok(());
    };
    let (progress, edit) = edits::follow(rt, &progress);
    let stage = rt.world.stages.all.get_mut(&id).expect("loading a file ends no stage");
    let owner = stage.owner();
    (stage.fault, stage.progress) = (None, Arc::default());
    // It must draw the numbers that it drew before, and afterwards those that it had yet to draw.
    let random = rt.world.owners.get_mut(owner).map(|state| state.rewind_random());
    let (mut catch_up, new_task) =
        (CatchUp::new(progress.tracks.clone(), edit), rt.vm.tasks.last_id + 1);
    // If a mod has replaced the file, no step of the old one can come.
    let is_known =
        |(file, _): &(Name, _)| rt.vm.files.iter().any(|loaded| loaded.layers().contains(file));
    let is_same_stage = progress
        .tracks
        .get(&task)
        .and_then(|track| track.last.as_ref())
        .is_none_or(|last| last.lines.iter().any(is_known));
    catch_up.has_lost_a_place = !is_same_stage;
    is_same_stage.then(|| catch_up.pair(task, new_task));
    rt.catch_up = Some(catch_up.into());
    launch(rt, id);
    let catch_up = rt.catch_up.take();
    let has_caught_up = catch_up.as_ref().is_some_and(|it| !it.is_behind(new_task));
    if catch_up.is_some_and(|it| it.has_lost_a_place) {
        let message =
            format!("{path} no longer has the step that it was at, so it may repeat or miss some");
        rt.world.outbox.report(Event::Log { entity: None, level: LogLevel::Warning, message });
    }
    if let Some((state, random)) = rt.world.owners.get_mut(owner).zip(random) {
        state.random = random;
    }
    // One that has failed on the way must not forget the rest of the way.
    if let Some(stage) =
        rt.world.stages.all.get_mut(&id).filter(|it| it.fault.is_some() && !has_caught_up)
    {
        (stage.progress, stage.task) = (progress.into(), task);
    }
    Ok(())
}

/// Restarts the stages that a reload has changed and, if it `succeeded`, those that a fault has suspended.
pub(crate) fn restart_after_reload(rt: &mut Runtime, succeeded: bool) {
    let is_due = |stage: &Stage| {
        let is_outdated =
            stage.vm.and_then(|vm| rt.vm_state(vm)).is_some_and(|vm| vm.is_stage_outdated);
        is_outdated || (succeeded && stage.fault.is_some())
    };
    for id in Vec::from_iter(
        rt.world.stages.all.iter().filter(|(_, stage)| is_due(stage)).map(|(&id, _)| id),
    ) {
        if let Err(error) = restart(rt, id) {
            suspend(rt, id, Fault::from(error).into());
        }
    }
}
