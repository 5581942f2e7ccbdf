//! The `run` subcommand.

use std::io::{self, IsTerminal, Write};

use crate::cli::exit::{Failure, Verdict};
use crate::cli::game::Game;
use crate::cli::options::ScenarioOptions;
use crate::cli::profile::Profile;
use crate::cli::progress::AboveBar;
use crate::cli::record::Every;
use crate::cli::scenario::{Observer, Scenario};
use crate::cli::timeline::Timeline;
use crate::cli::trace::Trace;
use crate::cli::watch::watch;

const EXAMPLES: &str = "\
Examples:
  Wear a boss down, to read through its phases:
    script-host run warden --dps 80 --seconds 60
  Try a script with a parameter, and one hit after tick 120:
    script-host run scripts/enemies/boss_crab.lua --param phase2_speed=200 --hit 120:60
  List the bullets of a BulletML file, once a second:
    script-host run scripts/bullets/bloom.xml --at 400,300 --bullets 60 --json
  Edit a boss while it plays:
    script-host run warden --watch
  Find the script that costs the most in a level:
    script-host run scripts/levels/reef.wgf.json --profile";

/// Play a script, level or kind headless, and print what happens
///
/// The timeline gathers repeated events into rows, and ends with a summary. Players stand still
/// and hold their fire, so a phase that waits for damage needs --dps, --shots or --hit.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print every event as a line of JSON, in place of the timeline
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    every: Every,
    /// Play in real time until interrupted, and reload files as they are saved
    #[arg(long, conflicts_with_all = ["check_saves", "check_rollback", "record"])]
    watch: bool,
    /// Print each script's time, instructions and memory at the end (on stderr with --json)
    #[arg(long, conflicts_with = "watch")]
    profile: bool,
    #[command(flatten)]
    scenario: ScenarioOptions,
}

pub fn run(game: &Game, args: &Args, out: impl Write) -> Result<Verdict, Failure> {
    args.scenario.host.shared.warn(game);
    match io::stdout().is_terminal() {
        true => print(game, args, AboveBar::new(out)),
        false => print(game, args, out),
    }
}

fn print(game: &Game, args: &Args, mut out: impl Write) -> Result<Verdict, Failure> {
    let (verdict, profile) = match (args.json, args.watch) {
        (true, _) => play(game, args, Trace::new(&mut out, args.every)),
        (false, true) => play(game, args, Timeline::new(&mut out, args.every).live()),
        (false, false) => play(game, args, Timeline::new(&mut out, args.every)),
    }?;
    out.flush()?;
    match profile {
        // The trace holds no wall time.
        Some(profile) if args.json => profile.write(io::stderr())?,
        Some(profile) => profile.write(out)?,
        None => {}
    }
    Ok(verdict)
}

fn play(
    game: &Game,
    args: &Args,
    mut observer: impl Observer,
) -> Result<(Verdict, Option<Profile>), Failure> {
    if args.watch {
        return Ok((watch(game, &args.scenario, &mut observer)?, None));
    }
    let build = if args.profile { Scenario::profiled } else { Scenario::new };
    let mut scenario = build(game, &args.scenario)?;
    Ok((scenario.play(&mut observer)?, scenario.take_profile()))
}
