//! One axis of the straight, sine, zigzag and wave patterns.

use std::mem;

use multiversion::multiversion;

use super::marks::{BLOCK, blocks};
use crate::pattern::PatternMovement;
use crate::pattern::kernel::{Angle, Phase, Shape, Tick};

/// The columns that `shape` does not read stay empty.
#[derive(Clone, Debug)]
pub(in crate::pattern) struct Axis {
    /// 0 for x and 1 for y.
    index: usize,
    shape: Shape,
    base: Vec<f32>,
    amplitude: Vec<f32>,
    frequency: Vec<f32>,
    phase: Vec<Phase>,
}

impl Axis {
    pub fn new(index: usize, shape: Shape) -> Self {
        Self {
            index,
            shape,
            base: Vec::new(),
            amplitude: Vec::new(),
            frequency: Vec::new(),
            phase: Vec::new(),
        }
    }

    pub fn push(&mut self, pattern: &mut PatternMovement) {
        let axis = self.index;
        if self.shape.travels() {
            self.base.push(pattern.base_dir[axis] * pattern.speed);
        }
        if self.shape.sways() {
            self.amplitude.push(pattern.amplitude[axis]);
            self.frequency.push(pattern.frequency[axis]);
            self.phase.push(mem::take(&mut pattern.progress.phase[axis]));
        }
    }

    pub fn restore(&self, row: usize, pattern: &mut PatternMovement) {
        if self.shape.sways() {
            pattern.progress.phase[self.index] = self.phase[row];
        }
    }

    pub fn swap_remove(&mut self, row: usize) {
        if self.shape.travels() {
            self.base.swap_remove(row);
        }
        if self.shape.sways() {
            self.amplitude.swap_remove(row);
            self.frequency.swap_remove(row);
            self.phase.swap_remove(row);
        }
    }

    pub fn run<const MOVE: bool>(
        &mut self,
        position: &mut [f32],
        velocity: &mut [f32],
        tick: Tick,
    ) {
        run_axis::<MOVE>(self, position, velocity, tick);
    }

    /// The velocity without the sway, if this axis has both.
    pub fn course(&self) -> Option<&[f32]> {
        (self.shape == Shape::Wave).then_some(&self.base)
    }
}

#[multiversion(targets = "simd")]
fn run_axis<const MOVE: bool>(
    axis: &mut Axis,
    position: &mut [f32],
    velocity: &mut [f32],
    tick: Tick,
) {
    // A constant shape in each arm gives each its own loop, with no test inside.
    match axis.shape {
        Shape::Steady => run_shape::<MOVE>(Shape::Steady, axis, position, velocity, tick),
        Shape::Sine => run_shape::<MOVE>(Shape::Sine, axis, position, velocity, tick),
        Shape::ZigZag => run_shape::<MOVE>(Shape::ZigZag, axis, position, velocity, tick),
        Shape::Wave => run_shape::<MOVE>(Shape::Wave, axis, position, velocity, tick),
    }
}

#[inline(always)]
fn run_shape<const MOVE: bool>(
    shape: Shape,
    axis: &mut Axis,
    position: &mut [f32],
    velocity: &mut [f32],
    tick: Tick,
) {
    let mut angles = [Angle::default(); BLOCK];
    for block in blocks(position.len()) {
        let (position, velocity) = (&mut position[block.clone()], &mut velocity[block.clone()]);
        let len = position.len();
        let angles = &mut angles[..len];
        let (mut base, mut amplitude): (&[f32], &[f32]) = (&[], &[]);
        if shape.travels() {
            base = &axis.base[block.clone()];
        }
        if shape.sways() {
            amplitude = &axis.amplitude[block.clone()];
            let (phase, frequency) = (&mut axis.phase[block.clone()], &axis.frequency[block]);
            for row in 0..len {
                angles[row] = phase[row].advance(f64::from(frequency[row]), tick);
            }
        }
        for row in 0..len {
            let base = if shape.travels() { base[row] } else { 0.0 };
            let amplitude = if shape.sways() { amplitude[row] } else { 0.0 };
            let new = shape.velocity(base, amplitude, angles[row]);
            velocity[row] = new;
            if MOVE {
                position[row] += new * tick.seconds;
            }
        }
    }
}
