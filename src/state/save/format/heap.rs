//! All of a VM's Lua values, as an exact save holds them. An [`Item::Node`] is an index into its objects.

use serde::{Deserialize, Serialize};

use super::{Instance, Item, Step};

#[derive(Default, Serialize, Deserialize)]
pub struct Heap {
    pub strings: Vec<Vec<u8>>,
    pub objects: Vec<Object>,
    /// The value of each local that a closure has captured.
    pub cells: Vec<Item>,
    /// The objects that a load makes, oldest first. That is their order as keys.
    pub by_age: Vec<usize>,
    /// What the host refers to.
    pub roots: Vec<Item>,
    /// The table that maps each global of a required file to that file's globals.
    pub providers: Option<Item>,
    /// What the host's weak tables have for an object.
    pub notes: Vec<(WeakTable, usize, Item)>,
    /// Each component, controller and service, with its id and its table.
    pub instances: Vec<(u64, Instance, usize)>,
}

/// An index into [`Heap::roots`].
#[derive(Serialize, Deserialize)]
pub struct Root(pub usize);

#[derive(Serialize, Deserialize)]
pub enum Object {
    Table {
        entries: Vec<(Item, Item)>,
        shape: TableShape,
        metatable: Metatable,
    },
    /// An index into the save's functions, and a cell for each of that one's variables.
    Closure {
        function: usize,
        cells: Vec<usize>,
    },
    /// One of the host's functions, by the name that `natives` has for it.
    Native {
        name: String,
        captures: Vec<Item>,
    },
    /// An action or a query of the game's.
    Extension(String),
    /// One of the host's userdata, with the name of its class.
    Userdata(String, [u64; 2]),
    Thread(Thread),
    /// What a new VM has at this path from its globals, and how that has changed since.
    Builtin {
        path: Vec<Step>,
        changes: Vec<(Step, Item)>,
        additions: Vec<(Item, Item)>,
        was_walked: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub struct TableShape {
    pub items: usize,
    pub fields: usize,
    pub length_hint: u32,
    pub was_walked: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Metatable {
    /// Nil if it has none.
    Plain(Item),
    /// A file's globals, with what the script has set behind the host's metatable, if it has ever set any.
    Globals(Option<Item>),
    /// An entity's table. `metamethods` are those that its class had when it was set.
    Entity { id: u64, vitals: Option<[f32; 2]>, class: Item, metamethods: Vec<(Item, Item)> },
}

#[derive(Serialize, Deserialize)]
pub enum Thread {
    Main,
    /// With its body.
    Fresh(Item),
    Finished,
    /// With the values that it has left unclosed.
    Failed {
        error: Item,
        closables: Vec<Item>,
    },
    Killed,
    /// Its frames, outermost first, and the protected calls between the last and its wait.
    Waiting {
        frames: Vec<Frame>,
        handlers: Vec<Item>,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Frame {
    /// For each protected call between the frame before and this one: its handler, or nil for a `pcall`.
    pub handlers: Vec<Item>,
    pub function: Item,
    /// Which of the function's own calls it is in, counted from 0.
    pub call: usize,
    pub is_tail_call: bool,
    pub registers: Vec<Item>,
    pub varargs: Vec<Item>,
    /// Each register that is a cell too, lowest first.
    pub cells: Vec<(u8, usize)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum WeakTable {
    Claims,
    Walks,
    StandIns,
    DeclaredKeys,
    Holders,
}
