//! Keeps one Bevy entity for each of the host's.

use std::collections::{BTreeMap, HashMap};

use bevy_ecs::change_detection::Tick;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use bevy_transform::components::Transform;
use script_host::{EntityId, Event, Info, State};

use crate::plugin::Settings;
use crate::transforms::Poses;
use crate::{
    Enemy, EnemyHealth, EnemyInfo, EnemyPhase, EnemySprite, EnemyState, EnemyVelocity, Host,
    ScriptMessage, ScriptSpace, transforms,
};

/// Maps the host's entities to Bevy's, and back.
#[derive(Resource, Default)]
pub struct EntityMap {
    to_bevy: HashMap<EntityId, Entity>,
    to_host: HashMap<Entity, EntityId>,
    /// Those that the game has despawned, and the host has yet to.
    pub(crate) removed: Vec<EntityId>,
    /// The disabled entities that a rollback may bring back, each with the ticks that it has left.
    kept: BTreeMap<EntityId, (Entity, u32)>,
    /// When the host had last changed, as of the latest [`follow_host`].
    followed: Option<Tick>,
}

impl EntityMap {
    /// The Bevy entity of one of the host's.
    pub fn entity(&self, id: EntityId) -> Option<Entity> {
        self.to_bevy.get(&id).copied()
    }

    /// The host's id for a Bevy entity.
    pub fn id(&self, entity: Entity) -> Option<EntityId> {
        self.to_host.get(&entity).copied()
    }

    pub(crate) fn link(&mut self, id: EntityId, entity: Entity) {
        self.to_bevy.insert(id, entity);
        self.to_host.insert(entity, id);
    }

    pub(crate) fn unlink_entity(&mut self, entity: Entity) -> Option<EntityId> {
        self.to_host.remove(&entity).inspect(|id| _ = self.to_bevy.remove(id))
    }

    fn unlink(&mut self, id: EntityId) -> Option<Entity> {
        self.to_bevy.remove(&id).inspect(|entity| _ = self.to_host.remove(entity))
    }
}

/// A hook sees every removal. `RemovedComponents` forgets those of a frame that has no tick.
pub(crate) fn note_removal(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut map) = world.get_resource_mut::<EntityMap>()
        && let Some(id) = map.id(entity)
    {
        map.removed.push(id);
    }
}

/// Brings the Bevy world up to date, if the host has changed.
pub(crate) fn follow_host(world: &mut World) -> Result {
    let Some(mut host) = world.get_resource_mut::<Host>() else { return Ok(()) };
    let changed = Some(host.last_changed());
    let events = host.bypass_change_detection().0.drain_events();
    let mut map = world.resource_mut::<EntityMap>();
    let is_new = std::mem::replace(&mut map.bypass_change_detection().followed, changed) != changed;
    for event in events {
        let entity = apply(world, &event);
        world.write_message(ScriptMessage { entity, event });
    }
    if is_new {
        match_host(world);
        world.run_system_cached(copy_states)?;
    }
    Ok(())
}

/// Gives the entity that the event is about.
fn apply(world: &mut World, event: &Event) -> Option<Entity> {
    let mut map = world.resource_mut::<EntityMap>();
    let entity = event.entity().and_then(|id| map.entity(id));
    match event {
        Event::Spawned { entity: id, state, info, .. } => {
            return Some(arrive(world, *id, *state, info));
        }
        Event::Died { entity: id, .. } | Event::Despawned { entity: id, .. } => retire(world, *id),
        Event::Reset { .. } => {
            // What the game despawned before a load is no longer what those ids name.
            for id in std::mem::take(&mut map.removed) {
                map.unlink(id);
            }
            if world.resource::<Settings>().keep_ticks.is_none() {
                linked(world, |_, _| true).into_iter().for_each(|id| retire(world, id));
            }
        }
        _ => {}
    }
    entity
}

/// Adds and removes the entities of which no event has told, as after a rollback.
fn match_host(world: &mut World) {
    let host = &world.resource::<Host>().0;
    let is_gone = |id, entity| host.info(id).is_none_or(|info| is_other_kind(world, entity, info));
    linked(world, is_gone).into_iter().for_each(|id| retire(world, id));

    let (host, map) = (&world.resource::<Host>().0, world.resource::<EntityMap>());
    let is_missing = |&(id, _): &(EntityId, State)| {
        map.entity(id)
            .is_none_or(|entity| !is_enemy(world, entity, id) && !map.removed.contains(&id))
    };
    let missing = host.states().filter(is_missing);
    let missing: Vec<_> =
        missing.filter_map(|(id, state)| Some((id, state, host.info(id)?.clone()))).collect();
    for (id, state, info) in missing {
        arrive(world, id, state, &info);
    }
}

/// The linked ids that pass a test, in order.
fn linked(world: &World, test: impl Fn(EntityId, Entity) -> bool) -> Vec<EntityId> {
    let links = world.resource::<EntityMap>().to_bevy.iter();
    let mut ids =
        Vec::from_iter(links.filter(|&(&id, &entity)| test(id, entity)).map(|(&id, _)| id));
    ids.sort_unstable();
    ids
}

fn is_enemy(world: &World, entity: Entity, id: EntityId) -> bool {
    world.get::<Enemy>(entity) == Some(&Enemy(id))
}

