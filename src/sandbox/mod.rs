//! The standard library as scripts get it.

use crate::bridge::entity_table;
use crate::vm::{Cx, Outcome, Stack, Value, fail, native};

/// Takes away what would reach outside the VM.
pub(crate) fn install(stack: &mut Stack<'_>) {
    let globals = stack.globals();
    for name in ["collectgarbage", "dofile", "load", "loadfile", "print"] {
        stack.set(globals, name, Value::Nil);
    }
    stack.set(globals, "setmetatable", native!(set_metatable));
}

fn set_metatable(cx: &mut Cx<'_>) -> Outcome {
    let (Some(table), metatable) = (cx.arg(0).table(), cx.arg(1).table()) else {
        fail!("bad argument #1 to 'setmetatable' (table expected)");
    };
    match entity_table::id(cx, table) {
        Some(_) => entity_table::set_class(cx, table, metatable),
        None => cx.set_metatable(table, metatable),
    }
    cx.give(table)
}
