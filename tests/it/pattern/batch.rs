//! A batch must match the same enemies stepped one at a time, to the bit.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use script_host::glam::Vec2;
use script_host::{PatternBatch, PatternKey, PatternKind, PatternMovement, Player};

use super::{DT, Enemy, busy};

#[derive(Clone, Debug)]
enum Change {
    Insert(Enemy),
    Remove(Index),
    /// Takes an enemy out mid-flight, and puts it back as this kind.
    Convert(Index, PatternKind),
    SetPosition(Index, Vec2),
    SetVelocity(Index, Vec2),
    SetPlayers(Vec<Player>),
    Step(f32),
    Steer(f32),
    MoveToNewBatch,
}

/// A batch, beside the single enemies that it must match.
#[derive(Default)]
struct Twins {
    batch: PatternBatch,
    singles: Vec<(PatternKey, Enemy)>,
    stale: Vec<PatternKey>,
    players: Vec<Player>,
}

/// The sign and payload of a NaN are the one thing that IEEE 754 leaves open.
fn bits(vector: Vec2) -> [Option<u32>; 2] {
    (vector.to_array()).map(|value| (!value.is_nan()).then(|| value.to_bits()))
}

impl Twins {
    fn apply(&mut self, change: Change) {
        let len = self.singles.len();
        match change {
            Change::Insert(enemy) => {
                let key =
                    (self.batch).insert(enemy.pattern.clone(), enemy.position, enemy.velocity);
                self.singles.push((key, enemy));
            }
            Change::SetPlayers(players) => self.players = players,
            _ if len == 0 => {}
            Change::Remove(index) => drop(self.remove(index)),
            Change::Convert(index, kind) => {
                let mut enemy = self.remove(index);
                enemy.pattern.kind = kind;
                self.apply(Change::Insert(enemy));
            }
            Change::SetPosition(index, position) => {
                let (key, enemy) = index.get_mut(&mut self.singles);
                enemy.position = position;
                assert!(self.batch.set_position(*key, position));
            }
            Change::SetVelocity(index, velocity) => {
                let (key, enemy) = index.get_mut(&mut self.singles);
                enemy.velocity = velocity;
                assert!(self.batch.set_velocity(*key, velocity));
            }
            Change::Step(dt) => {
                self.batch.step(dt, &self.players);
                if dt > 0.0 && dt.is_finite() {
                    for (_, enemy) in &mut self.singles {
                        enemy.step(dt, &self.players);
                    }
                }
            }
            Change::Steer(dt) => {
                self.batch.steer(dt, &self.players);
                for (_, enemy) in &mut self.singles {
                    enemy.steer(dt, &self.players);
                }
            }
            Change::MoveToNewBatch => {
                let old = std::mem::take(&mut self.batch);
                for (key, enemy) in self.singles.iter_mut().rev() {
                    let pattern = old.get(*key).unwrap();
                    *key = self.batch.insert(pattern, enemy.position, enemy.velocity);
                }
                self.stale.clear();
            }
        }
    }

    fn remove(&mut self, index: Index) -> Enemy {
        let (key, enemy) = self.singles.swap_remove(index.index(self.singles.len()));
        assert_eq!(self.batch.remove(key).as_ref(), Some(&enemy.pattern));
        self.stale.push(key);
        enemy
    }

    fn assert_same_motion(&self) {
        assert_eq!(self.batch.len(), self.singles.len());
        for (key, enemy) in &self.singles {
            let in_batch = [self.batch.position(*key), self.batch.velocity(*key)];
            let alone = [enemy.position, enemy.velocity];
            assert_eq!(in_batch.map(Option::unwrap).map(bits), alone.map(bits), "{enemy:?}");
        }
    }

    fn assert_same(&self) {
        self.assert_same_motion();
        for (key, enemy) in &self.singles {
            assert_eq!(self.batch.get(*key).as_ref(), Some(&enemy.pattern));
        }
        assert!(self.stale.iter().all(|&key| self.batch.get(key).is_none()));
    }
}

fn number(limit: f32) -> impl Strategy<Value = f32> {
    prop_oneof![8 => -limit..limit, 1 => Just(0.0), 1 => Just(-0.0)]
}

fn point() -> impl Strategy<Value = Vec2> {
    (number(30.0), number(30.0)).prop_map(Vec2::from)
}

fn enemy() -> impl Strategy<Value = Enemy> {
    let scalars = (number(400.0), number(50.0), number(15.0));
    let vectors = [point(), point(), point(), point()];
    (select(PatternKind::ALL), scalars, vectors, vec(point(), 0..5)).prop_map(
        |(kind, (speed, radius, threshold), [dir, amplitude, frequency, position], waypoints)| {
            let mut pattern = PatternMovement::wave(dir, speed.abs(), amplitude, frequency);
            (pattern.kind, pattern.waypoints) = (kind, waypoints);
            Enemy::new(pattern.radius(radius).threshold(threshold), position)
        },
    )
}

