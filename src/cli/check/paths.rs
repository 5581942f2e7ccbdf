//! Which files a path on the command line stands for.

use std::fs;

use super::report::Report;
use crate::cli::game::Game;
use crate::cli::target::{MAX_LUA_LEN, cleaned, is_hidden};
use crate::{Assets, DirAssets, PROJECT_FILE, ScriptHost};

pub struct Finder<'a> {
    pub game: &'a Game,
    /// Each of these ends with a slash.
    mods_dir: String,
    disabled_mods: Vec<String>,
}

pub fn is_lua(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".lua")
}

impl<'a> Finder<'a> {
    pub fn new(game: &'a Game, host: &mut ScriptHost) -> Self {
        let rt = host.runtime();
        let disabled_mods = rt.mods.disabled.iter().map(|folder| format!("{folder}/")).collect();
        Self { game, mods_dir: format!("{}/", rt.config.mods_dir), disabled_mods }
    }

    /// `written` itself, or the files of ours in it if it is a folder.
    pub fn expand(&self, written: &str, report: &mut Report) -> Vec<String> {
        let root = &self.game.root;
        let Some(path) = cleaned(written) else {
            // The host says what is wrong with it.
            return vec![written.into()];
        };
        if !root.join(&path).is_dir() {
            return vec![path];
        }
        let (mut files, mut folders) = (Vec::new(), vec![path]);
        while let Some(folder) = folders.pop() {
            let entries = fs::read_dir(root.join(&folder))
                .inspect_err(|error| report.error(&folder, format!("cannot read it: {error}")));
            for entry in entries.into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                if is_hidden(&name) || name == "target" {
                    continue;
                }
                let path = if folder.is_empty() { name } else { format!("{folder}/{name}") };
                // Links to folders are not followed, as they may form a cycle.
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(path);
                } else if self.disabled_mods.iter().any(|folder| path.starts_with(folder)) {
                    continue;
                } else if self.is_ours(&path) {
                    files.push(path);
                } else if path.strip_suffix(".txt").is_some_and(|path| self.is_ours(path)) {
                    report.warning(&path, "the host will not find it; remove its \".txt\"");
                }
            }
        }
        if files.is_empty() {
            report.warning(written, "the folder has no scripts, levels, kinds or mods");
        }
        files
    }

    /// Other JSON and XML files are the game's.
    fn is_ours(&self, path: &str) -> bool {
        let lower = path.to_ascii_lowercase();
        let is_in_our_folder = ["scripts/enemies/", "scripts/bullets/", &self.mods_dir]
            .iter()
            .any(|folder| path.starts_with(folder));
        let is_bulletml = path.starts_with("scripts/bullets/") && lower.ends_with(".xml");
        is_lua(path)
            || is_bulletml
            || path == PROJECT_FILE
            || lower.ends_with(".wgf.json")
            || (is_in_our_folder && lower.ends_with(".json"))
    }

    /// Whether a Lua file is a test, the stand-ins or an editor's definitions, which no game runs.
    pub fn is_tooling(&self, path: &str) -> bool {
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let is_meta = |bytes: Vec<u8>| {
            let text = String::from_utf8_lossy(&bytes);
            text.lines()
                .any(|line| line.trim_start_matches(['\u{feff}', '-', ' ']).starts_with("@meta"))
        };
        name.starts_with("test_")
            || name.ends_with("_test.lua")
            || folders.split('/').any(|folder| folder == "tests")
            || self.game.is_stand_in_file(path)
            || DirAssets::new(&self.game.root).read(path, MAX_LUA_LEN).is_ok_and(is_meta)
    }
}
