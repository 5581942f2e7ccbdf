//! The step of a tick that runs entities' `update` functions and tasks.

use crate::scripting::bind::{ALL_FIELDS, scripted};
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::{callback, stats, task};
use crate::world::Owner;

/// About this many VMs stay in the processor's caches from one tick to the next.
const CACHED_VMS: usize = 384;

/// Runs the `update` and due tasks of each entity that has any, in spawn order.
pub(super) fn update_scripts(rt: &mut Runtime) {
    if !rt.update_order.gained_update.is_empty() {
        wake_new_updaters(rt);
    }
    let (due_by, is_crowded) = (rt.world.clock.due_by(), rt.vms.len() > CACHED_VMS);
    let mut places = rt.update_order.tidy(&rt.world.entities);
    while let Some((vm, mut slot)) =
        rt.update_order.next_due(&rt.world.entities, &mut places, due_by)
    {
        if is_crowded {
            rt.vms.prefetch_after(vm);
        }
        rt.enter(
            vm,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |cx| {
                let is_shared = cx.rt.vm.group.is_some();
                loop {
                    update_entity(cx, slot as usize, is_shared, due_by);
                    places.start += 1;
                    // Neighbours in one VM run without leaving it.
                    let next =
                        || cx.rt.update_order.next_due(&cx.rt.world.entities, &mut places, due_by);
                    match is_shared.then(next) {
                        Some(Some((next_vm, next_slot))) if next_vm == vm => slot = next_slot,
                        _ => break,
                    }
                    cx.clear();
                }
            },
        );
    }
}

/// A script has defined `update` while running, so its idle entities must run from now on.
#[cold]
fn wake_new_updaters(rt: &mut Runtime) {
    for vm in std::mem::take(&mut rt.update_order.gained_update) {
        let entities = rt.vm_state(vm).into_iter().flat_map(|state| &state.entities);
        let idle: Vec<_> = entities
            .filter(|(_, scripted)| !scripted.is_mirrored())
            .map(|(slot, _)| slot)
            .collect();
        idle.into_iter().for_each(|slot| rt.enter(vm, |cx| callback::update_schedule(cx, slot)));
    }
}

/// Copies the motion fields into the entity's table, calls `update`, copies them back and runs its
/// due tasks, all on one budget.
#[cfg_attr(not(debug_assertions), inline(always))]
fn update_entity(cx: &mut Cx<'_>, slot: usize, is_shared: bool, due_by: f64) {
    let scripted = &cx.rt.vm.entities[slot];
    let (id, script) = (scripted.id, scripted.script.filter(|_| scripted.is_mirrored()));
    let table = cx.load_table(&scripted.table);
    let is_there =
        |cx: &Cx<'_>| cx.rt.vm.entities.get(slot).is_some_and(|scripted| scripted.id == id);
    let (dt, mut stage, mut has_lost_update) = (cx.rt.world.clock.dt, "update", false);
    cx.rt.world.owners.current = Owner::Entity(id);
    let stopwatch = stats::start_stopwatch(cx, Owner::Entity(id));
    let result = cx.with_budget(
        true,
        #[cfg_attr(not(debug_assertions), inline(always))]
        |cx| {
            scripted::fields_in(cx, slot, table, is_shared)?;
            if let Some(script) = script {
                has_lost_update = !cx.call_update(table, dt, |rt| {
                    [&rt.vm.files[script].env, &rt.vm.entities[slot].params]
                })?;
            }
            if let Some(scripted) = cx.rt.vm.entities.get(slot).filter(|scripted| scripted.id == id)
            {
                let (is_mirrored, has_due_tasks) =
                    (scripted.is_mirrored(), scripted.tasks_due <= due_by);
                if is_mirrored {
                    scripted::fields_out(cx, slot, table, ALL_FIELDS)?;
                }
                if has_due_tasks {
                    stage = "a task";
                    task::run_due_tasks(cx, Owner::Entity(id))?;
                    scripted::sync(cx, id)?;
                }
            }
            Ok(())
        },
    );
    if let Some(stopwatch) = stopwatch {
        stats::stop_stopwatch(cx, stopwatch);
    }
    cx.rt.world.owners.current = Owner::Host;

    match result {
        Ok(()) if has_lost_update && is_there(cx) => callback::update_schedule(cx, slot),
        Ok(()) => {}
        Err(fault) => {
            let fault = callback::attribute_fault(cx, fault, Owner::Entity(id), stage);
            callback::suspend_script(cx, id, fault);
        }
    }
}
