//! Captures all of a VM's values as a [`Heap`].

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{CLASSES, WEAK_TABLES};
use crate::scripting::api::{Extension, natives};
use crate::scripting::bind::{chain, entity_table};
use crate::scripting::component;
use crate::scripting::graph::{Pristine, Queue, Step};
use crate::scripting::loader::{self, env};
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::{self, sorted_keys};
use crate::state::save::convert::to_saved;
use crate::state::save::format::{self, Frame, Heap, Item, Metatable, Object, WeakTable};
use crate::state::save::functions::FunctionPool;
use crate::state::save::items::{ItemWriter, Losses, Via};
use crate::vm::{
    Function, Raise, RegistryRef, Stack, Table, Thread, ThreadState, Value, WaitingFrame,
};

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
    weak_tables: Vec<(WeakTable, Table)>,
    pristine: Arc<Pristine>,
    /// Those of a new VM's objects that may have changed, though nothing of a script's leads to them.
    builtins: Queue,
}

/// Captures what the labelled `roots` reach.
pub(super) fn capture(
    cx: &mut Cx<'_>,
    roots: Vec<(RegistryRef, String)>,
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
        pristine: loader::pristine(cx.rt)?,
        builtins: Queue::new(cx),
    };
    for (root, label) in roots {
        let item = cx.scope(|cx| capture.root(cx, cx.load(&root), label))?;
        capture.heap.roots.push(item);
    }
    let providers = cx.get(cx.registry(), &env::PROVIDERS).table();
    capture.heap.providers =
        providers.map(|it| capture.root(cx, it.into(), "_G".into())).transpose()?;
    // Strings have their methods even if no global leads to the library.
    let methods = cx.metatable(cx.load("")).map(|metatable| cx.get(metatable, "__index"));
    methods.into_iter().for_each(|methods| _ = capture.builtins.add(cx, methods));
    capture.root(cx, cx.globals().into(), "_G".into())?;
    Ok(capture.finish(cx))
}

