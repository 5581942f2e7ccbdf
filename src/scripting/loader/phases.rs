//! Lets a file change the phases that it has so far, as a mod's patch does to a boss.

use super::{Root, file};
use crate::Name;
use crate::scripting::bind::declare;
use crate::scripting::runtime::Cx;
use crate::scripting::task::{PhaseBody, PhaseOptions, PhaseSpec, declare_phase};
use crate::types::suggest;
use crate::vm::{Raise, Returned, Table, Value, fail};

declare! {
    pub(crate) static FUNCTIONS;

    /// Gives the phase `name` new code, at file level, and returns its old `run`. It keeps its place,
    /// and keeps its options unless `options` is given, which replaces them all.
    fn replace_phase(cx, name: Name, options: PhaseOptions, run: Option<PhaseBody>) -> "PhaseBody old" {
        let (file, place) = find(cx, &name)?;
        let old = cx.rt.vm.files[file].phases[place].clone();
        let functions = functions_of(cx, &old)?;
        match (options.0, run) {
            (Value::Function(run), None) | (Value::Nil, Some(PhaseBody(run))) => {
                let copy = cx.new_table();
                cx.copy_into(functions, copy)?;
                cx.set(copy, "run", run);
                cx.set(file::file_table(cx, file, Root::Phases), &name, copy);
                cx.rt.vm.files[file].phases[place].file = file;
            }
            (_, run) => {
                cx.rt.vm.files[file].phases.remove(place);
                declare_at(cx, (file, place), &name, options, run)
                    .inspect_err(|_| cx.rt.vm.files[file].phases.insert(place, old.clone()))?;
            }
        }
        keep_out(cx, file, old);
        cx.give(cx.get(functions, "run"))
    }

    /// Declares a phase as `phase` does, just before the one called `next`.
    fn insert_phase_before(cx, next: Name, name: Name, options: PhaseOptions, run: Option<PhaseBody>) {
        let place = find(cx, &next)?;
        declare_at(cx, place, &name, options, run).map(|()| Returned::NOTHING)
    }

    /// Declares a phase as `phase` does, just after the one called `previous`.
    fn insert_phase_after(cx, previous: Name, name: Name, options: PhaseOptions, run: Option<PhaseBody>) {
        let (file, place) = find(cx, &previous)?;
        declare_at(cx, (file, place + 1), &name, options, run).map(|()| Returned::NOTHING)
    }

    /// Takes the phase `name` out of the script, at file level.
    fn remove_phase(cx, name: Name) {
        let (file, place) = find(cx, &name)?;
        cx.set(file::file_table(cx, file, Root::Phases), &name, Value::Nil);
        let old = cx.rt.vm.files[file].phases.remove(place);
        keep_out(cx, file, old);
        Ok(Returned::NOTHING)
    }
}

/// The file that is loading, and the place of a phase among its phases.
fn find(cx: &mut Cx<'_>, name: &Name) -> Result<(usize, usize), Raise> {
    let Some(file) = file::loading_file(cx.rt) else {
        fail!("must be called at file level, as in a mod's patch");
    };
    cx.charge(cx.rt.vm.files[file].phases.len() as u64 / 8)?;
    let names = || cx.rt.vm.files[file].phases.iter().map(|phase| phase.name.as_str());
    if let Some(place) = names().position(|known| known == name.as_str()) {
        return Ok((file, place));
    }
    let (hint, cost) = (suggest::hint(name, names()), names().map(str::len).sum::<usize>());
    cx.charge(cost as u64)?;
    fail!("{} has no phase {name:?}{hint}", cx.rt.vm.files[file].path)
}

/// Stops a later `require` from giving `file` a module's phase again.
fn keep_out(cx: &mut Cx<'_>, file: usize, phase: PhaseSpec) {
    if phase.file != file {
        cx.rt.vm.files.dropped_phases.insert((file, phase.file, phase.name));
    }
}

fn functions_of(cx: &Cx<'_>, phase: &PhaseSpec) -> Result<Table, Raise> {
    let functions = cx.get(file::file_table(cx, phase.file, Root::Phases), &phase.name);
    Ok(functions.table().ok_or("the phase has no function")?)
}

/// Declares a phase, and moves it to `place` in `file`.
fn declare_at(
    cx: &mut Cx<'_>,
    (file, place): (usize, usize),
    name: &Name,
    options: PhaseOptions,
    run: Option<PhaseBody>,
) -> Result<(), Raise> {
    declare_phase(cx, file, name, options, run)?;
    cx.rt.vm.files[file].phases[place..].rotate_right(1);
    Ok(())
}
