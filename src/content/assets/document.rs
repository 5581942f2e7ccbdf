//! A parsed JSON file, and the line and key path of each of its values.

use std::fmt::{self, Write};
use std::sync::Arc;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;

use super::{Cursor, parse, text};
use crate::types::limits::{Limits, NESTING_CEILING, exceeded};
use crate::{FileError, Name};

/// A parsed JSON file.
#[derive(Clone, Debug)]
pub(crate) struct Document {
    source: Source,
    value: Value,
}

impl Document {
    pub fn parse(file: Name, bytes: &[u8], limits: &Limits) -> Result<Self, FileError> {
        if bytes.len() > limits.json_file_size {
            let why = exceeded(limits.json_file_size, "bytes in a JSON file", "max_json_file_size");
            return Err(FileError::new(file, why));
        }
        let text = text::json(&file, bytes)?;
        let value = parse::parse(&file, &text, limits.nesting.min(NESTING_CEILING))?;
        Ok(Self { source: Source { file, text: text.into() }, value })
    }

    /// A cursor on the top-level value.
    pub fn root(&self) -> Cursor<'_> {
        Cursor::in_file(&self.source, &self.value)
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    pub fn value_mut(&mut self) -> &mut Value {
        &mut self.value
    }

    pub fn source(&self) -> &Source {
        &self.source
    }
}

/// One step of a key path.
#[derive(Clone, Copy, Debug)]
pub(crate) enum KeyStep<'a> {
    Key(&'a str),
    Index(usize),
}

/// A path as people write it (`enemies[3].position.x`), or `None` for the top level.
pub(super) fn key_path<'a>(steps: impl IntoIterator<Item = KeyStep<'a>>) -> Option<String> {
    let mut path = String::new();
    for step in steps {
        // Writing to a string cannot fail.
        let _ = match step {
            KeyStep::Index(index) => write!(path, "[{index}]"),
            KeyStep::Key(key) if !is_plain(key) => write!(path, "[{}]", parse::quote(key)),
            KeyStep::Key(key) if path.is_empty() => write!(path, "{key}"),
            KeyStep::Key(key) => write!(path, ".{key}"),
        };
    }
    (!path.is_empty()).then_some(path)
}

fn is_plain(key: &str) -> bool {
    (1..=64).contains(&key.len()) && key.chars().all(|c| c.is_alphanumeric() || "_-:".contains(c))
}

/// The name and text of a JSON file. Lines are looked up only for an error, so values carry none.
#[derive(Clone)]
pub(crate) struct Source {
    file: Name,
    text: Arc<str>,
}

impl Source {
    pub fn file(&self) -> &Name {
        &self.file
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// An error at `path`. If the file lacks that key or item, the line is that of its nearest parent.
    /// Each call parses the file again.
    pub fn error(&self, path: &[KeyStep<'_>], message: impl fmt::Display) -> FileError {
        FileError {
            line: self.offset_of(path).map(|offset| text::line_at(&*self.text, offset)),
            key: key_path(path.iter().copied()),
            ..FileError::new(&self.file, message)
        }
    }

    fn offset_of(&self, path: &[KeyStep<'_>]) -> Option<usize> {
        let tree = jsonc_parser::parse_to_ast(&self.text, &Default::default(), &Default::default());
        let mut value = &tree.ok()?.value?;
        let mut offset = value.start();
        for &step in path {
            let Some(found) = child(value, step) else { break };
            (offset, value) = found;
        }
        Some(offset)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.fmt(f)
    }
}

/// The offset of a key or list item of `parent`, and its value.
fn child<'a>(parent: &'a ast::Value<'a>, step: KeyStep<'_>) -> Option<(usize, &'a ast::Value<'a>)> {
    match step {
        KeyStep::Key(key) => {
            parent.as_object()?.get(key).map(|field| (field.start(), &field.value))
        }
        KeyStep::Index(at) => parent.as_array()?.elements.get(at).map(|item| (item.start(), item)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn no_nesting_limit_lets_a_file_overflow_a_small_stack() {
        let check = || {
            let limits = Limits { nesting: usize::MAX, ..Limits::default() };
            let parse = |depth| {
                let text = format!("{}1{}", "{\"a\":".repeat(depth), "}".repeat(depth));
                Document::parse("a.json".into(), text.as_bytes(), &limits)
            };
            let deepest = parse(NESTING_CEILING).unwrap();
            let leaf = (0..NESTING_CEILING).fold(deepest.root(), |at, _| at.get("a").unwrap());
            assert_eq!(leaf.error("").key.unwrap().len(), NESTING_CEILING * 2 - 1);
            assert_eq!(leaf.error("").line, Some(1));
            assert!(parse(100_000).unwrap_err().message.contains("max_nesting"));
        };
        let thread = std::thread::Builder::new().stack_size(1 << 20);
        thread.spawn(check).unwrap().join().unwrap();
    }

    proptest! {
        #[test]
        fn what_serde_json_accepts_reads_the_same_and_the_rest_has_a_line(
            text in r#"([\[\]{},:"\\/* \n\r'é“+.-]|[1-9]|"[ab]"|"a":|null|\\u00e9|\\ud83d){0,10}"#,
        ) {
            let strict = serde_json::from_str::<Value>(&text);
            match (Document::parse("a.json".into(), text.as_bytes(), &Limits::default()), strict) {
                (Ok(document), Ok(value)) => prop_assert_eq!(document.value(), &value),
                (Err(error), Ok(_)) => prop_assert!(error.message.contains("twice"), "{}", error),
                (Err(error), Err(_)) => prop_assert!(error.line.is_some()),
                (Ok(_), Err(_)) => prop_assert!(text.contains([',', '/'])),
            }
        }
    }
}
