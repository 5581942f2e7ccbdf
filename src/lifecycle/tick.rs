//! The order of a tick.

use super::End;
use crate::bridge::{handle, json};
use crate::limits::exceeded;
use crate::runtime::Runtime;
use crate::world::{Life, Message, Request};
use crate::{Error, Fault};

impl Runtime {
    /// Runs one tick of a positive, finite length.
    pub fn tick(&mut self, dt: f32) {
        self.world.clock.advance(dt);
        self.realms.instructions = 0;
        self.spawn_due();
        self.deliver_mail();
        self.take_turns();
        self.world.entities.step(dt, &self.world.players, self.config.integrate);
        self.fire_guns();
        self.apply_requests();
        self.remove_leavers();
        self.world.schedule.review(&mut self.world.outbox);
    }

    fn deliver_mail(&mut self) {
        for _ in 0..self.world.mail.len() {
            let Some(message) = self.world.mail.pop_front() else {
                break;
            };
            let record = self.world.entities.get(message.to);
            if record.is_some_and(|record| record.life() == Life::Pending) {
                self.world.mail.push_back(message);
                continue;
            }
            let is_active = record.is_some_and(|record| record.is_active());
            self.world.payload_held = self.world.payload_held.saturating_sub(message.weight);
            if let Some(actor) = self.actor(message.to).filter(|_| is_active) {
                let Message { from, to, name, data, .. } = message;
                self.enter(actor.realm, |cx| {
                    cx.notify(to, "on_message", |cx, _| {
                        Ok((&name, json::to_lua(cx, &data)?, from.map(|id| handle::entity(cx, id))))
                    });
                });
            }
        }
    }

    fn take_turns(&mut self) {
        if self.realms.any_gained_update {
            self.wake_new_updaters();
        }
        let horizon = self.world.clock.horizon();
        let mut places = 0..self.actors.tidy_roster();
        while let Some(first) = self.actors.next_due(&mut places, horizon) {
            // Neighbours in one VM share a visit.
            let realm = self.actors[first].realm;
            self.enter(realm, |cx| {
                let is_shared = cx.rt.realms.current().group.is_some();
                let mut next = Some(first);
                while let Some(slot) = next {
                    cx.take_turn(slot, is_shared);
                    places.start += 1;
                    let actors = &cx.rt.actors;
                    let due = if is_shared { actors.next_due(&mut places, horizon) } else { None };
                    next = due.filter(|&slot| actors[slot].realm == realm);
                }
            });
        }
    }

    /// A script has defined `update` while running, so its idle entities need turns now.
    #[cold]
    fn wake_new_updaters(&mut self) {
        let gained = |realm| self.realms.get(realm).is_some_and(|realm| realm.gained_update);
        let idle =
            self.actors.iter().filter(|(_, actor)| !actor.is_mirrored() && gained(actor.realm));
        for (slot, realm) in idle.map(|(slot, actor)| (slot, actor.realm)).collect::<Vec<_>>() {
            self.enter(realm, |cx| cx.review(slot));
        }
        self.realms.forget_gained_updates();
    }

    fn fire_guns(&mut self) {
        let max_events = self.config.limits.events;
        if !self.world.fire_guns(max_events) && self.world.outbox.len() <= max_events {
            let refusal = exceeded(max_events, "undrained events", "max_events");
            self.world.outbox.fault(Fault::from(Error::Limit(refusal)));
        }
    }

    /// What is asked for during this step waits for the next tick's.
    fn apply_requests(&mut self) {
        for _ in 0..self.world.requests.len() {
            match self.world.requests.pop_front() {
                Some(Request::Spawn(seedling)) => {
                    if let Err(error) = self.realize(*seedling) {
                        self.world.outbox.fault(Fault::from(error));
                    }
                }
                Some(Request::Despawn(id)) => self.end(id, End::Despawn),
                Some(Request::Die(id))
                    if self
                        .world
                        .entities
                        .get(id)
                        .is_some_and(|record| record.vitals()[0] <= 0.0) =>
                {
                    self.end(id, End::Death(None));
                }
                Some(Request::Die(_)) | None => {}
            }
        }
    }

    fn remove_leavers(&mut self) {
        let Some(bounds) = self.world.bounds else {
            return;
        };
        let mut slots = Vec::new();
        let entities = &self.world.entities;
        entities.leaving(bounds, &mut slots);
        // A script that has borrowed a pattern decides for itself when it is done.
        let mut ids: Vec<_> = slots.into_iter().map(|slot| entities[slot as usize].id).collect();
        ids.retain(|&id| self.actor(id).is_none_or(|actor| actor.script.is_none()));
        ids.sort_unstable();
        for id in ids {
            self.end(id, End::Despawn);
        }
    }
}
