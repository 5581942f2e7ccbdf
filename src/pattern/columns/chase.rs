//! Enemies that follow a player.

use glam::Vec2;
use multiversion::multiversion;

use super::Bodies;
use super::marks::{BLOCK, Marks, blocks};
use crate::Player;
use crate::pattern::PatternMovement;
use crate::pattern::kernel::{self, Tick};

#[derive(Clone, Debug, Default)]
pub(in crate::pattern) struct Chases {
    speed: Vec<f32>,
    /// A player's id, where `has_target` is set.
    target: Vec<u64>,
    has_target: Vec<bool>,
}

impl Chases {
    pub fn push(&mut self, pattern: &mut PatternMovement) {
        let target = pattern.progress.target.take();
        self.speed.push(pattern.speed);
        self.target.push(target.unwrap_or_default());
        self.has_target.push(target.is_some());
    }

    pub fn restore(&self, row: usize, pattern: &mut PatternMovement) {
        pattern.progress.target = self.has_target[row].then_some(self.target[row]);
    }

    pub fn swap_remove(&mut self, row: usize) {
        self.speed.swap_remove(row);
        self.target.swap_remove(row);
        self.has_target.swap_remove(row);
    }

    pub fn run<const MOVE: bool>(&mut self, bodies: &mut Bodies, tick: Tick, players: &[Player]) {
        if players.iter().any(|player| player.alive) {
            run_chases::<MOVE>(self, bodies, tick, players);
        } else {
            self.has_target.fill(false);
            if MOVE {
                coast(bodies, tick);
            }
        }
    }
}

#[multiversion(targets = "simd")]
fn run_chases<const MOVE: bool>(
    chases: &mut Chases,
    bodies: &mut Bodies,
    tick: Tick,
    players: &[Player],
) {
    let mut scratch = [[0.0; BLOCK]; 4];
    for block in blocks(bodies.len()) {
        let mut bodies = bodies.rows(block.clone());
        let len = bodies.len();
        let speed = &chases.speed[block.clone()];
        let target = &mut chases.target[block.clone()];
        let has_target = &mut chases.has_target[block];

        // Players are few, so one pass of selects for each beats a search for each enemy. Going
        // backward lets the first of two with the same id win, as it does in `kernel::quarry`.
        let [mut x, mut y, mut next_x, mut next_y] = scratch.each_mut().map(|all| &mut all[..len]);
        x.fill(f32::NAN);
        for player in players.iter().rev().filter(|player| player.alive) {
            let Player { id, position, .. } = *player;
            // Selecting in place compiles to masked stores, which are slow on many CPUs.
            let (from_x, from_y) = (&x[..len], &y[..len]);
            let (to_x, to_y) = (&mut next_x[..len], &mut next_y[..len]);
            for row in 0..len {
                let (old_x, old_y, chased) = (from_x[row], from_y[row], target[row] == id);
                to_x[row] = if chased { position.x } else { old_x };
                to_y[row] = if chased { position.y } else { old_y };
            }
            (x, y, next_x, next_y) = (next_x, next_y, x, y);
        }
        let (x, y) = (&mut x[..len], &mut y[..len]);

        let lost = Marks::of(len, |row| !has_target[row] | x[row].is_nan());
        lost.for_each(|row| {
            let old = has_target[row].then_some(target[row]);
            if let Some(player) = kernel::quarry(old, bodies.position(row), players) {
                (target[row], has_target[row]) = (player.id, true);
                (x[row], y[row]) = player.position.into();
            }
        });

        for row in 0..len {
            let offset = Vec2::new(x[row], y[row]) - bodies.position(row);
            bodies.drive::<MOVE>(row, kernel::approach(offset, speed[row], tick), tick);
        }
    }
}

#[multiversion(targets = "simd")]
fn coast(bodies: &mut Bodies, tick: Tick) {
    let mut bodies = bodies.rows(0..bodies.len());
    for row in 0..bodies.len() {
        bodies.drive::<true>(row, bodies.velocity(row), tick);
    }
}
