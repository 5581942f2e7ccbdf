//! Bullets that move in the frame of an entity, or of another bullet.

use glam::Vec2;

use super::Bullets;
use super::angle::Angle;
use super::motion::Motion;
use super::thread::Threads;
use crate::{BulletId, EntityId};

#[derive(Clone, Copy)]
pub(super) enum Parent {
    Entity(EntityId),
    Bullet(BulletId),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Pose {
    pub position: Vec2,
    pub angle: Angle,
}

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub parent: Parent,
    /// The bullet's place in its parent's frame. Keeping that, and not each step's change, lets an orbit
    /// hold its radius for good.
    pub local: Vec2,
    /// The parent's direction and the bullet's position, as they were after the last step.
    pub parent_angle: Angle,
    pub position: Vec2,
}

/// An entity that bullets are linked to.
#[derive(Clone, Copy)]
pub(super) struct Anchor {
    /// None once the entity is gone.
    pub pose: Option<Pose>,
    pub children: u32,
}

impl Link {
    pub fn new(parent: Parent, pose: Pose, position: Vec2) -> Self {
        let local = (Angle(0) - pose.angle).unit().rotate(position - pose.position);
        Self { parent, local, parent_angle: pose.angle, position }
    }

    /// Adds the bullet's own move to its place, and takes it along to the parent's new pose.
    pub fn carry(&mut self, motion: &mut Motion, moved: Vec2, parent: Pose) {
        self.local += (Angle(0) - self.parent_angle).unit().rotate(moved);
        motion.angle = motion.angle + (parent.angle - self.parent_angle);
        motion.position = parent.position + parent.angle.unit().rotate(self.local);
        (self.parent_angle, self.position) = (parent.angle, motion.position);
    }
}

impl Bullets {
    /// None if the parent is gone.
    pub(super) fn pose_of(&self, parent: Parent) -> Option<Pose> {
        match parent {
            Parent::Entity(id) => self.anchors.get(&id)?.pose,
            Parent::Bullet(id) => (self.rows.find(id))
                .map(|row| Pose { position: self.rows.position(row), angle: self.rows.angle(row) }),
        }
    }

    /// Keeps a bullet's children from sweeping across a move that took it no time.
    pub(super) fn note_jump(&mut self, row: usize) {
        if self.rows.records[row].children > 0 {
            self.scratch.jumped.insert(self.rows.ids[row]);
        }
    }

    /// Turns a bullet's changes of direction as its parent has turned.
    pub(super) fn turn_ramps(&mut self, row: usize, turn: Angle) {
        let (Threads { all, ramps, .. }, list) =
            (&mut self.threads, self.rows.records[row].threads);
        for mut list in all.iter(list).map(|thread| thread.ramps) {
            ramps.retain(&mut list, |ramp| {
                ramp.turn_by(turn.signed_degrees());
                true
            });
        }
    }

    /// An entity's pose is for the caller to set.
    pub(super) fn add_child(&mut self, parent: Parent) {
        match parent {
            Parent::Entity(id) => {
                self.anchors.entry(id).or_insert(Anchor { pose: None, children: 0 }).children += 1;
            }
            Parent::Bullet(id) => {
                if let Some(row) = self.rows.find(id) {
                    self.rows.records[row].children += 1;
                }
            }
        }
    }

    pub(super) fn remove_child(&mut self, parent: Parent) {
        match parent {
            Parent::Entity(id) => {
                let anchor = self.anchors.get_mut(&id).expect("it has a child");
                anchor.children -= 1;
                if anchor.children == 0 {
                    self.anchors.remove(&id);
                }
            }
            Parent::Bullet(id) => {
                let Some(row) = self.rows.find(id) else { return };
                let record = &mut self.rows.records[row];
                record.children -= 1;
                // An emitter that has finished was only staying for its children.
                if record.children == 0 && record.threads.is_empty() {
                    self.rows.set_wake(row, self.steps, self.steps + 1);
                }
            }
        }
    }

    #[inline]
    pub(super) fn unlink(&mut self, row: usize) {
        if let Some(link) = self.links.pop(&mut self.rows.records[row].link) {
            self.remove_child(link.parent);
        }
    }
}
