//! The game's own data: hecs components, and the state of one run.

use script_host::glam::{Vec2, vec2};
use script_host::{EntityId, Info, Json, Name};
use serde::{Deserialize, Serialize};

pub const FIELD: Vec2 = vec2(800.0, 600.0);
pub const SHIP_SPEED: f32 = 280.0;
pub const SHIP_RADIUS: f32 = 3.0;
pub const BULLET_RADIUS: f32 = 4.0;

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

/// Anything with a `Body` that the game moves itself, and so must save itself.
#[derive(Clone, Serialize, Deserialize)]
pub enum Mover {
    Shot,
    Bullet { colour: u32, shape: Name },
    Powerup(Name),
}

impl Mover {
    pub fn bullet(data: &Json) -> Self {
        let hex = data["colour"].as_str().and_then(|colour| colour.strip_prefix('#'));
        let colour = hex.and_then(|hex| u32::from_str_radix(hex, 16).ok()).unwrap_or(0xff7a59);
        Self::Bullet { colour, shape: data["shape"].as_str().unwrap_or("orb").into() }
    }

    pub fn is_hostile(&self) -> bool {
        matches!(self, Self::Bullet { .. })
    }
}

/// The game's half of a host entity. The host keeps its position and health.
#[derive(Clone)]
pub struct Enemy {
    pub id: EntityId,
    pub radius: f32,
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
            radius: info.data["radius"].as_f64().unwrap_or(12.0) as f32,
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
            bombs: 2,
            ship: Body { position: vec2(110.0, FIELD.y / 2.0), velocity: Vec2::ZERO },
            reload: 0.0,
            grace: 0.0,
        }
    }

    pub fn enter(&mut self, progress: Progress) {
        (self.progress, self.clock) = (progress, 0.0);
    }

    pub fn is_over(&self) -> bool {
        matches!(self.progress, Progress::Won | Progress::Lost)
    }
}
