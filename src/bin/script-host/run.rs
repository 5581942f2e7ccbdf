//! The `run` subcommand.

use std::io::Write;
use std::num::NonZeroU64;
use std::path::Path;

use crate::exit::{Failure, Verdict};
use crate::options::ScenarioOptions;
use crate::scenario::Scenario;
use crate::timeline::Timeline;
use crate::trace::Trace;

#[derive(clap::Args)]
pub struct Args {
    /// Print every event as a line of JSON, in place of the timeline
    #[arg(long)]
    json: bool,
    /// Print every entity's state each Nth tick
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    states: Option<NonZeroU64>,
    #[command(flatten)]
    scenario: ScenarioOptions,
}

pub fn run(assets: &Path, args: &Args, out: impl Write) -> Result<Verdict, Failure> {
    let scenario = Scenario::new(assets, &args.scenario)?;
    Ok(match args.json {
        true => scenario.play(&mut Trace::new(out, args.states))?,
        false => scenario.play(&mut Timeline::new(out, args.states))?,
    })
}
