//! JSON with comments and trailing commas, from jsonc-parser's tokens straight to a value.
//!
//! That crate's own parser gives no key path for a syntax error, and accepts repeated keys and
//! strings that span lines, so only its scanner is used here.

use std::borrow::Cow;
use std::fmt::Display;

use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::tokens::Token;
use jsonc_parser::{ParseStringErrorKind, Scanner, ScannerOptions};
use serde_json::{Map, Number, Value};

use super::document::{KeyStep, key_path};
use super::text::{UNDECODED, line_at};
use crate::FileError;
use crate::types::limits::too_deep;

const NOT_UTF8: &str = "the text here is not UTF-8; save the file as UTF-8";

type Parsed<T> = Result<T, FileError>;

pub(super) fn parse(file: &str, text: &str, nesting: usize) -> Parsed<Value> {
    let options = ScannerOptions {
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        // `Parser::number` refuses `NaN` and `Infinity`, with a clearer message.
        allow_non_finite_numbers: true,
        allow_extended_string_escapes: false,
    };
    let scanner = Scanner::new(text, &options);
    let mut parser = Parser { file, text, nesting, scanner, path: Vec::new() };
    let Some(first) = parser.next()? else {
        return Err(parser.error_at(0, "the file is empty; it should hold JSON, such as `{}`"));
    };
    let value = parser.value(first)?;
    match parser.next()? {
        None => Ok(value),
        Some(_) => Err(parser
            .error("there is more after the end of the top-level value; check the brackets above")),
    }
}

/// `text` in quotes, cut short enough for a message.
pub(super) fn quote(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// An object or list that is still open, with the key or index being read.
enum Parent<'a> {
    Object(Cow<'a, str>),
    List(usize),
}

struct Parser<'a> {
    file: &'a str,
    text: &'a str,
    nesting: usize,
    scanner: Scanner<'a>,
    path: Vec<Parent<'a>>,
}

impl<'a> Parser<'a> {
    fn value(&mut self, first: Token<'a>) -> Parsed<Value> {
        match first {
            Token::OpenBrace | Token::OpenBracket if self.path.len() >= self.nesting => {
                Err(FileError {
                    // The path would be as long as the limit, and bury the message.
                    key: None,
                    ..self.error(too_deep(self.nesting))
                })
            }
            Token::OpenBrace => self.object(),
            Token::OpenBracket => self.list(),
            Token::String(text) => Ok(Value::String(text.into_owned())),
            Token::Number(digits) => self.number(digits).map(Value::Number),
            Token::Boolean(flag) => Ok(Value::Bool(flag)),
            Token::Null => Ok(Value::Null),
            other => Err(self.unexpected("a value", &other)),
        }
    }

    fn object(&mut self) -> Parsed<Value> {
        let open = self.scanner.token_start();
        let mut fields = Map::new();
        let mut token = self.next_inside(open)?;
        while token != Token::CloseBrace {
            let Token::String(key) = token else {
                return Err(self.unexpected("a key in double quotes", &token));
            };
            let (name, repeated) = (key.to_string(), fields.contains_key(&*key));
            self.path.push(Parent::Object(key));
            if repeated {
                return Err(self.error("this key is given twice; remove one"));
            }
            if self.next_inside(open)? != Token::Colon {
                return Err(self.error("a `:` is missing after the key"));
            }
            let first = self.next_inside(open)?;
            fields.insert(name, self.value(first)?);
            token = self.after_item(open, &Token::CloseBrace)?;
        }
        Ok(Value::Object(fields))
    }

    fn list(&mut self) -> Parsed<Value> {
        let open = self.scanner.token_start();
        let mut items = Vec::new();
        let mut token = self.next_inside(open)?;
        while token != Token::CloseBracket {
            self.path.push(Parent::List(items.len()));
            items.push(self.value(token)?);
            token = self.after_item(open, &Token::CloseBracket)?;
        }
        Ok(Value::Array(items))
    }

