//! Saves and restores stages. Both sorts of save hold a stage's VM exactly.

use std::sync::Arc;

use super::load::{Deferred, check_vm, rebuild_vm};
use super::route::{changed_files, changed_layers, restore_velocities};
use super::write::save_vm;
use crate::scripting::runtime::Runtime;
use crate::scripting::{loader, stage};
use crate::state::save::check::{MAX_COUNTER, ensure};
use crate::state::save::convert::{Convert, enums, implement, structs, to_live, to_saved, values};
use crate::state::save::format::{self, SaveData, Stages};
use crate::state::save::functions::Functions;
use crate::state::save::tables::Tables;
use crate::state::save::write::{self, Draft, Purpose};
use crate::world::{CallSite, Calls, Progress, Stage, StepResult, Track};
use crate::{Fault, Result, StageId};

structs! {
    Stage as Stage { path, params, seed, task, fault, progress; unsaved vm }
    Progress as Progress { tracks, files }
    Track as Track { sites, last, waiting_since, has_ended }
    CallSite as CallSite { lines, function }
    Calls as Calls { count, results, due_times }
}

enums! {
    StepResult as StepResult { Entity(id), Frame(id), Task(id), Failed, Nothing }
}

values! {
    Arc<[u32]> as Vec<u32>: |lines| lines.to_vec(), |lines| lines.as_slice().into();
    Arc<Fault> as format::Fault: |fault| to_saved(&**fault), |fault| Arc::new(to_live(fault));
    Arc<Progress> as format::Progress: |progress| to_saved(&**progress), |progress| Arc::new(to_live(progress));
}

pub(in crate::state::save) fn save(
    rt: &mut Runtime,
    purpose: Purpose,
    draft: &mut Draft,
) -> Result<Stages> {
    let (mut all, deferred) = (Vec::new(), write::deferred_events(rt));
    for (id, mut stage) in rt.world.stages.all.clone() {
        let mut exact = None;
        if purpose == Purpose::Checksum {
            stage.fault = None;
        } else if let Some(vm) = stage.vm {
            let (saved, refusals) =
                rt.enter(vm, |cx| cx.without_limits(|cx| save_vm(cx, &deferred, draft)))?;
            exact = refusals.is_empty().then_some(saved);
            draft.stage_refusals.extend(refusals);
        }
        all.push((id.0, to_saved(&stage), exact));
    }
    Ok(Stages { started: rt.world.stages.started, all })
}

/// Drops the VMs whose files have changed, and gives those files.
pub(in crate::state::save) fn drop_patched(
    rt: &mut Runtime,
    data: &mut SaveData,
) -> Result<Vec<String>> {
    let (mut all, mut patched) = (std::mem::take(&mut data.stages.all), Vec::new());
    for (_, stage, vm) in &mut all {
        let changed = vm
            .as_ref()
            .map(|vm| [changed_files(rt, vm), changed_layers(rt, vm)].concat())
            .unwrap_or_default();
        // The patch may have mended its fault.
        vm.take_if(|_| !changed.is_empty()).map(|_| stage.fault.take());
        vm.iter().try_for_each(|vm| restore_velocities(data, vm))?;
        patched.extend(changed);
    }
    data.stages.all = all;
    Ok(patched)
}

pub(super) fn restore(
    rt: &mut Runtime,
    data: &SaveData,
    shared: (&Tables, &Functions),
    deferred: &mut Deferred,
) -> Result<()> {
    let Stages { started, all } = &data.stages;
    let are_free = all.is_sorted_by(|a, b| a.0 < b.0) && all.iter().all(|(id, ..)| id <= started);
    ensure(are_free && *started < MAX_COUNTER, "a stage's id is taken")?;
    rt.world.stages.started = *started;
    for (id, saved, exact) in all {
        let (id, mut stage): (_, Stage) = (StageId(*id), to_live(saved));
        ensure(is_sound(&stage, data.clock.now), "a stage's progress is out of range")?;
        if let Some(exact) = exact {
            ensure(exact.entities.is_empty(), "a stage has entities")?;
            check_vm(exact, data)?;
            let vm = loader::new_vm(rt, None, stage.seed)?;
            rt.enter(vm, |cx| cx.rt.vm.stage = Some(id));
            rebuild_vm(rt, vm, exact, shared, deferred)?;
            stage.vm = Some(vm);
        }
        let must_catch_up = stage.vm.is_none() && stage.fault.is_none();
        rt.world.stages.all.insert(id, stage);
        if must_catch_up {
            stage::restart(rt, id)?;
        }
    }
    Ok(())
}

fn is_sound(stage: &Stage, now: f64) -> bool {
    let can_count = |calls: &Calls| {
        calls.count < MAX_COUNTER
            && calls.due_times.iter().all(|(_, time)| (0.0..=now + 4.0).contains(time))
            && calls.results.values().all(|it| !matches!(it, StepResult::Task(MAX_COUNTER..)))
    };
    let is_sound = |track: &Track| {
        track.waiting_since.is_none_or(|time| (0.0..=now + 4.0).contains(&time))
            && track.sites.values().all(can_count)
    };
    stage.progress.tracks.values().all(is_sound)
}
