//! Levels, kinds, entity definitions and manifests.

use std::sync::Arc;

use super::Lint;
use crate::content::PROJECT_FILE;
use crate::content::assets::Cursor;
use crate::content::level::{Definition, Entry, KINDS_DIR};
use crate::content::mods::{Manifest, Section};
use crate::scripting::component::WORLD;
use crate::scripting::runtime::{Resolved, Runtime, kinds};
use crate::scripting::{callback, component, loader};
use crate::types::suggest;
use crate::world::Owner;
use crate::{Error, FileError, Frame, Name, Result, Spawn};

/// The most findings to report, since finding the line of each takes a pass over the file.
const MAX_FINDINGS: usize = 200;

pub(super) fn lint_json(rt: &mut Runtime, path: &Name, lint: &mut Lint) -> Result<()> {
    let mods = Arc::clone(&rt.mods);
    // Its override is checked in its place.
    if mods.source_of(path) != path {
        return Ok(());
    }
    let mut document = rt.config.files.json(path)?;
    mods.complete_layer(path, &mut document);
    let (root, role) = (document.root(), super::role_of(&mods, path));
    let kind = role.strip_prefix(KINDS_DIR).and_then(|rest| rest.strip_prefix('/'));
    match (kind.and_then(|file| file.strip_suffix(".json")), super::inside_mods(rt, role)) {
        _ if path == PROJECT_FILE => lint_project(rt, root, lint),
        _ if role.to_ascii_lowercase().ends_with(".wgf.json") => lint_level(rt, path, lint),
        (Some(kind), _) => lint_kind(rt, role, Some(kind.into()), root, lint),
        (_, Some(rest)) if rest.split('/').skip(1).eq(["manifest.json"]) => {
            lint_manifest(rt, path, root, lint)
        }
        (_, Some(_)) => {
            // A mod's other JSON files are data for its scripts.
            let keys = ["script", "pattern", "components", "observers", "mixins", "health"];
            let whole = mods.read_json(&rt.config.files, role).ok();
            let whole = whole.as_ref().map_or(root, |whole| Cursor::bare(role, whole));
            if keys.iter().all(|key| whole.get(key).is_none()) {
                return Ok(());
            }
            let alias = all_aliases(rt).find(|(_, file)| file == role).map(|(alias, _)| alias);
            lint_kind(rt, role, alias, root, lint)
        }
        // A mod may change the game's own data too.
        (None, None) if mods.layers_of(role) != [role.clone()] && root.get("enemies").is_none() => {
            Ok(())
        }
        (None, None) => lint_level(rt, path, lint),
    }
}

/// Only its kinds, since the builder checks the rest as it reads them.
fn lint_project(rt: &mut Runtime, root: Cursor<'_>, lint: &mut Lint) -> Result<()> {
    for (name, at) in root.optional("kinds", Cursor::fields)?.into_iter().flatten() {
        if let Some(file) =
            kinds::kind_path(rt, name).ok().filter(|file| rt.config.files.is_file(file))
        {
            lint.warnings.push(at.error(format_args!("hides {file}; remove one")));
        }
        if lint_keys(rt, at, &[], lint) {
            offer_trial(
                rt,
                Definition { kind: Some(name.into()), ..Definition::read(at, &[])? },
                at,
                lint,
            )?;
        }
    }
    Ok(())
}

/// Each `namespace:name`, with its file.
fn all_aliases(rt: &Runtime) -> impl Iterator<Item = (Name, Name)> {
    let names = rt.mods.iter().flat_map(|manifest| {
        let names = manifest.section(Section::Aliases).keys();
        names.map(|name| Name::from(format!("{}:{name}", manifest.namespace)))
    });
    names
        .filter_map(|name| rt.mods.json_path(&rt.config.files, &name).ok().map(|file| (name, file)))
}

fn lint_level(rt: &mut Runtime, path: &Name, lint: &mut Lint) -> Result<()> {
    let document = rt.mods.level_layer(&rt.config.files, path)?;
    let root = document.root();
    let has_mixintos = rt.mods.layers_of(super::role_of(&rt.mods, path)).len() > 1;
    let errors = [Frame::game_keys(root).err(), root.optional("name", Cursor::str).err()];
    lint.errors.extend(errors.into_iter().flatten());
    let entries: Vec<_> = root.optional("enemies", Cursor::items)?.into_iter().flatten().collect();
    if entries.is_empty() && !has_mixintos && lint.errors.is_empty() {
        lint.warnings.push(root.get("enemies").unwrap_or(root).error("the level has no enemies"));
    }
    for at in entries {
        if lint.errors.len() >= MAX_FINDINGS {
            return Err(at.error("too many errors; the rest is not checked").into());
        }
        if let Err(error) = lint_entry(rt, at, lint) {
            lint.refuse(path, error);
        }
    }
    Ok(())
}

