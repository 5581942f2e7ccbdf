//! Patterns as the host keeps them: enemies on the same route share one list of waypoints.

use std::mem;
use std::sync::Arc;

use glam::Vec2;

use super::PatternMovement;
use super::movement::MAX_PARAMETER;

/// Adding negative zero changes no number, whereas adding zero changes negative zero.
const NO_SHIFT: Vec2 = Vec2::splat(-0.0);

/// A shared list of points, and how far one enemy's route is moved from it.
#[derive(Clone, Debug)]
pub(crate) struct Waypoints {
    list: Arc<[Vec2]>,
    /// The largest magnitude of any coordinate in `list`; infinite if one is not a number.
    extent: f32,
    /// A frame's offset and a member's. Each is added in turn, as their sum would round differently.
    pub shifts: [Vec2; 2],
}

impl Waypoints {
    /// The points before any shift.
    pub fn list(&self) -> &[Vec2] {
        &self.list
    }

    /// Where the list is in memory. Clones have the same address.
    pub fn address(&self) -> usize {
        self.list.as_ptr().addr()
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    #[inline]
    pub fn at(&self, index: usize) -> Vec2 {
        self.list[index] + self.shifts[0] + self.shifts[1]
    }

    pub fn iter(&self) -> impl Iterator<Item = Vec2> {
        (0..self.len()).map(|index| self.at(index))
    }

    /// Moves every point. Only a third shift copies the list.
    pub fn shift(&mut self, offset: Vec2) {
        if self.is_empty() {
            return;
        }
        if self.shifts[0].to_array().map(f32::to_bits) != NO_SHIFT.to_array().map(f32::to_bits) {
            *self = self.iter().collect();
        }
        self.shifts = [self.shifts[1], offset];
    }

    /// True if the extent alone shows every point to be valid, so that none need be looked at.
    pub fn is_surely_in_range(&self) -> bool {
        let farthest = self.extent + self.shifts[0].abs() + self.shifts[1].abs();
        farthest.cmple(Vec2::splat(MAX_PARAMETER)).all()
    }

    /// The same list, with these shifts.
    pub fn with_shifts(&self, shifts: [Vec2; 2]) -> Self {
        Self { shifts, ..self.clone() }
    }
}

impl Default for Waypoints {
    fn default() -> Self {
        Self { list: Arc::default(), extent: 0.0, shifts: [NO_SHIFT; 2] }
    }
}

impl FromIterator<Vec2> for Waypoints {
    fn from_iter<I: IntoIterator<Item = Vec2>>(points: I) -> Self {
        let mut points = points.into_iter().peekable();
        if points.peek().is_none() {
            return Self::default();
        }
        let list: Arc<[Vec2]> = points.collect();
        let size =
            |point: &Vec2| if point.is_nan() { f32::INFINITY } else { point.abs().max_element() };
        Self { extent: list.iter().map(size).fold(0.0, f32::max), list, shifts: [NO_SHIFT; 2] }
    }
}

impl PartialEq for Waypoints {
    fn eq(&self, other: &Self) -> bool {
        (Arc::ptr_eq(&self.list, &other.list) && self.shifts == other.shifts)
            || self.iter().eq(other.iter())
    }
}

/// A [`PatternMovement`] that is cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SharedPattern {
    /// All but the waypoints: its own list is empty.
    pub pattern: PatternMovement,
    pub waypoints: Waypoints,
}

impl SharedPattern {
    /// The public form, with a copy of the waypoints.
    pub fn expand(&self) -> PatternMovement {
        PatternMovement { waypoints: self.waypoints.iter().collect(), ..self.pattern.clone() }
    }

    /// As [`PatternMovement::validate`].
    pub fn validate(&self) -> Result<(), String> {
        match self.waypoints.is_surely_in_range() {
            true => self.pattern.validate(),
            false => self.expand().validate(),
        }
    }
}

impl From<PatternMovement> for SharedPattern {
    fn from(mut pattern: PatternMovement) -> Self {
        Self { waypoints: mem::take(&mut pattern.waypoints).into_iter().collect(), pattern }
    }
}
