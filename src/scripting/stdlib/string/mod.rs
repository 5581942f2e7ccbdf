//! `string`.

pub(super) mod float;
mod format;
mod matcher;
mod search;

pub(super) use search::NEXT_MATCH;

use super::{Replacements, args, billing};
use crate::scripting::runtime::{Cx, native};
use crate::vm::{Outcome, Returned, Stack, Table, Value, fail};

pub(super) const REPLACEMENTS: Replacements = &[
    ("find", native!(search::find)),
    ("format", native!(format::format)),
    ("gmatch", native!(search::gmatch)),
    ("gsub", native!(search::gsub)),
    ("lower", native!(|cx| change_case(cx, <[u8]>::to_ascii_lowercase))),
    ("match", native!(search::first_match)),
    ("rep", native!(rep)),
    ("sub", native!(sub)),
    ("upper", native!(|cx| change_case(cx, <[u8]>::to_ascii_uppercase))),
];

pub(super) const BILLS: Replacements = &[
    ("byte", billing::RESULTS_ONLY),
    ("char", billing::EVERY_ARGUMENT),
    ("pack", native!(bill_pack)),
    ("packsize", billing::FIRST_ARGUMENT),
    ("reverse", billing::FIRST_ARGUMENT),
    ("unpack", billing::FIRST_ARGUMENT),
];

/// The longest string that stock `rep` makes.
const LONGEST_REPETITION: usize = i32::MAX as usize;
/// The allocator bills for the bytes, so this matters only where there are none.
const COPIES_PER_INSTRUCTION: u64 = 1024;

/// Takes away `dump`, and the metatable that every string of the VM shares.
pub(super) fn seal(stack: &Stack<'_>, library: Table) {
    stack.set(library, "dump", Value::Nil);
    if let Some(metatable) = stack.metatable(stack.load("")) {
        stack.set(metatable, "__metatable", false);
    }
}

/// `lower` or `upper`, for ASCII letters only, whatever the locale.
fn change_case(cx: &mut Cx<'_>, convert: fn(&[u8]) -> Vec<u8>) -> Outcome {
    let text = args::string(cx, 0)?;
    billing::scan(cx, text.len())?;
    cx.give(&convert(text)[..])
}

/// Ours, since scripts cut floats short with it, and Lua would write them by the locale.
fn sub(cx: &mut Cx<'_>) -> Outcome {
    let (text, first) = (args::string(cx, 0)?, args::integer(cx, 1)?);
    let end = match args::optional(cx, 2, args::integer)?.unwrap_or(-1) {
        last @ 0.. => text.len().min(usize::try_from(last).unwrap_or(usize::MAX)),
        -1 => text.len(),
        last => args::offset(last + 1, text.len()),
    };
    cx.give(text.get(args::offset(first, text.len())..end).unwrap_or_default())
}

fn rep(cx: &mut Cx<'_>) -> Outcome {
    let (text, count) = (args::string(cx, 0)?, args::integer(cx, 1)?);
    let separator = args::optional(cx, 2, args::string)?.unwrap_or_default();
    if count <= 0 {
        return cx.give("");
    }
    let copies = usize::try_from(count).unwrap_or(usize::MAX);
    let len = (text.len() + separator.len()).saturating_mul(copies) - separator.len();
    cx.afford(len)?;
    cx.charge(count as u64 / COPIES_PER_INSTRUCTION)?;
    if len > LONGEST_REPETITION {
        fail!("resulting string too large");
    }
    let separator = if copies > 1 { separator } else { &[] };
    cx.give(&[text, separator].concat().repeat(copies)[..len])
}

/// `pack` reads its arguments, and pads each `c` to its size.
fn bill_pack(cx: &mut Cx<'_>) -> Outcome {
    billing::every_argument(cx)?;
    let size = |option: &[u8]| {
        let digits = option.iter().take_while(|byte| byte.is_ascii_digit());
        digits.fold(0usize, |size, digit| {
            size.saturating_mul(10).saturating_add((digit - b'0').into())
        })
    };
    let options = cx.arg_bytes(0).unwrap_or_default().split(|&byte| byte == b'c');
    let padded = options.skip(1).map(size).fold(0, usize::saturating_add);
    cx.afford(padded)?;
    billing::scan(cx, padded)?;
    Ok(Returned::NOTHING)
}
