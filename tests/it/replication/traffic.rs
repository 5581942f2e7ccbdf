//! What travels, and what never does.

use script_host::serde_json::json;
use script_host::{PatternKind, PatternMovement, Player};

use super::*;

#[test]
fn one_changed_field_of_a_thousand_is_under_100_bytes() {
    let fill = "for i = 1, 1000 do sv['field' .. i] = i end";
    let mut pair = Pair::new(&[fill, "sv.field500 = 'changed'"], "");
    assert!(pair.send_edit().len() > 5000);
    assert!(pair.send_edit().len() < 100);
    assert_eq!(pair.data()["field500"], "changed");
}

#[test]
fn a_tick_of_5000_undisturbed_pattern_enemies_is_under_100_bytes() {
    let Pair { mut server, mut replica, .. } = Pair::new(&[], "");
    for (index, kind) in (0..5000).zip(PatternKind::ALL.iter().copied().cycle()) {
        server.spawn(Spawn::pattern(PatternMovement::new(kind)).at([index as f32, 0.0])).unwrap();
    }
    replica.apply_delta(&server.take_delta()).unwrap();
    for tick in 0..10 {
        server.set_players([Player::new(0, [tick as f32, 300.0])]);
        server.tick(1.0 / 60.0);
        let delta = server.take_delta();
        assert!(delta.to_bytes().len() < 100);
        replica.apply_delta(&delta).unwrap();
    }
    assert!(replica.states().eq(server.states()));
}

#[test]
fn a_change_waits_for_mark_changed() {
    let mut server =
        world("function update(e) e:get_component('m:bag')._sv.n = 1 end", "").build().unwrap();
    let id = server.spawn(carrier()).unwrap();
    let mut replica = world("", "").build_replica().unwrap();
    join(&mut server, &mut replica);
    server.tick(0.1);
    replica.apply_delta(&server.take_delta()).unwrap();
    assert_eq!(*replica.component_data(id, BAG).unwrap(), json!({}));
}

#[test]
fn a_private_field_travels_by_no_route() {
    for route in [
        "sv.out = box",
        "sv.out = { { box } }",
        "sv.out = box._sv",
        "sv.out = { [box] = 1, [box._sv] = 2 }",
        "sv.out = sv",
        "sv.out = bag",
        "sv.out, box._sv.back = box, bag",
        "sv.out = radiant.shallow_copy(box)",
        "sv.out = radiant.deep_copy(box)",
        "sv.out = radiant.create_controller('m:rebuilt')._sv",
        "entity.note = sv._secret; sv.out = entity",
        "print(sv._secret)",
        "spawn_bullet(0, 0, 1, 1, 1, box._sv)",
        "spawn_enemy('unknown', 0, 0, { from = box._sv })",
    ] {
        let edit = format!(
            "local box = radiant.create_controller('m:box')
            sv._secret, box._sv._secret, box._sv.shown = 'secret', 'secret', 1
            {route}"
        );
        println!("{route}");
        let mut pair = Pair::new(&[&edit], "");
        assert_no_secret(&pair.send_edit());
        assert_no_secret(&pair.server.snapshot().to_bytes());
        assert_no_fault(pair.server.drain_events().chain(pair.replica.drain_events()));
    }
}
