//! Decides what each step does while a stage runs again up to where it was.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::edits::Lines;
use crate::world::{CallSite, StepResult, Track};

/// How many steps that it never took a task may pass over. A loop of those would never end.
const MAX_SKIPPED: u32 = 1000;

/// It lasts for one call, since no step waits until its task has caught up.
pub(crate) struct CatchUp {
    /// By the ids that the tasks had.
    old: BTreeMap<u64, Track>,
    /// The tasks that have yet to catch up, by their new ids.
    behind: FxHashMap<u64, Behind>,
    /// The lines that the edit has added.
    added: Lines,
}

struct Behind {
    track: Track,
    /// How often it has come to the site of its last step.
    visits: u64,
    skipped: u32,
}

pub(super) enum Verdict {
    /// It was taken before, or an edit has put it in the past.
    Past(Option<StepResult>),
    /// The task was waiting in this one, from this time.
    Waiting(f64),
    Live,
    /// The task had returned, and must go no further.
    Over,
}

impl CatchUp {
    pub(super) fn new(
        old: BTreeMap<u64, Track>,
        added: Lines,
        old_task: u64,
        new_task: u64,
    ) -> Self {
        let mut catch_up = Self { old, added, behind: FxHashMap::default() };
        catch_up.pair(old_task, new_task);
        catch_up
    }

    /// Has a new task follow an old one's steps. False if those are no longer known.
    pub(super) fn pair(&mut self, old: u64, new: u64) -> bool {
        let Some(track) = self.old.remove(&old) else { return false };
        self.behind.insert(new, Behind { track, visits: 0, skipped: 0 });
        true
    }

    pub(super) fn note_return(&mut self, task: u64) {
        self.behind.remove(&task);
    }

    pub(super) fn is_over(&self) -> bool {
        self.behind.is_empty()
    }

    /// `ordinal` is how often the task has been at this site since it started again.
    pub(super) fn judge(&mut self, task: u64, site: &CallSite, ordinal: u64) -> Verdict {
        let Some(behind) = self.behind.get_mut(&task) else { return Verdict::Live };
        let verdict =
            behind.judge(site, ordinal, site.lines.iter().any(|line| self.added.contains(line)));
        if !matches!(verdict, Verdict::Past(_)) {
            self.behind.remove(&task);
        }
        verdict
    }
}

impl Behind {
    fn judge(&mut self, site: &CallSite, ordinal: u64, is_added: bool) -> Verdict {
        let Track { sites, last, waiting_since, has_returned } = &self.track;
        let is_last = last.as_ref() == Some(site);
        self.visits += u64::from(is_last);
        if let Some(calls) = sites.get(site).filter(|calls| ordinal < calls.count) {
            return match waiting_since.filter(|_| is_last && ordinal + 1 == calls.count) {
                Some(time) => Verdict::Waiting(time),
                None => Verdict::Past(calls.results.get(&ordinal).copied()),
            };
        }
        let is_past = last.as_ref().is_some_and(|last| {
            let rounds = sites.get(last).map_or(0, |calls| calls.count);
            // In an earlier round of a loop, a later line that is new is in the past too.
            self.visits < rounds && (comes_before(site, last) || (self.visits > 0 && is_added))
        });
        self.skipped += 1;
        match (is_past || *has_returned) && self.skipped <= MAX_SKIPPED {
            true => Verdict::Past(None),
            false if *has_returned => Verdict::Over,
            false => Verdict::Live,
        }
    }
}

/// Whether the calls part ways in one file, with `site` on the earlier line.
fn comes_before(site: &CallSite, other: &CallSite) -> bool {
    let parting = site.lines.iter().zip(&other.lines).find(|(ours, theirs)| ours != theirs);
    parting.is_some_and(|(ours, theirs)| ours.0 == theirs.0 && ours.1 < theirs.1)
}
