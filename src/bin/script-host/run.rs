//! The `run` subcommand.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use crate::exit::{Failure, Verdict};
use crate::options::ScenarioOptions;
use crate::profile::Profile;
use crate::progress::AboveBar;
use crate::record::Every;
use crate::scenario::{Observer, Scenario};
use crate::timeline::Timeline;
use crate::trace::Trace;
use crate::watch::watch;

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

pub fn run(assets: &Path, args: &Args, out: impl Write) -> Result<Verdict, Failure> {
    match io::stdout().is_terminal() {
        true => print(assets, args, AboveBar::new(out)),
        false => print(assets, args, out),
    }
}

fn print(assets: &Path, args: &Args, mut out: impl Write) -> Result<Verdict, Failure> {
    let (verdict, profile) = match (args.json, args.watch) {
        (true, _) => play(assets, args, Trace::new(&mut out, args.every)),
        (false, true) => play(assets, args, Timeline::new(&mut out, args.every).live()),
        (false, false) => play(assets, args, Timeline::new(&mut out, args.every)),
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
    assets: &Path,
    args: &Args,
    mut observer: impl Observer,
) -> Result<(Verdict, Option<Profile>), Failure> {
    if args.watch {
        return Ok((watch(assets, &args.scenario, &mut observer)?, None));
    }
    let build = if args.profile { Scenario::profiled } else { Scenario::new };
    let mut scenario = build(assets, &args.scenario)?;
    Ok((scenario.play(&mut observer)?, scenario.take_profile()))
}
