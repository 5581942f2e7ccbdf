//! The sea behind the fight.

use macroquad::prelude::{draw_circle_lines, draw_line, draw_rectangle, draw_triangle, vec2};
use script_host::glam::Vec3;

use super::pen::tint;
use crate::model::FIELD;

pub fn draw(abyss: bool, time: f32) {
    let (top, bottom) = if abyss { (0x1d1545, 0x04030d) } else { (0x0d5f82, 0x051a33) };
    let rgb = |hex| Vec3::from_slice(&<[f32; 4]>::from(tint(hex, 1.0)));
    for band in 0..64 {
        let colour = rgb(top).lerp(rgb(bottom), band as f32 / 63.0).extend(1.0).to_array();
        draw_rectangle(-20.0, band as f32 * 10.0 - 20.0, FIELD.x + 40.0, 10.0, colour.into());
    }
    for ray in (0..5).map(|ray| ray as f32) {
        let x = 130.0 + ray * 180.0 + (time * 0.3 + ray * 2.0).sin() * 30.0;
        let light = tint(0xbfe9ff, if abyss { 0.015 } else { 0.03 });
        draw_triangle(vec2(x, -90.0), vec2(x - 250.0, 620.0), vec2(x - 130.0, 620.0), light);
    }
    for bubble in (0..40).map(|bubble| bubble as f32) {
        let depth = 0.3 + (bubble * 0.37).fract();
        let x = (bubble * 211.0 - time * 45.0 * depth).rem_euclid(FIELD.x);
        let y = (bubble * bubble * 37.0 - time * 16.0 * depth).rem_euclid(FIELD.y);
        draw_circle_lines(x, y, depth * 2.0, 1.0, tint(0xbfe9ff, 0.16 * depth));
    }
    ridge(time * 18.0, 505.0, if abyss { 0x0d0a24 } else { 0x082b47 });
    for stalk in (0..16).map(|stalk| stalk as f32) {
        let root = (stalk * 137.0 - time * 50.0).rem_euclid(FIELD.x + 60.0) - 30.0;
        let x = |joint: f32| root + (time * 1.4 + stalk + joint * 0.7).sin() * joint * 1.6;
        for joint in (0..5 + stalk as u8 % 4).map(f32::from) {
            let (y, green) = (590.0 - joint * 15.0, if abyss { 0x241a52 } else { 0x0e5550 });
            draw_line(x(joint), y, x(joint + 1.0), y - 16.0, 8.0 - joint * 0.9, tint(green, 1.0));
        }
    }
    ridge(time * 50.0 + 900.0, 562.0, if abyss { 0x020107 } else { 0x031222 });
}

fn ridge(scroll: f32, level: f32, colour: u32) {
    let crest = |x: f32| {
        let along = x + scroll;
        vec2(x, level + (along * 0.009).sin() * 20.0 + (along * 0.031).sin() * 8.0)
    };
    for x in (-1..41).map(|column| column as f32 * 20.0) {
        let (left, right) = (vec2(x, 620.0), vec2(x + 20.0, 620.0));
        draw_triangle(crest(x), crest(x + 20.0), left, tint(colour, 1.0));
        draw_triangle(crest(x + 20.0), right, left, tint(colour, 1.0));
    }
}
