//! The points that curved lasers have passed through.

use glam::Vec2;

/// A trail has a point for each step, up to this many.
const MAX_POINTS: usize = 1 << 10;
const SIZES: usize = MAX_POINTS.ilog2() as usize + 1;

/// Names one trail's points, or none if its capacity is 0.
#[derive(Clone, Copy, Default)]
pub(super) struct Trail {
    start: u32,
    len: u16,
    capacity: u16,
}

#[derive(Clone, Default)]
pub(super) struct Trails {
    points: Vec<Vec2>,
    /// For each power of two, the starts of the unused stretches of that size.
    free: [Vec<u32>; SIZES],
}

impl Trail {
    /// The points in a trail of so many seconds.
    pub fn capacity_for(seconds: f32, rate: f64) -> usize {
        match seconds > 0.0 {
            true => ((f64::from(seconds) * rate + 1.5) as usize).clamp(2, MAX_POINTS),
            false => 0,
        }
    }

    #[inline]
    pub fn capacity(self) -> usize {
        self.capacity.into()
    }

    /// Leaves it with no points.
    pub fn clear(&mut self) {
        self.len = 0;
    }
}

fn size_of(capacity: usize) -> usize {
    capacity.next_power_of_two().ilog2() as usize
}

impl Trails {
    #[inline]
    pub fn allocate(&mut self, capacity: usize) -> Trail {
        if capacity == 0 {
            return Trail::default();
        }
        let start = self.free[size_of(capacity)].pop().unwrap_or_else(|| {
            let start = self.points.len();
            self.points.resize(start + capacity.next_power_of_two(), Vec2::ZERO);
            start as u32
        });
        Trail { start, len: 0, capacity: capacity as u16 }
    }

    #[inline]
    pub fn release(&mut self, trail: Trail) {
        if trail.capacity > 0 {
            self.free[size_of(trail.capacity())].push(trail.start);
        }
    }

    /// The newest first.
    #[inline]
    pub fn points(&self, trail: Trail) -> &[Vec2] {
        &self.points[trail.start as usize..][..trail.len.into()]
    }

    /// Replaces its points with as many of these as fit.
    pub fn fill(&mut self, trail: &mut Trail, points: &[Vec2]) {
        let len = points.len().min(trail.capacity());
        self.points[trail.start as usize..][..len].copy_from_slice(&points[..len]);
        trail.len = len as u16;
    }

    /// Adds the newest point, and drops the oldest if the trail is full.
    #[inline]
    pub fn extend(&mut self, trail: &mut Trail, point: Vec2) {
        if trail.capacity > 0 {
            trail.len = trail.capacity.min(trail.len + 1);
            let points = &mut self.points[trail.start as usize..][..trail.len.into()];
            points.copy_within(..points.len() - 1, 1);
            points[0] = point;
        }
    }
}
