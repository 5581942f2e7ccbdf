//! Rebuilds a VM's values from a [`Graph`].

use rustc_hash::{FxHashMap, FxHashSet};

use super::builtins;
use super::capture::key_class;
use super::convert::to_live;
use super::format::{Contents, Edit, Graph, Item, Node, Role, SavedFile, SavedVm};
use crate::scripting::bind::{entity_table, handle, point, scripted};
use crate::scripting::component::{STORE, SUBSCRIPTION, TRACE};
use crate::scripting::graph::{self, Names, Place};
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib;
use crate::scripting::task::TASK;
use crate::vm::{Raise, RegistryRef, Stack, Table, Value};

/// A graph's strings and objects, in the VM that they belong to.
pub(super) struct Rebuilt<'a> {
    pub graph: &'a Graph,
    strings: RegistryRef,
    objects: RegistryRef,
    /// What the save names and the scripts no longer have, by path. It comes back as nil.
    pub losses: Vec<(String, String)>,
}

/// The VM's files by their indices in the save, with the names of those that it refers to.
struct Files<'a> {
    paths: &'a [SavedFile],
    names: FxHashMap<usize, Names>,
    /// For each `File` or `Named` node: its file, and its number there if it still exists.
    found: FxHashMap<usize, (usize, Option<usize>)>,
}

impl<'a> Rebuilt<'a> {
    /// Makes every value, and applies the edits. Each instance is still an empty table, and so is
    /// its `_sv`, which `initialize` must see first.
    pub fn new(
        cx: &mut Cx<'_>,
        graph: &'a Graph,
        paths: &[SavedFile],
        edits: &[Edit],
    ) -> Result<Self, Raise> {
        let (strings, objects) = (cx.new_table(), cx.new_table());
        for (index, bytes) in graph.strings.iter().enumerate() {
            cx.set(strings, index + 1, &bytes[..]);
        }
        let mut rebuilt = Self {
            graph,
            strings: cx.create_ref(strings),
            objects: cx.create_ref(objects),
            losses: Vec::new(),
        };
        let mut files = Files { paths, names: FxHashMap::default(), found: FxHashMap::default() };
        for node in &graph.nodes {
            if let Node::File(file) = *node
                && !files.names.contains_key(&file)
                && let Some(index) =
                    paths.get(file).and_then(|file| cx.rt.vm.files.index_of(&file.path))
            {
                files.names.insert(file, Names::of_file(cx, index)?);
            }
        }
        for (index, node) in graph.nodes.iter().enumerate() {
            cx.scope(|cx| {
                let object = rebuilt.make(cx, &mut files, index, node);
                object.map(|object| cx.set(objects, index + 1, object))
            })?;
        }

        let data_of = |node: &Node| match node {
            Node::Instance { data: Item::Node(data), .. } => Some(*data),
            _ => None,
        };
        let waiting: FxHashSet<usize> = graph.nodes.iter().filter_map(data_of).collect();
        let ready = || (0..graph.nodes.len()).filter(|node| !waiting.contains(node));
        ready().for_each(|node| rebuilt.fill(cx, node));
        for edit in edits {
            cx.scope(|cx| rebuilt.edit(cx, &files, edit))?;
        }
        // Last, since a metatable must be whole to be checked.
        ready().try_for_each(|node| rebuilt.set_metatable(cx, node))?;
        Ok(rebuilt)
    }

    fn make(
        &mut self,
        cx: &mut Cx<'_>,
        files: &mut Files<'_>,
        index: usize,
        node: &Node,
    ) -> Result<Value, Raise> {
        cx.charge(1)?;
        Ok(match node {
            Node::Table(_) => cx.new_table().into(),
            Node::Point(payload) => cx.new_object(&point::POINT, *payload),
            Node::Entity { id, last_vitals, .. } => {
                let table = entity_table::new_bare(cx, to_live(id));
                scripted::write_vitals(cx, table, *last_vitals);
                table.into()
            }
            // Its mod has constructed it already.
            Node::Instance { id, instance, .. } if matches!(instance.role, Role::Service(_)) => {
                let service = cx.rt.vm.components.services.get(instance.name.as_str());
                let service = service.filter(|service| service.id == *id);
                let table = cx.load(service.map(|service| &service.table));
                if table.is_nil() {
                    self.losses
                        .push((instance.name.clone(), "no mod makes this service any more".into()));
                }
                table
            }
            Node::Instance { .. } => cx.new_table().into(),
            Node::File(file) => {
                let names = files.names.get(file);
                files.found.insert(index, (*file, names.map(|_| 0)));
                names.map_or(Value::Nil, |names| names.object(cx, 0))
            }
            Node::Named { parent, step, used_at } => {
                let &(file, parent_number) =
                    files.found.get(parent).ok_or("the save is malformed: a name has no file")?;
                let names = files.names.get(&file);
                let number = names
                    .zip(parent_number)
                    .and_then(|(names, parent)| names.object_at(&(parent, to_live(step))));
                files.found.insert(index, (file, number));
                if let (None, Some(parent)) = (number, parent_number) {
                    self.note_missing(files, file, &(parent, to_live(step)), used_at);
                }
                names.zip(number).map_or(Value::Nil, |(names, number)| names.object(cx, number))
            }
            Node::Builtin(path) => {
                let value = builtins::resolve(cx, path)?;
                if value.is_nil() {
                    self.losses.push((path.join("."), "the host no longer has it".into()));
                }
                value
            }
        })
    }

