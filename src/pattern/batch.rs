//! Many patterns, stepped together.

use std::num::NonZeroU32;
use std::{array, fmt};

use glam::Vec2;

use super::group::Group;
use super::kernel::Tick;
use super::{PatternKind, PatternMovement, SharedPattern};
use crate::Player;

/// Names an enemy in the [`PatternBatch`] that issued it, until that enemy is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PatternKey {
    slot: u32,
    generation: NonZeroU32,
}

/// Where a key's enemy is now. Rows move when another is removed.
#[derive(Clone, Copy)]
struct Slot {
    generation: NonZeroU32,
    row: u32,
    /// `None` while the slot is vacant.
    kind: Option<PatternKind>,
}

/// Many enemies' patterns, positions and velocities, stepped with the CPU's vector instructions.
///
/// On every CPU the results are bit-identical to calling [`PatternMovement::step`] on each enemy
/// and adding `velocity * dt` to its position. A step allocates nothing, and the cost of a call
/// that takes a key does not depend on the size of the batch.
///
/// ```
/// use script_host::{PatternBatch, PatternMovement, Player, glam::Vec2};
///
/// let mut batch = PatternBatch::new();
/// let key = batch.insert(PatternMovement::follow_player(80.0), [100.0, 0.0], [0.0, 0.0]);
///
/// batch.step(0.25, &[Player::new(0, [20.0, 0.0])]);
/// assert_eq!(batch.position(key), Some(Vec2::new(80.0, 0.0)));
///
/// batch.remove(key);
/// assert_eq!(batch.position(key), None);
/// ```
#[derive(Clone)]
pub struct PatternBatch {
    /// Indexed by kind.
    groups: [Group; PatternKind::ALL.len()],
    slots: Vec<Slot>,
    vacant: Vec<u32>,
}

impl PatternBatch {
    /// An empty batch.
    pub fn new() -> Self {
        Self {
            groups: array::from_fn(|kind| Group::new(PatternKind::ALL[kind])),
            slots: Vec::new(),
            vacant: Vec::new(),
        }
    }

    /// Adds an enemy. A pattern that has already run carries on from where it was.
    pub fn insert(
        &mut self,
        pattern: PatternMovement,
        position: impl Into<Vec2>,
        velocity: impl Into<Vec2>,
    ) -> PatternKey {
        self.insert_for(pattern, position, velocity, 0)
    }

