//! Rolls a host back after every tick, and checks that it does the same again.

use std::collections::VecDeque;
use std::fmt::Debug;

use script_host::{Checkpoint, ScriptHost};

const TICKS: u64 = 8;

/// The latest steps, each with the host as it was before, and with what it gave.
pub struct Rewinder<S>(VecDeque<(Checkpoint, S, Vec<String>)>);

/// Everything that a step shows of a host, for `Rewinder` to compare.
pub fn outcome(
    host: &ScriptHost,
    result: impl Debug,
    events: &[script_host::Event],
) -> Vec<String> {
    let events = events.iter().map(|event| format!("{event:?}"));
    let states = host.states().map(|state| format!("{state:?}"));
    events
        .chain(states)
        .chain([format!("{result:?}"), format!("digest {}", host.digest())])
        .collect()
}

impl<S: Debug> Rewinder<S> {
    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    pub fn note(&mut self, before: Checkpoint, step: S, outcome: Vec<String>) {
        let now = before.ticks();
        self.0.push_back((before, step, outcome));
        while self.0.pop_front_if(|(old, ..)| old.ticks() + TICKS <= now).is_some() {}
    }

    /// For a step that no rollback may cross.
    pub fn forget(&mut self) {
        self.0.clear();
    }

    /// Goes back, plays the steps in the wrong order, goes back again and plays them in the right one.
    /// Gives the first line that differs, with the one expected.
    pub fn replay(
        &mut self,
        host: &mut ScriptHost,
        mut play: impl FnMut(&mut ScriptHost, &S) -> Vec<String>,
    ) -> Option<(String, [Option<String>; 2])> {
        let start = self.0.front()?.0.clone();
        host.rollback(&start).unwrap();
        self.0.iter().rev().take(3).for_each(|(_, step, _)| drop(play(host, step)));
        host.rollback(&start).unwrap();
        self.0.iter_mut().find_map(|(before, step, expected)| {
            *before = host.checkpoint().unwrap();
            let got = play(host, step);
            let pairs =
                (0..got.len().max(expected.len())).map(|at| [expected.get(at), got.get(at)]);
            let pair = pairs.into_iter().find(|[expected, got]| expected != got)?;
            Some((format!("{step:?}"), pair.map(Option::<&String>::cloned)))
        })
    }
}
