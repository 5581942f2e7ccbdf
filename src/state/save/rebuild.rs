//! Rebuilds a VM's values from a [`Graph`].

use rustc_hash::{FxHashMap, FxHashSet};

use super::builtins;
use super::capture::key_class;
use super::convert::to_live;
use super::format::{Cell, Contents, Edit, Graph, Item, Node, Role, SavedFile, SavedVm, Step};
use super::functions::{ClosureMaker, Functions};
use super::items::{ItemReader, Losses};
use crate::scripting::bind::{entity_table, point, scripted};
use crate::scripting::graph::{self, Names, Place};
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib;
use crate::vm::{Raise, Stack, Table, Value, Variable};

/// A graph's strings and objects, in the VM that they belong to.
pub(super) struct Rebuilt<'a> {
    pub graph: &'a Graph,
    items: ItemReader,
    /// What the save names and the scripts no longer have, by path. It comes back as nil.
    pub losses: Losses,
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
    pub fn new(cx: &mut Cx<'_>, saved: &'a SavedVm, functions: &Functions) -> Result<Self, Raise> {
        let SavedVm { graph, files: paths, edits, .. } = saved;
        let items = ItemReader::new(cx, &graph.strings, graph.nodes.len());
        let mut rebuilt = Self { graph, items, losses: Losses::new() };
        let mut closures = ClosureMaker::new(cx, functions);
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
                let object = rebuilt.make(cx, &mut files, &closures, index, node);
                object.map(|object| rebuilt.items.set_object(cx, index, object))
            })?;
        }
        for (index, node) in graph.nodes.iter().enumerate() {
            if let Node::Closure { function, cells, used_at } = node {
                cx.scope(|cx| {
                    let Value::Function(closure) = rebuilt.value(cx, Item::Node(index)) else {
                        return;
                    };
                    closures.bind(cx, (closure, *function), cells, |stack, cell, variable| {
                        rebuilt.fill_cell(stack, &files, cell, variable, used_at);
                    });
                });
            }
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
        closures: &ClosureMaker<'_>,
        index: usize,
        node: &Node,
    ) -> Result<Value, Raise> {
        cx.charge(1)?;
        Ok(match node {
            Node::Table(_) => cx.new_table().into(),
            Node::Point(payload) => cx.new_object(&point::POINT, *payload),
            Node::Entity { id, last_vitals, .. } => {
                let table = entity_table::adopt(cx, cx.new_table(), to_live(id));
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
            Node::Closure { function, used_at, .. } => closures.make(cx, *function)?.map_or_else(
                |why| {
                    self.losses.push((used_at.clone(), why.into()));
                    Value::Nil
                },
                Value::from,
            ),
            Node::Native { name, captures } => {
                self.items.native(cx, name, captures).unwrap_or_else(|| {
                    self.losses.push((name.clone(), "the host no longer has it".into()));
                    Value::Nil
                })
            }
        })
    }

    fn fill_cell(
        &mut self,
        stack: &Stack<'_>,
        files: &Files<'_>,
        cell: usize,
        variable: Variable,
        used_at: &str,
    ) {
        match self.graph.cells.get(cell) {
            Some(&Cell::Value(item)) => stack.set_variable(variable, self.value(stack, item)),
            Some(Cell::File { parent, step }) => {
                let local = self.file_local(stack, files, (*parent, step), used_at);
                local.into_iter().for_each(|local| stack.share_variable(variable, local));
            }
            None => {}
        }
    }

    /// The local that a node has at this step. One that its file no longer has is a loss.
    fn file_local(
        &mut self,
        stack: &Stack<'_>,
        files: &Files<'_>,
        (parent, step): (usize, &Step),
        used_at: &str,
    ) -> Option<Variable> {
        let &(file, parent) = files.found.get(&parent)?;
        let place = (parent?, to_live(step));
        let names = &files.names[&file];
        let local = names.cell_at(&place).and_then(|cell| names.cell(stack, cell));
        local.is_none().then(|| self.note_missing(files, file, &place, used_at));
        local
    }

    fn note_missing(&mut self, files: &Files<'_>, file: usize, place: &Place, used_at: &str) {
        let (path, name) = (&files.paths[file].path, files.names[&file].path(place));
        let at = if used_at.is_empty() { format!("{path}: {name}") } else { used_at.to_owned() };
        self.losses.push((at, format!("{path} no longer has {name}")));
    }

    pub fn value(&self, stack: &Stack<'_>, item: Item) -> Value {
        self.items.value(stack, item)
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
        self.items.set_entries(
            cx,
            table,
            self.contents(node).map_or(&[], |contents| &contents.entries),
        );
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
                let local = self.file_local(cx, files, (parent, step), "");
                local.into_iter().for_each(|local| cx.set_variable(local, self.value(cx, value)));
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
        self.items.release(stack);
    }
}
