//! `radiant.events`, and the events that the host raises itself.

use super::subscription::{SUBSCRIPTION, Sender, Trigger};
use super::{attachments, subscription, timers};
use crate::scripting::bind::declare::name_parameter;
use crate::scripting::bind::{Rest, declare, entity_of, mismatch, quota};
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::{callback, task};
use crate::vm::{Outcome, Raise, RegistryRef, Returned, Table, Value, Values};
use crate::world::{Life, Request};
use crate::{EntityId, Event, LogLevel, Name};

/// An event that waits for the next tick.
#[derive(Clone)]
pub(crate) struct Deferred {
    pub name: Name,
    /// A table with the sender at 0, and the arguments from 1 to its `n`.
    pub values: RegistryRef,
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
        trigger(cx, sender_of(cx, sender)?, &name, args.0);
        task::return_unless_cancelled(cx, ())
    }

    /// Calls the listeners at the start of the next tick.
    fn trigger_async(cx, sender: Value, name: Name, args: Rest) {
        sender_of(cx, sender)?;
        quota::spend(cx, 1, 0)?;
        let values = timers::pack_values(cx, args.0)?;
        cx.set(values, 0i64, sender);
        defer(cx, name, values.into());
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
    let trigger = Trigger::Event { sender: sender_of(cx, sender)?, name: name.clone(), once };
    let values = match (listener, method) {
        (Value::Table(_), Some(method @ (Value::Function(_) | Value::Str(_)))) => {
            [method, listener, sender]
        }
        (_, None) if timers::is_callable(cx, listener) => [listener, Value::Nil, sender],
        // Most often a method whose name is misspelt.
        (Value::Table(_), method) => {
            let problem = mismatch(cx, "a function", method.unwrap_or(Value::Nil));
            return Err(name_parameter(problem, "method"));
        }
        _ => return Err(name_parameter(mismatch(cx, "a function", listener), "listener")),
    };
    entity_of(cx, sender).map_or(Ok(()), |id| warn_of_other_vm(cx, id, &name))?;
    let id = subscription::subscribe(cx, trigger, values)?;
    cx.give(cx.new_object(&SUBSCRIPTION, [id, 0]))
}

/// Triggers the deferred events, oldest first. Any that their listeners defer wait for the next tick.
pub(crate) fn deliver_deferred_events(rt: &mut Runtime) {
    let last = rt.dispatcher.last_deferred;
    while let Some(first) =
        rt.dispatcher.deferred.first_entry().filter(|first| *first.key() <= last)
    {
        let (number, vm) = first.remove_entry();
        rt.enter(vm, |cx| {
            let event = cx.rt.vm.subscriptions.deferred.remove(&number);
            let Some(Deferred { name, values }) = event else { return };
            let table = cx.load_table(&values);
            cx.release(values);
            let sender = sender_of(cx, cx.get(table, 0i64));
            if let (Ok(sender), Ok(args)) = (sender, timers::unpack_values(cx, table)) {
                trigger(cx, sender, &name, &args[..]);
            }
        });
    }
}

/// Queues an event for the next tick.
pub(crate) fn defer(cx: &mut Cx<'_>, name: Name, values: Value) {
    let (vm, event) = (cx.rt.vm_id(), Deferred { name, values: cx.create_ref(values) });
    let dispatcher = &mut cx.rt.dispatcher;
    dispatcher.last_deferred += 1;
    dispatcher.deferred.insert(dispatcher.last_deferred, vm);
    cx.rt.vm.subscriptions.deferred.insert(dispatcher.last_deferred, event);
}

/// Drops the events that this VM has queued.
pub(crate) fn drop_deferred(cx: &mut Cx<'_>) {
    for (number, event) in std::mem::take(&mut cx.rt.vm.subscriptions.deferred) {
        cx.rt.dispatcher.deferred.remove(&number);
        cx.release(event.values);
    }
}

