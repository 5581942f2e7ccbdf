//! What an exact save holds beside an ordinary one.

use serde::{Deserialize, Serialize};

use super::{Heap, Json, JsonRef, Mirror, Owner, OwnerState, PhaseChange, Point, Root};
use crate::types::easing::Easing;

#[derive(Serialize, Deserialize)]
pub(in crate::state::save) struct Exact {
    /// Of every event so far.
    pub digest: u64,
    /// Whether the host had come from an ordinary save.
    pub is_restored: bool,
    pub failed_in: Option<String>,
    pub calls_answered: u64,
    /// The subscriptions whose entities have gone.
    pub orphans: Vec<u64>,
    /// The state of the owner that went last.
    pub departed: OwnerState,
    /// What has been used since the last tick began: instructions, births of bullets, and each owner's
    /// outputs and payload.
    pub instructions: u64,
    pub births: usize,
    pub outputs: Vec<(Owner, usize, usize)>,
    /// The mods' init scripts, in order.
    pub init_scripts: Vec<String>,
    /// Each mod's folder, with a digest of its manifest.
    pub manifests: Vec<(String, u64)>,
    /// One for each of the save's VMs. None for one that a lenient save could not hold.
    pub vms: Vec<Option<ExactVm>>,
}

#[derive(Serialize, Deserialize)]
pub(in crate::state::save) struct ExactVm {
    /// The digest of each Lua file that it has run, and of each other file that it has read.
    pub sources: Vec<(String, u64)>,
    pub data: Vec<(DataFile, u64)>,
    /// The path of each value that the ordinary part of the save lacks, and why.
    pub losses: Vec<(String, String)>,
    pub heap: Heap,
    pub files: Vec<LoadedFile>,
    /// The files whose globals the others can read, in the order in which they became so.
    pub exported: Vec<usize>,
    /// Whether a script has defined `update` since the last tick.
    pub has_gained_update: bool,
    pub entities: Vec<ExactScript>,
    /// Those of the entities that its tasks are moving, which the ordinary part has at rest.
    pub velocities: Vec<(u64, Point)>,
    pub tasks: Vec<(u64, Task)>,
    pub task_owners: Vec<(Owner, OwnerTasks)>,
    pub last_task: u64,
    pub subscriptions: Vec<(u64, Subscription)>,
    /// Each event that waits for the next tick: its place in the host's queue, name and values.
    pub deferred: Vec<(usize, String, Root)>,
    pub services: Vec<(String, HeldInstance)>,
}

#[derive(Serialize, Deserialize)]
pub enum DataFile {
    Json(String),
    BulletKind(String),
    Missing(String),
}

/// One whose path is empty has failed to load, and only keeps the others' indices as they are.
#[derive(Serialize, Deserialize)]
pub struct LoadedFile {
    pub path: String,
    /// Its source and its patches, if mods had changed it.
    pub modded: Vec<String>,
    pub module: Option<String>,
    pub owner: Owner,
    pub env: Root,
    pub roots: Root,
    pub origin: Option<Root>,
    pub finished: usize,
    pub phases: Vec<PhaseSpec>,
    pub requires: Vec<String>,
    pub required: bool,
}

#[derive(Serialize, Deserialize)]
pub struct ExactScript {
    pub id: u64,
    /// An index into the VM's files.
    pub script: Option<usize>,
    pub table: Root,
    pub params: Root,
    pub mirror: Option<Mirror>,
    pub suspended_at: Option<f64>,
    pub tasks_due: f64,
    pub components: Vec<(String, HeldInstance)>,
    pub observers: Vec<(String, HeldInstance)>,
    /// The `components` and `entity_data` of its definition.
    pub definition: [JsonRef; 2],
}

#[derive(Serialize, Deserialize)]
pub struct HeldInstance {
    pub id: u64,
    pub table: Root,
}

#[derive(Serialize, Deserialize)]
pub(in crate::state::save) struct Task {
    pub owner: Owner,
    pub parent: Option<u64>,
    pub joiners: Vec<u64>,
    pub in_phase: bool,
    pub thread: Root,
    pub forked_at: f64,
    pub time: f64,
    pub wait: Wait,
}

#[derive(Serialize, Deserialize)]
pub(in crate::state::save) enum Wait {
    Running,
    Time,
    Tick(u64),
    Condition(Root),
    Message(String),
    Join,
    MoveTo(MoveTo),
    Tween(Tween),
    Clear(Box<Clear>),
}

#[derive(Serialize, Deserialize)]
pub(in crate::state::save) struct MoveTo {
    pub entity: u64,
    pub from: [f64; 2],
    pub to: Point,
    pub seconds: f64,
    pub easing: Easing,
    pub elapsed: f64,
    pub aim: [f64; 2],
    pub is_over: bool,
    pub was_held_back: bool,
    pub is_there: bool,
}

#[derive(Serialize, Deserialize)]
pub(in crate::state::save) struct Tween {
    pub object: Root,
    pub key: Root,
    pub from: f64,
    pub to: f64,
    pub seconds: f64,
    pub easing: Easing,
}

#[derive(Serialize, Deserialize)]
pub struct Clear {
    pub entities: Vec<u64>,
    pub frames: Vec<u64>,
    pub deadline: f64,
}

#[derive(Serialize, Deserialize)]
pub struct OwnerTasks {
    /// The bits of a time, and the task that is due then.
    pub queue: Vec<((u64, u64), ())>,
    pub phase: PhaseState,
}

#[derive(Serialize, Deserialize)]
pub struct PhaseState {
    pub current: Option<CurrentPhase>,
    pub pending: Option<PhaseChange>,
    pub unannounced: Option<(usize, f64)>,
    pub own_vitals: Option<[f32; 2]>,
}

#[derive(Serialize, Deserialize)]
pub struct CurrentPhase {
    pub spec: PhaseSpec,
    pub started: f64,
    pub entered: f64,
    pub task: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct PhaseSpec {
    pub name: String,
    pub file: usize,
    pub until_health: Option<f64>,
    pub timeout: Option<f64>,
    pub health: Option<f32>,
    pub data: Json,
    pub cancels_bullets: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Subscription {
    pub owner: Owner,
    pub trigger: Trigger,
    pub function: Option<Root>,
    pub object: Option<Root>,
    pub kept: Option<Root>,
    pub failed: bool,
    pub at_file_level: bool,
    pub maker: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub enum Trigger {
    Event { sender: Sender, name: String, once: bool },
    Timer { reason: String, due: f64, every: Option<f64> },
    Watch { entity: u64, field: String },
}

#[derive(Serialize, Deserialize)]
pub enum Sender {
    Entity(u64),
    Store(u64),
    /// The subscription keeps it.
    Object,
}
