//! Hot reload: new code for a running fight.

mod others;
mod patch;
#[cfg(feature = "hot-reload")]
mod watch;

#[cfg(feature = "hot-reload")]
pub(crate) use watch::Watcher;

use std::sync::Arc;

use others::Others;

use crate::scripting::component::WORLD;
use crate::scripting::graph::{self, Names};
use crate::scripting::loader::LoadedFile;
use crate::scripting::loader::require::module_name;
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::{Runtime, VmState};
use crate::vm::{Chunk, Table, Vm};
use crate::{EntityId, Event, Fault, Name, Result};

impl Runtime {
    /// Reads a file again, and gives it to everything that uses it.
    pub fn reload(&mut self, path: &Name) -> Result<()> {
        self.broken.clear();
        let path = &self.spellings.first(&self.config.files, path);
        // Ahead of the events that it causes.
        let before = self.world.outbox.len();
        self.world.outbox.push(Event::Reloaded { path: path.clone() });
        let result = match path.ends_with(".json") {
            true => self.reload_definitions(path),
            false => self.compile_afresh(path).and_then(|chunk| Ok(self.reload_code(path, chunk)?)),
        };
        result.inspect_err(|_| {
            self.world.outbox.retain_since(before, |event| !matches!(event, Event::Reloaded { .. }))
        })
    }

    fn compile_afresh(&self, path: &Name) -> Result<Chunk> {
        Ok(Vm::<Self>::compile_alone(path, &self.config.files.lua(path)?)?)
    }

    /// Runs the top level of a file that nothing is using, in a host that is then thrown away.
    fn try_alone(&self, path: &Name, chunk: &Chunk) -> Result<(), Box<Fault>> {
        let mut trial = Self::new(Arc::clone(&self.config));
        trial.world.outbox.is_silent = true;
        trial.world.players.clone_from(&self.world.players);
        trial.chunks = self.chunks.clone();
        trial.chunks.insert(path.clone(), chunk.clone());
        if path.starts_with(&*self.config.mods_dir) {
            trial.start_mods();
        }
        let realm =
            trial.group_realm(&WORLD.into()).map_err(|error| Box::new(Fault::from(error)))?;
        trial.enter(realm, |cx| cx.load_file(path, Some(&module_name(path))).map(drop))
    }

    fn reload_code(&mut self, path: &Name, chunk: Chunk) -> Result<(), Box<Fault>> {
        let users = self.vm_states().filter(|(_, realm)| !affected_files(realm, path).is_empty());
        let members =
            |realm: &VmState| Vec::from_iter(realm.entities.iter().map(|(_, actor)| actor.id));
        let mut users: Vec<_> = users.map(|(id, realm)| (id, members(realm))).collect();
        // In spawn order, so that the events do not depend on which VM was made when.
        users.iter_mut().for_each(|(_, members)| members.sort_unstable());
        users.sort_by_key(|(_, members)| members.first().copied());

        // A module may rely on its surroundings, so it is only blamed if the old code could do without.
        if users.is_empty()
            && let Err(fault) = self.try_alone(path, &chunk)
            && self.chunks.get(path).is_none_or(|old| self.try_alone(path, old).is_ok())
        {
            return Err(fault);
        }
        let old = self.chunks.insert(path.clone(), chunk);
        let mut failure = None;
        let mut is_in_use = false;
        for (realm, members) in users {
            self.renew_budgets();
            match self.enter(realm, |cx| cx.reload_here(path, &members)) {
                Ok(()) => is_in_use = true,
                Err(fault) => drop(failure.get_or_insert(fault)),
            }
        }
        if failure.is_some() && !is_in_use {
            self.chunks.remove(path);
            self.chunks.extend(old.map(|old| (path.clone(), old)));
        }
        failure.map_or(Ok(()), Err)
    }
}

