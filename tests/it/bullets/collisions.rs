//! Hits and grazes, against a test of every pair that shares no code with the host's.

use std::collections::BTreeSet;

use script_host::glam::DVec2;
use script_host::serde_json::json;
use script_host::{Bullet, BulletId, PatternKind, PatternMovement, Volley};

use super::*;
use crate::seeded::dice::Dice;
use crate::seeded::{self, count};

/// The poses of a straight laser that are tried in one step.
const POSES: u32 = 400;

/// A bullet at the end of a step.
struct Pose {
    position: DVec2,
    angle: f64,
    trail: Vec<DVec2>,
}

impl Pose {
    fn of(bullet: Bullet<'_>) -> Self {
        let trail = bullet.trail().iter().map(|point| point.as_dvec2()).collect();
        Self { position: bullet.position().as_dvec2(), angle: bullet.angle().into(), trail }
    }
}

fn distance_to_line(point: DVec2, from: DVec2, to: DVec2) -> f64 {
    let direction = (to - from).normalize_or_zero();
    point.distance(from + direction * (point - from).dot(direction).clamp(0.0, from.distance(to)))
}

/// How near a bullet's middle line came to a point in one step, and how wrong that may be.
fn nearest(before: &Pose, after: &Pose, length: f64, point: DVec2) -> (f64, f64) {
    let moved = before.position.distance(after.position);
    let rounding = 0.01 + 1e-6 * (moved + after.position.length());
    if length == 0.0 {
        let trail = before.trail.windows(2).map(|pair| distance_to_line(point, pair[0], pair[1]));
        return (
            trail.fold(distance_to_line(point, before.position, after.position), f64::min),
            rounding,
        );
    }
    let turn = (after.angle - before.angle + 540.0) % 360.0 - 180.0;
    let at = |pose| {
        let share = f64::from(pose) / f64::from(POSES);
        let base = before.position.lerp(after.position, share);
        let tip = base + DVec2::from_angle((before.angle + turn * share).to_radians()) * length;
        distance_to_line(point, base, tip)
    };
    let stride = (moved + length * turn.abs().to_radians()) / f64::from(POSES);
    ((0..=POSES).map(at).fold(f64::INFINITY, f64::min), rounding + stride + 0.1)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Player(u64),
    Graze(u64),
    Enemy(EntityId),
}

fn point(dice: &mut Dice) -> Vec2 {
    Vec2::new(dice.below(600) as f32 - 300.0, dice.below(600) as f32 - 300.0)
}

/// A host with players, enemies and bullets of every shape, and the circles that those can touch.
fn scene(dice: &mut Dice) -> (ScriptHost, Vec<(Target, Vec2, f32)>) {
    let (mut host, mut circles) = (ScriptHost::builder().build().unwrap(), Vec::new());
    let players = [0, 1].map(|id| {
        let player = Player::new(id, point(dice));
        player.hit_radius(dice.pick(&[0.5, 3.0, 30.0])).graze_radius(dice.pick(&[40.0, 90.0]))
    });
    for player in &players {
        circles.push((Target::Player(player.id), player.position, player.hit_radius));
        circles.push((Target::Graze(player.id), player.position, player.graze_radius));
    }
    host.set_players(players);
    for _ in 0..dice.pick(&[1, 12, 60]) {
        let mut still = PatternMovement::new(PatternKind::Straight);
        still.speed = 0.0;
        let (at, radius) = (point(dice), dice.pick(&[1.0, 4.0, 4.0, 12.0, 12.0, 150.0]));
        let id = host.spawn(Spawn::pattern(still).at(at).radius(radius)).unwrap();
        circles.push((Target::Enemy(id), at, radius));
    }
    for _ in 0..16 {
        let (length, trail) = dice.pick(&[(0, 0.0), (0, 0.0), (0, 0.0), (0, 0.1), (200, 0.0)]);
        let kind = json!({
            "radius": dice.pick(&[0.1, 4.0, 25.0]), "length": length, "trail": trail,
            "team": dice.pick(&["enemy", "player"]), "pierce": true, "damage": 0,
            "steps": [{ "turn": dice.pick(&[0, 0, 200, -4000]), "gravity": dice.pick(&[0, 0, 50_000]) }],
        });
        let speed = dice.pick(&[0.0, 300.0, 3e3, -2e4, 1e5, if length > 0 { 50.0 } else { 1e8 }]);
        let volley = Volley::at(point(dice)).angle(dice.below(360) as f32).speed(speed);
        let kind = host.bullet_kind(kind).unwrap();
        host.fire(&kind, volley.count(if length > 0 { 1 } else { 7 })).unwrap();
    }
    (host, circles)
}

