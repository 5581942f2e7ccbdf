//! JSON as a flat list of tokens, for binary formats. Being flat, it decodes with a depth limit.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use super::sorted_fields;
use crate::types::digest::Digest;
use crate::types::limits::NESTING_CEILING;

#[derive(Serialize, Deserialize)]
pub(crate) enum Token<'a> {
    Null,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    String(Cow<'a, str>),
    /// Followed by this many values.
    Array(usize),
    /// Followed by this many pairs of a string and a value.
    Object(usize),
}

pub(crate) fn flatten(value: &Value) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    write(value, &mut tokens);
    tokens
}

pub(super) fn digest(value: &Value) -> u64 {
    let add = |digest: Digest, token| match token {
        Token::Null => digest.with(0u64),
        Token::Bool(flag) => digest.with((1u64, flag)),
        Token::Unsigned(number) => digest.with((2u64, number)),
        Token::Signed(number) => digest.with((3u64, number)),
        Token::Float(number) => digest.with((4u64, number)),
        Token::String(text) => digest.with((5u64, &*text)),
        Token::Array(len) => digest.with((6u64, len)),
        Token::Object(len) => digest.with((7u64, len)),
    };
    flatten(value).into_iter().fold(Digest::default(), add).0
}

pub(crate) fn rebuild<'a>(tokens: impl IntoIterator<Item = Token<'a>>) -> Option<Value> {
    let mut tokens = tokens.into_iter();
    // One level more, for the object that holds an action's arguments.
    read(&mut tokens, NESTING_CEILING + 1).filter(|_| tokens.next().is_none())
}

fn write<'a>(value: &'a Value, tokens: &mut Vec<Token<'a>>) {
    match value {
        Value::Null => tokens.push(Token::Null),
        Value::Bool(flag) => tokens.push(Token::Bool(*flag)),
        Value::Number(number) => tokens.push(
            (number.as_u64().map(Token::Unsigned))
                .or_else(|| number.as_i64().map(Token::Signed))
                .or_else(|| number.as_f64().map(Token::Float))
                .unwrap_or(Token::Null),
        ),
        Value::String(text) => tokens.push(Token::String(text.into())),
        Value::Array(items) => {
            tokens.push(Token::Array(items.len()));
            items.iter().for_each(|item| write(item, tokens));
        }
        Value::Object(fields) => {
            tokens.push(Token::Object(fields.len()));
            for (key, field) in sorted_fields(fields) {
                tokens.push(Token::String(key.into()));
                write(field, tokens);
            }
        }
    }
}

fn read<'a>(tokens: &mut impl Iterator<Item = Token<'a>>, depth: usize) -> Option<Value> {
    Some(match tokens.next()? {
        Token::Null => Value::Null,
        Token::Bool(flag) => flag.into(),
        Token::Unsigned(number) => number.into(),
        Token::Signed(number) => number.into(),
        Token::Float(number) => Number::from_f64(number)?.into(),
        Token::String(text) => text.into(),
        Token::Array(len) => {
            let depth = depth.checked_sub(1)?;
            (0..len).map(|_| read(tokens, depth)).collect::<Option<_>>()?
        }
        Token::Object(len) => {
            let depth = depth.checked_sub(1)?;
            let mut fields = Map::new();
            for _ in 0..len {
                let Token::String(key) = tokens.next()? else {
                    return None;
                };
                fields.insert(key.into_owned(), read(tokens, depth)?);
            }
            fields.into()
        }
    })
}
