//! The entity store.

use std::sync::Arc;

use glam::Vec2;
use rustc_hash::FxHashMap;
use slab::Slab;

use super::Changed;
use crate::pattern::SharedPattern;
use crate::{EntityId, FrameId, Info, Json, PatternBatch, PatternKey, Player, State};

/// Entities by id and in spawn order. A slot is an entity's place here, for as long as it exists.
#[derive(Clone, Default)]
pub(crate) struct Entities {
    records: Slab<Record>,
    slots: FxHashMap<EntityId, u32>,
    /// Removal leaves gaps, which are closed when they outnumber the entities.
    order: Vec<(EntityId, u32)>,
    pub last_id: u64,
    announced: usize,
    /// The sum of the records' weights.
    weight: usize,
    movers: Vec<Mover>,
    patterns: PatternBatch,
    /// The entities that have changed, while anyone wants to know.
    changed: Option<Vec<EntityId>>,
}

/// Names one of the host's VMs, for as long as that exists.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct VmId(pub u32);

#[derive(Clone)]
pub(crate) struct Record {
    pub id: EntityId,
    life: Life,
    changed: Changed,
    body: Body,
    rotation: f32,
    health: f32,
    max_health: f32,
    /// How near a player's shot must come to hit it. At 0 none does.
    pub radius: f32,
    /// The direction of the last volley that its script fired.
    pub last_shot: Option<f32>,
    /// Checkpoints share it.
    info: Arc<Info>,
    /// Its VM and its slot there, if it has any Lua.
    pub place: Option<(VmId, u32)>,
    /// The level frame that spawned it.
    pub frame: Option<FrameId>,
    /// The size of the params that a script gave it.
    weight: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Life {
    /// Scripts can refer to it, but the game has not heard of it yet.
    Pending,
    Alive,
    /// A script has asked to despawn it.
    Leaving,
    /// Its last callbacks are running.
    Ending,
}

/// Where an entity's position and velocity live. What has never moved costs a tick nothing.
#[derive(Clone, Copy)]
enum Body {
    Still(Vec2),
    Moving(u32),
    Pattern(PatternKey),
}

#[derive(Clone)]
struct Mover {
    position: Vec2,
    velocity: Vec2,
    slot: u32,
}

impl Record {
    pub fn life(&self) -> Life {
        self.life
    }

    pub fn info(&self) -> &Info {
        &self.info
    }

    pub fn weight(&self) -> u32 {
        self.weight
    }

    /// Health and maximum health.
    #[inline]
    pub fn vitals(&self) -> [f32; 2] {
        [self.health, self.max_health]
    }

    /// Whether its ordinary callbacks may still run.
    #[inline]
    pub fn is_active(&self) -> bool {
        self.life == Life::Alive && self.health > 0.0
    }
}

/// The `radius` in an entity's data, if that is a size.
fn radius_in(data: &Json) -> f32 {
    let radius = data.layers().iter().find_map(|layer| layer.top().get("radius"));
    radius
        .and_then(|radius| radius.as_f64())
        .map_or(0.0, |radius| (radius as f32).clamp(0.0, f32::MAX))
}

impl Entities {
    pub fn next_id(&mut self) -> EntityId {
        self.last_id += 1;
        EntityId::from_bits(self.last_id)
    }

    /// Adds a pending entity. It does not move until announced.
    pub fn insert(&mut self, id: EntityId, state: State, info: Box<Info>) -> usize {
        let slot = self.records.insert(Record {
            id,
            life: Life::Pending,
            changed: Changed::default(),
            body: Body::Still(state.position),
            rotation: state.rotation,
            health: state.health,
            max_health: state.max_health,
            radius: radius_in(&info.data),
            last_shot: None,
            info: info.into(),
            place: None,
            frame: None,
            weight: 0,
        });
        self.slots.insert(id, slot as u32);
        // A replica hears of an entity when it arrives, which may be after younger ones.
        let place =
            self.order.iter().rposition(|&(other, _)| other < id).map_or(0, |place| place + 1);
        match self.order.get_mut(place) {
            // A message can bring a removed id back, while its gap is still there.
            Some((other, gap)) if *other == id => *gap = slot as u32,
            _ => self.order.insert(place, (id, slot as u32)),
        }
        slot
    }

    /// Adds a pending entity that has its velocity and pattern already, as in a save or a snapshot.
    pub fn insert_whole(
        &mut self,
        id: EntityId,
        state: State,
        info: Box<Info>,
        pattern: Option<SharedPattern>,
    ) -> usize {
        let slot = self.insert(id, state, info);
        self.set_velocity(slot, state.velocity);
        if pattern.is_some() {
            self.set_pattern(slot, pattern);
        }
        slot
    }

    #[inline]
    pub(super) fn note(&mut self, slot: usize, part: Changed) {
        if let Some(changed) = &mut self.changed {
            let record = &mut self.records[slot];
            changed.extend((record.changed == Changed::default()).then_some(record.id));
            record.changed.add(part);
        }
    }

    pub fn is_tracking(&self) -> bool {
        self.changed.is_some()
    }

