//! Counts one VM's instructions and wall time against the limits.
//!
//! Scripts and native functions take what they use from the *fuel*, an integer in a Lua upvalue. It
//! is handed out a slice at a time, and the limits are looked at only when a slice is used up.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::raw::Fuel;
use crate::FaultKind;
use crate::types::limits::{Limits, exceeded, exceeded_by_loop};

/// Instructions between two looks at the clock.
const SLICE: u64 = 200;
/// Stands for no limit. It leaves space to count in an `i64`.
const ENDLESS: u64 = 1 << 61;
/// A string of this size is as slow to compare as a slice is to run.
pub(super) const SLOW_STRING: usize = 32 << 10;
/// What the host charges for making a call.
pub(super) const CALL_COST: u64 = 10;
/// A call and all that it sets off for other owners get this many budgets between them.
const BUDGETS_PER_CHAIN: u64 = 10;
/// What a call still gets once the tick's budget is spent, so that modest scripts outlive a hog.
const MIN_CALL_BUDGET: u64 = 2_000;

/// What scripts have used in this tick so far, in every VM.
#[derive(Clone, Copy, Default)]
pub(crate) struct TickUsage {
    pub instructions: u64,
    /// Nanoseconds from each call's first look at the clock to its end, so calls shorter than a slice count for nothing.
    nanos: u64,
}

/// The kind and text of the fault that ends a call.
pub(super) type KillReason = (FaultKind, String);

/// The caller's budget, set aside while another owner's code runs.
pub(super) struct SetAside(u64);

pub(super) struct Meter {
    pub limits: Arc<Limits>,
    pub fuel: Fuel,
    /// The instructions for one call, kept well below [`ENDLESS`].
    budget: u64,
    /// What the tick's count of instructions will be when the fuel is 0.
    slice_end: Cell<u64>,
    pub slice: Cell<u64>,
    /// The count past which the current owner is killed.
    deadline: Cell<u64>,
    /// The same for the outermost owner and everyone that it has called.
    chain_deadline: Cell<u64>,
    /// Whether the call began after the tick's budget was spent.
    is_tick_spent: Cell<bool>,
    /// When the outermost call last read the clock.
    clock_read: Cell<Option<Instant>>,
    nanos: Cell<u64>,
    nanos_deadline: Cell<u64>,
}

fn nanos(time: Duration) -> u64 {
    time.as_nanos().min(ENDLESS.into()) as u64
}

impl Meter {
    pub fn new(limits: Arc<Limits>) -> Self {
        Self {
            budget: limits.instructions.min(ENDLESS / 32),
            limits,
            fuel: Fuel::default(),
            slice_end: Cell::new(0),
            slice: Cell::new(SLICE),
            deadline: Cell::new(ENDLESS),
            chain_deadline: Cell::new(ENDLESS),
            is_tick_spent: Cell::new(false),
            clock_read: Cell::new(None),
            nanos: Cell::new(0),
            nanos_deadline: Cell::new(ENDLESS),
        }
    }

    #[inline]
    pub fn is_counting(&self) -> bool {
        self.budget != 0
    }

    /// Instructions run in this tick so far, in every VM.
    #[inline(always)]
    pub fn spent(&self) -> u64 {
        self.slice_end.get().wrapping_sub(self.fuel.get() as u64)
    }

    /// Sets the deadline, and starts a slice with `spent` as the count.
    #[inline(always)]
    fn restart(&self, spent: u64, deadline: u64) {
        let end =
            if deadline >= ENDLESS { ENDLESS } else { deadline.min(spent + self.slice.get()) };
        self.start_slice(spent, deadline, end);
    }

    #[inline(always)]
    fn start_slice(&self, spent: u64, deadline: u64, end: u64) {
        self.deadline.set(deadline);
        self.slice_end.set(end);
        self.fuel.set(end.wrapping_sub(spent) as i64);
    }

    /// Takes over the tick's counts from the VM that ran last.
    #[inline]
    pub fn set_tick_usage(&self, usage: TickUsage) {
        self.restart(usage.instructions, ENDLESS);
        self.nanos.set(usage.nanos);
    }

    #[inline]
    pub fn tick_usage(&self) -> TickUsage {
        TickUsage { instructions: self.spent(), nanos: self.nanos.get() }
    }

    /// More than one call's worth, so that one call which runs out of time cuts no other short.
    fn tick_time(&self) -> Duration {
        self.limits.callback_time.saturating_mul(3) / 2
    }

    /// Sets the limits for a call from the host, and tells whether they cover the call's own cost.
    #[inline(always)]
    pub fn begin(&self) -> bool {
        let (budget, spent) = (self.budget, self.spent());
        if budget == 0 {
            return true;
        }
        let is_tick_spent = spent >= self.limits.tick_instructions
            || (self.nanos.get() > 0 && self.nanos.get() >= nanos(self.tick_time()));
        let (own, chain) = match is_tick_spent {
            false => (budget, budget * BUDGETS_PER_CHAIN),
            true => self.reduced_budgets(),
        };
        self.is_tick_spent.set(is_tick_spent);
        self.chain_deadline.set(spent + chain);
        self.start_slice(
            spent + CALL_COST,
            spent + own,
            spent + own.min(CALL_COST + self.slice.get()),
        );
        own >= CALL_COST
    }

