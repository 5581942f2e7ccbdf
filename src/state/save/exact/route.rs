//! Decides which of an exact save's VMs go on exactly, and which take the ordinary route.

use std::collections::BTreeSet;

use glam::Vec2;

use crate::content::assets::clean_path;
use crate::scripting::component::WORLD;
use crate::scripting::loader;
use crate::scripting::runtime::{Runtime, bullet_kinds, kinds};
use crate::state::save::check::ensure;
use crate::state::save::convert::to_live;
use crate::state::save::format::{DataFile, Exact, ExactVm, SaveData, SavedVm};
use crate::state::save::items::Losses;
use crate::state::save::tables::Tables;
use crate::state::save::write;
use crate::{Info, Json, Name, Result};

pub(in crate::state::save) struct Route {
    pub(super) host: Exact,
    /// The VMs that go on exactly, in both of their forms.
    pub(super) vms: Vec<(SavedVm, ExactVm)>,
    /// The files that have sent the others the ordinary way, and what those lose by it.
    pub(super) changed: BTreeSet<String>,
    pub(super) losses: Losses,
    pub(super) is_whole: bool,
    pub(in crate::state::save) changed_for_stages: BTreeSet<String>,
}

impl Route {
    /// Takes the VMs that go on exactly out of a save. None if it is an ordinary one.
    pub fn take(rt: &mut Runtime, data: &mut SaveData, tables: &Tables) -> Result<Option<Self>> {
        let Some(mut host) = data.exact.take() else { return Ok(None) };
        ensure(host.vms.len() == data.vms.len(), "a VM has no second form")?;
        let both = std::mem::take(&mut data.vms).into_iter().zip(std::mem::take(&mut host.vms));
        let (vms, changed, losses) = Default::default();
        let mut route = Self {
            host,
            vms,
            changed,
            losses,
            is_whole: true,
            changed_for_stages: BTreeSet::new(),
        };
        for (ordinary, exact) in both {
            let Some(exact) = exact else {
                route.is_whole = false;
                data.vms.push(ordinary);
                continue;
            };
            let mut changed = changed_files(rt, &exact);
            changed.extend(changed_layers(rt, &exact));
            changed.extend(changed_mods(rt, &route.host, &ordinary, &exact));
            changed.extend(changed_kinds(rt, data, tables, &ordinary, &exact));
            let Some(path) = changed.first() else {
                restore_velocities(data, &exact)?;
                route.vms.push((ordinary, exact));
                continue;
            };
            let explain = |(place, why)| {
                (
                    place,
                    format!(
                        "{why}; this one cannot be loaded exactly, since {path} is not as it was"
                    ),
                )
            };
            route.losses.extend(exact.losses.into_iter().map(explain));
            route.changed.extend(changed);
            route.is_whole = false;
            data.vms.push(ordinary);
        }
        Ok(Some(route))
    }

    /// Whether the group that the mods live in goes on exactly, so that they must not start again.
    pub fn has_world(&self) -> bool {
        self.vms.iter().any(|(vm, _)| vm.group.as_deref() == Some(WORLD))
    }
}

/// The files that a VM has run, read or looked for, and that are not as they were.
pub(super) fn changed_files(rt: &mut Runtime, exact: &ExactVm) -> Vec<String> {
    let mut changed = Vec::new();
    for (path, digest) in &exact.sources {
        let chunk = clean_path(path).ok().and_then(|path| loader::compiled(rt, &path).ok());
        changed.extend(chunk.is_none_or(|chunk| chunk.digest() != *digest).then(|| path.clone()));
    }
    for (file, digest) in &exact.data {
        let now = clean_path(path_of(file)).ok().and_then(|path| match file {
            DataFile::Json(_) => kinds::json_file(rt, &path).ok().map(|(_, digest)| digest),
            DataFile::BulletKind(_) => bullet_kinds::digest_of(rt, &path),
            DataFile::Missing(_) => (!rt.config.files.exists(&path)).then_some(*digest),
        });
        changed.extend((now != Some(*digest)).then(|| data_name(rt, &path_of(file).into())));
    }
    changed
}

