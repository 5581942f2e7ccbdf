//! Lists the host's files in the default asset source.

use std::path::{Path, PathBuf};

use bevy_asset::io::{AssetSourceId, ErasedAssetReader};
use bevy_asset::{AssetServer, AssetServerMode};
use bevy_tasks::futures_lite::StreamExt;
use script_host::PROJECT_FILE;

const EXTENSIONS: [&str; 3] = ["lua", "json", "xml"];
/// Ends the search of folders whose links form a cycle.
const MAX_DEPTH: usize = 16;

/// The paths of the project file and of the files in `folders`, in order. If `warns`, it logs each folder that
/// cannot be read.
pub(super) async fn find(server: AssetServer, folders: Vec<String>, warns: bool) -> Vec<String> {
    let Some(reader) = reader_of(&server) else { return Vec::new() };
    let mut found = Vec::new();
    if reader.read(Path::new(PROJECT_FILE)).await.is_ok() {
        found.push(PROJECT_FILE.into());
    }
    let mut waiting = Vec::from_iter(folders.into_iter().map(|folder| (PathBuf::from(folder), 0)));
    while let Some((folder, depth)) = waiting.pop() {
        let mut entries = match reader.read_directory(&folder).await {
            Ok(entries) => entries,
            Err(error) => {
                if warns {
                    log::error!("cannot look for scripts in {folder:?}: {error}");
                }
                continue;
            }
        };
        while let Some(path) = entries.next().await {
            if reader.is_directory(&path).await.unwrap_or(false) {
                waiting.extend((depth < MAX_DEPTH).then_some((path, depth + 1)));
            } else if path
                .extension()
                .is_some_and(|it| EXTENSIONS.iter().any(|ours| it.eq_ignore_ascii_case(ours)))
            {
                let parts: Option<Vec<&str>> =
                    path.iter().filter(|part| *part != ".").map(|part| part.to_str()).collect();
                found.extend(parts.map(|parts| parts.join("/")));
            }
        }
    }
    found.sort();
    found.dedup();
    found
}

fn reader_of(server: &AssetServer) -> Option<&dyn ErasedAssetReader> {
    let source = server.get_source(AssetSourceId::Default).ok()?;
    match server.mode() {
        AssetServerMode::Unprocessed => Some(source.reader()),
        AssetServerMode::Processed => source.processed_reader().ok(),
    }
}
