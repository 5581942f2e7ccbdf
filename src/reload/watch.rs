//! Notices when a file that the host has read changes on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::{Assets, Error, Name, Result};

/// Editors save in steps: they empty the file, or move it away, before the new text is there.
const QUIET_TIME: Duration = Duration::from_millis(50);

/// Assets that watch the folder of each file that they are asked for.
///
/// Watching folders, not files, is what survives an editor that saves by renaming. Watching only
/// those folders keeps a large asset root cheap.
pub(crate) struct Watcher {
    assets: Arc<dyn Assets>,
    root: PathBuf,
    watched: Mutex<Watched>,
    /// When the system last reported any change.
    stirred: Arc<Mutex<Option<Instant>>>,
}

struct Watched {
    system: RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
    files: BTreeMap<Name, Seen>,
}

/// A file as it was last read.
struct Seen {
    digest: u64,
    max_len: usize,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    hasher.finish()
}

impl Watcher {
    pub fn new(assets: Arc<dyn Assets>) -> Result<Self> {
        let refuse = |reason: String| Error::invalid("hot_reload", reason);
        let root =
            assets.root().ok_or_else(|| refuse("these assets have no folder to watch".into()))?;
        let stirred = Arc::new(Mutex::new(None));
        let stir = Arc::clone(&stirred);
        let system = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                *lock(&stir) = Some(Instant::now());
            }
        });
        let system = system.map_err(|error| refuse(error.to_string()))?;
        let watched =
            Mutex::new(Watched { system, folders: BTreeSet::new(), files: BTreeMap::new() });
        Ok(Self { root: root.to_owned(), assets, watched, stirred })
    }

    /// The files whose text has changed, once the disk has gone quiet.
    pub fn changed_files(&self) -> Vec<Name> {
        if lock(&self.stirred).take_if(|last| last.elapsed() >= QUIET_TIME).is_none() {
            return Vec::new();
        }
        // Systems differ in which path they report, and texts do not.
        let mut watched = lock(&self.watched);
        let changed = watched.files.iter_mut().filter_map(|(path, seen)| {
            let now = digest(&self.assets.read(path, seen.max_len).ok()?);
            (std::mem::replace(&mut seen.digest, now) != now).then(|| path.clone())
        });
        changed.collect()
    }
}

impl Assets for Watcher {
    fn read(&self, path: &str, max_len: usize) -> io::Result<Vec<u8>> {
        let mut watched = lock(&self.watched);
        let file = self.root.join(path);
        let folder = file.parent().filter(|folder| !watched.folders.contains(*folder));
        let bytes = self.assets.read(path, max_len)?;
        if let Some(folder) = folder {
            if let Err(error) = watched.system.watch(folder, RecursiveMode::NonRecursive) {
                log::warn!(target: "script_host", "cannot watch {}: {error}", folder.display());
            }
            watched.folders.insert(folder.to_owned());
        }
        // Only a reload updates the digest; a mere look at a file must not hide its change.
        if max_len > 0 {
            watched
                .files
                .entry(path.into())
                .or_insert_with(|| Seen { digest: digest(&bytes), max_len });
        }
        Ok(bytes)
    }

    fn list(&self, dir: &str) -> io::Result<Vec<String>> {
        self.assets.list(dir)
    }

    fn root(&self) -> Option<&Path> {
        Some(&self.root)
    }
}
