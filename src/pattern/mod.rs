//! Native movement for bulk enemies.

use glam::Vec2;
use serde::{Deserialize, Serialize};

/// Which of the native movements a pattern is.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PatternKind {
    Straight,
    SineHorizontal,
    SineVertical,
    ZigZagHorizontal,
    ZigZagVertical,
    Wave,
    Waypoints,
    FollowPlayer,
    Circular,
}

impl PatternKind {
    /// Every pattern.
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
        [
            "Straight",
            "SineHorizontal",
            "SineVertical",
            "ZigZagHorizontal",
            "ZigZagVertical",
            "Wave",
            "Waypoints",
            "FollowPlayer",
            "Circular",
        ][self as usize]
    }

    /// Ignores case, `_`, `-` and spaces. The error suggests the nearest name.
    pub(crate) fn from_name(name: &str) -> Result<Self, String> {
        let bare = name.replace(['_', '-', ' '], "");
        Self::ALL
            .iter()
            .copied()
            .find(|kind| kind.name().eq_ignore_ascii_case(&bare))
            .ok_or_else(|| {
                let hint = crate::suggest::hint(&bare, Self::ALL.iter().map(|kind| kind.name()));
                format!("unknown pattern {name:?}{hint}")
            })
    }
}

/// A native movement.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PatternMovement {
    pub kind: PatternKind,
    pub base_dir: Vec2,
    pub speed: f32,
    pub amplitude: Vec2,
    pub frequency: Vec2,
    pub radius: f32,
    pub threshold: f32,
    pub waypoints: Vec<Vec2>,
}

impl PatternMovement {
    /// A pattern with the default parameters.
    pub fn new(kind: PatternKind) -> Self {
        Self {
            kind,
            base_dir: Vec2::NEG_X,
            speed: 100.0,
            amplitude: Vec2::ZERO,
            frequency: Vec2::ZERO,
            radius: 100.0,
            threshold: 4.0,
            waypoints: Vec::new(),
        }
    }
}
