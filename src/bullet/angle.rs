//! Directions.

use glam::{DVec2, Vec2};

use crate::pattern::sine;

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

    #[inline(always)]
    pub fn cos(self) -> f32 {
        sine(self.0.wrapping_add(1 << 30) as i32)
    }

    #[inline(always)]
    pub fn sin(self) -> f32 {
        sine(self.0 as i32)
    }

    #[inline]
    pub fn unit(self) -> Vec2 {
        Vec2::new(self.cos(), self.sin())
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

/// The same direction, within a turn of zero, so that a long sum of them stays precise.
#[inline]
pub(super) fn reduced(degrees: f64) -> f64 {
    degrees - (degrees / 360.0) as i64 as f64 * 360.0
}
