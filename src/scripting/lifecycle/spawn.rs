//! The second half of a spawn: announcing the entity and running its first code.

use super::{end, parts, pending};
use crate::content::level::Definition;
use crate::scripting::bind::{entity_table, json, scripted};
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::{callback, component, loader, task};
use crate::world::{Gun, Life, Owner, PendingSpawn, Request};
use crate::{Action, EntityId, Event, Fault, FrameId, Result};

/// How long the world's queues were before a spawn, so that a failed one leaves nothing behind.
#[derive(Clone, Copy)]
struct SpawnUndo {
    last_id: u64,
    last_bullet: u64,
    last_frame: u64,
    orphans: usize,
    events: usize,
    requests: usize,
    mail: usize,
    boss_bar: Option<EntityId>,
}

/// Spawns an entity at once.
pub(crate) fn spawn(
    rt: &mut Runtime,
    definition: Definition,
    frame: Option<FrameId>,
) -> Result<EntityId> {
    let seed_key = definition.needs_lua().then(|| definition.seed_key());
    let pending = pending::begin_spawn(rt, definition)?;
    if let (Some(frame), Some(slot)) = (frame, rt.world.entities.slot(pending.id)) {
        rt.world.entities[slot].frame = Some(frame);
        rt.world.schedule.note_arrival(frame);
    }
    finish_spawn(rt, pending).inspect_err(|_| {
        seed_key.inspect(|&key| rt.world.owners.current_mut().forget_child(key));
    })
}

/// Its parts arrive straight after it. One that fails gives a fault, and the rest go on.
pub(crate) fn finish_spawn(rt: &mut Runtime, pending: PendingSpawn) -> Result<EntityId> {
    let mut parts = Vec::new();
    let id = finish_listing_parts(rt, pending, &mut parts)?;
    while let Some(part) = parts.pop() {
        if let Err(error) = finish_listing_parts(rt, part, &mut parts) {
            rt.world.outbox.fault(Fault::from(error));
        }
    }
    Ok(id)
}

fn finish_listing_parts(
    rt: &mut Runtime,
    pending: PendingSpawn,
    parts: &mut Vec<PendingSpawn>,
) -> Result<EntityId> {
    let (id, older) = (pending.id, rt.world.requests.len());
    let ids = finish_alone(rt, pending)?;
    parts.extend(parts::take_spawns(rt, &ids, older).into_iter().rev());
    Ok(id)
}

/// Gives the ids of its listed parts, which are still pending.
fn finish_alone(rt: &mut Runtime, pending: PendingSpawn) -> Result<Vec<EntityId>> {
    let PendingSpawn { id, ref definition, seed, .. } = pending;
    if !definition.needs_lua() {
        let parts =
            parts::begin_spawns(rt, id, definition).inspect_err(|_| drop(end::discard(rt, id)))?;
        announce_spawn(rt, pending);
        return Ok(parts);
    }
    let vms_before = rt.vms.len();
    let vm = match &definition.group {
        Some(group) => loader::group_vm(rt, group),
        None => {
            rt.vms.promised = rt.vms.promised.saturating_sub(1);
            loader::new_vm(rt, None, seed)
        }
    };
    let vm = vm.inspect_err(|_| drop(end::discard(rt, id)))?;
    let is_new = rt.vms.len() > vms_before;
    let result = rt.enter(vm, |cx| start_script(cx, pending));
    if result.is_err() && is_new {
        rt.drop_vm(vm);
    }
    Ok(result?)
}

/// Tells the game of an entity, and sets it moving.
fn announce_spawn(rt: &mut Runtime, PendingSpawn { id, definition, .. }: PendingSpawn) {
    let world = &mut rt.world;
    let Some(slot) = world.entities.slot(id) else { return };
    world.entities.set_life(slot, Life::Alive);
    world.entities.set_velocity(slot, definition.velocity.unwrap_or_default());
    // A script may have given it a pattern while it was pending.
    if definition.pattern.is_some() && !world.entities.has_pattern(slot) {
        world.entities.set_pattern(slot, definition.movement());
    }
    if let Some(fire) = definition.fire {
        world.add_gun(id, Gun { fire, bullet: definition.bullet });
    }
    world.parts.place_one(&mut world.entities, id);
    world.parts.note_arrival(&mut world.entities, id);
    let (state, info) = (world.entities.state(slot), world.entities[slot].info().clone().into());
    world.outbox.push(Event::Spawned { entity: id, state, info, restored: false });
}

/// Gives a pending entity its Lua, in this VM, and gives the ids of its listed parts. A failure undoes it and
/// all that it spawned.
pub(crate) fn start_script(
    cx: &mut Cx<'_>,
    pending: PendingSpawn,
) -> Result<Vec<EntityId>, Box<Fault>> {
    let (id, world) = (pending.id, &cx.rt.world);
    let undo = SpawnUndo {
        last_id: world.entities.last_id,
        last_bullet: world.bullets.last_id(),
        last_frame: world.schedule.frames_started,
        orphans: world.parts.orphans.len(),
        events: world.outbox.len(),
        requests: world.requests.len(),
        mail: world.mail.len(),
        boss_bar: world.boss_bar,
    };
    cx.scope(|cx| run_first_code(cx, pending)).map_err(|mut fault| {
        fault.entity = None;
        undo_spawn(cx, id, undo);
        fault
    })
}

