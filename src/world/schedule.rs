//! The level frames that are running, and the spawns that they have yet to make.

use std::collections::BTreeMap;

use super::{Outbox, TimeQueue};
use crate::content::level::Definition;
use crate::{Event, FrameId};

#[derive(Clone, Default)]
pub(crate) struct Schedule {
    /// By time, then in the order added.
    pub spawns: TimeQueue<u64, (FrameId, Box<Definition>)>,
    pub spawns_added: u64,
    pub frames: BTreeMap<FrameId, Progress>,
    pub frames_started: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Progress {
    pub waiting: usize,
    pub alive: usize,
    pub finished: bool,
}

impl Schedule {
    /// Whether every counter is far enough from overflow.
    pub fn is_sound(&self) -> bool {
        let counts = self.frames.values().flat_map(|frame| [frame.waiting, frame.alive]);
        let counts = counts.map(|count| count as u64);
        counts.chain([self.spawns_added, self.frames_started]).all(|count| count < 1 << 60)
    }

    pub fn start(&mut self) -> FrameId {
        self.frames_started += 1;
        let frame = FrameId(self.frames_started);
        self.frames.insert(frame, Progress::default());
        frame
    }

    pub fn add(&mut self, frame: FrameId, time: f64, definition: Definition) {
        self.spawns_added += 1;
        self.spawns.push(time, self.spawns_added, (frame, definition.into()));
        self.update(frame, |progress| progress.waiting += 1);
    }

    /// Drops a frame's remaining spawns, and tells whether it was running.
    pub fn stop(&mut self, frame: FrameId) -> bool {
        self.spawns.retain(|_, (owner, _)| *owner != frame);
        self.frames.remove(&frame).is_some()
    }

    /// Stops the frames that were started after this many.
    pub fn stop_after(&mut self, count: u64) {
        if !self.frames.split_off(&FrameId(count + 1)).is_empty() {
            self.spawns.retain(|_, (frame, _)| frame.0 <= count);
        }
    }

    pub fn stop_all(&mut self) {
        self.spawns = TimeQueue::default();
        self.frames.clear();
    }

    pub fn pop_due(&mut self, due_by: f64) -> Option<(FrameId, Definition)> {
        let (_, _, (frame, definition)) = self.spawns.pop_due(due_by)?;
        self.update(frame, |progress| progress.waiting = progress.waiting.saturating_sub(1));
        Some((frame, *definition))
    }

    pub fn note_arrival(&mut self, frame: FrameId) {
        self.update(frame, |progress| progress.alive += 1);
    }

    pub fn note_departure(&mut self, frame: FrameId) {
        self.update(frame, |progress| progress.alive = progress.alive.saturating_sub(1));
    }

    fn update(&mut self, frame: FrameId, change: impl FnOnce(&mut Progress)) {
        self.frames.get_mut(&frame).map(change);
    }

    /// Announces the frames that have finished or been cleared.
    pub fn review(&mut self, outbox: &mut Outbox) {
        if self.frames.is_empty() {
            return;
        }
        self.frames.retain(|&frame, progress| {
            if progress.waiting == 0 && !std::mem::replace(&mut progress.finished, true) {
                outbox.push(Event::FrameFinished { frame });
            }
            let cleared = progress.finished && progress.alive == 0;
            if cleared {
                outbox.push(Event::FrameCleared { frame });
            }
            !cleared
        });
    }
}
