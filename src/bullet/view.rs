//! What the game can read of the bullets.

use std::fmt;

use glam::Vec2;

use super::{Bullets, KindIndex, Selector};
use crate::types::digest::{Digest, Digestible};
use crate::{BulletId, BulletInfo, EntityId};

/// One bullet in flight.
#[derive(Clone, Copy)]
pub struct Bullet<'a> {
    bullets: &'a Bullets,
    row: usize,
    info: &'a BulletInfo,
}

impl Bullets {
    /// How many bullets there are, of both teams. Emitters do not count.
    pub fn len(&self) -> usize {
        self.rows.live - self.census.emitters
    }

    /// Whether there are no bullets. There may still be emitters.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many emitters there are.
    pub fn emitters(&self) -> usize {
        self.census.emitters
    }

    /// How many bullets the enemies have fired in all.
    pub fn fired(&self) -> u64 {
        self.fired
    }

    /// The seconds by which the last step lags behind the last tick. A game that ticks faster than
    /// bullets step can draw each that much further along its velocity. It is 0 in a replica.
    pub fn lag(&self) -> f32 {
        (self.owed.max(0.0) / self.settings.rate) as f32
    }

    /// Every bullet, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = Bullet<'_>> {
        self.rows.iter().filter_map(|row| self.bullet(row))
    }

    /// The bullets that a selector picks, oldest first. With [`Selector::within`], a game can do its own
    /// collisions.
    pub fn select(&self, selector: &Selector) -> impl Iterator<Item = Bullet<'_>> {
        self.rows_of(&selector.0, false).filter_map(|row| self.bullet(row))
    }

    /// A bullet by its id, unless it is gone.
    pub fn get(&self, id: BulletId) -> Option<Bullet<'_>> {
        self.bullet(self.rows.find(id)?)
    }

    #[inline]
    fn bullet(&self, row: usize) -> Option<Bullet<'_>> {
        Some(Bullet { bullets: self, row, info: self.info(self.rows.kinds[row])? })
    }

    /// Each row's kind. Rows are in order of birth, and include emitters and the gaps that removed bullets
    /// have left. Skip those for which [`info`](Self::info) gives none.
    pub fn kinds(&self) -> &[KindIndex] {
        &self.rows.kinds
    }

    /// What a row's kind looks like. None for an emitter or a gap.
    #[inline]
    pub fn info(&self, kind: KindIndex) -> Option<&BulletInfo> {
        self.library.info(kind).map(|info| &**info)
    }

    /// Each row's id.
    pub fn ids(&self) -> &[BulletId] {
        &self.rows.ids
    }

    /// Each row's x, in pixels. A gap's is NaN.
    pub fn x(&self) -> &[f32] {
        &self.rows.x.as_flattened()[..self.rows.len()]
    }

    /// Each row's y, in pixels.
    pub fn y(&self) -> &[f32] {
        &self.rows.y.as_flattened()[..self.rows.len()]
    }

    /// Each row's direction, where 2³² is a whole turn.
    pub fn angles(&self) -> &[u32] {
        &self.rows.angle.as_flattened()[..self.rows.len()]
    }

    /// Of where each bullet is and how it moves. None if there never was one.
    pub(crate) fn digest(&self) -> Option<impl Digestible> {
        let of_row = |row: usize| {
            let speed = self.rows.speed.as_flattened()[row].to_bits();
            let motion = u64::from(self.rows.angle(row).0) << 32 | u64::from(speed);
            (self.rows.ids[row].0 ^ motion, self.rows.position(row))
        };
        (self.last_id > 0)
            .then(|| (self.last_id, Digest::default().with_set(self.rows.iter().map(of_row)).0))
    }
}

impl<'a> Bullet<'a> {
    /// Its id.
    pub fn id(self) -> BulletId {
        self.bullets.rows.ids[self.row]
    }

    /// How it looks, and what it does to whatever it hits.
    pub fn info(self) -> &'a BulletInfo {
        self.info
    }

    /// In pixels. A straight laser starts here, and a curved one ends here.
    #[inline]
    pub fn position(self) -> Vec2 {
        self.bullets.rows.position(self.row)
    }

    /// Its direction, from 0 up to 360 degrees.
    #[inline]
    pub fn angle(self) -> f32 {
        (self.bullets.rows.angle(self.row).degrees() as f32) % 360.0
    }

    /// Along its direction, in pixels a second.
    pub fn speed(self) -> f32 {
        self.bullets.rows.speed.as_flattened()[self.row] * self.bullets.settings.rate as f32
    }

    /// In pixels a second, with what gravity has added but not what a link does.
    pub fn velocity(self) -> Vec2 {
        self.bullets.rows.motion(self.row).velocity() * self.bullets.settings.rate as f32
    }

    /// The far end of a straight laser. For any other bullet, its position.
    pub fn tip(self) -> Vec2 {
        self.position() + self.bullets.rows.angle(self.row).unit() * self.info.length
    }

    /// The points of a curved laser, from its head back. Empty for any other bullet.
    pub fn trail(self) -> &'a [Vec2] {
        self.bullets.trails.points(self.bullets.rows.records[self.row].trail)
    }

    /// The seconds since it was born.
    pub fn age(self) -> f32 {
        let steps = self.bullets.steps - self.bullets.rows.records[self.row].born;
        (steps as f64 / self.bullets.settings.rate) as f32
    }

    /// Whether its `delay` is still running. Draw such a laser as a warning line.
    pub fn is_harmless(self) -> bool {
        self.bullets.is_harmless(self.row, self.bullets.steps + 1)
    }

    /// The entity that fired it, or the bullet that it came from. That may be gone by now.
    pub fn owner(self) -> Option<EntityId> {
        self.bullets.rows.records[self.row].owner
    }

    /// The game's own number for whoever fired it.
    pub fn source(self) -> u64 {
        self.bullets.rows.records[self.row].source
    }
}

impl fmt::Debug for Bullet<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Bullet").field("id", &self.id().0).field("position", &self.position()))
            .field("angle", &self.angle())
            .field("speed", &self.speed())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Bullets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bullets").field("len", &self.len()).finish_non_exhaustive()
    }
}
