//! Telling the game's own keys from misspellings of ours.

use serde_json::{Map, Value};

use crate::FileError;
use crate::content::assets::Cursor;

/// Words that are as close to a key of ours as a typo is, but that a game is likely to mean.
const ORDINARY: &[&str] =
    &["date", "file", "game", "ground", "location", "portion", "stealth", "tags", "wealth"];

/// Names that people guess for a key of ours, too far from it to count as typos.
const GUESSES: &[(&str, &str)] = &[
    ("enemy", "enemies"),
    ("params", "script_params"),
    ("pos", "position"),
    ("scriptpath", "script"),
];

/// `name` in lower case, with no `_`, `-` or spaces.
pub(crate) fn fold(name: &str) -> String {
    let letters = name.chars().filter(|&c| c != '_' && c != '-' && !c.is_whitespace());
    letters.flat_map(char::to_lowercase).collect()
}

/// The fields of `object` that are the game's. A near miss of one of `ours` is an error, which ends
/// with `advice`.
pub(crate) fn game_fields(
    object: Cursor<'_>,
    ours: &[&str],
    advice: &str,
) -> Result<Map<String, Value>, FileError> {
    if let Some(error) = misspelt_keys(object, ours, advice).next() {
        return Err(error);
    }
    let kept = object.fields()?.filter(|(key, _)| !ours.contains(key));
    Ok(kept.map(|(key, at)| (key.into(), at.value().clone())).collect())
}

/// An error for each key of `object` that is a near miss of one of `ours`.
pub(super) fn misspelt_keys(
    object: Cursor<'_>,
    ours: &[&str],
    advice: &str,
) -> impl Iterator<Item = FileError> {
    let mut folded = Vec::new();
    let others = object.fields().into_iter().flatten().filter(|(key, _)| !ours.contains(key));
    others.filter_map(move |(key, at)| {
        if folded.is_empty() {
            folded.extend(ours.iter().map(|&name| (fold(name), name)));
        }
        let meant = near_miss(&fold(key), &folded)?;
        Some(at.error(format_args!("unknown key; did you mean \"{meant}\"? {advice}")))
    })
}

/// Stricter than a hint, since a match refuses the file: `animation` is three edits from `formation`.
fn near_miss<'a>(key: &str, ours: &[(String, &'a str)]) -> Option<&'a str> {
    if ORDINARY.contains(&key) {
        return None;
    }
    let tolerance = if key.len() < 6 { 1 } else { 2 };
    let distances = ours.iter().filter_map(|(folded, name)| {
        if GUESSES.contains(&(key, name)) {
            return Some((0, *name));
        }
        // Checked first, as edit distance is quadratic in the length.
        (folded.len().abs_diff(key.len()) <= tolerance)
            .then(|| (strsim::osa_distance(key, folded), *name))
    });
    let (distance, name) = distances.min()?;
    (distance <= tolerance).then_some(name)
}
