//! The game's own data: hecs components, and the state of one run.

use script_host::glam::{Vec2, vec2};
use script_host::{EntityId, Info, Name};
use serde::{Deserialize, Serialize};

pub const FIELD: Vec2 = vec2(800.0, 600.0);
pub const SHIP_SPEED: f32 = 280.0;
pub const SHIP_RADIUS: f32 = 3.0;
pub const GRAZE_RADIUS: f32 = 22.0;
pub const BOMBS_PER_LIFE: u32 = 3;

/// What the keys or the autopilot ask of the ship for one step.
#[derive(Clone, Copy)]
pub struct Controls {
    pub steer: Vec2,
    pub fire: bool,
    pub bomb: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Body {
    pub position: Vec2,
    pub velocity: Vec2,
}

/// The game moves these itself, and so must save them itself.
#[derive(Clone, Serialize, Deserialize)]
pub struct Powerup {
    pub kind: Name,
    pub body: Body,
}

/// The game's half of a host entity. The host keeps its position, health and radius.
#[derive(Clone)]
pub struct Enemy {
    pub id: EntityId,
    pub sprite: Name,
    pub animation: Option<Name>,
    /// Seconds of flash left.
    pub flash: f32,
}

impl Enemy {
    pub fn new(id: EntityId, info: &Info) -> Self {
        let default_sprite = info.data["sprite"].as_str().unwrap_or(&info.kind);
        Self {
            id,
            sprite: info.sprite.clone().unwrap_or_else(|| default_sprite.into()),
            animation: info.animation.clone(),
            flash: 0.0,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Progress {
    Ready,
    Fighting,
    Cleared,
    Won,
    Lost,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub stage: usize,
    pub progress: Progress,
    /// Seconds since `progress` changed.
    pub clock: f32,
    pub score: i64,
    pub lives: u32,
    pub bombs: u32,
    pub grazes: u32,
    pub ship: Body,
    /// Seconds until the ship can shoot.
    pub reload: f32,
    /// Seconds until the ship can be hurt.
    pub grace: f32,
}

impl Run {
    pub fn new(stage: usize) -> Self {
        Self {
            stage,
            progress: Progress::Ready,
            clock: 0.0,
            score: 0,
            lives: 4,
            bombs: BOMBS_PER_LIFE,
            grazes: 0,
            ship: Body { position: vec2(110.0, FIELD.y / 2.0), velocity: Vec2::ZERO },
            reload: 0.0,
            grace: 0.0,
        }
    }

    pub fn enter(&mut self, progress: Progress) {
        (self.progress, self.clock) = (progress, 0.0);
    }

    pub fn can_be_hurt(&self) -> bool {
        self.lives > 0 && self.grace <= 0.0
    }

    pub fn is_over(&self) -> bool {
        matches!(self.progress, Progress::Won | Progress::Lost)
    }
}