pub(super) fn sender_of(cx: &Cx<'_>, value: Value) -> Result<Sender, Raise> {
    match (entity_of(cx, value), value) {
        (Some(id), _) => Ok(Sender::Entity(id)),
        (None, Value::Table(_) | Value::Userdata(_)) => Ok(Sender::Object(cx.address(value))),
        _ => Err(name_parameter(mismatch(cx, "a table or an entity", value), "sender")),
    }
}

/// The oldest listener of this VM whose id is above `after`.
pub(super) fn next_listener(cx: &Cx<'_>, sender: Sender, name: &Name, after: u64) -> Option<u64> {
    let key = |id| (sender, name.clone(), id);
    let mut later = cx.rt.vm.subscriptions.listeners.range(key(after + 1)..=key(u64::MAX));
    later.next().map(|&(.., id)| id)
}

/// Calls the listeners, apart from those that are added meanwhile.
pub(crate) fn trigger(cx: &mut Cx<'_>, sender: Sender, name: &Name, args: impl Values + Copy) {
    let (mut last, newest) = (0, cx.rt.dispatcher.last_id);
    while let Some(id) = next_listener(cx, sender, name, last).filter(|&id| id <= newest) {
        if cx.charge(1).is_err() && cx.is_killed() {
            break;
        }
        subscription::fire(cx, id, args);
        last = id;
    }
}

/// Whether an entity's own events are triggered in this VM, or will be once it has spawned.
fn can_hear(cx: &Cx<'_>, id: EntityId) -> Result<bool, Raise> {
    let (world, group) = (&cx.rt.world, &cx.rt.vm.group);
    if world.entities.get(id).is_none_or(|record| record.life() != Life::Pending) {
        return Ok(cx.rt.local_slot(id).is_some());
    }
    for (passed, request) in world.requests.iter().rev().enumerate() {
        if let Request::Spawn(pending) = request
            && pending.id == id
        {
            cx.charge(passed as u64 / 16)?;
            return Ok(group.is_some() && pending.definition.group == *group);
        }
    }
    Ok(true)
}

fn warn_of_other_vm(cx: &mut Cx<'_>, id: EntityId, name: &Name) -> Result<(), Raise> {
    let is_wanted = cx.rt.config.is_server
        && cx.rt.world.entities.slot(id).is_some()
        && cx.rt.world.outbox.len() < cx.rt.config.limits.events;
    if is_wanted && !can_hear(cx, id)? {
        let why = format!(
            "this listener will not hear {name:?} from an entity in another VM; put both in one `group`, or use `send` or `watch`"
        );
        let (entity, warning) = (cx.rt.world.emitter(), callback::warning_here(cx, why));
        let message = warning.to_string();
        cx.rt.world.outbox.report(Event::Log { entity, level: LogLevel::Warning, message });
        cx.rt.warn(warning);
    }
    Ok(())
}

/// Triggers one of the host's events on an object.
pub(crate) fn trigger_on(cx: &mut Cx<'_>, sender: Value, name: &str) {
    if let Ok(sender) = sender_of(cx, sender) {
        trigger(cx, sender, &name.into(), ());
    }
}

/// Triggers one of the host's events on an entity, and then on `radiant`. Its argument has
/// `entity`, `entity_id` and whatever `fill` adds.
pub(crate) fn trigger_entity_event(
    cx: &mut Cx<'_>,
    id: EntityId,
    name: &str,
    fill: impl FnOnce(&Cx<'_>, Table),
) {
    if cx.rt.vm.subscriptions.listeners.is_empty() {
        return;
    }
    cx.scope(|cx| {
        let name = cx.rt.names.intern(name);
        let senders =
            [Some(Sender::Entity(id)), sender_of(cx, cx.get(cx.globals(), "radiant")).ok()];
        let senders = senders
            .map(|sender| sender.filter(|&sender| next_listener(cx, sender, &name, 0).is_some()));
        if senders.iter().any(Option::is_some) {
            let args = cx.new_table();
            cx.set(args, "entity", attachments::entity_value(cx, id));
            cx.set(args, "entity_id", id.to_bits());
            fill(cx, args);
            senders.into_iter().flatten().for_each(|sender| trigger(cx, sender, &name, args));
        }
    });
}
