//! Writes a save.

use std::collections::BTreeSet;

use glam::Vec2;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::capture::Capture;
use super::convert::to_saved;
use super::format::{
    Graph, Gun, Item, SaveData, SavedEntity, SavedFile, SavedScript, SavedTimer, SavedVm, Stopped,
};
use super::functions::FunctionPool;
use super::items::{Losses, Via};
use super::tables::Tables;
use super::{ENVELOPE, Save};
use crate::scripting::component::{Deferred, HeldInstance, Trigger};
use crate::scripting::loader;
use crate::scripting::runtime::{Cx, Runtime, kinds};
use crate::scripting::{component, task};
use crate::vm::{Raise, RegistryRef};
use crate::world::VmId;
use crate::{EntityId, Error, Event, Json, LogLevel, Name, Result, State};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Save,
    /// Leaves out what a load may not bring back: the ids that it gives out afresh, and all that
    /// concerns listeners. So a load does not change the checksum.
    Checksum,
}

/// An ordinary save, with the tables that an exact one adds to.
pub(super) struct Draft {
    data: SaveData,
    pub tables: Tables,
    pub functions: FunctionPool,
    /// For each VM.
    pub losses: Vec<Losses>,
    /// What keeps a stage's VM from being saved exactly.
    pub stage_refusals: Losses,
}

pub(crate) fn save(rt: &mut Runtime) -> Result<Save> {
    let draft = Draft::of(rt, Purpose::Save)?;
    accept_losses(rt, draft.losses.concat())?;
    Ok(Save(ENVELOPE.seal(&draft.finish())))
}

/// The path of each value that a save would lose, and why.
pub(crate) fn find_losses(rt: &mut Runtime) -> Result<Losses> {
    Ok(Draft::of(rt, Purpose::Save)?.losses.concat())
}

pub(crate) fn checksum(rt: &mut Runtime) -> Result<u64> {
    Ok(xxh3_64(&ENVELOPE.seal(&Draft::of(rt, Purpose::Checksum)?.finish())))
}

/// Fails for the first value that is lost, or warns of each if saves are lenient.
pub(super) fn accept_losses(rt: &mut Runtime, losses: Losses) -> Result<()> {
    accept(rt, losses, "it becomes nil")
}

/// The same, with what follows from each in a lenient save.
pub(super) fn accept(rt: &mut Runtime, losses: Losses, outcome: &str) -> Result<()> {
    for (path, reason) in losses {
        let error = Error::Unsaveable { path, reason };
        if !rt.config.lenient_saves {
            return Err(error);
        }
        let message = format!("{error}; {outcome}");
        rt.world.outbox.report_aside(Event::Log {
            entity: None,
            level: LogLevel::Warning,
            message,
        });
    }
    Ok(())
}

impl Draft {
    pub fn of(rt: &mut Runtime, purpose: Purpose) -> Result<Self> {
        let (mut vms, mut losses, deferred) = (Vec::new(), Vec::new(), deferred_events(rt));
        let (mut tables, mut functions) = Default::default();
        for vm in vms_in_order(rt) {
            let (saved, lost) = rt.enter(vm, |cx| {
                cx.without_limits(|cx| save_vm(cx, &deferred, purpose, &mut tables, &mut functions))
            })?;
            vms.push(saved);
            losses.push(lost);
        }
        let data = save_world(rt, purpose, vms, &mut tables);
        let mut draft = Self { data, tables, functions, losses, stage_refusals: Losses::new() };
        draft.data.stages = super::exact::stages::save(rt, purpose, &mut draft)?;
        Ok(draft)
    }

    pub fn finish(self) -> SaveData {
        let FunctionPool { saved: functions, outlines, .. } = self.functions;
        SaveData { shared: self.tables.into_saved(), functions, outlines, ..self.data }
    }
}

/// The numbers of the whole host's deferred events, in order.
pub(super) fn deferred_events(rt: &Runtime) -> Vec<u64> {
    let numbers = rt.vm_states().flat_map(|(_, vm)| vm.subscriptions.deferred.keys());
    Vec::from_iter(BTreeSet::from_iter(numbers.copied()))
}

