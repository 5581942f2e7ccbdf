//! One enemy's pattern, as a plain value.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::PatternKind;
use super::kernel::{self, Angle, Kernel, Phase, Tick};
use crate::Player;

/// Far beyond any game's needs, and small enough that no product of parameters overflows.
pub(super) const MAX_PARAMETER: f32 = 1e9;

/// A native movement: its parameters, and how far it has got.
///
/// Give it to the host or to a [`PatternBatch`](super::PatternBatch), or keep it as a component and
/// call [`step`](Self::step). A clone or a deserialised copy carries on exactly where the original
/// was. A pattern ignores the parameters that it has no use for, and any can change between steps.
///
/// ```
/// use script_host::{PatternMovement, glam::Vec2};
///
/// let mut pattern = PatternMovement::straight([-1.0, 0.0], 120.0);
/// let mut position = Vec2::new(900.0, 200.0);
///
/// let velocity = pattern.step(position, Vec2::ZERO, 0.5, &[]);
/// position += velocity * 0.5;
/// assert_eq!(position, Vec2::new(840.0, 200.0));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PatternMovement {
    /// Which movement this is.
    pub kind: PatternKind,
    /// The direction of travel, which is multiplied by `speed` without being normalised.
    /// The default is (−1, 0).
    pub base_dir: Vec2,
    /// In pixels per second. The default is 100.
    pub speed: f32,
    /// The peak velocity of the sway on each axis, in pixels per second. The default is 0.
    pub amplitude: Vec2,
    /// The rate of the sway on each axis, in radians per second. The default is 0.
    pub frequency: Vec2,
    /// The radius of a circle, in pixels. The default is 100.
    pub radius: f32,
    /// How near a waypoint counts as reaching it, in pixels. The default is 4.
    pub threshold: f32,
    /// The world positions to visit, in order.
    pub waypoints: Vec<Vec2>,
    pub(crate) progress: Progress,
}

/// The running state of a pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// The sway on each axis. A circle keeps its angle in the first.
    pub phase: [Phase; 2],
    pub waypoint: usize,
    /// The id of the player being chased.
    pub target: Option<u64>,
    pub centre: Option<Vec2>,
}

impl PatternMovement {
    /// A pattern with the default parameters.
    pub fn new(kind: PatternKind) -> Self {
        Self {
            kind,
            base_dir: Vec2::NEG_X,
            speed: 100.0,
            amplitude: Vec2::ZERO,
            frequency: Vec2::ZERO,
            radius: 100.0,
            threshold: 4.0,
            waypoints: Vec::new(),
            progress: Progress::default(),
        }
    }

    /// Moves at `base_dir × speed`.
    pub fn straight(base_dir: impl Into<Vec2>, speed: f32) -> Self {
        Self::new(PatternKind::Straight).base_dir(base_dir).speed(speed)
    }

    /// Travels along x at `base_dir.x × speed`, and sways smoothly on y.
    pub fn sine_horizontal(
        base_dir: impl Into<Vec2>,
        speed: f32,
        amplitude: f32,
        frequency: f32,
    ) -> Self {
        Self {
            kind: PatternKind::SineHorizontal,
            ..Self::wave(base_dir, speed, [0.0, amplitude], [0.0, frequency])
        }
    }

    /// Travels along y at `base_dir.y × speed`, and sways smoothly on x.
    pub fn sine_vertical(
        base_dir: impl Into<Vec2>,
        speed: f32,
        amplitude: f32,
        frequency: f32,
    ) -> Self {
        Self {
            kind: PatternKind::SineVertical,
            ..Self::wave(base_dir, speed, [amplitude, 0.0], [frequency, 0.0])
        }
    }

    /// Travels along x at `base_dir.x × speed`, and turns sharply back and forth on y.
    pub fn zigzag_horizontal(
        base_dir: impl Into<Vec2>,
        speed: f32,
        amplitude: f32,
        frequency: f32,
    ) -> Self {
        Self {
            kind: PatternKind::ZigZagHorizontal,
            ..Self::sine_horizontal(base_dir, speed, amplitude, frequency)
        }
    }

    /// Travels along y at `base_dir.y × speed`, and turns sharply back and forth on x.
    pub fn zigzag_vertical(
        base_dir: impl Into<Vec2>,
        speed: f32,
        amplitude: f32,
        frequency: f32,
    ) -> Self {
        Self {
            kind: PatternKind::ZigZagVertical,
            ..Self::sine_vertical(base_dir, speed, amplitude, frequency)
        }
    }

    /// Travels at `base_dir × speed`, and sways smoothly on both axes.
    pub fn wave(
        base_dir: impl Into<Vec2>,
        speed: f32,
        amplitude: impl Into<Vec2>,
        frequency: impl Into<Vec2>,
    ) -> Self {
        Self::new(PatternKind::Wave)
            .base_dir(base_dir)
            .speed(speed)
            .amplitude(amplitude)
            .frequency(frequency)
    }

    /// Visits each of these world positions in turn, and loops.
    pub fn waypoints(waypoints: impl IntoIterator<Item = impl Into<Vec2>>, speed: f32) -> Self {
        Self {
            waypoints: waypoints.into_iter().map(Into::into).collect(),
            ..Self::new(PatternKind::Waypoints).speed(speed)
        }
    }

    /// Chases the nearest living player, and keeps to that one until it dies or leaves.
    pub fn follow_player(speed: f32) -> Self {
        Self::new(PatternKind::FollowPlayer).speed(speed)
    }

