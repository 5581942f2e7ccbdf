//! Keeps one Bevy entity for each of the host's.

use std::collections::BTreeSet;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use script_host::{EntityId, Event, Info, State};

use crate::copies::copy_states;
use crate::kept::{self, Kept};
use crate::plugin::Settings;
use crate::{
    Enemy, EnemyHealth, EnemyInfo, EnemySprite, EnemyState, EnemyVelocity, EntityMap, Host,
    ScriptMessage, ScriptSpace, transforms,
};

/// What one side has done, and the other has yet to follow.
#[derive(Resource, Default)]
pub(crate) struct Pending {
    /// The enemies whose entities the game has despawned.
    pub removed: BTreeSet<EntityId>,
    /// The entities that the game has chosen for enemies that have just spawned.
    pub chosen: EntityMap,
    /// When the host had last changed, as of the latest [`follow_host`].
    followed: Option<Tick>,
}

/// A hook sees every removal. `RemovedComponents` forgets those of a frame that has no tick.
pub(crate) fn note_removal(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(id) = world.get_resource::<EntityMap>().and_then(|map| map.id(entity)) {
        world.resource_mut::<Pending>().removed.insert(id);
    }
}

/// Brings the Bevy world up to date, if the host has changed.
pub(crate) fn follow_host(world: &mut World) -> Result {
    let Some(mut host) = world.get_resource_mut::<Host>() else { return Ok(()) };
    let changed = Some(host.last_changed());
    let events = host.bypass_change_detection().0.drain_events();
    let has_changed =
        std::mem::replace(&mut world.resource_mut::<Pending>().followed, changed) != changed;
    for event in events {
        let entity = apply(world, &event);
        world.write_message(ScriptMessage { entity, event });
    }
    if has_changed {
        match_host(world);
        for entity in kept::expired(world, world.resource::<Settings>().keep_ticks.unwrap_or(0)) {
            despawn(world, entity);
        }
        world.run_system_cached(copy_states)?;
    }
    Ok(())
}

/// The entity that an id has, or had if that is still kept.
fn known_entity(world: &World, id: EntityId) -> Option<Entity> {
    world.resource::<EntityMap>().entity(id).or_else(|| world.resource::<Kept>().map.entity(id))
}

/// Gives the entity that the event is about.
fn apply(world: &mut World, event: &Event) -> Option<Entity> {
    let entity = event.entity().and_then(|id| known_entity(world, id));
    match event {
        Event::Spawned { entity: id, state, info, .. } => {
            return Some(arrive(world, *id, *state, info));
        }
        Event::Died { entity: id, .. } | Event::Despawned { entity: id, .. } => retire(world, *id),
        Event::Reset { .. } if world.resource::<Settings>().keep_ticks.is_none() => {
            for id in world.resource::<EntityMap>().ids_where(|_, _| true) {
                retire(world, id);
            }
        }
        _ => {}
    }
    entity
}

/// Adds and removes the entities of which no event has told, as after a load or a rollback.
fn match_host(world: &mut World) {
    let (host, map) = (&world.resource::<Host>().0, world.resource::<EntityMap>());
    let is_gone = |id, entity| {
        host.info(id)
            .is_none_or(|info| kind_of(world, entity).is_some_and(|kind| info.kind != kind))
    };
    for id in map.ids_where(is_gone) {
        retire(world, id);
    }

    let (host, map) = (&world.resource::<Host>().0, world.resource::<EntityMap>());
    let removed = &world.resource::<Pending>().removed;
    let missing =
        host.states().filter(|(id, _)| map.entity(*id).is_none() && !removed.contains(id));
    for (id, state, info) in
        Vec::from_iter(missing.filter_map(|(id, state)| Some((id, state, host.info(id)?.clone()))))
    {
        arrive(world, id, state, &info);
    }
}

/// After a load or a rollback, an id may name an enemy of another kind than it did.
fn kind_of(world: &World, entity: Entity) -> Option<&str> {
    world.get::<EnemyInfo>(entity).map(|info| info.0.kind.as_str())
}

/// Gives an enemy the entity that the game has chosen, or the one that it had before, or a new one.
fn arrive(world: &mut World, id: EntityId, state: State, info: &Info) -> Entity {
    let mut pending = world.resource_mut::<Pending>();
    // A despawn that is still pending was meant for an earlier enemy with this id.
    pending.removed.remove(&id);
    let (chosen, old) = (pending.chosen.unlink(id), known_entity(world, id));
    world.resource_mut::<EntityMap>().unlink(id);

    let keeps = world.resource::<Settings>().keep_ticks.is_some();
    let reused = old.filter(|&old| keeps && kind_of(world, old) == Some(&info.kind));
    let entity = chosen.or(reused).unwrap_or_else(|| world.spawn_empty().id());
    if let Some(old) = old.filter(|&old| old != entity) {
        despawn(world, old);
    }
    kept::enable(world, entity);
    world.resource_mut::<EntityMap>().link(id, entity);

    let (space, has_transforms) =
        (*world.resource::<ScriptSpace>(), world.resource::<Settings>().has_transforms);
    let velocity = EnemyVelocity(space.vector_to_bevy(state.velocity));
    let components = (
        Enemy(id),
        EnemyState(state),
        EnemyHealth::of(&state),
        velocity,
        EnemyInfo(info.clone()),
        EnemySprite::of(info),
    );
    match world.get_entity_mut(entity) {
        // In one insertion, so that an observer of any of them finds the rest.
        Ok(mut enemy) if has_transforms => {
            _ = enemy.insert((components, transforms::start(enemy.get(), &state, &space)))
        }
        Ok(mut enemy) => _ = enemy.insert(components),
        // The game chose it, and has despawned it since.
        Err(_) => _ = world.resource_mut::<Pending>().removed.insert(id),
    }
    entity
}

/// Despawns or disables the entity of an enemy that has gone.
fn retire(world: &mut World, id: EntityId) {
    let was_removed = world.resource_mut::<Pending>().removed.remove(&id);
    let Some(entity) = world.resource_mut::<EntityMap>().unlink(id) else { return };
    if world.resource::<Pending>().chosen.id(entity).is_some() {
        // It is about to be another enemy.
        return;
    }
    if world.resource::<Settings>().keep_ticks > Some(0)
        && !was_removed
        && world.get::<Enemy>(entity).is_some()
    {
        kept::disable(world, id, entity);
    } else {
        despawn(world, entity);
    }
}

fn despawn(world: &mut World, entity: Entity) {
    kept::release(world, entity);
    // The game may have been first.
    _ = world.try_despawn(entity);
}