fn contact(event: Event) -> Option<(BulletId, Target)> {
    match event {
        Event::PlayerHit { bullet, player, .. } => Some((bullet, Target::Player(player))),
        Event::Grazed { bullet, player, .. } => Some((bullet, Target::Graze(player))),
        Event::EnemyHit { bullet, entity, .. } => Some((bullet, Target::Enemy(entity))),
        Event::Fault(fault) => panic!("{fault}"),
        _ => None,
    }
}

#[test]
fn contacts_are_those_of_a_brute_force_test_at_any_speed() {
    let name = "bullets::collisions::contacts_are_those_of_a_brute_force_test_at_any_speed";
    seeded::run(
        name,
        24,
        &["player", "graze", "enemy", "laser", "trail", "passed through"],
        |seed| {
            let (mut host, circles) = scene(&mut Dice::from_seed(seed));
            // A pair that is too close to call is left out from then on.
            let (mut touching, mut unsure) = (BTreeSet::new(), BTreeSet::new());
            for _ in 0..4 {
                let before: Vec<_> = host.bullets().iter().map(Pose::of).collect();
                let mut reported: Vec<_> =
                    events(&mut host, 1).into_iter().filter_map(contact).collect();
                let mut now = BTreeSet::new();
                assert_eq!(host.bullets().len(), before.len());
                for (bullet, before) in host.bullets().iter().zip(&before) {
                    let (info, after) = (bullet.info(), Pose::of(bullet));
                    let is_players = info.team == script_host::Team::Player;
                    let is_its = |circle: &&(Target, _, _)| {
                        matches!(circle.0, Target::Enemy(_)) == is_players
                    };
                    for &(target, centre, radius) in circles.iter().filter(is_its) {
                        let (distance, error) =
                            nearest(before, &after, info.length.into(), centre.as_dvec2());
                        let reach = f64::from(radius + info.radius);
                        if (distance - reach).abs() < error {
                            unsure.insert((bullet.id(), target));
                            if let Target::Player(id) = target {
                                unsure.insert((bullet.id(), Target::Graze(id)));
                            }
                        } else if distance < reach {
                            now.insert((bullet.id(), target));
                            let is_clear =
                                |pose: &Pose| pose.position.distance(centre.as_dvec2()) > reach;
                            match (info.length > 0.0, info.trail > 0.0) {
                                (true, _) => count("laser"),
                                (_, true) => count("trail"),
                                _ if is_clear(before) && is_clear(&after) => {
                                    count("passed through")
                                }
                                _ => {}
                            }
                        }
                    }
                }
                let is_hit_too = |&(bullet, target): &(BulletId, Target)| matches!(target, Target::Graze(id) if now.contains(&(bullet, Target::Player(id))));
                let begun = now
                    .difference(&touching)
                    .filter(|pair| !is_hit_too(pair) && !unsure.contains(pair));
                reported.retain(|pair| !unsure.contains(pair));
                reported.sort();
                assert_eq!(reported, begun.copied().collect::<Vec<_>>());
                reported.iter().for_each(|(_, target)| match target {
                    Target::Player(_) => count("player"),
                    Target::Graze(_) => count("graze"),
                    Target::Enemy(_) => count("enemy"),
                });
                touching = now;
            }
        },
    );
}

fn contacts(host: &mut ScriptHost, ticks: u32) -> Vec<Target> {
    events(host, ticks).into_iter().filter_map(contact).map(|(_, target)| target).collect()
}

#[test]
fn a_bullet_grazes_once_then_hits_and_is_gone() {
    let mut host = fired("fire(kind { radius = 2 }, { speed = 600 })");
    assert_eq!(contacts(&mut host, 120), [Target::Graze(0), Target::Player(0)]);
    assert!(host.bullets().is_empty());
}

#[test]
fn a_dead_player_or_one_with_no_radius_is_not_touched() {
    let player = Player::new(0, PLAYER);
    for player in [player.alive(false), player.hit_radius(0.0).graze_radius(0.0)] {
        let mut host = fired("fire(kind { radius = 2 }, { speed = 600 })");
        host.set_players([player]);
        assert_eq!((contacts(&mut host, 120), host.bullets().len()), (vec![], 1));
    }
}

#[test]
fn a_laser_is_harmless_during_its_delay() {
    let mut host = fired("fire(kind { length = 2000, delay = 0.5 })");
    assert_eq!(contacts(&mut host, 29), []);
    assert!(host.bullets().iter().all(Bullet::is_harmless));
    assert_eq!(contacts(&mut host, 1), []);
    assert_eq!((contacts(&mut host, 1), host.bullets().len()), (vec![Target::Player(0)], 1));
}

