//! Reads Lua, JSON and XML files from the game's assets. All of the host's reads go through here.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Assets, Document, clean_path, text};
use crate::types::limits::{Limits, exceeded};
use crate::types::suggest;
use crate::{FileError, Name};

/// The game's [`Assets`] behind path cleaning, size limits and decoding.
#[derive(Clone)]
pub(crate) struct Files {
    assets: Arc<dyn Assets>,
    /// The same files, for reads that must not make a watcher follow them.
    unwatched: Arc<dyn Assets>,
    limits: Arc<Limits>,
    /// Present while the host records.
    read: Option<Arc<Mutex<FileDigests>>>,
}

/// A digest of each text that a file has had when it was read.
pub(crate) type FileDigests = BTreeMap<String, BTreeSet<u64>>;

impl Files {
    pub fn new(assets: Arc<dyn Assets>, limits: &Limits) -> Self {
        Self {
            unwatched: Arc::clone(&assets),
            assets,
            limits: Arc::new(limits.clone()),
            read: None,
        }
    }

    /// The same files, read through a `watcher` of them.
    #[cfg(feature = "hot-reload")]
    pub fn watched_by(self, watcher: Option<Arc<impl Assets>>) -> Self {
        Self { assets: watcher.map_or(self.assets, |watcher| watcher as _), ..self }
    }

    /// The same files, which keep a list of those that are read if `remembers`.
    pub fn remembering(self, remembers: bool) -> Self {
        Self { read: remembers.then(Arc::default), ..self }
    }

    pub fn digests(&self) -> FileDigests {
        self.read
            .iter()
            .flat_map(|read| read.lock().unwrap_or_else(PoisonError::into_inner).clone())
            .collect()
    }

    /// The digest that a file would have if it were read now.
    pub fn digest_of(&self, path: &str) -> Option<u64> {
        let max_len = self.limits.lua_file_size.max(self.limits.json_file_size);
        self.unwatched.read(&clean_path(path).ok()?, max_len).ok().map(|bytes| digest(&bytes))
    }

    /// Reads and decodes a Lua file. Line numbers stay as in the file.
    pub fn lua(&self, path: &str) -> Result<Vec<u8>, FileError> {
        self.code(path, "bytes in a Lua file").and_then(|(path, bytes)| text::lua(&path, &bytes))
    }

    /// Reads and decodes a BulletML file.
    pub fn xml(&self, path: &str) -> Result<String, FileError> {
        self.code(path, "bytes in a BulletML file")
            .and_then(|(path, bytes)| text::xml(&path, &bytes))
    }

    fn code(&self, path: &str, what: &str) -> Result<(Name, Vec<u8>), FileError> {
        let max_len = self.limits.lua_file_size;
        match self.read(path, max_len)? {
            (path, bytes) if bytes.len() > max_len => {
                Err(FileError::new(path, exceeded(max_len, what, "max_lua_file_size")))
            }
            file => Ok(file),
        }
    }

    pub fn json(&self, path: &str) -> Result<Document, FileError> {
        let (path, bytes) = self.read(path, self.limits.json_file_size)?;
        Document::parse(path, &bytes, &self.limits)
    }

    /// False only for a file that is not there, so that any other failure is reported by reading it.
    pub fn exists(&self, path: &str) -> bool {
        let Ok(path) = clean_path(path) else {
            return true;
        };
        !matches!(self.assets.read(&path, 0), Err(error) if error.kind() == ErrorKind::NotFound)
    }

    /// Whether a cleaned path names a file that can be read, which a folder is not.
    pub fn is_file(&self, path: &str) -> bool {
        !path.is_empty() && self.assets.read(path, 0).is_ok()
    }

    /// The error for a path that names no file.
    pub fn why_unreadable(&self, path: &str) -> FileError {
        self.read(path, 0).err().unwrap_or_else(|| FileError::new(path, "no such file"))
    }

    /// The sorted names in a folder; none if it cannot be read. It leaves out hidden names, and the
    /// `__MACOSX` folder that a zip file made on a Mac brings.
    pub fn list(&self, dir: &str) -> Vec<String> {
        let names = clean_path(dir).ok().and_then(|dir| self.assets.list(&dir).ok());
        let mut names = names.unwrap_or_default();
        names.retain(|name| !name.starts_with('.') && name != "__MACOSX");
        names.sort_unstable();
        names.dedup();
        names
    }

    pub fn root(&self) -> Option<&Path> {
        self.assets.root()
    }

