//! Hot reload: new code for a running fight.

mod definitions;
mod others;
mod patch;
#[cfg(feature = "hot-reload")]
mod watch;

use std::sync::Arc;

use others::Others;
#[cfg(feature = "hot-reload")]
pub(crate) use watch::Watcher;

use crate::content::bullets::is_kind_file;
use crate::scripting::component::WORLD;
use crate::scripting::graph::{self, Names};
use crate::scripting::loader::LoadedFile;
use crate::scripting::loader::require::module_name;
use crate::scripting::runtime::{Cx, Runtime, VmState, bullet_kinds};
use crate::scripting::{callback, component, loader, stage, task};
use crate::vm::{Chunk, Table};
use crate::world::VmId;
use crate::{EntityId, Event, Fault, Name, Result};

/// Reads a file again, and gives it to everything that uses it. `count` rises unless the file is refused
/// before anything has had it.
pub(crate) fn reload(rt: &mut Runtime, path: &Name, count: &mut u64) -> Result<()> {
    rt.broken.clear();
    let path = &rt.spellings.first(&rt.config.files, path);
    // Ahead of the events that it causes.
    let before = rt.world.outbox.len();
    rt.world.outbox.push(Event::Reloaded { path: path.clone() });
    let is_bullet = is_kind_file(path) || rt.mods.targets_of(path).any(|it| is_kind_file(it));
    let path = &source_to_reload(rt, path);
    let result = match path.ends_with(".json") {
        _ if is_bullet || rt.kinds.bullets.has_read(path) => bullet_kinds::reload(rt, path)
            .and_then(|()| {
                *count += 1;
                let changed = with_targets(rt, path);
                Ok(reload_in(rt, &changed, users_of(rt, &changed)).1?)
            }),
        true => definitions::reload(rt, Some(path), count),
        false if definitions::is_awaited(rt, path) => definitions::reload(rt, None, count),
        false => loader::compile_alone(rt, path).and_then(|chunk| {
            *count += 1;
            Ok(reload_code(rt, path, chunk)?)
        }),
    };
    (!rt.world.stages.all.is_empty()).then(|| rt.renew_budgets());
    stage::restart_after_reload(rt, result.is_ok());
    result.inspect_err(|_| {
        rt.world.outbox.retain_since(before, |event| !matches!(event, Event::Reloaded { .. }))
    })
}

/// The file that overrides the one at `path`, or else that one. What has been kept of an overridden file
/// is dropped or renewed, in case the override goes.
fn source_to_reload(rt: &mut Runtime, path: &Name) -> Name {
    let source = rt.mods.source_of(path).clone();
    if source != *path {
        rt.kinds.bullets.forget(path);
        if rt.chunks.remove(path).is_some() {
            let chunk = loader::compile_alone(rt, path).ok();
            rt.chunks.extend(chunk.map(|chunk| (path.clone(), chunk)));
        }
    }
    source
}

/// The files that a file overrides or patches, and last the file itself.
fn with_targets(rt: &Runtime, path: &Name) -> Vec<Name> {
    rt.mods.targets_of(path).chain([path]).cloned().collect()
}

/// Runs the top level of a file that nothing is using, in a host that is then thrown away. An override
/// or a patch runs as part of its first target.
fn try_alone(rt: &Runtime, path: &Name, chunk: &Chunk) -> Result<(), Box<Fault>> {
    let mut trial = Runtime::new(Arc::clone(&rt.config));
    trial.world.outbox.is_silent = true;
    trial.world.players.clone_from(&rt.world.players);
    trial.world.settings = rt.world.settings.clone();
    (trial.chunks, trial.mods) = (rt.chunks.clone(), Arc::clone(&rt.mods));
    trial.chunks.insert(path.clone(), chunk.clone());
    if path.starts_with(&*rt.config.mods_dir) {
        component::start_mods(&mut trial);
    }
    let vm = loader::group_vm(&mut trial, &WORLD.into())
        .map_err(|error| Box::new(Fault::from(error)))?;
    let path = rt.mods.targets_of(path).next().unwrap_or(path);
    trial.enter(vm, |cx| loader::load_file(cx, path, Some(&module_name(path))).map(drop))
}

/// The VMs that use any of these files, each with its entities.
fn users_of(rt: &Runtime, paths: &[Name]) -> Vec<(VmId, Vec<EntityId>)> {
    let users = rt.vm_states().filter(|(_, vm)| !affected_files(vm, paths).is_empty());
    let members =
        |vm: &VmState| Vec::from_iter(vm.entities.iter().map(|(_, scripted)| scripted.id));
    let mut users: Vec<_> = users.map(|(id, vm)| (id, members(vm))).collect();
    // In spawn order, so that the events do not depend on which VM was made when. A load may change that.
    users.iter_mut().for_each(|(_, members)| members.sort_unstable());
    users.sort_by_key(|(id, members)| {
        (members.first().copied(), rt.vm_state(*id).map(|vm| (vm.stage, vm.group.clone())))
    });
    users
}

fn reload_code(rt: &mut Runtime, path: &Name, chunk: Chunk) -> Result<(), Box<Fault>> {
    let changed = with_targets(rt, path);
    let users = users_of(rt, &changed);
    // A module may rely on its surroundings, so it is only blamed if the old code could do without.
    if users.is_empty()
        && let Err(fault) = try_alone(rt, path, &chunk)
        && rt.chunks.get(path).is_none_or(|old| try_alone(rt, path, old).is_ok())
    {
        return Err(fault);
    }
    let old = rt.chunks.insert(path.clone(), chunk);
    let (is_in_use, result) = reload_in(rt, &changed, users);
    if result.is_err() && !is_in_use {
        rt.chunks.remove(path);
        rt.chunks.extend(old.map(|old| (path.clone(), old)));
    }
    result
}

