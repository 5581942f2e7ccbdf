//! Starts, resumes and ends tasks.

use std::collections::BTreeSet;
use std::mem;
use std::ops::Bound;

use super::table::{Task, TaskId, Wait};
use crate::scripting::bind::{handle, json};
use crate::scripting::component::WORLD;
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::{Runtime, VmState};
use crate::types::limits::exceeded_by_loop;
use crate::vm::{Function, Raise, Resumed, Value, Values, fail};
use crate::world::{Message, Owner};
use crate::{EntityId, FaultKind};

/// How many tasks may be starting inside each other, each waiting for its `fork` to return.
const MAX_DEPTH: u32 = 64;

impl Runtime {
    /// Makes sure that an entity gets a turn when its tasks or its phase next need one.
    pub(super) fn reschedule(&mut self, owner: Owner) {
        if let Some(slot) = owner.entity().and_then(|id| self.local_actor(id)) {
            self.vm.entities[slot].tasks_due = self.vm.tasks.next_wake(owner);
            self.update_wake(slot);
        }
    }

    /// Runs the due tasks of owners that are not entities.
    pub fn run_service_tasks(&mut self) {
        let Some(world) = self.realms.group(WORLD) else { return };
        let mut after = Bound::Unbounded;
        while let Some(VmState { tasks, .. }) = self.vm_state(world)
            && let Some(&owner) = tasks.services.range((after, Bound::Unbounded)).next()
        {
            if tasks.next_wake(owner) <= self.world.clock.horizon() {
                self.enter(world, |cx| {
                    cx.run_as(owner, "a task", |cx| cx.run_due_tasks(owner))
                        .unwrap_or_else(|fault| cx.report(fault))
                });
            }
            after = Bound::Excluded(owner);
        }
    }
}