#[test]
fn a_contact_is_where_the_bullet_came_nearest() {
    for (keys, speed) in [("radius = 4", 1e6), ("length = 2000", 0.0)] {
        let mut host =
            fired(&format!("fire(kind {{ {keys} }}, {{ angle = 180, speed = {speed} }})"));
        host.set_players([Player::new(0, [-1000.0, 2.0])]);
        let Some(Event::PlayerHit { position, .. }) = events(&mut host, 1).pop() else {
            panic!("{keys}")
        };
        assert!(position.abs_diff_eq(PLAYER.into(), 0.01), "{position}");
    }
}

#[test]
fn a_linked_bullet_does_not_sweep_across_its_parents_jump() {
    for (parent, child, angle) in [
        ("edge = 'wrap', { speed = 6000 }", "radius = 4", 0),
        ("{ wait = 0.1 }, { angle = 230 }", "length = 2000", 130),
    ] {
        let mut host = fired(&format!(
            "local step = {{ fire = {{ {child} }}, rotate = 0, speed = 0, link = true }}
             fire(kind {{ step, {parent} }}, {{ angle = {angle} }})"
        ));
        host.set_bullet_bounds([-3000.0, -3000.0], [500.0, 3000.0]).unwrap();
        assert_eq!((contacts(&mut host, 12), host.bullets().len()), (vec![], 1), "{parent}");
    }
}

#[test]
fn a_shot_meets_the_edge_of_a_large_enemy_before_a_small_one_inside_it() {
    for speed in [300.0, 30_000.0] {
        let mut host = fired("");
        let [_, large] = [(350.0, 5.0), (400.0, 100.0)].map(|(x, radius)| {
            host.spawn(Spawn::script("enemy.lua").at([x, 0.0]).radius(radius)).unwrap()
        });
        let shot = host.bullet_kind(json!({ "team": "player", "radius": 1 })).unwrap();
        host.fire(&shot, Volley::at([0.0, 0.0]).angle(0.0).speed(speed)).unwrap();
        assert_eq!(contacts(&mut host, 90), [Target::Enemy(large)]);
    }
}

#[test]
fn a_bounce_is_tested_along_both_of_its_legs() {
    let mut host = fired(
        "fire(kind { radius = 1, edge = 'bounce' }, { angle = 45, speed = 60 * 200 * 2 ^ 0.5 })",
    );
    host.set_bullet_bounds([-500.0, -500.0], [500.0, 100.0]).unwrap();
    let players = [[150.0, 50.0], [100.0, 0.0]].into_iter().zip(0..);
    host.set_players(players.map(|(at, id)| Player::new(id, at)));
    assert_eq!(contacts(&mut host, 1), [Target::Player(0)]);
}

#[test]
fn a_shot_hits_the_nearest_enemies_first_and_pierces_so_many() {
    let source = "function update() end
        function on_hit(entity, damage, source) entity.hit_by = { damage, source } end";
    let mut host = builder(&[("enemy.lua", source)]).build().unwrap();
    let [far, near, middle] = [300.0, 100.0, 200.0].map(|x| {
        host.spawn(Spawn::script("enemy.lua").at([x, 0.0]).data(json!({ "radius": 10 }))).unwrap()
    });
    let lance =
        host.bullet_kind(json!({ "team": "player", "radius": 1, "damage": 7, "pierce": 1 }));
    host.fire(&lance.unwrap(), Volley::at([0.0, 0.0]).angle(0.0).speed(1e5).source(42)).unwrap();
    assert_eq!(contacts(&mut host, 1), [near, middle].map(Target::Enemy));
    assert_eq!(*host.field(near, "hit_by").unwrap(), json!([7.0, 42]));
    assert_eq!((host.state(far).unwrap().health, host.bullets().len()), (100.0, 0));
}

#[test]
fn a_shot_flies_on_past_an_enemy_that_an_older_one_has_killed() {
    let mut host = fired("");
    let id = host.states().next().unwrap().0;
    host.set_radius(id, 10.0).unwrap();
    let shell = host.bullet_kind(json!({ "team": "player", "radius": 1, "damage": 500 })).unwrap();
    host.fire(&shell, Volley::at([-5.0, 0.0]).angle(0.0).count(2).arc(0.0)).unwrap();
    assert_eq!(contacts(&mut host, 1), [Target::Enemy(id)]);
    assert_eq!((host.len(), host.bullets().len()), (0, 1));
}
