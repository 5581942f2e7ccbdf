//! Native bullets through `tick`, and the loop that a game would write in their place.

use std::hint::black_box;

use script_host::glam::Vec2;
use script_host::serde_json::{Value, json};
use script_host::{
    BulletKind, Event, PatternKind, PatternMovement, Player, ScriptHost, Spawn, Volley,
};

use super::{DT, Work};

/// The bullets of one volley.
const RING: usize = 100;
const RADIUS: f32 = 3.0;
/// Far enough for a straight bullet to fly through a whole benchmark.
const BOUND: f32 = 1e7;

/// They are among the bullets, and meet some, but no bullet is used up.
fn players() -> [Player; 2] {
    [Player::new(0, [300.0, 900.0]), Player::new(1, [1700.0, 1100.0])]
}

/// Rings start all over a field of 2,000 pixels square.
fn origin(ring: usize) -> Vec2 {
    Vec2::new((ring * 769 % 2000) as f32, (ring * 1237 % 1999) as f32)
}

fn new_host() -> ScriptHost {
    let builder = ScriptHost::builder().max_bullets(2_000_000).max_bullet_births(2_000_000);
    let mut host = builder.bounds([-BOUND; 2], [BOUND; 2]).build().unwrap();
    host.set_players(players());
    host
}

fn kind(host: &mut ScriptHost, life: f32, steps: Value) -> BulletKind {
    host.bullet_kind(json!({ "radius": RADIUS, "pierce": true, "life": life, "steps": steps }))
        .unwrap()
}

fn ring(host: &mut ScriptHost, kind: &BulletKind, index: usize) {
    host.fire(kind, Volley::at(origin(index)).angle(0.0).speed(90.0).count(RING as u32)).unwrap();
}

fn tick(host: &mut ScriptHost) {
    host.tick(DT);
    for event in host.drain_events() {
        assert!(!matches!(event, Event::Fault(_)), "{event:?}");
        black_box(event);
    }
}

/// A tick of bullets that turn by so many degrees a second.
pub fn flying(count: usize, turn: f32) -> Work {
    let mut host = new_host();
    let kind = kind(&mut host, 1e9, json!([{ "turn": turn }]));
    (0..count / RING).for_each(|index| ring(&mut host, &kind, index));
    tick(&mut host);
    Box::new(move || {
        tick(&mut host);
        assert_eq!(host.bullets().len(), count);
    })
}

/// A tick of curving bullets that live for 100 steps, so that a hundredth are born and removed in each.
/// One in ten runs a program that changes its speed and turn three times a second.
pub fn churning(count: usize) -> Work {
    const LIFE: usize = 100;
    let (mut host, life) = (new_host(), LIFE as f32 * DT);
    let weave = json!({ "times": "forever", "turn": "120 * $rand - 60", "speed": "60 + 60 * $rand", "wait": 1.0 / 3.0 });
    let kinds = [json!([{ "turn": 30 }]), json!([weave])].map(|steps| kind(&mut host, life, steps));
    let mut rings = 0..;
    let mut step = move || {
        for index in rings.by_ref().take(count / LIFE / RING) {
            ring(&mut host, &kinds[usize::from(index % 10 == 0)], index);
        }
        tick(&mut host);
        host.bullets().len()
    };
    (0..3 * LIFE).for_each(|_| _ = step());
    Box::new(move || assert_eq!(step(), count))
}

/// A tick in which players' shots circle among enemies, at one enemy for each 40 pixels square.
pub fn shots(shots: usize, enemies: usize) -> Work {
    let (mut host, side) = (new_host(), enemies.isqrt());
    let place = |index: usize| Vec2::new((index % side) as f32, (index / side) as f32) * 40.0;
    let mut still = PatternMovement::new(PatternKind::Straight);
    still.speed = 0.0;
    for index in 0..enemies {
        host.spawn(Spawn::pattern(still.clone()).at(place(index)).radius(10.0)).unwrap();
    }
    let shot = json!({ "team": "player", "radius": RADIUS, "pierce": true, "damage": 0, "steps": [{ "turn": 360 }] });
    let shot = host.bullet_kind(shot).unwrap();
    for index in 0..shots {
        let volley = Volley::at(place(index * enemies / shots)).angle(index as f32).speed(600.0);
        host.fire(&shot, volley).unwrap();
    }
    Box::new(move || tick(&mut host))
}

struct Bullet {
    position: Vec2,
    angle: f32,
    turn: f32,
    speed: f32,
    keep: f32,
    accel: f32,
    drift: Vec2,
    gravity: Vec2,
    radius: f32,
}

/// The same formula over an array of structs, with tests of the bounds and of both players. Its tests are
/// not swept, it runs no programs, and its angles stay small, where `sin_cos` is fastest.
pub fn scalar(count: usize, turn: f32) -> Work {
    use std::f32::consts::{PI, TAU};
    let new_bullet = |index: usize| Bullet {
        position: origin(index / RING),
        angle: (index % RING) as f32 / RING as f32 * TAU - PI,
        turn: turn.to_radians() * DT,
        speed: 90.0 * DT,
        keep: 1.0,
        accel: 0.0,
        drift: Vec2::ZERO,
        gravity: Vec2::ZERO,
        radius: RADIUS,
    };
    let (mut bullets, mut marked) = ((0..count).map(new_bullet).collect::<Vec<_>>(), Vec::new());
    Box::new(move || {
        let players = black_box(players());
        for (index, bullet) in black_box(&mut bullets).iter_mut().enumerate() {
            bullet.angle += bullet.turn - if bullet.angle > PI { TAU } else { 0.0 };
            bullet.speed = bullet.speed * bullet.keep + bullet.accel;
            bullet.drift += bullet.gravity;
            let (sin, cos) = bullet.angle.sin_cos();
            bullet.position += Vec2::new(cos, sin) * bullet.speed + bullet.drift;
            let is_near = |player: &Player| {
                let reach = bullet.radius + player.graze_radius;
                bullet.position.distance_squared(player.position) <= reach * reach
            };
            if bullet.position.abs().max_element() > BOUND || players.iter().any(is_near) {
                marked.push(index);
            }
        }
        black_box(&mut marked).clear();
    })
}