    /// Adds an enemy that [`leaving`](Self::leaving) reports as `owner`.
    pub(crate) fn insert_for(
        &mut self,
        pattern: impl Into<SharedPattern>,
        position: impl Into<Vec2>,
        velocity: impl Into<Vec2>,
        owner: u32,
    ) -> PatternKey {
        let (position, velocity) = (position.into(), velocity.into());
        let shared: SharedPattern = pattern.into();
        let kind = shared.pattern.kind;
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(Slot { generation: NonZeroU32::MIN, row: 0, kind: None });
            (self.slots.len() - 1) as u32
        });
        let group = &mut self.groups[kind as usize];
        let slot = &mut self.slots[index as usize];
        slot.row = group.len() as u32;
        slot.kind = Some(kind);
        let key = PatternKey { slot: index, generation: slot.generation };
        group.push(key, owner, shared, position, velocity);
        key
    }

    /// Removes an enemy and returns its pattern, as [`get`](Self::get) would.
    pub fn remove(&mut self, key: PatternKey) -> Option<PatternMovement> {
        self.remove_shared(key).map(|shared| shared.expand())
    }

    /// As [`remove`](Self::remove), but copies no waypoints.
    pub(crate) fn remove_shared(&mut self, key: PatternKey) -> Option<SharedPattern> {
        let (group, row) = self.locate(key)?;
        let pattern = self.groups[group].pattern(row);
        self.remove_row(key, group, row);
        Some(pattern)
    }

    /// A copy of an enemy's pattern with its running state, or `None` for a stale key.
    ///
    /// From the same position and velocity, the copy carries on bit-identically, alone or in
    /// another batch.
    pub fn get(&self, key: PatternKey) -> Option<PatternMovement> {
        self.get_shared(key).map(|shared| shared.expand())
    }

    /// As [`get`](Self::get), but copies no waypoints.
    pub(crate) fn get_shared(&self, key: PatternKey) -> Option<SharedPattern> {
        let (group, row) = self.locate(key)?;
        Some(self.groups[group].pattern(row))
    }

    /// An enemy's position, or `None` for a stale key.
    #[inline]
    pub fn position(&self, key: PatternKey) -> Option<Vec2> {
        let (group, row) = self.locate(key)?;
        Some(self.groups[group].bodies.position(row))
    }

    /// An enemy's velocity, or `None` for a stale key.
    #[inline]
    pub fn velocity(&self, key: PatternKey) -> Option<Vec2> {
        let (group, row) = self.locate(key)?;
        Some(self.groups[group].bodies.velocity(row))
    }

    /// Moves an enemy, but not its waypoints or the centre of a circle that it has begun.
    /// Returns `false` for a stale key.
    #[inline]
    pub fn set_position(&mut self, key: PatternKey, position: impl Into<Vec2>) -> bool {
        let Some((group, row)) = self.locate(key) else {
            return false;
        };
        self.groups[group].bodies.set_position(row, position.into());
        true
    }

    /// Sets an enemy's velocity, until its pattern next sets it. Returns `false` for a stale key.
    #[inline]
    pub fn set_velocity(&mut self, key: PatternKey, velocity: impl Into<Vec2>) -> bool {
        let Some((group, row)) = self.locate(key) else {
            return false;
        };
        self.groups[group].bodies.set_velocity(row, velocity.into());
        true
    }

    /// The number of enemies.
    pub fn len(&self) -> usize {
        self.groups.iter().map(Group::len).sum()
    }

    /// Whether there are no enemies.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Removes every enemy, and keeps the memory. Every key goes stale.
    pub fn clear(&mut self) {
        for group in 0..self.groups.len() {
            for row in (0..self.groups[group].len()).rev() {
                self.remove_row(self.groups[group].records[row].key, group, row);
            }
        }
    }

    /// Each enemy's key, position and velocity, in an order that insertions and removals change.
    pub fn iter(&self) -> impl Iterator<Item = (PatternKey, Vec2, Vec2)> {
        self.groups.iter().flat_map(|group| {
            let bodies = &group.bodies;
            (group.records.iter().enumerate())
                .map(|(row, record)| (record.key, bodies.position(row), bodies.velocity(row)))
        })
    }

    /// Advances every pattern by `dt` seconds, sets each velocity, and adds `velocity * dt` to each
    /// position. A `dt` that is not positive and finite changes nothing.
    pub fn step(&mut self, dt: f32, players: &[Player]) {
        self.run::<true>(dt, players);
    }

    /// Like [`step`](Self::step), but leaves positions alone. A game with its own physics moves the
    /// enemies itself, and writes the results back with [`set_position`](Self::set_position).
    pub fn steer(&mut self, dt: f32, players: &[Player]) {
        self.run::<false>(dt, players);
    }

    /// Appends the owner of each enemy that is outside the rectangle and moving away from it.
    ///
    /// That is: it is beyond one edge and heading further out, and there is no edge that it is
    /// beyond and heading back toward. A `Wave` is also spared while its base velocity heads back.
    /// The path ahead is not considered, so a circle or a route that leaves the rectangle is
    /// reported; a last waypoint outside it is how a route ends.
    ///
    /// The order depends on past removals. Sort it if it must be the same after a load.
    pub(crate) fn leaving(&self, min: Vec2, max: Vec2, out: &mut Vec<u32>) {
        for group in &self.groups {
            let mut report = |row: usize| out.push(group.records[row].owner);
            (group.bodies).leaving(group.steering.course(), min, max, &mut report);
        }
    }

    fn run<const MOVE: bool>(&mut self, dt: f32, players: &[Player]) {
        let Some(tick) = Tick::new(dt) else { return };
        for group in self.groups.iter_mut().filter(|group| group.len() > 0) {
            group.steering.run::<MOVE>(&mut group.bodies, tick, players);
        }
    }

    /// The group and row of a live key.
    #[inline]
    fn locate(&self, key: PatternKey) -> Option<(usize, usize)> {
        let slot = self.slots.get(key.slot as usize)?;
        (slot.generation == key.generation).then_some((slot.kind? as usize, slot.row as usize))
    }

    fn remove_row(&mut self, key: PatternKey, group: usize, row: usize) {
        if let Some(moved) = self.groups[group].swap_remove(row) {
            self.slots[moved.slot as usize].row = row as u32;
        }
        let slot = &mut self.slots[key.slot as usize];
        slot.kind = None;
        // A slot that runs out of generations is retired, so that no old key comes back to life.
        if let Some(next) = slot.generation.checked_add(1) {
            slot.generation = next;
            self.vacant.push(key.slot);
        }
    }
}

impl Default for PatternBatch {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for PatternBatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("PatternBatch")).field("len", &self.len()).finish_non_exhaustive()
    }
}
