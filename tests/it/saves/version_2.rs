//! The saves of format version 2, which every release must load.

use script_host::serde_json::json;
use script_host::{HostBuilder, Json, ParamType, Player, Save, ScriptHost, Signature, Spawn};

use super::fixture;
use crate::rewinder::outcome;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
const DT: f32 = 0.125;

type Scene = (&'static str, fn() -> HostBuilder, fn() -> ScriptHost);

const SCENES: [Scene; 5] = [
    ("queues", fixture::builder, fixture::play_to_the_save),
    ("phases", phases_builder, play_phases),
    ("tasks", own_builder, play_tasks),
    ("stages", own_builder, play_stages),
    ("bullets", own_builder, play_bullets),
];

fn phases_builder() -> HostBuilder {
    ScriptHost::builder().asset_dir(format!("{FIXTURES}/save-v1-variants"))
}

/// Each change of phase that can be pending, and each shape of formation.
fn play_phases() -> ScriptHost {
    let mut host = phases_builder().seed(9).build().unwrap();
    let [hurt, done, skips, _] = [false, false, false, true].map(|trips| {
        host.spawn(Spawn::script("scripts/enemies/boss.lua").param("trips", trips)).unwrap()
    });
    let frame = host.load_frame("level.wgf.json").unwrap();
    host.start_frame(&frame, [100.3, 200.9]);
    (0..3).for_each(|_| host.tick(DT));
    ["done", "break"].into_iter().for_each(|name| host.send(done, name, Json::NULL).unwrap());
    host.tick(DT);
    host.set_health(hurt, 40.0).unwrap();
    host.call(skips, "skip", &[]).unwrap();
    host
}

fn own_builder() -> HostBuilder {
    ScriptHost::builder()
        .asset_dir(format!("{FIXTURES}/save-v2"))
        .action(Signature::new("dig").param("depth", ParamType::Number))
        .max_instructions(100_000)
}

/// Each case of waiting, begun at several times so that it is saved at several points.
fn play_tasks() -> ScriptHost {
    let mut host = own_builder().build().unwrap();
    host.set_players([Player::new(0, [100.0, 300.0])]);
    host.spawn(Spawn::script("closures.lua")).unwrap();
    host.spawn(Spawn::script("patched.lua")).unwrap();
    let frames = "protected_calls loops varargs_and_tail_calls half_built_values coroutines closing captured_locals waits";
    for wait in [3, 1, 1, 0] {
        for case in frames.split(' ') {
            host.spawn(Spawn::script("frames.lua").group("frames").param("case", case)).unwrap();
        }
        (0..wait).for_each(|_| host.tick(DT));
    }
    let objects = "killed_coroutine subscriptions metatables keys_by_age classes libraries host_functions controllers";
    for case in objects.split(' ') {
        let spawn = Spawn::script("objects.lua").params(json!({ "case": case }));
        host.spawn(if case == "controllers" { spawn.group("world") } else { spawn }).unwrap();
        (case == "subscriptions").then(|| host.tick(DT));
    }
    host.spawn(Spawn::script("threads.lua").component("m:plain", json!({}))).unwrap();
    host
}

/// Each result of a step, each kind of fault, and parts that are there or still to come.
fn play_stages() -> ScriptHost {
    let mut host = own_builder()
        .setting("difficulty", json!(2))
        .bounds([0.0, 0.0], [800.0, 600.0])
        .build()
        .unwrap();
    for path in ["all.stage.lua", "broken.stage.lua"] {
        host.start_stage(path, json!({ "delay": 1.5 })).unwrap();
    }
    for kind in ["load", "runtime", "budget", "memory", "quota"] {
        host.spawn(Spawn::script("faults.lua").param("kind", kind)).unwrap();
    }
    host.set_bounds([20.0, 0.0], [820.0, 600.0]).unwrap();
    (0..3).for_each(|_| host.tick(DT));
    host
}

fn play_bullets() -> ScriptHost {
    let mut host = own_builder().build().unwrap();
    host.set_players([Player::new(0, [100.0, 300.0]).graze_radius(200.0)]);
    host.spawn(Spawn::script("bullets.lua").radius(20.0)).unwrap();
    (0..52).for_each(|_| host.tick(1.0 / 60.0));
    host
}

fn fixture(name: &str, made_now: Save) -> Save {
    let path = format!("{FIXTURES}/save-v2/{name}.save");
    if std::env::var_os("WRITE_FIXTURES").is_some() {
        std::fs::write(&path, made_now.to_bytes()).unwrap();
    }
    Save::from_bytes(&std::fs::read(path).unwrap()).unwrap()
}

fn loaded(builder: HostBuilder, save: &Save) -> ScriptHost {
    let mut host = builder.build().unwrap();
    host.load(save).unwrap();
    host
}

fn assert_same_future(mut hosts: [ScriptHost; 2], name: &str) {
    hosts.iter_mut().for_each(|host| drop(host.drain_events()));
    for tick in 0..30 {
        let [expected, got] = hosts.each_mut().map(|host| {
            host.tick(DT);
            let events = Vec::from_iter(host.drain_events());
            outcome(host, (), &events)
        });
        assert_eq!(got, expected, "{name}, tick {tick}");
    }
}

#[test]
fn exact_saves_go_on_as_their_scenes_do() {
    for (name, builder, play) in SCENES {
        let mut unbroken = play();
        let save = fixture(&format!("{name}-exact"), unbroken.save_exact().unwrap());
        assert_same_future([unbroken, loaded(builder(), &save)], name);
    }
}

#[test]
fn ordinary_saves_go_on_as_new_saves_of_their_scenes_do() {
    for (name, builder, play) in SCENES {
        let new = play().save().unwrap();
        let save = fixture(name, new.clone());
        assert_same_future([loaded(builder(), &new), loaded(builder(), &save)], name);
    }
}
