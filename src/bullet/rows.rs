//! The bullets' numbers, in columns and in order of birth.
//!
//! A bullet that is removed leaves a gap, since closing one moves every column. Gaps are closed once
//! there are enough to be worth it. Nothing that a bullet does depends on where they are.

use glam::Vec2;

use super::angle::Angle;
use super::library::KindIndex;
use super::link::Link;
use super::lists::List;
use super::motion::{Motion, flush};
use super::thread::Thread;
use super::trail::Trail;
use crate::{BulletId, EntityId};

/// The rows in a block, which has one bit of a `u64` for each.
pub(super) const BLOCK: usize = 64;
/// Gaps are closed once there is one for this many bullets.
const BULLETS_PER_GAP: usize = 3;

pub(super) type Column<T> = Vec<[T; BLOCK]>;

/// Which rows of a block need which parts of the pass.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    pub live: u64,
    pub turning: u64,
    pub accelerating: u64,
    pub drifting: u64,
    /// Those that take the scalar path in every step: lasers, linked bullets and players' shots.
    pub watched: u64,
    /// No radius in the block is greater, nor the speed of any row that does not accelerate.
    pub radius: f32,
    pub speed: f32,
    /// No row wakes before this step.
    pub first_wake: u32,
}

/// What the pass does not read.
#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    pub owner: Option<EntityId>,
    pub source: u64,
    /// The state of its random stream.
    pub seed: u64,
    /// The step in or after which it was born.
    pub born: u64,
    /// The step in or after which it took on its kind. Its delay and life count from then.
    pub changed: u64,
    /// `$i`.
    pub place: u32,
    pub bounces: u32,
    pub hits: u32,
    /// How many bullets are linked to it.
    pub children: u32,
    /// Its direction when it was last tested, from which a laser sweeps.
    pub last_angle: Angle,
    /// Whether its direction was last set to [`FULL_TURN`](super::angle::FULL_TURN).
    pub is_full_turn: bool,
    pub threads: List<Thread>,
    /// Empty, or its one link.
    pub link: List<Link>,
    pub trail: Trail,
}

#[derive(Clone, Default)]
pub(super) struct Rows {
    pub blocks: Vec<Block>,
    pub x: Column<f32>,
    pub y: Column<f32>,
    /// The velocity of a bullet that has no rates, with which the pass needs no sine.
    pub vx: Column<f32>,
    pub vy: Column<f32>,
    pub angle: Column<u32>,
    pub turn: Column<u32>,
    pub speed: Column<f32>,
    pub keep: Column<f32>,
    pub accel: Column<f32>,
    pub drift_x: Column<f32>,
    pub drift_y: Column<f32>,
    pub gravity_x: Column<f32>,
    pub gravity_y: Column<f32>,
    /// The low bits of the next step in which its program or its life needs attention.
    pub wake: Column<u32>,
    pub kinds: Vec<KindIndex>,
    pub ids: Vec<BulletId>,
    pub records: Vec<Record>,
    /// The number of live rows.
    pub live: usize,
}

/// Runs the body for each of the columns that are kept in blocks.
macro_rules! each_column {
    ($rows:expr, |$column:ident| $body:expr) => {
        each_column!($rows, $column, $body, x, y, vx, vy, angle, turn, speed, keep, accel, drift_x, drift_y, gravity_x, gravity_y, wake)
    };
    ($rows:expr, $column:ident, $body:expr, $($field:ident),*) => {
        $({
            let $column = &mut $rows.$field;
            $body;
        })*
    };
}

/// The places of the bits that are set, lowest first.
#[inline(always)]
pub(super) fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        place
    })
}

#[inline(always)]
fn set_bit(mask: &mut u64, place: usize, is_set: bool) {
    *mask = *mask & !(1 << place) | u64::from(is_set) << place;
}

impl Rows {
    /// Gaps included.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    #[inline]
    pub fn is_live(&self, row: usize) -> bool {
        self.kinds[row] != KindIndex::NONE
    }

