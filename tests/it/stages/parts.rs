//! Entities that are attached to others.

use script_host::glam::Vec2;
use script_host::serde_json::json;
use script_host::{Spawn, State};

use super::*;
use crate::support::{assert_contains, builder};

const FILES: [(&str, &str); 6] = [
    ("hull.lua", "function on_spawn(e) print(#game:get_parts(e)) end
        function update(e) e.vx, e.rotation = 40, e.rotation + 30 if e.x == 130 then e.y = 900 end end
        function on_hit(e) e.y = e.y + 7 end"),
    ("turret.lua", "function on_spawn(e) print(game:get_parent(e).id) end function update(e) e.x, e.rotation = 0, 11 end"),
    ("scripts/enemies/hull.json", r#"{ "script": "hull.lua", "parts": [
        { "type": "turret", "attach": { "x": 40, "rotate": true, "turn": false, "damage_share": 0.5 } },
        { "pattern": "Wave", "attach": { "y": -5 } } ] }"#),
    ("scripts/enemies/turret.json", r#"{ "script": "turret.lua", "parts": [
        { "type": "barrel", "attach": { "x": 10, "rotate": true, "angle": 90, "damage_share": 1 } } ] }"#),
    ("scripts/enemies/barrel.json", r#"{ "health": 20, "fire": { "every": 9 } }"#),
    ("spawner.lua", "function on_spawn() spawn_enemy('hull', 100, 0) end"),
];

#[track_caller]
fn assert_in_place(host: &ScriptHost) {
    let [hull, turret, drone, barrel] = [1, 2, 3, 4].map(|bits| host.state(id(bits)).unwrap());
    let place =
        |parent: State, x| parent.position + Vec2::from_angle(parent.rotation.to_radians()) * x;
    assert!(turret.position.distance(place(hull, 40.0)) < 1e-3, "{turret:?} on {hull:?}");
    assert!(barrel.position.distance(place(turret, 10.0)) < 1e-3, "{barrel:?} on {turret:?}");
    assert_eq!((drone.position, drone.rotation), (hull.position - Vec2::Y * 5.0, 0.0));
    assert_eq!((barrel.rotation, barrel.velocity), (turret.rotation + 90.0, hull.velocity));
}

#[test]
fn parts_are_in_place_through_turns_teleports_and_hits() {
    let shown =
        played_every_way(&builder(&FILES).bounds([0.0, 0.0], [50.0, 50.0]), 12, |host, tick| {
            (tick == 0).then(|| host.spawn(Spawn::kind("hull").at([100.0, 0.0])).unwrap());
            assert_in_place(host);
            match tick {
                5 => host.set_position(id(1), [-300.0, 8.0]).unwrap(),
                6 => host.set_rotation(id(1), 200.0).unwrap(),
                7 => _ = host.hit(id(4), 2.0, 0).unwrap(),
                _ => {}
            }
            assert_in_place(host);
            assert!(tick == 0 || host.state(id(2)).unwrap().rotation == 11.0);
        });
    assert_eq!(shown, ["+hull#1", "2", "+turret#2", "1", "+barrel#4", "+Wave#3"]);
}

#[test]
fn parts_pass_on_damage_and_go_with_their_parent() {
    let mut host = builder(&FILES).build().unwrap();
    host.spawn(Spawn::kind("hull")).unwrap();
    let mut host = reloaded(&mut host, &builder(&FILES), false);
    let outcome = host.hit(id(4), 50.0, 0).unwrap();
    assert_eq!((outcome.dealt, outcome.killed), (20.0, true));
    assert_eq!([1, 2].map(|bits| host.state(id(bits)).unwrap().health), [90.0, 80.0]);
    host.kill(id(1)).unwrap();
    assert_eq!(lines(&mut host), ["died #4", "died #1", "-#2", "-#3"]);
}

#[test]
fn a_scripts_spawn_arrives_with_its_parts() {
    let shown = played_every_way(&builder(&FILES), 2, |host, tick| match tick {
        0 => _ = host.spawn(Spawn::script("spawner.lua")).unwrap(),
        _ => assert_eq!(host.len(), 5),
    });
    assert_eq!(shown[1], "+hull#2");
}

