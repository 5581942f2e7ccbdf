//! The `run` subcommand.

use std::io::Write;
use std::num::NonZeroU64;
use std::path::Path;

use crate::exit::{Failure, Verdict};
use crate::options::ScenarioOptions;
use crate::scenario::{Observer, Scenario};
use crate::timeline::Timeline;
use crate::trace::Trace;
use crate::watch::watch;

#[derive(clap::Args)]
pub struct Args {
    /// Print every event as a line of JSON, in place of the timeline
    #[arg(long)]
    json: bool,
    /// Print every entity's state each Nth tick
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    states: Option<NonZeroU64>,
    /// Play in real time until interrupted, and reload files as they are saved
    #[arg(long, conflicts_with = "check_saves")]
    watch: bool,
    #[command(flatten)]
    scenario: ScenarioOptions,
}

pub fn run(assets: &Path, args: &Args, out: impl Write) -> Result<Verdict, Failure> {
    match (args.json, args.watch) {
        (true, _) => play(assets, args, Trace::new(out, args.states)),
        (false, true) => play(assets, args, Timeline::new(out, args.states).live()),
        (false, false) => play(assets, args, Timeline::new(out, args.states)),
    }
}

fn play(assets: &Path, args: &Args, mut observer: impl Observer) -> Result<Verdict, Failure> {
    match args.watch {
        true => watch(assets, &args.scenario, &mut observer),
        false => Scenario::new(assets, &args.scenario)?.play(&mut observer),
    }
}
