//! Starts, resumes and ends tasks.

use std::collections::BTreeSet;
use std::mem;
use std::ops::Bound;

use super::phase;
use super::table::{Task, TaskId, Wait};
use crate::scripting::bind::{handle, json, scripted};
use crate::scripting::component::WORLD;
use crate::scripting::runtime::{Cx, Runtime, VmState};
use crate::scripting::{callback, stage};
use crate::types::limits::exceeded_by_loop;
use crate::vm::{Function, Outcome, Raise, Resumed, Value, Values, fail};
use crate::world::{Message, Owner};
use crate::{EntityId, FaultKind};

/// How many tasks may be starting inside each other, each waiting for its `fork` to return.
const MAX_DEPTH: u32 = 64;

/// Makes sure that an entity is woken when its tasks or its phase are next due.
pub(super) fn reschedule(rt: &mut Runtime, owner: Owner) {
    if let Some(slot) = owner.entity().and_then(|id| rt.local_slot(id)) {
        rt.vm.entities[slot].tasks_due = rt.vm.tasks.next_wake(owner);
        scripted::update_wake(rt, slot);
    }
}

/// Runs the due tasks of owners that are not entities.
pub(crate) fn run_service_tasks(rt: &mut Runtime) {
    let Some(world) = rt.vms.group(WORLD) else { return };
    let mut after = Bound::Unbounded;
    while let Some(VmState { tasks, .. }) = rt.vm_state(world)
        && let Some(&owner) = tasks.services.range((after, Bound::Unbounded)).next()
    {
        if tasks.next_wake(owner) <= rt.world.clock.due_by() {
            rt.enter(world, |cx| {
                callback::run_as(cx, owner, "a task", |cx| run_due_tasks(cx, owner))
                    .unwrap_or_else(|fault| callback::report(cx, fault))
            });
        }
        after = Bound::Excluded(owner);
    }
}

/// Adds a task for the current owner. It has not run yet.
pub(super) fn add_task(
    cx: &mut Cx<'_>,
    body: Function,
    parent: Option<TaskId>,
    time: f64,
) -> Result<TaskId, Raise> {
    let owner = cx.rt.world.owners.current;
    if cx.rt.vm.tasks.depth >= MAX_DEPTH {
        fail!("tasks are nested {MAX_DEPTH} deep, each forking the next before it waits");
    }
    check_task_quota(cx, owner)?;
    let thread = cx.scope(|cx| cx.new_thread(body).map(|thread| cx.create_ref(thread)))?;
    let tasks = &mut cx.rt.vm.tasks;
    tasks.last_id += 1;
    let id = tasks.last_id;
    let in_phase = parent.and_then(|parent| tasks.all.get_mut(&parent)).is_some_and(|parent| {
        parent.children.insert(id);
        parent.in_phase
    });
    let (children, joiners, wait) = (BTreeSet::new(), Vec::new(), Wait::Running);
    let task =
        Task { owner, parent, children, joiners, in_phase, thread, forked_at: time, time, wait };
    tasks.all.insert(id, task);
    tasks.owned_by(owner).members.insert(id);
    Ok(id)
}

/// Starts a task that no other has forked, and runs it up to its first wait.
pub(crate) fn start_task(cx: &mut Cx<'_>, body: Function, args: impl Values) -> Result<(), Raise> {
    let id = add_task(cx, body, None, cx.rt.world.clock.now)?;
    resume_task(cx, id, args)
}

/// Returns from a native function, in a task that goes no further.
pub(crate) fn end_running_task(cx: &mut Cx<'_>) -> Outcome {
    cx.rt.vm.tasks.running.into_iter().for_each(|id| cancel_task(cx, id));
    super::return_unless_cancelled(cx, ())
}

pub(crate) fn check_task_quota(cx: &Cx<'_>, owner: Owner) -> Result<(), Raise> {
    let limit = cx.rt.config.limits.tasks;
    if cx.rt.vm.tasks.count(owner) + cx.rt.vm.subscriptions.count(owner) >= limit {
        let refusal = exceeded_by_loop(limit, "live tasks, timers and listeners", "max_tasks");
        return Err(cx.kill(FaultKind::Quota, refusal));
    }
    Ok(())
}

/// Runs a task up to its next wait. A task that fails ends, and its failure is the caller's.
pub(super) fn resume_task(cx: &mut Cx<'_>, id: TaskId, values: impl Values) -> Result<(), Raise> {
    let Some(task) = cx.rt.vm.tasks.all.get(&id) else { return Ok(()) };
    let (owner, in_phase, mark) = (task.owner, task.in_phase, cx.mark());
    let Value::Thread(thread) = cx.load(&task.thread) else { return Ok(()) };
    let outer = cx.rt.vm.tasks.running.replace(id);
    cx.rt.vm.tasks.depth += 1;
    let result = cx.resume(thread, values, true);
    cx.rt.vm.tasks.depth -= 1;
    cx.rt.vm.tasks.running = outer;
    cx.cut(mark);

    match result {
        Ok(Resumed::Yielded(_)) => Ok(()),
        Ok(Resumed::Finished(_)) => {
            note_stage_tasks_end(cx.rt, id, true);
            end_task(cx, id);
            Ok(())
        }
        Err(raise) => {
            phase::note_task_failure(cx, owner, in_phase, outer.is_none());
            end_task(cx, id);
            Err(raise)
        }
    }
}

