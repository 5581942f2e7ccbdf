//! Recordings and replays.

use script_host::serde_json::json;
use script_host::{
    Difference, Error, Event, Frame, HostBuilder, MemoryAssets, ParamType, PatternMovement, Player,
    Query, Recording, ScriptHost, Selector, Signature, Spawn, Team, Volley,
};
use xxhash_rust::xxh3::xxh3_64;

use crate::support::assert_contains;

const HUNTER: &str = include_str!("../fixtures/recording-v1/hunter.lua");
const LEVEL: &str = include_str!("../fixtures/recording-v1/level.wgf.json");
const FIXTURE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/recording-v1/game.replay");

fn with_hunter(source: &str) -> HostBuilder {
    ScriptHost::builder()
        .assets(MemoryAssets::new().with("hunter.lua", source).with("level.wgf.json", LEVEL))
}

/// A game of 100 ticks that makes every sort of call. Gives its host, and its events.
fn play() -> (ScriptHost, Vec<Event>) {
    let mut host = (with_hunter(HUNTER).seed(9).max_outputs(50).bounds([0.0; 2], [800.0, 600.0]))
        .kind("hunter", Spawn::script("hunter.lua").health(50.0))
        .query(Signature::new("depth_at").param("x", ParamType::Number))
        .action(
            Signature::new("dig")
                .param("depth", ParamType::Number)
                .optional("why", ParamType::String),
        )
        .record(true)
        .build()
        .unwrap();
    let (mut events, mut asked) = (Vec::new(), 0);
    let mut answers = |_: &Query| {
        asked += 1;
        if asked % 3 == 0 { Err("too deep".into()) } else { Ok(json!(f64::from(asked) / 7.0)) }
    };
    let mut run = |host: &mut ScriptHost| {
        for tick in 0..20 {
            host.set_players([
                Player::new(0, [100.0, tick as f32]),
                Player::new(1, [0.0; 2]).alive(false),
            ]);
            host.with_queries(&mut answers, |host| host.tick(1.0 / 60.0));
            events.extend((tick % 4 == 3).then(|| host.drain_events()).into_iter().flatten());
        }
    };
    let hunter = host.spawn(Spawn::kind("hunter").at([700.0, 300.0])).unwrap();
    let drift = Spawn::pattern(PatternMovement::straight([-1.0, 0.0], 60.0)).at([500.0, 50.0]);
    let [fish, eel, ray] = [(); 3].map(|()| host.spawn(drift.clone()).unwrap());
    host.start_frame(&host.load_frame("level.wgf.json").unwrap(), [0.0, 10.0]);
    run(&mut host);
    let frame = host.start_frame(&Frame::parse("made.json", LEVEL).unwrap(), [5.0, 0.0]);
    host.hit(hunter, 7.5, 1).and(host.kill(fish)).and(host.despawn(eel)).unwrap();
    host.set_position(ray, [9.0, 9.0]).and(host.set_velocity(hunter, [1.0, 2.0])).unwrap();
    host.set_rotation(ray, 45.0)
        .and(host.set_health(hunter, 20.0))
        .and(host.set_tag(ray, 4))
        .unwrap();
    host.send(hunter, "hello", json!({ "n": 1 })).and(host.resume(hunter)).unwrap();
    host.call(hunter, "taunt", &[json!("growl")]).and(host.field(hunter, "x")).unwrap();
    assert!(
        host.component_data(hunter, "m:c")
            .or(host.service_data("m:s"))
            .or(host.call_function("m:f", json!(1), &[]))
            .is_err()
    );
    let shot = json!({ "team": "player", "radius": 2, "steps": [{ "turn": "$rand + $rank" }] });
    let shot = host.bullet_kind(shot).unwrap();
    host.set_players([Player::new(0, [0.0; 2]).graze_radius(9.0)]);
    host.set_rank(0.9).and(host.fix_rand(Some(0.2))).and(host.set_radius(hunter, 30.0)).unwrap();
    host.set_bullet_bounds([0.0; 2], [900.0; 2]).unwrap();
    host.fire(&shot, Volley::at([650.0, 300.0]).angle(0.0).speed(200.0).count(4)).unwrap();
    host.tick(0.0);
    run(&mut host);
    host.cancel_bullets(&Selector::all().team(Team::Player).within([600.0, 300.0], 40.0));
    let save = host.save().unwrap();
    host.checksum().unwrap();
    (_, _, _, _) = (host.snapshot(), host.take_delta(), host.lint(), host.lint_file("hunter.lua"));
    host.stop_frame(frame);
    host.reload("hunter.lua").unwrap();
    run(&mut host);
    host.clear();
    run(&mut host);
    host.load(&save).unwrap();
    run(&mut host);
    (host, events)
}

fn replay(builder: HostBuilder, recording: &Recording) -> (Option<Difference>, Vec<String>) {
    let mut replay = builder.build_replay(recording).unwrap();
    while replay.step() {}
    (replay.difference().cloned(), replay.changed_files().iter().map(ToString::to_string).collect())
}

#[test]
fn a_replay_needs_no_game_and_gives_its_events() {
    let (mut host, events) = play();
    let recording = Recording::from_bytes(&host.recording().unwrap().to_bytes()).unwrap();
    let (mut replay, mut replayed, mut steps) =
        (with_hunter(HUNTER).build_replay(&recording).unwrap(), Vec::new(), 0);
    while replay.step() {
        replayed.extend(replay.drain_events());
        steps += 1;
    }
    assert_eq!((steps, recording.ticks(), replay.difference()), (100, 100, None));
    assert_eq!((replayed, replay.host().digest()), (events, host.digest()));
}

