//! How the command ends, and what it says on standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use crate::cli::progress;
use crate::text::one_line;

/// What a subcommand that ran to its end found, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Clean,
    /// A file was refused or a script faulted, and the output says so.
    Faulty,
}

/// Why a subcommand could not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Usage(String),
    /// A save, a recording or a picture could not be read or written.
    #[error("{0}")]
    File(String),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

/// The exit status, after reporting any failure.
pub fn code(result: Result<Verdict, Failure>) -> ExitCode {
    match result {
        Ok(Verdict::Clean) => ExitCode::SUCCESS,
        Ok(Verdict::Faulty) => ExitCode::FAILURE,
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure) => {
            say("error", &failure);
            ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
        }
    }
}

pub fn warn(message: impl Display) {
    say("warning", message);
}

pub fn say(label: &str, message: impl Display) {
    // `eprintln!` would panic on a closed pipe.
    let _ = progress::suspend(|| writeln!(io::stderr(), "{label}: {}", one_line(message)));
}
