//! Easing curves.

use std::f64::consts::{FRAC_PI_2, TAU};

use serde::{Deserialize, Serialize};

use super::suggest;

/// A curve from 0, 0 to 1, 1, such as `out_cubic`. Saves hold its two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Easing {
    mode: Mode,
    /// An index into [`CURVES`]. Any other number is the straight line.
    curve: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Mode {
    In,
    Out,
    InOut,
}

/// The `in` form of a curve, from which the others are mirrored.
type Curve = fn(f64) -> f64;

/// The longest prefix first.
const MODES: [(&str, Mode); 3] = [("in_out_", Mode::InOut), ("in_", Mode::In), ("out_", Mode::Out)];

const CURVES: [(&str, Curve); 10] = [
    ("quad", |t| t * t),
    ("cubic", |t| t * t * t),
    ("quart", |t| t * t * t * t),
    ("quint", |t| t * t * t * t * t),
    ("sine", |t| 1.0 - libm::cos(t * FRAC_PI_2)),
    ("expo", |t| libm::exp2(10.0 * t - 10.0)),
    ("circ", |t| 1.0 - (1.0 - t * t).sqrt()),
    // It backs away by a tenth before it sets off.
    ("back", |t| t * t * (2.70158 * t - 1.70158)),
    ("elastic", |t| libm::exp2(10.0 * t - 10.0) * libm::cos((t - 1.0) * TAU / 0.3)),
    ("bounce", bounce),
];

/// Four arcs of one parabola, each a quarter as high as the next.
fn bounce(t: f64) -> f64 {
    let x = (1.0 - t) * 2.75;
    let arcs = [(0.0, 1.0), (1.5, 0.25), (2.25, 0.0625), (2.625, 0.015625)];
    arcs.iter().map(|(peak, height)| height - (x - peak) * (x - peak)).fold(0.0, f64::max)
}

impl Easing {
    pub const LINEAR: Self = Self { mode: Mode::In, curve: u8::MAX };

    /// Every name that scripts may use.
    pub fn names() -> impl Iterator<Item = String> {
        let of = |(curve, _)| MODES.iter().rev().map(move |(mode, _)| format!("{mode}{curve}"));
        std::iter::once("linear".to_owned()).chain(CURVES.into_iter().flat_map(of))
    }

    /// An error continues a sentence that names the parameter.
    pub fn parse(name: &str) -> Result<Self, String> {
        Self::named(name).ok_or_else(|| {
            let names: Vec<String> = Self::names().collect();
            let hint = suggest::hint(name, names.iter().map(String::as_str));
            format!("must be a curve such as \"linear\" or \"out_cubic\", got {name:?}{hint}")
        })
    }

    fn named(name: &str) -> Option<Self> {
        if name == "linear" {
            return Some(Self::LINEAR);
        }
        let (rest, mode) =
            MODES.iter().find_map(|&(prefix, mode)| Some((name.strip_prefix(prefix)?, mode)))?;
        let curve = CURVES.iter().position(|(curve, _)| *curve == rest)?;
        Some(Self { mode, curve: curve as u8 })
    }

    /// Exactly 0 up to `t` = 0, and exactly 1 from `t` = 1.
    pub fn at(self, t: f64) -> f64 {
        let curve = |t| CURVES.get(usize::from(self.curve)).map_or(t, |(_, curve)| curve(t));
        match self.mode {
            _ if t <= 0.0 => 0.0,
            _ if t >= 1.0 || t.is_nan() => 1.0,
            Mode::In => curve(t),
            Mode::Out => 1.0 - curve(1.0 - t),
            Mode::InOut if t < 0.5 => curve(2.0 * t) / 2.0,
            Mode::InOut => 1.0 - curve(2.0 - 2.0 * t) / 2.0,
        }
    }
}
