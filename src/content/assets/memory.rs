//! Files held in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::{Arc, PoisonError, RwLock};
use std::{fmt, io};

use super::{Assets, clean_path, folder_error};
use crate::Name;

type Map = BTreeMap<Name, Vec<u8>>;

/// Files held in memory, for `include_str!` and for tests.
///
/// Clones share one map, so a game can keep a clone and change a file that the host then reloads.
///
/// ```
/// use script_host::{Assets, MemoryAssets};
///
/// let assets = MemoryAssets::new().with("scripts/crab.lua", "-- first draft");
/// assets.clone().insert("scripts/crab.lua", "-- second draft");
/// assert_eq!(assets.read("scripts/crab.lua", 1024)?, b"-- second draft");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct MemoryAssets(Arc<RwLock<Map>>);

impl MemoryAssets {
    /// A map with no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same as [`insert`](Self::insert), for chaining.
    #[must_use]
    pub fn with(self, path: impl AsRef<str>, bytes: impl AsRef<[u8]>) -> Self {
        self.insert(path, bytes);
        self
    }

    /// Adds or replaces a file. `path` is relative to the root, and `\` reads as `/`.
    pub fn insert(&self, path: impl AsRef<str>, bytes: impl AsRef<[u8]>) {
        let (path, bytes) = (key(path.as_ref()), bytes.as_ref().to_vec());
        let mut files = self.0.write().unwrap_or_else(PoisonError::into_inner);
        files.insert(path, bytes);
    }

    /// Removes a file, and tells whether it was there.
    pub fn remove(&self, path: impl AsRef<str>) -> bool {
        let path = key(path.as_ref());
        let mut files = self.0.write().unwrap_or_else(PoisonError::into_inner);
        files.remove(&path).is_some()
    }
}

/// A path that cannot be cleaned stays as it is: the host says why when it is asked to read it.
fn key(path: &str) -> Name {
    clean_path(path).unwrap_or_else(|_| path.into())
}

/// The paths below `dir`, relative to it.
fn below<'a>(files: &'a Map, dir: &str) -> impl Iterator<Item = &'a str> {
    let prefix = if dir.is_empty() { String::new() } else { format!("{dir}/") };
    files
        .range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded))
        .map_while(move |(path, _)| path.strip_prefix(&prefix))
}

impl Assets for MemoryAssets {
    fn read(&self, path: &str, max_len: usize) -> io::Result<Vec<u8>> {
        let files = self.0.read().unwrap_or_else(PoisonError::into_inner);
        match files.get(path) {
            Some(bytes) => Ok(bytes[..bytes.len().min(max_len.saturating_add(1))].to_vec()),
            None if below(&files, path).next().is_some() => Err(folder_error()),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, dir: &str) -> io::Result<Vec<String>> {
        let files = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let names: BTreeSet<_> =
            below(&files, dir).filter_map(|path| path.split('/').next()).collect();
        Ok(names.into_iter().map(String::from).collect())
    }
}

impl<P: AsRef<str>, B: AsRef<[u8]>> FromIterator<(P, B)> for MemoryAssets {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(files: I) -> Self {
        files.into_iter().fold(Self::new(), |assets, (path, bytes)| assets.with(path, bytes))
    }
}

impl fmt::Debug for MemoryAssets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files = self.0.read().unwrap_or_else(PoisonError::into_inner);
        f.debug_tuple("MemoryAssets").field(&files.keys()).finish()
    }
}
