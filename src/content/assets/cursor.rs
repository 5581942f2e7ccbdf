//! Typed reading of JSON, with errors that say where.

use std::fmt::Display;
use std::ops::RangeInclusive;

use glam::Vec2;
use serde_json::{Map, Value};

use super::document::key_path;
use super::parse::quote;
use super::{KeyStep, Source};
use crate::FileError;
use crate::types::suggest;

type Read<T> = Result<T, FileError>;

/// A value inside a JSON tree.
///
/// Moving it costs nothing, as it keeps no path. Making an error searches the tree for the value,
/// so look at [`value`](Self::value) to choose between shapes instead of trying each in turn.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    origin: Origin<'a>,
    root: &'a Value,
    value: &'a Value,
}

#[derive(Clone, Copy)]
enum Origin<'a> {
    File(&'a Source),
    Label(&'a str),
}

impl<'a> Cursor<'a> {
    /// A cursor on a value from no file. Its errors have `label` as their file, and no line.
    pub fn bare(label: &'a str, value: &'a Value) -> Self {
        Self { origin: Origin::Label(label), root: value, value }
    }

    pub(super) fn in_file(source: &'a Source, value: &'a Value) -> Self {
        Self { origin: Origin::File(source), root: value, value }
    }

    pub fn value(self) -> &'a Value {
        self.value
    }

    /// An error at this value's line and key path.
    pub fn error(self, message: impl Display) -> FileError {
        let mut path = Vec::new();
        find(self.root, self.value, &mut path);
        match self.origin {
            Origin::File(source) => source.error(&path, message),
            Origin::Label(label) => {
                FileError { key: key_path(path), ..FileError::new(label, message) }
            }
        }
    }

    /// The error `must be <wanted>, got <this value>`.
    pub fn expected(self, wanted: impl Display) -> FileError {
        let found = match self.value {
            Value::String(text) => format!("the string {}", quote(text)),
            Value::Array(items) => format!("a list of {}", items.len()),
            Value::Object(_) => "an object".into(),
            plain => plain.to_string(),
        };
        self.error(format_args!("must be {wanted}, got {found}"))
    }

    /// The value of `key`, unless it is absent or null, or this is not an object.
    pub fn get(self, key: &str) -> Option<Self> {
        let value = self.value.get(key).filter(|value| !value.is_null())?;
        Some(Self { value, ..self })
    }

    /// Reads the value of `key`, if it has one: `cursor.optional("speed", Cursor::f32)?`.
    pub fn optional<T>(self, key: &str, read: impl FnOnce(Self) -> Read<T>) -> Read<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn require(self, key: &str) -> Read<Self> {
        match self.object()?.get(key) {
            Some(value) => Ok(Self { value, ..self }),
            None => Err(self.error(format_args!("the key \"{key}\" is missing"))),
        }
    }

    /// The value of a key that has two names, of which only one may be given.
    pub fn either(self, key: &str, alias: &str) -> Read<Option<Self>> {
        match (self.get(key), self.get(alias)) {
            (Some(_), Some(second)) => Err(second.error(format_args!(
                "means the same as \"{key}\", which is also given; remove one"
            ))),
            (first, second) => Ok(first.or(second)),
        }
    }

    pub fn object(self) -> Read<&'a Map<String, Value>> {
        self.value.as_object().ok_or_else(|| self.expected("an object"))
    }

    /// Every key of an object with its value, nulls included.
    pub fn fields(self) -> Read<impl Iterator<Item = (&'a str, Self)>> {
        let fields = self.object()?.iter();
        Ok(fields.map(move |(key, value)| (key.as_str(), Self { value, ..self })))
    }

    pub fn items(self) -> Read<impl ExactSizeIterator<Item = Self>> {
        let items = self.value.as_array().ok_or_else(|| self.expected("a list"))?;
        Ok(items.iter().map(move |value| Self { value, ..self }))
    }

    /// Checks that this is an object with no key but `known`.
    pub fn only_keys(self, known: &[&str]) -> Read<()> {
        self.only_keys_or(known, |_| false)
    }

    /// The same, with the keys that `is_other` accepts.
    pub fn only_keys_or(self, known: &[&str], is_other: impl Fn(&str) -> bool) -> Read<()> {
        let is_unknown = |key: &&str| !known.contains(key) && !is_other(key);
        let Some((key, at)) = self.fields()?.find(|(key, _)| is_unknown(key)) else {
            return Ok(());
        };
        let mut hint = suggest::hint(key, known.iter().copied());
        // Among one-letter keys, every letter is a near miss.
        if hint.is_empty() || (key.len() == 1 && !known.contains(&&*key.to_lowercase())) {
            hint = format!("; the keys here are {}", known.join(", "));
        }
        Err(at.error(format_args!("unknown key{hint}")))
    }

    pub fn str(self) -> Read<&'a str> {
        self.value.as_str().ok_or_else(|| self.expected("a string"))
    }

    pub fn bool(self) -> Read<bool> {
        self.value().as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn f64(self) -> Read<f64> {
        self.value.as_f64().ok_or_else(|| match self.value.as_str() {
            Some(text) if text.trim().parse().is_ok_and(f64::is_finite) => {
                self.expected("a number with no quotes")
            }
            _ => self.expected("a number"),
        })
    }

    /// A number that is still finite as an `f32`.
    pub fn f32(self) -> Read<f32> {
        self.f32_where("between -3.4e38 and 3.4e38", |_| true)
    }

    /// A finite number that passes `test`, which `wanted` puts in words.
    pub fn f32_where(self, wanted: &str, test: impl FnOnce(f32) -> bool) -> Read<f32> {
        match self.f64()? as f32 {
            number if !number.is_finite() => Err(self.expected("between -3.4e38 and 3.4e38")),
            number if test(number) => Ok(number),
            _ => Err(self.expected(wanted)),
        }
    }

    /// A whole number in `range`. `5.0` is one, since Lua's `/` makes floats.
    pub fn whole(self, range: RangeInclusive<u32>) -> Read<u32> {
        let (number, (min, max)) = (self.f64()?, range.into_inner());
        if number.fract() != 0.0 || number < f64::from(min) || number > f64::from(max) {
            return Err(self.expected(format_args!("a whole number from {min} to {max}")));
        }
        Ok(number as u32)
    }

    /// `{"x": 1, "y": 2}` or `[1, 2]`.
    pub fn point(self) -> Read<Vec2> {
        let coordinate = |value| Self { value, ..self }.f32();
        match self.value {
            Value::Array(items) if items.len() == 2 => {
                Ok(Vec2::new(coordinate(&items[0])?, coordinate(&items[1])?))
            }
            Value::Object(_) => {
                self.only_keys(&["x", "y"])?;
                Ok(Vec2::new(self.require("x")?.f32()?, self.require("y")?.f32()?))
            }
            _ => Err(self.expected(r#"a point, as {"x": 1, "y": 2} or [1, 2]"#)),
        }
    }
}

/// Extends `path` to lead from `at` to `target`, which is compared by address.
fn find<'a>(at: &'a Value, target: &Value, path: &mut Vec<KeyStep<'a>>) -> bool {
    let mut descend = |step, child| {
        path.push(step);
        let found = find(child, target, path);
        if !found {
            path.pop();
        }
        found
    };
    match at {
        _ if std::ptr::eq(at, target) => true,
        Value::Array(items) => {
            items.iter().enumerate().any(|(index, item)| descend(KeyStep::Index(index), item))
        }
        Value::Object(fields) => {
            fields.iter().any(|(key, value)| descend(KeyStep::Key(key), value))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bare_value_gives_the_path_of_the_very_item_and_no_line() {
        let value = json!({ "route": [[1, true], [1, true]] });
        let route = Cursor::bare("params", &value).require("route").unwrap();
        let error = route.items().unwrap().last().unwrap().point().unwrap_err();
        assert_eq!(error.to_string(), "params: route[1][1]: must be a number, got true");
    }
}