    fn read(&self, written: &str, max_len: usize) -> Result<(Name, Vec<u8>), FileError> {
        let path = clean_path(written)?;
        if path.is_empty() {
            return Err(FileError::new(format!("{written:?}"), "the path names no file"));
        }
        let why = match self.assets.read(&path, max_len) {
            Ok(bytes) => {
                if let Some(read) = &self.read {
                    let mut read = read.lock().unwrap_or_else(PoisonError::into_inner);
                    read.entry(path.to_string()).or_default().insert(digest(&bytes));
                }
                return Ok((path, bytes));
            }
            Err(error) if error.kind() == ErrorKind::NotFound => self.why_missing(&path),
            Err(error) => format!("cannot read it: {error}"),
        };
        Err(FileError::new(path, why))
    }

    fn why_missing(&self, path: &str) -> String {
        let place = match self.root() {
            Some(root) if !root.is_dir() => {
                return format!("no such file: the asset root {root:?} is not a folder");
            }
            Some(root) => format!(" under {root:?}"),
            None => String::new(),
        };
        match self.nearest(path).filter(|nearest| nearest != path) {
            Some(nearest) if nearest.strip_prefix(path) == Some(".txt") => {
                format!("no such file{place}, but there is {nearest:?}; remove its \".txt\"")
            }
            Some(nearest) => format!("no such file{place}; did you mean {nearest:?}?"),
            None => format!("no such file{place}"),
        }
    }

    /// A suggestion for a mistyped path: each part is replaced by the closest name in its folder.
    fn nearest(&self, path: &str) -> Option<String> {
        let mut found = String::new();
        for part in path.split('/') {
            let names = self.list(&found);
            let names = || names.iter().map(String::as_str);
            let lacks_extension =
                |name: &&str| name.strip_prefix(part).is_some_and(|rest| rest.starts_with('.'));
            let name = names()
                .find(|&name| name == part)
                .or_else(|| names().find(lacks_extension))
                .or_else(|| suggest::nearest(part, names()))?;
            if !found.is_empty() {
                found.push('/');
            }
            found.push_str(name);
        }
        Some(found)
    }
}

/// A checkout with other line endings has the same files.
fn digest(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&Vec::from_iter(bytes.iter().copied().filter(|&byte| byte != b'\r')))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DirAssets, MemoryAssets};

    fn files(limits: &Limits) -> Files {
        let assets =
            MemoryAssets::new().with("enemies/crab.lua", "x = 1").with("enemies/bat.json", "[[1]]");
        Files::new(Arc::new(assets), limits)
    }

    #[test]
    fn a_missing_file_suggests_the_nearest() {
        let files = files(&Limits::default());
        for path in ["enemies/carb.lua", "Enemies/Crab.lua", "enemys/crab.lua", "enemies/crab"] {
            assert_eq!(
                files.lua(path).unwrap_err().to_string(),
                format!("{path}: no such file; did you mean \"enemies/crab.lua\"?")
            );
        }
        assert_eq!(files.lua("enemies/warden.lua").unwrap_err().message, "no such file");
    }

    #[test]
    fn a_missing_root_is_named() {
        let dir = tempfile::tempdir().unwrap();
        let files =
            Files::new(Arc::new(DirAssets::new(dir.path().join("asets"))), &Limits::default());
        assert!(files.lua("a.lua").unwrap_err().message.ends_with("asets\" is not a folder"));
    }

    #[test]
    fn only_not_found_counts_as_absent() {
        let files = files(&Limits::default());
        assert!(!files.exists("enemies/warden.lua"));
        assert!(
            files.exists(r"enemies\crab.lua") && files.exists("enemies") && files.exists("../a")
        );
        assert_eq!(files.list("./enemies/"), ["bat.json", "crab.lua"]);
    }

    #[test]
    fn limits_admit_their_value_and_name_their_setter_past_it() {
        let with = |size, nesting| {
            files(&Limits {
                lua_file_size: size,
                json_file_size: size,
                nesting,
                ..Limits::default()
            })
        };
        assert_eq!(with(5, 2).lua("enemies/crab.lua").unwrap(), b"x = 1");
        assert_eq!(with(5, 2).json("enemies/bat.json").unwrap().value()[0][0], 1);
        for (error, setter) in [
            (with(4, 2).lua("enemies/crab.lua").unwrap_err(), "max_lua_file_size"),
            (with(4, 2).json("enemies/bat.json").unwrap_err(), "max_json_file_size"),
            (with(5, 1).json("enemies/bat.json").unwrap_err(), "max_nesting"),
        ] {
            assert!(error.message.contains(setter), "{error}");
        }
    }
}
