//! Fires for the enemies that have no Lua to do it.

use glam::Vec2;

use super::bullets;
use crate::bullet::Order;
use crate::bullet::code::Shot;
use crate::scripting::runtime::{Runtime, bullet_kinds};
use crate::types::limits::too_many_events;
use crate::world::{Fan, Gun};
use crate::{EntityId, Error, Fault, Json, Result, State};

/// Fires every shot that is due. One that cannot be fired is dropped, and one fault tells of all such.
#[inline]
pub(super) fn fire_due(rt: &mut Runtime) {
    let mut refusal = None;
    while let Some((was_due, entity, gun)) = rt.world.guns.pop_due(rt.world.clock.due_by()) {
        let Some(slot) = rt.world.entities.slot(entity) else { continue };
        let mut due = (was_due + f64::from(gun.fire.every)).max(was_due.next_up());
        let (state, is_active) =
            (rt.world.entities.state(slot), rt.world.entities[slot].is_active());
        let result = is_active.then(|| fire(rt, entity, state, &gun));
        if !matches!(result, Some(Ok(()))) {
            due = due.max(rt.world.clock.next_tick());
        }
        refusal = refusal.or(result.and_then(Result::err));
        rt.world.guns.push(due, entity, gun);
    }
    if let Some(refusal) = refusal.filter(|_| rt.world.outbox.len() <= rt.config.limits.events) {
        rt.world.outbox.fault(Fault::from(refusal));
    }
}

fn fire(
    rt: &mut Runtime,
    entity: EntityId,
    state: State,
    Gun { fire, bullet }: &Gun,
) -> Result<()> {
    let (position, count): (Vec2, _) = (state.position, fire.count as usize);
    let fan = Fan::spread(count, Fan::aim(&rt.world.players, position), None);
    let kind = match bullet {
        Some(name) => Some(bullet_kinds::named(rt, name)?),
        None => rt.config.native_bullets.then(|| rt.kinds.bullets.plain(&Json::NULL)).flatten(),
    };
    let Some(kind) = kind else {
        if rt.world.outbox.len() + count > rt.config.limits.events {
            return Err(Error::limit(too_many_events(rt.config.limits.events)));
        }
        rt.world.shoot_fan(Some(entity), position, fan, fire.speed, &Json::NULL);
        return Ok(());
    };
    let shot = match kind.root().is_emitter {
        // An emitter stays on the enemy, and goes when that does.
        true => Shot { link: true, count: Some(f64::from(fire.count).into()), ..Shot::default() },
        // A gun always has a speed, which would carry a straight laser away.
        false if kind.root().length > 0.0 => Shot { speed: None, ..fan.shot(fire.speed) },
        false => fan.shot(fire.speed),
    };
    let (from, rotation) = (Some(entity), state.rotation);
    let order =
        Order { shot, position: position.into(), rotation, from, owner: from, ..Order::default() };
    bullets::fire_for_host(rt, &kind, order)
}
