//! A VM: its files, its Lua values, and the entities and timers that point into them.

use serde::{Deserialize, Serialize};

use super::{Json, Owner};

/// One VM.
#[derive(Serialize, Deserialize)]
pub struct SavedRealm {
    pub group: Option<String>,
    pub seed: u64,
    /// Each with whether another file has required it.
    pub files: Vec<(String, bool)>,
    pub graph: Graph,
    pub edits: Vec<Edit>,
    pub actors: Vec<SavedActor>,
    pub services: Vec<Item>,
    pub timers: Vec<SavedTimer>,
    /// Each event that waits for the next tick: its place in the host's queue, name and values.
    pub deferred: Vec<(usize, String, Item)>,
    /// What each watch with a change to report saw last.
    pub watches: Vec<(u64, String, Item)>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedActor {
    pub id: u64,
    /// An index into the realm's files.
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
    pub definition: Option<[Json; 2]>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedTimer {
    pub id: u64,
    pub owner: Owner,
    pub reason: String,
    pub due: f64,
    pub every: Option<f64>,
    pub callback: Item,
}

/// Lua values. Everything with an identity is a node, so sharing and cycles survive.
#[derive(Default, Serialize, Deserialize)]
pub struct Graph {
    pub strings: Vec<Vec<u8>>,
    pub nodes: Vec<Node>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Item {
    Nil,
    Bool(bool),
    Int(i64),
    /// The bits of a float.
    Float(u64),
    String(usize),
    Node(usize),
    EntityHandle(u64),
    PlayerHandle(u64),
    Store(u64),
    EndedTask,
    EndedTrace,
    /// A bound timer's id, or 0 for one that has ended and for any listener.
    Subscription(u64),
}

#[derive(Serialize, Deserialize)]
pub enum Node {
    Table(Contents),
    Point([u64; 2]),
    /// The table of an entity. One that is gone has its last health and maximum health.
    Entity {
        id: u64,
        last_vitals: Option<[f32; 2]>,
        contents: Contents,
    },
    Instance {
        id: u64,
        instance: Instance,
        data: Item,
        declared: Vec<Item>,
    },
    /// The roots of the realm's file with this index.
    File(usize),
    /// What an earlier node held at this step when its file had just run.
    Named {
        parent: usize,
        step: Step,
        used_at: String,
    },
    /// What the host has at this path from the VM's globals.
    Builtin(Vec<String>),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Contents {
    pub entries: Vec<(Item, Item)>,
    pub metatable: Option<Item>,
}

/// A change that scripts have made to one of a file's objects, given as a `File` or `Named` node.
#[derive(Serialize, Deserialize)]
pub enum Edit {
    Field {
        table: usize,
        key: Item,
        value: Item,
    },
    /// Removes every entry of a class of keys, since those that follow replace them all.
    Clear {
        table: usize,
        keys: KeyClass,
    },
    Metatable {
        table: usize,
        metatable: Item,
    },
    Point {
        point: usize,
        value: [u64; 2],
    },
    Variable {
        parent: usize,
        step: Step,
        value: Item,
    },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum KeyClass {
    /// Integers. A list is saved whole, or a patch would mix two lists.
    Items,
    /// Keys that are part of names, which are saved one by one.
    Fields,
    /// Keys that name nothing, such as tables.
    Others,
}

/// One step of the path that names a file's object.
#[derive(Serialize, Deserialize)]
pub enum Step {
    Int(i64),
    /// The bits of a float.
    Float(u64),
    Bool(bool),
    Text(Vec<u8>),
    Metatable,
    /// A captured local.
    Variable(String),
}

/// A component, controller or service.
#[derive(Serialize, Deserialize)]
pub struct Instance {
    pub name: String,
    pub role: Role,
    pub version: i64,
    pub destroyed: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Role {
    /// With its entity.
    Component(u64),
    Controller,
    /// With its class's file.
    Service(String),
}

/// The numbers that the host last wrote to an entity's table.
#[derive(Serialize, Deserialize)]
pub struct Mirror {
    /// `x`, `y`, `vx`, `vy` and `rotation`.
    pub motion: [f32; 5],
    /// Health and maximum health.
    pub vitals: [f32; 2],
}

#[derive(Serialize, Deserialize)]
pub struct SavedPhase {
    /// Its name, and when it started.
    pub current: Option<(String, f64)>,
    pub pending: Option<PhaseChange>,
}

#[derive(Serialize, Deserialize)]
pub enum PhaseChange {
    Check,
    /// The current phase ended at this time.
    Next(f64),
    GoTo(String),
    Restart,
}
