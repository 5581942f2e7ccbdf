//! What can go wrong with a program or a volley, and whose fault it is.

use super::Bullets;
use super::code::Address;
use crate::types::limits::{BulletLimits, exceeded, exceeded_by_loop};
use crate::{EntityId, Fault, FaultKind, Name};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Problem {
    NotFinite,
    TooDeep,
    TooManyBullets,
    TooManyBirths,
    TooManyThreads,
    TooManyPrograms,
    TooMuchWork,
    TooManyTests,
}

pub(crate) struct Failure {
    pub owner: Option<EntityId>,
    problem: Problem,
    place: Option<(Name, Option<u32>)>,
}

/// Collision tests are this many times cheaper than a program's ops.
pub(super) const TESTS_PER_OP: usize = 8;
/// There may be this many threads, loops and calls for each bullet that there may be.
pub(super) const THREADS_PER_BULLET: usize = 3;

impl Problem {
    pub fn describe(self, limits: &BulletLimits) -> String {
        match self {
            Self::NotFinite => "an expression came to infinity or NaN; does it divide by 0?".into(),
            Self::TooDeep => exceeded(limits.depth, "nested loops and calls", "max_bullet_depth"),
            Self::TooManyBullets => exceeded(limits.live, "live bullets", "max_bullets"),
            Self::TooManyBirths => {
                exceeded_by_loop(limits.births, "new bullets in one step", "max_bullet_births")
            }
            Self::TooManyThreads => {
                let limit = limits.live.saturating_mul(THREADS_PER_BULLET);
                exceeded(limit, "bullets' programs, loops and calls in progress", "max_bullets")
            }
            Self::TooManyPrograms => {
                exceeded(limits.program_bytes, "bytes of bullets' kinds in use", "max_bullet_code")
            }
            Self::TooMuchWork => {
                exceeded_by_loop(limits.work, "bullets' operations in one step", "max_bullet_work")
            }
            Self::TooManyTests => {
                let limit = limits.work.saturating_mul(TESTS_PER_OP);
                exceeded(limit, "bullets' collision tests in one step", "max_bullet_work")
            }
        }
    }

    pub fn kind(self) -> FaultKind {
        match self {
            Self::NotFinite => FaultKind::Runtime,
            Self::TooDeep | Self::TooMuchWork | Self::TooManyTests => FaultKind::Budget,
            _ => FaultKind::Quota,
        }
    }

    /// Whether it is a limit on all bullets together, which any of them might be the one to meet.
    pub(super) fn is_shared(self) -> bool {
        !matches!(self, Self::NotFinite | Self::TooDeep)
    }
}

impl Failure {
    pub fn into_fault(self, limits: &BulletLimits) -> Box<Fault> {
        let mut fault = Fault::new(self.problem.kind(), self.problem.describe(limits));
        (fault.file, fault.line) =
            self.place.map_or((None, None), |(file, line)| (Some(file), line));
        (fault.entity, fault.callback) = (self.owner, Some("a bullet".into()));
        fault
    }
}

impl Bullets {
    /// Notes a failure at the op that a bullet's first thread has come to.
    pub(super) fn report(&mut self, row: usize, problem: Problem) {
        let (record, kind) = (&self.rows.records[row], self.rows.kinds[row]);
        let mut threads = self.threads.all.iter(record.threads);
        let running = threads.find_map(|thread| Some((thread.slot, thread.next?)));
        let (slot, address): (usize, Address) = running.unwrap_or((kind.slot(), 0));
        let place = self.library.program(slot).0.place_of(address);
        let place = place.map(|place| (place.file.clone(), place.line));
        let failures = &mut self.scratch.failures;
        if failures.last().is_none_or(|last| last.owner != record.owner) {
            failures.push(Failure { owner: record.owner, problem, place });
        }
    }

    /// Blames the owner who has used the most of a shared limit, and gives it. `row` has met the limit.
    pub(super) fn blame(&mut self, row: usize, problem: Problem) -> Option<EntityId> {
        let culprit = self.heaviest_user(problem).unwrap_or(self.rows.records[row].owner);
        let rows = [row].into_iter().filter(|&row| self.rows.is_live(row)).chain(self.rows.iter());
        let example = { rows }.find(|&row| self.rows.records[row].owner == culprit);
        match example {
            Some(row) => self.report(row, problem),
            None => self.scratch.failures.push(Failure { owner: culprit, problem, place: None }),
        }
        culprit
    }

    /// After a volley has found no space: if another entity has more bullets than its owner would have
    /// had, removes those, and gives the failure to report.
    pub(crate) fn evict(&mut self, owner: Option<EntityId>, problem: Problem) -> Option<Failure> {
        matches!(problem, Problem::TooManyBullets | Problem::TooManyThreads).then_some(())?;
        self.scratch.ledger.clear();
        self.scratch.ledger.insert(owner, self.scratch.spent);
        let culprit = self.heaviest_user(problem)?.filter(|&culprit| Some(culprit) != owner)?;
        self.remove_owners(Some(culprit));
        Some(Failure { owner: Some(culprit), problem, place: None })
    }

    /// By the ledger, and for a limit on what is alive, by the live bullets too.
    fn heaviest_user(&mut self, problem: Problem) -> Option<Option<EntityId>> {
        let ledger = &mut self.scratch.ledger;
        if matches!(problem, Problem::TooManyBullets | Problem::TooManyThreads) {
            for record in self.rows.iter().map(|row| &self.rows.records[row]) {
                let usage = ledger.entry(record.owner).or_default();
                let threads = self.threads.all.iter(record.threads);
                let threads = threads.map(|thread| 1 + thread.depth as usize).sum();
                usage.weight = usage.weight.saturating_add(record.trail.capacity().max(1));
                usage.threads = usage.threads.saturating_add(threads);
            }
        }
        let heaviest = ledger.iter().max_by_key(|(owner, usage)| match problem {
            Problem::TooManyBullets => (usage.weight, **owner),
            Problem::TooManyBirths => (usage.births, **owner),
            Problem::TooManyThreads => (usage.threads, **owner),
            _ => (usage.work, **owner),
        });
        heaviest.map(|(owner, _)| *owner)
    }
}
