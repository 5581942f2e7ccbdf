//! The enemies of a batch that share a kind of pattern, one to a row.

use glam::Vec2;

use super::columns::{Bodies, Steering};
use super::movement::Progress;
use super::{PatternKey, PatternKind, PatternMovement, SharedPattern, Waypoints};

#[derive(Clone, Debug)]
pub(super) struct Group {
    kind: PatternKind,
    pub bodies: Bodies,
    pub steering: Steering,
    pub records: Vec<Record>,
}

/// What a step never reads: who a row is, and what it takes to give its pattern back unchanged.
#[derive(Clone, Debug)]
pub(super) struct Record {
    pub key: PatternKey,
    pub owner: u32,
    base_dir: Vec2,
    speed: f32,
    amplitude: Vec2,
    frequency: Vec2,
    radius: f32,
    threshold: f32,
    /// Waypoints and running state that this kind ignores. Boxed, since few patterns have any.
    unused: Option<Box<(Waypoints, Progress)>>,
}

impl Group {
    pub fn new(kind: PatternKind) -> Self {
        Self { kind, bodies: Bodies::default(), steering: Steering::new(kind), records: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn push(
        &mut self,
        key: PatternKey,
        owner: u32,
        mut shared: SharedPattern,
        position: Vec2,
        velocity: Vec2,
    ) {
        self.bodies.push(position, velocity);
        self.steering.push(&mut shared);
        let SharedPattern { pattern, waypoints } = shared;
        let PatternMovement {
            kind: _,
            base_dir,
            speed,
            amplitude,
            frequency,
            radius,
            threshold,
            waypoints: _,
            progress,
        } = pattern;
        let has_unused = !waypoints.is_empty() || progress != Progress::default();
        self.records.push(Record {
            key,
            owner,
            base_dir,
            speed,
            amplitude,
            frequency,
            radius,
            threshold,
            unused: has_unused.then(|| Box::new((waypoints, progress))),
        });
    }

    pub fn pattern(&self, row: usize) -> SharedPattern {
        let record = &self.records[row];
        let (waypoints, progress) = record.unused.as_deref().cloned().unwrap_or_default();
        let pattern = PatternMovement {
            kind: self.kind,
            base_dir: record.base_dir,
            speed: record.speed,
            amplitude: record.amplitude,
            frequency: record.frequency,
            radius: record.radius,
            threshold: record.threshold,
            waypoints: Vec::new(),
            progress,
        };
        let mut shared = SharedPattern { pattern, waypoints };
        self.steering.restore(row, &mut shared);
        shared
    }

    /// Returns the key of the enemy that moved into `row`, if one did.
    pub fn swap_remove(&mut self, row: usize) -> Option<PatternKey> {
        self.bodies.swap_remove(row);
        self.steering.swap_remove(row);
        self.records.swap_remove(row);
        self.records.get(row).map(|record| record.key)
    }
}
