//! A host loaded from a save, which must go on just as the host that was saved does.

use script_host::{Event, Result, ScriptHost};

use super::call::Call;
use super::ledger::Ledger;
use super::saves::{self, Summary};
use super::setup::Setup;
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
