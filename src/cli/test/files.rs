//! Finds test files, and reads Lua source from inside the asset root.

use std::io::ErrorKind;

use crate::cli::target::{MAX_LUA_LEN, cleaned, is_hidden};
use crate::{Assets, DirAssets};

/// The test files that `paths` name, each once, with those of a folder in order of name.
pub fn find(assets: &DirAssets, paths: &[String]) -> Result<Vec<String>, String> {
    let mut files = Vec::new();
    for given in paths {
        let path = clean(given)?;
        let mut found = Vec::new();
        match assets.list(&path) {
            Ok(_) => search(assets, &path, &mut found)?,
            Err(_) => found.push(read(assets, &path).map(|_| path)?),
        }
        if found.is_empty() {
            return Err(format!("{given}: no file in it is called test_*.lua or *_test.lua"));
        }
        found.retain(|file| !files.contains(file));
        files.append(&mut found);
    }
    Ok(files)
}

fn search(assets: &DirAssets, folder: &str, found: &mut Vec<String>) -> Result<(), String> {
    let mut names = assets.list(folder).map_err(|error| format!("{folder}: {error}"))?;
    names.sort();
    for name in names.iter().filter(|name| !is_hidden(name)) {
        let path = if folder.is_empty() { name.clone() } else { format!("{folder}/{name}") };
        // A link to a folder is not followed, as it may lead in a circle.
        let metadata = assets.root().and_then(|root| root.join(&path).symlink_metadata().ok());
        if metadata.is_some_and(|metadata| metadata.is_dir()) {
            search(assets, &path, found)?;
        } else if is_test_name(name) {
            found.push(path);
        }
    }
    Ok(())
}

fn is_test_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with("_test.lua") || (name.starts_with("test_") && name.ends_with(".lua"))
}

/// A path in the form that [`Assets`] expects.
pub fn clean(path: &str) -> Result<String, String> {
    if path.starts_with(['/', '\\']) || path.get(1..2) == Some(":") {
        return Err(format!("{path}: the path is absolute; write it from the asset root"));
    }
    cleaned(path).ok_or_else(|| format!("{path}: the path leads outside the asset root"))
}

/// The source at a clean path, decoded as the host decodes a script.
pub fn read(assets: &DirAssets, path: &str) -> Result<Vec<u8>, String> {
    let bytes = assets.read(path, MAX_LUA_LEN).map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!("{path}: there is no such file in the asset root"),
        _ => format!("{path}: {error}"),
    })?;
    if bytes.len() > MAX_LUA_LEN {
        return Err(format!("{path}: it is longer than {MAX_LUA_LEN} bytes"));
    }
    let text = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => from_utf16(&bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => from_utf16(&bytes, u16::from_be_bytes),
        _ => Some(bytes),
    };
    let text = text.ok_or_else(|| format!("{path}: it is damaged UTF-16; save it as UTF-8"))?;
    let source = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    // A shebang becomes a comment, which keeps the line numbers.
    Ok([if source.starts_with(b"#") { &b"-- "[..] } else { &[] }, source].concat())
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<Vec<u8>> {
    let (pairs, []) = bytes.as_chunks::<2>() else { return None };
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok().map(String::into_bytes)
}
