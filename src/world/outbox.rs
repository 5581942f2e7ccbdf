//! The one queue that carries events to the game.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, mem};

use super::repeats::Repeats;
use crate::types::digest::Digest;
use crate::{Event, Fault};

type Spare = Arc<Mutex<VecDeque<Event>>>;

#[derive(Clone, Default)]
pub(crate) struct Outbox {
    queue: VecDeque<Event>,
    /// The buffer of the last drain, once the game has finished with it.
    spare: Spare,
    /// Bytes of scripts' payloads in the queue.
    pub payload: usize,
    /// For replication: copies of the events that clients get, and how much of the queue they cover.
    journal: Option<Vec<Event>>,
    copied: usize,
    /// Of every event before the one at `digested` in the queue. Events are added late, since a spawn
    /// that fails takes its events back.
    digest: Digest,
    digested: usize,
    /// Present during a tick.
    repeats: Option<Repeats>,
    /// Whether faults are dropped, while the host cleans up after one that it has reported.
    pub ignores_faults: bool,
    /// Whether the `log` crate is left out, for a trial that the game must not hear of.
    pub is_silent: bool,
}

impl Outbox {
    #[inline]
    pub fn push(&mut self, event: Event) {
        self.queue.push_back(event);
    }

    /// Queues a log line or a fault, and hands it to the `log` crate too.
    pub fn report(&mut self, event: Event) {
        if !self.is_silent {
            log_event(&event);
        }
        self.push(event);
    }

    /// Reports on a save or a delta, which one peer may make without the others. No digest covers this.
    pub fn report_aside(&mut self, event: Event) {
        (self.digest, self.digested) = (self.digest(), self.len() + 1);
        self.report(event);
    }

    /// Goes on from a save's digest. It covers none of the events that are queued.
    pub fn resume_digest(&mut self, digest: Digest) {
        (self.digest, self.digested) = (digest, self.len());
    }

    /// Of every event so far, drained or not.
    #[inline]
    pub fn digest(&self) -> Digest {
        self.since(self.digested).fold(self.digest, Digest::with)
    }

    /// The events that came after the queue had `len` of them.
    #[inline]
    pub fn since(&self, len: usize) -> impl Iterator<Item = &Event> {
        self.queue.range(len.min(self.len())..)
    }

    /// An event of the call in progress, which no digest or journal has taken yet.
    pub fn get_mut(&mut self, place: usize) -> Option<&mut Event> {
        self.queue.get_mut(place)
    }

    pub fn fault(&mut self, fault: impl Into<Box<Fault>>) {
        let fault = match &mut self.repeats {
            _ if self.ignores_faults => None,
            Some(repeats) => repeats.admit(fault.into()),
            None => Some(fault.into()),
        };
        fault.into_iter().for_each(|fault| self.report(Event::Fault(fault)));
    }

    /// Starts to count a fault that comes again and again, in place of queueing it each time.
    pub fn count_repeats(&mut self) {
        self.repeats = Some(Repeats::default());
    }

    /// Queues what has been counted, and stops counting.
    pub fn report_repeats(&mut self) {
        if let Some(repeats) = self.repeats.take().filter(Repeats::has_surplus) {
            repeats.summaries().for_each(|fault| self.fault(fault));
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.queue.len()
    }

    /// Filters the events that came after the queue had `len` of them.
    pub fn retain_since(&mut self, len: usize, keep: impl FnMut(&mut Event) -> bool) {
        let mut recent = self.queue.split_off(len.min(self.len()));
        recent.retain_mut(keep);
        self.queue.append(&mut recent);
    }

    /// Starts or stops a journal of the events from now on.
    pub fn keep_journal(&mut self, on: bool) {
        (self.journal, self.copied) = (on.then(Vec::new), self.len());
    }

    /// Has the journal take the events that are queued already, too.
    pub fn journal_whole_queue(&mut self) {
        self.copied = 0;
    }

    pub fn journal_len(&self) -> usize {
        self.journal.as_ref().map_or(0, Vec::len)
    }

    pub fn take_journal(&mut self) -> Vec<Event> {
        self.update_journal();
        self.journal.as_mut().map(mem::take).unwrap_or_default()
    }

    /// Events are copied late, since a spawn that fails takes its events back.
    fn update_journal(&mut self) {
        if let Some(journal) = &mut self.journal {
            // Logs and faults may show what is private, and a replica announces its own resets.
            let is_public = |event: &&Event| {
                !matches!(
                    event,
                    Event::Log { .. } | Event::Fault(_) | Event::Reloaded { .. } | Event::Reset {}
                )
            };
            journal.extend(self.queue.iter().skip(self.copied).filter(is_public).cloned());
            self.copied = self.queue.len();
        }
    }

    #[inline]
    pub fn drain(&mut self) -> Events {
        if self.queue.is_empty() {
            return Events { queue: VecDeque::new(), home: None };
        }
        self.update_journal();
        (self.digest, self.digested, self.payload, self.copied) = (self.digest(), 0, 0, 0);
        let spare = mem::take(&mut *self.spare.lock().unwrap_or_else(PoisonError::into_inner));
        Events { queue: mem::replace(&mut self.queue, spare), home: Some(Arc::clone(&self.spare)) }
    }
}

pub(crate) fn log_event(event: &Event) {
    match event {
        Event::Fault(fault) => log::error!(target: "script_host", "{fault}"),
        Event::Log { level, message, .. } => {
            let message = crate::types::text::one_line(message);
            log::log!(target: "script_host::script", (*level).into(), "{message}");
        }
        _ => {}
    }
}

/// The events since the last drain, oldest first.
///
/// It does not borrow the host, so the game can call the host while it loops. Dropping it discards
/// the events that are left and gives its buffer back for reuse.
pub struct Events {
    queue: VecDeque<Event>,
    home: Option<Spare>,
}

impl Iterator for Events {
    type Item = Event;

    #[inline]
    fn next(&mut self) -> Option<Event> {
        self.queue.pop_front()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.queue.len(), Some(self.queue.len()))
    }
}

impl ExactSizeIterator for Events {}

impl std::iter::FusedIterator for Events {}

impl Drop for Events {
    #[inline]
    fn drop(&mut self) {
        if let Some(home) = &self.home {
            self.queue.clear();
            *home.lock().unwrap_or_else(PoisonError::into_inner) = mem::take(&mut self.queue);
        }
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.queue).finish()
    }
}
