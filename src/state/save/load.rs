//! Loads a save into a new runtime, which takes the old one's place only if all goes well.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::convert::to_live;
use super::exact::{self, Route};
use super::format::{self, Item, Node, Role, SaveData, SavedFile, SavedScript, SavedVm, Stopped};
use super::functions::Functions;
use super::rebuild::Rebuilt;
use super::tables::Tables;
use super::{Save, fields, hooks, relations, write};
use crate::bullet::{Refusal, Settings};
use crate::scripting::bind::{entity_table, scripted};
use crate::scripting::component::{HeldInstance, Subscription, Trigger, WORLD};
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::{callback, component, loader, task};
use crate::vm::Raise;
use crate::world::{Gun, Life, Owner, OwnerState, Owners, Request, VmId};
use crate::{Bullets, EntityId, Error, Event, Fault, FileError, Info, Name, Result};

/// One VM in the course of a load.
struct Loading<'a> {
    vm: VmId,
    saved: &'a SavedVm,
    values: Rebuilt<'a>,
}

pub(crate) fn load(rt: &Runtime, save: &Save) -> Result<Runtime> {
    let mut data = save.decode()?;
    let tables = Tables::from_saved(std::mem::take(&mut data.shared))?;
    data.check(&tables, &rt.config.limits)?;
    let mut loaded = Runtime::new(Arc::clone(&rt.config));
    (loaded.chunks, loaded.spellings) = (rt.chunks.clone(), rt.spellings.clone());
    loaded.is_restored = true;
    loaded.world.settings = relations::settings(&data, &rt.world.settings)?;
    loaded.world.screen.origin = rt.world.screen.origin;
    loaded.kinds.bullets = rt.kinds.bullets.files_only();
    let bullets = restore_bullets(rt, &mut data)?;
    loaded.world.bullets.set_settings(bullets.settings());
    let functions = Functions::find(&mut loaded, &data.outlines, &data.functions);
    let mut route = Route::take(&mut loaded, &mut data, &tables)?;
    let patched = exact::stages::drop_patched(&mut loaded, &mut data)?;
    route.iter_mut().for_each(|route| route.changed_for_stages.extend(patched.clone()));
    let starts_mods = !route.as_ref().is_some_and(Route::has_world);
    restore(&mut loaded, &data, (&tables, &functions), bullets, starts_mods)?;
    loaded.renew_budgets();
    exact::restore(&mut loaded, route, &data, (&tables, &functions))?;
    Ok(loaded)
}

/// A save from before there were native bullets leaves their settings as the game has them.
fn restore_bullets(rt: &Runtime, data: &mut SaveData) -> Result<Bullets> {
    let (limits, settings) = (rt.config.limits.bullets, rt.world.bullets.settings());
    let Some(image) = data.bullets.take() else {
        let bounds = if settings.has_own_bounds { settings.bounds } else { data.bounds };
        return Ok(Bullets::new(Settings { bounds, ..settings }, limits));
    };
    image.into_bullets(limits).map_err(|refusal| match refusal {
        Refusal::Malformed => super::ENVELOPE.error("it is malformed: a bullet cannot exist"),
        Refusal::Limit(problem) => Error::limit(problem.describe(&limits)),
    })
}

fn restore(
    rt: &mut Runtime,
    data: &SaveData,
    (tables, functions): (&Tables, &Functions),
    bullets: Bullets,
    starts_mods: bool,
) -> Result<()> {
    let world = &mut rt.world;
    (world.clock, world.players, world.bounds) =
        (to_live(&data.clock), to_live(&data.players), to_live(&data.bounds));
    world.owners = Owners::new(data.owners[0].1.seed);
    rt.hooks.last_instance = data.last_instance;
    rt.dispatcher.last_id = data.last_subscription;

    if starts_mods {
        start_mods(rt, data);
    }
    let vms = run_files(rt, data)?;
    let owners: Vec<(Owner, OwnerState)> = to_live(&data.owners);
    restore_world(rt, data, tables);
    relations::restore(&mut rt.world, data)?;
    *rt.world.bullets = bullets;
    rt.world.owners.restore(&owners);
    let mut loadings = Vec::new();
    for (&vm, saved) in vms.iter().zip(&data.vms) {
        let mut values = enter_afresh(rt, vm, |cx| {
            cx.without_limits(|cx| restore_values(cx, saved, tables, functions))
        })?;
        write::accept_losses(rt, std::mem::take(&mut values.losses))?;
        loadings.push(Loading { vm, saved, values });
    }
    restore_deferred(rt, &loadings);
    let unsynced = fields::set_aside_fields(rt);

    for Loading { vm, saved, values } in &loadings {
        enter_afresh(rt, *vm, |cx| hooks::restore_instances(cx, saved, values))?;
    }
    let mut entities: Vec<&SavedScript> = data.vms.iter().flat_map(|vm| &vm.entities).collect();
    entities.sort_by_key(|entity| entity.id);
    entities.into_iter().try_for_each(|entity| restore_script(rt, entity))?;
    component::announce_load(rt);

    fields::put_back_fields(rt, unsynced);

    // Last, restore what the hooks may have disturbed: stopped listeners, watches, random streams
    // and change marks.
    for Loading { vm, saved, values } in loadings {
        if rt.vm_state(vm).is_some_and(|found| found.seed == saved.seed) {
            rt.enter(vm, |cx| finish_restoring(cx, saved, values));
        }
    }
    rt.world.owners.restore_random_streams(&owners);
    if let Some(world) = rt.vms.group(WORLD) {
        rt.select(Some(world));
        rt.vm.components.marked = data.marked.iter().copied().collect();
    }
    Ok(())
}

