//! The host's bullets and lasers, each drawn by its sprite and colour.

use macroquad::prelude::{Color, WHITE};
use script_host::glam::{Vec2, vec2};
use script_host::{Bullet, Bullets, Team};

use super::atlas::{Atlas, LAYERS, Layer, REACH, Shape, Slice};
use super::pen::tint;

const DEFAULT_COLOUR: u32 = 0xff7a59;
/// Half the width of a laser's warning line, in pixels.
const WARNING_RADIUS: f32 = 1.0;

struct Picture {
    shape: Shape,
    slices: Vec<Slice>,
    colour: Color,
}

pub fn draw(bullets: &Bullets, atlas: &Atlas, lag: f32) {
    let pictures: Vec<_> = bullets.iter().map(|bullet| picture(bullet, lag)).collect();
    let mut batch = atlas.batch();
    // Every glow goes under every body, so that a crowd stays legible.
    for layer in LAYERS {
        for &Picture { shape, ref slices, colour } in &pictures {
            let colour = if layer == Layer::Core { WHITE.with_alpha(colour.a) } else { colour };
            batch.add(shape, layer, slices, colour);
        }
    }
    batch.flush();
}

fn picture(bullet: Bullet<'_>, lag: f32) -> Picture {
    let info = bullet.info();
    let at = bullet.position() + bullet.velocity() * lag;
    let way = Vec2::from_angle(bullet.angle().to_radians());
    let laser_radius = if bullet.is_harmless() { WARNING_RADIUS } else { info.radius * 1.15 };
    let (shape, slices) = if info.length > 0.0 {
        (Shape::Disc, straight_laser(at, way, info.length, laser_radius * REACH))
    } else if info.trail > 0.0 {
        (Shape::Disc, curved_laser(at, way, bullet.trail(), laser_radius * REACH))
    } else {
        // A bullet from `spawn_bullet` has no sprite, and these scripts name a shape in its data.
        let (shape, size) = look(info.sprite.as_deref().or_else(|| info.data["shape"].as_str()));
        let size = size * info.radius * REACH;
        let spin = if matches!(shape, Shape::Star) { bullet.age() * 4.0 } else { 0.0 };
        let way = way.rotate(Vec2::from_angle(spin));
        let slice = |x| Slice { x, centre: at + way * size.x * x, side: way.perp() * size.y };
        (shape, vec![slice(-1.0), slice(1.0)])
    };
    let hex = info.colour.as_deref().and_then(|colour| colour.strip_prefix('#'));
    let rgb = hex.and_then(|hex| u32::from_str_radix(hex, 16).ok()).unwrap_or(DEFAULT_COLOUR);
    // Whatever cannot hurt the player is faint.
    let is_faint = bullet.is_harmless() || info.team == Team::Player;
    Picture { shape, slices, colour: tint(rgb, if is_faint { 0.5 } else { 1.0 }) }
}

/// A sprite's shape, and half of its length and width in radii. Bullets look larger than they hit.
fn look(sprite: Option<&str>) -> (Shape, Vec2) {
    match sprite.unwrap_or_default() {
        "petal" => (Shape::Petal, vec2(2.2, 1.25)),
        "rice" => (Shape::Leaf, vec2(2.3, 1.3)),
        "needle" => (Shape::Leaf, vec2(3.8, 1.0)),
        "star" => (Shape::Star, vec2(1.9, 1.9)),
        "ring" => (Shape::Ring, vec2(1.3, 1.3)),
        "bar" => (Shape::Disc, vec2(1.0, 2.4)),
        "shot" => (Shape::Petal, vec2(3.2, 0.55)),
        _ => (Shape::Disc, vec2(1.3, 1.3)),
    }
}

/// The two halves of a disc, with its middle stretched between them.
fn straight_laser(start: Vec2, way: Vec2, length: f32, reach: f32) -> Vec<Slice> {
    let slice = |(x, along)| Slice { x, centre: start + way * along, side: way.perp() * reach };
    [(-1.0, -reach), (0.0, 0.0), (0.0, length), (1.0, length + reach)].map(slice).into()
}

/// Half a disc for the head, and its middle stretched along the trail, narrowing to the tail.
fn curved_laser(head: Vec2, way: Vec2, trail: &[Vec2], reach: f32) -> Vec<Slice> {
    let cap = |x| Slice { x, centre: head + way * reach * x, side: way.perp() * reach };
    let body = trail.windows(2).enumerate().map(|(index, pair)| {
        let taper = 1.0 - ((index + 2) as f32 / trail.len() as f32).powi(4);
        let side = (pair[0] - pair[1]).normalize_or(way).perp() * reach * taper;
        Slice { x: 0.0, centre: pair[1], side }
    });
    [cap(1.0), cap(0.0)].into_iter().chain(body).collect()
}
