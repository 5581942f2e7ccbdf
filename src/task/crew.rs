//! The books on tasks: who owns each, what it waits for, and which is next.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use rustc_hash::{FxHashMap, FxHashSet};

use super::motion::{Glide, Tween};
use super::phase::PhaseState;
use crate::vm::Handle;
use crate::world::{Moment, Owner};
use crate::{EntityId, Name};

pub(super) type TaskId = u64;

#[derive(Default)]
pub(crate) struct Tasks {
    pub(super) all: FxHashMap<TaskId, Task>,
    pub(super) crews: FxHashMap<Owner, Crew>,
    /// The owners that have a crew but are not entities, and so get no turn.
    pub(super) services: BTreeSet<Owner>,
    pub(super) last_id: TaskId,
    /// The task that is running, and how many are running inside each other.
    pub running: Option<TaskId>,
    pub(super) depth: u32,
    /// Whether this tick's movement is still to come.
    pub before_movement: bool,
}

pub(super) struct Task {
    pub owner: Owner,
    pub parent: Option<TaskId>,
    pub children: BTreeSet<TaskId>,
    pub joiners: Vec<TaskId>,
    /// Whether it is a phase's function, or descends from one.
    pub in_phase: bool,
    pub thread: Handle,
    pub forked_at: f64,
    /// The time that it has reached.
    pub time: f64,
    pub wait: Wait,
}

pub(super) enum Wait {
    Running,
    /// Until the time at which it is queued.
    Time,
    /// Until this tick.
    Tick(u64),
    Condition(Handle),
    Message(Name),
    Join,
    Glide(Glide),
    Tween(Tween),
}

/// One owner's tasks.
pub(super) struct Crew {
    pub realm: usize,
    pub members: BTreeSet<TaskId>,
    /// A task is queued once at most. Those that have ended are dropped as they come up.
    queue: BinaryHeap<Reverse<(Moment, TaskId)>>,
    /// The tasks that are in `wait_for_message`, by the message's name.
    pub awaiting: BTreeSet<(Name, TaskId)>,
    pub phase: PhaseState,
}

impl Tasks {
    pub(super) fn crew(&mut self, owner: Owner, realm: usize) -> &mut Crew {
        self.crews.entry(owner).or_insert_with(|| {
            if owner.entity().is_none() {
                self.services.insert(owner);
            }
            Crew {
                realm,
                members: BTreeSet::new(),
                queue: BinaryHeap::new(),
                awaiting: BTreeSet::new(),
                phase: PhaseState::default(),
            }
        })
    }

    /// Whether a callback's task has been running for long, as an emitter does and a flash does not.
    pub fn has_lasting_task(&self, owner: Owner, now: f64) -> bool {
        let members = self.crews.get(&owner).into_iter().flat_map(|crew| &crew.members);
        members.map(|id| &self.all[id]).any(|task| !task.in_phase && now - task.forked_at > 2.0)
    }

    /// The entities that a `move_to` is moving.
    pub fn gliding(&self) -> FxHashSet<EntityId> {
        let glides = self.all.values().filter_map(|task| match &task.wait {
            Wait::Glide(glide) => Some(glide.entity),
            _ => None,
        });
        glides.collect()
    }

    pub fn count(&self, owner: Owner) -> usize {
        self.crews.get(&owner).map_or(0, |crew| crew.members.len())
    }

    pub(super) fn enqueue(&mut self, id: TaskId, due: f64) {
        let Some(crew) = self.all.get(&id).and_then(|task| self.crews.get_mut(&task.owner)) else {
            return;
        };
        if crew.queue.len() > 2 * crew.members.len() + 16 {
            crew.queue.retain(|Reverse((_, id))| crew.members.contains(id));
        }
        crew.queue.push(Reverse((Moment::at(due), id)));
    }

    /// The owner's earliest task, if it is due by `limit`.
    pub(super) fn pop_due(&mut self, owner: Owner, limit: f64) -> Option<(TaskId, f64)> {
        let queue = &mut self.crews.get_mut(&owner)?.queue;
        queue.peek().filter(|Reverse((due, _))| due.seconds() <= limit)?;
        queue.pop().map(|Reverse((due, id))| (id, due.seconds()))
    }

    /// When the owner next has something to do.
    pub(super) fn next_wake(&self, owner: Owner) -> f64 {
        self.crews.get(&owner).map_or(f64::INFINITY, |crew| {
            let task = crew.queue.peek().map_or(f64::INFINITY, |Reverse((due, _))| due.seconds());
            task.min(crew.phase.next_wake())
        })
    }

    /// Moves everything that the owner is waiting for `delay` seconds later.
    pub(super) fn postpone(&mut self, owner: Owner, delay: f64) {
        let Some(crew) = self.crews.get_mut(&owner) else {
            return;
        };
        let later = |Reverse((due, id)): Reverse<(Moment, _)>| {
            Reverse((Moment::at(due.seconds() + delay), id))
        };
        crew.queue = std::mem::take(&mut crew.queue).into_iter().map(later).collect();
        crew.phase.postpone(delay);
        for id in &crew.members {
            self.all.entry(*id).and_modify(|task| task.time += delay);
        }
    }
}
