//! Fans of bullets, and the guns that fire without Lua.

use glam::{DVec2, Vec2};

use super::World;
use crate::bullet::code::{Basis, Shot, Value};
use crate::types::player;
use crate::{Action, EntityId, Event, Fire, Json, Name, Player};

/// Bullets that leave one point at evenly spaced angles, in degrees.
pub(crate) struct Fan {
    pub count: usize,
    first: f64,
    step: f64,
}

impl Fan {
    const DEFAULT_STEP: f64 = 15.0;

    /// Centred on `angle`, and `arc` wide from the first bullet to the last.
    pub fn spread(count: usize, angle: f64, arc: Option<f64>) -> Self {
        let gaps = count.saturating_sub(1) as f64;
        let step = arc.map_or(Self::DEFAULT_STEP, |arc| arc / gaps.max(1.0));
        Self { count, first: angle - step * gaps / 2.0, step }
    }

    pub fn circle(count: usize, first: f64) -> Self {
        Self { count, first, step: 360.0 / count.max(1) as f64 }
    }

    /// The same bullets, for the native engine.
    pub fn shot(&self, speed: f32) -> Shot {
        let arc = self.step * self.count.saturating_sub(1) as f64;
        Shot {
            direction: Some(Value(Basis::Zero, (self.first % 360.0 + arc / 2.0).into())),
            speed: Some(Value(Basis::Zero, f64::from(speed).into())),
            count: Some((self.count as f64).into()),
            arc: Some(arc.into()),
            ..Shot::default()
        }
    }

    /// The angle from `origin` to the nearest player; toward −x when there is none to aim at.
    pub fn aim(players: &[Player], origin: Vec2) -> f64 {
        (player::nearest(players, origin))
            .map(|player| player.position.as_dvec2() - origin.as_dvec2())
            .filter(|offset| *offset != DVec2::ZERO)
            .map_or(180.0, |offset| libm::atan2(offset.y, offset.x).to_degrees())
    }
}

/// The unit vector at `degrees`, exact on the axes.
fn direction(degrees: f64) -> DVec2 {
    let degrees = degrees % 360.0;
    let quarters = (degrees / 90.0).round();
    let (sin, cos) = libm::sincos((degrees - quarters * 90.0).to_radians());
    match (quarters as i32).rem_euclid(4) {
        0 => DVec2::new(cos, sin),
        1 => DVec2::new(-sin, cos),
        2 => DVec2::new(-cos, -sin),
        _ => DVec2::new(sin, -cos),
    }
}

/// How an enemy fires without Lua.
#[derive(Clone)]
pub(crate) struct Gun {
    pub fire: Fire,
    /// The kind of native bullet, if it names one.
    pub bullet: Option<Name>,
}

impl World {
    /// Has the game fire a bullet.
    #[inline]
    pub fn shoot(&mut self, entity: Option<EntityId>, position: Vec2, velocity: Vec2, data: Json) {
        let action = Action::SpawnBullet { position, velocity, data };
        self.outbox.push(Event::Action { entity, action });
    }

    pub fn shoot_fan(
        &mut self,
        entity: Option<EntityId>,
        at: Vec2,
        fan: Fan,
        speed: f32,
        data: &Json,
    ) {
        for index in 0..fan.count {
            let velocity = direction(fan.first + fan.step * index as f64) * f64::from(speed);
            // Adding zero changes −0 to 0.
            self.shoot(entity, at, velocity.as_vec2() + Vec2::ZERO, data.clone());
        }
    }

    pub fn add_gun(&mut self, entity: EntityId, gun: Gun) {
        self.guns.prune(self.entities.len(), |id| self.entities.slot(id).is_some());
        self.guns.push(self.clock.now + f64::from(gun.fire.every), entity, gun);
    }
}
