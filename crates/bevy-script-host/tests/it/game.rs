//! An app with Bevy's asset, time and transform plugins, whose scripts are in a folder on disk.

use std::time::{Duration, Instant};

use bevy_app::{App, TaskPoolPlugin, Update};
use bevy_asset::AssetPlugin;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{RunSystemOnce, SystemParamItem};
use bevy_script_host::script_host::{self, Answer, Event, HostBuilder, ScriptHost, Spawn};
use bevy_script_host::{
    Answers, EntityMap, Host, ScriptHostPlugin, ScriptMessage, Scripts, SpawnEnemy,
};
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy};
use bevy_transform::TransformPlugin;
use bevy_transform::components::GlobalTransform;
use tempfile::TempDir;

pub const FRAME_RATES: [u32; 3] = [30, 60, 240];

/// It declares the query `depth`.
const PROJECT: &str = r#"{ "queries": { "depth": {} }, "bounds": [0, 0, 800, 600] }"#;

#[derive(Resource)]
pub struct Depth(u32);

impl Answers for Depth {
    type Data = (Res<'static, Self>, Res<'static, EntityMap>);

    fn answer((depth, _): &SystemParamItem<Self::Data>, _: &script_host::Query) -> Answer {
        Ok(depth.0.into())
    }
}

pub type Plugin = ScriptHostPlugin<Depth>;

/// What scripts have printed, and their faults.
#[derive(Resource, Default)]
struct Said(Vec<String>);

pub struct Game {
    pub app: App,
    frame: Duration,
    folder: TempDir,
}

impl Game {
    /// It has loaded its files, and its time has yet to start.
    pub fn new(rate: u32, files: &[(&str, &str)]) -> Self {
        Self::with(rate, files, ScriptHost::builder(), |plugin| plugin)
    }

    pub fn with(
        rate: u32,
        files: &[(&str, &str)],
        builder: HostBuilder,
        adjust: impl FnOnce(Plugin) -> Plugin,
    ) -> Self {
        let mut game = Self::loading(rate, files, adjust(Plugin::fixed().with_assets(builder)));
        game.wait_for_host();
        game
    }

    pub fn loading(rate: u32, files: &[(&str, &str)], plugin: Plugin) -> Self {
        let frame = Duration::from_secs_f64(1.0 / f64::from(rate));
        let mut game = Self { app: App::new(), frame, folder: TempDir::new().unwrap() };
        [("script-host.json", PROJECT)]
            .iter()
            .chain(files)
            .for_each(|(path, text)| game.write(path, text));
        let file_path = game.folder.path().canonicalize().unwrap().to_str().unwrap().into();
        let assets = AssetPlugin {
            file_path,
            watch_for_changes_override: Some(true),
            ..AssetPlugin::default()
        };
        (game.app.add_plugins((
            TaskPoolPlugin::default(),
            assets,
            TimePlugin,
            TransformPlugin,
            plugin,
        )))
        .insert_resource(Time::<Fixed>::from_hz(60.0))
        .insert_resource(Depth(7))
        .init_resource::<Said>()
        .add_systems(Update, listen);
        game
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// Runs frames in which no game time passes, for the disk's sake.
    #[track_caller]
    pub fn wait_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        while !is_done(self) {
            assert!(start.elapsed() < Duration::from_secs(60), "{:?}", self.said());
            self.app.update();
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    pub fn wait_for_host(&mut self) {
        self.wait_until(|game| game.world().contains_resource::<Host>());
    }

    pub fn frame(&mut self) {
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(self.frame));
        self.app.update();
    }

    /// Runs frames until there have been at least so many more ticks.
    pub fn ticks(&mut self, count: u32) {
        let elapsed = |game: &mut Self| game.world().resource::<Time<Fixed>>().elapsed();
        let end = elapsed(self) + self.world().resource::<Time<Fixed>>().timestep() * count;
        while elapsed(self) < end {
            self.frame();
        }
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn host<R: Send + 'static>(
        &mut self,
        body: impl Fn(&mut ScriptHost) -> R + Send + Sync + 'static,
    ) -> R {
        self.world()
            .run_system_once(move |mut scripts: Scripts<Depth>| scripts.with(&body))
            .unwrap()
    }

    /// The entity becomes an enemy in the next tick.
    pub fn spawn(&mut self, spawn: Spawn) -> Entity {
        let entity = self.world().spawn_empty().id();
        self.world().write_message(SpawnEnemy::new(spawn).on(entity));
        entity
    }

    #[track_caller]
    pub fn get<C: Component + Clone>(&mut self, entity: Entity) -> C {
        self.world().get::<C>(entity).unwrap().clone()
    }

    /// Where it would be drawn.
    pub fn position(&mut self, entity: Entity) -> [f32; 2] {
        self.get::<GlobalTransform>(entity).translation().truncate().to_array()
    }

    pub fn said(&mut self) -> Vec<String> {
        self.world().resource::<Said>().0.clone()
    }
}

fn listen(mut messages: MessageReader<ScriptMessage>, mut said: ResMut<Said>) {
    said.0.extend(messages.read().filter_map(|message| match &message.event {
        Event::Log { message, .. } => Some(message.clone()),
        Event::Fault(fault) => Some(fault.to_string()),
        Event::Reloaded { path, .. } => Some(format!("reloaded {path}")),
        _ => None,
    }));
}
