//! Remembers what a file's objects held when it had just run.

use super::claims::{self, Claim, Claims};
use super::{Queue, libraries, walk};
use crate::scripting::bind::point;
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib::visible_metatable;
use crate::vm::{Raise, Stack, Table, Value};

/// Claims all that a file's roots reach, and gives the file's origin: a table that maps each object
/// to its copy, and each copy of a table to the table's metatable.
///
/// The origin also has what the file made and only handed to a module, such as a callback that it
/// registered. `first_serial` is the number of the first object that it made.
pub(crate) fn record(cx: &mut Cx<'_>, file: usize, first_serial: u64) -> Result<Table, Raise> {
    let claims = Claims::of(cx);
    let walk_roots = |cx: &mut Cx<'_>, follows_keys| {
        let mut reached = Queue::new(cx);
        reached.add(cx, cx.load(&cx.rt.vm.files[file].roots));
        let is_free = |stack: &Stack<'_>, object| !claims.is_claimed(stack, object);
        (walk(cx, &mut reached, follows_keys, is_free), reached)
    };
    // What it only keeps as a key or in a library, a later file may name too. Saves of version 1 know
    // such an object by that name alone.
    let (has_object_keys, named) = walk_roots(cx, false);
    let has_additions = libraries::note_additions(cx, file, first_serial);
    let held = (has_object_keys || has_additions).then(|| walk_roots(cx, true).1);
    let origin = cx.new_table_for(0, named.len());
    claim_and_copy(cx, origin, &named, Claim::Named, 0);
    held.inspect(|held| claim_and_copy(cx, origin, held, Claim::Handed, 0));
    let modules = nearby_modules(cx, file);
    if !modules.is_empty() {
        let reached = objects_of_files(cx, &modules);
        claim_and_copy(cx, origin, &reached, Claim::Handed, first_serial);
    }
    Ok(origin)
}

/// Leaves out the objects that are older than `first_serial`.
fn claim_and_copy(
    cx: &mut Cx<'_>,
    origin: Table,
    objects: &Queue,
    claim: Claim,
    first_serial: u64,
) {
    let claims = Claims::of(cx);
    for number in 0..objects.len() {
        cx.scope(|cx| {
            let object = objects.get(cx, number);
            let is_free = claim == Claim::Named || claims.get(cx, object).is_none();
            if is_free && (first_serial == 0 || cx.serial(object) >= Some(first_serial)) {
                claims.set(cx, object, Some(claim));
                copy_object(cx, origin, object);
            }
        });
    }
}

/// The files that a file requires, and those that they do. Going further would make a long chain of
/// modules quadratic.
fn nearby_modules(cx: &Cx<'_>, file: usize) -> Vec<usize> {
    let vm = &cx.rt.vm;
    // A reload's draft has its dependencies noted on the file that it is a draft of.
    let required_by = |file: usize| {
        let requires = vm.files.index_of(&vm.files[file].path).map(|at| &vm.files[at].requires);
        requires.into_iter().flatten().filter_map(|path| vm.files.index_of(path))
    };
    let mut modules: Vec<usize> =
        required_by(file).flat_map(|module| required_by(module).chain([module])).collect();
    modules.sort_unstable();
    modules.dedup();
    modules
}

/// The objects of these files, and all that they hold which is no other file's.
pub(crate) fn objects_of_files(cx: &mut Cx<'_>, files: &[usize]) -> Queue {
    let mut objects = Queue::new(cx);
    for &file in files {
        cx.scope(|cx| {
            let Value::Table(origin) = cx.load(cx.rt.vm.files[file].origin.as_ref()) else {
                return;
            };
            let mut entries = cx.entries(origin);
            while let Some((object, _)) = entries.next(cx) {
                if claims::is_claimed(cx, object) {
                    objects.add(cx, object);
                }
            }
        });
    }
    walk(cx, &mut objects, true, |stack, object| !claims::is_claimed(stack, object));
    objects
}

/// Adds a shallow copy of an object to an origin. A function's copy lists its variables.
pub(crate) fn copy_object(cx: &mut Cx<'_>, origin: Table, object: Value) {
    match object {
        Value::Table(table) => {
            let copy = cx.new_table_like(table);
            cx.set(origin, table, copy);
            visible_metatable(cx, object).inspect(|&metatable| cx.set(origin, copy, metatable));
            cx.copy_entries(table, copy);
        }
        Value::Function(function) => {
            let variables = cx.variables(function);
            let copy = cx.new_table_for(variables.size_hint().0, 0);
            cx.set(origin, function, copy);
            for variable in variables {
                cx.scope(|cx| cx.set(copy, variable.index(), cx.variable(variable)));
            }
        }
        _ => cx.set(origin, object, point::get(cx, object).map(|at| point::new(cx, at))),
    }
}

/// Has these files' objects count as made just now, in the order in which they were.
pub(crate) fn make_newest(cx: &mut Cx<'_>, files: &[usize]) {
    cx.scope(|cx| {
        let objects = objects_of_files(cx, files);
        let mut order = objects.oldest_first(cx);
        // What the game's hooks have made is known by its serial number.
        let is_files = |cx: &Cx<'_>, object| {
            claims::get(cx, object).is_some() && cx.serial(object) >= cx.rt.vm.first_script_serial
        };
        order.retain(|&number| cx.scope(|cx| is_files(cx, objects.get(cx, number))));
        for number in order {
            cx.scope(|cx| cx.set_serial(objects.get(cx, number), cx.next_serial()));
        }
    });
}
