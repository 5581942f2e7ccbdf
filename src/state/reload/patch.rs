//! Works a fresh run of a file into the objects of its earlier run.
//!
//! Tables and locals keep their identity, since entities, tasks and other files hold them. Functions
//! are swapped for their namesakes wherever they are. A field or local takes its new starting value
//! only if the edit changed that value, so whatever the script did to it meanwhile survives.

use rustc_hash::FxHashMap;

use crate::scripting::bind::point;
use crate::scripting::graph::claims::{self, Claim};
use crate::scripting::graph::{Names, Queue, Step, is_object, same};
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib;
use crate::vm::{Raise, Stack, Table, Value};

/// One run of the file, with its copies put where a change of keys cannot lose them.
struct Run<'a> {
    names: &'a Names,
    copies: Table,
    metatables: Table,
}

impl<'a> Run<'a> {
    fn new(cx: &mut Cx<'_>, names: &'a Names) -> Self {
        let run = Self { names, copies: cx.new_table(), metatables: cx.new_table() };
        for number in 0..names.len() {
            cx.scope(|cx| {
                cx.set(run.copies, number, names.copy(cx, number));
                cx.set(run.metatables, number, names.first_metatable(cx, number));
            });
        }
        run
    }

    fn first_value(&self, stack: &Stack<'_>, cell: usize) -> Value {
        let (function, index) = self.names.cell_origin(cell);
        stack.get(self.copies, function).table().map_or(Value::Nil, |copy| stack.get(copy, index))
    }
}

struct Patch<'a> {
    old: Run<'a>,
    new: Run<'a>,
    /// For each new object and local, the old one of the same name.
    twins: Vec<Option<usize>>,
    cell_twins: Vec<Option<usize>>,
    /// For each old object: whether the edit changed what it starts with, at any depth.
    edited: Vec<bool>,
}

/// Patches the old objects, and gives the file's new origin.
pub(super) fn apply(cx: &mut Cx<'_>, old: &Names, new: &Names) -> Result<Table, Raise> {
    cx.reserve(64)?;
    let (twins, cell_twins) = pair_up(cx, old, new);
    let edited = vec![false; old.len()];
    let claims =
        (0..new.len()).map(|number| cx.scope(|cx| claims::get(cx, new.object(cx, number))));
    let claims: Vec<_> = claims.collect();
    let mut patch =
        Patch { old: Run::new(cx, old), new: Run::new(cx, new), twins, cell_twins, edited };
    cx.scope(|cx| patch.substitute(cx))?;
    patch.find_edits(cx);
    for (new, old) in pairs(&patch.twins) {
        cx.scope(|cx| patch.update_object(cx, old, new))?;
    }
    for (new, old) in pairs(&patch.cell_twins) {
        cx.scope(|cx| {
            let (before, after) = (patch.old.first_value(cx, old), patch.new.first_value(cx, new));
            if let Some(variable) =
                patch.old.names.cell(cx, old).filter(|_| patch.is_edit(cx, before, after))
            {
                cx.set_variable(variable, after);
            }
        });
    }
    Ok(patch.new_origin(cx, &claims))
}

fn pairs(twins: &[Option<usize>]) -> impl DoubleEndedIterator<Item = (usize, usize)> {
    twins.iter().enumerate().filter_map(|(new, old)| Some((new, (*old)?)))
}

