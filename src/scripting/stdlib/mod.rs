//! The standard library as scripts get it: bounded, repeatable, and otherwise as Lua 5.4 documents.
//!
//! The budget and the memory limit themselves are the VM's; this module closes the ways around them.

mod args;
mod base;
mod billing;
mod coroutine;
mod math;
mod order;
mod output;
mod pairs;
mod string;
mod table;

pub(crate) use base::{ADOPT, adopt_metatable, to_string, visible_metatable};
pub(crate) use order::{NEXT, WALKS, sorted_keys};

use crate::scripting::api::natives::Undeclared;
use crate::vm::{Native, Raise, Stack, Table, Value};

/// Functions of ours, by the names of the stock ones that they guard.
type Replacements = &'static [(&'static str, Native)];

/// How one stock library is guarded.
struct Library {
    /// `None` for the base functions.
    name: Option<&'static str>,
    /// These take the place of stock functions, and cost a VM no memory.
    replacements: Replacements,
    /// These run before stock functions, and cost a VM one closure each.
    bills: Replacements,
}

const STRING: Library =
    Library { name: Some("string"), replacements: string::REPLACEMENTS, bills: string::BILLS };

const LIBRARIES: [Library; 6] = [
    Library { name: None, replacements: base::REPLACEMENTS, bills: base::BILLS },
    Library { name: Some("coroutine"), replacements: coroutine::REPLACEMENTS, bills: &[] },
    Library { name: Some("math"), replacements: math::REPLACEMENTS, bills: &[] },
    STRING,
    Library { name: Some("table"), replacements: table::REPLACEMENTS, bills: table::BILLS },
    Library { name: Some("utf8"), replacements: &[], bills: billing::UTF8 },
];

pub(crate) const UNDECLARED: Undeclared = &[
    ("(next)", NEXT, 0),
    ("(pairs)", pairs::STEP, 0),
    ("(string.gmatch)", string::NEXT_MATCH, 4),
    ("(coroutine.wrap)", coroutine::RESUME_WRAPPED, 1),
];

/// What would reach outside the VM, or show the collector at work. `print` is declared with the API.
const REMOVED: [&str; 5] = ["collectgarbage", "dofile", "load", "loadfile", "print"];

/// The names of the libraries that are tables, such as `string`.
pub(crate) fn library_names() -> impl Iterator<Item = &'static str> {
    LIBRARIES.iter().filter_map(|library| library.name)
}

pub(crate) fn library(stack: &Stack<'_>, name: &str) -> Option<Table> {
    library_names()
        .find(|known| *known == name)
        .and_then(|name| stack.get(stack.globals(), name).table())
}

/// Why a name that Lua programs commonly use is nil. `scope` is Lua's word for where it looked, such
/// as `global` or `field`.
pub(crate) fn why_missing(scope: &str, name: &str) -> Option<String> {
    // Libraries often copy these into locals of the same name.
    let is_variable = matches!(scope, "global" | "local" | "upvalue");
    let advice = match name {
        "dump" if scope == "field" => return Some("the sandbox has no `string.dump`".into()),
        _ if !is_variable => return None,
        "os" => ", since runs must repeat; for the time, use `get_frame_time()`",
        "io" => "; use `print`, or `radiant.resources.load_json`",
        "dofile" | "loadfile" | "package" => "; use `require`",
        "load" | "loadstring" | "debug" | "collectgarbage" => "",
        _ => return None,
    };
    Some(format!("the sandbox has no `{name}`{advice}"))
}

/// Guards the stock libraries of a new VM.
pub(crate) fn install(stack: &mut Stack<'_>) -> Result<(), Raise> {
    let globals = stack.globals();
    for name in REMOVED {
        stack.set(globals, name, Value::Nil);
    }
    for library in &LIBRARIES {
        library.guard(stack)?;
    }
    string::seal(stack, STRING.table(stack)?);
    Ok(())
}

/// The full name of the running function, for an error in a call that gave it none.
fn running_name(stack: &Stack<'_>) -> Option<String> {
    // Each look-up leaves its value on the stack.
    let names = LIBRARIES.iter().map(|library| library.replacements.len() + library.bills.len());
    stack.reserve(names.sum::<usize>() + 2 * LIBRARIES.len() + 5).ok()?;
    let running = stack.running_function();
    LIBRARIES.iter().find_map(|library| {
        let table = library.table(stack).ok()?;
        let mut names = library.replacements.iter().chain(library.bills).map(|&(name, _)| name);
        let name = names.find(|&name| stack.raw_equal(stack.get(table, name), running))?;
        Some(library.name.map_or_else(|| name.into(), |library| format!("{library}.{name}")))
    })
}

impl Library {
    fn table(&self, stack: &Stack<'_>) -> Result<Table, Raise> {
        let globals = stack.globals();
        let Some(name) = self.name else {
            return Ok(globals);
        };
        stack.get(globals, name).table().ok_or_else(|| format!("Lua has no `{name}`").into())
    }

    /// A function that this build of Lua lacks stays missing.
    fn guard(&self, stack: &mut Stack<'_>) -> Result<(), Raise> {
        let (outer, table, inner) = (stack.mark(), self.table(stack)?, stack.mark());
        for &(name, replacement) in self.replacements {
            if !stack.get(table, name).is_nil() {
                stack.set(table, name, replacement);
            }
            stack.cut(inner);
        }
        for &(name, bill) in self.bills {
            if let Some(stock) = stack.get(table, name).function() {
                stack.set(table, name, stack.billed(stock, bill)?);
            }
            stack.cut(inner);
        }
        stack.cut(outer);
        Ok(())
    }
}
