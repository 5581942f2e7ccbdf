//! A short life for one enemy or one stage, in a host of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::play::Play;
use super::report::Report;
use super::survey::Subject;
use crate::cli::game::{self, Game};
use crate::sim::Sim;
use crate::{Assets, DirAssets, HostBuilder, Json, Name, Player};

/// How long each phase lasts at most in the second trial of an enemy that fails once its phases are cut short.
const PATIENT_SECONDS: u16 = 90;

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
    pub hurried: Report,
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
            let spawn = spawn.clone().map(|spawn| spawn.at(self.game.enemy_position()));
            Play::new(sim, file, &mut trial, seconds.into()).run(spawn)
        });
        if let Err(error) = played {
            trial.report.add_fault(error.into(), Some(file), false);
        }
        Trial { loaded: loaded.lock().unwrap_or_else(PoisonError::into_inner).clone(), ..trial }
    }
}
