//! All that changes bullets between steps. Each command notes itself in the journal.

use std::mem;

use glam::Vec2;

use super::actor::Actor;
use super::angle::Angle;
use super::journal::Entry;
use super::link::{Parent, Pose};
use super::motion::{FAR, Motion};
use super::number::NO_ARGS;
use super::step::Usage;
use super::thread::Previous;
use super::{BulletKind, Bullets, Filter, KindIndex, Order, Problem, Settings};
use crate::{BulletId, EntityId, Player};

impl Bullets {
    pub(crate) fn set_settings(&mut self, settings: Settings) {
        if settings != self.settings {
            self.settings = settings;
            self.note(|| Entry::Settings(settings));
        }
    }

    /// The work of the last volley, whether or not it was fired.
    pub(crate) fn work(&self) -> usize {
        self.scratch.spent.work
    }

    /// Fires all of a volley or none of it, and gives its direction if it had any bullets.
    pub(crate) fn fire(
        &mut self,
        kind: &BulletKind,
        order: &Order,
        players: &[Player],
    ) -> Result<Option<f64>, Problem> {
        self.scratch.spent = Usage { births: self.commanded_births, ..Usage::default() };
        self.scratch.has_aimed = false;
        let pose = pose(order.position.into(), order.rotation).ok_or(Problem::NotFinite)?;
        let reference = self.refer_to(kind);
        let slot =
            self.library.admit(kind, self.limits.program_bytes).ok_or(Problem::TooManyPrograms)?;
        let mut actor = Actor {
            players,
            motion: Motion::new(pose.position, pose.angle, 0.0),
            seed: order.seed,
            place: 0,
            age: 0,
            args: NO_ARGS,
            previous: Previous { direction: order.previous.map(f64::from), speed: None },
            owner: order.owner,
            source: order.source,
            as_parent: order.from.map(Parent::Entity),
        };
        let result = self.shoot(&mut actor, KindIndex::new(slot, 0), &order.shot);
        self.library.release(slot);
        result?;
        if let Some(anchor) = order.from.and_then(|id| self.anchors.get_mut(&id)) {
            anchor.pose = Some(pose);
        }
        self.commanded_births = self.scratch.spent.births;
        self.close_gaps();
        self.deliver();
        self.note_players(players);
        self.note(|| Entry::Fire(reference, order.clone()));
        Ok(actor.previous.direction)
    }

    /// Replaces some bullets' programs with the steps of a kind, and gives how many.
    pub(crate) fn run(&mut self, filter: &Filter, steps: &BulletKind) -> Result<usize, Problem> {
        let reference = self.refer_to(steps);
        let slot =
            self.library.admit(steps, self.limits.program_bytes).ok_or(Problem::TooManyPrograms)?;
        let rows = self.pick(filter, false);
        let result = self.check_threads(rows.len().saturating_mul(steps.root().threads.len()));
        for row in rows.iter().filter(|_| result.is_ok()).map(|&row| row as usize) {
            let mut motion = self.rows.motion(row);
            let thread = self.threads.all.first(self.rows.records[row].threads).copied();
            for mut ramp in
                thread.iter().flat_map(|thread| self.threads.ramps.iter(thread.ramps)).copied()
            {
                ramp.give_back_rate(&mut motion);
            }
            self.rows.set_motion(row, &motion);
            self.end_threads(row);
            self.start_threads(row, KindIndex::new(slot, 0), &NO_ARGS);
            self.rows.set_wake(row, self.steps, self.steps + 1);
        }
        self.library.release(slot);
        let count = rows.len();
        self.scratch.rows = rows;
        result?;
        if count > 0 {
            self.note(|| Entry::Run(reference, filter.clone()));
        }
        Ok(count)
    }

    /// Removes some bullets, and gives the positions of those that are no emitters.
    pub(crate) fn cancel(&mut self, filter: &Filter) -> Vec<Vec2> {
        let (rows, mut positions) = (self.pick(filter, true), Vec::new());
        for row in rows.iter().map(|&row| row as usize) {
            positions
                .extend(self.library.info(self.rows.kinds[row]).map(|_| self.rows.position(row)));
            self.remove(row);
        }
        if !rows.is_empty() {
            self.note(|| Entry::Cancel(filter.clone()));
        }
        self.scratch.rows = rows;
        self.close_gaps();
        positions
    }

    /// Counts a hit, and removes the bullet unless it pierces.
    pub(crate) fn strike(&mut self, id: BulletId) {
        let Some(row) = self.rows.find(id) else { return };
        let Some(pierce) = self.library.kind(self.rows.kinds[row]).pierce else { return };
        let hits = &mut self.rows.records[row].hits;
        match *hits < pierce {
            true => *hits += 1,
            false => self.remove(row),
        }
        self.note(|| Entry::Strike(id));
    }

    pub(super) fn remove_owners(&mut self, owner: Option<EntityId>) {
        self.remove_where(|bullets, row| bullets.rows.records[row].owner == owner);
        self.note(|| Entry::RemoveOwners(owner));
    }

    /// Removes the bullets whose ids are above this one, as a spawn that has failed must.
    pub(crate) fn take_back(&mut self, last_id: u64) {
        if self.last_id > last_id {
            let first = self.rows.ids.partition_point(|id| id.0 <= last_id);
            for row in first..self.rows.len() {
                if self.rows.is_live(row) {
                    self.remove(row);
                }
            }
            self.note(|| Entry::TakeBack(last_id));
        }
    }

    /// Has linked bullets follow their entities. `find` gives one's position and rotation, unless it is gone.
    pub(crate) fn follow_entities(&mut self, find: impl Fn(EntityId) -> Option<(Vec2, f32)>) {
        for (&id, anchor) in &mut self.anchors {
            let found = find(id);
            let new = found.and_then(|(position, rotation)| pose(position, rotation));
            if mem::replace(&mut anchor.pose, new) != new
                && let Some(journal) = &mut self.journal
            {
                journal.add(&Entry::Anchor(id, found.map(|(at, rotation)| (at.into(), rotation))));
            }
        }
    }

    pub(super) fn move_anchor(&mut self, id: EntityId, to: Option<([f32; 2], f32)>) {
        if let Some(anchor) = self.anchors.get_mut(&id) {
            anchor.pose = to.and_then(|(position, rotation)| pose(position.into(), rotation));
        }
    }

    /// The rows that a filter picks, in the scratch list, which the caller puts back.
    fn pick(&mut self, filter: &Filter, is_cancel: bool) -> Vec<u32> {
        let mut rows = mem::take(&mut self.scratch.rows);
        rows.clear();
        rows.extend(self.rows_of(filter, is_cancel).map(|row| row as u32));
        rows
    }

    /// Commands must not let gaps pile up while no step runs.
    fn close_gaps(&mut self) {
        self.rows.close_gaps_if_many(self.steps, &mut self.scratch.rows);
    }
}

fn pose(position: Vec2, rotation: f32) -> Option<Pose> {
    let (far, angle) = (Vec2::splat(2.0 * FAR), Angle::from_degrees(rotation.into()));
    (position.is_finite() && rotation.is_finite())
        .then(|| Pose { position: position.clamp(-far, far), angle })
}