impl Cx<'_> {
    /// Adds a task for the current owner. It has not run yet.
    pub(super) fn add_task(
        &mut self,
        body: Function,
        parent: Option<TaskId>,
        time: f64,
    ) -> Result<TaskId, Raise> {
        let owner = self.rt.world.accounts.current;
        if self.rt.vm.tasks.depth >= MAX_DEPTH {
            fail!("tasks are nested {MAX_DEPTH} deep, each forking the next before it waits");
        }
        self.check_task_quota(owner)?;
        let thread = self.scope(|cx| cx.new_thread(body).map(|thread| cx.hold(thread)))?;
        let tasks = &mut self.rt.vm.tasks;
        tasks.last_id += 1;
        let id = tasks.last_id;
        let in_phase = parent.and_then(|parent| tasks.all.get_mut(&parent)).is_some_and(|parent| {
            parent.children.insert(id);
            parent.in_phase
        });
        let (children, joiners) = (BTreeSet::new(), Vec::new());
        tasks.all.insert(
            id,
            Task {
                owner,
                parent,
                children,
                joiners,
                in_phase,
                thread,
                forked_at: time,
                time,
                wait: Wait::Running,
            },
        );
        tasks.crew(owner).members.insert(id);
        Ok(id)
    }

    pub fn check_task_quota(&self, owner: Owner) -> Result<(), Raise> {
        let limit = self.rt.config.limits.tasks;
        if self.rt.vm.tasks.count(owner) + self.rt.vm.subscriptions.count(owner) >= limit {
            let refusal = exceeded_by_loop(limit, "live tasks, timers and listeners", "max_tasks");
            return Err(self.kill(FaultKind::Quota, refusal));
        }
        Ok(())
    }

    /// Runs a task up to its next wait. A task that fails ends, and its failure is the caller's.
    pub(super) fn resume_task(&mut self, id: TaskId, values: impl Values) -> Result<(), Raise> {
        let Some(task) = self.rt.vm.tasks.all.get(&id) else {
            return Ok(());
        };
        let (owner, in_phase, mark) = (task.owner, task.in_phase, self.mark());
        let Value::Thread(thread) = self.load(&task.thread) else {
            return Ok(());
        };
        let outer = self.rt.vm.tasks.running.replace(id);
        self.rt.vm.tasks.depth += 1;
        let result = self.resume(thread, values, true);
        self.rt.vm.tasks.depth -= 1;
        self.rt.vm.tasks.running = outer;
        self.cut(mark);

        match result {
            Ok(Resumed::Yielded(_)) => Ok(()),
            Ok(Resumed::Finished(_)) => {
                self.end_task(id);
                Ok(())
            }
            Err(raise) => {
                self.note_task_failure(owner, in_phase, outer.is_none());
                self.end_task(id);
                Err(raise)
            }
        }
    }

    /// Ends a task with all that it has forked. One that is running stops at its next chance.
    pub(super) fn end_task(&mut self, id: TaskId) {
        let mut time = None;
        let (mut next, mut doomed) = (Some(id), Vec::new());
        while let Some(id) = next.take().or_else(|| doomed.pop()) {
            let tasks = &mut self.rt.vm.tasks;
            let Some(task) = tasks.all.remove(&id) else {
                continue;
            };
            let is_running = matches!(task.wait, Wait::Running);
            let time =
                *time.get_or_insert(if is_running { task.time } else { self.rt.world.clock.now });
            if let Some(parent) = task.parent.and_then(|parent| tasks.all.get_mut(&parent)) {
                parent.children.remove(&id);
            }
            if let Some(crew) = tasks.crews.get_mut(&task.owner) {
                crew.members.remove(&id);
                if let Wait::Message(name) = &task.wait {
                    crew.awaiting.remove(&(name.clone(), id));
                }
                crew.phase.note_end_of(id, time);
            }
            doomed.extend(task.children);
            for joiner in task.joiners {
                self.wake_joiner(joiner, time);
            }
            self.abandon(task.wait);
            self.release(task.thread);
            self.rt.reschedule(task.owner);
        }
    }

    fn wake_joiner(&mut self, id: TaskId, time: f64) {
        if let Some(joiner) = self.rt.vm.tasks.all.get_mut(&id) {
            joiner.wait = Wait::Time;
            let (owner, due) = (joiner.owner, joiner.time.max(time));
            self.rt.vm.tasks.enqueue(id, due);
            self.rt.reschedule(owner);
        }
    }

    /// Lets go of a wait that is over or will never be.
    fn abandon(&mut self, wait: Wait) {
        match wait {
            Wait::Condition(condition) => self.release(condition),
            Wait::Glide(glide) => glide.stop(self),
            Wait::Tween(tween) => tween.release(self),
            Wait::Running | Wait::Time | Wait::Tick(_) | Wait::Message(_) | Wait::Join => {}
        }
    }

    /// Ends every task of an owner that is going away.
    pub fn disband(&mut self, owner: Owner) {
        if let Some(crew) = self.rt.vm.tasks.crews.remove(&owner) {
            self.rt.vm.tasks.services.remove(&owner);
            crew.members.into_iter().for_each(|id| self.end_task(id));
        }
    }

    /// Runs `body`. If it forks, the tasks that the entity's callbacks forked before it end.
    pub fn replacing_tasks(&mut self, id: EntityId, body: impl FnOnce(&mut Self)) {
        let last_id = self.rt.vm.tasks.last_id;
        body(self);
        let tasks = &self.rt.vm.tasks;
        let members =
            tasks.crews.get(&Owner::Entity(id)).into_iter().flat_map(|crew| &crew.members);
        let (old, new): (Vec<TaskId>, Vec<TaskId>) =
            members.filter(|id| !tasks.all[id].in_phase).partition(|&&id| id <= last_id);
        if !new.is_empty() {
            old.into_iter().for_each(|id| self.end_task(id));
        }
    }

    /// Runs the current owner's due tasks, earliest first, and moves its phases on.
    pub fn run_due_tasks(&mut self, owner: Owner) -> Result<(), Raise> {
        let horizon = self.rt.world.clock.horizon();
        let is_active = |rt: &Runtime| {
            owner
                .entity()
                .is_none_or(|id| rt.world.entities.get(id).is_some_and(|record| record.is_active()))
        };
        while is_active(self.rt) {
            // What was due before the phase's time ran out still belongs to that phase.
            let deadline = self.advance_phases(owner)?;
            match self.rt.vm.tasks.pop_due(owner, horizon.min(deadline.next_down())) {
                Some((id, due)) => self.scope(|cx| cx.poll(id, due))?,
                None if deadline <= horizon => self.time_out_phase(owner),
                None => break,
            }
        }
        self.rt.reschedule(owner);
        Ok(())
    }

    /// Looks at a task that has come up, and resumes it if its wait is over.
    fn poll(&mut self, id: TaskId, due: f64) -> Result<(), Raise> {
        let clock = self.rt.world.clock;
        let Some(task) = self.rt.vm.tasks.all.get_mut(&id) else {
            return Ok(());
        };
        let (mut wait, started) = (mem::replace(&mut task.wait, Wait::Running), task.time);
        let mut result = None;
        let ended_at = self.charge(1).and_then(|()| match &mut wait {
            Wait::Tick(tick) => Ok((clock.ticks >= *tick).then_some(clock.now)),
            Wait::Condition(condition) => {
                result = Some(self.eval(&*condition, ())?);
                Ok(result.is_some_and(Value::is_truthy).then_some(clock.now))
            }
            Wait::Glide(glide) => {
                let ended_at = glide.advance(self);
                result = Some(Value::Bool(glide.is_there));
                ended_at
            }
            Wait::Tween(tween) => tween.advance(self, started),
            _ => Ok(Some(due)),
        });

        match (self.rt.vm.tasks.all.get_mut(&id), ended_at) {
            (Some(task), Ok(None)) => {
                task.wait = wait;
                self.rt.vm.tasks.enqueue(id, clock.next_tick());
                Ok(())
            }
            (Some(task), Ok(Some(time))) => {
                task.time = time;
                self.abandon(wait);
                self.resume_task(id, result.as_slice())
            }
            (task, outcome) => {
                if let Some(&mut Task { owner, in_phase, .. }) = task {
                    self.note_task_failure(owner, in_phase, true);
                }
                self.abandon(wait);
                self.end_task(id);
                outcome.map(drop)
            }
        }
    }

    /// Resumes the tasks that wait for this message, at once, so that none misses the next.
    pub fn wake_for_message(&mut self, message: &Message) {
        let (owner, name) = (Owner::Entity(message.to), &message.name);
        let is_running = self.rt.actor(message.to).is_some_and(|actor| !actor.is_suspended());
        let crew = self.rt.vm.tasks.crews.get(&owner).filter(|_| is_running);
        let range = (name.clone(), 0)..=(name.clone(), TaskId::MAX);
        let waiting = crew.into_iter().flat_map(|crew| crew.awaiting.range(range.clone()));
        let waiting: Vec<_> = waiting.cloned().collect();
        if waiting.is_empty() {
            return;
        }
        let result = self.run_as(owner, "a task", |cx| {
            waiting.into_iter().try_for_each(|waiter| {
                let id = waiter.1;
                cx.charge(1)?;
                cx.scope(|cx| {
                    let data = json::message_to_lua(cx, message)?;
                    // Only now, so that a task which a kill has kept from running still waits.
                    let tasks = &mut cx.rt.vm.tasks;
                    if let Some((task, crew)) =
                        tasks.all.get_mut(&id).zip(tasks.crews.get_mut(&owner))
                    {
                        (task.wait, task.time) = (Wait::Running, cx.rt.world.clock.now);
                        crew.awaiting.remove(&waiter);
                    }
                    cx.resume_task(id, (data, message.from.map(|from| handle::entity(cx, from))))
                })
            })
        });
        if let Err(fault) = result {
            self.suspend_script(message.to, fault);
        }
    }

    /// Lets a suspended script run again. Its tasks take up where they stopped.
    pub fn revive(&mut self, id: EntityId) {
        let Some(slot) = self.rt.local_actor(id) else {
            return;
        };
        if let Some(since) = self.rt.vm.entities[slot].suspended_at.take() {
            self.rt.vm.tasks.postpone(Owner::Entity(id), self.rt.world.clock.now - since);
            self.rt.reschedule(Owner::Entity(id));
        }
        self.review(slot);
    }
}
