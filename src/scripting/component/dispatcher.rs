//! The order in which timers, watches and deferred events run, across all VMs.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::subscription::{SubscriptionId, Subscriptions, Trigger};
use crate::EntityId;
use crate::world::{TimeQueue, VmId};

/// An index of the subscriptions and deferred events that the VMs hold.
#[derive(Clone, Default)]
pub(crate) struct Dispatcher {
    pub last_id: SubscriptionId,
    vms: FxHashMap<SubscriptionId, VmId>,
    /// Timers by due time. An ended timer's entry is dropped when it is due.
    pub(super) timers: TimeQueue<SubscriptionId>,
    pub(super) watches: BTreeSet<(EntityId, SubscriptionId)>,
    /// The listeners and watches on each entity.
    followers: BTreeSet<(EntityId, SubscriptionId)>,
    /// Subscriptions to an entity that another VM has removed. They end in the next tick.
    pub orphans: Vec<SubscriptionId>,
    /// The VM of each deferred event, by its number.
    pub(super) deferred: BTreeMap<u64, VmId>,
    pub(super) last_deferred: u64,
}

impl Dispatcher {
    /// How many subscriptions there are.
    pub fn len(&self) -> usize {
        self.vms.len()
    }

    /// When each timer is due, in no particular order.
    pub fn timer_times(&self) -> impl Iterator<Item = f64> {
        self.timers.times().filter(|(_, id)| self.vms.contains_key(id)).map(|(due, _)| due)
    }

    pub fn deferred_len(&self) -> usize {
        self.deferred.len()
    }

    pub fn vm_of(&self, id: SubscriptionId) -> Option<VmId> {
        self.vms.get(&id).copied()
    }

    pub(super) fn insert(&mut self, id: SubscriptionId, vm: VmId, trigger: &Trigger) {
        match *trigger {
            Trigger::Event { .. } => {}
            Trigger::Watch { entity, .. } => _ = self.watches.insert((entity, id)),
            Trigger::Timer { due, .. } => {
                self.timers.prune(self.vms.len(), |id| self.vms.contains_key(&id));
                self.timers.push(due, id, ());
            }
        }
        self.followers.extend(trigger.entity().map(|entity| (entity, id)));
        self.vms.insert(id, vm);
    }

    pub(super) fn remove(&mut self, id: SubscriptionId, trigger: &Trigger) {
        if let Some(entity) = trigger.entity() {
            self.watches.remove(&(entity, id));
            self.followers.remove(&(entity, id));
        }
        self.vms.remove(&id);
    }

    /// The listeners and watches on an entity.
    pub fn following(&self, entity: EntityId) -> impl Iterator<Item = SubscriptionId> {
        self.followers.range((entity, 0)..=(entity, u64::MAX)).map(|&(_, id)| id)
    }

    /// Marks as orphans the listeners and watches that other VMs have on a removed entity.
    pub fn orphan_followers(&mut self, entity: EntityId) {
        if !self.followers.is_empty() {
            self.orphans.extend(Vec::from_iter(self.following(entity)));
        }
    }

    /// Removes a dropped VM's subscriptions and deferred events from the index.
    pub fn forget(&mut self, subscriptions: &Subscriptions) {
        subscriptions.all.iter().for_each(|(&id, found)| self.remove(id, &found.trigger));
        subscriptions.deferred.keys().for_each(|number| _ = self.deferred.remove(number));
    }
}
