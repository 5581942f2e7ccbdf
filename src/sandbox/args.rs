//! Arguments of the replaced library functions, checked and reported as stock Lua does.
//!
//! Positions count from 0.

use std::fmt::Display;

use crate::vm::{Function, Raise, Stack, Table, Value};

/// `bad argument #n to 'name' (problem)`.
#[cold]
pub(super) fn bad(stack: &Stack<'_>, position: usize, problem: impl Display) -> Raise {
    let (name, is_method) = stack.called_as();
    let name = name.as_deref().unwrap_or("?");
    match position + 1 - usize::from(is_method) {
        0 => format!("calling '{name}' on bad self").into(),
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
    (stack.arg_number(position).or_else(|| stack.to_number(stack.arg(position))?.number()))
        .ok_or_else(|| expected(stack, position, "number"))
}

pub(super) fn integer(stack: &Stack<'_>, position: usize) -> Result<i64, Raise> {
    let number =
        stack.to_number(stack.arg(position)).ok_or_else(|| expected(stack, position, "number"))?;
    number.integer().ok_or_else(|| bad(stack, position, "number has no integer representation"))
}

/// A string, or a number as one.
pub(super) fn string<'a>(stack: &Stack<'a>, position: usize) -> Result<&'a [u8], Raise> {
    stack.arg_coerced_bytes(position).ok_or_else(|| expected(stack, position, "string"))
}

/// `None` for nil or nothing, or else what `read` makes of the argument.
pub(super) fn optional<'a, T>(
    stack: &Stack<'a>,
    position: usize,
    read: impl FnOnce(&Stack<'a>, usize) -> Result<T, Raise>,
) -> Result<Option<T>, Raise> {
    (!stack.arg(position).is_nil()).then(|| read(stack, position)).transpose()
}
