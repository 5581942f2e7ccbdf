//! The client's side.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::renderer::Renderer;
use super::stores::Stores;
use super::wire::{self, DELTA, EntityChange, Home, Part, Reset, SNAPSHOT, StoreChange};
use crate::bullet::Update;
use crate::scripting::component;
use crate::scripting::component::InstanceId;
use crate::scripting::runtime::Runtime;
use crate::world::{Life, Settings, World};
use crate::{
    Bullets, Delta, EntityId, Error, Event, Events, Info, Json, Player, Result, Snapshot, State,
};

/// The controllers that renderers make are numbered from here, clear of the server's instances.
const LAST_SERVER_INSTANCE: InstanceId = 1 << 62;

const UNSOUND: &str = "it is malformed, or has more bullets than `HostBuilder::max_bullets` allows";

/// A client's copy of a server's public state. It steps patterns and bullets itself, and runs mods' component
/// renderers in a sandboxed VM of its own.
///
/// Make one with [`HostBuilder::build_replica`](crate::HostBuilder::build_replica).
///
/// ```
/// use script_host::{Delta, PatternMovement, ScriptHost, Spawn};
///
/// let mut server = ScriptHost::builder().build()?;
/// let grunt = server.spawn(Spawn::pattern(PatternMovement::straight([-1.0, 0.0], 120.0)))?;
///
/// let mut replica = ScriptHost::builder().build_replica()?;
/// replica.apply_snapshot(&server.snapshot())?;
///
/// server.tick(1.0 / 60.0);
/// let bytes = server.take_delta().to_bytes();
/// replica.apply_delta(&Delta::from_bytes(&bytes)?)?;
/// assert_eq!(replica.state(grunt), server.state(grunt));
/// # Ok::<(), script_host::Error>(())
/// ```
pub struct Replica {
    pub(super) rt: Runtime,
    pub(super) stores: Stores,
    pub(super) renderers: BTreeMap<(EntityId, InstanceId), Renderer>,
    /// The number of the part that it needs next; none before the first snapshot.
    next: Option<u64>,
    integrate: bool,
}

impl Replica {
    pub(crate) fn new(rt: Runtime) -> Self {
        Self {
            rt,
            stores: Stores::default(),
            renderers: BTreeMap::new(),
            next: None,
            integrate: true,
        }
    }

    /// Replaces everything with a snapshot. [`Event::Reset`] follows, and then a `Spawned` for each
    /// entity. This is how a client joins, and how it recovers from a lost delta.
    ///
    /// # Errors
    ///
    /// [`Error::Unreadable`] if it is malformed. The replica is then as it was.
    pub fn apply_snapshot(&mut self, snapshot: &Snapshot) -> Result<()> {
        let bullets = wire::check(std::slice::from_ref(&snapshot.part), &self.rt.config.limits);
        let bullets =
            bullets.and_then(|mut all| all.pop()).filter(|_| snapshot.part.reset.is_some());
        self.apply_part(&snapshot.part, bullets.ok_or_else(|| SNAPSHOT.error(UNSOUND))?);
        self.next = Some(snapshot.next);
        Ok(())
    }

    /// Applies the server's next delta.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfStep`] if one has been missed or repeated, or no snapshot has come yet, and
    /// [`Error::Unreadable`] if it is malformed. The replica is then as it was.
    pub fn apply_delta(&mut self, delta: &Delta) -> Result<()> {
        let end = delta.first.checked_add(delta.parts.len() as u64);
        let checked = end.zip(wire::check(&delta.parts, &self.rt.config.limits));
        let (end, bullets) = checked.ok_or_else(|| DELTA.error(UNSOUND))?;
        let seen = match self.next {
            None => return Err(out_of_step("the replica needs a snapshot before any delta")),
            Some(next) if next >= end => {
                return Err(out_of_step("the replica has had this delta already"));
            }
            Some(next) if next >= delta.first => (next - delta.first) as usize,
            // The server gave up on parts that nobody took.
            Some(_) if delta.parts.first().is_some_and(|part| part.reset.is_some()) => 0,
            Some(_) => {
                return Err(out_of_step(
                    "the replica has missed a delta, and needs that or a new snapshot",
                ));
            }
        };
        delta
            .parts
            .iter()
            .zip(bullets)
            .skip(seen)
            .for_each(|(part, bullets)| self.apply_part(part, bullets));
        self.next = Some(end);
        Ok(())
    }

