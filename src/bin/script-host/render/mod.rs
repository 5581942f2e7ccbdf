//! The `render` subcommand.

use std::io::Write;
use std::path::Path;

use crate::exit::{Failure, Verdict};

/// Draw a script, level or kind as a PNG or an animated GIF
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Path, _: &Args, _: impl Write) -> Result<Verdict, Failure> {
    Err(Failure::Usage("`render` is not built yet".into()))
}
