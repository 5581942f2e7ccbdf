//! The state of the programs that sleep beside bullets.

use super::Bullets;
use super::code::Address;
use super::lists::{List, Lists};
use super::number::Args;
use super::ramp::Ramp;

#[derive(Clone, Copy)]
pub(super) struct Thread {
    /// Its program's place in the library.
    pub slot: usize,
    /// None once it has run its last op.
    pub next: Option<Address>,
    /// The step at which it goes on. It keeps fractions, so that short waits add up rightly.
    pub clock: f64,
    pub args: Args,
    pub previous: Previous,
    /// The innermost first.
    pub frames: List<Frame>,
    pub depth: u32,
    pub ramps: List<Ramp>,
}

/// The direction and speed of a thread's last shot.
#[derive(Clone, Copy, Default)]
pub(super) struct Previous {
    pub direction: Option<f64>,
    pub speed: Option<f64>,
}

/// A loop or a call in progress.
#[derive(Clone, Copy)]
pub(super) enum Frame {
    Loop { rounds_left: u64 },
    Call { back_to: Address, args: Args },
}

#[derive(Clone, Default)]
pub(super) struct Threads {
    pub all: Lists<Thread>,
    pub frames: Lists<Frame>,
    pub ramps: Lists<Ramp>,
}

impl Threads {
    /// How many threads, loops and calls there are.
    pub fn len(&self) -> usize {
        self.all.len() + self.frames.len()
    }
}

impl Bullets {
    /// Gives a bullet that has no threads those of a kind, to start in the next step.
    #[inline]
    pub(super) fn start_threads(&mut self, row: usize, kind: super::KindIndex, args: &Args) {
        let (slot, starts) = (kind.slot(), &self.library.kind(kind).threads);
        let thread = |&start| Thread {
            slot,
            next: Some(start),
            clock: (self.steps + 1) as f64,
            args: *args,
            previous: Previous::default(),
            frames: List::EMPTY,
            depth: 0,
            ramps: List::EMPTY,
        };
        self.rows.records[row].threads = self.threads.all.collect(starts.iter().map(thread));
        (0..starts.len()).for_each(|_| self.library.hold(slot));
    }

    #[inline]
    pub(super) fn end_threads(&mut self, row: usize) {
        while let Some(mut thread) = self.threads.all.pop(&mut self.rows.records[row].threads) {
            while self.threads.frames.pop(&mut thread.frames).is_some() {}
            while self.threads.ramps.pop(&mut thread.ramps).is_some() {}
            self.library.release(thread.slot);
        }
    }
}
