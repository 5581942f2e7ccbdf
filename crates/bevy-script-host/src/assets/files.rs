//! The loaded files, as the host reads them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use script_host::Assets;

/// Scripts can ask for any number of files that are not there.
const MAX_MISSING: usize = 4096;

/// A file's bytes, or why it has failed to load.
type Contents = Result<Vec<u8>, String>;

/// Clones share their files.
#[derive(Clone, Default)]
pub(super) struct Files(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    contents: BTreeMap<String, Contents>,
    asked_for: BTreeSet<String>,
}

impl Files {
    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn len(&self) -> usize {
        self.lock().contents.len()
    }

    pub fn has(&self, path: &str) -> bool {
        self.lock().contents.contains_key(path)
    }

    /// Tells whether that has changed it.
    pub fn set(&self, path: &str, contents: Contents) -> bool {
        self.lock().contents.insert(path.into(), contents.clone()) != Some(contents)
    }

    pub fn remove(&self, path: &str) {
        self.lock().contents.remove(path);
    }

    /// Whether the host has read a file, or looked for it. It needs no reload of any other, such as a test.
    pub fn was_asked_for(&self, path: &str) -> bool {
        self.lock().asked_for.contains(path)
    }
}

impl Assets for Files {
    fn read(&self, path: &str, max_len: usize) -> io::Result<Vec<u8>> {
        let Shared { contents, asked_for } = &mut *self.lock();
        if contents.contains_key(path) || asked_for.len() < MAX_MISSING {
            asked_for.insert(path.into());
        }
        match contents.get(path).ok_or(io::ErrorKind::NotFound)? {
            Ok(bytes) => Ok(bytes[..bytes.len().min(max_len.saturating_add(1))].to_vec()),
            Err(why) => Err(io::Error::other(why.clone())),
        }
    }

    fn list(&self, dir: &str) -> io::Result<Vec<String>> {
        let (shared, prefix) =
            (self.lock(), if dir.is_empty() { String::new() } else { format!("{dir}/") });
        let below = shared
            .contents
            .range(prefix.clone()..)
            .map_while(|(path, _)| path.strip_prefix(&prefix));
        let names = BTreeSet::from_iter(below.filter_map(|path| path.split('/').next()));
        Ok(names.into_iter().map(String::from).collect())
    }
}
