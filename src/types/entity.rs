//! What the game can know about an entity.

use std::fmt;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::{Json, Name};

/// Names one entity. Ids rise in spawn order, and none is reused within a timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EntityId(u64);

impl EntityId {
    /// The id as a number: the one that scripts see as `entity.id`.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// The inverse of [`to_bits`](Self::to_bits). A number that names no entity gives a stale id.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

/// The part of an entity that changes from tick to tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct State {
    /// In pixels.
    pub position: Vec2,
    /// In pixels per second.
    pub velocity: Vec2,
    /// In degrees. Positive angles turn +x toward +y.
    pub rotation: f32,
    /// Between 0 and `max_health`.
    pub health: f32,
    /// The health that it spawned with, or else the `health` of its phase.
    pub max_health: f32,
}

impl State {
    /// Whether a host could have produced it.
    pub(crate) fn is_sound(&self) -> bool {
        let is_finite =
            self.position.is_finite() && self.velocity.is_finite() && self.rotation.is_finite();
        is_finite && self.max_health.is_finite() && (0.0..=self.max_health).contains(&self.health)
    }
}

/// What a game needs to build its own entity for one of the host's, or rebuild it after a load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Info {
    /// Its kind. Without one, the script's file name with no extension, or the pattern's name.
    pub kind: Name,
    /// The entity whose script spawned it.
    pub parent: Option<EntityId>,
    /// The params that it spawned with.
    pub params: Json,
    /// The free `data` of its definition, such as a sprite and a hitbox.
    pub data: Json,
    /// Those `components` of its definition that have no namespace, and so are the game's own.
    pub components: Json,
    /// The game's own number for it; 0 until the game sets one.
    pub tag: u64,
    /// The last name given to `set_sprite`.
    pub sprite: Option<Name>,
    /// The last name given to `set_animation`.
    pub animation: Option<Name>,
    /// Whether the boss health bar shows this entity.
    pub boss_bar: bool,
    /// The phase that it is in.
    pub phase: Option<Name>,
}

/// The phase that a boss is in.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Phase {
    /// Its name.
    pub name: Name,
    /// Its place among the script's phases, counted from 0.
    pub index: usize,
    /// How many phases the script has.
    pub count: usize,
    /// The seconds spent in it, not counting any while the script was suspended.
    pub elapsed: f32,
    /// The seconds after which it ends, if it has a timeout.
    pub timeout: Option<f32>,
    /// The fraction of full health at which it ends, if it has one.
    pub until_health: Option<f32>,
    /// Its option `data`; null if it has none.
    pub data: Json,
}

/// What a hit did.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HitOutcome {
    /// The health that the hit took: after scaling, and no more than there was to take.
    pub dealt: f32,
    /// Whether the entity died of it.
    pub killed: bool,
}
