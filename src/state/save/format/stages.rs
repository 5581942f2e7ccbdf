//! Stage scripts.

use serde::{Deserialize, Serialize};

use super::{Fault, Json};

#[derive(Serialize, Deserialize)]
pub struct Stage {
    pub path: String,
    pub params: Json,
    pub seed: u64,
    pub task: u64,
    pub fault: Option<Fault>,
    pub progress: Progress,
}

#[derive(Serialize, Deserialize)]
pub struct Progress {
    pub tracks: Vec<(u64, Track)>,
    /// The digests of each file's lines.
    pub files: Vec<(String, Vec<u32>)>,
}

#[derive(Serialize, Deserialize)]
pub struct Track {
    pub sites: Vec<(CallSite, Calls)>,
    pub last: Option<CallSite>,
    pub waiting_since: Option<f64>,
    pub has_ended: bool,
}

#[derive(Serialize, Deserialize)]
pub struct CallSite {
    /// The file and twice the line of each call on the stack, outermost first.
    pub lines: Vec<(String, u32)>,
    pub function: String,
}

#[derive(Serialize, Deserialize)]
pub struct Calls {
    pub count: u64,
    pub results: Vec<(u64, StepResult)>,
    pub due_times: Vec<(u64, f64)>,
}

#[derive(Serialize, Deserialize)]
pub enum StepResult {
    Entity(u64),
    Frame(u64),
    Task(u64),
    Failed,
    Nothing,
}