    /// Circles the position of its first step, starting from that position's +x side.
    /// A positive `speed` turns from +x toward +y.
    pub fn circular(radius: f32, speed: f32) -> Self {
        Self::new(PatternKind::Circular).radius(radius).speed(speed)
    }

    /// Sets the direction of travel.
    #[must_use]
    pub fn base_dir(mut self, base_dir: impl Into<Vec2>) -> Self {
        self.base_dir = base_dir.into();
        self
    }

    /// Sets the speed, in pixels per second.
    #[must_use]
    pub fn speed(mut self, speed: f32) -> Self {
        self.speed = speed;
        self
    }

    /// Sets the peak velocity of the sway, in pixels per second.
    #[must_use]
    pub fn amplitude(mut self, amplitude: impl Into<Vec2>) -> Self {
        self.amplitude = amplitude.into();
        self
    }

    /// Sets the rate of the sway, in radians per second.
    #[must_use]
    pub fn frequency(mut self, frequency: impl Into<Vec2>) -> Self {
        self.frequency = frequency.into();
        self
    }

    /// Sets the radius of a circle, in pixels.
    #[must_use]
    pub fn radius(mut self, radius: f32) -> Self {
        self.radius = radius;
        self
    }

    /// Sets how near a waypoint counts as reaching it, in pixels.
    #[must_use]
    pub fn threshold(mut self, threshold: f32) -> Self {
        self.threshold = threshold;
        self
    }

    /// Advances the pattern by `dt` seconds and returns the enemy's new velocity. The caller then
    /// does `position += velocity * dt`.
    ///
    /// A `dt` that is not positive and finite changes nothing and returns `velocity`.
    #[must_use = "the new velocity is returned, not applied"]
    pub fn step(
        &mut self,
        position: impl Into<Vec2>,
        velocity: impl Into<Vec2>,
        dt: f32,
        players: &[Player],
    ) -> Vec2 {
        let (position, velocity) = (position.into(), velocity.into());
        Tick::new(dt).and_then(|tick| self.steer(position, tick, players)).unwrap_or(velocity)
    }

    /// `None` leaves the velocity as it is.
    fn steer(&mut self, position: Vec2, tick: Tick, players: &[Player]) -> Option<Vec2> {
        let progress = &mut self.progress;
        Some(match Kernel::of(self.kind) {
            Kernel::Axes(shapes) => Vec2::from([0, 1].map(|axis| {
                let angle = if shapes[axis].sways() {
                    progress.phase[axis].advance(f64::from(self.frequency[axis]), tick)
                } else {
                    Angle::default()
                };
                let base = self.base_dir[axis] * self.speed;
                shapes[axis].velocity(base, self.amplitude[axis], angle)
            })),
            Kernel::Route => {
                let (count, at) = (self.waypoints.len(), |index: usize| self.waypoints[index]);
                let index = &mut progress.waypoint;
                let reach = kernel::reach_squared(count, self.threshold);
                let offset_to = |index| kernel::waypoint(count, at, index) - position;
                if kernel::has_arrived(offset_to(*index), reach) {
                    *index = kernel::next_waypoint(count, at, *index, position, reach);
                }
                kernel::travel(offset_to(*index), self.speed, reach, tick)
            }
            Kernel::Chase => {
                let quarry = kernel::quarry(progress.target, position, players);
                progress.target = quarry.map(|player| player.id);
                kernel::approach(quarry?.position - position, self.speed, tick)
            }
            Kernel::Orbit => {
                let centre = *progress.centre.get_or_insert(position);
                let angular_speed = kernel::angular_speed(self.speed, self.radius);
                let angle = progress.phase[0].advance(angular_speed, tick);
                kernel::orbit(centre - position, self.radius, angle, tick)
            }
        })
    }

    /// Names the first parameter that is not finite, is absurdly large, or is senselessly negative.
    pub(crate) fn validate(&self) -> Result<(), String> {
        // Elsewhere a negative speed just runs the pattern backward.
        let seeks = matches!(Kernel::of(self.kind), Kernel::Route | Kernel::Chase);
        let any = -MAX_PARAMETER;
        let parameters = [
            ("base_dir.x", self.base_dir.x, any),
            ("base_dir.y", self.base_dir.y, any),
            ("speed", self.speed, if seeks { 0.0 } else { any }),
            ("amplitude.x", self.amplitude.x, any),
            ("amplitude.y", self.amplitude.y, any),
            ("frequency.x", self.frequency.x, any),
            ("frequency.y", self.frequency.y, any),
            ("radius", self.radius, 0.0),
            ("threshold", self.threshold, 0.0),
        ];
        for (name, value, min) in parameters {
            check(value, min).map_err(|problem| format!("`{name}` {problem}"))?;
        }
        for (index, point) in self.waypoints.iter().enumerate() {
            for (axis, value) in [('x', point.x), ('y', point.y)] {
                check(value, any)
                    .map_err(|problem| format!("`waypoints[{index}].{axis}` {problem}"))?;
            }
        }
        Ok(())
    }

    /// Moves the world positions that the pattern holds: its waypoints, and a circle's centre once
    /// it has one.
    pub(crate) fn translate(&mut self, offset: Vec2) {
        for point in self.waypoints.iter_mut().chain(&mut self.progress.centre) {
            *point += offset;
        }
    }
}

fn check(value: f32, min: f32) -> Result<(), String> {
    if !value.is_finite() {
        Err(format!("must be a finite number, got {value}"))
    } else if value.abs() > MAX_PARAMETER {
        Err(format!("must be within ±{MAX_PARAMETER:e}, got {value:e}"))
    } else if value < min {
        Err(format!("must not be negative, got {value}"))
    } else {
        Ok(())
    }
}
