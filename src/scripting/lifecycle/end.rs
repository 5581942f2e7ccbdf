//! Death and despawning.

use std::sync::Arc;

use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::world::{Life, Owner, World};
use crate::{EntityId, Event, Info, State};

#[derive(Clone, Copy)]
pub(crate) enum End {
    /// With the source of the hit, if a hit did it.
    Death(Option<u64>),
    Despawn,
}

impl Runtime {
    /// Runs an entity's last callbacks and removes it.
    pub fn end(&mut self, id: EntityId, end: End) {
        match self.actor(id) {
            Some(actor) => self.enter(actor.realm, |cx| cx.end_here(id, end)),
            None => self.remove(id, end),
        }
    }

    /// Removes an entity that has no Lua left, with its last event.
    fn remove(&mut self, entity: EntityId, end: End) {
        if let Some((state, info)) = self.discard(entity) {
            self.world.outbox.push(match end {
                End::Death(source) => {
                    Event::Died { entity, state: State { health: 0.0, ..state }, info, source }
                }
                End::Despawn => Event::Despawned { entity, state, info },
            });
        }
    }

    /// Removes an entity that has no Lua left, without a word.
    pub fn discard(&mut self, id: EntityId) -> Option<(State, Box<Info>)> {
        let world = &mut self.world;
        let slot = world.entities.slot(id)?;
        if let Some(frame) = world.entities[slot].frame {
            world.schedule.note_departure(frame);
        }
        world.boss_bar.take_if(|holder| *holder == id);
        world.accounts.close(Owner::Entity(id));
        self.dispatcher.orphan_followers(id);
        Some(world.entities.remove(slot))
    }

    /// Despawns everything, and starts again as a new host would, apart from the ids.
    pub fn clear(&mut self) {
        let announced =
            |rt: &Self| rt.world.entities.states().map(|(id, _)| id).collect::<Vec<_>>();
        for id in announced(self) {
            self.end(id, End::Despawn);
        }
        self.destroy_services();
        // Whatever those last callbacks made gets none of its own, or this might never finish.
        for id in announced(self) {
            self.remove(id, End::Despawn);
        }
        let old = std::mem::replace(self, Self::new(Arc::clone(&self.config)));
        let World { players, bounds, outbox, mut schedule, entities, .. } = old.world;
        schedule.stop_all();
        self.world = World { players, bounds, outbox, schedule, ..World::new(self.config.seed) };
        self.world.entities.last_id = entities.last_id;
        (self.chunks, self.spellings) = (old.chunks, old.spellings);
        self.start_mods();
    }
}

impl Cx<'_> {
    /// [`Runtime::end`], for an entity of this VM.
    pub fn end_here(&mut self, id: EntityId, end: End) {
        let entities = &mut self.rt.world.entities;
        let Some(slot) = entities.slot(id).filter(|&slot| entities[slot].life() != Life::Ending)
        else {
            return;
        };
        entities.set_life(slot, Life::Ending);
        let callback = match end {
            End::Death(_) => {
                entities.set_health(slot, 0.0);
                "on_death"
            }
            End::Despawn => "on_despawn",
        };
        self.notify(id, callback, |_, _| Ok(()));
        self.trigger_entity_event(id, "radiant:entity:pre_destroy", |_, _| {});
        self.destroy_parts(id);
        self.trigger_entity_event(id, "radiant:entity:post_destroy", |_, _| {});
        self.release_lua(id);
        self.rt.remove(id, end);
    }

    pub fn discard_here(&mut self, id: EntityId) {
        self.release_lua(id);
        self.rt.discard(id);
    }

    fn release_lua(&mut self, id: EntityId) {
        if let Some(slot) = self.rt.local_actor(id) {
            self.disband(Owner::Entity(id));
            self.release_parts(id);
            self.remove_actor(slot);
        }
    }
}
