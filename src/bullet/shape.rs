//! The area that a bullet has swept in a step. Every shape is a line with a radius around it.

use glam::{DVec2, Vec2};

use super::Bullets;
use super::angle::Angle;
use super::edge::Path;

/// A laser's turn is tested in pieces of about 1.4°, whose chords lie within a ten-thousandth of its length.
const TURN_PER_PIECE: u32 = 1 << 24;

type Segment = [DVec2; 2];

pub(super) struct Sweep<'a> {
    /// The way that its position went.
    pub pieces: &'a [Segment],
    pub radius: f64,
    /// A straight laser's length, its direction before the step, and how far it turned.
    pub length: f64,
    pub angle: Angle,
    pub turn: i32,
    /// A curved laser's points before the step.
    pub trail: &'a [Vec2],
}

/// From the nearest point of a segment to a point.
#[inline]
fn separation(point: DVec2, [start, end]: Segment) -> DVec2 {
    let (along, offset) = (end - start, point - start);
    let share = (offset.dot(along) / along.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    offset - along * share
}

#[inline]
fn distance_squared(point: DVec2, segment: Segment) -> f64 {
    separation(point, segment).length_squared()
}

/// From a segment to the one that runs along +x from the origin.
fn distance_squared_to_axis(segment @ [start, end]: Segment, length: f64) -> f64 {
    let axis = [DVec2::ZERO, DVec2::new(length, 0.0)];
    let crossing = start.x + (end.x - start.x) * (start.y / (start.y - end.y));
    if (start.y < 0.0) != (end.y < 0.0) && (0.0..=length).contains(&crossing) {
        return 0.0;
    }
    let ends = segment.map(|end| distance_squared(end, axis)).into_iter();
    ends.chain(axis.map(|end| distance_squared(end, segment))).fold(f64::INFINITY, f64::min)
}

impl Sweep<'_> {
    fn turn_pieces(&self) -> u32 {
        if self.length > 0.0 { 1 + self.turn.unsigned_abs() / TURN_PER_PIECE } else { 0 }
    }

    /// About how many segments a test looks at.
    #[inline]
    pub fn cost(&self) -> usize {
        self.pieces.len() * (1 + 8 * self.turn_pieces() as usize) + self.trail.len()
    }

    /// How far its edge stayed from a point. It is negative for one that it covered.
    #[inline]
    pub fn distance_to(&self, point: DVec2) -> f64 {
        let of_piece = |&piece: &Segment| match self.length > 0.0 {
            true => self.laser_distance_squared(point, piece),
            false => distance_squared(point, piece),
        };
        let of_trail =
            |pair: &[Vec2]| distance_squared(point, [pair[0].as_dvec2(), pair[1].as_dvec2()]);
        let all = self.pieces.iter().map(of_piece).chain(self.trail.windows(2).map(of_trail));
        all.fold(f64::INFINITY, f64::min).sqrt() - self.radius
    }

    /// Where it came nearest to a point. A straight laser is taken as it lies after the step.
    pub fn nearest_to(&self, point: DVec2) -> Vec2 {
        let all = self.lines().map(|line| separation(point, line));
        let least = all.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        (point - least.unwrap_or_default()).as_vec2()
    }

    /// How far along its way, or along a straight laser, it first touches a circle.
    pub fn distance_along(&self, centre: DVec2, radius: f64) -> f64 {
        let (reach, mut before) = (radius + self.radius, 0.0);
        for line @ [from, to] in self.lines() {
            if distance_squared(centre, line) <= reach * reach {
                let along = (centre - from).dot((to - from).normalize_or_zero());
                let across_squared = centre.distance_squared(from) - along * along;
                return before + along - (reach * reach - across_squared).max(0.0).sqrt();
            }
            before += from.distance(to);
        }
        before
    }

    fn lines(&self) -> impl Iterator<Item = Segment> {
        let beam = (self.angle + Angle(self.turn as u32)).precise_unit() * self.length;
        let piece = move |&[from, to]: &Segment| {
            if self.length > 0.0 { [to, to + beam] } else { [from, to] }
        };
        let trail = self.trail.windows(2).map(|pair| [pair[0].as_dvec2(), pair[1].as_dvec2()]);
        self.pieces.iter().map(piece).chain(trail)
    }

    /// Seen from the laser, which then stands still, the point moves along a gentle curve.
    fn laser_distance_squared(&self, point: DVec2, [from, to]: Segment) -> f64 {
        let count = self.turn_pieces();
        let seen_at = |index: u32| {
            let share = f64::from(index) / f64::from(count);
            let angle = self.angle + Angle((f64::from(self.turn) * share) as i32 as u32);
            (Angle(0) - angle).precise_unit().rotate(point - from.lerp(to, share))
        };
        let mut last = seen_at(0);
        let pieces =
            (1..=count).map(seen_at).map(|next| [std::mem::replace(&mut last, next), next]);
        pieces
            .map(|piece| distance_squared_to_axis(piece, self.length))
            .fold(f64::INFINITY, f64::min)
    }

    /// The corners of a box around it.
    #[inline]
    pub fn extent(&self) -> [DVec2; 2] {
        let grown = |[low, high]: [DVec2; 2], point: DVec2| [low.min(point), high.max(point)];
        let ends = self.pieces.iter().flatten().copied();
        let [mut low, mut high] = ends.fold([DVec2::INFINITY, DVec2::NEG_INFINITY], grown);
        if self.length > 0.0 {
            // The tip stays within the length of its arc from where it began.
            let arc = self.length * Angle(self.turn.unsigned_abs()).degrees().to_radians();
            let tip = self.angle.precise_unit() * self.length;
            low += (tip - arc).clamp(DVec2::splat(-self.length), DVec2::ZERO);
            high += (tip + arc).clamp(DVec2::ZERO, DVec2::splat(self.length));
        }
        let [low, high] = self.trail.iter().copied().map(Vec2::as_dvec2).fold([low, high], grown);
        [low - self.radius, high + self.radius]
    }
}

impl Bullets {
    #[inline]
    pub(super) fn sweep<'a>(&'a self, row: usize, path: &'a Path) -> Sweep<'a> {
        let (kind, record) = (self.library.kind(self.rows.kinds[row]), &self.rows.records[row]);
        Sweep {
            pieces: path.pieces(),
            radius: kind.radius.into(),
            length: kind.length.into(),
            angle: record.last_angle,
            turn: (self.rows.angle(row) - record.last_angle).0 as i32,
            trail: self.trails.points(record.trail),
        }
    }

    /// Whether a bullet, where it is now, reaches into a circle.
    pub(super) fn overlaps(&self, row: usize, centre: Vec2, radius: f32) -> bool {
        let position = self.rows.position(row).as_dvec2();
        let path = Path::new(position, position);
        let still = Sweep { angle: self.rows.angle(row), turn: 0, ..self.sweep(row, &path) };
        still.distance_to(centre.as_dvec2()) <= radius.into()
    }
}
