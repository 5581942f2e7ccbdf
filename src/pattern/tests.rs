//! Tests of what only the host can call.

use glam::Vec2;

use super::{PatternBatch, PatternKind, PatternMovement};
use crate::Player;

const DT: f32 = 1.0 / 60.0;
const SCREEN: Vec2 = Vec2::new(800.0, 600.0);

fn leavers(batch: &PatternBatch) -> Vec<u32> {
    let mut owners = Vec::new();
    batch.leaving(Vec2::ZERO, SCREEN, &mut owners);
    owners
}

/// Where an enemy is when it is first reported, within a minute.
fn exit(pattern: PatternMovement, start: [f32; 2]) -> Option<Vec2> {
    let mut batch = PatternBatch::new();
    let key = batch.insert(pattern, start, Vec2::ZERO);
    (0..3600).find_map(|_| {
        batch.step(DT, &[]);
        batch.position(key).filter(|_| !leavers(&batch).is_empty())
    })
}

#[test]
fn leaving_needs_one_axis_receding_and_none_nearing() {
    let cases = [
        ([400.0, 300.0], [-9.0, 9.0], false),
        ([0.0, 600.0], [-9.0, 9.0], false),
        ([-1.0, 300.0], [-9.0, 0.0], true),
        ([801.0, 300.0], [9.0, 9.0], true),
        ([400.0, -1.0], [0.0, -9.0], true),
        ([400.0, 601.0], [-9.0, 9.0], true),
        ([900.0, 300.0], [-9.0, 50.0], false),
        ([900.0, 300.0], [0.0, 9.0], false),
        ([900.0, -50.0], [-9.0, -50.0], false),
        ([900.0, -50.0], [9.0, 9.0], false),
        ([900.0, -50.0], [9.0, 0.0], true),
    ];
    let mut batch = PatternBatch::new();
    let mut expected = Vec::new();
    for (owner, &(position, velocity, leaves)) in (0..600).zip(cases.iter().cycle()) {
        let pattern = PatternMovement::new(PatternKind::Straight);
        batch.insert_for(pattern, position, velocity, owner);
        expected.extend(leaves.then_some(owner));
    }
    assert_eq!(leavers(&batch), expected);
}

#[test]
fn a_swaying_enemy_that_flies_in_leaves_by_the_far_side() {
    let sine = PatternMovement::sine_horizontal([-1.0, 0.0], 100.0, 300.0, 3.0);
    let surging = PatternMovement::wave([-1.0, 0.0], 100.0, [300.0, 50.0], [3.0, 2.0]);
    assert!(exit(sine, [1200.0, 300.0]).unwrap().x < 0.0);
    assert!(exit(surging, [1200.0, 300.0]).unwrap().x < 0.0);
}

#[test]
fn a_loop_is_reported_only_if_it_crosses_the_edge() {
    let circle = PatternMovement::circular(100.0, 200.0);
    let route = |x| PatternMovement::waypoints([[400.0, 300.0], [x, 300.0]], 200.0);
    assert_eq!(exit(circle.clone(), [400.0, 300.0]), None);
    assert!(exit(circle, [50.0, 300.0]).unwrap().x < 0.0);
    assert_eq!(exit(route(10.0), [900.0, 300.0]), None);
    assert!(exit(route(-50.0), [900.0, 300.0]).unwrap().x < 0.0);
}

#[test]
fn validate_names_the_bad_parameter() {
    let wave = || PatternMovement::new(PatternKind::Wave);
    let route = PatternMovement::waypoints([[0.0, 0.0], [1.0, f32::INFINITY]], 1.0);
    for (pattern, message) in [
        (wave().speed(f32::NAN), "`speed` must be a finite number"),
        (wave().amplitude([0.0, -1e20]), "`amplitude.y` must be within"),
        (wave().radius(-1.0), "`radius` must not be negative"),
        (wave().threshold(-1.0), "`threshold` must not be negative"),
        (PatternMovement::follow_player(-1.0), "`speed` must not be"),
        (route, "`waypoints[1].y` must be a finite number"),
    ] {
        let error = pattern.validate().unwrap_err();
        assert!(error.starts_with(message), "{error}");
    }
    assert_eq!(PatternMovement::circular(0.0, -50.0).validate(), Ok(()));
}

#[test]
fn the_most_extreme_valid_parameters_stay_finite() {
    let sizes = [0.0, 1e-45, 1e-20, 1.0, 1e9];
    let players = [Player::new(0, [1e9, -1e9])];
    for &kind in PatternKind::ALL {
        for (speed, size) in sizes.into_iter().flat_map(|a| sizes.map(|b| (a, b))) {
            let mut pattern = PatternMovement::wave([size; 2], speed, [size; 2], [speed; 2]);
            (pattern.kind, pattern.radius, pattern.threshold) = (kind, size, speed);
            pattern.waypoints = vec![Vec2::splat(size), Vec2::splat(-size)];
            pattern.validate().unwrap();
            let mut position = Vec2::ZERO;
            for dt in [1e-45, 3600.0, 1e-20, DT, 3600.0, 1e-45] {
                position += pattern.step(position, Vec2::ZERO, dt, &players) * dt;
                assert!(position.is_finite(), "{pattern:?} with dt {dt}");
            }
        }
    }
}

#[test]
fn translate_moves_waypoints() {
    let mut route = PatternMovement::waypoints([[1.0, 2.0], [3.0, 4.0]], 1.0);
    route.translate(Vec2::new(10.0, 20.0));
    let moved = PatternMovement::waypoints([[11.0, 22.0], [13.0, 24.0]], 1.0);
    assert_eq!(route, moved);
}
