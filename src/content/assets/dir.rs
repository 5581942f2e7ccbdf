//! Files from a folder on disk.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::{Assets, folder_error};

/// The regular files under a folder on disk.
///
/// A symbolic link is followed only if it ends inside the folder. Pipes and devices are refused.
#[derive(Clone, Debug)]
pub struct DirAssets {
    root: PathBuf,
}

impl DirAssets {
    /// Reads from `root`, which need not exist yet.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        let mut root = root.into();
        // `Path::parent` of a bare file name is empty, which the system does not take as a folder.
        if root.as_os_str().is_empty() {
            root.push(".");
        }
        Self { root }
    }

    /// Where `path` really is, with every link followed.
    fn resolve(&self, path: &str) -> io::Result<PathBuf> {
        let root = self.root.canonicalize()?;
        // Part by part, as a canonical path on Windows does not take `/` as a separator.
        let joined = path.split('/').fold(root.clone(), |at, part| at.join(part));
        match joined.canonicalize() {
            Ok(real) if real.starts_with(&root) => Ok(real),
            Ok(_) => Err(io::Error::new(
                ErrorKind::PermissionDenied,
                "it leads outside the asset root, where symbolic links are not followed",
            )),
            Err(error) if error.kind() == ErrorKind::NotADirectory => {
                Err(ErrorKind::NotFound.into())
            }
            Err(error) => Err(error),
        }
    }
}

impl Assets for DirAssets {
    fn read(&self, path: &str, max_len: usize) -> io::Result<Vec<u8>> {
        let path = self.resolve(path)?;
        // Checked before opening, because opening a pipe waits for a writer.
        let metadata = fs::metadata(&path)?;
        if metadata.is_dir() {
            return Err(folder_error());
        }
        if !metadata.is_file() {
            return Err(io::Error::new(
                ErrorKind::InvalidInput,
                "it is a pipe, socket or device, not a regular file",
            ));
        }
        let mut bytes = Vec::new();
        File::open(path)?.take((max_len as u64).saturating_add(1)).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn list(&self, dir: &str) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(self.resolve(dir)?)? {
            // No path of ours can name a file whose name is not Unicode.
            names.extend(entry?.file_name().into_string());
        }
        Ok(names)
    }

    fn root(&self) -> Option<&Path> {
        Some(&self.root)
    }
}
