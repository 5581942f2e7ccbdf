//! Runs a randomised test for a range of seeds, in a child process, so that an abort or a hang is
//! reported with its seed just as a panic is.
//!
//! `FIRST_SEED` and `SEEDS` choose the range, and `SEED_SECONDS` ends it after that long.
//! `WATCHDOG_SECONDS` is how long a seed may print nothing before it counts as hung.

pub mod dice;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::process::Command;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use script_host::Save;

/// Set in the child process.
const WORKER: &str = "SEEDED_WORKER";
const PASSED: &str = "@passed";
const COUNT: &str = "@count ";
/// The deadline is checked between children.
const SEEDS_PER_CHILD: u64 = 20;
/// The native stack that the manual says is enough.
const STACK: usize = 1 << 20;

/// How often each thing that was given to [`count`] happened.
type Counts = BTreeMap<String, usize>;

struct Failure {
    seed: u64,
    cause: String,
    /// All that the seed printed.
    output: Vec<String>,
}

/// Records that a seed has reached `what`.
pub fn count(what: impl std::fmt::Display) {
    println!("{COUNT}{what}");
}

/// Calls `check` with each seed, and fails with what the first bad seed printed.
///
/// `test` is the full name of the calling test. `goals` must each be [counted](count) by a run of
/// at least `default_seeds`, which shows that the seeds reach what they are meant to check.
pub fn run(test: &str, default_seeds: u64, goals: &[&str], check: fn(u64)) {
    let deadline = setting("SEED_SECONDS").map(|limit| Instant::now() + Duration::from_secs(limit));
    let first = setting("FIRST_SEED").unwrap_or(0);
    let length = setting("SEEDS").unwrap_or(deadline.map_or(default_seeds, |_| u64::MAX));
    let seeds = first..first.saturating_add(length);
    if std::env::var_os(WORKER).is_some() {
        return work(seeds, check);
    }

    let (mut rest, mut counts, mut failures) = (seeds, Counts::new(), Vec::new());
    while !rest.is_empty() && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        let mut batch = rest.start..rest.end.min(rest.start.saturating_add(SEEDS_PER_CHILD));
        failures.extend(supervise(test, &mut batch, &mut counts));
        rest.start = batch.start;
    }
    println!("seeds {first}..{} reached {counts:#?}", rest.start);
    if let Some(Failure { seed, output, .. }) = failures.first() {
        println!("{}\n", output.join("\n"));
        failures.iter().for_each(|failure| println!("seed {}: {}", failure.seed, failure.cause));
        let command = format!("FIRST_SEED={seed} SEEDS=1 cargo test --test it {test}");
        panic!(
            "{} seeds failed. The first is shown above; repeat it with\n{command}",
            failures.len()
        );
    }
    if rest.start - first >= default_seeds {
        let missed: Vec<_> = goals.iter().filter(|&&goal| !counts.contains_key(goal)).collect();
        assert!(missed.is_empty(), "no seed reached {missed:?}");
    }
}

/// Checks that a new process makes the very same saves. `test` is the full name of the calling test.
pub fn assert_same_in_another_process(test: &str, make: fn() -> Vec<Save>) {
    let digests =
        Vec::from_iter(make().iter().map(|save| xxhash_rust::xxh3::xxh3_64(&save.to_bytes())));
    let line = format!("saves {digests:?}");
    if std::env::var_os(WORKER).is_some() {
        return println!("{line}");
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.args([test, "--exact", "--nocapture"]).env(WORKER, "1").output().unwrap();
    let output = String::from_utf8_lossy(&output.stdout);
    assert!(digests.len() > 20, "{line}");
    assert_eq!(
        output.lines().find_map(|line| line.find("saves [").map(|at| &line[at..])),
        Some(&*line)
    );
}

fn setting(name: &str) -> Option<u64> {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} must be a number"));
    std::env::var(name).ok().map(parse)
}

fn work(seeds: Range<u64>, check: fn(u64)) {
    let each_seed = move || {
        for seed in seeds {
            check(seed);
            println!("\n{PASSED}");
        }
    };
    std::thread::Builder::new().stack_size(STACK).spawn(each_seed).unwrap().join().unwrap();
}

/// Runs one child process until it ends or hangs, and takes the seeds that it tried off `seeds`.
fn supervise(test: &str, seeds: &mut Range<u64>, counts: &mut Counts) -> Option<Failure> {
    let (reader, writer) = std::io::pipe().unwrap();
    let mut child = Command::new(std::env::current_exe().unwrap())
        .args([test, "--exact", "--nocapture", "--quiet"])
        .env(WORKER, "1")
        .env("FIRST_SEED", seeds.start.to_string())
        .env("SEEDS", (seeds.end - seeds.start).to_string())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let (sender, lines) = channel();
    std::thread::spawn(move || {
        let mut lines = BufReader::new(reader).split(b'\n').map_while(Result::ok);
        lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
    });

    let patience = Duration::from_secs(setting("WATCHDOG_SECONDS").unwrap_or(60));
    let mut output = Vec::new();
    let has_hung = loop {
        match lines.recv_timeout(patience) {
            Ok(line) if line == PASSED => {
                seeds.start += 1;
                output.clear();
            }
            Ok(line) => match line.strip_prefix(COUNT) {
                Some(what) => *counts.entry(what.into()).or_default() += 1,
                None => output.push(line),
            },
            Err(error) => break error == RecvTimeoutError::Timeout,
        }
    };
    if has_hung {
        child.kill().unwrap();
    }
    let status = child.wait().unwrap();
    let Some(seed) = seeds.next() else {
        assert!(status.success(), "every seed passed, but then {status}\n{}", output.join("\n"));
        return None;
    };
    let starts_panic = |line: &str| line.starts_with("thread ") && line.contains(" panicked at ");
    let panic = output.iter().skip_while(|line| !starts_panic(line)).nth(1);
    let cause = match panic {
        _ if has_hung => format!("a call took more than {patience:?}"),
        Some(message) => message.chars().take(300).collect(),
        None => format!("the process ended with {status}"),
    };
    Some(Failure { seed, cause, output })
}
