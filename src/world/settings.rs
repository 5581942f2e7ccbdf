//! The values that the game shares with every script and level, such as the difficulty.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::types::digest::Digest;
use crate::{Json, Name};

/// One that has been set to null keeps its entry, so that a load does not bring back the builder's value.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    values: Arc<BTreeMap<Name, Json>>,
    /// The sum of the digests of those that are not null.
    digest: u64,
}

impl Settings {
    pub fn get(&self, name: &str) -> Option<&Json> {
        self.values.get(name).filter(|value| !value.is_null())
    }

    /// The names of all, even those that are null.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(Name::as_str)
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    pub fn set(&mut self, name: Name, value: Json) {
        let digest = |value: Option<&Json>| value.map_or(0, |value| Digest::of((&name, value)));
        let (old, new) = (digest(self.get(&name)), digest(Some(&value).filter(|it| !it.is_null())));
        self.digest = self.digest.wrapping_sub(old).wrapping_add(new);
        Arc::make_mut(&mut self.values).insert(name, value);
    }

    pub fn to_vec(&self) -> Vec<(Name, Json)> {
        self.values.iter().map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// These settings, with some replaced.
    pub fn with(mut self, values: impl IntoIterator<Item = (Name, Json)>) -> Self {
        values.into_iter().for_each(|(name, value)| self.set(name, value));
        self
    }
}
