//! Shared JSON values.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::types::digest::{Digest, Digestible};
use crate::{Error, Result};

pub(crate) mod compact;
mod layers;

/// A formation's member has three: its number, its entry and its kind. More than this are merged.
const MAX_LAYERS: usize = 8;

/// A JSON value that is cheap to clone: params, a definition's data, or a payload from a script.
///
/// It derefs to [`serde_json::Value`]. Unlike that type, it also deserialises from formats that
/// do not describe themselves, such as postcard.
///
/// An enemy's params and data refer to those of its level entry and its kind. If there are several,
/// the first deref merges them into a copy, which lasts as long as the value.
/// [`parse`](Self::parse), serialising, printing and comparing keep no copy.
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
#[derive(Clone, Default)]
pub struct Json(Option<Arc<Node>>);

#[derive(Clone)]
enum Node {
    Plain {
        value: Value,
        /// The result of [`Json::without_namespaced`], once it has had to make a copy.
        without_namespaced: OnceLock<Json>,
        /// Kept, since many events share one value.
        digest: OnceLock<u64>,
    },
    Layered {
        /// Two or more plain objects, the top one first.
        layers: Box<[Json]>,
        merged: OnceLock<Box<Value>>,
    },
}

impl Json {
    /// JSON's `null`.
    pub const NULL: Self = Self(None);

    /// Deserialises the value into one of the game's own types.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`], with the key path that does not fit `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_path_to_error::deserialize(&*self.value())
            .map_err(|error| Error::invalid("data", error))
    }

    /// Where the value is in memory. Clones have the same address.
    pub(crate) fn address(&self) -> usize {
        self.0.as_ref().map_or(0, |value| Arc::as_ptr(value).addr())
    }

    /// The value, copied first if it is shared.
    pub(crate) fn make_mut(&mut self) -> &mut Value {
        if self.layers().len() != 1 {
            self.0 = Some(Node::plain(self.value().into_owned()));
        }
        let Some(Node::Plain { value, without_namespaced, digest }) =
            self.0.as_mut().map(Arc::make_mut)
        else {
            unreachable!("a value with one layer is plain");
        };
        without_namespaced.take();
        digest.take();
        value
    }

    /// The value. Unlike a deref, this keeps no merged copy, so use it on a definition's JSON.
    pub(crate) fn value(&self) -> Cow<'_, Value> {
        match self.0.as_deref() {
            Some(Node::Layered { merged, .. }) if merged.get().is_none() => {
                Cow::Owned(layers::merge(self.values()))
            }
            _ => Cow::Borrowed(self),
        }
    }

    /// The same value in one layer. A recording stores it so, and a digest sees the layers.
    pub(crate) fn merged(self) -> Self {
        if self.layers().len() > 1 { self.value().into_owned().into() } else { self }
    }

    /// The plain values that it is made of, the top one first. Null has none.
    pub(crate) fn layers(&self) -> &[Self] {
        match self.0.as_deref() {
            None => &[],
            Some(Node::Plain { .. }) => std::slice::from_ref(self),
            Some(Node::Layered { layers, .. }) => layers,
        }
    }

    /// The inverse of [`layers`](Self::layers). None if one is missing, or no value has such layers.
    pub(crate) fn from_layers<'a>(layers: impl Iterator<Item = Option<&'a Self>>) -> Option<Self> {
        let layers: Vec<Self> = layers.map(Option::<&Self>::cloned).collect::<Option<_>>()?;
        let is_plain_object = |layer: &Self| layer.layers().len() == 1 && layer.is_object();
        let can_stack = layers.len() <= MAX_LAYERS && layers.iter().all(is_plain_object);
        (layers.len() == 1 || can_stack).then(|| Self::stack(layers))
    }

    /// Makes one value of plain objects.
    fn stack(mut layers: Vec<Self>) -> Self {
        match layers.len() {
            0 | 1 => layers.pop().unwrap_or_default(),
            2..=MAX_LAYERS => {
                let node = Node::Layered { layers: layers.into(), merged: OnceLock::new() };
                Self(Some(Arc::new(node)))
            }
            _ => layers::merge(layers.iter().map(Deref::deref)).into(),
        }
    }

    fn values(&self) -> impl Iterator<Item = &Value> {
        self.layers().iter().map(Deref::deref)
    }

    /// The top layer, which has the same type as the whole.
    pub(crate) fn top(&self) -> &Value {
        self.values().next().unwrap_or(&Value::Null)
    }

    /// As [`Value::is_null`], but merges nothing.
    pub(crate) fn is_null(&self) -> bool {
        self.top().is_null()
    }

    /// This value with `defaults` under it, sharing both. Objects merge key by key at every depth,
    /// null takes the defaults whole, and anything else hides them.
    pub(crate) fn over(self, defaults: &Self) -> Self {
        if self.is_null() {
            return defaults.clone();
        }
        if !(self.top().is_object() && defaults.top().is_object()) {
            return self;
        }
        // Layers merge from the top down. If these fields have objects in them, that can differ
        // from merging the layers of `defaults` first.
        let is_flat = |layer: &Value| !nests_deeper(layer, 1);
        if defaults.layers().len() > 1 && !self.values().all(is_flat) {
            return self.over(&defaults.value().into_owned().into());
        }
        Self::stack([self.layers(), defaults.layers()].concat())
    }

    /// The keys of an object, each once.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.values().enumerate().flat_map(move |(place, layer)| {
            let keys = layer.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
            keys.filter(move |key| self.values().take(place).all(|above| above.get(key).is_none()))
        })
    }

    /// The fields of an object whose keys have no `:`, or null if there are none. Every call shares
    /// its result with the others.
    pub(crate) fn without_namespaced(&self) -> Self {
        match self.0.as_deref() {
            Some(Node::Plain { value: Value::Object(fields), without_namespaced, .. }) => {
                let kept = || fields.iter().filter(|(key, _)| !key.contains(':'));
                let copy = || kept().map(|(key, value)| (key.clone(), value.clone())).collect();
                match kept().count() {
                    0 => Self::NULL,
                    count if count == fields.len() => self.clone(),
                    _ => without_namespaced.get_or_init(|| Value::Object(copy()).into()).clone(),
                }
            }
            Some(Node::Layered { layers, .. }) => {
                let layers = layers.iter().map(Self::without_namespaced);
                Self::stack(layers.filter(|layer| !layer.is_null()).collect())
            }
            _ => Self::NULL,
        }
    }

    /// Whether arrays and objects nest more than `depth` deep in it.
    pub(crate) fn nests_deeper(&self, depth: usize) -> bool {
        // A layer's deepest part may be hidden by the layer above.
        self.values().any(|layer| nests_deeper(layer, depth)) && nests_deeper(&self.value(), depth)
    }
}