    pub fn set_tracking(&mut self, on: bool) {
        self.take_changed();
        self.changed = on.then(Vec::new);
    }

    /// The slots of the entities that have changed since the last call, and what has.
    pub fn take_changed(&mut self) -> Vec<(usize, Changed)> {
        let ids = self.changed.as_mut().map(std::mem::take).unwrap_or_default();
        let take = |id| {
            let slot = self.slot(id)?;
            let changed = std::mem::take(&mut self.records[slot].changed);
            (self[slot].life != Life::Pending).then_some((slot, changed))
        };
        ids.into_iter().filter_map(take).collect()
    }

    pub fn state_of(&self, id: EntityId) -> Option<State> {
        self.announced(id).map(|slot| self.state(slot))
    }

    pub fn info_of(&self, id: EntityId) -> Option<&Info> {
        self.announced(id).map(|slot| self[slot].info())
    }

    /// Removes an entity, and gives its final state.
    pub fn remove(&mut self, slot: usize) -> (State, Box<Info>) {
        let state = self.state(slot);
        self.set_life(slot, Life::Pending);
        self.set_body(slot, Body::Still(state.position));
        let record = self.records.remove(slot);
        self.slots.remove(&record.id);
        self.weight -= record.weight as usize;
        if self.order.len() > 2 * self.records.len() + 32 {
            let records = &self.records;
            self.order.retain(|&(id, slot)| records.get(slot as usize).is_some_and(|r| r.id == id));
        }
        (state, Arc::unwrap_or_clone(record.info).into())
    }

    /// How many entities there are, pending ones included.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// How many entities the game has heard of.
    pub fn announced_len(&self) -> usize {
        self.announced
    }

    #[inline]
    pub fn slot(&self, id: EntityId) -> Option<usize> {
        self.slots.get(&id).map(|&slot| slot as usize)
    }

    /// The slot of an entity that the game has heard of.
    #[inline]
    pub fn announced(&self, id: EntityId) -> Option<usize> {
        self.slot(id).filter(|&slot| self[slot].life != Life::Pending)
    }

    #[inline]
    pub fn get(&self, id: EntityId) -> Option<&Record> {
        self.slot(id).map(|slot| &self[slot])
    }

    /// The entity `id`, if it still is in `slot`.
    #[inline]
    pub fn at(&self, slot: usize, id: EntityId) -> Option<&Record> {
        self.records.get(slot).filter(|record| record.id == id)
    }

    /// Every entity with its slot, in spawn order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, &Record)> {
        self.order.iter().filter_map(|&(id, slot)| {
            let record = self.records.get(slot as usize)?;
            (record.id == id).then_some((slot as usize, record))
        })
    }

    /// The ids above `last_id`, newest first.
    pub fn ids_after(&self, last_id: u64) -> Vec<EntityId> {
        let newest = self.order.iter().rev().map(|&(id, _)| id);
        newest.take_while(|id| id.to_bits() > last_id).collect()
    }

    /// The states of the entities that the game has heard of, in spawn order.
    pub fn states(&self) -> impl Iterator<Item = (EntityId, State)> {
        (self.iter().filter(|(_, record)| record.life != Life::Pending))
            .map(|(slot, record)| (record.id, self.state(slot)))
    }

    #[inline(always)]
    pub fn state(&self, slot: usize) -> State {
        let record = &self[slot];
        let (position, velocity) = match record.body {
            Body::Still(position) => (position, Vec2::ZERO),
            Body::Moving(row) => {
                let mover = &self.movers[row as usize];
                (mover.position, mover.velocity)
            }
            Body::Pattern(key) => (
                self.patterns.position(key).unwrap_or_default(),
                self.patterns.velocity(key).unwrap_or_default(),
            ),
        };
        State {
            position,
            velocity,
            rotation: record.rotation,
            health: record.health,
            max_health: record.max_health,
        }
    }

    /// `x`, `y`, `vx`, `vy` and `rotation`.
    #[inline]
    pub fn motion(&self, slot: usize) -> [f32; 5] {
        let State { position, velocity, rotation, .. } = self.state(slot);
        [position.x, position.y, velocity.x, velocity.y, rotation]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn set_motion(&mut self, slot: usize, motion: [f32; 5]) {
        self.note(slot, Changed::MOTION);
        self.move_unnoted(slot, motion);
    }

    /// The same for a movement that a replica works out by itself.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn move_unnoted(&mut self, slot: usize, [x, y, vx, vy, rotation]: [f32; 5]) {
        let (position, velocity) = (Vec2::new(x, y), Vec2::new(vx, vy));
        let record = &mut self.records[slot];
        record.rotation = rotation;
        match record.body {
            // Negative zero counts as moving, so that it reads back as it was written.
            Body::Still(_) if vx.to_bits() | vy.to_bits() == 0 => {
                record.body = Body::Still(position)
            }
            Body::Still(_) => {
                record.body = Body::Moving(self.movers.len() as u32);
                self.movers.push(Mover { position, velocity, slot: slot as u32 });
            }
            Body::Moving(row) => {
                let mover = &mut self.movers[row as usize];
                (mover.position, mover.velocity) = (position, velocity);
            }
            Body::Pattern(key) => {
                self.patterns.set_position(key, position);
                self.patterns.set_velocity(key, velocity);
            }
        }
    }