fn run_first_code(cx: &mut Cx<'_>, pending: PendingSpawn) -> Result<Vec<EntityId>, Box<Fault>> {
    cx.fault_if_full()?;
    let (id, params) = (pending.id, pending.definition.params.clone());
    let path = pending.definition.script.as_ref();
    let file = path.map(|path| cx.rt.spellings.first(&cx.rt.config.files, path));
    let script = file.map(|path| loader::load_file(cx, &path, None)).transpose()?;
    let Some(record) = cx.rt.world.entities.slot(id) else { return Ok(Vec::new()) };
    cx.rt.world.owners.open(Owner::Entity(id), pending.seed);
    let (definition, typed_params) = (pending.definition.clone(), pending.typed_params.clone());
    let parts = parts::begin_spawns(cx.rt, id, &definition)
        .map_err(|error| Box::new(Fault::from(error)))?;
    announce_spawn(cx.rt, pending);
    callback::run_as(cx, Owner::Entity(id), "on_spawn", |cx| {
        let params = match params.is_null() {
            true => cx.new_table().into(),
            false => json::to_lua(cx, &params.value())?,
        };
        json::restore_integer_keys(cx, params, &typed_params)?;
        let updates = script.is_some_and(|file| cx.has_update(&cx.rt.vm.files[file].env));
        let slot = scripted::add(cx, record, entity_table::new(cx, id, updates), params, script);
        callback::update_schedule(cx, slot);
        component::create_attachments(cx, id, &definition)?;
        if let Some(on_spawn) = callback::find(cx, id, "on_spawn") {
            cx.call(on_spawn.function, (on_spawn.entity, params))?;
        }
        let phase = definition.phase.as_ref().filter(|_| cx.rt.scripted(id).is_some());
        phase.map_or(Ok(()), |name| task::start_in_phase(cx, id, name))
    })?;
    task::start_phases(cx.rt, id);
    task::apply_phase_changes(cx, id)?;
    if cx.rt.scripted(id).is_some() {
        component::trigger_entity_event(cx, id, "radiant:entity:post_create", |_, _| {});
    }
    Ok(parts)
}

fn undo_spawn(cx: &mut Cx<'_>, failed: EntityId, before: SpawnUndo) {
    let never_was = |id: EntityId| id == failed || id.to_bits() > before.last_id;
    let doomed =
        |cx: &Cx<'_>| cx.rt.world.entities.ids_after(before.last_id).into_iter().chain([failed]);
    // Their components' `destroy` hooks run, to undo what they registered elsewhere.
    for id in doomed(cx) {
        if let Some(slot) = cx.rt.local_slot(id) {
            cx.rt.world.entities.set_life(cx.rt.vm.entities[slot].record, Life::Ending);
            component::ignoring_faults(cx, |cx| component::destroy_attachments(cx, id));
        }
    }
    for id in doomed(cx) {
        end::discard_here(cx, id);
    }
    let world = &mut cx.rt.world;
    for request in world.requests.split_off(before.requests.min(world.requests.len())) {
        match request {
            Request::Spawn(pending) if pending.definition.needs_own_vm() => {
                cx.rt.vms.promised = cx.rt.vms.promised.saturating_sub(1);
            }
            // An older entity is already marked as leaving or dead, so its request stays.
            Request::Despawn(id) | Request::Die(id) if !never_was(id) => {
                world.requests.push_back(request);
            }
            _ => {}
        }
    }
    world.mail.truncate(before.mail);
    // Any older entity that it had attached to itself is free again.
    world.parts.orphans.truncate(before.orphans);
    world.schedule.stop_after(before.last_frame);
    world.bullets.take_back(before.last_bullet);
    if world.boss_bar.is_none() {
        world.show_boss_bar(before.boss_bar);
    }
    world.outbox.retain_since(before.events, |event| {
        // Log lines stay, to help the script's author find what went wrong. What it did to older bullets cannot be undone.
        let kept = matches!(event, Event::Log { .. } | Event::BulletsCancelled { .. })
            || subject(event).is_some_and(|id| !never_was(id));
        if let Event::Action { entity, .. }
        | Event::Log { entity, .. }
        | Event::BulletsCancelled { entity, .. } = event
        {
            entity.take_if(|id| never_was(*id));
        }
        kept
    });
}

/// The entity that an event is about.
fn subject(event: &Event) -> Option<EntityId> {
    match event {
        Event::Action {
            action:
                Action::SetSprite { target, .. }
                | Action::SetAnimation { target, .. }
                | Action::SetBossHealthBar { target },
            ..
        } => Some(*target),
        other => other.entity(),
    }
}
