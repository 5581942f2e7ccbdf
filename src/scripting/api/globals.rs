//! Gathers every module's declarations into the globals that scripts see.

use rustc_hash::FxHashMap;

use crate::Name;
use crate::scripting::api::{self, Extension};
use crate::scripting::bind::{Declaration, declare, handle, point};
use crate::scripting::loader::{phases, require};
use crate::scripting::runtime::{GameField, Global};
use crate::scripting::{component, lifecycle, task};

/// The functions that a replica lacks, since they change state that the server owns.
const SERVER_ONLY: [&str; 11] = [
    "spawn_enemy",
    "set_health",
    "despawn",
    "send",
    "fork",
    "phase",
    "move_to",
    "set_pattern",
    "clear_pattern",
    "set_boss_health_bar",
    "hide_boss_health_bar",
];

/// The global functions, by topic.
pub(crate) fn topics() -> impl Iterator<Item = (&'static str, &'static [Declaration])> {
    let others = [("Files", require::FUNCTIONS), ("Classes", component::CLASS)];
    api::TOPICS.iter().chain(task::TOPICS).copied().chain(others)
}

/// The game's own functions come last and win, so that a later addition of ours breaks no game.
pub(crate) fn table(extensions: &[Extension], is_server: bool) -> FxHashMap<Name, Global> {
    let functions = topics().flat_map(|(_, functions)| functions);
    let functions = functions.filter(|declared| is_server || !SERVER_ONLY.contains(&declared.name));
    let others = [
        ("game", Global::Other(|cx| Ok(cx.new_object(&declare::GAME, [0; 2])))),
        ("Vec2", Global::Other(|cx| Ok(cx.new_object(&point::CONSTRUCTOR, [0; 2])))),
    ];
    let games = extensions.iter().enumerate().map(|(index, extension)| {
        (&*extension.signature.name, Global::Extension(Extension::NATIVE, index))
    });
    (functions.map(|declared| (declared.name, Global::Function(declared))))
        .chain(others)
        .chain(component::GLOBALS.iter().copied())
        .chain(games)
        .map(|(name, global)| (name.into(), global))
        .collect()
}

pub(crate) fn game_fields(is_server: bool) -> &'static [GameField] {
    if is_server { &[("bullets", api::bullets::object)] } else { &[] }
}

/// The functions that only `game` has, by topic.
pub(crate) fn game_methods(is_server: bool) -> Vec<(&'static str, &'static [Declaration])> {
    Vec::from_iter(is_server.then_some(("Changing phases", phases::FUNCTIONS)))
}

/// The functions under `radiant`, by the table that holds them.
pub(crate) fn libraries(is_server: bool) -> Vec<(&'static str, &'static [Declaration])> {
    let creation = is_server.then_some(("radiant.entities", lifecycle::creation::FUNCTIONS));
    component::LIBRARIES.iter().copied().chain(creation).collect()
}

pub(crate) static ENTITY_METHODS: [&[Declaration]; 2] =
    [handle::ENTITY_METHODS, component::ENTITY_METHODS];
