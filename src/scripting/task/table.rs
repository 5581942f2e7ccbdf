//! The task table: each task's owner, what it waits for, and which is due next.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::clear::Clear;
use super::motion::{MoveTo, Tween};
use super::phase::PhaseState;
use crate::types::digest::Digest;
use crate::vm::RegistryRef;
use crate::world::{Owner, TimeQueue};
use crate::{EntityId, Name};

pub(crate) type TaskId = u64;

#[derive(Clone, Default)]
pub(crate) struct Tasks {
    pub all: FxHashMap<TaskId, Task>,
    pub by_owner: FxHashMap<Owner, OwnerTasks>,
    /// The owners that have tasks but are not entities, and so are not in the update order.
    pub(super) services: BTreeSet<Owner>,
    pub last_id: TaskId,
    /// The task that is running, and how many are running inside each other.
    pub running: Option<TaskId>,
    pub(super) depth: u32,
}

#[derive(Clone)]
pub(crate) struct Task {
    pub owner: Owner,
    pub parent: Option<TaskId>,
    pub children: BTreeSet<TaskId>,
    pub joiners: Vec<TaskId>,
    /// Whether it is a phase's function, or descends from one.
    pub in_phase: bool,
    pub thread: RegistryRef,
    pub forked_at: f64,
    /// Its own time, which is behind the clock by what its last wait overshot.
    pub time: f64,
    pub wait: Wait,
}

#[derive(Clone)]
pub(crate) enum Wait {
    Running,
    /// Until the time at which it is queued.
    Time,
    /// Until this tick.
    Tick(u64),
    Condition(RegistryRef),
    Message(Name),
    Join,
    MoveTo(MoveTo),
    Tween(Tween),
    Clear(Box<Clear>),
}

/// One owner's tasks.
#[derive(Clone, Default)]
pub(crate) struct OwnerTasks {
    pub members: BTreeSet<TaskId>,
    /// A task is queued once at most. An ended task's entry is dropped when it is due.
    pub queue: TimeQueue<TaskId>,
    /// The tasks that are in `wait_for_message`, by the message's name.
    pub awaiting: BTreeSet<(Name, TaskId)>,
    pub phase: PhaseState,
}

impl Tasks {
    /// Works out each task's children, and what each owner has. None if a task's id is not a free one.
    pub fn from_parts(
        all: Vec<(TaskId, Task)>,
        owners: Vec<(Owner, OwnerTasks)>,
        last_id: TaskId,
    ) -> Option<Self> {
        let mut tasks = Self { last_id, ..Self::default() };
        owners.into_iter().for_each(|(owner, owned)| *tasks.owned_by(owner) = owned);
        for (id, task) in all {
            let owned = tasks.owned_by(task.owner);
            owned.members.insert(id);
            if let Wait::Message(name) = &task.wait {
                owned.awaiting.insert((name.clone(), id));
            }
            // A parent is older than its children.
            let parent = task.parent.and_then(|parent| tasks.all.get_mut(&parent));
            parent.map(|parent| parent.children.insert(id));
            if id > last_id || tasks.all.insert(id, task).is_some() {
                return None;
            }
        }
        Some(tasks)
    }

    pub(super) fn owned_by(&mut self, owner: Owner) -> &mut OwnerTasks {
        self.by_owner.entry(owner).or_insert_with(|| {
            if owner.entity().is_none() {
                self.services.insert(owner);
            }
            OwnerTasks::default()
        })
    }

    /// True if a task forked by a callback is over two seconds old. `check` warns that a load
    /// would drop it.
    pub fn has_lasting_task(&self, owner: Owner, now: f64) -> bool {
        let members = self.by_owner.get(&owner).into_iter().flat_map(|owned| &owned.members);
        members.map(|id| &self.all[id]).any(|task| !task.in_phase && now - task.forked_at > 2.0)
    }

    /// The entities that a `move_to` is moving.
    pub fn moving_entities(&self) -> impl Iterator<Item = EntityId> {
        self.all.values().filter_map(|task| match &task.wait {
            Wait::MoveTo(moving) => Some(moving.entity),
            _ => None,
        })
    }

    /// For each owner that has tasks, a digest of what they wait for and until when.
    pub fn digests(&self) -> impl Iterator<Item = (Owner, u64)> {
        let owners = self.by_owner.iter().filter(|(_, owned)| !owned.members.is_empty());
        owners.map(|(&owner, owned)| {
            let due = owned.queue.times().filter(|(_, id)| self.all.contains_key(id));
            let waits = owned.members.iter().map(|id| match &self.all[id].wait {
                Wait::Tick(tick) => *tick,
                Wait::Message(name) => Digest::of(name),
                _ => 0,
            });
            let digest = Digest::default().with_set(due.map(|(due, _)| due)).with_set(waits);
            (owner, digest.with(owned.phase.next_wake()).0)
        })
    }

    pub fn count(&self, owner: Owner) -> usize {
        self.by_owner.get(&owner).map_or(0, |owned| owned.members.len())
    }

    pub(super) fn enqueue(&mut self, id: TaskId, due: f64) {
        let Some(owned) = self.all.get(&id).and_then(|task| self.by_owner.get_mut(&task.owner))
        else {
            return;
        };
        owned.queue.prune(owned.members.len(), |id| owned.members.contains(&id));
        owned.queue.push(due, id, ());
    }

    /// The owner's earliest task, if it is due by `limit`.
    pub(super) fn pop_due(&mut self, owner: Owner, limit: f64) -> Option<(TaskId, f64)> {
        self.by_owner.get_mut(&owner)?.queue.pop_due(limit).map(|(due, id, ())| (id, due))
    }

    /// When the owner next has something to do.
    pub fn next_wake(&self, owner: Owner) -> f64 {
        self.by_owner
            .get(&owner)
            .map_or(f64::INFINITY, |owned| owned.queue.next_time().min(owned.phase.next_wake()))
    }

    /// Moves everything that the owner is waiting for `delay` seconds later.
    pub(super) fn postpone(&mut self, owner: Owner, delay: f64) {
        let Some(owned) = self.by_owner.get_mut(&owner) else { return };
        owned.queue.postpone(delay);
        owned.phase.postpone(delay);
        for id in &owned.members {
            self.all.entry(*id).and_modify(|task| {
                task.time += delay;
                if let Wait::Clear(clear) = &mut task.wait {
                    clear.deadline += delay;
                }
            });
        }
    }
}
