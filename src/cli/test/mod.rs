//! The `test` subcommand: finds Lua tests, runs them and reports as `cargo test` does.

mod args;
mod files;
mod sandbox;
mod world;
mod worlds;

use std::io::{self, Write};
use std::time::{Duration, Instant};

use crate::DirAssets;
use crate::cli::exit::{Failure, Verdict};
use crate::cli::game::Game;
use crate::text::one_line;
use sandbox::{Budget, Outcome};

/// Lua Language Server definitions of what only tests can call.
pub const DEFINITIONS: &str = include_str!("api.d.lua");

const HELP: &str = r#"Examples:
  script-host test                       every test file under the asset root
  script-host test scripts/tests --filter shield

A test file:
  test("the crab scores when it dies", function()
      local world = new_world()
      local crab = world:spawn("boss_crab", { health = 10 })
      world:run(2)
      world:hit(crab, 10)
      assert_eq(world:events("add_score")[1].points, 5000)
  end)

Globals: test, assert_eq, assert_near, dofile, new_world
A world: spawn, start_level, start_stage, set_players, set_setting, set_bounds, answer, tick, run,
  run_until, hit, shoot, bomb, send, call, call_function, events, enemies, bullets, players,
  player_hits, is_alive, phase, component, service, expect_fault"#;

/// Run Lua test files
///
/// A file is one test, or declares several with `test(name, fn)`. Each starts afresh in the
/// sandbox, where it can `dofile` a script and mock the API with its own globals, or play enemies
/// in a real host from `new_world()`.
#[derive(clap::Args)]
#[command(after_long_help = HELP)]
pub struct Args {
    /// Test files, or folders to search for test_*.lua and *_test.lua
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<String>,
    /// Run only the tests whose file or name contains this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Fail a test whose own code runs more Lua instructions than this
    #[arg(long, value_name = "N", default_value_t = 100_000_000)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    max_instructions: u64,
    /// Fail a test that takes more real seconds than this
    #[arg(long, value_name = "S", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

struct Test<'a> {
    name: String,
    file: &'a str,
    plan: Plan,
}

enum Plan {
    /// The file declares no tests or cannot be loaded, so loading it was the test.
    Done(Outcome),
    Declared(String),
}

pub fn run(game: &Game, args: &Args, mut out: impl Write) -> Result<Verdict, Failure> {
    let root = &game.root;
    if !root.is_dir() {
        return Err(Failure::Usage(format!("asset root: {} is not a directory", root.display())));
    }
    let started = Instant::now();
    let assets = DirAssets::new(root);
    let budget =
        Budget { instructions: args.max_instructions, time: Duration::from_secs(args.timeout) };
    let files = files::find(&assets, &args.paths).map_err(Failure::File)?;
    let mut tests: Vec<_> = files.iter().flat_map(|file| list(game, file, budget)).collect();
    let found = tests.len();
    if let Some(filter) = &args.filter {
        // A file that failed to load may hold tests that match.
        let is_broken = |test: &Test| matches!(&test.plan, Plan::Done(done) if done.is_broken());
        tests.retain(|test| test.name.contains(filter) || is_broken(test));
        if tests.is_empty() {
            return Err(Failure::Usage(format!("no test's name contains {filter:?}")));
        }
    }

    let count = tests.len();
    writeln!(out, "\nrunning {count} test{}", if count == 1 { "" } else { "s" })?;
    let mut failures = Vec::new();
    for Test { name, file, plan } in tests {
        let name = one_line(name).to_string();
        write!(out, "test {name} ... ")?;
        out.flush()?;
        let outcome = match plan {
            Plan::Done(outcome) => outcome,
            Plan::Declared(test) => sandbox::run(game, file, Some(&test), budget),
        };
        writeln!(out, "{}", if outcome.failure.is_some() { "FAILED" } else { "ok" })?;
        failures.extend(outcome.failure.map(|failure| (name, outcome.printed + &failure)));
    }
    report_failures(&failures, &mut out)?;
    writeln!(
        out,
        "\ntest result: {}. {} passed; {} failed; {} filtered out; finished in {:.2}s\n",
        if failures.is_empty() { "ok" } else { "FAILED" },
        count - failures.len(),
        failures.len(),
        found - count,
        started.elapsed().as_secs_f64(),
    )?;
    Ok(if failures.is_empty() { Verdict::Clean } else { Verdict::Faulty })
}

/// Runs a file's top level, to learn its tests.
fn list<'a>(game: &Game, file: &'a str, budget: Budget) -> Vec<Test<'a>> {
    let outcome = sandbox::run(game, file, None, budget);
    if outcome.declared.is_empty() || outcome.is_broken() {
        return vec![Test { name: file.into(), file, plan: Plan::Done(outcome) }];
    }
    let declared = outcome.declared.into_iter();
    declared
        .map(|name| Test { name: format!("{file}::{name}"), file, plan: Plan::Declared(name) })
        .collect()
}

fn report_failures(failures: &[(String, String)], out: &mut impl Write) -> io::Result<()> {
    if failures.is_empty() {
        return Ok(());
    }
    writeln!(out, "\nfailures:")?;
    for (name, details) in failures {
        writeln!(out, "\n---- {name} ----\n{details}")?;
    }
    writeln!(out, "\nfailures:")?;
    failures.iter().try_for_each(|(name, _)| writeln!(out, "    {name}"))
}
