//! A short life for one enemy or one stage, in a host of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::phases::PhaseTour;
use super::report::Report;
use super::survey::Subject;
use crate::cli::game::{self, Game};
use crate::sim::Sim;
use crate::{
    Assets, DirAssets, EntityId, Event, HostBuilder, Json, Name, Player, Result, ScriptHost, Spawn,
};

/// The longest that a stage is played, apart from its enemies' phases.
const MAX_SECONDS: u32 = 600;
/// Phases may add so many times `--seconds` to a trial.
const MAX_TURNS: u32 = 120;
/// How long each phase lasts at most in the second trial of an enemy that fails once its phases are cut short.
const PATIENT_SECONDS: u16 = 90;
/// The most ways of spawning one kind that a trial notes.
const MAX_SPAWNS: usize = 16;

/// Plays each subject once.
pub struct Trials<'a> {
    game: &'a Game,
    builder: HostBuilder,
    seconds: u16,
    played: Vec<(Subject, Rc<Trial>)>,
}

#[derive(Default)]
pub struct Trial {
    pub report: Report,
    /// The faults that came after a phase had been cut short, which that may have caused.
    hurried: Report,
    /// The files that the host read.
    pub loaded: BTreeSet<String>,
    /// By kind: the params that it was spawned with, and whether it had a parent.
    pub spawned: BTreeMap<Name, Vec<(Json, bool)>>,
}

/// Notes which files are read.
struct Recorder {
    files: DirAssets,
    loaded: Arc<Mutex<BTreeSet<String>>>,
    is_built: Arc<AtomicBool>,
}

impl Assets for Recorder {
    fn read(&self, path: &str, max_len: usize) -> io::Result<Vec<u8>> {
        // A new host looks at each file that a mod changes. Later, `require` looks at an overridden one.
        if max_len > 0 || self.is_built.load(Ordering::Relaxed) {
            self.loaded.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into());
        }
        self.files.read(path, max_len)
    }

    fn list(&self, dir: &str) -> io::Result<Vec<String>> {
        self.files.list(dir)
    }

    fn root(&self) -> Option<&Path> {
        self.files.root()
    }
}

impl<'a> Trials<'a> {
    pub fn new(game: &'a Game, builder: HostBuilder, seconds: u16) -> Self {
        Self { game, builder: builder.despawn_on_fault(false), seconds, played: Vec::new() }
    }

    pub fn play(&mut self, subject: &Subject) -> Rc<Trial> {
        let is_same = |known: &Subject| {
            known.spawn == subject.spawn && (known.spawn.is_some() || known.file == subject.file)
        };
        if let Some((_, trial)) = self.played.iter().find(|(known, _)| is_same(known)) {
            return Rc::clone(trial);
        }
        let mut trial = self.run(subject, self.seconds);
        let hurried = std::mem::take(&mut trial.hurried);
        if hurried.has_errors() && self.seconds < PATIENT_SECONDS {
            let Trial { mut report, hurried: also, .. } = self.run(subject, PATIENT_SECONDS);
            report.merge(also);
            let excuse = format!("this happens only when phases are cut to {} s", self.seconds);
            trial.report.merge_doubtful(hurried, &report, &excuse);
        } else {
            trial.report.merge(hurried);
        }
        let trial = Rc::new(trial);
        self.played.push((subject.clone(), Rc::clone(&trial)));
        trial
    }

    fn run(&self, Subject { file, spawn, .. }: &Subject, seconds: u16) -> Trial {
        let (mut trial, loaded, is_built) =
            (Trial::default(), Arc::default(), Arc::new(AtomicBool::new(false)));
        let files = DirAssets::new(&self.game.root);
        let assets =
            Recorder { files, loaded: Arc::clone(&loaded), is_built: Arc::clone(&is_built) };
        let played = game::build(self.builder.clone().assets(assets)).and_then(|host| {
            is_built.store(true, Ordering::Relaxed);
            let sim = Sim::new(host).players([Player::new(0, self.game.player_position())]);
            let tour = PhaseTour::new(seconds.into());
            let mut play = Play {
                sim,
                file,
                trial: &mut trial,
                tour,
                kinds: BTreeMap::new(),
                hit: BTreeSet::new(),
            };
            let played = match spawn {
                Some(spawn) => {
                    play.enemy(spawn.clone().at(self.game.enemy_position()), seconds.into())
                }
                None => play.stage(),
            };
            play.look();
            played
        });
        if let Err(error) = played {
            trial.report.add_fault(error.into(), Some(file), false);
        }
        Trial { loaded: loaded.lock().unwrap_or_else(PoisonError::into_inner).clone(), ..trial }
    }
}

/// A trial under way.
struct Play<'a> {
    sim: Sim,
    file: &'a str,
    trial: &'a mut Trial,
    tour: PhaseTour,
    /// Of the living entities.
    kinds: BTreeMap<EntityId, Name>,
    /// The kinds that have been hit.
    hit: BTreeSet<Name>,
}

impl Play<'_> {
    /// Plays for `seconds`, and on while the enemy or one of its minions has a phase left.
    fn enemy(&mut self, spawn: Spawn, seconds: u32) -> Result<()> {
        let id = self.sim.spawn(spawn)?;
        self.look();
        for second in 0..seconds + seconds * MAX_TURNS {
            self.sim.run(1.0);
            if second % seconds == seconds / 2 {
                self.hit(id);
            }
            if !self.exercise(Some(id)) && second + 1 >= seconds {
                break;
            }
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
            if self.exercise(None) && seconds_in_phases < self.tour.seconds as u32 * MAX_TURNS {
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

    /// Hits one of each new kind, apart from `subject`, and moves each kind on through its phases. Tells whether
    /// any has a phase left.
    fn exercise(&mut self, subject: Option<EntityId>) -> bool {
        self.look();
        let mut has_phases_left = false;
        for id in self.samples() {
            if Some(id) != subject && self.hit.insert(self.kinds[&id].clone()) {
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

    /// Takes in what has happened, and looks for what a save would lose.
    fn look(&mut self) {
        self.trial.report.add_lint(&self.sim.with_host(ScriptHost::lint));
        for timed in self.sim.take_events() {
            match timed.event {
                Event::Fault(fault) => {
                    let report = if self.tour.has_cut_a_phase {
                        &mut self.trial.hurried
                    } else {
                        &mut self.trial.report
                    };
                    report.add_fault(*fault, Some(self.file), false);
                }
                Event::Spawned { entity, info, .. } => {
                    let (spawns, spawn) = (
                        self.trial.spawned.entry(info.kind.clone()).or_default(),
                        (info.params, info.parent.is_some()),
                    );
                    spawns.extend(
                        (spawns.len() < MAX_SPAWNS && !spawns.contains(&spawn)).then_some(spawn),
                    );
                    self.kinds.insert(entity, info.kind);
                }
                Event::Died { entity, .. } | Event::Despawned { entity, .. } => {
                    _ = self.kinds.remove(&entity)
                }
                Event::PhaseEnded { entity, name, .. } => {
                    self.kinds.get(&entity).map(|kind| self.tour.note(kind.clone(), name));
                }
                _ => {}
            }
        }
    }
}
