//! The order of a step: programs, the pass, the rows that it marked, births, and then any blame.

use std::mem;
use std::sync::Arc;

use glam::Vec2;
use rustc_hash::{FxHashMap, FxHashSet};

use super::collide::Contact;
use super::edge::Path;
use super::failure::TESTS_PER_OP;
use super::fire::Birth;
use super::grid::Grid;
use super::link::Parent;
use super::motion::FAR;
use super::program::Program;
use super::{Bullets, Failure, Problem, pass};
use crate::{BulletId, EntityId, Name, Player};

/// One tick runs at most this many seconds of steps, and drops the rest.
const MAX_CATCH_UP: f64 = 10.0;

/// A message from a bullet to its owner's script.
pub(crate) struct Signal {
    pub owner: EntityId,
    pub name: Name,
    pub bullet: BulletId,
    pub position: Vec2,
    pub angle: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub work: usize,
    pub births: usize,
    /// The threads of those births, and what they count for against the limit on live bullets.
    pub threads: usize,
    pub weight: usize,
}

/// What a step or a command needs while it runs, and what it has to report. It is kept for its capacity.
#[derive(Default)]
pub(super) struct Scratch {
    pub rows: Vec<u32>,
    pub circles: Vec<(Vec2, f32)>,
    pub points: Vec<Vec2>,
    pub births: Vec<Birth>,
    pub unborn_threads: usize,
    /// The one that ran last. The next bullet is likely to run it too, and then needs no atomic count.
    pub program: Option<Arc<Program>>,
    pub spent: Usage,
    /// What each owner's bullets have spent.
    pub ledger: FxHashMap<Option<EntityId>, Usage>,
    /// The parents that have wrapped or turned at once in this step.
    pub jumped: FxHashSet<BulletId>,
    /// Whether anything has looked at the players.
    pub has_aimed: bool,
    pub enemies: Grid,
    pub contacts: Vec<Contact>,
    /// The contacts that have begun, each with its distance along the bullet's way, and its place.
    pub touches: Vec<(Contact, f64, Vec2)>,
    pub signals: Vec<Signal>,
    pub failures: Vec<Failure>,
}

