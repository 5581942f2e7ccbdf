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
                    let actors = &cx.rt.actors;
                    let due = if is_shared { actors.next_due(&mut places, horizon) } else { None };
                    next = due.filter(|&slot| actors[slot].realm == realm);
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
        let (id, params, was_updating) = (actor.id, actor.params, actor.is_mirrored());
        let mark = self.mark();
        let table = self.load_table(actor.table);
        let update = actor
            .script
            .filter(|_| was_updating)
            .and_then(|script| self.update_function(script.env));
        let (dt, mut stage) = (self.rt.world.clock.dt, "update");

        self.rt.world.accounts.current = Owner::Entity(id);
        let stopwatch = self.start_stopwatch(Owner::Entity(id));
        let result = self.contain(true, |cx| {
            cx.fields_in(slot, table, is_shared)?;
            if let Some(update) = update {
                cx.call(update, (table, dt, params))?;
            }
            if cx.rt.actors.holds(slot, id) && cx.rt.actors[slot].tasks_due <= horizon {
                cx.fields_out(slot, table, ALL_FIELDS)?;
                stage = "a task";
                cx.run_due_tasks(Owner::Entity(id))?;
            }
            if cx.rt.actors.holds(slot, id) {
                cx.fields_out(slot, table, ALL_FIELDS)?;
            }
            Ok(())
        });
        if let Some(stopwatch) = stopwatch {
            self.stop_stopwatch(stopwatch);
        }
        self.rt.world.accounts.current = Owner::Host;
        self.cut(mark);

        match result {
            Ok(()) if was_updating && update.is_none() && self.rt.actors.holds(slot, id) => {
                self.review(slot)
            }
            Ok(()) => {}
            Err(fault) => {
                let fault = self.attribute(fault, Owner::Entity(id), stage);
                self.suspend_script(id, fault);
            }
        }
    }
}
