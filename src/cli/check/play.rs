//! What happens in a trial.

use std::collections::{BTreeMap, BTreeSet};

use super::phases::PhaseTour;
use super::trial::Trial;
use crate::sim::Sim;
use crate::tools::lint::is_typo;
use crate::{EntityId, Event, Fault, Json, Name, Result, ScriptHost, Spawn};

/// The longest that a stage is played, apart from its enemies' phases.
const MAX_SECONDS: u32 = 600;
/// Phases may add so many times `--seconds` to a trial.
const MAX_TURNS: u32 = 120;
/// The seconds between looks for what a save would lose, after the first `--seconds`.
const LINT_INTERVAL: u32 = 4;
/// The most ways of spawning one kind that a trial notes.
const MAX_SPAWNS: usize = 16;

/// A trial under way.
pub struct Play<'a> {
    seconds: u32,
    /// None for a stage.
    subject: Option<EntityId>,
    sim: Sim,
    file: &'a str,
    trial: &'a mut Trial,
    tour: PhaseTour,
    /// Of the living entities.
    kinds: BTreeMap<EntityId, Name>,
    /// The kinds that have been hit.
    hit: BTreeSet<Name>,
}

impl<'a> Play<'a> {
    pub fn new(sim: Sim, file: &'a str, trial: &'a mut Trial, seconds: u32) -> Self {
        let tour = PhaseTour::new(seconds as f32);
        Self {
            seconds,
            subject: None,
            sim,
            file,
            trial,
            tour,
            kinds: BTreeMap::new(),
            hit: BTreeSet::new(),
        }
    }

    /// Plays an enemy, or else the file as a stage.
    pub fn run(mut self, spawn: Option<Spawn>) -> Result<()> {
        let played = match spawn {
            Some(spawn) => self.enemy(spawn),
            None => self.stage(),
        };
        self.take_events();
        self.lint();
        played
    }

    /// Plays for `seconds`, and on while the enemy or one of its minions has a phase left.
    fn enemy(&mut self, spawn: Spawn) -> Result<()> {
        let (id, seconds) = (self.sim.spawn(spawn)?, self.seconds);
        self.subject = Some(id);
        self.lint();
        let is_over = (0..seconds + seconds * MAX_TURNS).any(|second| {
            self.sim.run(1.0);
            if second % seconds == seconds / 2 {
                self.hit(id);
            }
            !self.exercise() && second + 1 >= seconds
        });
        if !is_over {
            self.trial.report.warning(
                self.file,
                "it has too many phases for one trial, so the last were not tried",
            );
        }
        // Minions first, while their parents are there.
        self.samples().into_iter().rev().for_each(|id| self.kill(id));
        // What those deaths set off gets to run too.
        self.sim.run(0.25);
        Ok(())
    }

    /// Kills every enemy each second, once its kind has played all its phases, until the stage ends or fails.
    fn stage(&mut self) -> Result<()> {
        let stage = self.sim.start_stage(self.file, Json::NULL)?;
        let (mut seconds, mut seconds_in_phases) = (0, 0);
        while seconds < MAX_SECONDS {
            self.sim.run(1.0);
            if self.exercise() && seconds_in_phases < self.seconds * MAX_TURNS {
                seconds_in_phases += 1;
            } else {
                seconds += 1;
                Vec::from_iter(self.kinds.keys().copied())
                    .into_iter()
                    .rev()
                    .for_each(|id| self.kill(id));
            }
            if self.sim.host().stages().next().is_none()
                || self.sim.host().stage_fault(stage).is_some()
            {
                return Ok(());
            }
        }
        if let Some((file, line)) = self.sim.host().stage_line(stage) {
            let why = format!(
                "the stage is still here after {MAX_SECONDS} s, so what follows was not tried"
            );
            self.trial.report.warning_at(file, line, why);
        }
        Ok(())
    }

    /// Hits one of each new kind, apart from the subject, and moves each kind on through its phases. Tells whether
    /// any has a phase left.
    fn exercise(&mut self) -> bool {
        self.take_events();
        // It costs as much as a save, so a long trial has it less often.
        let second = self.sim.host().time().round() as u32;
        if second <= self.seconds || second.is_multiple_of(LINT_INTERVAL) {
            self.lint();
        }
        let mut has_phases_left = false;
        for id in self.samples() {
            if Some(id) != self.subject && self.hit.insert(self.kinds[&id].clone()) {
                self.hit(id);
            }
            has_phases_left |= self.sim.with_host(|host| self.tour.advance(host, id));
        }
        has_phases_left
    }

    /// The oldest living entity of each kind, in spawn order.
    fn samples(&self) -> Vec<EntityId> {
        let mut seen = BTreeSet::new();
        self.kinds.iter().filter(|&(_, kind)| seen.insert(kind)).map(|(&id, _)| id).collect()
    }

    /// A fault in `update` must not hide one in `on_hit`, so this resumes it first. It may be gone.
    fn hit(&mut self, id: EntityId) {
        let damage = self.sim.host().state(id).map_or(0.0, |state| state.health / 10.0);
        _ = self.sim.with_host(|host| host.resume(id).and_then(|()| host.hit(id, damage, 0)));
    }

    fn kill(&mut self, id: EntityId) {
        _ = self.sim.with_host(|host| host.resume(id).and_then(|()| host.kill(id)));
    }

    /// Looks for what a save would lose.
    fn lint(&mut self) {
        self.trial.report.add_lint(&self.sim.with_host(ScriptHost::lint));
    }

    fn take_events(&mut self) {
        for timed in self.sim.take_events() {
            match timed.event {
                Event::Fault(fault) => self.note_fault(*fault),
                Event::Spawned { entity, info, .. } => {
                    let spawns = self.trial.spawned.entry(info.kind.clone()).or_default();
                    let spawn = (info.params, info.parent.is_some());
                    if spawns.len() < MAX_SPAWNS && !spawns.contains(&spawn) {
                        spawns.push(spawn);
                    }
                    self.kinds.insert(entity, info.kind);
                }
                Event::Died { entity, .. } | Event::Despawned { entity, .. } => {
                    _ = self.kinds.remove(&entity)
                }
                Event::PhaseEnded { entity, name, .. } if self.kinds.contains_key(&entity) => {
                    self.tour.note(self.kinds[&entity].clone(), name);
                }
                _ => {}
            }
        }
    }

    /// A fault is only a warning if the trial's own meddling, or its ignorance of the game, may be the cause.
    fn note_fault(&mut self, mut fault: Fault) {
        let called = fault
            .message
            .strip_prefix("attempt to call a nil value (global '")
            .and_then(|rest| rest.split_once('\''));
        let is_first_part = fault.entity == self.subject && !self.tour.has_cut_a_phase;
        let excuse = match called {
            Some((name, _)) => {
                let is_sure = self.sim.with_host(|host| {
                    host.runtime().config.has_project_file() || is_typo(host.runtime(), name)
                });
                (!is_sure && !is_first_part && fault.entity.is_some())
                    .then_some("if it is the game's own, declare it in a project file")
            }
            None => {
                self.tour.has_forced_a_phase.then_some("the trial had forced its way into a phase")
            }
        };
        if let Some(excuse) = excuse {
            fault.message += &format!("; {excuse}");
        }
        let is_hurried = self.tour.has_cut_a_phase && excuse.is_none();
        let report = if is_hurried { &mut self.trial.hurried } else { &mut self.trial.report };
        report.add_fault(fault, Some(self.file), excuse.is_some());
    }
}
