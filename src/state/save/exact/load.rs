//! Restores the VMs that go on exactly, once the rest of a load is done.

use std::cell::Cell;
use std::collections::BTreeMap;

use super::Route;
use super::convert::Roots;
use super::rebuild::rebuild;
use crate::scripting::bind::{entity_table, scripted};
use crate::scripting::component::{self, Attachments, Sender, Subscription, Trigger, WORLD};
use crate::scripting::loader::{self, LoadedFiles};
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::task::{Tasks, Wait, is_health};
use crate::state::save::check::{MAX_COUNTER, ensure, is_sound_timer, malformed};
use crate::state::save::convert::{Convert, to_live};
use crate::state::save::format::{Exact, ExactScript, ExactVm, SaveData};
use crate::state::save::functions::Functions;
use crate::state::save::items::Losses;
use crate::state::save::tables::Tables;
use crate::state::save::write;
use crate::types::digest::Digest;
use crate::types::limits::exceeded;
use crate::vm::{Raise, RegistryRef};
use crate::world::{Owner, VmId};
use crate::{EntityId, Error, Event, FaultKind, LogLevel, Name, Result};

/// The events that wait for the next tick, by their places in the host's queue.
pub(super) type Deferred = BTreeMap<usize, (VmId, Name, RegistryRef)>;

/// An ordinary save has no route, and only its stages to restore.
pub(in crate::state::save) fn restore(
    rt: &mut Runtime,
    mut route: Option<Route>,
    data: &SaveData,
    shared: (&Tables, &Functions),
) -> Result<()> {
    let mut deferred = Deferred::new();
    route.iter_mut().try_for_each(|route| follow_route(rt, route, data, shared, &mut deferred))?;
    super::stages::restore(rt, data, shared, &mut deferred)?;
    for (vm, name, values) in deferred.into_values() {
        rt.enter(vm, |cx| {
            component::defer(cx, name, cx.load(&values));
            cx.release(values);
        });
    }
    route.map_or(Ok(()), |route| restore_host(rt, &route.host, route.is_whole))
}

fn follow_route(
    rt: &mut Runtime,
    route: &mut Route,
    data: &SaveData,
    shared: (&Tables, &Functions),
    deferred: &mut Deferred,
) -> Result<()> {
    let outcomes = [
        (&route.changed, "the scripts that use it lose their tasks, and their phases restart"),
        (&route.changed_for_stages, "the stages that use it run again up to their steps"),
    ];
    for (path, outcome) in
        outcomes.iter().flat_map(|(paths, outcome)| paths.iter().map(move |path| (path, outcome)))
    {
        let message = format!("{path} is not as it was at the save, so {outcome}");
        rt.world.outbox.report_aside(Event::Log {
            entity: None,
            level: LogLevel::Warning,
            message,
        });
    }
    write::accept_losses(rt, std::mem::take(&mut route.losses))?;
    for (ordinary, saved) in &route.vms {
        let ids = ordinary.entities.iter().map(|script| script.id);
        ensure(ids.eq(saved.entities.iter().map(|script| script.id)), "a VM's two forms differ")?;
        check_vm(saved, data)?;
        let vm = match &ordinary.group {
            Some(group) => loader::group_vm(rt, &group.into())?,
            None => loader::new_vm(rt, None, ordinary.seed)?,
        };
        rebuild_vm(rt, vm, saved, shared, deferred)?;
        if ordinary.group.as_deref() == Some(WORLD) {
            rt.vm.components.marked = data.marked.iter().copied().collect();
        }
    }
    Ok(())
}

