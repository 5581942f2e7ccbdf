//! One number for all the files that decide how a game plays.

use std::collections::BTreeSet;

use super::Mods;
use super::targets::extension;
use crate::content::assets::Files;
use crate::types::digest::Digest;
use crate::{FileError, Name};

/// These two end the search of folders whose links form a cycle.
const MAX_NAMES: usize = 1_000_000;
const MAX_DEPTH: usize = 32;

impl Mods {
    /// Of the order of the mods, and of each file's path and text.
    pub fn content_digest(&self, files: &Files) -> Result<u64, FileError> {
        let mut paths = self.content_files(files)?;
        for (target, layers) in &self.layers {
            // No peer reads a file that is overridden.
            paths.remove(target);
            paths.extend(layers.iter().filter(|layer| extension(layer).is_some()).cloned());
        }
        let digest = self.iter().fold(Digest::default(), |digest, it| digest.with(&it.folder));
        let add = |digest: Digest, path: &Name| digest.with((path, files.digest_of(path)));
        Ok(paths.iter().fold(digest, add).0)
    }

    /// Every Lua file and level, and the JSON and XML under `scripts` and in the mods that are in use.
    fn content_files(&self, files: &Files) -> Result<BTreeSet<Name>, FileError> {
        let mut found = BTreeSet::new();
        let mut folders = vec![(Name::from(""), 0, false)];
        folders.extend(self.iter().map(|manifest| (manifest.folder.clone(), 0, true)));
        let mut count = 0;
        while let Some((folder, depth, has_data)) = folders.pop() {
            let names = files.list(&folder);
            count += names.len();
            if count > MAX_NAMES || depth > MAX_DEPTH {
                let why = format!(
                    "a content digest covers at most {MAX_NAMES} names, {MAX_DEPTH} folders deep; \
                     do links form a cycle here?"
                );
                return Err(FileError::new(folder, why));
            }
            // The mods that are in use are on the list already.
            let holds_mods = depth > 0 && *folder == *self.folder;
            for name in names {
                let path = Name::from(format!("{folder}/{name}").trim_start_matches('/'));
                let is_content = match extension(&name) {
                    Some("lua") => true,
                    Some(_) => has_data || name.to_ascii_lowercase().ends_with(".wgf.json"),
                    None => false,
                };
                if is_content && files.is_file(&path) {
                    found.insert(path);
                } else if !holds_mods && (has_data || name != "target") {
                    let has_data = has_data || path == "scripts";
                    folders.push((path, depth + 1, has_data));
                }
            }
        }
        Ok(found)
    }
}
