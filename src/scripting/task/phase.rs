//! Phases: a boss's attacks, one after another.

use super::phase_options::PhaseSpec;
use super::table::TaskId;
use super::{cards, run, waits};
use crate::scripting::bind::{declare, quota};
use crate::scripting::loader::Root;
use crate::scripting::runtime::{Cx, Runtime};
use crate::scripting::{callback, loader};
use crate::types::suggest;
use crate::vm::{Function, Raise, fail};
use crate::world::Owner;
use crate::{EntityId, Event, Name, Phase, PhaseEnd};

/// Where an entity is among its phases.
#[derive(Clone, Default)]
pub(crate) struct PhaseState {
    pub current: Option<Current>,
    /// The change to make when the entity's phases next advance.
    pub pending: Option<Change>,
    /// After a load, until the game has heard that the current phase has started: its index, and how
    /// long it had run.
    pub unannounced: Option<(usize, f64)>,
    /// Its health and maximum health, while a phase's own `health` stands in for them.
    pub own_vitals: Option<[f32; 2]>,
}

#[derive(Clone)]
pub(crate) struct Current {
    pub spec: PhaseSpec,
    pub started: f64,
    /// When its function last began. An edit may shorten the timeout, but not into the past.
    pub entered: f64,
    pub task: Option<TaskId>,
}

#[derive(Clone)]
pub(crate) enum Change {
    /// Its health has changed, and may have reached the threshold.
    Check,
    /// The current phase ended at this time; go on to the next, or to the first.
    Next(f64),
    GoTo(Name),
    Restart,
}

/// What a save holds of an entity's phases.
#[derive(Clone)]
pub(crate) struct SavedPhase {
    /// Its name, and when it started.
    pub current: Option<(Name, f64)>,
    pub pending: Option<Change>,
    pub own_vitals: Option<[f32; 2]>,
}

impl PhaseSpec {
    fn start_event(&self, entity: EntityId, index: usize, elapsed: f64, restarted: bool) -> Event {
        Event::PhaseStarted {
            entity,
            name: self.name.clone(),
            index,
            timeout: self.timeout.map(|seconds| seconds as f32),
            elapsed: elapsed.max(0.0) as f32,
            restarted,
            data: self.data.clone(),
        }
    }
}

impl PhaseState {
    fn deadline(&self) -> f64 {
        let Some(Current { spec, started, entered, .. }) = &self.current else {
            return f64::INFINITY;
        };
        spec.timeout.map_or(f64::INFINITY, |timeout| (started + timeout).max(*entered))
    }

    pub fn next_wake(&self) -> f64 {
        if self.pending.is_some() { f64::NEG_INFINITY } else { self.deadline() }
    }

    pub fn postpone(&mut self, delay: f64) {
        self.current.iter_mut().for_each(|current| current.started += delay);
        if let Some(Change::Next(time)) = &mut self.pending {
            *time += delay;
        }
    }

    pub fn note_end_of(&mut self, task: TaskId, time: f64) {
        if self.current.as_mut().is_some_and(|now| now.task.take_if(|id| *id == task).is_some()) {
            self.propose(Change::Next(time));
        }
    }

    /// Sets the pending change, unless one other than a health check is pending already.
    fn propose(&mut self, change: Change) {
        if matches!(self.pending, None | Some(Change::Check)) {
            self.pending = Some(change);
        }
    }
}

declare! {
    pub(super) static FUNCTIONS;

    /// Ends the current phase and starts the one named. A task of the current phase stops here.
    fn go_to_phase(cx, name: Name) {
        let owner = cx.rt.world.owners.current;
        require_phase(cx, owner, &name)?;
        let state = phase_state(cx.rt, owner);
        state.pending = Some(Change::GoTo(name));
        let task = state.current.as_ref().and_then(|current| current.task);
        task.into_iter().for_each(|task| run::end_task(cx, task));
        run::reschedule(cx.rt, owner);
        waits::return_unless_cancelled(cx, ())
    }
}

