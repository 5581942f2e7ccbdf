//! Simulated time.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clock {
    pub now: f64,
    pub ticks: u64,
    /// The length of the latest tick.
    pub dt: f32,
    /// When the latest level frame began.
    pub frame_start: f64,
}

impl Clock {
    /// No game steps an hour at once, and patterns stay finite up to it.
    pub const MAX_DT: f32 = 3600.0;

    pub fn accepts(dt: f32) -> bool {
        dt > 0.0 && dt <= Self::MAX_DT
    }

    /// Whether its values are in the range that a running host can reach.
    pub fn is_sound(&self) -> bool {
        let times_are_sound =
            (0.0..1e15).contains(&self.now) && (0.0..=self.now).contains(&self.frame_start);
        times_are_sound && (self.dt == 0.0 || Self::accepts(self.dt)) && self.ticks < 1 << 60
    }

    pub fn advance(&mut self, dt: f32) {
        self.now += f64::from(dt);
        self.ticks += 1;
        self.dt = dt;
    }

    /// The latest time that counts as reached. A step such as 1/144 is rounded, so its multiples
    /// can fall just short of the round times that people write.
    #[inline]
    pub fn due_by(&self) -> f64 {
        self.now + f64::from(self.dt) * 1e-3
    }

    /// A time that this tick does not reach, and the next does.
    pub fn next_tick(&self) -> f64 {
        self.due_by().next_up()
    }
}