pub(super) fn rebuild_vm(
    rt: &mut Runtime,
    vm: VmId,
    saved: &ExactVm,
    (tables, functions): (&Tables, &Functions),
    deferred: &mut Deferred,
) -> Result<()> {
    let losses = rt
        .enter(vm, |cx| cx.without_limits(|cx| restore_vm(cx, saved, tables, functions, deferred)));
    let losses = losses.map_err(|fault| match fault.kind {
        FaultKind::Memory => Error::limit(fault.message),
        _ => malformed(&fault.message),
    });
    write::accept_losses(rt, losses?)?;
    let (limit, what) = (rt.config.limits.total_memory, "bytes of Lua memory for the whole host");
    match rt.vms.memory() / 4 > limit {
        true => Err(Error::limit(exceeded(limit, what, "max_total_memory"))),
        false => Ok(()),
    }
}

fn restore_host(rt: &mut Runtime, saved: &Exact, is_whole: bool) -> Result<()> {
    let can_count = saved.births < u32::MAX as usize
        && saved.instructions.max(saved.calls_answered) < MAX_COUNTER;
    ensure(can_count, "a counter is out of range")?;
    rt.renew_budgets();
    rt.world.outbox.resume_digest(Digest(saved.digest));
    rt.is_restored = saved.is_restored || !is_whole;
    rt.failed_in = to_live(&saved.failed_in);
    rt.hooks.response.call = saved.calls_answered;
    rt.dispatcher.orphans.extend(&saved.orphans);
    rt.world.owners.departed = to_live(&saved.departed);
    rt.vms.usage.tick.instructions = saved.instructions;
    rt.world.bullets.commanded_births = saved.births;
    for (owner, outputs, payload) in &saved.outputs {
        if let Some(state) = rt.world.owners.get_mut(to_live(owner)) {
            let usage = state.usage(rt.vms.usage.period);
            (usage.outputs, usage.payload) = (*outputs, *payload);
        }
    }
    Ok(())
}

pub(super) fn check_vm(saved: &ExactVm, data: &SaveData) -> Result<()> {
    ensure(saved.last_task < MAX_COUNTER, "a counter is out of range")?;
    let are_free = saved.subscriptions.iter().all(|&(id, _)| id <= data.last_subscription);
    ensure(are_free, "a subscription's id is taken")?;
    let mut fault_times = saved.entities.iter().filter_map(|script| script.suspended_at);
    ensure(
        fault_times.all(|time| (0.0..=data.clock.now).contains(&time)),
        "a fault is out of range",
    )
}

/// Whether an owner's code can run in the selected VM.
fn is_local(rt: &Runtime, owner: Owner) -> bool {
    owner.entity().is_none_or(|id| rt.local_slot(id).is_some())
}

fn restore_vm(
    cx: &mut Cx<'_>,
    saved: &ExactVm,
    tables: &Tables,
    functions: &Functions,
    deferred: &mut Deferred,
) -> Result<Losses, Raise> {
    let (items, losses) = rebuild(cx, &saved.heap, functions)?;
    let root = |&item| cx.scope(|cx| Cell::new(Some(cx.create_ref(items.value(cx, item)))));
    let roots = &Roots { loaded: saved.heap.roots.iter().map(root).collect(), ..Roots::default() };
    items.release(cx);

    let files = LoadedFiles::from_parts(
        Vec::load(&saved.files, roots),
        saved.exported.clone(),
        to_live(&saved.data),
    );
    let (vm, rt) = (cx.rt.vm_id(), &mut *cx.rt);
    rt.vm.files = files.ok_or("a file is still loading")?;
    for file in rt.vm.files.iter().filter(|file| !file.is_forgotten()) {
        rt.spellings.first(&rt.config.files, &file.path);
    }
    rt.update_order.gained_update.extend(saved.has_gained_update.then_some(vm));
    rt.vm.components.services = Convert::load(&saved.services, roots);
    for entity in &saved.entities {
        cx.scope(|cx| restore_entity(cx, entity, roots, tables))?;
    }

    let tasks = Tasks::from_parts(
        Vec::load(&saved.tasks, roots),
        to_live(&saved.task_owners),
        saved.last_task,
    );
    let tasks = tasks.ok_or("a task's id is taken")?;
    Raise::unless(
        tasks.by_owner.keys().all(|&owner| is_local(cx.rt, owner)),
        "a task has no owner",
    )?;
    let can_wait = |wait: &Wait| match wait {
        Wait::MoveTo(moving) => moving.is_sound(),
        Wait::Clear(clear) => clear.deadline >= 0.0,
        _ => true,
    };
    Raise::unless(
        tasks.all.values().all(|task| can_wait(&task.wait)),
        "a movement is out of range",
    )?;
    let states = || tasks.by_owner.values().map(|owned| &owned.phase);
    let specs = cx
        .rt
        .vm
        .files
        .iter()
        .flat_map(|file| &file.phases)
        .chain(states().filter_map(|it| Some(&it.current.as_ref()?.spec)));
    let mut healths = specs
        .filter_map(|spec| spec.health)
        .chain(states().filter_map(|it| it.own_vitals).flatten());
    Raise::unless(healths.all(is_health), "a phase's health is out of range")?;
    cx.rt.vm.tasks = tasks;

    for (id, subscription) in &saved.subscriptions {
        cx.scope(|cx| restore_subscription(cx, *id, Subscription::load(subscription, roots)))?;
    }
    let event = |(place, name, values): &(_, _, _)| {
        (*place, (vm, to_live(name), Convert::load(values, roots)))
    };
    deferred.extend(saved.deferred.iter().map(event));
    Ok(losses)
}