impl Node {
    fn plain(value: Value) -> Arc<Self> {
        Arc::new(Self::Plain {
            value,
            without_namespaced: OnceLock::new(),
            digest: OnceLock::new(),
        })
    }
}

impl Digestible for Json {
    fn add_to(&self, digest: Digest) -> Digest {
        match self.0.as_deref() {
            None => digest.with(0u64),
            Some(Node::Plain { value, digest: known, .. }) => {
                digest.with(known.get_or_init(|| compact::digest(value)))
            }
            Some(Node::Layered { layers, .. }) => layers.iter().fold(digest, Digest::with),
        }
    }
}

impl Deref for Json {
    type Target = Value;

    fn deref(&self) -> &Value {
        match self.0.as_deref() {
            None => &Value::Null,
            Some(Node::Plain { value, .. }) => value,
            Some(Node::Layered { merged, .. }) => {
                merged.get_or_init(|| Box::new(layers::merge(self.values())))
            }
        }
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self((!value.is_null()).then(|| Node::plain(value)))
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        if self.layers().len() <= 1 && other.layers().len() <= 1 {
            return self.address() == other.address() || **self == **other;
        }
        layers::are_equal(&Vec::from_iter(self.values()), &Vec::from_iter(other.values()))
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&*self.value(), f)
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            self.value().serialize(serializer)
        } else {
            compact::flatten(&self.value()).serialize(serializer)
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
