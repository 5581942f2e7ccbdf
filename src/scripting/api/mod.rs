//! The queries and actions that enemy scripts call.

mod actions;
pub(crate) mod bullets;
mod dump;
mod entities;
mod extension;
mod frames;
pub(crate) mod globals;
pub(crate) mod natives;
mod parts;
mod queries;
mod surroundings;

pub(crate) use actions::log;
pub(crate) use entities::{begin_child_spawn, request_despawn};
pub use extension::{Answer, ParamType, Queries, Query, Signature};
pub(crate) use extension::{AnswerLog, Extension, ExtensionKind, answer_with};

use crate::scripting::bind::Declaration;

/// The declared functions, by topic.
pub(crate) static TOPICS: &[(&str, &[Declaration])] = &[
    ("Queries", queries::FUNCTIONS),
    ("Bullets", bullets::PLAIN_FUNCTIONS),
    ("Other entities", entities::FUNCTIONS),
    ("Sight, sound and score", actions::FUNCTIONS),
];

/// The methods of `game` that are no globals, by topic. Each list says whether a replica has it too.
pub(crate) static GAME_TOPICS: &[(&str, &[Declaration], bool)] = &[
    ("Stages", frames::METHODS, false),
    ("Stages", crate::scripting::task::CLEAR_METHODS, false),
    ("Surroundings", surroundings::SHARED_METHODS, true),
    ("Surroundings", surroundings::METHODS, false),
    ("Parts", parts::METHODS, false),
    ("Changing phases", crate::scripting::loader::phases::FUNCTIONS, false),
    ("Debugging", dump::METHODS, true),
];
