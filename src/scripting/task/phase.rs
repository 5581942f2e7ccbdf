//! Phases: a boss's attacks, one after another.

use super::table::TaskId;
use crate::scripting::bind::declare::name_parameter;
use crate::scripting::bind::{declare, mismatch};
use crate::scripting::loader::Root;
use crate::scripting::runtime::Cx;
use crate::scripting::runtime::Runtime;
use crate::vm::{Function, Raise, Returned, Table, Value, fail};
use crate::world::Owner;
use crate::{EntityId, Event, Name, Phase, types::suggest};

const OPTIONS: [&str; 3] = ["until_health", "timeout", "on_exit"];
/// Phases are searched by name, and the host keeps them.
const MAX_PHASES: usize = 1000;

/// A declared phase. Its functions are among the roots of its file, where a reload finds them.
#[derive(Clone)]
pub(crate) struct PhaseSpec {
    pub name: Name,
    /// The index of the file that declared it.
    pub file: usize,
    until_health: Option<f64>,
    timeout: Option<f64>,
}

/// Where an entity is among its phases.
#[derive(Clone, Default)]
pub(super) struct PhaseState {
    current: Option<Current>,
    /// What must happen at the entity's next chance.
    pending: Option<Change>,
    /// After a load: the event that starts the current phase, until the game has had one.
    unannounced: Option<Event>,
}

#[derive(Clone)]
struct Current {
    spec: PhaseSpec,
    started: f64,
    /// When its function last began. An edit may shorten the timeout, but not into the past.
    entered: f64,
    task: Option<TaskId>,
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
}

impl PhaseSpec {
    fn started_event(
        &self,
        entity: EntityId,
        index: usize,
        elapsed: f64,
        restarted: bool,
    ) -> Event {
        Event::PhaseStarted {
            entity,
            name: self.name.clone(),
            index,
            timeout: self.timeout.map(|seconds| seconds as f32),
            elapsed: elapsed.max(0.0) as f32,
            restarted,
        }
    }
}

impl PhaseState {
    fn deadline(&self) -> f64 {
        let deadline = self
            .current
            .as_ref()
            .and_then(|now| Some((now.started + now.spec.timeout?).max(now.entered)));
        deadline.unwrap_or(f64::INFINITY)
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
        if self
            .current
            .as_mut()
            .and_then(|current| current.task.take_if(|id| *id == task))
            .is_some()
        {
            self.propose(Change::Next(time));
        }
    }

    /// The first decision stands.
    fn propose(&mut self, change: Change) {
        if matches!(self.pending, None | Some(Change::Check)) {
            self.pending = Some(change);
        }
    }
}

declare! {
    pub(super) static FUNCTIONS;

    /// Declares a phase, at file level. Phases run in the order declared, each as a task
    /// `run(entity, params, restarted)`. One ends when `run` returns, when health falls to the
    /// fraction `until_health`, or after `timeout` seconds; then `on_exit(entity, params)` runs.
    fn phase(cx, name: Name, options: PhaseOptions, run: Option<PhaseBody>) {
        let Some(file) = cx.rt.loading_file() else {
            fail!("must be called at file level; to change phase, use `go_to_phase`");
        };
        let (options, run) = match (options.0, run) {
            (Value::Function(run), None) => (cx.new_table(), run),
            (Value::Table(options), Some(PhaseBody(run))) => (options, run),
            (Value::Nil, Some(PhaseBody(run))) => (cx.new_table(), run),
            (Value::Table(_), None) => fail!("`run` must be a function, got nil"),
            (other, _) => return Err(name_parameter(mismatch(cx, "a table", other), "options")),
        };
        let (spec, on_exit) = read_options(cx, options, name.clone(), file)?;
        cx.rt.add_phase(file, spec)?;
        let functions = cx.new_table();
        cx.set(functions, "run", run);
        cx.set(functions, "on_exit", on_exit);
        cx.set(cx.file_table(file, Root::Phases), &name, functions);
        Ok(Returned::NOTHING)
    }

    /// Ends the current phase and starts the one named. A task of the current phase stops here.
    fn go_to_phase(cx, name: Name) {
        let owner = cx.rt.world.accounts.current;
        let phases = cx.rt.phases_of(owner);
        if !phases.iter().any(|phase| phase.name == name) {
            cx.charge(phases.iter().map(|phase| phase.name.len() as u64).sum())?;
            let hint = suggest::hint(&name, phases.iter().map(|phase| &*phase.name));
            fail!("this entity has no phase {name:?}{hint}");
        }
        let state = cx.rt.phase_state(owner);
        state.pending = Some(Change::GoTo(name));
        let task = state.current.as_ref().and_then(|current| current.task);
        task.into_iter().for_each(|task| cx.end_task(task));
        cx.rt.reschedule(owner);
        cx.carry_on(())
    }
}

