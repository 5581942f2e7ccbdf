//! The globals that a file reads and nobody defines.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::survey::Survey;
use crate::content::assets::lua_tokens;
use crate::scripting::component::WORLD;
use crate::scripting::runtime::Runtime;
use crate::scripting::{callback, loader};
use crate::tools::lint::{CALLBACKS, NEVER_DEFINED, Use, Uses, is_typo};
use crate::types::suggest;
use crate::vm::GlobalUsage;
use crate::{FileError, Lint, Name};

/// The most findings in one file, since each takes a pass over it.
const MAX_FINDINGS: usize = 64;

/// Any of a project's scripts may define a global for another, by `require` or as a patch.
#[derive(Default)]
pub struct Globals {
    /// What they all assign. It is gathered when a file first needs more than the host's and its own.
    project: Option<GlobalUsage>,
}

impl Globals {
    pub fn lint(&mut self, survey: &mut Survey<'_>, path: &str) -> Lint {
        let GlobalUsage { mut read, assigned, .. } = usage(survey.host.runtime(), path);
        let rt = survey.host.runtime();
        read.retain(|name, _| !is_provided(rt, name));
        let own = BTreeMap::from_iter(read.extract_if(.., |name, _| assigned.contains(name)));
        let mut lint = Lint { warnings: wrapped_in_vain(rt, path, &own), ..Lint::default() };
        if read.is_empty() {
            return lint;
        }
        let project = self.project.get_or_insert_with(|| of_project(survey));
        let rt = survey.host.runtime();
        let source = rt.config.files.lua(path).unwrap_or_default();
        let words = Vec::from_iter(lua_tokens(&source).map(|token| token.text));
        let uses = Uses::of(&words);
        for (name, &line) in
            read.iter().filter(|(name, _)| !project.assigned.contains(*name)).take(MAX_FINDINGS)
        {
            let defined = assigned.iter().chain(&project.assigned).map(String::as_str);
            let hint = callback::hint_for_nil(rt, "global", name, defined);
            // With no project file, it may be one of the game's own.
            let is_sure =
                is_typo(rt, name) || (rt.config.has_project_file() && !project.is_dynamic);
            let findings = if is_sure && uses.is(name, Use::Called) {
                &mut lint.errors
            } else {
                &mut lint.warnings
            };
            findings.push(FileError {
                line: Some(line),
                ..FileError::new(path, format!("`{name}{NEVER_DEFINED}{hint}"))
            });
        }
        lint
    }
}

/// Warns if the file is a patch that keeps the old value of one of these globals, which none of its targets has.
fn wrapped_in_vain(
    rt: &mut Runtime,
    path: &str,
    globals: &BTreeMap<String, u32>,
) -> Vec<FileError> {
    let (mods, path) = (Arc::clone(&rt.mods), Name::from(path));
    let Some(target) = mods.targets_of(&path).find(|target| *mods.source_of(target) != path) else {
        return Vec::new();
    };
    let others = mods
        .targets_of(&path)
        .flat_map(|target| mods.layers_of(target))
        .filter(|layer| **layer != path);
    let known = BTreeSet::from_iter(others.flat_map(|layer| usage(rt, layer).assigned));
    let source = rt.config.files.lua(&path).unwrap_or_default();
    let words = Vec::from_iter(lua_tokens(&source).map(|token| token.text));
    let is_wrapped = |name: &str| {
        let place =
            |before: &[u8]| words.windows(2).position(|pair| pair == [before, name.as_bytes()]);
        place(b"=").zip(place(b"function")).is_some_and(|(kept, defined)| kept < defined)
    };
    // A patch may wrap a callback whether or not its target has one.
    let missing = globals
        .iter()
        .filter(|(name, _)| !known.contains(*name) && !CALLBACKS.contains(&name.as_str()));
    let warn = |(name, &line): (&String, _)| {
        let hint = suggest::hint(name, known.iter().map(String::as_str));
        FileError {
            line: Some(line),
            ..FileError::new(&path, format!("{target} has no global `{name}` to wrap{hint}"))
        }
    };
    missing.take(MAX_FINDINGS).filter(|(name, _)| is_wrapped(name)).map(warn).collect()
}

/// Empty for a file that does not compile.
fn usage(rt: &mut Runtime, path: &str) -> GlobalUsage {
    loader::compile_alone(rt, &path.into()).map(|chunk| chunk.global_usage()).unwrap_or_default()
}

fn of_project(survey: &mut Survey<'_>) -> GlobalUsage {
    let mut all = GlobalUsage::default();
    for path in survey.scripts() {
        let mut own = usage(survey.host.runtime(), &path);
        all.assigned.append(&mut own.assigned);
        all.is_dynamic |= own.is_dynamic;
    }
    all
}

/// Whether Lua, the host, the game or a mod's init script gives scripts this name.
fn is_provided(rt: &mut Runtime, name: &str) -> bool {
    let in_new_vm = |rt: &mut Runtime| {
        let vm = loader::group_vm(rt, &WORLD.into());
        vm.is_ok_and(|vm| rt.enter(vm, |cx| cx.scope(|cx| !cx.get(cx.globals(), name).is_nil())))
    };
    name == "_G"
        || rt.config.globals.contains_key(name)
        || rt.mods.get(name).is_some()
        || in_new_vm(rt)
}