    fn note_missing(&mut self, files: &Files<'_>, file: usize, place: &Place, used_at: &str) {
        let (path, name) = (&files.paths[file].path, files.names[&file].path(place));
        let at = if used_at.is_empty() { format!("{path}: {name}") } else { used_at.to_owned() };
        self.losses.push((at, format!("{path} no longer has {name}")));
    }

    pub fn value(&self, stack: &Stack<'_>, item: Item) -> Value {
        let nth = |list, index: usize| stack.get(stack.load_table(list), index.wrapping_add(1));
        match item {
            Item::Nil => Value::Nil,
            Item::Bool(flag) => Value::Bool(flag),
            Item::Int(number) => Value::Int(number),
            Item::Float(bits) => Value::Float(f64::from_bits(bits)),
            Item::String(index) => nth(&self.strings, index),
            Item::Node(index) => nth(&self.objects, index),
            Item::EntityHandle(id) => handle::entity(stack, to_live(&id)),
            Item::PlayerHandle(id) => handle::player(stack, id),
            Item::Store(id) => stack.new_object(&STORE, [id, 0]),
            Item::EndedTask => stack.new_object(&TASK, [0; 2]),
            Item::EndedTrace => stack.new_object(&TRACE, [0; 2]),
            Item::Subscription(id) => stack.new_object(&SUBSCRIPTION, [id, 0]),
        }
    }

    pub fn table(&self, stack: &Stack<'_>, node: usize) -> Option<Table> {
        self.value(stack, Item::Node(node)).table()
    }

    fn contents(&self, node: usize) -> Option<&'a Contents> {
        match self.graph.nodes.get(node)? {
            Node::Table(contents) | Node::Entity { contents, .. } => Some(contents),
            _ => None,
        }
    }

    pub fn fill(&self, cx: &mut Cx<'_>, node: usize) {
        cx.scope(|cx| self.table(cx, node).map(|table| self.copy_entries(cx, node, table)));
    }

    /// Puts the entries that were saved for `node` into `table`.
    pub fn copy_entries(&self, cx: &mut Cx<'_>, node: usize, table: Table) {
        for &(key, value) in self.contents(node).into_iter().flat_map(|contents| &contents.entries)
        {
            cx.scope(|cx| cx.set(table, self.value(cx, key), self.value(cx, value)));
        }
    }

    pub fn set_metatable(&self, cx: &mut Cx<'_>, node: usize) -> Result<(), Raise> {
        let metatable = self.contents(node).and_then(|contents| contents.metatable);
        cx.scope(|cx| match (metatable, metatable.and_then(|_| self.table(cx, node))) {
            (Some(metatable), Some(table)) => {
                stdlib::adopt_metatable(cx, table, self.value(cx, metatable).table())
            }
            _ => Ok(()),
        })
    }

    fn edit(&mut self, cx: &mut Cx<'_>, files: &Files<'_>, edit: &Edit) -> Result<(), Raise> {
        cx.charge(1)?;
        match *edit {
            Edit::Field { table, key, value } => {
                self.table(cx, table)
                    .into_iter()
                    .for_each(|table| cx.set(table, self.value(cx, key), self.value(cx, value)));
            }
            Edit::Clear { table, keys } => {
                if let Some(table) = self.table(cx, table) {
                    let copy = cx.new_table();
                    cx.copy_into(table, copy)?;
                    let mut entries = cx.entries(copy);
                    while let Some((key, _)) = entries.next(cx) {
                        if key_class(cx, key) == keys {
                            cx.set(table, key, Value::Nil);
                        }
                    }
                }
            }
            Edit::Metatable { table, metatable } => {
                if let Some(table) = self.table(cx, table) {
                    stdlib::adopt_metatable(cx, table, self.value(cx, metatable).table())?;
                }
            }
            Edit::Point { point, value } => {
                let object = self.value(cx, Item::Node(point));
                point::get(cx, object).into_iter().for_each(|_| cx.set_payload(object, value));
            }
            Edit::Variable { parent, ref step, value } => {
                if let Some(&(file, Some(parent))) = files.found.get(&parent) {
                    let (names, place) = (&files.names[&file], (parent, to_live(step)));
                    match names.cell_at(&place).and_then(|cell| names.cell(cx, cell)) {
                        Some(variable) => cx.set_variable(variable, self.value(cx, value)),
                        None => self.note_missing(files, file, &place, ""),
                    }
                }
            }
        }
        Ok(())
    }

    /// Gives the saved objects, and the files' objects among them, the order in which they were made.
    pub fn restore_ages(&self, cx: &mut Cx<'_>, saved: &SavedVm) {
        let mut files = Vec::from_iter(saved.files.iter().filter(|file| file.older_nodes > 0));
        files.sort_by_key(|file| file.older_nodes);
        let mut renumbered = 0;
        let mut renumber_nodes = |cx: &mut Cx<'_>, count: usize| {
            for &node in saved.nodes_by_age.iter().take(count).skip(renumbered) {
                cx.scope(|cx| cx.set_serial(self.value(cx, Item::Node(node)), cx.next_serial()));
            }
            renumbered = count;
        };
        for together in files.chunk_by(|a, b| a.older_nodes == b.older_nodes) {
            renumber_nodes(cx, together[0].older_nodes);
            let indices = together.iter().filter_map(|file| cx.rt.vm.files.index_of(&file.path));
            graph::make_newest(cx, &Vec::from_iter(indices));
        }
        renumber_nodes(cx, usize::MAX);
    }

    pub fn release(self, stack: &Stack<'_>) {
        stack.release(self.strings);
        stack.release(self.objects);
    }
}
