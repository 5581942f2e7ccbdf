//! The program fuzzer. The `programs` target in `fuzz/` includes this folder too.

pub mod api;
mod generate;
pub mod grammar;
mod play;
mod steps;

use script_host::Event;

use super::dice::Dice;
pub use generate::Program;
use play::Game;
use steps::Step;

/// Runs `program` in two games, step by step, and gives the first one's events.
///
/// Both games are alive at once, so their objects have different addresses and hash seeds.
/// `announce` gets each step before it runs.
///
/// # Panics
///
/// If the host panics, or the games differ before either has met a limit that is not repeatable.
pub fn check(program: &Program, announce: impl Fn(&Step)) -> Vec<Event> {
    let mut games = [Game::new(program), Game::new(program)];
    let (mut events, mut is_repeatable) = (Vec::new(), true);
    for step in &program.steps {
        announce(step);
        let [first, second] = games.each_mut().map(|game| game.play(step));
        for line in first.lines.iter().chain(&second.lines) {
            assert!(!line.contains("a Rust function panicked"), "{line}");
            is_repeatable &= !UNREPEATABLE.iter().any(|limit| line.contains(limit));
        }
        if is_repeatable {
            for index in 0..first.lines.len().max(second.lines.len()) {
                let [one, other] = [&first, &second].map(|outcome| outcome.lines.get(index));
                assert!(one == other, "two runs differ: {one:?}\nagainst {other:?}");
            }
        }
        events.extend(first.events);
    }
    events
}

/// What a fault says when its moment may differ between runs.
const UNREPEATABLE: [&str; 4] =
    ["max_memory", "max_group_memory", "max_total_memory", "max_callback_time"];