    /// Reads the comma after an item. Returns the next item's first token, or the bracket `close`.
    fn after_item(&mut self, open: usize, close: &Token<'a>) -> Parsed<Token<'a>> {
        let end = self.scanner.token_end();
        let item = self.path.pop();
        match self.next_inside(open)? {
            Token::Comma => self.next_inside(open),
            token if token == *close => Ok(token),
            token @ (Token::CloseBrace | Token::CloseBracket | Token::Colon) => {
                let line = line_at(self.text, open);
                let wanted =
                    format!("`,` or a `{}` for the bracket on line {line}", close.as_str());
                Err(self.unexpected(&wanted, &token))
            }
            _ => {
                self.path.extend(item);
                Err(self.error_at(end, "a comma is missing after this value"))
            }
        }
    }

    fn number(&self, digits: &str) -> Parsed<Number> {
        // The scanner stops early in `007`, `1.2.3` and `10px`.
        let rest = &self.text[self.scanner.token_end()..];
        if rest.starts_with(|c: char| c.is_alphanumeric() || ".%_".contains(c)) {
            let word = quote(word_at(self.text, self.scanner.token_start()));
            return Err(self.error(format_args!(
                "{word} is not a number; write it with no leading zero, unit or separator"
            )));
        }
        let whole = digits
            .parse::<i64>()
            .map(Number::from)
            .or_else(|_| digits.parse::<u64>().map(Number::from));
        whole
            .ok()
            .or_else(|| Number::from_f64(digits.parse().ok()?))
            .ok_or_else(|| self.error(format_args!("{} is not a finite number", quote(digits))))
    }

    /// The next token that is not a comment.
    fn next(&mut self) -> Parsed<Option<Token<'a>>> {
        let token = loop {
            match self.scanner.scan().map_err(|error| self.explain(&error))? {
                Some(Token::CommentLine(_) | Token::CommentBlock(_)) => {}
                token => break token,
            }
        };
        if let Some(Token::String(_)) = token {
            // The scanner lets a string span lines, so it would report a missing quote lines too late.
            let written = &self.text[self.scanner.token_start()..self.scanner.token_end()];
            match written.chars().find(|&c| c < ' ' && c != '\t') {
                None => {}
                Some('\n' | '\r') => return Err(self.error(unclosed(written))),
                Some(UNDECODED) => return Err(self.error(NOT_UTF8)),
                Some(other) => {
                    return Err(self.error(format_args!(
                        "a string has the control character {other:?} in it"
                    )));
                }
            }
        }
        Ok(token)
    }

    /// The next token, which must exist because the bracket at `open` is not closed yet.
    fn next_inside(&mut self, open: usize) -> Parsed<Token<'a>> {
        self.next()?.ok_or_else(|| {
            let bracket = &self.text[open..=open];
            self.error_at(
                open,
                format_args!("the file ends before the `{bracket}` on this line is closed"),
            )
        })
    }

    fn explain(&self, error: &ParseError) -> FileError {
        let rest = self.text.get(self.scanner.token_start()..).unwrap_or_default();
        let word = word_at(self.text, self.scanner.token_start());
        self.error(match error.kind() {
            ParseErrorKind::SingleQuotedStringsNotAllowed => {
                "single quotes are not JSON; use double quotes".into()
            }
            ParseErrorKind::String(ParseStringErrorKind::UnterminatedStringLiteral) => {
                unclosed(rest)
            }
            ParseErrorKind::String(_) => {
                r"a string has a bad `\` escape; write `\\` for a backslash, or `/` in a path"
                    .into()
            }
            ParseErrorKind::UnterminatedCommentBlock => "a `/*` comment has no closing `*/`".into(),
            _ if rest.starts_with(is_smart_quote) => {
                "curly quotes are not JSON; use straight double quotes".into()
            }
            _ if rest.starts_with('#') || rest.starts_with("--") => {
                "a comment in JSON starts with `//`".into()
            }
            _ if rest.starts_with("```") => {
                "a Markdown code fence is not JSON; remove this line".into()
            }
            _ if word.contains(UNDECODED) => NOT_UTF8.into(),
            _ if rest.starts_with(char::is_alphabetic) => format!("unexpected {}", bare_word(word)),
            _ if rest.starts_with(|c: char| c.is_ascii_digit() || "+-.−–".contains(c)) => {
                format!("{} is not a JSON number; write it like 5, -5 or 0.5", quote(word))
            }
            _ => format!("unexpected {}", quote(word)),
        })
    }

    fn unexpected(&self, wanted: &str, token: &Token<'_>) -> FileError {
        let found = match token {
            Token::Word(word) => bare_word(word),
            Token::Number(digits) => {
                format!("the number {}; decimals take a point, not a comma", quote(digits))
            }
            other => format!("`{}`", other.as_str()),
        };
        self.error(format_args!("expected {wanted}, found {found}"))
    }

    fn error(&self, message: impl Display) -> FileError {
        self.error_at(self.scanner.token_start(), message)
    }

    fn error_at(&self, offset: usize, message: impl Display) -> FileError {
        let steps = self.path.iter().map(|parent| match parent {
            Parent::Object(key) => KeyStep::Key(key),
            Parent::List(index) => KeyStep::Index(*index),
        });
        FileError {
            line: Some(line_at(self.text, offset)),
            key: key_path(steps),
            ..FileError::new(self.file, message)
        }
    }
}

fn is_smart_quote(c: char) -> bool {
    "“”„‘’«»".contains(c)
}

fn unclosed(string: &str) -> String {
    let line = string.lines().next().unwrap_or_default();
    let hint = if line.contains(is_smart_quote) { "; curly quotes do not close one" } else { "" };
    format!("a string has no closing `\"` on this line{hint}")
}

fn bare_word(word: &str) -> String {
    let advice = match word.to_ascii_lowercase().as_str() {
        "true" | "false" | "null" | "none" | "nil" | "undefined" => {
            "JSON's own words are true, false and null"
        }
        "nan" | "inf" | "infinity" => "numbers must be finite",
        _ => "keys and text need double quotes",
    };
    format!("bare word {}; {advice}", quote(word))
}

/// The text from `start` up to the next space or punctuation.
fn word_at(text: &str, start: usize) -> &str {
    let rest = text.get(start..).unwrap_or_default();
    rest.split(|c: char| c.is_whitespace() || ",:]}".contains(c)).next().unwrap_or(rest)
}
