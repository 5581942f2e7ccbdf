//! Bullets from enemies with no Lua, and from the functions that send actions by default.

use script_host::serde_json::json;
use script_host::{Action, Fire, PatternKind, PatternMovement};

use super::*;
use crate::support::assert_contains;

const FILES: [(&str, &str); 4] = [
    ("scripts/bullets/beam.json", r#"{ "length": 500 }"#),
    ("scripts/bullets/pea.json", r#"{ "sprite": "pea" }"#),
    (
        "scripts/bullets/hose.json",
        r#"{ "steps": [{ "times": "forever", "fire": "pea", "wait": 0.1 }] }"#,
    ),
    (
        "a.wgf.json",
        r#"{ "enemies": [{ "pattern": "Straight", "fire": { "every": 1, "count": 3, "speed": 90, "kind": "pea" } }] }"#,
    ),
];

fn turret() -> Spawn {
    Spawn::pattern(PatternMovement::new(PatternKind::Straight)).fire(Fire::every(1.0))
}

#[test]
fn a_levels_fire_names_a_kind() {
    let mut host = builder(&FILES).build().unwrap();
    let frame = host.load_frame("a.wgf.json").unwrap();
    host.start_frame(&frame, [0.0, 0.0]);
    play(&mut host, 90);
    assert_eq!((angles(&host), speeds(&host)), (vec![165.0, 180.0, 195.0], vec![90.0; 3]));
}

#[test]
fn a_guns_emitter_goes_with_its_enemy() {
    let mut host = builder(&FILES).build().unwrap();
    let id = host.spawn(turret().bullet("hose")).unwrap();
    play(&mut host, 90);
    host.despawn(id).unwrap();
    play(&mut host, 60);
    assert_eq!((host.bullets().len(), host.bullets().emitters()), (6, 0));
}

#[test]
fn a_guns_straight_laser_stands_still() {
    let mut host = builder(&FILES).build().unwrap();
    host.spawn(turret().bullet("beam")).unwrap();
    play(&mut host, 90);
    assert_eq!((angles(&host), speeds(&host)), (vec![180.0], vec![0.0]));
}

#[test]
fn a_guns_missing_kind_fails_the_spawn() {
    let error = builder(&FILES).build().unwrap().spawn(turret().bullet("peas")).unwrap_err();
    assert_contains(error, "scripts/bullets/peas.json");
}

#[test]
fn native_bullets_fly_as_the_actions_would_have() {
    let source = script(
        "spawn_bullet(1, 2, 3, 4, 50, { big = true }) spawn_bullet(0, 0, 0, 0, 10)
         spawn_bullet_spread(5, 5, 3, 70, 40) spawn_bullet_circle(0, 9, 5, 80, 10)",
    );
    let host = |native| start(builder(&[("enemy.lua", &source)]).native_bullets(native)).0;
    let (mut plain, mut native) = (host(false), host(true));
    let launch = |event| match event {
        Event::Action { action: Action::SpawnBullet { position, velocity, data, .. }, .. } => {
            Some((position, velocity, data))
        }
        _ => None,
    };
    let sent: Vec<_> = plain.drain_events().filter_map(launch).collect();
    assert_eq!((sent.len(), plain.bullets().len()), (10, 0));
    assert_eq!((native.drain_events().filter_map(launch).count(), native.bullets().len()), (0, 10));
    assert_eq!(*sent[0].2, json!({ "big": true }));
    for (bullet, (position, velocity, data)) in native.bullets().iter().zip(sent) {
        assert_eq!((bullet.position(), &bullet.info().data), (position, &data));
        assert!(bullet.velocity().abs_diff_eq(velocity, 1e-3), "{bullet:?} {velocity}");
    }
}
