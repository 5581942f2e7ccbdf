//! Enemies share the data of their entry and their kind, however many there are.

use script_host::glam::Vec2;
use script_host::serde_json::{self, Value, json};
use script_host::{Delta, Event, Frame, PatternMovement, ScriptHost, Snapshot, Spawn};

use crate::support::*;

const DT: f32 = 1.0 / 60.0;
const ENEMIES: usize = 600;

/// A host with the kind `big`, which has about `size` bytes under each key.
fn host(size: usize) -> ScriptHost {
    let bulk = json!({ "text": "x".repeat(size) });
    let waypoints: Vec<_> = (0..size / 8).map(|index| [index, index % 7 * 50]).collect();
    let kind = json!({
        "pattern": "Waypoints", "pattern_params": { "waypoints": waypoints },
        "script_params": bulk, "data": bulk, "components": { "bag": bulk }, "entity_data": bulk,
    });
    let watched = json!({
        "observers": vec!["m:watcher"; size / 16], "components": { "m:part": {}, "bag": bulk },
    });
    let manifest = r#"{ "components": { "part": "file(part.lua)" },
        "controllers": { "watcher": "file(part.lua)", "other": "file(part.lua)" } }"#;
    let script = "function brood(_, count) for _ = 1, count do spawn_enemy('big', 0, 0) end end";
    builder(&[
        ("scripts/enemies/big.json", &kind.to_string()),
        ("scripts/enemies/watched.json", &watched.to_string()),
        ("scripts/mods/m/manifest.json", manifest),
        ("scripts/mods/m/part.lua", "return class()"),
        ("mother.lua", script),
    ])
    .max_payload(usize::MAX)
    .build()
    .unwrap()
}

fn start(host: &mut ScriptHost, entries: Vec<Value>, offset: Vec2) {
    let frame = Frame::parse("a.wgf.json", json!({ "enemies": entries }).to_string()).unwrap();
    host.start_frame(&frame, offset);
}

/// An entry that adds to each of its kind's objects and lists.
fn entry(kind: &str, index: usize, time: f32) -> Value {
    let own = json!({ "own": index });
    json!({
        "type": kind, "spawn_time": time, "script_params": own, "data": own, "components": own,
        "entity_data": own, "observers": if time > 0.0 { vec!["m:other"] } else { vec![] },
    })
}

/// Checks that larger data costs a few copies, and not one for each enemy: in memory, and in the
/// size of a save, a snapshot and a delta.
#[track_caller]
fn assert_shared(populate: impl Fn(&mut ScriptHost, usize)) {
    const SIZE: usize = 16_000;
    let cost = |size| {
        let (mut host, mut sizes) = (host(size), [0; 4]);
        let mut replica = ScriptHost::builder().build_replica().unwrap();
        replica.apply_snapshot(&host.snapshot()).unwrap();
        let memory = allocation_counter::measure(|| {
            populate(&mut host, size);
            let save = host.save().unwrap();
            host.tick(DT);
            let events: Vec<_> = host.drain_events().collect();
            assert_eq!(events.iter().find(|event| matches!(event, Event::Fault(_))), None);
            let delta = host.take_delta().to_bytes();
            replica.apply_delta(&Delta::from_bytes(&delta).unwrap()).unwrap();
            assert!(replica.states().eq(host.states()));

            let (later, checksum) = (host.save().unwrap(), host.checksum().unwrap());
            host.load(&save).unwrap();
            host.load(&later).unwrap();
            assert_eq!(host.checksum().unwrap(), checksum);

            let snapshot = host.snapshot();
            let (bytes, text) = (snapshot.to_bytes(), serde_json::to_string(&snapshot).unwrap());
            replica.apply_snapshot(&Snapshot::from_bytes(&bytes).unwrap()).unwrap();
            assert!(host.states().all(|(id, _)| replica.info(id) == host.info(id)));
            let saved = save.to_bytes().len().max(later.to_bytes().len());
            sizes = [saved, delta.len(), bytes.len(), text.len()];
        });
        (memory.bytes_max as usize, sizes)
    };
    let ((small_memory, small), (memory, large)) = (cost(16), cost(SIZE));
    assert!(memory < small_memory + ENEMIES / 3 * SIZE, "{small_memory} and {memory} bytes");
    assert!((0..4).all(|at| large[at] < small[at] + 10 * SIZE), "{small:?} and {large:?}");
}

#[test]
fn members_of_formations_share() {
    assert_shared(|host, _| {
        let mut entries: Vec<_> = (0..3).map(|index| entry("big", index, 0.0)).collect();
        for entry in &mut entries {
            entry["formation"] = json!({ "type": "circle", "count": ENEMIES / 3 });
        }
        start(host, entries, Vec2::new(0.1, 0.3));
    });
}