crate::scripting::bind::typed_param!(PhaseOptions(Value): "PhaseOptions|PhaseBody|nil");
crate::scripting::bind::typed_param!(PhaseBody(Function): "PhaseBody");

fn read_options(
    cx: &mut Cx<'_>,
    options: Table,
    name: Name,
    file: usize,
) -> Result<(PhaseSpec, Value), Raise> {
    let keys = crate::scripting::stdlib::sorted_keys(cx, options)?;
    for key in (1..=cx.len(keys).min(OPTIONS.len() + 1)).map(|place| cx.get(keys, place)) {
        let text = cx.text(key).unwrap_or_default();
        if !OPTIONS.contains(&text) {
            fail!("unknown option {}{}", cx.describe(key), suggest::hint(text, OPTIONS));
        }
    }
    let number = |key, wanted, is_valid: fn(f64) -> bool| match cx.get(options, key) {
        Value::Nil => Ok(None),
        value => (value.number().filter(|&number| is_valid(number)).map(Some))
            .ok_or_else(|| name_parameter(mismatch(cx, wanted, value), key)),
    };
    let until_health =
        number("until_health", "a fraction from 0 to 1", |part| (0.0..=1.0).contains(&part))?;
    let timeout = number("timeout", "a number of seconds above 0", |seconds| {
        seconds > 0.0 && seconds < 1e30
    })?;
    match cx.get(options, "on_exit") {
        on_exit @ (Value::Nil | Value::Function(_)) => {
            Ok((PhaseSpec { name, file, until_health, timeout }, on_exit))
        }
        other => Err(name_parameter(mismatch(cx, "a function", other), "on_exit")),
    }
}

impl Runtime {
    /// Adds a phase to a file that is loading: its own, or one from a file that it requires.
    pub fn add_phase(&mut self, file: usize, spec: PhaseSpec) -> Result<(), Raise> {
        let phases = &mut self.vm.files[file].phases;
        match phases.iter().find(|known| known.name == spec.name) {
            Some(known) if known.file == spec.file && spec.file != file => {}
            Some(_) => fail!("there are two phases called {:?}", spec.name),
            None if phases.len() == MAX_PHASES => {
                fail!("a script may have at most {MAX_PHASES} phases")
            }
            None => phases.push(spec),
        }
        Ok(())
    }

    fn phases_of(&self, owner: Owner) -> &[PhaseSpec] {
        let script =
            owner.entity().and_then(|id| self.vm_of(id)?.files.get(self.actor(id)?.script?));
        script.map_or(&[], |file| &file.phases)
    }

    fn phase_state(&mut self, owner: Owner) -> &mut PhaseState {
        &mut self.vm.tasks.crew(owner).phase
    }

    fn propose(&mut self, owner: Owner, change: Change) {
        self.phase_state(owner).propose(change);
        self.reschedule(owner);
    }

    pub fn phase(&self, id: EntityId) -> Option<Phase> {
        let owner = Owner::Entity(id);
        let Current { spec, started, .. } =
            self.vm_of(id)?.tasks.crews.get(&owner)?.phase.current.as_ref()?;
        let (phases, now) =
            (self.phases_of(owner), self.actor(id)?.suspended_at.unwrap_or(self.world.clock.now));
        Some(Phase {
            name: spec.name.clone(),
            index: phases.iter().position(|phase| phase.name == spec.name)?,
            count: phases.len(),
            elapsed: (now - started).max(0.0) as f32,
            timeout: spec.timeout.map(|seconds| seconds as f32),
            until_health: spec.until_health.map(|fraction| fraction as f32),
        })
    }

    /// The health below which no damage takes the entity in its current phase.
    pub fn health_floor(&self, id: EntityId) -> Option<f32> {
        let current =
            self.vm_of(id)?.tasks.crews.get(&Owner::Entity(id))?.phase.current.as_ref()?;
        let [_, max_health] = self.world.entities.get(id)?.vitals();
        Some((current.spec.until_health? * f64::from(max_health)) as f32)
    }

    /// Has the entity's phase look at its health, which has been set from outside.
    pub fn note_health_change(&mut self, id: EntityId) {
        if self.health_floor(id).is_some() {
            let running = self.select(self.actor(id).map(|actor| actor.realm));
            self.propose(Owner::Entity(id), Change::Check);
            self.select(running);
        }
    }

    /// Has the current phase start again, with the script's code as it is now. A script that had no
    /// phases before starts its first.
    pub fn restart_phase(&mut self, id: EntityId, had_phases: bool) {
        let owner = Owner::Entity(id);
        if self.vm.tasks.crews.get(&owner).is_some_and(|crew| crew.phase.current.is_some()) {
            self.propose(owner, Change::Restart);
        } else if !had_phases {
            self.start_phases(id);
        }
    }

