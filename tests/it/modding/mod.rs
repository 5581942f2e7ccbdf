//! Mods that change the game's files, and each other's.

mod check;
mod mixintos;
mod order;
mod overrides;
mod patches;
mod reload;
mod saves;

use script_host::{EntityId, Event, HostBuilder, MemoryAssets, ScriptHost, Spawn};

/// A boss with three phases of a second each, which counts its ticks in a local.
const CRAB: &str = r#"
    local count = 0
    SPEED = 1
    function update(e) count = count + 1; e.count = count; e.vx = SPEED end
    for _, name in ipairs({ "one", "two", "three" }) do
        phase(name, { timeout = 1, on_exit = function() print("left " .. name) end }, function()
            print(name)
            wait(100)
        end)
    end
"#;

/// Wraps the crab's `update`, and has a local with the name of the crab's.
const WRAP: &str = r#"
    local base, count = update, 1000
    function update(e) base(e); count = count + 1; e.patched = count end
"#;

const PATCHES_CRAB: &str = r#"{ "patches": { "crab.lua": "file(patch.lua)" } }"#;

/// A leading `@` stands for the folder of the mods.
fn path(short: &str) -> String {
    short.replace('@', "scripts/mods/")
}

fn assets(files: &[(&str, &str)]) -> MemoryAssets {
    files.iter().map(|(short, text)| (path(short), text)).collect()
}

/// The crab, and a mod that patches it with `patch`.
fn patched(patch: &str) -> MemoryAssets {
    assets(&[("crab.lua", CRAB), ("@m/manifest.json", PATCHES_CRAB), ("@m/patch.lua", patch)])
}

fn builder(assets: &MemoryAssets) -> HostBuilder {
    crate::support::builder(&[]).assets(assets.clone())
}

fn host(files: &[(&str, &str)]) -> ScriptHost {
    builder(&assets(files)).build().unwrap()
}

/// A host with one crab, which has had one tick.
fn fight(builder: HostBuilder) -> (ScriptHost, EntityId) {
    let mut host = builder.build().unwrap();
    let crab = host.spawn(Spawn::script("crab.lua")).unwrap();
    play(&mut host, 1);
    (host, crab)
}

/// Runs ticks of a quarter of a second.
fn play(host: &mut ScriptHost, ticks: u32) {
    (0..ticks).for_each(|_| host.tick(0.25));
}

/// Drains the events, and gives the logs and faults among them.
fn said(host: &mut ScriptHost) -> Vec<String> {
    let text = |event| match event {
        Event::Log { message, .. } => Some(message),
        Event::Fault(fault) => Some(fault.to_string()),
        _ => None,
    };
    host.drain_events().filter_map(text).collect()
}

fn number(host: &mut ScriptHost, id: EntityId, field: &str) -> Option<i64> {
    host.field(id, field).unwrap().as_i64()
}

fn speed(host: &ScriptHost, id: EntityId) -> f32 {
    host.state(id).unwrap().velocity.x
}

/// Expects one text for each list of parts, with all of them in it.
#[track_caller]
fn assert_texts(texts: &[impl ToString], expected: &[&[&str]]) {
    let texts: Vec<String> = texts.iter().map(ToString::to_string).collect();
    assert_eq!(texts.len(), expected.len(), "{texts:#?}");
    for (text, parts) in texts.iter().zip(expected) {
        parts.iter().for_each(|part| crate::support::assert_contains(text, &path(part)));
    }
}
