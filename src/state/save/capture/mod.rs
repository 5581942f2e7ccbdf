//! Captures a VM's values as a [`Graph`].

mod edits;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::builtins;
use super::convert::to_saved;
use super::format::{Contents, Edit, Graph, Item, KeyClass, Node};
use crate::Name;
use crate::scripting::bind::{entity_table, handle, point};
use crate::scripting::component;
use crate::scripting::component::{STORE, SUBSCRIPTION, TRACE, instance_of};
use crate::scripting::graph::{Names, Place, Queue, Step, claims, is_claimed};
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::{sorted_keys, visible_metatable};
use crate::scripting::task::TASK;
use crate::vm::{Raise, Stack, Table, Value};

/// Lua keeps one copy of each string up to this length.
const MAX_INTERNED: usize = 40;

/// How the walk came to a value, for the path in an error.
#[derive(Clone)]
pub(super) enum Via {
    Root(String),
    Key(usize, Item),
    Part(usize, &'static str),
}

pub(super) struct Capture {
    pub graph: Graph,
    pub edits: Vec<Edit>,
    /// The path of each value that cannot be saved, and why. It is captured as nil.
    pub losses: Vec<(String, String)>,
    /// The ids of the timers that are saved, and the ids to write for them.
    pub timers: FxHashMap<u64, u64>,
    files: Vec<(Name, Names)>,
    /// For the address of each of the files' objects: its file and its number there.
    named: FxHashMap<usize, (usize, usize)>,
    named_nodes: FxHashMap<(usize, usize), usize>,
    builtins: Option<FxHashMap<usize, Vec<String>>>,
    strings: FxHashMap<usize, usize>,
    /// Lua may keep equal long strings at several addresses, and which it does must not show.
    long_strings: FxHashMap<u128, usize>,
    /// The objects that are saved by value, and the node of each.
    queue: Queue,
    queued_nodes: Vec<usize>,
    vias: Vec<Via>,
}

pub(super) fn key_class(stack: &Stack<'_>, key: Value) -> KeyClass {
    match Step::of_key(stack, key) {
        Some(Step::Int(_)) => KeyClass::Items,
        Some(_) => KeyClass::Fields,
        None => KeyClass::Others,
    }
}

/// A float's bits, with one pattern for every NaN. Which one an operation gives depends on the processor.
fn portable_bits(bits: u64) -> u64 {
    if f64::from_bits(bits).is_nan() { 0x7ff8 << 48 } else { bits }
}

impl Capture {
    /// Starts on the files with these indices. It lasts until the stack is cut back below this point.
    pub fn new(cx: &mut Cx<'_>, files: &[usize]) -> Result<Self, Raise> {
        let (mut names, mut named) = (Vec::new(), FxHashMap::default());
        for (index, &file) in files.iter().enumerate() {
            let file_names = Names::of_file(cx, file)?;
            for number in 0..file_names.len() {
                named.insert(
                    cx.scope(|cx| cx.address(file_names.object(cx, number))),
                    (index, number),
                );
            }
            names.push((cx.rt.vm.files[file].path.clone(), file_names));
        }
        Ok(Self {
            graph: Graph::default(),
            edits: Vec::new(),
            losses: Vec::new(),
            timers: FxHashMap::default(),
            files: names,
            named,
            named_nodes: FxHashMap::default(),
            builtins: None,
            strings: FxHashMap::default(),
            long_strings: FxHashMap::default(),
            queue: Queue::new(cx),
            queued_nodes: Vec::new(),
            vias: Vec::new(),
        })
    }

    fn add_node(&mut self, node: Node, via: Via) -> usize {
        self.graph.nodes.push(node);
        self.vias.push(via);
        self.graph.nodes.len() - 1
    }

    fn path(&self, via: &Via) -> String {
        const MAX_STEPS: usize = 16;
        let (mut steps, mut via) = (Vec::new(), via);
        let root = loop {
            let (parent, step) = match via {
                Via::Root(root) => break root.as_str(),
                _ if steps.len() == MAX_STEPS => break "...",
                Via::Part(parent, part) => (parent, format!(".{part}")),
                Via::Key(parent, Item::String(key)) => {
                    let key = &self.graph.strings[*key];
                    (parent, format!(".{}", String::from_utf8_lossy(&key[..key.len().min(64)])))
                }
                Via::Key(parent, Item::Int(index)) => (parent, format!("[{index}]")),
                Via::Key(parent, _) => (parent, "[?]".to_owned()),
            };
            steps.push(step);
            via = &self.vias[*parent];
        };
        [root].into_iter().chain(steps.iter().rev().map(String::as_str)).collect()
    }

