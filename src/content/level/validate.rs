//! Checking a definition that came from Rust, Lua or a save, or from merging two.

use glam::Vec2;
use serde_json::Value;

use super::Definition;
use crate::content::assets::clean_path;
use crate::pattern::SharedPattern;
use crate::types::limits::{Limits, NESTING_CEILING, exceeded, too_deep};
use crate::{Error, Result};

pub(super) const UNUSED_PATTERN_PARAMS: &str =
    "has no effect on an enemy with a script; use \"script_params\"";

impl Definition {
    /// Refuses what cannot spawn, as an [`Error::Invalid`] whose `what` is the key at fault.
    pub fn validate(&self, limits: &Limits) -> Result<()> {
        finite_point("position", self.position.unwrap_or_default())?;
        finite_point("velocity", self.velocity.unwrap_or_default())?;
        finite("rotation", self.rotation.unwrap_or_default())?;
        if let Some(health) = self.health.filter(|&health| !(health.is_finite() && health > 0.0)) {
            return Err(Error::invalid(
                "health",
                format_args!("must be finite and above 0, got {health}"),
            ));
        }
        if let Some(time) = self.spawn_time.filter(|&time| !(time.is_finite() && time >= 0.0)) {
            return Err(Error::invalid(
                "spawn_time",
                format_args!("must be finite and 0 or more, got {time}"),
            ));
        }
        for (what, name) in [("kind", &self.kind), ("script", &self.script), ("group", &self.group)]
        {
            if name.as_ref().is_some_and(|name| name.trim().is_empty()) {
                return Err(Error::invalid(what, "must not be empty"));
            }
        }
        self.validate_behaviour()?;
        self.validate_json(limits)
    }

    fn validate_behaviour(&self) -> Result<()> {
        if let Some(script) = &self.script {
            clean_path(script).map_err(|error| Error::invalid("script", error))?;
            if !self.pattern_params.is_empty() {
                return Err(Error::invalid("pattern_params", UNUSED_PATTERN_PARAMS));
            }
        }
        if let Some(movement) = self.movement() {
            validate_movement(&movement)?;
        }
        if self.bullet.is_some() && self.fire.is_none() && self.kind.is_none() {
            return Err(Error::invalid("bullet", "needs a `fire`, to say how often"));
        }
        self.fire.map_or(Ok(()), |fire| fire.validate())
    }

    fn validate_json(&self, limits: &Limits) -> Result<()> {
        let nesting = limits.nesting.min(NESTING_CEILING);
        for (what, json) in
            [("params", &self.params), ("data", &self.data), ("components", &self.components)]
        {
            if json.nests_deeper(nesting) {
                return Err(Error::invalid(what, too_deep(nesting)));
            }
        }
        if !matches!(self.params.top(), Value::Null | Value::Object(_) | Value::Array(_)) {
            return Err(Error::invalid(
                "params",
                "must be an object or a list, as a script gets them as a table",
            ));
        }
        // A game that derefs a member's params makes a copy of them.
        if let Some(formation) = self.formation
            && weight(&self.params.value()).saturating_mul(formation.count as usize)
                > limits.json_file_size
        {
            let what = "bytes of params, summed over the members";
            return Err(Error::invalid(
                "formation",
                exceeded(limits.json_file_size, what, "max_json_file_size"),
            ));
        }
        Ok(())
    }
}

fn validate_movement(SharedPattern { pattern: movement, waypoints }: &SharedPattern) -> Result<()> {
    finite_point("pattern_params.base_dir", movement.base_dir)?;
    finite("pattern_params.speed", movement.speed)?;
    finite_point("pattern_params.amplitude", movement.amplitude)?;
    finite_point("pattern_params.frequency", movement.frequency)?;
    finite("pattern_params.radius", movement.radius)?;
    finite("pattern_params.threshold", movement.threshold)?;
    if waypoints.is_surely_in_range() {
        return Ok(());
    }
    waypoints.iter().try_for_each(|point| finite_point("pattern_params.waypoints", point))
}

fn finite(what: &str, number: f32) -> Result<()> {
    if number.is_finite() {
        return Ok(());
    }
    Err(Error::invalid(what, format_args!("must be finite, got {number}")))
}

fn finite_point(what: &str, point: Vec2) -> Result<()> {
    finite(what, point.x).and_then(|()| finite(what, point.y))
}

/// Roughly the length of `value` as text.
fn weight(value: &Value) -> usize {
    2 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + weight(value)).sum(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::content::assets::Cursor;
    use crate::{Fire, PatternKind, PatternMovement, Spawn};

    #[test]
    fn each_unusable_value_is_refused_by_name() {
        let good =
            || Spawn::script("a.lua").health(1.0).param("a", json!([1])).fire(Fire::every(0.01));
        let read = |value| Spawn(Definition::read(Cursor::bare("test", &value), &[]).unwrap());
        let limits = Limits { nesting: 2, json_file_size: 1000, ..Limits::default() };
        assert_eq!(good().0.validate(&limits), Ok(()));

        let mut lost = PatternMovement::new(PatternKind::Waypoints);
        lost.waypoints.push(Vec2::NAN);
        let tuned = read(json!({ "pattern_params": { "speed": 1 } })).0.over(&good().0);
        let crowd =
            read(json!({ "formation": { "type": "line", "count": 100 } })).param("a", "0123456789");
        for (spawn, key) in [
            (good().at([0.0, f32::NAN]), "position"),
            (good().velocity([f32::INFINITY, 0.0]), "velocity"),
            (good().rotation(f32::NAN), "rotation"),
            (good().health(0.0), "health"),
            (good().health(f32::NAN), "health"),
            (good().group(""), "group"),
            (good().params(json!(5)), "params"),
            (good().param("a", json!([[1]])), "params"),
            (good().data(json!([[[1]]])), "data"),
            (good().fire(Fire::every(0.0)), "fire.every"),
            (good().fire(Fire::every(1.0).speed(-1.0)), "fire.speed"),
            (good().fire(Fire::every(1.0).count(1001)), "fire.count"),
            (Spawn::script("../a.lua"), "script"),
            (Spawn::pattern(lost), "pattern_params.waypoints"),
            (Spawn(tuned), "pattern_params"),
            (crowd, "formation"),
        ] {
            let result = spawn.0.validate(&limits);
            assert!(
                matches!(&result, Err(Error::Invalid { what, .. }) if what == key),
                "{key}: {result:?}"
            );
        }
    }
}
