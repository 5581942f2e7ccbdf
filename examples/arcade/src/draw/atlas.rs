//! The pictures of bullets: one white texture, painted at the start and tinted as it is drawn.

use std::f32::consts::TAU;

use macroquad::prelude::{Color, Mesh, Texture2D, Vertex, draw_mesh};
use script_host::glam::{Vec2, vec2};

/// How far a picture reaches from its centre, with its glow. Its body reaches 1.
pub const REACH: f32 = 2.2;
/// The side of one picture, in texels.
const CELL: usize = 48;
/// macroquad draws at most 5,000 indices at once, and a quad has six.
const MOST_QUADS: usize = 800;

/// A column of the texture. Each shape points along +x.
#[derive(Clone, Copy)]
pub enum Shape {
    Disc,
    Ring,
    Star,
    Leaf,
    Petal,
}

/// A row of the texture.
#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Glow,
    Body,
    Core,
}

const SHAPES: [Shape; 5] = [Shape::Disc, Shape::Ring, Shape::Star, Shape::Leaf, Shape::Petal];
pub const LAYERS: [Layer; 3] = [Layer::Glow, Layer::Body, Layer::Core];
const GRID: Vec2 = vec2(SHAPES.len() as f32, LAYERS.len() as f32);

impl Shape {
    /// How far out a point is: 0 at the shape's brightest, and 1 on its outline.
    fn distance(self, point: Vec2) -> f32 {
        match self {
            Self::Disc => point.length(),
            Self::Ring => (point.length() - 0.8).abs() / 0.26,
            Self::Star => {
                let from_tip = (point.to_angle() + TAU / 10.0).rem_euclid(TAU / 5.0) - TAU / 10.0;
                point.length() * (from_tip.cos() + 2.3 * from_tip.sin().abs())
            }
            Self::Leaf => (point.x * point.x + point.y.abs()).sqrt(),
            Self::Petal => vec2(point.x, point.y * (-0.55 * point.x).exp() * 1.1).length(),
        }
    }

    fn opacity(self, layer: Layer, point: Vec2) -> f32 {
        let fade = |from: f32, to: f32| ((to - self.distance(point)) / (to - from)).clamp(0.0, 1.0);
        match layer {
            Layer::Glow => 0.6 * fade(0.5, REACH - 0.1).powi(2),
            Layer::Body => fade(0.85, 1.1),
            Layer::Core => 0.9 * fade(0.3, 0.7),
        }
    }
}

/// A line across a picture, and where on the field it is drawn.
#[derive(Clone, Copy)]
pub struct Slice {
    /// Its place in the picture, from −1 at the back to 1 at the front.
    pub x: f32,
    pub centre: Vec2,
    /// From its centre to one end.
    pub side: Vec2,
}

pub struct Atlas(Texture2D);

impl Atlas {
    /// The window must be open.
    pub fn new() -> Self {
        let (width, height) = (SHAPES.len() * CELL, LAYERS.len() * CELL);
        let in_cell = |at: usize| (((at % CELL) as f32 + 0.5) / CELL as f32 * 2.0 - 1.0) * REACH;
        let texel = |index: usize| {
            let (x, y) = (index % width, index / width);
            let opacity = SHAPES[x / CELL].opacity(LAYERS[y / CELL], vec2(in_cell(x), in_cell(y)));
            [255, 255, 255, (opacity * 255.0) as u8]
        };
        let bytes: Vec<u8> = (0..width * height).flat_map(texel).collect();
        Self(Texture2D::from_rgba8(width as u16, height as u16, &bytes))
    }

    pub fn batch(&self) -> Batch {
        Batch(Mesh { vertices: Vec::new(), indices: Vec::new(), texture: Some(self.0.clone()) })
    }
}

/// Gathers pictures, so that thousands of them take few draw calls.
pub struct Batch(Mesh);

impl Batch {
    /// Stretches a picture from each slice to the next.
    pub fn add(&mut self, shape: Shape, layer: Layer, slices: &[Slice], colour: Color) {
        let cell = vec2(shape as u8 as f32, layer as u8 as f32);
        for pair in slices.windows(2) {
            let first = self.0.vertices.len() as u16;
            for (slice, y) in [(pair[0], -1.0), (pair[0], 1.0), (pair[1], 1.0), (pair[1], -1.0)] {
                let at = slice.centre + slice.side * y;
                let uv = (cell + (vec2(slice.x, y) + 1.0) / 2.0) / GRID;
                self.0.vertices.push(Vertex::new(at.x, at.y, 0.0, uv.x, uv.y, colour));
            }
            self.0.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
            if self.0.vertices.len() == MOST_QUADS * 4 {
                self.flush();
            }
        }
    }

    /// Draws what it has gathered.
    pub fn flush(&mut self) {
        draw_mesh(&self.0);
        self.0.vertices.clear();
        self.0.indices.clear();
    }
}
