//! Lints files once each, and works out which trials they call for.

use std::collections::{BTreeMap, BTreeSet};

use super::paths::{self, Finder};
use super::report::Report;
use crate::{Lint, ScriptHost, Spawn};

pub struct Survey<'a> {
    pub finder: Finder<'a>,
    pub host: ScriptHost,
    lints: BTreeMap<String, Lint>,
    everything: Option<BTreeSet<String>>,
}

/// Something to give a trial.
#[derive(Clone, PartialEq)]
pub struct Subject {
    /// It is blamed for a fault that has no place.
    pub file: String,
    /// None if the file is a stage.
    pub spawn: Option<Spawn>,
    /// Whether a level spawns it just so.
    pub is_in_level: bool,
}

impl<'a> Survey<'a> {
    pub fn new(finder: Finder<'a>, host: ScriptHost) -> Self {
        Self { finder, host, lints: BTreeMap::new(), everything: None }
    }

    pub fn lint(&mut self, path: &str) -> &Lint {
        self.lints.entry(path.into()).or_insert_with(|| self.host.lint_file(path))
    }

    /// These files, and all that they name.
    pub fn with_named(&mut self, mut waiting: Vec<String>) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        while let Some(path) = waiting.pop() {
            if found.insert(path.clone()) {
                waiting.extend(self.lint(&path).files.iter().map(ToString::to_string));
            }
        }
        found
    }

    /// Every file of ours under the asset root.
    pub fn everything(&mut self) -> BTreeSet<String> {
        let find = || self.finder.expand(".", &mut Report::default()).into_iter().collect();
        self.everything.get_or_insert_with(find).clone()
    }

    /// The Lua files under the asset root that a game may run.
    pub fn scripts(&mut self) -> Vec<String> {
        self.everything()
            .into_iter()
            .filter(|path| paths::is_lua(path) && !self.finder.is_tooling(path))
            .collect()
    }

    /// First the enemies that JSON files describe. Then each script that none of those runs, and each stage.
    pub fn subjects(&mut self, files: &BTreeSet<String>) -> Vec<Subject> {
        let mut subjects = self.described(files);
        for path in files.iter().filter(|path| paths::is_lua(path)) {
            let is_tried = self.finder.is_tooling(path)
                || subjects.iter().any(|known| known.script() == Some(path));
            let lint = self.lint(path);
            let spawn = lint.enemies.first().filter(|_| !is_tried).cloned();
            if spawn.is_some() || !lint.stages.is_empty() {
                subjects.push(Subject { file: path.clone(), spawn, is_in_level: false });
            }
        }
        subjects
    }

    /// The distinct enemies of the JSON among `files`, and those of any other that run one of the scripts among them.
    fn described(&mut self, files: &BTreeSet<String>) -> Vec<Subject> {
        let named =
            BTreeSet::from_iter(files.iter().flat_map(|path| self.lint(path).files.clone()));
        let unnamed = BTreeSet::from_iter(
            files.iter().filter(|path| paths::is_lua(path) && !named.contains(path.as_str())),
        );
        let others = if unnamed.is_empty() { BTreeSet::new() } else { &self.everything() - files };

        let mut subjects = Vec::<Subject>::new();
        for path in files.iter().chain(&others).filter(|path| !paths::is_lua(path)) {
            let is_in_level = path.to_ascii_lowercase().ends_with(".wgf.json");
            for spawn in self.lint(path).enemies.clone() {
                let script =
                    unnamed.iter().copied().find(|script| spawn.script_path() == Some(script));
                let Some(file) = files.get(path).or(script).cloned() else { continue };
                let spawn = Some(spawn.at(self.finder.game.enemy_position()));
                match subjects.iter_mut().find(|known| known.spawn == spawn) {
                    Some(known) => known.is_in_level |= is_in_level,
                    None => subjects.push(Subject { file, spawn, is_in_level }),
                }
            }
        }
        subjects
    }
}

impl Subject {
    pub fn script(&self) -> Option<&str> {
        self.spawn.as_ref()?.script_path()
    }

    /// Whether it is a Lua file that no kind or level describes.
    pub fn is_bare_script(&self) -> bool {
        self.spawn == Some(Spawn::script(&self.file))
    }
}
