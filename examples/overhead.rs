//! Measures script-host against its baselines, and prints each ratio beside its target.
//!
//! `cargo run --release --example overhead [WORD]` runs the sections whose name contains the word.

#[path = "../benches/workloads/mod.rs"]
mod workloads;

use std::time::{Duration, Instant};

use script_host::Spawn;
use workloads::{Vms, Work, baselines, host};

/// Nanoseconds per unit of each work. They take turns, so that noise meets them all alike, and each
/// gets the median of its turns.
fn race<const N: usize>(mut works: [(Work, usize); N]) -> [f64; N] {
    const TURNS: usize = 15;
    const TURN: Duration = Duration::from_millis(12);
    let mut times = [[0.0; TURNS]; N];
    for turn in 0..TURNS {
        for ((work, units), times) in works.iter_mut().zip(&mut times) {
            let (started, mut rounds, mut batch) = (Instant::now(), 0, 1);
            while started.elapsed() < TURN {
                (0..batch).for_each(|_| work());
                (rounds, batch) = (rounds + batch, rounds / 4 + 1);
            }
            times[turn] = started.elapsed().as_nanos() as f64 / (rounds * *units) as f64;
        }
    }
    times.map(|mut times| percentile(&mut times, 0.5))
}

fn percentile(values: &mut [f64], share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() as f64 * share) as usize]
}

enum Target {
    AtLeast(f64),
    AtMost(f64),
}
use Target::{AtLeast, AtMost};

fn row(measure: &str, value: f64, unit: &str, target: Target, detail: String) {
    let (is_met, target) = match target {
        AtLeast(bound) => (value >= bound, format!("≥ {bound}{unit}")),
        AtMost(bound) => (value <= bound, format!("≤ {bound}{unit}")),
    };
    println!(
        "| {measure} | {value:.2}{unit} | {target} | {} | {detail} |",
        if is_met { "yes" } else { "**no**" }
    );
}

/// A row for `a / b`, both in nanoseconds.
fn ratio(measure: &str, a: f64, b: f64, target: Target) {
    let digits = if a.min(b) < 10.0 { 2 } else { 0 };
    row(measure, a / b, "×", target, format!("{a:.digits$} / {b:.digits$} ns"));
}

fn ticks() {
    for (count, vms, scene) in [
        (10, Vms::Own, "10 own VMs"),
        (100, Vms::Own, "100 own VMs"),
        (1000, Vms::Group, "1,000 in a group"),
    ] {
        let [guards_on, budget_off, plain, guarded] = race([
            (host::crabs(count, vms, true), count),
            (host::crabs(count, vms, false), count),
            (baselines::mlua(count, vms, false), count),
            (baselines::mlua(count, vms, true), count),
        ]);
        ratio(&format!("{scene}: guarded mlua / host"), guarded, guards_on, AtLeast(5.0));
        ratio(&format!("{scene}: plain mlua / host"), plain, guards_on, AtLeast(1.5));
        ratio(
            &format!("{scene}: plain mlua / host with no budget"),
            plain,
            budget_off,
            AtLeast(2.0),
        );
    }
    let [budget_off, floor] = race([
        (host::crabs(10, Vms::Own, false), 10),
        (baselines::floor(10), 10 * baselines::FLOOR_TICKS),
    ]);
    ratio("10 own VMs: host with no budget / floor", budget_off, floor, AtMost(1.6));
    let [many, few, asleep] = race([
        (host::crabs(10_000, Vms::Group, true), 10_000),
        (host::crabs(1000, Vms::Group, true), 1000),
        (host::sleepers(1000), 1000),
    ]);
    ratio("A group's cost per entity: 10,000 / 1,000", many, few, AtMost(2.5));
    ratio("An updating entity / one whose tasks sleep", few, asleep, AtLeast(20.0));
    let idle = |count| (host::ticking(host::crowd(count, &host::with_components())), 1);
    let [with, without] = race([idle(10_000), idle(0)]);
    ratio("A tick with 10,000 entities of idle components / none", with, without, AtMost(1.25));
}

