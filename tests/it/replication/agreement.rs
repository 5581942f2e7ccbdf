//! The server and its replicas agree when a limit, a load or a new `_sv` comes between them.

use super::*;

#[test]
fn a_limit_inside_add_component_removes_it_on_both_sides_and_runs_destroy() {
    let shield = "local S = class()
        function S:create() while true do end end
        function S:destroy() print('destroyed') end
        return S";
    let builder = builder(&[
        ("a.lua", "function on_hit(e) e:add_component('m:shield') end"),
        ("scripts/mods/m/manifest.json", r#"{ "components": { "shield": "file(shield)" } }"#),
        ("scripts/mods/m/shield.lua", shield),
    ]);
    let (mut server, mut replica) =
        (builder.clone().build().unwrap(), builder.build_replica().unwrap());
    let id = server.spawn(Spawn::script("a.lua").group("world")).unwrap();
    replica.apply_snapshot(&server.snapshot()).unwrap();
    server.hit(id, 1.0, 0).unwrap();
    replica.apply_delta(&server.take_delta()).unwrap();
    assert!(server.component_data(id, "m:shield").is_err());
    assert_eq!(replica.component_data(id, "m:shield"), None);
    assert_eq!(server.drain_events().filter(|event| matches!(event, Event::Log { .. })).count(), 1);
}

#[test]
fn a_replica_hears_of_an_entity_before_a_loads_hook_removes_it() {
    let builder = world(
        "function on_spawn(e) e.guard = radiant.entities.create_entity() end
        function on_restore(e) radiant.entities.destroy_entity(e.guard) on_spawn(e) end",
        "",
    );
    let (mut server, mut replica) =
        (builder.clone().build().unwrap(), builder.build_replica().unwrap());
    server.spawn(carrier()).unwrap();
    replica.apply_snapshot(&server.snapshot()).unwrap();
    replica.drain_events();
    let save = server.save().unwrap();
    server.load(&save).unwrap();
    replica.apply_delta(&server.take_delta()).unwrap();
    let events = replica.drain_events().filter_map(|event| match event {
        Event::Spawned { entity, .. } => Some(format!("+{entity}")),
        Event::Despawned { entity, .. } => Some(format!("-{entity}")),
        _ => None,
    });
    assert_eq!(events.collect::<Vec<_>>(), ["+#1", "+#2", "-#2", "+#3"]);
    assert!(server.states().eq(replica.states()));
}

#[test]
fn the_private_fields_of_an_sv_that_was_replaced_later_stay_private() {
    let builder = world(
        "function on_spawn(e)
            local box = radiant.create_controller('m:box')
            box._sv = { shown = 1, _secret = 'secret' }
            e.box, e:get_component('m:bag')._sv.data = box, box._sv
            spawn_bullet(0, 0, 1, 0, 1, box._sv)
        end",
        "",
    );
    let mut server = builder.build().unwrap();
    server.spawn(carrier()).unwrap();
    for sent in [format!("{:?}", server.snapshot()), format!("{:?}", server.drain_events())] {
        assert!(sent.contains("shown") && !sent.contains("secret"), "{sent}");
    }
}
