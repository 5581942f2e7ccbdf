//! The state of one host, as native functions and tick stages see it.

pub(crate) mod bullet_kinds;
mod config;
pub(crate) mod kinds;
mod vms;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use config::{Config, GameField, Global, VmHook};
pub(crate) use kinds::Resolved;
use rustc_hash::FxHashMap;
pub(crate) use vms::{VmState, Vms, VmsCheckpoint};

use crate::bullet::Settings;
use crate::content::assets::Spellings;
use crate::content::mods::Mods;
use crate::scripting::component::{Dispatcher, Hooks};
use crate::scripting::graph::Pristine;
use crate::scripting::lifecycle::UpdateOrder;
use crate::types::name::Interner;
use crate::vm::{self, Chunk};
use crate::world::World;
use crate::{Bullets, Error, FileError, Name, Result};

/// What a native function gets: its Lua stack frame, and the runtime as `rt`.
pub(crate) type Cx<'a> = vm::Cx<'a, Runtime>;

/// Makes a [`vm::Native`] from a `fn(&mut Cx) -> Outcome`. It costs a VM no memory.
macro_rules! native {
    ($body:expr) => {{
        struct Body;
        impl $crate::vm::NativeFn for Body {
            type Context = $crate::scripting::runtime::Runtime;

            #[inline(always)]
            fn run(cx: &mut $crate::scripting::runtime::Cx<'_>) -> $crate::vm::Outcome {
                let body: fn(&mut $crate::scripting::runtime::Cx<'_>) -> $crate::vm::Outcome =
                    $body;
                body(cx)
            }
        }
        $crate::vm::Native::of::<Body>()
    }};
}
pub(crate) use native;

pub(crate) struct Runtime {
    pub config: Arc<Config>,
    pub world: World,
    pub vms: Vms,
    /// The state of the selected VM, which is the running one while any is.
    pub vm: Box<VmState>,
    pub update_order: UpdateOrder,
    pub dispatcher: Dispatcher,
    pub hooks: Hooks,
    pub names: Interner,
    pub profile: crate::scripting::stats::Profile,

    pub mods: Arc<Mods>,
    /// Whether it comes from a save.
    pub is_restored: bool,
    /// The hook, phase or task in which the failure that is unwinding began.
    pub failed_in: Option<Name>,
    /// Present while a stage runs again up to where it was.
    pub catch_up: Option<Box<crate::scripting::stage::CatchUp>>,
    pub kinds: kinds::Kinds,
    /// Each file is compiled once, and its bytecode is loaded into every VM that needs it.
    pub chunks: FxHashMap<Name, Chunk>,
    /// Why files failed to parse, so that no script can have one parsed again and again. It is
    /// forgotten whenever the game itself asks for a file.
    pub broken: FxHashMap<Name, Error>,
    pub spellings: Spellings,
    /// What the `on_new_vm` hooks left in the last VM, for the next to share.
    pub last_pristine: Option<Arc<Pristine>>,
    /// The likely mistakes that scripts have been seen to make, for `lint`.
    pub warnings: Vec<FileError>,
    /// For `lint` too: the file and line at which each was first spawned.
    pub undefined_kinds: BTreeMap<Name, (String, u32)>,
}

impl vm::Context for Runtime {
    const FIELDS: [&str; 5] = crate::scripting::bind::MOTION_FIELDS;
    const UPDATE: &str = "update";
}

impl Runtime {
    pub fn new(config: Arc<Config>) -> Self {
        let bullets = Bullets::new(Settings::new(config.bullet_rate), config.limits.bullets);
        Self {
            world: World { settings: config.settings.clone(), ..World::new(config.seed, bullets) },
            vms: Vms::default(),
            vm: Box::default(),
            update_order: UpdateOrder::default(),
            dispatcher: Dispatcher::default(),
            hooks: Hooks::default(),
            names: Interner::default(),
            mods: Arc::new(config.discover_mods()),
            is_restored: false,
            failed_in: None,
            catch_up: None,
            profile: Default::default(),

            kinds: kinds::Kinds::default(),
            chunks: FxHashMap::default(),
            broken: FxHashMap::default(),
            spellings: Spellings::default(),
            last_pristine: None,
            warnings: Vec::new(),
            undefined_kinds: BTreeMap::new(),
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
