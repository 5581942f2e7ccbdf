//! Which scripted entities run in a tick, and in what order.

use std::ops::Range;

use crate::EntityId;
use crate::world::{Entities, VmId};

/// The scripted entities of all VMs in spawn order, each with the time from which it needs to run.
#[derive(Clone, Default)]
pub(crate) struct UpdateOrder {
    /// Wake times by world slot, kept here so that skipping an entity reads none of its state.
    wake: Vec<f64>,
    /// The id and world slot of each that has ever needed to run. [`Self::tidy`] sorts them.
    order: Vec<(EntityId, u32)>,
    departed: usize,
    is_unsorted: bool,
    /// The VMs in which a script has defined `update` since the last tick, after it had loaded.
    pub gained_update: Vec<VmId>,
}

impl UpdateOrder {
    pub fn add(&mut self, id: EntityId, record: usize) {
        self.is_unsorted |= self.order.last().is_some_and(|&(last, _)| last > id);
        self.order.push((id, record as u32));
        self.wake.resize(self.wake.len().max(record + 1), f64::INFINITY);
    }

    /// Sets when an entity that has been added next needs to run.
    pub fn set_wake(&mut self, record: usize, time: f64) {
        self.wake[record] = time;
    }

    pub fn remove(&mut self, record: usize) {
        self.wake[record] = f64::INFINITY;
        self.departed += 1;
    }

    /// Prunes and sorts the order before a tick, and gives the range of its indices.
    pub fn tidy(&mut self, entities: &Entities) -> Range<usize> {
        if self.departed * 2 > self.order.len() {
            self.order.retain(|&(id, record)| entities.at(record as usize, id).is_some());
            self.departed = 0;
        }
        if std::mem::take(&mut self.is_unsorted) {
            self.order.sort_unstable();
        }
        0..self.order.len()
    }

    /// Moves the start of `places` to the next entity that is due by `due_by`, and gives its VM and
    /// its slot there.
    #[inline]
    pub fn next_due(
        &mut self,
        entities: &Entities,
        places: &mut Range<usize>,
        due_by: f64,
    ) -> Option<(VmId, u32)> {
        if places.end < self.order.len() {
            self.admit_newcomers(places);
        }
        for &(id, record) in &self.order[places.clone()] {
            if self.wake[record as usize] <= due_by
                && let Some(record) = entities.at(record as usize, id)
                && record.is_active()
            {
                return record.place;
            }
            places.start += 1;
        }
        None
    }

    /// Puts those that have been added during a tick in their places. Whether one runs in this tick must
    /// not depend on whether it has run before, which a save does not hold.
    #[cold]
    fn admit_newcomers(&mut self, places: &mut Range<usize>) {
        let passed = self.order[..places.start].last().copied();
        self.order.sort();
        *places = self.order.partition_point(|&entry| Some(entry) <= passed)..self.order.len();
    }
}
