//! Decides which of an exact save's VMs go on exactly, and which take the ordinary route.

use std::collections::BTreeSet;

use glam::Vec2;

use crate::content::assets::clean_path;
use crate::scripting::component::WORLD;
use crate::scripting::loader::{self, DataFile};
use crate::scripting::runtime::{Runtime, bullet_kinds, kinds};
use crate::state::save::check::ensure;
use crate::state::save::convert::to_live;
use crate::state::save::format::{Exact, ExactVm, SaveData, SavedVm};
use crate::state::save::items::Losses;
use crate::{Name, Result};

pub(in crate::state::save) struct Route {
    pub(super) host: Exact,
    /// The VMs that go on exactly, in both of their forms.
    pub(super) vms: Vec<(SavedVm, ExactVm)>,
    /// The files that have sent the others the ordinary way, and what those lose by it.
    pub(super) changed: BTreeSet<String>,
    pub(super) losses: Losses,
    pub(super) is_whole: bool,
}

impl Route {
    /// Takes the VMs that go on exactly out of a save. None if it is an ordinary one.
    pub fn take(rt: &mut Runtime, data: &mut SaveData) -> Result<Option<Self>> {
        let Some(mut host) = data.exact.take() else { return Ok(None) };
        ensure(host.vms.len() == data.vms.len(), "a VM has no second form")?;
        let both = std::mem::take(&mut data.vms).into_iter().zip(std::mem::take(&mut host.vms));
        let (vms, changed, losses) = Default::default();
        let mut route = Self { host, vms, changed, losses, is_whole: true };
        for (ordinary, exact) in both {
            match exact {
                Some(exact) if !route.has_changed(rt, &ordinary, &exact) => {
                    restore_velocities(data, &exact)?;
                    route.vms.push((ordinary, exact));
                }
                exact => {
                    route.losses.extend(exact.into_iter().flat_map(|exact| exact.losses));
                    route.is_whole = false;
                    data.vms.push(ordinary);
                }
            }
        }
        Ok(Some(route))
    }

    /// Whether the group that the mods live in goes on exactly, so that they must not start again.
    pub fn has_world(&self) -> bool {
        self.vms.iter().any(|(vm, _)| vm.group.as_deref() == Some(WORLD))
    }

    fn has_changed(&mut self, rt: &mut Runtime, vm: &SavedVm, exact: &ExactVm) -> bool {
        let mut changed = Vec::new();
        for (path, digest) in &exact.sources {
            let chunk = clean_path(path).ok().and_then(|path| loader::compiled(rt, &path).ok());
            changed
                .extend(chunk.is_none_or(|chunk| chunk.digest() != *digest).then(|| path.clone()));
        }
        for (file, digest) in &exact.data {
            let file = to_live(file);
            let (DataFile::Json(path) | DataFile::BulletKind(path)) = &file;
            let now = clean_path(path).ok().and_then(|path| match file {
                DataFile::Json(_) => kinds::json_file(rt, &path).ok().map(|(_, digest)| digest),
                DataFile::BulletKind(_) => bullet_kinds::digest_of(rt, &path),
            });
            changed.extend((now != Some(*digest)).then(|| path.to_string()));
        }
        if vm.group.as_deref() == Some(WORLD) {
            let [before, now] = [to_live(&self.host.init_scripts), init_scripts(rt)]
                .map(BTreeSet::<Name>::from_iter);
            changed.extend(before.symmetric_difference(&now).map(Name::to_string));
        }
        let has_changed = !changed.is_empty();
        self.changed.extend(changed);
        has_changed
    }
}

pub(super) fn init_scripts(rt: &Runtime) -> Vec<Name> {
    rt.mods.iter().filter_map(|found| found.init_script.clone()).collect()
}

fn restore_velocities(data: &mut SaveData, exact: &ExactVm) -> Result<()> {
    for &(id, velocity) in &exact.velocities {
        ensure(Vec2::from(velocity).is_finite(), "an entity's state is out of range")?;
        if let Ok(place) = data.entities.binary_search_by_key(&id, |entity| entity.id) {
            data.entities[place].state.velocity = velocity;
        }
    }
    Ok(())
}
