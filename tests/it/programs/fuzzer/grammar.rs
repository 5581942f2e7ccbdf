//! Reads the rules in `grammar.lua`, whose first lines describe the format, and in `stage_grammar.lua`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

const SOURCE: &str = concat!(
    include_str!("../../../scripts/programs/grammar.lua"),
    include_str!("../../../scripts/programs/stage_grammar.lua"),
);

/// Each rule's alternatives, with their weights.
pub static RULES: LazyLock<BTreeMap<&str, Vec<(usize, String)>>> = LazyLock::new(|| {
    let mut rules = BTreeMap::new();
    let mut lines = SOURCE.lines().filter(|line| !line.trim_start().starts_with("--"));
    while let Some(line) = lines.next() {
        match line.split_once(" = {") {
            Some((name, "")) => {
                rules.insert(name, alternatives(lines.by_ref().take_while(|&line| line != "}")))
            }
            Some((name, list)) => {
                let items = list.trim_end_matches('}').trim().split(", ");
                rules.insert(name, items.map(|item| (1, item.to_owned())).collect())
            }
            None => None,
        };
    }
    rules
});

fn alternatives<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<(usize, String)> {
    let (mut all, mut text) = (Vec::new(), String::new());
    for line in lines {
        let (code, weight) = line.split_once(" -- x").unwrap_or((line, "1"));
        let code = code.strip_prefix("    ").unwrap_or(code);
        match code.strip_suffix(',').filter(|_| !code.starts_with(' ')) {
            Some(last) => all.push((weight.parse().unwrap(), std::mem::take(&mut text) + last)),
            None => text += &format!("{code}\n"),
        }
    }
    all
}

/// Splits Lua into names and the single characters between them.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
        let word;
        (word, text) = text.split_at(end.max(first.len_utf8()));
        Some(word)
    })
}