/// Enters a VM with the tick's budgets renewed, so that a large save does not exhaust them.
fn enter_afresh<R>(rt: &mut Runtime, vm: VmId, body: impl FnOnce(&mut Cx<'_>) -> R) -> R {
    rt.renew_budgets();
    rt.enter(vm, body)
}

/// Runs the mods' init scripts, whose services get the ids that they had.
fn start_mods(rt: &mut Runtime, data: &SaveData) {
    let nodes = data.vms.iter().flat_map(|vm| &vm.graph.nodes);
    let service_ids = nodes.filter_map(|node| match node {
        Node::Instance { id, instance, .. } if matches!(instance.role, Role::Service(_)) => {
            Some((to_live(&instance.name), *id))
        }
        _ => None,
    });
    rt.hooks.is_restoring = true;
    component::run_init_scripts(rt, service_ids.collect());
    rt.hooks.is_restoring = false;
}

/// Makes the VMs and runs their files, as they first ran. Gives each saved VM's id.
fn run_files(rt: &mut Runtime, data: &SaveData) -> Result<Vec<VmId>> {
    let run = |saved: &SavedVm| {
        let vm = match &saved.group {
            Some(group) => loader::group_vm(rt, &group.into())?,
            None => loader::new_vm(rt, None, saved.seed)?,
        };
        rt.select(Some(vm));
        rt.vm.awaits_entity = true;
        enter_afresh(rt, vm, |cx| run_saved_files(cx, saved))?;
        Ok(vm)
    };
    data.vms.iter().map(run).collect()
}

/// Replaces whatever the files did to the world as they ran, and announces the entities.
fn restore_world(rt: &mut Runtime, data: &SaveData, tables: &Tables) {
    let world = &mut rt.world;
    let faults: Vec<Event> =
        world.outbox.drain().filter(|event| matches!(event, Event::Fault(_))).collect();
    world.outbox.push(Event::Reset {});
    world.entities = Default::default();
    world.entities.last_id = data.last_entity;
    for saved in &data.entities {
        let (id, state, life) = (to_live(&saved.id), to_live(&saved.state), to_live(&saved.life));
        let info = Box::<Info>::new(tables.load(&saved.info));
        let slot =
            world.entities.insert_whole(id, state, info.clone(), tables.load(&saved.pattern));
        world.entities.set_life(slot, life);
        world.entities[slot].frame = to_live(&saved.frame);
        world.entities[slot].last_shot = saved.last_shot;
        saved.radius.into_iter().for_each(|radius| world.entities[slot].radius = radius);
        world.entities.raise_weight(slot, saved.weight);
        world.boss_bar = saved.info.boss_bar.then_some(id).or(world.boss_bar);
        if life != Life::Pending {
            world.outbox.push(Event::Spawned { entity: id, state, info, restored: true });
        }
    }
    faults.into_iter().for_each(|fault| world.outbox.push(fault));
    world.schedule = tables.load(&data.schedule);
    let gun = |saved: &format::Gun| Gun {
        fire: to_live(&saved.fire),
        bullet: tables.load(&saved.bullet),
    };
    world.guns =
        data.guns.iter().map(|saved| (to_live(&(saved.due, saved.entity)), gun(saved))).collect();
    world.requests = tables.load(&data.requests);
    world.mail = Default::default();
    data.mail.iter().for_each(|message| world.mail.push(tables.load(message)));
    let needs_vm = |request: &&Request| matches!(request, Request::Spawn(pending) if pending.definition.needs_own_vm());
    rt.vms.promised = world.requests.iter().filter(needs_vm).count();
}

fn restore_deferred(rt: &mut Runtime, loadings: &[Loading<'_>]) {
    let mut events = BTreeMap::new();
    for loading in loadings {
        rt.enter(loading.vm, component::drop_deferred);
        for (place, name, item) in &loading.saved.deferred {
            events.insert(place, (loading, name, *item));
        }
    }
    for (loading, name, item) in events.into_values() {
        rt.enter(loading.vm, |cx| {
            component::defer(cx, name.into(), loading.values.value(cx, item))
        });
    }
}

fn restore_script(rt: &mut Runtime, saved: &SavedScript) -> Result<()> {
    let id: EntityId = to_live(&saved.id);
    let Some(vm) = rt.scripted(id).map(|scripted| scripted.vm) else {
        return Ok(());
    };
    rt.select(Some(vm));
    if let Some(Err(name)) =
        saved.phase.as_ref().map(|phase| task::restore_phase(rt, id, to_live(phase)))
    {
        let kind = rt.world.entities.get(id).map_or("", |record| &record.info().kind);
        let reason = format!("its script no longer has the phase {name:?}");
        write::accept_losses(rt, vec![(format!("{kind}{id}"), reason)])?;
    }
    Ok(enter_afresh(rt, vm, |cx| {
        callback::try_notify(cx, id, "on_restore", |_, callback| Ok(callback.params))?;
        task::apply_phase_changes(cx, id)
    })?)
}

fn run_saved_files(cx: &mut Cx<'_>, saved: &SavedVm) -> Result<(), Box<Fault>> {
    let referred_to = saved.graph.nodes.iter().filter_map(|node| match node {
        Node::File(file) => Some(*file),
        _ => None,
    });
    let needed: FxHashSet<usize> =
        referred_to.chain(saved.entities.iter().filter_map(|entity| entity.script)).collect();
    for (index, SavedFile { path, required, module, .. }) in saved.files.iter().enumerate() {
        let (path, module) = (&Name::from(path), module.as_ref().map(Name::from));
        // A patch may have removed a module that left nothing in the save.
        let is_there = component::embedded_source(path).is_some()
            || cx.rt.chunks.contains_key(path)
            || cx.rt.config.files.exists(path);
        match (is_there, required) {
            (false, true) if needed.contains(&index) => {
                let message = "there is no such file, and the save holds data of it".to_owned();
                return Err(Box::new(Fault::from(Error::from(FileError::new(path, message)))));
            }
            (false, _) if !needed.contains(&index) => {}
            (_, false) => drop(loader::load_file(cx, path, None)?),
            (_, true) => cx.scope(|cx| {
                callback::run_as(cx, Owner::Host, "require", |cx| {
                    loader::require_file(cx, path, module.as_ref()).map(drop)
                })
            })?,
        }
    }
    // Drop the saveable timers that the files have just set. The save has those that had not fired.
    for owner in cx.rt.vm.files.iter().map(|file| file.owner).collect::<Vec<_>>() {
        for id in cx.rt.vm.subscriptions.of(owner) {
            let timer = &cx.rt.vm.subscriptions.all[&id];
            if matches!(timer.trigger, Trigger::Timer { .. })
                && component::calls_bound_method(cx, id)
            {
                component::unsubscribe(cx, id);
            }
        }
    }
    Ok(())
}

fn restore_values<'a>(
    cx: &mut Cx<'_>,
    saved: &'a SavedVm,
    tables: &Tables,
    functions: &Functions,
) -> Result<Rebuilt<'a>, Raise> {
    let values = Rebuilt::new(cx, saved, functions)?;
    values.restore_ages(cx, saved);
    for entity in &saved.entities {
        cx.scope(|cx| restore_entity(cx, entity, saved, &values, tables))?;
    }
    cx.rt.vm.awaits_entity = false;
    for timer in &saved.timers {
        let trigger =
            Trigger::Timer { reason: to_live(&timer.reason), due: timer.due, every: timer.every };
        let function = cx.scope(|cx| cx.create_ref(values.value(cx, timer.callback)));
        let owner: Owner = to_live(&timer.owner);
        if owner.entity().is_none_or(|id| cx.rt.local_slot(id).is_some())
            && saved.holds_owner(owner, cx)
        {
            let subscription = Subscription::new(owner, trigger, [Some(function), None, None]);
            component::insert_subscription(cx.rt, timer.id, subscription);
            if timer.failed {
                cx.rt.vm.subscriptions.disable(timer.id);
            }
        }
    }
    Ok(values)
}

