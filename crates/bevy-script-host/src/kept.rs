//! The entities of enemies that have gone, which are kept disabled in case a rollback brings those back.

use std::collections::HashMap;

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use script_host::EntityId;

use crate::{EntityMap, Host};

#[derive(Resource, Default)]
pub(crate) struct Kept {
    pub map: EntityMap,
    records: HashMap<Entity, Record>,
}

struct Record {
    /// The host's tick when its enemy went.
    gone_at: u64,
    /// Itself and its descendants, less those that the game had disabled already.
    disabled: Vec<Entity>,
}

pub(crate) fn disable(world: &mut World, id: EntityId, entity: Entity) {
    let (mut disabled, mut waiting) = (Vec::new(), vec![entity]);
    while let Some(next) = waiting.pop() {
        waiting.extend(world.get::<Children>(next).into_iter().flatten());
        if let Ok(mut found) = world.get_entity_mut(next)
            && !found.contains::<Disabled>()
        {
            found.insert(Disabled);
            disabled.push(next);
        }
    }
    let gone_at = world.resource::<Host>().0.ticks();
    let mut kept = world.resource_mut::<Kept>();
    kept.map.link(id, entity);
    kept.records.insert(entity, Record { gone_at, disabled });
}

/// Stops keeping an entity, if it is kept, and gives what was disabled with it.
pub(crate) fn release(world: &mut World, entity: Entity) -> Vec<Entity> {
    let mut kept = world.resource_mut::<Kept>();
    if let Some(id) = kept.map.id(entity) {
        kept.map.unlink(id);
    }
    kept.records.remove(&entity).map_or_else(Vec::new, |record| record.disabled)
}

pub(crate) fn enable(world: &mut World, entity: Entity) {
    for disabled in release(world, entity) {
        if let Ok(mut disabled) = world.get_entity_mut(disabled) {
            disabled.remove::<Disabled>();
        }
    }
}

/// Those whose enemies went more than so many `ticks` from now. The host's clock does not count a tick twice
/// when a rollback plays it again.
pub(crate) fn expired(world: &World, ticks: u32) -> Vec<Entity> {
    let (kept, now) = (world.resource::<Kept>(), world.resource::<Host>().0.ticks());
    let ids =
        kept.map.ids_where(|_, entity| kept.records[&entity].gone_at.abs_diff(now) > ticks.into());
    ids.into_iter().filter_map(|id| kept.map.entity(id)).collect()
}