    /// The live rows, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let of =
            |(index, block): (usize, &Block)| bits(block.live).map(move |at| index * BLOCK + at);
        self.blocks.iter().enumerate().flat_map(of)
    }

    pub fn find(&self, id: BulletId) -> Option<usize> {
        self.ids.binary_search(&id).ok().filter(|&row| self.is_live(row))
    }

    /// The caller sets its motion, its shape and when it wakes.
    #[inline(always)]
    pub fn push(&mut self, id: BulletId, kind: KindIndex, record: Record) -> usize {
        let row = self.len();
        if row.is_multiple_of(BLOCK) {
            self.blocks.push(Block::default());
            each_column!(self, |column| column.push([Default::default(); BLOCK]));
            self.keep[row / BLOCK] = [1.0; BLOCK];
        }
        self.blocks[row / BLOCK].live |= 1 << (row % BLOCK);
        self.ids.push(id);
        self.kinds.push(kind);
        self.records.push(record);
        self.live += 1;
        row
    }

    #[inline]
    pub fn remove(&mut self, row: usize) {
        let (block, at) = (&mut self.blocks[row / BLOCK], row % BLOCK);
        let Block { live, turning, accelerating, drifting, watched, .. } = block;
        for mask in [live, turning, accelerating, drifting, watched] {
            set_bit(mask, at, false);
        }
        (self.x[row / BLOCK][at], self.kinds[row]) = (f32::NAN, KindIndex::NONE);
        self.live -= 1;
    }

    #[inline]
    pub fn position(&self, row: usize) -> Vec2 {
        Vec2::new(self.x[row / BLOCK][row % BLOCK], self.y[row / BLOCK][row % BLOCK])
    }

    #[inline]
    pub fn angle(&self, row: usize) -> Angle {
        Angle(self.angle[row / BLOCK][row % BLOCK])
    }

    /// It reads only the columns that the row uses, as each is a likely cache miss.
    #[inline]
    pub fn motion(&self, row: usize) -> Motion {
        let (index, at) = (row / BLOCK, row % BLOCK);
        let (block, has) = (&self.blocks[index], |mask: u64| mask >> at & 1 != 0);
        let mut motion = Motion::new(self.position(row), self.angle(row), self.speed[index][at]);
        if has(block.turning) {
            motion.turn = Angle(self.turn[index][at]);
        }
        if has(block.accelerating) {
            (motion.keep, motion.accel) = (self.keep[index][at], self.accel[index][at]);
        }
        if has(block.drifting) {
            motion.drift = Vec2::new(self.drift_x[index][at], self.drift_y[index][at]);
            motion.gravity = Vec2::new(self.gravity_x[index][at], self.gravity_y[index][at]);
        }
        motion
    }

    /// Stores −0 as 0. The pass does that only in blocks with rates, and a bullet's bits must not depend on its block.
    #[inline(always)]
    pub fn set_motion(&mut self, row: usize, motion: &Motion) {
        let (index, at) = (row / BLOCK, row % BLOCK);
        let motion = Motion { speed: flush(motion.speed), ..*motion };
        let block = &mut self.blocks[index];
        // The rates of a row that has had none are neutral already.
        let needs = |mask: &mut u64, has_rates: bool| {
            let had_rates = *mask >> at & 1 != 0;
            set_bit(mask, at, has_rates);
            had_rates || has_rates
        };
        if needs(&mut block.turning, motion.turn != Angle(0)) {
            self.turn[index][at] = motion.turn.0;
        }
        if needs(&mut block.accelerating, motion.accelerates()) {
            (self.keep[index][at], self.accel[index][at]) = (motion.keep, motion.accel + 0.0);
        }
        if needs(&mut block.drifting, motion.drifts()) {
            [self.drift_x[index][at], self.drift_y[index][at]] = (motion.drift + 0.0).into();
            [self.gravity_x[index][at], self.gravity_y[index][at]] = (motion.gravity + 0.0).into();
        }
        [self.x[index][at], self.y[index][at]] = (motion.position + 0.0).into();
        block.speed = block.speed.max(motion.speed.abs());
        if (block.turning | block.accelerating | block.drifting) >> at & 1 == 0 {
            [self.vx[index][at], self.vy[index][at]] = motion.velocity().into();
        }
        (self.angle[index][at], self.speed[index][at]) = (motion.angle.0, motion.speed);
    }

    #[inline]
    pub fn set_shape(&mut self, row: usize, radius: f32, is_watched: bool) {
        let block = &mut self.blocks[row / BLOCK];
        block.radius = block.radius.max(radius);
        set_bit(&mut block.watched, row % BLOCK, is_watched);
    }

    /// A step that is too far off to tell from an earlier one wakes it early, which does no harm.
    #[inline]
    pub fn set_wake(&mut self, row: usize, now: u64, step: u64) {
        let first = &mut self.blocks[row / BLOCK].first_wake;
        let sleep = |step: u32| step.wrapping_sub(now as u32).wrapping_sub(1);
        *first = if sleep(step as u32) < sleep(*first) { step as u32 } else { *first };
        self.wake[row / BLOCK][row % BLOCK] = step as u32;
    }

    /// `kept` is scratch space.
    pub fn close_gaps_if_many(&mut self, now: u64, kept: &mut Vec<u32>) {
        let gaps = self.len() - self.live;
        if gaps == 0 || (gaps < BLOCK && self.live > 0) || gaps * BULLETS_PER_GAP < self.live {
            return;
        }
        // The oldest bullets tend to go first. The pass skips their empty blocks, which so cost only memory.
        let empty = self.blocks.iter().take_while(|block| block.live == 0).count();
        if self.live > 0 && (gaps - empty * BLOCK) * BULLETS_PER_GAP < self.live {
            if gaps >= self.live {
                self.remove_first_blocks(empty);
            }
            return;
        }
        kept.clear();
        self.iter().for_each(|row| kept.push(row as u32));
        let block_count = self.live.div_ceil(BLOCK);
        each_column!(self, |column| {
            gather(column.as_flattened_mut(), kept);
            column.truncate(block_count);
            column.as_flattened_mut()[kept.len()..].fill(Default::default())
        });
        self.keep.as_flattened_mut()[kept.len()..].fill(1.0);
        for (index, rows) in kept.chunks(BLOCK).enumerate() {
            let mut block = Block { first_wake: (now as u32).wrapping_add(1), ..Block::default() };
            for (at, &row) in rows.iter().enumerate() {
                let old = &self.blocks[row as usize / BLOCK];
                let moved = |mask: u64| (mask >> (row as usize % BLOCK) & 1) << at;
                block.live |= 1 << at;
                block.turning |= moved(old.turning);
                block.accelerating |= moved(old.accelerating);
                block.drifting |= moved(old.drifting);
                block.watched |= moved(old.watched);
                (block.radius, block.speed) =
                    (block.radius.max(old.radius), block.speed.max(old.speed));
            }
            self.blocks[index] = block;
        }
        self.blocks.truncate(block_count);
        keep_only(&mut self.kinds, kept);
        keep_only(&mut self.ids, kept);
        keep_only(&mut self.records, kept);
    }

    fn remove_first_blocks(&mut self, count: usize) {
        each_column!(self, |column| column.drain(..count));
        self.blocks.drain(..count);
        self.kinds.drain(..count * BLOCK);
        self.ids.drain(..count * BLOCK);
        self.records.drain(..count * BLOCK);
    }
}

/// Moves the items at these rising places to the front.
fn gather<T: Copy>(items: &mut [T], places: &[u32]) {
    for (to, &from) in places.iter().enumerate() {
        items[to] = items[from as usize];
    }
}

fn keep_only<T: Copy>(items: &mut Vec<T>, places: &[u32]) {
    gather(items, places);
    items.truncate(places.len());
}
