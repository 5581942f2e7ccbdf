//! Decides what each step does while a stage runs again up to where it was.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::edits::Edit;
use crate::world::{CallSite, StepResult, Track};

/// How many steps that it never took a task may pass over. A loop of those would never end.
pub(super) const MAX_SKIPPED: u32 = 1000;

/// It lasts for one call. A wait that is past ends at the time at which it first did, so the tasks take their
/// turns in the old order.
pub(crate) struct CatchUp {
    /// By the ids that the tasks had.
    old: BTreeMap<u64, Track>,
    /// The tasks that have yet to catch up, by their new ids.
    behind: FxHashMap<u64, Behind>,
    edit: Edit,
    /// What the past wait that each task is in will give.
    pub(super) results: FxHashMap<u64, bool>,
    /// Whether a task has gone on without coming to the step that it was at.
    pub(super) has_lost_a_place: bool,
}

struct Behind {
    track: Track,
    /// How often it has come to the site of its last step.
    visits: u64,
    skipped: u32,
    /// The old sites that it has come to.
    met: BTreeSet<CallSite>,
}

pub(super) enum Verdict {
    /// It was taken before, or an edit has put it in the past. A wait has the time at which it was due.
    Past(Option<StepResult>, Option<f64>),
    /// The task was waiting in this one, from this time.
    Waiting(f64),
    Live,
    /// The task had ended, and must go no further.
    Over,
    /// It has passed over too many.
    Lost,
}

impl CatchUp {
    pub(super) fn new(old: BTreeMap<u64, Track>, edit: Edit) -> Self {
        Self {
            old,
            edit,
            behind: FxHashMap::default(),
            results: FxHashMap::default(),
            has_lost_a_place: false,
        }
    }

    /// Has a new task follow an old one's steps. False if those are no longer known.
    pub(super) fn pair(&mut self, old: u64, new: u64) -> bool {
        let Some(track) = self.old.remove(&old) else { return false };
        self.behind.insert(new, Behind { track, visits: 0, skipped: 0, met: BTreeSet::new() });
        true
    }

    pub(super) fn note_end(&mut self, task: u64, has_returned: bool) {
        let behind = self.behind.remove(&task).filter(|_| has_returned);
        self.has_lost_a_place |= behind.is_some_and(|it| it.is_short());
    }

    pub(super) fn is_behind(&self, task: u64) -> bool {
        self.behind.contains_key(&task)
    }

    /// `ordinal` is how often the task has been at this site since it started again.
    pub(super) fn judge(&mut self, task: u64, site: &CallSite, ordinal: u64) -> Verdict {
        let Some(behind) = self.behind.get_mut(&task) else { return Verdict::Live };
        if !behind.met.contains(site) {
            behind.adopt(site, &self.edit);
            behind.met.extend(behind.track.sites.contains_key(site).then(|| site.clone()));
        }
        let verdict = behind.judge(site, ordinal, self.edit.has_added(site));
        self.has_lost_a_place |= matches!(verdict, Verdict::Live) && behind.is_short();
        if !matches!(verdict, Verdict::Past(..) | Verdict::Lost) {
            self.behind.remove(&task);
        }
        verdict
    }
}

impl Behind {
    /// Whether it has yet to come to its last step as often as it did.
    fn is_short(&self) -> bool {
        let Track { sites, last, has_ended, .. } = &self.track;
        !has_ended
            && last
                .as_ref()
                .and_then(|last| sites.get(last))
                .is_some_and(|calls| self.visits < calls.count)
    }

    /// Takes a new site for an old one that differs only by callers that have come or gone, as when code is moved
    /// into a function or a patch wraps one. Failing that, for one whose lines have been rewritten.
    fn adopt(&mut self, site: &CallSite, edit: &Edit) {
        let Track { sites, last, .. } = &mut self.track;
        if sites.contains_key(site) {
            return;
        }
        let is_within = |few: &CallSite, many: &CallSite| {
            let mut lines = many.lines.iter();
            few.lines
                .iter()
                .filter(|(_, place)| place % 2 == 0)
                .all(|line| lines.any(|other| other == line))
        };
        let is_same_call = |old: &&CallSite| {
            (&old.function, old.lines.last()) == (&site.function, site.lines.last())
        };
        // One whose caller has gone is the better match, since the others may yet be met as they are.
        let has_lost_caller = |old: &CallSite| {
            old.lines
                .iter()
                .any(|(file, place)| place % 2 == 1 || !site.lines.iter().any(|it| it.0 == *file))
        };
        let fits = |old: &&CallSite| is_within(old, site) || is_within(site, old);
        let Some(old) = sites
            .keys()
            .filter(is_same_call)
            .filter(fits)
            .min_by_key(|old| !has_lost_caller(old))
            .or_else(|| {
                sites.keys().find(|old| edit.are_alike(old, site) && !self.met.contains(old))
            })
            .cloned()
        else {
            return;
        };
        last.iter_mut().filter(|last| **last == old).for_each(|last| last.clone_from(site));
        sites.remove(&old).map(|calls| sites.insert(site.clone(), calls));
    }

    fn judge(&mut self, site: &CallSite, ordinal: u64, is_added: bool) -> Verdict {
        let is_last = self.track.last.as_ref() == Some(site);
        let is_short = self.is_short();
        self.visits += u64::from(is_last);
        let Track { sites, last, waiting_since, has_ended } = &self.track;
        if let Some(calls) = sites.get(site).filter(|calls| ordinal < calls.count) {
            return match waiting_since.filter(|_| is_last && ordinal + 1 == calls.count) {
                Some(_) if *has_ended => Verdict::Over,
                Some(time) => Verdict::Waiting(time),
                None => match calls.results.get(&ordinal).copied() {
                    Some(StepResult::Nothing) if !has_ended && !self.is_short() => Verdict::Live,
                    result => Verdict::Past(result, calls.due_time(ordinal)),
                },
            };
        }
        // In an earlier round of a loop, a later line that is new is in the past too.
        let is_past = is_short
            && last
                .as_ref()
                .is_some_and(|last| comes_before(site, last) || (self.visits > 0 && is_added));
        self.skipped += 1;
        match (*has_ended, is_past) {
            (false, false) => Verdict::Live,
            _ if self.skipped <= MAX_SKIPPED => Verdict::Past(None, None),
            (true, _) => Verdict::Over,
            (false, true) => Verdict::Lost,
        }
    }
}

/// Whether `site` is on the earlier line where the two part ways. One in a file that `other` does not come through,
/// such as a patch that has yet to call the function which it wraps, is earlier too.
fn comes_before(site: &CallSite, other: &CallSite) -> bool {
    let has_file = |of: &CallSite, file| of.lines.iter().any(|(known, _)| known == file);
    let ours = site.lines.iter().filter(|(file, _)| has_file(other, file));
    let theirs = other.lines.iter().filter(|(file, _)| has_file(site, file));
    let parting = ours.clone().zip(theirs).find(|(ours, theirs)| ours != theirs);
    parting.map_or(ours.count() == 0, |(ours, theirs)| ours.0 == theirs.0 && ours.1 < theirs.1)
}
