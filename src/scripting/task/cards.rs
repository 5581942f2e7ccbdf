//! What a phase's `health` and `cancel_bullets` do as it starts and ends.

use super::phase::phase_state;
use super::phase_options::PhaseSpec;
use crate::EntityId;
use crate::bullet::Filter;
use crate::scripting::bind::scripted;
use crate::scripting::lifecycle::bullets::cancel;
use crate::scripting::runtime::Cx;
use crate::world::{Life, Owner, World};

/// Gives the entity the health of the phase that it is entering, or else its own back.
pub(super) fn fill_health(cx: &mut Cx<'_>, id: EntityId, spec: &PhaseSpec) {
    let entities = &cx.rt.world.entities;
    let Some(slot) = entities.slot(id).filter(|&slot| entities[slot].life() == Life::Alive) else {
        return;
    };
    let (now, own) =
        (entities[slot].vitals(), &mut phase_state(cx.rt, Owner::Entity(id)).own_vitals);
    let vitals = match spec.health {
        Some(health) => {
            // One that was at zero would die on coming back to it.
            own.get_or_insert(if now[0] > 0.0 { now } else { [now[1]; 2] });
            Some([health; 2])
        }
        None => own.take(),
    };
    if let Some(vitals) = vitals {
        cx.rt.world.entities.set_vitals(slot, vitals);
        scripted::refresh_fields(cx, id);
    }
}

/// Cancels all of the enemies' bullets, and this entity's emitters.
pub(super) fn clear_screen(world: &mut World, id: EntityId) {
    cancel(world, &Filter::default(), Some(id));
    cancel_own_bullets(world, id);
}

pub(super) fn cancel_own_bullets(world: &mut World, id: EntityId) {
    cancel(world, &Filter { owner: Some(id), ..Filter::default() }, Some(id));
}
