//! `pairs`. A `for` loop over it gets an iterator that keeps its place, and any other caller gets `next`.

use super::args;
use super::order::{self, NEXT};
use crate::scripting::runtime::{Cx, Runtime, native};
use crate::vm::{Native, NativeFn, Outcome, Raise, Table, Value};

pub(super) const PAIRS: Native = Native::pairs_or::<Plain, AfterMetamethod>();

/// A loop's state is a list. It has the table; the tick in which the keys were sorted; the place of
/// the key given last; and a list of the keys, or else what their sorting has yet to be charged, and
/// then the keys themselves.
const TABLE: i64 = 1;
const TICK: i64 = 2;
const PLACE: i64 = 3;
const KEYS: i64 = 4;
/// A larger table is sorted only for the loop's second round, since many loops stop after one.
const SMALL_CAPACITY: usize = 32;

/// For a value that has no `__pairs`.
struct Plain;

impl NativeFn for Plain {
    type Context = Runtime;

    fn run(cx: &mut Cx<'_>) -> Outcome {
        match args::any(cx, 0)? {
            Value::Table(table) if cx.is_loop_header() => start_loop(cx, table),
            value => cx.give((NEXT, value, Value::Nil)),
        }
    }
}

/// Its arguments are what a `__pairs` has returned.
struct AfterMetamethod;

impl NativeFn for AfterMetamethod {
    type Context = Runtime;

    fn run(cx: &mut Cx<'_>) -> Outcome {
        match (cx.arg(1), cx.arg(2)) {
            (Value::Table(table), Value::Nil)
                if cx.is_loop_header() && cx.raw_equal(cx.arg(0), NEXT) =>
            {
                start_loop(cx, table)
            }
            _ => cx.give(cx.args()),
        }
    }
}

fn start_loop(cx: &mut Cx<'_>, table: Table) -> Outcome {
    let is_small = cx.capacity(table) <= SMALL_CAPACITY;
    let (state, count) = match is_small {
        true => order::sorted_list(cx, table, KEYS as usize)?,
        false => (cx.new_table_for(KEYS as usize, 0), 0),
    };
    cx.set(state, TABLE, table);
    cx.set(state, TICK, if is_small { cx.rt.world.clock.ticks as i64 } else { -1 });
    cx.set(state, PLACE, KEYS);
    // A larger table is charged this much in the second round, so a small one is too.
    cx.set(state, KEYS, count as u64 + order::sorting_cost(count));
    cx.give((native!(step), state, Value::Nil))
}

#[inline(always)]
fn step(cx: &mut Cx<'_>) -> Outcome {
    if let Some(state) = cx.list_arg()
        && let [Some(tick), Some(place), Some(unpaid)] = state.integers(TICK as u8)
        && tick == cx.rt.world.clock.ticks as i64
        && (unpaid == 0 || place == KEYS || pay(cx, unpaid))
        && let Some(entry) = state.give_field(TABLE, place + 1)
    {
        state.set_integer(PLACE, place + 1);
        return Ok(entry);
    }
    any_step(cx)
}

/// Charges for the sorting, and tells whether the call may go on.
#[inline(never)]
fn pay(cx: &Cx<'_>, unpaid: i64) -> bool {
    cx.list_arg().inspect(|state| state.set_integer(KEYS, 0));
    cx.charge(unpaid as u64).is_ok()
}

#[inline(never)]
fn any_step(cx: &mut Cx<'_>) -> Outcome {
    let state = cx.arg(0).table().ok_or("not a loop's state")?;
    let table = cx.get(state, TABLE).table().ok_or("not a loop's state")?;
    if cx.get(state, TICK).integer() != Some(cx.rt.world.clock.ticks as i64) {
        match cx.arg(1) {
            Value::Nil => return order::first(cx, table),
            last => sort_again(cx, state, table, last)?,
        }
    }
    let keys = cx.get(state, KEYS).table().unwrap_or(state);
    let mut place = cx.get(state, PLACE).integer().unwrap_or(0);
    if let Some(unpaid @ 1..) = cx.get(state, KEYS).integer().filter(|_| place > KEYS) {
        cx.set(state, KEYS, 0i64);
        cx.charge(unpaid as u64)?;
    }
    let mark = cx.mark();
    loop {
        place += 1;
        let key = cx.get(keys, place);
        if key.is_nil() {
            return cx.give(Value::Nil);
        }
        let value = cx.get(table, key);
        if !value.is_nil() {
            cx.set(state, PLACE, place);
            return cx.give((key, value));
        }
        // It was cleared during the loop.
        cx.cut(mark);
        cx.charge(1)?;
    }
}

/// A loop that has waited sees the keys that were added meanwhile.
#[cold]
fn sort_again(cx: &mut Cx<'_>, state: Table, table: Table, last: Value) -> Result<(), Raise> {
    let keys = order::sorted_keys(cx, table)?;
    let place = order::count_up_to(cx, keys, last)?;
    cx.set(state, KEYS, keys);
    cx.set(state, PLACE, place);
    cx.set(state, TICK, cx.rt.world.clock.ticks);
    Ok(())
}
