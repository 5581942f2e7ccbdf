//! What a file's top level does to other files' state, such as adding a callback to a module's list.
//! A reload runs it again, and must not leave it done twice.

use rustc_hash::FxHashSet;

use crate::scripting::graph::{Queue, copy_object, libraries, objects_of_files, same};
use crate::scripting::runtime::Cx;
use crate::vm::{RegistryRef, Stack, Table, Value};

/// The other files' objects, and what they held before the reload.
pub(super) struct Others {
    /// In an order that repeats, since a callback that several hold is named after the first.
    pub objects: Queue,
    /// Maps each to its copy. It is in the registry, where a patch finds the objects in it.
    before: RegistryRef,
}

/// The lengths of a list before the reload, with the repeats that it added, and without them.
type Lengths = [i64; 3];

impl Others {
    /// It lasts until the stack is cut back below this point.
    pub fn new(cx: &mut Cx<'_>, reloaded: usize) -> Self {
        let files: Vec<usize> =
            (0..cx.rt.vm.files.len()).filter(|&file| file != reloaded).collect();
        let (found, mut objects) = (objects_of_files(cx, &files), Queue::new(cx));
        libraries::tables(cx).into_iter().for_each(|(_, table)| _ = objects.add(cx, table.into()));
        for number in found.oldest_first(cx) {
            cx.scope(|cx| objects.add(cx, found.get(cx, number)));
        }
        let before = copy_all(cx, &objects);
        Self { objects, before: cx.create_ref(before) }
    }

    /// Maps each object to a copy of what it held before the reload.
    pub fn before(&self, stack: &Stack<'_>) -> Table {
        stack.load_table(&self.before)
    }

    /// The same for what it holds now.
    pub fn now(&self, cx: &mut Cx<'_>) -> Table {
        copy_all(cx, &self.objects)
    }

    fn for_each(&self, cx: &mut Cx<'_>, mut visit: impl FnMut(&mut Cx<'_>, Value, Table)) {
        for number in 0..self.objects.len() {
            cx.scope(|cx| {
                let object = self.objects.get(cx, number);
                if let Value::Table(copy) = cx.get(self.before(cx), object) {
                    visit(cx, object, copy);
                }
            });
        }
    }

    /// Undoes all that a failed run of the file did to the other files' objects.
    pub fn restore(&self, cx: &mut Cx<'_>) {
        let now = self.now(cx);
        self.for_each(cx, |cx, object, before| {
            for source in [cx.get(now, object).table(), Some(before)].into_iter().flatten() {
                let mut entries = cx.entries(source);
                while let Some((key, _)) = entries.next(cx) {
                    put(cx, object, key, cx.get(before, key));
                }
            }
        });
    }

    /// Once the file's new objects have taken the places of its old ones: removes each item that the
    /// reload has added to a list which had it already, and the keys of `dropped`.
    pub fn remove_repeats(&self, cx: &mut Cx<'_>, dropped: Table) {
        let mut shortened = Vec::new();
        self.for_each(cx, |cx, object, before| match object {
            Value::Table(table)
                if cx.len(before) > 0 && is_list(cx, before) && is_list(cx, table) =>
            {
                shortened.extend(shorten(cx, table, before, dropped));
            }
            Value::Table(table) => remove_older_ids(cx, table, before, dropped),
            _ => {}
        });
        if !shortened.is_empty() {
            self.mend_counts(cx, &shortened);
        }
    }

    /// A module may keep a list's length in a variable, or a second list in step with it. Those have
    /// then grown just as the list did.
    fn mend_counts(&self, cx: &mut Cx<'_>, shortened: &[Lengths]) {
        let now = self.now(cx);
        self.for_each(cx, |cx, object, before| {
            if let Value::Table(list) = object
                && is_list(cx, before)
                && is_list(cx, list)
                && let lengths = [before, list].map(|list| cx.len(list) as i64)
                && let Some(&[old, new, _]) =
                    shortened.iter().find(|of| of[..2] == lengths && of[2] == of[0])
            {
                for place in old + 1..=new {
                    cx.scope(|cx| cx.set(list, place, Value::Nil));
                }
            }
            let (Some(now), mut entries) = (cx.get(now, object).table(), cx.entries(before)) else {
                return;
            };
            while let Some((key, old)) = entries.next(cx) {
                if let (Value::Int(old), Value::Int(new)) = (old, cx.get(now, key))
                    && let Some([.., right]) = shortened.iter().find(|of| of[..2] == [old, new])
                {
                    put(cx, object, key, Value::Int(*right));
                }
            }
        });
    }

    pub fn release(self, stack: &Stack<'_>) {
        stack.release(self.before);
    }
}

