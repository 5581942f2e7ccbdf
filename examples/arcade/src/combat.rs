//! The ship, and what touches what.

use hecs::Entity;
use script_host::glam::{Vec2, vec2};
use script_host::{EntityId, State};

use crate::effects;
use crate::game::{Game, PLAYER, STEP};
use crate::model::{BULLET_RADIUS, Body, Controls, Enemy, FIELD, Mover, Progress};
use crate::model::{SHIP_RADIUS, SHIP_SPEED};

const SHOT_EVERY: f32 = 0.11;
const SHOT_DAMAGE: f32 = 3.0;
const BOMB_DAMAGE: f32 = 40.0;
const RAM_DAMAGE: f32 = 20.0;
const PICKUP_RADIUS: f32 = 28.0;

pub struct Target {
    pub id: EntityId,
    pub state: State,
    pub radius: f32,
}

/// The enemies on the field, oldest first, so that hits fall the same way after a load.
pub fn targets(game: &Game) -> Vec<Target> {
    let target = |(id, state): (EntityId, State)| {
        let radius = game.world.get::<&Enemy>(*game.enemies.get(&id)?).ok()?.radius;
        on_field(state.position, radius).then_some(Target { id, state, radius })
    };
    game.host.states().filter_map(target).collect()
}

fn on_field(position: Vec2, margin: f32) -> bool {
    position.cmpge(Vec2::splat(-margin)).all() && position.cmple(FIELD + margin).all()
}

pub fn fly_ship(game: &mut Game, controls: Controls) {
    let run = &mut game.run;
    if run.lives == 0 {
        return;
    }
    run.ship.velocity = controls.steer * SHIP_SPEED;
    let nose =
        (run.ship.position + run.ship.velocity * STEP).clamp(Vec2::splat(16.0), FIELD - 16.0);
    run.ship.position = nose;
    run.reload -= STEP;
    run.grace -= STEP;
    if controls.fire && run.reload <= 0.0 {
        run.reload = SHOT_EVERY;
        for side in [-6.0, 6.0] {
            let shot =
                Body { position: nose + vec2(14.0, side), velocity: vec2(720.0, side * 2.0) };
            game.world.spawn((shot, Mover::Shot));
        }
    }
    if controls.bomb && run.bombs > 0 {
        run.bombs -= 1;
        run.grace = run.grace.max(1.0);
        game.screen.flash = 0.7;
        effects::explode(game, nose, 260.0);
        cancel_bullets(game);
        for target in targets(game) {
            game.host.hit(target.id, BOMB_DAMAGE, PLAYER).ok();
        }
    }
}

/// Moves shots, bullets and power-ups, and settles what they touch.
pub fn resolve(game: &mut Game) {
    let targets = targets(game);
    let ship = game.run.ship.position;
    let alive = game.run.lives > 0;
    let (mut spent, mut sparks, mut pickups) = (Vec::new(), Vec::new(), Vec::new());
    let mut struck = false;
    for (entity, body, mover) in game.world.query_mut::<(Entity, &mut Body, &Mover)>() {
        body.position += body.velocity * STEP;
        let at = body.position;
        let touched = match mover {
            Mover::Shot => {
                let mut near = targets.iter().filter(|target| {
                    target.state.position.distance(at) < target.radius + BULLET_RADIUS
                });
                // An enemy that an earlier shot has killed is an error, and this shot flies on.
                let hit =
                    near.find_map(|target| game.host.hit(target.id, SHOT_DAMAGE, PLAYER).ok());
                sparks.extend(hit.map(|hit| (at, hit.dealt > 0.0)));
                hit.is_some()
            }
            Mover::Bullet { .. } => {
                let touched = alive && at.distance(ship) < SHIP_RADIUS + BULLET_RADIUS;
                struck |= touched;
                touched
            }
            Mover::Powerup(kind) => {
                body.velocity = body.velocity.lerp((ship - at).normalize_or_zero() * 240.0, 0.03);
                let touched = alive && at.distance(ship) < PICKUP_RADIUS;
                pickups.extend(touched.then(|| kind.clone()));
                touched
            }
        };
        if touched || !on_field(at, 80.0) {
            spent.push(entity);
        }
    }
    for entity in spent {
        game.world.despawn(entity).ok();
    }
    for (at, hurt) in sparks {
        game.run.score += if hurt { 5 } else { 0 };
        effects::sparks(game, at, 2, 150.0, if hurt { 0xffe9a8 } else { 0x7fc8ff });
    }
    for kind in pickups {
        match kind.as_str() {
            "extra_life" => game.run.lives += 1,
            "bomb" => game.run.bombs += 1,
            _ => game.run.score += 1000,
        }
        effects::label(game, ship - vec2(0.0, 24.0), kind.replace('_', " ").to_uppercase());
    }
    for target in targets {
        if alive && target.state.position.distance(ship) < target.radius + SHIP_RADIUS {
            struck = true;
            if game.run.grace <= 0.0 {
                game.host.hit(target.id, RAM_DAMAGE, PLAYER).ok();
            }
        }
    }
    if struck && game.run.grace <= 0.0 {
        lose_life(game);
    }
}

fn lose_life(game: &mut Game) {
    game.run.lives -= 1;
    game.run.grace = 2.5;
    game.screen.shake(7.0, 0.4);
    game.screen.flash = 0.35;
    effects::explode(game, game.run.ship.position, 80.0);
    if game.run.lives == 0 {
        game.run.enter(Progress::Lost);
    }
}

pub fn cancel_bullets(game: &mut Game) {
    let movers = game.world.query_mut::<(Entity, &Body, &Mover)>().into_iter();
    let bullets: Vec<_> = movers
        .filter(|(_, _, mover)| mover.is_hostile())
        .map(|(entity, body, _)| (entity, body.position))
        .collect();
    for (entity, at) in bullets {
        game.world.despawn(entity).ok();
        effects::sparks(game, at, 1, 40.0, 0xffffff);
    }
}
