//! Spawning, finding and talking to other entities.

use glam::Vec2;

use crate::content::level::Definition;
use crate::scripting::bind::json::TypedPayload;
use crate::scripting::bind::{Payload, Target, declare, handle, json, quota, scripted};
use crate::scripting::runtime::{Cx, Resolved, kinds};
use crate::scripting::{lifecycle, task};
use crate::vm::{Raise, Returned, Value, fail};
use crate::world::{Message, PendingSpawn, Request};
use crate::{EntityId, Error, FaultKind, Json, Name, Spawn};

/// What a spawn costs the script's budget, as it is far more work than an instruction.
pub(super) const SPAWN_COST: u64 = 50;

declare! {
    pub(super) static FUNCTIONS;

    /// Spawns an enemy of a kind at the end of the tick. Gives a handle that is valid at once, or
    /// nil if the kind has no definition and so is left to the game.
    @step
    fn spawn_enemy(cx, r#type: Name, x: f32, y: f32, params: Payload) -> "EntityHandle?" {
        if !(params.json.is_null() || params.json.is_object()) {
            fail!("`params` must be a table of named values, got {}", params.json);
        }
        let typed_params = match params.has_integer_keys {
            true => json::typed_from_lua(cx, cx.arg(declare::first_argument(cx) + 3))?.json,
            false => Json::NULL,
        };
        let Spawn(definition) = Spawn::kind(r#type).at(Vec2::new(x, y)).params(params.json);
        match kinds::resolve(cx.rt, definition)? {
            Resolved::Ours(definition) => {
                // With no params of its own, it shares its kind's.
                let weight = if params.weight == 0 { 0 } else { json::weight(&definition.params.value()) };
                let pending = PendingSpawn { typed_params, ..begin_child_spawn(cx, definition, weight)? };
                let handle = handle::entity(cx, pending.id);
                cx.rt.world.requests.push_back(Request::Spawn(Box::new(pending)));
                cx.give(handle)
            }
            Resolved::Games(definition) => {
                quota::spend_on_events(cx, 1, params.weight)?;
                kinds::note_undefined(cx, &definition);
                cx.rt.world.act(definition.into_action());
                cx.give(Value::Nil)
            }
        }
    }

    /// A handle to any entity, or nil if it is gone.
    fn get_entity(cx, id: Target) -> "EntityHandle?" {
        cx.give(cx.rt.world.entities.slot(id.0).map(|_| handle::entity(cx, id.0)))
    }

    /// Sets an entity's health, up to its maximum. At 0 it dies at the end of the tick, or of the
    /// next if this one is ending already. In `on_hit`, this can undo a lethal hit.
    @step
    fn set_health(cx, entity: Target, value: f32) {
        let slot = entity.slot(cx)?;
        let was_alive = cx.rt.world.entities[slot].vitals()[0] > 0.0;
        if value <= 0.0 && was_alive {
            quota::spend(cx, 1, 0)?;
            cx.rt.world.requests.push_back(Request::Die(entity.0));
        }
        cx.rt.world.entities.set_health(slot, value);
        task::note_health_change(cx.rt, entity.0);
        scripted::sync(cx, entity.0)?;
        Ok(Returned::NOTHING)
    }

    /// Removes an entity at the end of the tick, without a death. Gives false if it is gone already.
    @step
    fn despawn(cx, entity: Target) -> "boolean" {
        request_despawn(cx, entity.0).and_then(|existed| cx.give(existed))
    }

    /// Sends plain data to an entity's `on_message`, next tick. Gives false if it is gone.
    @step
    fn send(cx, target: Target, name: Name, data: TypedPayload) -> "boolean" {
        let TypedPayload(Payload { json: data, weight, .. }) = data;
        if cx.rt.world.entities.slot(target.0).is_none() {
            return cx.give(false);
        }
        quota::spend(cx, 1, weight)?;
        let world = &mut cx.rt.world;
        let from = world.owners.current.entity();
        world.mail.push(Message { from, to: target.0, name, data, has_typed_keys: true, weight });
        cx.give(true)
    }
}

/// Has an entity removed at the end of the tick, and tells whether it exists.
pub(crate) fn request_despawn(cx: &mut Cx<'_>, id: EntityId) -> Result<bool, Raise> {
    let Some(slot) = cx.rt.world.entities.slot(id) else { return Ok(false) };
    quota::spend(cx, 1, 0)?;
    cx.rt.world.request_despawn(slot);
    Ok(true)
}

/// How many parts an enemy lists, with theirs. The script pays for reading them, even if one is wrong.
pub(super) fn count_parts(
    cx: &mut Cx<'_>,
    definition: &Definition,
) -> Result<Result<usize, Error>, Raise> {
    let mut total = 0;
    let result = lifecycle::parts::count(cx.rt, definition, &mut total);
    cx.charge(SPAWN_COST * total.min(lifecycle::parts::MAX_PARTS) as u64)?;
    Ok(result.map(|()| total))
}

/// Adds a pending entity as the running script's child. Meeting a host-wide limit ends the call.
pub(crate) fn begin_child_spawn(
    cx: &mut Cx<'_>,
    definition: Definition,
    weight: usize,
) -> Result<PendingSpawn, Raise> {
    // Waypoints are shared, but a tick may look at all of an enemy's.
    let waypoints = definition.pattern_params.waypoints.as_ref().map_or(0, |all| all.len());
    let weight = weight + waypoints * size_of::<Vec2>();
    quota::spend(cx, 1, weight)?;
    cx.charge(SPAWN_COST)?;
    count_parts(cx, &definition)??;
    if definition.group.is_some() && definition.group == cx.rt.vm.group {
        cx.fault_if_full().map_err(|fault| cx.kill(fault.kind, fault.message))?;
    }
    cx.check_time()?;
    let pending = lifecycle::begin_spawn(cx.rt, definition).map_err(|error| match error {
        Error::Limit { reason: refusal } => cx.kill(FaultKind::Quota, refusal),
        other => other.into(),
    })?;
    let world = &mut cx.rt.world;
    if let (Some(slot), Ok(weight)) = (world.entities.slot(pending.id), u32::try_from(weight)) {
        world.entities.raise_weight(slot, weight);
    }
    Ok(pending)
}
