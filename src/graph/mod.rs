//! The one walk over script state that saves and reloads share.
//!
//! When a file has run, [`record`] takes a shallow copy of each table, function and point that it
//! can reach: its *origin*. [`Names`] later walks those copies in sorted order, and so names each
//! object and variable by its path as it was at that moment. What differs from its origin is what
//! the script has changed since.

mod names;
mod origin;
mod queue;

pub(crate) use names::{Names, Place, Step};
pub(crate) use origin::{claim, is_claimed, record, unclaim};
pub(crate) use queue::Queue;

use crate::bridge::point;
use crate::vm::{Stack, Value};

/// Whether a value has both an identity and contents that a script can change.
pub(crate) fn is_object(stack: &Stack<'_>, value: Value) -> bool {
    match value {
        Value::Table(_) => true,
        Value::Function(function) => stack.is_lua_function(function),
        _ => point::get(stack, value).is_some(),
    }
}

/// Whether no script could tell two values apart: 1 is not 1.0, 0.0 is not −0.0, and NaN is NaN.
pub(crate) fn same(stack: &Stack<'_>, a: Value, b: Value) -> bool {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
        (Value::Float(_), _) | (_, Value::Float(_)) => false,
        _ => stack.raw_equal(a, b),
    }
}
