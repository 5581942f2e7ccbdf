//! How a scene looks.

use std::collections::BTreeMap;
use std::io;

use glam::Vec2;

use super::bullets;
use super::canvas::{Canvas, Rgb};
use super::scene::{Bullet, Camera, Enemy, Scene};
use super::text::{self, LETTER};

/// The height of the caption, which is below the field and so hides none of it.
pub const CAPTION: u16 = 44;
const PADDING: f32 = 8.0;
pub const FIELD: Rgb = Rgb(0x0d1220);
const STRIP: Rgb = Rgb(0x1b2338);
const TEXT: Rgb = Rgb(0xeef2ff);
const FAINT_TEXT: Rgb = Rgb(0x93a1c4);
const HEALTH: Rgb = Rgb(0xff5470);
const PLAYER: Rgb = Rgb(0x5dffb0);

/// The line that an enemy has travelled.
pub struct Track {
    points: Vec<Vec2>,
    colour: Rgb,
}

/// The tracks through consecutive scenes. One ends where its enemy leaves the picture.
pub fn tracks<'a>(scenes: impl IntoIterator<Item = &'a Scene>) -> Vec<Track> {
    let (mut ended, mut open) = (Vec::new(), BTreeMap::new());
    for scene in scenes {
        let mut before = std::mem::take(&mut open);
        for &Enemy { id, at, colour, .. } in &scene.enemies {
            let mut track = before.remove(&id).unwrap_or(Track { points: Vec::new(), colour });
            track.points.push(at);
            open.insert(id, track);
        }
        ended.extend(before.into_values());
    }
    ended.extend(open.into_values());
    ended
}

/// Draws a scene over its tracks. `note` goes under the time.
pub fn paint(
    camera: &Camera,
    scene: &Scene,
    tracks: &[Track],
    note: &str,
    is_smooth: bool,
) -> io::Result<Canvas> {
    let height = camera.height + CAPTION;
    let mut canvas = Canvas::new(camera.width.into(), height.into(), FIELD, is_smooth)?;
    for Track { points, colour } in tracks {
        canvas.line(points, 1.5, colour.over(FIELD, 0.55));
    }
    for &Enemy { at, radius, colour, .. } in &scene.enemies {
        canvas.disc(at, radius, colour);
        canvas.disc(at, radius - 2.0, colour.over(FIELD, 0.3));
        canvas.disc(at, radius * 0.3, colour);
    }
    if is_smooth {
        // A still has only trails to show speed and direction.
        for &Bullet { at, tail, radius, colour, .. } in &scene.bullets {
            let side = (at - tail).normalize_or_zero().perp() * radius * 0.8;
            canvas.polygon(&[at + side, at - side, tail], colour.over(FIELD, 0.45));
        }
    }
    for bullet in &scene.bullets {
        canvas.disc(bullet.at, bullet.radius, bullet.colour);
    }
    bullets::paint(&mut canvas, &scene.native);
    let size = (12.0 * camera.scale).clamp(5.0, 24.0);
    for &player in &scene.players {
        let ship = [Vec2::X, Vec2::new(-0.8, 0.8), Vec2::new(-0.8, -0.8)];
        canvas.polygon(&ship.map(|corner| player + corner * size), PLAYER);
    }
    caption(&mut canvas, camera, scene, note);
    Ok(canvas)
}

fn caption(canvas: &mut Canvas, camera: &Camera, scene: &Scene, note: &str) {
    let Vec2 { x: width, y: top } = camera.size();
    canvas.rect(Vec2::new(0.0, top), Vec2::new(width, CAPTION.into()), STRIP);
    let mut row = |y: f32, size: f32, colour, left: &str, right: &str| {
        let start = width - PADDING - right.len() as f32 * LETTER * size;
        text::write(canvas, Vec2::new(start, top + y), right, size, width, colour);
        text::write(
            canvas,
            Vec2::new(PADDING, top + y),
            left,
            size,
            start - PADDING - LETTER * size,
            colour,
        );
    };
    let (title, health) = match &scene.boss {
        Some(boss) => {
            let health =
                format!("{} {:.0}/{:.0}", boss.kind, boss.health.ceil(), boss.max_health.ceil());
            (boss.phase.as_ref().unwrap_or(&boss.kind).to_string(), health)
        }
        None if scene.enemies.is_empty() && !scene.native.is_empty() => {
            (format!("{} bullets", scene.native.len()), String::new())
        }
        None => (format!("{} enemies", scene.enemies.len()), String::new()),
    };
    row(10.0, 2.0, TEXT, &title, &format!("{:.1}s", scene.time));
    row(31.0, 1.0, FAINT_TEXT, &health, note);
    if let Some(boss) = &scene.boss {
        let share = boss.health / boss.max_health;
        canvas.rect(Vec2::new(0.0, top), Vec2::new(width, 4.0), HEALTH.over(STRIP, 0.25));
        canvas.rect(Vec2::new(0.0, top), Vec2::new(width * share, 4.0), HEALTH);
    }
}
