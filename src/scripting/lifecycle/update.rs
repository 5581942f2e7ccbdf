//! The scripted entities' share of a tick.

use crate::scripting::bind::ALL_FIELDS;
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::world::Owner;

impl Runtime {
    /// Gives a turn to each entity that needs one, in spawn order.
    pub(super) fn take_turns(&mut self) {
        if !self.update_order.gained_update.is_empty() {
            self.wake_new_updaters();
        }
        let horizon = self.world.clock.horizon();
        let mut places = self.update_order.tidy(&self.world.entities);
        while let Some((vm, mut slot)) =
            self.update_order.next_due(&self.world.entities, &mut places, horizon)
        {
            self.enter(vm, |cx| {
                let is_shared = cx.rt.vm.group.is_some();
                loop {
                    cx.update_entity(slot as usize, is_shared, horizon);
                    places.start += 1;
                    // Neighbours in one VM run without leaving it.
                    let next =
                        || cx.rt.update_order.next_due(&cx.rt.world.entities, &mut places, horizon);
                    match is_shared.then(next) {
                        Some(Some((next_vm, next_slot))) if next_vm == vm => slot = next_slot,
                        _ => break,
                    }
                    cx.clear();
                }
            });
        }
    }

    /// A script has defined `update` while running, so its idle entities must run from now on.
    #[cold]
    fn wake_new_updaters(&mut self) {
        for vm in std::mem::take(&mut self.update_order.gained_update) {
            let entities = self.vm_state(vm).into_iter().flat_map(|state| &state.entities);
            let idle: Vec<_> =
                entities.filter(|(_, actor)| !actor.is_mirrored()).map(|(slot, _)| slot).collect();
            idle.into_iter().for_each(|slot| self.enter(vm, |cx| cx.review(slot)));
        }
    }
}

impl Cx<'_> {
    /// Fields in, `update`, fields out, tasks: all on one budget.
    #[inline]
    fn update_entity(&mut self, slot: usize, is_shared: bool, horizon: f64) {
        let actor = &self.rt.vm.entities[slot];
        let (id, script) = (actor.id, actor.script.filter(|_| actor.is_mirrored()));
        let table = self.load_table(&actor.table);
        let is_there = |cx: &Self| cx.rt.vm.entities.get(slot).is_some_and(|actor| actor.id == id);
        let (dt, mut stage, mut has_lost_update) = (self.rt.world.clock.dt, "update", false);
        self.rt.world.accounts.current = Owner::Entity(id);
        let stopwatch = self.start_stopwatch(Owner::Entity(id));
        let result = self.contain(true, |cx| {
            cx.fields_in(slot, table, is_shared)?;
            if let Some(script) = script {
                has_lost_update = !cx.call_update(table, dt, |rt| {
                    [&rt.vm.files[script].env, &rt.vm.entities[slot].params]
                })?;
            }
            if is_there(cx) {
                cx.fields_out(slot, table, ALL_FIELDS)?;
                if cx.rt.vm.entities[slot].tasks_due <= horizon {
                    stage = "a task";
                    cx.run_due_tasks(Owner::Entity(id))?;
                    cx.sync(id)?;
                }
            }
            Ok(())
        });
        if let Some(stopwatch) = stopwatch {
            self.stop_stopwatch(stopwatch);
        }
        self.rt.world.accounts.current = Owner::Host;

        match result {
            Ok(()) if has_lost_update && is_there(self) => self.review(slot),
            Ok(()) => {}
            Err(fault) => {
                let fault = self.attribute(fault, Owner::Entity(id), stage);
                self.suspend_script(id, fault);
            }
        }
    }
}