#[test]
fn the_fixture_plays() {
    if std::env::var_os("WRITE_FIXTURES").is_some() {
        std::fs::write(FIXTURE, play().0.recording().unwrap().to_bytes()).unwrap();
    }
    let recording = Recording::from_bytes(&std::fs::read(FIXTURE).unwrap()).unwrap();
    assert_eq!(
        (recording.ticks(), replay(with_hunter(HUNTER), &recording)),
        (100, (None, Vec::new()))
    );
}

#[test]
fn an_edit_is_named_by_file_tick_entity_and_field() {
    let recording = play().0.recording().unwrap();
    let edits = [
        ("SPEED = 90", "SPEED = 91", 1, "spawn_bullet"),
        ("wait(0.25)", "wait(0.25) hunter.y = hunter.y + 1", 15, "y"),
        ("print(name, data.n)", "math.random()  print(name, data.n)", 21, "random"),
        ("play_sound(word)", "", 21, "play_sound"),
    ];
    for (old, new, tick, field) in edits {
        let (difference, changed) = replay(with_hunter(&HUNTER.replace(old, new)), &recording);
        let found = difference.map(|found| {
            (found.tick, found.compared_at, found.entity.map(|id| id.to_bits()), found.field)
        });
        assert_eq!(
            (found, changed),
            (Some((tick, 30, Some(1), field.into())), vec!["hunter.lua".into()]),
            "{new}"
        );
    }
    assert_eq!(
        replay(with_hunter(&format!("-- A note.\n{HUNTER}")), &recording),
        (None, vec!["hunter.lua".into()])
    );
    assert_eq!(replay(with_hunter(&HUNTER.replace('\n', "\r\n")), &recording), (None, Vec::new()));
    let (difference, changed) =
        replay(ScriptHost::builder().assets(MemoryAssets::new()), &recording);
    assert_eq!(changed, ["hunter.lua", "level.wgf.json"]);
    assert_contains(difference.unwrap(), "`exists` of entity #1 was true and is now false");
}

#[test]
fn what_is_rolled_back_is_not_in_the_recording() {
    let [straight, winding] = [false, true].map(|winds| {
        let (mut host, _) = play();
        let start = host.checkpoint().unwrap();
        (0..40).for_each(|_| host.tick(0.1));
        let end = host.checkpoint().unwrap();
        if winds {
            host.rollback(&start).unwrap();
            host.spawn(Spawn::kind("hunter")).unwrap();
            host.tick(0.5);
            host.rollback(&end).unwrap();
        }
        host.recording().unwrap()
    });
    assert_eq!(straight, winding);
    assert_eq!((winding.ticks(), replay(with_hunter(HUNTER), &winding).0), (140, None));
}

#[test]
fn a_long_game_with_a_checkpoint_in_every_frame_can_be_dropped() {
    let mut host = ScriptHost::builder().assets(MemoryAssets::new()).record(true).build().unwrap();
    for _ in 0..50_000 {
        host.tick(0.1);
        host.checkpoint().unwrap();
    }
    assert_eq!(host.recording().unwrap().ticks(), 50_000);
}

#[test]
fn a_cut_or_damaged_recording_is_refused() {
    let (mut host, _) = play();
    let bytes = host.recording().unwrap().to_bytes();
    for at in (0..bytes.len()).step_by(7) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 0x10;
        for bad in [&bytes[..at], &damaged] {
            assert!(
                matches!(
                    Recording::from_bytes(bad),
                    Err(Error::Unreadable { what: "recording", .. })
                ),
                "{at}"
            );
        }
    }
    assert_contains(
        Recording::from_bytes(&host.save().unwrap().to_bytes()).unwrap_err(),
        "something else",
    );
}

#[test]
fn a_forged_recording_does_no_harm() {
    let good = play().0.recording().unwrap().to_bytes();
    let mut played = 0;
    for seed in 0..std::env::var("SEEDS").map_or(150, |count| count.parse().unwrap()) {
        let mut dice = crate::seeded::dice::Dice::from_seed(seed);
        let mut bytes = good[..good.len() - 8].to_vec();
        for _ in 0..=dice.below(3) {
            let at = 8 + dice.below(bytes.len() - 8);
            bytes[at] = dice.below(256) as u8;
        }
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        if let Ok(mut replay) = Recording::from_bytes(&bytes)
            .and_then(|forged| with_hunter(HUNTER).build_replay(&forged))
        {
            while replay.step() {}
            played += 1;
        }
    }
    assert!(played > 0);
}

#[test]
fn params_that_the_game_hands_back_replay_as_they_were_recorded() {
    let kind = Spawn::script("idle.lua").params(json!({ "a": 1 }));
    let builder = crate::support::builder(&[("idle.lua", "")]).kind("idle", kind);
    let mut host = builder.clone().record(true).build().unwrap();
    let first = host.spawn(Spawn::kind("idle").params(json!({ "b": 2 }))).unwrap();
    let params = host.info(first).unwrap().params.clone();
    host.spawn(Spawn::kind("idle").params(params.clone())).unwrap();
    host.send(first, "params", params).unwrap();
    let replay = builder.build_replay(&host.recording().unwrap()).unwrap();
    assert_eq!((replay.difference(), replay.host().digest()), (None, host.digest()));
}
