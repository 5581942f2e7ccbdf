//! Rebuilds a [`Heap`] in a new VM.

use super::{CLASSES, WEAK_TABLES};
use crate::scripting::api::{Extension, bullets};
use crate::scripting::bind::{entity_table, scripted};
use crate::scripting::component;
use crate::scripting::graph::Step;
use crate::scripting::loader::env;
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::sorted_keys;
use crate::state::save::convert::to_live;
use crate::state::save::format::{self, Frame, Heap, Item, Metatable, Object};
use crate::state::save::functions::{ClosureMaker, Functions};
use crate::state::save::items::{ItemReader, Losses};
use crate::vm::{self, FramePlan, Raise, Stack, Table, Thread, Value, fail};

struct Rebuild<'a> {
    heap: &'a Heap,
    functions: &'a Functions,
    items: ItemReader,
    closures: ClosureMaker<'a>,
    losses: Losses,
}

/// Gives the heap's values, and what it names that the host no longer has. Those are nil.
pub(super) fn rebuild(
    cx: &mut Cx<'_>,
    heap: &Heap,
    functions: &Functions,
) -> Result<(ItemReader, Losses), Raise> {
    let items = ItemReader::new(cx, &heap.strings, heap.objects.len());
    let closures = ClosureMaker::new(cx, functions);
    let mut rebuild = Rebuild { heap, functions, items, closures, losses: Losses::new() };
    // Each stage uses only what those before it have finished.
    for stage in [Rebuild::make, Rebuild::make_native, Rebuild::start_thread, Rebuild::fill] {
        for (index, object) in heap.objects.iter().enumerate() {
            cx.scope(|cx| stage(&mut rebuild, cx, index, object))?;
            cx.check_rebuilt_size()?;
        }
    }
    rebuild.finish(cx)?;
    Ok((rebuild.items, rebuild.losses))
}

