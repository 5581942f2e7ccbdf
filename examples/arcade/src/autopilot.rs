//! Flies the ship: of the ways to steer, it takes the best mix of safety and aim.

use script_host::glam::{Vec2, vec2};
use script_host::{Bullet, Selector};

use crate::combat;
use crate::game::Game;
use crate::model::{Controls, FIELD, SHIP_RADIUS, SHIP_SPEED};

const SIGHT: f32 = 150.0;
/// How many seconds ahead it follows each course.
const HORIZON: f32 = 0.25;
/// It bombs if its best course meets a threat within this many seconds.
const LAST_MOMENT: f32 = 0.05;
/// The gap, in pixels, at which a threat stops mattering.
const COMFORT: f32 = 22.0;
/// It tries to stay this far from the edges, where there are fewer ways out.
const EDGE_ROOM: f32 = 70.0;

/// A moving circle or line to keep away from.
struct Threat {
    /// From the ship.
    offset: Vec2,
    velocity: Vec2,
    radius: f32,
    /// The direction of a line. Zero for a circle.
    along: Vec2,
}

impl Threat {
    /// The least room between it and a ship that holds this velocity for so many seconds.
    fn gap(&self, course: Vec2, seconds: f32) -> f32 {
        let closing = self.velocity - course;
        // Moving along a line does not change the distance to it.
        let closing = closing - self.along * closing.dot(self.along);
        let when = -self.offset.dot(closing) / closing.length_squared().max(1.0);
        (self.offset + closing * when.clamp(0.01, seconds)).length() - self.radius - SHIP_RADIUS
    }
}

pub fn fly(game: &Game) -> Controls {
    let ship = game.run.ship.position;
    let targets = combat::targets(game);
    let mut threats = Vec::new();
    threats.extend(targets.iter().map(|target| Threat {
        offset: target.state.position - ship,
        velocity: target.state.velocity,
        radius: target.radius + 6.0,
        along: Vec2::ZERO,
    }));
    for bullet in game.host.bullets().select(&Selector::all().within(ship, SIGHT)) {
        threats.extend(threats_of(bullet, ship));
    }
    // The weakest first, since a boss's guards must die before it can.
    let ahead = targets.iter().map(|target| target.state).filter(|state| state.position.x > ship.x);
    let prey = ahead.min_by(|a, b| a.health.total_cmp(&b.health));
    let lane = prey.map_or(FIELD.y / 2.0, |prey| prey.position.y + prey.velocity.y * 0.3);
    let goal = vec2(150.0, open_lane(game, lane));

    let destination = |steer: Vec2, seconds: f32| {
        (ship + steer * SHIP_SPEED * seconds).clamp(Vec2::splat(16.0), FIELD - 16.0)
    };
    let gaps = |steer: Vec2, seconds: f32| {
        let course = (destination(steer, seconds) - ship) / seconds;
        threats.iter().map(move |threat| threat.gap(course, seconds))
    };
    let risk = |gap: f32| (1.0 - gap / COMFORT).max(0.0).powi(3);
    let danger = |steer| gaps(steer, HORIZON).map(risk).sum::<f32>();
    let cost = |steer| {
        let to = destination(steer, HORIZON);
        let crowding = (EDGE_ROOM - to.min(FIELD - to).min_element()).max(0.0);
        danger(steer) * 900.0 + crowding * 8.0 + to.distance(goal)
    };
    let compass = (0..8).map(|eighth| Vec2::from_angle((eighth as f32 * 45.0).to_radians()));
    let courses = compass.flat_map(|way| [way, way * 0.4]).chain([Vec2::ZERO]);
    let best = courses.map(|steer| (cost(steer), steer)).min_by(|a, b| a.0.total_cmp(&b.0));
    let steer = best.map_or(Vec2::ZERO, |(_, steer)| steer);
    let is_cornered = gaps(steer, LAST_MOMENT).any(|gap| gap < 1.0);
    Controls { steer, fire: !targets.is_empty(), bomb: is_cornered && game.run.can_be_hurt() }
}

/// A dot is one circle, a straight laser is a line, and a curved one is a row of circles.
fn threats_of(bullet: Bullet<'_>, ship: Vec2) -> impl Iterator<Item = Threat> {
    let (start, info) = (bullet.position() - ship, bullet.info());
    let way = (bullet.tip() - bullet.position()).normalize_or_zero();
    let nearest = (-start.dot(way)).clamp(0.0, info.length);
    let is_beside = 0.0 < nearest && nearest < info.length;
    let head = Threat {
        offset: start + way * nearest,
        velocity: bullet.velocity(),
        // `velocity` leaves out a laser's sweep, so a laser gets more room. A warning needs none.
        radius: info.radius + if is_beside && !bullet.is_harmless() { 4.0 } else { 0.0 },
        along: if is_beside { way } else { Vec2::ZERO },
    };
    let body = bullet.trail().iter().skip(3).step_by(3).map(move |&point| Threat {
        offset: point - ship,
        velocity: Vec2::ZERO,
        radius: info.radius,
        along: Vec2::ZERO,
    });
    body.filter(|threat| threat.offset.length() < SIGHT).chain([head])
}

/// The height nearest to `wanted` with nothing flying straight down it. This finds a wall's gate.
fn open_lane(game: &Game, wanted: f32) -> f32 {
    let is_oncoming = |bullet: &Bullet<'_>| {
        let distance = bullet.position().x - game.run.ship.position.x;
        (-10.0..140.0).contains(&distance) && (bullet.angle() - 180.0).abs() < 0.01
    };
    let oncoming = game.host.bullets().iter().filter(is_oncoming);
    let heights: Vec<_> = oncoming.map(|bullet| bullet.position().y).collect();
    let cost = |y: f32| {
        let blocked = heights.iter().any(|height| (height - y).abs() < 35.0);
        (y - wanted).abs() + if blocked { FIELD.y } else { 0.0 }
    };
    let lanes = (6..55).map(|lane| lane as f32 * 10.0);
    lanes.min_by(|a, b| cost(*a).total_cmp(&cost(*b))).unwrap_or(wanted)
}
