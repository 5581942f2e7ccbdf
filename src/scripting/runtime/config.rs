//! The builder's settings, which never change afterwards.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::Name;
use crate::content::assets::Files;
use crate::content::level::Definition;
use crate::content::mods::{Mods, Selection};
use crate::scripting::api::Extension;
use crate::scripting::bind::Declaration;
use crate::scripting::runtime::Cx;
use crate::types::limits::Limits;
use crate::vm::{Native, Raise, Stack, Value};

pub(crate) type VmHook = Arc<dyn Fn(&mlua::Lua) -> mlua::Result<()> + Send + Sync>;

pub(crate) type GameField = (&'static str, fn(&Stack<'_>) -> Value);

pub(crate) struct Config {
    pub files: Files,
    pub limits: Arc<Limits>,
    pub seed: u64,
    pub integrate: bool,
    /// Whether `spawn_bullet` and its relatives fire native bullets.
    pub native_bullets: bool,
    pub bullet_rate: u32,
    /// False in a replica.
    pub is_server: bool,
    pub lenient_saves: bool,
    pub despawns_on_fault: bool,
    /// Those that the host starts with.
    pub settings: crate::world::Settings,
    pub mods_dir: Name,
    pub mod_selection: Selection,
    pub kinds: FxHashMap<Name, Arc<Definition>>,
    /// The kinds that the game spawns itself. None without a project file, when any may be one.
    pub game_kinds: Option<Vec<Name>>,
    pub globals: FxHashMap<Name, Global>,
    /// What `game` has besides the global functions.
    pub game_fields: &'static [GameField],
    pub game_methods: FxHashMap<&'static str, &'static Declaration>,
    /// The functions under `radiant`, by the table that holds them.
    pub libraries: Vec<(&'static str, &'static [Declaration])>,
    pub entity_methods: [&'static [Declaration]; 2],
    pub extensions: Vec<Extension>,
    pub vm_hooks: Vec<VmHook>,
    /// Present while the host records.
    pub answers: Option<crate::scripting::api::AnswerLog>,
}

impl Config {
    /// With one, a name that the host does not know cannot be the game's.
    pub fn has_project_file(&self) -> bool {
        self.game_kinds.is_some()
    }

    /// Reads the manifests as they are now.
    pub fn discover_mods(&self) -> Mods {
        Mods::discover(&self.files, &self.mods_dir, &self.mod_selection)
    }
}

/// One of our globals. A VM makes each when a script first asks for it, and so stays small.
#[derive(Clone, Copy)]
pub(crate) enum Global {
    Function(&'static Declaration),
    /// The game's own function: a native that carries its index among the extensions.
    Extension(Native, usize),
    Other(fn(&mut Cx<'_>) -> Result<Value, Raise>),
}

impl Global {
    pub fn make(self, cx: &mut Cx<'_>) -> Result<Value, Raise> {
        match self {
            Self::Function(declared) => Ok(cx.load(declared.native)),
            Self::Extension(native, index) => cx.new_closure(native, index).map(Value::from),
            Self::Other(make) => make(cx),
        }
    }

    /// The function as a method of `game`.
    pub fn as_method(self, cx: &mut Cx<'_>, name: &str) -> Result<Value, Raise> {
        match self {
            Self::Function(declared) => Ok(cx.load(declared.on_game)),
            Self::Extension(..) => cx.index(cx.globals(), name),
            Self::Other(_) => Ok(Value::Nil),
        }
    }
}
