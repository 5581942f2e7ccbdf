//! The mods in use, and the files that they add up to.

use super::ScriptHost;
use crate::content::assets::clean_path;
use crate::{ModInfo, Name, Result};

impl ScriptHost {
    /// The mods in use, in the order in which they start and apply. Broken and
    /// [disabled](crate::HostBuilder::disable_mods) ones are left out.
    pub fn mods(&self) -> Vec<ModInfo> {
        self.rt.mods.describe()
    }

    /// A digest of the mods' order and of the game's files, for a lobby to compare before play. It is
    /// the same on every platform, and whatever the host has run.
    ///
    /// It reads every `.lua` and `.wgf.json` file, the JSON and XML under `scripts` and in the mods, and
    /// any such file that a mod changes. Line endings, hidden names, folders called `target` outside
    /// those, and mods that are not in use do not count.
    ///
    /// # Errors
    ///
    /// [`Error::File`](crate::Error::File) if the assets have over a million names or are over 32
    /// folders deep, as when links form a cycle.
    pub fn content_digest(&self) -> Result<u64> {
        Ok(self.rt.mods.content_digest(&self.rt.config.files)?)
    }

    /// The file to read for `path`: a mod's override of it, or else itself. The host does this for its
    /// own files; a game calls it so that mods can override its pictures and sounds too.
    ///
    /// # Errors
    ///
    /// [`Error::File`](crate::Error::File) if the path leads outside the asset root.
    pub fn resolve_path(&self, path: &str) -> Result<Name> {
        Ok(self.rt.mods.source_of(&clean_path(path)?).clone())
    }
}
