//! Shared JSON values.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::{Error, Result};

pub(crate) mod compact;

/// A JSON value that is cheap to clone: params, a definition's data, or a payload from a script.
///
/// It derefs to [`serde_json::Value`]. Unlike that type, it also deserialises from formats that
/// do not describe themselves, such as postcard.
///
/// ```
/// use script_host::{Json, serde_json::json};
///
/// #[derive(serde::Deserialize)]
/// struct Look {
///     radius: f32,
/// }
///
/// let data = Json::from(json!({ "sprite": "crab", "radius": 40 }));
/// assert_eq!(data["sprite"], "crab");
/// assert_eq!(data.parse::<Look>()?.radius, 40.0);
/// # Ok::<(), script_host::Error>(())
/// ```
#[derive(Clone, Default, PartialEq)]
pub struct Json(Option<Arc<Value>>);

impl Json {
    /// JSON's `null`.
    pub const NULL: Self = Self(None);

    /// Deserialises the value into one of the game's own types.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`], with the key path that does not fit `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_path_to_error::deserialize(&**self).map_err(|error| Error::invalid("data", error))
    }

    /// Where the value is in memory. Clones have the same address.
    pub(crate) fn address(&self) -> usize {
        self.0.as_ref().map_or(0, |value| Arc::as_ptr(value).addr())
    }

    /// The value, copied first if it is shared.
    pub(crate) fn make_mut(&mut self) -> &mut Value {
        Arc::make_mut(self.0.get_or_insert_default())
    }
}

impl Deref for Json {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.0.as_deref().unwrap_or(&Value::Null)
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self((!value.is_null()).then(|| Arc::new(value)))
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&**self, f)
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            (**self).serialize(serializer)
        } else {
            compact::flatten(self).serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = if deserializer.is_human_readable() {
            Value::deserialize(deserializer)?
        } else {
            compact::rebuild(Vec::<compact::Token<'_>>::deserialize(deserializer)?)
                .ok_or_else(|| serde::de::Error::custom("malformed JSON value"))?
        };
        Ok(value.into())
    }
}

/// An object's fields by key. A map keeps another order if the game turns on
/// `serde_json/preserve_order`, and that must not show in a save.
fn sorted_fields(fields: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut fields: Vec<_> = fields.iter().collect();
    fields.sort_unstable_by_key(|&(key, _)| key);
    fields
}

/// Whether arrays and objects nest more than `depth` deep in `value`.
pub(crate) fn nests_deeper(value: &Value, depth: usize) -> bool {
    let deeper = |inner| nests_deeper(inner, depth - 1);
    match value {
        Value::Array(items) => depth == 0 || items.iter().any(deeper),
        Value::Object(fields) => depth == 0 || fields.values().any(deeper),
        _ => false,
    }
}
