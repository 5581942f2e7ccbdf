//! The showcase boss, and the Lua in the manual's pages on bosses.

use std::collections::BTreeSet;
use std::fs;

use script_host::sim::Sim;
use script_host::{Action, EntityId, Event, MemoryAssets, ScriptHost, Spawn};

use crate::support::{assert_no_faults, blocks, sim, steps};

const SCRIPTS: [&str; 2] = ["scripts/enemies/warden.lua", "scripts/enemies/warden_guard.lua"];
const KINDS: [&str; 2] = ["scripts/enemies/warden.json", "scripts/enemies/warden_guard.json"];
const LEVEL: &str = "scripts/levels/warden.wgf.json";
const PHASES: [&str; 7] = ["arrival", "spiral", "volleys", "guards", "siege", "bloom", "collapse"];
const DPS: f32 = 100.0;
const FULL_SCORE: i64 = 20_000 + 6 * 500;

fn read(path: &str) -> String {
    fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The level after its first tick, the warden, and the files for a test to edit.
fn fight() -> (Sim, EntityId, MemoryAssets) {
    let paths = SCRIPTS.into_iter().chain(KINDS).chain([LEVEL]);
    let assets = paths.fold(MemoryAssets::new(), |assets, path| assets.with(path, read(path)));
    let mut sim = Sim::new(ScriptHost::builder().assets(assets.clone()).build().unwrap()).dps(DPS);
    sim.start_frame(LEVEL).unwrap();
    sim.step();
    let (warden, _) = sim.host().states().next().unwrap();
    (sim, warden, assets)
}

fn phase(sim: &Sim, id: EntityId) -> Option<&str> {
    sim.host().info(id)?.phase.as_deref()
}

#[track_caller]
fn play_to(sim: &mut Sim, warden: EntityId, name: &str) {
    let is_there = |sim: &Sim| phase(sim, warden) == Some(name);
    assert!(is_there(sim) || sim.run_until(90.0, is_there), "never reached {name}");
}

#[track_caller]
fn play_out(sim: &mut Sim) {
    let is_over = sim.run_until(120.0, |sim| sim.host().is_empty());
    assert_no_faults(sim);
    assert!(is_over);
}

/// Each phase that the warden has entered, and the colours fired in it by anyone.
fn colours_by_phase(sim: &Sim, warden: EntityId) -> Vec<(&str, BTreeSet<&str>)> {
    let mut phases = Vec::new();
    for timed in sim.events() {
        match &timed.event {
            Event::PhaseStarted { entity, name, restarted: false, .. } if *entity == warden => {
                phases.push((name.as_str(), BTreeSet::new()));
            }
            Event::Action { action: Action::SpawnBullet { data, .. }, .. } => {
                phases.last_mut().unwrap().1.insert(data["colour"].as_str().unwrap());
            }
            _ => {}
        }
    }
    phases
}

/// The warden's sounds, but for the one that comes with each shot.
fn fanfares(sim: &Sim) -> Vec<&str> {
    let sounds = sim.actions().filter_map(|action| match action {
        Action::PlaySound { sound, .. } => Some(sound.as_str()),
        _ => None,
    });
    sounds.filter(|sound| sound.starts_with("warden") && *sound != "warden_arrow").collect()
}

#[test]
fn steady_damage_plays_every_phase_in_order_and_kills_it() {
    let (mut sim, warden, _) = fight();
    assert!(sim.host().info(warden).unwrap().boss_bar);
    play_out(&mut sim);

    let (names, colours): (Vec<_>, Vec<_>) = colours_by_phase(&sim, warden).into_iter().unzip();
    assert_eq!(names, PHASES);
    let looks: BTreeSet<_> = colours.iter().filter(|colours| !colours.is_empty()).collect();
    assert_eq!(looks.len(), 5, "{colours:?}");
    assert_eq!(sim.score(), FULL_SCORE);
    assert!(matches!(sim.actions().last(), Some(Action::HideBossHealthBar { .. })));
}

#[test]
fn guards_orbit_and_shield_it_until_the_last_dies() {
    let (mut sim, warden, _) = fight();
    play_to(&mut sim, warden, "guards");
    let mut sim = sim.dps(0.0);
    sim.run(40.0);

    let centre = sim.host().state(warden).unwrap().position;
    let guards: Vec<_> = sim.host().states().filter(|(id, _)| *id != warden).collect();
    assert_eq!(guards.len(), 6);
    for (guard, state) in guards {
        assert!((state.position.distance(centre) - 110.0).abs() < 0.1, "{state:?}");
        sim.run(2.0);
        assert_eq!(phase(&sim, warden), Some("guards"));
        assert_eq!(sim.hit(warden, 1e6).unwrap().dealt, 0.0);
        assert!(sim.hit(guard, 1e6).unwrap().killed);
    }
    sim.run(2.0);
    assert_eq!(phase(&sim, warden), Some("siege"));
}

#[test]
fn guards_leave_when_the_game_removes_the_warden() {
    let (mut sim, warden, _) = fight();
    play_to(&mut sim, warden, "guards");
    sim.with_host(|host| host.despawn(warden)).unwrap();
    steps(&mut sim, 2);
    assert_no_faults(&sim);
    assert!(sim.host().is_empty());
}

#[test]
fn siege_lasts_its_time_through_damage_and_a_reload() {
    let (mut sim, warden, _) = fight();
    play_to(&mut sim, warden, "siege");
    let (start, health) = (sim.host().time(), sim.host().state(warden).unwrap().health);
    sim.run(7.0);
    sim.with_host(|host| host.reload(SCRIPTS[0])).unwrap();
    sim.run(7.0);
    assert_eq!(sim.host().state(warden).unwrap().health, health);
    play_to(&mut sim, warden, "bloom");
    assert!((sim.host().time() - start - 15.0).abs() < 0.05);
}

#[test]
fn reloads_in_any_phase_repeat_no_summons_or_fanfare_and_lose_no_attack() {
    let (mut plain, warden, _) = fight();
    play_out(&mut plain);
    for name in PHASES {
        let (mut sim, ..) = fight();
        play_to(&mut sim, warden, name);
        // As the phase begins, in the middle of its first move, and later.
        for ticks in [0, 30, 80] {
            steps(&mut sim, ticks);
            SCRIPTS.iter().for_each(|path| sim.with_host(|host| host.reload(path)).unwrap());
            assert_eq!(phase(&sim, warden), Some(name));
        }
        play_out(&mut sim);
        assert_eq!(sim.score(), FULL_SCORE, "{name}");
        assert_eq!(fanfares(&sim), fanfares(&plain), "{name}");
        assert_eq!(colours_by_phase(&sim, warden), colours_by_phase(&plain, warden), "{name}");
    }
}

#[test]
fn edited_tuning_takes_effect_in_the_running_phase() {
    let (mut sim, warden, assets) = fight();
    play_to(&mut sim, warden, "spiral");
    sim.run(1.0);
    assets.insert(SCRIPTS[0], read(SCRIPTS[0]).replace("arms = 4", "arms = 9"));
    let before = sim.bullets_fired();
    sim.with_host(|host| host.reload(SCRIPTS[0])).unwrap();
    assert_eq!(sim.bullets_fired() - before, 9);
}

#[test]
fn each_lua_sample_is_an_enemy_that_fires_and_can_be_killed() {
    for page in ["docs/tutorial.md", "docs/tasks.md"] {
        let samples = blocks(page, "lua");
        assert!(!samples.is_empty(), "{page}");
        for source in samples {
            let mut sim = sim(&[("boss.lua", &source)]).dps(5.0);
            sim.spawn(Spawn::script("boss.lua").at([700.0, 300.0])).unwrap();
            play_out(&mut sim);
            assert!(sim.bullets_fired() > 0, "{source}");
        }
    }
}

#[test]
fn each_tutorial_step_reloads_over_the_one_before() {
    let samples = blocks("docs/tutorial.md", "lua");
    let assets = MemoryAssets::new().with("boss.lua", samples[0].clone());
    let mut sim = Sim::new(ScriptHost::builder().assets(assets.clone()).build().unwrap());
    sim.spawn(Spawn::script("boss.lua").at([700.0, 300.0])).unwrap();
    for source in &samples[1..] {
        sim.run(3.0);
        assets.insert("boss.lua", source.clone());
        sim.with_host(|host| host.reload("boss.lua")).unwrap();
    }
    let mut sim = sim.dps(5.0);
    play_out(&mut sim);
    assert_eq!(sim.score(), 1000);
}