    /// Has the entity's first phase start, unless `on_spawn` has chosen another.
    pub fn start_phases(&mut self, id: EntityId) {
        if !self.phases_of(Owner::Entity(id)).is_empty() {
            self.propose(Owner::Entity(id), Change::Next(self.world.clock.now));
        }
    }

    pub fn saved_phase(&self, id: EntityId) -> Option<SavedPhase> {
        let PhaseState { current, pending, .. } =
            &self.vm_of(id)?.tasks.crews.get(&Owner::Entity(id))?.phase;
        let current = current.as_ref().map(|current| (current.spec.name.clone(), current.started));
        (current.is_some() || pending.is_some())
            .then(|| SavedPhase { current, pending: pending.clone() })
    }

    /// Puts the entity back in its phase, which starts again from the top with its time kept. Gives
    /// the name of a phase that the script no longer has; the entity then starts over.
    pub fn restore_phase(&mut self, id: EntityId, saved: SavedPhase) -> Result<(), Name> {
        let owner = Owner::Entity(id);
        self.phase_state(owner).pending = saved.pending;
        if let Some((name, started)) = saved.current {
            let Some(index) = self.phases_of(owner).iter().position(|spec| spec.name == name)
            else {
                if let Some(slot) = self.world.entities.slot(id) {
                    self.world.entities.info_mut(slot).phase = None;
                }
                self.start_phases(id);
                return Err(name);
            };
            let (spec, now) = (self.phases_of(owner)[index].clone(), self.world.clock.now);
            let state = self.phase_state(owner);
            state.unannounced = Some(spec.started_event(id, index, now - started, true));
            state.current = Some(Current { spec, started, entered: now, task: None });
            self.phase_state(owner).propose(Change::Restart);
        }
        self.reschedule(owner);
        Ok(())
    }
}

