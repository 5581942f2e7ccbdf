//! Reads the game's files: assets, levels and mods.

pub(crate) mod assets;
pub(crate) mod bullets;
pub(crate) mod level;
pub(crate) mod mods;

/// The name of the [project file](crate::manual::project), which is at the asset root.
pub const PROJECT_FILE: &str = "script-host.json";