fn patterns() {
    let [batch, scalar, million] = race([
        (host::patterns(100_000), 100_000),
        (baselines::scalar_patterns(100_000), 100_000),
        (host::patterns(1_000_000), 1_000_000),
    ]);
    ratio("100,000 mixed patterns: scalar / host", scalar, batch, AtLeast(12.0));
    ratio("Patterns' cost per entity: 1,000,000 / 100,000", million, batch, AtMost(2.5));
}

/// The process's resident memory in bytes, where the system tells.
fn resident() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(kilobytes.trim().strip_suffix(" kB")?.parse::<f64>().ok()? * 1024.0)
}

fn memory() {
    // Both stay alive, so that neither reuses what the other has freed.
    let mut hosts = Vec::new();
    for (count, vms, what, bound) in [
        (1000, Vms::Own, "a crab's own VM", 40.0),
        (10_000, Vms::Group, "one more crab in a group", 1.0),
    ] {
        let before = resident();
        let crowd = host::crowd(count, &host::crab(vms));
        let process =
            resident().zip(before).map(|(after, before)| (after - before) / count as f64 / 1000.0);
        let detail =
            process.map_or_else(String::new, |process| format!("{process:.2} KB of the process"));
        row(
            &format!("Lua heap of {what}"),
            crowd.stats().memory as f64 / count as f64 / 1000.0,
            " KB",
            AtMost(bound),
            detail,
        );
        hosts.push(crowd);
    }
}

fn entities() {
    let [spawn, new_lua] =
        race([(host::spawn_and_despawn(0, host::crab(Vms::Own)), 1), (baselines::new_lua(), 1)]);
    ratio("A crab in its own VM / `Lua::new` and the source", spawn, new_lua, AtMost(1.0));
    for (name, spawn) in
        [("patterns", Spawn::pattern(host::pattern(0))), ("scripts", host::quiet_member())]
    {
        // Constant time, allowing for a larger crowd's cache misses. Linear time would be 100.
        let scale = |what: &str, units, set_up: &dyn Fn(usize) -> Work| {
            let [many, few] = race([100_000, 1000].map(|count| (set_up(count), units)));
            ratio(&format!("{what} among 100,000 / 1,000 {name}"), many, few, AtMost(3.0));
        };
        scale("Spawn and despawn", 1, &|count| host::spawn_and_despawn(count, spawn.clone()));
        scale("`hit`", host::SAMPLE, &|count| host::hits(count, &spawn));
        scale("`state`", host::SAMPLE, &|count| host::states(count, &spawn));
    }
}

fn saves() {
    let spawn = host::crab(Vms::Group);
    for (what, set_up) in [("Saving", host::saves as fn(_, &_) -> _), ("Loading", host::loads)] {
        let [many, few] = race([10_000, 1000].map(|count| (set_up(count, &spawn), count)));
        ratio(&format!("{what}, per crab: 10,000 / 1,000"), many, few, AtMost(2.0));
    }
}

fn garbage() {
    for (vms, scene) in [(Vms::Own, "own VMs"), (Vms::Group, "a group")] {
        let mut tick = host::litterers(100, vms);
        let timed = |_| {
            let started = Instant::now();
            tick();
            started.elapsed().as_nanos() as f64
        };
        let mut times: Vec<f64> = (0..5000).map(timed).collect();
        let [p99, median] = [0.99, 0.5].map(|share| percentile(&mut times, share));
        ratio(
            &format!("100 makers of garbage in {scene}: p99 / median tick"),
            p99,
            median,
            AtMost(2.0),
        );
    }
}

fn main() {
    if cfg!(debug_assertions) {
        eprintln!("These figures mean nothing without --release.");
    }
    let word = std::env::args().nth(1).unwrap_or_default();
    println!("| Measure | Result | Target | Met | From |\n|---|---|---|---|---|");
    let sections: [(&str, fn()); 6] = [
        ("memory", memory),
        ("ticks", ticks),
        ("patterns", patterns),
        ("entities", entities),
        ("saves", saves),
        ("garbage", garbage),
    ];
    sections.into_iter().filter(|(name, _)| name.contains(&word)).for_each(|(_, run)| run());
}
