//! Draws a frame, back to front. Nothing here changes the game.

mod atlas;
mod backdrop;
mod bullets;
mod creatures;
mod hud;
mod medusa;
mod pen;
mod things;

use macroquad::prelude::{BLACK, Camera2D, clear_background, draw_rectangle, set_camera, vec2};
use macroquad::prelude::{get_time, screen_height, screen_width};
use script_host::glam::Vec2;

pub use atlas::Atlas;

use crate::effects::Particle;
use crate::game::Game;
use crate::model::{Enemy, FIELD, Powerup};

/// `lag` is the time since the last step. Drawing that far ahead keeps motion smooth.
pub fn frame(game: &Game, atlas: &Atlas, lag: f32) {
    let time = get_time() as f32;
    clear_background(BLACK);
    look_at(FIELD / 2.0 + game.screen.offset);
    backdrop::draw(game.stage().is_in_the_abyss(), time);
    for enemy in game.world.query::<&Enemy>().iter() {
        if let Some(mut state) = game.host.state(enemy.id) {
            state.position += state.velocity * lag;
            creatures::draw(game, enemy, &state, time);
        }
    }
    things::ship(&game.run, lag, time);
    game.world.query::<&Particle>().iter().for_each(things::particle);
    for powerup in game.world.query::<&Powerup>().iter() {
        things::powerup(powerup, lag, time);
    }
    bullets::draw(game.host.bullets(), atlas, lag);
    look_at(FIELD / 2.0);
    if game.screen.flash > 0.0 {
        draw_rectangle(0.0, 0.0, FIELD.x, FIELD.y, pen::tint(0xffffff, game.screen.flash));
    }
    hud::draw(game);
}

/// Fits the field to the window, and keeps its shape.
fn look_at(centre: Vec2) {
    let window = Vec2::new(screen_width(), screen_height());
    let size = FIELD * (window / FIELD).min_element();
    let corner = (window - size) / 2.0;
    set_camera(&Camera2D {
        target: vec2(centre.x, centre.y),
        zoom: vec2(2.0 / FIELD.x, 2.0 / FIELD.y),
        viewport: Some((corner.x as i32, corner.y as i32, size.x as i32, size.y as i32)),
        ..Camera2D::default()
    });
}
