//! On a disk that ignores case, one file has many paths. Each must load as the same module.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Files;
use crate::Name;

/// Caps the spellings remembered, as a script could otherwise use up memory by inventing them.
const MAX_REMEMBERED: usize = 1024;

#[derive(Clone, Default)]
pub(crate) struct Spellings {
    /// The first spelling of each path, by its lower case.
    first: Arc<FxHashMap<String, Name>>,
    /// For each later spelling, whether it has proved to name the same file.
    later: Arc<FxHashMap<Name, bool>>,
}

impl Spellings {
    /// The spelling by which the file at `path` was first used.
    pub fn first(&mut self, files: &Files, path: &Name) -> Name {
        let Some(first) = self.first.get(&path.to_lowercase()) else {
            if files.exists(path) {
                Arc::make_mut(&mut self.first).insert(path.to_lowercase(), path.clone());
            }
            return path.clone();
        };
        if first == path {
            return path.clone();
        }
        let known = self.later.get(path).copied();
        let is_same =
            known.unwrap_or_else(|| files.exists(path) && is_one_file(files, first, path));
        if known.is_none() && self.later.len() < MAX_REMEMBERED {
            Arc::make_mut(&mut self.later).insert(path.clone(), is_same);
        }
        if is_same { first } else { path }.clone()
    }
}

/// Whether each folder lists one name only for the parts in which two spellings differ.
fn is_one_file(files: &Files, first: &str, other: &str) -> bool {
    let parts: Vec<&str> = first.split('/').collect();
    parts.iter().zip(other.split('/')).enumerate().all(|(depth, (&part, other))| {
        let namesakes = || {
            let names = files.list(&parts[..depth].join("/"));
            names.iter().filter(|name| name.to_lowercase() == part.to_lowercase()).count()
        };
        part == other || namesakes() == 1
    })
}
