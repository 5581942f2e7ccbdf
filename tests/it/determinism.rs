//! The same seed and inputs give the same events.

use script_host::sim::Sim;
use script_host::{Action, Event, ScriptHost, Spawn};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scripts");

/// What the dice-rolling enemies and their minions did, ids aside.
fn fight(seed: u64, group: Option<&str>, with_stranger: bool) -> Vec<(u64, Action)> {
    let spawn = |path| group.into_iter().fold(Spawn::script(path), Spawn::group);
    let builder = ScriptHost::builder().asset_dir(ROOT).seed(seed);
    let mut sim = Sim::new(builder.kind("minion", spawn("dice.lua")).build().unwrap());
    for _ in 0..2 {
        if with_stranger {
            sim.spawn(spawn("dice.lua").named("stranger").param("quiet", true)).unwrap();
        }
        sim.spawn(spawn("dice.lua").param("summons", true)).unwrap();
    }
    sim.run(0.5);
    assert_eq!(sim.faults().next(), None);
    let actions = sim.events().iter().filter_map(|timed| match &timed.event {
        Event::Action { action, .. } => Some((timed.tick, action.clone())),
        _ => None,
    });
    actions.collect()
}

#[test]
fn an_unrelated_enemy_changes_no_others_events_and_the_seed_changes_them_all() {
    for group in [None, Some("shared")] {
        let alone = fight(1, group, false);
        assert!(alone.len() > 100);
        assert_eq!(alone, fight(1, group, true));
        assert_ne!(alone, fight(2, group, false));
    }
}

#[cfg(feature = "cli")]
#[test]
fn twenty_processes_give_one_trace() {
    let trace = || {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_script-host"));
        let options = "run dice.lua --json --ticks 20 --count 3 --seed 5 --assets";
        let output = command.args(options.split(' ')).arg(ROOT).output().unwrap();
        assert!(output.status.success() && output.stdout.len() > 5000);
        output.stdout
    };
    let first = trace();
    assert!((1..20).all(|_| trace() == first));
}
