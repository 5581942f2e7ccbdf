//! `fork` and the waits.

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
    fn fork(cx, body: Function, args: Rest) -> "Task" {
        let owner = cx.rt.world.accounts.current;
        if matches!(owner, Owner::File(_) | Owner::Host) {
            fail!("a task needs an entity or a service to belong to; fork in `on_spawn`, or declare a `phase`");
        }
        let parent = cx.rt.vm.tasks.running;
        let parent_time = parent.map(|id| cx.rt.vm.tasks.all.get(&id).map(|task| task.time));
        let is_orphan = owner.entity().is_some_and(|id| cx.rt.actor(id).is_none());
        if is_orphan || parent_time == Some(None) {
            // What it would belong to has ended already.
            return cx.carry_on(cx.new_object(&TASK, [0; 2]));
        }
        let id = cx.add_task(body, parent, parent_time.flatten().unwrap_or(cx.rt.world.clock.now))?;
        cx.resume_task(id, args.0)?;
        cx.carry_on(cx.new_object(&TASK, [id, 0]))
    }

    /// Pauses the task. What a wait overshoots is taken off the next, so a loop keeps its cadence
    /// at any frame rate. `wait(0)` pauses for one tick.
    fn wait(cx, seconds: f64) {
        let (clock, started) = (cx.rt.world.clock, cx.task_time()?);
        match seconds > 0.0 {
            true => cx.pause(Wait::Time, Some((started + seconds).max(started.next_up()))),
            false => cx.pause(Wait::Tick(clock.ticks + 1), Some(clock.next_tick())),
        }
    }

    /// Pauses the task for a number of ticks, or for one.
    fn wait_ticks(cx, count: Option<usize>) {
        cx.task_time()?;
        let clock = cx.rt.world.clock;
        match count.unwrap_or(1) {
            0 => Ok(Returned::NOTHING),
            count => cx.pause(Wait::Tick(clock.ticks.saturating_add(count as u64)), Some(clock.next_tick())),
        }
    }

    /// Pauses the task until `condition()` gives anything but false or nil, and gives that. It is
    /// asked now, and then once a tick.
    fn wait_until(cx, condition: Function) -> "any" {
        cx.task_time()?;
        match cx.eval(condition, ())? {
            result if result.is_truthy() => cx.carry_on(result),
            _ => cx.pause_for_ticks(|cx| Wait::Condition(cx.hold(condition))),
        }
    }

    /// Pauses the task until the entity gets a message of this name.
    fn wait_for_message(cx, name: Name) -> "any data; EntityHandle? sender" {
        cx.task_time()?;
        cx.pause(Wait::Message(name), None)
    }
}

declare! {
    pub(crate) static METHODS;

    /// Ends the task and all that it has forked. A task that cancels itself stops there.
    fn cancel(cx, this: TaskRef) {
        cx.end_task(this.0);
        cx.carry_on(())
    }

    /// Pauses the calling task until this one has ended.
    fn join(cx, this: TaskRef) {
        if !cx.rt.vm.tasks.all.contains_key(&this.0) {
            return Ok(Returned::NOTHING);
        }
        cx.task_time()?;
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
        cx.pause(Wait::Join, None)
    }

    /// Whether the task has returned, failed or been cancelled.
    fn is_done(cx, this: TaskRef) -> "boolean" {
        cx.give(!cx.rt.vm.tasks.all.contains_key(&this.0))
    }
}

impl Cx<'_> {
    /// The time that the calling task has reached, or the error for a caller that cannot wait.
    pub(super) fn task_time(&self) -> Result<f64, Raise> {
        let Some(id) = self.rt.vm.tasks.running else {
            fail!("only a task can wait; wrap the code in `fork(function() ... end)`");
        };
        if !(self.is_in_task() && self.is_yieldable(None)) {
            fail!("cannot wait inside a coroutine, a listener or a library's callback; use `fork`");
        }
        Ok(self.rt.vm.tasks.all.get(&id).map_or(self.rt.world.clock.now, |task| task.time))
    }

    /// Suspends the calling task, to be looked at again when `due`. One that has ended stays so.
    fn pause(&mut self, wait: Wait, due: Option<f64>) -> Outcome {
        let tasks = &mut self.rt.vm.tasks;
        if let Some((id, task)) = tasks.running.and_then(|id| Some((id, tasks.all.get_mut(&id)?))) {
            let owner = task.owner;
            if let (Wait::Message(name), Some(crew)) = (&wait, tasks.crews.get_mut(&owner)) {
                crew.awaiting.insert((name.clone(), id));
            }
            task.wait = wait;
            if let Some(due) = due {
                tasks.enqueue(id, due);
                self.rt.reschedule(owner);
            }
        }
        self.suspend(())
    }

    /// The same for a wait that is looked at in every tick, and that holds something meanwhile.
    pub(super) fn pause_for_ticks(&mut self, wait: impl FnOnce(&mut Self) -> Wait) -> Outcome {
        if self.has_been_cancelled() {
            return self.suspend(());
        }
        let wait = wait(self);
        self.pause(wait, Some(self.rt.world.clock.next_tick()))
    }

    pub(super) fn has_been_cancelled(&self) -> bool {
        self.rt.vm.tasks.running.is_some_and(|id| !self.rt.vm.tasks.all.contains_key(&id))
    }

    /// Returns from a function that may have ended the calling task, which then goes no further.
    pub fn carry_on(&self, results: impl Values) -> Outcome {
        match self.has_been_cancelled() && self.is_in_task() && self.is_yieldable(None) {
            true => self.suspend(()),
            false => self.give(results),
        }
    }
}
