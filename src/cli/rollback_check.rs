//! `--check-rollback`: a twin of the run, which goes back after every tick and plays those ticks again.

use std::collections::VecDeque;
use std::num::NonZeroUsize;

use serde_json::Value;

use crate::cli::record::Record;
use crate::cli::save_check::first_difference;
use crate::sim::Sim;
use crate::{Checkpoint, EntityId, Event, Result, ScriptHost, State};

pub struct RollbackCheck {
    twin: Sim,
    distance: NonZeroUsize,
    /// The latest ticks, oldest first.
    window: VecDeque<Tick>,
    /// The `--hit`s since the last tick.
    hits: Vec<(EntityId, f32)>,
}

/// One tick of the unbroken run, with the twin as it was before it.
struct Tick {
    before: Checkpoint,
    hits: Vec<(EntityId, f32)>,
    events: Vec<Event>,
    states: Vec<(EntityId, State)>,
    digest: u64,
}

impl RollbackCheck {
    pub fn new(twin: Sim, distance: NonZeroUsize) -> Self {
        Self { twin, distance, window: VecDeque::new(), hits: Vec::new() }
    }

    pub fn note_hit(&mut self, id: EntityId, damage: f32) {
        self.hits.push((id, damage));
    }

    /// Deals the hits that came before the first tick.
    pub fn begin(&mut self) {
        self.hits.drain(..).for_each(|(id, damage)| drop(self.twin.hit(id, damage)));
        self.twin.take_events();
    }

    /// Plays the tick that gave the unbroken run these `events`, and then the whole window again. Gives
    /// what went wrong, if anything did.
    pub fn check(&mut self, unbroken: &ScriptHost, events: &[Event]) -> Option<Record<'static>> {
        self.try_check(unbroken, events).unwrap_or_else(|error| {
            Some(Record::new("rollback_failed", None).value("message", error.to_string()))
        })
    }

    fn try_check(
        &mut self,
        unbroken: &ScriptHost,
        events: &[Event],
    ) -> Result<Option<Record<'static>>> {
        if self.window.len() == self.distance.get() {
            self.window.pop_front();
        }
        let tick = Tick {
            before: self.twin.with_host(ScriptHost::checkpoint)?,
            hits: std::mem::take(&mut self.hits),
            events: events.to_vec(),
            states: unbroken.states().collect(),
            digest: unbroken.digest(),
        };
        let mut difference = tick.play(&mut self.twin);
        self.window.push_back(tick);
        let start = self.window[0].before.clone();
        if difference.is_none() {
            self.twin.with_host(|host| host.rollback(&start))?;
            difference = self.window.iter_mut().find_map(|tick| {
                tick.before = self.twin.with_host(ScriptHost::checkpoint).ok()?;
                tick.play(&mut self.twin)
            });
        }
        Ok(difference.map(|[expected, got]| {
            (Record::new("rollback_differs", None).value("back_to", start.ticks()))
                .value("differs_at", self.twin.host().ticks())
                .value("expected", expected)
                .value("got", got)
        }))
    }
}

impl Tick {
    /// Plays it on the twin, and gives the first line that differs from the unbroken run's.
    fn play(&self, twin: &mut Sim) -> Option<[Value; 2]> {
        twin.step();
        self.hits.iter().for_each(|&(id, damage)| drop(twin.hit(id, damage)));
        let (events, host) = (twin.take_events(), twin.host());
        let events = events.iter().map(|timed| Record::of(&timed.event));
        let digest = |digest| {
            [Record::new("digest", None).value("digest", format!("{digest:016x}"))].into_iter()
        };
        first_difference(self.events.iter().map(Record::of), events)
            .or_else(|| {
                first_difference(
                    self.states.iter().copied().map(Record::state),
                    host.states().map(Record::state),
                )
            })
            .or_else(|| first_difference(digest(self.digest), digest(host.digest())))
    }
}
