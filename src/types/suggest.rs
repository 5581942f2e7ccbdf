//! "Did you mean" hints for misspelt names.

/// The candidate that `word` is most likely a typo of.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    // Edit distance is quadratic, and the word may come from a script.
    if word.len() > 128 {
        return None;
    }
    let word = word.to_lowercase();
    let tolerance = (word.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|name| name.len().abs_diff(word.len()) <= tolerance)
        .map(|name| (strsim::osa_distance(&word, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, name)| name)
}

/// Whether `word` is so close to `name` that it is unlikely to be a name of its own.
pub(crate) fn is_typo_of(word: &str, name: &str) -> bool {
    word.len().abs_diff(name.len()) <= 2
        && strsim::osa_distance(word, name) <= if name.len() < 8 { 1 } else { 2 }
}

/// `; did you mean "name"?`, or nothing when no candidate is close.
pub(crate) fn hint<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(word, candidates).map_or_else(String::new, |name| format!("; did you mean \"{name}\"?"))
}
