//! Arguments of the replaced library functions, checked and reported as stock Lua does.
//!
//! Positions count from 0.

use std::fmt::Display;

use super::base::number_to_string;
use super::{billing, running_name};
use crate::vm::{Function, Raise, Stack, Table, Value};

/// `bad argument #n to 'name' (problem)`.
#[cold]
pub(super) fn bad(stack: &Stack<'_>, position: usize, problem: impl Display) -> Raise {
    let (name, is_method) = stack.called_as();
    let name = name.or_else(|| running_name(stack)).unwrap_or_else(|| "?".into());
    match position + 1 - usize::from(is_method) {
        0 => format!("calling '{name}' on bad self ({problem})").into(),
        number => format!("bad argument #{number} to '{name}' ({problem})").into(),
    }
}

#[cold]
pub(super) fn expected(stack: &Stack<'_>, position: usize, wanted: &str) -> Raise {
    let value = stack.arg(position);
    let got = match stack.text(metafield(stack, value, "__name")) {
        Some(name) => name,
        None if position >= stack.args().len() => "no value",
        None => value.type_name(),
    };
    bad(stack, position, format_args!("{wanted} expected, got {got}"))
}

pub(super) fn metafield(stack: &Stack<'_>, value: Value, name: &str) -> Value {
    stack.metatable(value).map_or(Value::Nil, |metatable| stack.get(metatable, name))
}

pub(super) fn any(stack: &Stack<'_>, position: usize) -> Result<Value, Raise> {
    match position < stack.args().len() {
        true => Ok(stack.arg(position)),
        false => Err(bad(stack, position, "value expected")),
    }
}

pub(super) fn table(stack: &Stack<'_>, position: usize) -> Result<Table, Raise> {
    stack.arg(position).table().ok_or_else(|| expected(stack, position, "table"))
}

pub(super) fn function(stack: &Stack<'_>, position: usize) -> Result<Function, Raise> {
    stack.arg(position).function().ok_or_else(|| expected(stack, position, "function"))
}

/// A number, or a string that spells one.
#[inline]
pub(super) fn number(stack: &Stack<'_>, position: usize) -> Result<f64, Raise> {
    match stack.arg_number(position) {
        Some(number) => Ok(number),
        None => Ok(numeral(stack, position)?.number().unwrap_or(f64::NAN)),
    }
}

fn numeral(stack: &Stack<'_>, position: usize) -> Result<Value, Raise> {
    let value = stack.arg(position);
    if let Some(text) = stack.bytes(value) {
        billing::scan(stack, text.len())?;
    }
    stack.to_number(value).ok_or_else(|| expected(stack, position, "number"))
}

pub(super) fn integer(stack: &Stack<'_>, position: usize) -> Result<i64, Raise> {
    let number = numeral(stack, position)?;
    number.integer().ok_or_else(|| bad(stack, position, "number has no integer representation"))
}

/// A string, or a number as one.
pub(super) fn string<'a>(stack: &Stack<'a>, position: usize) -> Result<&'a [u8], Raise> {
    if stack.arg_number(position).is_some() {
        stack.replace_number_arg(position, number_to_string(stack, stack.arg(position)));
    }
    stack.arg_bytes(position).ok_or_else(|| expected(stack, position, "string"))
}

/// The offset of a position in a string, which counts from 1, or from the end if it is negative.
/// One before the start is the start; one past the end is left there.
pub(super) fn offset(position: i64, len: usize) -> usize {
    let distance = usize::try_from(position.unsigned_abs()).unwrap_or(usize::MAX);
    if position < 0 { len.saturating_sub(distance) } else { distance.saturating_sub(1) }
}

/// `None` for nil or nothing, or else what `read` makes of the argument.
pub(super) fn optional<'a, T>(
    stack: &Stack<'a>,
    position: usize,
    read: impl FnOnce(&Stack<'a>, usize) -> Result<T, Raise>,
) -> Result<Option<T>, Raise> {
    (!stack.arg(position).is_nil()).then(|| read(stack, position)).transpose()
}
