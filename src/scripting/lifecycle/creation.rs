//! `create_entity` and `destroy_entity`, which act at once where they can.

use super::{End, end, spawn};
use crate::content::level::Definition;
use crate::scripting::bind::{Payload, Target, declare, handle, json};
use crate::scripting::runtime::{Resolved, kinds};
use crate::scripting::{api, component, loader, task};
use crate::vm::{Value, fail};
use crate::world::{Owner, PendingSpawn, Request};
use crate::{Json, Name, Spawn};

declare! {
    pub(crate) static FUNCTIONS;

    /// Makes an entity in the group `world` from a kind or an alias, or an empty one. `options` may
    /// have `x`, `y` and `params`. In that group it exists at once; from any other VM it arrives
    /// at the end of the tick, and this gives a handle.
    @step
    fn create_entity(cx, uri: Option<Name>, options: Payload) -> "any" {
        let is_file = matches!(cx.rt.world.owners.current, Owner::File(_));
        if is_file && (cx.rt.hooks.starting.is_some() || loader::loading_file(cx.rt).is_some()) {
            fail!("a load runs this code again; make entities in the `create` of a service or component");
        }
        let axis = |key| options.json[key].as_f64().unwrap_or(0.0) as f32;
        let Spawn(request) = Spawn(Definition::default()).at([axis("x"), axis("y")]).params(options.json["params"].clone());
        let definition = match (kinds::resolve(cx.rt, Definition { kind: uri.clone(), ..request })?, uri) {
            (Resolved::Games(_), Some(uri)) => return Err(kinds::unknown_kind(cx.rt, &uri).into()),
            (Resolved::Ours(definition) | Resolved::Games(definition), _) => definition,
        };
        let weight = if options.json["params"].is_null() { 0 } else { json::weight(&definition.params.value()) };
        let typed_params = match cx.arg(1).table().filter(|_| options.has_integer_keys) {
            Some(options) => json::typed_from_lua(cx, cx.get(options, "params"))?.json,
            None => Json::NULL,
        };
        let pending = PendingSpawn { typed_params, ..api::begin_child_spawn(cx, Definition { in_world: true, ..definition }, weight)? };
        let id = pending.id;
        if !component::is_in_world(cx) {
            cx.rt.world.requests.push_back(Request::Spawn(Box::new(pending)));
            return cx.give(handle::entity(cx, id));
        }
        spawn::start_script(cx, pending)?;
        task::return_unless_cancelled(cx, component::entity_value(cx, id))
    }

    /// Removes an entity without a death: at once if it is in this VM, or else at the end of the tick.
    @step
    fn destroy_entity(cx, entity: Option<Target>) {
        match entity {
            Some(Target(id)) if cx.rt.local_slot(id).is_some() => {
                end::end_here(cx, id, End::Despawn);
                end::request_end_of_orphans(&mut cx.rt.world);
            }
            Some(Target(id)) => drop(api::request_despawn(cx, id)?),
            None => {}
        }
        task::return_unless_cancelled(cx, Value::Nil)
    }
}
