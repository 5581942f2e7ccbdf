//! Counts one VM's instructions, time and memory, and says which limit a call has passed.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::types::limits::{Limits, exceeded, exceeded_by_loop};
use crate::{Fault, FaultKind};

/// Instructions between two firings of the count hook.
pub(super) const PERIOD: u64 = 100;
/// A string of this size is as slow to compare as a period is to run. A VM with larger ones gets a
/// shorter period, so that the clock is still read often enough.
const SLOW_STRING: usize = 64 << 10;
/// What the host charges for making a call.
pub(super) const CALL_COST: u64 = 10;
/// Copying this many bytes into a new string costs one instruction.
const BYTES_PER_INSTRUCTION: usize = 1024;
/// A call and all that it sets off for other owners get this many budgets between them.
const BUDGETS_PER_CHAIN: u64 = 10;
/// What a call still gets once the tick's budget is spent, so that one costly script does not get
/// the cheap ones killed.
const MIN_CALL_BUDGET: u64 = 2_000;
/// The memory that a VM may use however full the host is, for the same reason.
const MIN_MEMORY: usize = 128 << 10;
/// Full collections that one call may force before it counts as out of memory.
const COLLECTIONS_PER_CALL: u32 = 4;
/// A collection is futile if it leaves less than one part in this many of the limit free.
const SPARE_FRACTION: usize = 256;
/// Futile collections that a VM may force in one tick. The first may have been held up by the
/// culprit's own locals.
const FUTILE_COLLECTIONS: u32 = 2;
/// After its futile collections, a VM takes no new entity for this many ticks, since each would
/// cost another collection.
const TICKS_FULL: u64 = 60;

/// What the host as a whole has left when a VM is entered.
#[derive(Clone, Copy)]
pub(crate) struct HostBudget {
    pub tick: u64,
    pub tick_usage: TickUsage,
    pub memory_free: usize,
}

/// What scripts have used in this tick so far, in every VM.
#[derive(Clone, Copy, Default)]
pub(crate) struct TickUsage {
    pub instructions: u64,
    /// Only the time between firings of the hook, so short calls count for nothing.
    pub time: Duration,
}

/// The kind and text of the fault that ends a call.
pub(super) type KillReason = (FaultKind, String);

pub(super) struct Meter {
    pub is_profiling: bool,
    budget: u64,
    tick_budget: u64,
    total_memory: usize,
    own_memory: usize,
    memory_setter: &'static str,
    callback_time: Duration,
    /// The wall time for a tick. It is more than one call's, so that a single call that times out
    /// does not reduce the budgets of the others.
    tick_time: Duration,

    /// Instructions run in this tick so far, in every VM.
    pub spent: Cell<u64>,
    /// The value of `spent` past which the current owner is killed.
    deadline: Cell<u64>,
    /// The same for the outermost owner and everyone that it has called.
    chain_deadline: Cell<u64>,
    is_tick_spent: Cell<bool>,
    /// When the outermost call last read the clock. Short calls never do.
    clock_read: Cell<Option<Instant>>,
    /// Like `spent` and `deadline`, for wall time.
    time_spent: Cell<Duration>,
    time_deadline: Cell<Duration>,
    pub period: Cell<u64>,
    timed_out: Cell<bool>,

    pub used: Cell<usize>,
    limit: Cell<usize>,
    overdrawn: Cell<bool>,
    collections: Cell<u32>,
    tick: Cell<u64>,
    /// Futile collections in a row, in this tick.
    futile_collections: Cell<u32>,
    full_until: Cell<u64>,

    /// True if the call may have passed a limit, which must be checked before Lua goes on.
    pub alert: Cell<bool>,
    pub killed: Cell<bool>,
    pub kill_fault: Cell<Option<Box<Fault>>>,
}

/// What to do about an allocation.
pub(super) enum Growth {
    Granted,
    /// Granted, but the limits must be checked before the next instruction.
    Overdrawn,
    Refused,
}

/// The caller's budget, set aside while another owner's code runs.
pub(super) struct SetAside(u64);

impl Meter {
    pub fn new(limits: &Limits, is_group: bool, used: usize) -> Self {
        let (own_memory, memory_setter) = match is_group {
            true => (limits.group_memory, "max_group_memory"),
            false => (limits.memory, "max_memory"),
        };
        Self {
            is_profiling: limits.profile,
            budget: limits.instructions,
            tick_budget: limits.tick_instructions,
            total_memory: limits.total_memory,
            own_memory,
            memory_setter,
            callback_time: limits.callback_time,
            tick_time: limits.callback_time.saturating_mul(3) / 2,
            spent: Cell::new(0),
            deadline: Cell::new(u64::MAX),
            chain_deadline: Cell::new(u64::MAX),
            is_tick_spent: Cell::new(false),
            clock_read: Cell::new(None),
            time_spent: Cell::default(),
            time_deadline: Cell::new(Duration::MAX),
            period: Cell::new(PERIOD),
            timed_out: Cell::new(false),
            used: Cell::new(used),
            limit: Cell::new(own_memory),
            overdrawn: Cell::new(false),
            collections: Cell::new(0),
            tick: Cell::new(0),
            futile_collections: Cell::new(0),
            full_until: Cell::new(0),
            alert: Cell::new(false),
            killed: Cell::new(false),
            kill_fault: Cell::new(None),
        }
    }

