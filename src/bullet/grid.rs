//! Finds the enemies near a player's shot, without looking at them all.

use glam::{DVec2, Vec2};

use crate::EntityId;

const MIN_CELL: f64 = 8.0;

type Cell = [i32; 2];

/// An enemy that shots can hit.
#[derive(Clone, Copy)]
pub(crate) struct Enemy {
    pub id: EntityId,
    pub position: Vec2,
    pub radius: f32,
}

/// Square cells without bound, hashed into buckets. Each enemy is in the cell of its centre.
#[derive(Default)]
pub(super) struct Grid {
    all: Vec<Enemy>,
    /// Those that reach farther than a cell's width from their centre, and so are in no cell.
    large: Vec<Enemy>,
    cell: f64,
    /// The greatest radius among the others.
    reach: f64,
    /// Where each bucket starts in `sorted`, and where the last ends.
    starts: Vec<u32>,
    sorted: Vec<(Cell, Enemy)>,
}

impl Grid {
    pub fn fill(&mut self, enemies: impl Iterator<Item = Enemy>) {
        self.all.clear();
        self.all.extend(enemies);
        let radii: f64 = self.all.iter().map(|enemy| f64::from(enemy.radius)).sum();
        self.cell = (2.0 * radii / self.all.len().max(1) as f64).max(MIN_CELL);
        self.large.clear();
        self.large.extend(self.all.extract_if(.., |enemy| f64::from(enemy.radius) > self.cell));
        self.reach = self.all.iter().map(|enemy| enemy.radius).fold(0.0, f32::max).into();

        // A counting sort. Each count becomes its bucket's end, and falls to its start as that fills.
        self.starts.clear();
        self.starts.resize(self.all.len().next_power_of_two() + 1, 0);
        self.sorted.clear();
        for &enemy in &self.all {
            let cell = self.cell_of(enemy.position.as_dvec2());
            let bucket = self.bucket_of(cell);
            self.starts[bucket] += 1;
            self.sorted.push((cell, enemy));
        }
        for bucket in 1..self.starts.len() {
            self.starts[bucket] += self.starts[bucket - 1];
        }
        for &enemy in &self.all {
            let cell = self.cell_of(enemy.position.as_dvec2());
            let bucket = self.bucket_of(cell);
            self.starts[bucket] -= 1;
            self.sorted[self.starts[bucket] as usize] = (cell, enemy);
        }
    }

    /// Truncates, which is cheaper than `floor`. So the cells that touch an axis are twice as wide.
    #[inline]
    fn cell_of(&self, point: DVec2) -> Cell {
        (point / self.cell).to_array().map(|place| place as i32)
    }

    #[inline]
    fn bucket_of(&self, cell: Cell) -> usize {
        let hash = (cell[0] as u32).wrapping_add((cell[1] as u32).wrapping_mul(0x9e37_79b1));
        hash as usize & (self.starts.len() - 2)
    }

    /// Calls `visit` once for each enemy that may reach into a box, until that gives false. Gives the
    /// number of cells and enemies that it looked at.
    #[inline]
    pub fn near(&self, [low, high]: [DVec2; 2], mut visit: impl FnMut(&Enemy) -> bool) -> usize {
        let mut looks = 0;
        let mut look = |enemy: &Enemy| {
            let (position, radius) = (enemy.position.as_dvec2(), f64::from(enemy.radius));
            !((position + radius).cmpge(low).all() && (position - radius).cmple(high).all())
                || visit(enemy)
        };
        let (first, last) = (self.cell_of(low - self.reach), self.cell_of(high + self.reach));
        let size = DVec2::from(last.map(f64::from)) - DVec2::from(first.map(f64::from)) + 1.0;
        if size.x * size.y >= self.all.len() as f64 {
            _ = self.large.iter().chain(&self.all).all(look);
            return self.large.len() + self.all.len();
        }
        let cells = (first[1]..=last[1]).flat_map(|y| (first[0]..=last[0]).map(move |x| [x, y]));
        let small = cells.flat_map(|cell| {
            let bucket = self.bucket_of(cell);
            let entries =
                &self.sorted[self.starts[bucket] as usize..self.starts[bucket + 1] as usize];
            looks += 1 + entries.len();
            entries.iter().filter(move |(own, _)| *own == cell).map(|(_, enemy)| enemy)
        });
        _ = self.large.iter().chain(small).all(&mut look);
        looks + self.large.len()
    }
}
