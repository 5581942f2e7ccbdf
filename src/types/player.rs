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
    /// Native bullets that come this near hit it. At 0 they pass through.
    #[serde(default = "default_hit_radius")]
    pub hit_radius: f32,
    /// Native bullets that come this near graze it. At 0 none does.
    #[serde(default = "default_graze_radius")]
    pub graze_radius: f32,
}

fn default_hit_radius() -> f32 {
    Player::DEFAULT_RADII[0]
}

fn default_graze_radius() -> f32 {
    Player::DEFAULT_RADII[1]
}

impl Player {
    /// The hit radius and the graze radius.
    pub(crate) const DEFAULT_RADII: [f32; 2] = [3.0, 20.0];

    /// A living player who stands still, with a hit radius of 3 and a graze radius of 20.
    pub fn new(id: u64, position: impl Into<Vec2>) -> Self {
        let ([hit_radius, graze_radius], position) = (Self::DEFAULT_RADII, position.into());
        Self { id, position, velocity: Vec2::ZERO, alive: true, hit_radius, graze_radius }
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

    /// Sets the hit radius, in pixels. Make it 0 while the player cannot be hurt.
    #[must_use]
    pub fn hit_radius(self, hit_radius: f32) -> Self {
        Self { hit_radius, ..self }
    }

    /// Sets the graze radius, in pixels.
    #[must_use]
    pub fn graze_radius(self, graze_radius: f32) -> Self {
        Self { graze_radius, ..self }
    }

    pub(crate) fn radii(&self) -> [f32; 2] {
        [self.hit_radius, self.graze_radius]
    }

    pub(crate) fn has_sound_radii(&self) -> bool {
        self.radii().iter().all(|radius| (0.0..=f32::MAX).contains(radius))
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.position.is_finite() && self.velocity.is_finite() && self.has_sound_radii()
    }
}

/// The living player nearest to `point`. Ties go to the lower id.
pub(crate) fn nearest(players: &[Player], point: Vec2) -> Option<&Player> {
    let distance = |player: &Player| player.position.distance_squared(point);
    (players.iter().filter(|player| player.alive))
        .min_by(|a, b| distance(a).total_cmp(&distance(b)).then(a.id.cmp(&b.id)))
}
