//! Times pieces of work against each other.

use std::time::{Duration, Instant};

use super::Work;

/// Nanoseconds per unit of each work. They take turns, so that noise meets them all alike, and each
/// gets the median of its turns.
pub fn race<const N: usize>(mut works: [(Work, usize); N]) -> [f64; N] {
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

/// The nanoseconds of each of so many rounds.
pub fn rounds(mut work: Work, count: usize) -> Vec<f64> {
    let timed = |_| {
        let started = Instant::now();
        work();
        started.elapsed().as_nanos() as f64
    };
    (0..count).map(timed).collect()
}

/// The least time of each round over three runs of the same work, which leaves out the system's pauses.
pub fn steady_rounds(set_up: impl Fn() -> Work, count: usize) -> Vec<f64> {
    let [a, b, c] = [(); 3].map(|()| rounds(set_up(), count));
    (0..count).map(|round| a[round].min(b[round]).min(c[round])).collect()
}

pub fn percentile(values: &mut [f64], share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() as f64 * share) as usize).min(values.len() - 1)]
}

pub const HEADER: &str = "| Measure | Result | From |\n|---|---|---|";

/// Prints a row for `a / b`, both in nanoseconds.
pub fn ratio(measure: &str, a: f64, b: f64) {
    let (scale, digits, unit) = match a.min(b) {
        ..10.0 => (1.0, 2, "ns"),
        ..1e4 => (1.0, 0, "ns"),
        _ => (1e3, 0, "µs"),
    };
    println!(
        "| {measure} | {:.2}× | {:.digits$} / {:.digits$} {unit} |",
        a / b,
        a / scale,
        b / scale
    );
}
