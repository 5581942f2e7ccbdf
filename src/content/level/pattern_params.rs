//! Overrides for a pattern's parameters.

use glam::Vec2;

use crate::content::assets::Cursor;
use crate::pattern::{SharedPattern, Waypoints};
use crate::{FileError, PatternMovement};

/// The parameters that a file or a script gave. The rest come from the kind or the defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PatternParams {
    pub base_dir: Option<Vec2>,
    pub speed: Option<f32>,
    pub amplitude: Option<Vec2>,
    pub frequency: Option<Vec2>,
    pub radius: Option<f32>,
    pub threshold: Option<f32>,
    pub waypoints: Option<Waypoints>,
}

impl PatternParams {
    /// An enemy that reaches a waypoint may have to look at all the others for its next.
    const MAX_WAYPOINTS: usize = 10_000;

    /// Reads an object of parameters. Null and an empty list, which is what an empty Lua table may
    /// become, give none.
    pub fn read(at: Cursor<'_>) -> Result<Self, FileError> {
        if at.value().is_null() || at.value().as_array().is_some_and(Vec::is_empty) {
            return Ok(Self::default());
        }
        at.only_keys(&[
            "base_dir",
            "speed",
            "amplitude",
            "frequency",
            "radius",
            "threshold",
            "waypoints",
        ])?;
        let distance = |at: Cursor<'_>| at.f32_where("0 or more", |pixels| pixels >= 0.0);
        Ok(Self {
            base_dir: at.optional("base_dir", Cursor::point)?,
            speed: at.optional("speed", Cursor::f32)?,
            amplitude: at.optional("amplitude", per_axis)?,
            frequency: at.optional("frequency", per_axis)?,
            radius: at.optional("radius", distance)?,
            threshold: at.optional("threshold", distance)?,
            waypoints: at.optional("waypoints", waypoints)?,
        })
    }

    /// Every parameter of `pattern`, so that none is taken from a kind.
    pub(super) fn all_of(SharedPattern { pattern, waypoints }: &SharedPattern) -> Self {
        Self {
            base_dir: Some(pattern.base_dir),
            speed: Some(pattern.speed),
            amplitude: Some(pattern.amplitude),
            frequency: Some(pattern.frequency),
            radius: Some(pattern.radius),
            threshold: Some(pattern.threshold),
            waypoints: Some(waypoints.clone()),
        }
    }

    /// `pattern` must have no waypoints of its own.
    pub fn apply(&self, mut pattern: PatternMovement) -> SharedPattern {
        pattern.base_dir = self.base_dir.unwrap_or(pattern.base_dir);
        pattern.speed = self.speed.unwrap_or(pattern.speed);
        pattern.amplitude = self.amplitude.unwrap_or(pattern.amplitude);
        pattern.frequency = self.frequency.unwrap_or(pattern.frequency);
        pattern.radius = self.radius.unwrap_or(pattern.radius);
        pattern.threshold = self.threshold.unwrap_or(pattern.threshold);
        SharedPattern { pattern, waypoints: self.waypoints.clone().unwrap_or_default() }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn over(self, kind: &Self) -> Self {
        Self {
            base_dir: self.base_dir.or(kind.base_dir),
            speed: self.speed.or(kind.speed),
            amplitude: self.amplitude.or(kind.amplitude),
            frequency: self.frequency.or(kind.frequency),
            radius: self.radius.or(kind.radius),
            threshold: self.threshold.or(kind.threshold),
            waypoints: self.waypoints.or_else(|| kind.waypoints.clone()),
        }
    }
}

/// A point, or one number for both axes.
fn per_axis(at: Cursor<'_>) -> Result<Vec2, FileError> {
    if at.value().is_array() || at.value().is_object() {
        at.point()
    } else {
        at.f32().map(Vec2::splat)
    }
}

fn waypoints(at: Cursor<'_>) -> Result<Waypoints, FileError> {
    if at.value().as_object().is_some_and(|fields| fields.is_empty()) {
        // An empty Lua table.
        return Ok(Waypoints::default());
    }
    let items = at.items()?;
    if items.len() > PatternParams::MAX_WAYPOINTS {
        return Err(at.expected(format_args!("at most {} points", PatternParams::MAX_WAYPOINTS)));
    }
    items.map(Cursor::point).collect()
}
