//! script-host's side, through its public API alone.

use std::hint::black_box;

use script_host::glam::Vec2;
use script_host::{
    EntityId, Event, HostBuilder, MemoryAssets, PatternKind, PatternMovement, Player, ScriptHost,
    Spawn,
};

use super::{CRAB, DT, PLAYER, Vms, Work, start};

const SLEEPER: &str = "function on_spawn() fork(wait, 1e9) end";
const DOZEN: &str =
    "local DOZEN = { speed = 1, angle = 2, count = 3, every = 4, sprite = 5, sound = 6,
    radius = 7, damage = 8, colour = 9, spread = 10, delay = 11, lifetime = 12 }";
const LITTERER: &str = "function update(e) for n = 1, 10 do e.last = { n } end end";
const COMPONENT: &str = "local C = class() function C:initialize() self._sv.count = 0 end return C";
const MANIFEST: &str = r#"{ "components": { "a": "file(c)", "b": "file(c)", "c": "file(c)" } }"#;

fn builder() -> HostBuilder {
    let files = [
        ("crab.lua", CRAB),
        ("sleeper.lua", SLEEPER),
        ("litterer.lua", LITTERER),
        ("scripts/mods/m/manifest.json", MANIFEST),
        ("scripts/mods/m/c.lua", COMPONENT),
    ];
    ScriptHost::builder().assets(files.into_iter().collect::<MemoryAssets>())
}

fn script(path: &str, vms: Vms) -> Spawn {
    match vms {
        Vms::Own => Spawn::script(path),
        Vms::Group => Spawn::script(path).group("all"),
    }
}

/// It starts to chase in its first tick.
pub fn crab(vms: Vms) -> Spawn {
    script("crab.lua", vms).param("phase1_duration", 0).param("phase2_speed", 200.0)
}

pub fn with_components() -> Spawn {
    ["m:a", "m:b", "m:c"]
        .into_iter()
        .fold(Spawn::kind("thing"), |spawn, name| spawn.component(name, true))
}

/// All nine kinds, in an order that no branch predictor learns, as a level's enemies would be.
pub fn pattern(index: usize) -> PatternMovement {
    let mixed = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = ((mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as usize;
    let mut pattern = PatternMovement::new(PatternKind::ALL[mixed % PatternKind::ALL.len()]);
    (pattern.amplitude, pattern.frequency) =
        (Vec2::splat(80.0), Vec2::splat(1.0 + (mixed % 7) as f32));
    if pattern.kind == PatternKind::Waypoints {
        pattern.waypoints =
            vec![Vec2::new(100.0, 100.0), Vec2::new(700.0, 500.0), start(index).into()];
    }
    pattern
}

fn tick(host: &mut ScriptHost) {
    host.tick(DT);
    for event in host.drain_events() {
        // A suspended script would be very fast.
        assert!(!matches!(event, Event::Fault(_)), "{event:?}");
        black_box(event);
    }
}

fn populate(builder: HostBuilder, count: usize, spawn: impl Fn(usize) -> Spawn) -> ScriptHost {
    let mut host = builder.build().unwrap();
    host.set_players([Player::new(0, PLAYER)]);
    for index in 0..count {
        host.spawn(spawn(index).at(start(index))).unwrap();
        host.drain_events();
    }
    tick(&mut host);
    host
}

/// A host with `count` of one enemy, after its first tick.
pub fn crowd(count: usize, spawn: &Spawn) -> ScriptHost {
    populate(builder(), count, |_| spawn.clone())
}

pub fn ticking(mut host: ScriptHost) -> Work {
    Box::new(move || tick(&mut host))
}

pub fn crabs(count: usize, vms: Vms, has_budget: bool) -> Work {
    let builder = if has_budget { builder() } else { builder().max_instructions(0) };
    ticking(populate(builder, count, |_| crab(vms)))
}

/// Entities whose one task sleeps.
pub fn sleepers(count: usize) -> Work {
    ticking(crowd(count, &sleeper(Vms::Group)))
}

/// Entities that each make ten tables a tick.
pub fn litterers(count: usize, vms: Vms) -> Work {
    ticking(crowd(count, &script("litterer.lua", vms)))
}

pub fn patterns(count: usize) -> Work {
    ticking(populate(builder(), count, |index| Spawn::pattern(pattern(index))))
}

/// One spawn and its despawn, among `count` others.
pub fn spawn_and_despawn(count: usize, spawn: Spawn) -> Work {
    let mut host = crowd(count, &spawn);
    Box::new(move || {
        let id = host.spawn(spawn.clone()).unwrap();
        host.despawn(id).unwrap();
        host.drain_events();
    })
}

/// How many entities one round of [`hits`] or [`states`] touches.
pub const SAMPLE: usize = 1000;

fn sample(host: &ScriptHost) -> Vec<EntityId> {
    host.states().map(|(id, _)| id).step_by(host.len() / SAMPLE).take(SAMPLE).collect()
}

pub fn hits(count: usize, spawn: &Spawn) -> Work {
    let mut host = crowd(count, spawn);
    let ids = sample(&host);
    Box::new(move || {
        ids.iter().for_each(|&id| _ = black_box(host.hit(id, 0.0, 0).unwrap()));
    })
}

pub fn states(count: usize, spawn: &Spawn) -> Work {
    let host = crowd(count, spawn);
    let ids = sample(&host);
    Box::new(move || ids.iter().for_each(|&id| _ = black_box(host.state(id).unwrap())))
}

/// A scripted entity with no callbacks that emit, for what is measured without ticks.
pub fn quiet_member() -> Spawn {
    script("litterer.lua", Vms::Group)
}

/// One enemy whose `update(e)` has this body.
pub fn updating(body: &str) -> Work {
    let source = format!("{DOZEN} function update(e) {body} end");
    let builder = ScriptHost::builder().assets(MemoryAssets::new().with("a.lua", source));
    ticking(populate(builder, 1, |_| Spawn::script("a.lua")))
}

/// Twenty walks over a table.
pub fn walks(table: &str) -> Work {
    updating(&format!("for _ = 1, 20 do for _ in pairs({table}) do end end"))
}

/// The sample boss, which nobody shoots at.
pub fn warden() -> Work {
    ticking(wardens(1))
}

pub fn wardens(count: usize) -> ScriptHost {
    let builder = ScriptHost::builder().asset_dir(env!("CARGO_MANIFEST_DIR"));
    populate(builder, count, |_| Spawn::kind("warden"))
}

/// An enemy whose one task sleeps.
pub fn sleeper(vms: Vms) -> Spawn {
    script("sleeper.lua", vms)
}
