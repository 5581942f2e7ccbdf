//! Finds the definitions of enemy kinds.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Config, Cx, Runtime};
use crate::content::assets::clean_path;
use crate::content::level::{Definition, KINDS_DIR};
use crate::content::mods::Mods;
use crate::types::digest::Digest;
use crate::types::suggest;
use crate::{Error, FileError, Frame, Json, Name, Result};

/// The most missing kinds, and the most JSON files, to cache. Scripts can ask for any number.
const MAX_MISSES: usize = 1024;

/// The kinds that have been looked for on disk, and what was found.
#[derive(Default)]
pub(crate) struct Kinds {
    found: FxHashMap<Name, Option<Arc<Definition>>>,
    misses: usize,
    /// The files that scripts have read with `load_json`.
    resources: FxHashMap<Name, (Json, u64)>,
    /// The level files that scripts have started.
    frames: FxHashMap<Name, Frame>,
    pub bullets: super::bullet_kinds::Cache,
}

/// A definition with its kind's defaults filled in.
pub(crate) enum Resolved {
    Ours(Definition),
    /// Nothing says how it behaves, so the game spawns it.
    Games(Definition),
}

pub(crate) fn resolve(rt: &mut Runtime, definition: Definition) -> Result<Resolved> {
    Ok(match kind_of(rt, &definition)? {
        Some(kind) => Resolved::Ours(definition.over(&kind)),
        None if definition.has_behaviour() => Resolved::Ours(definition),
        None => Resolved::Games(definition),
    })
}

/// Notes, for `lint`, the line at which a script first asks for a kind that is left to the game.
pub(crate) fn note_undefined(cx: &mut Cx<'_>, definition: &Definition) {
    const MAX_NOTED: usize = 64;
    let is_new = |kind: &&Name| {
        cx.rt.undefined_kinds.len() < MAX_NOTED && !cx.rt.undefined_kinds.contains_key(*kind)
    };
    if let Some(kind) = definition.kind.as_ref().filter(is_new) {
        let place = cx.call_lines().into_iter().next();
        cx.rt.undefined_kinds.extend(place.map(|place| (kind.clone(), place)));
    }
}

/// Forgets every definition and manifest, once the JSON file at `path` has proved to be sound.
pub(crate) fn reload_definitions(rt: &mut Runtime, path: Option<&Name>) -> Result<()> {
    let files = &rt.config.files;
    path.map(|path| files.json(path)).transpose()?;
    let mods = rt.config.discover_mods();
    if let Some(error) = mods.broken.values().find(|error| Some(&error.file) == path) {
        return Err(error.clone().into());
    }
    let in_use = rt.kinds.found.iter().filter(|(_, kind)| kind.is_some());
    for (name, _) in in_use {
        mods.read_definition(files, &kind_path(rt, name)?)?;
    }
    adopt_mods(rt, Arc::new(mods));
    Ok(())
}

/// Changes the mods, and forgets the definitions that were read with the old ones.
pub(crate) fn adopt_mods(rt: &mut Runtime, mods: Arc<Mods>) {
    (rt.mods, rt.kinds) =
        (mods, Kinds { bullets: rt.kinds.bullets.files_only(), ..Kinds::default() });
}

/// The JSON file at a cleaned path, with its digest.
pub(crate) fn json_file(rt: &mut Runtime, path: &Name) -> Result<(Json, u64)> {
    if let Some(json) = rt.kinds.resources.get(path) {
        return Ok(json.clone());
    }
    let mods = Arc::clone(&rt.mods);
    let read = |config: &Config| Ok(mods.read_json(&config.files, path)?);
    let json = Json::from(rt.parse_once(path, read)?);
    let json = (json.clone(), Digest::of(&json));
    if rt.kinds.resources.len() < MAX_MISSES {
        rt.kinds.resources.insert(path.clone(), json.clone());
    }
    Ok(json)
}

/// The level file at a cleaned path.
pub(crate) fn frame(rt: &mut Runtime, path: &Name) -> Result<Frame> {
    if let Some(frame) = rt.kinds.frames.get(path) {
        return Ok(frame.clone());
    }
    let mods = Arc::clone(&rt.mods);
    let frame = rt.parse_once(path, |config| Ok(mods.read_frame(&config.files, path)?))?;
    if rt.kinds.frames.len() < MAX_MISSES {
        rt.kinds.frames.insert(path.clone(), frame.clone());
    }
    Ok(frame)
}

/// The error for a kind that had to be defined and is not.
pub(crate) fn unknown_kind(rt: &Runtime, kind: &str) -> Error {
    let files = rt.config.files.list(KINDS_DIR);
    let on_disk = files.iter().filter_map(|file| file.strip_suffix(".json"));
    let hint = suggest::hint(kind, on_disk.chain(rt.config.kinds.keys().map(|name| &**name)));
    let reason = format!("no such file, and no kind {kind:?} is registered{hint}");
    FileError::new(format!("{KINDS_DIR}/{kind}.json"), reason).into()
}

pub(crate) fn kind_path(rt: &Runtime, name: &str) -> Result<Name> {
    if name.contains(':') {
        return Ok(rt.mods.json_path(&rt.config.files, name)?);
    }
    let path = Name::from(format!("{KINDS_DIR}/{name}.json"));
    // Each spelling of one path would be another kind.
    if clean_path(&path)? != path {
        let reason = "its name must be a plain path, with no `..` or `\\`";
        return Err(Error::invalid(format!("kind {name:?}"), reason));
    }
    Ok(path)
}

/// Whether the host spawns an enemy that has been resolved already.
pub(crate) fn is_ours(rt: &mut Runtime, definition: &Definition) -> Result<bool> {
    Ok(definition.has_behaviour() || kind_of(rt, definition)?.is_some())
}

fn kind_of(rt: &mut Runtime, definition: &Definition) -> Result<Option<Arc<Definition>>> {
    definition.kind.as_ref().map_or(Ok(None), |name| find_kind(rt, name))
}

pub(crate) fn find_kind(rt: &mut Runtime, name: &Name) -> Result<Option<Arc<Definition>>> {
    if let Some(kind) = rt.config.kinds.get(name) {
        return Ok(Some(Arc::clone(kind)));
    }
    if let Some(known) = rt.kinds.found.get(name) {
        return Ok(known.clone());
    }
    let (path, mods) = (kind_path(rt, name)?, Arc::clone(&rt.mods));
    let read = |config: &Config| Ok(Arc::new(mods.read_definition(&config.files, &path)?));
    let is_defined = name.contains(':') || rt.config.files.exists(&path);
    let kind = is_defined.then(|| rt.parse_once(&path, read)).transpose()?;
    rt.kinds.misses += usize::from(kind.is_none());
    if kind.is_some() || rt.kinds.misses <= MAX_MISSES {
        rt.kinds.found.insert(name.clone(), kind.clone());
    }
    Ok(kind)
}
