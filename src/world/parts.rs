//! Entities that are attached to others.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec2;
use rustc_hash::FxHashMap;

use super::{Changed, Entities};
use crate::EntityId;
use crate::content::level::Joint;
use crate::types::digest::Digest;

#[derive(Clone, Default)]
pub(crate) struct Parts {
    /// By parent, then by part. Checkpoints share these two.
    joints: Arc<BTreeMap<(EntityId, EntityId), Joint>>,
    parents: Arc<FxHashMap<EntityId, EntityId>>,
    /// The parts whose parents have just gone, and which must go too. It is empty between the game's calls.
    pub orphans: Vec<EntityId>,
}

impl Parts {
    pub fn len(&self) -> usize {
        self.parents.len()
    }

    /// The entity that a part is attached to, and how.
    pub fn parent_of(&self, part: EntityId) -> Option<(EntityId, Joint)> {
        let parent = *self.parents.get(&part)?;
        Some((parent, *self.joints.get(&(parent, part))?))
    }

    /// An entity's own parts, in spawn order.
    pub fn of(&self, parent: EntityId) -> impl Iterator<Item = (EntityId, Joint)> {
        let [first, last] = [0, u64::MAX].map(|bits| (parent, EntityId::from_bits(bits)));
        self.joints.range(first..=last).map(|(&(_, part), &joint)| (part, joint))
    }

    /// Each part with its parent and its joint.
    pub fn iter(&self) -> impl Iterator<Item = (EntityId, EntityId, Joint)> {
        self.joints.iter().map(|(&(parent, part), &joint)| (part, parent, joint))
    }

    /// An entity, its parent, and so on.
    pub fn chain(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        std::iter::successors(Some(id), |id| self.parents.get(id).copied())
    }

    /// Gives false, and changes nothing, if that would make a cycle.
    pub fn attach(
        &mut self,
        entities: &mut Entities,
        part: EntityId,
        parent: EntityId,
        joint: Joint,
    ) -> bool {
        let can_close_cycle = part == parent || self.of(part).next().is_some();
        if can_close_cycle && self.chain(parent).any(|id| id == part) {
            return false;
        }
        self.detach(entities, part);
        Arc::make_mut(&mut self.joints).insert((parent, part), joint);
        Arc::make_mut(&mut self.parents).insert(part, parent);
        entities.slot(part).into_iter().for_each(|slot| entities.note(slot, Changed::JOINT));
        true
    }

    /// Replicas hear of no change to an entity that is pending, so one that was attached then must say so again.
    pub fn note_arrival(&self, entities: &mut Entities, id: EntityId) {
        let attached = self
            .parents
            .contains_key(&id)
            .then_some(id)
            .into_iter()
            .chain(self.of(id).map(|(part, _)| part));
        for part in attached {
            entities.slot(part).into_iter().for_each(|slot| entities.note(slot, Changed::JOINT));
        }
    }

    /// Tells whether it was attached. It keeps its parent's velocity.
    pub fn detach(&mut self, entities: &mut Entities, part: EntityId) -> bool {
        let Some(&parent) = self.parents.get(&part) else { return false };
        Arc::make_mut(&mut self.parents).remove(&part);
        Arc::make_mut(&mut self.joints).remove(&(parent, part));
        if let Some(slot) = entities.slot(part) {
            entities.note(slot, Changed::JOINT);
            entities.note(slot, Changed::MOTION);
        }
        true
    }

    /// Forgets an entity that is going. Its parts become [`orphans`](Self::orphans).
    #[inline]
    pub fn remove(&mut self, entities: &mut Entities, id: EntityId) {
        if self.parents.is_empty() {
            return;
        }
        self.detach(entities, id);
        for (part, _) in Vec::from_iter(self.of(id)) {
            self.detach(entities, part);
            self.orphans.push(part);
        }
    }

    /// Puts every part at its place.
    #[inline]
    pub fn place_all(&self, entities: &mut Entities) {
        self.place_all_but(entities, |_| false);
    }

    /// The same, but some stay where they are. Their own parts are placed from there.
    #[inline]
    pub fn place_all_but(&self, entities: &mut Entities, stays: impl Fn(EntityId) -> bool) {
        let (mut last, mut waiting) = (None, Vec::new());
        for &(parent, _) in self.joints.keys() {
            if last.replace(parent) != Some(parent) && !self.parents.contains_key(&parent) {
                waiting.push(parent);
            }
        }
        self.place(entities, waiting, stays);
    }

    /// Whether a part is at its place. Between ticks, a script may have moved it or its parent.
    pub fn is_in_place(&self, entities: &Entities, slot: usize) -> bool {
        let Some((parent, joint)) = self.parent_of(entities[slot].id) else { return true };
        Pose::of(entities, parent)
            .is_some_and(|pose| pose.motion_of(entities, slot, joint) == entities.motion(slot))
    }

    /// Puts an entity at its place if it is a part, and all that is attached to it at theirs.
    #[inline]
    pub fn place_from(&self, entities: &mut Entities, id: EntityId) {
        if self.parents.is_empty() {
            return;
        }
        self.place_one(entities, id);
        self.place(entities, vec![id], |_| false);
    }

    pub fn place_one(&self, entities: &mut Entities, id: EntityId) {
        if let Some((parent, joint)) = self.parent_of(id) {
            Pose::of(entities, parent).inspect(|pose| pose.carry(entities, id, joint));
        }
    }

    fn place(
        &self,
        entities: &mut Entities,
        mut parents: Vec<EntityId>,
        stays: impl Fn(EntityId) -> bool,
    ) {
        while let Some(parent) = parents.pop() {
            let mut parts = self.of(parent).peekable();
            let Some(pose) = parts.peek().and_then(|_| Pose::of(entities, parent)) else {
                continue;
            };
            for (part, joint) in parts {
                if !stays(part) {
                    pose.carry(entities, part, joint);
                }
                parents.push(part);
            }
        }
    }

    pub fn digest(&self) -> u64 {
        let add = |digest: Digest, (part, parent, joint): (_, _, Joint)| {
            let Joint { offset, rotates, turns, angle, damage_share } = joint;
            digest.with((part, parent)).with((offset, rotates, turns, angle, damage_share))
        };
        self.iter().fold(Digest::default(), add).0
    }
}

/// What a parent's parts take from it.
struct Pose {
    position: Vec2,
    velocity: Vec2,
    rotation: f32,
    heading: Vec2,
}

impl Pose {
    fn of(entities: &Entities, id: EntityId) -> Option<Self> {
        let crate::State { position, velocity, rotation, .. } = entities.state(entities.slot(id)?);
        Some(Self {
            position,
            velocity,
            rotation,
            heading: crate::types::degrees::unit(rotation.into()).as_vec2(),
        })
    }

    fn carry(&self, entities: &mut Entities, part: EntityId, joint: Joint) {
        let Some(slot) = entities.slot(part) else { return };
        entities.move_unnoted(slot, self.motion_of(entities, slot, joint));
    }

    fn motion_of(&self, entities: &Entities, slot: usize, joint: Joint) -> [f32; 5] {
        let offset = if joint.rotates { self.heading.rotate(joint.offset) } else { joint.offset };
        let position = (self.position + offset).clamp(Vec2::MIN, Vec2::MAX);
        let rotation =
            if joint.turns { self.rotation + joint.angle } else { entities.state(slot).rotation };
        [position.x, position.y, self.velocity.x, self.velocity.y, rotation]
    }
}
