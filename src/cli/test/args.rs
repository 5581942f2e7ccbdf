//! Reads the arguments of a test's request.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Error, Fault};

pub enum Problem {
    /// The test asked for something impossible.
    Misuse(String),
    Fault(Box<Fault>),
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Script(_) | Error::File(_) => Self::Fault(Box::new(error.into())),
            other => Self::Misuse(other.to_string()),
        }
    }
}

pub fn misuse(why: impl Into<String>) -> Problem {
    Problem::Misuse(why.into())
}

pub fn argument<T: DeserializeOwned>(args: &Value, name: &str) -> Result<T, Problem> {
    if args[name].is_null() {
        return Err(misuse(format!("`{name}` is missing")));
    }
    serde_path_to_error::deserialize(&args[name]).map_err(|error| {
        let path = format!("{name}.{}", error.path());
        misuse(format!("`{}`: {}", path.trim_end_matches('.'), error.inner()))
    })
}

pub fn optional<T: DeserializeOwned + Default>(args: &Value, name: &str) -> Result<T, Problem> {
    if args[name].is_null() { Ok(T::default()) } else { argument(args, name) }
}

/// Lua cannot tell an empty list from an empty object.
pub fn list<T: DeserializeOwned>(args: &Value, name: &str) -> Result<Vec<T>, Problem> {
    if args[name] == json!({}) { Ok(Vec::new()) } else { argument(args, name) }
}

/// Each is boxed in a table, so that a nil keeps its place.
pub fn varargs(args: &Value) -> Result<Vec<Value>, Problem> {
    Ok(list::<Value>(args, "args")?.iter().map(|it| it["value"].clone()).collect())
}
