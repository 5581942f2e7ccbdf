//! Small helpers on `radiant`.

use crate::scripting::bind::{Param, declare, json, point};
use crate::scripting::graph::Queue;
use crate::scripting::loader::DataFile;
use crate::scripting::runtime::{Cx, kinds};
use crate::scripting::stdlib;
use crate::scripting::stdlib::{sorted_keys, visible_metatable};
use crate::vm::{Raise, Stack, Table, Value};
use crate::{Error, Json, Name};

declare! {
    pub(super) static FUNCTIONS;

    /// A new table with the same entries.
    fn shallow_copy(cx, source: Table) -> "table" {
        let copy = cx.new_table();
        cx.copy_into(source, copy)?;
        cx.give(copy)
    }

    /// A copy of tables and points at every depth, with their metatables, sharing and cycles.
    /// Entities, components and controllers are not copied.
    fn deep_copy(cx, source: Value) -> "any" {
        let (copies, mut queue) = (cx.new_table(), Queue::new(cx));
        let result = copy_of(cx, copies, &mut queue, source);
        while let Some(number) = queue.next() {
            cx.scope(|cx| {
                let original = queue.get(cx, number);
                let (Some(table), Some(copy)) = (original.table(), cx.get(copies, original).table()) else {
                    return Ok(());
                };
                stdlib::adopt_metatable(cx, copy, visible_metatable(cx, original))?;
                // Sorted, since the order in which the copies are made is their order as keys.
                let keys = sorted_keys(cx, table)?;
                for place in 1..=cx.len(keys) {
                    cx.scope(|cx| {
                        let key = cx.get(keys, place);
                        cx.set(copy, key, copy_of(cx, copies, &mut queue, cx.get(table, key)));
                    });
                }
                cx.charge(cx.len(keys) as u64)
            })?;
        }
        cx.give(result)
    }

    /// How many entries a table has.
    fn size(cx, source: Table) -> "integer" {
        let (mut size, mut entries) = (0usize, cx.entries(source));
        while entries.next(cx).is_some() {
            size += 1;
        }
        cx.charge(size as u64)?;
        cx.give(size)
    }

    /// Whether a table has no entries.
    fn empty(cx, source: Table) -> "boolean" {
        let is_empty = cx.entries(source).next(cx).is_none();
        cx.give(is_empty)
    }

    /// A list of a table's keys, in the order of `pairs`.
    fn keys(cx, source: Table) -> "any[]" {
        sorted_keys(cx, source).and_then(|keys| cx.give(keys))
    }
}

declare! {
    pub(super) static RESOURCES;

    /// A copy of a JSON file, given by its alias or by its path from the asset root.
    fn load_json(cx, uri: JsonFile) -> "any" {
        json::to_lua(cx, &uri.0).and_then(|value| cx.give(value))
    }
}

struct JsonFile(Json);

impl Param<'_> for JsonFile {
    const LUA_TYPE: &'static str = "string";

    fn read(cx: &mut Cx<'_>, position: usize) -> Result<Self, Raise> {
        /// What a look at the assets costs.
        const COST: u64 = 200;
        let uri = Name::read(cx, position)?;
        cx.charge(COST)?;
        cx.check_time()?;
        let unreadable = |error: Error| format!("cannot be read: {error}");
        let path = cx
            .rt
            .mods
            .json_path(&cx.rt.config.files, &uri)
            .map_err(|error| unreadable(error.into()))?;
        let (json, digest) = kinds::json_file(cx.rt, &path).map_err(unreadable)?;
        cx.rt.vm.files.note_data(DataFile::Json(path), digest);
        Ok(Self(json))
    }
}

/// A value's copy, which is still empty if it is a table that has just been met.
fn copy_of(stack: &Stack<'_>, copies: Table, queue: &mut Queue, value: Value) -> Value {
    let is_plain = |table| {
        crate::scripting::bind::entity_of(stack, value).is_none()
            && super::instance_of(stack, table).is_none()
    };
    let known = stack.get(copies, value);
    let copy = match (value, point::get(stack, value)) {
        _ if !known.is_nil() => return known,
        (_, Some(at)) => point::new(stack, at),
        (Value::Table(table), _) if is_plain(table) => stack.new_table().into(),
        _ => return value,
    };
    stack.set(copies, value, copy);
    queue.add(stack, value);
    copy
}
