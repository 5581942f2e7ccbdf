//! The stages that are running, and how far each has come.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Owner, VmId};
use crate::{EntityId, Fault, FrameId, Json, Name, StageId};

#[derive(Clone, Default)]
pub(crate) struct Stages {
    pub all: BTreeMap<StageId, Stage>,
    pub started: u64,
}

#[derive(Clone)]
pub(crate) struct Stage {
    pub path: Name,
    pub params: Json,
    pub seed: u64,
    /// None after a fault that left it without one.
    pub vm: Option<VmId>,
    /// The task that runs its function `stage`.
    pub task: u64,
    /// What has suspended it.
    pub fault: Option<Arc<Fault>>,
    pub progress: Arc<Progress>,
}

impl Stage {
    pub fn owner(&self) -> Owner {
        Owner::Service(self.seed)
    }
}

/// The steps that a stage has taken. A step is a call that waits, or that has an effect outside the stage.
#[derive(Clone, Default)]
pub(crate) struct Progress {
    /// By the id of the task.
    pub tracks: BTreeMap<u64, Track>,
    /// A digest of each line of each file that has a step, by which the steps are found after an edit.
    pub files: BTreeMap<Name, Arc<[u32]>>,
}

/// One task's steps.
#[derive(Clone, Default)]
pub(crate) struct Track {
    pub sites: BTreeMap<CallSite, Calls>,
    /// Where it took its latest, apart from any that gave [`StepResult::Nothing`].
    pub last: Option<CallSite>,
    /// The task's time as that began, while it is waiting there.
    pub waiting_since: Option<f64>,
    pub has_ended: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CallSite {
    /// The file and twice the line of each call on the stack, outermost first. A line that an edit has removed
    /// is an odd number, between its neighbours.
    pub lines: Vec<(Name, u32)>,
    pub function: Name,
}

#[derive(Clone, Default)]
pub(crate) struct Calls {
    pub count: u64,
    /// By the ordinal of the call. One that is about something which has gone may be dropped.
    pub results: BTreeMap<u64, StepResult>,
    /// For a wait: ordinals, and when those calls were due to end. It has the first few and the latest.
    pub due_times: Vec<(u64, f64)>,
}

impl Calls {
    const MAX_DUE_TIMES: usize = 64;

    pub fn note_due_time(&mut self, ordinal: u64, time: f64) {
        self.due_times.truncate(Self::MAX_DUE_TIMES - 1);
        self.due_times.push((ordinal, time));
    }

    /// None if that call did not wait. A loop that is too long to list is taken to be regular.
    pub fn due_time(&self, ordinal: u64) -> Option<f64> {
        let listed =
            self.due_times.iter().find(|&&(known, _)| known == ordinal).map(|&(_, time)| time);
        listed.or_else(|| {
            let &[(first, from), (last, to)] = self.due_times.get(Self::MAX_DUE_TIMES - 2..)?
            else {
                return None;
            };
            (first..last)
                .contains(&ordinal)
                .then(|| from + (to - from) * ((ordinal - first) as f64 / (last - first) as f64))
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) enum StepResult {
    Entity(EntityId),
    Frame(FrameId),
    Task(u64),
    /// A wait gave false.
    Failed,
    /// A spawn gave nil, or the step raised an error.
    Nothing,
}