fn require_phase(cx: &Cx<'_>, owner: Owner, name: &Name) -> Result<(), Raise> {
    let phases = phases_of(cx.rt, owner);
    if !phases.iter().any(|phase| phase.name == *name) {
        cx.charge(phases.iter().map(|phase| phase.name.len() as u64).sum())?;
        let hint = suggest::hint(name, phases.iter().map(|phase| &*phase.name));
        fail!("this entity has no phase {name:?}{hint}");
    }
    Ok(())
}

fn phases_of(rt: &Runtime, owner: Owner) -> &[PhaseSpec] {
    let script = owner.entity().and_then(|id| rt.vm_of(id)?.files.get(rt.scripted(id)?.script?));
    script.map_or(&[], |file| &file.phases)
}

/// The entity's phase state, whichever VM it lives in.
fn state_of(rt: &Runtime, id: EntityId) -> Option<&PhaseState> {
    Some(&rt.vm_of(id)?.tasks.by_owner.get(&Owner::Entity(id))?.phase)
}

pub(super) fn phase_state(rt: &mut Runtime, owner: Owner) -> &mut PhaseState {
    &mut rt.vm.tasks.owned_by(owner).phase
}

fn propose_change(rt: &mut Runtime, owner: Owner, change: Change) {
    phase_state(rt, owner).propose(change);
    run::reschedule(rt, owner);
}

pub(crate) fn current_phase(rt: &Runtime, id: EntityId) -> Option<Phase> {
    let Current { spec, started, .. } = state_of(rt, id)?.current.as_ref()?;
    let phases = phases_of(rt, Owner::Entity(id));
    let now = rt.scripted(id)?.suspended_at.unwrap_or(rt.world.clock.now);
    Some(Phase {
        name: spec.name.clone(),
        index: phases.iter().position(|phase| phase.name == spec.name)?,
        count: phases.len(),
        elapsed: (now - started).max(0.0) as f32,
        timeout: spec.timeout.map(|seconds| seconds as f32),
        until_health: spec.until_health.map(|fraction| fraction as f32),
        data: spec.data.clone(),
    })
}

#[cfg(feature = "cli")]
pub(crate) fn phase_names(rt: &Runtime, id: EntityId) -> Vec<Name> {
    phases_of(rt, Owner::Entity(id)).iter().map(|phase| phase.name.clone()).collect()
}

/// Has the entity go on to its next phase, or else `to` another. Its VM must be selected.
#[cfg(feature = "cli")]
pub(crate) fn skip_phase(rt: &mut Runtime, id: EntityId, to: Option<Name>) {
    let next = Change::Next(rt.world.clock.now);
    phase_state(rt, Owner::Entity(id)).pending = Some(to.map_or(next, Change::GoTo));
}

/// The health below which no damage takes the entity in its current phase.
pub(crate) fn health_floor(rt: &Runtime, id: EntityId) -> Option<f32> {
    let current = state_of(rt, id)?.current.as_ref()?;
    let [_, max_health] = rt.world.entities.get(id)?.vitals();
    let fraction = current.spec.until_health.or(current.spec.health.map(|_| 0.0))?;
    Some((fraction * f64::from(max_health)) as f32)
}

/// Schedules a check of the entity's health against its phase's `until_health`. The entity may be
/// in another VM.
pub(crate) fn note_health_change(rt: &mut Runtime, id: EntityId) {
    if health_floor(rt, id).is_some() {
        let running = rt.select(rt.scripted(id).map(|scripted| scripted.vm));
        propose_change(rt, Owner::Entity(id), Change::Check);
        rt.select(running);
    }
}

/// Has the current phase start again, with the script's code as it is now. A script that had no
/// phases before starts its first.
pub(crate) fn restart_phase(rt: &mut Runtime, id: EntityId, had_phases: bool) {
    let owner = Owner::Entity(id);
    if rt.vm.tasks.by_owner.get(&owner).is_some_and(|owned| owned.phase.current.is_some()) {
        propose_change(rt, owner, Change::Restart);
    } else if !had_phases {
        start_phases(rt, id);
    }
}

