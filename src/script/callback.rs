//! Runs code on an owner's behalf, and deals with its failure.

use crate::bridge::ALL_FIELDS;
use crate::vm::{Cx, Function, Handle, Raise, Values};
use crate::world::Owner;
use crate::{EntityId, Fault};

/// A function that a script may define, with the entity's table and params.
#[derive(Clone, Copy)]
pub(crate) struct Callback {
    pub function: Function,
    pub entity: Handle,
    pub params: Handle,
}

impl Cx<'_> {
    /// Runs `body` on the budget, quota and random stream of `owner`, whose fields are marshalled
    /// around it. `label` names the callback in a fault.
    pub fn run_as<R>(
        &mut self,
        owner: Owner,
        label: &str,
        body: impl FnOnce(&mut Self) -> Result<R, Raise>,
    ) -> Result<R, Box<Fault>> {
        let caller = std::mem::replace(&mut self.rt.world.accounts.current, owner);
        let entity = owner.entity().filter(|_| caller != owner);
        let result = self.contain(caller != owner, |cx| {
            entity.map_or(Ok(()), |id| cx.sync(id))?;
            let value = body(cx)?;
            entity.map_or(Ok(()), |id| cx.sync(id))?;
            Ok(value)
        });
        self.rt.world.accounts.current = caller;
        result.map_err(|fault| self.attribute(fault, owner, label))
    }

    /// Says whose code failed, unless a nested call has said so already.
    #[cold]
    pub fn attribute(&mut self, mut fault: Box<Fault>, owner: Owner, label: &str) -> Box<Fault> {
        let record = owner.entity().and_then(|id| self.rt.world.entities.get(id));
        if fault.callback.is_none() {
            fault.callback = Some(label.into());
            fault.entity_kind = record.map(|record| record.info().kind.clone());
        }
        fault.entity = record.map(|record| record.id);
        // A bad field is found after the callback has returned, when no frame is left to blame.
        let script = fault.entity.and_then(|id| self.rt.actor(id)?.script);
        if let (None, Some(script)) = (&fault.file, script) {
            fault.file =
                self.rt.realms.current().files.get(script.file).map(|file| file.path.clone());
            fault.line = self
                .scope(|cx| cx.first_line(cx.get(cx.load_table(script.env), label).function()?));
        }
        fault
    }

    /// The callback `name` of the entity's script, unless the script is suspended.
    pub fn callback(&self, id: EntityId, name: &str) -> Option<Callback> {
        let actor = self.rt.actor(id).filter(|actor| !actor.suspended)?;
        let function = self.get(self.load_table(actor.script?.env), name).function()?;
        Some(Callback { function, entity: actor.table, params: actor.params })
    }

    /// Calls the script's `name(entity, ...)` if it has one. A failure suspends the script.
    pub fn notify<A: Values>(
        &mut self,
        id: EntityId,
        name: &str,
        args: impl FnOnce(&mut Self, Callback) -> Result<A, Raise>,
    ) {
        if let Err(fault) = self.try_notify(id, name, args) {
            self.suspend_script(id, fault);
        }
    }

    pub fn try_notify<A: Values>(
        &mut self,
        id: EntityId,
        name: &str,
        args: impl FnOnce(&mut Self, Callback) -> Result<A, Raise>,
    ) -> Result<(), Box<Fault>> {
        self.scope(|cx| {
            let Some(callback) = cx.callback(id, name) else {
                return Ok(());
            };
            cx.run_as(Owner::Entity(id), name, |cx| {
                let args = args(cx, callback)?;
                cx.call(callback.function, (callback.entity, args)).map(drop)
            })
        })
    }

    /// Reports a fault, unless it is on its way to an outer call that will.
    pub fn report(&mut self, fault: Box<Fault>) {
        if !self.is_killed() {
            self.rt.world.outbox.fault(fault);
        }
    }

    /// Reports a fault, and stops the entity's script with the state that it had before.
    #[cold]
    pub fn suspend_script(&mut self, id: EntityId, fault: Box<Fault>) {
        if let Some(slot) = self.rt.local_actor(id).filter(|_| !self.is_killed()) {
            self.rt.actors[slot].suspended = true;
            self.review(slot);
        }
        self.report(fault);
    }

    /// Decides afresh whether an actor is mirrored, and when it next needs a turn.
    pub fn review(&mut self, slot: usize) {
        let actor = &self.rt.actors[slot];
        let env = actor.script.filter(|_| !actor.suspended).map(|script| script.env);
        let updates = env.is_some_and(|env| self.scope(|cx| cx.update_function(env).is_some()));
        self.set_mirrored(slot, updates);
        self.rt.actors.wake_at(slot, if updates { f64::NEG_INFINITY } else { f64::INFINITY });
    }

    /// One entity's share of a tick: fields in, `update`, fields out.
    #[inline]
    pub fn take_turn(&mut self, slot: usize, is_shared: bool) {
        let actor = &self.rt.actors[slot];
        if !self.rt.world.entities[actor.record].is_active() {
            return;
        }
        let (id, table, params, script) = (actor.id, actor.table, actor.params, actor.script);
        let mark = self.mark();
        let table = self.load_table(table);
        let update = script.and_then(|script| self.update_function(script.env));
        let dt = self.rt.world.clock.dt;

        self.rt.world.accounts.current = Owner::Entity(id);
        let result = self.contain(true, |cx| {
            cx.fields_in(slot, table, is_shared)?;
            if let Some(update) = update {
                cx.call(update, (table, dt, params))?;
            }
            if cx.rt.actors.holds(slot, id) {
                cx.fields_out(slot, table, ALL_FIELDS)?;
            }
            Ok(())
        });
        self.rt.world.accounts.current = Owner::Host;
        self.cut(mark);

        match result {
            Ok(()) if update.is_none() => self.review(slot),
            Ok(()) => {}
            Err(fault) => {
                let fault = self.attribute(fault, Owner::Entity(id), "update");
                self.suspend_script(id, fault);
            }
        }
    }
}
