//! Captions: a font of 8 by 8 dots, with the system's for the letters that it lacks.

use font8x8::{BASIC_FONTS, LATIN_FONTS, UnicodeFonts};
use glam::Vec2;
use tiny_skia::{PathBuilder, Rect, Transform};

use super::canvas::{Canvas, Rgb};
use super::font::{self, Glyph};

/// The width and height of a built-in letter at size 1.
pub const LETTER: f32 = 8.0;

enum Letter {
    Dots([u8; 8]),
    Outline(Glyph),
}

/// A system font's em, in pixels. Kanji cannot be read at 8.
fn em(size: f32) -> f32 {
    LETTER * size + 4.0
}

impl Letter {
    fn of(letter: char) -> Self {
        let dots =
            |letter| BASIC_FONTS.get(letter).or_else(|| LATIN_FONTS.get(letter)).map(Self::Dots);
        dots(letter)
            .or_else(|| font::glyph(letter).map(Self::Outline))
            .or_else(|| dots('?'))
            .unwrap_or(Self::Dots([0; 8]))
    }

    fn width(&self, size: f32) -> f32 {
        match self {
            Self::Dots(_) => LETTER * size,
            Self::Outline(glyph) => (glyph.advance * em(size)).round(),
        }
    }
}

/// Writes as much of `text` as fits in `room` pixels, with each dot `size` pixels wide.
pub fn write(canvas: &mut Canvas, corner: Vec2, text: &str, size: f32, room: f32, colour: Rgb) {
    let (mut at, mut dots, mut outlines) = (corner.round(), PathBuilder::new(), PathBuilder::new());
    let end = at.x + room;
    for letter in text.chars().map(Letter::of) {
        if at.x + letter.width(size) > end {
            break;
        }
        match &letter {
            Letter::Dots(rows) => {
                let lit = (0..8)
                    .flat_map(|y| (0..8).map(move |x| (x, y)))
                    .filter(|&(x, y)| rows[y] >> x & 1 == 1);
                let corners = lit.map(|(x, y)| at + Vec2::new(x as f32, y as f32) * size);
                corners
                    .filter_map(|it| Rect::from_xywh(it.x, it.y, size, size))
                    .for_each(|dot| dots.push_rect(dot));
            }
            Letter::Outline(glyph) => {
                let place =
                    Transform::from_row(em(size), 0.0, 0.0, -em(size), at.x, at.y + LETTER * size);
                if let Some(path) = glyph.outline.clone().and_then(|path| path.transform(place)) {
                    outlines.push_path(&path);
                }
            }
        }
        at.x += letter.width(size);
    }
    canvas.fill(dots.finish(), colour);
    // Without smoothing, thin strokes would vanish.
    let was_smooth = std::mem::replace(&mut canvas.is_smooth, true);
    canvas.fill(outlines.finish(), colour);
    canvas.is_smooth = was_smooth;
}
