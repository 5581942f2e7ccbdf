//! Shapes in a turned and scaled space, and text.

use macroquad::prelude as mq;
use macroquad::prelude::Color;
use script_host::glam::Vec2;

pub type Point = [f32; 2];

pub fn tint(rgb: u32, opacity: f32) -> Color {
    Color::from_hex(rgb).with_alpha(opacity.clamp(0.0, 1.0))
}

pub fn polar(radians: f32, distance: f32) -> Point {
    (Vec2::from_angle(radians) * distance).into()
}

/// Draws with +x along `facing`, and one unit `scale` pixels long.
pub struct Pen {
    origin: Vec2,
    facing: Vec2,
    scale: f32,
}

impl Pen {
    pub fn new(origin: Vec2, facing: Vec2, scale: f32) -> Self {
        Self { origin, facing: facing.normalize_or(Vec2::NEG_X), scale }
    }

    // macroquad has its own version of glam, so points cross as arrays.
    fn place(&self, point: Point) -> mq::Vec2 {
        (self.origin + self.facing.rotate(Vec2::from(point) * self.scale)).to_array().into()
    }

    pub fn oval(&self, centre: Point, [long, wide]: Point, colour: Color) {
        let (at, turn) = (self.place(centre), self.facing.to_angle().to_degrees());
        mq::draw_ellipse(at.x, at.y, long * self.scale, wide * self.scale, turn, colour);
    }

    pub fn disc(&self, centre: Point, radius: f32, colour: Color) {
        let (at, radius) = (self.place(centre), radius * self.scale);
        mq::draw_poly(at.x, at.y, sides(radius), radius, 0.0, colour);
    }

    pub fn ring(&self, radius: f32, pixels: f32, colour: Color) {
        let (at, radius) = (self.origin, radius * self.scale);
        mq::draw_poly_lines(at.x, at.y, sides(radius), radius, 0.0, pixels, colour);
    }

    pub fn triangle(&self, [a, b, c]: [Point; 3], colour: Color) {
        mq::draw_triangle(self.place(a), self.place(b), self.place(c), colour);
    }

    pub fn line(&self, from: Point, to: Point, width: f32, colour: Color) {
        let (from, to) = (self.place(from), self.place(to));
        mq::draw_line(from.x, from.y, to.x, to.y, width * self.scale, colour);
    }

    pub fn spikes(&self, count: u8, turn: f32, reach: f32, colour: Color) {
        let gap = std::f32::consts::TAU / f32::from(count);
        for angle in (0..count).map(|index| turn + f32::from(index) * gap) {
            let base = |side: f32| polar(angle + side * gap * 0.45, 0.7);
            self.triangle([base(-1.0), polar(angle, reach), base(1.0)], colour);
        }
    }
}

fn sides(radius: f32) -> u8 {
    (8.0 + radius * 0.7).min(48.0) as u8
}

/// `anchor` is 0 to start at `x`, 0.5 to centre on it and 1 to end there.
/// The built-in font is sharp at multiples of 16.
pub fn text(words: &str, [x, y]: Point, size: u16, anchor: f32, colour: Color) {
    let x = (x - mq::measure_text(words, None, size, 1.0).width * anchor).round();
    mq::draw_text(words, x + 1.0, y + 1.0, size.into(), tint(0, colour.a * 0.7));
    mq::draw_text(words, x, y, size.into(), colour);
}
