//! Everything that the host knows, apart from Lua.

mod bullets;
mod clock;
mod entities;
mod mail;
mod outbox;
mod owners;
mod parts;
mod repeats;
mod schedule;
mod screen;
mod settings;
mod stages;
mod time_queue;
mod tracking;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

pub(crate) use bullets::{Fan, Gun};
pub(crate) use clock::Clock;
pub(crate) use entities::{Entities, Life, VmId};
use glam::Vec2;
pub(crate) use mail::{Mail, Message};
pub use outbox::Events;
pub(crate) use outbox::Outbox;
pub(crate) use owners::{Owner, OwnerState, Owners, derive_seed};
pub(crate) use parts::Parts;
pub(crate) use schedule::{Progress as FrameProgress, Schedule};
pub(crate) use screen::Screen;
pub(crate) use settings::Settings;
pub(crate) use stages::{CallSite, Calls, Progress, Stage, Stages, StepResult, Track};
pub(crate) use time_queue::{TimeKey, TimeQueue};
pub(crate) use tracking::Changed;

use crate::content::level::{Definition, condition};
use crate::{Action, Bullets, EntityId, Event, Fault, Json, Player};

#[derive(Clone)]
pub(crate) struct World {
    pub clock: Clock,
    pub entities: Entities,
    pub players: Vec<Player>,
    pub bounds: Option<[Vec2; 2]>,
    pub screen: Screen,
    pub settings: Settings,
    pub parts: Parts,
    pub stages: Stages,
    /// The fault that has suspended each script.
    pub faults: BTreeMap<EntityId, Arc<Fault>>,
    pub outbox: Outbox,
    pub owners: Owners,
    pub schedule: Schedule,
    /// The next shot of each enemy that fires without Lua.
    pub guns: TimeQueue<EntityId, Gun>,
    pub bullets: Box<Bullets>,
    pub requests: VecDeque<Request>,
    pub mail: Mail,
    pub boss_bar: Option<EntityId>,
    /// The source of the hit that is being handled.
    pub hit_source: Option<u64>,
    /// Whether this tick's movement is still to come.
    pub is_before_movement: bool,
}

/// A change that a script asked for, which waits for the end of the tick.
#[derive(Clone)]
pub(crate) enum Request {
    Spawn(Box<PendingSpawn>),
    Despawn(EntityId),
    /// Dropped if the entity has health again by then.
    Die(EntityId),
    /// An action on an entity that was still pending.
    Act(EntityId, Action),
}

/// An entity that has its id and its state, but has not been announced and has run no code.
#[derive(Clone)]
pub(crate) struct PendingSpawn {
    pub id: EntityId,
    pub definition: Definition,
    pub seed: u64,
    /// The params that a script gave, with keys marked by type; null unless one is an integer.
    pub typed_params: Json,
}

impl World {
    pub fn new(seed: u64, bullets: Bullets) -> Self {
        Self {
            clock: Clock::default(),
            entities: Entities::default(),
            players: Vec::new(),
            bounds: None,
            screen: Screen::default(),
            settings: Settings::default(),
            parts: Parts::default(),
            stages: Stages::default(),
            faults: BTreeMap::new(),
            outbox: Outbox::default(),
            owners: Owners::new(seed),
            schedule: Schedule::default(),
            guns: TimeQueue::default(),
            bullets: bullets.into(),
            requests: VecDeque::new(),
            mail: Mail::default(),
            boss_bar: None,
            hit_source: None,
            is_before_movement: false,
        }
    }

    /// Whether the settings pass a definition's `if_setting`.
    pub fn allows(&self, definition: &Definition) -> bool {
        condition::holds(&definition.conditions, |name| self.settings.get(name))
    }

    /// Has an entity despawned at the end of the tick. None of its ordinary callbacks runs meanwhile.
    pub fn request_despawn(&mut self, slot: usize) {
        if self.entities[slot].life() == Life::Alive {
            self.entities.set_life(slot, Life::Leaving);
        }
        self.requests.push_back(Request::Despawn(self.entities[slot].id));
    }

    /// The bytes of scripts' payloads that events, messages and entities' params keep alive.
    #[inline]
    pub fn payload_held(&self) -> usize {
        (self.outbox.payload + self.entities.weight()).saturating_add(self.mail.weight())
    }

    /// The entity whose code is running, unless its last event has gone out already.
    #[inline]
    pub fn emitter(&self) -> Option<EntityId> {
        self.owners.current.entity().filter(|&id| self.entities.slot(id).is_some())
    }

    /// Sends out an action from the current owner.
    #[inline]
    pub fn act(&mut self, action: Action) {
        let entity = self.emitter();
        self.outbox.push(Event::Action { entity, action });
    }

    /// Gives the boss bar to one entity, or to none.
    pub fn show_boss_bar(&mut self, target: Option<EntityId>) {
        let previous = std::mem::replace(&mut self.boss_bar, target);
        for (id, shown) in [(previous, false), (target, true)] {
            if let Some(slot) = id.and_then(|id| self.entities.slot(id)) {
                self.entities.info_mut(slot).boss_bar = shown;
            }
        }
    }
}