fn restore_entity(
    cx: &mut Cx<'_>,
    saved: &ExactScript,
    roots: &Roots,
    tables: &Tables,
) -> Result<(), Raise> {
    let id: EntityId = to_live(&saved.id);
    let [table, params] = [&saved.table, &saved.params].map(|root| {
        let held = RegistryRef::load(root, roots);
        (cx.load(&held), cx.release(held)).0
    });
    let table = table.table().filter(|&table| entity_table::id(cx, table) == Some(id));
    let (record, table) =
        cx.rt.world.entities.slot(id).zip(table).ok_or("an entity has no table")?;
    Raise::unless(
        saved.script.is_none_or(|file| file < cx.rt.vm.files.len()),
        "an entity has no script",
    )?;

    let slot = scripted::add(cx, record, table, params, saved.script);
    let entity = &mut cx.rt.vm.entities[slot];
    (entity.suspended_at, entity.tasks_due) = (saved.suspended_at, saved.tasks_due);
    scripted::restore_mirror(cx, slot, to_live(&saved.mirror));
    scripted::update_wake(cx.rt, slot);

    let [components, observers] =
        [&saved.components, &saved.observers].map(|parts| Vec::load(parts, roots));
    let [component_data, entity_data] = tables.load(&saved.definition);
    let parts = Attachments { components, observers, component_data, entity_data };
    if !parts.is_empty() {
        cx.rt.vm.components.attachments.insert(id, parts);
    }
    Ok(())
}

fn restore_subscription(
    cx: &mut Cx<'_>,
    id: u64,
    mut subscription: Subscription,
) -> Result<(), Raise> {
    Raise::unless(cx.rt.dispatcher.vm_of(id).is_none(), "a subscription's id is taken")?;
    Raise::unless(is_local(cx.rt, subscription.owner), "a subscription has no owner")?;
    match &mut subscription.trigger {
        Trigger::Event { sender: Sender::Object(address), .. } => {
            *address = cx.address(cx.load(subscription.kept.as_ref()));
        }
        Trigger::Timer { due, every, .. } => {
            Raise::unless(
                is_sound_timer(*due, *every, cx.rt.world.clock.now),
                "a timer is out of range",
            )?;
        }
        _ => {}
    }
    let has_failed = subscription.failed;
    component::insert_subscription(cx.rt, id, subscription);
    has_failed.then(|| cx.rt.vm.subscriptions.disable(id));
    Ok(())
}
