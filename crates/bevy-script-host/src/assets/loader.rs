//! A script, a level or another of the host's files, as a Bevy asset.

use std::io;

use bevy_asset::io::Reader;
use bevy_asset::{Asset, AssetLoader, LoadContext};
use bevy_reflect::TypePath;

/// One of the host's Lua, JSON or XML files. The plugin loads them all, and keeps their handles.
#[derive(Asset, TypePath, Debug)]
pub struct ScriptFile(Vec<u8>);

impl ScriptFile {
    /// Its contents, as they are on disk.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// It is chosen by its asset's type and claims no extension, so the game can have its own loader for `.json`.
#[derive(TypePath)]
pub(crate) struct ScriptFileLoader;

impl AssetLoader for ScriptFileLoader {
    type Asset = ScriptFile;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> io::Result<ScriptFile> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok(ScriptFile(bytes))
    }
}
