//! Steps the native bullets, and carries out what comes of that.

use serde_json::json;

use super::hit;
use crate::bullet::{Enemy, Failure, Filter, Order, Problem, Target, Touch};
use crate::scripting::callback;
use crate::scripting::runtime::Runtime;
use crate::types::limits::{Limits, too_many_events};
use crate::world::{Message, World, derive_seed};
use crate::{BulletKind, EntityId, Error, Event, Fault, Result};

#[inline]
pub(super) fn run_steps(rt: &mut Runtime, dt: f32) {
    for _ in 0..rt.world.bullets.steps_due(dt) {
        step(rt);
    }
}

fn step(rt: &mut Runtime) {
    let World { bullets, entities, players, .. } = &mut rt.world;
    bullets
        .follow_entities(|id| entities.state_of(id).map(|state| (state.position, state.rotation)));
    let targets = entities.iter().filter(|(_, record)| record.radius > 0.0 && record.is_active());
    bullets.set_enemies(targets.map(|(slot, record)| Enemy {
        id: record.id,
        position: entities.state(slot).position,
        radius: record.radius,
    }));
    bullets.step(players, true);

    let mut has_dropped = !send_signals(&mut rt.world, rt.config.limits.events);
    while let Some(failure) = rt.world.bullets.pop_failure() {
        report(rt, failure);
    }
    // A hit runs scripts, which may cancel the bullets that come later.
    for index in 0..rt.world.bullets.touch_count() {
        if let Some(touch) = rt.world.bullets.touch(index) {
            has_dropped |= !land(rt, touch);
        }
    }
    if has_dropped && rt.world.outbox.len() <= rt.config.limits.events {
        let refusal = Error::limit(too_many_events(rt.config.limits.events));
        rt.world.outbox.fault(Fault::from(refusal));
    }
}

/// Gives false if any was dropped because too many messages wait.
fn send_signals(World { bullets, mail, entities, .. }: &mut World, max_events: usize) -> bool {
    let has_script = |id| entities.get(id).is_some_and(|record| record.place.is_some());
    bullets.drain_signals().filter(|signal| has_script(signal.owner)).all(|signal| {
        let (at, bullet) = (signal.position, signal.bullet.to_bits());
        let data = json!({ "x": at.x, "y": at.y, "angle": signal.angle, "bullet": bullet }).into();
        let (to, name) = (signal.owner, signal.name);
        let message = Message { from: None, to, name, data, has_typed_keys: false, weight: 0 };
        (mail.len() < max_events).then(|| mail.push(message)).is_some()
    })
}

pub(crate) fn fault_of(world: &World, failure: Failure, limits: &Limits) -> Box<Fault> {
    let mut fault = failure.into_fault(&limits.bullets);
    let record = fault.entity.and_then(|id| world.entities.get(id));
    (fault.entity, fault.entity_kind) =
        record.map(|record| (record.id, record.info().kind.clone())).unzip();
    fault
}

/// A bullet's failure is its owner's, and stops that script as one of its own would.
#[cold]
fn report(rt: &mut Runtime, failure: Failure) {
    let fault = fault_of(&rt.world, failure, &rt.config.limits);
    match fault.entity.and_then(|id| rt.scripted(id)).map(|scripted| (scripted.id, scripted.vm)) {
        Some((id, vm)) => rt.enter(vm, |cx| callback::suspend_script(cx, id, fault)),
        None if rt.world.outbox.len() <= rt.config.limits.events => rt.world.outbox.fault(fault),
        None => {}
    }
}

/// Gives false if its event was dropped because the queue is full.
fn land(rt: &mut Runtime, Touch { bullet, target, kind, position, owner, source }: Touch) -> bool {
    let (world, damage) = (&mut rt.world, kind.damage);
    let (event, enemy) = match target {
        Target::Player(player) => {
            (Event::PlayerHit { player, bullet, kind, position, owner }, None)
        }
        Target::Graze(player) => (Event::Grazed { player, bullet, kind, position, owner }, None),
        Target::Enemy(entity) => {
            // A shot goes on past an enemy that an older shot has just killed.
            let slot = world.entities.slot(entity).filter(|&slot| world.entities[slot].is_active());
            let Some(slot) = slot else { return true };
            (Event::EnemyHit { entity, bullet, kind, position, source, dealt: 0.0 }, Some(slot))
        }
    };
    if !matches!(target, Target::Graze(_)) {
        world.bullets.strike(bullet);
    }
    let place = world.outbox.len();
    let fits = place < rt.config.limits.events;
    fits.then(|| world.outbox.push(event));
    if let Some(outcome) = enemy.map(|slot| hit(rt, slot, damage, source))
        && let Some(Event::EnemyHit { dealt, .. }) = rt.world.outbox.get_mut(place)
    {
        *dealt = outcome.dealt;
    }
    fits
}

/// Fires a volley of the game's or of a gun's, with a seed that follows from the bullets before it.
pub(crate) fn fire_for_host(rt: &mut Runtime, kind: &BulletKind, mut order: Order) -> Result<()> {
    let World { bullets, owners, players, .. } = &mut rt.world;
    order.seed = derive_seed(owners.host_seed(), &bullets.last_id().to_le_bytes());
    bullets.fire(kind, &order, players).map(drop).map_err(|problem| match problem {
        Problem::NotFinite => Error::invalid("volley", "its numbers must be finite"),
        limit => Error::limit(limit.describe(&rt.config.limits.bullets)),
    })
}

/// Cancels for an entity or for the game, and gives how many bullets went.
pub(crate) fn cancel(world: &mut World, filter: &Filter, entity: Option<EntityId>) -> usize {
    let positions = world.bullets.cancel(filter);
    let count = positions.len();
    if count > 0 {
        world.outbox.payload += size_of_val(&positions[..]);
        world.outbox.push(Event::BulletsCancelled { entity, positions });
    }
    count
}