#[test]
fn scripts_attach_and_detach_and_a_cycle_is_an_error() {
    let source = "function on_spawn(e) e.vy = 4 end
        function grow(e) e.part = spawn_enemy('barrel', 0, 0) game:attach(e.part, e, { x = 3 }) print(e.part.x) end
        function ride(e) game:attach(e, spawn_enemy('barrel', 50, 50)) end
        function swap(e) print(pcall(game.attach, e, e.part)) print(game:detach(e.part), game:detach(e.part)) game:attach(e, e.part) end";
    let files = [FILES[4], ("a.lua", source)];
    let shown = played_every_way(&builder(&files), 6, |host, tick| match tick {
        0 => _ = host.spawn(Spawn::script("a.lua")).unwrap(),
        1 => _ = host.call(id(1), "grow", &[]).unwrap(),
        2 => _ = host.call(id(1), "swap", &[]).unwrap(),
        3 => {
            assert_eq!((host.attached_to(id(1)), position(host, 1)), (Some(id(2)), [3.0, 3.0]));
            host.call(id(1), "ride", &[]).unwrap();
        }
        4 => host.despawn(id(3)).unwrap(),
        _ => {}
    });
    assert_contains(&shown[3], "entity #1 cannot be a part of #2, since that would make a cycle");
    assert_eq!([&shown[1], &shown[4], &shown[6], &shown[7]], ["3.0", "true false", "-#3", "-#1"]);
}

#[test]
fn a_thousand_parts_run_no_lua() {
    let parts = Vec::from_iter(
        (0..1000).map(|x| json!({ "type": "barrel", "attach": { "x": x, "rotate": true } })),
    );
    let kind = json!({ "pattern": "Straight", "rotation": 90, "parts": parts }).to_string();
    let mut host = builder(&[FILES[4], ("scripts/enemies/train.json", &kind)]).build().unwrap();
    host.spawn(Spawn::kind("train")).unwrap();
    ticks(&mut host, 3);
    assert_eq!((host.stats().vms, position(&host, 1001)), (0, [position(&host, 1)[0], 999.0]));
}

