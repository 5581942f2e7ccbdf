//! What the benchmarks and the `overhead` example measure. Each function sets a scene up, and gives
//! a closure that does one round of the work.

pub mod baselines;
pub mod bullets;
pub mod host;
pub mod raw;
pub mod rollback;
pub mod saves;
pub mod stalls;
pub mod timing;

/// One round of some work.
pub type Work = Box<dyn FnMut()>;

pub const CRAB: &str = include_str!("../../scripts/enemies/boss_crab.lua");
pub const DT: f32 = 1.0 / 60.0;
pub const PLAYER: [f32; 2] = [100.0, 300.0];

/// How scripted entities are housed.
#[derive(Clone, Copy, Debug)]
pub enum Vms {
    Own,
    Group,
}

/// Where the entity with this index starts.
pub fn start(index: usize) -> [f32; 2] {
    [700.0 + (index % 97) as f32, (index % 601) as f32]
}
