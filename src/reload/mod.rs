//! Hot reload: new code for a running fight.

mod patch;
#[cfg(feature = "hot-reload")]
mod watch;

#[cfg(feature = "hot-reload")]
pub(crate) use watch::Watcher;

use crate::graph::Names;
use crate::runtime::{Realm, Runtime};
use crate::vm::{Chunk, Cx, Vm};
use crate::{EntityId, Event, Fault, Name, Result};

impl Runtime {
    /// Reads a file again, and gives it to everything that uses it.
    pub fn reload(&mut self, path: &Name) -> Result<()> {
        self.broken.clear();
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
        Ok(Vm::compile_alone(path, &self.config.files.lua(path)?)?)
    }

    fn reload_code(&mut self, path: &Name, chunk: Chunk) -> Result<(), Box<Fault>> {
        let users = self.realms.iter().filter(|(_, realm)| !affected_files(realm, path).is_empty());
        let mut users: Vec<_> = users.map(|(index, _)| (index, Vec::new())).collect();
        for (_, actor) in self.actors.iter() {
            if let Ok(user) = users.binary_search_by_key(&actor.realm, |(realm, _)| *realm) {
                users[user].1.push(actor.id);
            }
        }
        // In spawn order, so that the events do not depend on which VM was made when.
        users.iter_mut().for_each(|(_, members)| members.sort_unstable());
        users.sort_by_key(|(_, members)| members.first().copied());

        let old = self.chunks.insert(path.clone(), chunk);
        let mut failure = None;
        let mut is_in_use = false;
        for (realm, members) in users {
            self.realms.effort = Default::default();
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
fn affected_files(realm: &Realm, path: &Name) -> Vec<usize> {
    let loaded = || realm.files.iter().enumerate().filter(|(_, file)| file.origin.is_some());
    let mut affected: Vec<usize> = realm.file_index(path).into_iter().collect();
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

impl Cx<'_> {
    fn reload_here(&mut self, path: &Name, members: &[EntityId]) -> Result<(), Box<Fault>> {
        let mut reloaded = Vec::new();
        let result =
            affected_files(self.rt.realms.current(), path).into_iter().try_for_each(|file| {
                let had_phases = !self.rt.realms.current().files[file].phases.is_empty();
                self.reload_file(file).map(|()| reloaded.push((file, had_phases)))
            });
        if !reloaded.is_empty() {
            self.revive_subscriptions();
        }
        for &id in members {
            let script = self.rt.actor(id).and_then(|actor| actor.script);
            if !reloaded.is_empty() && self.rt.components.parts.contains_key(&id) {
                // One of its components' tasks may have failed.
                self.revive(id);
            }
            if let Some(&(_, had_phases)) =
                reloaded.iter().find(|(file, _)| Some(*file) == script.map(|s| s.file))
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
        let path = self.rt.realms.current().files[file].path.clone();
        let (owner, older) =
            (self.rt.realms.current().files[file].owner, self.rt.components.subscriptions.last_id);
        let draft = self.run_new_file(&path)?;
        self.unsubscribe_where(owner, |id, subscription| id <= older && subscription.at_file_level);
        let result = self.housekeeping(|cx| {
            let (old, new) = (Names::of_file(cx, file)?, Names::of_file(cx, draft)?);
            patch::apply(cx, &old, &new).map(|origin| cx.hold(origin))
        });
        let result = result.map(|origin| {
            let files = &mut self.rt.realms.current_mut().files;
            let mut phases = std::mem::take(&mut files[draft].phases);
            phases
                .iter_mut()
                .filter(|phase| phase.file == draft)
                .for_each(|phase| phase.file = file);
            files[file].phases = phases;
            // The draft takes the old origin with it.
            files[draft].origin = files[file].origin.replace(origin).or(files[draft].origin);
        });
        self.forget_file(draft);
        result.and_then(|()| self.export_globals(file).map_err(|raise| self.fault_from(raise)))
    }
}
