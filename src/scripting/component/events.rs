//! `radiant.events`, and the events that the host raises itself.

use super::subscription::{SUBSCRIPTION, Sender, Trigger};
use crate::scripting::bind::declare::name_parameter;
use crate::scripting::bind::{Rest, declare, entity_of, mismatch};
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::vm::{Handle, Outcome, Raise, Returned, Table, Value, Values};
use crate::world::{Life, Request};
use crate::{EntityId, Event, LogLevel, Name};

/// An event that waits for the next tick.
#[derive(Clone)]
pub(crate) struct Deferred {
    pub name: Name,
    /// A table with the sender at 0, and the arguments from 1 to its `n`.
    pub values: Handle,
}

declare! {
    pub(super) static FUNCTIONS;

    /// Calls `listener(...)` whenever `sender` triggers `name`; or, given a `method`, calls
    /// `method(listener, ...)`. It ends with its owner, or when it returns `radiant.events.UNLISTEN`.
    fn listen(cx, sender: Value, name: Name, listener: Value, method: Option<Value>) -> "Subscription" {
        listen(cx, sender, name, listener, method, false)
    }

    /// Like `listen`, for the next such event only.
    fn listen_once(cx, sender: Value, name: Name, listener: Value, method: Option<Value>) -> "Subscription" {
        listen(cx, sender, name, listener, method, true)
    }

    /// Calls the listeners now, in the order in which they were added.
    fn trigger(cx, sender: Value, name: Name, args: Rest) {
        cx.trigger(cx.sender(sender)?, &name, args.0);
        cx.carry_on(())
    }

    /// Calls the listeners at the start of the next tick.
    fn trigger_async(cx, sender: Value, name: Name, args: Rest) {
        cx.sender(sender)?;
        cx.spend_quota(1, 0)?;
        let values = cx.pack(args.0)?;
        cx.set(values, 0i64, sender);
        cx.defer(name, values.into());
        Ok(Returned::NOTHING)
    }
}

fn listen(
    cx: &mut Cx<'_>,
    sender: Value,
    name: Name,
    listener: Value,
    method: Option<Value>,
    once: bool,
) -> Outcome {
    let trigger = Trigger::Event { sender: cx.sender(sender)?, name: name.clone(), once };
    let parts = match (listener, method) {
        (Value::Table(_), Some(method @ (Value::Function(_) | Value::Str(_)))) => {
            [method, listener, sender]
        }
        (_, None) if cx.is_callable(listener) => [listener, Value::Nil, sender],
        // Most often a method whose name is misspelt.
        (Value::Table(_), method) => {
            return Err(name_parameter(
                mismatch(cx, "a function", method.unwrap_or(Value::Nil)),
                "method",
            ));
        }
        _ => return Err(name_parameter(mismatch(cx, "a function", listener), "listener")),
    };
    entity_of(cx, sender).map_or(Ok(()), |id| cx.warn_of_other_vm(id, &name))?;
    let id = cx.subscribe(trigger, parts)?;
    cx.give(cx.new_object(&SUBSCRIPTION, [id, 0]))
}

impl Runtime {
    /// Those that are deferred meanwhile wait for the next tick.
    pub fn deliver_deferred_events(&mut self) {
        let last = self.dispatcher.last_deferred;
        while let Some(first) =
            self.dispatcher.deferred.first_entry().filter(|first| *first.key() <= last)
        {
            let (number, vm) = first.remove_entry();
            self.enter(vm, |cx| {
                let Some(Deferred { name, values }) =
                    cx.rt.vm.subscriptions.deferred.remove(&number)
                else {
                    return;
                };
                let table = cx.load_table(&values);
                cx.release(values);
                if let (Ok(sender), Ok(args)) = (cx.sender(cx.get(table, 0i64)), cx.unpack(table)) {
                    cx.trigger(sender, &name, &args[..]);
                }
            });
        }
    }
}