/// The overrides and patches that a VM's files have gained or lost, or that now run in another order.
pub(super) fn changed_layers(rt: &Runtime, exact: &ExactVm) -> Vec<String> {
    let mut changed = Vec::new();
    for file in &exact.files {
        let path = Name::from(&file.path);
        let now = Vec::from_iter(rt.mods.layers_of(&path).iter().map(Name::to_string));
        let before =
            if file.modded.is_empty() { std::slice::from_ref(&file.path) } else { &file.modded };
        let [old, new] = [before, &now].map(BTreeSet::from_iter);
        changed.extend(old.symmetric_difference(&new).map(|&layer| layer.clone()));
        if old == new {
            let moved = now.iter().zip(before).filter(|(now, before)| now != before);
            changed.extend(moved.map(|(layer, _)| layer.clone()));
        }
    }
    changed
}

/// Names a data file by its source and its mixintos, since any of them may be the one that has changed.
fn data_name(rt: &Runtime, path: &Name) -> String {
    Vec::from_iter(rt.mods.layers_of(path).iter().map(Name::as_str)).join(" with ")
}

fn path_of(file: &DataFile) -> &String {
    let (DataFile::Json(path) | DataFile::BulletKind(path) | DataFile::Missing(path)) = file;
    path
}

/// The changed manifests of the mods whose files a VM uses, and the init scripts that its group has gained or lost.
fn changed_mods(rt: &Runtime, host: &Exact, vm: &SavedVm, exact: &ExactVm) -> Vec<String> {
    let read = exact.data.iter().filter(|(file, _)| !matches!(file, DataFile::Missing(_)));
    let used =
        exact.sources.iter().map(|(path, _)| path).chain(read.map(|(file, _)| path_of(file)));
    let mut changed = Vec::new();
    for (folder, digest) in &host.manifests {
        let is_inside =
            |path: &String| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
        let is_same = rt.mods.iter().any(|it| (&*it.folder, it.digest) == (folder, *digest));
        changed.extend(
            (!is_same && used.clone().any(is_inside)).then(|| format!("{folder}/manifest.json")),
        );
    }
    if vm.group.as_deref() == Some(WORLD) {
        let [before, now] =
            [to_live(&host.init_scripts), init_scripts(rt)].map(BTreeSet::<Name>::from_iter);
        changed.extend(before.symmetric_difference(&now).map(Name::to_string));
    }
    changed
}

/// The definitions that gave a VM's entities their components' data, and now give other data.
fn changed_kinds(
    rt: &mut Runtime,
    data: &SaveData,
    tables: &Tables,
    vm: &SavedVm,
    exact: &ExactVm,
) -> Vec<String> {
    let entities = vm.entities.iter().zip(&exact.entities);
    let changed =
        entities.filter(|(ordinary, _)| ordinary.definition.is_none()).filter_map(|(_, entity)| {
            let place = data.entities.binary_search_by_key(&entity.id, |entity| entity.id).ok()?;
            let kind = tables.load::<Info, _>(&data.entities[place].info).kind;
            let was: [Json; 2] = tables.load(&entity.definition);
            let is_same = write::kinds_data(rt, &kind).is_ok_and(|now| now == was);
            let path = (!is_same).then(|| kinds::kind_path(rt, &kind).unwrap_or(kind))?;
            Some(data_name(rt, &path))
        });
    changed.collect()
}

pub(super) fn init_scripts(rt: &Runtime) -> Vec<Name> {
    rt.mods.iter().filter_map(|found| found.init_script.clone()).collect()
}

pub(super) fn restore_velocities(data: &mut SaveData, exact: &ExactVm) -> Result<()> {
    for &(id, velocity) in &exact.velocities {
        ensure(Vec2::from(velocity).is_finite(), "an entity's state is out of range")?;
        if let Ok(place) = data.entities.binary_search_by_key(&id, |entity| entity.id) {
            data.entities[place].state.velocity = velocity;
        }
    }
    Ok(())
}
