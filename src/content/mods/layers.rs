//! Works out which files make up each file that mods have changed.
//!
//! A target's *layers* are its source, which is itself or the file that overrides it, and then its
//! mixintos or patches. A mod's file can be a target in its turn.

use std::collections::{BTreeMap, BTreeSet};

use super::changes::{Change, Request};
use super::{Manifest, Mods};
use crate::content::assets::Files;
use crate::{FileError, Name};

/// The most changes that may apply to one file, counting those made to its layers.
const MAX_CHANGES: usize = 128;
/// The most problems to report, since finding the line of each takes a pass over its manifest.
const MAX_PROBLEMS: usize = 200;

/// The layers of each target.
pub(super) type Layers = BTreeMap<Name, Vec<Name>>;

/// A change that has been accepted.
struct Edge<'a> {
    file: Name,
    /// Its place among all changes, which are in the order of their mods.
    order: usize,
    manifest: &'a Manifest,
    request: &'a Request,
}

#[derive(Default)]
struct Graph<'a> {
    overrides: BTreeMap<Name, Edge<'a>>,
    /// Each target's mixintos or patches.
    additions: BTreeMap<Name, Vec<Edge<'a>>>,
}

/// Gives the problems too. A change that has one is left out, but of two overrides the later wins.
pub(super) fn resolve(mods: &Mods, files: &Files) -> (Layers, Vec<FileError>) {
    let mut problems = Vec::new();
    let mut report = |manifest: &Manifest, request: &Request, why: String| {
        if problems.len() < MAX_PROBLEMS {
            let error = manifest.source.error(&request.key_path(), why);
            problems.extend((!problems.contains(&error)).then_some(error));
        }
    };
    let mut graph = Graph::default();
    let requests = mods.iter().flat_map(|it| it.requests.iter().map(move |request| (it, request)));
    for (order, (manifest, request)) in requests.enumerate() {
        let added = mods
            .files_of(files, manifest, request)
            .and_then(|[target, file]| graph.add(target, Edge { file, order, manifest, request }));
        added.unwrap_or_else(|why| report(manifest, request, why));
    }
    let mut layers = Layers::new();
    for target in BTreeSet::from_iter(graph.overrides.keys().chain(graph.additions.keys())) {
        let mut found = Vec::new();
        if let Err(edge) = graph.expand(target, &mut found, &mut 0) {
            report(edge.manifest, edge.request, too_many(target));
        }
        if !found.is_empty() {
            layers.insert(target.clone(), found);
        }
    }
    (layers, problems)
}

fn too_many(target: &str) -> String {
    format!("at most {MAX_CHANGES} overrides, mixintos and patches may apply to {target}")
}

impl<'a> Graph<'a> {
    fn add(&mut self, target: Name, edge: Edge<'a>) -> Result<(), String> {
        let mut chain = vec![&target];
        match self.leads_to(&edge.file, &target, &mut chain, &mut 0) {
            None => return Err(too_many(&target)),
            Some(true) => {
                let chain: Vec<&str> = chain.into_iter().map(Name::as_str).collect();
                let key = edge.request.change.key();
                return Err(format!("{key} form a cycle: {}", chain.join(" -> ")));
            }
            Some(false) => {}
        }
        if edge.request.change != Change::Override {
            self.additions.entry(target).or_default().push(edge);
            return Ok(());
        }
        let winner = edge.file.clone();
        let Some(loser) = self.overrides.insert(target.clone(), edge) else { return Ok(()) };
        Err(format!(
            "{} overrides {target} too; {winner} comes later, and is used in place of {}",
            loser.manifest.path(),
            loser.file
        ))
    }

    /// Whether `from` is `to` or is made from it; `chain` then has the way there. None if the search
    /// meets too many changes.
    fn leads_to<'b>(
        &'b self,
        from: &'b Name,
        to: &Name,
        chain: &mut Vec<&'b Name>,
        count: &mut usize,
    ) -> Option<bool> {
        chain.push(from);
        if from == to {
            return Some(true);
        }
        let additions = self.additions.get(from).into_iter().flatten();
        for edge in self.overrides.get(from).into_iter().chain(additions) {
            count_change(count)?;
            if self.leads_to(&edge.file, to, chain, count)? {
                return Some(true);
            }
        }
        chain.pop();
        Some(false)
    }

    /// Appends the layers of `path` that `layers` lacks. Fails with the first change past the limit.
    fn expand<'b>(
        &'b self,
        mut path: &'b Name,
        layers: &mut Vec<Name>,
        count: &mut usize,
    ) -> Result<(), &'b Edge<'a>> {
        let mut additions = Vec::new();
        loop {
            additions.extend(self.additions.get(path).into_iter().flatten().take(MAX_CHANGES + 1));
            let Some(edge) = self.overrides.get(path) else { break };
            count_change(count).ok_or(edge)?;
            path = &edge.file;
        }
        if !layers.contains(path) {
            layers.push(path.clone());
        }
        additions.sort_by_key(|edge| edge.order);
        additions.into_iter().try_for_each(|edge| {
            count_change(count).ok_or(edge)?;
            self.expand(&edge.file, layers, count)
        })
    }
}

/// None once there are too many.
fn count_change(count: &mut usize) -> Option<()> {
    *count += 1;
    (*count <= MAX_CHANGES).then_some(())
}

impl Mods {
    /// The files that make up the one at `path`: its source, and then its mixintos or patches.
    pub fn layers_of<'a>(&'a self, path: &'a Name) -> &'a [Name] {
        self.layers.get(path).map_or(std::slice::from_ref(path), Vec::as_slice)
    }

    /// The file that overrides the one at `path`, or else that one.
    pub fn source_of<'a>(&'a self, path: &'a Name) -> &'a Name {
        &self.layers_of(path)[0]
    }

    /// The files that mods have changed.
    pub fn targets(&self) -> impl Iterator<Item = &Name> {
        self.layers.keys()
    }

    /// The other files that have `file` as a layer.
    pub fn targets_of<'a>(&'a self, file: &'a Name) -> impl Iterator<Item = &'a Name> {
        let users = self.layers.iter().filter(move |(_, layers)| layers.contains(file));
        users.map(|(target, _)| target).filter(move |&target| target != file)
    }
}