fn save_world(rt: &Runtime, purpose: Purpose, vms: Vec<SavedVm>, tables: &mut Tables) -> SaveData {
    let world = &rt.world;
    let guns =
        world.guns.sorted().into_iter().filter(|&((_, id), _)| world.entities.slot(id).is_some());
    let guns = guns.map(|((due, id), gun)| Gun {
        due: due.0,
        entity: to_saved(&id),
        fire: to_saved(&gun.fire),
        bullet: tables.save(&gun.bullet),
    });
    let guns = guns.collect();
    // Entities that a task is moving are saved at rest: no task survives a load to stop them.
    let moving_entities =
        rt.vm_states().flat_map(|(_, vm)| vm.tasks.moving_entities()).collect::<FxHashSet<_>>();
    let state = |slot, id| match (world.entities.state(slot), moving_entities.contains(&id)) {
        (state, true) => State { velocity: Vec2::ZERO, ..state },
        (state, false) => state,
    };
    let entities = world.entities.iter().map(|(slot, record)| SavedEntity {
        id: to_saved(&record.id),
        life: to_saved(&record.life()),
        state: to_saved(&state(slot, record.id)),
        info: tables.save(record.info()),
        pattern: tables.save(&world.entities.pattern(slot)),
        frame: to_saved(&record.frame),
        weight: record.weight(),
        radius: Some(record.radius),
        last_shot: record.last_shot,
    });
    let counter = |last_id| if purpose == Purpose::Save { last_id } else { 0 };
    SaveData {
        clock: to_saved(&world.clock),
        players: to_saved(&world.players),
        bounds: to_saved(&world.bounds),
        relations: super::relations::save(world, purpose),
        last_entity: world.entities.last_id,
        last_instance: counter(rt.hooks.last_instance),
        last_subscription: counter(rt.dispatcher.last_id),
        entities: entities.collect(),
        owners: to_saved(&world.owners.sorted()),
        schedule: tables.save(&world.schedule),
        guns,
        bullets: Some(world.bullets.image()),
        requests: tables.save(&world.requests),
        mail: world.mail.iter().map(|message| tables.save(message)).collect(),
        marked: rt.vm_states().flat_map(|(_, vm)| &vm.components.marked).copied().collect(),
        vms,
        stages: Default::default(),
        shared: Default::default(),
        functions: Vec::new(),
        outlines: Vec::new(),
        exact: None,
    }
}

/// The VMs of entities, in an order that does not depend on when each was made: groups by name, then by entity.
pub(super) fn vms_in_order(rt: &Runtime) -> Vec<VmId> {
    let mut all: Vec<_> = rt.vm_states().filter(|(_, vm)| vm.stage.is_none()).collect();
    all.sort_by_key(|(_, vm)| {
        (vm.group.is_none(), &vm.group, vm.entities.iter().next().map(|(_, scripted)| scripted.id))
    });
    all.into_iter().map(|(id, _)| id).collect()
}

/// The `components` and `entity_data` that an entity of this kind gets.
pub(super) fn kinds_data(rt: &mut Runtime, kind: &Name) -> Result<[Json; 2]> {
    let kind = kinds::find_kind(rt, kind)?;
    Ok(kind.map(|kind| [kind.components.clone(), kind.entity_data.clone()]).unwrap_or_default())
}

fn save_vm(
    cx: &mut Cx<'_>,
    deferred: &[u64],
    purpose: Purpose,
    tables: &mut Tables,
    functions: &mut FunctionPool,
) -> Result<(SavedVm, Losses), Raise> {
    let vm = &cx.rt.vm;
    let files: Vec<usize> =
        (0..vm.files.len()).filter(|&file| vm.files[file].origin.is_some()).collect();
    let saved_files = files.iter().map(|&file| &vm.files[file]).map(|file| SavedFile {
        path: to_saved(&file.path),
        required: file.required,
        module: to_saved(&file.module),
        older_nodes: 0,
    });
    let mut saved = SavedVm {
        group: to_saved(&vm.group),
        seed: vm.seed,
        files: saved_files.collect(),
        ..SavedVm::default()
    };
    let entities: BTreeSet<EntityId> =
        vm.entities.iter().map(|(_, scripted)| scripted.id).collect();
    let subscriptions: BTreeSet<u64> = vm.subscriptions.all.keys().copied().collect();
    let mut capture = Capture::new(cx, &files, functions)?;
    for &id in &subscriptions {
        let is_timer = matches!(cx.rt.vm.subscriptions.all[&id].trigger, Trigger::Timer { .. });
        if is_timer && component::calls_bound_method(cx, id) {
            capture.timers.insert(id, if purpose == Purpose::Save { id } else { 1 });
        }
    }
    for (name, part) in cx.rt.vm.components.services.clone() {
        saved.services.push(capture_root(cx, &mut capture, &part.table, name.to_string())?);
    }
    for &id in &entities {
        saved.entities.extend(save_entity(cx, &mut capture, id, &files, tables)?);
    }
    for &id in &subscriptions {
        cx.scope(|cx| save_subscription(cx, &mut capture, id, &mut saved, purpose))?;
    }
    if purpose == Purpose::Save {
        let unsaved = subscriptions.iter().filter(|id| !capture.timers.contains_key(id));
        let subscriptions = &cx.rt.vm.subscriptions;
        let numbered = subscriptions.with_ordinals(unsaved.copied());
        let failed = numbered.filter(|(id, _)| subscriptions.all[id].failed);
        saved.stopped.extend(failed.map(|(_, (owner, label, ordinal))| Stopped {
            owner: to_saved(&owner),
            label: to_saved(&label),
            ordinal,
        }));
    }
    for (number, Deferred { name, values }) in cx.rt.vm.subscriptions.deferred.clone() {
        let values = capture_root(cx, &mut capture, &values, format!("(the event {name})"))?;
        let place = deferred.partition_point(|&other| other < number);
        saved.deferred.push((place, name.to_string(), values));
    }
    capture.find_edits(cx)?;
    cx.scope(|cx| capture.find_library_edits(cx))?;
    capture.finish(cx)?;
    if purpose == Purpose::Save {
        let nodes = capture.nodes_by_age(cx);
        for (&file, saved) in files.iter().zip(&mut saved.files) {
            let serial = cx.scope(|cx| cx.serial(loader::globals_of(cx, file).into()));
            saved.older_nodes = nodes.partition_point(|&(older, _)| older < serial);
        }
        saved.nodes_by_age = nodes.into_iter().map(|(_, node)| node).collect();
    }
    saved.watches.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
    let graph = Graph { strings: capture.items.strings, ..capture.graph };
    Ok((SavedVm { graph, edits: capture.edits, ..saved }, capture.items.losses))
}