/// Tells a stage that a task has ended with all that it has forked, and not by a fault.
fn note_stage_tasks_end(rt: &mut Runtime, id: TaskId, has_returned: bool) {
    let mut ended = Vec::from_iter(rt.vm.stage.map(|_| id));
    while let Some(task) = ended.pop() {
        stage::note_end(rt, task, has_returned && task == id);
        ended.extend(rt.vm.tasks.all.get(&task).into_iter().flat_map(|task| &task.children));
    }
}

pub(super) fn cancel_task(cx: &mut Cx<'_>, id: TaskId) {
    note_stage_tasks_end(cx.rt, id, false);
    end_task(cx, id);
}

/// Ends a task with all that it has forked. One that is running stops at its next chance.
pub(super) fn end_task(cx: &mut Cx<'_>, id: TaskId) {
    let mut time = None;
    let (mut next, mut doomed) = (Some(id), Vec::new());
    while let Some(id) = next.take().or_else(|| doomed.pop()) {
        let tasks = &mut cx.rt.vm.tasks;
        let Some(task) = tasks.all.remove(&id) else { continue };
        let is_running = matches!(task.wait, Wait::Running);
        let time = *time.get_or_insert(if is_running { task.time } else { cx.rt.world.clock.now });
        if let Some(parent) = task.parent.and_then(|parent| tasks.all.get_mut(&parent)) {
            parent.children.remove(&id);
        }
        if let Some(owned) = tasks.by_owner.get_mut(&task.owner) {
            owned.members.remove(&id);
            if let Wait::Message(name) = &task.wait {
                owned.awaiting.remove(&(name.clone(), id));
            }
            owned.phase.note_end_of(id, time);
        }
        doomed.extend(task.children);
        for joiner in task.joiners {
            wake_joiner(cx, joiner, time);
        }
        abandon(cx, task.wait);
        cx.release(task.thread);
        reschedule(cx.rt, task.owner);
    }
}

fn wake_joiner(cx: &mut Cx<'_>, id: TaskId, time: f64) {
    if let Some(joiner) = cx.rt.vm.tasks.all.get_mut(&id) {
        joiner.wait = Wait::Time;
        let (owner, due) = (joiner.owner, joiner.time.max(time));
        cx.rt.vm.tasks.enqueue(id, due);
        reschedule(cx.rt, owner);
    }
}

/// Releases what a finished or cancelled wait holds, and stops the entity that it was moving.
fn abandon(cx: &mut Cx<'_>, wait: Wait) {
    match wait {
        Wait::Condition(condition) => cx.release(condition),
        Wait::MoveTo(moving) => moving.stop(cx),
        Wait::Tween(tween) => tween.release(cx),
        Wait::Running
        | Wait::Time
        | Wait::Tick(_)
        | Wait::Message(_)
        | Wait::Join
        | Wait::Clear(_) => {}
    }
}

/// Ends every task of an owner that is going away.
pub(crate) fn cancel_all(cx: &mut Cx<'_>, owner: Owner) {
    if let Some(owned) = cx.rt.vm.tasks.by_owner.remove(&owner) {
        cx.rt.vm.tasks.services.remove(&owner);
        owned.members.into_iter().for_each(|id| end_task(cx, id));
    }
}

/// Runs `body`. If it forks, the tasks that the entity's callbacks forked before it end.
pub(crate) fn replacing_tasks(cx: &mut Cx<'_>, id: EntityId, body: impl FnOnce(&mut Cx<'_>)) {
    let last_id = cx.rt.vm.tasks.last_id;
    body(cx);
    let tasks = &cx.rt.vm.tasks;
    let members =
        tasks.by_owner.get(&Owner::Entity(id)).into_iter().flat_map(|owned| &owned.members);
    let (old, new): (Vec<TaskId>, Vec<TaskId>) =
        members.filter(|id| !tasks.all[id].in_phase).partition(|&&id| id <= last_id);
    if !new.is_empty() {
        old.into_iter().for_each(|id| end_task(cx, id));
    }
}

