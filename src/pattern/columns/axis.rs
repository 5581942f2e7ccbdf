//! One axis of the straight, sine, zigzag and wave patterns.

use std::mem;

use multiversion::multiversion;

use crate::pattern::PatternMovement;
use crate::pattern::kernel::{Phase, Shape, Tick};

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

#[inline(always)]
fn travels(shape: Shape) -> bool {
    matches!(shape, Shape::Steady | Shape::Wave)
}

#[inline(always)]
fn sways(shape: Shape) -> bool {
    !matches!(shape, Shape::Steady)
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
        if travels(self.shape) {
            self.base.push(pattern.base_dir[axis] * pattern.speed);
        }
        if sways(self.shape) {
            self.amplitude.push(pattern.amplitude[axis]);
            self.frequency.push(pattern.frequency[axis]);
            self.phase
                .push(mem::take(&mut pattern.progress.phase[axis]));
        }
    }

    pub fn restore(&self, row: usize, pattern: &mut PatternMovement) {
        if sways(self.shape) {
            pattern.progress.phase[self.index] = self.phase[row];
        }
    }

    pub fn swap_remove(&mut self, row: usize) {
        if travels(self.shape) {
            self.base.swap_remove(row);
        }
        if sways(self.shape) {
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
    let len = position.len();
    let velocity = &mut velocity[..len];
    let base = &axis.base[..if travels(shape) { len } else { 0 }];
    let swaying = if sways(shape) { len } else { 0 };
    let (amplitude, frequency) = (&axis.amplitude[..swaying], &axis.frequency[..swaying]);
    let phase = &mut axis.phase[..swaying];
    for row in 0..len {
        let base = if travels(shape) { base[row] } else { 0.0 };
        let new = if sways(shape) {
            shape.velocity(base, amplitude[row], frequency[row], &mut phase[row], tick)
        } else {
            base
        };
        velocity[row] = new;
        if MOVE {
            position[row] += new * tick.seconds;
        }
    }
}
