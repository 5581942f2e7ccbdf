//! `if_setting`, by which a level's entry or a part depends on the game's settings.

use serde_json::Value;

use crate::content::assets::Cursor;
use crate::{FileError, Json};

pub(super) fn read(at: Cursor<'_>) -> Result<Json, FileError> {
    if !at.value().is_object() {
        return Ok(Json::NULL);
    }
    for (_, test) in at.fields()?.filter(|(_, test)| test.value().is_object()) {
        test.only_keys(&["min", "max", "default"])?;
        for key in ["min", "max", "default"] {
            test.optional(key, Cursor::f64)?;
        }
    }
    Ok(at.value().clone().into())
}

/// Whether each setting that `conditions` names passes its test.
pub(crate) fn holds<'a>(conditions: &Json, setting: impl Fn(&str) -> Option<&'a Json>) -> bool {
    let mut tests = conditions.as_object().into_iter().flatten();
    tests.all(|(name, test)| passes(setting(name).map_or(&Value::Null, |value| value), test))
}

fn passes(value: &Value, test: &Value) -> bool {
    let equals = |wanted: &Value| {
        value == wanted || value.as_f64().is_some_and(|it| wanted.as_f64() == Some(it))
    };
    match test {
        Value::Array(choices) => choices.iter().any(equals),
        Value::Object(_) => {
            let number = if value.is_null() { &test["default"] } else { value }.as_f64();
            let [min, max] = [("min", f64::MIN), ("max", f64::MAX)]
                .map(|(key, end)| test[key].as_f64().unwrap_or(end));
            number.is_some_and(|number| (min..=max).contains(&number))
        }
        wanted => equals(wanted),
    }
}
