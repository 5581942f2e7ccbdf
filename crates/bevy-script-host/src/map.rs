//! Which Bevy entity is which of the host's.

use std::collections::HashMap;

use bevy_ecs::prelude::*;
use script_host::EntityId;

/// Maps the host's entities to Bevy's, and back.
#[derive(Resource, Default)]
pub struct EntityMap {
    to_bevy: HashMap<EntityId, Entity>,
    to_host: HashMap<Entity, EntityId>,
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

    /// Replaces any link that the entity has.
    pub(crate) fn link(&mut self, id: EntityId, entity: Entity) {
        if let Some(old) = self.to_host.insert(entity, id) {
            self.to_bevy.remove(&old);
        }
        self.to_bevy.insert(id, entity);
    }

    pub(crate) fn unlink(&mut self, id: EntityId) -> Option<Entity> {
        let entity = self.to_bevy.remove(&id)?;
        self.to_host.remove(&entity);
        Some(entity)
    }

    /// The ids of the links that pass a test, in order.
    pub(crate) fn ids_where(&self, test: impl Fn(EntityId, Entity) -> bool) -> Vec<EntityId> {
        let mut ids = Vec::from_iter(
            self.to_bevy.iter().filter(|&(&id, &entity)| test(id, entity)).map(|(&id, _)| id),
        );
        ids.sort_unstable();
        ids
    }
}
