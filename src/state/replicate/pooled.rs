//! A part as it is encoded: what its entities have in common is written once, and referred to by
//! index. Decoding makes them share it again.

use std::borrow::Cow;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::wire::{EntityChange, Part, Reset, StoreChange, TickRun};
use crate::content::level::Joint;
use crate::pattern::{SharedPattern, Waypoints};
use crate::types::pool::Pool;
use crate::{Action, EntityId, Event, Info, Json, Name, PatternMovement, State};

#[derive(Serialize, Deserialize)]
pub(super) struct PooledPart<'a> {
    jsons: Vec<Json>,
    names: Vec<Name>,
    routes: Vec<Vec<Vec2>>,
    reset: Cow<'a, Option<Reset>>,
    steps: Cow<'a, [TickRun]>,
    events: Vec<PooledEvent<'a>>,
    entities: Vec<PooledChange>,
    stores: Cow<'a, [StoreChange]>,
    bullets: Cow<'a, [u8]>,
}

/// The index in `jsons` of each layer of a value. Null has none.
type Layers = Vec<usize>;

/// An [`Event`]. Those that hold a definition's data have a form of their own.
#[derive(Serialize, Deserialize)]
enum PooledEvent<'a> {
    Spawned(EntityId, State, PooledInfo, bool),
    Died(EntityId, State, PooledInfo, Option<u64>),
    Despawned(EntityId, State, PooledInfo),
    SpawnEnemy(Option<EntityId>, usize, Vec2, [Layers; 2], Option<f32>),
    Other(Cow<'a, Event>),
}

#[derive(Serialize, Deserialize)]
struct PooledInfo {
    kind: usize,
    parent: Option<EntityId>,
    params: Layers,
    data: Layers,
    components: Layers,
    tag: u64,
    sprite: Option<Name>,
    animation: Option<Name>,
    boss_bar: bool,
    phase: Option<Name>,
}

#[derive(Serialize, Deserialize)]
struct PooledChange {
    id: EntityId,
    motion: Option<([f32; 5], Option<PooledPattern>)>,
    vitals: Option<[f32; 2]>,
    /// It has one item if the joint has changed. An `Option` of an `Option` would not survive JSON.
    joint: Vec<Option<(EntityId, Joint)>>,
    info: Option<Box<PooledInfo>>,
}

#[derive(Serialize, Deserialize)]
struct PooledPattern {
    pattern: PatternMovement,
    /// An index into `routes` and the shifts, if it has any waypoints.
    waypoints: Option<(usize, [Vec2; 2])>,
}

impl<'a> PooledPart<'a> {
    pub fn of(Part { reset, steps, events, entities, stores, bullets }: &'a Part) -> Self {
        let mut pools = Pools::default();
        Self {
            reset: Cow::Borrowed(reset),
            steps: steps.into(),
            events: events.iter().map(|event| pools.event(event)).collect(),
            entities: entities.iter().map(|change| pools.change(change)).collect(),
            stores: stores.into(),
            bullets: bullets.into(),
            jsons: pools.jsons.entries,
            names: pools.names.entries,
            routes: pools.routes.entries,
        }
    }

    /// None if it refers to a shared value that it does not hold.
    pub fn into_part(self) -> Option<Part> {
        let routes = self.routes.into_iter().map(Waypoints::from_iter).collect();
        let tables = Tables { jsons: self.jsons, names: self.names, routes };
        let events = self.events.into_iter().map(|event| tables.event(event));
        let entities = self.entities.into_iter().map(|change| tables.change(change));
        Some(Part {
            reset: self.reset.into_owned(),
            steps: self.steps.into_owned(),
            events: events.collect::<Option<_>>()?,
            entities: entities.collect::<Option<_>>()?,
            stores: self.stores.into_owned(),
            bullets: self.bullets.into_owned(),
        })
    }
}

/// The shared values, while a part is written.
#[derive(Default)]
struct Pools {
    jsons: Pool<Json, Json>,
    names: Pool<Name, Name>,
    routes: Pool<Waypoints, Vec<Vec2>>,
}

impl Pools {
    fn json(&mut self, json: &Json) -> Layers {
        let add = |layer: &Json| self.jsons.add(layer, layer.address(), |_| layer.clone());
        json.layers().iter().map(add).collect()
    }

    fn name(&mut self, name: &Name) -> usize {
        self.names.add(name, name.as_ptr().addr(), |_| name.clone())
    }

