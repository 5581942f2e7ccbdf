//! Runs code on an owner's behalf, and deals with its failure.

use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::vm::{Function, Raise, Value, Values};
use crate::world::Owner;
use crate::{EntityId, Fault, FileError, scripting::stdlib, types::suggest};

/// A function that a script may define, with the entity's table and params.
#[derive(Clone, Copy)]
pub(crate) struct Callback {
    pub function: Function,
    pub entity: Value,
    pub params: Value,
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
        // What it forks is its owner's, even if a task set it off.
        let task = self.rt.vm.tasks.running.take();
        let stopwatch = self.start_stopwatch(owner);
        let result = self.contain(caller != owner, |cx| {
            entity.map_or(Ok(()), |id| cx.sync(id))?;
            let value = body(cx)?;
            entity.map_or(Ok(()), |id| cx.sync(id))?;
            Ok(value)
        });
        stopwatch.into_iter().for_each(|stopwatch| self.stop_stopwatch(stopwatch));
        (self.rt.world.accounts.current, self.rt.vm.tasks.running) = (caller, task);
        if let Some(slot) = entity.and_then(|id| self.rt.local_actor(id)) {
            // A failure's writes are dropped, and any callback may have defined `update`.
            if result.is_err() || !self.rt.vm.entities[slot].is_mirrored() {
                self.set_mirrored(slot, false);
                self.review(slot);
            }
        }
        result.map_err(|fault| self.attribute(fault, owner, label))
    }

    /// Says whose code failed, unless a nested call has said so already.
    #[cold]
    pub fn attribute(&mut self, mut fault: Box<Fault>, owner: Owner, label: &str) -> Box<Fault> {
        let record = owner.entity().and_then(|id| self.rt.world.entities.get(id));
        let task = self.rt.failed_in.take();
        if fault.callback.is_none() {
            fault.callback = Some(task.unwrap_or_else(|| label.into()));
            fault.entity_kind = record.map(|record| record.info().kind.clone());
        }
        fault.entity = record.map(|record| record.id);
        self.rt.suggest_global(&mut fault);
        // A bad field is found after the callback has returned, when no frame is left to blame.
        let script = fault.entity.and_then(|id| self.rt.actor(id)?.script);
        if let (None, Some(script)) = (&fault.file, script) {
            fault.file = self.rt.vm.files.get(script).map(|file| file.path.clone());
            fault.line =
                self.scope(|cx| cx.first_line(cx.get(cx.globals_of(script), label).function()?));
        }
        fault
    }

    /// The callback `name` of the entity's script, unless the script is suspended.
    pub fn callback(&self, id: EntityId, name: &str) -> Option<Callback> {
        let actor = self.rt.actor(id).filter(|actor| !actor.is_suspended())?;
        let function = self.get(self.globals_of(actor.script?), name).function()?;
        let (entity, params) = self.entity_and_params(id);
        Some(Callback { function, entity, params })
    }

    /// The first two arguments of most of a script's functions.
    pub fn entity_and_params(&self, id: EntityId) -> (Value, Value) {
        let actor = self.rt.actor(id);
        (self.load(actor.map(|actor| &actor.table)), self.load(actor.map(|actor| &actor.params)))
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

    /// A warning at the line that is running.
    pub fn warning_here(&self, why: String) -> FileError {
        let place = self.fault_from(Raise::Message(String::new()));
        FileError { line: place.line, ..FileError::new(place.file.unwrap_or("".into()), why) }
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
            self.rt.vm.entities[slot].suspended_at.get_or_insert(self.rt.world.clock.now);
            self.review(slot);
        }
        self.report(fault);
    }

    /// Decides afresh whether an actor is mirrored, and when it next needs a turn.
    pub fn review(&mut self, slot: usize) {
        let actor = &self.rt.vm.entities[slot];
        let script = actor.script.filter(|_| !actor.is_suspended());
        let updates =
            script.is_some_and(|file| self.scope(|cx| cx.has_update(&cx.rt.vm.files[file].env)));
        self.set_mirrored(slot, updates);
        self.rt.update_wake(slot);
    }
}

impl Runtime {
    /// Adds the likely cause to Lua's complaint about a name that is nil.
    pub fn suggest_global(&self, fault: &mut Fault) {
        let missing = (fault.message.split_once("a nil value ("))
            .and_then(|(_, rest)| rest.strip_suffix("')")?.split_once(" '"));
        let Some((scope, name)) = missing else {
            return;
        };
        fault.message += &match stdlib::why_missing(scope, name) {
            Some(reason) => format!("; {reason}"),
            None if scope == "global" => {
                suggest::hint(name, self.config.globals.keys().map(|name| &**name))
            }
            None => String::new(),
        };
    }
}
