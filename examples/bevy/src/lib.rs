//! A Bevy plugin for script-host, small enough to copy into a game and adapt.
//!
//! Insert a [`Host`] and add [`ScriptHostPlugin`]. Each enemy then has a Bevy entity with [`Enemy`],
//! [`EnemyState`] and [`EnemyInfo`], and everything that scripts do arrives as a [`ScriptMessage`].

#![deny(missing_docs)]

use std::collections::HashMap;
use std::marker::PhantomData;

use bevy_app::{App, Plugin};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy_ecs::system::{StaticSystemParam, SystemParam, SystemParamItem};
use script_host::{Answer, EntityId, Event, Info, Player, ScriptHost, State};

/// The host, as a resource.
#[derive(Resource)]
pub struct Host(pub ScriptHost);

/// Marks the Bevy entity of one of the host's. Despawning it despawns the host's too.
#[derive(Component, Clone, Copy)]
pub struct Enemy(pub EntityId);

/// An enemy's position, velocity, rotation and health, as of the latest tick.
#[derive(Component, Clone, Copy, PartialEq)]
pub struct EnemyState(pub State);

/// What an enemy was when it spawned.
#[derive(Component, Clone)]
pub struct EnemyInfo(pub Info);

/// A player, as scripts see it. The game keeps it up to date.
#[derive(Component, Clone, Copy)]
pub struct ScriptPlayer(pub Player);

/// One of the host's events.
#[derive(Message, Clone, Debug)]
pub struct ScriptMessage {
    /// The Bevy entity that it is about. After `Died` and `Despawned`, that is despawned already.
    pub entity: Option<Entity>,
    /// What happened.
    pub event: Event,
}

/// Maps the host's entities to Bevy's, and back.
#[derive(Resource, Default)]
pub struct EntityMap {
    to_bevy: HashMap<EntityId, Entity>,
    to_host: HashMap<Entity, EntityId>,
}

impl EntityMap {
    /// The Bevy entity of one of the host's.
    pub fn entity(&self, id: EntityId) -> Option<Entity> {
        self.to_bevy.get(&id).copied()
    }

    /// The host's id for a Bevy entity.
    pub fn id(&self, entity: Entity) -> Option<EntityId> {
        self.to_host.get(&entity).copied()
    }
}

/// Answers scripts' queries from the Bevy world. `()` answers none.
pub trait Answers: Send + Sync + 'static {
    /// What the answers are read from, such as a `Query`.
    type Data: SystemParam + 'static;

    /// Answers one query.
    fn answer(data: &SystemParamItem<Self::Data>, query: &script_host::Query) -> Answer;
}

impl Answers for () {
    type Data = ();

    fn answer((): &(), query: &script_host::Query) -> Answer {
        Err(format!("the game does not answer `{}`", query.name).into())
    }
}

/// The plugin's systems, for ordering a game's own around them.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct ScriptSystems;

/// Ticks the [`Host`] once in each run of a schedule, and keeps the Bevy world in step with it.
pub struct ScriptHostPlugin<A = ()> {
    schedule: InternedScheduleLabel,
    dt: f32,
    answers: PhantomData<A>,
}

impl<A> ScriptHostPlugin<A> {
    /// Ticks by `dt` seconds in `schedule`, which in a game is `FixedUpdate`.
    pub fn new(schedule: impl ScheduleLabel, dt: f32) -> Self {
        Self { schedule: schedule.intern(), dt, answers: PhantomData }
    }
}

#[derive(Resource)]
struct TickLength(f32);

impl<A: Answers> Plugin for ScriptHostPlugin<A> {
    fn build(&self, app: &mut App) {
        let systems = (tick::<A>, forward_events, copy_states).chain().in_set(ScriptSystems);
        (app.init_resource::<EntityMap>().insert_resource(TickLength(self.dt)))
            .add_message::<ScriptMessage>()
            .add_systems(self.schedule, systems);
    }
}

fn tick<A: Answers>(
    mut host: ResMut<Host>,
    (dt, map): (Res<TickLength>, Res<EntityMap>),
    players: Query<&ScriptPlayer>,
    mut removed: RemovedComponents<Enemy>,
    data: StaticSystemParam<A::Data>,
) {
    let mut players: Vec<Player> = players.iter().map(|player| player.0).collect();
    // The order of a Bevy query is not one that scripts can rely on.
    players.sort_by_key(|player| player.id);
    host.0.set_players(players);
    host.0.with_queries(&mut |query: &script_host::Query| A::answer(&data, query), |host| {
        for id in removed.read().filter_map(|entity| map.id(entity)) {
            // It may have died on the host's side meanwhile.
            let _ = host.despawn(id);
        }
        host.tick(dt.0);
    });
}

fn forward_events(
    mut host: ResMut<Host>,
    mut map: ResMut<EntityMap>,
    mut messages: MessageWriter<ScriptMessage>,
    mut commands: Commands,
) {
    for event in host.0.drain_events() {
        let mut entity = event.entity().and_then(|id| map.entity(id));
        match &event {
            Event::Spawned { entity: id, state, info, .. } => {
                let spawned = commands
                    .spawn((Enemy(*id), EnemyState(*state), EnemyInfo((**info).clone())))
                    .id();
                map.to_bevy.insert(*id, spawned);
                map.to_host.insert(spawned, *id);
                entity = Some(spawned);
            }
            Event::Died { entity: id, .. } | Event::Despawned { entity: id, .. } => {
                if let Some(gone) = map.to_bevy.remove(id) {
                    map.to_host.remove(&gone);
                    commands.entity(gone).try_despawn();
                }
            }
            Event::Reset { .. } => {
                for gone in std::mem::take(&mut *map).to_bevy.into_values() {
                    commands.entity(gone).try_despawn();
                }
            }
            _ => {}
        }
        messages.write(ScriptMessage { entity, event });
    }
}

fn copy_states(host: Res<Host>, mut enemies: Query<(&Enemy, &mut EnemyState)>) {
    for (enemy, mut state) in &mut enemies {
        if let Some(now) = host.0.state(enemy.0) {
            state.set_if_neq(EnemyState(now));
        }
    }
}
