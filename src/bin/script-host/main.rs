//! The `script-host` command: plays scripts and levels without the game.

mod check;
mod client;
mod exit;
mod init;
mod options;
mod profile;
mod progress;
mod record;
mod render;
mod replay;
mod rollback_check;
mod run;
mod save_check;
mod save_file;
mod scenario;
mod target;
mod test;
mod timeline;
mod trace;
mod traceback;
mod values;
mod watch;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use script_host::text::{needs_escape, one_line};

use exit::{Failure, Verdict};

const EXAMPLES: &str = "\
Examples:
  script-host init my-game                Write a starter boss, level and test
  script-host run warden --dps 80         Read what a boss does as it is worn down
  script-host render warden -o fight.gif  See it
  script-host check scripts               Find mistakes in every file

`script-host help COMMAND` explains each one. The exit status is 0 when clean, 1 when a file is
refused, a script faults or a test fails, and 2 for wrong usage.";

/// Plays, draws, checks and tests enemy scripts and levels without the game.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    /// The asset root, where every path starts
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    assets: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Render(render::Args),
    Replay(replay::Args),
    Check(check::Args),
    Test(test::Args),
    /// Print Lua Language Server definitions of the whole API
    ///
    /// Save them as a .lua file in the project, and an editor completes and checks every call.
    #[command(after_long_help = "Example:\n  script-host defs > script-host.d.lua")]
    Defs,
    Init(init::Args),
}

fn main() -> ExitCode {
    exit::code(parse().and_then(execute))
}

/// Clap's errors quote the arguments as they are, and a shell's `*` can put any file's name there.
/// So the error that is shown comes from parsing escaped arguments.
fn parse() -> Result<Cli, Failure> {
    let words = || std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    Cli::try_parse().map_err(|error| {
        if !words().any(|word| word.contains(needs_escape)) {
            error.exit();
        }
        match Cli::try_parse_from(words().map(|word| one_line(word).to_string())) {
            Err(escaped) => escaped.exit(),
            Ok(_) => Failure::Usage(error.kind().to_string()),
        }
    })
}

fn execute(cli: Cli) -> Result<Verdict, Failure> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let verdict = match cli.command {
        Command::Run(args) => run::run(&cli.assets, &args, &mut out)?,
        Command::Render(args) => render::run(&cli.assets, &args, &mut out)?,
        Command::Replay(args) => replay::run(&cli.assets, &args, &mut out)?,
        Command::Check(args) => check::run(&cli.assets, &args, &mut out)?,
        Command::Test(args) => test::run(&cli.assets, &args, &mut out)?,
        Command::Init(args) => init::run(&cli.assets, &args, &mut out)?,
        Command::Defs => {
            out.write_all(script_host::ScriptHost::builder().lua_definitions().as_bytes())?;
            Verdict::Clean
        }
    };
    out.flush()?;
    Ok(verdict)
}