/// Has the entity's first phase start, unless `on_spawn` has chosen another.
pub(crate) fn start_phases(rt: &mut Runtime, id: EntityId) {
    if !phases_of(rt, Owner::Entity(id)).is_empty() {
        propose_change(rt, Owner::Entity(id), Change::Next(rt.world.clock.now));
    }
}

/// Has the entity start in this phase, whichever `on_spawn` has chosen.
pub(crate) fn start_in_phase(cx: &mut Cx<'_>, id: EntityId, name: &Name) -> Result<(), Raise> {
    require_phase(cx, Owner::Entity(id), name)?;
    phase_state(cx.rt, Owner::Entity(id)).pending = Some(Change::GoTo(name.clone()));
    Ok(())
}

/// Whether running out of health ends the entity's phase, and perhaps not its life.
pub(crate) fn has_phase_health(rt: &Runtime, id: EntityId) -> bool {
    state_of(rt, id).and_then(|state| state.current.as_ref()?.spec.health).is_some()
}

/// Does what the current phase does on ending, for an entity that is going.
pub(crate) fn abandon_phase(rt: &mut Runtime, id: EntityId) {
    if state_of(rt, id)
        .and_then(|state| state.current.as_ref())
        .is_some_and(|it| it.spec.cancels_bullets)
    {
        cards::clear_screen(&mut rt.world, id);
    }
}

pub(crate) fn saved_phase(rt: &Runtime, id: EntityId) -> Option<SavedPhase> {
    let PhaseState { current, pending, own_vitals, .. } = state_of(rt, id)?;
    let current = current.as_ref().map(|current| (current.spec.name.clone(), current.started));
    (current.is_some() || pending.is_some()).then(|| SavedPhase {
        current,
        pending: pending.clone(),
        own_vitals: *own_vitals,
    })
}

/// Puts the entity back in its phase, which starts again from the top with its time kept. Gives
/// the name of a phase that the script no longer has; the entity then starts over.
pub(crate) fn restore_phase(rt: &mut Runtime, id: EntityId, saved: SavedPhase) -> Result<(), Name> {
    let owner = Owner::Entity(id);
    let state = phase_state(rt, owner);
    (state.pending, state.own_vitals) = (saved.pending, saved.own_vitals);
    if let Some((name, started)) = saved.current {
        let Some(index) = phases_of(rt, owner).iter().position(|spec| spec.name == name) else {
            if let Some(slot) = rt.world.entities.slot(id) {
                rt.world.entities.info_mut(slot).phase = None;
            }
            start_phases(rt, id);
            return Err(name);
        };
        let (spec, now) = (phases_of(rt, owner)[index].clone(), rt.world.clock.now);
        let state = phase_state(rt, owner);
        state.unannounced = Some((index, now - started));
        state.current = Some(Current { spec, started, entered: now, task: None });
        state.propose(Change::Restart);
    }
    run::reschedule(rt, owner);
    Ok(())
}

