//! Finds what a patch has made of each of a file's functions.
//!
//! Two outlines are compared from the top level inwards. Functions pair up if they have the same parent
//! and the same name. One whose code is unchanged is found wherever it has moved to.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::format::Outlined;

/// For each old function, the place of its new version. In both outlines, parents come first.
pub(super) fn successors(old: &[Outlined], new: &[Outlined]) -> Vec<Option<usize>> {
    let (old_children, new_children) = (children(old), children(new));
    let mut found = vec![None; old.len()];
    found.iter_mut().take(1).for_each(|top_level| *top_level = Some(0));
    for parent in 0..old.len() {
        let Some(now) = found[parent].and_then(|place| new_children.get(place)) else { continue };
        for (name, before) in &old_children[parent] {
            let now = now.get(name).map_or(&[][..], Vec::as_slice);
            pair_namesakes((old, before), (new, now), &mut found);
        }
    }
    follow_moves(old, new, &mut found);
    found
}

/// Each function's children by name, in order.
fn children(outline: &[Outlined]) -> Vec<BTreeMap<u32, Vec<usize>>> {
    let mut children = vec![BTreeMap::<_, Vec<_>>::new(); outline.len()];
    for (place, function) in outline.iter().enumerate().filter(|(place, it)| it.parent < *place) {
        children[function.parent].entry(function.name).or_default().push(place);
    }
    children
}

/// Pairs the unchanged ones. The rest pair up in order, if none has come or gone.
fn pair_namesakes(
    (old, before): (&[Outlined], &[usize]),
    (new, now): (&[Outlined], &[usize]),
    found: &mut [Option<usize>],
) {
    let has_stayed = |index: usize| {
        before.len() == now.len() && old[before[index]].digest == new[now[index]].digest
    };
    let mut unpaired: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (_, &place) in now.iter().enumerate().rev().filter(|&(index, _)| !has_stayed(index)) {
        unpaired.entry(new[place].digest).or_default().push(place);
    }
    for (index, &place) in before.iter().enumerate() {
        found[place] = match has_stayed(index) {
            true => Some(now[index]),
            false => unpaired.get_mut(&old[place].digest).and_then(Vec::pop),
        };
    }
    let changed = Vec::from_iter(before.iter().filter(|&&place| found[place].is_none()));
    let mut unpaired = Vec::from_iter(unpaired.into_values().flatten());
    unpaired.sort_unstable();
    if changed.len() == unpaired.len() {
        changed.into_iter().zip(unpaired).for_each(|(&old, new)| found[old] = Some(new));
    }
}

/// Finds by its code alone a function that has been renamed, or moved into another.
fn follow_moves(old: &[Outlined], new: &[Outlined], found: &mut [Option<usize>]) {
    let mut is_taken = vec![false; new.len()];
    found.iter().flatten().for_each(|&place| is_taken[place] = true);
    // A function that no other has become is the better match.
    let mut by_digest = FxHashMap::default();
    for taken in [false, true] {
        for place in (0..new.len()).filter(|&place| is_taken[place] == taken) {
            by_digest.entry(new[place].digest).or_insert(place);
        }
    }
    for (function, found) in old.iter().zip(found) {
        let Some(&same) = by_digest.get(&function.digest) else { continue };
        if found.is_none_or(|place| new[place].digest != function.digest && !is_taken[same]) {
            *found = Some(same);
        }
    }
}
