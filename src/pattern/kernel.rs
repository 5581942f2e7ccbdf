//! The arithmetic of one enemy's step, shared by the single movement and the batch.
//!
//! It uses only operations that IEEE 754 defines exactly, so every CPU and vector width gives the
//! same bits: no `mul_add`, and no sine from the platform. The `inline(always)` functions are
//! compiled into each of the batch's vector loops, and their `if`s must stay simple selects.

use std::f64::consts::TAU;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::PatternKind;
use crate::types::player::{self, Player};

/// A step's length, in the forms that the kernels need.
#[derive(Clone, Copy)]
pub(super) struct Tick {
    pub seconds: f32,
    per_second: f32,
    /// The turns made in this step at one radian per second.
    turns: f64,
}

impl Tick {
    /// `None` for a step that must change nothing.
    pub fn new(dt: f32) -> Option<Self> {
        (dt > 0.0 && dt.is_finite()).then(|| Self {
            seconds: dt,
            // The floor keeps a distance divided by a vanishing step finite.
            per_second: 1.0 / dt.max(1e-9),
            turns: f64::from(dt) / TAU,
        })
    }
}

/// An angle, where the whole range of the integer is one turn.
///
/// It wraps by itself, so it is as precise after a day as at the start. An integer also survives
/// JSON exactly, which an `f64` need not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Phase(pub u64);

impl Phase {
    #[inline(always)]
    pub(super) fn advance(&mut self, radians_per_second: f64, tick: Tick) -> Angle {
        // Adding and subtracting this rounds to a whole number, with no help from SSE4.1.
        const ROUNDER: f64 = (3u64 << 51) as f64;
        let turns = radians_per_second * tick.turns;
        let fraction = turns - ((turns + ROUNDER) - ROUNDER);
        // Between 2 and 4 the low 51 bits of an `f64` are its fraction. Reading them stands in for
        // a conversion to `u64`, which has no vector instruction before AVX-512.
        self.0 = self.0.wrapping_add((fraction + 3.0).to_bits() << 13);
        Angle((self.0 >> 32) as i32)
    }
}

/// The top half of a [`Phase`], which is all that an `f32` sine can use.
#[derive(Clone, Copy, Default)]
pub(super) struct Angle(i32);

impl Angle {
    #[inline(always)]
    fn sin(self) -> f32 {
        sine(self.0)
    }

    #[inline(always)]
    fn cos(self) -> f32 {
        sine(self.0.wrapping_add(1 << 30))
    }

    #[inline(always)]
    fn sine_is_positive(self) -> bool {
        self.0 > 0
    }
}

/// The sine of `angle / 2³²` turns, to within 3e-7.
#[inline(always)]
fn sine(angle: i32) -> f32 {
    const RADIANS: f32 = (TAU / (1u64 << 32) as f64) as f32;
    // The top two bits differ beyond a quarter turn either way, where sin(x) = sin(π − x).
    let folded = if (angle ^ (angle << 1)) < 0 { i32::MIN.wrapping_sub(angle) } else { angle };
    let x = folded as f32 * RADIANS;
    let square = x * x;
    // The minimax polynomial of degree 9 on [−π/2, π/2].
    let tail = 8.3329e-3 + square * (-1.980_089_8e-4 + square * 2.590_488_5e-6);
    x * (1.0 + square * (-0.166_666_48 + square * tail))
}

/// What one axis does, in the six patterns whose axes are independent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shape {
    Steady,
    Sine,
    ZigZag,
    Wave,
}

impl Shape {
    /// Whether the velocity depends on `base`.
    #[inline(always)]
    pub fn travels(self) -> bool {
        matches!(self, Self::Steady | Self::Wave)
    }

    /// Whether the velocity depends on `amplitude` and `angle`.
    #[inline(always)]
    pub fn sways(self) -> bool {
        !matches!(self, Self::Steady)
    }

    #[inline(always)]
    pub fn velocity(self, base: f32, amplitude: f32, angle: Angle) -> f32 {
        match self {
            Self::Steady => base,
            Self::Sine => amplitude * angle.sin(),
            Self::ZigZag if angle.sine_is_positive() => amplitude,
            Self::ZigZag => -amplitude,
            Self::Wave => base + amplitude * angle.sin(),
        }
    }
}

