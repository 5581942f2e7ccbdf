//! The order of a tick.

use super::{End, bullets, end, frames, guns, hit, spawn, update};
use crate::Fault;
use crate::scripting::bind::{handle, json};
use crate::scripting::runtime::Runtime;
use crate::scripting::{callback, component, stage, task};
use crate::world::{Life, Message, Request};

/// Runs one tick of a positive, finite length.
pub(crate) fn tick(rt: &mut Runtime, dt: f32) {
    rt.world.clock.advance(dt);
    rt.renew_budgets();
    rt.world.outbox.count_repeats();
    rt.world.is_before_movement = true;
    frames::spawn_due(rt);
    deliver_mail(rt);
    component::deliver_deferred_events(rt);
    component::report_changes(rt);
    component::fire_timers(rt);
    update::update_scripts(rt);
    task::run_service_tasks(rt);
    stage::run_due_tasks(rt);
    rt.world.is_before_movement = false;
    rt.world.entities.step(dt, &rt.world.players, rt.config.integrate);
    rt.world.parts.place_all(&mut rt.world.entities);
    guns::fire_due(rt);
    bullets::run_steps(rt, dt);
    apply_requests(rt);
    despawn_out_of_bounds(rt);
    // The callbacks of hits, spawns and deaths may have moved a parent.
    rt.world.parts.place_all(&mut rt.world.entities);
    rt.world.outbox.report_repeats();
    rt.world.schedule.review(&mut rt.world.outbox);
}

fn deliver_mail(rt: &mut Runtime) {
    for _ in 0..rt.world.mail.len() {
        let Some(message) = rt.world.mail.pop() else { break };
        let record = rt.world.entities.get(message.to);
        if record.is_some_and(|record| record.life() == Life::Pending) {
            rt.world.mail.push(message);
            continue;
        }
        let is_active = record.is_some_and(|record| record.is_active());

        if let Some(scripted) = rt.scripted(message.to).filter(|_| is_active) {
            let Message { from, to, name, .. } = &message;
            rt.enter(scripted.vm, |cx| {
                callback::notify(cx, *to, "on_message", |cx, _| {
                    let data = json::message_to_lua(cx, &message)?;
                    Ok((name, data, from.map(|id| handle::entity(cx, id))))
                });
                task::wake_for_message(cx, &message);
            });
        }
    }
}

/// Carries out the queued requests. Any that are made meanwhile wait for the next tick.
fn apply_requests(rt: &mut Runtime) {
    for _ in 0..rt.world.requests.len() {
        match rt.world.requests.pop_front() {
            Some(Request::Spawn(pending)) => {
                if let Err(error) = spawn::finish_spawn(rt, *pending) {
                    rt.world.outbox.fault(Fault::from(error));
                    end::end_orphans(rt);
                }
            }
            Some(Request::Despawn(id)) => end::end_entity(rt, id, End::Despawn),
            Some(Request::Die(id)) => hit::die_if_spent(rt, id),
            Some(Request::Act(id, action)) if rt.world.entities.slot(id).is_some() => {
                rt.world.act(action)
            }
            Some(Request::Act(..)) | None => {}
        }
    }
}

fn despawn_out_of_bounds(rt: &mut Runtime) {
    let Some(bounds) = rt.world.bounds else { return };
    let mut slots = Vec::new();
    let entities = &rt.world.entities;
    entities.leaving(bounds, &mut slots);
    // An entity with a script is not removed for leaving the bounds, even if it has a pattern.
    let mut ids: Vec<_> = slots.into_iter().map(|slot| entities[slot as usize].id).collect();
    ids.retain(|&id| rt.scripted(id).is_none_or(|scripted| scripted.script.is_none()));
    ids.retain(|&id| rt.world.parts.parent_of(id).is_none());
    rt.world.find_escaped(bounds, &mut ids);
    ids.sort_unstable();
    for id in ids {
        end::end_entity(rt, id, End::Despawn);
    }
}
