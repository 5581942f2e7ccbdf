//! Enemies that circle.

use std::mem;

use glam::Vec2;
use multiversion::multiversion;

use super::Bodies;
use super::marks::{BLOCK, blocks};
use crate::pattern::PatternMovement;
use crate::pattern::kernel::{self, Angle, Phase, Tick};

#[derive(Clone, Debug, Default)]
pub(in crate::pattern) struct Orbits {
    centre_x: Vec<f32>,
    centre_y: Vec<f32>,
    radius: Vec<f32>,
    angular_speed: Vec<f64>,
    phase: Vec<Phase>,
    has_centre: Vec<bool>,
    /// Every row before this one has its centre, so a step looks only at the newcomers.
    settled: usize,
}

impl Orbits {
    pub fn push(&mut self, pattern: &mut PatternMovement) {
        let centre = pattern.progress.centre.take();
        let angular_speed = kernel::angular_speed(pattern.speed, pattern.radius);
        self.centre_x.push(centre.unwrap_or_default().x);
        self.centre_y.push(centre.unwrap_or_default().y);
        self.radius.push(pattern.radius);
        self.angular_speed.push(angular_speed);
        self.phase.push(mem::take(&mut pattern.progress.phase[0]));
        self.has_centre.push(centre.is_some());
    }

    pub fn restore(&self, row: usize, pattern: &mut PatternMovement) {
        let centre = Vec2::new(self.centre_x[row], self.centre_y[row]);
        pattern.progress.centre = self.has_centre[row].then_some(centre);
        pattern.progress.phase[0] = self.phase[row];
    }

    pub fn swap_remove(&mut self, row: usize) {
        self.centre_x.swap_remove(row);
        self.centre_y.swap_remove(row);
        self.radius.swap_remove(row);
        self.angular_speed.swap_remove(row);
        self.phase.swap_remove(row);
        self.has_centre.swap_remove(row);
        self.settled = self.settled.min(match self.has_centre.get(row) {
            Some(false) => row,
            _ => self.has_centre.len(),
        });
    }

    pub fn run<const MOVE: bool>(&mut self, bodies: &mut Bodies, tick: Tick) {
        for row in self.settled..bodies.len() {
            if !mem::replace(&mut self.has_centre[row], true) {
                (self.centre_x[row], self.centre_y[row]) = bodies.position(row).into();
            }
        }
        self.settled = bodies.len();
        run_orbits::<MOVE>(self, bodies, tick);
    }
}

#[multiversion(targets = "simd")]
fn run_orbits<const MOVE: bool>(orbits: &mut Orbits, bodies: &mut Bodies, tick: Tick) {
    let mut angles = [Angle::default(); BLOCK];
    for block in blocks(bodies.len()) {
        let mut bodies = bodies.rows(block.clone());
        let x = &orbits.centre_x[block.clone()];
        let y = &orbits.centre_y[block.clone()];
        let radius = &orbits.radius[block.clone()];
        let angular_speed = &orbits.angular_speed[block.clone()];
        let phase = &mut orbits.phase[block];
        let angles = &mut angles[..bodies.len()];

        for row in 0..bodies.len() {
            angles[row] = phase[row].advance(angular_speed[row], tick);
        }
        for row in 0..bodies.len() {
            let to_centre = Vec2::new(x[row], y[row]) - bodies.position(row);
            let velocity = kernel::orbit(to_centre, radius[row], angles[row], tick);
            bodies.drive::<MOVE>(row, velocity, tick);
        }
    }
}
