//! Lua errors as Rust values.

use super::Returned;
use crate::{Error, Fault, FileError};

/// How a native function ends.
pub(crate) type Outcome = Result<Returned, Raise>;

/// Why Rust code stops early. It becomes a Lua error only once every Rust frame has returned.
#[derive(Debug)]
pub(crate) enum Raise {
    /// A new error, which gets the place of the calling script.
    Message(String),
    /// A failure that has its place already.
    Fault(Box<Fault>),
    /// Lua code raised an error. The VM keeps the error value, to raise it again unchanged.
    Thrown(Box<Fault>),
    /// A limit has ended the whole call. Scripts cannot catch this.
    Killed,
}

impl Raise {
    /// A new error, unless a condition `holds`.
    pub fn unless(holds: bool, problem: &str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(problem.into()) }
    }

    /// Says which API function a new error came from.
    #[cold]
    pub fn within(self, function: &str) -> Self {
        match self {
            Self::Message(message) => Self::Message(format!("{function}: {message}")),
            other => other,
        }
    }
}

impl From<String> for Raise {
    fn from(message: String) -> Self {
        Self::Message(message)
    }
}

impl From<&str> for Raise {
    fn from(message: &str) -> Self {
        Self::Message(message.into())
    }
}

impl From<Box<Fault>> for Raise {
    fn from(fault: Box<Fault>) -> Self {
        Self::Fault(fault)
    }
}

impl From<FileError> for Raise {
    fn from(error: FileError) -> Self {
        Self::Message(error.to_string())
    }
}

impl From<Error> for Raise {
    fn from(error: Error) -> Self {
        match error {
            Error::Script(fault) => Self::Fault(fault),
            other => Self::Message(other.to_string()),
        }
    }
}

/// Returns a formatted [`Raise::Message`] from the enclosing function.
macro_rules! fail {
    ($($format:tt)*) => {
        return Err($crate::vm::Raise::Message(format!($($format)*)))
    };
}
pub(crate) use fail;
