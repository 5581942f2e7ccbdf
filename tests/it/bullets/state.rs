//! Bullets in the middle of their programs, through saves, rollback, recordings, replicas and reloads.

use script_host::serde_json::json;
use script_host::{Delta, MemoryAssets, Recording, Replica, Save, Selector, Snapshot, Volley};

use super::*;
use crate::rewinder::{Rewinder, outcome};
use crate::support::assert_contains;

const TICKS: u32 = 200;

fn everything() -> HostBuilder {
    builder(&[
        ("enemy.lua", include_str!("everything.lua")),
        ("scripts/bullets/bloom.xml", include_str!("../../../scripts/bullets/bloom.xml")),
    ])
}

fn begin(builder: HostBuilder) -> ScriptHost {
    let mut host = builder.build().unwrap();
    host.set_bullet_bounds([-300.0, -200.0], [300.0, 200.0]).unwrap();
    host.spawn(Spawn::script("enemy.lua").radius(20.0).health(1e6)).unwrap();
    host.drain_events();
    host
}

/// One frame of a game whose players move, shoot and bomb. Not every tick is one step.
fn frame(host: &mut ScriptHost, tick: &u32) -> Vec<String> {
    let at = Vec2::from_angle(*tick as f32 / 20.0) * 90.0;
    host.set_players([Player::new(0, at), Player::new(1, -at).graze_radius(50.0)]);
    if tick.is_multiple_of(9) {
        let shot = host.bullet_kind(json!({ "team": "player", "radius": 2, "pierce": 1 })).unwrap();
        host.fire(&shot, Volley::at(at).speed(300.0).count(5).source(3)).unwrap();
    }
    if tick % 83 == 82 {
        host.cancel_bullets(&Selector::all().within(at, 60.0));
        host.set_rank(f64::from(*tick) / 200.0).unwrap();
    }
    host.tick([DT, DT, 0.011, 0.04][*tick as usize % 4]);
    let events: Vec<_> = host.drain_events().collect();
    assert!(!events.iter().any(|event| matches!(event, Event::Fault(_))), "{events:?}");
    [outcome(host, (), &events), seen(host.bullets())].concat()
}

fn reread(save: &Save) -> Save {
    Save::from_bytes(&save.to_bytes()).unwrap()
}

#[test]
fn a_host_that_is_replaced_by_its_save_in_every_tick_goes_the_same_way() {
    let (mut unbroken, mut relay) = (begin(everything()), begin(everything()));
    let mut all = String::new();
    for tick in 0..TICKS {
        let save = reread(&relay.save().unwrap());
        relay = everything().build().unwrap();
        relay.load(&save).unwrap();
        relay.drain_events();
        // A load starts the digest's chain of events again.
        let [expected, got] = [&mut unbroken, &mut relay].map(|host| {
            let mut lines = frame(host, &tick);
            lines.retain(|line| !line.starts_with("digest"));
            (lines, host.checksum().unwrap())
        });
        assert_eq!(got, expected, "tick {tick}");
        all += &got.0.concat();
    }
    for part in
        ["PlayerHit", "Grazed", "EnemyHit", "BulletsCancelled", "comet", "bloom", "length: 700"]
    {
        assert!(all.contains(part), "no {part}");
    }
    assert_ne!(*relay.field(EntityId::from_bits(1), "spent").unwrap(), 0);
}

#[test]
fn a_rollback_after_every_tick_changes_nothing() {
    let (mut host, mut rewinder) = (begin(everything()), Rewinder::new());
    for tick in 0..TICKS / 2 {
        let before = host.checkpoint().unwrap();
        rewinder.note(before, tick, frame(&mut host, &tick));
        assert_eq!(rewinder.replay(&mut host, frame), None);
    }
}

