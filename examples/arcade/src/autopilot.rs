//! Flies the ship: of the ways to steer, it takes the best mix of safety and aim.

use script_host::glam::{Vec2, vec2};

use crate::combat;
use crate::game::Game;
use crate::model::{BULLET_RADIUS, Body, Controls, FIELD, Mover, SHIP_RADIUS, SHIP_SPEED};

const SIGHT: f32 = 190.0;
/// How many seconds ahead it follows each course.
const HORIZON: f32 = 0.25;
/// The gap, in pixels, at which a threat stops mattering.
const COMFORT: f32 = 22.0;

pub fn fly(game: &Game) -> Controls {
    let ship = game.run.ship.position;
    let targets = combat::targets(game);
    let mut threats: Vec<_> = targets
        .iter()
        .map(|target| (target.state.position, target.state.velocity, target.radius + 6.0))
        .collect();
    for (body, mover) in game.world.query::<(&Body, &Mover)>().iter() {
        if mover.is_hostile() && (body.position.x - ship.x).abs() < SIGHT {
            threats.push((body.position, body.velocity, BULLET_RADIUS));
        }
    }
    // The weakest first, since a boss's guards must die before it can.
    let ahead = targets.iter().map(|target| target.state).filter(|state| state.position.x > ship.x);
    let prey = ahead.min_by(|a, b| a.health.total_cmp(&b.health));
    let lane = prey.map_or(FIELD.y / 2.0, |prey| prey.position.y + prey.velocity.y * 0.3);
    let goal = vec2(150.0, open_lane(&threats, ship, lane));

    let destination =
        |steer: Vec2| (ship + steer * SHIP_SPEED * HORIZON).clamp(Vec2::splat(16.0), FIELD - 16.0);
    let danger = |steer: Vec2| -> f32 {
        let course = (destination(steer) - ship) / HORIZON;
        let risk = |&(position, velocity, radius): &(Vec2, Vec2, f32)| {
            let (offset, closing) = (position - ship, velocity - course);
            let when =
                (-offset.dot(closing) / closing.length_squared().max(1.0)).clamp(0.03, HORIZON);
            let gap = (offset + closing * when).length() - radius - SHIP_RADIUS;
            (1.0 - gap / COMFORT).max(0.0).powi(3)
        };
        threats.iter().map(risk).sum()
    };
    let cost = |steer| danger(steer) * 900.0 + destination(steer).distance(goal);
    let compass = (0..8).map(|eighth| Vec2::from_angle((eighth as f32 * 45.0).to_radians()));
    let courses = compass.flat_map(|way| [way, way * 0.4]).chain([Vec2::ZERO]);
    let best = courses.map(|steer| (cost(steer), steer)).min_by(|a, b| a.0.total_cmp(&b.0));
    let steer = best.map_or(Vec2::ZERO, |(_, steer)| steer);
    Controls {
        steer,
        fire: !targets.is_empty(),
        bomb: game.run.grace <= 0.0 && danger(steer) > 1.2,
    }
}

/// The height nearest to `wanted` with nothing flying straight down it. This finds a wall's gate.
fn open_lane(threats: &[(Vec2, Vec2, f32)], ship: Vec2, wanted: f32) -> f32 {
    let cost = |y: f32| {
        let blocked = threats.iter().any(|(position, velocity, radius)| {
            let oncoming = velocity.x < 0.0 && velocity.y == 0.0 && *radius == BULLET_RADIUS;
            let near = (-10.0..140.0).contains(&(position.x - ship.x));
            oncoming && near && (position.y - y).abs() < 35.0
        });
        (y - wanted).abs() + if blocked { FIELD.y } else { 0.0 }
    };
    let lanes = (6..55).map(|lane| lane as f32 * 10.0);
    lanes.min_by(|a, b| cost(*a).total_cmp(&cost(*b))).unwrap_or(wanted)
}
