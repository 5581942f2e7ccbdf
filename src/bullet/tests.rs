//! The vectorised pass against the formula for one bullet.

use glam::Vec2;
use proptest::prelude::*;

use super::angle::Angle;
use super::motion::Motion;
use super::rows::{BLOCK, Record, Rows};
use super::{KindIndex, pass};
use crate::BulletId;

/// Mostly `neutral`, so that blocks need different parts of the formula.
fn rate<T: Copy + std::fmt::Debug + 'static>(
    neutral: T,
    any: impl Strategy<Value = T> + 'static,
    rarity: u32,
) -> impl Strategy<Value = T> {
    prop_oneof![rarity => Just(neutral), 1 => any]
}

fn number(max: f32) -> impl Strategy<Value = f32> + Clone {
    prop_oneof![8 => -max..max, 1 => Just(0.0), 1 => Just(-0.0), 1 => -1e-18..1e-18f32]
}

fn point(max: f32) -> impl Strategy<Value = Vec2> {
    [number(max), number(max)].prop_map(Vec2::from)
}

fn motion(rarity: u32) -> impl Strategy<Value = Motion> {
    let angle = || prop_oneof![any::<u32>(), (0..4u32).prop_map(|quarter| quarter << 30)];
    let rates = (
        rate(0, angle(), rarity),
        rate(1.0, 0.0..1.2f32, rarity),
        rate(0.0, number(2.0), rarity),
        rate(Vec2::ZERO, point(5.0), rarity),
        rate(Vec2::ZERO, point(1.0), rarity),
    );
    (point(2000.0), angle(), number(300.0), rates).prop_map(
        |(position, angle, speed, (turn, keep, accel, drift, gravity))| {
            let (angle, turn) = (Angle(angle), Angle(turn));
            Motion { position, angle, turn, speed, keep, accel, drift, gravity }
        },
    )
}

fn motions() -> impl Strategy<Value = Vec<Motion>> {
    prop_oneof![Just(1), Just(BLOCK as u32), Just(10_000)]
        .prop_flat_map(|rarity| prop::collection::vec(motion(rarity), 1..4 * BLOCK))
}

fn bits_of(motion: &Motion) -> [u32; 6] {
    let [x, y, speed, drift_x, drift_y] =
        [motion.position.x, motion.position.y, motion.speed, motion.drift.x, motion.drift.y]
            .map(f32::to_bits);
    [x, y, speed, drift_x, drift_y, motion.angle.0]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_pass_gives_the_bits_of_the_scalar_formula(motions in motions(), doomed in any::<u64>()) {
        let mut rows = Rows::default();
        let mut expected = Vec::new();
        for (id, motion) in (1..).map(BulletId).zip(&motions) {
            let row = rows.push(id, KindIndex::new(0, 0), Record::default());
            rows.set_motion(row, motion);
            expected.push((id, rows.motion(row)));
        }
        for step in 0..24 {
            // Bullets change blocks as gaps close, which must change nothing.
            if step % 8 == 7 {
                expected.retain(|(id, _)| {
                    let goes = doomed.rotate_left(id.0 as u32 + step) & 1 == 1;
                    goes.then(|| rows.remove(rows.find(*id).unwrap())).is_none()
                });
                rows.close_gaps_if_many(0, &mut Vec::new());
            }
            pass::advance(&mut rows, [Vec2::MIN, Vec2::MAX], &[], &mut Vec::new());
            for (id, motion) in &mut expected {
                motion.advance();
                prop_assert_eq!(bits_of(&rows.motion(rows.find(*id).unwrap())), bits_of(motion));
            }
        }
    }
}

#[test]
fn the_sine_is_within_its_stated_error() {
    for angle in (0..=u32::MAX).step_by(65_521).map(Angle) {
        let (sin, cos) = angle.degrees().to_radians().sin_cos();
        let error = angle.precise_unit() - glam::DVec2::new(cos, sin);
        assert!(error.abs().max_element() < 2e-7, "{angle:?}: {error}");
    }
}
