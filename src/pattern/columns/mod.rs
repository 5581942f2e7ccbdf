//! The data that a step reads, in columns, and the vector loops over them.
//!
//! Each kernel's columns have the same four methods. `push` *takes* the running state that the
//! kernel advances out of the pattern, `restore` writes it back, `swap_remove` drops a row, and
//! `run` sets every velocity and, if `MOVE`, adds it to the position.
//!
//! The loops first cut every column to one length. That removes the bounds checks, which would
//! stop the compiler from vectorising them. A loop's widest type sets its number of lanes, so the
//! 64-bit phases advance in a loop of their own.

mod axis;
mod bodies;
mod chase;
mod marks;
mod orbit;
mod route;

use axis::Axis;
pub(super) use bodies::Bodies;
use chase::Chases;
use orbit::Orbits;
use route::Routes;

use super::kernel::{Kernel, Tick};
use super::{PatternKind, SharedPattern};
use crate::Player;

/// The parameters and running state of every enemy with one kind of pattern.
#[derive(Clone, Debug)]
pub(super) enum Steering {
    Axes([Axis; 2]),
    Route(Routes),
    Chase(Chases),
    Orbit(Orbits),
}

impl Steering {
    pub fn new(kind: PatternKind) -> Self {
        match Kernel::of(kind) {
            Kernel::Axes([x, y]) => Self::Axes([Axis::new(0, x), Axis::new(1, y)]),
            Kernel::Route => Self::Route(Routes::default()),
            Kernel::Chase => Self::Chase(Chases::default()),
            Kernel::Orbit => Self::Orbit(Orbits::default()),
        }
    }

    pub fn push(&mut self, shared: &mut SharedPattern) {
        let pattern = &mut shared.pattern;
        match self {
            Self::Axes(axes) => axes.iter_mut().for_each(|axis| axis.push(pattern)),
            Self::Route(routes) => routes.push(shared),
            Self::Chase(chases) => chases.push(pattern),
            Self::Orbit(orbits) => orbits.push(pattern),
        }
    }

    pub fn restore(&self, row: usize, shared: &mut SharedPattern) {
        let pattern = &mut shared.pattern;
        match self {
            Self::Axes(axes) => axes.iter().for_each(|axis| axis.restore(row, pattern)),
            Self::Route(routes) => routes.restore(row, shared),
            Self::Chase(chases) => chases.restore(row, pattern),
            Self::Orbit(orbits) => orbits.restore(row, pattern),
        }
    }

    pub fn swap_remove(&mut self, row: usize) {
        match self {
            Self::Axes(axes) => axes.iter_mut().for_each(|axis| axis.swap_remove(row)),
            Self::Route(routes) => routes.swap_remove(row),
            Self::Chase(chases) => chases.swap_remove(row),
            Self::Orbit(orbits) => orbits.swap_remove(row),
        }
    }

    pub fn run<const MOVE: bool>(&mut self, bodies: &mut Bodies, tick: Tick, players: &[Player]) {
        match self {
            Self::Axes([x, y]) => {
                x.run::<MOVE>(&mut bodies.x, &mut bodies.vx, tick);
                y.run::<MOVE>(&mut bodies.y, &mut bodies.vy, tick);
            }
            Self::Route(routes) => routes.run::<MOVE>(bodies, tick),
            Self::Chase(chases) => chases.run::<MOVE>(bodies, tick, players),
            Self::Orbit(orbits) => orbits.run::<MOVE>(bodies, tick),
        }
    }

    /// The x and y velocities without the sway, where one axis has both travel and sway.
    pub fn course(&self) -> Option<[&[f32]; 2]> {
        match self {
            Self::Axes([x, y]) => Some([x.course()?, y.course()?]),
            _ => None,
        }
    }
}