    /// The item for a value. The contents of a table wait for [`Self::finish`].
    pub fn item(&mut self, cx: &mut Cx<'_>, value: Value, via: Via) -> Result<Item, Raise> {
        cx.charge(1)?;
        Ok(match value {
            Value::Nil => Item::Nil,
            Value::Bool(flag) => Item::Bool(flag),
            Value::Int(number) => Item::Int(number),
            Value::Float(number) => Item::Float(portable_bits(number.to_bits())),
            Value::Str(_) => Item::String(self.string(cx, value)),
            _ => match cx.object(value) {
                Some((class, [id, _])) if class.is(&handle::ENTITY) => Item::EntityHandle(id),
                Some((class, [id, _])) if class.is(&handle::PLAYER) => Item::PlayerHandle(id),
                Some((class, [id, _])) if class.is(&STORE) => Item::Store(id),
                Some((class, [id, _])) if class.is(&SUBSCRIPTION) => {
                    Item::Subscription(self.timers.get(&id).copied().unwrap_or(0))
                }
                Some((class, _)) if class.is(&TRACE) => Item::EndedTrace,
                Some((class, _)) if class.is(&TASK) => Item::EndedTask,
                _ => self.object(cx, value, via)?,
            },
        })
    }

    /// Each string is written once, however many places hold it.
    fn string(&mut self, stack: &Stack<'_>, value: Value) -> usize {
        let (strings, bytes) = (&mut self.graph.strings, stack.bytes(value).unwrap_or_default());
        // The strings that scripts can reach stay alive, and so keep their addresses.
        *self.strings.entry(stack.address(value)).or_insert_with(|| {
            let mut add = || {
                strings.push(bytes.to_vec());
                strings.len() - 1
            };
            match bytes.len() > MAX_INTERNED {
                true => *self.long_strings.entry(xxh3_128(bytes)).or_insert_with(add),
                false => add(),
            }
        })
    }

    fn object(&mut self, cx: &mut Cx<'_>, value: Value, via: Via) -> Result<Item, Raise> {
        if let Some(&(file, number)) = self.named.get(&cx.address(value)) {
            return Ok(Item::Node(self.named_node(file, number, Some(&via))));
        }
        if let Some(number) = self.queue.number(cx, value) {
            return Ok(Item::Node(self.queued_nodes[number]));
        }
        let by_value = value.table().is_some() || point::get(cx, value).is_some();
        let builtin = match !by_value || is_claimed(cx, value) {
            true => self.builtin_path(cx, value)?,
            false => None,
        };
        if builtin.is_none() && !by_value {
            let what = match value {
                Value::Function(_) if claims::get(cx, value).is_some() => "a function that only a module holds; give it a name in its own file too, such as a global".into(),
                Value::Function(_) => "a function that was made while running; keep a named function here, or `radiant.bind`".into(),
                Value::Thread(_) => "a coroutine".into(),
                _ => cx.describe(value),
            };
            if self.losses.len() < 1000 {
                self.losses.push((self.path(&via), format!("it is {what}")));
            }
            return Ok(Item::Nil);
        }
        let node =
            self.add_node(builtin.map_or(Node::Table(Contents::default()), Node::Builtin), via);
        self.queue.add(cx, value);
        self.queued_nodes.push(node);
        Ok(Item::Node(node))
    }

    fn builtin_path(
        &mut self,
        cx: &mut Cx<'_>,
        value: Value,
    ) -> Result<Option<Vec<String>>, Raise> {
        if self.builtins.is_none() {
            let is_files = |cx: &Cx<'_>, value| self.named.contains_key(&cx.address(value));
            self.builtins = Some(cx.scope(|cx| builtins::paths(cx, is_files))?);
        }
        Ok(self.builtins.as_ref().and_then(|paths| paths.get(&cx.address(value))).cloned())
    }

