//! Simulated time.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Clock {
    pub now: f64,
    pub ticks: u64,
    /// The length of the latest tick.
    pub dt: f32,
    /// When the latest level frame began.
    pub frame_start: f64,
}

impl Clock {
    pub fn advance(&mut self, dt: f32) {
        self.now += f64::from(dt);
        self.ticks += 1;
        self.dt = dt;
    }

    /// The latest time that counts as reached. A step such as 1/144 is rounded, so its multiples
    /// can fall just short of the round times that people write.
    #[inline]
    pub fn horizon(&self) -> f64 {
        self.now + f64::from(self.dt) * 1e-3
    }

    /// A time that this tick does not reach, and the next does.
    pub fn next_tick(&self) -> f64 {
        self.horizon().next_up()
    }
}

/// A time as a key that sorts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Moment(u64);

impl Moment {
    pub fn at(seconds: f64) -> Self {
        // The bits of floats that are not negative sort as the floats do.
        Self(if seconds > 0.0 { seconds.to_bits() } else { 0 })
    }

    pub fn seconds(self) -> f64 {
        f64::from_bits(self.0)
    }
}
