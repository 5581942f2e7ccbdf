//! Counts machine instructions, which repeat exactly where times do not.
//!
//! `cargo run --release --example instructions [WORD]` needs valgrind. It runs each scene under
//! callgrind for some rounds and for twice as many, and prints the difference for one unit of work.

#[path = "../benches/workloads/mod.rs"]
#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod workloads;

use std::process::Command;

use workloads::{Vms, Work, baselines, host};

/// A name, the units of work in a round, the rounds, and how to set it up.
type Scene = (&'static str, usize, usize, fn() -> Work);

const SCENES: &[Scene] = &[
    ("A crab's tick, in 10 own VMs", 10, 300, || host::crabs(10, Vms::Own, true)),
    ("A crab's tick, 1,000 in a group", 1000, 31, || host::crabs(1000, Vms::Group, true)),
    ("A crab's tick with no budget", 10, 300, || host::crabs(10, Vms::Own, false)),
    ("A crab's tick in plain mlua", 10, 300, || baselines::mlua(10, Vms::Own, false)),
    ("A crab's tick through the raw C API", 10, 300, || workloads::raw::crabs(10)),
    ("The crab's script alone", 10 * baselines::FLOOR_TICKS, 3, || baselines::floor(10)),
    ("A round of a tight loop", 10_000, 10, || host::updating("for i = 1, 10000 do e.n = i end")),
    ("A round of a tight sum", 10_000, 10, || {
        host::updating("local s = 0 for i = 1, 10000 do s = s + i end")
    }),
    ("The Warden's tick", 1, 1200, host::warden),
    ("`pairs` over a dozen string keys", 20, 20, || host::walks("DOZEN")),
    ("`pairs` over an entity", 20, 20, || host::walks("e")),
    ("A crab's spawn and despawn", 1, 50, || host::spawn_and_despawn(0, host::crab(Vms::Own))),
];

fn count(scene: usize, rounds: usize) -> u64 {
    let mut callgrind = Command::new("valgrind");
    callgrind.args(["--tool=callgrind", "--callgrind-out-file=target/callgrind.out"]);
    callgrind.arg(std::env::current_exe().unwrap()).args([scene, rounds].map(|n| n.to_string()));
    let report = callgrind.output().expect("valgrind must be installed").stderr;
    let report = String::from_utf8_lossy(&report);
    let total = report.lines().find_map(|line| line.split_once("Collected : ")?.1.parse().ok());
    total.unwrap_or_else(|| panic!("{report}"))
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if let [scene, rounds] = &args[..] {
        let mut work = SCENES[scene.parse::<usize>().unwrap()].3();
        return (0..rounds.parse().unwrap()).for_each(|_: usize| work());
    }
    println!("| Work | Instructions |\n|---|---|");
    for (scene, &(name, units, rounds, _)) in SCENES.iter().enumerate() {
        if args.iter().all(|word| name.contains(word)) {
            let (once, twice) = (count(scene, rounds), count(scene, 2 * rounds));
            println!("| {name} | {} |", (twice - once) / (units * rounds) as u64);
        }
    }
}
