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
    /// Where it took its latest.
    pub last: Option<CallSite>,
    /// The task's time as that began, while it is waiting there.
    pub waiting_since: Option<f64>,
    pub has_returned: bool,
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
}

#[derive(Clone, Copy)]
pub(crate) enum StepResult {
    Entity(EntityId),
    Frame(FrameId),
    Task(u64),
    /// A wait gave false.
    Failed,
}
