//! `__saved_variables`, and hearing of changes: traces of an `_sv`, and watches of a field.

use super::subscription::{self, SUBSCRIPTION, Sender, SubscriptionRef, Trigger};
use super::{InstanceId, attachments, events, instance};
use crate::scripting::bind::declare::{find, methods};
use crate::scripting::bind::{declare, entity_table, object_param};
use crate::scripting::runtime::{Cx, Runtime, native};
use crate::scripting::{graph, task};
use crate::vm::{Class, Function, Native, Outcome, Raise, Returned, Value, fail};
use crate::{EntityId, Name};

/// An instance's `__saved_variables`. Its payload is the instance's id.
pub(crate) static STORE: Class = Class::new("Datastore", &[("__index", native!(store_method))]);

/// A trace's handle. Its payload is the subscription's id.
pub(crate) static TRACE: Class =
    Class::new("Trace", methods!(TRACE_METHODS, subscription::METHODS));

const CHANGED: &str = "on_changed";
/// The host's work to look at a watched field, in instructions.
const WATCH_COST: u64 = 10;

object_param!(StoreRef: "Datastore", "a `__saved_variables`", STORE);

declare! {
    pub(crate) static STORE_METHODS;

    /// Says that `_sv` has changed, so that traces and clients hear of it. Works with `.` too.
    fn mark_changed(cx, this: StoreRef) {
        mark_changed(cx.rt, this.0);
        Ok(Returned::NOTHING)
    }

    /// The `_sv` table itself.
    fn get_data(cx, this: StoreRef) -> "table" {
        cx.give(instance::instance_table(cx, this.0).and_then(|table| instance::saved_variables(cx, table)))
    }

    /// Starts to follow changes. Give the trace its function with `on_changed`.
    fn trace(cx, this: StoreRef, _reason: Option<&str>) -> "Trace" {
        trace(cx, this.0)
    }

    /// The same as `trace`.
    fn trace_data(cx, this: StoreRef, _reason: Option<&str>) -> "Trace" {
        trace(cx, this.0)
    }
}

declare! {
    pub(crate) static TRACE_METHODS;

    /// Calls `listener()` at the start of each tick before which the data was marked as changed.
    fn on_changed(cx, this: SubscriptionRef, listener: Function) -> "Trace" {
        if let Some(trace) = cx.rt.vm.subscriptions.all.get_mut(&this.0) {
            if trace.function.is_some() {
                fail!("this trace has a function already; start another with `trace`");
            }
            trace.function = Some(cx.stack.create_ref(listener));
        }
        cx.give(cx.arg(0))
    }

    /// Calls the function now, as if the data had changed.
    fn push_object_state(cx, this: SubscriptionRef) -> "Trace" {
        subscription::fire(cx, this.0, ());
        task::return_unless_cancelled(cx, cx.arg(0))
    }
}

fn store_method(cx: &mut Cx<'_>) -> Outcome {
    let (store, name) = (cx.arg(0), cx.arg_bytes(1).unwrap_or_default());
    if name != b"mark_changed" {
        return cx.give(find(STORE_METHODS, name));
    }
    cx.give(cx.new_closure(MARK_CHANGED, store)?)
}

/// Called with `.`, it gets no store, so it must carry its own.
pub(super) const MARK_CHANGED: Native = native!(|cx| {
    cx.payload(cx.capture(0), &STORE).into_iter().for_each(|[id, _]| mark_changed(cx.rt, id));
    Ok(Returned::NOTHING)
});

fn trace(cx: &mut Cx<'_>, store: InstanceId) -> Outcome {
    let name = cx.rt.names.intern(CHANGED);
    let trigger = Trigger::Event { sender: Sender::Store(store), name, once: false };
    let id = subscription::subscribe(cx, trigger, [Value::Nil; 3])?;
    cx.give(cx.new_object(&TRACE, [id, 0]))
}

