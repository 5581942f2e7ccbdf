//! Damage.

use super::End;
use crate::scripting::bind::declare::name_parameter;
use crate::scripting::bind::mismatch;
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::vm::Value;
use crate::world::Owner;
use crate::{EntityId, HitOutcome};

impl Runtime {
    /// Hits the entity in `slot`.
    pub fn hit(&mut self, slot: usize, damage: f32, source: u64) -> HitOutcome {
        let id = self.world.entities[slot].id;
        self.world.hit_source = Some(source);
        let dealt = match self.actor(id).filter(|_| self.world.entities[slot].is_active()) {
            Some(actor) => self.enter(actor.realm, |cx| cx.hit_here(id, damage, source)),
            None => self.take_health(id, damage, 0.0),
        };
        let killed = self.world.entities.get(id).is_some_and(|record| record.vitals()[0] <= 0.0);
        if killed {
            self.end(id, End::Death(Some(source)));
        }
        self.world.hit_source = None;
        HitOutcome { dealt, killed }
    }

    /// Takes health, but not below `floor`, and gives how much it took.
    fn take_health(&mut self, id: EntityId, damage: f32, floor: f32) -> f32 {
        let entities = &mut self.world.entities;
        entities.slot(id).map_or(0.0, |slot| {
            let [health, _] = entities[slot].vitals();
            let dealt = damage.min((health - floor).max(0.0));
            // Subtracting could miss the floor by a rounding error.
            let at_floor = dealt > 0.0 && dealt == health - floor;
            entities.set_health(slot, if at_floor { floor } else { health - dealt });
            dealt
        })
    }
}

impl Cx<'_> {
    fn hit_here(&mut self, id: EntityId, raw_damage: f32, source: u64) -> f32 {
        let damage = (f64::from(raw_damage) * self.damage_scale(id)).min(f32::MAX.into()) as f32;
        let is_running = self.rt.actor(id).is_some_and(|actor| !actor.is_suspended());
        let floor = self.rt.health_floor(id).filter(|_| is_running);
        let dealt = self.rt.take_health(id, damage, floor.unwrap_or(0.0));
        self.notify(id, "on_hit", |_, _| Ok((damage, source)));
        self.trigger_entity_event(id, "radiant:entity:hit", |cx, args| {
            cx.set(args, "damage", damage);
            cx.set(args, "raw_damage", raw_damage);
            cx.set(args, "source", source);
        });
        self.rt.note_health_change(id);
        if let Err(fault) = self.settle_phases(id) {
            self.suspend_script(id, fault);
        }
        dealt
    }

    /// A suspended script cannot lower its shield, so it has none.
    fn damage_scale(&mut self, id: EntityId) -> f64 {
        if self.rt.actor(id).is_none_or(|actor| actor.is_suspended()) {
            return 1.0;
        }
        let scale = self.scope(|cx| {
            cx.run_as(Owner::Entity(id), "on_hit", |cx| {
                let scale = cx.index(cx.entity_value(id), "damage_scale")?;
                match (scale, scale.number()) {
                    (Value::Nil, _) => Ok(1.0),
                    (_, Some(number)) if number.is_finite() && number >= 0.0 => Ok(number),
                    _ => {
                        let problem = mismatch(cx, "a finite number, 0 or more", scale);
                        Err(name_parameter(problem, "entity.damage_scale"))
                    }
                }
            })
        });
        scale.unwrap_or_else(|fault| {
            self.suspend_script(id, fault);
            1.0
        })
    }
}
