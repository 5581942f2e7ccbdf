//! The plugin, and the order of its systems.

use std::marker::PhantomData;

use bevy_app::{
    App, FixedFirst, FixedLast, FixedUpdate, Plugin, PreUpdate, RunFixedMainLoop,
    RunFixedMainLoopSystems,
};
use bevy_asset::{AssetApp, AssetServer};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy_time::{Fixed, Time};
use bevy_transform::components::Transform;
use script_host::{HostBuilder, Player};

use crate::assets::{self, Loading, ScriptFile, ScriptFileLoader};
use crate::entities::{Pending, follow_host};
use crate::kept::Kept;
use crate::messages::{Request, Requests, queue_requests};
use crate::transforms::{HasTicked, begin_step, show_exact, show_interpolated, write_back};
use crate::{
    Answers, Enemy, EnemyHealth, EnemyInfo, EnemyPhase, EnemySprite, EnemyState, EnemyVelocity,
    EntityMap, HitEnemy, Host, ScriptMessage, ScriptPlayer, ScriptSpace, Scripts, SpawnEnemy,
    StartLevel, StartStage, WriteBack,
};

/// The systems of a tick, for ordering a game's own around them.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScriptSystems;

/// The systems that give the host the changes to `Transform`s that have [`WriteBack`]. They are in `FixedLast`, and
/// after [`ScriptSystems`] in the schedule that is given to [`ScriptHostPlugin::new`].
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct WriteBackSystems;

/// Ticks the [`Host`], and keeps the Bevy world in step with it. `A` answers scripts' queries.
pub struct ScriptHostPlugin<A = ()> {
    schedule: InternedScheduleLabel,
    settings: Settings,
    space: ScriptSpace,
    builder: Option<HostBuilder>,
    folders: Vec<String>,
    answers: PhantomData<A>,
}

#[derive(Resource, Clone, Copy)]
pub(crate) struct Settings {
    /// None for the step of `Time<Fixed>`.
    dt: Option<f32>,
    pub has_transforms: bool,
    /// How long a gone enemy's entity is kept. None if not even a load keeps entities.
    pub keep_ticks: Option<u32>,
}

impl<A> ScriptHostPlugin<A> {
    /// Ticks in `FixedUpdate` by the step of `Time<Fixed>`. Enemies have a `Transform`, and keep their entities
    /// through a load.
    pub fn fixed() -> Self {
        let settings = Settings { dt: None, has_transforms: true, keep_ticks: Some(0) };
        Self { settings, ..Self::new(FixedUpdate, 0.0) }
    }

    /// Ticks by `dt` seconds in each run of `schedule`, and needs no other plugin. Unless
    /// [`with_transforms`](Self::with_transforms) and [`keep_entities`](Self::keep_entities) follow, enemies have no
    /// `Transform`, and a load gives each a new entity.
    pub fn new(schedule: impl ScheduleLabel, dt: f32) -> Self {
        Self {
            schedule: schedule.intern(),
            settings: Settings { dt: Some(dt), has_transforms: false, keep_ticks: None },
            space: ScriptSpace::default(),
            builder: None,
            folders: vec!["scripts".into()],
            answers: PhantomData,
        }
    }

    /// Has the plugin build the [`Host`], with files from the `AssetServer`, once those have loaded. It
    /// [reads the project file](HostBuilder::read_project) if there is one. Add `AssetPlugin` first.
    #[must_use]
    pub fn with_assets(self, builder: HostBuilder) -> Self {
        Self { builder: Some(builder), ..self }
    }

    /// Sets the folders of the assets whose Lua, JSON and XML files the host can read. The default is `scripts`.
    #[must_use]
    pub fn with_folders(self, folders: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { folders: folders.into_iter().map(Into::into).collect(), ..self }
    }

    /// Gives enemies a `Transform` in this space. Outside the fixed schedules, turn its interpolation off.
    #[must_use]
    pub fn with_transforms(self, space: ScriptSpace) -> Self {
        Self { space, settings: Settings { has_transforms: true, ..self.settings }, ..self }
    }

    /// Keeps entities through a load. When an enemy goes, its entity and that entity's children are only `Disabled`
    /// for `ticks`, so that a rollback brings them back with the game's components.
    #[must_use]
    pub fn keep_entities(self, ticks: u32) -> Self {
        Self { settings: Settings { keep_ticks: Some(ticks), ..self.settings }, ..self }
    }
}

