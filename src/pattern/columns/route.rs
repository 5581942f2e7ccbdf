//! Enemies that follow waypoints.

use std::mem;

use glam::Vec2;
use multiversion::multiversion;

use super::Bodies;
use super::marks::{Marks, blocks};
use crate::pattern::kernel::{self, Tick};
use crate::pattern::{SharedPattern, Waypoints};

#[derive(Clone, Debug, Default)]
pub(in crate::pattern) struct Routes {
    target_x: Vec<f32>,
    target_y: Vec<f32>,
    speed: Vec<f32>,
    reach_squared: Vec<f32>,
    /// Whether there is a next waypoint, so that enemies parked on their only one cost no extra.
    has_next: Vec<bool>,
    /// Read only on arrival.
    route: Vec<Route>,
}

#[derive(Clone, Debug)]
struct Route {
    waypoints: Waypoints,
    index: usize,
}

impl Routes {
    pub fn push(&mut self, SharedPattern { pattern, waypoints }: &mut SharedPattern) {
        let waypoints = mem::take(waypoints);
        let index = mem::take(&mut pattern.progress.waypoint);
        let target = kernel::waypoint(waypoints.len(), |index| waypoints.at(index), index);
        let reach_squared = kernel::reach_squared(waypoints.len(), pattern.threshold);
        self.target_x.push(target.x);
        self.target_y.push(target.y);
        self.speed.push(pattern.speed);
        self.reach_squared.push(reach_squared);
        self.has_next.push(waypoints.len() > 1);
        self.route.push(Route { waypoints, index });
    }

    pub fn restore(&self, row: usize, shared: &mut SharedPattern) {
        shared.waypoints = self.route[row].waypoints.clone();
        shared.pattern.progress.waypoint = self.route[row].index;
    }

    pub fn swap_remove(&mut self, row: usize) {
        self.target_x.swap_remove(row);
        self.target_y.swap_remove(row);
        self.speed.swap_remove(row);
        self.reach_squared.swap_remove(row);
        self.has_next.swap_remove(row);
        self.route.swap_remove(row);
    }

    pub fn run<const MOVE: bool>(&mut self, bodies: &mut Bodies, tick: Tick) {
        run_routes::<MOVE>(self, bodies, tick);
    }
}

#[multiversion(targets = "simd")]
fn run_routes<const MOVE: bool>(routes: &mut Routes, bodies: &mut Bodies, tick: Tick) {
    for block in blocks(bodies.len()) {
        let mut bodies = bodies.rows(block.clone());
        let x = &mut routes.target_x[block.clone()];
        let y = &mut routes.target_y[block.clone()];
        let speed = &routes.speed[block.clone()];
        let reach = &routes.reach_squared[block.clone()];
        let has_next = &routes.has_next[block.clone()];
        let route = &mut routes.route[block];

        let arrivals = Marks::of(bodies.len(), |row| {
            let offset = Vec2::new(x[row], y[row]) - bodies.position(row);
            has_next[row] & kernel::has_arrived(offset, reach[row])
        });
        arrivals.for_each(|row| {
            let Route { waypoints, index } = &mut route[row];
            let (count, at) = (waypoints.len(), |index| waypoints.at(index));
            *index = kernel::next_waypoint(count, at, *index, bodies.position(row), reach[row]);
            (x[row], y[row]) = kernel::waypoint(count, at, *index).into();
        });

        for row in 0..bodies.len() {
            let offset = Vec2::new(x[row], y[row]) - bodies.position(row);
            let velocity = kernel::travel(offset, speed[row], reach[row], tick);
            bodies.drive::<MOVE>(row, velocity, tick);
        }
    }
}
