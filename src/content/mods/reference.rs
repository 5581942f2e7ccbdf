//! `file(path)`: a path from the JSON file that holds it.

use serde_json::Value;

use crate::content::assets::{Files, clean_path};
use crate::{FileError, Name};

/// The path from the asset root that `text` stands for, if it is a `file(...)` in the file `holder`.
pub(super) fn resolve(text: &str, holder: &str) -> Option<Result<Name, FileError>> {
    let path = argument(text)?;
    let folder = holder.rsplit_once('/').map_or(".", |(folder, _)| folder);
    Some(
        clean_path(&format!("{folder}/{path}"))
            .map_err(|error| FileError::new(holder, format!("{text:?}: {}", error.message))),
    )
}

/// Replaces every `file(...)` in `json`, since mixins will move it away from its file.
pub(super) fn resolve_all(json: &mut Value, holder: &str) -> Result<(), FileError> {
    match json {
        Value::String(text) => {
            resolve(text, holder).map_or(Ok(()), |path| path.map(|path| *text = path.to_string()))
        }
        Value::Array(items) => items.iter_mut().try_for_each(|item| resolve_all(item, holder)),
        Value::Object(fields) => {
            fields.values_mut().try_for_each(|field| resolve_all(field, holder))
        }
        _ => Ok(()),
    }
}

pub(super) fn lua_file(path: &str) -> Name {
    format!("{}.lua", path.strip_suffix(".lua").unwrap_or(path)).into()
}

/// `a/b` means `a/b.json` or, if only that is there, `a/b/b.json`.
pub(super) fn json_file(files: &Files, path: Name) -> Name {
    if path.ends_with(".json") {
        return path;
    }
    let last = path.rsplit('/').next().unwrap_or_default();
    let (flat, nested) = (format!("{path}.json"), format!("{path}/{last}.json"));
    Name::from(if !files.exists(&flat) && files.exists(&nested) { nested } else { flat })
}

/// Advice for a `text` that names no file as it is written, but would with `file(...)` added or
/// taken away. `complete` gives a path its extension.
pub(super) fn misplaced(
    files: &Files,
    text: &str,
    holder: &str,
    complete: impl Fn(Name) -> Name,
) -> Option<String> {
    let exists = |path: &str| clean_path(path).is_ok_and(|path| files.exists(&complete(path)));
    if let Some(inner) = argument(text) {
        let beside = resolve(text, holder)?.ok()?;
        return (!exists(&beside) && exists(inner)).then(|| {
            format!(
                "there is no {:?}, as `file(...)` starts at this file's folder; write {inner:?}",
                complete(beside)
            )
        });
    }
    if exists(text) {
        return None;
    }
    // From the holder's folder, and then from each one above it.
    let mut folders = holder.rmatch_indices('/').map(|(end, _)| &holder[..end]);
    let steps_up = folders.position(|folder| exists(&format!("{folder}/{text}")))?;
    let meant = format!("file({}{text})", "../".repeat(steps_up));
    Some(format!(
        "there is no {text:?} at the asset root, where a plain path starts; write {meant:?}"
    ))
}

/// The path inside a `file(...)`.
pub(super) fn argument(text: &str) -> Option<&str> {
    Some(text.trim().strip_prefix("file(")?.strip_suffix(')')?.trim())
}
