//! What a game is told of each mod.

use super::{Manifest, Mods};
use crate::Name;

/// A mod that is in use, from [`ScriptHost::mods`](crate::ScriptHost::mods).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModInfo {
    /// What its names start with: its `info.namespace`, or else its folder's name.
    pub namespace: Name,
    /// Its `info.name`, for people to read.
    pub name: Option<String>,
    /// Its `info.version`, as a full semantic version such as `1.2.0`.
    pub version: Option<String>,
    /// Its folder, from the asset root.
    pub folder: Name,
    /// The namespaces of the mods that it depends on.
    pub dependencies: Vec<Name>,
}

impl Mods {
    pub fn describe(&self) -> Vec<ModInfo> {
        let describe = |manifest: &Manifest| ModInfo {
            namespace: manifest.namespace.clone(),
            name: manifest.name.clone(),
            version: manifest.version.as_ref().map(ToString::to_string),
            folder: manifest.folder.clone(),
            dependencies: manifest.needs().cloned().collect(),
        };
        self.iter().map(describe).collect()
    }
}