    fn apply_part(&mut self, part: &Part, bullets: Update) {
        self.rt.renew_budgets();
        part.reset.iter().for_each(|reset| self.reset(reset));
        let world = &mut self.rt.world;
        for step in &part.steps {
            step.players.iter().for_each(|players| world.players.clone_from(players));
            for _ in 0..step.count {
                world.clock.advance(step.dt);
                world.entities.step(step.dt, &world.players, self.integrate);
            }
        }
        world.bullets.apply(bullets);
        part.events.iter().for_each(|event| self.apply_event(event));
        part.entities.iter().for_each(|change| self.apply_change(change));
        self.apply_joints(&part.entities);

        let mut changed = BTreeSet::new();
        for change in &part.stores {
            let (StoreChange::Add(id, ..) | StoreChange::Patch(id, _) | StoreChange::Remove(id)) =
                *change;
            let gone =
                self.stores.all.get(&id).filter(|_| !matches!(change, StoreChange::Patch(..)));
            if let Some(Home::Component(entity, name)) = gone.map(|store| store.home.clone()) {
                self.end_renderer(entity, id);
                self.report_change(Home::Component(entity, name));
            }
            self.stores.apply(change);
            changed.insert(id);
        }
        for id in self.stores.with_holders(changed) {
            if let Some(home) = self.stores.all.get(&id).map(|store| store.home.clone()) {
                self.report_change(home.clone());
                self.render(id, &home);
            }
        }
        component::deliver_deferred_events(&mut self.rt);
        component::report_changes(&mut self.rt);
        component::fire_timers(&mut self.rt);
    }

    fn reset(&mut self, reset: &Reset) {
        while let Some(&(entity, id)) = self.renderers.keys().next() {
            self.end_renderer(entity, id);
        }
        let fresh = Runtime::new(Arc::clone(&self.rt.config));
        let old = std::mem::replace(&mut self.rt, fresh);
        (self.rt.chunks, self.stores, self.integrate) =
            (old.chunks, Stores::default(), reset.integrate);
        self.rt.spellings = old.spellings;
        self.rt.hooks.last_instance = LAST_SERVER_INSTANCE;
        let world = &mut self.rt.world;
        (world.outbox, world.clock, world.players) =
            (old.world.outbox, reset.clock, reset.players.clone());
        world.settings = Settings::default().with(reset.settings.clone());
        world.outbox.push(Event::Reset {});
    }

    fn apply_event(&mut self, event: &Event) {
        let is_known = event.entity().is_some_and(|id| self.contains(id));
        match *event {
            Event::Spawned { .. } if is_known || self.len() >= self.rt.config.limits.entities => {
                return;
            }
            Event::Spawned { entity, state, ref info, .. } => {
                let slot = self.rt.world.entities.insert_whole(entity, state, info.clone(), None);
                self.rt.world.entities.set_life(slot, Life::Alive);
            }
            Event::Died { entity, .. } | Event::Despawned { entity, .. } => self.remove(entity),
            Event::SettingChanged { ref name, ref value } => {
                self.rt.world.settings.set(name.clone(), value.clone())
            }
            _ => {}
        }
        self.rt.world.outbox.push(event.clone());
    }

    fn apply_change(&mut self, change: &EntityChange) {
        let entities = &mut self.rt.world.entities;
        let Some(slot) = entities.slot(change.id) else {
            return;
        };
        if let Some((fields, pattern)) = &change.motion {
            entities.set_pattern(slot, pattern.clone());
            entities.set_motion(slot, *fields);
        }
        change.vitals.inspect(|&vitals| entities.set_vitals(slot, vitals));
        change.info.iter().for_each(|info| entities.info_mut(slot).clone_from(info));
    }