pub(crate) fn mark_changed(rt: &mut Runtime, id: InstanceId) {
    rt.vm.components.marked.insert(id);
    rt.hooks.note_unsent(id);
}

/// Tells traces and watches of what has changed since they last heard.
pub(crate) fn report_changes(rt: &mut Runtime) {
    subscription::end_orphans(rt);
    if let Some(world) = rt.vms.group(super::WORLD)
        && rt.vm_state(world).is_some_and(|state| !state.components.marked.is_empty())
    {
        rt.enter(world, |cx| {
            let (marked, name) =
                (std::mem::take(&mut cx.rt.vm.components.marked), cx.rt.names.intern(CHANGED));
            marked.into_iter().for_each(|id| events::trigger(cx, Sender::Store(id), &name, ()))
        });
    }
    // Watches that are added during this loop have nothing to report yet.
    let (mut after, newest) = ((EntityId::from_bits(0), 0), rt.dispatcher.last_id);
    while let Some(&(entity, id)) = rt.dispatcher.watches.range(after..).next() {
        after = (entity, id + 1);
        if let Some(vm) = rt.dispatcher.vm_of(id).filter(|_| id <= newest) {
            rt.enter(vm, |cx| check_watch(cx, entity, id));
        }
    }
}

pub(super) fn end_traces(cx: &mut Cx<'_>, store: InstanceId) {
    let name = cx.rt.names.intern(CHANGED);
    while let Some(id) = events::next_listener(cx, Sender::Store(store), &name, 0) {
        subscription::unsubscribe(cx, id);
    }
}

fn watched_value(cx: &Cx<'_>, entity: EntityId, field: &str) -> Value {
    let entities = &cx.rt.world.entities;
    match (entity_table::StateField::named(field.as_bytes()), entities.slot(entity)) {
        (Some(state), Some(slot)) => Value::Float(state.read(entities, slot).into()),
        _ => attachments::entity_value(cx, entity)
            .table()
            .map_or(Value::Nil, |table| entity_table::field(cx, table, field)),
    }
}

pub(super) fn add_watch(
    cx: &mut Cx<'_>,
    entity: EntityId,
    field: Name,
    listener: Function,
) -> Result<Value, Raise> {
    let values = [listener.into(), Value::Nil, watched_value(cx, entity, &field)];
    let id = subscription::subscribe(cx, Trigger::Watch { entity, field }, values)?;
    Ok(cx.new_object(&SUBSCRIPTION, [id, 0]))
}

/// The value that a watch saw last and the one there now, if they differ.
pub(crate) fn unreported_change(cx: &Cx<'_>, id: u64) -> Option<(Value, Value)> {
    let watch = cx.rt.vm.subscriptions.all.get(&id)?;
    let Trigger::Watch { entity, field } = &watch.trigger else { return None };
    let (old, new) = (cx.load(watch.kept.as_ref()), watched_value(cx, *entity, field));
    (!graph::same(cx, old, new)).then_some((old, new))
}

pub(crate) fn set_last_seen(cx: &mut Cx<'_>, id: u64, value: Value) {
    if let Some(watch) = cx.rt.vm.subscriptions.all.get_mut(&id) {
        let kept = (!value.is_nil()).then(|| cx.stack.create_ref(value));
        std::mem::replace(&mut watch.kept, kept).into_iter().for_each(|old| cx.stack.release(old));
    }
}

fn check_watch(cx: &mut Cx<'_>, entity: EntityId, id: u64) {
    // No call is in progress, so this counts toward the tick alone and cannot fail.
    let _ = cx.charge(WATCH_COST);
    // An earlier watch may have ended the entity, which leaves this one an orphan.
    if cx.rt.world.entities.slot(entity).is_some()
        && let Some((old, new)) = unreported_change(cx, id)
    {
        set_last_seen(cx, id, new);
        subscription::fire(cx, id, (new, old));
    }
}