fn change() -> impl Strategy<Value = Change> {
    let dt = || prop_oneof![8 => 0.0..0.1_f32, 1 => select(&[0.0, -1.0, f32::NAN, 1e-30, 3600.0])];
    // So few ids that players return, swap places and repeat.
    let player = (0..4_u64, point(), prop::bool::weighted(0.8))
        .prop_map(|(id, position, alive)| Player::new(id, position).alive(alive));
    let index = any::<Index>;
    prop_oneof![
        6 => enemy().prop_map(Change::Insert),
        5 => index().prop_map(Change::Remove),
        2 => (index(), select(PatternKind::ALL)).prop_map(|(i, kind)| Change::Convert(i, kind)),
        2 => (index(), point()).prop_map(|(i, to)| Change::SetPosition(i, to)),
        2 => (index(), point()).prop_map(|(i, to)| Change::SetVelocity(i, to)),
        3 => vec(player, 0..4).prop_map(Change::SetPlayers),
        8 => dt().prop_map(Change::Step),
        2 => dt().prop_map(Change::Steer),
        1 => Just(Change::MoveToNewBatch),
    ]
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn assert_twins_agree(enemies: Vec<Enemy>, changes: Vec<Change>) {
    let mut twins = Twins::default();
    for enemy in enemies {
        twins.apply(Change::Insert(enemy));
    }
    for change in changes {
        twins.apply(change);
        twins.assert_same();
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_small_batch_matches_single_movements(
        enemies in vec(enemy(), 0..40),
        changes in vec(change(), 150),
    ) {
        assert_twins_agree(enemies, changes);
    }
}

proptest! {
    #![proptest_config(seeded(2))]

    /// Large enough to fill vectors and cross blocks in every kind.
    #[test]
    fn a_large_batch_matches_single_movements(
        enemies in vec(enemy(), 3000),
        changes in vec(change(), 100),
    ) {
        assert_twins_agree(enemies, changes);
    }
}

#[test]
fn garbage_gives_the_same_motion_in_both_and_no_panic() {
    let mut twins = Twins::default();
    for &kind in PatternKind::ALL {
        for garbage in [f32::NAN, f32::INFINITY, f32::MIN, -1.0] {
            let mut saved = serde_json::to_value(busy(kind)).unwrap();
            saved["progress"]["waypoint"] = usize::MAX.into();
            let lost: PatternMovement = serde_json::from_value(saved).unwrap();
            let mut broken_route = lost.clone();
            broken_route.waypoints[1].x = garbage;
            twins.apply(Change::Insert(Enemy::new(lost.clone(), [garbage; 2])));
            for pattern in [
                broken_route,
                lost.clone().speed(garbage),
                lost.clone().frequency([garbage; 2]),
                lost.radius(garbage).threshold(garbage),
            ] {
                twins.apply(Change::Insert(Enemy::new(pattern, Vec2::ZERO)));
            }
        }
    }
    for x in [50.0, f32::NAN, f32::INFINITY, -50.0] {
        twins.players = vec![Player::new(0, [x, 0.0])];
        for _ in 0..10 {
            twins.apply(Change::Step(0.1));
            twins.assert_same_motion();
        }
    }
}

#[test]
fn keys_go_stale_even_when_their_slots_are_reused() {
    let mut batch = PatternBatch::new();
    let insert = |batch: &mut PatternBatch| batch.insert(busy(PatternKind::Wave), Vec2::X, Vec2::Y);
    let (removed, cleared) = (insert(&mut batch), insert(&mut batch));
    batch.remove(removed);
    batch.clear();
    assert!(batch.is_empty());

    let fresh = [insert(&mut batch), insert(&mut batch)];
    for key in [removed, cleared] {
        assert_eq!((batch.position(key), batch.velocity(key)), (None, None));
        assert!(!batch.set_position(key, Vec2::ZERO) && !batch.set_velocity(key, Vec2::ZERO));
        assert_eq!(batch.remove(key), None);
    }
    let expected = fresh.map(|key| (key, Vec2::X, Vec2::Y));
    assert_eq!(batch.iter().collect::<Vec<_>>(), expected);
}

#[test]
fn a_circle_is_centred_where_its_first_step_finds_it() {
    let mut batch = PatternBatch::new();
    let key = batch.insert(PatternMovement::circular(10.0, 0.0), Vec2::ZERO, Vec2::ZERO);
    batch.set_position(key, [50.0, 50.0]);
    batch.step(DT, &[]);
    super::assert_near(batch.position(key).unwrap(), [60.0, 50.0], 1e-4);
}
