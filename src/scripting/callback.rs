//! Runs code on an owner's behalf, and deals with its failure.

use crate::scripting::bind::scripted;
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::{loader, stats, stdlib};
use crate::types::suggest;
use crate::vm::{Function, Raise, Value, Values};
use crate::world::Owner;
use crate::{EntityId, Fault, FileError};

/// A function that a script may define, with the entity's table and params.
#[derive(Clone, Copy)]
pub(crate) struct Callback {
    pub function: Function,
    pub entity: Value,
    pub params: Value,
}

/// Runs `body` on the budget, quota and random stream of `owner`, whose fields are marshalled
/// around it. `label` names the callback in a fault.
pub(crate) fn run_as<R>(
    cx: &mut Cx<'_>,
    owner: Owner,
    label: &str,
    body: impl FnOnce(&mut Cx<'_>) -> Result<R, Raise>,
) -> Result<R, Box<Fault>> {
    let caller = std::mem::replace(&mut cx.rt.world.owners.current, owner);
    let entity = owner.entity().filter(|_| caller != owner);
    // A task that `body` forks belongs to `owner`, and not to the task that is running.
    let task = cx.rt.vm.tasks.running.take();
    let stopwatch = stats::start_stopwatch(cx, owner);
    let result = cx.with_budget(caller != owner, |cx| {
        entity.map_or(Ok(()), |id| scripted::sync(cx, id))?;
        let value = body(cx)?;
        entity.map_or(Ok(()), |id| scripted::sync(cx, id))?;
        Ok(value)
    });
    stopwatch.into_iter().for_each(|stopwatch| stats::stop_stopwatch(cx, stopwatch));
    (cx.rt.world.owners.current, cx.rt.vm.tasks.running) = (caller, task);
    if let Some(slot) = entity.and_then(|id| cx.rt.local_slot(id)) {
        // A failure's writes are dropped, and any callback may have defined `update`.
        if result.is_err() || !cx.rt.vm.entities[slot].is_mirrored() {
            scripted::set_mirrored(cx, slot, false);
            update_schedule(cx, slot);
        }
    }
    result.map_err(|fault| attribute_fault(cx, fault, owner, label))
}

/// Fills in a fault's entity, callback and file. A callback that a nested call has named stays.
#[cold]
pub(crate) fn attribute_fault(
    cx: &mut Cx<'_>,
    mut fault: Box<Fault>,
    owner: Owner,
    label: &str,
) -> Box<Fault> {
    let record = owner.entity().and_then(|id| cx.rt.world.entities.get(id));
    let failed_in = cx.rt.failed_in.take();
    if fault.callback.is_none() {
        fault.callback = Some(failed_in.unwrap_or_else(|| label.into()));
        fault.entity_kind = record.map(|record| record.info().kind.clone());
    }
    fault.entity = record.map(|record| record.id);
    suggest_global(cx.rt, &mut fault);
    // A bad field is found after the callback has returned, when no frame is left to blame.
    let script = fault.entity.and_then(|id| cx.rt.scripted(id)?.script);
    if let (None, Some(script)) = (&fault.file, script) {
        fault.file = cx.rt.vm.files.get(script).map(|file| file.layers()[0].clone());
        fault.line =
            cx.scope(|cx| cx.first_line(cx.get(loader::globals_of(cx, script), label).function()?));
    }
    fault
}

/// The callback `name` of the entity's script, unless the script is suspended.
pub(crate) fn find(cx: &Cx<'_>, id: EntityId, name: &str) -> Option<Callback> {
    let scripted = cx.rt.scripted(id).filter(|scripted| !scripted.is_suspended())?;
    let function = cx.get(loader::globals_of(cx, scripted.script?), name).function()?;
    let (entity, params) = entity_and_params(cx, id);
    Some(Callback { function, entity, params })
}

/// The first two arguments of most of a script's functions.
pub(crate) fn entity_and_params(cx: &Cx<'_>, id: EntityId) -> (Value, Value) {
    let refs = cx.rt.scripted(id).map(|scripted| (&scripted.table, &scripted.params));
    refs.map_or((Value::Nil, Value::Nil), |(table, params)| (cx.load(table), cx.load(params)))
}

/// Calls the script's `name(entity, ...)` if it has one. A failure suspends the script.
pub(crate) fn notify<A: Values>(
    cx: &mut Cx<'_>,
    id: EntityId,
    name: &str,
    args: impl FnOnce(&mut Cx<'_>, Callback) -> Result<A, Raise>,
) {
    if let Err(fault) = try_notify(cx, id, name, args) {
        suspend_script(cx, id, fault);
    }
}

pub(crate) fn try_notify<A: Values>(
    cx: &mut Cx<'_>,
    id: EntityId,
    name: &str,
    args: impl FnOnce(&mut Cx<'_>, Callback) -> Result<A, Raise>,
) -> Result<(), Box<Fault>> {
    cx.scope(|cx| {
        let Some(callback) = find(cx, id, name) else { return Ok(()) };
        run_as(cx, Owner::Entity(id), name, |cx| {
            let args = args(cx, callback)?;
            cx.call(callback.function, (callback.entity, args)).map(drop)
        })
    })
}

/// A warning at the line that is running.
pub(crate) fn warning_here(cx: &Cx<'_>, why: String) -> FileError {
    let place = cx.fault_from(Raise::Message(String::new()));
    FileError { line: place.line, ..FileError::new(place.file.unwrap_or("".into()), why) }
}

/// Reports a fault, unless it is on its way to an outer call that will.
pub(crate) fn report(cx: &mut Cx<'_>, fault: Box<Fault>) {
    if !cx.is_killed() {
        cx.rt.world.outbox.fault(fault);
    }
}

/// Reports a fault, and stops the entity's script with the state that it had before.
#[cold]
pub(crate) fn suspend_script(cx: &mut Cx<'_>, id: EntityId, fault: Box<Fault>) {
    if let Some(slot) = cx.rt.local_slot(id).filter(|_| !cx.is_killed()) {
        cx.rt.vm.entities[slot].suspended_at.get_or_insert(cx.rt.world.clock.now);
        update_schedule(cx, slot);
        let is_new = !cx.rt.world.faults.contains_key(&id);
        is_new.then(|| cx.rt.world.faults.insert(id, (*fault).clone().into()));
        if is_new && cx.rt.config.despawns_on_fault {
            cx.rt.world.request_despawn(cx.rt.vm.entities[slot].record);
        }
    }
    report(cx, fault);
}

/// Recomputes whether a scripted entity is mirrored, and when it next needs to run.
pub(crate) fn update_schedule(cx: &mut Cx<'_>, slot: usize) {
    let scripted = &cx.rt.vm.entities[slot];
    let script = scripted.script.filter(|_| !scripted.is_suspended());
    let updates =
        script.is_some_and(|file| cx.scope(|cx| cx.has_update(&cx.rt.vm.files[file].env)));
    scripted::set_mirrored(cx, slot, updates);
    scripted::update_wake(cx.rt, slot);
}

/// Adds the likely cause to Lua's complaint about a name that is nil.
pub(crate) fn suggest_global(rt: &Runtime, fault: &mut Fault) {
    let missing = (fault.message.split_once("a nil value ("))
        .and_then(|(_, rest)| rest.strip_suffix("')")?.split_once(" '"));
    let Some((scope, name)) = missing else { return };
    fault.message += &hint_for_nil(rt, scope, name, []);
}

/// Why a name may be nil, as the end of a message. It may be a typo of one of the host's globals, or of `others`.
pub(crate) fn hint_for_nil<'a>(
    rt: &'a Runtime,
    scope: &str,
    name: &str,
    others: impl IntoIterator<Item = &'a str>,
) -> String {
    match stdlib::why_missing(scope, name) {
        Some(reason) => format!("; {reason}"),
        None if scope == "global" && rt.config.game_methods.contains_key(name) => {
            format!("; write `game:{name}`")
        }
        None if scope == "global" => {
            suggest::hint(name, rt.config.globals.keys().map(|name| &**name).chain(others))
        }
        None => String::new(),
    }
}
