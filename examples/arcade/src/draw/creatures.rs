//! A shape for each sprite name, in units of the enemy's radius.

use macroquad::prelude::{Color, WHITE};
use script_host::State;
use script_host::glam::Vec2;

use super::medusa;
use super::pen::{Pen, polar, text, tint};
use crate::game::Game;
use crate::model::Enemy;

const INK: Color = Color::new(0.03, 0.04, 0.1, 1.0);

pub fn draw(game: &Game, enemy: &Enemy, state: &State, time: f32) {
    let radius = game.host.radius(enemy.id).unwrap_or_default();
    let pen = |facing| Pen::new(state.position, facing, radius);
    let (swimming, upright) = (pen(state.velocity), pen(Vec2::X));
    // Only part of the way to white: under steady fire, a boss flashes all the time.
    let glare = (enemy.flash * 4.0).clamp(0.0, 0.5);
    let paint = |rgb| Color::from_vec(tint(rgb, 1.0).to_vec().lerp(WHITE.to_vec(), glare));
    let sway = (time * 9.0 + state.position.x * 0.03).sin();
    match enemy.sprite.as_str() {
        "warden" => warden(&upright, enemy.animation.as_deref(), &paint, time),
        "medusa" => medusa::draw(&upright, &paint, time),
        "angler" => angler(&pen(Vec2::NEG_X), &paint, sway),
        "angler_lure" => {
            upright.disc([0.0, 0.0], 1.7 + sway * 0.15, tint(0xffe66d, 0.12));
            eye(&upright, paint(0xd9a441), paint(0xffe66d));
        }
        "nautilus" => nautilus(&upright, &paint, sway),
        "lanternfish" => {
            fish(&swimming, [1.3, 0.85], paint(0x5a78c8), sway);
            swimming.disc([1.7, 0.0], 0.3, paint(0xffe66d));
        }
        "warden_guard" => {
            upright.spikes(4, state.rotation.to_radians(), 1.7, paint(0x3fae62));
            eye(&upright, paint(0x1d5a3a), paint(0x7dff8a));
        }
        "boss_crab" => crab(&upright, paint(0xe8743b), paint(0xa8452a), sway),
        "boss_crab_rage" => crab(&upright, paint(0xff2e4d), paint(0x9c1030), sway * 2.0),
        "urchin" => {
            upright.spikes(14, time, 1.7, paint(0xb57bff));
            eye(&upright, paint(0x4b2a85), paint(0xffd0f0));
        }
        "pufferfish" => {
            upright.spikes(14, 0.0, 1.35 + sway * 0.1, paint(0xd9a441));
            fish(&swimming, [1.0, 0.95], paint(0xffdf80), sway);
        }
        "jellyfish" => {
            for x in [-0.6, -0.2, 0.2, 0.6] {
                upright.line([x, 0.0], [x + sway * 0.25, 1.9], 0.13, paint(0xd98fd0));
            }
            upright.oval([0.0, 0.0], [1.1, 0.8 + sway * 0.06], paint(0xff9de2));
            upright.oval([-0.2, -0.3], [0.5, 0.25], tint(0xffffff, 0.5));
        }
        "turtle" => {
            for (x, y) in [(0.55, 0.85), (0.55, -0.85), (-0.7, 0.7), (-0.7, -0.7), (1.15, 0.0)] {
                swimming.oval([x + sway * y * 0.15, y], [0.38, 0.28], paint(0x9be08a));
            }
            swimming.oval([0.0, 0.0], [1.0, 0.85], paint(0x2f7d4f));
            swimming.ring(0.45, 2.0, paint(0x9be08a));
        }
        "ray" => {
            swimming.line([0.0, 0.0], [-2.1, sway * 0.3], 0.12, paint(0x8fb3ff));
            for (side, shade) in [(-1.0, 0x8fb3ff), (1.0, 0x6f8fe0)] {
                let tip = [-0.3, side * (1.3 + sway * 0.2)];
                swimming.triangle([[1.1, 0.0], tip, [-0.8, 0.0]], paint(shade));
                swimming.disc([0.55, side * 0.2], 0.1, INK);
            }
        }
        "eel" => {
            for joint in (1..9).map(|joint| joint as f32) {
                let at = [-joint * 0.45, (time * 9.0 - joint * 0.8).sin() * 0.35];
                swimming.disc(at, 0.65 - joint * 0.05, paint(0x8fc93a));
            }
            fish(&swimming, [1.0, 0.7], paint(0xc6f25e), sway);
        }
        "barracuda" => fish(&swimming, [2.0, 0.6], paint(0xb8c7d9), sway),
        "shrimp" => fish(&swimming, [1.4, 0.7], paint(0xffa58f), sway),
        "kamikaze" => fish(&swimming, [1.4, 0.9], paint(0xff4d5e), sway),
        _ => fish(&swimming, [1.4, 0.8], paint(0x8ff0e0), sway),
    }
    let above = state.position - Vec2::Y * (radius * 1.5 + 6.0);
    if game.host.is_suspended(enemy.id) {
        text("SUSPENDED", (above - Vec2::Y * 8.0).round().into(), 16, 0.5, tint(0xff8a8a, 1.0));
    } else if state.health < state.max_health && game.boss != Some(enemy.id) {
        let bar = Pen::new(above, Vec2::X, radius);
        let (end, width) = (2.0 * state.health / state.max_health - 1.0, 3.0 / radius);
        bar.line([-1.0, 0.0], [1.0, 0.0], width, tint(0, 0.5));
        bar.line([-1.0, 0.0], [end, 0.0], width, tint(0xff5a7a, 0.9));
    }
}

