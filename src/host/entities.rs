//! Spawning, reading, changing and removing entities.

use glam::Vec2;

use super::ScriptHost;
use crate::scripting::lifecycle::End;
use crate::scripting::runtime::{Resolved, kinds};
use crate::scripting::{lifecycle, task};
use crate::state::recording::format::Call;
use crate::state::save::SavedSpawn;
use crate::types::limits::NESTING_CEILING;
use crate::{EntityId, Error, HitOutcome, Info, Phase, Result, Spawn, State};

impl ScriptHost {
    /// Spawns one enemy now, and runs its `on_spawn`. A kind's `formation` is for levels only.
    ///
    /// # Errors
    ///
    /// [`Error::Script`] if its script fails to load or fails in `on_spawn`, [`Error::File`] for a
    /// bad path or a kind that is unknown or malformed, [`Error::Invalid`] for a bad value, and
    /// [`Error::Limit`] if the host is full. A failed spawn leaves nothing behind but its logs.
    pub fn spawn(&mut self, spawn: Spawn) -> Result<EntityId> {
        // One that nests too deeply to be written is refused, and so changes nothing.
        if self.recorder.is_some() && !spawn.0.nests_deeper(NESTING_CEILING) {
            self.record(|| Call::Spawn(SavedSpawn::of(&spawn).into()));
        }
        self.rt.broken.clear();
        match kinds::resolve(&mut self.rt, spawn.0)? {
            Resolved::Ours(definition) => lifecycle::spawn(&mut self.rt, definition, None),
            Resolved::Games(definition) => {
                Err(kinds::unknown_kind(&self.rt, &definition.kind.unwrap_or("".into())))
            }
        }
    }

    /// Damages an entity: scales `damage` by the script's `entity.damage_scale`, subtracts it and
    /// calls `on_hit`. If no health is left after that, the entity dies.
    ///
    /// `source` is the game's own number for the attacker. It comes back in the death and in any
    /// score that the hit earns.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`], or [`Error::Invalid`] if `damage` is negative or not finite.
    pub fn hit(&mut self, id: EntityId, damage: f32, source: u64) -> Result<HitOutcome> {
        let slot = self.slot(id)?;
        if !(damage.is_finite() && damage >= 0.0) {
            let reason = format!("must be a finite number, 0 or more, got {damage}");
            return Err(Error::invalid(format!("damage to entity {id}"), reason));
        }
        self.record(|| Call::Hit(id.to_bits(), damage, source));
        Ok(lifecycle::hit(&mut self.rt, slot, damage, source))
    }

    /// Kills an entity whatever its health, phase or shield: `on_death` runs and `Died` follows.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`].
    pub fn kill(&mut self, id: EntityId) -> Result<()> {
        self.record(|| Call::Kill(id.to_bits()));
        self.slot(id).map(|_| lifecycle::end_entity(&mut self.rt, id, End::Death(None)))
    }

    /// Removes an entity without a death: `on_despawn` runs and `Despawned` follows.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`].
    pub fn despawn(&mut self, id: EntityId) -> Result<()> {
        self.record(|| Call::Despawn(id.to_bits()));
        self.slot(id).map(|_| lifecycle::end_entity(&mut self.rt, id, End::Despawn))
    }

    /// Whether the entity exists.
    pub fn contains(&self, id: EntityId) -> bool {
        self.rt.world.entities.announced(id).is_some()
    }

    /// How many entities there are.
    pub fn len(&self) -> usize {
        self.rt.world.entities.announced_len()
    }

    /// Whether there are no entities.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// An entity's position, velocity, rotation and health.
    #[inline]
    pub fn state(&self, id: EntityId) -> Option<State> {
        self.rt.world.entities.state_of(id)
    }

    /// The state of every entity, in spawn order.
    pub fn states(&self) -> impl Iterator<Item = (EntityId, State)> {
        self.rt.world.entities.states()
    }

    /// What an entity is, and how it looks now.
    pub fn info(&self, id: EntityId) -> Option<&Info> {
        self.rt.world.entities.info_of(id)
    }

