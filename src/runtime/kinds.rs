//! Finds the definitions of enemy kinds.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Config, Runtime};
use crate::assets::clean_path;
use crate::level::Definition;
use crate::{Error, Name, Result};

/// Scripts can ask for kinds that do not exist without end.
const MAX_MISSES: usize = 1024;

/// The kinds that have been looked for on disk, and what was found.
#[derive(Default)]
pub(crate) struct Kinds {
    found: FxHashMap<Name, Option<Arc<Definition>>>,
    misses: usize,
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

    /// Forgets every definition, once the JSON file at `path` has proved to be readable.
    pub fn reload_definitions(&mut self, path: &Name) -> Result<()> {
        let document = self.config.files.json(path)?;
        if self.kinds.found.keys().any(|name| *path == *kind_path(name)) {
            Definition::from_kind_file(&document)?;
        }
        self.kinds = Kinds::default();
        Ok(())
    }

    /// Whether the host spawns an enemy that has been resolved already.
    pub fn is_ours(&mut self, definition: &Definition) -> Result<bool> {
        Ok(definition.has_behaviour() || self.kind_of(definition)?.is_some())
    }

    fn kind_of(&mut self, definition: &Definition) -> Result<Option<Arc<Definition>>> {
        definition.kind.as_ref().map_or(Ok(None), |name| self.kind(name))
    }

    fn kind(&mut self, name: &Name) -> Result<Option<Arc<Definition>>> {
        if let Some(kind) = self.config.kinds.get(name) {
            return Ok(Some(Arc::clone(kind)));
        }
        if let Some(known) = self.kinds.found.get(name) {
            return Ok(known.clone());
        }
        let path = Name::from(kind_path(name));
        // Each spelling of one path would be another kind.
        if clean_path(&path)? != path {
            return Err(Error::invalid(
                format!("kind {name:?}"),
                "its name must be a plain path, with no `..` or `\\`",
            ));
        }
        let read =
            |config: &Config| Ok(Arc::new(Definition::from_kind_file(&config.files.json(&path)?)?));
        let kind =
            self.config.files.exists(&path).then(|| self.parse_once(&path, read)).transpose()?;
        self.kinds.misses += usize::from(kind.is_none());
        if kind.is_some() || self.kinds.misses <= MAX_MISSES {
            self.kinds.found.insert(name.clone(), kind.clone());
        }
        Ok(kind)
    }
}

pub(crate) fn kind_path(name: &str) -> String {
    format!("scripts/enemies/{name}.json")
}
