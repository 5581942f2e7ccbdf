//! Starting mods, and their services.

use std::collections::BTreeMap;

use super::{InstanceId, Part, Role, WORLD};
use crate::scripting::bind::declare;
use crate::scripting::loader::require::locate;
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::scripting::stdlib::sorted_keys;
use crate::vm::{Raise, Returned, Table, Value, fail};
use crate::world::{Owner, derive_seed};
use crate::{Error, Fault, Name};

declare! {
    pub(super) static FUNCTIONS;

    /// Makes a mod's services, in order. Each item of `services` is `{ name = "dotted.path" }`, and
    /// sets `mod.name`. Call it from the mod's listener for `radiant:init`.
    fn create_services(cx, r#mod: Table, namespace: &str, services: Table) {
        if cx.rt.hooks.starting.is_none() || cx.rt.loading_file().is_some() {
            fail!("services are made in a listener for `radiant:init`");
        }
        let home = cx.rt.mods.get(namespace).ok_or_else(|| format!("there is no mod {namespace:?}"))?.path();
        for index in 1..=cx.len(services) {
            cx.scope(|cx| {
                let shape = || format!("item {index} of `services` must be like {{ name = \"dotted.path\" }}");
                let item = cx.get(services, index).table().ok_or_else(shape)?;
                let keys = sorted_keys(cx, item)?;
                for key in (1..=cx.len(keys)).map(|place| cx.get(keys, place)).take(64).collect::<Vec<_>>() {
                    let (name, path) = cx.text(key).zip(cx.text(cx.get(item, key))).ok_or_else(shape)?;
                    let (name, path) = (Name::from(format!("{namespace}:{name}")), path.to_owned());
                    let path = locate(cx, &path, &home)??;
                    cx.create_service(r#mod, key, name, path)?;
                }
                Ok::<_, Raise>(())
            })?;
        }
        Ok(Returned::NOTHING)
    }
}

impl Runtime {
    /// The owner of a service or a call handler, with its own random stream.
    pub fn service_owner(&mut self, name: &str) -> Owner {
        let owner = self.owner_named(name);
        if let (Owner::Service(seed), false) = (owner, self.world.accounts.is_open(owner)) {
            self.world.accounts.open(owner, seed);
        }
        owner
    }

    pub fn owner_named(&self, name: &str) -> Owner {
        Owner::Service(derive_seed(self.world.accounts.host_seed(), name.as_bytes()))
    }

    /// Reports the mods that cannot be used, and starts the others.
    pub fn start_mods(&mut self) {
        for error in self.mods.broken.values() {
            self.world.outbox.fault(Fault::from(Error::from(error.clone())));
        }
        self.run_init_scripts(BTreeMap::new());
    }

    /// Runs each mod's init script and its `radiant:init`. A failure is reported as a fault.
    pub fn run_init_scripts(&mut self, service_ids: BTreeMap<Name, InstanceId>) {
        let scripts = self
            .mods
            .iter()
            .filter_map(|found| Some((found.namespace.clone(), found.init_script.clone()?)));
        let scripts: Vec<(Name, Name)> = scripts.collect();
        self.hooks.starting = Some(service_ids);
        for (namespace, path) in scripts {
            let started = (self.group_realm(&WORLD.into()))
                .and_then(|world| Ok(self.enter(world, |cx| cx.start_mod(&namespace, &path))?));
            if let Err(error) = started {
                self.world.outbox.fault(Fault::from(error));
            }
        }
        self.hooks.starting = None;
    }

    /// Runs each service's `destroy`, newest first.
    pub fn destroy_services(&mut self) {
        let Some(world) = self.realms.group(WORLD) else { return };
        self.enter(world, |cx| {
            let services = cx.rt.vm.components.services.iter();
            let services: BTreeMap<_, _> =
                services.map(|(name, service)| (service.id, cx.rt.owner_named(name))).collect();
            services.into_iter().rev().for_each(|(id, owner)| cx.destroy_as(owner, id))
        });
    }

    /// Triggers `radiant:game_loaded` on `radiant` and on each mod's table.
    pub fn announce_load(&mut self) {
        let names: Vec<Name> = ["radiant".into()]
            .into_iter()
            .chain(self.mods.iter().map(|found| found.namespace.clone()))
            .collect();
        let listening = self.vm_states().filter(|(_, state)| !state.subscriptions.all.is_empty());
        for realm in listening.map(|(id, _)| id).collect::<Vec<_>>() {
            // Only the world has the mods' tables.
            let is_world = self.realms.group(WORLD) == Some(realm);
            for name in names.iter().take(if is_world { names.len() } else { 1 }) {
                if self.vm_state(realm).is_some() {
                    self.enter(realm, |cx| {
                        cx.trigger_on(cx.get(cx.globals(), name), "radiant:game_loaded")
                    });
                }
            }
        }
    }
}

impl Cx<'_> {
    fn start_mod(&mut self, namespace: &Name, path: &Name) -> Result<(), Box<Fault>> {
        let table = self.run_as(Owner::Host, "server_init_script", |cx| cx.class_in(path))?;
        self.set(self.globals(), namespace, table);
        self.trigger_on(table.into(), "radiant:init");
        Ok(())
    }

    /// A service that fails is reported and left out. In a load, its hooks are the loader's to run.
    fn create_service(
        &mut self,
        holder: Table,
        key: Value,
        name: Name,
        path: Name,
    ) -> Result<(), Raise> {
        if self.rt.vm.components.services.contains_key(&name) {
            fail!("the service {name} exists already");
        }
        let saved_id = self.rt.hooks.starting.as_ref().and_then(|ids| ids.get(&name).copied());
        let id = saved_id.unwrap_or_else(|| self.rt.hooks.next_instance());
        let (owner, table) = (self.rt.service_owner(&name), self.new_table());
        let part = Part { id, table: self.hold(table) };
        self.rt.vm.components.services.insert(name.clone(), part);
        let created = self.run_as(owner, &name, |cx| {
            cx.construct(table, id, name.clone(), Role::Service(path))?;
            cx.set(holder, key, table);
            if cx.rt.hooks.is_restoring { Ok(()) } else { cx.bring_up(id, ()) }
        });
        if let Err(fault) = created {
            self.quietly(|cx| cx.destroy_as(owner, id));
            self.set(holder, key, Value::Nil);
            self.rt
                .vm
                .components
                .services
                .remove(&name)
                .into_iter()
                .for_each(|part| self.release(part.table));
            self.disband(owner);
            self.unsubscribe_where(owner, |_, _| true);
            self.report(fault);
        }
        Ok(())
    }
}