/// It holds nothing between ticks, so a checkpoint copies none of it.
impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Bullets {
    /// How many steps a tick of `dt` seconds has to run.
    #[inline]
    pub(crate) fn steps_due(&mut self, dt: f32) -> u32 {
        let exact = f64::from(dt) * self.settings.rate;
        // 1/60 is rounded as an `f32`, and the error must not add up.
        let whole = f64::from((exact + 0.5) as u32);
        self.owed += if (exact - whole).abs() < whole * 1e-6 { whole } else { exact };
        let due = (self.owed + 1e-4) as u32;
        self.owed -= f64::from(due);
        if self.rows.live == 0 { 0 } else { due.min((MAX_CATCH_UP * self.settings.rate) as u32) }
    }

    /// Runs a step. Only a host `collides`; it tells its replicas what came of that.
    pub(crate) fn step(&mut self, players: &[Player], collides: bool) {
        if self.rows.live == 0 {
            return;
        }
        self.steps += 1;
        self.scratch.touches.clear();
        self.scratch.signals.clear();
        self.scratch.failures.clear();
        self.scratch.jumped.clear();
        self.scratch.has_aimed = false;
        let mut rows = mem::take(&mut self.scratch.rows);
        let culprit = self.run_programs(players, &mut rows);
        let tests_culprit = self.move_all(if collides { Some(players) } else { None }, &mut rows);
        self.deliver();
        if let Some(owner) = culprit {
            self.remove_where(|bullets, row| bullets.rows.records[row].owner == owner);
        }
        self.rows.close_gaps_if_many(self.steps, &mut rows);
        self.scratch.rows = rows;
        self.note_step(players);
        if let Some(owner) = tests_culprit {
            self.remove_owners(owner);
        }
    }

    pub(crate) fn pop_failure(&mut self) -> Option<Failure> {
        self.scratch.failures.pop()
    }

    pub(crate) fn drain_signals(&mut self) -> impl Iterator<Item = Signal> {
        self.scratch.signals.drain(..)
    }

    /// Runs `body`, and charges what it spends to a row's owner.
    #[inline]
    fn charging<R>(&mut self, row: usize, body: impl FnOnce(&mut Self) -> R) -> R {
        let (owner, before) = (self.rows.records[row].owner, self.scratch.spent);
        let result = body(self);
        let spent = self.scratch.spent;
        if spent.work != before.work {
            let usage = self.scratch.ledger.entry(owner).or_default();
            usage.work = usage.work.saturating_add(spent.work - before.work);
            usage.births = usage.births.saturating_add(spent.births - before.births);
            usage.threads = usage.threads.saturating_add(spent.threads - before.threads);
            usage.weight = usage.weight.saturating_add(spent.weight - before.weight);
        }
        result
    }

    /// Gives the owner to blame if a shared limit is met. The programs that are left then wait a step.
    fn run_programs(&mut self, players: &[Player], due: &mut Vec<u32>) -> Option<Option<EntityId>> {
        self.scratch.ledger.clear();
        self.scratch.spent = Usage::default();
        due.clear();
        pass::find_due(&mut self.rows, self.steps as u32, due);
        let mut culprit = None;
        for row in due.iter().map(|&row| row as usize) {
            if culprit.is_some() {
                self.rows.set_wake(row, self.steps, self.steps + 1);
                continue;
            }
            if self.steps >= self.end_of_life(row) {
                self.remove(row);
                continue;
            }
            match self.charging(row, |bullets| bullets.wake(row, players)) {
                Ok(()) => {}
                Err(problem) if problem.is_shared() => culprit = Some(self.blame(row, problem)),
                Err(problem) => {
                    self.report(row, problem);
                    self.remove(row);
                }
            }
        }
        culprit
    }

    /// Gives the owner to blame if there are too many collisions to test. The rest are then left out.
    fn move_all(
        &mut self,
        players: Option<&[Player]>,
        marked: &mut Vec<u32>,
    ) -> Option<Option<EntityId>> {
        self.scratch.ledger.clear();
        self.scratch.spent = Usage::default();
        let circles = &mut self.scratch.circles;
        circles.clear();
        let living = players.into_iter().flatten().filter(|player| player.alive);
        circles.extend(
            living.map(|player| (player.position, player.hit_radius.max(player.graze_radius))),
        );
        let far = [Vec2::splat(-FAR), Vec2::splat(FAR)];
        let area = self
            .settings
            .bounds
            .map_or(far, |corners| corners.map(|at| Vec2::from(at).clamp(far[0], far[1])));
        marked.clear();
        pass::advance(&mut self.rows, area, circles, marked);

        let mut culprit = None;
        for row in marked.iter().map(|&row| row as usize) {
            let Some(path) = self.follow(row) else {
                self.remove(row);
                continue;
            };
            if let Some(players) = players.filter(|_| culprit.is_none()) {
                self.charging(row, |bullets| bullets.collide(row, &path, players));
                if self.scratch.spent.work > self.limits.work.saturating_mul(TESTS_PER_OP) {
                    culprit = Some(self.blame(row, Problem::TooManyTests));
                    // The bullets that are left untested go on touching what they did.
                    let untested = self.contacts.iter().filter(|(id, _)| *id > self.rows.ids[row]);
                    self.scratch.contacts.extend(untested);
                }
            }
            let (position, angle) = (self.rows.position(row), self.rows.angle(row));
            let record = &mut self.rows.records[row];
            record.last_angle = angle;
            self.trails.extend(&mut record.trail, position);
        }
        self.scratch.contacts.sort_unstable();
        mem::swap(&mut self.contacts, &mut self.scratch.contacts);
        self.scratch.contacts.clear();
        culprit
    }

    /// Finishes the move of a marked row, and gives the way that it went. None if it is to be removed.
    #[inline]
    fn follow(&mut self, row: usize) -> Option<Path> {
        let mut motion = self.rows.motion(row);
        let (velocity, list) = (motion.velocity(), self.rows.records[row].link);
        let mut from = motion.position.as_dvec2() - velocity.as_dvec2();
        if let Some(&link) = self.links.first(list) {
            let parent = self.pose_of(link.parent)?;
            self.links.first_mut(list)?.carry(&mut motion, velocity, parent);
            self.rows.set_motion(row, &motion);
            self.turn_ramps(row, parent.angle - link.parent_angle);
            from = link.position.as_dvec2();
            if matches!(link.parent, Parent::Bullet(id) if self.scratch.jumped.contains(&id)) {
                (from, self.rows.records[row].last_angle) =
                    (motion.position.as_dvec2(), motion.angle);
                self.rows.records[row].trail.clear();
                self.note_jump(row);
            }
        }
        motion.position.abs().cmple(Vec2::splat(FAR)).all().then_some(())?;
        self.meet_edges(row, motion, from)
    }
}
