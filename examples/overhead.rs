//! Measures script-host against its baselines, and prints each ratio.
//!
//! `cargo run --release --example overhead [WORD]` runs the sections whose name contains the word.

#[path = "../benches/workloads/mod.rs"]
#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod workloads;

use script_host::{ScriptHost, Spawn};
use workloads::saves::Sort;
use workloads::timing::{self, percentile, race, ratio};
use workloads::{Vms, Work, baselines, bullets, host, raw, rollback, saves, stalls};

fn ticks() {
    for (count, vms, scene) in [
        (10, Vms::Own, "10 own VMs"),
        (100, Vms::Own, "100 own VMs"),
        (1000, Vms::Group, "1,000 in a group"),
    ] {
        let [guards_on, plain, guarded] = race([
            (host::crabs(count, vms, true), count),
            (baselines::mlua(count, vms, false), count),
            (baselines::mlua(count, vms, true), count),
        ]);
        ratio(&format!("{scene}: plain mlua / host"), plain, guards_on);
        ratio(&format!("{scene}: guarded mlua / host"), guarded, guards_on);
    }
    for (count, scene) in [(10, "10 own VMs"), (1000, "1,000 own VMs")] {
        let [raw, host] =
            race([(raw::crabs(count), count), (host::crabs(count, Vms::Own, true), count)]);
        ratio(&format!("{scene}: raw C API / host"), raw, host);
    }
    let [guards_on, budget_off, floor] = race([
        (host::crabs(10, Vms::Own, true), 10),
        (host::crabs(10, Vms::Own, false), 10),
        (baselines::floor(10), 10 * baselines::FLOOR_TICKS),
    ]);
    ratio("10 own VMs: host / host with no budget", guards_on, budget_off);
    ratio("10 own VMs: host / the script alone", guards_on, floor);

    let [many, few, asleep] = race([
        (host::crabs(10_000, Vms::Group, true), 10_000),
        (host::crabs(1000, Vms::Group, true), 1000),
        (host::sleepers(1000), 1000),
    ]);
    ratio("A group's cost per entity: 10,000 / 1,000", many, few);
    ratio("An updating entity / one whose tasks sleep", few, asleep);
    let idle = |count| (host::ticking(host::crowd(count, &host::with_components())), 1);
    let [with, without] = race([idle(10_000), idle(0)]);
    ratio("A tick with 10,000 entities of idle components / none", with, without);
}

fn patterns() {
    let [batch, scalar, million] = race([
        (host::patterns(100_000), 100_000),
        (baselines::scalar_patterns(100_000), 100_000),
        (host::patterns(1_000_000), 1_000_000),
    ]);
    ratio("100,000 mixed patterns: scalar / host", scalar, batch);
    ratio("Patterns' cost per entity: 1,000,000 / 100,000", million, batch);
}

fn bullets() {
    const COUNT: usize = 100_000;
    let [scalar, curving, straight, churning, million] = race([
        (bullets::scalar(COUNT, 30.0), COUNT),
        (bullets::flying(COUNT, 30.0), COUNT),
        (bullets::flying(COUNT, 0.0), COUNT),
        (bullets::churning(COUNT), COUNT),
        (bullets::flying(10 * COUNT, 30.0), 10 * COUNT),
    ]);
    ratio("100,000 curving bullets: scalar / host", scalar, curving);
    ratio("100,000 straight bullets: scalar / host", scalar, straight);
    ratio("100,000 with programs, births and removals: scalar / host", scalar, churning);
    ratio("Curving bullets' cost each: 1,000,000 / 100,000", million, curving);
    // A test of every pair would cost 100 times as much.
    let [many, few] = race([(bullets::shots(1000, 10_000), 1), (bullets::shots(100, 1000), 1)]);
    ratio("A tick of 1,000 shots among 10,000 enemies / 100 among 1,000", many, few);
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
    for (count, vms, what) in
        [(1000, Vms::Own, "a crab's own VM"), (10_000, Vms::Group, "one more crab in a group")]
    {
        let (before, each) = (resident(), |bytes: f64| bytes / count as f64 / 1000.0);
        let crowd = host::crowd(count, &host::crab(vms));
        let process =
            resident().zip(before).map_or(f64::NAN, |(after, before)| each(after - before));
        let heap = each(crowd.stats().memory as f64);
        println!("| Process memory of {what} | {process:.1} KB | {heap:.1} KB is Lua's heap |");
        hosts.push(crowd);
    }
}

fn entities() {
    let [spawn, new_lua] =
        race([(host::spawn_and_despawn(0, host::crab(Vms::Own)), 1), (baselines::new_lua(), 1)]);
    ratio("A crab in its own VM / `Lua::new` and the source", spawn, new_lua);
    for (name, spawn) in
        [("patterns", Spawn::pattern(host::pattern(0))), ("scripts", host::quiet_member())]
    {
        // Constant time, allowing for a larger crowd's cache misses. Linear time would be 100.
        let scale = |what: &str, units, set_up: &dyn Fn(usize) -> Work| {
            let [many, few] = race([100_000, 1000].map(|count| (set_up(count), units)));
            ratio(&format!("{what} among 100,000 / 1,000 {name}"), many, few);
        };
        scale("Spawn and despawn", 1, &|count| host::spawn_and_despawn(count, spawn.clone()));
        scale("`hit`", host::SAMPLE, &|count| host::hits(count, &spawn));
        scale("`state`", host::SAMPLE, &|count| host::states(count, &spawn));
    }
}

