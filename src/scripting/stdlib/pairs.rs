//! `pairs`. A `for` loop over it gets an iterator that keeps its place, and any other caller gets `next`.

use super::args;
use super::order::{self, NEXT};
use crate::scripting::runtime::{Cx, Runtime, native};
use crate::vm::{Native, NativeFn, Outcome, Raise, Table, Value};

pub(super) const PAIRS: Native = Native::pairs_or::<Plain, AfterMetamethod>();
pub(super) const STEP: Native = native!(step);

/// A loop walks the keys that the table has in its second round, since many loops stop after one. A
/// small table's are sorted at the start all the same, and sorted again only if they have changed.
///
/// A loop's state is a list. It has the table; the tick in which the keys were sorted; the place of the
/// key given last; a list of the keys, or else how many follow and are yet to be confirmed and paid
/// for; the table's fingerprint; and then a small table's keys. Exact saves hold such lists, and may have
/// forged them.
const TABLE: i64 = 1;
const TICK: i64 = 2;
const PLACE: i64 = 3;
const KEYS: i64 = 4;
const FINGERPRINT: i64 = 5;
/// The places before the keys.
const HEADER: i64 = 5;
const NEVER: i64 = -1;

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
    let (state, tick, count) = match cx.sorted_fields(table, HEADER as usize) {
        Some((state, count)) => (state, cx.rt.world.clock.ticks as i64, count),
        None => (cx.new_table_for(HEADER as usize, 0), NEVER, 0),
    };
    cx.charge(count as u64)?;
    cx.note_walk(table);
    cx.set(state, TABLE, table);
    cx.set(state, TICK, tick);
    cx.set(state, PLACE, HEADER);
    cx.set(state, KEYS, count);
    cx.set(state, FINGERPRINT, if count > 0 { cx.fingerprint(table) } else { 0 });
    cx.give((STEP, state, Value::Nil))
}

#[inline(always)]
fn step(cx: &mut Cx<'_>) -> Outcome {
    if let Some(state) = cx.list_arg()
        && let [Some(tick), Some(place), Some(unpaid)] = state.integers(TICK as u8)
        && tick == cx.rt.world.clock.ticks as i64
        && (unpaid == 0 || place == HEADER || confirm(cx, usize::from(unpaid as u16)))
        && let Some(entry) = state.give_field(TABLE, place.wrapping_add(1))
    {
        state.set_integer(PLACE, place + 1);
        return Ok(entry);
    }
    any_step(cx)
}

/// Whether a small table's keys are as they were. If so, it charges what sorting them now would cost.
#[inline(never)]
fn confirm(cx: &Cx<'_>, count: usize) -> bool {
    let Some(state) = cx.list_arg() else { return false };
    let is_same = state.integers(FINGERPRINT as u8) == [state.fingerprint_of(TABLE)];
    state.set_integer(if is_same { KEYS } else { TICK }, if is_same { 0 } else { NEVER });
    is_same && cx.charge(count as u64 + order::sorting_cost(count)).is_ok()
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
    let mark = cx.mark();
    loop {
        place = place.wrapping_add(1);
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
    let place = if cx.raw_equal(cx.get(keys, 1i64), last) {
        1
    } else {
        order::count_up_to(cx, keys, last)?
    };
    cx.set(state, KEYS, keys);
    cx.set(state, PLACE, place);
    cx.set(state, TICK, cx.rt.world.clock.ticks);
    Ok(())
}
