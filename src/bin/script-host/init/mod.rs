//! The `init` subcommand.

use std::io::Write;
use std::path::Path;

use crate::exit::{Failure, Verdict};

/// Write a starter boss, level, test and editor set-up
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Path, _: &Args, _: impl Write) -> Result<Verdict, Failure> {
    Err(Failure::Usage("`init` is not built yet".into()))
}
