//! Enemy behaviour for Rust games.

#![deny(clippy::unwrap_used, clippy::panic, clippy::todo)]

mod assets;
mod entity;
mod error;
mod event;
mod json;
mod level;
mod limits;
mod name;
mod pattern;
mod player;
mod suggest;

pub use assets::{Assets, DirAssets, MemoryAssets};
pub use entity::{EntityId, Info, State};
pub use error::{Error, FileError, Result};
pub use event::{Action, Event, FrameId, LogLevel};
pub use fault::{Fault, FaultKind};
pub use json::Json;
pub use level::{Fire, Frame, Spawn};
pub use name::Name;
pub use pattern::{ParsePatternError, PatternBatch, PatternKey, PatternKind, PatternMovement};
pub use player::Player;
pub use {glam, mlua, serde_json};

mod fault;
