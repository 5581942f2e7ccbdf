//! Finds the definitions of enemy kinds.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Config, Runtime};
use crate::content::assets::clean_path;
use crate::content::level::Definition;
use crate::content::mods::Mods;
use crate::{Error, FileError, Json, Name, Result, types::suggest};

pub(crate) const KINDS_DIR: &str = "scripts/enemies";

/// Scripts can ask for kinds that do not exist without end.
const MAX_MISSES: usize = 1024;

/// The kinds that have been looked for on disk, and what was found.
#[derive(Default)]
pub(crate) struct Kinds {
    found: FxHashMap<Name, Option<Arc<Definition>>>,
    misses: usize,
    /// The files that scripts have read with `load_json`.
    resources: FxHashMap<Name, Json>,
}

/// A definition with its kind's defaults filled in.
pub(crate) enum Resolved {
    Ours(Definition),
    /// Nothing says how it behaves, so the game spawns it.
    Games(Definition),
}

impl Runtime {
    pub fn resolve(&mut self, definition: Definition) -> Result<Resolved> {
        Ok(match self.kind_of(&definition)? {
            Some(kind) => Resolved::Ours(definition.over(&kind)),
            None if definition.has_behaviour() => Resolved::Ours(definition),
            None => Resolved::Games(definition),
        })
    }

    /// Forgets every definition and manifest, once the JSON file at `path` has proved to be sound.
    pub fn reload_definitions(&mut self, path: &Name) -> Result<()> {
        let files = &self.config.files;
        files.json(path)?;
        let mods = Mods::discover(files, &self.config.mods_dir);
        if let Some(error) = mods.broken.values().find(|error| error.file == *path) {
            return Err(error.clone().into());
        }
        let in_use = self.kinds.found.iter().filter(|(_, kind)| kind.is_some());
        for (name, _) in in_use {
            mods.read_definition(files, &self.kind_path(name)?)?;
        }
        (self.mods, self.kinds) = (Arc::new(mods), Kinds::default());
        Ok(())
    }

    /// The JSON file that an alias or a path stands for.
    pub fn json_file(&mut self, uri: &str) -> Result<Json> {
        let path = self.mods.json_path(&self.config.files, uri)?;
        if let Some(json) = self.kinds.resources.get(&path) {
            return Ok(json.clone());
        }
        let json = Json::from(self.parse_once(&path, |config| {
            Ok(crate::content::mods::read_json(&config.files, &path)?)
        })?);
        if self.kinds.resources.len() < MAX_MISSES {
            self.kinds.resources.insert(path, json.clone());
        }
        Ok(json)
    }

    /// The error for a kind that had to be defined and is not.
    pub fn unknown_kind(&self, kind: &str) -> Error {
        let files = self.config.files.list(KINDS_DIR);
        let on_disk = files.iter().filter_map(|file| file.strip_suffix(".json"));
        let hint = suggest::hint(kind, on_disk.chain(self.config.kinds.keys().map(|name| &**name)));
        let reason = format!("no such file, and no kind {kind:?} is registered{hint}");
        FileError::new(format!("{KINDS_DIR}/{kind}.json"), reason).into()
    }

    pub fn kind_path(&self, name: &str) -> Result<Name> {
        if name.contains(':') {
            return Ok(self.mods.json_path(&self.config.files, name)?);
        }
        let path = Name::from(format!("{KINDS_DIR}/{name}.json"));
        // Each spelling of one path would be another kind.
        match clean_path(&path)? == path {
            true => Ok(path),
            false => Err(Error::invalid(
                format!("kind {name:?}"),
                "its name must be a plain path, with no `..` or `\\`",
            )),
        }
    }

    /// Whether the host spawns an enemy that has been resolved already.
    pub fn is_ours(&mut self, definition: &Definition) -> Result<bool> {
        Ok(definition.has_behaviour() || self.kind_of(definition)?.is_some())
    }

    fn kind_of(&mut self, definition: &Definition) -> Result<Option<Arc<Definition>>> {
        definition.kind.as_ref().map_or(Ok(None), |name| self.kind(name))
    }

    pub fn kind(&mut self, name: &Name) -> Result<Option<Arc<Definition>>> {
        if let Some(kind) = self.config.kinds.get(name) {
            return Ok(Some(Arc::clone(kind)));
        }
        if let Some(known) = self.kinds.found.get(name) {
            return Ok(known.clone());
        }
        let (path, mods) = (self.kind_path(name)?, Arc::clone(&self.mods));
        let read = |config: &Config| Ok(Arc::new(mods.read_definition(&config.files, &path)?));
        let is_defined = name.contains(':') || self.config.files.exists(&path);
        let kind = is_defined.then(|| self.parse_once(&path, read)).transpose()?;
        self.kinds.misses += usize::from(kind.is_none());
        if kind.is_some() || self.kinds.misses <= MAX_MISSES {
            self.kinds.found.insert(name.clone(), kind.clone());
        }
        Ok(kind)
    }
}