/// Makes every change of phase that is due, and gives the time at which the phase times out.
pub(crate) fn advance_phases(cx: &mut Cx<'_>, owner: Owner) -> Result<f64, Raise> {
    loop {
        let (Some(id), Some(owned)) = (owner.entity(), cx.rt.vm.tasks.by_owner.get_mut(&owner))
        else {
            return Ok(f64::INFINITY);
        };
        let now = cx.rt.world.clock.now;
        let has_task = owned.phase.current.as_ref().is_some_and(|current| current.task.is_some());
        match owned.phase.pending.take() {
            None => return Ok(owned.phase.deadline()),
            Some(Change::Check) => {
                let health = cx.rt.world.entities.get(id).map(|record| record.vitals()[0]);
                if health_floor(cx.rt, id).is_some_and(|floor| health <= Some(floor)) {
                    change_phase(cx, id, None, now, PhaseEnd::Health)?;
                }
            }
            Some(Change::Next(time)) => {
                let reason = if has_task { PhaseEnd::Timeout } else { PhaseEnd::Returned };
                change_phase(cx, id, None, time, reason)?
            }
            Some(Change::GoTo(name)) => change_phase(cx, id, Some(name), now, PhaseEnd::Jump)?,
            Some(Change::Restart)
                if has_phase_health(cx.rt, id)
                    && cx.rt.world.entities.get(id).is_some_and(|it| it.vitals()[0] <= 0.0) =>
            {
                change_phase(cx, id, None, now, PhaseEnd::Health)?
            }
            Some(Change::Restart) => {
                if let Some(Current { spec, started, .. }) = leave_phase(cx, owner) {
                    spec.cancels_bullets.then(|| cards::cancel_own_bullets(&mut cx.rt.world, id));
                    let phases = phases_of(cx.rt, owner);
                    match phases.iter().position(|phase| phase.name == spec.name) {
                        Some(index) => enter_phase(cx, id, index, started, true)?,
                        // An edit has removed it.
                        None => {
                            announce_end(cx, id, &spec, PhaseEnd::Jump);
                            enter_phase(cx, id, 0, now, false)?;
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn time_out_phase(cx: &mut Cx<'_>, owner: Owner) {
    let state = phase_state(cx.rt, owner);
    state.propose(Change::Next(state.deadline()));
}

/// A phase that has lost a task to a fault starts again when the script is revived.
pub(super) fn note_task_failure(cx: &mut Cx<'_>, owner: Owner, in_phase: bool, is_outermost: bool) {
    // A nested task's error goes to the task that forked it, which may catch it.
    if is_outermost
        && in_phase
        && let Some(owned) = cx.rt.vm.tasks.by_owner.get_mut(&owner)
    {
        let state = &mut owned.phase;
        state.propose(Change::Restart);
        cx.rt.failed_in =
            state.current.as_ref().map(|now| format!("phase {}", now.spec.name).into());
    }
}

/// Ends the current phase's tasks.
fn leave_phase(cx: &mut Cx<'_>, owner: Owner) -> Option<Current> {
    let current = phase_state(cx.rt, owner).current.take()?;
    current.task.into_iter().for_each(|task| run::end_task(cx, task));
    Some(current)
}

/// Tells the game that a phase has ended, unless a limit kept it from ever starting.
fn announce_end(cx: &mut Cx<'_>, entity: EntityId, spec: &PhaseSpec, reason: PhaseEnd) {
    let start = phase_state(cx.rt, Owner::Entity(entity)).unannounced.take();
    let world = &mut cx.rt.world;
    if let Some(slot) = world.entities.slot(entity)
        && world.entities.info_mut(slot).phase.take().is_some()
    {
        let start = start.map(|(index, elapsed)| spec.start_event(entity, index, elapsed, true));
        start.into_iter().for_each(|start| world.outbox.push(start));
        world.outbox.push(Event::PhaseEnded { entity, name: spec.name.clone(), reason });
        spec.cancels_bullets.then(|| cards::clear_screen(world, entity));
    }
}

fn change_phase(
    cx: &mut Cx<'_>,
    id: EntityId,
    to: Option<Name>,
    time: f64,
    reason: PhaseEnd,
) -> Result<(), Raise> {
    let owner = Owner::Entity(id);
    let left = leave_phase(cx, owner).map(|current| current.spec);
    let phases = phases_of(cx.rt, owner);
    let position = |name: &Name| phases.iter().position(|phase| phase.name == *name);
    let next = match (&to, &left) {
        (Some(name), _) => position(name).unwrap_or(0),
        (None, Some(spec)) => position(&spec.name).map_or(0, |index| index + 1),
        (None, None) => 0,
    };
    let next_name = phases.get(next).map(|phase| phase.name.clone());
    if let Some(spec) = left {
        announce_end(cx, id, &spec, reason);
        if let Err(raise) = cx.scope(|cx| run_on_exit(cx, id, &spec, reason)) {
            // A revived script goes on from here.
            if let Some(name) = next_name.filter(|_| cx.rt.scripted(id).is_some()) {
                propose_change(cx.rt, owner, Change::GoTo(name));
            }
            return Err(raise);
        }
    }
    let owned = cx.rt.vm.tasks.by_owner.get(&owner);
    match owned.is_none_or(|owned| matches!(owned.phase.pending, Some(Change::GoTo(_)))) {
        true => Ok(()),
        false => enter_phase(cx, id, next, time, false),
    }
}

fn phase_function(cx: &Cx<'_>, spec: &PhaseSpec, name: &str) -> Option<Function> {
    let functions = cx.get(loader::file_table(cx, spec.file, Root::Phases), &spec.name).table()?;
    cx.get(functions, name).function()
}

fn run_on_exit(
    cx: &mut Cx<'_>,
    id: EntityId,
    spec: &PhaseSpec,
    reason: PhaseEnd,
) -> Result<(), Raise> {
    let on_exit = phase_function(cx, spec, "on_exit").filter(|_| cx.rt.scripted(id).is_some());
    let Some(on_exit) = on_exit else { return Ok(()) };
    let (entity, params) = callback::entity_and_params(cx, id);
    cx.call(on_exit, (entity, params, reason.as_str())).map(drop).inspect_err(|_| {
        cx.rt.failed_in = Some(format!("on_exit of phase {}", spec.name).into());
    })
}

fn enter_phase(
    cx: &mut Cx<'_>,
    entity: EntityId,
    index: usize,
    started: f64,
    restarted: bool,
) -> Result<(), Raise> {
    let (owner, now) = (Owner::Entity(entity), cx.rt.world.clock.now);
    let Some(spec) = phases_of(cx.rt, owner).get(index).cloned() else { return Ok(()) };
    // A restart keeps the health that is left, unless an edit has changed the bar.
    let maximum = cx.rt.world.entities.get(entity).map(|record| record.vitals()[1]);
    if !restarted || spec.health != maximum {
        cards::fill_health(cx, entity, &spec);
    }
    let record = cx.rt.scripted(entity).map(|scripted| scripted.record);
    let record = record.filter(|&record| cx.rt.world.entities[record].is_active());
    let Some(record) = record else { return Ok(()) };
    let name = spec.name.clone();
    let event = spec.start_event(entity, index, now - started, restarted);
    let entered = if restarted { now } else { started };
    cx.scope(|cx| {
        let run = phase_function(cx, &spec, "run");
        let (table, params) = callback::entity_and_params(cx, entity);
        // Should it fail to start, it is started again when the script is revived.
        let state = phase_state(cx.rt, owner);
        (state.current, state.pending) =
            (Some(Current { spec, started, entered, task: None }), Some(Change::Restart));
        quota::spend_on_events(cx, 1, 0)?;
        let task = run::add_task(cx, run.ok_or("the phase has no function")?, None, entered)?;
        cx.rt.vm.tasks.all.entry(task).and_modify(|task| task.in_phase = true);
        let state = phase_state(cx.rt, owner);
        (state.pending, state.unannounced) = (Some(Change::Check), None);
        state.current.iter_mut().for_each(|current| current.task = Some(task));

        let world = &mut cx.rt.world;
        world.entities.info_mut(record).phase = Some(name);
        world.outbox.push(event);
        run::resume_task(cx, task, (table, params, restarted))
    })
}

/// Makes the changes of phase that a spawn, a hit or a reload has brought about, at once.
pub(crate) fn apply_phase_changes(cx: &mut Cx<'_>, id: EntityId) -> Result<(), Box<crate::Fault>> {
    let owner = Owner::Entity(id);
    let is_pending =
        cx.rt.vm.tasks.by_owner.get(&owner).is_some_and(|owned| owned.phase.pending.is_some());
    if is_pending && cx.rt.scripted(id).is_some_and(|scripted| !scripted.is_suspended()) {
        callback::run_as(cx, owner, "a phase", |cx| advance_phases(cx, owner))?;
        run::reschedule(cx.rt, owner);
    }
    Ok(())
}
