//! Counts the repeats of each fault in one tick, so that a swarm which fails as one cannot flood the
//! event queue.

use rustc_hash::FxHashMap;

use crate::{Fault, FaultKind, Name};

/// How many times one fault is queued in a tick.
const MAX_QUEUED: u64 = 256;

#[derive(Clone, Default)]
pub(super) struct Repeats {
    counts: FxHashMap<Cause, u64>,
    /// The first of each fault that was not queued.
    surplus: Vec<Fault>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Cause(FaultKind, Option<Name>, Option<u32>, String);

impl Cause {
    fn of(fault: &Fault) -> Self {
        Self(fault.kind, fault.file.clone(), fault.line, fault.message.clone())
    }
}

impl Repeats {
    /// Counts a fault, and gives it back if it is to be queued.
    pub fn admit(&mut self, fault: Box<Fault>) -> Option<Box<Fault>> {
        let count = self.counts.entry(Cause::of(&fault)).or_default();
        *count += 1;
        if *count <= MAX_QUEUED {
            return Some(fault);
        }
        self.surplus.extend((*count == MAX_QUEUED + 1).then_some(*fault));
        None
    }

    pub fn has_surplus(&self) -> bool {
        !self.surplus.is_empty()
    }

    /// One fault for each that was repeated too often, with the number that it stands for.
    pub fn summaries(self) -> impl Iterator<Item = Fault> {
        self.surplus.into_iter().map(move |mut fault| {
            fault.repeats = self.counts[&Cause::of(&fault)] - MAX_QUEUED;
            fault.message += &format!(" ({} more times in this tick)", fault.repeats);
            (fault.entity, fault.entity_kind) = (None, None);
            fault
        })
    }
}
