//! `create_entity` and `destroy_entity`, which act at once where they can.

use super::End;
use crate::scripting::bind::{Payload, Target, declare, handle, json};
use crate::scripting::runtime::Resolved;
use crate::vm::{Value, fail};
use crate::world::{Owner, Request, Seedling};
use crate::{Json, Name, Spawn, content::level::Definition};

declare! {
    pub(crate) static FUNCTIONS;

    /// Makes an entity in the group `world` from a kind or an alias, or an empty one. `options` may
    /// have `x`, `y` and `params`. In that group it exists at once; from any other VM it arrives
    /// at the end of the tick, and this gives a handle.
    fn create_entity(cx, uri: Option<Name>, options: Payload) -> "any" {
        let is_file = matches!(cx.rt.world.accounts.current, Owner::File(_));
        if is_file && (cx.rt.hooks.starting.is_some() || cx.rt.loading_file().is_some()) {
            fail!("a load runs this code again; make entities in the `create` of a service or component");
        }
        let axis = |key| options.json[key].as_f64().unwrap_or(0.0) as f32;
        let Spawn(request) = Spawn(Definition::default()).at([axis("x"), axis("y")]).params(options.json["params"].clone());
        let definition = match (cx.rt.resolve(Definition { kind: uri.clone(), ..request })?, uri) {
            (Resolved::Games(_), Some(uri)) => return Err(cx.rt.unknown_kind(&uri).into()),
            (Resolved::Ours(definition) | Resolved::Games(definition), _) => definition,
        };
        let weight = if options.json["params"].is_null() { 0 } else { json::weight(&definition.params.value()) };
        let typed_params = match cx.arg(1).table().filter(|_| options.has_integer_keys) {
            Some(options) => json::typed_from_lua(cx, cx.get(options, "params"))?.json,
            None => Json::NULL,
        };
        let seedling = Seedling { typed_params, ..cx.reserve_child(Definition { in_world: true, ..definition }, weight)? };
        let id = seedling.id;
        if !cx.is_in_world() {
            cx.rt.world.requests.push_back(Request::Spawn(Box::new(seedling)));
            return cx.give(handle::entity(cx, id));
        }
        cx.bring_to_life(seedling)?;
        cx.carry_on(cx.entity_value(id))
    }

    /// Removes an entity without a death: at once if it is in this VM, or else at the end of the tick.
    fn destroy_entity(cx, entity: Option<Target>) {
        match entity {
            Some(Target(id)) if cx.rt.local_actor(id).is_some() => cx.end_here(id, End::Despawn),
            Some(Target(id)) => drop(cx.request_despawn(id)?),
            None => {}
        }
        cx.carry_on(Value::Nil)
    }
}
