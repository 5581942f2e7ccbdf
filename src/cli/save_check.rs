//! `--check-saves`: a twin of the run, which is saved and loaded as it goes.

use std::num::NonZeroU64;

use serde_json::Value;

use crate::cli::record::{Every, Record};
use crate::cli::save_file;
use crate::sim::Sim;
use crate::{Event, Save, ScriptHost};

pub struct SaveCheck {
    /// Gets the same ticks and hits as the unbroken run.
    pub twin: Sim,
    every: NonZeroU64,
    is_exact: bool,
    saved_at: Option<u64>,
}

impl SaveCheck {
    pub fn new(mut twin: Sim, every: NonZeroU64, is_exact: bool) -> Self {
        twin.take_events();
        Self { twin, every, is_exact, saved_at: None }
    }

    /// Compares the twin with the unbroken run and its `events` since the last call, and then saves
    /// and loads it if that is due. Gives what went wrong, if anything did.
    pub fn check(&mut self, unbroken: &ScriptHost, events: &[Event]) -> Option<Record<'static>> {
        let ours = self.twin.take_events();
        let ours = ours.iter().map(|timed| &timed.event);
        let always = Some(NonZeroU64::MIN);
        let states = |host| Record::samples(host, Every { states: always, bullets: always });
        let difference = first_difference(comparable(events.iter()), comparable(ours))
            .or_else(|| first_difference(states(unbroken), states(self.twin.host())))
            .or_else(|| {
                let digests = [unbroken, self.twin.host()].map(ScriptHost::digest);
                let as_text = |digest| format!("digest {digest:016x}").into();
                (self.is_exact && digests[0] != digests[1]).then(|| digests.map(as_text))
            });
        // Before the first save, only the events that came before the twin can differ.
        if let (Some([expected, got]), Some(tick)) = (difference, self.saved_at) {
            let record = Record::new("save_differs", None).value("saved_at", tick);
            return Some(record.value("expected", expected).value("got", got));
        }
        if unbroken.ticks() % self.every != 0 {
            return None;
        }
        self.saved_at = Some(unbroken.ticks());
        let result = self.twin.with_host(|host| {
            let bytes = save_file::take(host, self.is_exact)?.to_bytes();
            host.load(&Save::from_bytes(&bytes)?)
        });
        // What a load itself queues has no counterpart in the unbroken run.
        self.twin.take_events();
        result
            .err()
            .map(|error| Record::new("save_failed", None).value("message", error.to_string()))
    }
}

fn comparable<'a>(events: impl Iterator<Item = &'a Event>) -> impl Iterator<Item = Record<'a>> {
    events
        .filter(|event| !matches!(event, Event::PhaseStarted { restarted: true, .. }))
        .map(Record::of)
}

/// The first pair that differs, with null for a side that has run out.
pub fn first_difference<'a, 'b>(
    mut expected: impl Iterator<Item = Record<'a>>,
    mut got: impl Iterator<Item = Record<'b>>,
) -> Option<[Value; 2]> {
    loop {
        match (expected.next(), got.next()) {
            (None, None) => return None,
            (Some(expected), Some(got)) if expected == got => {}
            (expected, got) => {
                return Some(
                    [expected, got].map(|side| side.map_or(Value::Null, Record::into_json)),
                );
            }
        }
    }
}