fn fish(pen: &Pen, [long, wide]: [f32; 2], colour: Color, sway: f32) {
    let tail = |side: f32| [-long - 0.7, side * 0.7 + sway * 0.25];
    pen.triangle([[-long * 0.6, 0.0], tail(-1.0), tail(1.0)], colour.with_alpha(0.75));
    pen.oval([0.0, 0.0], [long, wide], colour);
    pen.disc([long * 0.5, 0.1], 0.3, WHITE);
    pen.disc([long * 0.55, 0.1], 0.18, INK);
}

fn eye(pen: &Pen, shell: Color, iris: Color) {
    pen.disc([0.0, 0.0], 0.9, shell);
    pen.disc([0.0, 0.0], 0.58, INK);
    pen.disc([-0.05, 0.0], 0.46, iris);
    pen.oval([-0.12, 0.0], [0.11, 0.36], INK);
    pen.disc([0.12, -0.2], 0.08, WHITE);
}

fn crab(pen: &Pen, shell: Color, limb: Color, sway: f32) {
    for side in [-1.0, 1.0] {
        for x in [0.0, 0.35, 0.7] {
            let knee = [x + 0.15 + sway * side * 0.08, side * 1.25];
            pen.line([x * 0.5, 0.0], knee, 0.14, limb);
            pen.line(knee, [knee[0] + 0.35, side * 1.5], 0.09, limb);
        }
        pen.line([0.0, side * 0.4], [-0.9, side * 0.95], 0.22, limb);
        pen.oval([-1.0, side * 0.95], [0.38, 0.3], shell);
        for jaw in [-1.0, 1.0] {
            let (y, gape) = (side * 0.95, jaw * (0.16 + sway * 0.06));
            pen.triangle([[-1.05, y + jaw * 0.3], [-1.1, y], [-1.75, y + gape]], shell);
        }
    }
    pen.oval([0.0, 0.0], [0.85, 1.02], limb);
    pen.oval([-0.06, 0.0], [0.74, 0.92], shell);
    for y in [-0.3, 0.3] {
        pen.disc([-0.65, y], 0.18, WHITE);
        pen.disc([-0.71, y], 0.1, INK);
    }
}

fn nautilus(pen: &Pen, paint: &impl Fn(u32) -> Color, sway: f32) {
    for y in [0.1, 0.35, 0.6] {
        pen.line([-0.6, y], [-1.6, y * 1.4 + sway * 0.12], 0.12, paint(0xe8743b));
    }
    for whorl in 0..6 {
        let size = 0.72_f32.powi(whorl);
        let colour = if whorl % 2 == 0 { 0xffb38a } else { 0xa8452a };
        pen.disc(polar(whorl as f32 * 0.9, (1.0 - size) * 0.3), size, paint(colour));
    }
    pen.disc([-0.75, 0.2], 0.2, WHITE);
    pen.disc([-0.8, 0.2], 0.11, INK);
}

/// The pen faces the player, so its +y is up the screen.
fn angler(pen: &Pen, paint: &impl Fn(u32) -> Color, sway: f32) {
    let tail = |side: f32| [-1.9, side * 0.8 + sway * 0.15];
    pen.triangle([[-0.7, 0.0], tail(-1.0), tail(1.0)], paint(0x1f6b6b));
    pen.oval([0.0, 0.0], [1.2, 1.05], paint(0x2f8f88));
    pen.oval([0.5, -0.25], [0.65, 0.4], INK);
    for x in [0.1, 0.35, 0.6, 0.85] {
        pen.triangle([[x - 0.08, 0.1], [x + 0.08, 0.1], [x, -0.25]], WHITE);
        pen.triangle([[x, -0.6], [x + 0.16, -0.6], [x + 0.12, -0.25]], WHITE);
    }
    pen.disc([0.45, 0.5], 0.2, paint(0xffe66d));
    pen.disc([0.5, 0.5], 0.09, INK);
}

fn warden(pen: &Pen, animation: Option<&str>, paint: &impl Fn(u32) -> Color, time: f32) {
    let (iris, spin) = match animation {
        Some("shielded") => (0x4fd8ff, 0.4),
        Some("stunned") => (0x8a8fa3, 0.0),
        Some("dying") => (0xffe66d, 7.0),
        _ => (0xff4d7d, 1.0),
    };
    for halo in [1.5, 1.8, 2.1] {
        pen.disc([0.0, 0.0], halo, tint(iris, 0.04));
    }
    pen.spikes(8, -time * spin * 0.6, 1.55, paint(0x45348f));
    pen.spikes(12, time * spin, 1.3, paint(0x8a72e8));
    eye(pen, paint(0x2c2166), paint(iris));
    for stud in 0..12 {
        pen.disc(polar((stud as f32 * 30.0).to_radians() - time * spin, 0.74), 0.05, paint(iris));
    }
    if animation == Some("shielded") {
        pen.disc([0.0, 0.0], 1.6, tint(iris, 0.12));
        pen.ring(1.6, 2.5, tint(iris, 0.65 + (time * 6.0).sin() * 0.25));
    }
}
