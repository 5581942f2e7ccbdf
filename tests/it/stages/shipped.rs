//! The Trench in `scripts/`, at each difficulty, with and without the mod Undertow.

use std::path::Path;

use script_host::serde_json::json;
use script_host::sim::Sim;
use script_host::{Json, MemoryAssets};

use super::*;
use crate::support::assert_no_faults;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const STAGE: &str = "scripts/stages/trench.stage.lua";
const BOSS: &str = "scripts/enemies/angler.lua";
const DPS: f32 = 150.0;
const MOST_TICKS: u32 = 600;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Undertow {
    Disabled,
    /// Loaded, but without its setting.
    Off,
    On,
}

#[derive(Debug, PartialEq)]
struct Outcome {
    /// The kind of each enemy, in the order that they spawned.
    spawns: Vec<String>,
    cards: Vec<String>,
    bullets: u64,
    ticks: u64,
    score: i64,
}

fn copy_folder(folder: &str, files: &MemoryAssets) {
    for entry in std::fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(Result::unwrap) {
        let path = format!("{folder}/{}", entry.file_name().display());
        match entry.path().is_dir() {
            true => copy_folder(&path, files),
            false => files.insert(path, std::fs::read(entry.path()).unwrap()),
        }
    }
}

/// Plays the stage to its end, which must come with no fault. `disturb` comes before each tick.
fn play(
    difficulty: u32,
    undertow: Undertow,
    mut disturb: impl FnMut(&mut Sim, &MemoryAssets),
) -> Outcome {
    let files = MemoryAssets::new();
    copy_folder("scripts", &files);
    let builder = crate::support::builder(&[]).assets(files.clone());
    let builder = match undertow {
        Undertow::Disabled => builder.disable_mods(["undertow"]).setting("undertow", json!(true)),
        Undertow::Off => builder,
        Undertow::On => builder.setting("undertow", json!(true)),
    };
    let host = builder.setting("difficulty", json!(difficulty)).build().unwrap();
    let mut sim = Sim::new(host).dt(DT).dps(DPS).players([Player::new(0, [100.0, 300.0])]);
    sim.start_stage(STAGE, Json::NULL).unwrap();
    for _ in 0..MOST_TICKS {
        if sim.host().stages().next().is_none() {
            break;
        }
        disturb(&mut sim, &files);
        sim.step();
    }
    assert_no_faults(&sim);

    let (mut spawns, mut cards, mut endings) = (Vec::new(), Vec::new(), Vec::new());
    for timed in sim.events() {
        match &timed.event {
            Event::Spawned { info, .. } => spawns.push(info.kind.to_string()),
            Event::PhaseStarted { data, restarted: false, .. } => {
                cards.extend(data["title"].as_str().map(String::from));
            }
            Event::StageEnded { completed, .. } => endings.push(*completed),
            _ => {}
        }
    }
    assert_eq!(endings, [true], "difficulty {difficulty}, {undertow:?}");
    assert!(sim.host().is_empty());
    let (bullets, ticks, score) = (sim.bullets_fired(), sim.host().ticks(), sim.score());
    Outcome { spawns, cards, bullets, ticks, score }
}

fn undisturbed(difficulty: u32, undertow: Undertow) -> Outcome {
    play(difficulty, undertow, |_, _| {})
}

#[track_caller]
fn assert_harder(harder: &Outcome, easier: &Outcome) {
    assert!(harder.spawns.len() > easier.spawns.len(), "{harder:?}\n{easier:?}");
    assert!(harder.bullets > easier.bullets, "{harder:?}\n{easier:?}");
}

#[test]
fn it_is_harder_at_each_difficulty_and_with_the_mod() {
    let base = [1, 2, 3].map(|difficulty| undisturbed(difficulty, Undertow::Off));
    assert_harder(&base[1], &base[0]);
    assert_harder(&base[2], &base[1]);
    for (difficulty, base) in (1..).zip(&base) {
        let modded = undisturbed(difficulty, Undertow::On);
        assert_harder(&modded, base);
        assert_eq!(base.cards, ["False Dawn", "Marine Snow", "Maw of the Deep"]);
        assert_eq!(modded.cards, ["False Dawn", "Marine Snow", "Undertow", "Maw of the Deep"]);
    }
}

#[test]
fn the_mod_changes_nothing_until_it_is_switched_on() {
    for difficulty in 1..=3 {
        let without = undisturbed(difficulty, Undertow::Disabled);
        assert_eq!(undisturbed(difficulty, Undertow::Off), without);
    }
}

/// Edits and reloads the stage and the boss every second, which is the stage's shortest wait, and in
/// the tick after an enemy spawns, a frame clears or a phase starts. Each edit moves every line.
fn assert_survives_reloads(undertow: Undertow) {
    let is_a_step = |event: &Event| {
        matches!(
            event,
            Event::Spawned { .. }
                | Event::FrameCleared { .. }
                | Event::PhaseStarted { restarted: false, .. }
        )
    };
    let read = |path| (path, std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap());
    for difficulty in 1..=3 {
        let (mut sources, mut seen, mut restarts) = ([STAGE, BOSS].map(read), 0, Vec::new());
        let reloaded = play(difficulty, undertow, |sim, files| {
            let news = &sim.events()[std::mem::replace(&mut seen, sim.events().len())..];
            restarts.extend(news.iter().filter_map(|timed| match &timed.event {
                Event::PhaseStarted { name, restarted: true, .. } => Some(name.to_string()),
                _ => None,
            }));
            if sim.host().ticks() % 4 == 0 || news.iter().any(|timed| is_a_step(&timed.event)) {
                for (path, source) in &mut sources {
                    source.insert_str(0, "-- An edit.\n");
                    files.insert(*path, &*source);
                    sim.with_host(|host| host.reload(path)).unwrap();
                }
            }
        });
        let expected = undisturbed(difficulty, undertow);
        assert_eq!(reloaded.spawns, expected.spawns, "difficulty {difficulty}");
        assert_eq!((&reloaded.cards, reloaded.score), (&expected.cards, expected.score));
        restarts.dedup();
        assert_eq!(restarts.len(), 1 + expected.cards.len(), "arrival and cards: {restarts:?}");
    }
}

#[test]
fn a_reload_in_any_step_spawns_no_wave_twice() {
    assert_survives_reloads(Undertow::Off);
}

#[test]
fn a_reload_in_any_step_spawns_no_wave_twice_with_the_mod() {
    assert_survives_reloads(Undertow::On);
}