fn pair_up(cx: &mut Cx<'_>, old: &Names, new: &Names) -> (Vec<Option<usize>>, Vec<Option<usize>>) {
    let mut twins = vec![None; new.len()];
    twins[0] = Some(0);
    let mut taken = vec![false; old.len()];
    for number in 1..new.len() {
        let places = new.places(number).iter();
        let mut namesakes =
            places.filter_map(|(parent, step)| old.object_at(&(twins[*parent]?, step.clone())));
        let twin = namesakes.find(|&twin| {
            !taken[twin]
                && cx.scope(|cx| {
                    old.object(cx, twin).type_name() == new.object(cx, number).type_name()
                })
        });
        twin.into_iter().for_each(|twin| taken[twin] = true);
        twins[number] = twin;
    }
    let mut taken = vec![false; old.cell_count()];
    let cell_twins = (0..new.cell_count()).map(|cell| {
        let places = new.cell_places(cell).iter();
        let mut namesakes =
            places.filter_map(|(parent, step)| old.cell_at(&(twins[*parent]?, step.clone())));
        namesakes.find(|&twin| !std::mem::replace(&mut taken[twin], true))
    });
    let cell_twins = cell_twins.collect();
    (twins, cell_twins)
}

impl Patch<'_> {
    /// The object that stays, and the one that goes, of a pair.
    fn survivor(&self, stack: &Stack<'_>, new: usize) -> (Value, Option<Value>) {
        let object = self.new.names.object(stack, new);
        match (object, self.twins[new].map(|old| self.old.names.object(stack, old))) {
            (Value::Function(_), old) | (_, old @ None) => (object, old),
            (_, Some(old)) => (old, Some(object)),
        }
    }

    /// Puts each survivor in its twin's place throughout the VM, and gives new functions the old locals.
    fn substitute(&self, cx: &mut Cx<'_>) -> Result<(), Raise> {
        let successors = cx.new_table();
        for new in 0..self.twins.len() {
            cx.scope(|cx| {
                let (stays, goes) = self.survivor(cx, new);
                cx.set(successors, goes, stays);
            });
        }
        let mut old_cells = FxHashMap::default();
        for (new, old) in pairs(&self.cell_twins) {
            cx.scope(|cx| {
                old_cells
                    .extend(self.new.names.cell(cx, new).map(|cell| (cx.variable_id(cell), old)))
            });
        }

        let mut queue = Queue::new(cx);
        let (old, new) = (&self.old, &self.new);
        for root in [cx.registry(), old.copies, old.metatables, new.copies, new.metatables] {
            queue.add(cx, root.into());
        }
        // Gives a value's successor, if it has one, and has the walk visit whichever stays.
        let succeed = |stack: &Stack<'_>, queue: &mut Queue, value: Value| {
            let successor = is_object(stack, value).then(|| stack.get(successors, value))?;
            queue.add(stack, if successor.is_nil() { value } else { successor });
            Some(successor).filter(|successor| !successor.is_nil())
        };
        while let Some(number) = queue.next() {
            cx.charge(1)?;
            cx.scope(|cx| match queue.get(cx, number) {
                Value::Table(table) => {
                    if let Some(metatable) =
                        cx.metatable(table).and_then(|old| succeed(cx, &mut queue, old.into()))
                    {
                        cx.set_metatable(table, metatable.table());
                    }
                    let (mut moved, mut entries) = (Vec::new(), cx.entries(table));
                    while let Some((key, value)) = entries.next(cx) {
                        if let Some(successor) = succeed(cx, &mut queue, value) {
                            cx.set(table, key, successor);
                        }
                        if succeed(cx, &mut queue, key).is_some() {
                            moved.push(cx.create_ref(key));
                        }
                    }
                    for key in moved {
                        cx.scope(|cx| {
                            cx.set(table, cx.get(successors, &key), cx.get(table, &key));
                            cx.set(table, &key, Value::Nil);
                            cx.release(key);
                        });
                    }
                }
                Value::Function(function) => {
                    for variable in cx.variables(function) {
                        cx.scope(|cx| {
                            let old = old_cells.get(&cx.variable_id(variable));
                            if let Some(old) = old.and_then(|&old| self.old.names.cell(cx, old)) {
                                cx.share_variable(variable, old);
                            }
                            if let Some(successor) = succeed(cx, &mut queue, cx.variable(variable))
                            {
                                cx.set_variable(variable, successor);
                            }
                        });
                    }
                }
                _ => {}
            });
        }
        Ok(())
    }

    fn find_edits(&mut self, cx: &mut Cx<'_>) {
        // Backwards, so that an edit passes from a table to the tables that hold it.
        for (new, old) in pairs(&self.twins).rev() {
            self.edited[old] |= cx.scope(|cx| {
                let (before, after) = (cx.get(self.old.copies, old), cx.get(self.new.copies, new));
                match (self.old.names.object(cx, old), before, after) {
                    (Value::Table(_), Value::Table(before), Value::Table(after)) => {
                        differ(cx, before, after, |_| true)
                    }
                    _ => point::get(cx, before) != point::get(cx, after),
                }
            });
            if self.edited[old] {
                let places = self.old.names.places(old).iter();
                let holders = places.filter(|(_, step)| !matches!(step, Step::Variable(_)));
                holders.for_each(|(holder, _)| self.edited[*holder] = true);
            }
        }
    }

    /// Whether a place that used to start as `before` must now be set to `after`.
    fn is_edit(&self, stack: &Stack<'_>, before: Value, after: Value) -> bool {
        !same(stack, before, after)
            || self.old.names.number(stack, after).is_some_and(|old| self.edited[old])
    }

    fn update_object(&self, cx: &mut Cx<'_>, old: usize, new: usize) -> Result<(), Raise> {
        let object = self.old.names.object(cx, old);
        let (before, after) = (cx.get(self.old.copies, old), cx.get(self.new.copies, new));
        let (Value::Table(table), Value::Table(before), Value::Table(after)) =
            (object, before, after)
        else {
            if let Some(payload) = cx.payload(after, &point::POINT).filter(|_| self.edited[old]) {
                cx.set_payload(object, payload);
            }
            return Ok(());
        };

        // A list is edited as a whole, or its items would be a mixture of two lists.
        let is_item = |key| matches!(key, Value::Int(_));
        let is_new_list = differ(cx, before, after, is_item);
        let current = cx.new_table();
        cx.copy_into(table, current)?;
        for source in [current, before, after] {
            let mut entries = cx.entries(source);
            while let Some((key, _)) = entries.next(cx) {
                let value = cx.get(after, key);
                if (is_new_list && is_item(key)) || self.is_edit(cx, cx.get(before, key), value) {
                    cx.set(table, key, value);
                }
            }
        }
        let metatable = cx.get(self.new.metatables, new);
        match same(cx, cx.get(self.old.metatables, old), metatable) {
            true => Ok(()),
            false => stdlib::adopt_metatable(cx, table, metatable.table()),
        }
    }

    /// The file's origin after the patch. `claims` are those of the new objects.
    fn new_origin(&self, cx: &mut Cx<'_>, claims: &[Option<Claim>]) -> Table {
        for old in 0..self.old.names.len() {
            cx.scope(|cx| claims::set(cx, self.old.names.object(cx, old), None));
        }
        let origin = cx.new_table();
        for (new, &claim) in claims.iter().enumerate() {
            cx.scope(|cx| {
                let ((object, _), copy) = (self.survivor(cx, new), cx.get(self.new.copies, new));
                cx.set(origin, object, copy);
                cx.set(origin, copy, cx.get(self.new.metatables, new));
                claims::set(cx, object, claim);
                // So that they are in the order which a load would give them.
                cx.set_serial(object, cx.serial(self.new.names.object(cx, new)).unwrap_or(0));
            });
        }
        origin
    }
}

/// Whether two tables differ under any key that `among` accepts.
fn differ(stack: &mut Stack<'_>, a: Table, b: Table, among: impl Fn(Value) -> bool) -> bool {
    [(a, b), (b, a)].into_iter().any(|(one, other)| {
        let mut entries = stack.entries(one);
        while let Some((key, value)) = entries.next(stack) {
            if among(key) && !same(stack, value, stack.get(other, key)) {
                return true;
            }
        }
        false
    })
}
