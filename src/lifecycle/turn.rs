//! The scripted entities' share of a tick.

use crate::bridge::ALL_FIELDS;
use crate::runtime::Runtime;
use crate::vm::Cx;
use crate::world::Owner;

impl Runtime {
    /// Gives a turn to each entity that needs one, in spawn order.
    pub(super) fn take_turns(&mut self) {
        if self.realms.any_gained_update {
            self.wake_new_updaters();
        }
        let horizon = self.world.clock.horizon();
        let mut places = 0..self.actors.tidy_roster();
        while let Some(first) = self.actors.next_due(&mut places, horizon) {
            // Neighbours in one VM share a visit.
            let realm = self.actors[first].realm;
            self.enter(realm, |cx| {
                let is_shared = cx.rt.realms.current().group.is_some();
                let mut next = Some(first);
                while let Some(slot) = next {
                    cx.take_turn(slot, is_shared, horizon);
                    places.start += 1;
                    if !is_shared {
                        break;
                    }
                    cx.clear();
                    let actors = &cx.rt.actors;
                    next = actors
                        .next_due(&mut places, horizon)
                        .filter(|&slot| actors[slot].realm == realm);
                }
            });
        }
    }

    /// A script has defined `update` while running, so its idle entities need turns now.
    #[cold]
    fn wake_new_updaters(&mut self) {
        let gained = |realm| self.realms.get(realm).is_some_and(|realm| realm.gained_update);
        let idle =
            self.actors.iter().filter(|(_, actor)| !actor.is_mirrored() && gained(actor.realm));
        for (slot, realm) in idle.map(|(slot, actor)| (slot, actor.realm)).collect::<Vec<_>>() {
            self.enter(realm, |cx| cx.review(slot));
        }
        self.realms.forget_gained_updates();
    }
}

impl Cx<'_> {
    /// Fields in, `update`, tasks, fields out: all on one budget.
    #[inline]
    fn take_turn(&mut self, slot: usize, is_shared: bool, horizon: f64) {
        let actor = &self.rt.actors[slot];
        if !self.rt.world.entities[actor.record].is_active() {
            return;
        }
        let (id, params) = (actor.id, actor.params);
        let script = actor.script.filter(|_| actor.is_mirrored());
        let table = self.load_table(actor.table);
        let (dt, mut stage, mut has_lost_update) = (self.rt.world.clock.dt, "update", false);

        self.rt.world.accounts.current = Owner::Entity(id);
        let stopwatch = self.start_stopwatch(Owner::Entity(id));
        let result = self.contain(true, |cx| {
            cx.fields_in(slot, table, is_shared)?;
            if let Some(script) = script {
                has_lost_update = !cx.call_update(script.env, table, dt, params)?;
            }
            if cx.rt.actors.holds(slot, id) {
                cx.fields_out(slot, table, ALL_FIELDS)?;
                if cx.rt.actors[slot].tasks_due <= horizon {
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
            Ok(()) if has_lost_update && self.rt.actors.holds(slot, id) => self.review(slot),
            Ok(()) => {}
            Err(fault) => {
                let fault = self.attribute(fault, Owner::Entity(id), stage);
                self.suspend_script(id, fault);
            }
        }
    }
}