impl Cx<'_> {
    /// Queues an event for the next tick.
    pub fn defer(&mut self, name: Name, values: Value) {
        let (vm, event) = (self.rt.vm_id(), Deferred { name, values: self.hold(values) });
        let dispatcher = &mut self.rt.dispatcher;
        dispatcher.last_deferred += 1;
        dispatcher.deferred.insert(dispatcher.last_deferred, vm);
        self.rt.vm.subscriptions.deferred.insert(dispatcher.last_deferred, event);
    }

    /// Drops the events that this VM has queued.
    pub fn drop_deferred(&mut self) {
        for (number, event) in std::mem::take(&mut self.rt.vm.subscriptions.deferred) {
            self.rt.dispatcher.deferred.remove(&number);
            self.release(event.values);
        }
    }
    pub(super) fn sender(&self, value: Value) -> Result<Sender, Raise> {
        match (entity_of(self, value), value) {
            (Some(id), _) => Ok(Sender::Entity(id)),
            (None, Value::Table(_) | Value::Userdata(_)) => Ok(Sender::Object(self.address(value))),
            _ => Err(name_parameter(mismatch(self, "a table or an entity", value), "sender")),
        }
    }

    /// The oldest listener of this VM whose id is above `after`.
    pub(super) fn next_listener(&self, sender: Sender, name: &Name, after: u64) -> Option<u64> {
        let key = |id| (sender, name.clone(), id);
        let mut later = self.rt.vm.subscriptions.listeners.range(key(after + 1)..=key(u64::MAX));
        later.next().map(|&(.., id)| id)
    }

    /// Calls the listeners, apart from those that are added meanwhile.
    pub fn trigger(&mut self, sender: Sender, name: &Name, args: impl Values + Copy) {
        let (mut last, newest) = (0, self.rt.dispatcher.last_id);
        while let Some(id) = self.next_listener(sender, name, last).filter(|&id| id <= newest) {
            if self.charge(1).is_err() && self.is_killed() {
                break;
            }
            self.fire(id, args);
            last = id;
        }
    }

    /// Whether an entity's own events are triggered in this VM, or will be once it has spawned.
    fn hears(&self, id: EntityId) -> Result<bool, Raise> {
        let (world, group) = (&self.rt.world, &self.rt.vm.group);
        if world.entities.get(id).is_none_or(|record| record.life() != Life::Pending) {
            return Ok(self.rt.local_actor(id).is_some());
        }
        for (passed, request) in world.requests.iter().rev().enumerate() {
            if let Request::Spawn(seedling) = request
                && seedling.id == id
            {
                self.charge(passed as u64 / 16)?;
                return Ok(group.is_some() && seedling.definition.group == *group);
            }
        }
        Ok(true)
    }

    fn warn_of_other_vm(&mut self, id: EntityId, name: &Name) -> Result<(), Raise> {
        let is_wanted = self.rt.config.is_server
            && self.rt.world.entities.slot(id).is_some()
            && self.rt.world.outbox.len() < self.rt.config.limits.events;
        if is_wanted && !self.hears(id)? {
            let why = format!(
                "this listener will not hear {name:?} from an entity in another VM; put both in one `group`, or use `send` or `watch`"
            );
            let (entity, warning) = (self.rt.world.emitter(), self.warning_here(why));
            let message = warning.to_string();
            self.rt.world.outbox.report(Event::Log { entity, level: LogLevel::Warning, message });
            self.rt.warn(warning);
        }
        Ok(())
    }

    /// Triggers one of the host's events on an object.
    pub fn trigger_on(&mut self, sender: Value, name: &str) {
        if let Ok(sender) = self.sender(sender) {
            self.trigger(sender, &name.into(), ());
        }
    }

    /// Triggers one of the host's events on an entity, and then on `radiant`. Its argument has
    /// `entity`, `entity_id` and whatever `fill` adds.
    pub fn trigger_entity_event(
        &mut self,
        id: EntityId,
        name: &str,
        fill: impl FnOnce(&Self, Table),
    ) {
        if self.rt.vm.subscriptions.listeners.is_empty() {
            return;
        }
        self.scope(|cx| {
            let name = cx.rt.names.intern(name);
            let senders =
                [Some(Sender::Entity(id)), cx.sender(cx.get(cx.globals(), "radiant")).ok()];
            let senders = senders.map(|sender| {
                sender.filter(|&sender| cx.next_listener(sender, &name, 0).is_some())
            });
            if senders.iter().any(Option::is_some) {
                let args = cx.new_table();
                cx.set(args, "entity", cx.entity_value(id));
                cx.set(args, "entity_id", id.to_bits());
                fill(cx, args);
                senders.into_iter().flatten().for_each(|sender| cx.trigger(sender, &name, args));
            }
        });
    }
}
