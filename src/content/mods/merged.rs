//! Levels and data files, as the mods have changed them.

use serde_json::Value;

use super::definition::merge;
use super::{Mods, reference};
use crate::content::assets::{Document, Files, clean_path};
use crate::{FileError, Frame, Name};

impl Mods {
    /// A JSON file with its mixintos, and with each `file(...)` turned into a path from the asset root.
    pub fn read_json(&self, files: &Files, path: &Name) -> Result<Value, FileError> {
        let mut merged = Value::Null;
        for layer in self.layers_of(path) {
            merge(&mut merged, resolved(files, layer)?.value().clone());
        }
        Ok(merged)
    }

    /// A level with its mixintos, whose enemies follow its own.
    pub fn read_frame(&self, files: &Files, path: &str) -> Result<Frame, FileError> {
        if clean_path(path)?.is_empty() {
            return Err(files.why_unreadable(path));
        }
        let path = clean_path(path)?;
        let read = |layer| Frame::read(&self.level_layer(files, layer)?);
        let layers = self.layers_of(&path);
        let frame = read(&layers[0])?;
        if *layers == [path.clone()] {
            return Ok(frame);
        }
        let mixintos = layers[1..].iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let mut extra = Value::clone(frame.extra());
        mixintos.iter().for_each(|mixinto| merge(&mut extra, Value::clone(mixinto.extra())));
        Ok(frame.merged(path.clone(), &mixintos, extra.into()))
    }

    /// One file of a level. An override or a mixinto may use `file(...)`.
    pub fn level_layer(&self, files: &Files, layer: &Name) -> Result<Document, FileError> {
        match self.targets_of(layer).next() {
            Some(_) => resolved(files, layer),
            None => files.json(layer),
        }
    }
}

fn resolved(files: &Files, path: &str) -> Result<Document, FileError> {
    let mut document = files.json(path)?;
    reference::resolve_all(document.value_mut(), path).map(|()| document)
}