    /// The phase that a boss is in, with its clock.
    pub fn phase(&self, id: EntityId) -> Option<Phase> {
        task::current_phase(&self.rt, id)
    }

    /// The entity that a part is attached to.
    pub fn attached_to(&self, id: EntityId) -> Option<EntityId> {
        self.rt
            .world
            .parts
            .parent_of(id)
            .map(|(parent, _)| parent)
            .filter(|&parent| self.contains(parent))
    }

    /// The entity whose health the boss bar shows.
    pub fn boss_bar(&self) -> Option<EntityId> {
        self.rt.world.boss_bar.filter(|&id| self.contains(id))
    }

    /// Moves an entity.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`], or [`Error::Invalid`] if the position is not finite.
    pub fn set_position(&mut self, id: EntityId, position: impl Into<Vec2>) -> Result<()> {
        let position = position.into();
        let slot = self.slot_to_set(id, "position", position.as_ref())?;
        self.record(|| Call::SetPosition(id.to_bits(), position.into()));
        self.rt.world.entities.set_position(slot, position);
        self.rt.world.parts.place_from(&mut self.rt.world.entities, id);
        Ok(())
    }

    /// Sets an entity's velocity, until its script or pattern sets another.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`], or [`Error::Invalid`] if the velocity is not finite.
    pub fn set_velocity(&mut self, id: EntityId, velocity: impl Into<Vec2>) -> Result<()> {
        let velocity = velocity.into();
        let slot = self.slot_to_set(id, "velocity", velocity.as_ref())?;
        self.record(|| Call::SetVelocity(id.to_bits(), velocity.into()));
        self.rt.world.entities.set_velocity(slot, velocity);
        self.rt.world.parts.place_from(&mut self.rt.world.entities, id);
        Ok(())
    }

    /// Sets an entity's rotation, in degrees.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`], or [`Error::Invalid`] if the rotation is not finite.
    pub fn set_rotation(&mut self, id: EntityId, degrees: f32) -> Result<()> {
        let slot = self.slot_to_set(id, "rotation", &[degrees])?;
        self.record(|| Call::SetRotation(id.to_bits(), degrees));
        self.rt.world.entities.set_rotation(slot, degrees);
        self.rt.world.parts.place_from(&mut self.rt.world.entities, id);
        Ok(())
    }

    /// Sets an entity's health, up to its maximum, without calling `on_hit`. At 0 it dies, or ends a
    /// phase that has its own `health`.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`], or [`Error::Invalid`] if the health is not finite.
    pub fn set_health(&mut self, id: EntityId, health: f32) -> Result<()> {
        let slot = self.slot_to_set(id, "health", &[health])?;
        self.record(|| Call::SetHealth(id.to_bits(), health));
        self.rt.world.entities.set_health(slot, health);
        lifecycle::die_if_spent(&mut self.rt, id);
        task::note_health_change(&mut self.rt, id);
        Ok(())
    }

    /// Sets the game's own number for an entity, which [`Info::tag`] gives back.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchEntity`].
    pub fn set_tag(&mut self, id: EntityId, tag: u64) -> Result<()> {
        let slot = self.slot(id)?;
        self.record(|| Call::SetTag(id.to_bits(), tag));
        self.rt.world.entities.info_mut(slot).tag = tag;
        Ok(())
    }

    /// The entity's slot, if all of its new `values` are finite.
    fn slot_to_set(&self, id: EntityId, what: &str, values: &[f32]) -> Result<usize> {
        let slot = self.slot(id)?;
        let Some(bad) = values.iter().find(|value| !value.is_finite()) else { return Ok(slot) };
        Err(Error::invalid(format!("{what} of entity {id}"), format!("must be finite, got {bad}")))
    }

    pub(super) fn slot(&self, id: EntityId) -> Result<usize> {
        self.rt.world.entities.announced(id).ok_or(Error::NoSuchEntity(id))
    }
}