impl Cx<'_> {
    /// Makes every change of phase that is due, and gives the time at which the phase times out.
    pub fn advance_phases(&mut self, owner: Owner) -> Result<f64, Raise> {
        loop {
            let (Some(id), Some(crew)) = (owner.entity(), self.rt.vm.tasks.crews.get_mut(&owner))
            else {
                return Ok(f64::INFINITY);
            };
            let now = self.rt.world.clock.now;
            match crew.phase.pending.take() {
                None => return Ok(crew.phase.deadline()),
                Some(Change::Check) => {
                    let health = self.rt.world.entities.get(id).map(|record| record.vitals()[0]);
                    if self.rt.health_floor(id).is_some_and(|floor| health <= Some(floor)) {
                        self.change_phase(id, None, now)?;
                    }
                }
                Some(Change::Next(time)) => self.change_phase(id, None, time)?,
                Some(Change::GoTo(name)) => self.change_phase(id, Some(name), now)?,
                Some(Change::Restart) => {
                    if let Some(Current { spec, started, .. }) = self.leave_phase(owner) {
                        let phases = self.rt.phases_of(owner);
                        match phases.iter().position(|phase| phase.name == spec.name) {
                            Some(index) => self.enter_phase(id, index, started, true)?,
                            // An edit has removed it.
                            None => {
                                self.announce_end(id, spec.name);
                                self.enter_phase(id, 0, now, false)?;
                            }
                        }
                    }
                }
            }
        }
    }

    pub(super) fn time_out_phase(&mut self, owner: Owner) {
        let state = self.rt.phase_state(owner);
        state.propose(Change::Next(state.deadline()));
    }

    /// A phase that has lost a task to a fault starts again when the script is revived.
    pub(super) fn note_task_failure(&mut self, owner: Owner, in_phase: bool, is_outermost: bool) {
        if !is_outermost {
            // The task that forked it gets the error, and may catch it.
            return;
        }
        let state =
            self.rt.vm.tasks.crews.get_mut(&owner).map(|crew| &mut crew.phase).filter(|_| in_phase);
        if let Some(state) = state {
            state.propose(Change::Restart);
            self.rt.failed_in =
                state.current.as_ref().map(|now| format!("phase {}", now.spec.name).into());
        }
    }

    /// Ends the current phase's tasks.
    fn leave_phase(&mut self, owner: Owner) -> Option<Current> {
        let current = self.rt.phase_state(owner).current.take()?;
        current.task.into_iter().for_each(|task| self.end_task(task));
        Some(current)
    }

    /// Tells the game that a phase has ended, unless a limit kept it from ever starting.
    fn announce_end(&mut self, entity: EntityId, name: Name) {
        let start = self.rt.phase_state(Owner::Entity(entity)).unannounced.take();
        let world = &mut self.rt.world;
        if let Some(slot) = world.entities.slot(entity)
            && world.entities.info_mut(slot).phase.take().is_some()
        {
            start.into_iter().for_each(|start| world.outbox.push(start));
            world.outbox.push(Event::PhaseEnded { entity, name });
        }
    }

    fn change_phase(&mut self, id: EntityId, to: Option<Name>, time: f64) -> Result<(), Raise> {
        let owner = Owner::Entity(id);
        let left = self.leave_phase(owner).map(|current| current.spec);
        let phases = self.rt.phases_of(owner);
        let position = |name: &Name| phases.iter().position(|phase| phase.name == *name);
        let next = match (&to, &left) {
            (Some(name), _) => position(name).unwrap_or(0),
            (None, Some(spec)) => position(&spec.name).map_or(0, |index| index + 1),
            (None, None) => 0,
        };
        let next_name = phases.get(next).map(|phase| phase.name.clone());
        if let Some(spec) = left {
            self.announce_end(id, spec.name.clone());
            if let Err(raise) = self.scope(|cx| cx.run_on_exit(id, &spec)) {
                // A revived script goes on from here.
                if let Some(name) = next_name.filter(|_| self.rt.actor(id).is_some()) {
                    self.rt.propose(owner, Change::GoTo(name));
                }
                return Err(raise);
            }
        }
        let crew = self.rt.vm.tasks.crews.get(&owner);
        match crew.is_none_or(|crew| matches!(crew.phase.pending, Some(Change::GoTo(_)))) {
            true => Ok(()),
            false => self.enter_phase(id, next, time, false),
        }
    }

    fn phase_function(&self, spec: &PhaseSpec, name: &str) -> Option<Function> {
        let functions = self.get(self.file_table(spec.file, Root::Phases), &spec.name).table()?;
        self.get(functions, name).function()
    }

    fn run_on_exit(&mut self, id: EntityId, spec: &PhaseSpec) -> Result<(), Raise> {
        let Some(on_exit) =
            self.phase_function(spec, "on_exit").filter(|_| self.rt.actor(id).is_some())
        else {
            return Ok(());
        };
        self.call(on_exit, self.entity_and_params(id)).map(drop).inspect_err(|_| {
            self.rt.failed_in = Some(format!("on_exit of phase {}", spec.name).into());
        })
    }

    fn enter_phase(
        &mut self,
        entity: EntityId,
        index: usize,
        started: f64,
        restarted: bool,
    ) -> Result<(), Raise> {
        let (owner, now) = (Owner::Entity(entity), self.rt.world.clock.now);
        let actor =
            self.rt.actor(entity).filter(|actor| self.rt.world.entities[actor.record].is_active());
        let (Some(spec), Some(actor)) = (self.rt.phases_of(owner).get(index).cloned(), actor)
        else {
            return Ok(());
        };
        let (record, name) = (actor.record, spec.name.clone());
        let event = spec.started_event(entity, index, now - started, restarted);
        let entered = if restarted { now } else { started };
        self.scope(|cx| {
            let run = cx.phase_function(&spec, "run");
            let (table, params) = cx.entity_and_params(entity);
            // Should it fail to start, it is started again when the script is revived.
            let state = cx.rt.phase_state(owner);
            (state.current, state.pending) =
                (Some(Current { spec, started, entered, task: None }), Some(Change::Restart));
            cx.spend_on_events(1, 0)?;
            let task = cx.add_task(run.ok_or("the phase has no function")?, None, entered)?;
            cx.rt.vm.tasks.all.entry(task).and_modify(|task| task.in_phase = true);
            let state = cx.rt.phase_state(owner);
            (state.pending, state.unannounced) = (Some(Change::Check), None);
            state.current.iter_mut().for_each(|current| current.task = Some(task));

            let world = &mut cx.rt.world;
            world.entities.info_mut(record).phase = Some(name);
            world.outbox.push(event);
            cx.resume_task(task, (table, params, restarted))
        })
    }

    /// Makes the changes of phase that a spawn, a hit or a reload has brought about, at once.
    pub fn settle_phases(&mut self, id: EntityId) -> Result<(), Box<crate::Fault>> {
        let owner = Owner::Entity(id);
        let is_pending =
            self.rt.vm.tasks.crews.get(&owner).is_some_and(|crew| crew.phase.pending.is_some());
        if is_pending && self.rt.actor(id).is_some_and(|actor| !actor.is_suspended()) {
            self.run_as(owner, "a phase", |cx| cx.advance_phases(owner))?;
            self.rt.reschedule(owner);
        }
        Ok(())
    }
}
