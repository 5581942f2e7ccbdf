//! Loads Lua files into a VM, once each.

use super::{LoadedFile, env};
use crate::scripting::component::embedded_source;
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::vm::{Chunk, Raise, Table, Value};
use crate::world::{Owner, derive_seed};
use crate::{Fault, FaultKind, Name, scripting::graph};

/// The ways into a file's objects, from which saves and reloads name them.
#[derive(Clone, Copy)]
pub(crate) enum Root {
    Globals,
    Returned,
    /// Each phase's functions, by its name.
    Phases,
    /// The functions of the listeners and timers that it set up as it loaded.
    Listeners,
    /// The objects of those listeners that call a method.
    ListenerObjects,
    /// What it added to the libraries, by paths such as `string.trim`.
    Libraries,
}

impl Root {
    /// Saves hold these words.
    pub fn key(self) -> &'static str {
        match self {
            Self::Globals => "globals",
            Self::Returned => "returned",
            Self::Phases => "phases",
            Self::Listeners => "listeners",
            Self::ListenerObjects => "subscribers",
            Self::Libraries => "stdlib",
        }
    }
}

impl Runtime {
    /// The file whose top level is running.
    pub fn loading_file(&self) -> Option<usize> {
        let realm = &self.vm;
        realm
            .files
            .loading
            .iter()
            .rfind(|&&file| realm.files[file].owner == self.world.accounts.current)
            .copied()
    }
}

impl Cx<'_> {
    /// Runs the file at a cleaned path, unless this VM has already, and gives its index. `module` is
    /// the name that it is required by.
    pub fn load_file(&mut self, path: &Name, module: Option<&Name>) -> Result<usize, Box<Fault>> {
        let realm = &self.rt.vm;
        match realm.files.index_of(path) {
            Some(index) if realm.files[index].is_loading() => Err(self.cycle_fault(index)),
            Some(index) => Ok(index),
            None => self.run_new_file(path, module),
        }
    }

    /// Runs a file with globals of its own, and records what it made.
    pub fn run_new_file(
        &mut self,
        path: &Name,
        module: Option<&Name>,
    ) -> Result<usize, Box<Fault>> {
        let seed = derive_seed(self.rt.vm.seed, path.as_bytes());
        let (owner, older_subscriptions) = (Owner::File(seed), self.rt.dispatcher.last_id);
        self.scope(|cx| {
            let (env, roots) = (env::new(cx), cx.new_table());
            cx.set(roots, Root::Globals.key(), env);
            let file =
                LoadedFile::new(path.clone(), module.cloned(), owner, cx.hold(env), cx.hold(roots));
            let index = cx.rt.vm.files.begin_loading(file);
            let first_birth = cx.births().start();
            cx.rt.world.accounts.open(owner, seed);

            // It has its own random stream, but runs on the budget of whoever needs it.
            let caller = std::mem::replace(&mut cx.rt.world.accounts.current, owner);
            let origin = cx.contain(false, |cx| {
                let chunk = cx.chunk(path)?;
                let function = cx.instantiate(&chunk, env)?;
                let value = match module {
                    Some(name) => cx.eval(function, (name, path))?,
                    None => cx.eval(function, ())?,
                };
                cx.set(roots, Root::Returned.key(), value);
                graph::record(cx, index, first_birth)
            });
            cx.births().stop();
            cx.rt.vm.files.loading.pop();
            let usage = *cx.rt.world.accounts.current_mut().usage(cx.rt.world.budget_period);
            cx.rt.world.accounts.current = caller;
            // Or each try at a file that fails would bring a fresh quota.
            let origin = match caller {
                Owner::Host => origin,
                _ => cx
                    .spend_quota(usage.outputs, usage.payload)
                    .map_err(|raise| cx.fault_from(raise))
                    .and(origin),
            };

            let origin = origin.map_err(|mut fault| {
                cx.unsubscribe_where(owner, |id, _| id > older_subscriptions);
                cx.forget_file(index);
                if fault.kind == FaultKind::Runtime {
                    fault.kind = FaultKind::Load;
                }
                fault.file.get_or_insert_with(|| path.clone());
                cx.rt.suggest_global(&mut fault);
                fault
            })?;
            let origin = cx.hold(origin);
            cx.rt.vm.files.finish_loading(index, origin);
            Ok(index)
        })
    }

    fn chunk(&mut self, path: &Name) -> Result<Chunk, Raise> {
        if let Some(chunk) = self.rt.chunks.get(path) {
            return Ok(chunk.clone());
        }
        let stack = &mut self.stack;
        let chunk = self.rt.parse_once(path, |config| {
            Ok(match embedded_source(path) {
                Some(source) => stack.compile(path, source.as_bytes())?,
                None => stack.compile(path, &config.files.lua(path)?)?,
            })
        });
        let chunk = chunk.map_err(|error| Box::new(Fault::from(error)))?;
        self.rt.chunks.insert(path.clone(), chunk.clone());
        Ok(chunk)
    }

    /// A file's own globals.
    pub fn globals_of(&self, file: usize) -> Table {
        self.load_table(&self.rt.vm.files[file].env)
    }

    pub fn file_root(&self, file: usize, root: Root) -> Value {
        let file = self.rt.vm.files.get(file);
        file.map_or(Value::Nil, |file| self.get(self.load_table(&file.roots), root.key()))
    }

    /// A root that is a table, made if this is its first use.
    pub fn file_table(&self, file: usize, root: Root) -> Table {
        self.file_root(file, root).table().unwrap_or_else(|| {
            let table = self.new_table();
            if let Some(file) = self.rt.vm.files.get(file) {
                self.set(self.load_table(&file.roots), root.key(), table);
            }
            table
        })
    }

    /// Frees the place of a file that failed or was a draft. Other files keep their indices.
    pub fn forget_file(&mut self, index: usize) {
        let realm = &mut self.rt.vm;
        let (owner, handles) = (realm.files[index].owner, realm.files.forget(index));
        if !realm.files.iter().any(|file| file.owner == owner && !file.is_forgotten()) {
            self.rt.world.accounts.close(owner);
        }
        handles.for_each(|handle| self.release(handle));
    }

    fn cycle_fault(&self, index: usize) -> Box<Fault> {
        let files = &self.rt.vm.files[index..];
        let loading = files.iter().filter(|file| file.is_loading());
        let chain: Vec<&str> = loading.chain(&files[..1]).map(|file| &*file.path).collect();
        let message = format!("files require each other in a cycle: {}", chain.join(" -> "));
        self.fault_from(Raise::Message(message))
    }
}
