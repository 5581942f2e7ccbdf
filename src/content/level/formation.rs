//! Several enemies from one entry.

use std::f32::consts::{FRAC_1_SQRT_2, PI, TAU};

use glam::Vec2;

use super::keys::fold;
use crate::FileError;
use crate::content::assets::Cursor;
use crate::types::{degrees, suggest};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Formation {
    pub shape: Shape,
    pub count: u32,
    /// Pixels between neighbours.
    pub spacing: f32,
    /// Seconds between members.
    pub delay: f32,
    /// The degrees by which it is turned from pointing toward -x.
    pub turn: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Line,
    Column,
    V,
    Diamond,
    Circle,
}

const SHAPES: [(&str, Shape); 5] = [
    ("line", Shape::Line),
    ("column", Shape::Column),
    ("V-shape", Shape::V),
    ("diamond", Shape::Diamond),
    ("circle", Shape::Circle),
];

impl Formation {
    pub const MAX_COUNT: u32 = 1000;
    const DEFAULT_SPACING: f32 = 50.0;

    pub fn read(at: Cursor<'_>) -> Result<Self, FileError> {
        at.only_keys(&["type", "count", "spacing", "delay", "facing"])?;
        let size =
            |at: Cursor<'_>| at.f32_where("from 0 to 1000000", |size| (0.0..=1e6).contains(&size));
        Ok(Self {
            shape: read_shape(at.require("type")?)?,
            count: at.require("count")?.whole(1..=Self::MAX_COUNT)?,
            spacing: at.optional("spacing", size)?.unwrap_or(Self::DEFAULT_SPACING),
            delay: at.optional("delay", size)?.unwrap_or(0.0),
            turn: at.optional("facing", Cursor::f32)?.map_or(0.0, |facing| facing - 180.0),
        })
    }

    /// Where member `index` stands, from the entry's position.
    pub(super) fn offset(self, index: u32) -> Vec2 {
        let (place, count) = (index as f32, self.count as f32);
        let from_middle = place - (count - 1.0) / 2.0;
        let in_spacings = match self.shape {
            _ if self.count == 1 => Vec2::ZERO,
            Shape::Line => Vec2::new(from_middle, 0.0),
            Shape::Column => Vec2::new(0.0, from_middle),
            Shape::V => {
                // The tip leads toward -x, the way that enemies fly by default.
                let wing = if index % 2 == 1 { -1.0 } else { 1.0 };
                Vec2::new(1.0, wing) * index.div_ceil(2) as f32 * FRAC_1_SQRT_2
            }
            Shape::Diamond => {
                const CORNERS: [Vec2; 4] = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
                let along = place * 4.0 / count;
                let (from, to) = (CORNERS[along as usize % 4], CORNERS[(along as usize + 1) % 4]);
                (from + (to - from) * along.fract()) * (count / 4.0 * FRAC_1_SQRT_2)
            }
            Shape::Circle => {
                // libm gives the same bits on every platform.
                let (sin, cos) = libm::sincosf(TAU * place / count);
                Vec2::new(cos, sin) / (2.0 * libm::sinf(PI / count))
            }
        };
        let offset = in_spacings * self.spacing;
        if self.turn == 0.0 {
            offset
        } else {
            degrees::unit(self.turn.into()).as_vec2().rotate(offset)
        }
    }
}

fn read_shape(at: Cursor<'_>) -> Result<Shape, FileError> {
    let written = at.str()?;
    let folded = fold(written);
    if let Some(&(_, shape)) = SHAPES.iter().find(|(name, _)| fold(name) == folded) {
        return Ok(shape);
    }
    let names = SHAPES.map(|(name, _)| name);
    Err(match suggest::nearest(written, names) {
        Some(name) => {
            at.error(format_args!("unknown formation {written:?}; did you mean {name:?}?"))
        }
        None => at.expected(format_args!("one of {}", names.join(", "))),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_puts_neighbours_one_spacing_apart() {
        let d = 10.0 * std::f32::consts::FRAC_1_SQRT_2;
        let corners = [[d, 0.0], [0.0, d], [-d, 0.0], [0.0, -d]];
        let cases: [(Shape, &[[f32; 2]]); 7] = [
            (Shape::Line, &[[-10.0, 0.0], [0.0, 0.0], [10.0, 0.0]]),
            (Shape::Column, &[[0.0, -5.0], [0.0, 5.0]]),
            (Shape::V, &[[0.0, 0.0], [d, -d], [d, d], [2.0 * d, -2.0 * d]]),
            (Shape::Diamond, &corners),
            (Shape::Circle, &corners),
            (Shape::Circle, &[[5.0, 0.0], [-5.0, 0.0]]),
            (Shape::Circle, &[[0.0, 0.0]]),
        ];
        for (shape, places) in cases {
            let formation = Formation {
                shape,
                count: places.len() as u32,
                spacing: 10.0,
                delay: 0.0,
                turn: 0.0,
            };
            for (index, &place) in (0..).zip(places) {
                let offset = formation.offset(index);
                assert!(offset.abs_diff_eq(place.into(), 1e-4), "{shape:?} {index}: {offset}");
            }
        }
        let diamond =
            Formation { shape: Shape::Diamond, count: 8, spacing: 10.0, delay: 0.0, turn: 0.0 };
        assert!(diamond.offset(3).abs_diff_eq(Vec2::new(-d, d), 1e-4));
    }
}