    /// The node of one of a file's objects, after those of the objects that its name runs through.
    fn named_node(&mut self, file: usize, number: usize, used_via: Option<&Via>) -> usize {
        let mut chain = Vec::new();
        let mut next = Some(number);
        while let Some(number) =
            next.filter(|&number| !self.named_nodes.contains_key(&(file, number)))
        {
            let place = self.files[file].1.places(number).first().filter(|_| number != 0).cloned();
            next = place.as_ref().map(|(parent, _)| *parent);
            chain.push((number, place));
        }
        for (number, place) in chain.into_iter().rev() {
            let (node, label) = match place {
                None => (Node::File(file), String::new()),
                Some(place) => {
                    let label = self.label(file, &place);
                    let (parent, step) = (self.named_nodes[&(file, place.0)], to_saved(&place.1));
                    (
                        Node::Named {
                            parent,
                            step,
                            used_at: used_via.map(|via| self.path(via)).unwrap_or_default(),
                        },
                        label,
                    )
                }
            };
            let node = self.add_node(node, Via::Root(label));
            self.named_nodes.insert((file, number), node);
        }
        self.named_nodes[&(file, number)]
    }

    fn label(&self, file: usize, place: &Place) -> String {
        let (path, names) = &self.files[file];
        format!("{path}: {}", names.path(place))
    }

    /// Captures the contents of all that has been met.
    pub fn finish(&mut self, cx: &mut Cx<'_>) -> Result<(), Raise> {
        while let Some(number) = self.queue.next() {
            let node = self.queued_nodes[number];
            if !matches!(self.graph.nodes[node], Node::Builtin(_)) {
                self.graph.nodes[node] =
                    cx.scope(|cx| self.fill(cx, self.queue.get(cx, number), node))?;
            }
        }
        Ok(())
    }

    /// The serial number and the node of each object that is saved by value, oldest first.
    pub fn nodes_by_age(&self, cx: &mut Cx<'_>) -> Vec<(Option<u64>, usize)> {
        let nodes = self.queued_nodes.iter().copied().enumerate();
        let by_value =
            nodes.filter(|&(_, node)| !matches!(self.graph.nodes[node], Node::Builtin(_)));
        let mut nodes =
            Vec::from_iter(by_value.map(|(number, node)| {
                (cx.scope(|cx| cx.serial(self.queue.get(cx, number))), node)
            }));
        nodes.sort_unstable();
        nodes
    }

    fn fill(&mut self, cx: &mut Cx<'_>, object: Value, node: usize) -> Result<Node, Raise> {
        let Some(table) = object.table() else {
            return Ok(Node::Point(
                cx.payload(object, &point::POINT).unwrap_or_default().map(portable_bits),
            ));
        };
        if let Some((id, instance)) = instance_of(cx, table)
            .and_then(|id| Some((id, cx.rt.vm.components.instances.get(id)?.clone())))
        {
            let data = component::saved_variables(cx, table).unwrap_or_else(|| cx.new_table());
            let data = self.item(cx, data.into(), Via::Part(node, "_sv"))?;
            let declared = component::declared_keys(cx, table)
                .map(|keys| self.entries(cx, keys, node, |_, _| true))
                .transpose()?;
            let declared = declared.into_iter().flatten().map(|(key, _)| key).collect();
            return Ok(Node::Instance { id, instance: to_saved(&instance), data, declared });
        }
        let metatable = visible_metatable(cx, object)
            .map(|metatable| self.item(cx, metatable.into(), Via::Part(node, "(metatable)")));
        let contents = Contents {
            metatable: metatable.transpose()?,
            entries: self.entries(cx, table, node, |_, _| true)?,
        };
        Ok(match entity_table::id(cx, table) {
            Some(id) => Node::Entity {
                id: id.to_bits(),
                last_vitals: entity_table::last_vitals(cx, table),
                contents,
            },
            None => Node::Table(contents),
        })
    }

    /// The entries that `wanted` picks, in a repeatable order.
    fn entries(
        &mut self,
        cx: &mut Cx<'_>,
        table: Table,
        node: usize,
        wanted: impl Fn(&Stack<'_>, Value) -> bool,
    ) -> Result<Vec<(Item, Item)>, Raise> {
        let (keys, mut entries) = (sorted_keys(cx, table)?, Vec::new());
        for place in 1..=cx.len(keys) {
            cx.scope(|cx| {
                let key = cx.get(keys, place);
                if wanted(cx, key) {
                    let key_item = self.item(cx, key, Via::Part(node, "(key)"))?;
                    entries.push((
                        key_item,
                        self.item(cx, cx.get(table, key), Via::Key(node, key_item))?,
                    ));
                }
                Ok::<_, Raise>(())
            })?;
        }
        Ok(entries)
    }
}
