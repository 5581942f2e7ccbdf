//! The `script-host` command: plays scripts and levels without the game.

mod client;
mod exit;
mod options;
mod record;
mod run;
mod save_check;
mod save_file;
mod scenario;
mod target;
mod timeline;
mod trace;
mod values;
mod watch;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use exit::{Failure, Verdict};

/// Plays enemy scripts and levels without the game.
#[derive(Parser)]
#[command(version)]
struct Cli {
    /// The asset root, where every path starts
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    assets: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Play a script, level or kind headless, and print what happens
    Run(run::Args),
}

fn main() -> ExitCode {
    exit::code(execute(Cli::parse()))
}

fn execute(cli: Cli) -> Result<Verdict, Failure> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let verdict = match cli.command {
        Command::Run(args) => run::run(&cli.assets, &args, &mut out)?,
    };
    out.flush()?;
    Ok(verdict)
}
