//! How one bullet moves. Rates are for one step.

use glam::Vec2;

use super::angle::Angle;
use super::code::Channel;

/// A bullet that gets farther than this from the origin is removed, before any number overflows.
pub(super) const FAR: f32 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Motion {
    pub position: Vec2,
    pub angle: Angle,
    pub turn: Angle,
    pub speed: f32,
    pub keep: f32,
    pub accel: f32,
    pub drift: Vec2,
    pub gravity: Vec2,
}

/// Makes a vanishing speed zero, since arithmetic on subnormal numbers is slow on many processors.
#[inline(always)]
pub(super) fn flush(speed: f32) -> f32 {
    if speed.abs() < 1e-20 { 0.0 } else { speed }
}

impl Motion {
    pub fn new(position: Vec2, angle: Angle, speed: f32) -> Self {
        let (turn, drift, gravity) = (Angle(0), Vec2::ZERO, Vec2::ZERO);
        Self { position, angle, turn, speed, keep: 1.0, accel: 0.0, drift, gravity }
    }

    #[inline]
    pub fn accelerates(&self) -> bool {
        self.keep != 1.0 || self.accel != 0.0
    }

    #[inline]
    pub fn drifts(&self) -> bool {
        self.drift != Vec2::ZERO || self.gravity != Vec2::ZERO
    }

    #[inline]
    pub fn velocity(&self) -> Vec2 {
        self.angle.unit() * self.speed + self.drift
    }

    /// The formula that `pass` applies to whole blocks.
    #[cfg(test)]
    pub fn advance(&mut self) {
        self.angle = self.angle + self.turn;
        self.speed = flush(self.speed * self.keep + self.accel);
        self.drift += self.gravity;
        self.position += self.velocity();
    }

    /// A channel's value, in a program's units. `rate` is the steps in a second.
    pub fn get(&self, channel: Channel, rate: f64) -> f64 {
        match channel {
            Channel::Direction(_) => self.angle.degrees(),
            Channel::Speed => f64::from(self.speed) * rate,
            Channel::Accel => f64::from(self.accel) * rate * rate,
            Channel::Turn => self.turn.signed_degrees() * rate,
            Channel::Keep => libm::pow(self.keep.into(), rate),
            Channel::GravityX => f64::from(self.gravity.x) * rate * rate,
            Channel::GravityY => f64::from(self.gravity.y) * rate * rate,
            Channel::Drift(axis) => f64::from(self.drift.dot(unit(axis))) * rate,
        }
    }

    #[inline(always)]
    pub fn set(&mut self, channel: Channel, value: f64, rate: f64) {
        let per_step = |value: f64| flush((value / rate) as f32).clamp(-FAR, FAR);
        match channel {
            Channel::Direction(_) => self.angle = Angle::from_degrees(value),
            Channel::Speed => self.speed = per_step(value),
            Channel::Accel => self.accel = per_step(value / rate),
            Channel::Turn => self.turn = Angle::from_degrees(value / rate),
            Channel::Keep => {
                self.keep = flush(libm::pow(value.max(0.0), 1.0 / rate) as f32).min(FAR)
            }
            Channel::GravityX => self.gravity.x = per_step(value / rate),
            Channel::GravityY => self.gravity.y = per_step(value / rate),
            Channel::Drift(axis) => {
                self.drift += unit(axis) * (per_step(value) - self.drift.dot(unit(axis)));
            }
        }
    }
}

fn unit(degrees: f32) -> Vec2 {
    Angle::from_degrees(degrees.into()).unit()
}
