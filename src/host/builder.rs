//! Configures a [`ScriptHost`].

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use glam::Vec2;

use super::ScriptHost;
use crate::bullet::Settings;
use crate::content::assets::Files;
use crate::content::mods::Selection;
use crate::scripting::api::{Extension, ExtensionKind, globals};
use crate::scripting::component;
use crate::scripting::runtime::{Config, Runtime, VmHook};
use crate::types::limits::{Limits, too_deep};
use crate::{Assets, DirAssets, Error, Json, Name, Replica, Result, Signature, Spawn};

/// Configures a [`ScriptHost`]. No setter fails; [`build`](Self::build) checks everything.
#[derive(Clone)]
#[must_use]
pub struct HostBuilder {
    pub(crate) assets: Arc<dyn Assets>,
    pub(crate) mods_dir: Name,
    pub(crate) mod_selection: Selection,
    seed: u64,
    lenient_saves: bool,
    despawns_on_fault: bool,
    pub(crate) settings: Vec<(Name, Json)>,
    integrate: bool,
    native_bullets: bool,
    bullet_rate: u32,
    #[cfg(feature = "hot-reload")]
    hot_reload: bool,
    pub(crate) bounds: Option<[Vec2; 2]>,
    record: bool,
    pub(super) kinds: Vec<(Name, Spawn)>,
    pub(super) extensions: Vec<Extension>,
    vm_hooks: Vec<VmHook>,
    pub(crate) limits: Limits,
    pub(crate) project: Option<Arc<super::project::Project>>,
}

impl Default for HostBuilder {
    fn default() -> Self {
        Self {
            assets: Arc::new(DirAssets::new(".")),
            mods_dir: "scripts/mods".into(),
            mod_selection: Selection::default(),
            seed: 0,
            lenient_saves: false,
            despawns_on_fault: false,
            settings: Vec::new(),
            integrate: true,
            native_bullets: false,
            bullet_rate: Settings::DEFAULT_RATE,
            #[cfg(feature = "hot-reload")]
            hot_reload: false,
            bounds: None,
            record: false,
            kinds: Vec::new(),
            extensions: Vec::new(),
            vm_hooks: Vec::new(),
            limits: Limits::default(),
            project: None,
        }
    }
}

impl HostBuilder {
    /// Reads files from a directory. The default is the working directory.
    pub fn asset_dir(self, root: impl Into<PathBuf>) -> Self {
        self.assets(DirAssets::new(root.into()))
    }

    /// Reads files from memory, an archive, or wherever `assets` keeps them.
    pub fn assets(mut self, assets: impl Assets) -> Self {
        self.assets = Arc::new(assets);
        self
    }

    /// Sets the folder, from the asset root, whose subfolders are mods. The default is
    /// `scripts/mods`. They start in [`build`](Self::build); a broken one gives an
    /// [`Event::Fault`](crate::Event::Fault) and is left out.
    pub fn mods_dir(mut self, folder: impl Into<Name>) -> Self {
        self.mods_dir = folder.into();
        self
    }

    /// Sets the order in which mods start and apply, so that a later one wins. Each name is a mod's
    /// namespace or its folder's name. The other mods follow by folder name, and every mod still comes
    /// after its dependencies. A name that is no mod's gives an [`Event::Fault`](crate::Event::Fault).
    pub fn mod_order(mut self, names: impl IntoIterator<Item = impl Into<Name>>) -> Self {
        self.mod_selection.order = names.into_iter().map(Into::into).collect();
        self
    }

    /// Sets which mods to leave out, by namespace or by their folders' names. A mod that depends on one
    /// of them is broken. A name that is no mod's has no effect.
    pub fn disable_mods(mut self, names: impl IntoIterator<Item = impl Into<Name>>) -> Self {
        self.mod_selection.disabled = names.into_iter().map(Into::into).collect();
        self
    }

    /// Seeds every script's `math.random`. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Whether a tick adds velocity to position, as it does by default. A game with its own
    /// physics disables this and calls [`ScriptHost::set_position`].
    pub fn integrate(mut self, integrate: bool) -> Self {
        self.integrate = integrate;
        self
    }

