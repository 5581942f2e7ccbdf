//! Native patterns, one at a time. `batch` holds them to the same results in bulk.

mod batch;

use script_host::glam::Vec2;
use script_host::{PatternKind, PatternMovement, Player};

const DT: f32 = 1.0 / 60.0;

#[derive(Clone, Debug, PartialEq)]
struct Enemy {
    pattern: PatternMovement,
    position: Vec2,
    velocity: Vec2,
}

impl Enemy {
    fn new(pattern: PatternMovement, position: impl Into<Vec2>) -> Self {
        Self { pattern, position: position.into(), velocity: Vec2::ZERO }
    }

    fn steer(&mut self, dt: f32, players: &[Player]) {
        self.velocity = self.pattern.step(self.position, self.velocity, dt, players);
    }

    fn step(&mut self, dt: f32, players: &[Player]) -> Vec2 {
        self.steer(dt, players);
        self.position += self.velocity * dt;
        self.velocity
    }
}

/// A pattern with every parameter set, and different on each axis.
fn busy(kind: PatternKind) -> PatternMovement {
    let mut pattern = PatternMovement::wave([-2.0, 0.5], 70.0, [30.0, 80.0], [-1.7, 4.3]);
    pattern.kind = kind;
    pattern.waypoints = vec![Vec2::new(20.0, 0.0), Vec2::new(0.0, 90.0), Vec2::ZERO];
    pattern.radius(33.0)
}

#[track_caller]
fn assert_near(actual: Vec2, [x, y]: [f64; 2], tolerance: f64) {
    let error = (f64::from(actual.x) - x).hypot(f64::from(actual.y) - y);
    assert!(error <= tolerance, "{actual} is {error} from [{x}, {y}]");
}

/// Checks ten seconds of `busy(kind)`, which is `age` seconds old, against its formula.
fn assert_follows_formula(enemy: &mut Enemy, mut age: f64) {
    let (bx, by) = (-140.0, 35.0);
    let sign = |s: f64| if s > 0.0 { 1.0 } else { -1.0 };
    for _ in 0..600 {
        let velocity = enemy.step(DT, &[]);
        age += f64::from(DT);
        let [sx, sy] = [-1.7_f32, 4.3].map(|f| (f64::from(f) * age).sin());
        let expected = match enemy.pattern.kind {
            PatternKind::Straight => [bx, by],
            PatternKind::SineHorizontal => [bx, 80.0 * sy],
            PatternKind::SineVertical => [30.0 * sx, by],
            PatternKind::ZigZagHorizontal => [bx, 80.0 * sign(sy)],
            PatternKind::ZigZagVertical => [30.0 * sign(sx), by],
            PatternKind::Wave => [bx + 30.0 * sx, by + 80.0 * sy],
            PatternKind::Circular => {
                let (sin, cos) = (age * 70.0 / 33.0).sin_cos();
                assert_near(enemy.position, [5.0 + 33.0 * cos, 7.0 + 33.0 * sin], 3e-5);
                continue;
            }
            kind => panic!("{kind} is not a function of time"),
        };
        assert_near(velocity, expected, 3e-5);
    }
}

#[test]
fn timed_patterns_follow_their_formulas() {
    for &kind in PatternKind::ALL[..6].iter().chain([&PatternKind::Circular]) {
        assert_follows_formula(&mut Enemy::new(busy(kind), [5.0, 7.0]), 0.0);
    }
}

#[test]
fn patterns_are_as_exact_after_a_day_of_frames() {
    const FRAMES: u32 = 24 * 3600 * 60;
    for kind in [PatternKind::SineHorizontal, PatternKind::Circular] {
        let mut enemy = Enemy::new(busy(kind), [5.0, 7.0]);
        for _ in 0..FRAMES {
            enemy.step(DT, &[]);
        }
        assert_follows_formula(&mut enemy, f64::from(FRAMES) * f64::from(DT));
    }
}

#[test]
fn hour_long_steps_keep_the_phase() {
    for kind in [PatternKind::Wave, PatternKind::ZigZagVertical] {
        let mut enemy = Enemy::new(busy(kind), Vec2::ZERO);
        for _ in 0..24 {
            enemy.step(3600.0, &[]);
        }
        assert_follows_formula(&mut enemy, 86_400.0);
    }
}

#[test]
fn constructors_put_the_sway_across_the_travel() {
    let sway = 50.0 * 1.0_f64.sin();
    let (dir, new) = ([1.0, -1.0], |pattern| Enemy::new(pattern, Vec2::ZERO));
    for (pattern, expected) in [
        (PatternMovement::sine_horizontal(dir, 9.0, 50.0, 2.0), [9.0, sway]),
        (PatternMovement::sine_vertical(dir, 9.0, 50.0, 2.0), [sway, -9.0]),
        (PatternMovement::zigzag_horizontal(dir, 9.0, 50.0, 2.0), [9.0, 50.0]),
        (PatternMovement::zigzag_vertical(dir, 9.0, 50.0, 2.0), [50.0, -9.0]),
        // A sine of exactly 0 is not above 0.
        (PatternMovement::zigzag_vertical(dir, 9.0, 50.0, 0.0), [-50.0, -9.0]),
    ] {
        assert_near(new(pattern).step(0.5, &[]), expected, 1e-4);
    }
}

