//! Finds where an edit has moved a stage's steps to.

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffOp, DiffTag};

use crate::Name;
use crate::content::assets::clean_path;
use crate::scripting::loader;
use crate::scripting::runtime::Runtime;
use crate::world::{CallSite, Progress};

/// A comparison may take time that is quadratic in this. The steps of a longer file stay on their lines.
const MAX_LINES: usize = 10_000;

/// What an edit has done to a stage's files. Its places are as a [`CallSite`] has them.
#[derive(Default)]
pub(super) struct Edit {
    added: FxHashSet<(Name, u32)>,
    /// For each place in a hunk, which is a run of lines that replace others: the first place of that hunk.
    hunks: FxHashMap<(Name, u32), u32>,
}

impl Edit {
    pub fn has_added(&self, site: &CallSite) -> bool {
        site.lines.iter().any(|line| self.added.contains(line))
    }

    /// Whether two sites differ only within hunks, as when a call has been broken over several lines.
    pub fn are_alike(&self, one: &CallSite, other: &CallSite) -> bool {
        let in_hunk =
            |line: &(Name, u32)| (line.0.clone(), self.hunks.get(line).copied().unwrap_or(line.1));
        one.function == other.function
            && one.lines.iter().map(in_hunk).eq(other.lines.iter().map(in_hunk))
    }

    fn note(&mut self, path: &Name, changes: &[DiffOp], places: &[u32], [old, new]: [&[u32]; 2]) {
        let kept = FxHashSet::from_iter(places.iter().copied());
        let all = (1..=new.len() as u32).map(|line| 2 * line);
        self.added
            .extend(all.filter(|place| !kept.contains(place)).map(|place| (path.clone(), place)));

        let has_same_text = |&(digest, &place): &(&u32, &u32)| {
            place % 2 == 0 && new[place as usize / 2 - 1] == *digest
        };
        let unchanged = FxHashSet::from_iter(
            old.iter().zip(places).filter(has_same_text).map(|(_, &place)| place),
        );
        for (_, _, after) in
            changes.iter().map(DiffOp::as_tag_tuple).filter(|(tag, ..)| *tag == DiffTag::Replace)
        {
            let hunk = (2 * after.start as u32 + 2..=2 * after.end as u32 + 1)
                .filter(|place| !unchanged.contains(place));
            let first = hunk.clone().next().unwrap_or_default();
            self.hunks.extend(hunk.map(|place| ((path.clone(), place), first)));
        }
    }
}

/// The same progress, in terms of the files as they are now.
pub(super) fn follow(rt: &mut Runtime, old: &Progress) -> (Progress, Edit) {
    let mut edit = Edit::default();
    let (mut new, mut moves) = (old.clone(), FxHashMap::default());
    for (path, lines) in &mut new.files {
        let Some(chunk) = clean_path(path).ok().and_then(|path| loader::compiled(rt, &path).ok())
        else {
            continue;
        };
        let before = std::mem::replace(lines, chunk.line_digests().clone());
        if before.len().max(lines.len()) <= MAX_LINES {
            let changes = similar::capture_diff_slices(Algorithm::Patience, &before, lines);
            let places = new_places(&changes, &before, lines);
            edit.note(path, &changes, &places, [&before, lines]);
            moves.insert(path.clone(), places);
        }
    }
    let follow = |mut site: CallSite| {
        for (file, place) in &mut site.lines {
            let moved = moves
                .get(file)
                .and_then(|places| places.get((*place as usize).div_ceil(2).checked_sub(1)?));
            // One that was between lines stays before the line that came after it.
            *place =
                moved.map_or(*place, |&line| if *place % 2 == 1 { (line - 1) | 1 } else { line });
        }
        site
    };
    for track in new.tracks.values_mut() {
        track.last = track.last.take().map(follow);
        track.sites = std::mem::take(&mut track.sites)
            .into_iter()
            .map(|(site, calls)| (follow(site), calls))
            .collect();
    }
    (new, edit)
}

/// For each old line, its place as a [`CallSite`] has it. A line that has been moved is found by its text, and
/// others that have changed pair up in order.
fn new_places(changes: &[DiffOp], old: &[u32], new: &[u32]) -> Vec<u32> {
    let places =
        changes.iter().map(|change| change.as_tag_tuple()).flat_map(|(tag, before, after)| {
            (0..before.len()).map(move |offset| match tag {
                DiffTag::Equal | DiffTag::Replace if offset < after.len() => {
                    2 * (after.start + offset) + 2
                }
                _ => 2 * after.end + 1,
            })
        });
    let mut places = Vec::from_iter(places.map(|place| place as u32));
    let changed = || {
        changes
            .iter()
            .map(|change| change.as_tag_tuple())
            .filter(|(tag, ..)| *tag != DiffTag::Equal)
    };
    let mut arrivals: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
    changed()
        .flat_map(|(.., after)| after)
        .rev()
        .for_each(|line| arrivals.entry(new[line]).or_default().push(line));
    for line in changed().flat_map(|(_, before, _)| before) {
        arrivals
            .get_mut(&old[line])
            .and_then(Vec::pop)
            .inspect(|moved| places[line] = 2 * *moved as u32 + 2);
    }
    places
}
