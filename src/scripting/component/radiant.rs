//! The `radiant` table, and the other globals of the component model.

use super::subscription::UNLISTEN;
use super::{attachments, class, events, instance, logger, services, timers, utilities};
use crate::scripting::bind::{Declaration, point};
use crate::scripting::graph::claims::{self, Claim};
use crate::scripting::loader;
use crate::scripting::runtime::{Cx, Global, native};
use crate::vm::{Native, Outcome, Raise, Table, Value};

/// The paths of the modules that are written in Lua. They load as files do, under paths that no asset has.
pub(super) const STATE_MACHINE: &str = "(radiant)/state_machine.lua";
const VALIDATOR: &str = "(radiant)/validator.lua";

pub(super) const CALL_BOUND: Native = native!(timers::call_bound);
pub(super) const LOAD_VALIDATOR: Native = native!(load_validator);

/// The validator and the state machine.
pub(crate) const LUA_SOURCES: [&str; 2] =
    [include_str!("lua/validator.lua"), include_str!("lua/state_machine.lua")];

pub(crate) fn embedded_source(path: &str) -> Option<&'static str> {
    [VALIDATOR, STATE_MACHINE].iter().position(|&known| known == path).map(|at| LUA_SOURCES[at])
}

/// The functions under `radiant`, by the table that holds them.
pub(crate) static LIBRARIES: &[(&str, &[Declaration])] = &[
    ("radiant", class::CLASS),
    ("radiant", class::MIXIN),
    ("radiant", instance::FUNCTIONS),
    ("radiant", timers::FUNCTIONS),
    ("radiant", utilities::FUNCTIONS),
    ("radiant.entities", attachments::FUNCTIONS),
    ("radiant.events", events::FUNCTIONS),
    ("radiant.log", logger::FUNCTIONS),
    ("radiant.resources", utilities::RESOURCES),
    ("radiant.service_creator", services::FUNCTIONS),
];

pub(crate) static GLOBALS: &[(&str, Global)] = &[
    ("radiant", Global::Other(make_radiant)),
    ("_radiant", Global::Other(make_native_types)),
    ("unpack", Global::Other(|cx| cx.index(cx.get(cx.globals(), "table"), "unpack"))),
];

/// The table under `name`, made if it is not there. It is claimed for the host, so no file owns it.
fn branch(cx: &mut Cx<'_>, parent: Table, name: &str) -> Table {
    cx.get(parent, name).table().unwrap_or_else(|| {
        let table = cx.new_table();
        cx.set(parent, name, table);
        claims::set(cx, table.into(), Some(Claim::Hosts));
        table
    })
}

fn fill(cx: &Cx<'_>, table: Table, functions: &[Declaration]) {
    functions.iter().for_each(|declared| cx.set(table, declared.name, declared.native));
}

fn make_radiant(cx: &mut Cx<'_>) -> Result<Value, Raise> {
    cx.reserve(64)?;
    let radiant = branch(cx, cx.globals(), "radiant");
    for (path, functions) in cx.rt.config.libraries.clone() {
        let table = path.split('.').skip(1).fold(radiant, |parent, name| branch(cx, parent, name));
        fill(cx, table, functions);
    }
    cx.set(radiant, "is_server", cx.rt.config.is_server);
    let events = branch(cx, radiant, "events");
    cx.set(events, "UNLISTEN", UNLISTEN);

    // These metatables are reachable so that a save can name them.
    let internal = branch(cx, radiant, "__internal");
    let (bound, logger) = (branch(cx, internal, "bound"), branch(cx, internal, "logger"));
    cx.set(bound, "__call", CALL_BOUND);
    fill(cx, logger, logger::METHODS);
    cx.set(logger, "__index", logger);

    let metatable = cx.new_table();
    cx.set(metatable, "__index", LOAD_VALIDATOR);
    cx.set_metatable(radiant, Some(metatable));
    Ok(radiant.into())
}

fn load_validator(cx: &mut Cx<'_>) -> Outcome {
    match cx.arg_bytes(1) {
        Some(b"validator") => loader::require_file(cx, &VALIDATOR.into(), None)
            .and_then(|validator| cx.give(validator)),
        _ => cx.give(Value::Nil),
    }
}

fn make_native_types(cx: &mut Cx<'_>) -> Result<Value, Raise> {
    let root = branch(cx, cx.globals(), "_radiant");
    let csg = branch(cx, root, "csg");
    let constructor = cx.index(cx.globals(), "Vec2")?;
    let is_ours = cx.payload(constructor, &point::CONSTRUCTOR).is_some();
    let point = if is_ours { constructor } else { cx.new_object(&point::CONSTRUCTOR, [0; 2]) };
    cx.set(csg, "Point2", point);
    Ok(root.into())
}

/// The metatable `radiant.__internal[name]`.
pub(super) fn internal(cx: &mut Cx<'_>, name: &str) -> Result<Option<Table>, Raise> {
    let radiant = cx.index(cx.globals(), "radiant")?;
    let internal = cx.index(radiant, "__internal")?;
    Ok(cx.index(internal, name)?.table())
}