fn lint_entry(rt: &mut Runtime, at: Cursor<'_>, lint: &mut Lint) -> Result<()> {
    let is_sound = lint_keys(rt, at, &[], lint);
    if !is_sound {
        return Ok(());
    }
    let entry = Entry::read(at)?.definition;
    rt.mods.check_parts(at)?;
    let at_type = at.either("type", "tag")?.unwrap_or(at);
    if let Some(kind) = &entry.kind {
        let file = kinds::kind_path(rt, kind).map_err(|error| at_type.error(error))?;
        if rt.config.files.exists(&file) {
            lint.files.push(file);
        }
    }
    match kinds::resolve(rt, entry)? {
        Resolved::Ours(definition) => offer_trial(rt, definition, at, lint)?,
        Resolved::Games(definition) => {
            let kind = definition.kind.unwrap_or_else(|| "".into());
            if lint.warnings.len() < MAX_FINDINGS {
                super::names::lint_undefined_kind(rt, &kind, |why| at_type.error(why), lint);
            }
        }
    }
    Ok(())
}

pub(super) fn nearest_kind(rt: &Runtime, kind: &str) -> Option<String> {
    let files = rt.config.files.list(KINDS_DIR);
    let aliases: Vec<_> = all_aliases(rt).map(|(alias, _)| alias).collect();
    let on_disk = files.iter().filter_map(|file| file.strip_suffix(".json"));
    let known = rt
        .config
        .kinds
        .keys()
        .chain(&aliases)
        .chain(rt.config.game_kinds.iter().flatten())
        .map(Name::as_str);
    let mut with_namespace = aliases.iter().map(Name::as_str);
    suggest::nearest(kind, on_disk.chain(known))
        .or_else(|| {
            with_namespace.find(|alias| alias.split_once(':').is_some_and(|(_, name)| name == kind))
        })
        .map(String::from)
}

/// Checks each key of an enemy by itself, and tells whether all are sound.
fn lint_keys(rt: &Runtime, at: Cursor<'_>, other_keys: &[&str], lint: &mut Lint) -> bool {
    let before = lint.errors.len();
    lint.errors.extend(Definition::mistakes(at, other_keys));
    if lint.warnings.len() < MAX_FINDINGS {
        lint.warnings.extend(Definition::ignored_keys(at));
        let settings =
            at.get("if_setting").and_then(|tests| tests.fields().ok()).into_iter().flatten();
        let unknown = settings
            .filter_map(|(name, at)| Some(at.error(super::names::undeclared_setting(rt, name)?)));
        lint.warnings.extend(unknown.take(MAX_FINDINGS));
    }
    let axis = at.get("x").or(at.get("y")).filter(|_| at.get("position").is_none());
    if let Some(axis) = axis.filter(|_| lint.warnings.len() < MAX_FINDINGS) {
        lint.warnings.push(axis.error("does not place the enemy; write \"position\": [x, y]"));
    }
    // Only a level gives the path as it is; a kind may use `file(...)` or leave `.lua` out.
    let script = at.get("script").filter(|_| other_keys.is_empty());
    if let Some((at, path)) = script.and_then(|at| Some((at, at.value().as_str()?)))
        && !lint.errors[before..]
            .iter()
            .any(|error| error.key.as_ref().is_some_and(|key| key.ends_with(".script")))
    {
        follow(rt, at, path, lint);
    }
    lint.errors.len() == before
}

/// Notes a file that the value `at` names, or else reports there that it is missing.
fn follow(rt: &Runtime, at: Cursor<'_>, path: &str, lint: &mut Lint) -> bool {
    let files = &rt.config.files;
    let exists = files.exists(path);
    match exists {
        true => lint.files.extend(crate::content::assets::clean_path(path)),
        false => lint.errors.extend(files.lua(path).err().map(|error| at.error(error))),
    }
    exists
}

