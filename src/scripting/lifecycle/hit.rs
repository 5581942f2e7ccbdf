//! Damage.

use super::{End, end};
use crate::content::level::Joint;
use crate::scripting::bind::declare::name_parameter;
use crate::scripting::bind::mismatch;
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::{callback, component, task};
use crate::vm::Value;
use crate::world::Owner;
use crate::{EntityId, Fault, HitOutcome};

/// Hits the entity in `slot`. If it is a part, its parent takes a share, and so on.
pub(crate) fn hit(rt: &mut Runtime, slot: usize, damage: f32, source: u64) -> HitOutcome {
    if rt.world.parts.len() == 0 {
        return hit_alone(rt, slot, damage, source);
    }
    let (mut next, mut first, mut has_moved) = (Some((slot, damage)), None, false);
    // An `on_hit` may attach parts anew, and so make the chain endless.
    for _ in 0..=rt.world.parts.len() {
        let Some((slot, damage)) = next else { break };
        let id = rt.world.entities[slot].id;
        let (before, joint) = (rt.world.entities.motion(slot), rt.world.parts.parent_of(id));
        let outcome = hit_alone(rt, slot, damage, source);
        first.get_or_insert(outcome);
        has_moved |=
            rt.world.entities.slot(id).is_some_and(|slot| rt.world.entities.motion(slot) != before);
        next = joint.and_then(|(parent, Joint { damage_share, .. })| {
            let share = (outcome.dealt * damage_share).min(f32::MAX);
            rt.world.entities.announced(parent).filter(|_| share > 0.0).map(|slot| (slot, share))
        });
    }
    has_moved.then(|| rt.world.parts.place_all(&mut rt.world.entities));
    first.expect("the loop runs once at least")
}

/// Kills an entity whose health has been set to zero, unless that only ends its phase.
pub(crate) fn die_if_spent(rt: &mut Runtime, id: EntityId) {
    let is_spent =
        |rt: &Runtime| rt.world.entities.get(id).is_some_and(|record| record.vitals()[0] <= 0.0);
    if let Some(vm) =
        rt.scripted(id).filter(|_| is_spent(rt) && task::has_phase_health(rt, id)).map(|it| it.vm)
    {
        rt.enter(vm, |cx| check_phase(cx, id));
    }
    if is_spent(rt) {
        end::end_entity(rt, id, End::Death(None));
    }
}

fn check_phase(cx: &mut Cx<'_>, id: EntityId) {
    task::note_health_change(cx.rt, id);
    if let Err(fault) = task::apply_phase_changes(cx, id) {
        callback::suspend_script(cx, id, fault);
    }
}

fn hit_alone(rt: &mut Runtime, slot: usize, damage: f32, source: u64) -> HitOutcome {
    let id = rt.world.entities[slot].id;
    rt.world.hit_source = Some(source);
    let dealt = match rt.scripted(id).filter(|_| rt.world.entities[slot].is_active()) {
        Some(scripted) => rt.enter(scripted.vm, |cx| hit_here(cx, id, damage, source)),
        None => take_health(rt, id, damage, 0.0),
    };
    let killed = rt.world.entities.get(id).is_some_and(|record| record.vitals()[0] <= 0.0);
    if killed {
        end::end_entity(rt, id, End::Death(Some(source)));
    }
    rt.world.hit_source = None;

    HitOutcome { dealt, killed }
}

/// Takes health, but not below `floor`, and gives how much it took.
fn take_health(rt: &mut Runtime, id: EntityId, damage: f32, floor: f32) -> f32 {
    let entities = &mut rt.world.entities;
    entities.slot(id).map_or(0.0, |slot| {
        let [health, _] = entities[slot].vitals();
        let dealt = damage.min((health - floor).max(0.0));
        // Subtracting could miss the floor by a rounding error.
        let at_floor = dealt > 0.0 && dealt == health - floor;
        entities.set_health(slot, if at_floor { floor } else { health - dealt });
        dealt
    })
}

fn hit_here(cx: &mut Cx<'_>, id: EntityId, raw_damage: f32, source: u64) -> f32 {
    let damage = (f64::from(raw_damage) * damage_scale(cx, id)).min(f32::MAX.into()) as f32;
    let is_running = cx.rt.scripted(id).is_some_and(|scripted| !scripted.is_suspended());
    let floor = task::health_floor(cx.rt, id).filter(|_| is_running);
    let dealt = take_health(cx.rt, id, damage, floor.unwrap_or(0.0));
    callback::notify(cx, id, "on_hit", |_, _| Ok((damage, source)));
    component::trigger_entity_event(cx, id, "radiant:entity:hit", |cx, args| {
        cx.set(args, "damage", damage);
        cx.set(args, "raw_damage", raw_damage);
        cx.set(args, "source", source);
    });
    check_phase(cx, id);
    dealt
}

fn damage_scale(cx: &mut Cx<'_>, id: EntityId) -> f64 {
    read_damage_scale(cx, id).unwrap_or_else(|fault| {
        callback::suspend_script(cx, id, fault);
        1.0
    })
}

/// The entity's `damage_scale`. It is 1 for a suspended script, which could never reset it.
pub(crate) fn read_damage_scale(cx: &mut Cx<'_>, id: EntityId) -> Result<f64, Box<Fault>> {
    if cx.rt.scripted(id).is_none_or(|scripted| scripted.is_suspended()) {
        return Ok(1.0);
    }
    cx.scope(|cx| {
        callback::run_as(cx, Owner::Entity(id), "on_hit", |cx| {
            let scale = cx.index(component::entity_value(cx, id), "damage_scale")?;
            match (scale, scale.number()) {
                (Value::Nil, _) => Ok(1.0),
                (_, Some(number)) if number.is_finite() && number >= 0.0 => Ok(number),
                _ => {
                    let problem = mismatch(cx, "a finite number, 0 or more", scale);
                    Err(name_parameter(problem, "entity.damage_scale"))
                }
            }
        })
    })
}