#[test]
fn a_recording_plays_the_same_bullets() {
    let mut host = begin(everything().record(true).bullet_rate(90));
    (0..TICKS).for_each(|tick| drop(frame(&mut host, &tick)));
    let recording = Recording::from_bytes(&host.recording().unwrap().to_bytes()).unwrap();
    let mut replay = everything().build_replay(&recording).unwrap();
    while replay.step() {}
    assert_eq!((replay.difference(), seen(replay.host().bullets())), (None, seen(host.bullets())));
}

fn join(host: &mut ScriptHost) -> Replica {
    let mut replica = everything().build_replica().unwrap();
    replica.apply_snapshot(&Snapshot::from_bytes(&host.snapshot().to_bytes()).unwrap()).unwrap();
    replica
}

#[test]
fn replicas_that_join_at_any_time_have_the_servers_bullets_through_a_load_and_a_rollback() {
    let (mut host, mut replicas) = (begin(everything()), Vec::new());
    let (mut save, mut checkpoint) = (None, None);
    for tick in 0..TICKS {
        frame(&mut host, &tick);
        replicas.extend((tick % 37 == 0).then(|| join(&mut host)));
        match tick {
            60 => save = host.save().ok(),
            90 => host.load(save.as_ref().unwrap()).unwrap(),
            130 => checkpoint = host.checkpoint().ok(),
            140 => host.rollback(checkpoint.as_ref().unwrap()).unwrap(),
            _ => {}
        }
        if tick % 3 != 1 {
            let delta = Delta::from_bytes(&host.take_delta().to_bytes()).unwrap();
            for replica in &mut replicas {
                replica.apply_delta(&delta).unwrap();
                assert_eq!(seen(replica.bullets()), seen(host.bullets()), "tick {tick}");
            }
        }
    }
}

#[test]
fn a_tick_of_ten_thousand_undisturbed_bullets_sends_under_a_hundred_bytes() {
    let mut host = fired(
        "fire(kind { radius = 1, { turn = 20 }, { times = 'forever', speed = '50 * $rand', wait = 0.05 } }, { count = 10000 })",
    );
    let mut replica = join(&mut host);
    replica.apply_delta(&host.take_delta()).unwrap();
    for _ in 0..10 {
        play(&mut host, 1);
        let delta = host.take_delta();
        assert!(delta.to_bytes().len() < 100, "{}", delta.to_bytes().len());
        replica.apply_delta(&delta).unwrap();
    }
    assert_eq!((replica.bullets().len(), seen(replica.bullets())), (10_000, seen(host.bullets())));
}

#[test]
fn the_digest_and_the_checksum_notice_a_bullet() {
    let marks = |speed| {
        let mut host = fired(&format!("fire(kind {{ radius = 1 }}, {{ speed = {speed} }})"));
        play(&mut host, 1);
        (host.digest(), host.checksum().unwrap())
    };
    assert_eq!(marks(1), marks(1));
    assert!(marks(1).0 != marks(2).0 && marks(1).1 != marks(2).1);
}

#[test]
fn a_save_with_more_bullets_than_the_limit_is_refused_and_changes_nothing() {
    let body = script("fire(kind { radius = 1 }, { count = 8 })");
    let (mut host, _) = start(builder(&[("enemy.lua", &body)]));
    host.spawn(Spawn::script("enemy.lua")).unwrap();
    let (mut small, _) = start(builder(&[("enemy.lua", &body)]).max_bullets(10));
    assert_contains(small.load(&host.save().unwrap()).unwrap_err(), "max_bullets");
    assert_eq!(small.bullets().len(), 8);
}

