//! Spawning, finding and talking to other entities.

use glam::Vec2;

use crate::content::level::Definition;
use crate::scripting::bind::json::TypedPayload;
use crate::scripting::bind::{Payload, Target, declare, handle, json};
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Resolved;
use crate::vm::{Raise, Returned, Value, fail};
use crate::world::{Life, Message, Request, Seedling};
use crate::{EntityId, Error, FaultKind, Json, Name, Spawn};

/// What a spawn costs the script's budget, as it is far more work than an instruction.
const SPAWN_COST: u64 = 50;

declare! {
    pub(super) static FUNCTIONS;

    /// Spawns an enemy of a kind at the end of the tick. Gives a handle that is valid at once, or
    /// nil if the kind has no definition and so is left to the game.
    fn spawn_enemy(cx, r#type: Name, x: f32, y: f32, params: Payload) -> "EntityHandle?" {
        if !(params.json.is_null() || params.json.is_object()) {
            fail!("`params` must be a table of named values, got {}", params.json);
        }
        let typed_params = match params.has_integer_keys {

            true => json::typed_from_lua(cx, cx.arg(declare::first_argument(cx) + 3))?.json,
            false => Json::NULL,
        };
        let Spawn(definition) = Spawn::kind(r#type).at(Vec2::new(x, y)).params(params.json);
        match cx.rt.resolve(definition)? {
            Resolved::Ours(definition) => {
                // With no params of its own, it shares its kind's.
                let weight = if params.weight == 0 { 0 } else { json::weight(&definition.params.value()) };
                let seedling = Seedling { typed_params, ..cx.reserve_child(definition, weight)? };
                let handle = handle::entity(cx, seedling.id);
                cx.rt.world.requests.push_back(Request::Spawn(Box::new(seedling)));
                cx.give(handle)
            }
            Resolved::Games(definition) => {
                cx.spend_on_events(1, params.weight)?;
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
    fn set_health(cx, entity: Target, value: f32) {
        let slot = entity.slot(cx)?;
        let was_alive = cx.rt.world.entities[slot].vitals()[0] > 0.0;
        if value <= 0.0 && was_alive {
            cx.spend_quota(1, 0)?;
            cx.rt.world.requests.push_back(Request::Die(entity.0));
        }
        cx.rt.world.entities.set_health(slot, value);
        cx.rt.note_health_change(entity.0);
        cx.sync(entity.0)?;
        Ok(Returned::NOTHING)
    }

    /// Removes an entity at the end of the tick, without a death. Gives false if it is gone already.
    fn despawn(cx, entity: Target) -> "boolean" {
        cx.request_despawn(entity.0).and_then(|existed| cx.give(existed))
    }

    /// Sends plain data to an entity's `on_message`, next tick. Gives false if it is gone.
    fn send(cx, target: Target, name: Name, data: TypedPayload) -> "boolean" {
        let TypedPayload(Payload { json: data, weight, .. }) = data;
        if cx.rt.world.entities.slot(target.0).is_none() {
            return cx.give(false);
        }
        cx.spend_quota(1, weight)?;
        let world = &mut cx.rt.world;

        let from = world.accounts.current.entity();
        world.mail.push(Message { from, to: target.0, name, data, has_typed_keys: true, weight });
        cx.give(true)
    }
}

impl Cx<'_> {
    /// Has an entity removed at the end of the tick, and tells whether it exists.
    pub fn request_despawn(&mut self, id: EntityId) -> Result<bool, Raise> {
        let Some(slot) = self.rt.world.entities.slot(id) else {
            return Ok(false);
        };
        self.spend_quota(1, 0)?;
        let world = &mut self.rt.world;
        if world.entities[slot].life() == Life::Alive {
            world.entities.set_life(slot, Life::Leaving);
        }
        world.requests.push_back(Request::Despawn(id));
        Ok(true)
    }

    /// Reserves an entity for the running script. Meeting a host-wide limit ends the call.
    pub fn reserve_child(
        &mut self,
        definition: Definition,
        weight: usize,
    ) -> Result<Seedling, Raise> {
        // Waypoints are shared, but a tick may look at all of an enemy's.
        let waypoints = definition.pattern_params.waypoints.as_ref().map_or(0, |all| all.len());
        let weight = weight + waypoints * size_of::<Vec2>();
        self.spend_quota(1, weight)?;
        self.charge(SPAWN_COST)?;
        if definition.group.is_some() && definition.group == self.rt.vm.group {
            self.fault_if_full().map_err(|fault| self.kill(fault.kind, fault.message))?;
        }
        self.check_time()?;
        let seedling = self.rt.reserve(definition).map_err(|error| match error {
            Error::Limit { reason: refusal } => self.kill(FaultKind::Quota, refusal),
            other => other.into(),
        })?;
        let world = &mut self.rt.world;
        if let (Some(slot), Ok(weight)) = (world.entities.slot(seedling.id), u32::try_from(weight))
        {
            world.entities.raise_weight(slot, weight);
        }
        Ok(seedling)
    }
}
