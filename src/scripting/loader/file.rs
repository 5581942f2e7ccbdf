//! Loads Lua files into a VM, once each.

use std::sync::Arc;

use super::{LoadedFile, env, new_vm};
use crate::scripting::bind::quota;
use crate::scripting::component::embedded_source;
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::{callback, component, graph};
use crate::vm::{Chunk, Raise, Table, Value};
use crate::world::{Owner, derive_seed};
use crate::{Fault, FaultKind, Name};

/// The starting points of the paths by which saves and reloads name a file's objects.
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

/// The file whose top level is running.
pub(crate) fn loading_file(rt: &Runtime) -> Option<usize> {
    let vm = &rt.vm;
    vm.files.loading.iter().rfind(|&&file| vm.files[file].owner == rt.world.owners.current).copied()
}

/// Runs the file at a cleaned path, unless this VM has already, and gives its index. `module` is
/// the name that it is required by.
pub(crate) fn load_file(
    cx: &mut Cx<'_>,
    path: &Name,
    module: Option<&Name>,
) -> Result<usize, Box<Fault>> {
    match cx.rt.vm.files.index_of(path) {
        Some(index) if cx.rt.vm.files[index].is_loading() => Err(cycle_fault(cx, index)),
        Some(index) => Ok(index),
        None => run_new_file(cx, path, module),
    }
}

/// Runs a file and its patches with globals of their own, and records what they made.
pub(crate) fn run_new_file(
    cx: &mut Cx<'_>,
    path: &Name,
    module: Option<&Name>,
) -> Result<usize, Box<Fault>> {
    let seed = derive_seed(cx.rt.vm.seed, path.as_bytes());
    let (owner, older_subscriptions) = (Owner::File(seed), cx.rt.dispatcher.last_id);
    let mods = Arc::clone(&cx.rt.mods);
    let layers = mods.layers_of(path);
    let mut running = &layers[0];
    cx.scope(|cx| {
        let (env, roots) = (env::new(cx), cx.new_table_for(0, 2));
        cx.set(roots, Root::Globals.key(), env);
        let (env_ref, roots_ref) = (cx.create_ref(env), cx.create_ref(roots));
        let mut file = LoadedFile::new(path.clone(), module.cloned(), owner, env_ref, roots_ref);
        if layers != file.layers() {
            file.modded = layers.to_vec();
        }
        let index = cx.rt.vm.files.begin_loading(file);
        let first_serial = cx.next_serial();
        cx.rt.world.owners.open(owner, seed);

        // It has its own random stream, but runs on the budget of whoever needs it.
        let caller = std::mem::replace(&mut cx.rt.world.owners.current, owner);
        let origin = cx.with_budget(false, |cx| {
            let chunk = compiled(cx.rt, running)?;
            let function = cx.instantiate(&chunk, env)?;
            let value = match module {
                Some(name) => cx.eval(function, (name, path))?,
                None => cx.eval(function, ())?,
            };
            cx.set(roots, Root::Returned.key(), value);
            for patch in &layers[1..] {
                running = patch;
                cx.scope(|cx| run_patch(cx, patch, env, roots))?;
            }
            graph::record(cx, index, first_serial)
        });

        cx.rt.vm.files.loading.pop();
        cx.rt.vm.files.dropped_phases.retain(|&(file, ..)| file != index);
        let usage = *cx.rt.world.owners.current_mut().usage(cx.rt.vms.usage.period);
        cx.rt.world.owners.current = caller;
        // The caller pays for the file's outputs, or retrying a failing file would renew the quota.
        let origin = match caller {
            Owner::Host => origin,
            _ => quota::spend(cx, usage.outputs, usage.payload)
                .map_err(|raise| cx.fault_from(raise))
                .and(origin),
        };

        let origin = origin.map_err(|mut fault| {
            component::unsubscribe_where(cx, owner, |id, _| id > older_subscriptions);
            forget_file(cx, index);
            if fault.kind == FaultKind::Runtime {
                fault.kind = FaultKind::Load;
            }
            fault.file.get_or_insert_with(|| running.clone());
            callback::suggest_global(cx.rt, &mut fault);
            fault
        })?;
        let origin = cx.create_ref(origin);
        cx.rt.vm.files.finish_loading(index, origin);
        Ok(index)
    })
}

/// A patch gets what its file has returned so far as `...`, and may return another value in its place.
fn run_patch(cx: &mut Cx<'_>, patch: &Name, env: Table, roots: Table) -> Result<(), Raise> {
    let chunk = compiled(cx.rt, patch)?;
    let function = cx.instantiate(&chunk, env)?;
    let value = cx.eval(function, cx.get(roots, Root::Returned.key()))?;
    if !value.is_nil() {
        cx.set(roots, Root::Returned.key(), value);
    }
    Ok(())
}

/// The code of one file, whatever overrides or patches it.
///
/// It is compiled in another VM, so that this one's memory and charges do not show who asked first.
pub(crate) fn compiled(rt: &mut Runtime, path: &Name) -> Result<Chunk, Raise> {
    if let Some(chunk) = rt.chunks.get(path) {
        return Ok(chunk.clone());
    }
    let chunk = rt.parse_once(path, |config| match embedded_source(path) {
        Some(source) => new_vm::compile(config, path, source.as_bytes()),
        None => new_vm::compile(config, path, &config.files.lua(path)?),
    });
    let chunk = chunk.map_err(|error| Box::new(Fault::from(error)))?;
    rt.chunks.insert(path.clone(), chunk.clone());
    Ok(chunk)
}

/// A file's own globals.
pub(crate) fn globals_of(cx: &Cx<'_>, file: usize) -> Table {
    cx.load_table(&cx.rt.vm.files[file].env)
}

pub(crate) fn file_root(cx: &Cx<'_>, file: usize, root: Root) -> Value {
    let file = cx.rt.vm.files.get(file);
    file.map_or(Value::Nil, |file| cx.get(cx.load_table(&file.roots), root.key()))
}

/// A root that is a table, made if this is its first use.
pub(crate) fn file_table(cx: &Cx<'_>, file: usize, root: Root) -> Table {
    file_root(cx, file, root).table().unwrap_or_else(|| {
        let table = cx.new_table();
        if let Some(file) = cx.rt.vm.files.get(file) {
            cx.set(cx.load_table(&file.roots), root.key(), table);
        }
        table
    })
}

/// Frees the place of a file that failed or was a draft. Other files keep their indices.
pub(crate) fn forget_file(cx: &mut Cx<'_>, index: usize) {
    let vm = &mut cx.rt.vm;
    let (owner, handles) = (vm.files[index].owner, vm.files.forget(index));
    if !vm.files.iter().any(|file| file.owner == owner && !file.is_forgotten()) {
        cx.rt.world.owners.close(owner);
    }
    handles.for_each(|handle| cx.release(handle));
}

fn cycle_fault(cx: &Cx<'_>, index: usize) -> Box<Fault> {
    let files = &cx.rt.vm.files[index..];
    let loading = files.iter().filter(|file| file.is_loading());
    let chain: Vec<&str> = loading.chain(&files[..1]).map(|file| &*file.layers()[0]).collect();
    let message = format!("files require each other in a cycle: {}", chain.join(" -> "));
    cx.fault_from(Raise::Message(message))
}
