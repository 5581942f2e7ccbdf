//! The players, as enemies see them.

use glam::Vec2;
use serde::{Deserialize, Serialize};

/// A player, as enemies see it. The game owns its players and passes them in before a tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Player {
    /// The game's own id for the player.
    pub id: u64,
    /// Where it is, in pixels.
    pub position: Vec2,
    /// How it moves, in pixels per second, for scripts that lead their shots.
    pub velocity: Vec2,
    /// Enemies ignore a player who is not alive.
    pub alive: bool,
}

impl Player {
    /// A living player who stands still.
    pub fn new(id: u64, position: impl Into<Vec2>) -> Self {
        Self { id, position: position.into(), velocity: Vec2::ZERO, alive: true }
    }

    /// Sets the velocity.
    #[must_use]
    pub fn velocity(mut self, velocity: impl Into<Vec2>) -> Self {
        self.velocity = velocity.into();
        self
    }

    /// Sets whether the player is alive.
    #[must_use]
    pub fn alive(mut self, alive: bool) -> Self {
        self.alive = alive;
        self
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.position.is_finite() && self.velocity.is_finite()
    }
}

/// The living player nearest to `point`. Ties go to the lower id.
pub(crate) fn nearest(players: &[Player], point: Vec2) -> Option<&Player> {
    let distance = |player: &Player| player.position.distance_squared(point);
    (players.iter().filter(|player| player.alive))
        .min_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.id.cmp(&b.id)))
}
