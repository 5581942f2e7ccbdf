//! `__saved_variables`, and hearing of changes: traces of an `_sv`, and watches of a field.

use super::InstanceId;
use super::subscription::{self, SUBSCRIPTION, Sender, SubscriptionRef, Trigger};
use crate::scripting::bind::declare::{find, methods};
use crate::scripting::bind::{declare, entity_table, object_param};
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::scripting::runtime::native;
use crate::vm::{Class, Function, Outcome, Raise, Returned, Value, fail};
use crate::{EntityId, Name, scripting::graph};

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
        cx.rt.mark_changed(this.0);
        Ok(Returned::NOTHING)
    }

    /// The `_sv` table itself.
    fn get_data(cx, this: StoreRef) -> "table" {
        cx.give(cx.instance_table(this.0).and_then(|table| cx.saved_variables(table)))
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
            trace.function = Some(cx.stack.hold(listener));
        }
        cx.give(cx.arg(0))
    }

    /// Calls the function now, as if the data had changed.
    fn push_object_state(cx, this: SubscriptionRef) -> "Trace" {
        cx.fire(this.0, ());
        cx.carry_on(cx.arg(0))
    }
}

fn store_method(cx: &mut Cx<'_>) -> Outcome {
    let (store, name) = (cx.arg(0), cx.arg_bytes(1).unwrap_or_default());
    if name != b"mark_changed" {
        return cx.give(find(STORE_METHODS, name));
    }
    // Called with `.`, it gets no store, so it must carry its own.
    let mark = native!(|cx| {
        cx.payload(cx.capture(0), &STORE).into_iter().for_each(|[id, _]| cx.rt.mark_changed(id));
        Ok(Returned::NOTHING)
    });
    cx.give(cx.new_closure(mark, store)?)
}

fn trace(cx: &mut Cx<'_>, store: InstanceId) -> Outcome {
    let name = cx.rt.names.intern(CHANGED);
    let id = cx.subscribe(
        Trigger::Event { sender: Sender::Store(store), name, once: false },
        [Value::Nil; 3],
    )?;
    cx.give(cx.new_object(&TRACE, [id, 0]))
}

impl Runtime {
    pub fn mark_changed(&mut self, id: InstanceId) {
        self.vm.components.marked.insert(id);
        self.hooks.note_unsent(id);
    }

    /// Tells traces and watches of what has changed since they last heard.
    pub fn report_changes(&mut self) {
        self.end_orphans();
        if let Some(world) = self.realms.group(super::WORLD)
            && self.vm_state(world).is_some_and(|state| !state.components.marked.is_empty())
        {
            self.enter(world, |cx| {
                let (marked, name) =
                    (std::mem::take(&mut cx.rt.vm.components.marked), cx.rt.names.intern(CHANGED));
                marked.into_iter().for_each(|id| cx.trigger(Sender::Store(id), &name, ()))
            });
        }
        // Those that are added meanwhile have nothing to report yet.
        let (mut after, newest) = ((EntityId::from_bits(0), 0), self.dispatcher.last_id);
        while let Some(&(entity, id)) = self.dispatcher.watches.range(after..).next() {
            after = (entity, id + 1);
            if let Some(vm) = self.dispatcher.vm_of(id).filter(|_| id <= newest) {
                self.enter(vm, |cx| cx.check_watch(entity, id));
            }
        }
    }
}

impl Cx<'_> {
    pub(super) fn end_traces(&mut self, store: InstanceId) {
        let name = self.rt.names.intern(CHANGED);
        while let Some(id) = self.next_listener(Sender::Store(store), &name, 0) {
            self.unsubscribe(id);
        }
    }

    fn watched_value(&self, entity: EntityId, field: &str) -> Value {
        let entities = &self.rt.world.entities;
        match (entity_table::StateField::named(field.as_bytes()), entities.slot(entity)) {
            (Some(state), Some(slot)) => Value::Float(state.read(entities, slot).into()),
            _ => self
                .entity_value(entity)
                .table()
                .map_or(Value::Nil, |table| entity_table::field(self, table, field)),
        }
    }

    pub(super) fn watch(
        &mut self,
        entity: EntityId,
        field: Name,
        listener: Function,
    ) -> Result<Value, Raise> {
        let now = self.watched_value(entity, &field);
        let id =
            self.subscribe(Trigger::Watch { entity, field }, [listener.into(), Value::Nil, now])?;
        Ok(self.new_object(&SUBSCRIPTION, [id, 0]))
    }

    /// The value that a watch saw last and the one there now, if they differ.
    pub fn unreported_change(&self, id: u64) -> Option<(Value, Value)> {
        let watch = self.rt.vm.subscriptions.all.get(&id)?;
        let Trigger::Watch { entity, field } = &watch.trigger else {
            return None;
        };
        let (old, new) = (self.load(watch.kept.as_ref()), self.watched_value(*entity, field));
        (!graph::same(self, old, new)).then_some((old, new))
    }

    pub fn set_last_seen(&mut self, id: u64, value: Value) {
        if let Some(watch) = self.rt.vm.subscriptions.all.get_mut(&id) {
            let kept = (!value.is_nil()).then(|| self.stack.hold(value));
            std::mem::replace(&mut watch.kept, kept)
                .into_iter()
                .for_each(|old| self.stack.release(old));
        }
    }

    fn check_watch(&mut self, entity: EntityId, id: u64) {
        // No call is in progress, so this counts toward the tick alone and cannot fail.
        let _ = self.charge(WATCH_COST);
        // An earlier watch may have ended the entity, which leaves this one an orphan.
        if self.rt.world.entities.slot(entity).is_some()
            && let Some((old, new)) = self.unreported_change(id)
        {
            self.set_last_seen(id, new);
            self.fire(id, (new, old));
        }
    }
}
