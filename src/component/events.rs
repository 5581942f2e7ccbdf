//! `radiant.events`, and the events that the host raises itself.

use super::subscription::{SUBSCRIPTION, Sender, Trigger};
use crate::bridge::declare::name_parameter;
use crate::bridge::{Rest, declare, entity_of, mismatch};
use crate::runtime::Runtime;
use crate::vm::{Cx, Handle, Outcome, Raise, Returned, Table, Value, Values};
use crate::{EntityId, Name};

/// An event that waits for the next tick.
pub(crate) struct Deferred {
    pub realm: usize,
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
        let event = Deferred { realm: cx.rt.realms.current, name, values: cx.hold(values) };
        cx.rt.components.subscriptions.deferred.push_back(event);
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
    let trigger = Trigger::Event { sender: cx.sender(sender)?, name, once };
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
    let id = cx.subscribe(trigger, parts)?;
    cx.give(cx.new_object(&SUBSCRIPTION, [id, 0]))
}

impl Runtime {
    /// Those that are deferred meanwhile wait for the next tick.
    pub fn deliver_deferred_events(&mut self) {
        for _ in 0..self.components.subscriptions.deferred.len() {
            let Some(Deferred { realm, name, values }) =
                self.components.subscriptions.deferred.pop_front()
            else {
                break;
            };
            self.enter(realm, |cx| {
                let table = cx.load_table(values);
                cx.release(values);
                if let (Ok(sender), Ok(args)) = (cx.sender(cx.get(table, 0i64)), cx.unpack(table)) {
                    cx.trigger(sender, &name, &args[..]);
                }
            });
        }
    }
}

impl Cx<'_> {
    pub(super) fn sender(&self, value: Value) -> Result<Sender, Raise> {
        match (entity_of(self, value), value) {
            (Some(id), _) => Ok(Sender::Entity(id)),
            (None, Value::Table(_) | Value::Userdata(_)) => {
                Ok(Sender::Object(self.rt.realms.current, self.address(value)))
            }
            _ => Err(name_parameter(mismatch(self, "a table or an entity", value), "sender")),
        }
    }

    pub(super) fn listeners(&self, sender: Sender, name: &Name) -> Vec<u64> {
        let realm = self.rt.realms.current;
        let range = (realm, sender, name.clone(), 0)..=(realm, sender, name.clone(), u64::MAX);
        self.rt.components.subscriptions.listeners.range(range).map(|&(.., id)| id).collect()
    }

    pub fn trigger(&mut self, sender: Sender, name: &Name, args: impl Values + Copy) {
        for id in self.listeners(sender, name) {
            // One that has ended meanwhile is still work for the script that triggers.
            if self.charge(1).is_err() && self.is_killed() {
                break;
            }
            self.fire(id, args);
        }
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
        if self.rt.components.subscriptions.listeners.is_empty() {
            return;
        }
        self.scope(|cx| {
            let name = cx.rt.world.names.intern(name);
            let senders =
                [Some(Sender::Entity(id)), cx.sender(cx.get(cx.globals(), "radiant")).ok()];
            let senders = senders
                .map(|sender| sender.filter(|&sender| !cx.listeners(sender, &name).is_empty()));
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
