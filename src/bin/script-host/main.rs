//! The `script-host` command: plays scripts and levels without the game.

mod check;
mod client;
mod exit;
mod init;
mod options;
mod record;
mod render;
mod run;
mod save_check;
mod save_file;
mod scenario;
mod target;
mod test;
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
    Render(render::Args),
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
    exit::code(execute(Cli::parse()))
}

fn execute(cli: Cli) -> Result<Verdict, Failure> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let verdict = match cli.command {
        Command::Run(args) => run::run(&cli.assets, &args, &mut out)?,
        Command::Render(args) => render::run(&cli.assets, &args, &mut out)?,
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