#[test]
fn waypoints_are_taken_within_the_threshold_and_loop() {
    let points = [[100.0, 0.0], [100.0, 70.0], [-20.0, 30.0]].map(Vec2::from);
    let mut enemy = Enemy::new(PatternMovement::waypoints(points, 90.0), Vec2::ZERO);
    let mut reached = 0;
    for _ in 0..600 {
        let offset = |index: usize| {
            let point = points[index % 3];
            [0, 1].map(|axis| f64::from(point[axis]) - f64::from(enemy.position[axis]))
        };
        let [x, y] = offset(reached);
        reached += usize::from(x.hypot(y) <= 4.0);
        let [x, y] = offset(reached);
        let expected = [x, y].map(|part| part / x.hypot(y) * 90.0);
        assert_near(enemy.step(DT, &[]), expected, 1e-4);
    }
    assert!(reached > 6);
}

#[test]
fn a_step_that_would_overshoot_a_waypoint_lands_on_it() {
    let points = [[10.3, 0.7], [0.0, 0.0], [-7.1, 9.9]];
    let pattern = PatternMovement::waypoints(points, 5000.0).threshold(0.0);
    let mut enemy = Enemy::new(pattern, [1.0, 1.0]);
    for point in points.into_iter().cycle().take(12) {
        enemy.step(DT, &[]);
        assert_near(enemy.position, point.map(f64::from), 1e-4);
    }
}

#[test]
fn an_enemy_with_nowhere_to_go_stands_still() {
    let route = |points: &[[f32; 2]]| PatternMovement::waypoints(points.iter().copied(), 100.0);
    for pattern in [
        route(&[]),
        route(&[[5.0, 5.0]]),
        route(&[[6.0, 5.0], [4.0, 5.0], [5.0, 7.0]]),
        PatternMovement::circular(0.0, 100.0),
        PatternMovement::follow_player(100.0),
        PatternMovement::follow_player(0.0),
    ] {
        let mut enemy = Enemy::new(pattern, [5.0, 5.0]);
        enemy.velocity = Vec2::ONE;
        for _ in 0..5 {
            let velocity = enemy.step(DT, &[Player::new(0, [5.0, 5.0])]);
            assert_eq!(velocity, Vec2::ZERO, "{enemy:?}");
        }
    }
}

#[test]
fn a_route_that_shrinks_below_its_index_starts_again() {
    let pattern = PatternMovement::waypoints([[0.0, 0.0], [50.0, 0.0]], 60.0);
    let mut enemy = Enemy::new(pattern, Vec2::ZERO);
    enemy.steer(DT, &[]);
    enemy.pattern.waypoints = vec![Vec2::new(0.0, 50.0)];
    assert_near(enemy.step(DT, &[]), [0.0, 60.0], 1e-4);
}

#[test]
fn a_follower_keeps_its_player_until_that_one_is_gone() {
    let mut enemy = Enemy::new(PatternMovement::follow_player(50.0), Vec2::ZERO);
    let mut assert_heads = |players: &[Player], expected: [f64; 2]| {
        enemy.steer(DT, players);
        assert_near(enemy.velocity, expected, 1e-4);
    };
    let (first, second) = (Player::new(1, [30.0, 40.0]), Player::new(2, [-90.0, 0.0]));
    let close = Player::new(2, [0.0, -9.0]);
    assert_heads(&[second, first], [30.0, 40.0]);
    assert_heads(&[close, first], [30.0, 40.0]);
    assert_heads(&[second, first.alive(false)], [-50.0, 0.0]);
    assert_heads(&[first, second], [-50.0, 0.0]);
    assert_heads(&[], [-50.0, 0.0]);
    assert_heads(&[second, first], [30.0, 40.0]);
    assert_heads(&[Player::new(1, [f32::NAN, 0.0])], [0.0, 0.0]);
}

#[test]
fn a_follower_settles_on_a_still_player() {
    let players = [Player::new(0, [103.7, 51.3])];
    let mut enemy = Enemy::new(PatternMovement::follow_player(400.0), Vec2::ZERO);
    for _ in 0..20 {
        enemy.step(DT, &players);
    }
    assert_eq!(enemy.position, players[0].position);
    assert_eq!(enemy.velocity, Vec2::ZERO);
}

#[test]
fn a_step_that_is_not_positive_and_finite_changes_nothing() {
    for &kind in PatternKind::ALL {
        for dt in [0.0, -1.0, f32::NAN, f32::INFINITY] {
            let mut pattern = busy(kind);
            let velocity = pattern.step([20.0, 0.0], Vec2::ONE, dt, &[Player::new(0, Vec2::X)]);
            assert_eq!((pattern, velocity), (busy(kind), Vec2::ONE));
        }
    }
}

#[test]
fn a_pattern_saved_mid_flight_comes_back_equal() {
    let players = [Player::new(u64::MAX, [300.0, 1.0])];
    for &kind in PatternKind::ALL {
        let mut enemy = Enemy::new(busy(kind), [0.1, 0.2]);
        for _ in 0..100 {
            enemy.step(DT, &players);
            let json = serde_json::to_string(&enemy.pattern).unwrap();
            let bytes = postcard::to_stdvec(&enemy.pattern).unwrap();
            assert_eq!(enemy.pattern, serde_json::from_str(&json).unwrap());
            assert_eq!(enemy.pattern, postcard::from_bytes(&bytes).unwrap());
        }
        assert_eq!(enemy.pattern == busy(kind), kind == PatternKind::Straight);
    }
}

#[test]
fn names_parse_loosely_and_a_typo_gets_a_hint() {
    for &kind in PatternKind::ALL {
        assert_eq!(kind.to_string().parse(), Ok(kind));
    }
    assert_eq!("zig-zag_ VERTICAL".parse(), Ok(PatternKind::ZigZagVertical));
    assert_eq!(
        "Circlar".parse::<PatternKind>().unwrap_err().to_string(),
        r#"unknown pattern "Circlar"; did you mean "Circular"?"#
    );
}
