//! Medusa, a giant jellyfish, in units of her radius.

use std::f32::consts::PI;

use macroquad::prelude::Color;

use super::pen::{Pen, tint};

/// The height of the bell's rim. The tentacles hang from it.
const RIM: f32 = 0.45;

pub fn draw(pen: &Pen, paint: &impl Fn(u32) -> Color, time: f32) {
    let pulse = (time * 2.5).sin() * 0.07;
    let (width, height) = (1.3 + pulse, 1.55 - pulse);
    for halo in [1.6, 2.0, 2.4] {
        pen.disc([0.0, 0.0], halo, tint(0xb9a4ff, 0.04));
    }
    for x in [-0.9, -0.55, -0.2, 0.2, 0.55, 0.9] {
        tentacle(pen, x * width, 3.0 - x.abs(), 0.07, paint(0x8a72e8), time);
    }
    for x in [-0.45, 0.0, 0.45] {
        tentacle(pen, x, 1.9, 0.26, paint(0xd077cf), time + 1.0);
    }
    dome(pen, [width, height], paint(0xb9a4ff));
    dome(pen, [width - 0.1, height - 0.12], paint(0x6a50cc));
    pen.oval([-0.4, -0.6], [0.3, 0.16], tint(0xffffff, 0.35));
    for frill in -3..=3 {
        pen.oval([frill as f32 * width * 0.29, RIM], [0.22, 0.16], paint(0xb9a4ff));
    }
    for x in [-0.5, 0.3] {
        pen.oval([x, -0.05], [0.21, 0.24], paint(0xffe66d));
        pen.oval([x - 0.06, -0.05], [0.07, 0.19], tint(0x1d1545, 1.0));
    }
}

/// The upper half of an oval, standing on the rim.
fn dome(pen: &Pen, [width, height]: [f32; 2], colour: Color) {
    let edge = |step: u8| {
        let (sin, cos) = (f32::from(step) * PI / 20.0).sin_cos();
        [cos * width, RIM - sin * height]
    };
    (0..20).for_each(|step| pen.triangle([[0.0, RIM], edge(step), edge(step + 1)], colour));
}

fn tentacle(pen: &Pen, root: f32, length: f32, width: f32, colour: Color, time: f32) {
    let point = |share: f32| {
        let wave = (share * 7.0 - time * 3.0 + root * 4.0).sin() * 0.25;
        [root + (wave + share * 0.5) * share, RIM + share * length]
    };
    for share in (0..14).map(|joint| joint as f32 / 14.0) {
        pen.line(point(share), point(share + 0.08), width * (1.0 - share * 0.8), colour);
    }
}
