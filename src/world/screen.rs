//! The entities that depend on where the bounds are, for a game whose camera scrolls.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec2;

use super::World;
use crate::EntityId;

#[derive(Clone, Default)]
pub(crate) struct Screen {
    /// The least corner of the first bounds that the host had.
    pub origin: Option<Vec2>,
    /// These move with the bounds.
    pub followers: BTreeSet<EntityId>,
    /// These go when they leave the bounds. Each is true once it has been inside.
    pub confined: BTreeMap<EntityId, bool>,
}

impl Screen {
    pub fn set_following(&mut self, id: EntityId, follows: bool) {
        _ = if follows { self.followers.insert(id) } else { self.followers.remove(&id) };
    }

    pub fn set_confined(&mut self, id: EntityId, is_confined: bool) {
        match is_confined {
            true => _ = self.confined.entry(id).or_default(),
            false => _ = self.confined.remove(&id),
        }
    }
}

/// Bounds may be endless, and then do not scroll.
fn finite_or_zero(offset: Vec2) -> Vec2 {
    offset.map(|axis| if axis.is_finite() { axis } else { 0.0 })
}

impl World {
    /// How far the bounds have moved since they were first set.
    pub fn scroll(&self) -> Vec2 {
        let both = self.bounds.zip(self.screen.origin);
        both.map_or(Vec2::ZERO, |([min, _], origin)| finite_or_zero(min - origin))
    }

    /// The same for an entity that follows the bounds, and zero for any other.
    pub fn scroll_of(&self, id: EntityId) -> Vec2 {
        if self.screen.followers.contains(&id) { self.scroll() } else { Vec2::ZERO }
    }

    /// Sets the bounds, and carries their followers along.
    pub fn set_bounds(&mut self, bounds: [Vec2; 2]) {
        let before = self.scroll();
        self.screen.origin.get_or_insert(finite_or_zero(bounds[0]));
        self.bounds = Some(bounds);
        let shift = finite_or_zero(self.scroll() - before);
        for &id in self.screen.followers.iter().filter(|_| shift != Vec2::ZERO) {
            let Some(slot) = self.entities.slot(id) else { continue };
            let position = self.entities.state(slot).position + shift;
            self.entities.set_position(slot, position.clamp(Vec2::MIN, Vec2::MAX));
            if let Some(mut shared) = self.entities.pattern(slot) {
                shared.pattern.translate(shift);
                shared.waypoints.shift(shift);
                shared.validate().is_ok().then(|| self.entities.set_pattern(slot, Some(shared)));
            }
        }
        self.parts.place_all(&mut self.entities);
    }

    /// Adds the confined entities that are wholly outside the bounds, and have been inside or are moving away.
    pub fn find_escaped(&mut self, [min, max]: [Vec2; 2], escaped: &mut Vec<EntityId>) {
        for (&id, has_been_inside) in &mut self.screen.confined {
            let Some(slot) = self.entities.announced(id) else { continue };
            let state = self.entities.state(slot);
            let outward = state.position - state.position.clamp(min, max);
            if outward.length() <= self.entities[slot].radius {
                *has_been_inside = true;
            } else if *has_been_inside || outward.dot(state.velocity) > 0.0 {
                escaped.push(id);
            }
        }
    }
}
