//! Hits and grazes. Each is reported when the contact begins.

use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::edge::Path;
use super::failure::TESTS_PER_OP;
use super::{Bullets, Enemy};
use crate::{BulletId, BulletInfo, EntityId, Player};

/// The tests that a contact counts for, since it is kept and may become an event.
const CONTACT_COST: usize = 32;

/// Saves hold these, so add new variants last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Target {
    Player(u64),
    /// The circle around a player in which bullets graze.
    Graze(u64),
    Enemy(EntityId),
}

pub(super) type Contact = (BulletId, Target);

/// A contact that has begun, by a bullet that is still there.
pub(crate) struct Touch {
    pub bullet: BulletId,
    pub target: Target,
    pub kind: Arc<BulletInfo>,
    pub position: Vec2,
    pub owner: Option<EntityId>,
    pub source: u64,
}

impl Bullets {
    /// Says where the enemies are for the next step. They are only read if there are shots to hit them.
    pub(crate) fn set_enemies(&mut self, enemies: impl Iterator<Item = Enemy>) {
        let wanted = if self.census.players_shots > 0 { usize::MAX } else { 0 };
        self.scratch.enemies.fill(enemies.take(wanted));
    }

    /// How many contacts began in the last step.
    pub(crate) fn touch_count(&self) -> usize {
        self.scratch.touches.len()
    }

    /// One of those, in order of the bullets' ages and then of distance. None if its bullet has gone since.
    pub(crate) fn touch(&self, index: usize) -> Option<Touch> {
        let &((bullet, target), _, position) = self.scratch.touches.get(index)?;
        let row = self.rows.find(bullet)?;
        let (kind, record) = (self.library.info(self.rows.kinds[row])?, &self.rows.records[row]);
        let (owner, source) = (record.owner, record.source);
        Some(Touch { bullet, target, kind: Arc::clone(kind), position, owner, source })
    }

    /// Whether a bullet's delay lasts through this step.
    #[inline]
    pub(super) fn is_harmless(&self, row: usize, step: u64) -> bool {
        let delay = self.library.kind(self.rows.kinds[row]).delay;
        step - self.rows.records[row].changed <= self.settings.steps_in(delay.into())
    }

    #[inline]
    pub(super) fn collide(&mut self, row: usize, path: &Path, players: &[Player]) {
        let kind = self.library.kind(self.rows.kinds[row]);
        if kind.radius == 0.0 || self.is_harmless(row, self.steps) {
            return;
        }
        let mut contacts = std::mem::take(&mut self.scratch.contacts);
        let mut touches = std::mem::take(&mut self.scratch.touches);
        let (id, sweep, first) = (self.rows.ids[row], self.sweep(row, path), touches.len());
        let mut meet = |target, centre: Vec2, radius: f32, is_reported: bool| {
            contacts.push((id, target));
            if is_reported && self.contacts.binary_search(&(id, target)).is_err() {
                let distance = sweep.distance_along(centre.as_dvec2(), radius.into());
                touches.push(((id, target), distance, sweep.nearest_to(centre.as_dvec2())));
            }
        };
        let mut tests = 0;
        if kind.is_players {
            let allowed = self.limits.work.saturating_mul(TESTS_PER_OP);
            let looks = self.scratch.enemies.near(sweep.extent(), |enemy| {
                if sweep.distance_to(enemy.position.as_dvec2()) <= enemy.radius.into() {
                    meet(Target::Enemy(enemy.id), enemy.position, enemy.radius, true);
                    tests += CONTACT_COST;
                }
                tests += sweep.cost();
                tests <= allowed
            });
            tests += looks + sweep.trail.len();
        } else {
            for player in players.iter().filter(|player| player.alive) {
                let distance = sweep.distance_to(player.position.as_dvec2());
                let [hits, grazes] = [player.hit_radius, player.graze_radius]
                    .map(|radius| radius > 0.0 && distance <= radius.into());
                if hits {
                    meet(Target::Player(player.id), player.position, player.hit_radius, true);
                }
                if grazes {
                    meet(Target::Graze(player.id), player.position, player.graze_radius, !hits);
                }
                // Whether a dot that misses is tested depends on its neighbours, so it must cost nothing.
                tests +=
                    sweep.cost() - sweep.pieces.len() + usize::from(hits || grazes) * CONTACT_COST;
            }
        }
        touches[first..].sort_unstable_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
        (self.scratch.contacts, self.scratch.touches) = (contacts, touches);
        self.scratch.spent.work = self.scratch.spent.work.saturating_add(tests);
    }
}
