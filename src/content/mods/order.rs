//! The order in which mods start, and why some cannot.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::{Manifest, Mods};
use crate::content::assets::KeyStep;
use crate::types::suggest;
use crate::{FileError, Name};

/// The most mods that an error lists from a chain of dependencies.
const MAX_CHAIN: usize = 16;
/// Each "did you mean" looks at every mod, so only this many missing mods get one.
const MAX_HINTS: usize = 64;

/// The mods that can start, each after its dependencies and otherwise in the given order, and the
/// rest. No two may share a namespace.
pub(super) fn sort(manifests: Vec<Manifest>) -> (Vec<Manifest>, Vec<Manifest>) {
    let mut unmet: Vec<usize> = manifests.iter().map(|found| found.dependencies.len()).collect();
    let mut dependents: FxHashMap<Name, Vec<usize>> = FxHashMap::default();
    for (index, manifest) in manifests.iter().enumerate() {
        for name in manifest.needs() {
            dependents.entry(name.clone()).or_default().push(index);
        }
    }
    let mut ready: BinaryHeap<_> =
        (0..unmet.len()).filter(|&index| unmet[index] == 0).map(Reverse).collect();
    let mut waiting: Vec<_> = manifests.into_iter().map(Some).collect();
    let mut sorted = Vec::new();
    while let Some(manifest) = ready.pop().and_then(|Reverse(index)| waiting[index].take()) {
        for index in dependents.remove(&manifest.namespace).unwrap_or_default() {
            unmet[index] -= 1;
            if unmet[index] == 0 {
                ready.push(Reverse(index));
            }
        }
        sorted.push(manifest);
    }
    (sorted, waiting.into_iter().flatten().collect())
}

/// An error for each of the mods that [`sort`] left over. `mods` has the others.
pub(super) fn explain(stuck: &[Manifest], mods: &Mods) -> Vec<(Name, FileError)> {
    let first_unmet = stuck.iter().filter_map(|manifest| {
        let unmet = manifest.needs().find(|name| mods.get(name).is_none())?;
        Some((&*manifest.namespace, &**unmet))
    });
    let mut chains = Chains { next: first_unmet.collect(), ends: FxHashMap::default() };
    let mut hints = FxHashMap::default();
    let mut errors = Vec::new();
    for manifest in stuck {
        let namespace = &manifest.namespace;
        let end = chains.end(namespace);
        let chain = chains.show(namespace, end);
        let why = if chains.next.contains_key(end) {
            format!("mods depend on each other in a cycle: {chain}")
        } else {
            if hints.len() < MAX_HINTS {
                hints.entry(end).or_insert_with(|| suggest::hint(end, mods.namespaces()));
            }
            let hint = hints.get(end).map_or("", String::as_str);
            format!("the mod {end:?} is missing or broken ({chain}){hint}")
        };
        let unmet = manifest.needs().position(|name| mods.get(name).is_none()).unwrap_or(0);
        let path = [KeyStep::Key("dependencies"), KeyStep::Index(unmet)];
        errors.push((namespace.clone(), manifest.source.error(&path, why)));
    }
    errors
}

/// Chains of unmet dependencies, by namespace.
struct Chains<'a> {
    /// The first unmet dependency of each mod that cannot start.
    next: FxHashMap<&'a str, &'a str>,
    /// The results of `end` so far, so that no link is followed twice.
    ends: FxHashMap<&'a str, &'a str>,
}

impl<'a> Chains<'a> {
    /// The missing mod that the chain from `name` leads to, or a mod of the cycle that it enters.
    fn end(&mut self, mut name: &'a str) -> &'a str {
        let mut passed = Vec::new();
        while let Some(&next) = self.next.get(name).filter(|_| !self.ends.contains_key(name)) {
            // If the walk comes back here, this is its end.
            self.ends.insert(name, name);
            passed.push(name);
            name = next;
        }
        let end = self.ends.get(name).copied().unwrap_or(name);
        self.ends.extend(passed.into_iter().map(|name| (name, end)));
        end
    }

    /// The chain from `name` to a missing or repeated mod. A long one skips to `end`.
    fn show(&self, mut name: &'a str, end: &'a str) -> String {
        let mut chain = vec![name];
        while let Some(&next) = self.next.get(name) {
            let is_last = chain.contains(&next) || !self.next.contains_key(next);
            if !is_last && chain.len() == MAX_CHAIN {
                chain.extend(["...", end]);
                break;
            }
            chain.push(next);
            if is_last {
                break;
            }
            name = next;
        }
        chain.join(" -> ")
    }
}