/// Runs the current owner's due tasks, earliest first, and moves its phases on.
pub(crate) fn run_due_tasks(cx: &mut Cx<'_>, owner: Owner) -> Result<(), Raise> {
    let due_by = cx.rt.world.clock.due_by();
    let is_active = |rt: &Runtime, id| rt.world.entities.get(id).is_some_and(|it| it.is_active());
    while owner.entity().is_none_or(|id| is_active(cx.rt, id)) {
        // What was due before the phase's time ran out still belongs to that phase.
        let deadline = phase::advance_phases(cx, owner)?;
        match cx.rt.vm.tasks.pop_due(owner, due_by.min(deadline.next_down())) {
            Some((id, due)) => cx.scope(|cx| poll_task(cx, id, due))?,
            None if deadline <= due_by => phase::time_out_phase(cx, owner),
            None => break,
        }
    }
    reschedule(cx.rt, owner);
    Ok(())
}

/// Resumes a due task if its wait is over, or else queues it for the next tick.
fn poll_task(cx: &mut Cx<'_>, id: TaskId, due: f64) -> Result<(), Raise> {
    let clock = cx.rt.world.clock;
    let Some(task) = cx.rt.vm.tasks.all.get_mut(&id) else { return Ok(()) };
    let (mut wait, started) = (mem::replace(&mut task.wait, Wait::Running), task.time);
    let mut result = None;
    let ended_at = cx.charge(1).and_then(|()| match &mut wait {
        Wait::Tick(tick) => Ok((clock.ticks >= *tick).then_some(clock.now)),
        Wait::Condition(condition) => {
            result = Some(cx.eval(&*condition, ())?);
            Ok(result.is_some_and(Value::is_truthy).then_some(clock.now))
        }
        Wait::MoveTo(moving) => {
            let ended_at = moving.advance(cx);
            result = Some(Value::Bool(moving.is_there));
            // A long tick and then a short one can put its end before its start.
            ended_at.map(|time| time.map(|time| time.max(started)))
        }
        Wait::Tween(tween) => tween.advance(cx, started),
        Wait::Clear(clear) => {
            let is_over = clear.is_over(&cx.rt.world);
            result = Some(Value::Bool(is_over));
            Ok(is_over
                .then_some(clock.now)
                .or((clear.deadline <= clock.due_by()).then_some(clear.deadline)))
        }
        _ => Ok(Some(due)),
    });

    match (cx.rt.vm.tasks.all.get_mut(&id), ended_at) {
        (Some(task), Ok(None)) => {
            task.wait = wait;
            cx.rt.vm.tasks.enqueue(id, clock.next_tick());
            Ok(())
        }
        (Some(task), Ok(Some(time))) => {
            task.time = time;
            let result = stage::note_wait_over(cx.rt, id, due, result);
            abandon(cx, wait);
            resume_task(cx, id, result.as_slice())
        }
        (task, outcome) => {
            if let Some(&mut Task { owner, in_phase, .. }) = task {
                phase::note_task_failure(cx, owner, in_phase, true);
            }
            abandon(cx, wait);
            end_task(cx, id);
            outcome.map(drop)
        }
    }
}

/// Resumes the tasks that wait for this message, at once, so that none misses the next.
pub(crate) fn wake_for_message(cx: &mut Cx<'_>, message: &Message) {
    let (owner, name) = (Owner::Entity(message.to), &message.name);
    let is_running = cx.rt.scripted(message.to).is_some_and(|scripted| !scripted.is_suspended());
    let owned = cx.rt.vm.tasks.by_owner.get(&owner).filter(|_| is_running);
    let range = (name.clone(), 0)..=(name.clone(), TaskId::MAX);
    let waiting = owned.into_iter().flat_map(|owned| owned.awaiting.range(range.clone()));
    let waiting: Vec<_> = waiting.cloned().collect();
    if waiting.is_empty() {
        return;
    }
    let result = callback::run_as(cx, owner, "a task", |cx| {
        waiting.into_iter().try_for_each(|waiter| {
            let id = waiter.1;
            cx.charge(1)?;
            cx.scope(|cx| {
                let data = json::message_to_lua(cx, message)?;
                // The wait is cleared last, so that a kill above leaves the task waiting.
                let tasks = &mut cx.rt.vm.tasks;
                let owned = tasks.by_owner.get_mut(&owner);
                if let Some((task, owned)) = tasks.all.get_mut(&id).zip(owned) {
                    (task.wait, task.time) = (Wait::Running, cx.rt.world.clock.now);
                    owned.awaiting.remove(&waiter);
                }
                resume_task(cx, id, (data, message.from.map(|from| handle::entity(cx, from))))
            })
        })
    });
    if let Err(fault) = result {
        callback::suspend_script(cx, message.to, fault);
    }
}

/// Lets a suspended script run again. Its tasks take up where they stopped.
pub(crate) fn revive(cx: &mut Cx<'_>, id: EntityId) {
    let Some(slot) = cx.rt.local_slot(id) else { return };
    if let Some(since) = cx.rt.vm.entities[slot].suspended_at.take() {
        cx.rt.world.faults.remove(&id);
        cx.rt.vm.tasks.postpone(Owner::Entity(id), cx.rt.world.clock.now - since);
        reschedule(cx.rt, Owner::Entity(id));
    }
    callback::update_schedule(cx, slot);
}
