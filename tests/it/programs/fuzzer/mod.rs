//! The program fuzzer. The `programs` target in `fuzz/` includes this folder too.

pub mod api;
mod generate;
pub mod grammar;
mod play;
mod steps;

use script_host::{Event, Save};

use super::dice::Dice;
pub use generate::Program;
use play::{Game, Variant};
use steps::Step;

/// Runs `program` in four games, step by step, and gives the first one's events and the last one's saves.
///
/// All are alive at once, so their objects have different addresses. `announce` gets each step before
/// it runs.
///
/// # Panics
///
/// If the host panics, or the games differ before any has met a limit that is not repeatable.
pub fn check(program: &Program, announce: impl Fn(&Step)) -> (Vec<Event>, Vec<Save>) {
    let mut games = [Variant::Plain, Variant::Extended, Variant::RolledBack, Variant::Resumed]
        .map(|variant| Game::new(program, variant));
    let (mut events, mut is_repeatable) = (Vec::new(), true);
    for step in &program.steps {
        announce(step);
        let [plain, extended, rolled_back, resumed] = games.each_mut().map(|game| game.play(step));
        let lines = [&plain, &extended, &rolled_back, &resumed]
            .map(|outcome| outcome.lines.iter().chain(&outcome.replica_lines));
        for line in lines.into_iter().flatten().chain(&rolled_back.difference) {
            assert!(!line.contains("a Rust function panicked"), "{line}");
            is_repeatable &= !UNREPEATABLE.iter().any(|limit| line.contains(limit));
        }
        if is_repeatable {
            assert_same(&plain.lines, &extended.lines);
            assert_same(&plain.replica_lines, &extended.replica_lines);
            // A rollback or a load starts the replica afresh, which reports its faults again.
            if !matches!(step, Step::Replicate) {
                assert_same(&plain.lines, &rolled_back.lines);
                assert_same(&plain.lines, &resumed.lines);
            }
            assert!(
                rolled_back.difference.is_none(),
                "a rollback differs: {:?}",
                rolled_back.difference
            );
        }
        events.extend(plain.events);
    }
    let [.., resumed] = games;
    (events, resumed.saves.unwrap_or_default())
}

#[track_caller]
fn assert_same(first: &[String], second: &[String]) {
    for index in 0..first.len().max(second.len()) {
        let [one, other] = [first, second].map(|lines| lines.get(index));
        assert!(
            one == other,
            "two runs differ: {one:?}\nagainst {other:?}\nafter {:#?}",
            &first[index.saturating_sub(5)..index]
        );
    }
}

/// What a fault says when its moment may differ between runs.
const UNREPEATABLE: [&str; 4] =
    ["max_memory", "max_group_memory", "max_total_memory", "max_callback_time"];
