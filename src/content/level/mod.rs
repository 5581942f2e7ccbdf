//! Level frames, enemy kinds and the description of an enemy that they share.

pub(crate) mod condition;
mod definition;
mod fire;
mod formation;
mod frame;
mod keys;
mod observers;
mod parts;
mod pattern_params;
mod read;
mod spawn;
mod validate;

pub(crate) use definition::Definition;
pub use fire::Fire;
pub(crate) use formation::{Formation, Shape};
pub(crate) use frame::Entry;
pub use frame::Frame;
pub(crate) use keys::{fold, game_fields};
pub(crate) use observers::Observers;
pub(crate) use parts::{Joint, read as read_parts};
pub(crate) use pattern_params::PatternParams;
pub use spawn::Spawn;

/// The folder of the kinds' files.
pub(crate) const KINDS_DIR: &str = "scripts/enemies";
