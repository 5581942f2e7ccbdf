//! Version 2 of the save format, which this release writes.
//!
//! The body is [`SaveData`] in postcard's encoding, which has no field names. So the order of the
//! fields and variants of every type here *is* the format. None of them names a live type, apart
//! from the bullets' [`Image`] and an easing curve, which are formats of their own.
//!
//! To change a type that comes from version 1, define it here instead, with each type that holds
//! it, and say in `upgrade` what an old save gets.

mod exact;
mod graph;
mod heap;
mod relations;
mod stages;

pub(super) use exact::*;
pub use graph::*;
pub use heap::*;
pub use relations::*;
use serde::{Deserialize, Serialize};
pub(super) use stages::*;

pub use super::v1::{
    Account as OwnerState, Action, Clock, Contents, Fire, Formation, FrameProgress, Instance, Item,
    Json, KeyClass, Life, Mirror, Owner, PatternKind, PatternProgress, PhaseChange, Point, Random,
    Role, Shape, State, Token,
};
use crate::bullet::Image;

#[derive(Serialize, Deserialize)]
pub(in crate::state::save) struct SaveData {
    pub clock: Clock,
    pub players: Vec<Player>,
    pub bounds: Option<[Point; 2]>,
    pub relations: Relations,
    pub last_entity: u64,
    pub last_instance: u64,
    pub last_subscription: u64,
    pub entities: Vec<SavedEntity>,
    /// The host's own comes first.
    pub owners: Vec<(Owner, OwnerState)>,
    pub schedule: Schedule,
    pub guns: Vec<Gun>,
    pub bullets: Option<Image>,
    pub requests: Vec<Request>,
    pub mail: Vec<Message>,
    /// The instances whose `mark_changed` their traces have yet to hear of.
    pub marked: Vec<u64>,
    pub vms: Vec<SavedVm>,
    pub stages: Stages,
    pub shared: Shared,
    /// The code that closures name.
    pub functions: Vec<Function>,
    pub outlines: Vec<Outline>,
    pub exact: Option<Exact>,
}

#[derive(Default, Serialize, Deserialize)]
pub(in crate::state::save) struct Stages {
    pub started: u64,
    /// A stage's VM is saved exactly, even in an ordinary save. Without it, the stage catches up.
    pub all: Vec<(u64, Stage, Option<ExactVm>)>,
}

