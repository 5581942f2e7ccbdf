//! The order of a tick.

use super::End;
use crate::scripting::bind::{handle, json};
use crate::scripting::runtime::Runtime;
use crate::types::limits::too_many_events;
use crate::world::{Life, Message, Request};
use crate::{Error, Fault};

impl Runtime {
    /// Runs one tick of a positive, finite length.
    pub fn tick(&mut self, dt: f32) {
        self.world.clock.advance(dt);
        self.renew_budgets();
        self.world.outbox.count_repeats();
        self.world.is_before_movement = true;
        self.spawn_due();
        self.deliver_mail();
        self.deliver_deferred_events();
        self.report_changes();
        self.fire_timers();
        self.take_turns();
        self.run_service_tasks();
        self.world.is_before_movement = false;
        self.world.entities.step(dt, &self.world.players, self.config.integrate);
        self.fire_guns();
        self.apply_requests();
        self.remove_leavers();
        self.world.outbox.report_repeats();
        self.world.schedule.review(&mut self.world.outbox);
    }

    fn deliver_mail(&mut self) {
        for _ in 0..self.world.mail.len() {
            let Some(message) = self.world.mail.pop() else {
                break;
            };
            let record = self.world.entities.get(message.to);
            if record.is_some_and(|record| record.life() == Life::Pending) {
                self.world.mail.push(message);
                continue;
            }
            let is_active = record.is_some_and(|record| record.is_active());

            if let Some(actor) = self.actor(message.to).filter(|_| is_active) {
                let Message { from, to, name, .. } = &message;
                self.enter(actor.realm, |cx| {
                    cx.notify(*to, "on_message", |cx, _| {
                        Ok((
                            name,
                            json::message_to_lua(cx, &message)?,
                            from.map(|id| handle::entity(cx, id)),
                        ))
                    });
                    cx.wake_for_message(&message);
                });
            }
        }
    }

    fn fire_guns(&mut self) {
        let max_events = self.config.limits.events;
        if !self.world.fire_guns(max_events) && self.world.outbox.len() <= max_events {
            let refusal = too_many_events(max_events);
            self.world.outbox.fault(Fault::from(Error::limit(refusal)));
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
                Some(Request::Act(id, action)) if self.world.entities.slot(id).is_some() => {
                    self.world.act(action)
                }
                Some(Request::Die(_) | Request::Act(..)) | None => {}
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
