//! Fans of bullets, and the guns that fire them without Lua.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use glam::{DVec2, Vec2};

use super::World;
use super::clock::Moment;
use crate::{Action, EntityId, Event, Fire, Json, Player, player};

/// Bullets that leave one point at evenly spaced angles, in degrees.
pub(crate) struct Fan {
    pub count: usize,
    first: f64,
    step: f64,
}

impl Fan {
    const DEFAULT_STEP: f64 = 15.0;

    /// Centred on `angle`, and `arc` wide from the first bullet to the last.
    pub fn spread(count: usize, angle: f64, arc: Option<f64>) -> Self {
        let gaps = count.saturating_sub(1) as f64;
        let step = arc.map_or(Self::DEFAULT_STEP, |arc| arc / gaps.max(1.0));
        Self { count, first: angle - step * gaps / 2.0, step }
    }

    pub fn circle(count: usize, first: f64) -> Self {
        Self { count, first, step: 360.0 / count.max(1) as f64 }
    }

    /// The angle from `origin` to the nearest player; toward −x when there is none to aim at.
    pub fn aim(players: &[Player], origin: Vec2) -> f64 {
        (player::nearest(players, origin))
            .map(|player| player.position.as_dvec2() - origin.as_dvec2())
            .filter(|offset| *offset != DVec2::ZERO)
            .map_or(180.0, |offset| libm::atan2(offset.y, offset.x).to_degrees())
    }
}

/// The unit vector at `degrees`, exact on the axes.
fn direction(degrees: f64) -> DVec2 {
    let degrees = degrees % 360.0;
    let quarters = (degrees / 90.0).round();
    let (sin, cos) = libm::sincos((degrees - quarters * 90.0).to_radians());
    match (quarters as i32).rem_euclid(4) {
        0 => DVec2::new(cos, sin),
        1 => DVec2::new(-sin, cos),
        2 => DVec2::new(-cos, -sin),
        _ => DVec2::new(sin, -cos),
    }
}

#[derive(Default)]
pub(crate) struct Guns {
    /// The guns of entities that have gone are dropped when due, or when they pile up.
    queue: BinaryHeap<Reverse<Gun>>,
}

#[derive(Clone)]
pub(crate) struct Gun {
    pub due: Moment,
    pub entity: EntityId,
    pub fire: Fire,
}

impl World {
    pub fn shoot(
        &mut self,
        entity: Option<EntityId>,
        position: Vec2,
        fan: Fan,
        speed: f32,
        data: &Json,
    ) {
        for index in 0..fan.count {
            let velocity = direction(fan.first + fan.step * index as f64) * f64::from(speed);
            // Adding zero turns −0 into 0.
            let velocity = velocity.as_vec2() + Vec2::ZERO;
            let action = Action::SpawnBullet { position, velocity, data: data.clone() };
            self.outbox.push(Event::Action { entity, action });
        }
    }

    pub fn add_gun(&mut self, entity: EntityId, fire: Fire) {
        let queue = &mut self.guns.queue;
        if queue.len() > 2 * self.entities.len() + 32 {
            queue.retain(|gun| self.entities.slot(gun.0.entity).is_some());
        }
        let due = Moment::at(self.clock.now + f64::from(fire.every));
        queue.push(Reverse(Gun { due, entity, fire }));
    }

    /// The guns of the entities that exist, in the order in which they fire.
    pub fn live_guns(&self) -> Vec<Gun> {
        let live = self.guns.queue.iter().filter(|gun| self.entities.slot(gun.0.entity).is_some());
        let mut guns: Vec<Gun> = live.map(|gun| gun.0.clone()).collect();
        guns.sort();
        guns
    }

    pub fn restore_guns(&mut self, guns: Vec<Gun>) {
        self.guns.queue = guns.into_iter().map(Reverse).collect();
    }

    /// Fires every shot that is due. Gives false if a full event queue cost any.
    pub fn fire_guns(&mut self, max_events: usize) -> bool {
        let horizon = self.clock.horizon();
        let mut all_fired = true;
        while self.guns.queue.peek().is_some_and(|gun| gun.0.due.seconds() <= horizon)
            && let Some(Reverse(gun)) = self.guns.queue.pop()
        {
            let Some(slot) = self.entities.slot(gun.entity) else {
                continue;
            };
            let (position, count) = (self.entities.state(slot).position, gun.fire.count as usize);
            let (was_due, has_room) = (gun.due.seconds(), self.outbox.len() + count <= max_events);
            let mut due = (was_due + f64::from(gun.fire.every)).max(was_due.next_up());
            all_fired &= has_room;
            if has_room && self.entities[slot].is_active() {
                let fan = Fan::spread(count, Fan::aim(&self.players, position), None);
                self.shoot(Some(gun.entity), position, fan, gun.fire.speed, &Json::NULL);
            } else {
                due = due.max(self.clock.next_tick());
            }
            self.guns.queue.push(Reverse(Gun { due: Moment::at(due), ..gun }));
        }
        all_fired
    }
}

impl Gun {
    pub fn is_sound(&self) -> bool {
        let definition = crate::level::Definition { fire: Some(self.fire), ..Default::default() };
        definition.validate(&Default::default()).is_ok()
    }
}

impl Ord for Gun {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.due, self.entity).cmp(&(other.due, other.entity))
    }
}

impl PartialOrd for Gun {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Gun {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Gun {}