fn capture_root(
    cx: &mut Cx<'_>,
    capture: &mut Capture<'_>,
    root: &RegistryRef,
    label: String,
) -> Result<Item, Raise> {
    cx.scope(|cx| capture.item(cx, cx.load(root), Via::Root(label)))
}

fn save_entity(
    cx: &mut Cx<'_>,
    capture: &mut Capture<'_>,
    id: EntityId,
    files: &[usize],
    tables: &mut Tables,
) -> Result<Option<SavedScript>, Raise> {
    let (Some(scripted), Some(record)) = (cx.rt.scripted(id), cx.rt.world.entities.get(id)) else {
        return Ok(None);
    };
    let kind = record.info().kind.clone();
    let (label, table, params) =
        (format!("{kind}{id}"), scripted.table.clone(), scripted.params.clone());
    let (mirror, suspended_at) = (scripted.mirror(), scripted.suspended_at);
    let script = scripted.script.and_then(|script| files.binary_search(&script).ok());
    let parts = cx.rt.vm.components.attachments.get(&id);
    let definition = parts
        .map(|parts| [parts.component_data.clone(), parts.entity_data.clone()])
        .unwrap_or_default();
    let [components, observers] =
        parts.map(|parts| [parts.components.clone(), parts.observers.clone()]).unwrap_or_default();
    let is_kinds = definition != <[Json; 2]>::default()
        && kinds_data(cx.rt, &kind).is_ok_and(|kinds| kinds == definition);

    let table = capture_root(cx, capture, &table, label.clone())?;
    let params = capture_root(cx, capture, &params, format!("{label}.(params)"))?;
    let mut capture_parts = |parts: Vec<(Name, HeldInstance)>| {
        parts
            .iter()
            .map(|(name, part)| capture_root(cx, capture, &part.table, format!("{label}.{name}")))
            .collect::<Result<_, _>>()
    };
    let (components, observers) = (capture_parts(components)?, capture_parts(observers)?);
    let (phase, definition) = (task::saved_phase(cx.rt, id), (!is_kinds).then_some(definition));
    Ok(Some(SavedScript {
        id: to_saved(&id),
        script,
        table,
        params,
        mirror: to_saved(&mirror),
        suspended_at,
        phase: to_saved(&phase),
        components,
        observers,
        definition: tables.save(&definition),
    }))
}

fn save_subscription(
    cx: &mut Cx<'_>,
    capture: &mut Capture<'_>,
    id: u64,
    saved: &mut SavedVm,
    purpose: Purpose,
) -> Result<(), Raise> {
    let subscription = &cx.rt.vm.subscriptions.all[&id];
    let (owner, failed, function) =
        (subscription.owner, subscription.failed, cx.load(subscription.function.as_ref()));
    match (
        subscription.trigger.clone(),
        capture.timers.get(&id).copied(),
        component::unreported_change(cx, id),
    ) {
        (Trigger::Timer { reason, due, every }, Some(id), _) => {
            let callback =
                capture.item(cx, function, Via::Root(format!("(the timer {reason})")))?;
            let (owner, reason) = (to_saved(&owner), to_saved(&reason));
            saved.timers.push(SavedTimer { id, owner, reason, due, every, callback, failed });
        }
        (Trigger::Watch { entity, field }, _, Some((old, _))) if purpose == Purpose::Save => {
            let old =
                capture.item(cx, old, Via::Root(format!("(the last {field} of {entity})")))?;
            saved.watches.push((to_saved(&entity), to_saved(&field), old));
        }
        _ => {}
    }
    Ok(())
}
