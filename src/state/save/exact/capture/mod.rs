//! Captures all of a VM's values as a [`Heap`].

mod builtins;
mod threads;

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::convert::Label;
use super::{CLASSES, WEAK_TABLES};
use crate::scripting::api::{Extension, natives};
use crate::scripting::bind::{chain, entity_table};
use crate::scripting::component;
use crate::scripting::graph::{Pristine, Queue};
use crate::scripting::loader::{self, env};
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::{self, sorted_keys};
use crate::state::save::convert::to_saved;
use crate::state::save::format::{self, Heap, Item, Metatable, Object, WeakTable};
use crate::state::save::functions::FunctionPool;
use crate::state::save::items::{ItemWriter, Losses, Via};
use crate::vm::{Function, Raise, RegistryRef, Stack, Table, Value};

pub(super) struct Captured {
    pub heap: Heap,
    /// The indices of the functions that it names.
    pub functions: BTreeSet<usize>,
    /// What it cannot hold. With any of these, the heap is of no use.
    pub losses: Losses,
}

struct Capture<'a> {
    heap: Heap,
    items: ItemWriter,
    pool: &'a mut FunctionPool,
    functions: BTreeSet<usize>,
    /// The heap's objects, by their indices.
    queue: Queue,
    /// By the id of the variable.
    cells: FxHashMap<usize, usize>,
    /// The serial number and the index of each object that a load will make.
    ages: Vec<(u64, usize)>,
    weak_tables: Vec<(WeakTable, Table)>,
    pristine: Arc<Pristine>,
    /// Those of a new VM's objects that may have changed, though nothing of a script's leads to them.
    builtins: Queue,
}

/// Captures what the labelled `roots` reach.
pub(super) fn capture(
    cx: &mut Cx<'_>,
    roots: Vec<(RegistryRef, Label)>,
    pool: &mut FunctionPool,
) -> Result<Captured, Raise> {
    let weak_table = |&(which, key)| Some((which, cx.get(cx.registry(), key).table()?));
    let mut capture = Capture {
        heap: Heap::default(),
        items: ItemWriter::default(),
        pool,
        functions: BTreeSet::new(),
        weak_tables: WEAK_TABLES.iter().filter_map(weak_table).collect(),
        queue: Queue::new(cx),
        cells: FxHashMap::default(),
        ages: Vec::new(),
        pristine: loader::pristine(cx.rt)?,
        builtins: Queue::new(cx),
    };
    for (root, label) in roots {
        let item = cx.scope(|cx| capture.root(cx, cx.load(&root), label))?;
        capture.heap.roots.push(item);
    }
    let providers = cx.get(cx.registry(), &env::PROVIDERS).table();
    capture.heap.providers =
        providers.map(|it| capture.root(cx, it.into(), Label::Globals)).transpose()?;
    // Strings have their methods even if no global leads to the library.
    let methods = cx.metatable(cx.load("")).map(|metatable| cx.get(metatable, "__index"));
    methods.into_iter().for_each(|methods| _ = capture.builtins.add(cx, methods));
    capture.root(cx, cx.globals().into(), Label::Globals)?;
    Ok(capture.finish(cx))
}

