//! A short life for one enemy or one stage, in a host of its own.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use script_host::sim::Sim;
use script_host::{Assets, DirAssets, Json, Result, ScriptHost, Spawn};

use super::Args;
use super::report::Report;

pub const START: [f32; 2] = [700.0, 300.0];

pub struct Trial {
    pub report: Report,
    /// The files that the host read.
    pub loaded: BTreeSet<String>,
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

impl Trial {
    /// `file` is blamed for a fault that has no place.
    pub fn play(root: &Path, spawn: Spawn, file: &str, args: &Args) -> Self {
        Self::run(root, file, args, |sim, report| live_and_die(sim, spawn, args.seconds, report))
    }

    pub fn play_stage(root: &Path, path: &str, args: &Args) -> Self {
        Self::run(root, path, args, |sim, report| play_through(sim, path, report))
    }

    fn run(
        root: &Path,
        file: &str,
        args: &Args,
        play: impl FnOnce(&mut Sim, &mut Report) -> Result<()>,
    ) -> Self {
        let (mut report, loaded) = (Report::default(), Arc::default());
        let is_built = Arc::new(AtomicBool::new(false));
        let assets = Recorder {
            files: DirAssets::new(root),
            loaded: Arc::clone(&loaded),
            is_built: Arc::clone(&is_built),
        };
        let builder = args.settings.iter().fold(ScriptHost::builder(), |builder, (name, value)| {
            builder.setting(name, value.clone())
        });
        let played = builder.assets(assets).build().and_then(|host| {
            is_built.store(true, Ordering::Relaxed);
            let mut sim = Sim::new(host);
            let played = play(&mut sim, &mut report);
            report.add_faults(sim.take_events().into_iter().map(|timed| timed.event), Some(file));
            played
        });
        if let Err(error) = played {
            report.add_fault(error.into(), Some(file), false);
        }
        let loaded = loaded.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Self { report, loaded }
    }
}

fn live_and_die(sim: &mut Sim, spawn: Spawn, seconds: u16, report: &mut Report) -> Result<()> {
    let id = sim.spawn(spawn.at(START))?;
    report.add_lint(&sim.with_host(ScriptHost::lint));
    for second in 0..seconds {
        sim.run(1.0);
        if second == seconds / 2
            && let Some(state) = sim.host().state(id)
        {
            // A fault in `update` must not hide one in `on_hit`.
            sim.with_host(|host| host.resume(id))?;
            sim.hit(id, state.health / 10.0)?;
        }
        report.add_lint(&sim.with_host(ScriptHost::lint));
    }
    if sim.host().contains(id) {
        sim.with_host(|host| host.resume(id))?;
    }
    if sim.host().contains(id) {
        sim.with_host(|host| host.kill(id))?;
    }
    // What its death set off gets to run too.
    sim.run(0.25);
    report.add_lint(&sim.with_host(ScriptHost::lint));
    Ok(())
}

/// Kills every enemy each second, until the stage ends or fails.
fn play_through(sim: &mut Sim, path: &str, report: &mut Report) -> Result<()> {
    const MAX_SECONDS: u32 = 600;
    let stage = sim.start_stage(path, Json::NULL)?;
    for _ in 0..MAX_SECONDS {
        report.add_lint(&sim.with_host(ScriptHost::lint));
        sim.run(1.0);
        for id in Vec::from_iter(sim.host().states().map(|(id, _)| id)) {
            // A part has gone with its parent.
            _ = sim.with_host(|host| host.kill(id));
        }
        report.add_faults(sim.take_events().into_iter().map(|timed| timed.event), Some(path));
        if sim.host().stages().next().is_none() || sim.host().stage_fault(stage).is_some() {
            break;
        }
    }
    if let Some((file, line)) =
        sim.host().stage_line(stage).filter(|_| sim.host().stage_fault(stage).is_none())
    {
        let why =
            format!("the stage is still here after {MAX_SECONDS} s, so what follows was not tried");
        report.warning_at(file, line, why);
    }
    report.add_lint(&sim.with_host(ScriptHost::lint));
    Ok(())
}