#[test]
fn a_reload_of_a_kinds_file_changes_new_bullets_and_leaves_those_in_flight() {
    let source = "local pea = game.bullets.load 'pea'
        function update() game.bullets.fire(pea) game.bullets.fire 'pea' end";
    let path = "scripts/bullets/pea.json";
    let assets: MemoryAssets =
        [("enemy.lua", source), (path, r#"{ "radius": 1 }"#)].into_iter().collect();
    let (mut host, _) = start(ScriptHost::builder().assets(assets.clone()));
    play(&mut host, 1);
    assets.insert(path, r#"{ "radius": 2 }"#);
    host.reload(path).unwrap();
    play(&mut host, 1);
    assets.insert(path, r#"{ "radius": }"#);
    assert_contains(host.reload(path).unwrap_err(), "pea.json:1");
    assert_eq!(faults(&mut host, 1).len(), 1);
    let radii: Vec<_> = host.bullets().iter().map(|bullet| bullet.info().radius).collect();
    assert_eq!(radii, [1.0, 1.0, 2.0, 2.0, 2.0, 2.0]);
}

#[test]
fn clear_removes_the_bullets_and_their_ids_go_on() {
    let mut host = fired("fire(kind { radius = 1 }, { count = 3 })");
    host.clear();
    assert!(host.bullets().is_empty());
    host.spawn(Spawn::script("enemy.lua")).unwrap();
    assert_eq!(host.bullets().iter().next().unwrap().id().to_bits(), 4);
}

#[test]
fn a_kind_still_picks_its_bullets_after_its_lines_have_moved() {
    let source = "local bullets = game.bullets
        local dot = bullets.kind { radius = 3 }
        local hose = bullets.kind { { times = 'forever', fire = dot, wait = 0.5 } }
        phase('one', function() bullets.cancel { kind = hose } bullets.fire(hose) wait(99) end)";
    let assets = MemoryAssets::new().with("enemy.lua", source);
    let builder = || ScriptHost::builder().assets(assets.clone());
    let (mut host, _) = start(builder());
    play(&mut host, 5);
    let mut loaded = builder().build().unwrap();
    let save = host.save().unwrap();
    assets.insert("enemy.lua", format!("-- A comment.\n{source}"));
    host.reload("enemy.lua").unwrap();
    loaded.load(&save).unwrap();
    for host in [&mut host, &mut loaded] {
        play(host, 5);
        assert_eq!((host.bullets().len(), host.bullets().emitters()), (2, 1));
    }
}

#[test]
fn kinds_are_one_if_their_keys_and_steps_are_equal_however_they_are_written() {
    let files = [
        ("dot.lua", "return game.bullets.kind { radius = 3 }"),
        ("scripts/bullets/bloom.xml", include_str!("../../../scripts/bullets/bloom.xml")),
    ];
    let hose = "kind { { times = 2, fire = kind { radius = 3 } } }";
    let bloom = "bullets.load('bloom', { scale = 2 })";
    for (one, other, count) in [
        (hose, "kind { { times = 2, fire = require 'dot' } }", 1),
        (hose, "kind { steps = { { times = 2.0, fire = { radius = 3.0 } } } }", 1),
        (hose, "kind { { times = 3, fire = kind { radius = 3 } } }", 0),
        (hose, "kind { { times = 2, fire = kind { radius = 4 } } }", 0),
        (
            "kind { { fire = { { fire = { radius = 1 } } } } }",
            "kind { { fire = { { fire = {} } } } }",
            0,
        ),
        ("kind { radius = 1, color = 'red' }", "kind { radius = 1, colour = 'red' }", 1),
        ("kind { radius = 1, data = 1 }", "kind { radius = 1, data = 2 }", 0),
        (bloom, "bullets.load('scripts/bullets/bloom.xml', { scale = 2 })", 1),
        (bloom, "bullets.load('bloom', { scale = 2, labels = { bud = { radius = 9 } } })", 0),
        (bloom, "'bloom'", 0),
    ] {
        let body = format!("fire({one})\nentity.count = bullets.count {{ kind = {other} }}");
        let (mut host, id) = start(builder(&[("enemy.lua", &script(&body)), files[0], files[1]]));
        assert_eq!(*host.field(id, "count").unwrap(), count, "{other}");
    }
}
