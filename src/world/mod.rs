//! Everything that the host knows, apart from Lua.

mod accounts;
mod bullets;
mod clock;
mod entities;
mod outbox;
mod repeats;
mod schedule;
mod tracking;

use std::collections::VecDeque;

use glam::Vec2;

pub(crate) use accounts::{Account, Accounts, Owner, derive_seed};
pub(crate) use bullets::{Fan, Gun, Guns};
pub(crate) use clock::{Clock, Moment};
pub(crate) use entities::{Entities, Life};
pub use outbox::Events;
pub(crate) use outbox::Outbox;
pub(crate) use schedule::{Progress as FrameProgress, Schedule};

pub(crate) use tracking::Changed;

use crate::level::Definition;
use crate::name::Interner;
use crate::{Action, EntityId, Event, Json, Name, Player};

pub(crate) struct World {
    pub clock: Clock,
    /// Counts the times that the limits for one tick have been renewed, which paused ticks do too.
    pub budget_period: u64,
    pub entities: Entities,
    pub players: Vec<Player>,
    pub bounds: Option<[Vec2; 2]>,
    pub outbox: Outbox,
    pub accounts: Accounts,
    pub schedule: Schedule,
    pub guns: Guns,
    pub requests: VecDeque<Request>,
    pub mail: VecDeque<Message>,
    pub names: Interner,
    pub boss_bar: Option<EntityId>,
    /// The source of the hit that is being handled.
    pub hit_source: Option<u64>,
    /// Bytes of scripts' payloads that messages and live entities' params hold on to.
    pub payload_held: usize,
}

/// A change that a script asked for, which waits for the end of the tick.
#[derive(Clone)]
pub(crate) enum Request {
    Spawn(Box<Seedling>),
    Despawn(EntityId),
    /// Dropped if the entity has health again by then.
    Die(EntityId),
    /// An action on an entity that was still pending.
    Act(EntityId, Action),
}

/// An entity that has its id and its state, but has not been announced and has run no code.
#[derive(Clone)]
pub(crate) struct Seedling {
    pub id: EntityId,
    pub definition: Definition,
    pub seed: u64,
    /// The params that a script gave, with keys marked by type; null unless one is an integer.
    pub typed_params: Json,
}

#[derive(Clone)]
pub(crate) struct Message {
    pub from: Option<EntityId>,
    pub to: EntityId,
    pub name: Name,
    pub data: Json,
    /// Whether the keys in `data` are marked with their types, as a script's are.
    pub has_typed_keys: bool,
    pub weight: usize,
}

impl World {
    pub fn new(seed: u64) -> Self {
        Self {
            clock: Clock::default(),
            budget_period: 0,
            entities: Entities::default(),
            players: Vec::new(),
            bounds: None,
            outbox: Outbox::default(),
            accounts: Accounts::new(seed),
            schedule: Schedule::default(),
            guns: Guns::default(),
            requests: VecDeque::new(),
            mail: VecDeque::new(),
            names: Interner::default(),
            boss_bar: None,
            hit_source: None,
            payload_held: 0,
        }
    }

    /// The entity whose code is running, unless its last event has gone out already.
    #[inline]
    pub fn emitter(&self) -> Option<EntityId> {
        self.accounts.current.entity().filter(|&id| self.entities.slot(id).is_some())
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
