//! What library work costs, and the *bills*: functions that charge for a call of a stock function.
//!
//! A bill runs before its function, and leaves bad arguments for that function to report.

use super::{Replacements, args};
use crate::scripting::runtime::{Cx, native};
use crate::vm::{Native, Outcome, Raise, Returned, Stack, Value};

const BYTES_PER_INSTRUCTION: usize = 16;
/// What it costs to go from Rust into Lua and back.
const CALL_COST: u64 = 2;

/// For a string function whose only work is to give results, which every billed call pays for
/// afterwards.
pub(super) const RESULTS_ONLY: Native = native!(|cx| {
    subject(cx);
    bill(cx, 0)
});
pub(super) const FIRST_ARGUMENT: Native = native!(|cx| bill(cx, subject(cx).len()));
pub(super) const EVERY_ARGUMENT: Native = native!(every_argument);

pub(super) const UTF8: Replacements = &[
    ("char", EVERY_ARGUMENT),
    ("codepoint", native!(|cx| bill_range(cx, integer(cx, 1).unwrap_or(1)))),
    ("len", native!(|cx| bill_range(cx, -1))),
    ("offset", native!(bill_offset)),
];

/// Charges for reading so many bytes one by one.
pub(super) fn scan(stack: &Stack<'_>, bytes: usize) -> Result<(), Raise> {
    stack.charge((bytes / BYTES_PER_INSTRUCTION) as u64)
}

/// Charges for a callback, or an operation that may have a metamethod. That can be slow and yet run
/// no instruction, as a long chain of `__index` tables is, so the hook would never read the clock.
pub(super) fn callback(stack: &Stack<'_>) -> Result<(), Raise> {
    stack.charge(CALL_COST)?;
    stack.check_time()
}

fn bill(stack: &Stack<'_>, bytes: usize) -> Outcome {
    scan(stack, bytes).map(|()| Returned::NOTHING)
}

/// Strings count even where a number is wanted, since one long numeral can be passed many times.
pub(super) fn every_argument(cx: &mut Cx<'_>) -> Outcome {
    let count = cx.args().len();
    cx.charge(count as u64)?;
    let lengths = (0..count).filter_map(|position| cx.arg_bytes(position)).map(<[u8]>::len);
    bill(cx, lengths.fold(0, usize::saturating_add))
}

/// The first argument as a string. A number is converted here, where the locale plays no part.
fn subject<'a>(stack: &Stack<'a>) -> &'a [u8] {
    args::string(stack, 0).unwrap_or_default()
}

fn integer(stack: &Stack<'_>, position: usize) -> Option<i64> {
    stack.to_number(stack.arg(position)).and_then(Value::integer)
}

/// For `f(s, i, j)`, which reads from `i` to `j`.
fn bill_range(stack: &Stack<'_>, default_last: i64) -> Outcome {
    let len = subject(stack).len();
    let offset =
        |position, default| args::offset(integer(stack, position).unwrap_or(default), len).min(len);
    bill(stack, offset(2, default_last).saturating_sub(offset(1, 1)))
}

/// `utf8.offset(s, n, i)` walks from `i` until it has passed the starts of `n` characters.
fn bill_offset(cx: &mut Cx<'_>) -> Outcome {
    let (text, count) = (subject(cx), integer(cx, 1).unwrap_or(0));
    let position = integer(cx, 2).unwrap_or(if count < 0 { i64::MAX } else { 1 });
    let (before, after) = text.split_at(args::offset(position, text.len()).min(text.len()));
    let mut starts = 0;
    let is_on_the_way = |byte: &&u8| {
        starts += u64::from(**byte & 0xc0 != 0x80);
        starts < count.unsigned_abs().max(1)
    };
    match count > 0 {
        true => bill(cx, after.iter().take_while(is_on_the_way).count()),
        false => bill(cx, before.iter().rev().take_while(is_on_the_way).count()),
    }
}
