//! The server's side: a journal of what has happened, cut into parts.

use std::collections::BTreeSet;
use std::mem;

use super::data::{self, Reading, Tree};
use super::stores::Stores;
use super::wire::{
    Delta, EntityChange, Home, MAX_TICKS, Part, Reset, Snapshot, StoreChange, TickRun,
};
use crate::scripting::component::{Components, InstanceId, Role, WORLD};
use crate::scripting::runtime::Runtime;
use crate::world::Changed;
use crate::{Event, Player};

/// So many bytes of the bullets' journal count as one event that waits.
const BYTES_PER_EVENT: usize = 64;

/// Records what clients must be told. It starts with the first snapshot or delta, so a host with no
/// clients pays nothing.
#[derive(Default)]
pub(crate) struct Replicator {
    /// The number of the first of `parts`.
    first: u64,
    parts: Vec<Part>,
    steps: Vec<TickRun>,
    ticks: u64,
    /// The bullets' steps in `parts`.
    bullet_steps: u64,
    /// The players and the stores as the replicas have them.
    players: Vec<Player>,
    stores: Stores,
}

impl Replicator {
    /// Notes a tick that has just run.
    pub fn note_tick(&mut self, rt: &mut Runtime, dt: f32) {
        if !rt.world.entities.is_tracking() {
            return;
        }
        let players = (self.players != rt.world.players).then(|| rt.world.players.clone());
        self.players.clone_from(&rt.world.players);
        match self.steps.last_mut() {
            Some(last) if last.dt == dt && players.is_none() => last.count += 1,
            _ => self.steps.push(TickRun { dt, count: 1, players }),
        }
        self.ticks += 1;
        // Nobody is taking deltas.
        let (bullet_bytes, bullet_steps) = rt.world.bullets.journal_size();
        let entries = rt.world.outbox.journal_len() + bullet_bytes / BYTES_PER_EVENT;
        if self.ticks.max(self.bullet_steps + bullet_steps) >= MAX_TICKS
            || entries > rt.config.limits.events
        {
            self.forget(rt);
        }
    }

    /// Drops the journal. The next delta, if one comes, starts the clients afresh.
    pub fn forget(&mut self, rt: &mut Runtime) {
        set_tracking(rt, false);
        *self = Self { first: self.first + self.parts.len() as u64, ..Self::default() };
    }

    /// Ends a part, if anyone is listening. Before a runtime is replaced, that keeps its last events.
    pub fn flush(&mut self, rt: &mut Runtime) -> bool {
        let is_tracking = rt.world.entities.is_tracking();
        if is_tracking {
            self.cut(rt);
        }
        is_tracking
    }

    /// Starts the clients afresh on a new runtime now, so that they miss nothing that it does next.
    pub fn restart(&mut self, rt: &mut Runtime) {
        self.cut(rt);
    }

    /// The same after a load, whose hooks may have spawned and removed entities. The clients get
    /// every event of the load, from the entities as they were saved.
    pub fn restart_from_load(&mut self, rt: &mut Runtime) {
        self.cut(rt);
        rt.world.outbox.journal_whole_queue();
        let entities = rt.world.entities.states().filter_map(|(id, _)| rt.world.entities.slot(id));
        let entities = entities.map(|slot| change_of(rt, slot, Changed::ALL)).collect();
        if let Some(part) = self.parts.last_mut() {
            (part.events, part.entities) = (rt.world.outbox.take_journal(), entities);
        }
    }

    pub fn delta(&mut self, rt: &mut Runtime) -> Delta {
        self.cut(rt);
        let delta = Delta { first: self.first, parts: mem::take(&mut self.parts) };
        (self.first, self.ticks, self.bullet_steps) = (self.first + delta.parts.len() as u64, 0, 0);
        delta
    }

    pub fn snapshot(&mut self, rt: &mut Runtime) -> Snapshot {
        self.cut(rt);
        Snapshot { next: self.first + self.parts.len() as u64, part: self.whole(rt) }
    }

    /// Ends a part. A runtime that is not tracking is new, or has been loaded or cleared.
    fn cut(&mut self, rt: &mut Runtime) {
        if !rt.world.entities.is_tracking() {
            set_tracking(rt, true);
            let roots = world_components(rt).into_iter().flat_map(|components| {
                let parts = components.attachments.values().flat_map(|parts| &parts.components);
                parts.map(|(_, part)| part).chain(components.services.values())
            });
            let roots = roots.map(|part| part.id).collect();
            (self.stores, self.players) = (Stores::default(), rt.world.players.clone());
            self.steps.clear();
            self.update_stores(rt, roots);
            return self.parts.push(self.whole(rt));
        }
        let changed = rt.world.entities.take_changed();
        let mut entities =
            Vec::from_iter(changed.into_iter().map(|(slot, changed)| change_of(rt, slot, changed)));
        entities.extend(unplaceable_parts(rt));
        let unsent = rt.hooks.unsent.as_mut().map(mem::take).unwrap_or_default();
        let stores = self.update_stores(rt, unsent);
        let (steps, events) = (mem::take(&mut self.steps), rt.world.outbox.take_journal());
        self.bullet_steps += rt.world.bullets.journal_size().1;
        let bullets = rt.world.bullets.take_journal();
        self.parts.push(Part { reset: None, steps, events, entities, stores, bullets });
    }

