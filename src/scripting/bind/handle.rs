//! Read-only handles to entities and players, which work across VMs.

use super::declare::declare;
use super::{Target, entity_table};
use crate::scripting::runtime::{Cx, native};
use crate::vm::{Class, Key, Outcome, Raise, Stack, Table, Value, fail};
use crate::{EntityId, FrameId};

pub(crate) static ENTITY: Class = Class::new(
    "EntityHandle",
    &[
        ("__index", native!(entity_field)),
        ("__newindex", native!(refuse_assignment)),
        ("__tostring", native!(|cx| cx.give(format!("entity #{}", id_of(cx))))),
    ],
);

pub(crate) static PLAYER: Class = Class::new(
    "Player",
    &[
        ("__index", native!(player_field)),
        ("__newindex", native!(refuse_assignment)),
        ("__tostring", native!(|cx| cx.give(format!("player {}", id_of(cx))))),
    ],
);

static ENTITY_HANDLES: Key = Key("entity handles");
static PLAYER_HANDLES: Key = Key("player handles");

declare! {
    pub(crate) static ENTITY_METHODS;

    /// Whether the entity still exists.
    fn is_valid(cx, this: Target) -> "boolean" {
        cx.give(cx.rt.world.entities.slot(this.0).is_some())
    }

    /// The entity's id.
    fn get_id(cx, this: Target) -> "integer" {
        cx.give(this.0.to_bits())
    }

    /// The entity's kind, or nil once it is gone.
    fn get_uri(cx, this: Target) -> "string?" {
        cx.give(cx.rt.world.entities.get(this.0).map(|record| &record.info().kind))
    }
}

pub(crate) fn entity(stack: &Stack<'_>, id: EntityId) -> Value {
    interned(stack, &ENTITY, &ENTITY_HANDLES, id.to_bits())
}

pub(crate) fn entity_list(cx: &mut Cx<'_>, ids: &[EntityId]) -> Result<Table, Raise> {
    const COST_EACH: u64 = 4;
    cx.charge(COST_EACH * ids.len() as u64)?;
    let list = cx.new_table_for(ids.len(), 0);
    ids.iter().for_each(|&id| cx.scope(|cx| cx.append(list, entity(cx, id))));
    Ok(list)
}

/// A frame's handle is a plain table, so that saves and messages can hold it.
pub(crate) fn frame(stack: &Stack<'_>, id: FrameId) -> Table {
    let handle = stack.new_table_for(0, 1);
    stack.set(handle, "frame", id.0);
    handle
}

pub(crate) fn frame_id(stack: &Stack<'_>, value: Value) -> Option<FrameId> {
    stack.get(value.table()?, "frame").integer().map(|id| FrameId(id as u64))
}

pub(crate) fn player(stack: &Stack<'_>, id: u64) -> Value {
    interned(stack, &PLAYER, &PLAYER_HANDLES, id)
}

pub(crate) fn entity_id(stack: &Stack<'_>, value: Value) -> Option<EntityId> {
    stack.payload(value, &ENTITY).map(|[id, _]| EntityId::from_bits(id))
}

/// One object per id, so that handles compare equal and work as table keys.
fn interned(stack: &Stack<'_>, class: &'static Class, cache: &'static Key, id: u64) -> Value {
    let cache = stack.weak_table(cache, "v");
    let known = stack.get(cache, id);
    if !known.is_nil() {
        return known;
    }
    let handle = stack.new_object(class, [id, 0]);
    stack.set(cache, id, handle);
    handle
}

fn id_of(stack: &Stack<'_>) -> u64 {
    stack.object(stack.arg(0)).map_or(0, |(_, [id, _])| id)
}

fn entity_field(cx: &mut Cx<'_>) -> Outcome {
    let (id, key) = (id_of(cx), cx.arg_bytes(1).unwrap_or_default());
    if key == b"id" {
        return cx.give(id);
    }
    match entity_table::StateField::named(key) {
        // A stage that is catching up reads what has gone since.
        Some(_)
            if cx.rt.catch_up.is_some()
                && cx.rt.world.entities.slot(EntityId::from_bits(id)).is_none() =>
        {
            cx.give(0.0)
        }
        Some(field) => {
            let slot = Target(EntityId::from_bits(id)).slot(cx)?;
            cx.give(field.read(&cx.rt.world.entities, slot))
        }
        None => cx.give(entity_table::method(cx, key)),
    }
}

fn player_field(cx: &mut Cx<'_>) -> Outcome {
    let (id, key) = (id_of(cx), cx.arg_bytes(1).unwrap_or_default());
    let player = cx.rt.world.players.iter().find(|player| player.id == id);
    match (key, player) {
        (b"id", _) => cx.give(id),
        (b"x", Some(player)) => cx.give(player.position.x),
        (b"y", Some(player)) => cx.give(player.position.y),
        (b"vx", Some(player)) => cx.give(player.velocity.x),
        (b"vy", Some(player)) => cx.give(player.velocity.y),
        (b"x" | b"y" | b"vx" | b"vy", None) => {
            fail!("player {id} is gone; check `is_player_alive(id)` first")
        }
        _ => cx.give(Value::Nil),
    }
}

fn refuse_assignment(cx: &mut Cx<'_>) -> Outcome {
    let field = cx.describe(cx.arg(1));
    fail!("cannot assign {field}: a handle is read-only; use `send`, `set_health` or `despawn`")
}