fn offer_trial(
    rt: &mut Runtime,
    mut definition: Definition,
    at: Cursor<'_>,
    lint: &mut Lint,
) -> Result<()> {
    definition.validate(&rt.config.limits).map_err(|error| at.error(error))?;
    if let Some(name) = &definition.bullet {
        let written = at.get("fire").and_then(|fire| fire.get("kind")).unwrap_or(at);
        super::lint_bullet(rt, name, lint).map_err(|error| match error {
            Error::File(error) if error.line.is_none() => written.error(error).into(),
            other => other,
        })?;
    }
    let is_unused = definition.pattern.is_none() && !definition.pattern_params.is_empty();
    if let Some(params) = at.get("pattern_params").filter(|_| is_unused) {
        lint.warnings.push(params.error("has no effect without a \"pattern\""));
    }
    let script = definition.script.as_ref();
    if definition.has_behaviour() && script.is_none_or(|path| rt.config.files.exists(path)) {
        definition.spawn_time = None;
        lint.enemies.extend(definition.members().next().map(Spawn));
    }
    Ok(())
}

/// `root` is one of the layers of the definition at `path`.
fn lint_kind(
    rt: &mut Runtime,
    path: &Name,
    name: Option<Name>,
    root: Cursor<'_>,
    lint: &mut Lint,
) -> Result<()> {
    if !lint_keys(rt, root, &["mixins"], lint) {
        return Ok(());
    }
    let definition = rt.mods.read_definition(&rt.config.files, path)?;
    if let Some(script) = &definition.script {
        let layers = rt.mods.layers_of(path).iter().rev();
        let mut layers = layers.filter_map(|layer| rt.config.files.json(layer).ok());
        let naming = layers.find(|layer| layer.root().get("script").is_some());
        let at = naming.as_ref().and_then(|layer| layer.root().get("script"));
        follow(rt, at.unwrap_or(root), script, lint);
    }
    let components = definition.lua_components().map(|name| (Section::Components, name));
    let observers = definition.observers.iter().map(|name| (Section::Controllers, &**name));
    let classes =
        components.chain(observers).flat_map(|(section, name)| rt.mods.find(section, name));
    lint.files.extend(classes.filter(|file| rt.config.files.exists(file)).cloned());
    // A mixin is only part of an enemy.
    match name.filter(|name| !name.contains("mixin") && !path.contains("mixin")) {
        Some(name) => offer_trial(rt, Definition { kind: Some(name), ..definition }, root, lint),
        None => Ok(()),
    }
}

fn lint_manifest(rt: &mut Runtime, path: &Name, root: Cursor<'_>, lint: &mut Lint) -> Result<()> {
    let mods = Arc::clone(&rt.mods);
    lint.errors.extend(mods.problems.iter().filter(|error| error.file == *path).cloned());
    let ignored = Manifest::ignored_keys(root).into_iter();
    // A near miss of a key is an error already.
    let is_refused = |warning: &FileError| {
        mods.broken.values().any(|error| (&error.file, &error.key) == (path, &warning.key))
    };
    lint.warnings.extend(ignored.filter(|warning| !is_refused(warning)));
    let Some(manifest) = mods.iter().find(|manifest| manifest.path() == **path) else {
        let known = mods.broken.values().find(|error| error.file == *path).cloned();
        return Err(known.unwrap_or_else(|| FileError::new(path, "its mod is not loaded")).into());
    };
    lint.files.extend(manifest.init_script.clone().filter(|file| rt.config.files.exists(file)));
    lint.files.extend(mods.changing_files(&rt.config.files, manifest));
    for section in Section::ALL {
        for (name, file) in manifest.section(section) {
            let at = root.get(section.key()).and_then(|at| at.get(name)).unwrap_or(root);
            let file = match section {
                Section::Aliases => mods.json_path(&rt.config.files, file)?,
                _ => file.clone(),
            };
            // Renderers run on clients.
            let is_class = !matches!(section, Section::Aliases | Section::Renderers);
            if follow(rt, at, &file, lint) && is_class {
                let world = loader::group_vm(rt, &WORLD.into())?;
                let loaded = rt.enter(world, |cx| {
                    callback::run_as(cx, Owner::Host, "lint", |cx| {
                        component::class_in(cx, &file).map(drop)
                    })
                });
                loaded.unwrap_or_else(|fault| lint.refuse(&file, fault));
            }
        }
    }
    Ok(())
}