#[derive(Serialize, Deserialize)]
pub struct Player {
    pub id: u64,
    pub position: Point,
    pub velocity: Point,
    pub alive: bool,
    pub hit_radius: f32,
    pub graze_radius: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Gun {
    /// The bits of the time of its next shot.
    pub due: u64,
    pub entity: u64,
    pub fire: Fire,
    pub bullet: Option<NameRef>,
}

/// The values that many entities and level entries may have in common, each written once.
#[derive(Default, Serialize, Deserialize)]
pub struct Shared {
    pub jsons: Vec<SharedJson>,
    pub names: Vec<String>,
    pub name_lists: Vec<Vec<NameRef>>,
    pub routes: Vec<Vec<Point>>,
}

#[derive(Serialize, Deserialize)]
pub enum SharedJson {
    Plain(Json),
    /// Earlier plain objects that merge into one value, the top one first.
    Layered(Vec<JsonRef>),
}

/// An index into [`Shared::jsons`].
#[derive(Serialize, Deserialize)]
pub struct JsonRef(pub usize);

/// An index into [`Shared::names`].
#[derive(Serialize, Deserialize)]
pub struct NameRef(pub usize);

/// An index into [`Shared::name_lists`].
#[derive(Serialize, Deserialize)]
pub struct NameListRef(pub usize);

#[derive(Serialize, Deserialize)]
pub struct Waypoints {
    /// An index into [`Shared::routes`], and two offsets to add to each point, in order. None if
    /// there are no points.
    pub route: Option<(usize, [Point; 2])>,
}

#[derive(Serialize, Deserialize)]
pub struct SharedPattern {
    pub pattern: PatternMovement,
    pub waypoints: Waypoints,
}

#[derive(Serialize, Deserialize)]
pub struct PatternMovement {
    pub kind: PatternKind,
    pub base_dir: Point,
    pub speed: f32,
    pub amplitude: Point,
    pub frequency: Point,
    pub radius: f32,
    pub threshold: f32,
    pub progress: PatternProgress,
}

#[derive(Serialize, Deserialize)]
pub struct PatternParams {
    pub base_dir: Option<Point>,
    pub speed: Option<f32>,
    pub amplitude: Option<Point>,
    pub frequency: Option<Point>,
    pub radius: Option<f32>,
    pub threshold: Option<f32>,
    pub waypoints: Option<Waypoints>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedEntity {
    pub id: u64,
    pub life: Life,
    pub state: State,
    pub info: Info,
    pub pattern: Option<SharedPattern>,
    pub frame: Option<u64>,
    pub weight: u32,
    /// None for the one in its data.
    pub radius: Option<f32>,
    pub last_shot: Option<f32>,
}

#[derive(Serialize, Deserialize)]
pub struct Info {
    pub kind: NameRef,
    pub parent: Option<u64>,
    pub params: JsonRef,
    pub data: JsonRef,
    pub components: JsonRef,
    pub tag: u64,
    pub sprite: Option<String>,
    pub animation: Option<String>,
    pub boss_bar: bool,
    pub phase: Option<String>,
}

/// The bits of its time and its number, then its frame and the level's entry.
pub type ScheduledSpawn = ((u64, u64), (u64, Box<Definition>));

#[derive(Serialize, Deserialize)]
pub struct Schedule {
    pub spawns: Vec<ScheduledSpawn>,
    pub spawns_added: u64,
    pub frames: Vec<(u64, FrameProgress)>,
    pub frames_started: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Definition {
    pub kind: Option<NameRef>,
    pub spawn_time: Option<f64>,
    pub position: Option<Point>,
    pub velocity: Option<Point>,
    pub rotation: Option<f32>,
    pub health: Option<f32>,
    pub tag: u64,
    pub script: Option<NameRef>,
    pub group: Option<NameRef>,
    pub params: JsonRef,
    pub pattern: Option<PatternMovement>,
    pub pattern_params: PatternParams,
    pub data: JsonRef,
    pub fire: Option<Fire>,
    pub bullet: Option<NameRef>,
    pub formation: Option<Formation>,
    pub components: JsonRef,
    pub entity_data: JsonRef,
    pub observers: Vec<NameListRef>,
    pub in_world: bool,
    pub phase: Option<String>,
    pub parts: JsonRef,
    pub follows_bounds: Option<bool>,
    pub despawns_outside: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    Spawn(Box<PendingSpawn>),
    Despawn(u64),
    Die(u64),
    Act(u64, Action),
}

/// A spawn that waits for the end of the tick.
#[derive(Serialize, Deserialize)]
pub struct PendingSpawn {
    pub id: u64,
    pub definition: Definition,
    pub seed: u64,
    /// The params that a script gave, with keys marked by type; null unless one is an integer.
    pub typed_params: Json,
}

#[derive(Serialize, Deserialize)]
pub struct Message {
    pub from: Option<u64>,
    pub to: u64,
    pub name: String,
    pub data: Json,
    /// Whether the keys in `data` are marked with their types.
    pub has_typed_keys: bool,
    pub weight: usize,
}

/// One VM.
#[derive(Default, Serialize, Deserialize)]
pub struct SavedVm {
    pub group: Option<String>,
    pub seed: u64,
    pub files: Vec<SavedFile>,
    pub graph: Graph,
    pub edits: Vec<Edit>,
    pub entities: Vec<SavedScript>,
    pub services: Vec<Item>,
    pub timers: Vec<SavedTimer>,
    /// Each event that waits for the next tick: its place in the host's queue, name and values.
    pub deferred: Vec<(usize, String, Item)>,
    /// What each watch with a change to report saw last.
    pub watches: Vec<(u64, String, Item)>,
    pub stopped: Vec<Stopped>,
    /// The nodes that are saved by value, oldest first. That is their order as keys.
    pub nodes_by_age: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedFile {
    pub path: String,
    /// Whether its globals are visible to the VM's other files.
    pub required: bool,
    /// The name that a script first required it by.
    pub module: Option<String>,
    /// How many of [`SavedVm::nodes_by_age`] are older than its objects.
    pub older_nodes: usize,
}

#[derive(Serialize, Deserialize)]
pub struct SavedTimer {
    pub id: u64,
    pub owner: Owner,
    pub reason: String,
    pub due: f64,
    pub every: Option<f64>,
    pub callback: Item,
    pub failed: bool,
}

/// A listener or timer that has failed and is not saved. If the load makes it again, it stays stopped.
#[derive(Serialize, Deserialize)]
pub struct Stopped {
    pub owner: Owner,
    /// The event's name, the timer's reason or the watched field.
    pub label: String,
    /// How many of its owner's that are not saved have this label and are older.
    pub ordinal: usize,
}

#[derive(Serialize, Deserialize)]
pub struct SavedScript {
    pub id: u64,
    /// An index into the VM's files.
    pub script: Option<usize>,
    pub table: Item,
    pub params: Item,
    pub mirror: Option<Mirror>,
    pub suspended_at: Option<f64>,
    pub phase: Option<SavedPhase>,
    pub components: Vec<Item>,
    pub observers: Vec<Item>,
    /// The `components` and `entity_data` of its definition; none if they are just its kind's, so
    /// that a patch to the kind takes effect.
    pub definition: Option<[JsonRef; 2]>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedPhase {
    /// Its name, and when it started.
    pub current: Option<(String, f64)>,
    pub pending: Option<PhaseChange>,
    /// The entity's health and maximum health, while a phase's own stand in for them.
    pub own_vitals: Option<[f32; 2]>,
}