/// Gives whether any VM has taken the new file, and the first failure.
fn reload_in(
    rt: &mut Runtime,
    paths: &[Name],
    users: Vec<(VmId, Vec<EntityId>)>,
) -> (bool, Result<(), Box<Fault>>) {
    let (mut is_in_use, mut first) = (false, Ok(()));
    for (vm, members) in users {
        rt.renew_budgets();
        let result = rt.enter(vm, |cx| reload_here(cx, paths, &members));
        is_in_use |= result.is_ok();
        first = first.and(result);
    }
    (is_in_use, first)
}

/// The files at `paths` and all that require them, in the order in which they must run again.
fn affected_files(vm: &VmState, paths: &[Name]) -> Vec<usize> {
    let loaded = || vm.files.iter().enumerate().filter(|(_, file)| file.origin.is_some());
    let mut affected: Vec<usize> =
        paths.iter().filter_map(|path| vm.files.index_of(path)).collect();
    // Among several, one may require another, and must then follow it.
    let first = affected.first().copied().filter(|_| affected.len() == 1);
    let mut changed = Vec::from_iter(paths);
    while let Some(dependency) = changed.pop() {
        for (index, file) in loaded().filter(|(_, file)| file.requires.contains(dependency)) {
            if !affected.contains(&index) {
                affected.push(index);
                changed.push(&file.path);
            }
        }
    }
    affected.sort_by_key(|&index| (Some(index) != first, vm.files[index].finished));
    affected
}

/// The set of the functions that a file has only handed to other files.
fn handed_functions(cx: &mut Cx<'_>, names: &Names) -> Table {
    let set = cx.new_table();
    for number in 0..names.len() {
        cx.scope(|cx| {
            let object = names.object(cx, number);
            cx.set(set, object.function().filter(|_| !graph::is_claimed(cx, object)), true);
        });
    }
    set
}

fn reload_here(cx: &mut Cx<'_>, paths: &[Name], members: &[EntityId]) -> Result<(), Box<Fault>> {
    let mut reloaded = Vec::new();
    let result = affected_files(&cx.rt.vm, paths).into_iter().try_for_each(|file| {
        let had_phases = !cx.rt.vm.files[file].phases.is_empty();
        cx.scope(|cx| reload_file(cx, file)).map(|()| reloaded.push((file, had_phases)))
    });
    if !reloaded.is_empty() {
        component::revive_subscriptions(cx);
        cx.rt.vm.is_stage_outdated = cx.rt.vm.stage.is_some();
    }
    for &id in members {
        let script = cx.rt.scripted(id).and_then(|scripted| scripted.script);
        let parts = cx.rt.vm.components.attachments.get(&id);
        if !reloaded.is_empty() && parts.is_some_and(|parts| !parts.is_empty()) {
            // One of its components' tasks may have failed.
            task::revive(cx, id);
        }
        if let Some(&(_, had_phases)) = reloaded.iter().find(|(file, _)| Some(*file) == script) {
            task::revive(cx, id);
            task::replacing_tasks(cx, id, |cx| {
                callback::notify(cx, id, "on_reload", |_, callback| Ok(callback.params))
            });
            task::restart_phase(cx.rt, id, had_phases);
            if let Err(fault) = task::apply_phase_changes(cx, id) {
                callback::suspend_script(cx, id, fault);
            }
        }
    }
    result
}

/// Runs a file afresh, beside the old one, and then works the differences into the old one.
fn reload_file(cx: &mut Cx<'_>, file: usize) -> Result<(), Box<Fault>> {
    let files = &cx.rt.vm.files;
    let (LoadedFile { path, module, owner, .. }, file_count) = (&files[file], files.len());
    let (path, module, owner) = (path.clone(), module.clone(), *owner);
    let older = cx.rt.dispatcher.last_id;
    let others = cx.without_limits(|cx| Ok(Others::new(cx, file)))?;
    let draft = match loader::run_new_file(cx, &path, module.as_ref()) {
        Ok(draft) => draft,
        Err(fault) => {
            // A module that it has loaded stays, and so must whatever that did.
            if cx.rt.vm.files.len() == file_count {
                cx.without_limits(|cx| {
                    others.restore(cx);
                    Ok(())
                })?;
            }
            others.release(cx);
            return Err(fault);
        }
    };
    component::unsubscribe_where(cx, owner, |id, subscription| {
        id <= older && subscription.at_file_level
    });

    let result = cx.without_limits(|cx| {
        let (before, now) = (others.before(cx), others.now(cx));
        let old = Names::with_handed(cx, file, &others.objects, before)?;
        let new = Names::with_handed(cx, draft, &others.objects, now)?;
        let handed = handed_functions(cx, &old);
        let origin = patch::apply(cx, &old, &new)?;
        // Those that have no successor are the ones which the patch has left in place.
        others.remove_repeats(cx, handed);
        Ok(cx.create_ref(origin))
    });
    others.release(cx);
    let result = result.map(|origin| {
        let files = &mut cx.rt.vm.files;
        let mut phases = std::mem::take(&mut files[draft].phases);
        phases.iter_mut().filter(|phase| phase.file == draft).for_each(|phase| phase.file = file);
        files[file].phases = phases;
        files[file].modded = std::mem::take(&mut files[draft].modded);
        files[file].origin.replace(origin).into_iter().for_each(|old| cx.release(old));
    });
    loader::forget_file(cx, draft);
    result.and_then(|()| loader::export_globals(cx, file).map_err(|raise| cx.fault_from(raise)))
}
