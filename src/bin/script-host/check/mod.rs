//! The `check` subcommand.

use std::io::Write;
use std::path::Path;

use crate::exit::{Failure, Verdict};

/// Look for mistakes in scripts, levels, kinds and mods
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Path, _: &Args, _: impl Write) -> Result<Verdict, Failure> {
    Err(Failure::Usage("`check` is not built yet".into()))
}
