//! The queries and actions that enemy scripts call.

mod actions;
pub(crate) mod bullets;
mod entities;
mod extension;
pub(crate) mod globals;
pub(crate) mod natives;
mod queries;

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
