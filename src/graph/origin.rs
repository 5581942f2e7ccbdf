//! Remembers what a file's objects held when it had just run.

use super::{Queue, is_object};
use crate::bridge::{entity_table, point};
use crate::component::instance_of;
use crate::sandbox::visible_metatable;
use crate::vm::{Cx, Key, Raise, Stack, Table, Value};

/// The objects that are some file's, or the host's.
static CLAIMED: Key = Key("claimed");

fn claimed(stack: &mut Stack<'_>) -> Table {
    let mut is_new = false;
    let claimed = stack.private_table(&CLAIMED, |_| is_new = true);
    if is_new {
        let globals = stack.globals();
        let mut entries = stack.entries(globals);
        while let Some((_, value)) = entries.next(stack) {
            if is_object(stack, value) {
                stack.set(claimed, value, true);
            }
        }
    }
    claimed
}

/// Keeps an object from being taken for part of a file that loads later.
pub(crate) fn claim(stack: &mut Stack<'_>, object: Value) {
    set_claimed(stack, object, Some(true));
}

pub(crate) fn is_claimed(stack: &Stack<'_>, object: Value) -> bool {
    stack
        .get(stack.registry(), &CLAIMED)
        .table()
        .is_some_and(|claimed| stack.get(claimed, object).is_truthy())
}

pub(crate) fn unclaim(stack: &mut Stack<'_>, object: Value) {
    set_claimed(stack, object, None);
}

fn set_claimed(stack: &mut Stack<'_>, object: Value, flag: Option<bool>) {
    let mark = stack.mark();
    let claimed = claimed(stack);
    stack.set(claimed, object, flag);
    stack.cut(mark);
}

/// Claims all that `roots` reaches, and gives its origin: a table that maps each object to its
/// copy, and each copy of a table to the table's metatable. A function's copy lists its variables.
pub(crate) fn record(cx: &mut Cx<'_>, roots: Table) -> Result<Table, Raise> {
    let origin = cx.new_table();
    let outer = cx.mark();
    let (claimed, mut queue) = (claimed(cx), Queue::new(cx));
    let offer = |stack: &Stack<'_>, queue: &mut Queue, value: Value| {
        // These come and go as the game runs, and have identities of their own.
        let is_entity = || {
            value.table().is_some_and(|table| {
                entity_table::id(stack, table).is_some() || instance_of(stack, table).is_some()
            })
        };
        if is_object(stack, value) && stack.get(claimed, value).is_nil() && !is_entity() {
            stack.set(claimed, value, true);
            queue.add(stack, value);
        }
    };
    offer(cx, &mut queue, roots.into());

    let mark = cx.mark();
    while let Some(number) = queue.next() {
        let object = queue.get(cx, number);
        match object {
            Value::Table(table) => {
                let copy = cx.new_table_for(cx.len(table).min(1024), 0);
                cx.set(origin, table, copy);
                if let Some(metatable) = visible_metatable(cx, object) {
                    cx.set(origin, copy, metatable);
                    offer(cx, &mut queue, metatable.into());
                }
                let mut entries = cx.entries(table);
                while let Some((key, value)) = entries.next(cx) {
                    cx.set(copy, key, value);
                    offer(cx, &mut queue, value);
                }
            }
            Value::Function(function) => {
                let copy = cx.new_table();
                cx.set(origin, function, copy);
                let inner = cx.mark();
                for variable in cx.variables(function) {
                    let value = cx.variable(variable);
                    cx.set(copy, variable.index(), value);
                    offer(cx, &mut queue, value);
                    cx.cut(inner);
                }
            }
            _ => cx.set(origin, object, point::get(cx, object).map(|at| point::new(cx, at))),
        }
        cx.cut(mark);
    }
    cx.cut(outer);
    Ok(origin)
}
