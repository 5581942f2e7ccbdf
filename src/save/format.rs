//! Version 1 of the save format.
//!
//! The body is [`SaveData`] in postcard's encoding, which has no field names. So the order of the
//! fields and variants of every type here, and of every type that these hold, *is* the format.
//! A change to any of them needs a new version, and a migration from this one.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::bridge::Mirror;
use crate::component::{Instance, InstanceId};
use crate::graph::Step;
use crate::task::SavedPhase;
use crate::world::{Account, Clock, Gun, Life, Message, Owner, Request, Schedule};
use crate::{EntityId, FrameId, Info, Json, Name, PatternMovement, Player, State};

#[derive(Serialize, Deserialize)]
pub(super) struct SaveData {
    pub clock: Clock,
    pub players: Vec<Player>,
    pub bounds: Option<[Vec2; 2]>,
    pub last_entity: u64,
    pub last_instance: InstanceId,
    pub last_subscription: u64,
    pub entities: Vec<SavedEntity>,
    /// The host's own comes first.
    pub accounts: Vec<(Owner, Account)>,
    pub schedule: Schedule,
    pub guns: Vec<Gun>,
    pub requests: Vec<Request>,
    pub mail: Vec<Message>,
    /// The instances whose `mark_changed` their traces have yet to hear of.
    pub marked: Vec<InstanceId>,
    pub realms: Vec<SavedRealm>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedEntity {
    pub id: EntityId,
    pub life: Life,
    pub state: State,
    pub info: Info,
    pub pattern: Option<PatternMovement>,
    pub frame: Option<FrameId>,
    pub weight: u32,
}

/// One VM.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct SavedRealm {
    pub group: Option<Name>,
    pub seed: u64,
    /// Each with whether another file has required it.
    pub files: Vec<(Name, bool)>,
    pub graph: Graph,
    pub edits: Vec<Edit>,
    pub actors: Vec<SavedActor>,
    pub services: Vec<Item>,
    pub timers: Vec<SavedTimer>,
    /// Each event that waits for the next tick: its place in the host's queue, name and values.
    pub deferred: Vec<(usize, Name, Item)>,
    /// What each watch with a change to report saw last.
    pub watches: Vec<(EntityId, Name, Item)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedActor {
    pub id: EntityId,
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
pub(super) struct SavedTimer {
    pub id: u64,
    pub owner: Owner,
    pub reason: Name,
    pub due: f64,
    pub every: Option<f64>,
    pub callback: Item,
}

/// Lua values. Everything with an identity is a node, so sharing and cycles survive.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Graph {
    pub strings: Vec<Vec<u8>>,
    pub nodes: Vec<Node>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Item {
    Nil,
    Bool(bool),
    Int(i64),
    /// The bits of a float.
    Float(u64),
    String(usize),
    Node(usize),
    EntityHandle(EntityId),
    PlayerHandle(u64),
    Store(InstanceId),
    EndedTask,
    EndedTrace,
    /// A bound timer's id, or 0 for one that has ended and for any listener.
    Subscription(u64),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Node {
    Table(Contents),
    Point([u64; 2]),
    /// The table of an entity. One that is gone has its last health and maximum health.
    Entity {
        id: EntityId,
        last_vitals: Option<[f32; 2]>,
        contents: Contents,
    },
    Instance {
        id: InstanceId,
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
pub(super) struct Contents {
    pub entries: Vec<(Item, Item)>,
    pub metatable: Option<Item>,
}

/// A change that scripts have made to one of a file's objects, given as a `File` or `Named` node.
#[derive(Serialize, Deserialize)]
pub(super) enum Edit {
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
pub(super) enum KeyClass {
    /// Integers. A list is saved whole, or a patch would mix two lists.
    Items,
    /// Keys that are part of names, which are saved one by one.
    Fields,
    /// Keys that name nothing, such as tables.
    Others,
}
