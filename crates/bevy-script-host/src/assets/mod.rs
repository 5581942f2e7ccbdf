//! Builds the host from the files that the `AssetServer` loads, and reloads those that change.
//!
//! The host reads a file at the moment that it needs it, so every one is loaded ahead and held in memory.

mod files;
mod loader;
mod search;

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use bevy_asset::{AssetEvent, AssetPath, AssetServer, Assets, Handle, LoadState};
use bevy_ecs::prelude::*;
use bevy_tasks::futures::check_ready;
use bevy_tasks::{IoTaskPool, Task};
use script_host::{HostBuilder, PROJECT_FILE, ScriptHost};

use crate::{Answers, Host, ScriptMessage, Scripts};
use files::Files;
pub use loader::ScriptFile;
pub(crate) use loader::ScriptFileLoader;

/// Bevy reports changes only to the files that it has loaded, so new ones are searched for this often.
const SEARCH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Resource)]
pub(crate) struct Loading {
    /// None once it has made the host.
    builder: Option<HostBuilder>,
    folders: Vec<String>,
    search: Option<Task<Vec<String>>>,
    /// When the latest search ended.
    searched: Option<Instant>,
    handles: BTreeMap<String, Handle<ScriptFile>>,
    files: Files,
    /// The files that have new text.
    changed: Vec<String>,
    /// Whether the latest try at building the host has failed, and no file has gone since.
    has_failed: bool,
}

impl Loading {
    pub fn new(builder: HostBuilder, folders: Vec<String>) -> Self {
        Self {
            builder: Some(builder),
            folders,
            search: None,
            searched: None,
            handles: BTreeMap::new(),
            files: Files::default(),
            changed: Vec::new(),
            has_failed: false,
        }
    }
}

/// Starts to load each file in the folders, and forgets those that have gone.
pub(crate) fn find_files(mut loading: ResMut<Loading>, server: Res<AssetServer>) {
    let Loading { folders, search, searched, handles, files, has_failed, .. } = &mut *loading;
    let is_due =
        searched.is_none_or(|at| server.watching_for_changes() && at.elapsed() >= SEARCH_INTERVAL);
    if search.is_none() && is_due {
        *search = Some(IoTaskPool::get().spawn(search::find(
            server.clone(),
            folders.clone(),
            searched.is_none(),
        )));
    }
    let Some(paths) = search.as_mut().and_then(check_ready) else { return };
    (*search, *searched) = (None, Some(Instant::now()));
    for (gone, _) in handles.extract_if(.., |path, _| paths.binary_search(path).is_err()) {
        files.remove(&gone);
        *has_failed = false;
    }
    for path in paths {
        // A `#` in a name must not be read as a label.
        handles
            .entry(path)
            .or_insert_with_key(|path| server.load(AssetPath::from_path_buf(path.into())));
    }
}

/// Copies the files that have loaded or changed to where the host reads them.
pub(crate) fn copy_files(
    mut loading: ResMut<Loading>,
    (server, assets): (Res<AssetServer>, Res<Assets<ScriptFile>>),
    mut events: MessageReader<AssetEvent<ScriptFile>>,
) {
    let Loading { handles, files, changed, .. } = &mut *loading;
    let touched = HashSet::<_>::from_iter(events.read().filter_map(|event| match event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(*id),
        _ => None,
    }));
    if touched.is_empty() && files.len() == handles.len() {
        return;
    }
    // One that the game has loaded earlier has no event.
    for (path, handle) in
        handles.iter().filter(|(path, handle)| touched.contains(&handle.id()) || !files.has(path))
    {
        let contents = match (assets.get(handle), server.load_state(handle)) {
            (Some(file), _) => Ok(file.bytes().into()),
            (None, LoadState::Failed(error)) => Err(error.to_string()),
            (None, _) => continue,
        };
        if files.set(path, contents) {
            changed.push(path.clone());
        }
    }
}

/// Makes the host once every file is there. After a failure, it waits for one to change.
pub(crate) fn build_host(
    mut loading: ResMut<Loading>,
    mut messages: MessageWriter<ScriptMessage>,
    mut commands: Commands,
) {
    let Loading {
        builder: Some(builder),
        searched: Some(_),
        handles,
        files,
        changed,
        has_failed,
        ..
    } = &mut *loading
    else {
        return;
    };
    if handles.len() > files.len() || (*has_failed && changed.is_empty()) {
        return;
    }
    changed.clear();
    match build(builder.clone().assets(files.clone()), handles.contains_key(PROJECT_FILE)) {
        Ok(host) => {
            commands.insert_resource(Host(host));
            loading.builder = None;
        }
        Err(error) => {
            messages.write(ScriptMessage::failure(None, error));
            *has_failed = true;
        }
    }
}

fn build(builder: HostBuilder, has_project_file: bool) -> script_host::Result<ScriptHost> {
    if has_project_file { builder.read_project()?.build() } else { builder.build() }
}

pub(crate) fn reload_files<A: Answers>(mut loading: ResMut<Loading>, mut scripts: Scripts<A>) {
    for path in std::mem::take(&mut loading.changed) {
        if path == PROJECT_FILE {
            log::warn!("{PROJECT_FILE} has changed, and takes effect when the game starts again");
        } else if loading.files.was_asked_for(&path) || path.ends_with("/manifest.json") {
            // A failure is among the host's events.
            _ = scripts.with(|host| host.reload(&path));
        }
    }
}
