//! Reads the game's files: assets, levels and mods.

pub(crate) mod assets;
pub(crate) mod bullets;
pub(crate) mod level;
pub(crate) mod mods;
