//! The ship: its weapons, and what it touches. The host moves every bullet and reports its hits.

use hecs::Entity;
use script_host::glam::{Vec2, vec2};
use script_host::{EntityId, Player, Selector, State, Volley};

use crate::effects;
use crate::game::{Game, PLAYER, STEP};
use crate::model::{BOMBS_PER_LIFE, Controls, FIELD, GRAZE_RADIUS, Powerup, Progress, Run};
use crate::model::{SHIP_RADIUS, SHIP_SPEED};

const SHOT_EVERY: f32 = 0.11;
const SHOT_SPEED: f32 = 720.0;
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
        let radius = game.host.radius(id)?;
        on_field(state.position, radius).then_some(Target { id, state, radius })
    };
    game.host.states().filter_map(target).collect()
}

fn on_field(position: Vec2, margin: f32) -> bool {
    position.cmpge(Vec2::splat(-margin)).all() && position.cmple(FIELD + margin).all()
}

/// The ship, as the host sees it. While it cannot be hurt, bullets neither hit nor graze it.
pub fn player(run: &Run) -> Player {
    let (hit, graze) = if run.can_be_hurt() { (SHIP_RADIUS, GRAZE_RADIUS) } else { (0.0, 0.0) };
    let player = Player::new(PLAYER, run.ship.position).velocity(run.ship.velocity);
    player.alive(run.lives > 0).hit_radius(hit).graze_radius(graze)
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
        for side in [-1.0, 1.0] {
            let volley = Volley::at(nose + vec2(14.0, side * 6.0)).angle(side).speed(SHOT_SPEED);
            if let Err(error) = game.host.fire(&game.shot, volley.source(PLAYER)) {
                game.notices.error(error.to_string());
            }
        }
    }
    if controls.bomb && game.run.bombs > 0 {
        bomb(game);
    }
}

/// Bullets that are `immune` outlast a bomb, so it also shields the ship for a moment.
fn bomb(game: &mut Game) {
    game.run.bombs -= 1;
    game.run.grace = game.run.grace.max(1.5);
    game.screen.flash = 0.45;
    effects::explode(game, game.run.ship.position, 260.0);
    game.host.cancel_bullets(&Selector::all());
    for target in targets(game) {
        game.host.hit(target.id, BOMB_DAMAGE, PLAYER).ok();
    }
}

/// Flying into an enemy hurts both.
pub fn ram(game: &mut Game) {
    for target in targets(game) {
        let distance = target.state.position.distance(game.run.ship.position);
        if game.run.can_be_hurt() && distance < target.radius + SHIP_RADIUS {
            game.host.hit(target.id, RAM_DAMAGE, PLAYER).ok();
            lose_life(game);
        }
    }
}

/// Draws power-ups toward the ship, which takes those that are near.
pub fn collect_powerups(game: &mut Game) {
    let ship = game.run.ship.position;
    let mut taken = Vec::new();
    for (entity, Powerup { kind, body }) in game.world.query_mut::<(Entity, &mut Powerup)>() {
        body.position += body.velocity * STEP;
        let to_ship = ship - body.position;
        body.velocity = body.velocity.lerp(to_ship.normalize_or_zero() * 240.0, 0.03);
        if game.run.lives > 0 && to_ship.length() < PICKUP_RADIUS {
            taken.push((entity, kind.clone()));
        }
    }
    for (entity, kind) in taken {
        game.world.despawn(entity).ok();
        match kind.as_str() {
            "extra_life" => game.run.lives += 1,
            "bomb" => game.run.bombs += 1,
            _ => game.run.score += 1000,
        }
        effects::label(game, ship - vec2(0.0, 24.0), kind.replace('_', " ").to_uppercase());
    }
}

pub fn lose_life(game: &mut Game) {
    game.run.lives -= 1;
    game.run.grace = 2.5;
    game.screen.shake(7.0, 0.4);
    game.screen.flash = 0.35;
    effects::explode(game, game.run.ship.position, 80.0);
    if game.run.lives == 0 {
        game.run.enter(Progress::Lost);
    } else {
        game.run.bombs = game.run.bombs.max(BOMBS_PER_LIFE);
    }
}
