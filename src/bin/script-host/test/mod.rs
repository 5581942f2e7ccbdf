//! The `test` subcommand.

use std::io::Write;
use std::path::Path;

use crate::exit::{Failure, Verdict};

/// Run Lua test files
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Path, _: &Args, _: impl Write) -> Result<Verdict, Failure> {
    Err(Failure::Usage("`test` is not built yet".into()))
}
