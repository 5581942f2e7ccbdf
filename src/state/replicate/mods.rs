//! The mods that a replica's renderers come from.

use crate::content::assets::clean_path;
use crate::{ModInfo, Name, Replica, Result};

impl Replica {
    /// As [`ScriptHost::mods`](crate::ScriptHost::mods), for this client's own assets.
    pub fn mods(&self) -> Vec<ModInfo> {
        self.rt.mods.describe()
    }

    /// The same as a host's [`content_digest`](crate::ScriptHost::content_digest) for the same files and mods.
    ///
    /// # Errors
    ///
    /// As that method.
    pub fn content_digest(&self) -> Result<u64> {
        Ok(self.rt.mods.content_digest(&self.rt.config.files)?)
    }

    /// As [`ScriptHost::resolve_path`](crate::ScriptHost::resolve_path).
    ///
    /// # Errors
    ///
    /// As that method.
    pub fn resolve_path(&self, path: &str) -> Result<Name> {
        Ok(self.rt.mods.source_of(&clean_path(path)?).clone())
    }
}