#[test]
fn bad_parts_name_the_file_and_leave_nothing_behind() {
    let listing = |part: &str| {
        format!(
            r#"{{ "script": "hull.lua", "parts": [{{ "type": "barrel", "attach": {{}} }}, {part}] }}"#
        )
    };
    for (part, cause) in [
        (
            r#"{ "type": "b", "attach": {} }"#,
            "scripts/enemies/b.json:1: parts[1].type: kinds are parts of each other in a cycle: a -> b -> a",
        ),
        (
            r#"{ "type": "turet", "attach": {} }"#,
            "scripts/enemies/a.json:1: parts[1].type: scripts/enemies/turet.json: no such file",
        ),
        (r#"{ "type": "barrel" }"#, "attach"),
        (r#"{ "type": "barrel", "attach": { "rotat": true } }"#, "did you mean \"rotate\"?"),
        (
            r#"{ "type": "barrel", "attach": {} }, { "type": "barrel", "attach": {} }"#,
            "max_entities",
        ),
    ] {
        let (a, b) = (listing(part), listing(r#"{ "type": "a", "attach": {} }"#));
        let files = [&FILES[..], &[("scripts/enemies/a.json", &a), ("scripts/enemies/b.json", &b)]]
            .concat();
        let mut host = builder(&files).max_entities(3).build().unwrap();
        assert_contains(host.spawn(Spawn::kind("a")).unwrap_err(), cause);
        ticks(&mut host, 1);
        assert_eq!((host.len(), lines(&mut host), host.stats().vms), (0, vec![], 0));
    }
}

#[test]
fn a_parent_that_fails_or_goes_as_it_spawns_takes_its_parts_along() {
    for (body, expected) in [
        ("error()", ""),
        ("despawn(e)", "+a#1,+barrel#2,-#1,-#2"),
        ("radiant.entities.destroy_entity(e)", "+a#1,-#1,+barrel#2,-#2"),
    ] {
        let source = format!("function on_spawn(e) {body} end");
        let kind = r#"{ "script": "a.lua", "parts": [{ "type": "barrel", "attach": {} }] }"#;
        let mut host = builder(&[FILES[4], ("a.lua", &source), ("scripts/enemies/a.json", kind)])
            .build()
            .unwrap();
        _ = host.spawn(Spawn::kind("a"));
        host.save_exact().unwrap();
        ticks(&mut host, 2);
        assert_eq!((lines(&mut host).join(","), host.len()), (expected.into(), 0));
    }
}

#[test]
fn a_games_own_parts_stay_its_own() {
    let kind = r#"{ "pattern": "Straight", "if_setting": "hard", "despawn_outside": 64,
        "parts": [{ "type": "wing", "attach": "shoulder" }] }"#;
    let mut host = builder(&[("scripts/enemies/a.json", kind)]).build().unwrap();
    host.spawn(Spawn::kind("a")).unwrap();
    assert_eq!(
        (host.len(), &host.info(id(1)).unwrap().data["parts"][0]["type"]),
        (1, &json!("wing"))
    );
}

#[test]
fn a_part_that_attaches_another_of_its_kind_grows_by_one_each_tick() {
    let kind = r#"{ "script": "a.lua", "parts": [{ "type": "barrel", "attach": {} }] }"#;
    let source = "function on_spawn(e) game:attach(spawn_enemy('a', 0, 0), e) end";
    let mut host =
        builder(&[FILES[4], ("a.lua", source), ("scripts/enemies/a.json", kind)]).build().unwrap();
    host.spawn(Spawn::kind("a")).unwrap();
    ticks(&mut host, 3);
    assert_eq!(host.len(), 8);
}

#[test]
fn a_failed_spawn_frees_what_it_had_attached_to_itself() {
    let mut host =
        builder(&[FILES[4], ("a.lua", "function on_spawn(e) game:attach(1, e) error() end")])
            .build()
            .unwrap();
    host.spawn(Spawn::kind("barrel")).unwrap();
    host.spawn(Spawn::script("a.lua")).unwrap_err();
    ticks(&mut host, 1);
    assert_eq!((host.len(), host.attached_to(id(1))), (1, None));
}

#[test]
fn replicas_agree_when_a_script_moves_a_parent_or_a_part_between_ticks() {
    let source = "function on_spawn(e, params)
        if params.parent then game:attach(e, get_entity(params.parent), { x = 10 }) end
    end
    function push(e) e.x = e.x + 1 end";
    let builder = crate::support::builder(&[("a.lua", source)]);
    let mut host = builder.clone().build().unwrap();
    host.spawn(script_host::Spawn::script("a.lua")).unwrap();
    for parent in [1, 2] {
        host.spawn(script_host::Spawn::script("a.lua").param("parent", parent)).unwrap();
    }
    let mut replica = builder.clone().build_replica().unwrap();
    replica.apply_snapshot(&host.snapshot()).unwrap();
    for pushed in [1, 2, 3] {
        host.tick(DT);
        host.call(id(pushed), "push", &[]).unwrap();
        for _ in 0..2 {
            replica.apply_delta(&host.take_delta()).unwrap();
            let mut joiner = builder.clone().build_replica().unwrap();
            joiner.apply_snapshot(&host.snapshot()).unwrap();
            for client in [&replica, &joiner] {
                assert_eq!(Vec::from_iter(client.states()), Vec::from_iter(host.states()));
            }
        }
    }
    host.tick(DT);
    assert_eq!([1, 2, 3].map(|bits| position(&host, bits)[0]), [1.0, 11.0, 21.0]);
}

#[test]
fn lint_warns_of_keys_that_are_left_to_the_game_for_their_shape() {
    let kind = r#"{ "pattern": "Straight", "ports": 2,
        "follow_bounds": "yes",
        "if_setting": "hard",
        "parts": [{ "type": "barrel" }],
        "despawn_outsde": true }"#;
    let lint = builder(&[("scripts/enemies/a.json", kind)])
        .build()
        .unwrap()
        .lint_file("scripts/enemies/a.json");
    let found = Vec::from_iter(
        lint.warnings.iter().map(|it| (it.line.unwrap(), it.key.as_deref().unwrap())),
    );
    assert_eq!(
        found,
        [(2, "follow_bounds"), (3, "if_setting"), (4, "parts"), (5, "despawn_outsde")]
    );
    assert_eq!(lint.errors, []);
}

#[test]
fn parts_that_the_settings_leave_out_count_toward_the_limit() {
    let list =
        |part: script_host::serde_json::Value| json!({ "parts": vec![part; 70] }).to_string();
    let outer = list(json!({ "type": "inner", "attach": {} }));
    let inner = list(json!({ "type": "barrel", "attach": {}, "if_setting": { "hard": true } }));
    let files =
        [FILES[4], ("scripts/enemies/outer.json", &outer), ("scripts/enemies/inner.json", &inner)];
    let error = builder(&files).build().unwrap().spawn(Spawn::kind("outer")).unwrap_err();
    assert_contains(error, "inner.json:1: parts: an enemy may list 4096 in all");
}