    /// All are undone before any is made, since two entities may have changed places.
    fn apply_joints(&mut self, changes: &[EntityChange]) {
        let World { parts, entities, .. } = &mut self.rt.world;
        let joints = || changes.iter().filter_map(|change| Some((change.id, change.joint?)));
        joints().for_each(|(part, _)| _ = parts.detach(entities, part));
        for (part, joint) in joints() {
            if let Some((parent, joint)) = joint
                .filter(|(parent, _)| entities.slot(part).and(entities.slot(*parent)).is_some())
            {
                parts.attach(entities, part, parent, joint);
            }
        }
        parts.orphans.clear();
        if parts.len() > 0 {
            let moved = changes.iter().filter(|change| change.motion.is_some());
            let moved = BTreeSet::from_iter(moved.map(|change| change.id));
            parts.place_all_but(entities, |part| moved.contains(&part));
        }
    }

    fn report_change(&mut self, home: Home) {
        let (entity, name) = match home {
            Home::Component(entity, name) if self.contains(entity) => (Some(entity), name),
            Home::Service(name) => (None, name),
            Home::Component(..) | Home::Nested => return,
        };
        self.rt.world.outbox.push(Event::DataChanged { entity, name });
    }

    /// Takes every event since the last drain: the server's, apart from its logs and faults, then
    /// [`Event::DataChanged`], and what renderers do.
    pub fn drain_events(&mut self) -> Events {
        self.rt.world.outbox.drain()
    }

    /// The public fields of a component's `_sv`. A controller in it shows as its own public fields.
    pub fn component_data(&self, id: EntityId, name: &str) -> Option<Json> {
        self.stores.json(&Home::Component(id, name.into())).map(Json::from)
    }

    /// The public fields of the `_sv` of the service `namespace:name`.
    pub fn service_data(&self, name: &str) -> Option<Json> {
        self.stores.json(&Home::Service(name.into())).map(Json::from)
    }

    /// Whether the entity exists.
    pub fn contains(&self, id: EntityId) -> bool {
        self.rt.world.entities.announced(id).is_some()
    }

    /// How many entities there are.
    pub fn len(&self) -> usize {
        self.rt.world.entities.announced_len()
    }

    /// Whether there are no entities.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// An entity's position, velocity, rotation and health.
    pub fn state(&self, id: EntityId) -> Option<State> {
        self.rt.world.entities.state_of(id)
    }

    /// The state of every entity, in spawn order.
    pub fn states(&self) -> impl Iterator<Item = (EntityId, State)> {
        self.rt.world.entities.states()
    }

    /// What an entity is, and how it looks now.
    pub fn info(&self, id: EntityId) -> Option<&Info> {
        self.rt.world.entities.info_of(id)
    }

    /// The entity that a part is attached to.
    pub fn attached_to(&self, id: EntityId) -> Option<EntityId> {
        self.rt.world.parts.parent_of(id).map(|(parent, _)| parent)
    }

    /// The value of one of the server's settings.
    pub fn setting(&self, name: &str) -> Option<&Json> {
        self.rt.world.settings.get(name)
    }

    /// The native bullets in flight, exactly as the server has them if its limits on bullets are no higher.
    pub fn bullets(&self) -> &Bullets {
        &self.rt.world.bullets
    }

    /// The players, as the server had them in its latest tick.
    pub fn players(&self) -> &[Player] {
        &self.rt.world.players
    }

    /// How many ticks the server had run.
    pub fn ticks(&self) -> u64 {
        self.rt.world.clock.ticks
    }

    /// The simulated seconds that had passed on the server.
    pub fn time(&self) -> f64 {
        self.rt.world.clock.now
    }
}

impl fmt::Debug for Replica {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replica")
            .field("ticks", &self.ticks())
            .field("entities", &self.len())
            .finish_non_exhaustive()
    }
}

fn out_of_step(reason: &str) -> Error {
    Error::OutOfStep { reason: reason.to_owned() }
}
