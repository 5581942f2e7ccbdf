//! Reloads JSON files. Each such reload reads the manifests again, which may give files other layers.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{reload_in, users_of};
use crate::content::mods::Mods;
use crate::scripting::loader;
use crate::scripting::runtime::{Runtime, kinds};
use crate::{Error, Fault, Name, Result};

/// `path` is the JSON file that has changed, if one has. If no VM can load its new layers, the mods stay
/// as they were.
pub(super) fn reload(rt: &mut Runtime, path: Option<&Name>, count: &mut u64) -> Result<()> {
    let before = Arc::clone(&rt.mods);
    kinds::reload_definitions(rt, path)?;
    *count += 1;

    let stale = stale_files(rt);
    let layers = stale.iter().flat_map(|path| rt.mods.layers_of(path));
    let unread: BTreeSet<Name> =
        layers.filter(|layer| !rt.chunks.contains_key(*layer)).cloned().collect();
    // Before any VM changes, so that a syntax error leaves them all alike.
    let compiled = unread.iter().try_for_each(|layer| {
        let chunk = loader::compile_alone(rt, layer)?;
        rt.chunks.insert(layer.clone(), chunk);
        Ok(())
    });
    let (is_in_use, result) = match compiled {
        Ok(()) => {
            let changed = Vec::from_iter(stale.iter().cloned().chain(new_sources(rt, &before)));
            let (is_in_use, result) = reload_in(rt, &changed, users_of(rt, &changed));
            (is_in_use || stale_files(rt) != stale, result.map_err(Error::from))
        }
        Err(error) => (false, Err(error)),
    };
    if result.is_err() && !is_in_use {
        rt.chunks.retain(|path, _| !unread.contains(path));
        kinds::adopt_mods(rt, before);
        return result;
    }
    let known = Vec::from_iter(before.errors());
    for error in rt.mods.errors().filter(|error| !known.contains(error)) {
        rt.world.outbox.fault(Fault::from(Error::from(error.clone())));
    }
    result
}

/// Whether only the manifests as they are on disk have a use for this Lua file. That is so when its
/// mistake has had a manifest refused.
pub(super) fn is_awaited(rt: &Runtime, path: &Name) -> bool {
    let is_layer = |mods: &Mods| mods.targets_of(path).next().is_some();
    path.starts_with(&*rt.config.mods_dir)
        && !is_layer(&rt.mods)
        && !rt.chunks.contains_key(path)
        && is_layer(&rt.config.discover_mods())
}

/// The loaded files that the mods now make from other layers.
fn stale_files(rt: &Runtime) -> BTreeSet<Name> {
    let files = rt.vm_states().flat_map(|(_, vm)| vm.files.iter());
    let stale = files.filter(|file| file.layers() != rt.mods.layers_of(&file.path));
    stale.filter(|file| !file.is_forgotten()).map(|file| file.path.clone()).collect()
}

/// The data files, such as kinds of bullets, whose override has come, gone or changed.
fn new_sources(rt: &Runtime, before: &Mods) -> Vec<Name> {
    let targets = before.targets().chain(rt.mods.targets()).filter(|path| !path.ends_with(".lua"));
    targets.filter(|path| before.source_of(path) != rt.mods.source_of(path)).cloned().collect()
}
