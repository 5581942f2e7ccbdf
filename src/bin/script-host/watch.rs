//! `run --watch`: plays in real time while the files are edited.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use crate::exit::{Failure, Verdict};
use crate::options::ScenarioOptions;
use crate::scenario::{Observer, Scenario};

/// How often a target that was refused is tried again. It is polled, as a file that does not exist
/// yet cannot be watched.
const RETRY_EVERY: Duration = Duration::from_millis(250);
/// Time lost beyond this, as when the process was stopped, is not made up.
const MAX_LAG: Duration = Duration::from_millis(250);

pub fn watch(
    assets: &Path,
    options: &ScenarioOptions,
    observer: &mut impl Observer,
) -> Result<Verdict, Failure> {
    let ticks = if options.time.has_length() { options.time.ticks()? } else { u64::MAX };
    let tick_length = Duration::from_secs_f32(options.time.dt);
    let mut scenario = Scenario::watched(assets, options)?;
    scenario.begin(observer)?;
    observer.flush()?;

    let mut verdict = Verdict::Clean;
    let (mut due, mut last_try) = (Instant::now(), Instant::now());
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
        if should_try {
            // A new host has no memory of the broken files, and `--hit` counts from its first tick.
            let next = Scenario::watched(assets, options)?;
            last_try = Instant::now();
            if next.refusal().is_none() || next.refusal() != scenario.refusal() {
                verdict = verdict.max(scenario.verdict());
                scenario = next;
                observer.start_over()?;
                scenario.begin(observer)?;
            }
        }
        observer.flush()?;
    }
    Ok(verdict.max(scenario.finish(observer)?))
}