fn copy_all(cx: &mut Cx<'_>, objects: &Queue) -> Table {
    let copies = cx.new_table();
    (0..objects.len())
        .for_each(|number| cx.scope(|cx| copy_object(cx, copies, objects.get(cx, number))));
    copies
}

/// Sets a table's field, or the variable of a function that has the index `key`.
fn put(stack: &Stack<'_>, object: Value, key: Value, value: Value) {
    match object {
        Value::Table(table) => stack.set(table, key, value),
        Value::Function(function) => {
            let is_it =
                |variable: &crate::vm::Variable| key.integer() == Some(variable.index() as i64);
            let found = stack.variables(function).filter(is_it);
            found.for_each(|found| stack.set_variable(found, value));
        }
        _ => {}
    }
}

/// Whether its integer keys are 1 to n.
fn is_list(cx: &mut Cx<'_>, table: Table) -> bool {
    let (mut count, mut greatest, mut entries) = (0, 0, cx.entries(table));
    while let Some((key, _)) = entries.next(cx) {
        if let Value::Int(index @ 1..) = key {
            (count, greatest) = (count + 1, greatest.max(index));
        }
    }
    count == greatest
}

/// Whether a repeat of this item means that the same thing has been registered again.
fn has_identity(item: Value) -> bool {
    matches!(item, Value::Table(_) | Value::Function(_) | Value::Userdata(_))
}

/// Leaves no item in `list` more often than it was `before`, unless it is new.
fn shorten(cx: &mut Cx<'_>, list: Table, before: Table, dropped: Table) -> Option<Lengths> {
    let (old_len, len) = (cx.len(before), cx.len(list));

    let allowed = cx.new_table();
    for place in 1..=old_len {
        cx.scope(|cx| {
            let item = cx.get(before, place);
            let count = cx.get(allowed, item).integer().unwrap_or(0);
            cx.set(allowed, item, has_identity(item).then_some(count + 1));
        });
    }
    let mut kept = 0usize;
    for place in 1..=len {
        cx.scope(|cx| {
            let item = cx.get(list, place);
            let left = cx.get(allowed, item).integer();
            cx.set(list, place, Value::Nil);
            if left != Some(0) && cx.get(dropped, item).is_nil() {
                kept += 1;
                cx.set(list, kept, item);
                cx.set(allowed, item, left.map(|left| left - 1));
            }
        });
    }
    (kept < len).then_some([old_len, len, kept].map(|len| len as i64))
}

/// What a key has besides its number, if it is an id such as `7` or `"hook7"`.
fn id_prefix(stack: &Stack<'_>, key: Value) -> Option<String> {
    let Some(text) = stack.text(key) else { return key.integer().map(|_| String::new()) };
    let prefix = text.trim_end_matches(|c: char| c.is_ascii_digit());
    (prefix != text).then(|| prefix.to_owned())
}

/// In a table by id: removes the older entry of an item that has been given a new id.
fn remove_older_ids(cx: &mut Cx<'_>, table: Table, before: Table, dropped: Table) {
    let mut added = FxHashSet::default();
    let mut entries = cx.entries(table);
    while let Some((key, item)) = entries.next(cx) {
        if has_identity(item)
            && cx.get(before, key).is_nil()
            && let Some(prefix) = id_prefix(cx, key)
        {
            added.insert((cx.address(item), prefix));
        }
    }
    let mut entries = cx.entries(before);
    while let Some((key, item)) = entries.next(cx) {
        let has_new_id = has_identity(item)
            && id_prefix(cx, key).is_some_and(|prefix| added.contains(&(cx.address(item), prefix)));
        if (has_new_id || cx.get(dropped, item).is_truthy()) && same(cx, item, cx.get(table, key)) {
            cx.set(table, key, Value::Nil);
        }
    }
}
