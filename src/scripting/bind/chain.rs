//! A script's own metatable, chained behind one of ours that must stay in place.

use crate::scripting::runtime::Cx;
use crate::vm::{Key, Raise, Stack, Table, Value, fail};

/// In a metatable of ours: the metatable that the script thinks it has set.
pub(crate) static CLASS: Key = Key("class");

pub(crate) fn class(stack: &Stack<'_>, value: Value) -> Option<Table> {
    stack.get(stack.metatable(value)?, &CLASS).table()
}

fn metamethod(stack: &Stack<'_>, value: Value, name: &str) -> Value {
    class(stack, value).map_or(Value::Nil, |class| stack.get(class, name))
}

/// Asks the script's `__index` for a key that we do not have.
pub(crate) fn index(cx: &mut Cx<'_>, table: Value, key: Value) -> Result<Value, Raise> {
    match metamethod(cx, table, "__index") {
        Value::Nil => Ok(Value::Nil),
        Value::Function(index) => cx.eval(index, (table, key)),
        parent => cx.index(parent, key),
    }
}

/// Hands a new key to the script's `__newindex`, or else stores it.
pub(crate) fn assign(cx: &mut Cx<'_>, table: Table, key: Value, value: Value) -> Result<(), Raise> {
    match metamethod(cx, table.into(), "__newindex") {
        Value::Nil if key.is_nil() => fail!("table index is nil"),
        Value::Nil if key.number().is_some_and(f64::is_nan) => fail!("table index is NaN"),
        Value::Nil => cx.set(table, key, value),
        Value::Function(assign) => drop(cx.call(assign, (table, key, value))?),
        parent => cx.assign(parent, key, value)?,
    }
    Ok(())
}