    fn info(&mut self, info: &Info) -> PooledInfo {
        PooledInfo {
            kind: self.name(&info.kind),
            parent: info.parent,
            params: self.json(&info.params),
            data: self.json(&info.data),
            components: self.json(&info.components),
            tag: info.tag,
            sprite: info.sprite.clone(),
            animation: info.animation.clone(),
            boss_bar: info.boss_bar,
            phase: info.phase.clone(),
        }
    }

    fn event<'a>(&mut self, event: &'a Event) -> PooledEvent<'a> {
        match *event {
            Event::Spawned { entity, state, ref info, restored } => {
                PooledEvent::Spawned(entity, state, self.info(info), restored)
            }
            Event::Died { entity, state, ref info, source } => {
                PooledEvent::Died(entity, state, self.info(info), source)
            }
            Event::Despawned { entity, state, ref info } => {
                PooledEvent::Despawned(entity, state, self.info(info))
            }
            Event::Action {
                entity,
                action: Action::SpawnEnemy { ref kind, position, ref params, ref data, health },
            } => {
                let jsons = [params, data].map(|json| self.json(json));
                PooledEvent::SpawnEnemy(entity, self.name(kind), position, jsons, health)
            }
            _ => PooledEvent::Other(Cow::Borrowed(event)),
        }
    }

    fn pattern(&mut self, SharedPattern { pattern, waypoints }: &SharedPattern) -> PooledPattern {
        let waypoints = (!waypoints.is_empty()).then(|| {
            let list = |_: &mut _| waypoints.list().to_vec();
            (self.routes.add(waypoints, waypoints.address(), list), waypoints.shifts)
        });
        PooledPattern { pattern: pattern.clone(), waypoints }
    }

    fn change(&mut self, change: &EntityChange) -> PooledChange {
        PooledChange {
            id: change.id,
            motion: change.motion.as_ref().map(|(fields, pattern)| {
                (*fields, pattern.as_ref().map(|pattern| self.pattern(pattern)))
            }),
            vitals: change.vitals,
            joint: Vec::from_iter(change.joint),
            info: change.info.as_ref().map(|info| self.info(info).into()),
        }
    }
}

/// The shared values, while a part is read. Each method gives none for an index out of range.
struct Tables {
    jsons: Vec<Json>,
    names: Vec<Name>,
    routes: Vec<Waypoints>,
}

impl Tables {
    fn json(&self, layers: &Layers) -> Option<Json> {
        Json::from_layers(layers.iter().map(|&index| self.jsons.get(index)))
    }

    fn info(&self, info: PooledInfo) -> Option<Box<Info>> {
        Some(Box::new(Info {
            kind: self.names.get(info.kind)?.clone(),
            parent: info.parent,
            params: self.json(&info.params)?,
            data: self.json(&info.data)?,
            components: self.json(&info.components)?,
            tag: info.tag,
            sprite: info.sprite,
            animation: info.animation,
            boss_bar: info.boss_bar,
            phase: info.phase,
        }))
    }

    fn event(&self, event: PooledEvent<'_>) -> Option<Event> {
        Some(match event {
            PooledEvent::Spawned(entity, state, info, restored) => {
                Event::Spawned { entity, state, info: self.info(info)?, restored }
            }
            PooledEvent::Died(entity, state, info, source) => {
                Event::Died { entity, state, info: self.info(info)?, source }
            }
            PooledEvent::Despawned(entity, state, info) => {
                Event::Despawned { entity, state, info: self.info(info)? }
            }
            PooledEvent::SpawnEnemy(entity, kind, position, [params, data], health) => {
                let kind = self.names.get(kind)?.clone();
                let (params, data) = (self.json(&params)?, self.json(&data)?);
                let action = Action::SpawnEnemy { kind, position, params, data, health };
                Event::Action { entity, action }
            }
            PooledEvent::Other(event) => event.into_owned(),
        })
    }

    fn pattern(
        &self,
        PooledPattern { pattern, waypoints }: PooledPattern,
    ) -> Option<SharedPattern> {
        let waypoints = match waypoints {
            Some((index, shifts)) => self.routes.get(index)?.with_shifts(shifts),
            None => Waypoints::default(),
        };
        pattern.waypoints.is_empty().then_some(SharedPattern { pattern, waypoints })
    }

    fn change(&self, change: PooledChange) -> Option<EntityChange> {
        let motion = match change.motion {
            Some((fields, Some(pattern))) => Some((fields, Some(self.pattern(pattern)?))),
            other => other.map(|(fields, _)| (fields, None)),
        };
        let info = match change.info {
            Some(info) => Some(self.info(*info)?),
            None => None,
        };
        Some(EntityChange {
            id: change.id,
            motion,
            vitals: change.vitals,
            joint: change.joint.first().copied(),
            info,
        })
    }
}
