//! The state of one host, as native functions and tick stages see it.

mod config;
mod kinds;
mod realms;
mod reserve;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use config::{Config, Global, VmHook};
pub(crate) use kinds::{KINDS_DIR, Resolved};
pub(crate) use realms::{LoadedFile, Realm, Realms};

use crate::assets::Spellings;
use crate::bridge::Actors;
use crate::component::Components;
use crate::mods::Mods;
use crate::task::Tasks;
use crate::vm::Chunk;
use crate::world::World;
use crate::{Error, FileError, Name, Result};

pub(crate) struct Runtime {
    pub config: Arc<Config>,
    pub world: World,
    pub realms: Realms,
    pub actors: Actors,
    pub tasks: Tasks,
    pub profile: crate::stats::Profile,
    pub components: Components,
    pub mods: Arc<Mods>,
    /// Whether it comes from a save.
    pub is_restored: bool,
    /// The hook, phase or task in which the failure that is unwinding began.
    pub failed_in: Option<Name>,
    pub kinds: kinds::Kinds,
    /// Each file is compiled once, and its bytecode is loaded into every VM that needs it.
    pub chunks: FxHashMap<Name, Chunk>,
    /// Why files failed to parse, so that no script can have one parsed again and again. It is
    /// forgotten whenever the game itself asks for a file.
    pub broken: FxHashMap<Name, Error>,
    pub spellings: Spellings,
    /// The likely mistakes that scripts have been seen to make, for `lint`.
    pub warnings: Vec<FileError>,
}

impl Runtime {
    pub fn new(config: Arc<Config>) -> Self {
        Self {
            world: World::new(config.seed),
            realms: Realms::default(),
            actors: Actors::default(),
            components: Components::default(),
            mods: Arc::new(Mods::discover(&config.files, &config.mods_dir)),
            is_restored: false,
            failed_in: None,
            profile: Default::default(),
            tasks: Tasks::default(),
            kinds: kinds::Kinds::default(),
            chunks: FxHashMap::default(),
            broken: FxHashMap::default(),
            spellings: Spellings::default(),
            warnings: Vec::new(),
            config,
        }
    }

    pub fn warn(&mut self, warning: FileError) {
        const MAX_WARNINGS: usize = 64;
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Runs `parse`, unless it has failed on the file at `path` before.
    pub fn parse_once<T>(
        &mut self,
        path: &Name,
        parse: impl FnOnce(&Config) -> Result<T>,
    ) -> Result<T> {
        const MAX_REMEMBERED: usize = 1024;
        if let Some(error) = self.broken.get(path) {
            return Err(error.clone());
        }
        parse(&self.config).inspect_err(|error| {
            if self.broken.len() < MAX_REMEMBERED {
                self.broken.insert(path.clone(), error.clone());
            }
        })
    }
}
