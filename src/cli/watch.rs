//! `run --watch`: plays in real time while the files are edited.

use std::thread;
use std::time::{Duration, Instant};

use crate::cli::exit::{Failure, Verdict, warn};
use crate::cli::game::Game;
use crate::cli::options::ScenarioOptions;
use crate::cli::scenario::{Observer, Scenario};

/// How often a target that was refused is tried again. It is polled, as a file that does not exist
/// yet cannot be watched.
const RETRY_EVERY: Duration = Duration::from_millis(250);
/// Time lost beyond this, as when the process was stopped, is not made up.
const MAX_LAG: Duration = Duration::from_millis(250);

pub fn watch(
    game: &Game,
    options: &ScenarioOptions,
    observer: &mut impl Observer,
) -> Result<Verdict, Failure> {
    let ticks = if options.time.has_length() { options.time.ticks()? } else { u64::MAX };
    let tick_length = Duration::from_secs_f32(options.time.dt);
    let mut scenario = Scenario::watched(game, options)?;
    scenario.begin(observer)?;
    observer.flush()?;

    let mut verdict = Verdict::Clean;
    let (mut due, mut last_try) = (Instant::now(), Instant::now());
    // True from a try that could not make a host, as when the asset root is gone, until one can.
    let mut is_blocked = false;
    for _ in 0..ticks {
        due = if due.elapsed() > MAX_LAG { Instant::now() } else { due } + tick_length;
        thread::sleep(due.saturating_duration_since(Instant::now()));

        let should_try = match scenario.refusal() {
            Some(_) => last_try.elapsed() >= RETRY_EVERY,
            None => {
                scenario.reload_changed(observer)?;
                scenario.step(observer)?;
                scenario.take_need_to_start_over()
            }
        };
        if should_try || (is_blocked && last_try.elapsed() >= RETRY_EVERY) {
            // A new host has no memory of the broken files, and `--hit` counts from its first tick.
            let next = Scenario::watched(game, options);
            last_try = Instant::now();
            let was_blocked = std::mem::replace(&mut is_blocked, next.is_err());
            match next {
                Ok(next) if next.refusal().is_none() || next.refusal() != scenario.refusal() => {
                    verdict = verdict.max(scenario.verdict());
                    scenario = next;
                    observer.start_over()?;
                    scenario.begin(observer)?;
                }
                Err(failure) if !was_blocked => {
                    warn(format_args!("cannot start over yet: {failure}"))
                }
                _ => {}
            }
        }
        observer.flush()?;
    }
    Ok(verdict.max(scenario.finish(observer)?))
}
