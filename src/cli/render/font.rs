//! Letters that the built-in font lacks, such as Japanese ones, from the system's fonts.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex, Once, PoisonError};

use fontdb::{Database, FaceInfo, Style};
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::{FontRef, MetadataProvider};
use tiny_skia::{Path, PathBuilder};

use crate::cli::exit::warn;

/// A letter that is one unit to the em. Its y points up from the baseline.
#[derive(Clone)]
pub struct Glyph {
    /// None for a space.
    pub outline: Option<Path>,
    pub advance: f32,
}

/// None, with one warning for all such letters, if no font has it.
pub fn glyph(letter: char) -> Option<Glyph> {
    static KNOWN: Mutex<BTreeMap<char, Option<Glyph>>> = Mutex::new(BTreeMap::new());
    static WARNING: Once = Once::new();
    let glyph = KNOWN
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .entry(letter)
        .or_insert_with(|| find(letter))
        .clone();
    if glyph.is_none() {
        WARNING.call_once(|| {
            warn(format_args!("no font on this system has {letter:?}, so it is drawn as \"?\""))
        });
    }
    glyph
}

fn find(letter: char) -> Option<Glyph> {
    static FONTS: LazyLock<Database> = LazyLock::new(|| {
        let mut fonts = Database::new();
        fonts.load_system_fonts();
        fonts
    });
    let mut faces = Vec::from_iter(FONTS.faces());
    faces.sort_by_key(|face| (rank(face), &face.post_script_name));
    faces
        .iter()
        .find_map(|face| FONTS.with_face_data(face.id, |data, index| read(data, index, letter))?)
}

/// Chinese and Korean fonts have most kanji too, in other shapes. So Japanese ones come first, and then plain styles.
fn rank(face: &FaceInfo) -> (bool, bool, u16) {
    let is_japanese = ["JP", "jp", "Hira", "YuGoth", "Meiryo", "IPA", "VL-"]
        .iter()
        .any(|it| face.post_script_name.contains(it));
    (!is_japanese, face.style != Style::Normal, face.weight.0.abs_diff(500))
}

fn read(data: &[u8], index: u32, letter: char) -> Option<Glyph> {
    let font = FontRef::from_index(data, index).ok()?;
    let (id, location) = (font.charmap().map(letter)?, LocationRef::default());
    let em = f32::from(font.metrics(Size::unscaled(), location).units_per_em);
    let mut pen = Pen(PathBuilder::new());
    font.outline_glyphs()
        .get(id)?
        .draw(DrawSettings::unhinted(Size::unscaled(), location), &mut pen)
        .ok()?;
    let outline = pen
        .0
        .finish()
        .and_then(|path| path.transform(tiny_skia::Transform::from_scale(1.0 / em, 1.0 / em)));
    let advance = font.glyph_metrics(Size::unscaled(), location).advance_width(id)? / em;
    (outline.is_some() || letter.is_whitespace()).then_some(Glyph { outline, advance })
}

struct Pen(PathBuilder);

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