fn restore_entity(
    cx: &mut Cx<'_>,
    entity: &SavedScript,
    saved: &SavedVm,
    values: &Rebuilt<'_>,
    tables: &Tables,
) -> Result<(), Raise> {
    const MALFORMED: &str = "the save is malformed: an entity has no table or no script";
    let id: EntityId = to_live(&entity.id);
    let record = cx.rt.world.entities.slot(id).ok_or(MALFORMED)?;
    let table = values.value(cx, entity.table).table();
    let table = table.filter(|&table| entity_table::id(cx, table) == Some(id));
    let script = entity.script.map(|file| {
        saved.files.get(file).and_then(|file| cx.rt.vm.files.index_of(&file.path)).ok_or(MALFORMED)
    });
    let (table, params) = (table.ok_or(MALFORMED)?, values.value(cx, entity.params));
    let slot = scripted::add(cx, record, table, params, script.transpose()?);
    cx.rt.vm.entities[slot].suspended_at = entity.suspended_at;
    scripted::restore_mirror(cx, slot, to_live(&entity.mirror));
    callback::update_schedule(cx, slot);

    let kind = cx.rt.world.entities[record].info().kind.clone();
    let [component_data, entity_data] = match &entity.definition {
        Some(definition) => tables.load(definition),
        None => write::kinds_data(cx.rt, &kind)?,
    };
    let [components, observers] = [&entity.components, &entity.observers].map(|items| {
        let restore = |&item| cx.scope(|cx| restore_attachment(cx, item, values));
        items.iter().filter_map(restore).collect::<Vec<_>>()
    });
    let parts = component::Attachments { components, observers, component_data, entity_data };
    if !parts.is_empty() {
        cx.rt.vm.components.attachments.insert(id, parts);
    }
    Ok(())
}

