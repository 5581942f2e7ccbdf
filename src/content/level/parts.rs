//! The `parts` of a kind, and how a part is attached.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::{Definition, Entry};
use crate::content::assets::Cursor;
use crate::{FileError, Json};

/// Where a part sits on its parent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Joint {
    pub offset: Vec2,
    /// Whether the offset turns with the parent.
    pub rotates: bool,
    /// Whether the part's rotation is its parent's plus `angle`.
    pub turns: bool,
    pub angle: f32,
    /// How much of the damage that it takes is dealt to the parent too.
    pub damage_share: f32,
}

impl Joint {
    const MAX: f32 = 1e6;

    pub fn read(at: Cursor<'_>) -> Result<Self, FileError> {
        at.only_keys(&["x", "y", "rotate", "turn", "angle", "damage_share"])?;
        let number = |key, min: f32| {
            let read = |at: Cursor<'_>| {
                at.f32_where(&format!("from {min} to {}", Self::MAX), |n| {
                    (min..=Self::MAX).contains(&n)
                })
            };
            at.optional(key, read)
        };
        let (rotates, angle) =
            (at.optional("rotate", Cursor::bool)?.unwrap_or(false), number("angle", -Self::MAX)?);
        Ok(Self {
            offset: Vec2::new(
                number("x", -Self::MAX)?.unwrap_or(0.0),
                number("y", -Self::MAX)?.unwrap_or(0.0),
            ),
            rotates,
            turns: at.optional("turn", Cursor::bool)?.unwrap_or(rotates || angle.is_some()),
            angle: angle.unwrap_or(0.0),
            damage_share: number("damage_share", 0.0)?.unwrap_or(0.0),
        })
    }

    /// Whether [`Self::read`] could have given it.
    pub fn is_sound(&self) -> bool {
        let numbers = [self.offset.x, self.offset.y, self.angle, self.damage_share];
        numbers.iter().all(|number| number.abs() <= Self::MAX) && self.damage_share >= 0.0
    }
}

/// Checks an enemy's `parts`, and gives them. A list in which nothing has `attach` is the game's own.
pub(super) fn check(at: Cursor<'_>) -> Result<Option<Json>, FileError> {
    let is_ours =
        at.items().is_ok_and(|mut items| items.any(|item| item.value()["attach"].is_object()));
    is_ours.then(|| read(at).map(|_| at.value().clone().into())).transpose()
}

pub(crate) fn read(at: Cursor<'_>) -> Result<Vec<(Definition, Joint)>, FileError> {
    let read_part = |at: Cursor<'_>| {
        Entry::require_behaviour(at)?;
        if let Some(key) = ["formation", "spawn_time", "spawn_delay", "position"]
            .into_iter()
            .find_map(|key| at.get(key))
        {
            return Err(
                key.error("has no effect on a part; list each one, with its place in \"attach\"")
            );
        }
        Ok((Definition::read(at, &["attach"])?, Joint::read(at.require("attach")?)?))
    };
    at.items()?.map(read_part).collect()
}
