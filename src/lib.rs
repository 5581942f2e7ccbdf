//! Enemy behaviour for Rust games.

#![deny(clippy::unwrap_used, clippy::panic, clippy::todo)]

#[cfg(not(feature = "lua54"))]
compile_error!("script-host needs a Lua back end: turn on its `lua54` feature");

mod api;
mod assets;
mod bridge;
mod entity;
mod error;
mod event;
mod fault;
mod host;
mod json;
mod level;
mod lifecycle;
mod limits;
mod name;
mod pattern;
mod player;
mod runtime;
mod sandbox;
mod script;
pub mod sim;
mod suggest;
mod vm;
mod world;

pub use api::{ParamType, Queries, Query, Signature};
pub use assets::{Assets, DirAssets, MemoryAssets};
pub use entity::{EntityId, HitOutcome, Info, State};
pub use error::{Error, FileError, Result};
pub use event::{Action, Event, FrameId, LogLevel};
pub use fault::{Fault, FaultKind};
pub use host::{HostBuilder, ScriptHost};
pub use json::Json;
pub use level::{Fire, Frame, Spawn};
pub use name::Name;
pub use pattern::{ParsePatternError, PatternBatch, PatternKey, PatternKind, PatternMovement};
pub use player::Player;
pub use world::Events;
pub use {glam, mlua, serde_json};