    /// Whether `spawn_bullet`, its two relatives and every enemy's `fire` make native bullets. By default they
    /// send [`Action::SpawnBullet`](crate::Action::SpawnBullet), and only `game.bullets` makes native ones.
    pub fn native_bullets(mut self, native: bool) -> Self {
        self.native_bullets = native;
        self
    }

    /// Sets how many steps native bullets take in a second, from 1 to 1,000. The default is 60.
    pub fn bullet_rate(mut self, steps: u32) -> Self {
        self.bullet_rate = steps;
        self
    }

    /// Whether to watch the files in use, and [reload](ScriptHost::reload) one at the start of a
    /// tick when it has changed on disk. It is off by default, and needs assets with a folder.
    #[cfg(feature = "hot-reload")]
    pub fn hot_reload(mut self, watch: bool) -> Self {
        self.hot_reload = watch;
        self
    }

    /// Whether a value that cannot be saved, or a saved name that a script no longer has, becomes
    /// nil and a warning instead of an error. It is off by default; a game that runs mods wants it.
    pub fn lenient_saves(mut self, lenient: bool) -> Self {
        self.lenient_saves = lenient;
        self
    }

    /// Whether [`ScriptHost::stats`] adds up each script's calls, instructions and time. It is off by
    /// default, since it reads the clock twice a call.
    pub fn profile(mut self, profile: bool) -> Self {
        self.limits.profile = profile;
        self
    }

    /// Whether the host keeps every call that the game makes, for [`ScriptHost::recording`]. It is off by
    /// default, since it takes about 3 KB for each second of play.
    pub fn record(mut self, record: bool) -> Self {
        self.record = record;
        self
    }

    /// Despawns a pattern enemy that is outside this rectangle and moving away. There are no
    /// bounds by default.
    pub fn bounds(mut self, min: impl Into<Vec2>, max: impl Into<Vec2>) -> Self {
        self.bounds = Some([min.into(), max.into()]);
        self
    }

    /// Gives a [setting](ScriptHost::set_setting) its first value.
    pub fn setting(mut self, name: impl Into<Name>, value: impl Into<Json>) -> Self {
        self.settings.push((name.into(), value.into()));
        self
    }

    /// Whether a fault despawns its entity at the end of the tick, so that a broken boss cannot lock the game.
    /// It ends a stage too. By default it only suspends the script, for a reload to mend.
    pub fn despawn_on_fault(mut self, despawns: bool) -> Self {
        self.despawns_on_fault = despawns;
        self
    }

    /// Defines an enemy kind, in place of any `scripts/enemies/<name>.json`.
    pub fn kind(mut self, name: impl Into<Name>, defaults: Spawn) -> Self {
        self.kinds.push((name.into(), defaults));
        self
    }

    /// Gives scripts a function whose calls arrive as [`Action::Custom`](crate::Action::Custom).
    pub fn action(mut self, signature: Signature) -> Self {
        self.extensions.push(Extension { signature, kind: ExtensionKind::Action });
        self
    }

    /// Gives scripts a function that the game answers inside [`ScriptHost::with_queries`].
    pub fn query(mut self, signature: Signature) -> Self {
        self.extensions.push(Extension { signature, kind: ExtensionKind::Query });
        self
    }

    /// Runs `hook` on each new VM before any script does, to add whatever mlua can.
    ///
    /// What it adds is outside the sandbox's promise, and is not saved. A panic in one of its
    /// functions becomes a fault that no script can catch. It must leave mlua's hooks and memory
    /// limit alone. A host with such a hook cannot take a [checkpoint](ScriptHost::checkpoint).
    pub fn on_new_vm(
        mut self,
        hook: impl Fn(&mlua::Lua) -> mlua::Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.vm_hooks.push(Arc::new(hook));
        self
    }

    /// Lua Language Server definitions of the whole API, with the actions and queries declared so
    /// far. Write them to a `.lua` file among the game's scripts, and editors complete and check them.
    pub fn lua_definitions(&self) -> String {
        crate::tools::catalog::definitions(&self.all_extensions())
    }

    /// Makes the host.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the asset directory does not exist, or if the bounds, a kind or a
    /// signature is not valid.
    pub fn build(self) -> Result<ScriptHost> {
        let record = self.record;
        self.build_with(record)
    }

