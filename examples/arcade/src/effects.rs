//! What is only for show. None of it is saved.

use hecs::Entity;
use macroquad::rand::gen_range;
use script_host::glam::{Vec2, vec2};

use crate::game::{Game, STEP};
use crate::model::Enemy;

#[derive(Default)]
pub struct Screen {
    /// The opacity of a white veil.
    pub flash: f32,
    pub offset: Vec2,
    intensity: f32,
    shake_left: f32,
}

impl Screen {
    pub fn shake(&mut self, intensity: f32, duration: f32) {
        (self.intensity, self.shake_left) = (intensity, duration);
    }
}

pub enum Look {
    Spark(u32),
    Blast(f32),
    Label(String),
}

pub struct Particle {
    pub position: Vec2,
    pub look: Look,
    /// From 0 when new to 1 when gone.
    pub age: f32,
    velocity: Vec2,
    lifetime: f32,
}

fn emit(game: &mut Game, position: Vec2, velocity: Vec2, lifetime: f32, look: Look) {
    game.world.spawn((Particle { position, look, age: 0.0, velocity, lifetime },));
}

pub fn sparks(game: &mut Game, at: Vec2, count: usize, speed: f32, colour: u32) {
    for _ in 0..count {
        let way = Vec2::from_angle(gen_range(0.0, std::f32::consts::TAU));
        emit(
            game,
            at,
            way * speed * gen_range(0.3, 1.0),
            gen_range(0.25, 0.7),
            Look::Spark(colour),
        );
    }
}

pub fn explode(game: &mut Game, at: Vec2, radius: f32) {
    emit(game, at, Vec2::ZERO, 0.3 + radius / 300.0, Look::Blast(radius));
    sparks(game, at, (radius / 2.5) as usize, 80.0 + radius * 3.0, 0xffb347);
}

pub fn label(game: &mut Game, at: Vec2, text: String) {
    emit(game, at, vec2(0.0, -45.0), 1.5, Look::Label(text));
}

pub fn age(game: &mut Game) {
    let screen = &mut game.screen;
    screen.flash = (screen.flash - STEP * 1.5).max(0.0);
    screen.shake_left -= STEP;
    let reach = screen.intensity * (screen.shake_left * 5.0).clamp(0.0, 1.5);
    screen.offset = vec2(gen_range(-1.0, 1.0), gen_range(-1.0, 1.0)) * reach;

    for enemy in game.world.query_mut::<&mut Enemy>() {
        enemy.flash -= STEP;
    }
    let mut gone = Vec::new();
    for (entity, particle) in game.world.query_mut::<(Entity, &mut Particle)>() {
        particle.position += particle.velocity * STEP;
        particle.velocity *= 0.96;
        particle.age += STEP / particle.lifetime;
        gone.extend((particle.age >= 1.0).then_some(entity));
    }
    for entity in gone {
        game.world.despawn(entity).ok();
    }
}
