//! The `replay` subcommand.

use std::io::{self, Write};
use std::num::NonZeroU64;
use std::path::PathBuf;

use crate::cli::exit::{Failure, Verdict};
use crate::cli::game::Game;
use crate::cli::progress::Progress;
use crate::cli::record::Every;
use crate::cli::record::Record;
use crate::cli::save_file;
use crate::cli::scenario::{Moment, Observer, usage};
use crate::cli::trace::Trace;
use crate::sim::Sim;
use crate::text::one_line;
use crate::{Event, Name, Recording};

const EXAMPLES: &str = "\
Examples:
  Keep a fight, and see later whether an edit has changed it:
    script-host run warden --dps 80 --record warden.replay
    script-host replay warden.replay";

/// Play a recording, and report where it first differs
///
/// It needs no game, only the scripts. The exit status is 1 if any tick differs.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A recording from `run --record`, or from the game
    file: PathBuf,

    /// Print every event as a line of JSON, and the result as the last
    #[arg(long)]
    json: bool,

    /// With --json, print every entity's state each Nth tick
    #[arg(long, value_name = "N", allow_negative_numbers = true, requires = "json")]
    states: Option<NonZeroU64>,
    /// With --json, print every native bullet each Nth tick
    #[arg(long, value_name = "N", allow_negative_numbers = true, requires = "json")]
    bullets: Option<NonZeroU64>,
}

pub fn run(game: &Game, args: &Args, mut out: impl Write) -> Result<Verdict, Failure> {
    let recording = save_file::read_recording(&args.file)?;
    let (mut sim, ticks) = (start(game, &recording)?, recording.ticks());
    if args.json {
        let mut trace = Trace::new(out, Every { states: args.states, bullets: args.bullets });
        let verdict = play(&mut sim, ticks, &mut trace)?;
        trace.record(Moment::now(&sim), result(&sim))?;
        return Ok(verdict);
    }
    let verdict = play(&mut sim, ticks, &mut Silent)?;
    for line in report(game, &sim) {
        writeln!(out, "{}", one_line(line))?;
    }
    if sim.difference().is_none() {
        writeln!(out, "all {ticks} ticks match; the last digest is {:016x}", sim.host().digest())?;
    }
    Ok(verdict)
}

/// The files that have changed, and where the replay differs.
pub fn report(game: &Game, sim: &Sim) -> Vec<String> {
    let changes =
        sim.changed_files().into_iter().map(|file| match game.root.join(&*file).exists() {
            true => format!("{file} has changed since the recording"),
            false => format!("{file} is missing from {}", game.root.display()),
        });
    let fault = sim.difference().and_then(|difference| difference.fault.as_ref());
    (changes.chain(sim.difference().map(ToString::to_string)))
        .chain(fault.map(|fault| format!("the replay had a fault by then: {fault}")))
        .collect()
}

pub fn start(game: &Game, recording: &Recording) -> Result<Sim, Failure> {
    game.builder().build_replay(recording).map(Sim::replaying).map_err(usage)
}

/// Plays so many ticks. A fault is no failure, since the recorded game had it too.
pub fn play(sim: &mut Sim, ticks: u64, observer: &mut impl Observer) -> io::Result<Verdict> {
    let progress = Progress::new(ticks);
    for tick in 0..=ticks {
        if tick > 0 {
            sim.step();
        }
        for timed in sim.take_events() {
            observer.event(Moment { tick: timed.tick, time: timed.time }, &timed.event)?;
        }
        if tick > 0 {
            observer.ticked(sim)?;
        }
        progress.reach(tick);
    }
    observer.finish(sim)?;
    Ok(if sim.difference().is_some() { Verdict::Faulty } else { Verdict::Clean })
}

fn result(sim: &Sim) -> Record<'static> {
    let record = match sim.difference() {
        None => Record::new("replay_matches", None)
            .value("digest", format!("{:016x}", sim.host().digest())),
        Some(difference) => Record::new("replay_differs", difference.entity)
            .value("first_tick", difference.tick)
            .value("compared_at", difference.compared_at)
            .value("field", difference.field.as_str())
            .value("recorded", &*difference.recorded)
            .value("replayed", &*difference.replayed)
            .value("fault", difference.fault.as_ref().map(ToString::to_string)),
    };
    record.value("changed_files", Vec::from_iter(sim.changed_files().iter().map(Name::as_str)))
}

struct Silent;

impl Observer for Silent {
    fn event(&mut self, _: Moment, _: &Event) -> io::Result<()> {
        Ok(())
    }

    fn ticked(&mut self, _: &Sim) -> io::Result<()> {
        Ok(())
    }
}