fn saves() {
    let crabs = |count| host::crowd(count, &host::crab(Vms::Group));
    let (ordinary, exact): (Sort, Sort) = (ScriptHost::save, ScriptHost::save_exact);
    for (what, set_up) in [("Saving", saves::saves as fn(_, _) -> _), ("Loading", saves::loads)] {
        let [many, few] = race([10_000, 1000].map(|count| (set_up(crabs(count), ordinary), count)));
        ratio(&format!("{what}, per crab: 10,000 / 1,000"), many, few);
        let [many, few] =
            race([10_000, 1000].map(|count| (set_up(saves::tasks(count), exact), count)));
        ratio(&format!("{what} exactly, per task: 10,000 / 1,000"), many, few);
    }
    let scenes: [(&str, &dyn Fn() -> ScriptHost); 5] = [
        ("30 crabs", &|| host::crowd(30, &host::crab(Vms::Own))),
        ("30 Wardens", &|| host::wardens(30)),
        ("1,000 crabs in a group", &|| crabs(1000)),
        ("1,000 entities with components", &|| host::crowd(1000, &host::with_components())),
        ("1,000 tasks in a group", &|| saves::tasks(1000)),
    ];
    for (scene, host) in scenes {
        let [exact, ordinary] = race([exact, ordinary].map(|sort| (saves::saves(host(), sort), 1)));
        ratio(&format!("{scene}: `save_exact` / `save`"), exact, ordinary);
    }
}

fn rollback() {
    let crab = host::crab(Vms::Own);
    let crabs = rollback::costs(|| host::crowd(30, &crab), 100);
    let wardens = rollback::costs(|| host::wardens(30), 100);
    for (costs, scene) in [(crabs, "30 crabs"), (wardens, "30 Wardens")] {
        ratio(&format!("{scene}: `save` / `checkpoint`"), costs.save, costs.checkpoint);
        ratio(
            &format!("{scene}: `load` / `rollback` after a checkpoint"),
            costs.load,
            costs.rollback[0],
        );
        ratio(&format!("{scene}: `load` / `rollback` after a tick"), costs.load, costs.rollback[1]);
        ratio(&format!("{scene}: `checksum` / `digest`"), costs.checksum, costs.digest);
    }
    let [running, asleep] = [&crab, &host::sleeper(Vms::Own)]
        .map(|spawn| rollback::costs(|| host::crowd(1000, spawn), 5).checkpoint);
    ratio("`checkpoint` of 1,000 own VMs: running / asleep", running, asleep);
}

fn frames() {
    let (crab, mut samples) = (host::crab(Vms::Own), Vec::new());
    rollback::frames(host::crowd(30, &crab), &crab, 100_000, |frame| {
        samples.extend((frame % 10_000 == 0).then(|| resident().unwrap_or(f64::NAN) / 1e6));
    });
    let (early, late) = (samples[0], samples[9]);
    let measure = "Process memory with a ring of nine checkpoints: frame 100,000 / frame 10,000";
    println!("| {measure} | {:.2}× | {late:.1} / {early:.1} MB |", late / early);
}

fn garbage() {
    for (vms, scene) in [(Vms::Own, "own VMs"), (Vms::Group, "a group")] {
        let mut times = timing::rounds(host::litterers(100, vms), 5000);
        let [p99, median] = [0.99, 0.5].map(|share| percentile(&mut times, share));
        ratio(&format!("100 makers of garbage in {scene}: p99 / median tick"), p99, median);
    }
    let mut times = timing::steady_rounds(|| stalls::big_heap(1000), 600);
    let [worst, median] = [1.0, 0.5].map(|share| percentile(&mut times, share));
    ratio("1,000 in a group with 200 tables each: worst / median tick of 600", worst, median);
}

fn runaways() {
    let worst_tick = |builder: script_host::HostBuilder, body: &str, count| {
        percentile(
            &mut timing::steady_rounds(|| stalls::runaways(builder.clone(), body, count), 4),
            1.0,
        )
    };
    let endless = worst_tick(ScriptHost::builder(), "while true do end", 1);
    for count in [1, 200] {
        let strict = |(name, body): (String, String)| {
            (worst_tick(ScriptHost::builder().strict_limits(), &body, count), name)
        };
        let times = stalls::cases().into_iter().map(strict);
        let (time, name) = times.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let measure = format!(
            "Strict limits, {count} at once: the worst case (`{name}`) / an endless loop by default"
        );
        ratio(&measure, time, endless);
    }
}

fn main() {
    if cfg!(debug_assertions) {
        eprintln!("These figures mean nothing without --release.");
    }
    let word = std::env::args().nth(1).unwrap_or_default();
    println!("{}", timing::HEADER);
    let sections: [(&str, fn()); 10] = [
        ("memory", memory),
        ("frames", frames),
        ("ticks", ticks),
        ("patterns", patterns),
        ("bullets", bullets),
        ("entities", entities),
        ("saves", saves),
        ("rollback", rollback),
        ("garbage", garbage),
        ("runaways", runaways),
    ];
    sections.into_iter().filter(|(name, _)| name.contains(&word)).for_each(|(_, run)| run());
}
