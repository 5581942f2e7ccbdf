//! The ship, power-ups and particles.

use macroquad::prelude::WHITE;
use script_host::glam::{Vec2, vec2};

use super::pen::{Pen, text, tint};
use crate::effects::{Look, Particle};
use crate::model::{Body, Powerup, Run, SHIP_RADIUS};

const CENTRE: [f32; 2] = [0.0, 0.0];

pub fn ship(run: &Run, lag: f32, time: f32) {
    if run.lives == 0 {
        return;
    }
    let Body { position, velocity } = run.ship;
    let pen = Pen::new(position + velocity * lag, vec2(1500.0, velocity.y), 1.0);
    let flame = -30.0 - (time * 40.0).sin() * 5.0;
    pen.triangle([[-14.0, -4.0], [flame, 0.0], [-14.0, 4.0]], tint(0x7fe8ff, 0.7));
    hull(&pen);
    pen.disc(CENTRE, SHIP_RADIUS, WHITE);
    if run.grace > 0.0 {
        pen.ring(25.0, 2.0, tint(0xffffff, 0.45 + (time * 20.0).sin() * 0.3));
    }
}

pub fn hull(pen: &Pen) {
    pen.triangle([[-4.0, 0.0], [-19.0, -11.0], [-19.0, 11.0]], tint(0xe08a1e, 1.0));
    pen.oval([-1.0, -8.0], [5.0, 5.0], tint(0xe08a1e, 1.0));
    pen.oval(CENTRE, [18.0, 8.5], tint(0xffd23f, 1.0));
    pen.disc(CENTRE, 5.0, tint(0x14506e, 1.0));
    pen.disc([10.0, 0.0], 2.5, tint(0x14506e, 1.0));
}

pub fn powerup(Powerup { kind, body }: &Powerup, lag: f32, time: f32) {
    let at = body.position + body.velocity * lag;
    let pen = Pen::new(at, Vec2::X, 1.0);
    let colour = if *kind == "extra_life" { 0x7dff8a } else { 0x4fd8ff };
    pen.disc(CENTRE, 19.0 + (time * 7.0).sin() * 3.0, tint(colour, 0.25));
    pen.ring(13.0, 2.0, tint(colour, 1.0));
    let letter: String = kind.to_uppercase().chars().take(1).collect();
    let sign = if *kind == "extra_life" { "+" } else { &letter };
    text(sign, [at.x, at.y + 7.0], 32, 0.5, WHITE);
}

pub fn particle(particle: &Particle) {
    let pen = Pen::new(particle.position, Vec2::X, 1.0);
    let left = 1.0 - particle.age;
    match &particle.look {
        Look::Spark(colour) => pen.disc(CENTRE, 0.8 + 2.0 * left, tint(*colour, left)),
        Look::Blast(radius) => {
            let radius = radius * (1.0 - left.powi(3));
            pen.disc(CENTRE, radius, tint(0xff9a3d, left * 0.35));
            pen.disc(CENTRE, radius * left * 0.8, tint(0xfff3c4, left));
            pen.ring(radius, 1.0 + 3.0 * left, tint(0xffe9a8, left));
        }
        Look::Label(words) => {
            text(words, particle.position.into(), 32, 0.5, tint(0xffe66d, left * 2.0));
        }
    }
}
