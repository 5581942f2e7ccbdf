//! Captures a VM's values as a [`Graph`].

mod closures;
mod edits;

use rustc_hash::FxHashMap;

use super::builtins;
use super::convert::to_saved;
use super::format::{Contents, Edit, Graph, Item, KeyClass, Node};
use super::functions::FunctionPool;
use super::items::{ItemWriter, Via};
use crate::Name;
use crate::scripting::bind::{entity_table, point};
use crate::scripting::component;
use crate::scripting::component::{STORE, SUBSCRIPTION, TRACE, instance_of};
use crate::scripting::graph::{Names, Place, Queue, Step, is_claimed};
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::{sorted_keys, visible_metatable};
use crate::scripting::task::TASK;
use crate::vm::{Raise, Stack, Table, Value};

pub(super) struct Capture<'a> {
    pub graph: Graph,
    pub edits: Vec<Edit>,
    /// A value that cannot be saved is among its losses, and is captured as nil.
    pub items: ItemWriter,
    /// The ids of the timers that are saved, and the ids to write for them.
    pub timers: FxHashMap<u64, u64>,
    files: Vec<(Name, Names)>,
    /// For the address of each of the files' objects: its file and its number there.
    named: FxHashMap<usize, (usize, usize)>,
    named_nodes: FxHashMap<(usize, usize), usize>,
    builtins: Option<FxHashMap<usize, Vec<String>>>,
    functions: &'a mut FunctionPool,
    /// By the id of the variable: each of the files' locals with its file, and each cell so far.
    file_cells: FxHashMap<usize, (usize, usize)>,
    cells: FxHashMap<usize, usize>,
    /// The objects that are saved by value, and the node of each.
    queue: Queue,
    queued_nodes: Vec<usize>,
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

impl<'a> Capture<'a> {
    /// Starts on the files with these indices. It lasts until the stack is cut back below this point.
    pub fn new(
        cx: &mut Cx<'_>,
        files: &[usize],
        functions: &'a mut FunctionPool,
    ) -> Result<Self, Raise> {
        let mut file_cells = FxHashMap::default();
        let (mut names, mut named) = (Vec::new(), FxHashMap::default());
        for (index, &file) in files.iter().enumerate() {
            let file_names = Names::of_file(cx, file)?;
            for number in 0..file_names.len() {
                named.insert(
                    cx.scope(|cx| cx.address(file_names.object(cx, number))),
                    (index, number),
                );
            }
            file_cells.extend(file_names.cell_ids().map(|(id, cell)| (id, (index, cell))));
            names.push((cx.rt.vm.files[file].path.clone(), file_names));
        }
        Ok(Self {
            graph: Graph::default(),
            edits: Vec::new(),
            items: ItemWriter::default(),
            timers: FxHashMap::default(),
            files: names,
            named,
            named_nodes: FxHashMap::default(),
            builtins: None,
            functions,
            file_cells,
            cells: FxHashMap::default(),
            queue: Queue::new(cx),
            queued_nodes: Vec::new(),
        })
    }

    fn add_node(&mut self, node: Node, via: Via) -> usize {
        self.graph.nodes.push(node);
        self.items.vias.push(via);
        self.graph.nodes.len() - 1
    }

    /// The item for a value. The contents of a table wait for [`Self::finish`].
    pub fn item(&mut self, cx: &mut Cx<'_>, value: Value, via: Via) -> Result<Item, Raise> {
        cx.charge(1)?;
        if let Value::Float(number) = value {
            return Ok(Item::Float(portable_bits(number.to_bits())));
        }
        Ok(match (self.items.plain(cx, value), cx.object(value)) {
            (Some(item), _) => item,
            (_, Some((class, [id, _]))) if class.is(&STORE) => Item::Store(id),
            (_, Some((class, [id, _]))) if class.is(&SUBSCRIPTION) => {
                Item::Subscription(self.timers.get(&id).copied().unwrap_or(0))
            }
            (_, Some((class, _))) if class.is(&TRACE) => Item::EndedTrace,
            (_, Some((class, _))) if class.is(&TASK) => Item::EndedTask,
            _ => self.object(cx, value, via)?,
        })
    }

    fn object(&mut self, cx: &mut Cx<'_>, value: Value, via: Via) -> Result<Item, Raise> {
        if let Some(&(file, number)) = self.named.get(&cx.address(value)) {
            return Ok(Item::Node(self.named_node(file, number, Some(&via))));
        }
        if let Some(number) = self.queue.number(cx, value) {
            return Ok(Item::Node(self.queued_nodes[number]));
        }
        let code = self.functions.add(cx, value);
        let is_data = value.table().is_some() || point::get(cx, value).is_some();
        let builtin = match matches!(code, Some(Ok(_))) || (is_data && !is_claimed(cx, value)) {
            true => None,
            false => self.builtin_path(cx, value)?,
        };
        let refusal = match code {
            _ if builtin.is_some() || is_data => None,
            Some(code) => code.err(),
            None => closures::refusal(cx, value),
        };
        if let Some(what) = refusal {
            self.items.lose(&via, &what);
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
                            used_at: used_via.map(|via| self.items.path(via)).unwrap_or_default(),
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
        if let Value::Function(function) = object {
            return self.function(cx, function, node);
        }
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
                last_vitals: entity_table::stored_vitals(cx, table)
                    .filter(|_| cx.rt.scripted(id).is_none()),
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
                        self.item(cx, cx.inspect(table, key), Via::Key(node, key_item))?,
                    ));
                }
                Ok::<_, Raise>(())
            })?;
        }
        Ok(entries)
    }
}