/// The file at `path` and all that require it, in the order in which they must run again.
fn affected_files(realm: &VmState, path: &Name) -> Vec<usize> {
    let loaded = || realm.files.iter().enumerate().filter(|(_, file)| file.origin.is_some());
    let mut affected: Vec<usize> = realm.files.index_of(path).into_iter().collect();
    let mut changed = vec![path];
    while let Some(dependency) = changed.pop() {
        for (index, file) in loaded().filter(|(_, file)| file.requires.contains(dependency)) {
            if !affected.contains(&index) {
                affected.push(index);
                changed.push(&file.path);
            }
        }
    }
    affected.sort_by_key(|&index| (realm.files[index].path != *path, realm.files[index].finished));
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

impl Cx<'_> {
    fn reload_here(&mut self, path: &Name, members: &[EntityId]) -> Result<(), Box<Fault>> {
        let mut reloaded = Vec::new();
        let result = affected_files(&self.rt.vm, path).into_iter().try_for_each(|file| {
            let had_phases = !self.rt.vm.files[file].phases.is_empty();
            self.scope(|cx| cx.reload_file(file)).map(|()| reloaded.push((file, had_phases)))
        });
        if !reloaded.is_empty() {
            self.revive_subscriptions();
        }
        for &id in members {
            let script = self.rt.actor(id).and_then(|actor| actor.script);
            let parts = self.rt.vm.components.parts.get(&id);
            if !reloaded.is_empty() && parts.is_some_and(|parts| !parts.is_empty()) {
                // One of its components' tasks may have failed.
                self.revive(id);
            }
            if let Some(&(_, had_phases)) = reloaded.iter().find(|(file, _)| Some(*file) == script)
            {
                self.revive(id);
                self.replacing_tasks(id, |cx| {
                    cx.notify(id, "on_reload", |_, callback| Ok(callback.params))
                });
                self.rt.restart_phase(id, had_phases);
                if let Err(fault) = self.settle_phases(id) {
                    self.suspend_script(id, fault);
                }
            }
        }
        result
    }

    /// Runs a file afresh, beside the old one, and then works the differences into the old one.
    fn reload_file(&mut self, file: usize) -> Result<(), Box<Fault>> {
        let files = &self.rt.vm.files;
        let (LoadedFile { path, module, owner, .. }, file_count) = (&files[file], files.len());
        let (path, module, owner) = (path.clone(), module.clone(), *owner);
        let older = self.rt.dispatcher.last_id;
        let others = self.housekeeping(|cx| Ok(Others::new(cx, file)))?;
        let draft = match self.run_new_file(&path, module.as_ref()) {
            Ok(draft) => draft,
            Err(fault) => {
                // A module that it has loaded stays, and so must whatever that did.
                if self.rt.vm.files.len() == file_count {
                    self.housekeeping(|cx| {
                        others.restore(cx);
                        Ok(())
                    })?;
                }
                others.release(self);
                return Err(fault);
            }
        };
        self.unsubscribe_where(owner, |id, subscription| id <= older && subscription.at_file_level);

        let result = self.housekeeping(|cx| {
            let (before, now) = (others.before(cx), others.now(cx));
            let old = Names::with_handed(cx, file, &others.objects, before)?;
            let new = Names::with_handed(cx, draft, &others.objects, now)?;
            let handed = handed_functions(cx, &old);
            let origin = patch::apply(cx, &old, &new)?;
            // Those that have no successor are the ones which the patch has left in place.
            others.remove_repeats(cx, handed);
            Ok(cx.hold(origin))
        });
        others.release(self);
        let result = result.map(|origin| {
            let files = &mut self.rt.vm.files;
            let mut phases = std::mem::take(&mut files[draft].phases);
            phases
                .iter_mut()
                .filter(|phase| phase.file == draft)
                .for_each(|phase| phase.file = file);
            files[file].phases = phases;
            files[file].origin.replace(origin).into_iter().for_each(|old| self.release(old));
        });
        self.forget_file(draft);
        result.and_then(|()| self.export_globals(file).map_err(|raise| self.fault_from(raise)))
    }
}
