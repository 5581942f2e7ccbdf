//! How the host's things look from Lua: entity tables, handles, points, JSON and declarations.

pub(crate) mod chain;
pub(crate) mod declare;
pub(crate) mod entity_table;
pub(crate) mod handle;
pub(crate) mod json;
mod param;
pub(crate) mod point;
pub(crate) mod quota;
pub(crate) mod scripted;
pub(crate) mod walker;

pub(crate) use declare::{Declaration, declare};
pub(crate) use json::Payload;
pub(crate) use param::{Param, Rest, Target, mismatch, object_param, only_options, typed_param};
pub(crate) use scripted::{ALL_FIELDS, MOTION_FIELDS, Mirror, ScriptedEntity};

use crate::EntityId;
use crate::vm::{Stack, Value};

/// The entity that a table or a handle stands for, alive or not.
pub(crate) fn entity_of(stack: &Stack<'_>, value: Value) -> Option<EntityId> {
    match value {
        Value::Table(table) => entity_table::id(stack, table),
        _ => handle::entity_id(stack, value),
    }
}
