//! Writes down a game's calls as it makes them.

use std::mem;
use std::sync::{Arc, PoisonError};

use super::format::{Body, Call, Entry};
use super::states::Tally;
use super::{ENVELOPE, Recording, settings};
use crate::scripting::runtime::Runtime;
use crate::state::digest::digest;
use crate::{Json, Result};

/// States are stored after this many ticks, or after one for so many entities if that is longer.
const TICKS_PER_STATES: usize = 30;
const ENTITIES_PER_TICK: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct Recorder {
    /// The entries up to the last checkpoint, which shares them, and those since.
    earlier: Option<Arc<Segment>>,
    latest: Vec<u8>,
    tally: Tally,
    ticks_since_states: usize,
}

struct Segment {
    earlier: Option<Arc<Segment>>,
    bytes: Box<[u8]>,
}

/// A game has one for each frame, which is too many to drop by recursion.
impl Drop for Segment {
    fn drop(&mut self) {
        let mut earlier = self.earlier.take();
        while let Some(mut segment) = earlier.and_then(Arc::into_inner) {
            earlier = segment.earlier.take();
        }
    }
}

impl Recorder {
    /// Notes a call that is about to run.
    pub fn note_call(&mut self, rt: &Runtime, call: Call) {
        self.catch_up(rt);
        if matches!(call, Call::DrainEvents) {
            self.tally.note_new_queue();
        }
        self.write(&Entry::Call(call));
    }

    /// Notes that a load has replaced the event queue.
    pub fn note_load(&mut self) {
        self.tally.note_new_queue();
    }

    /// Notes the result of a tick that has just run.
    pub fn note_tick(&mut self, rt: &Runtime) {
        self.ticks_since_states += 1;
        let interval = TICKS_PER_STATES.max(rt.world.entities.len() / ENTITIES_PER_TICK);
        self.write_digest(rt, self.ticks_since_states >= interval);
    }

    /// A recorder that goes on from this moment.
    pub fn checkpoint(&mut self, rt: &Runtime) -> Self {
        self.catch_up(rt);
        if !self.latest.is_empty() {
            let (earlier, bytes) = (self.earlier.take(), mem::take(&mut self.latest).into());
            self.earlier = Some(Arc::new(Segment { earlier, bytes }));
        }
        self.clone()
    }

    pub fn rollback(&mut self, rt: &Runtime, to: &Self) {
        self.catch_up(rt);
        self.clone_from(to);
    }

    /// The recording so far.
    pub fn recording(&mut self, rt: &Runtime) -> Result<Recording> {
        let mut end = self.checkpoint(rt);
        end.write_digest(rt, true);
        let segments =
            std::iter::successors(end.earlier.as_deref(), |segment| segment.earlier.as_deref());
        let mut parts: Vec<&[u8]> = segments.map(|segment| &*segment.bytes).collect();
        parts.reverse();
        parts.push(&end.latest);
        let (settings, files) = (settings::of(&rt.config), rt.config.files.digests());
        Recording::from_bytes(&ENVELOPE.seal(&Body { settings, files, entries: parts.concat() }))
    }

    fn write_digest(&mut self, rt: &Runtime, with_states: bool) {
        self.catch_up(rt);
        self.write(&Entry::Digest(digest(rt)));
        if with_states {
            let states = Entry::States(self.tally.take_states(rt));
            self.write(&states);
            self.ticks_since_states = 0;
        }
    }

    /// Takes in the answers and the events of the last call.
    fn catch_up(&mut self, rt: &Runtime) {
        if let Some(log) = &rt.config.answers {
            for answer in log.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
                self.write(&Entry::Answer(answer.map(Json::from)));
            }
        }
        self.tally.count_events(rt);
    }

    fn write(&mut self, entry: &Entry) {
        postcard::to_io(entry, &mut self.latest).expect("our types all have known lengths");
    }
}
