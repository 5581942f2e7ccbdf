//! `table`. Each function pays for its whole range before it touches an item.

mod list;
mod sort;

use list::{EDIT, List, READ, READ_ALL, WRITE};

use super::output::Output;
use super::{Replacements, args};
use crate::scripting::runtime::{Cx, native};
use crate::vm::{Native, NativeFn, Outcome, Raise, Returned, Stack, Value, fail};

pub(super) const REPLACEMENTS: Replacements = &[
    ("concat", native!(concat)),
    ("insert", Native::push_or::<Insert>()),
    ("move", native!(move_range)),
    ("remove", Native::pop_or::<Remove>()),
    ("sort", native!(sort::sort)),
];

pub(super) const BILLS: Replacements = &[("unpack", native!(bill_unpack))];

/// No Lua stack holds more values than this.
const MOST_RESULTS: u64 = 1_000_000;

/// Charges for the items from `first` to `last`, and gives their number.
fn charge_range(stack: &Stack<'_>, first: i64, last: i64) -> Result<u64, Raise> {
    let count = if first <= last { last.abs_diff(first).saturating_add(1) } else { 0 };
    stack.charge(count).map(|()| count)
}

fn copy(cx: &mut Cx<'_>, from: (List, i64), to: (List, i64)) -> Result<(), Raise> {
    cx.scope(|cx| from.0.get(cx, from.1).and_then(|item| to.0.set(cx, to.1, item)))
}

/// Whether `index` is from 1 to `last`. Lua compares without signs, which shows if `__len` is negative.
fn is_within(index: i64, last: i64) -> bool {
    (index.wrapping_sub(1) as u64) < last as u64
}

struct Insert;

impl NativeFn for Insert {
    type Context = crate::scripting::runtime::Runtime;

    fn run(cx: &mut Cx<'_>) -> Outcome {
        let list = List::arg(cx, 0, EDIT)?;
        let end = list.len(cx)?.wrapping_add(1);
        let (place, item) = match cx.args().len() {
            2 => (end, cx.arg(1)),
            3 => match args::integer(cx, 1)? {
                place if is_within(place, end) => (place, cx.arg(2)),
                _ => return Err(args::bad(cx, 1, "position out of bounds")),
            },
            _ => fail!("wrong number of arguments to 'insert'"),
        };
        charge_range(cx, place, end)?;
        for index in (place..end).rev() {
            copy(cx, (list, index), (list, index + 1))?;
        }
        list.set(cx, place, item)?;
        Ok(Returned::NOTHING)
    }
}

struct Remove;

impl NativeFn for Remove {
    type Context = crate::scripting::runtime::Runtime;

    fn run(cx: &mut Cx<'_>) -> Outcome {
        let list = List::arg(cx, 0, EDIT)?;
        let len = list.len(cx)?;
        let place = args::optional(cx, 1, args::integer)?.unwrap_or(len);
        if place != len && place != len.wrapping_add(1) && !is_within(place, len) {
            return Err(args::bad(cx, 1, "position out of bounds"));
        }
        charge_range(cx, place, len)?;
        let removed = list.get(cx, place)?;
        for index in place..len {
            copy(cx, (list, index + 1), (list, index))?;
        }
        list.set(cx, place.max(len), Value::Nil)?;
        cx.give(removed)
    }
}

fn move_range(cx: &mut Cx<'_>) -> Outcome {
    let (first, last, to) = (args::integer(cx, 1)?, args::integer(cx, 2)?, args::integer(cx, 3)?);
    let has_target = !cx.arg(4).is_nil();
    let mut source = List::arg(cx, 0, READ)?;
    let mut target = List::arg(cx, if has_target { 4 } else { 0 }, WRITE)?;
    if first > last {
        return cx.give(target.value);
    }
    let Some(span) = last.checked_sub(first).filter(|&span| span < i64::MAX) else {
        return Err(args::bad(cx, 2, "too many elements to move"));
    };
    if to.checked_add(span).is_none() {
        return Err(args::bad(cx, 3, "destination wrap around"));
    }
    charge_range(cx, first, last)?;
    if source.plain.is_none() || target.plain.is_none() {
        // A metamethod of one could give the other a metatable.
        (source.plain, target.plain) = (None, None);
    }
    let overlaps =
        first < to && to <= last && (!has_target || cx.equals(source.value, target.value)?);
    for step in 0..=span {
        let offset = if overlaps { span - step } else { step };
        copy(cx, (source, first + offset), (target, to + offset))?;
    }
    cx.give(target.value)
}

fn concat(cx: &mut Cx<'_>) -> Outcome {
    let list = List::arg(cx, 0, READ_ALL)?;
    let len = list.len(cx)?;
    let separator = args::optional(cx, 1, args::string)?.unwrap_or_default();
    let first = args::optional(cx, 2, args::integer)?.unwrap_or(1);
    let last = args::optional(cx, 3, args::integer)?.unwrap_or(len);
    charge_range(cx, first, last)?;
    let mut output = Output::default();
    for index in first..=last {
        cx.scope(|cx| match list.get(cx, index)? {
            item @ (Value::Str(_) | Value::Int(_) | Value::Float(_)) => output.push_value(cx, item),
            other => {
                let found = other.type_name();
                fail!("invalid value ({found}) at index {index} in table for 'concat'")
            }
        })?;
        if index < last {
            output.push(cx, separator)?;
        }
    }
    cx.give(output.bytes())
}

/// Stock `unpack` gets only plain tables: any other is read here, once, into a copy.
fn bill_unpack(cx: &mut Cx<'_>) -> Outcome {
    let list = List::of(cx, cx.arg(0));
    let first = args::optional(cx, 1, args::integer)?.unwrap_or(1);
    let last = match args::optional(cx, 2, args::integer)? {
        Some(last) => last,
        None => list.len(cx)?,
    };
    let count = charge_range(cx, first, last)?;
    if count > MOST_RESULTS {
        fail!("too many results to unpack");
    }
    if list.plain.is_some() {
        return Ok(Returned::NOTHING);
    }
    let items = List::of(cx, cx.new_table().into());
    for (place, index) in (1..).zip(first..=last) {
        copy(cx, (list, index), (items, place))?;
    }
    cx.give((items.value, 1i64, count))
}
