//! How native bullets look: a glow, a body and a bright core, in a shape that their sprite suggests.

use std::f32::consts::TAU;

use glam::Vec2;

use super::canvas::{Canvas, Rgb};
use super::paint::FIELD;
use super::scene::{BULLET, Camera};
use crate::Bullet;

const WHITE: Rgb = Rgb(0xffffff);
/// In the choice of the busiest moment, a straight laser counts as this many dots.
const BEAM_WEIGHT: usize = 40;
/// No line is drawn longer than this, in pixels.
const MAX_LENGTH: f32 = 8192.0;

/// A native bullet, in the pixels of the picture.
pub struct Native {
    at: Vec2,
    way: Vec2,
    radius: f32,
    shape: Shape,
    is_harmless: bool,
    /// In seconds.
    pub age: f32,
    pub colour: Rgb,
}

enum Shape {
    Disc,
    Ring,
    Star,
    /// So many times as long as it is wide.
    Leaf(f32),
    Beam(f32),
    Trail(Vec<Vec2>),
}

impl Native {
    /// None if it is well outside the picture.
    pub fn of(bullet: Bullet<'_>, camera: &Camera) -> Option<Self> {
        let (info, at) = (bullet.info(), camera.pixel_of(bullet.position()));
        let radius = (info.radius * camera.scale).clamp(1.2, 4096.0);
        let length = (info.length * camera.scale).min(MAX_LENGTH);
        let mut points = bullet.trail().iter().copied().chain([bullet.position()]);
        points.find_map(|point| camera.project(point, radius + length))?;
        let shape = match info.sprite.as_deref().unwrap_or_default() {
            _ if length > 0.0 => Shape::Beam(length),
            _ if info.trail > 0.0 => {
                Shape::Trail(bullet.trail().iter().map(|&point| camera.pixel_of(point)).collect())
            }
            "ring" => Shape::Ring,
            "star" => Shape::Star,
            "petal" | "rice" => Shape::Leaf(2.0),
            "needle" => Shape::Leaf(3.5),
            _ => Shape::Disc,
        };
        let (way, age) = (Vec2::from_angle(bullet.angle().to_radians()), bullet.age());
        let colour = info.colour.as_deref().and_then(Rgb::parse).unwrap_or(BULLET);
        Some(Self { at, way, radius, shape, is_harmless: bullet.is_harmless(), age, colour })
    }

    /// How many dots it is worth.
    pub fn weight(&self) -> usize {
        match &self.shape {
            Shape::Beam(_) if !self.is_harmless => BEAM_WEIGHT,
            Shape::Trail(points) => points.len(),
            _ => 1,
        }
    }

    /// Fills its shape, with `radius` in place of its own.
    fn fill(&self, canvas: &mut Canvas, radius: f32, colour: Rgb) {
        let placed = |point: Vec2| self.at + self.way.rotate(point);
        match &self.shape {
            Shape::Disc | Shape::Ring => canvas.disc(self.at, radius, colour),
            Shape::Star => {
                let corner =
                    |index| Vec2::from_angle(index as f32 * TAU / 10.0) * [1.6, 0.75][index % 2];
                canvas.polygon(
                    &std::array::from_fn::<_, 10, _>(|index| placed(corner(index) * radius)),
                    colour,
                );
            }
            Shape::Leaf(stretch) => {
                let size = Vec2::new(radius + self.radius * (stretch - 1.0), radius);
                let corner = |index| Vec2::from_angle(index as f32 * TAU / 12.0);
                let pointed = |unit: Vec2| Vec2::new(unit.x, unit.y * unit.y.abs().sqrt());
                canvas.polygon(
                    &std::array::from_fn::<_, 12, _>(|index| placed(pointed(corner(index)) * size)),
                    colour,
                );
            }
            Shape::Beam(length) => {
                let ends = [self.at, placed(Vec2::X * *length)];
                canvas.line(&ends, 2.0 * radius, colour);
                ends.into_iter().for_each(|end| canvas.disc(end, radius, colour));
            }
            Shape::Trail(points) => {
                canvas.disc(self.at, radius, colour);
                canvas.polygon(&outline(points, radius), colour);
            }
        }
    }
}

/// Around a line that narrows toward its last point.
fn outline(points: &[Vec2], radius: f32) -> Vec<Vec2> {
    let last = points.len().saturating_sub(1);
    let side = |index: usize| {
        let along = points[index.saturating_sub(1)] - points[(index + 1).min(last)];
        along.normalize_or_zero().perp()
            * radius
            * (1.0 - (index as f32 / points.len() as f32).powi(3))
    };
    let left = (0..points.len()).map(|index| points[index] + side(index));
    left.chain((0..points.len()).rev().map(|index| points[index] - side(index))).collect()
}

/// Every glow goes under every body, so that a crowd stays legible.
pub fn paint(canvas: &mut Canvas, bullets: &[Native]) {
    let harmful = || bullets.iter().filter(|bullet| !bullet.is_harmless);
    for (spread, opacity) in [(2.0, 0.1), (1.45, 0.25)] {
        for bullet in harmful() {
            let glow = bullet.radius * spread;
            bullet.fill(
                canvas,
                glow.min(bullet.radius + 6.0 * spread),
                bullet.colour.over(FIELD, opacity),
            );
        }
    }
    for bullet in bullets.iter().filter(|bullet| bullet.is_harmless) {
        let is_line = matches!(bullet.shape, Shape::Beam(_) | Shape::Trail(_));
        bullet.fill(
            canvas,
            if is_line { 0.6 } else { bullet.radius },
            bullet.colour.over(FIELD, 0.55),
        );
    }
    for bullet in harmful() {
        bullet.fill(canvas, bullet.radius, bullet.colour);
        match bullet.shape {
            Shape::Ring => {
                bullet.fill(canvas, bullet.radius * 0.65, bullet.colour.over(FIELD, 0.15))
            }
            _ => bullet.fill(canvas, bullet.radius * 0.5, WHITE.over(bullet.colour, 0.75)),
        }
    }
}