#[test]
fn members_that_are_left_to_the_game_share() {
    assert_shared(|host, size| {
        let (bulk, line) =
            (json!({ "text": "x".repeat(size) }), json!({ "type": "line", "count": ENEMIES }));
        let entry =
            json!({ "type": "own", "script_params": bulk, "data": bulk, "formation": line });
        start(host, vec![entry], Vec2::ZERO);
    });
}

#[test]
fn entries_of_one_kind_share_while_they_wait_and_once_they_spawn() {
    for (kind, time) in [("big", 0.0), ("big", 9.0), ("watched", 9.0)] {
        let entries = || (0..ENEMIES).map(|index| entry(kind, index, time)).collect();
        assert_shared(|host, _| start(host, entries(), Vec2::ONE));
    }
}

#[test]
fn enemies_that_scripts_or_the_game_spawn_share() {
    assert_shared(|host, _| {
        let mother = host.spawn(Spawn::script("mother.lua")).unwrap();
        host.call(mother, "brood", &[json!(ENEMIES)]).unwrap();
    });
    assert_shared(|host, _| {
        for index in 0..ENEMIES {
            host.spawn(Spawn::kind("big").param("own", index)).unwrap();
        }
    });
}

#[test]
fn a_member_without_params_costs_no_more_than_a_lone_enemy() {
    let line = json!({ "pattern": "Straight", "formation": { "type": "line", "count": 1000 } });
    let held = |populate: &dyn Fn(&mut ScriptHost)| {
        let mut host = host(16);
        allocation_counter::measure(|| populate(&mut host)).bytes_current
    };
    let members = held(&|host| {
        start(host, vec![line.clone(); 20], Vec2::ZERO);
        host.tick(DT);
    });
    let lone = Spawn::pattern(PatternMovement::straight([-1.0, 0.0], 100.0));
    let lone = held(&|host| (0..20_000).for_each(|_| _ = host.spawn(lone.clone()).unwrap()));
    assert!(members < lone + lone / 5, "{members} and {lone}");
}

#[test]
fn a_member_moves_as_one_with_its_own_waypoints_would_and_shows_its_params() {
    let points = [[0.1, 0.7], [30.3, -20.9], [-10.7, 15.1]].map(Vec2::from);
    let (offset, mut host) = (Vec2::new(1000.1, 0.3), host(16));
    let entry = json!({
        "type": "big", "pattern_params": { "waypoints": points }, "script_params": { "own": 1 },
        "formation": { "type": "line", "count": 3, "spacing": 7.7 },
    });
    start(&mut host, vec![entry], offset);
    for place in [-7.7, 0.0, 7.7].map(|x| Vec2::new(x, 0.0)) {
        let route = PatternMovement::waypoints(points.map(|point| point + offset + place), 100.0);
        host.spawn(Spawn::pattern(route).at(offset + place)).unwrap();
    }
    for _ in 0..200 {
        host.tick(DT);
        host.save().and_then(|save| host.load(&save)).unwrap();
        let states: Vec<_> = host.states().map(|(_, state)| state).collect();
        assert_eq!(states[..3], states[3..]);
    }
    let params = &host.info(host.states().last().unwrap().0).unwrap().params;
    assert_eq!(**params, json!({ "text": "x".repeat(16), "own": 1, "formation_offset": 2 }));
    assert!(!params.is_null());
}

#[test]
fn a_member_whose_waypoints_are_moved_out_of_range_is_refused() {
    let mut host = host(16);
    let entry = json!({ "type": "big", "pattern_params": { "waypoints": [[0, 0], [9e8, 0]] } });
    start(&mut host, vec![entry.clone()], Vec2::new(-2e8, 0.0));
    start(&mut host, vec![entry], Vec2::new(2e8, 0.0));
    host.tick(DT);
    assert_eq!(host.len(), 1);
    assert_contains(format!("{:?}", Vec::from_iter(host.drain_events())), "waypoints[1].x");
}

#[test]
fn a_snapshot_that_lacks_a_shared_value_is_refused() {
    let mut host = host(16);
    host.spawn(Spawn::kind("big")).unwrap();
    for table in ["jsons", "names", "routes"] {
        let mut message = serde_json::to_value(host.snapshot()).unwrap();
        message["part"]["fields"][table] = json!([]);
        assert_contains(serde_json::from_value::<Snapshot>(message).unwrap_err(), "shared value");
    }
}
