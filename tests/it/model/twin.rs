//! Hosts loaded from saves, which must go on just as the host that was saved does.

use script_host::{Event, Result, Save, ScriptHost};

use super::call::Call;
use super::ledger::Ledger;
use super::saves::{self, Summary};
use super::setup::Setup;
use crate::rewinder::outcome;
use crate::seeded::count;

pub struct Twin(ScriptHost);

impl Twin {
    pub fn fork(setup: &Setup, original: &mut ScriptHost) -> Option<Self> {
        let (save, expected) = saves::save(original, setup.cast)?;
        let mut host = setup.builder().build().unwrap();
        saves::load(&mut host, &save, &expected).then(|| {
            let mut ledger = Ledger::for_server();
            host.drain_events().for_each(|event| ledger.record(&event));
            Self(host)
        })
    }

    /// Repeats a call that gave `result` and `events` on the original.
    pub fn follow(
        &mut self,
        call: &Call,
        setup: &Setup,
        original: &mut ScriptHost,
        result: &Result<String>,
        events: &[Event],
    ) {
        let own_result = call.apply(&mut self.0, setup);
        let own_events: Vec<_> = self.0.drain_events().collect();
        // What a reload reports depends on whether that host has ever read the file.
        let is_reload = matches!(call, Call::Edit(..) | Call::Break(..));
        let is_compared = |event: &&Event| !is_reload || event.entity().is_some();
        let [own_events, events] =
            [&own_events, events].map(|all| all.iter().filter(is_compared).collect::<Vec<_>>());
        for index in 0..events.len().max(own_events.len()) {
            assert_eq!(own_events.get(index), events.get(index), "the twin's events differ");
        }
        if !is_reload {
            assert_eq!(&own_result, result, "the twin's result differs");
        }
        Summary::of(&mut self.0).assert_same(&Summary::of(original), "in the twin");
        count("twin compared");
    }
}

/// It follows any script, and is saved and loaded again after every call.
pub struct ExactTwin(ScriptHost);

impl ExactTwin {
    /// None if a file is broken, so that a new host has other code.
    pub fn fork(setup: &Setup, original: &mut ScriptHost) -> Option<Self> {
        let (save, mut host) = (saves::save_exact(original)?, setup.builder().build().unwrap());
        let is_exact = host.load(&save).is_ok()
            && !host.drain_events().any(|event| matches!(event, Event::Log { .. }));
        is_exact.then_some(Self(host))
    }

    /// Repeats a call that had the `expected` outcome on the original, and gives the save that it then goes on
    /// from. None if it can follow no further.
    pub fn follow(&mut self, call: &Call, setup: &Setup, expected: &[String]) -> Option<Save> {
        let result = call.apply(&mut self.0, setup);
        let events = Vec::from_iter(self.0.drain_events());
        let lines = outcome(&self.0, result, &events);
        // Only the original may still have the last good code of a file that is broken, and that no VM uses.
        let is_broken =
            lines.iter().any(|line| line.contains("kind: Load") || line.contains("Err(File"));
        if matches!(call, Call::Break(..)) || (is_broken && lines != expected) {
            return None;
        }
        (0..lines.len().max(expected.len()))
            .for_each(|at| assert_eq!(lines.get(at), expected.get(at), "the exact twin differs"));
        count("exact twin compared");
        let save = saves::save_exact(&mut self.0)?;
        self.0.load(&save).unwrap();
        self.0.drain_events();
        Some(save)
    }
}
