//! What scripts keep in the host's libraries, as in `function string.trim() end`.

use super::claims::{self, Claim};
use super::is_object;
use crate::sandbox;
use crate::script::Root;
use crate::vm::{Cx, Stack, Table, Value};

/// The libraries' own fields that are neither functions nor tables.
const CONSTANTS: [&str; 6] = ["pi", "huge", "maxinteger", "mininteger", "charpattern", "is_server"];

/// Each library that the VM has, with its name.
pub(crate) fn tables(stack: &Stack<'_>) -> Vec<(&'static str, Table)> {
    let globals = stack.globals();
    let table = |name| Some((name, stack.get(globals, name).table()?));
    sandbox::library_names().chain(["radiant"]).filter_map(table).collect()
}

/// Whether a library's entry is a script's doing.
pub(crate) fn is_addition(stack: &Stack<'_>, key: Value, value: Value) -> bool {
    match value {
        Value::Function(function) => stack.is_lua_function(function),
        Value::Table(_) => claims::get(stack, value) != Some(Claim::HOSTS),
        _ => !stack.text(key).is_some_and(|key| CONSTANTS.contains(&key)),
    }
}

/// Puts among a file's roots the objects that it has made and added to libraries.
pub(super) fn note_additions(cx: &mut Cx<'_>, file: usize, first_birth: u64) {
    for (library, table) in tables(cx) {
        let mut entries = cx.entries(table);
        while let Some((key, value)) = entries.next(cx) {
            if is_object(cx, value)
                && cx.births().number(cx.address(value)) >= Some(first_birth)
                && !claims::is_claimed(cx, value)
                && let Some(key) = cx.text(key)
            {
                cx.set(cx.file_table(file, Root::Libraries), format!("{library}.{key}"), value);
            }
        }
    }
}
