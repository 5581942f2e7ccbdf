//! A script's failure, as data.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{EntityId, Error, Name};

/// A script failed. Its `Display` form is one line that says where, what and in which callback.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fault {
    /// What sort of failure it was.
    pub kind: FaultKind,
    /// The entity whose code failed. Services, files and failed spawns have none.
    pub entity: Option<EntityId>,
    /// That entity's kind.
    pub entity_kind: Option<Name>,
    /// The callback or hook that was running, such as `update`.
    pub callback: Option<Name>,
    /// The file, from the asset root.
    pub file: Option<Name>,
    /// The line, counted from 1.
    pub line: Option<u32>,
    /// The cause, without the place.
    pub message: String,
    /// The Lua frames, innermost first, one to a line. Empty when no Lua was running.
    pub traceback: String,
    /// Usually 0. After 256 faults with the same place and message in one tick, the rest are only
    /// counted, and one more fault at the end of the tick stands for this many.
    #[serde(default)]
    pub repeats: u64,
}

/// What sort of failure a [`Fault`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FaultKind {
    /// A file is missing or malformed, or raised an error at file level.
    Load,
    /// A callback raised an error, or left a bad value in a field.
    Runtime,
    /// It ran too many instructions, or for too long.
    Budget,
    /// Its VM outgrew the memory limit.
    Memory,
    /// It made too many actions, spawns, messages or tasks.
    Quota,
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, message: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            kind,
            entity: None,
            entity_kind: None,
            callback: None,
            file: None,
            line: None,
            message: message.into(),
            traceback: String::new(),
            repeats: 0,
        })
    }
}

/// Restates an error as the fault that the host would report for it, had no caller been waiting.
impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            Error::Script(fault) => *fault,
            Error::File(error) => {
                let key = error.key.map_or_else(String::new, |key| key + ": ");
                Self {
                    file: Some(error.file),
                    line: error.line,
                    ..*Self::new(FaultKind::Load, key + &error.message)
                }
            }
            Error::Limit { reason: message } => *Self::new(FaultKind::Quota, message),
            other => *Self::new(FaultKind::Runtime, other.to_string()),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use crate::types::text::one_line;
        match (self.file.as_ref().map(one_line), self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        write!(f, "{}", one_line(&self.message))?;
        let id = self.entity.map_or_else(String::new, |id| id.to_string());
        match (self.callback.as_ref().map(one_line), self.entity_kind.as_ref().map(one_line)) {
            (Some(callback), Some(kind)) => write!(f, " (in {callback} of {kind}{id})"),
            (Some(callback), None) => write!(f, " (in {callback})"),
            (None, _) => Ok(()),
        }
    }
}

impl std::error::Error for Fault {}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Load => "load",
            Self::Runtime => "runtime",
            Self::Budget => "budget",
            Self::Memory => "memory",
            Self::Quota => "quota",
        })
    }
}