    /// Sets one of the fields of [`Self::motion`].
    pub fn set_motion_field(&mut self, slot: usize, field: usize, value: f32) {
        let mut motion = self.motion(slot);
        motion[field] = value;
        self.set_motion(slot, motion);
    }

    pub fn set_position(&mut self, slot: usize, position: Vec2) {
        let [_, _, vx, vy, rotation] = self.motion(slot);
        self.set_motion(slot, [position.x, position.y, vx, vy, rotation]);
    }

    pub fn set_velocity(&mut self, slot: usize, velocity: Vec2) {
        let [x, y, _, _, rotation] = self.motion(slot);
        self.set_motion(slot, [x, y, velocity.x, velocity.y, rotation]);
    }

    pub fn set_rotation(&mut self, slot: usize, rotation: f32) {
        let [x, y, vx, vy, _] = self.motion(slot);
        self.set_motion(slot, [x, y, vx, vy, rotation]);
    }

    pub fn weight(&self) -> usize {
        self.weight
    }

    /// Notes that an entity keeps at least this many bytes of scripts' payloads alive.
    pub fn raise_weight(&mut self, slot: usize, weight: u32) {
        let more = weight.saturating_sub(self.records[slot].weight);
        self.records[slot].weight += more;
        self.weight += more as usize;
    }

    /// Sets the health, kept between zero and the maximum, and gives the result.
    pub fn set_health(&mut self, slot: usize, health: f32) -> f32 {
        self.note(slot, Changed::HEALTH);
        let record = &mut self.records[slot];
        record.health = if health > 0.0 { health.min(record.max_health) } else { 0.0 };
        record.health
    }

    pub fn set_vitals(&mut self, slot: usize, [health, max_health]: [f32; 2]) {
        self.records[slot].max_health = max_health;
        self.set_health(slot, health);
    }

    pub fn set_life(&mut self, slot: usize, life: Life) {
        let previous = std::mem::replace(&mut self.records[slot].life, life);
        self.announced += usize::from(life != Life::Pending);
        self.announced -= usize::from(previous != Life::Pending);
    }

    pub fn info_mut(&mut self, slot: usize) -> &mut Info {
        self.note(slot, Changed::INFO);
        Arc::make_mut(&mut self.records[slot].info)
    }

    /// The entity's pattern, as far as it has run.
    pub fn pattern(&self, slot: usize) -> Option<SharedPattern> {
        match self[slot].body {
            Body::Pattern(key) => self.patterns.get_shared(key),
            _ => None,
        }
    }

    pub fn has_pattern(&self, slot: usize) -> bool {
        matches!(self[slot].body, Body::Pattern(_))
    }

    /// Hands the entity's movement to a pattern, or takes it back. Its velocity stays as it is.
    pub fn set_pattern(&mut self, slot: usize, pattern: Option<SharedPattern>) {
        let State { position, velocity, .. } = self.state(slot);
        let body = match pattern {
            Some(pattern) => {
                Body::Pattern(self.patterns.insert_for(pattern, position, velocity, slot as u32))
            }
            None => Body::Still(position),
        };
        self.set_body(slot, body);
        self.set_velocity(slot, velocity);
    }

    fn set_body(&mut self, slot: usize, body: Body) {
        match std::mem::replace(&mut self.records[slot].body, body) {
            Body::Still(_) => {}
            Body::Moving(row) => {
                self.movers.swap_remove(row as usize);
                if let Some(moved) = self.movers.get(row as usize) {
                    self.records[moved.slot as usize].body = Body::Moving(row);
                }
            }
            Body::Pattern(key) => drop(self.patterns.remove_shared(key)),
        }
    }

    /// Runs the patterns and, if asked, adds velocity to position.
    pub fn step(&mut self, dt: f32, players: &[Player], integrate: bool) {
        if !integrate {
            return self.patterns.steer(dt, players);
        }
        if !self.patterns.is_empty() {
            self.patterns.step(dt, players);
        }
        // One that has stopped must be as one that never moved, and adding zero changes a negative zero.
        for mover in self.movers.iter_mut().filter(|mover| mover.velocity != Vec2::ZERO) {
            // A script may set any finite velocity, and the game must never see an infinity.
            mover.position = (mover.position + mover.velocity * dt).clamp(Vec2::MIN, Vec2::MAX);
        }
    }

    /// Appends the slots of the patterns that are outside `bounds` and moving away.
    pub fn leaving(&self, [min, max]: [Vec2; 2], slots: &mut Vec<u32>) {
        self.patterns.leaving(min, max, slots);
    }
}

impl std::ops::Index<usize> for Entities {
    type Output = Record;

    #[inline]
    fn index(&self, slot: usize) -> &Record {
        &self.records[slot]
    }
}

impl std::ops::IndexMut<usize> for Entities {
    fn index_mut(&mut self, slot: usize) -> &mut Record {
        &mut self.records[slot]
    }
}
