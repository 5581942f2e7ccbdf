//! Where files come from, and how their bytes become Lua source or JSON.

use std::io;
use std::path::Path;

mod cursor;
mod dir;
mod document;
mod files;
mod lua_tokens;
mod memory;
mod parse;
mod path;
mod spellings;
mod text;

pub(crate) use cursor::Cursor;
pub use dir::DirAssets;
pub(crate) use document::{Document, KeyStep, Source};
pub(crate) use files::{FileDigests, Files};
pub(crate) use lua_tokens::{LuaToken, lua_tokens};
pub use memory::MemoryAssets;
pub(crate) use path::clean_path;
pub(crate) use spellings::Spellings;
pub(crate) use text::line_at;

/// A source of scripts, levels and mods.
///
/// [`DirAssets`] reads a folder and [`MemoryAssets`] a map. Implement it to read an archive or an
/// engine's own file system. The host cleans every path first: it is relative to the root, has `/`
/// between its parts, and has no `.` or `..`.
pub trait Assets: Send + Sync + 'static {
    /// The bytes of the file at `path`.
    ///
    /// The host refuses a file longer than `max_len`, so reading may stop after `max_len + 1` bytes.
    ///
    /// # Errors
    ///
    /// [`io::ErrorKind::NotFound`] if there is no such file, which is how the host learns that an
    /// optional one is absent. Any other error is reported with its text.
    fn read(&self, path: &str, max_len: usize) -> io::Result<Vec<u8>>;

    /// The names of the files and folders directly inside `dir`, in any order. The root is `""`.
    ///
    /// The host uses it to find mods and to suggest a name for a typo. Assets that list nothing have
    /// no mods.
    ///
    /// # Errors
    ///
    /// If the folder cannot be read. The host takes that as an empty folder.
    fn list(&self, dir: &str) -> io::Result<Vec<String>>;

    /// The folder on disk that holds the files, if there is one to watch for changes.
    fn root(&self) -> Option<&Path> {
        None
    }
}

fn folder_error() -> io::Error {
    io::Error::new(io::ErrorKind::IsADirectory, "it is a folder, not a file")
}
