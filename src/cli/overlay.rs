//! The command's own Lua files, among a project's.

use std::io;

use crate::{Assets, DirAssets};

pub struct Overlay {
    pub files: DirAssets,
    /// Paths and their texts.
    pub embedded: &'static [(&'static str, &'static str)],
}

impl Assets for Overlay {
    fn read(&self, path: &str, max_len: usize) -> io::Result<Vec<u8>> {
        match self.embedded.iter().find(|(known, _)| *known == path) {
            Some((_, text)) => Ok(text.as_bytes().into()),
            None => self.files.read(path, max_len),
        }
    }

    fn list(&self, dir: &str) -> io::Result<Vec<String>> {
        self.files.list(dir)
    }
}
