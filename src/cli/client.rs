//! `--replicate`: a client that follows the run.

use std::io;

use crate::cli::exit::Verdict;
use crate::cli::record::{Record, readable};
use crate::cli::scenario::{Moment, Observer};
use crate::{Delta, Event, Fault, Replica, ScriptHost, Snapshot};

pub struct Client {
    replica: Replica,
    has_joined: bool,
}

impl Client {
    pub fn new(replica: Replica) -> Self {
        Self { replica, has_joined: false }
    }

    /// Sends the replica a snapshot the first time and a delta after that, and reports it and what
    /// the renderers do. `events` are the server's since the last call.
    pub fn follow(
        &mut self,
        server: &mut ScriptHost,
        events: &[Event],
        observer: &mut impl Observer,
    ) -> io::Result<Verdict> {
        let at = Moment { tick: server.ticks(), time: server.time() };
        let is_joining = !std::mem::replace(&mut self.has_joined, true);
        let (name, size, json, applied) = if is_joining {
            let snapshot = server.snapshot();
            let bytes = snapshot.to_bytes();
            let applied =
                Snapshot::from_bytes(&bytes).and_then(|got| self.replica.apply_snapshot(&got));
            ("snapshot", bytes.len(), readable(&snapshot), applied)
        } else {
            let delta = server.take_delta();
            let bytes = delta.to_bytes();
            let applied = Delta::from_bytes(&bytes).and_then(|got| self.replica.apply_delta(&got));
            ("delta", bytes.len(), readable(&delta), applied)
        };
        observer.record(at, Record::new(name, None).value("bytes", size).value(name, json))?;

        // The replica repeats the server's actions, in order, among its renderers' own.
        let is_repeated = |event: &&Event| !is_joining && matches!(event, Event::Action { .. });
        let mut repeats = events.iter().filter(is_repeated).peekable();
        let refusal = applied.err().map(|error| Event::Fault(Box::new(Fault::from(error))));
        let mut verdict = Verdict::Clean;
        for event in self.replica.drain_events().chain(refusal) {
            match event {
                Event::Fault(_) => verdict = Verdict::Faulty,
                Event::Action { .. } if repeats.next_if_eq(&&event).is_some() => continue,
                Event::Action { .. } | Event::Log { .. } => {}
                _ => continue,
            }
            observer.record(at, Record::of(&event).value("replica", true))?;
        }
        Ok(verdict)
    }
}
