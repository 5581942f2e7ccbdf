//! A stretch of level.

use std::fmt::Display;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::Definition;
use super::keys::game_fields;
use crate::content::assets::{Cursor, Document, KeyStep, Source};
use crate::types::limits::Limits;
use crate::{FileError, Json, Name, Result};

/// A stretch of level, from a `*.wgf.json` file: which enemies appear, where and when.
///
/// It is cheap to clone, and can be started any number of times.
///
/// ```
/// use script_host::Frame;
///
/// let frame = Frame::parse("reef.wgf.json", r#"{
///     "name": "Reef",
///     "background": "coral.png",
///     "enemies": [{ "pattern": "Straight", "position": [900, 200], "spawn_time": 1.5 }]
/// }"#)?;
/// assert_eq!((frame.name(), frame.len()), (Some("Reef"), 1));
/// assert_eq!(frame.extra()["background"], "coral.png");
/// # Ok::<(), script_host::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Frame(Arc<Contents>);

#[derive(Clone, Debug)]
struct Contents {
    path: Name,
    source: Source,
    /// Each mixinto's file, with the index of its first entry.
    mixintos: Vec<(usize, Source)>,
    /// Whether a host read it from its assets.
    is_asset: bool,
    name: Option<String>,
    extra: Json,
    entries: Vec<Entry>,
}

/// One item of a frame's `enemies`.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// The game's own keys are in its `data`.
    pub definition: Definition,
    /// The file says `tag` for `type`.
    says_tag: bool,
    /// The file says `spawn_delay` for `spawn_time`.
    says_delay: bool,
}

impl Frame {
    /// Reads a frame from bytes, with the default limits on size and nesting. Errors call it
    /// `file_name`. The scripts and kinds that it names are not looked up.
    ///
    /// # Errors
    ///
    /// [`Error::File`](crate::Error::File), with the line, key path and cause of the first mistake.
    pub fn parse(file_name: impl Into<Name>, bytes: impl AsRef<[u8]>) -> Result<Self> {
        let document = Document::parse(file_name.into(), bytes.as_ref(), &Limits::default())?;
        Ok(Self::of(&document, false)?)
    }

    /// A frame among the host's assets.
    pub(crate) fn read(document: &Document) -> Result<Self, FileError> {
        Self::of(document, true)
    }

    /// The level at `path` that this one and its `mixintos` make. Their enemies follow its own.
    pub(crate) fn merged(self, path: Name, mixintos: &[Self], extra: Json) -> Self {
        let mut all = Contents { path, extra, ..Arc::unwrap_or_clone(self.0) };
        for Self(mixinto) in mixintos {
            all.mixintos.push((all.entries.len(), mixinto.source.clone()));
            all.entries.extend_from_slice(&mixinto.entries);
            all.name = mixinto.name.clone().or(all.name);
        }
        Self(Arc::new(all))
    }

    /// Its text, unless the assets have that.
    pub(crate) fn own_text(&self) -> Option<&str> {
        (!self.0.is_asset).then(|| self.0.source.text())
    }

    fn of(document: &Document, is_asset: bool) -> Result<Self, FileError> {
        let root = document.root();
        let extra = Self::game_keys(root)?;
        let entries = root.optional("enemies", |list| list.items()?.map(Entry::read).collect())?;
        Ok(Self(Arc::new(Contents {
            path: document.source().file().clone(),
            source: document.source().clone(),
            mixintos: Vec::new(),
            is_asset,
            name: root.optional("name", Cursor::str)?.map(String::from),
            extra: Value::Object(extra).into(),
            entries: entries.unwrap_or_default(),
        })))
    }

    /// Checks the top level, and gives the game's part of it.
    pub(crate) fn game_keys(root: Cursor<'_>) -> Result<Map<String, Value>, FileError> {
        if !root.value().is_object() {
            return Err(root.expected("an object with an \"enemies\" list"));
        }
        let advice = "If it is the game's own, give it a name less like ours";
        game_fields(root, &["name", "enemies"], advice)
    }

    /// The file that it came from.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// The file's `name` key, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    /// An object with the game's own top-level keys: all but `name` and `enemies`.
    pub fn extra(&self) -> &Json {
        &self.0.extra
    }

    /// The number of entries in `enemies`. A formation counts once.
    pub fn len(&self) -> usize {
        self.0.entries.len()
    }

    /// Whether it has no enemies.
    pub fn is_empty(&self) -> bool {
        self.0.entries.is_empty()
    }

    /// In file order.
    pub(crate) fn entries(&self) -> &[Entry] {
        &self.0.entries
    }

    /// An error at entry `index`, or at its `key`, which may be dotted (`fire.every`). A key is
    /// reported as the file spells it. This scans the file, so stop at the first error.
    pub(crate) fn error_at(
        &self,
        index: usize,
        key: Option<&str>,
        message: impl Display,
    ) -> FileError {
        let entry = self.0.entries.get(index);
        let key = key.map(|key| match key {
            "type" | "kind" if entry.is_some_and(|entry| entry.says_tag) => "tag",
            "spawn_time" if entry.is_some_and(|entry| entry.says_delay) => "spawn_delay",
            "kind" => "type",
            "params" => "script_params",
            key => key,
        });
        let mixinto = self.0.mixintos.iter().rfind(|(first, _)| *first <= index);
        let (first, source) = mixinto.map_or((0, &self.0.source), |(first, it)| (*first, it));
        let mut path = vec![KeyStep::Key("enemies"), KeyStep::Index(index - first)];
        path.extend(key.into_iter().flat_map(|key| key.split('.')).map(KeyStep::Key));
        source.error(&path, message)
    }
}

impl Entry {
    pub(super) fn require_behaviour(at: Cursor<'_>) -> Result<(), FileError> {
        if ["type", "tag", "script", "pattern", "components"]
            .iter()
            .all(|key| at.get(key).is_none())
        {
            return Err(at.error("an enemy needs a \"type\", a \"script\" or a \"pattern\""));
        }
        Ok(())
    }

    pub fn read(at: Cursor<'_>) -> Result<Self, FileError> {
        let definition = Definition::read(at, &[])?;
        Self::require_behaviour(at)?;
        Ok(Self {
            definition,
            says_tag: at.get("tag").is_some(),
            says_delay: at.get("spawn_delay").is_some(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_failure_points_at_the_key_or_else_its_entry() {
        let text = r#"{ "obstacles": [{ "enemies": [] }], "enemies": [
            { "type": "a", "spawn_time": 9, "data": { "script": [1, {}] } }, // ]
            {
                "tag": "b",
                "script": "b.lua",
            },
        ] }"#;
        let frame = Frame::parse("f.json", text).unwrap();
        assert_eq!(frame.entries()[0].definition.spawn_time, Some(9.0));
        let at = |index, key| frame.error_at(index, key, "bad").to_string();
        assert_eq!(at(0, None), "f.json:2: enemies[0]: bad");
        assert_eq!(at(1, Some("script")), "f.json:5: enemies[1].script: bad");
        assert_eq!(at(1, Some("type")), "f.json:4: enemies[1].tag: bad");
        assert_eq!(at(1, Some("fire.every")), "f.json:3: enemies[1].fire.every: bad");
    }
}