impl Capture<'_> {
    /// Captures all that a value reaches, so that paths start from the earliest root that they can.
    fn root(&mut self, cx: &mut Cx<'_>, value: Value, label: Label) -> Result<Item, Raise> {
        let (item, known) =
            (self.item(cx, value, || Via::Root(String::new())), self.items.losses.len());
        loop {
            while let Some(index) = self.queue.next() {
                cx.scope(|cx| self.add_object(cx, index))?;
            }
            let Some(number) = self.builtins.next() else { break };
            cx.scope(|cx| self.add_if_changed(cx, self.builtins.get(cx, number)));
        }
        for (path, _) in
            self.items.losses[known..].iter_mut().filter(|(path, _)| !path.starts_with("_G"))
        {
            path.insert_str(0, &label.text(cx.rt));
        }
        Ok(item)
    }

    fn item(&mut self, stack: &Stack<'_>, value: Value, via: impl FnOnce() -> Via) -> Item {
        self.items.plain(stack, value).unwrap_or_else(|| {
            let index = self.queue.add(stack, value);
            if index == self.items.vias.len() {
                self.items.vias.push(via());
            }
            Item::Node(index)
        })
    }

    fn add_object(&mut self, cx: &mut Cx<'_>, index: usize) -> Result<(), Raise> {
        let value = self.queue.get(cx, index);
        let serial = cx.serial(value);
        let number =
            self.pristine.may_have(serial).then(|| self.pristine.number(cx, value)).flatten();
        self.ages.extend(serial.filter(|_| number.is_none()).map(|serial| (serial, index)));
        let object = match (number, value) {
            (Some(number), _) => Ok(self.builtin(cx, value, number, index)?),
            (None, Value::Table(table)) => Ok(self.table(cx, table, index)?),
            (None, Value::Function(function)) => self.function(cx, function, index),
            (None, Value::Thread(thread)) => self.thread(cx, thread, index).map(Object::Thread),
            _ => self.userdata(cx, value, index),
        };
        self.heap.objects.push(object.unwrap_or_else(|what| {
            self.items.lose(&self.items.vias[index].clone(), &what);
            Object::Thread(format::Thread::Finished)
        }));
        for place in 0..self.weak_tables.len() {
            let (which, table) = self.weak_tables[place];
            let note = cx.get(table, value);
            if !note.is_nil() {
                let note = self.item(cx, note, || Via::Part(index, "(key)"));
                self.heap.notes.push((which, index, note));
            }
        }
        Ok(())
    }

    fn table(&mut self, cx: &mut Cx<'_>, table: Table, index: usize) -> Result<Object, Raise> {
        let entries = self.entries(cx, table, index, |_, _| true)?;
        let (ours, class) = (cx.metatable(table), chain::class(cx, table.into()));
        let mut item = |cx: &Cx<'_>, metatable: Option<Table>| {
            self.item(cx, metatable.map_or(Value::Nil, Value::from), || {
                Via::Part(index, "(metatable)")
            })
        };
        let metatable = match (entity_table::id(cx, table), ours) {
            (Some(id), _) => Metatable::Entity {
                id: to_saved(&id),
                vitals: entity_table::stored_vitals(cx, table),
                class: item(cx, class),
                metamethods: match class.map(|_| entity_table::forwarded(cx, table)) {
                    Some(forwarded) => self.entries(cx, forwarded, index, |_, _| true)?,
                    None => Vec::new(),
                },
            },
            (None, Some(ours)) if !cx.get(ours, &stdlib::ADOPT).is_nil() => {
                let is_chained = !cx.raw_equal(ours, env::shared_metatable(cx));
                Metatable::Globals(is_chained.then(|| item(cx, class)))
            }
            (None, plain) => Metatable::Plain(item(cx, plain)),
        };
        Ok(Object::Table { entries, shape: to_saved(&cx.shape(table)), metatable })
    }

    /// The entries whose keys are `wanted`, in a repeatable order.
    fn entries(
        &mut self,
        cx: &mut Cx<'_>,
        table: Table,
        index: usize,
        wanted: impl Fn(&Stack<'_>, Value) -> bool,
    ) -> Result<Vec<(Item, Item)>, Raise> {
        if cx.entries(table).next_key(cx).is_none() {
            return Ok(Vec::new());
        }
        let keys = sorted_keys(cx, table)?;
        let mut entries = Vec::with_capacity(cx.len(keys));
        for place in 1..=cx.len(keys) {
            cx.scope(|cx| {
                let key = cx.get(keys, place);
                if wanted(cx, key) {
                    let item = self.item(cx, key, || Via::Part(index, "(key)"));
                    entries.push((
                        item,
                        self.item(cx, cx.inspect(table, key), || Via::Key(index, item)),
                    ));
                }
            });
        }
        Ok(entries)
    }

    fn function(
        &mut self,
        cx: &mut Cx<'_>,
        function: Function,
        index: usize,
    ) -> Result<Object, String> {
        let Some(code) = self.pool.add(cx, function.into()).transpose()? else {
            return self
                .native(cx, function, index)
                .ok_or_else(|| "a function that the game has made".into());
        };
        self.functions.insert(code);
        let cell = |variable| {
            let (count, id) = (self.cells.len(), cx.variable_id(variable));
            let cell = *self.cells.entry(id).or_insert(count);
            if cell == count {
                let item = self.item(cx, cx.variable(variable), || {
                    Via::Variable(index, cx.variable_name(variable))
                });
                self.heap.cells.push(item);
            }
            cell
        };
        Ok(Object::Closure { function: code, cells: cx.variables(function).map(cell).collect() })
    }

    fn native(&mut self, cx: &Cx<'_>, function: Function, index: usize) -> Option<Object> {
        let (address, mut captures) = cx.native_parts(function)?;
        if address == Extension::NATIVE.address() {
            let extension = cx.rt.config.extensions.get(captures.next()?.integer()? as usize)?;
            return Some(Object::Extension(to_saved(&extension.signature.name)));
        }
        let name = natives::at_address(address)?.name.clone();
        let captures =
            captures.map(|value| self.item(cx, value, || Via::Part(index, "(captured)")));
        Some(Object::Native { name, captures: captures.collect() })
    }

    fn userdata(&mut self, cx: &Cx<'_>, value: Value, index: usize) -> Result<Object, String> {
        let object =
            cx.object(value).filter(|(class, _)| CLASSES.iter().any(|known| known.is(class)));
        let (class, payload) = object.ok_or_else(|| cx.describe(value))?;
        // A store can give its instance's `_sv`.
        if class.is(&component::STORE)
            && let Some(instance) = component::instance_table(cx, payload[0])
        {
            self.item(cx, instance.into(), || Via::Part(index, "(instance)"));
        }
        Ok(Object::Userdata(class.name.into(), payload))
    }

    fn finish(mut self, cx: &mut Cx<'_>) -> Captured {
        for object in &mut self.heap.objects {
            if let Object::Thread(format::Thread::Waiting { frames, .. }) = object {
                // The closure that captured a register may have gone.
                let as_cell = |(_, id): &mut (u8, usize)| {
                    self.cells.get(id).map(|&cell| *id = cell).is_some()
                };
                frames.iter_mut().for_each(|frame| frame.cells.retain_mut(as_cell));
            }
        }
        if let Some(mut entries) = component::instance_tables(cx).map(|tables| cx.entries(tables)) {
            while let Some((Value::Int(id), table)) = entries.next(cx) {
                let found =
                    cx.rt.vm.components.instances.get(id as u64).zip(self.queue.number(cx, table));
                self.heap
                    .instances
                    .extend(found.map(|(instance, index)| (id as u64, to_saved(instance), index)));
            }
            self.heap.instances.sort_unstable_by_key(|&(id, ..)| id);
        }
        self.ages.sort_unstable();
        let is_made = |index: &usize| {
            !matches!(self.heap.objects[*index], Object::Thread(format::Thread::Main))
        };
        let by_age = self.ages.iter().map(|&(_, index)| index).filter(is_made).collect();
        let heap = Heap { strings: self.items.strings, by_age, ..self.heap };
        Captured { heap, functions: self.functions, losses: self.items.losses }
    }
}
