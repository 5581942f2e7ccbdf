//! The patterns and their names.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Which of the native movements a pattern is.
///
/// Below, `b` is `base_dir × speed`, `A` is `amplitude`, and `s` is `sin(frequency × age)` on each
/// axis. Parsing a name ignores case, `_`, `-` and spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PatternKind {
    /// Velocity `b`.
    Straight,
    /// Travels along x and sways on y: velocity `(b.x, A.y·s.y)`.
    SineHorizontal,
    /// Travels along y and sways on x: velocity `(A.x·s.x, b.y)`.
    SineVertical,
    /// Travels along x, with a y velocity of `A.y` while `s.y > 0` and `-A.y` otherwise.
    ZigZagHorizontal,
    /// Travels along y, with an x velocity of `A.x` while `s.x > 0` and `-A.x` otherwise.
    ZigZagVertical,
    /// Travels and sways on both axes: velocity `b + A·s`.
    Wave,
    /// Visits each of `waypoints` at `speed`, and loops.
    Waypoints,
    /// Chases the nearest player at `speed`, and keeps to that player until it dies or leaves.
    FollowPlayer,
    /// Circles the position of its first step, at `radius` and `speed`.
    Circular,
}

impl PatternKind {
    /// Every pattern, in the order declared.
    pub const ALL: &[Self] = &[
        Self::Straight,
        Self::SineHorizontal,
        Self::SineVertical,
        Self::ZigZagHorizontal,
        Self::ZigZagVertical,
        Self::Wave,
        Self::Waypoints,
        Self::FollowPlayer,
        Self::Circular,
    ];

    /// The name that level files use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Straight => "Straight",
            Self::SineHorizontal => "SineHorizontal",
            Self::SineVertical => "SineVertical",
            Self::ZigZagHorizontal => "ZigZagHorizontal",
            Self::ZigZagVertical => "ZigZagVertical",
            Self::Wave => "Wave",
            Self::Waypoints => "Waypoints",
            Self::FollowPlayer => "FollowPlayer",
            Self::Circular => "Circular",
        }
    }

    /// Ignores case, `_`, `-` and spaces. The error suggests the nearest name.
    pub(crate) fn from_name(name: &str) -> Result<Self, String> {
        let bare = name.replace(['_', '-', ' '], "");
        Self::ALL.iter().copied().find(|kind| kind.name().eq_ignore_ascii_case(&bare)).ok_or_else(
            || {
                let hint =
                    crate::types::suggest::hint(&bare, Self::ALL.iter().map(|kind| kind.name()));
                if !hint.is_empty() {
                    return format!("unknown pattern {name:?}{hint}");
                }
                let names: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
                format!("unknown pattern {name:?}; the patterns are {}", names.join(", "))
            },
        )
    }
}

impl fmt::Display for PatternKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for PatternKind {
    type Err = ParsePatternError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::from_name(name).map_err(ParsePatternError)
    }
}

/// A name that is not a [`PatternKind`]. The message suggests the nearest one that is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParsePatternError(String);
