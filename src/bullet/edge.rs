//! What happens at the bounds.

use glam::{DVec2, Vec2};

use super::Bullets;
use super::angle::Angle;
use super::code::{Channel, Edge};
use super::motion::Motion;

/// A bullet that would cross the bounds more often than this in one step stops at them.
const MAX_CROSSINGS: usize = 3;

/// The straight pieces of a bullet's way in one step.
pub(super) struct Path {
    pieces: [[DVec2; 2]; MAX_CROSSINGS + 1],
    len: usize,
}

impl Path {
    pub fn new(from: DVec2, to: DVec2) -> Self {
        Self { pieces: [[from, to]; MAX_CROSSINGS + 1], len: 1 }
    }

    pub fn pieces(&self) -> &[[DVec2; 2]] {
        &self.pieces[..self.len]
    }
}

/// Where a piece first leaves the bounds: how far along it, on which axis, and at which side.
fn first_crossing([from, to]: [DVec2; 2], [min, max]: [DVec2; 2]) -> Option<(f64, usize, usize)> {
    let on_axis = |axis: usize| {
        let (side, wall) = if to[axis] < from[axis] { (0, min[axis]) } else { (1, max[axis]) };
        let share = (wall - from[axis]) / (to[axis] - from[axis]);
        // Where it came from is worked out from where it is, so it may seem to have been just outside.
        let was_inside = share >= 0.0 || (from[axis] - wall).abs() < 1e-2;
        (was_inside && share < 1.0 && share.is_finite()).then_some((share.max(0.0), axis, side))
    };
    [on_axis(0), on_axis(1)].into_iter().flatten().min_by(|a, b| a.0.total_cmp(&b.0))
}

impl Bullets {
    /// Bounces or wraps a bullet that has moved from `from`. None if it has left for good.
    #[inline]
    pub(super) fn meet_edges(
        &mut self,
        row: usize,
        mut motion: Motion,
        from: DVec2,
    ) -> Option<Path> {
        let mut path = Path::new(from, motion.position.as_dvec2());
        let Some([min, max]) = self.settings.bounds.map(|corners| corners.map(Vec2::from)) else {
            return Some(path);
        };
        if motion.position.cmpge(min).all() && motion.position.cmple(max).all() {
            return Some(path);
        }
        let (bounds, kind) =
            ([min, max].map(|at| at.as_dvec2()), self.library.kind(self.rows.kinds[row]));
        let (edge, bounces) = (kind.edge, kind.bounces.unwrap_or(u32::MAX));
        match edge {
            Edge::Keep => return Some(path),
            Edge::Bounce | Edge::Wrap if self.rows.records[row].link.is_empty() => {
                self.cross(row, &mut motion, &mut path, bounds, edge == Edge::Wrap, bounces);
            }
            _ => {}
        }
        let ([low, high], velocity) = (self.sweep(row, &path).extent(), motion.velocity());
        let is_leaving = (low.cmpgt(bounds[1]) & velocity.cmpgt(Vec2::ZERO))
            | (high.cmplt(bounds[0]) & velocity.cmplt(Vec2::ZERO));
        (!is_leaving.any()).then_some(path)
    }

    fn cross(
        &mut self,
        row: usize,
        motion: &mut Motion,
        path: &mut Path,
        bounds: [DVec2; 2],
        wraps: bool,
        max_crossings: u32,
    ) {
        while let Some((share, axis, side)) = first_crossing(path.pieces[path.len - 1], bounds)
            && self.rows.records[row].bounces < max_crossings
        {
            let [from, mut to] = path.pieces[path.len - 1];
            let mut at = from.lerp(to, share);
            at[axis] = bounds[side][axis];
            path.pieces[path.len - 1][1] = at;
            // Bounds that are open at the other side leave nowhere to wrap to.
            if path.len > MAX_CROSSINGS || (wraps && !bounds[1 - side][axis].is_finite()) {
                break;
            }
            if wraps {
                to[axis] += bounds[1 - side][axis] - at[axis];
                at[axis] = bounds[1 - side][axis];
                self.rows.records[row].trail.clear();
                self.note_jump(row);
            } else {
                to[axis] = 2.0 * at[axis] - to[axis];
                self.reflect(row, motion, axis);
            }
            let record = &mut self.rows.records[row];
            record.bounces += u32::from(max_crossings != u32::MAX);
            (path.pieces[path.len], path.len) = ([at, to], path.len + 1);
        }
        motion.position = path.pieces[path.len - 1][1].as_vec2();
        self.rows.set_motion(row, motion);
    }

    /// A change of direction that is under way ends, or it would steer the bullet back into the wall.
    fn reflect(&mut self, row: usize, motion: &mut Motion, axis: usize) {
        motion.angle = Angle(if axis == 0 { 1 << 31 } else { 0 }) - motion.angle;
        motion.drift[axis] = -motion.drift[axis];
        let record = &mut self.rows.records[row];
        record.last_angle = motion.angle;
        if let Some(thread) = self.threads.all.first_mut(record.threads) {
            self.threads.ramps.retain(&mut thread.ramps, |ramp| {
                let ends = matches!(ramp.channel, Channel::Direction(_)) && !ramp.is_homing();
                ends.then(|| ramp.give_back_rate(motion));
                !ends
            });
        }
    }
}
