//! Counts one VM's memory against the limits.

use std::cell::Cell;

use super::meter::KillReason;
use crate::FaultKind;
use crate::types::limits::{Limits, exceeded};

/// The memory that a VM may use however full the host is, so that modest scripts outlive a hog.
const MIN_MEMORY: usize = 128 << 10;
/// A VM counts for at least one part in this many of what it holds from the system, gaps included.
const MAX_SPREAD: usize = 3;
/// Full collections that one call may force before it counts as out of memory.
const COLLECTIONS_PER_CALL: u32 = 4;
/// A collection is futile if it leaves less than one part in this many of the limit free.
const SPARE_FRACTION: usize = 256;
/// Futile collections that a VM may force in one tick. The first may have been held up by the
/// culprit's own locals.
const FUTILE_COLLECTIONS: u32 = 2;
/// For this many ticks afterwards it takes no new entity, each of which would cost a collection.
const TICKS_FULL: u64 = 60;

#[derive(Clone, Default)]
pub(super) struct Memory {
    is_group: bool,
    /// The bytes of Lua's blocks.
    pub allocated: Cell<usize>,
    /// What the chunks that hold them count for.
    least_used: Cell<usize>,
    /// The VM's own limit, or less if the host is nearly full.
    pub limit: Cell<usize>,
    /// An allocation has passed the limit since the last [`Self::check`].
    pub is_overdrawn: Cell<bool>,
    /// Full collections in this call.
    pub collections: Cell<u32>,
    /// Futile collections in a row, and the tick that they were in.
    futile: Cell<(u32, u64)>,
    tick: Cell<u64>,
}

impl Memory {
    pub fn new(is_group: bool, allocated: usize) -> Self {
        Self { is_group, allocated: allocated.into(), limit: usize::MAX.into(), ..Self::default() }
    }

    /// Takes back the counts of a clone.
    pub fn restore(&self, saved: &Self) {
        self.allocated.set(saved.allocated.get());
        self.least_used.set(saved.least_used.get());
        self.is_overdrawn.set(saved.is_overdrawn.get());
        self.collections.set(saved.collections.get());
        self.futile.set(saved.futile.get());
    }

    /// Notes the bytes of the chunks that hold Lua's blocks, and tells whether they count for more now.
    #[inline(always)]
    pub fn set_footprint(&self, bytes: usize) -> bool {
        self.least_used.replace(bytes / MAX_SPREAD) < bytes / MAX_SPREAD
    }

    #[inline(always)]
    pub fn used(&self) -> usize {
        self.allocated.get().max(self.least_used.get())
    }

    #[inline(always)]
    pub fn own_limit(&self, limits: &Limits) -> usize {
        if self.is_group { limits.group_memory } else { limits.memory }
    }

    /// Sets the limit for a visit to the VM. `others` is what the other VMs use.
    #[inline(always)]
    pub fn begin_visit(&self, limits: &Limits, tick: u64, others: usize) {
        let (own, available) = (self.own_limit(limits), limits.total_memory.saturating_sub(others));
        self.limit.set(own);
        if available < own {
            self.lower_limit(available);
        }
        self.tick.set(tick);
    }

    #[cold]
    fn lower_limit(&self, available: usize) {
        self.limit.update(|own| own.min(available.max(self.allocated.get()).max(MIN_MEMORY)));
    }

    /// Whether collecting has lately been futile.
    pub fn is_full(&self) -> bool {
        let (count, tick) = self.futile.get();
        count >= FUTILE_COLLECTIONS && self.tick.get() < tick + TICKS_FULL
    }

    /// Deals with an allocation that passed the limit, with `collect` if that can help.
    pub fn check(&self, limits: &Limits, collect: impl FnOnce()) -> Option<KillReason> {
        let limit = self.limit.get();
        if !self.is_overdrawn.replace(false) || self.used() <= limit {
            return None;
        }
        let (count, tick) = self.futile.get();
        let futile = if tick == self.tick.get() { count } else { 0 };
        if self.collections.get() < COLLECTIONS_PER_CALL && futile < FUTILE_COLLECTIONS {
            self.collections.update(|count| count + 1);
            collect();
            self.is_overdrawn.set(false);
            let is_futile = self.used() > limit - limit / SPARE_FRACTION;
            self.futile.set((if is_futile { futile + 1 } else { 0 }, self.tick.get()));
        }
        (self.used() > limit).then(|| self.reason(limits))
    }

    #[cold]
    pub fn reason(&self, limits: &Limits) -> KillReason {
        let message = match self.own_limit(limits) {
            own if self.limit.get() < own => {
                let what = "bytes of Lua memory for the whole host";
                exceeded(limits.total_memory, what, "max_total_memory")
            }
            own if self.is_group => exceeded(own, "bytes of memory in one VM", "max_group_memory"),
            own => exceeded(own, "bytes of memory in one VM", "max_memory"),
        };
        (FaultKind::Memory, message)
    }
}
