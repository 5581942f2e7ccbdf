//! Timers, and the bound methods that let one outlive a save.

use super::radiant::internal;
use super::subscription::{self, SUBSCRIPTION, Trigger};
use crate::Name;
use crate::scripting::bind::declare::name_parameter;
use crate::scripting::bind::{Rest, declare, mismatch};
use crate::scripting::runtime::{Cx, Runtime};
use crate::vm::{Outcome, Raise, SlotRange, Stack, Table, Value, fail};

/// How many firings of an interval one tick catches up on.
const MAX_CATCH_UP: f64 = 64.0;

declare! {
    pub(super) static FUNCTIONS;

    /// Calls `callback()` once, after simulated `seconds`. `reason` names it in a fault.
    fn set_timer(cx, reason: Name, seconds: f64, callback: Value) -> "Subscription" {
        start(cx, reason, seconds, None, callback)
    }

    /// Calls `callback()` every so many simulated `seconds`.
    fn set_interval(cx, reason: Name, seconds: f64, callback: Value) -> "Subscription" {
        if seconds <= 0.0 {
            fail!("`seconds` must be above 0, got {seconds}");
        }
        start(cx, reason, seconds, Some(seconds), callback)
    }

    /// Something to call that does `object:method(...)`. Unlike a closure it can be saved, and so
    /// can a timer that calls it.
    fn bind(cx, object: Table, method: &str, args: Rest) -> "function" {
        if cx.index(object, method)?.is_nil() {
            fail!("the object has no method {method:?}");
        }
        let bound = pack_values(cx, args.0)?;
        cx.set(bound, "object", object);
        cx.set(bound, "method", method);
        let metatable = internal(cx, "bound")?;
        cx.set_metatable(bound, metatable);
        cx.give(bound)
    }
}

fn start(
    cx: &mut Cx<'_>,
    reason: Name,
    seconds: f64,
    every: Option<f64>,
    callback: Value,
) -> Outcome {
    if !is_callable(cx, callback) {
        return Err(name_parameter(mismatch(cx, "a function", callback), "callback"));
    }
    // Never in this tick, or a timer that sets itself would hold the tick up for ever.
    let clock = cx.rt.world.clock;
    let trigger =
        Trigger::Timer { reason, due: (clock.now + seconds).max(clock.next_tick()), every };
    let id = subscription::subscribe(cx, trigger, [callback, Value::Nil, Value::Nil])?;
    cx.give(cx.new_object(&SUBSCRIPTION, [id, 0]))
}

/// The `__call` of a bound method.
pub(super) fn call_bound(cx: &mut Cx<'_>) -> Outcome {
    let (bound, extra) = (cx.arg(0).table().ok_or("not a bound method")?, cx.args().skip(1));
    let object = cx.get(bound, "object");
    let method = cx.index(object, cx.get(bound, "method"))?;
    let args = unpack_values(cx, bound)?;
    let results = cx.call(method, (object, &args[..], extra))?;
    cx.give(results)
}

pub(super) fn is_callable(stack: &Stack<'_>, value: Value) -> bool {
    let call = || stack.metatable(value).map(|metatable| stack.get(metatable, "__call"));
    value.function().is_some() || call().is_some_and(|call| !call.is_nil())
}

pub(crate) fn is_bound_method(stack: &Stack<'_>, value: Value) -> bool {
    let radiant = stack.get(stack.globals(), "radiant").table();
    let bound = radiant
        .and_then(|radiant| stack.get(stack.get(radiant, "__internal").table()?, "bound").table());
    bound.is_some() && stack.raw_equal(stack.metatable(value), bound)
}

/// `table.pack`.
pub(super) fn pack_values(stack: &mut Stack<'_>, values: SlotRange) -> Result<Table, Raise> {
    stack.charge(values.len() as u64)?;
    let table = stack.new_table_for(values.len(), 2);
    (0..values.len())
        .for_each(|position| stack.set(table, position + 1, stack.nth(values, position)));
    stack.set(table, "n", values.len());
    Ok(table)
}

/// The inverse of [`pack_values`].
pub(super) fn unpack_values(stack: &Stack<'_>, table: Table) -> Result<Vec<Value>, Raise> {
    let count = stack.get(table, "n").integer().and_then(|n| usize::try_from(n).ok()).unwrap_or(0);
    stack.reserve(count.saturating_mul(2).saturating_add(256))?;
    stack.charge(count as u64)?;
    Ok((1..=count).map(|position| stack.get(table, position)).collect())
}

/// Whether a subscription's function comes from `radiant.bind`.
pub(crate) fn calls_bound_method(cx: &mut Cx<'_>, id: u64) -> bool {
    cx.scope(|cx| is_bound_method(cx, cx.load(cx.rt.vm.subscriptions.all[&id].function.as_ref())))
}

/// Fires the timers that are due, earliest first.
pub(crate) fn fire_timers(rt: &mut Runtime) {
    let clock = rt.world.clock;
    while let Some((_, id, ())) = rt.dispatcher.timers.pop_due(clock.due_by()) {
        let Some(vm) = rt.dispatcher.vm_of(id) else { continue };
        rt.select(Some(vm));
        let Some(timer) = rt.vm.subscriptions.all.get_mut(&id) else { continue };
        if let Trigger::Timer { due, every: Some(every), .. } = &mut timer.trigger {
            *due = (*due + every.max(f64::from(clock.dt) / MAX_CATCH_UP)).max(due.next_up());
            if timer.failed {
                // No budget is charged for skipping a failed timer, so it must not catch up.
                *due = due.max(clock.next_tick());
            }
            rt.dispatcher.timers.push(*due, id, ());
        }
        rt.enter(vm, |cx| subscription::fire(cx, id, ()));
    }
}
