//! Shapes on pixels.

use std::io;

use glam::Vec2;
use tiny_skia::{Color, FillRule, Paint, PathBuilder, Pixmap, Rect, Stroke, Transform};

/// `0xRRGGBB`.
#[derive(Clone, Copy)]
pub struct Rgb(pub u32);

impl Rgb {
    /// `#rgb`, `#rrggbb`, `#rrggbbaa` without its alpha, or a common name.
    pub fn parse(text: &str) -> Option<Self> {
        let hex = |digits| u32::from_str_radix(digits, 16).ok();
        let text = text.trim().to_ascii_lowercase();
        let rgb = match text.trim_start_matches('#') {
            "red" => 0xff5a5a,
            "orange" => 0xffa347,
            "yellow" => 0xffe66d,
            "green" => 0x7dff8a,
            "cyan" => 0x4fd8ff,
            "blue" => 0x5a8cff,
            "purple" => 0xb57bff,
            "magenta" | "pink" => 0xff6ad5,
            "white" => 0xffffff,
            "grey" | "gray" => 0xa0a0a0,
            digits if digits.len() == 3 => {
                let short = hex(digits)?;
                ((short & 0xf00) << 8 | (short & 0xf0) << 4 | short & 0xf) * 0x11
            }
            digits if digits.len() == 6 => hex(digits)?,
            digits if digits.len() == 8 => hex(digits)? >> 8,
            _ => return None,
        };
        Some(Self(rgb))
    }

    /// This colour at `opacity` over another. The result is opaque, so overlaps add no colours to
    /// a GIF's palette.
    pub fn over(self, below: Self, opacity: f32) -> Self {
        let (above, below) = (self.0.to_be_bytes(), below.0.to_be_bytes());
        let mix = |at: usize| {
            (f32::from(above[at]) * opacity + f32::from(below[at]) * (1.0 - opacity)) as u8
        };
        Self(u32::from_be_bytes(std::array::from_fn(mix)))
    }

    fn color(self) -> Color {
        let [_, red, green, blue] = self.0.to_be_bytes();
        Color::from_rgba8(red, green, blue, 255)
    }
}

pub struct Canvas {
    pub pixels: Pixmap,
    /// Whether edges are anti-aliased, which would make a GIF several times larger.
    pub is_smooth: bool,
}

impl Canvas {
    pub fn new(width: u32, height: u32, background: Rgb, is_smooth: bool) -> io::Result<Self> {
        let mut pixels = Pixmap::new(width, height)
            .ok_or_else(|| io::Error::other(format!("no picture can be {width}x{height}")))?;
        pixels.fill(background.color());
        Ok(Self { pixels, is_smooth })
    }

    pub fn rect(&mut self, corner: Vec2, size: Vec2, colour: Rgb) {
        if let Some(rect) = Rect::from_xywh(corner.x, corner.y, size.x, size.y) {
            let paint = Paint { anti_alias: false, ..self.paint(colour) };
            self.pixels.fill_rect(rect, &paint, Transform::identity(), None);
        }
    }

    pub fn disc(&mut self, centre: Vec2, radius: f32, colour: Rgb) {
        // On whole pixels, hard-edged discs are all one shape, which looks and compresses better.
        let centre = if self.is_smooth { centre } else { centre.floor() + 0.5 };
        self.fill(PathBuilder::from_circle(centre.x, centre.y, radius), colour);
    }

    pub fn polygon(&mut self, corners: &[Vec2], colour: Rgb) {
        self.fill(path_through(corners), colour);
    }

    pub fn line(&mut self, points: &[Vec2], width: f32, colour: Rgb) {
        if let Some(path) = path_through(points) {
            let (paint, stroke) = (self.paint(colour), Stroke { width, ..Stroke::default() });
            self.pixels.stroke_path(&path, &paint, &stroke, Transform::identity(), None);
        }
    }

    pub fn fill(&mut self, path: Option<tiny_skia::Path>, colour: Rgb) {
        if let Some(path) = path {
            let paint = self.paint(colour);
            self.pixels.fill_path(&path, &paint, FillRule::Winding, Transform::identity(), None);
        }
    }

    fn paint(&self, colour: Rgb) -> Paint<'static> {
        let mut paint = Paint { anti_alias: self.is_smooth, ..Paint::default() };
        paint.set_color(colour.color());
        paint
    }
}

fn path_through(points: &[Vec2]) -> Option<tiny_skia::Path> {
    let (first, rest) = points.split_first()?;
    let mut path = PathBuilder::new();
    path.move_to(first.x, first.y);
    rest.iter().for_each(|point| path.line_to(point.x, point.y));
    path.finish()
}