    #[inline]
    pub fn is_counting(&self) -> bool {
        self.budget != 0
    }

    #[inline]
    pub fn admit(&self, budget: HostBudget) {
        self.spent.set(budget.tick_usage.instructions);
        self.time_spent.set(budget.tick_usage.time);
        let available = self.used.get().saturating_add(budget.memory_free);
        self.limit.set(self.own_memory.min(available.max(MIN_MEMORY)));
        if self.tick.replace(budget.tick) != budget.tick {
            self.futile_collections.set(0);
        }
    }

    /// Sets the instruction and time limits for a call from the host.
    #[inline]
    pub fn begin(&self) {
        self.collections.set(0);
        if !self.is_counting() {
            return;
        }
        let (spent, time) = (self.spent.get(), self.time_spent.get());
        let is_tick_spent = spent >= self.tick_budget || time >= self.tick_time;
        let (own, chain) = match is_tick_spent {
            false => (self.budget, self.budget.saturating_mul(BUDGETS_PER_CHAIN)),
            true => self.reduced_budgets(),
        };
        self.is_tick_spent.set(is_tick_spent);
        self.deadline.set(spent.saturating_add(own));
        self.chain_deadline.set(spent.saturating_add(chain));
        self.clock_read.set(None);
        // Calls too short to fire the hook must add up too.
        if !self.spend(CALL_COST) {
            self.alert.set(true);
        }
    }

    /// The instructions for a call and for its chain, once the tick's budget is spent.
    #[cold]
    fn reduced_budgets(&self) -> (u64, u64) {
        match self.spent.get() / 2 < self.tick_budget && self.time_spent.get() / 2 < self.tick_time
        {
            true => (self.budget.min(MIN_CALL_BUDGET), MIN_CALL_BUDGET),
            false => (0, 0),
        }
    }

    #[inline]
    pub fn tick_usage(&self) -> TickUsage {
        TickUsage { instructions: self.spent.get(), time: self.time_spent.get() }
    }

    /// Removes the instruction limit, so that the host's own work between calls is never over
    /// budget.
    #[inline]
    pub fn end(&self) {
        self.deadline.set(u64::MAX);
    }

    /// Lifts the limits for the host's own work, and gives what [`Self::restore_limits`] restores. That work
    /// still has a bound, in proportion to the VM's size, since a script chooses its shape.
    pub fn suspend_limits(&self) -> (u64, usize) {
        let bound = self.tick_budget.saturating_add(self.used.get() as u64);
        self.deadline.set(self.spent.get().saturating_add(bound));
        self.chain_deadline.set(u64::MAX);
        self.clock_read.set(Some(Instant::now()));
        self.time_deadline.set(Duration::MAX);
        self.is_tick_spent.set(true);
        (self.spent.get(), self.limit.replace(usize::MAX))
    }

    pub fn restore_limits(&self, (spent, limit): (u64, usize)) {
        self.spent.set(spent);
        self.limit.set(limit);
    }

    pub fn push_budget(&self) -> SetAside {
        let left = SetAside(self.deadline.get().saturating_sub(self.spent.get()));
        self.allow(self.budget);
        left
    }

    pub fn pop_budget(&self, left: SetAside) {
        self.allow(left.0);
    }

    fn allow(&self, instructions: u64) {
        if self.is_counting() {
            let deadline = self.spent.get().saturating_add(instructions);
            self.deadline.set(deadline.min(self.chain_deadline.get()));
        }
    }

    /// Whether the outermost call must end too, and not only the owner that is running.
    pub fn chain_is_spent(&self) -> bool {
        self.timed_out.get() || self.spent.get() > self.chain_deadline.get()
    }

    /// Counts instructions, and tells whether the budget still covers them.
    #[inline]
    pub fn spend(&self, instructions: u64) -> bool {
        let spent = self.spent.get().saturating_add(instructions);
        self.spent.set(spent);
        spent <= self.deadline.get()
    }

    /// Uncounts the part of a refused charge that is over the budget, since that work is not done.
    pub fn forgive_excess(&self) {
        self.spent.set(self.spent.get().min(self.deadline.get().saturating_add(1)));
    }

