//! Notices when a file that the host has read changes on disk.
//!
//! A thread polls the metadata of each file by its path. The system's change notifications follow
//! a folder and not a path, so they stop when a folder is replaced or a link is re-pointed.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, SystemTime};
use std::{fs, io, mem, thread};

use crate::{Assets, Error, Name, Result};

/// A file is read once it has stayed the same for one interval. Editors save in steps: they empty
/// the file, or move it away, before the new text is there.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Files that are saved together reload together, so one waits this many polls for the others.
const MAX_BUSY_POLLS: u32 = 10;
/// The coarsest modification times, on FAT. Two writes this close may leave the same metadata.
const TIME_RESOLUTION: Duration = Duration::from_secs(2);

/// Assets that watch each file that they are asked for.
pub(crate) struct Watcher {
    assets: Arc<dyn Assets>,
    root: PathBuf,
    /// The thread ends when this is dropped.
    watched: Arc<Mutex<Watched>>,
}

#[derive(Default)]
struct Watched {
    files: BTreeMap<Name, Seen>,
    /// The files that may have new text, and that nothing is writing.
    settled: Vec<Name>,
}

struct Seen {
    /// Of the text as it was last read.
    digest: u64,
    max_len: usize,
    /// As of the latest poll. None while the file is missing.
    stamp: Option<Stamp>,
    /// True if the text cannot differ from `digest` unless `stamp` changes.
    is_verified: bool,
}

/// The metadata that changes when a file is written or replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    len: u64,
    modified: Option<SystemTime>,
    created: Option<SystemTime>,
    /// The device, the inode and its change time, which a tool cannot set back.
    #[cfg(unix)]
    inode: (u64, u64, i64, i64),
}

impl Stamp {
    /// Follows links.
    fn of(file: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let found = fs::metadata(file).ok()?;
        Some(Self {
            len: found.len(),
            modified: found.modified().ok(),
            created: found.created().ok(),
            #[cfg(unix)]
            inode: (found.dev(), found.ino(), found.ctime(), found.ctime_nsec()),
        })
    }

    /// True if a write from now on must give the file another modification time.
    fn is_conclusive(self) -> bool {
        let age = |time: SystemTime| time.elapsed().unwrap_or_else(|ahead| ahead.duration());
        self.modified.is_some_and(|time| age(time) > TIME_RESOLUTION)
    }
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
        let watched = Arc::default();
        let (polled_root, polled) = (root.to_owned(), Arc::downgrade(&watched));
        thread::Builder::new()
            .name("script-host watcher".into())
            .spawn(move || poll(&polled_root, &polled))
            .map_err(|error| refuse(error.to_string()))?;
        Ok(Self { root: root.to_owned(), assets, watched })
    }

    /// The files whose text has changed, once they are no longer being written.
    pub fn changed_files(&self) -> Vec<Name> {
        let mut watched = lock(&self.watched);
        let mut paths = mem::take(&mut watched.settled);
        paths
            .retain(|path| watched.files.get_mut(path).is_some_and(|seen| self.reread(path, seen)));
        paths
    }

    /// Reads a settled file, and tells whether its text is new. If that fails, it is tried again
    /// after the next poll.
    fn reread(&self, path: &str, seen: &mut Seen) -> bool {
        let is_conclusive = seen.stamp.is_some_and(Stamp::is_conclusive);
        let Ok(bytes) = self.assets.read(path, seen.max_len) else { return false };
        // Another save may have begun since the poll.
        if Stamp::of(&self.root.join(path)) != seen.stamp {
            return false;
        }
        seen.is_verified = is_conclusive;
        mem::replace(&mut seen.digest, digest(&bytes)) != seen.digest
    }
}

/// Updates the stamps and the list of settled files, until the [`Watcher`] is dropped.
fn poll(root: &Path, watched: &Weak<Mutex<Watched>>) {
    let mut busy_polls = 0;
    while let Some(watched) = watched.upgrade() {
        // The lock is not held while the disk is asked, so a slow disk does not hold up a tick.
        let paths: Vec<Name> = lock(&watched).files.keys().cloned().collect();
        let stamps: Vec<_> = paths.iter().map(|path| Stamp::of(&root.join(&**path))).collect();

        let (mut settled, mut is_busy) = (Vec::new(), false);
        let mut locked = lock(&watched);
        for (path, stamp) in paths.into_iter().zip(stamps) {
            let Some(seen) = locked.files.get_mut(&path) else { continue };
            if seen.stamp != stamp {
                (seen.stamp, seen.is_verified, is_busy) = (stamp, false, true);
            } else if stamp.is_some() && !seen.is_verified {
                settled.push(path);
            }
        }
        busy_polls = if is_busy { MAX_BUSY_POLLS.min(busy_polls + 1) } else { 0 };
        if is_busy && busy_polls < MAX_BUSY_POLLS {
            settled.clear();
        }
        locked.settled = settled;
        drop(locked);
        drop(watched);
        thread::sleep(POLL_INTERVAL);
    }
}

impl Assets for Watcher {
    fn read(&self, path: &str, max_len: usize) -> io::Result<Vec<u8>> {
        // Only a reload updates the digest; a mere look at a file must not hide its change.
        if max_len == 0 || lock(&self.watched).files.contains_key(path) {
            return self.assets.read(path, max_len);
        }
        // Before the read, so that a write in between shows as a change.
        let stamp = Stamp::of(&self.root.join(path));
        let is_verified = stamp.is_some_and(Stamp::is_conclusive);
        let bytes = self.assets.read(path, max_len)?;
        let seen = Seen { digest: digest(&bytes), max_len, stamp, is_verified };
        lock(&self.watched).files.insert(path.into(), seen);
        Ok(bytes)
    }

    fn list(&self, dir: &str) -> io::Result<Vec<String>> {
        self.assets.list(dir)
    }

    fn root(&self) -> Option<&Path> {
        Some(&self.root)
    }
}
