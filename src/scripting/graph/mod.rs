//! The one walk over script state that saves and reloads share.
//!
//! When a file has run, [`record`] takes a shallow copy of each table, function and point that it
//! can reach: its *origin*. [`Names`] later walks those copies in sorted order, and so names each
//! object and variable by its path as it was at that moment. What differs from its origin is what
//! the script has changed since.

pub(crate) mod claims;
pub(crate) mod libraries;
mod names;
mod origin;
mod pristine;
mod queue;
mod step;

pub(crate) use claims::is_claimed;
pub(crate) use names::{Names, Place};
pub(crate) use origin::{copy_object, make_newest, objects_of_files, record};
pub(crate) use pristine::{Pristine, coroutine_in};
pub(crate) use queue::Queue;
pub(crate) use step::Step;

use crate::scripting::bind::{entity_table, point};
use crate::scripting::component::instance_of;
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::visible_metatable;
use crate::vm::{Stack, Value};

/// Whether a value has both an identity and contents that a script can change.
#[inline]
pub(crate) fn is_object(stack: &Stack<'_>, value: Value) -> bool {
    match value {
        Value::Table(_) => true,
        Value::Function(function) => stack.is_lua_function(function),
        Value::Userdata(_) => point::get(stack, value).is_some(),
        _ => false,
    }
}

/// Adds to `queue` each object that those in it hold, at any depth, if `follows` accepts it. Entities
/// and instances are left out, since they come and go as the game runs. Tells whether any key was an
/// object.
fn walk(
    cx: &mut Cx<'_>,
    queue: &mut Queue,
    follows_keys: bool,
    follows: impl Fn(&Stack<'_>, Value) -> bool,
) -> bool {
    let mut has_object_keys = false;
    let offer = |stack: &Stack<'_>, queue: &mut Queue, value: Value| {
        let is_entity =
            |table| entity_table::id(stack, table).is_some() || instance_of(stack, table).is_some();
        if is_object(stack, value)
            && queue.number(stack, value).is_none()
            && follows(stack, value)
            && !value.table().is_some_and(is_entity)
        {
            queue.add(stack, value);
        }
    };
    while let Some(number) = queue.next() {
        cx.scope(|cx| match queue.get(cx, number) {
            Value::Table(table) => {
                visible_metatable(cx, table.into())
                    .inspect(|&found| offer(cx, queue, found.into()));
                let mut entries = cx.entries(table);
                while let Some((key, value)) = entries.next(cx) {
                    if is_object(cx, key) {
                        has_object_keys = true;
                        if follows_keys {
                            offer(cx, queue, key);
                        }
                    }
                    offer(cx, queue, value);
                }
            }
            Value::Function(function) => {
                for variable in cx.variables(function) {
                    cx.scope(|cx| offer(cx, queue, cx.variable(variable)));
                }
            }
            _ => {}
        });
    }
    has_object_keys
}

/// Whether two values are the same to a script: 1 is not 1.0, 0.0 is not −0.0, and any NaN is any other.
pub(crate) fn same(stack: &Stack<'_>, a: Value, b: Value) -> bool {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => {
            a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
        }
        (Value::Float(_), _) | (_, Value::Float(_)) => false,
        _ => stack.raw_equal(a, b),
    }
}
