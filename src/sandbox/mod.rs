//! The standard library as scripts get it: bounded, repeatable, and otherwise as Lua 5.4 documents.
//!
//! The budget and the memory limit themselves are the VM's; this room closes the ways around them.

mod args;
mod base;
mod coroutine;
mod order;

pub(crate) use base::{ADOPT, to_string};
pub(crate) use order::sorted_keys;

use crate::vm::{Native, Raise, Stack, Table, Value};

/// Functions that take the place of stock ones.
type Replacements = &'static [(&'static str, Native)];

/// What would reach outside the VM, or show the collector at work. `print` is declared with the API.
const REMOVED: [&str; 5] = ["collectgarbage", "dofile", "load", "loadfile", "print"];

/// Guards the stock libraries of a new VM.
pub(crate) fn install(stack: &mut Stack<'_>) -> Result<(), Raise> {
    let globals = stack.globals();
    for name in REMOVED {
        stack.set(globals, name, Value::Nil);
    }
    replace(stack, globals, base::REPLACEMENTS);
    replace(stack, library(stack, "coroutine")?, coroutine::REPLACEMENTS);
    Ok(())
}

fn library(stack: &Stack<'_>, name: &str) -> Result<Table, Raise> {
    stack.get(stack.globals(), name).table().ok_or_else(|| format!("Lua has no `{name}`").into())
}

fn replace(stack: &Stack<'_>, library: Table, replacements: Replacements) {
    for &(name, native) in replacements {
        stack.set(library, name, native);
    }
}
