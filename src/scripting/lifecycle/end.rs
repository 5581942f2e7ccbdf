//! Death and despawning.

use std::sync::Arc;

use crate::scripting::bind::scripted;
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::{callback, component, task};
use crate::world::{Life, Owner, Screen, World};
use crate::{EntityId, Event, Info, State};

#[derive(Clone, Copy)]
pub(crate) enum End {
    /// With the source of the hit, if a hit did it.
    Death(Option<u64>),
    Despawn,
}

/// Runs an entity's last callbacks and removes it, and then its parts.
pub(crate) fn end_entity(rt: &mut Runtime, id: EntityId, end: End) {
    end_alone(rt, id, end);
    end_orphans(rt);
}

/// Despawns the parts whose parents have gone, and theirs.
pub(super) fn end_orphans(rt: &mut Runtime) {
    while !rt.world.parts.orphans.is_empty() {
        for id in std::mem::take(&mut rt.world.parts.orphans) {
            match rt.world.entities.slot(id) {
                Some(slot) if rt.world.entities[slot].life() == Life::Pending => {
                    rt.world.request_despawn(slot)
                }
                _ => end_alone(rt, id, End::Despawn),
            }
        }
    }
}

/// The same from inside a VM, where it must wait for the end of the tick.
pub(super) fn request_end_of_orphans(world: &mut World) {
    for id in std::mem::take(&mut world.parts.orphans) {
        world.entities.slot(id).into_iter().for_each(|slot| world.request_despawn(slot));
    }
}

fn end_alone(rt: &mut Runtime, id: EntityId, end: End) {
    match rt.scripted(id) {
        Some(scripted) => rt.enter(scripted.vm, |cx| end_here(cx, id, end)),
        None => remove(rt, id, end),
    }
}

/// Removes an entity that has no Lua left, with its last event.
fn remove(rt: &mut Runtime, entity: EntityId, end: End) {
    if let Some((state, info)) = discard(rt, entity) {
        rt.world.outbox.push(match end {
            End::Death(source) => {
                Event::Died { entity, state: State { health: 0.0, ..state }, info, source }
            }
            End::Despawn => Event::Despawned { entity, state, info },
        });
    }
}

/// Removes an entity that has no Lua left, and queues no event.
pub(crate) fn discard(rt: &mut Runtime, id: EntityId) -> Option<(State, Box<Info>)> {
    let world = &mut rt.world;
    let slot = world.entities.slot(id)?;
    if let Some(frame) = world.entities[slot].frame {
        world.schedule.note_departure(frame);
    }
    world.boss_bar.take_if(|holder| *holder == id);
    world.parts.remove(&mut world.entities, id);
    world.screen.set_following(id, false);
    world.screen.set_confined(id, false);
    world.faults.remove(&id);
    world.owners.close(Owner::Entity(id));
    rt.dispatcher.orphan_followers(id);
    Some(world.entities.remove(slot))
}

/// Despawns everything, and starts again as a new host would, apart from the ids.
pub(crate) fn clear(rt: &mut Runtime) {
    let announced = |rt: &Runtime| rt.world.entities.states().map(|(id, _)| id).collect::<Vec<_>>();
    for id in announced(rt) {
        end_entity(rt, id, End::Despawn);
    }
    component::destroy_services(rt);
    // Entities that those callbacks made get no callbacks, or this might never finish.
    for id in announced(rt) {
        remove(rt, id, End::Despawn);
    }
    let old = std::mem::replace(rt, Runtime::new(Arc::clone(&rt.config)));
    let World {
        players,
        bounds,
        screen,
        settings,
        stages,
        outbox,
        mut schedule,
        entities,
        bullets,
        ..
    } = old.world;
    schedule.stop_all();
    let fresh = World::new(rt.config.seed, bullets.cleared(rt.config.bullet_rate));
    let screen = Screen { origin: screen.origin, ..Screen::default() };
    rt.world = World { players, bounds, screen, settings, outbox, schedule, ..fresh };
    rt.world.entities.last_id = entities.last_id;
    rt.world.stages.started = stages.started;
    (rt.chunks, rt.spellings) = (old.chunks, old.spellings);
    rt.kinds.bullets = old.kinds.bullets;
    component::start_mods(rt);
}

/// [`end_entity`], for an entity of this VM.
pub(crate) fn end_here(cx: &mut Cx<'_>, id: EntityId, end: End) {
    let entities = &mut cx.rt.world.entities;
    let Some(slot) = entities.slot(id).filter(|&slot| entities[slot].life() != Life::Ending) else {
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
    task::abandon_phase(cx.rt, id);
    callback::notify(cx, id, callback, |_, _| Ok(()));
    component::trigger_entity_event(cx, id, "radiant:entity:pre_destroy", |_, _| {});
    component::destroy_attachments(cx, id);
    component::trigger_entity_event(cx, id, "radiant:entity:post_destroy", |_, _| {});
    release_lua(cx, id);
    remove(cx.rt, id, end);
}

pub(crate) fn discard_here(cx: &mut Cx<'_>, id: EntityId) {
    release_lua(cx, id);
    discard(cx.rt, id);
}

fn release_lua(cx: &mut Cx<'_>, id: EntityId) {
    if let Some(slot) = cx.rt.local_slot(id) {
        task::cancel_all(cx, Owner::Entity(id));
        component::release_attachments(cx, id);
        scripted::remove(cx, slot);
    }
}
