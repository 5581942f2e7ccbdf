//! What scripts keep in the host's libraries, as in `function string.trim() end`.

use super::claims::{self, Claim};
use super::{is_object, same};
use crate::scripting::loader::Root;
use crate::scripting::runtime::Cx;
use crate::scripting::{loader, stdlib};
use crate::vm::{Stack, Table, Value};

/// The tables of the component model that scripts can reach.
const RADIANT: [&str; 8] = [
    "radiant",
    "radiant.entities",
    "radiant.events",
    "radiant.log",
    "radiant.resources",
    "radiant.service_creator",
    "_radiant",
    "_radiant.csg",
];

/// Each library that the VM has, with its path.
pub(crate) fn tables(stack: &Stack<'_>) -> Vec<(&'static str, Table)> {
    let globals = stack.globals();
    let find =
        |path: &str| path.split('.').try_fold(globals, |table, key| stack.get(table, key).table());
    let has_radiant = ["radiant", "_radiant"].into_iter().any(|path| find(path).is_some());
    let radiant = RADIANT.into_iter().filter(|_| has_radiant);
    stdlib::library_names().chain(radiant).filter_map(|path| Some((path, find(path)?))).collect()
}

/// Whether a library's entry is a script's doing.
pub(crate) fn is_addition(stack: &Stack<'_>, key: Value, value: Value) -> bool {
    match value {
        Value::Function(function) => stack.is_lua_function(function),
        Value::Table(_) => claims::get(stack, value) != Some(Claim::Hosts),
        _ => match stack.text(key).unwrap_or_default() {
            "pi" => !same(stack, value, Value::Float(std::f64::consts::PI)),
            "huge" => !same(stack, value, Value::Float(f64::INFINITY)),
            "maxinteger" | "mininteger" | "charpattern" | "is_server" | "UNLISTEN" => false,
            _ => true,
        },
    }
}

/// Puts among a file's roots the objects that it has made and added to libraries, and tells
/// whether there are any.
pub(super) fn note_additions(cx: &mut Cx<'_>, file: usize, first_serial: u64) -> bool {
    let mut found = false;
    for (library, table) in tables(cx) {
        let mut entries = cx.entries(table);
        while let Some((key, value)) = entries.next_object(cx) {
            if cx.serial(value) >= Some(first_serial)
                && is_object(cx, value)
                && claims::get(cx, value).is_none()
                && let Some(key) = cx.text(key)
            {
                cx.set(
                    loader::file_table(cx, file, Root::Libraries),
                    format!("{library}.{key}"),
                    value,
                );
                found = true;
            }
        }
    }
    found
}
