//! The `script-host` command, as a function that takes a game's own builder.
//!
//! A game whose functions, kinds or `on_new_vm` hooks are declared in Rust gets a command that knows them:
//!
//! ```no_run
//! use script_host::{ScriptHost, Signature};
//!
//! fn main() -> std::process::ExitCode {
//!     let builder = ScriptHost::builder().asset_dir("assets").action(Signature::new("glow"));
//!     script_host::cli::run(builder, std::env::args_os())
//! }
//! ```
//!
//! The manual has [the subcommands](crate::manual::cli), and [how the builder is used](crate::manual::project).

mod check;
mod client;
mod exit;
mod game;
mod init;
mod options;
mod overlay;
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

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::text::{needs_escape, one_line};
use crate::{HostBuilder, Queries};
use exit::{Failure, Verdict};
use game::Game;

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
#[command(name = "script-host", version, after_help = EXAMPLES)]
struct Cli {
    /// The asset root, where every path starts and script-host.json is [default: the game's, or the working directory]
    #[arg(long, global = true, value_name = "DIR")]
    assets: Option<PathBuf>,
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
    /// Print Lua Language Server definitions of the whole API, with the game's own functions
    ///
    /// Save them as a .lua file in the project, and an editor completes and checks every call.
    #[command(after_long_help = "Example:\n  script-host defs > script-host.d.lua")]
    Defs,
    Init(init::Args),
}

/// Runs the command, prints to standard output and standard error, and gives the exit status. `args` start with
/// the program's name.
pub fn run(builder: HostBuilder, args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    start(builder, None, args.into_iter().map(Into::into).collect())
}

/// The same, with the game's own `answers` to the queries that the project file has no stand-in for.
pub fn run_with_queries(
    builder: HostBuilder,
    answers: impl Queries + 'static,
    args: impl IntoIterator<Item = impl Into<OsString>>,
) -> ExitCode {
    start(builder, Some(Box::new(answers)), args.into_iter().map(Into::into).collect())
}

fn start(builder: HostBuilder, answers: Option<Box<dyn Queries>>, args: Vec<OsString>) -> ExitCode {
    match parse(&args) {
        Ok(cli) => exit::code(execute(cli, builder, answers)),
        Err(error) => {
            // The reader may have closed the pipe.
            _ = error.print();
            ExitCode::from(error.exit_code() as u8)
        }
    }
}

/// Clap's errors quote the arguments as they are, and a shell's `*` can put any file's name there.
/// So the error that is shown comes from parsing escaped arguments.
fn parse(args: &[OsString]) -> Result<Cli, clap::Error> {
    let words = || args.iter().map(|word| word.to_string_lossy());
    Cli::try_parse_from(args).map_err(|error| {
        match words().any(|word| word.contains(needs_escape)) {
            true => Cli::try_parse_from(words().map(|word| one_line(word).to_string()))
                .err()
                .unwrap_or_else(|| clap::Error::new(error.kind())),
            false => error,
        }
    })
}

fn execute(
    cli: Cli,
    builder: HostBuilder,
    answers: Option<Box<dyn Queries>>,
) -> Result<Verdict, Failure> {
    let root = cli
        .assets
        .or_else(|| builder.assets.root().map(PathBuf::from))
        .unwrap_or_else(|| ".".into());
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let open = || Game::open(builder.clone(), &root, answers);
    let verdict = match cli.command {
        Command::Run(args) => open()?.answering(|game| run::run(game, &args, &mut out))?,
        Command::Render(args) => open()?.answering(|game| render::run(game, &args, &mut out))?,
        Command::Replay(args) => replay::run(&open()?, &args, &mut out)?,
        Command::Check(args) => open()?.answering(|game| check::run(game, &args, &mut out))?,
        Command::Test(args) => test::run(&open()?, &args, &mut out)?,
        Command::Init(args) => init::run(builder, &root, &args, &mut out)?,
        Command::Defs => {
            out.write_all(open()?.builder().lua_definitions().as_bytes())?;
            Verdict::Clean
        }
    };
    out.flush()?;
    Ok(verdict)
}