    /// A host that lists the files that it reads, and has nothing that the recording does not say.
    pub(super) fn build_for_replay(self) -> Result<ScriptHost> {
        #[cfg(feature = "hot-reload")]
        let builder = self.hot_reload(false);
        #[cfg(not(feature = "hot-reload"))]
        let builder = self;
        Self { bounds: None, record: false, project: None, ..builder }.build_with(true)
    }

    fn build_with(self, remembers_files: bool) -> Result<ScriptHost> {
        let (bounds, recorder) = (self.bounds, self.record.then(Box::default));
        #[cfg(feature = "hot-reload")]
        let watcher = {
            let watch = || crate::state::reload::Watcher::new(Arc::clone(&self.assets));
            self.hot_reload.then(watch).transpose()?.map(Arc::new)
        };
        let files = Files::new(Arc::clone(&self.assets), &self.limits).remembering(remembers_files);
        #[cfg(feature = "hot-reload")]
        let files = files.watched_by(watcher.clone());
        let mut host = ScriptHost {
            rt: self.into_runtime(files, true)?,
            replicator: Default::default(),
            recorder,
            reloads: 0,
            #[cfg(feature = "hot-reload")]
            watcher,
        };
        component::start_mods(&mut host.rt);
        if let Some([min, max]) = bounds {
            host.set_bounds(min, max)?;
        }
        Ok(host)
    }

    /// Makes a client's replica. Its renderers get these assets, limits and extensions.
    ///
    /// # Errors
    ///
    /// As [`build`](Self::build).
    pub fn build_replica(self) -> Result<Replica> {
        let files = Files::new(Arc::clone(&self.assets), &self.limits);
        self.into_runtime(files, false).map(Replica::new)
    }

    fn into_runtime(self, files: Files, is_server: bool) -> Result<Runtime> {
        if let Some(root) = self.assets.root().filter(|root| !root.is_dir()) {
            let reason = format!("{} is not a directory", root.display());
            return Err(Error::invalid("asset root", reason));
        }
        if !(1..=Settings::MAX_RATE).contains(&self.bullet_rate) {
            let reason =
                format!("must be from 1 to {}, got {}", Settings::MAX_RATE, self.bullet_rate);
            return Err(Error::invalid("bullet_rate", reason));
        }
        if let Some((name, _)) =
            self.settings.iter().find(|(_, value)| value.nests_deeper(self.limits.nesting))
        {
            return Err(Error::invalid(format!("setting {name:?}"), too_deep(self.limits.nesting)));
        }
        for (name, Spawn(definition)) in &self.kinds {
            let invalid = |error| Error::invalid(format!("kind {name:?}"), error);
            definition.validate(&self.limits).map_err(invalid)?;
        }
        for (index, Extension { signature, .. }) in self.extensions.iter().enumerate() {
            signature.validate()?;
            if self.extensions[..index].iter().any(|other| other.signature.name == signature.name) {
                let what = format!("function `{}`", signature.name);
                return Err(Error::invalid(what, "it is declared twice"));
            }
        }
        let extensions = self.all_extensions();
        Ok(Runtime::new(Arc::new(Config {
            files,
            game_kinds: self.project.map(|project| project.game_kinds.clone()),
            answers: (self.record && is_server).then(Default::default),
            limits: self.limits.into(),
            seed: self.seed,
            integrate: self.integrate,
            native_bullets: self.native_bullets && is_server,
            bullet_rate: self.bullet_rate,
            game_fields: globals::game_fields(is_server),
            game_methods: globals::game_methods(is_server),
            despawns_on_fault: self.despawns_on_fault,
            settings: crate::world::Settings::default()
                .with(self.settings.into_iter().map(|(name, value)| (name, value.merged()))),
            is_server,
            lenient_saves: self.lenient_saves,
            mods_dir: crate::content::assets::clean_path(&self.mods_dir)?,
            mod_selection: self.mod_selection,
            libraries: globals::libraries(is_server),
            entity_methods: globals::ENTITY_METHODS,
            kinds: self.kinds.into_iter().map(|(name, spawn)| (name, Arc::new(spawn.0))).collect(),
            globals: globals::table(&extensions, is_server),
            extensions,
            vm_hooks: self.vm_hooks,
        })))
    }
}

impl fmt::Debug for HostBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("HostBuilder").field("seed", &self.seed))
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}
