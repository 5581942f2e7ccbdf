//! The vectorised pass that moves every bullet, and finds the few that need more.
//!
//! It uses only operations that IEEE 754 defines exactly, so every CPU and vector width gives the same
//! bits. A block skips the parts of the formula that none of its rows needs, which changes no result.

use glam::Vec2;
use multiversion::multiversion;

use super::angle::Angle;
use super::motion::flush;
use super::rows::{BLOCK, Rows, bits};

/// A bit for each row of a block that passes the test.
#[inline(always)]
fn mask_of(test: impl Fn(usize) -> bool) -> u64 {
    let half = |first: usize| {
        (0..BLOCK / 2).fold(0u32, |mask, at| mask | if test(first + at) { 1 << at } else { 0 })
    };
    u64::from(half(0)) | u64::from(half(BLOCK / 2)) << 32
}

#[inline(always)]
fn note(rows: &mut Vec<u32>, block: usize, mask: u64) {
    bits(mask).for_each(|at| rows.push((block * BLOCK + at) as u32));
}

/// A number's size, as an integer that sorts the same way, with NaN last. The compiler vectorises the
/// least or greatest of some integers, but not of floats.
#[inline(always)]
fn size(number: f32) -> u32 {
    number.abs().to_bits()
}

/// Appends the rows that wake in this step.
#[multiversion(targets = "simd")]
pub(super) fn find_due(rows: &mut Rows, step: u32, due: &mut Vec<u32>) {
    for (index, (block, wake)) in rows.blocks.iter_mut().zip(&rows.wake).enumerate() {
        if block.first_wake == step {
            note(due, index, block.live & mask_of(|at| wake[at] == step));
            let sleeps = wake.iter().map(|wake| wake.wrapping_sub(step).wrapping_sub(1));
            block.first_wake = step.wrapping_add(sleeps.fold(u32::MAX, u32::min)).wrapping_add(1);
        }
    }
}

/// Moves every bullet by a step. Appends the rows that are watched, are outside `area`, or may have come
/// within one of the circles.
#[multiversion(targets = "simd")]
pub(super) fn advance(
    rows: &mut Rows,
    area: [Vec2; 2],
    circles: &[(Vec2, f32)],
    marked: &mut Vec<u32>,
) {
    let [min, max] = area;
    let (mut new_vx, mut new_vy) = ([0.0; BLOCK], [0.0; BLOCK]);
    for (index, block) in rows.blocks.iter().enumerate().filter(|(_, block)| block.live != 0) {
        let (angle, speed) = (&mut rows.angle[index], &mut rows.speed[index]);
        if block.turning != 0 {
            let turn = &rows.turn[index];
            for at in 0..BLOCK {
                angle[at] = angle[at].wrapping_add(turn[at]);
            }
        }
        if block.accelerating != 0 {
            let (keep, accel) = (&rows.keep[index], &rows.accel[index]);
            for at in 0..BLOCK {
                speed[at] = flush(speed[at] * keep[at] + accel[at]);
            }
        }
        let is_straight = block.turning | block.accelerating | block.drifting == 0;
        if !is_straight {
            for at in 0..BLOCK {
                let unit = Angle(angle[at]).unit();
                (new_vx[at], new_vy[at]) = (unit.x * speed[at], unit.y * speed[at]);
            }
        }
        if block.drifting != 0 {
            drift(&mut new_vx, &mut rows.drift_x[index], &rows.gravity_x[index]);
            drift(&mut new_vy, &mut rows.drift_y[index], &rows.gravity_y[index]);
        }
        let (vx, vy) = match is_straight {
            true => (&rows.vx[index], &rows.vy[index]),
            false => (&new_vx, &new_vy),
        };
        let (x, y) = (&mut rows.x[index], &mut rows.y[index]);
        add(x, vx);
        add(y, vy);

        // Most blocks have no row to mark, and it is quicker to show that than to test each row.
        let mut mask = block.watched;
        let margins = |at: usize| [x[at] - min.x, max.x - x[at], y[at] - min.y, max.y - y[at]];
        let signs = |at: usize| margins(at).iter().fold(0, |all, margin| all | margin.to_bits());
        if (0..BLOCK).fold(0, |all, at| all | signs(at)) >> 31 != 0 {
            mask |= mask_of(|at| signs(at) >> 31 != 0);
        }
        let stride = match block.accelerating | block.drifting {
            0 => block.speed,
            _ => f32::from_bits(
                (0..BLOCK).map(|at| size(vx[at]).max(size(vy[at]))).fold(0, u32::max),
            ),
        };
        for &(centre, radius) in circles {
            let reach = size((radius + block.radius + stride) * 1.001);
            let distance = |at: usize| size(x[at] - centre.x).max(size(y[at] - centre.y));
            if (0..BLOCK).map(distance).fold(u32::MAX, u32::min) <= reach {
                mask |= mask_of(|at| distance(at) <= reach);
            }
        }
        note(marked, index, mask & block.live);
    }
}

#[inline(always)]
fn add(sums: &mut [f32; BLOCK], terms: &[f32; BLOCK]) {
    *sums = std::array::from_fn(|at| sums[at] + terms[at]);
}

#[inline(always)]
fn drift(velocity: &mut [f32; BLOCK], drift: &mut [f32; BLOCK], gravity: &[f32; BLOCK]) {
    add(drift, gravity);
    add(velocity, drift);
}