/// Which kernel steps a pattern.
pub(super) enum Kernel {
    Axes([Shape; 2]),
    Route,
    Chase,
    Orbit,
}

impl Kernel {
    #[inline]
    pub fn of(kind: PatternKind) -> Self {
        use Shape::{Sine, Steady, Wave, ZigZag};
        match kind {
            PatternKind::Straight => Self::Axes([Steady, Steady]),
            PatternKind::SineHorizontal => Self::Axes([Steady, Sine]),
            PatternKind::SineVertical => Self::Axes([Sine, Steady]),
            PatternKind::ZigZagHorizontal => Self::Axes([Steady, ZigZag]),
            PatternKind::ZigZagVertical => Self::Axes([ZigZag, Steady]),
            PatternKind::Wave => Self::Axes([Wave, Wave]),
            PatternKind::Waypoints => Self::Route,
            PatternKind::FollowPlayer => Self::Chase,
            PatternKind::Circular => Self::Orbit,
        }
    }
}

/// `speed` along `offset`, or less if that would pass its end: an overshoot would jitter.
#[inline(always)]
pub(super) fn approach(offset: Vec2, speed: f32, tick: Tick) -> Vec2 {
    let distance = offset.length_squared().sqrt();
    let full = speed / distance;
    // At distance 0, `full` is infinite or NaN, and loses this comparison either way.
    let scale = if full < tick.per_second { full } else { tick.per_second };
    // One player with a broken position must not break every enemy that chases it.
    zero_unless(distance < f32::INFINITY, offset * scale)
}

#[inline(always)]
fn zero_unless(condition: bool, vector: Vec2) -> Vec2 {
    let keep = |value| if condition { value } else { 0.0 };
    Vec2::new(keep(vector.x), keep(vector.y))
}

/// The squared distance at which a waypoint counts as reached.
pub(super) fn reach_squared(waypoint_count: usize, threshold: f32) -> f32 {
    if waypoint_count == 0 {
        // With nowhere to go, the enemy has arrived wherever it is.
        return f32::INFINITY;
    }
    // Rounding can leave a landing just short, which a threshold of 0 would not accept.
    let reach = threshold.max(1e-3);
    reach * reach
}

#[inline(always)]
pub(super) fn has_arrived(offset: Vec2, reach_squared: f32) -> bool {
    offset.length_squared() <= reach_squared
}

/// The waypoint at `index`, or the first if the list has shrunk below that. `at` reads the list,
/// which has `count` points.
pub(super) fn waypoint(count: usize, at: impl Fn(usize) -> Vec2, index: usize) -> Vec2 {
    match count {
        0 => Vec2::ZERO,
        _ => at(if index < count { index } else { 0 }),
    }
}

/// The first waypoint after `index` that is out of reach, or `index` if there is none.
pub(super) fn next_waypoint(
    count: usize,
    at: impl Fn(usize) -> Vec2,
    index: usize,
    position: Vec2,
    reach_squared: f32,
) -> usize {
    let current = if index < count { index } else { 0 };
    (current + 1..count)
        .chain(0..current)
        .find(|&next| !has_arrived(at(next) - position, reach_squared))
        .unwrap_or(index)
}

/// The velocity toward a waypoint at `offset`. It is zero when there is none left to reach.
#[inline(always)]
pub(super) fn travel(offset: Vec2, speed: f32, reach_squared: f32, tick: Tick) -> Vec2 {
    let velocity = approach(offset, speed, tick);
    zero_unless(!has_arrived(offset, reach_squared), velocity)
}

/// The player `target` while it lives, and otherwise the nearest who does.
pub(super) fn quarry(target: Option<u64>, position: Vec2, players: &[Player]) -> Option<&Player> {
    (players.iter())
        .find(|player| player.alive && Some(player.id) == target)
        .or_else(|| player::nearest(players, position))
}

/// Radians per second round a circle. An `f32` would be visibly out of phase within a day.
pub(super) fn angular_speed(speed: f32, radius: f32) -> f64 {
    if radius == 0.0 { 0.0 } else { f64::from(speed) / f64::from(radius) }
}

/// The velocity that ends this step on the circle, so that errors in position never add up.
#[inline(always)]
pub(super) fn orbit(to_centre: Vec2, radius: f32, angle: Angle, tick: Tick) -> Vec2 {
    (to_centre + Vec2::new(angle.cos(), angle.sin()) * radius) * tick.per_second
}
