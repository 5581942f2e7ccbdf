//! Directions.

use glam::{DVec2, Vec2};

const PER_DEGREE: f64 = (1u64 << 32) as f64 / 360.0;

/// A direction, where the whole range of the integer is one turn. It wraps by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Angle(pub u32);

impl Angle {
    #[inline]
    pub fn from_degrees(degrees: f64) -> Self {
        Self((degrees * PER_DEGREE + 0.5f64.copysign(degrees)) as i64 as u32)
    }

    /// From 0 up to 360.
    #[inline]
    pub fn degrees(self) -> f64 {
        f64::from(self.0) / PER_DEGREE
    }

    /// From −180 up to 180.
    #[inline]
    pub fn signed_degrees(self) -> f64 {
        f64::from(self.0 as i32) / PER_DEGREE
    }

    /// Its cosine and sine, to within 2e-7, and exactly along an axis.
    #[inline(always)]
    pub fn unit(self) -> Vec2 {
        const RADIANS: f32 = (std::f64::consts::TAU / (1u64 << 34) as f64) as f32;
        // The top two bits count the quarter turns to the nearest axis, and `x` is what is left.
        let quarters = self.0.wrapping_add(1 << 29);
        let x = (self.0 << 2) as i32 as f32 * RADIANS;
        let square = x * x;
        // Minimax polynomials on [−π/4, π/4].
        let sin =
            x + x * square * (-0.166_666_55 + square * (8.332_161e-3 + square * -1.951_529_6e-4));
        let cos =
            1.0 + square * (-0.499_998_95 + square * (4.165_629_5e-2 + square * -1.359_782_3e-3));
        let (x, y) = if quarters & (1 << 30) == 0 { (cos, sin) } else { (-sin, cos) };
        let turned = |axis: f32| f32::from_bits(axis.to_bits() ^ (quarters & (1 << 31)));
        Vec2::new(turned(x), turned(y))
    }

    #[inline]
    pub fn precise_unit(self) -> DVec2 {
        self.unit().as_dvec2()
    }
}

impl std::ops::Add for Angle {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl std::ops::Sub for Angle {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

/// BulletML counts from straight up, and tells 360 there from 0: a half turn to or from one goes the other way.
pub(super) const FULL_TURN: f64 = 270.0;
/// Far more than the rounding of an [`Angle`], and far less than anyone writes.
pub(super) const TOLERANCE: f64 = 1e-5;

#[inline]
pub(super) fn is_full_turn(degrees: f64) -> bool {
    (degrees - FULL_TURN).abs() < TOLERANCE
}

/// The same direction, from 0 to 360 as BulletML counts, so that a long sum of them stays precise.
#[inline]
pub(super) fn reduced(degrees: f64) -> f64 {
    let from_middle = degrees - (FULL_TURN - 180.0);
    let turns = ((from_middle.abs() + 180.0 - TOLERANCE) * (1.0 / 360.0)) as i64 as f64;
    degrees - 360.0 * turns.copysign(from_middle)
}
