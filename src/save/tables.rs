//! The values that a save writes once, and that its records refer to by index.

use super::convert::{Convert, read_json, to_saved};
use super::{ENVELOPE, format};
use crate::pool::Pool;
use crate::{Json, Name, Result};

/// A save's shared values. Writing fills the pools, and loading reads the lists.
///
/// An index that is out of range reads as an empty value, as one into a graph reads as nil.
#[derive(Default)]
pub(super) struct Tables {
    json_pool: Pool<Json, format::Json>,
    name_pool: Pool<Name, String>,
    jsons: Vec<Json>,
    names: Vec<Name>,
}

impl Tables {
    /// The saved form of a live value. What it may share with others goes into the tables.
    pub fn save<L: Convert<S, Self>, S>(&mut self, live: &L) -> S {
        live.save(self)
    }

    /// The inverse of [`save`](Self::save).
    pub fn load<L: Convert<S, Self>, S>(&self, saved: &S) -> L {
        L::load(saved, self)
    }

    pub fn into_saved(self) -> format::Shared {
        format::Shared { jsons: self.json_pool.entries, names: self.name_pool.entries }
    }

    pub fn from_saved(format::Shared { jsons, names }: format::Shared) -> Result<Self> {
        let jsons = jsons.into_iter().map(|json| read_json(&json)).collect::<Option<_>>();
        Ok(Self {
            jsons: jsons.ok_or_else(|| ENVELOPE.error("it is malformed: a value is no JSON"))?,
            names: names.into_iter().map(Name::from).collect(),
            ..Self::default()
        })
    }
}

impl Convert<format::JsonRef, Tables> for Json {
    fn save(&self, tables: &mut Tables) -> format::JsonRef {
        format::JsonRef(tables.json_pool.add(self, self.address(), |_| to_saved(self)))
    }

    fn load(saved: &format::JsonRef, tables: &Tables) -> Self {
        tables.jsons.get(saved.0).cloned().unwrap_or_default()
    }
}

impl Convert<format::NameRef, Tables> for Name {
    fn save(&self, tables: &mut Tables) -> format::NameRef {
        format::NameRef(tables.name_pool.add(self, self.as_ptr().addr(), |_| to_saved(self)))
    }

    fn load(saved: &format::NameRef, tables: &Tables) -> Self {
        tables.names.get(saved.0).cloned().unwrap_or_else(|| "".into())
    }
}
