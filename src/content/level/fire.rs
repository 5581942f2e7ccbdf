//! Shooting with no script.

use serde::{Deserialize, Serialize};

use crate::content::assets::Cursor;
use crate::{Error, FileError, Result};

/// Makes a pattern enemy shoot a spread at the nearest player, with no Lua.
///
/// A value outside its range is refused when the enemy spawns.
///
/// ```
/// use script_host::{Fire, Spawn};
///
/// let turret = Spawn::kind("turret").fire(Fire::every(1.5).speed(260.0).count(3));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fire {
    /// Seconds between volleys; at least 0.01.
    pub every: f32,
    /// The bullets' speed in pixels per second; above 0. Emitters and straight lasers do not use it.
    pub speed: f32,
    /// Bullets in a volley, from 1 to 1,000.
    pub count: u32,
}

impl Fire {
    // Together these bound the bullets that one enemy can make in a second.
    const MIN_EVERY: f32 = 0.01;
    const MAX_COUNT: u32 = 1000;

    /// One bullet every `seconds`, at 200 pixels per second.
    pub fn every(seconds: f32) -> Self {
        Self { every: seconds, speed: 200.0, count: 1 }
    }

    /// Sets the bullets' speed in pixels per second.
    #[must_use]
    pub fn speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// Sets the number of bullets in a volley.
    #[must_use]
    pub fn count(self, count: u32) -> Self {
        Self { count, ..self }
    }

    pub(super) fn read(at: Cursor<'_>) -> Result<Self, FileError> {
        at.only_keys(&["every", "speed", "count", "kind"])?;
        at.optional("kind", Cursor::str)?;
        let often = |seconds| seconds >= Self::MIN_EVERY;
        let mut fire = Self::every(at.require("every")?.f32_where("at least 0.01", often)?);
        if let Some(speed) = at.get("speed") {
            fire.speed = speed.f32_where("above 0", |speed| speed > 0.0)?;
        }
        if let Some(count) = at.get("count") {
            fire.count = count.whole(1..=Self::MAX_COUNT)?;
        }
        Ok(fire)
    }

    pub(super) fn validate(self) -> Result<()> {
        let Self { every, speed, count } = self;
        let (what, reason) = if !(every.is_finite() && every >= Self::MIN_EVERY) {
            ("fire.every", format!("must be finite and at least {}, got {every}", Self::MIN_EVERY))
        } else if !(speed.is_finite() && speed > 0.0) {
            ("fire.speed", format!("must be finite and above 0, got {speed}"))
        } else if !(1..=Self::MAX_COUNT).contains(&count) {
            ("fire.count", format!("must be from 1 to {}, got {count}", Self::MAX_COUNT))
        } else {
            return Ok(());
        };
        Err(Error::invalid(what, reason))
    }
}
