//! A file's objects that have no name, since they are under keys such as tables.

use crate::bridge::point;
use crate::graph::{Names, Queue, same};
use crate::sandbox::visible_metatable;
use crate::vm::{Cx, Stack, Table, Value};

/// The addresses of the unnamed objects that the values of `table` reach, or none if scripts have
/// changed any of them.
pub(super) fn if_unchanged(cx: &mut Cx<'_>, names: &Names, table: Table) -> Option<Vec<usize>> {
    let (mut queue, mut addresses) = (Queue::new(cx), Vec::new());
    let mut offer = |stack: &Stack<'_>, queue: &mut Queue, value: Value| {
        let is_new = names.number(stack, value).or(queue.number(stack, value)).is_none();
        if is_new && !names.copy_of(stack, value).is_nil() {
            queue.add(stack, value);
            addresses.push(stack.address(value));
        }
    };
    let mut entries = cx.entries(table);
    while let Some((_, value)) = entries.next(cx) {
        offer(cx, &mut queue, value);
    }
    while let Some(number) = queue.next() {
        cx.scope(|cx| {
            let object = queue.get(cx, number);
            match (object, names.copy_of(cx, object)) {
                (Value::Table(now), Value::Table(copy)) => {
                    let metatable = visible_metatable(cx, object).map_or(Value::Nil, Value::from);
                    same(cx, metatable, names.copy_of(cx, copy.into())).then_some(())?;
                    offer(cx, &mut queue, metatable);
                    for (source, other) in [(now, copy), (copy, now)] {
                        let mut entries = cx.entries(source);
                        while let Some((key, value)) = entries.next(cx) {
                            same(cx, value, cx.get(other, key)).then_some(())?;
                            offer(cx, &mut queue, value);
                        }
                    }
                    Some(())
                }
                (Value::Function(function), Value::Table(copy)) => {
                    cx.variables(function).try_for_each(|variable| {
                        cx.scope(|cx| {
                            let value = cx.variable(variable);
                            offer(cx, &mut queue, value);
                            let is_same = same(cx, value, cx.get(copy, variable.index()));
                            (is_same || names.has_variable(cx, variable)).then_some(())
                        })
                    })
                }
                (_, copy) => (cx.payload(object, &point::POINT) == cx.payload(copy, &point::POINT))
                    .then_some(()),
            }
        })?;
    }
    Some(addresses)
}