    /// The instructions for a call and for its chain, once the tick's budget is spent.
    #[cold]
    fn reduced_budgets(&self) -> (u64, u64) {
        match self.spent() / 2 < self.limits.tick_instructions
            && self.nanos.get() / 2 < nanos(self.tick_time())
        {
            true => (self.limits.instructions.min(MIN_CALL_BUDGET), MIN_CALL_BUDGET),
            false => (0, 0),
        }
    }

    /// Removes the limits, so that the host's own work between calls is never over budget.
    #[inline(always)]
    pub fn end(&self) {
        self.restart(self.spent(), ENDLESS);
        if let Some(since) = self.clock_read.get() {
            self.add_time(since);
        }
    }

    #[inline(never)]
    fn add_time(&self, since: Instant) {
        self.nanos.update(|sum| sum + nanos(since.elapsed()));
        self.clock_read.set(None);
    }

    /// Replaces the limits with a loose bound for the host's own work on `bytes` of a script's data.
    pub fn suspend_limits(&self, bytes: usize) {
        let bound = self.limits.tick_instructions.saturating_add(bytes as u64);
        self.restart(self.spent(), self.spent().saturating_add(bound));
        self.chain_deadline.set(ENDLESS);
        self.clock_read.set(Some(Instant::now()));
        self.nanos_deadline.set(ENDLESS);
        self.is_tick_spent.set(true);
    }

    pub fn widen(&self) {
        let deadline = self.limits.tick_instructions.min(ENDLESS / 2).max(self.deadline.get());
        if self.is_counting() {
            self.restart(self.spent(), deadline);
            self.chain_deadline.update(|chain| chain.max(deadline));
        }
    }

    /// Gives another owner a budget of its own.
    pub fn push_budget(&self) -> SetAside {
        let left = SetAside(self.deadline.get().saturating_sub(self.spent()));
        self.pop_budget(SetAside(self.limits.instructions));
        left
    }

    pub fn pop_budget(&self, SetAside(left): SetAside) {
        if self.is_counting() {
            let deadline = self.spent().saturating_add(left).min(self.chain_deadline.get());
            // The slice goes on, or a chain of short calls would never read the clock.
            self.start_slice(self.spent(), deadline, self.slice_end.get().min(deadline));
        }
    }

    /// Whether the outermost call must end too, and not only the owner that is running.
    pub fn chain_is_spent(&self) -> bool {
        self.is_out_of_time() || self.spent() > self.chain_deadline.get()
    }

    /// Takes fuel, and tells whether any is left. If none is, [`Self::refill`] is due.
    #[inline(always)]
    pub fn spend(&self, instructions: u64) -> bool {
        let fuel = self.fuel.get().wrapping_sub(instructions.min(1 << 40) as i64);
        self.fuel.set(fuel);
        fuel >= 0
    }

    /// Starts the next slice, unless the call has met a limit.
    pub fn refill(&self) -> Option<KillReason> {
        // The part of a refused charge that is beyond the deadline was never worked for.
        let (spent, deadline) = (self.spent(), self.deadline.get());
        self.restart(spent.min(deadline.saturating_add(1)), deadline);
        if spent > deadline { Some(self.budget_reason()) } else { self.check_time() }
    }

    /// Reads the clock more often from now on, in a VM that has a string of this size.
    pub fn note_slow_string(&self, bytes: usize) {
        self.slice.update(|slice| slice.min(SLICE * SLOW_STRING as u64 / bytes as u64).max(1));
        self.restart(self.spent(), self.deadline.get());
    }

    fn is_out_of_time(&self) -> bool {
        self.clock_read.get().is_some() && self.nanos.get() > self.nanos_deadline.get()
    }

    pub fn check_time(&self) -> Option<KillReason> {
        if !self.is_counting() {
            return None;
        }
        let now = Instant::now();
        match self.clock_read.replace(Some(now)) {
            Some(since) => self.nanos.update(|sum| sum + nanos(now - since)),
            None => {
                let share = if self.is_tick_spent.get() { 100 } else { 1 };
                self.nanos_deadline
                    .set(self.nanos.get() + nanos(self.limits.callback_time) / share);
            }
        }
        self.is_out_of_time().then(|| self.time_reason())
    }

    #[cold]
    fn budget_reason(&self) -> KillReason {
        let budget = self.limits.instructions;
        let message = if self.is_tick_spent.get() && self.nanos.get() >= nanos(self.tick_time()) {
            return self.time_reason();
        } else if self.is_tick_spent.get() {
            let what = "instructions in one tick for the whole host";
            exceeded(self.limits.tick_instructions, what, "max_tick_instructions")
        } else if self.spent() > self.chain_deadline.get() {
            let what = "instructions for one call and all that it sets off";
            exceeded(budget.saturating_mul(BUDGETS_PER_CHAIN), what, "max_instructions")
        } else {
            exceeded_by_loop(budget, "instructions in one call", "max_instructions")
        };
        (FaultKind::Budget, message)
    }

    #[cold]
    fn time_reason(&self) -> KillReason {
        self.limits.timeouts.0.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let (limit, what) = match self.is_tick_spent.get() {
            true => (self.tick_time(), "in one tick for the whole host"),
            false => (self.limits.callback_time, "in one call"),
        };
        (FaultKind::Budget, exceeded(format!("{limit:?}"), what, "max_callback_time"))
    }
}
