//! Kind files and entity definitions, with their mixins and mixintos.

use serde_json::{Value, json};

use super::{Mods, Section, reference};
use crate::content::assets::{Cursor, Document, Files};
use crate::content::level::Definition;
use crate::{FileError, Name};

/// Mixins that share mixins multiply, so their number is bounded and not only their depth.
const MAX_FILES: usize = 128;

struct Reader<'a> {
    mods: &'a Mods,
    files: &'a Files,
    chain: Vec<Name>,
    count: usize,
    /// Why the latest `script` that was read names no file, if its `file(...)` is missing or wrong.
    misplaced_script: Option<FileError>,
    /// The override or mixinto since which the definition has not been valid as a whole.
    culprit: Option<Name>,
}

impl Mods {
    pub fn read_definition(&self, files: &Files, path: &Name) -> Result<Definition, FileError> {
        let mut reader = Reader {
            mods: self,
            files,
            chain: Vec::new(),
            count: 0,
            misplaced_script: None,
            culprit: None,
        };
        let mut json = reader.read(path)?;
        if let Some(Value::String(script)) = json.get_mut("script") {
            // Only now, since a later file may have replaced a mixin's script.
            if let Some(error) = reader.misplaced_script {
                return Err(error);
            }
            *script = reference::lua_file(script).to_string();
        }
        Definition::read(Cursor::bare(reader.culprit.as_ref().unwrap_or(path), &json), &[])
    }

    /// Fills in the required keys that a file may leave to those under it, so that it can be checked alone.
    pub fn complete_layer(&self, path: &Name, document: &mut Document) {
        let is_mixinto = self.targets_of(path).any(|target| self.source_of(target) != path);
        if !is_mixinto && document.root().get("mixins").is_none() {
            return;
        }
        for (section, key, value) in [
            ("fire", "every", json!(1)),
            ("formation", "type", json!("line")),
            ("formation", "count", json!(1)),
        ] {
            if let Some(Value::Object(fields)) = document.value_mut().get_mut(section) {
                fields.entry(key).or_insert(value);
            }
        }
    }

    /// Checks that each component and observer of a definition exists.
    pub fn check_parts(&self, root: Cursor<'_>) -> Result<(), FileError> {
        let located = |at: Cursor<'_>, error: FileError| {
            at.error(format!("{} (see {})", error.message, error.file))
        };
        for (name, at) in
            root.get("components").map(Cursor::fields).transpose()?.into_iter().flatten()
        {
            if name.contains(':') {
                self.find(Section::Components, name).map_err(|error| located(at, error))?;
            }
        }
        for at in root.get("observers").map(Cursor::items).transpose()?.into_iter().flatten() {
            self.find(Section::Controllers, at.str()?).map_err(|error| located(at, error))?;
        }
        Ok(())
    }
}

impl Reader<'_> {
    /// Merges the layers of the file at `path`.
    fn read(&mut self, path: &Name) -> Result<Value, FileError> {
        let (layers, mut merged) = (self.mods.layers_of(path), Value::Null);
        self.count += layers.len() - 1;
        self.chain.push(path.clone());
        for layer in layers {
            merge_definitions(&mut merged, self.read_layer(layer)?);
            if self.chain.len() == 1 && layers != std::slice::from_ref(path) {
                self.note_culprit(layer, &merged);
            }
        }
        self.chain.pop();
        Ok(merged)
    }

    fn note_culprit(&mut self, layer: &Name, merged: &Value) {
        let is_valid = Definition::read(Cursor::bare(layer, merged), &[]).is_ok();
        self.culprit = self.culprit.take().or(Some(layer.clone())).filter(|_| !is_valid);
    }

    /// Merges one file with its mixins. These nest 128 deep, so it keeps its own stack frame small.
    fn read_layer(&mut self, path: &Name) -> Result<Value, FileError> {
        let (document, mut merged) = (self.checked(path)?, Value::Null);
        for mixin in mixins(&document)? {
            merge(&mut merged, self.read_mixin(mixin, path)?);
        }
        self.add_own_keys(&document, path, &mut merged).map(|()| merged)
    }

    /// Each file is checked alone first, while its errors can still have lines.
    fn checked(&self, path: &Name) -> Result<Document, FileError> {
        let mut completed = self.files.json(path)?;
        let document = completed.clone();
        self.mods.complete_layer(path, &mut completed);
        Definition::read(completed.root(), &["mixins"])?;
        self.mods.check_parts(document.root())?;
        Ok(document)
    }

    fn add_own_keys(
        &mut self,
        document: &Document,
        path: &Name,
        merged: &mut Value,
    ) -> Result<(), FileError> {
        if let Some(at) = document.root().get("script") {
            let advice = reference::misplaced(self.files, at.str()?, path, |path| {
                reference::lua_file(&path)
            });
            self.misplaced_script = advice.map(|advice| at.error(advice));
        }

        let mut own = document.value().clone();
        own.as_object_mut().map(|fields| fields.remove("mixins"));
        reference::resolve_all(&mut own, path)?;
        merge_definitions(merged, own);
        Ok(())
    }

    fn read_mixin(&mut self, at: Cursor<'_>, holder: &str) -> Result<Value, FileError> {
        let text = at.str()?;
        let path = reference::resolve(text, holder).unwrap_or_else(|| Ok(text.into()));
        let path = path
            .and_then(|path| self.mods.json_path(self.files, &path))
            .map_err(|error| at.error(error))?;
        self.count += 1;
        if self.chain.contains(&path) {
            let chain: Vec<&str> = self.chain.iter().chain([&path]).map(Name::as_str).collect();
            return Err(at.error(format!("mixins form a cycle: {}", chain.join(" -> "))));
        }
        if self.count > MAX_FILES {
            return Err(at.error(format!("a definition may take in at most {MAX_FILES} mixins")));
        }
        let files = self.files;
        self.read(&path).map_err(|error| {
            if files.exists(&path) {
                return error;
            }
            let advice =
                reference::misplaced(files, text, holder, |path| reference::json_file(files, path));
            at.error(advice.unwrap_or_else(|| error.to_string()))
        })
    }
}

fn mixins(document: &Document) -> Result<Vec<Cursor<'_>>, FileError> {
    Ok(match document.root().get("mixins") {
        Some(one) if one.value().is_string() => vec![one],
        Some(list) => list.items()?.collect(),
        None => Vec::new(),
    })
}

/// A file that chooses one behaviour takes nothing of the other.
fn merge_definitions(base: &mut Value, over: Value) {
    for (chosen, dropped) in
        [("script", ["pattern", "pattern_params"]), ("pattern", ["script", "group"])]
    {
        if let Some(fields) = base.as_object_mut().filter(|_| !over[chosen].is_null()) {
            fields.retain(|key, _| !dropped.contains(&key.as_str()));
        }
    }
    merge(base, over);
}

/// Objects merge, arrays append, and otherwise `over` wins. A point is one value, not an array.
pub(super) fn merge(base: &mut Value, over: Value) {
    const POINTS: [&str; 5] = ["position", "velocity", "base_dir", "amplitude", "frequency"];
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                if value.is_array() && POINTS.contains(&key.as_str()) {
                    base.remove(&key);
                }
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(base), Value::Array(over)) => base.extend(over),
        (base, over) => *base = over,
    }
}