impl<A: Answers> Plugin for ScriptHostPlugin<A> {
    fn build(&self, app: &mut App) {
        app.insert_resource(self.settings)
            .insert_resource(self.space)
            .init_resource::<EntityMap>()
            .init_resource::<Requests>()
            .init_resource::<Pending>()
            .init_resource::<Kept>()
            .init_resource::<HasTicked>()
            .add_message::<ScriptMessage>()
            .add_message::<SpawnEnemy>()
            .add_message::<HitEnemy>()
            .add_message::<StartLevel>()
            .add_message::<StartStage>();
        register_types(app);

        let has_host = resource_exists::<Host>;
        // The host is followed first, so that a load or a rollback overrides what was to be written back.
        let sync = || (follow_host, write_back, follow_host, show_exact).chain().run_if(has_host);
        let step = (queue_requests, sync(), (tick::<A>, follow_host).chain().run_if(has_host));
        app.add_systems(PreUpdate, queue_requests)
            .add_systems(self.schedule, step.chain().in_set(ScriptSystems));
        if self.settings.has_transforms {
            app.add_systems(
                RunFixedMainLoop,
                sync().in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
            )
            .add_systems(FixedFirst, begin_step)
            .add_systems(FixedLast, sync().in_set(WriteBackSystems))
            .add_systems(
                RunFixedMainLoop,
                show_interpolated.in_set(RunFixedMainLoopSystems::AfterFixedMainLoop),
            );
            if self.settings.dt.is_some() {
                app.add_systems(
                    self.schedule,
                    sync().in_set(WriteBackSystems).after(ScriptSystems),
                );
            }
        }
        if let Some(builder) = &self.builder {
            assert!(
                app.world().contains_resource::<AssetServer>(),
                "`with_assets` needs `AssetPlugin` to be added first"
            );
            let reload = assets::reload_files::<A>.run_if(has_host);
            app.init_asset::<ScriptFile>()
                .register_asset_loader(ScriptFileLoader)
                .insert_resource(Loading::new(builder.clone(), self.folders.clone()))
                .add_systems(
                    PreUpdate,
                    (assets::find_files, assets::copy_files, assets::build_host, reload).chain(),
                );
        }
    }
}

fn register_types(app: &mut App) {
    app.register_type::<Enemy>()
        .register_type::<EnemyHealth>()
        .register_type::<EnemyInfo>()
        .register_type::<EnemyPhase>()
        .register_type::<EnemySprite>()
        .register_type::<EnemyState>()
        .register_type::<EnemyVelocity>()
        .register_type::<ScriptPlayer>()
        .register_type::<ScriptSpace>()
        .register_type::<WriteBack>();
}

/// Passes on the players, the despawns and the requests, and then ticks.
///
/// It borrows the public resources immutably, since the game's `A` may ask for them too.
fn tick<A: Answers>(
    mut scripts: Scripts<A>,
    (settings, space, time): (Res<Settings>, Res<ScriptSpace>, Option<Res<Time<Fixed>>>),
    map: Res<EntityMap>,
    (mut pending, mut requests, mut has_ticked): (
        ResMut<Pending>,
        ResMut<Requests>,
        ResMut<HasTicked>,
    ),
    players: Query<(&ScriptPlayer, Option<&Transform>, Has<WriteBack>)>,
    mut commands: Commands,
) {
    let mut players = Vec::from_iter(players.iter().map(
        |(&ScriptPlayer(mut player), transform, writes_back)| {
            if let Some(transform) = transform.filter(|_| writes_back) {
                player.position = space.point_to_script(transform.translation.truncate());
            }
            player
        },
    ));
    // The order of a Bevy query is not one that scripts can rely on.
    players.sort_by_key(|player: &Player| player.id);
    let dt = settings.dt.or(time.map(|time| time.timestep().as_secs_f32())).unwrap_or_default();
    scripts.answering(|host| {
        host.set_players(players);
        for id in std::mem::take(&mut pending.removed) {
            // It may have died on the host's side meanwhile.
            _ = host.despawn(id);
        }
        requests.0.sort_by_key(Request::rank);
        for request in requests.0.drain(..) {
            let entity = request.entity();
            if let Err(error) = request.carry_out(host, &map, &mut pending.chosen) {
                commands.write_message(ScriptMessage::failure(entity, error));
            }
        }
        host.tick(dt);
    });
    has_ticked.0 = true;
}