impl Capture<'_> {
    /// Captures all that a value reaches, so that paths start from the earliest root that they can.
    fn root(&mut self, cx: &mut Cx<'_>, value: Value, label: String) -> Result<Item, Raise> {
        let item = self.item(cx, value, || Via::Root(label));
        loop {
            while let Some(index) = self.queue.next() {
                cx.scope(|cx| self.add_object(cx, index))?;
            }
            let Some(number) = self.builtins.next() else { return Ok(item) };
            cx.scope(|cx| self.add_if_changed(cx, self.builtins.get(cx, number)));
        }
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
        let object = match (self.pristine.number(cx, value), value) {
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

    fn thread(
        &mut self,
        cx: &mut Cx<'_>,
        thread: Thread,
        index: usize,
    ) -> Result<format::Thread, String> {
        Ok(match cx.read_thread(thread) {
            ThreadState::Main => format::Thread::Main,
            ThreadState::Fresh { body } => {
                format::Thread::Fresh(self.slot(cx, thread, body, index))
            }
            ThreadState::Finished => format::Thread::Finished,
            ThreadState::Failed { error, closables } => format::Thread::Failed {
                error: self.slot(cx, thread, error, index),
                closables: closables
                    .into_iter()
                    .map(|slot| self.slot(cx, thread, slot, index))
                    .collect(),
            },
            ThreadState::Killed => format::Thread::Killed,
            ThreadState::Waiting { frames, handlers } => {
                let frames = frames
                    .into_iter()
                    .map(|frame| cx.scope(|cx| self.frame(cx, thread, frame, index)));
                let frames = frames.collect::<Result<_, _>>()?;
                format::Thread::Waiting {
                    frames,
                    handlers: self.handlers(cx, thread, &handlers, index),
                }
            }
            ThreadState::Entangled => return Err(waiting(cx, thread, IN_METAMETHOD)),
        })
    }

    fn frame(
        &mut self,
        cx: &mut Cx<'_>,
        thread: Thread,
        frame: WaitingFrame,
        index: usize,
    ) -> Result<Frame, String> {
        let code = self
            .pool
            .add(cx, cx.value_in(thread, frame.function))
            .unwrap_or(Err("a function".into()));
        let code = code.map_err(|what| waiting(cx, thread, &what))?;
        Ok(Frame {
            call: self
                .pool
                .call_at(code, frame.pc)
                .ok_or_else(|| waiting(cx, thread, IN_METAMETHOD))?,
            handlers: self.handlers(cx, thread, &frame.handlers, index),
            function: self.slot(cx, thread, frame.function, index),
            is_tail_call: frame.is_tail_call,
            registers: frame.registers.map(|slot| self.slot(cx, thread, slot, index)).collect(),
            varargs: frame.varargs.map(|slot| self.slot(cx, thread, slot, index)).collect(),
            // These are the variables' ids until the walk has met every closure.
            cells: frame.captured,
        })
    }

    fn slot(&mut self, cx: &mut Cx<'_>, thread: Thread, slot: usize, index: usize) -> Item {
        cx.scope(|cx| self.item(cx, cx.value_in(thread, slot), || Via::Part(index, "(a local)")))
    }

    fn handlers(
        &mut self,
        cx: &mut Cx<'_>,
        thread: Thread,
        slots: &[usize],
        index: usize,
    ) -> Vec<Item> {
        let via = || Via::Part(index, "(a handler)");
        slots
            .iter()
            .map(|&slot| cx.scope(|cx| self.item(cx, cx.handler_in(thread, slot), via)))
            .collect()
    }

    /// The steps at which one of a new VM's objects has changed, and whether it has new keys. What it
    /// still holds is looked at later.
    fn compare(&mut self, cx: &mut Cx<'_>, object: Value, number: usize) -> (Vec<Step>, bool) {
        let (mut changed, mut old_keys) = (Vec::new(), 0);
        for (step, held) in self.pristine.contents(number) {
            cx.scope(|cx| {
                let value = step.follow(cx, object);
                old_keys += usize::from(step.key().is_some() && !value.is_nil());
                if !self.pristine.matches(cx, held, value) {
                    changed.push(step.clone());
                } else if self.pristine.has_contents(held) {
                    self.builtins.add(cx, value);
                }
            });
        }
        let Some(mut entries) = object.table().map(|table| cx.entries(table)) else {
            return (changed, false);
        };
        (changed, std::iter::from_fn(|| entries.next_key(cx)).count() > old_keys)
    }

    fn add_if_changed(&mut self, cx: &mut Cx<'_>, object: Value) {
        let number =
            self.pristine.number(cx, object).filter(|_| self.queue.number(cx, object).is_none());
        let Some(number) = number else { return };
        let (changed, has_new_keys) = self.compare(cx, object, number);
        let is_noted = |&(which, table): &(_, _)| {
            which != WeakTable::Claims && !cx.get(table, object).is_nil()
        };
        if has_new_keys
            || !changed.is_empty()
            || self.weak_tables.iter().any(is_noted)
            || object.table().is_some_and(|table| cx.was_walked(table))
        {
            let path = self.pristine.path(number).into_iter().map(Step::to_string);
            let label = format!("_G{}", String::from_iter(path));
            self.item(cx, object, || Via::Root(label));
        }
    }

    fn builtin(
        &mut self,
        cx: &mut Cx<'_>,
        object: Value,
        number: usize,
        index: usize,
    ) -> Result<Object, Raise> {
        let (pristine, (changed, has_new_keys)) =
            (Arc::clone(&self.pristine), self.compare(cx, object, number));
        let mut change = |step: Step| {
            let item = cx.scope(|cx| {
                self.item(cx, step.follow(cx, object), || Via::Part(index, "(a field)"))
            });
            (to_saved(&step), item)
        };
        let changes = changed.into_iter().map(&mut change).collect();
        let is_new = |stack: &Stack<'_>, key| {
            Step::of_key(stack, key).is_none_or(|step| !pristine.had(number, &step))
        };
        let additions = object
            .table()
            .filter(|_| has_new_keys)
            .map(|table| self.entries(cx, table, index, is_new));
        Ok(Object::Builtin {
            path: pristine.path(number).into_iter().map(to_saved).collect(),
            changes,
            additions: additions.transpose()?.unwrap_or_default(),
            was_walked: object.table().is_some_and(|table| cx.was_walked(table)),
        })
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
        let mut by_age = self.queue.oldest_first(cx);
        by_age.retain(|&index| match &self.heap.objects[index] {
            Object::Builtin { .. } | Object::Thread(format::Thread::Main) => false,
            Object::Native { captures, .. } => !captures.is_empty(),
            _ => true,
        });
        let heap = Heap { strings: self.items.strings, by_age, ..self.heap };
        Captured { heap, functions: self.functions, losses: self.items.losses }
    }
}

const IN_METAMETHOD: &str = "a metamethod";

fn waiting(stack: &Stack<'_>, thread: Thread, inside: &str) -> String {
    let fault = stack.fault_in(thread, "");
    let place = fault.file.zip(fault.line).map(|(file, line)| format!(" at {file}:{line}"));
    format!("waiting{}, inside {inside}", place.unwrap_or_default())
}