impl Rebuild<'_> {
    fn object(&self, stack: &Stack<'_>, index: usize) -> Value {
        self.items.value(stack, Item::Node(index))
    }

    fn keep(&mut self, stack: &Stack<'_>, index: usize, found: Option<Value>, name: &str) {
        match found.filter(|found| !found.is_nil()) {
            Some(object) => self.items.set_object(stack, index, object),
            None => self.losses.push((name.into(), "the host no longer has it".into())),
        }
    }

    /// Makes an object that is empty as yet.
    fn make(&mut self, cx: &mut Cx<'_>, index: usize, object: &Object) -> Result<(), Raise> {
        let made = match object {
            Object::Table { shape, .. } => cx.new_table_for(shape.items, shape.fields).into(),
            Object::Closure { function, .. } => self.closures.make(cx, *function)??.into(),
            Object::Thread(format::Thread::Main) => Value::Thread(cx.main_thread()),
            Object::Thread(_) => Value::Thread(cx.new_empty_thread()),
            Object::Userdata(class, _) if class == bullets::CLASS.name => bullets::object(cx),
            Object::Userdata(class, payload) => {
                let class = CLASSES
                    .iter()
                    .find(|known| known.name == class)
                    .ok_or("a userdata has no class")?;
                cx.new_object(class, *payload)
            }
            Object::Builtin { path, .. } => {
                let (path, globals): (Vec<Step>, _) = (to_live(path), cx.globals().into());
                cx.reserve(2 * path.len() + 16)?;
                let found = path.iter().fold(globals, |parent, step| step.follow(cx, parent));
                let name = String::from_iter(path.iter().map(Step::to_string));
                self.keep(cx, index, Some(found), name.trim_start_matches('.'));
                return Ok(());
            }
            Object::Native { .. } | Object::Extension(_) => return Ok(()),
        };
        self.items.set_object(cx, index, made);
        Ok(())
    }

    fn make_native(&mut self, cx: &mut Cx<'_>, index: usize, object: &Object) -> Result<(), Raise> {
        match object {
            Object::Native { name, captures } => {
                self.keep(cx, index, self.items.native(cx, name, captures), name)
            }
            Object::Extension(name) => {
                let place = cx
                    .rt
                    .config
                    .extensions
                    .iter()
                    .rposition(|known| *known.signature.name == **name);
                let made =
                    place.map(|place| cx.new_closure(Extension::NATIVE, place)).transpose()?;
                self.keep(cx, index, made.map(Value::from), name);
            }
            _ => {}
        }
        Ok(())
    }

    fn start_thread(
        &mut self,
        cx: &mut Cx<'_>,
        index: usize,
        object: &Object,
    ) -> Result<(), Raise> {
        let Object::Thread(saved) = object else { return Ok(()) };
        let Value::Thread(thread) = self.object(cx, index) else { return Ok(()) };
        let value = |stack: &Stack<'_>, item| self.items.value(stack, item);
        match saved {
            format::Thread::Main | format::Thread::Finished => Ok(()),
            format::Thread::Fresh(body) => {
                cx.set_body(thread, value(cx, *body).function().ok_or("a thread has no body")?)
            }
            format::Thread::Failed { error, closables } => {
                vm::rebuild_failed(cx, thread, (Some(*error), closables), &value)
            }
            format::Thread::Killed => vm::rebuild_failed(cx, thread, (None, &[]), &value),
            format::Thread::Waiting { frames, handlers } => {
                self.suspend(cx, thread, frames, handlers)
            }
        }
    }

    fn suspend(
        &mut self,
        cx: &mut Cx<'_>,
        thread: Thread,
        frames: &[Frame],
        handlers: &[Item],
    ) -> Result<(), Raise> {
        let plans = frames.iter().map(|frame| self.plan(frame)).collect::<Option<Vec<_>>>();
        let plans = plans.ok_or("a frame has no function")?;
        let holders = vm::rebuild_waiting(cx, thread, (&plans, handlers), &|stack, item| {
            self.items.value(stack, item)
        })?;
        for (place, frame) in frames.iter().enumerate() {
            cx.scope(|cx| {
                let Value::Function(holder) = cx.get(holders, place + 1) else { return };
                for (variable, &(_, cell)) in cx.variables(holder).zip(&frame.cells) {
                    self.closures.set_holder(cx, cell, holder, variable);
                }
            });
        }
        Ok(())
    }

    fn plan<'f>(&'f self, frame: &'f Frame) -> Option<FramePlan<'f, Item>> {
        let Item::Node(index) = frame.function else { return None };
        let Object::Closure { function, .. } = self.heap.objects.get(index)? else { return None };
        Some(FramePlan {
            handlers: &frame.handlers,
            function: frame.function,
            prototype: self.functions.prototype(*function)?,
            call: frame.call,
            is_tail_call: frame.is_tail_call,
            registers: &frame.registers,
            varargs: &frame.varargs,
            captured: frame.cells.iter().map(|&(register, _)| register).collect(),
        })
    }

    fn fill(&mut self, cx: &mut Cx<'_>, index: usize, object: &Object) -> Result<(), Raise> {
        let Self { heap, items, closures, .. } = self;
        match (object, items.value(cx, Item::Node(index))) {
            (Object::Table { entries, shape, metatable }, Value::Table(table)) => {
                items.set_entries(cx, table, entries);
                cx.finish_shape(table, to_live(shape));
                self.set_metatable(cx, table, metatable);
            }
            (Object::Closure { function, cells }, Value::Function(closure)) => {
                closures.bind(cx, (closure, *function), cells, |stack, cell, variable| {
                    stack.set_variable(
                        variable,
                        heap.cells.get(cell).map(|&item| items.value(stack, item)),
                    );
                });
            }
            (Object::Builtin { changes, additions, was_walked, .. }, builtin) => {
                for (step, item) in changes {
                    cx.scope(|cx| {
                        to_live::<Step, _>(step).assign(cx, builtin, items.value(cx, *item))
                    });
                }
                if let Value::Table(table) = builtin {
                    remove_unnamed_keys(cx, table)?;
                    items.set_entries(cx, table, additions);
                    was_walked.then(|| cx.note_walk(table));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn set_metatable(&self, cx: &mut Cx<'_>, table: Table, metatable: &Metatable) {
        let as_table = |stack: &Stack<'_>, &item: &Item| self.items.value(stack, item).table();
        match metatable {
            Metatable::Plain(item) => cx.set_metatable(table, as_table(cx, item)),
            Metatable::Globals(None) => cx.set_metatable(table, Some(env::shared_metatable(cx))),
            Metatable::Globals(Some(class)) => env::set_class(cx, table, as_table(cx, class)),
            Metatable::Entity { id, vitals, class, metamethods } => {
                scripted::write_vitals(cx, entity_table::adopt(cx, table, to_live(id)), *vitals);
                if let Some(class) = as_table(cx, class) {
                    let forwarded = cx.new_table();
                    self.items.set_entries(cx, forwarded, metamethods);
                    entity_table::set_class_with(cx, table, Some(class), Some(forwarded));
                }
            }
        }
    }

    fn finish(&self, cx: &mut Cx<'_>) -> Result<(), Raise> {
        let heap = self.heap;
        let providers = heap.providers.and_then(|item| self.items.value(cx, item).table());
        cx.set(cx.registry(), &env::PROVIDERS, providers);
        for &(which, index, note) in &heap.notes {
            for (_, key) in WEAK_TABLES.iter().filter(|(known, _)| *known == which) {
                cx.scope(|cx| {
                    cx.set(
                        cx.weak_table(key, "k"),
                        self.object(cx, index),
                        self.items.value(cx, note),
                    )
                });
            }
        }
        for (id, instance, index) in &heap.instances {
            cx.scope(|cx| {
                let Value::Table(table) = self.object(cx, *index) else {
                    fail!("an instance has no table")
                };
                component::adopt_instance(cx, table, *id, to_live(instance));
                Ok(())
            })?;
        }
        // What a new VM has is known by its serial number.
        let is_made =
            |index: &&usize| !matches!(heap.objects.get(**index), Some(Object::Builtin { .. }));
        for &index in heap.by_age.iter().filter(is_made) {
            cx.scope(|cx| cx.set_serial(self.object(cx, index), cx.next_serial()));
        }
        Ok(())
    }
}

/// A save lists all of a built-in table's keys that no path can name, so those of the new VM must go.
fn remove_unnamed_keys(cx: &mut Cx<'_>, table: Table) -> Result<(), Raise> {
    let keys = sorted_keys(cx, table)?;
    for place in 1..=cx.len(keys) {
        cx.scope(|cx| {
            let key = cx.get(keys, place);
            Step::of_key(cx, key).is_none().then(|| cx.set(table, key, Value::Nil));
        });
    }
    Ok(())
}