    pub fn budget_reason(&self) -> KillReason {
        let message = if self.is_tick_spent.get() && self.time_spent.get() >= self.tick_time {
            return self.time_reason();
        } else if self.is_tick_spent.get() {
            let what = "instructions in one tick for the whole host";
            exceeded(self.tick_budget, what, "max_tick_instructions")
        } else if self.spent.get() > self.chain_deadline.get() {
            let what = "instructions for one call and all that it sets off";
            exceeded(self.budget.saturating_mul(BUDGETS_PER_CHAIN), what, "max_instructions")
        } else {
            exceeded_by_loop(self.budget, "instructions in one call", "max_instructions")
        };
        (FaultKind::Budget, message)
    }

    pub fn check_time(&self) -> Option<KillReason> {
        let now = Instant::now();
        let since = self.clock_read.replace(Some(now)).unwrap_or_else(|| {
            let patience = self.callback_time / if self.is_tick_spent.get() { 100 } else { 1 };
            self.time_deadline.set(self.time_spent.get().saturating_add(patience));
            now
        });
        self.time_spent.update(|time| time + (now - since));
        (self.time_spent.get() > self.time_deadline.get()).then(|| {
            self.timed_out.set(true);
            self.time_reason()
        })
    }

    fn time_reason(&self) -> KillReason {
        let (limit, what) = match self.is_tick_spent.get() {
            true => (self.tick_time, "in one tick for the whole host"),
            false => (self.callback_time, "in one call"),
        };
        (FaultKind::Budget, exceeded(format!("{limit:?}"), what, "max_callback_time"))
    }

    /// Judges a request for more memory.
    ///
    /// A request that passes the limit is granted, up to the limit again, because only the hook
    /// can collect garbage and then end the call.
    #[inline]
    pub fn grow(&self, bytes: usize, is_string: bool, may_refuse: bool) -> Growth {
        let wanted = self.used.get().saturating_add(bytes);
        let limit = self.limit.get();
        let affordable = !is_string || self.spend((bytes / BYTES_PER_INSTRUCTION) as u64);
        let is_slow = is_string && bytes > SLOW_STRING;
        if wanted <= limit && affordable && !is_slow {
            return Growth::Granted;
        }
        if is_slow {
            // Never 1, which marks a thread that was killed.
            self.period
                .update(|period| period.min(PERIOD * SLOW_STRING as u64 / bytes as u64).max(2));
        }
        if may_refuse && wanted / 2 > limit {
            return Growth::Refused;
        }
        self.overdrawn.set(self.overdrawn.get() || wanted > limit);
        self.alert.set(true);
        Growth::Overdrawn
    }

    /// Whether a block this large could ever fit.
    pub fn could_hold(&self, bytes: usize) -> bool {
        bytes <= self.limit.get()
    }

    /// True if recent collections freed almost nothing, so the VM takes no new entity.
    pub fn is_full(&self) -> bool {
        self.tick.get() < self.full_until.get()
    }

    /// If the VM is over its memory limit, calls `collect` if that can help, and gives the reason
    /// to kill the call if it is still over.
    pub fn check_memory(&self, collect: impl FnOnce()) -> Option<KillReason> {
        let is_over = || self.used.get() > self.limit.get();
        if !self.overdrawn.replace(false) || !is_over() {
            return None;
        }
        if self.collections.get() < COLLECTIONS_PER_CALL
            && self.futile_collections.get() < FUTILE_COLLECTIONS
        {
            self.collections.update(|count| count + 1);
            collect();
            self.overdrawn.set(false);
            let is_futile = self.used.get() > self.limit.get() - self.limit.get() / SPARE_FRACTION;
            self.futile_collections.update(|count| if is_futile { count + 1 } else { 0 });
            let is_full = self.futile_collections.get() == FUTILE_COLLECTIONS;
            self.full_until.set(if is_full { self.tick.get() + TICKS_FULL } else { 0 });
        }
        is_over().then(|| self.memory_reason())
    }

    pub fn memory_reason(&self) -> KillReason {
        let message = if self.limit.get() < self.own_memory {
            let what = "bytes of Lua memory for the whole host";
            exceeded(self.total_memory, what, "max_total_memory")
        } else {
            exceeded(self.own_memory, "bytes of memory in one VM", self.memory_setter)
        };
        (FaultKind::Memory, message)
    }

    /// Lifts a kill, once the call that it was meant for has ended.
    pub fn revive(&self) {
        self.killed.set(false);
        self.timed_out.set(false);
        self.kill_fault.set(None);
        self.overdrawn.set(false);
        self.alert.set(false);
    }
}
