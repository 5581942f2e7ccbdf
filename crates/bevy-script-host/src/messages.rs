//! What the game asks of the host, and what it hears back.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use script_host::{Error, Event, Fault, Json, Result, ScriptHost, Spawn};

use crate::EntityMap;

/// One of the host's events. A request that fails gives an [`Event::Fault`].
#[derive(Message, Clone, Debug)]
pub struct ScriptMessage {
    /// The Bevy entity that it is about. After `Died` and `Despawned`, that is despawned or disabled already.
    pub entity: Option<Entity>,
    /// What happened.
    pub event: Event,
}

impl ScriptMessage {
    /// Logs an error, as the host does its own faults.
    pub(crate) fn failure(entity: Option<Entity>, error: Error) -> Self {
        let fault = Fault::from(error);
        log::error!("{fault}");
        Self { entity, event: Event::Fault(Box::new(fault)) }
    }
}

/// Spawns an enemy before the next tick.
#[derive(Message, Clone, Debug)]
pub struct SpawnEnemy {
    spawn: Spawn,
    entity: Option<Entity>,
}

impl SpawnEnemy {
    /// It gets a new Bevy entity. Its position is in the scripts' coordinates.
    pub fn new(spawn: Spawn) -> Self {
        Self { spawn, entity: None }
    }

    /// Makes an entity of the game's the enemy, with the components that it has. If it is an enemy already,
    /// that one is despawned.
    #[must_use]
    pub fn on(self, entity: Entity) -> Self {
        Self { entity: Some(entity), ..self }
    }
}

/// Hits an enemy before the next tick, as [`ScriptHost::hit`] does. One that has gone by then is missed.
#[derive(Message, Clone, Copy, Debug)]
pub struct HitEnemy {
    entity: Entity,
    damage: f32,
    source: u64,
}

impl HitEnemy {
    /// A hit from source 0.
    pub fn new(entity: Entity, damage: f32) -> Self {
        Self { entity, damage, source: 0 }
    }

    /// Sets the game's own number for the attacker.
    #[must_use]
    pub fn source(self, source: u64) -> Self {
        Self { source, ..self }
    }
}

/// Starts a level file before the next tick.
#[derive(Message, Clone, Debug)]
pub struct StartLevel {
    path: String,
    offset: [f32; 2],
}

impl StartLevel {
    /// The level at this path among the assets.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), offset: [0.0; 2] }
    }

    /// Sets what is added to its positions, in the scripts' coordinates.
    #[must_use]
    pub fn offset(self, offset: impl Into<[f32; 2]>) -> Self {
        Self { offset: offset.into(), ..self }
    }
}

/// Starts a stage script before the next tick.
#[derive(Message, Clone, Debug)]
pub struct StartStage {
    path: String,
    params: Json,
}

impl StartStage {
    /// The stage at this path among the assets.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), params: Json::NULL }
    }

    /// Sets the argument of its function `stage`.
    #[must_use]
    pub fn params(self, params: impl Into<Json>) -> Self {
        Self { params: params.into(), ..self }
    }
}

pub(crate) enum Request {
    Stage(StartStage),
    Level(StartLevel),
    Spawn(Box<SpawnEnemy>),
    Hit(HitEnemy),
}

/// The requests that wait for a tick. Bevy would drop a message while the scripts were still loading.
#[derive(Resource, Default)]
pub(crate) struct Requests(pub Vec<Request>);

#[derive(SystemParam)]
pub(crate) struct Inbox<'w, 's> {
    stages: MessageReader<'w, 's, StartStage>,
    levels: MessageReader<'w, 's, StartLevel>,
    spawns: MessageReader<'w, 's, SpawnEnemy>,
    hits: MessageReader<'w, 's, HitEnemy>,
}

/// Queues the new messages. It is one system, run from two schedules, so that none is read twice.
pub(crate) fn queue_requests(world: &mut World) -> bevy_ecs::error::Result {
    fn read(mut inbox: Inbox, mut requests: ResMut<Requests>) {
        let queue = &mut requests.0;
        queue.extend(inbox.stages.read().cloned().map(Request::Stage));
        queue.extend(inbox.levels.read().cloned().map(Request::Level));
        queue.extend(inbox.spawns.read().map(|spawn| Request::Spawn(Box::new(spawn.clone()))));
        queue.extend(inbox.hits.read().copied().map(Request::Hit));
    }
    Ok(world.run_system_cached(read)?)
}

impl Request {
    /// The entity that a failure is about.
    pub fn entity(&self) -> Option<Entity> {
        match self {
            Self::Stage(_) | Self::Level(_) => None,
            Self::Spawn(spawn) => spawn.entity,
            Self::Hit(hit) => Some(hit.entity),
        }
    }

    /// Its place in the order in which a tick's requests are carried out.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Stage(_) => 0,
            Self::Level(_) => 1,
            Self::Spawn(_) => 2,
            Self::Hit(_) => 3,
        }
    }

    /// `chosen` has the enemies that have been spawned on the game's entities since `map` was brought up to date.
    pub fn carry_out(
        self,
        host: &mut ScriptHost,
        map: &EntityMap,
        chosen: &mut EntityMap,
    ) -> Result<()> {
        let id_of = |entity| chosen.id(entity).or_else(|| map.id(entity));
        match self {
            Self::Stage(StartStage { path, params }) => _ = host.start_stage(&path, params)?,
            Self::Level(StartLevel { path, offset }) => {
                host.start_frame(&host.load_frame(&path)?, offset);
            }
            Self::Spawn(request) => {
                let SpawnEnemy { spawn, entity } = *request;
                let id = host.spawn(spawn)?;
                let Some(entity) = entity else { return Ok(()) };
                // An entity is one enemy at most. The old one may be gone already.
                if let Some(old) = id_of(entity) {
                    _ = host.despawn(old);
                }
                chosen.link(id, entity);
            }
            Self::Hit(HitEnemy { entity, damage, source }) => {
                if let Some(id) = id_of(entity).filter(|&id| host.contains(id)) {
                    host.hit(id, damage, source)?;
                }
            }
        }
        Ok(())
    }
}
