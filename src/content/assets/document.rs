//! A parsed JSON file that can say where its values are.

use std::fmt::{self, Write};
use std::sync::Arc;

use jsonc_parser::tokens::Token;
use serde_json::Value;

use super::parse::{self, Tokens};
use super::{Cursor, text};
use crate::types::limits::{Limits, NESTING_CEILING, exceeded};
use crate::{FileError, Name};

/// A parsed JSON file.
#[derive(Debug)]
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

    /// An error at `path`, on the line of as much of it as the file has. It scans the file once.
    pub fn error(&self, path: &[KeyStep<'_>], message: impl fmt::Display) -> FileError {
        FileError {
            line: Some(text::line_at(&*self.text, self.offset_of(path))),
            key: key_path(path.iter().copied()),
            ..FileError::new(&self.file, message)
        }
    }

    fn offset_of(&self, path: &[KeyStep<'_>]) -> usize {
        let mut tokens = Tokens::new(&self.text);
        let mut token = next(&mut tokens);
        let mut offset = tokens.start();
        for &step in path {
            let found = match (token, step) {
                (Some(Token::OpenBrace), KeyStep::Key(key)) => find_key(&mut tokens, key),
                (Some(Token::OpenBracket), KeyStep::Index(index)) => find_item(&mut tokens, index),
                _ => None,
            };
            let Some((start, first)) = found else { break };
            (offset, token) = (start, Some(first));
        }
        offset
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.fmt(f)
    }
}

/// The next token that is not punctuation. The text has parsed before, so it has no errors.
fn next<'a>(tokens: &mut Tokens<'a>) -> Option<Token<'a>> {
    loop {
        match tokens.advance().ok()?? {
            Token::Comma | Token::Colon => {}
            token => return Some(token),
        }
    }
}

/// Where `wanted` is in the object just opened, and the first token of its value.
fn find_key<'a>(tokens: &mut Tokens<'a>, wanted: &str) -> Option<(usize, Token<'a>)> {
    while let Token::String(key) = next(tokens)? {
        let start = tokens.start();
        let first = next(tokens)?;
        if key == wanted {
            return Some((start, first));
        }
        skip_value(tokens, first)?;
    }
    None
}

/// Where item `index` is in the list just opened, and its first token.
fn find_item<'a>(tokens: &mut Tokens<'a>, index: usize) -> Option<(usize, Token<'a>)> {
    for _ in 0..index {
        let first = next(tokens)?;
        skip_value(tokens, first)?;
    }
    let first = next(tokens).filter(|token| *token != Token::CloseBracket)?;
    Some((tokens.start(), first))
}

fn skip_value<'a>(tokens: &mut Tokens<'a>, mut token: Token<'a>) -> Option<()> {
    let mut depth = 0_usize;
    loop {
        match token {
            Token::OpenBrace | Token::OpenBracket => depth += 1,
            Token::CloseBrace | Token::CloseBracket => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if depth == 0 {
            return Some(());
        }
        token = next(tokens)?;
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