    /// A part that takes a replica from any state to the present one.
    fn whole(&self, rt: &Runtime) -> Part {
        let entities = &rt.world.entities;
        let announced =
            || entities.iter().filter(|(_, record)| entities.announced(record.id).is_some());
        let spawned = announced().map(|(slot, record)| Event::Spawned {
            entity: record.id,
            state: entities.state(slot),
            info: record.info().clone().into(),
            restored: true,
        });
        let is_driven =
            |slot, id| entities.has_pattern(slot) || rt.world.parts.parent_of(id).is_some();
        let driven = announced().filter(|&(slot, record)| is_driven(slot, record.id));
        let stores = self.stores.all.iter().map(|(&id, store)| {
            StoreChange::Add(id, store.home.clone(), data::diff(&Tree::new(), &store.tree))
        });
        Part {
            reset: Some(Reset {
                clock: rt.world.clock,
                integrate: rt.config.integrate,
                settings: rt.world.settings.to_vec(),
                players: self.players.clone(),
            }),
            steps: Vec::new(),
            events: spawned.collect(),
            entities: driven.map(|(slot, _)| change_of(rt, slot, Changed::DRIVE)).collect(),
            stores: stores.collect(),
            bullets: rt.world.bullets.whole_journal(),
        }
    }

    /// Reads these instances again, with the controllers that they newly hold, and gives what changed.
    fn update_stores(&mut self, rt: &mut Runtime, ids: BTreeSet<InstanceId>) -> Vec<StoreChange> {
        let (mut changes, mut may_have_orphans) = (Vec::new(), false);
        let mut reading = Reading::new(&rt.config.limits);
        // Holders first, so that a controller which has just gone private is not read.
        let (nested, roots): (Vec<_>, Vec<_>) =
            ids.into_iter().partition(|&id| home_of(rt, id) == Some(Home::Nested));
        for batch in [roots, nested] {
            let mut due: Vec<_> = batch.into_iter().rev().map(|id| (id, false)).collect();
            while let Some((id, is_held)) = due.pop() {
                let Some(change) = self.read_store(rt, &mut reading, id, is_held) else {
                    continue;
                };
                let before = self.stores.references.get(&id).cloned();
                self.stores.apply(&change);
                let held = self.stores.references.get(&id);
                may_have_orphans |= before.is_some() && before.as_ref() != held;
                let unread =
                    held.into_iter().flatten().filter(|id| !self.stores.all.contains_key(id));
                due.extend(unread.map(|&id| (id, true)));
                changes.push(change);
            }
            if mem::take(&mut may_have_orphans) {
                for change in self.stores.orphans().into_iter().map(StoreChange::Remove) {
                    self.stores.apply(&change);
                    changes.push(change);
                }
            }
        }
        changes
    }

    fn read_store(
        &self,
        rt: &mut Runtime,
        reading: &mut Reading,
        id: InstanceId,
        is_held: bool,
    ) -> Option<StoreChange> {
        let known = self.stores.all.get(&id);
        let Some(home) = home_of(rt, id) else {
            return known.map(|_| StoreChange::Remove(id));
        };
        if known.is_none() && home == Home::Nested && !is_held {
            return None;
        }
        let read = rt.enter(rt.vms.group(WORLD)?, |cx| {
            cx.without_limits(|cx| reading.public_fields(cx, id))
        });
        let tree = read.map_err(|mut fault| {
            let name = rt.vm.components.instances.get(id).map_or("", |instance| &instance.name);
            fault.message = format!("cannot replicate the `_sv` of {name}: {}", fault.message);
            rt.world.outbox.report_aside(Event::Fault(fault));
        });
        match known {
            Some(store) => Some(data::diff(&store.tree, &tree.ok()?))
                .filter(|ops| !ops.is_empty())
                .map(|ops| StoreChange::Patch(id, ops)),
            None => {
                let ops = data::diff(&Tree::new(), &tree.unwrap_or_default());
                Some(StoreChange::Add(id, home, ops))
            }
        }
    }
}

fn world_components(rt: &Runtime) -> Option<&Components> {
    Some(&rt.vm_state(rt.vms.group(WORLD)?)?.components)
}

/// None for a component or service that is no more.
fn home_of(rt: &Runtime, id: InstanceId) -> Option<Home> {
    let components = world_components(rt)?;
    let instance = components.instances.get(id)?;
    let name = instance.name.clone();
    match instance.role {
        Role::Controller => Some(Home::Nested),
        Role::Service(_) => components.services.contains_key(&name).then_some(Home::Service(name)),
        Role::Component(entity) => (!instance.destroyed && rt.scripted(entity).is_some())
            .then_some(Home::Component(entity, name)),
    }
}

fn change_of(rt: &Runtime, slot: usize, changed: Changed) -> EntityChange {
    let (entities, record) = (&rt.world.entities, &rt.world.entities[slot]);
    let motion = || (entities.motion(slot), entities.pattern(slot));
    EntityChange {
        id: record.id,
        motion: changed.has(Changed::MOTION).then(motion),
        vitals: changed.has(Changed::HEALTH).then(|| record.vitals()),
        joint: changed.has(Changed::JOINT).then(|| rt.world.parts.parent_of(record.id)),
        info: changed.has(Changed::INFO).then(|| record.info().clone().into()),
    }
}

/// The parts that a replica cannot place: those of pending entities, and those that are out of place.
fn unplaceable_parts(rt: &Runtime) -> impl Iterator<Item = EntityChange> {
    let (entities, parts) = (&rt.world.entities, &rt.world.parts);
    parts.iter().filter_map(move |(part, parent, _)| {
        let slot = entities.announced(part)?;
        let can_place = entities.announced(parent).is_some() && parts.is_in_place(entities, slot);
        (!can_place).then(|| change_of(rt, slot, Changed::MOTION))
    })
}

fn set_tracking(rt: &mut Runtime, on: bool) {
    rt.world.entities.set_tracking(on);
    rt.world.outbox.keep_journal(on);
    rt.world.bullets.keep_journal(on);
    rt.hooks.unsent = on.then(BTreeSet::new);
}
