//! What the game can know about a bullet.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Json, Name};

/// Names one bullet. Ids rise in order of birth, and none is reused within a timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct BulletId(pub(crate) u64);

impl BulletId {
    /// The id as a number: the one that a `signal` gives to scripts.
    pub const fn to_bits(self) -> u64 {
        self.0
    }
}

impl fmt::Display for BulletId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "bullet {}", self.0)
    }
}

/// Whose side a bullet is on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Team {
    /// It hits and grazes players.
    #[default]
    Enemy,
    /// It hits enemies.
    Player,
}

/// How the bullets of one kind look, and what they do to whatever they hit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BulletInfo {
    /// The game's own name for its picture.
    pub sprite: Option<Name>,
    /// As the kind wrote it, such as `#ff8800`.
    pub colour: Option<Name>,
    /// In pixels. A bullet of radius 0 touches nothing.
    pub radius: f32,
    /// How far a straight laser reaches ahead of its position, in pixels; 0 for any other bullet.
    pub length: f32,
    /// The seconds of its path that a curved laser covers; 0 for any other bullet.
    pub trail: f32,
    /// Whose side it is on.
    pub team: Team,
    /// What a hit on an enemy deals. For a hit on a player, it is the game's to use.
    pub damage: f32,
    /// The name that selectors know it by.
    pub tag: Option<Name>,
    /// Whatever the kind attached; null if nothing.
    pub data: Json,
}
