//! `fork` and the waits.

use super::run;
use super::table::Wait;
use crate::Name;
use crate::scripting::bind::declare::methods;
use crate::scripting::bind::{Rest, declare, object_param};
use crate::scripting::runtime::Cx;
use crate::vm::{Class, Function, Outcome, Raise, Returned, Values, fail};
use crate::world::Owner;

/// A task's handle. Its payload is the task's id, which is 0 in one that comes from a save.
pub(crate) static TASK: Class = Class::new("Task", methods!(METHODS));

object_param!(TaskRef: "Task", "a task", TASK);

declare! {
    pub(super) static FUNCTIONS;

    /// Starts `body(...)` as a task, and runs it up to its first wait. It ends with the task that
    /// forked it; one forked in a callback ends with the entity.
    @step
    fn fork(cx, body: Function, args: Rest) -> "Task" {
        let owner = cx.rt.world.owners.current;
        if matches!(owner, Owner::File(_) | Owner::Host) {
            fail!("a task needs an entity or a service to belong to; fork in `on_spawn`, or declare a `phase`");
        }
        let parent = cx.rt.vm.tasks.running;
        let parent_time = parent.map(|id| cx.rt.vm.tasks.all.get(&id).map(|task| task.time));
        let is_orphan = owner.entity().is_some_and(|id| cx.rt.scripted(id).is_none());
        if is_orphan || parent_time == Some(None) {
            // What it would belong to has ended already.
            return return_unless_cancelled(cx, cx.new_object(&TASK, [0; 2]));
        }
        let id = run::add_task(cx, body, parent, parent_time.flatten().unwrap_or(cx.rt.world.clock.now))?;
        run::resume_task(cx, id, args.0)?;
        return_unless_cancelled(cx, cx.new_object(&TASK, [id, 0]))
    }

    /// Pauses the task. What a wait overshoots is taken off the next, so a loop keeps its cadence
    /// at any frame rate. `wait(0)` pauses for one tick.
    @step
    fn wait(cx, seconds: f64) {
        let (clock, started) = (cx.rt.world.clock, task_time(cx)?);
        match seconds > 0.0 {
            true => pause(cx, Wait::Time, Some((started + seconds).max(started.next_up()))),
            false => pause(cx, Wait::Tick(clock.ticks + 1), Some(clock.next_tick())),
        }
    }

    /// Pauses the task for a number of ticks, or for one.
    @step
    fn wait_ticks(cx, count: Option<usize>) {
        task_time(cx)?;
        let clock = cx.rt.world.clock;
        match count.unwrap_or(1) {
            0 => Ok(Returned::NOTHING),
            count => pause(cx, Wait::Tick(clock.ticks.saturating_add(count as u64)), Some(clock.next_tick())),
        }
    }

    /// Pauses the task until `condition()` gives anything but false or nil, and gives that. It is
    /// asked now, and then once a tick.
    @step
    fn wait_until(cx, condition: Function) -> "any" {
        task_time(cx)?;
        match cx.eval(condition, ())? {
            result if result.is_truthy() => return_unless_cancelled(cx, result),
            _ => pause_for_ticks(cx, |cx| Wait::Condition(cx.create_ref(condition))),
        }
    }

    /// Pauses the task until the entity gets a message of this name.
    fn wait_for_message(cx, name: Name) -> "any data; EntityHandle? sender" {
        task_time(cx)?;
        pause(cx, Wait::Message(name), None)
    }
}

declare! {
    pub(crate) static METHODS;

    /// Ends the task and all that it has forked. A task that cancels itself stops there.
    fn cancel(cx, this: TaskRef) {
        run::cancel_task(cx, this.0);
        return_unless_cancelled(cx, ())
    }

    /// Pauses the calling task until this one has ended.
    @step
    fn join(cx, this: TaskRef) {
        if !cx.rt.vm.tasks.all.contains_key(&this.0) {
            return Ok(Returned::NOTHING);
        }
        task_time(cx)?;
        let tasks = &mut cx.rt.vm.tasks;
        let Some(joiner) = tasks.running.filter(|&running| running != this.0) else {
            fail!("a task cannot wait for itself");
        };
        if let Some(mut task) = tasks.all.remove(&this.0) {
            // Joiners that were cancelled would pile up on a task that never ends.
            if task.joiners.len() == task.joiners.capacity() {
                task.joiners.retain(|id| tasks.all.contains_key(id));
            }
            task.joiners.push(joiner);
            tasks.all.insert(this.0, task);
        }
        pause(cx, Wait::Join, None)
    }

    /// Whether the task has returned, failed or been cancelled.
    fn is_done(cx, this: TaskRef) -> "boolean" {
        cx.give(!cx.rt.vm.tasks.all.contains_key(&this.0))
    }
}

/// The time that the calling task has reached, or the error for a caller that cannot wait.
pub(super) fn task_time(cx: &Cx<'_>) -> Result<f64, Raise> {
    let Some(id) = cx.rt.vm.tasks.running else {
        fail!("only a task can wait; wrap the code in `fork(function() ... end)`");
    };
    if !(cx.is_in_task() && cx.is_yieldable(None)) {
        fail!("cannot wait inside a coroutine, a listener or a library's callback; use `fork`");
    }
    Ok(cx.rt.vm.tasks.all.get(&id).map_or(cx.rt.world.clock.now, |task| task.time))
}

/// Suspends the calling task, to be polled at the time `due`. A cancelled task never resumes.
fn pause(cx: &mut Cx<'_>, wait: Wait, due: Option<f64>) -> Outcome {
    let tasks = &mut cx.rt.vm.tasks;
    if let Some((id, task)) = tasks.running.and_then(|id| Some((id, tasks.all.get_mut(&id)?))) {
        let owner = task.owner;
        if let (Wait::Message(name), Some(owned)) = (&wait, tasks.by_owner.get_mut(&owner)) {
            owned.awaiting.insert((name.clone(), id));
        }
        task.wait = wait;
        if let Some(due) = due {
            tasks.enqueue(id, due);
            run::reschedule(cx.rt, owner);
        }
    }
    cx.suspend(())
}

/// Suspends the calling task on a wait that is polled every tick. `wait` is not called for a
/// cancelled task, since nothing would release the references that it creates.
pub(super) fn pause_for_ticks(cx: &mut Cx<'_>, wait: impl FnOnce(&mut Cx<'_>) -> Wait) -> Outcome {
    if has_been_cancelled(cx) {
        return cx.suspend(());
    }
    let wait = wait(cx);
    pause(cx, wait, Some(cx.rt.world.clock.next_tick()))
}

pub(super) fn has_been_cancelled(cx: &Cx<'_>) -> bool {
    cx.rt.vm.tasks.running.is_some_and(|id| !cx.rt.vm.tasks.all.contains_key(&id))
}

/// Returns from a function that may have ended the calling task, which then goes no further.
pub(crate) fn return_unless_cancelled(cx: &Cx<'_>, results: impl Values) -> Outcome {
    match has_been_cancelled(cx) && cx.is_in_task() && cx.is_yieldable(None) {
        true => cx.suspend(()),
        false => cx.give(results),
    }
}

pub(crate) fn pause_until(cx: &mut Cx<'_>, due: f64) -> Outcome {
    task_time(cx)?;
    pause(cx, Wait::Time, Some(due))
}