/// After a load or a rollback, an id may name another enemy than it did.
fn is_other_kind(world: &World, entity: Entity, info: &Info) -> bool {
    world.get::<EnemyInfo>(entity).is_some_and(|known| known.0.kind != info.kind)
}

/// Gives an enemy the entity that the game has chosen, or the one that it had before, or a new one.
fn arrive(world: &mut World, id: EntityId, state: State, info: &Info) -> Entity {
    let mut map = world.resource_mut::<EntityMap>();
    let (mut current, kept) = (map.unlink(id), map.kept.remove(&id).map(|(entity, _)| entity));
    let chosen = current.take_if(|entity| !is_enemy(world, *entity, id));
    let mut reused = chosen;
    for entity in current.into_iter().chain(kept) {
        let is_other = is_other_kind(world, entity, info);
        let Ok(mut old) = world.get_entity_mut(entity) else { continue };
        if is_other || reused.is_some() {
            old.despawn();
            continue;
        }
        if kept.is_some() {
            old.remove_recursive::<Children, Disabled>();
        }
        reused = Some(entity);
    }
    let entity = reused.unwrap_or_else(|| world.spawn_empty().id());
    world.resource_mut::<EntityMap>().link(id, entity);

    let space = *world.resource::<ScriptSpace>();
    let has_transforms = world.resource::<Settings>().has_transforms;
    let Ok(mut enemy) = world.get_entity_mut(entity) else {
        // The game chose it, and has despawned it since.
        world.resource_mut::<EntityMap>().removed.push(id);
        return entity;
    };
    if has_transforms {
        transforms::start(&mut enemy, &state, &space);
    }
    let velocity = EnemyVelocity(space.vector_to_bevy(state.velocity));
    let looks = (EnemyInfo(info.clone()), EnemySprite::of(info));
    enemy.insert((Enemy(id), EnemyState(state), EnemyHealth::of(&state), velocity, looks));
    entity
}

/// Despawns or disables the entity of an enemy that has gone.
fn retire(world: &mut World, id: EntityId) {
    let ticks = world.resource::<Settings>().keep_ticks.unwrap_or(0);
    let mut map = world.resource_mut::<EntityMap>();
    map.removed.retain(|&removed| removed != id);
    let Some(Ok(mut gone)) = map.unlink(id).map(|entity| world.get_entity_mut(entity)) else {
        return;
    };
    if ticks == 0 || !gone.contains::<Enemy>() {
        return gone.despawn();
    }
    let entity = gone.insert_recursive::<Children>(Disabled).id();
    world.resource_mut::<EntityMap>().kept.insert(id, (entity, ticks));
}

/// Counts a tick against each disabled entity, and despawns those that have none left.
pub(crate) fn expire_kept(mut map: ResMut<EntityMap>, mut commands: Commands) {
    map.kept.values_mut().for_each(|(_, ticks)| *ticks -= 1);
    for (_, (entity, _)) in map.kept.extract_if(.., |_, (_, ticks)| *ticks == 0) {
        commands.entity(entity).try_despawn();
    }
}

type Copies<'a> = (
    &'a mut EnemyState,
    &'a mut EnemyHealth,
    &'a mut EnemyVelocity,
    &'a mut EnemyInfo,
    &'a mut EnemySprite,
);

type Drawn<'a> = Option<(&'a mut Poses, &'a mut Transform)>;

fn copy_states(
    host: Res<Host>,
    space: Res<ScriptSpace>,
    mut enemies: Query<(Entity, &Enemy, Option<&EnemyPhase>, Copies, Drawn)>,
    mut commands: Commands,
) {
    for (
        entity,
        &Enemy(id),
        phase,
        (mut state, mut health, mut velocity, mut info, mut sprite),
        drawn,
    ) in &mut enemies
    {
        let Some((now, live)) = host.0.state(id).zip(host.0.info(id)) else { continue };
        if let Some((mut poses, transform)) = drawn
            && (now.position, now.rotation) != (state.0.position, state.0.rotation)
        {
            poses.show_state(&now, &space, transform);
        }
        state.set_if_neq(EnemyState(now));
        health.set_if_neq(EnemyHealth::of(&now));
        velocity.set_if_neq(EnemyVelocity(space.vector_to_bevy(now.velocity)));
        if changeable(live) != changeable(&info.0) {
            info.0.clone_from(live);
            sprite.set_if_neq(EnemySprite::of(live));
        }
        match live.phase.as_ref().and_then(|_| host.0.phase(id)) {
            Some(now)
                if phase.is_some_and(|it| {
                    (&*it.name, it.index, it.count) == (&*now.name, now.index, now.count)
                }) => {}
            Some(now) => _ = commands.entity(entity).try_insert(EnemyPhase::of(now)),
            None if phase.is_some() => _ = commands.entity(entity).try_remove::<EnemyPhase>(),
            None => {}
        }
    }
}

/// The fields that can change after a spawn. The others are JSON, which is slow to compare.
fn changeable(info: &Info) -> ([Option<&str>; 3], u64, bool) {
    ([&info.sprite, &info.animation, &info.phase].map(Option::as_deref), info.tag, info.boss_bar)
}
