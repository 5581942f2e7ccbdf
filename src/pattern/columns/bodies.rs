//! Positions and velocities, and the search for enemies that are leaving a rectangle.

use std::ops::Range;

use glam::Vec2;
use multiversion::multiversion;

use super::marks::{Marks, blocks};
use crate::pattern::kernel::Tick;

#[derive(Clone, Debug, Default)]
pub(in crate::pattern) struct Bodies {
    pub(super) x: Vec<f32>,
    pub(super) y: Vec<f32>,
    pub(super) vx: Vec<f32>,
    pub(super) vy: Vec<f32>,
}

impl Bodies {
    pub fn len(&self) -> usize {
        self.x.len()
    }

    pub fn push(&mut self, position: Vec2, velocity: Vec2) {
        self.x.push(position.x);
        self.y.push(position.y);
        self.vx.push(velocity.x);
        self.vy.push(velocity.y);
    }

    pub fn swap_remove(&mut self, row: usize) {
        for column in [&mut self.x, &mut self.y, &mut self.vx, &mut self.vy] {
            column.swap_remove(row);
        }
    }

    #[inline]
    pub fn position(&self, row: usize) -> Vec2 {
        Vec2::new(self.x[row], self.y[row])
    }

    #[inline]
    pub fn velocity(&self, row: usize) -> Vec2 {
        Vec2::new(self.vx[row], self.vy[row])
    }

    #[inline]
    pub fn set_position(&mut self, row: usize, position: Vec2) {
        (self.x[row], self.y[row]) = position.into();
    }

    #[inline]
    pub fn set_velocity(&mut self, row: usize, velocity: Vec2) {
        (self.vx[row], self.vy[row]) = velocity.into();
    }

    #[inline(always)]
    pub(super) fn rows(&mut self, rows: Range<usize>) -> Rows<'_> {
        Rows {
            x: &mut self.x[rows.clone()],
            y: &mut self.y[rows.clone()],
            vx: &mut self.vx[rows.clone()],
            vy: &mut self.vy[rows],
        }
    }

    /// Visits each row that recedes from the rectangle on one axis and nears it on neither.
    /// A row also counts as nearing it when its `course` does.
    pub fn leaving(
        &self,
        course: Option<[&[f32]; 2]>,
        min: Vec2,
        max: Vec2,
        visit: &mut dyn FnMut(usize),
    ) {
        let course = course.unwrap_or([&self.vx, &self.vy]);
        find_leaving(self, course, min, max, visit);
    }
}

#[multiversion(targets = "simd")]
fn find_leaving(
    bodies: &Bodies,
    course: [&[f32]; 2],
    min: Vec2,
    max: Vec2,
    visit: &mut dyn FnMut(usize),
) {
    for block in blocks(bodies.len()) {
        let (x, y) = (&bodies.x[block.clone()], &bodies.y[block.clone()]);
        let (vx, vy) = (&bodies.vx[block.clone()], &bodies.vy[block.clone()]);
        let (course_x, course_y) = (&course[0][block.clone()], &course[1][block.clone()]);
        let marks = Marks::of(x.len(), |row| {
            let away_x = |velocity| recedes(x[row], velocity, min.x, max.x);
            let away_y = |velocity| recedes(y[row], velocity, min.y, max.y);
            let receding = away_x(vx[row]) | away_y(vy[row]);
            let nearing = away_x(-vx[row]) | away_y(-vy[row]);
            let on_its_way = away_x(-course_x[row]) | away_y(-course_y[row]);
            receding & !nearing & !on_its_way
        });
        marks.for_each(|row| visit(block.start + row));
    }
}

#[inline(always)]
fn recedes(position: f32, velocity: f32, min: f32, max: f32) -> bool {
    ((position < min) & (velocity < 0.0)) | ((position > max) & (velocity > 0.0))
}

/// A run of bodies whose columns the compiler can see are equally long.
pub(super) struct Rows<'a> {
    x: &'a mut [f32],
    y: &'a mut [f32],
    vx: &'a mut [f32],
    vy: &'a mut [f32],
}

impl Rows<'_> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.x.len()
    }

    #[inline(always)]
    pub fn position(&self, row: usize) -> Vec2 {
        Vec2::new(self.x[row], self.y[row])
    }

    #[inline(always)]
    pub fn velocity(&self, row: usize) -> Vec2 {
        Vec2::new(self.vx[row], self.vy[row])
    }

    /// Sets a velocity and, if `MOVE`, moves the body by it.
    #[inline(always)]
    pub fn drive<const MOVE: bool>(&mut self, row: usize, velocity: Vec2, tick: Tick) {
        if MOVE {
            (self.x[row], self.y[row]) = (self.position(row) + velocity * tick.seconds).into();
        }
        (self.vx[row], self.vy[row]) = velocity.into();
    }
}
