//! The guarded standard library against stock Lua: one program runs in both, and must report the
//! same results and the same errors.

mod base;
mod math;
mod strings;
mod tables;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};
use script_host::mlua::Lua;
use script_host::{HostBuilder, Spawn, serde_json};

use crate::support::builder;

/// Calls in one generated program, so that they share the cost of two VMs.
const BATCH: usize = 40;

fn program(body: &str) -> String {
    // The body comes first, so that errors have the line numbers of its own file.
    format!("local function body() {body}\nend\n{}", include_str!("lua/harness.lua"))
}

fn run_guarded(body: &str, configure: impl FnOnce(HostBuilder) -> HostBuilder) -> Vec<String> {
    let mut host = configure(builder(&[("case.lua", &program(body))])).build().unwrap();
    let id = host.spawn(Spawn::script("case.lua")).unwrap();
    let report = host.call(id, "run", &[]).unwrap_or_else(|error| panic!("{error}"));
    serde_json::from_value((*report).clone()).unwrap()
}

/// The lines that `body` reports in the sandbox.
fn guarded(body: &str) -> Vec<String> {
    let time = std::time::Duration::from_secs(60);
    run_guarded(body, |builder| builder.max_instructions(50_000_000).max_callback_time(time))
}

fn stock(body: &str) -> Vec<String> {
    let lua = Lua::new();
    lua.load(program(body)).set_name("@case.lua").exec().unwrap();
    lua.load("return run()").eval().unwrap()
}

#[track_caller]
fn assert_alike(body: &str, is_alike: fn(&str, &str) -> bool) {
    let (ours, theirs) = (guarded(body), stock(body));
    for (index, (ours, theirs)) in ours.iter().zip(&theirs).enumerate() {
        assert!(is_alike(ours, theirs), "report {index}\n  ours: {ours}\n stock: {theirs}");
    }
    assert_eq!(ours.len(), theirs.len());
}

#[track_caller]
fn assert_same(body: &str) {
    assert_alike(body, |ours, theirs| ours == theirs);
}

/// Hands `check` so many programs, each a batch of the bodies of functions to try.
fn for_programs(count: u32, case: impl Strategy<Value = String>, check: impl Fn(&str)) {
    let config = ProptestConfig {
        cases: count,
        rng_seed: RngSeed::Fixed(54),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let case = case.prop_map(|case| format!("try(function() {case} end)\n"));
    let outcome = TestRunner::new(config).run(&vec(case, 1..2 * BATCH), |cases| {
        check(&cases.concat());
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

fn one_of(choices: &'static [&'static str]) -> impl Strategy<Value = String> + Clone {
    select(choices).prop_map(String::from)
}

/// Up to `most` of the `pieces`, joined.
fn joined(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> + Clone {
    vec(select(pieces), 0..=most).prop_map(|pieces| pieces.concat())
}

/// An argument that is often of the wrong type.
fn anything() -> impl Strategy<Value = String> + Clone {
    one_of(&[
        "nil", "true", "false", "{}", "type", "''", "'x'", "'2'", "' 0x2 '", "2.0", "1.5", "0",
    ])
}

/// Mostly a small integer.
fn position() -> impl Strategy<Value = String> + Clone {
    prop_oneof![10 => (-4..9).prop_map(|n: i32| n.to_string()), 1 => anything()]
}

/// Up to `most` arguments, each after a comma.
fn more(argument: impl Strategy<Value = String>, most: usize) -> impl Strategy<Value = String> {
    vec(argument, 0..=most).prop_map(|all| all.iter().map(|one| format!(", {one}")).collect())
}

/// Any float but NaN, as Lua source.
fn float() -> impl Strategy<Value = String> {
    let number = prop_oneof![
        -10.0..10.0,
        -1e7..1e7,
        (-4000..4000).prop_map(|eighths| f64::from(eighths) / 8.0),
        (-8..20).prop_map(|power| 10f64.powi(power)),
        prop::num::f64::NORMAL
            | prop::num::f64::SUBNORMAL
            | prop::num::f64::NEGATIVE
            | prop::num::f64::POSITIVE,
    ];
    prop_oneof![
        12 => number.prop_map(|number: f64| format!("{number:?}")),
        1 => one_of(&["0.0", "-0.0", "math.huge", "-math.huge", "5e-324"]),
    ]
}