fn restore_attachment(
    cx: &mut Cx<'_>,
    item: Item,
    values: &Rebuilt<'_>,
) -> Option<(Name, HeldInstance)> {
    let Item::Node(node) = item else {
        return None;
    };
    let Node::Instance { id, instance, .. } = values.graph.nodes.get(node)? else {
        return None;
    };
    let table = cx.create_ref(values.table(cx, node)?);
    Some((to_live(&instance.name), HeldInstance { id: *id, table }))
}

/// Stops the listeners and timers that had failed, and that files and hooks have made again.
fn stop_again(cx: &mut Cx<'_>, saved: &SavedVm) {
    let name =
        |stopped: &Stopped| (to_live(&stopped.owner), to_live(&stopped.label), stopped.ordinal);
    let stopped: FxHashSet<(Owner, Name, usize)> = saved.stopped.iter().map(name).collect();
    let subscriptions = &mut cx.rt.vm.subscriptions;
    let mut remade: BTreeSet<u64> = subscriptions.all.keys().copied().collect();
    saved.timers.iter().for_each(|timer| _ = remade.remove(&timer.id));
    let numbered: Vec<_> = subscriptions.with_ordinals(remade.into_iter()).collect();
    for (id, _) in numbered.into_iter().filter(|(_, name)| stopped.contains(name)) {
        subscriptions.disable(id);
    }
}

fn finish_restoring(cx: &mut Cx<'_>, saved: &SavedVm, values: Rebuilt<'_>) {
    stop_again(cx, saved);
    for (entity, field, old) in &saved.watches {
        let (entity, field): (EntityId, &str) = (to_live(entity), field);
        let watches = cx.rt.dispatcher.following(entity);
        let is_it = |id: &u64| {
            let trigger = cx.rt.vm.subscriptions.all.get(id).map(|watch| &watch.trigger);
            matches!(trigger, Some(Trigger::Watch { field: watched, .. }) if watched == field)
        };
        for id in watches.filter(is_it).collect::<Vec<_>>() {
            cx.scope(|cx| component::set_last_seen(cx, id, values.value(cx, *old)));
        }
    }
    values.release(cx);
}

impl SavedVm {
    /// An own VM ends with its entity, and takes along only what belongs to that or to its files.
    fn holds_owner(&self, owner: Owner, cx: &Cx<'_>) -> bool {
        let is_files = cx.rt.vm.files.iter().any(|file| file.owner == owner);
        owner.entity().is_some() || is_files || self.group.as_deref() == Some(WORLD)
    }
}
