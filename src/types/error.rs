//! Why a call on the host failed.

use std::fmt;

use crate::{EntityId, Fault, Json, Name};

/// The result of a call on the host.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call on the host failed. Its text names the place and the cause.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file is missing, unreadable or malformed.
    #[error(transparent)]
    File(Box<FileError>),
    /// A script failed to load or to run.
    #[error(transparent)]
    Script(Box<Fault>),
    /// The id is stale, or belongs to another host.
    #[error("there is no entity {0}: it has died, was despawned or never existed")]
    NoSuchEntity(EntityId),
    /// A value that the game passed cannot be used.
    #[error("{what}: {reason}")]
    #[non_exhaustive]
    Invalid {
        /// The argument or setting at fault.
        what: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A save, recording, snapshot or delta is cut short, damaged, or of a version that cannot be read.
    #[error("cannot read the {what}: {reason}")]
    #[non_exhaustive]
    Unreadable {
        /// `save`, `recording`, `snapshot` or `delta`.
        what: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// A script's value cannot go into a save, or cannot come back from one.
    #[error("{path} does not survive a save: {reason}")]
    #[non_exhaustive]
    Unsaveable {
        /// Where the value is, such as `boss_crab#3.attack.on_done`.
        path: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A delta is not the one that the replica needs next. A new snapshot mends that.
    #[error("{reason}")]
    #[non_exhaustive]
    OutOfStep {
        /// How the two are out of step.
        reason: String,
    },
    /// A call handler refused the call.
    #[error("the call was rejected: {reason}")]
    #[non_exhaustive]
    Rejected {
        /// What it gave to `response:reject`.
        reason: Json,
    },
    /// A host-wide limit was reached.
    #[error("{reason}")]
    #[non_exhaustive]
    Limit {
        /// Which, and the setter that raises it.
        reason: String,
    },
}

impl Error {
    pub(crate) fn limit(reason: String) -> Self {
        Self::Limit { reason }
    }

    pub(crate) fn invalid(what: impl fmt::Display, reason: impl fmt::Display) -> Self {
        Self::Invalid { what: what.to_string(), reason: reason.to_string() }
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        Self::File(Box::new(error))
    }
}

impl From<Box<Fault>> for Error {
    fn from(fault: Box<Fault>) -> Self {
        Self::Script(fault)
    }
}

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileError {
    /// The file's path from the asset root.
    pub file: Name,
    /// The line, counted from 1, where it is known.
    pub line: Option<u32>,
    /// The key path, such as `enemies[3].position.x`, where there is one.
    pub key: Option<String>,
    /// The cause, with the nearest valid name for a typo.
    pub message: String,
}

impl FileError {
    pub(crate) fn new(file: impl Into<Name>, message: impl fmt::Display) -> Self {
        Self { file: file.into(), line: None, key: None, message: message.to_string() }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if let Some(key) = &self.key {
            write!(f, ": {key}")?;
        }
        write!(f, ": {}", self.message)
    }
}

impl std::error::Error for FileError {}
