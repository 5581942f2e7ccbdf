//! Lua values, and the changes that scripts have made to their files' objects.

use serde::{Deserialize, Serialize};

use super::{Contents, Instance, Item, KeyClass};

/// Lua values. Everything with an identity is a node, so sharing and cycles survive.
#[derive(Default, Serialize, Deserialize)]
pub struct Graph {
    pub strings: Vec<Vec<u8>>,
    pub nodes: Vec<Node>,
    /// The locals that its closures have captured.
    pub cells: Vec<Cell>,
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
    /// The roots of the VM's file with this index.
    File(usize),
    /// What an earlier node held at this step when its file had just run.
    Named {
        parent: usize,
        step: Step,
        used_at: String,
    },
    /// What the host has at this path from the VM's globals.
    Builtin(Vec<String>),
    /// An index into the save's functions, and a cell for each of that one's variables.
    Closure {
        function: usize,
        cells: Vec<usize>,
        used_at: String,
    },
    /// One of the host's functions that no global leads to, by the name that `natives` has for it.
    Native {
        name: String,
        captures: Vec<Item>,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Cell {
    Value(Item),
    /// The local of a file that an earlier node has at this step.
    File {
        parent: usize,
        step: Step,
    },
}

/// Says which function of a file is meant, and holds none of its code.
#[derive(Serialize, Deserialize)]
pub struct Function {
    /// An index into the save's outlines, and one into that outline's functions.
    pub outline: usize,
    pub place: usize,
    pub line: u32,
    /// The names of the locals that it captures.
    pub variables: Vec<String>,
}

/// A file's functions, each before those inside it.
#[derive(Serialize, Deserialize)]
pub struct Outline {
    pub file: String,
    pub functions: Vec<Outlined>,
}

#[derive(Serialize, Deserialize)]
pub struct Outlined {
    /// The place of the function that it is in. The top level has its own.
    pub parent: usize,
    /// Digests of the name under which it is defined, and of its code.
    pub name: u32,
    pub digest: u64,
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
    /// One of the objects that a table holds as keys, or under keys that name nothing, by age.
    Held(u64),
}
