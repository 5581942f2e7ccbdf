//! The criterion suite. `cargo run --release --example overhead` turns the same work into ratios.
#![allow(missing_docs, reason = "criterion's macros define public functions")]

#[allow(dead_code, reason = "the examples use the rest")]
mod workloads;

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use script_host::{ScriptHost, Spawn};
use workloads::{Vms, Work, baselines, bullets, host, saves};

/// Sets the work up only if its name passes the filter, and only once.
fn measure(
    criterion: &mut Criterion,
    group: &str,
    name: &str,
    size: usize,
    elements: usize,
    set_up: impl Fn() -> Work,
) {
    let mut work = None;
    (criterion.benchmark_group(group).throughput(Throughput::Elements(elements as u64)))
        .bench_function(BenchmarkId::new(name, size), |bencher| {
            bencher.iter(work.get_or_insert_with(&set_up))
        });
}

fn scripts(criterion: &mut Criterion) {
    for (count, vms) in [(10, Vms::Own), (100, Vms::Own), (1000, Vms::Group), (10_000, Vms::Group)]
    {
        let group = format!("tick/{vms:?}").to_lowercase();
        measure(criterion, &group, "host", count, count, || host::crabs(count, vms, true));
        measure(criterion, &group, "host, no budget", count, count, || {
            host::crabs(count, vms, false)
        });
        measure(criterion, &group, "plain mlua", count, count, || {
            baselines::mlua(count, vms, false)
        });
        measure(criterion, &group, "guarded mlua", count, count, || {
            baselines::mlua(count, vms, true)
        });
    }
    measure(criterion, "tick/own", "floor", 10, 10 * baselines::FLOOR_TICKS, || {
        baselines::floor(10)
    });
    measure(criterion, "tick/group", "asleep", 1000, 1000, || host::sleepers(1000));
    for vms in [Vms::Own, Vms::Group] {
        measure(criterion, "tick/garbage", &format!("{vms:?}"), 100, 100, || {
            host::litterers(100, vms)
        });
    }
    for count in [0, 10_000] {
        let set_up = || host::ticking(host::crowd(count, &host::with_components()));
        measure(criterion, "tick/components", "idle", count, 1, set_up);
    }
}

fn patterns(criterion: &mut Criterion) {
    for count in [100_000, 1_000_000] {
        measure(criterion, "tick/patterns", "host", count, count, || host::patterns(count));
        measure(criterion, "tick/patterns", "scalar", count, count, || {
            baselines::scalar_patterns(count)
        });
    }
}

fn bullets(criterion: &mut Criterion) {
    for count in [100_000, 1_000_000] {
        let mut measure = |name, set_up: &dyn Fn() -> Work| {
            measure(criterion, "tick/bullets", name, count, count, set_up)
        };
        measure("curving", &|| bullets::flying(count, 30.0));
        measure("straight", &|| bullets::flying(count, 0.0));
        measure("churning", &|| bullets::churning(count));
        measure("scalar", &|| bullets::scalar(count, 30.0));
    }
    measure(criterion, "tick/bullets", "shots", 1000, 1000, || bullets::shots(1000, 10_000));
}

fn entities(criterion: &mut Criterion) {
    measure(criterion, "spawn/own", "host", 0, 1, || {
        host::spawn_and_despawn(0, host::crab(Vms::Own))
    });
    measure(criterion, "spawn/own", "Lua::new", 0, 1, baselines::new_lua);
    for (name, spawn) in
        [("pattern", Spawn::pattern(host::pattern(0))), ("script", host::quiet_member())]
    {
        for count in [1000, 100_000] {
            measure(criterion, "spawn and despawn", name, count, 1, || {
                host::spawn_and_despawn(count, spawn.clone())
            });
            measure(criterion, "hit", name, count, host::SAMPLE, || host::hits(count, &spawn));
            measure(criterion, "state", name, count, host::SAMPLE, || host::states(count, &spawn));
        }
    }
}

fn saves(criterion: &mut Criterion) {
    for (name, spawn) in
        [("crabs", host::crab(Vms::Group)), ("components", host::with_components())]
    {
        for count in [1000, 10_000] {
            let host = || host::crowd(count, &spawn);
            measure(criterion, "save", name, count, count, || {
                saves::saves(host(), ScriptHost::save)
            });
            measure(criterion, "load", name, count, count, || {
                saves::loads(host(), ScriptHost::save)
            });
            measure(criterion, "save_exact", name, count, count, || {
                saves::saves(host(), ScriptHost::save_exact)
            });
        }
    }
}

criterion_group! {
    name = suite;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    targets = scripts, patterns, bullets, entities, saves
}
criterion_main!(suite);
