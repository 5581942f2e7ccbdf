//! The state of one host, as native functions and tick stages see it.

mod config;
mod kinds;
mod realms;
mod reserve;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use config::{Config, Global, VmHook};
pub(crate) use kinds::{Resolved, kind_path};
pub(crate) use realms::{LoadedFile, Realm, Realms};

use crate::Name;
use crate::bridge::Actors;
use crate::task::Tasks;
use crate::vm::Chunk;
use crate::world::World;

pub(crate) struct Runtime {
    pub config: Arc<Config>,
    pub world: World,
    pub realms: Realms,
    pub actors: Actors,
    pub tasks: Tasks,
    pub kinds: kinds::Kinds,
    /// Each file is compiled once, and its bytecode is loaded into every VM that needs it.
    pub chunks: FxHashMap<Name, Chunk>,
}

impl Runtime {
    pub fn new(config: Arc<Config>) -> Self {
        Self {
            world: World::new(config.seed),
            realms: Realms::default(),
            actors: Actors::default(),
            tasks: Tasks::default(),
            kinds: kinds::Kinds::default(),
            chunks: FxHashMap::default(),
            config,
        }
    }
}
