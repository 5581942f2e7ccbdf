//! Enemy behaviour for Rust games: bosses run Lua, crowds run native patterns, and one
//! [`ScriptHost`] ticks both.
//!
//! The host has no ECS, renderer or network code. The game owns the loop: it passes in its
//! [`Player`]s and hits, calls [`tick`](ScriptHost::tick), and drains [`Event`]s.
//!
//! ```
//! use script_host::{Action, Event, PatternMovement, Player, ScriptHost, Spawn};
//!
//! let mut host = ScriptHost::builder().asset_dir(".").build()?;
//! host.set_players([Player::new(0, [100.0, 300.0])]);
//!
//! let boss = host.spawn(Spawn::script("scripts/enemies/boss_crab.lua").at([700.0, 300.0]))?;
//! let drift = PatternMovement::straight([-1.0, 0.0], 120.0);
//! let fish = host.spawn(Spawn::pattern(drift).at([800.0, 200.0]))?;
//!
//! host.tick(1.0 / 60.0);
//! host.hit(boss, 100.0, 0)?;
//!
//! let mut score = 0;
//! for event in host.drain_events() {
//!     match event {
//!         Event::Action { action: Action::AddScore { points, .. }, .. } => score += points,
//!         Event::Fault(fault) => eprintln!("{fault}"),
//!         _ => {}
//!     }
//! }
//! assert_eq!(score, 5000);
//! assert_eq!(host.state(fish).map(|state| state.position.x), Some(798.0));
//! # Ok::<(), script_host::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Set up files, limits and your own Lua functions | [`HostBuilder`], [`Assets`], [`Signature`] |
//! | Describe the game to its tools, or give it its own command | [`HostBuilder::read_project`], and `cli` with that feature |
//! | Choose mods, list them, or compare files in a lobby | [`HostBuilder::mod_order`], [`ModInfo`], [`ScriptHost::content_digest`] |
//! | Spawn one enemy, or a level of them | [`Spawn`], [`Frame`] |
//! | Learn what happened | [`Event`], [`Action`], [`Fault`] |
//! | Draw bullets, fire the players' shots, or bomb | [`Bullets`], [`Volley`], [`Selector`] |
//! | Go back in time, or play a game again | [`Checkpoint`], [`Recording`], [`Replay`] |
//! | Move enemies without a host | [`PatternMovement`], [`PatternBatch`] |
//! | Test enemies without a game | [`sim`] |
//! | Print what a script wrote | [`text`] |
//!
//! Units are pixels, seconds and degrees. Start with the [manual].

#![deny(clippy::unwrap_used, clippy::panic, clippy::todo)]

#[cfg(not(feature = "lua54"))]
compile_error!("script-host needs a Lua back end: turn on its `lua54` feature");

mod bullet;
#[cfg(feature = "cli")]
pub mod cli;
mod content;

mod host;
mod pattern;
mod scripting;
mod state;
mod tools;
mod types;
mod vm;
mod world;

pub use bullet::{Bullet, BulletKind, Bullets, KindIndex, Selector, Volley};
pub use content::PROJECT_FILE;
pub use content::assets::{Assets, DirAssets, MemoryAssets};
pub use content::level::{Fire, Frame, Spawn};
pub use content::mods::ModInfo;
pub use glam;
pub use host::{Bookmark, Checkpoint, HostBuilder, Replay, ScriptHost, sim};
pub use mlua;
pub use pattern::{ParsePatternError, PatternBatch, PatternKey, PatternKind, PatternMovement};
pub use scripting::api::{Answer, ParamType, Queries, Query, Signature};
pub use scripting::stats::{ScriptStats, Stats};
pub use serde_json;
pub use state::recording::{Difference, Recording};
pub use state::replicate::{Delta, Replica, Snapshot};
pub use state::save::Save;
pub use tools::lint::Lint;
pub use types::bullet::{BulletId, BulletInfo, Team};
pub use types::entity::{EntityId, HitOutcome, Info, Phase, State};
pub use types::error::{Error, FileError, Result};
pub use types::event::{Action, Event, FrameId, LogLevel, PhaseEnd, StageId};
pub use types::fault::{Fault, FaultKind};
pub use types::json::Json;
pub use types::name::Name;
pub use types::player::Player;
pub use types::text;
pub use world::Events;

#[cfg(any(doc, doctest))]
#[doc = include_str!(concat!(env!("OUT_DIR"), "/README.md"))]
pub mod manual {
    include!(concat!(env!("OUT_DIR"), "/manual.rs"));
}
