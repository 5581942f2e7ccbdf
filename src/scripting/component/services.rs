//! Starting mods, and their services.

use std::collections::BTreeMap;

use super::{HeldInstance, InstanceId, Role, WORLD, attachments, events, instance, subscription};
use crate::scripting::bind::declare;
use crate::scripting::loader::require::locate;
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::stdlib::sorted_keys;
use crate::scripting::{callback, loader, task};
use crate::vm::{Raise, Returned, Table, Value, fail};
use crate::world::{Owner, derive_seed};
use crate::{Error, Fault, Name};

declare! {
    pub(super) static FUNCTIONS;

    /// Makes a mod's services, in order. Each item of `services` is `{ name = "dotted.path" }`, and
    /// sets `mod.name`. Call it from the mod's listener for `radiant:init`.
    fn create_services(cx, r#mod: Table, namespace: &str, services: Table) {
        if cx.rt.hooks.starting.is_none() || loader::loading_file(cx.rt).is_some() {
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
                    create_service(cx, r#mod, key, name, path)?;
                }
                Ok::<_, Raise>(())
            })?;
        }
        Ok(Returned::NOTHING)
    }
}

/// The owner of a service or a call handler, with its own random stream.
pub(crate) fn service_owner(rt: &mut Runtime, name: &str) -> Owner {
    let owner = owner_named(rt, name);
    if let (Owner::Service(seed), false) = (owner, rt.world.owners.is_open(owner)) {
        rt.world.owners.open(owner, seed);
    }
    owner
}

pub(crate) fn owner_named(rt: &Runtime, name: &str) -> Owner {
    Owner::Service(derive_seed(rt.world.owners.host_seed(), name.as_bytes()))
}

/// Reports what is wrong with the mods, and starts those that can be used.
pub(crate) fn start_mods(rt: &mut Runtime) {
    for error in rt.mods.errors() {
        rt.world.outbox.fault(Fault::from(Error::from(error.clone())));
    }
    run_init_scripts(rt, BTreeMap::new());
}

/// Runs each mod's init script and its `radiant:init`. A failure is reported as a fault.
pub(crate) fn run_init_scripts(rt: &mut Runtime, service_ids: BTreeMap<Name, InstanceId>) {
    let scripts = rt.mods.iter().map(|found| (found.namespace.clone(), found.init_script.clone()));
    let scripts: Vec<_> = scripts.filter_map(|(name, path)| Some((name, path?))).collect();
    rt.hooks.starting = Some(service_ids);
    for (namespace, path) in scripts {
        let started = (loader::group_vm(rt, &WORLD.into()))
            .and_then(|world| Ok(rt.enter(world, |cx| start_mod(cx, &namespace, &path))?));
        if let Err(error) = started {
            rt.world.outbox.fault(Fault::from(error));
        }
    }
    rt.hooks.starting = None;
}

/// Runs each service's `destroy`, newest first.
pub(crate) fn destroy_services(rt: &mut Runtime) {
    let Some(world) = rt.vms.group(WORLD) else { return };
    rt.enter(world, |cx| {
        let services = cx.rt.vm.components.services.iter();
        let services: BTreeMap<_, _> =
            services.map(|(name, service)| (service.id, owner_named(cx.rt, name))).collect();
        services.into_iter().rev().for_each(|(id, owner)| instance::destroy_as(cx, owner, id))
    });
}

/// Triggers `radiant:game_loaded` on `radiant` and on each mod's table.
pub(crate) fn announce_load(rt: &mut Runtime) {
    let mut names = vec![Name::from("radiant")];
    names.extend(rt.mods.iter().map(|found| found.namespace.clone()));
    let listening = rt.vm_states().filter(|(_, state)| !state.subscriptions.all.is_empty());
    for vm in listening.map(|(id, _)| id).collect::<Vec<_>>() {
        // Only the world has the mods' tables.
        let is_world = rt.vms.group(WORLD) == Some(vm);
        for name in names.iter().take(if is_world { names.len() } else { 1 }) {
            if rt.vm_state(vm).is_some() {
                rt.enter(vm, |cx| {
                    events::trigger_on(cx, cx.get(cx.globals(), name), "radiant:game_loaded")
                });
            }
        }
    }
}

fn start_mod(cx: &mut Cx<'_>, namespace: &Name, path: &Name) -> Result<(), Box<Fault>> {
    let table =
        callback::run_as(cx, Owner::Host, "server_init_script", |cx| instance::class_in(cx, path))?;
    cx.set(cx.globals(), namespace, table);
    events::trigger_on(cx, table.into(), "radiant:init");
    Ok(())
}

/// Makes a service as `holder[key]`. One that fails is reported and left out. While a save is
/// being restored, its hooks are left for the restoring code to run.
fn create_service(
    cx: &mut Cx<'_>,
    holder: Table,
    key: Value,
    name: Name,
    path: Name,
) -> Result<(), Raise> {
    if cx.rt.vm.components.services.contains_key(&name) {
        fail!("the service {name} exists already");
    }
    let saved_id = cx.rt.hooks.starting.as_ref().and_then(|ids| ids.get(&name).copied());
    let id = saved_id.unwrap_or_else(|| cx.rt.hooks.next_instance());
    let (owner, table) = (service_owner(cx.rt, &name), cx.new_table());
    let service = HeldInstance { id, table: cx.create_ref(table) };
    cx.rt.vm.components.services.insert(name.clone(), service);
    let created = callback::run_as(cx, owner, &name, |cx| {
        instance::construct(cx, table, id, name.clone(), Role::Service(path))?;
        cx.set(holder, key, table);
        if cx.rt.hooks.is_restoring { Ok(()) } else { instance::run_first_hooks(cx, id, ()) }
    });
    if let Err(fault) = created {
        attachments::ignoring_faults(cx, |cx| instance::destroy_as(cx, owner, id));
        cx.set(holder, key, Value::Nil);
        if let Some(service) = cx.rt.vm.components.services.remove(&name) {
            cx.release(service.table);
        }
        task::cancel_all(cx, owner);
        subscription::unsubscribe_where(cx, owner, |_, _| true);
        callback::report(cx, fault);
    }
    Ok(())
}
