//! Changes that take time.

use super::angle::{Angle, TOLERANCE, is_full_turn};
use super::code::Channel;
use super::motion::{FAR, Motion, flush};
use crate::types::easing::Easing;

#[derive(Clone, Copy)]
pub(super) struct Ramp {
    pub channel: Channel,
    /// The step in which it began. It first acts in the one after.
    pub start: u64,
    /// The step in which it last acts, if that is after the first.
    pub end: u64,
    pub course: Course,
    /// Whether it has set the bullet's turn or acceleration, and left the work to the pass.
    pub uses_rate: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Course {
    Between {
        from: f64,
        to: f64,
        easing: Easing,
    },
    /// `limit` is in degrees a step.
    Homing {
        aim: f64,
        limit: f64,
    },
}

impl Ramp {
    pub fn is_homing(&self) -> bool {
        matches!(self.course, Course::Homing { .. })
    }

    /// Sets its channel for this step. `bearing` gives that of the nearest player, if there is one.
    pub fn apply(
        &self,
        motion: &mut Motion,
        (now, rate): (u64, f64),
        bearing: impl FnOnce() -> Option<f64>,
    ) {
        match self.course {
            Course::Between { to, .. } if now >= self.end => motion.set(self.channel, to, rate),
            Course::Between { from, to, easing } => {
                let done = now.saturating_sub(self.start) as f64;
                let share = easing.at(done / self.end.saturating_sub(self.start) as f64);
                // In this form nothing overflows, whatever the ends.
                motion.set(self.channel, from * (1.0 - share) + to * share, rate);
            }
            Course::Homing { aim, limit } => {
                let Some(bearing) = bearing() else { return };
                let wanted = (Angle::from_degrees(bearing + aim) - motion.angle).signed_degrees();
                motion.angle = motion.angle + Angle::from_degrees(wanted.min(limit).max(-limit));
            }
        }
    }

    /// Hands a linear change to the pass if that rate is free, so that the program can sleep. The pass
    /// applies a rate before it moves, so the value goes back by one step's worth.
    pub fn take_rate(&mut self, motion: &mut Motion, rate: f64) {
        let Course::Between { from, to, easing: Easing::LINEAR } = self.course else { return };
        let change = (to - from) / self.end.saturating_sub(self.start) as f64;
        match self.channel {
            _ if change.is_nan() || change.abs() >= FAR.into() => return,
            Channel::Direction(_) if motion.turn == Angle(0) => {
                motion.turn = Angle::from_degrees(change);
                motion.angle = motion.angle - motion.turn;
            }
            Channel::Speed if !motion.accelerates() => {
                motion.accel = flush((change / rate) as f32);
                motion.speed -= motion.accel;
            }
            _ => return,
        }
        self.uses_rate = true;
    }

    /// Turns a change of direction with the frame that the bullet is linked to.
    pub fn turn_by(&mut self, degrees: f64) {
        if let (Channel::Direction(_), Course::Between { from, to, .. }) =
            (self.channel, &mut self.course)
        {
            (*from, *to) = (*from + degrees, *to + degrees);
        }
    }

    pub fn give_back_rate(&mut self, motion: &mut Motion) {
        match (std::mem::take(&mut self.uses_rate), self.channel) {
            (true, Channel::Direction(_)) => motion.turn = Angle(0),
            (true, _) => motion.accel = 0.0,
            (false, _) => {}
        }
    }
}

/// The degrees from one direction to another, the short way round. Half a turn passes through `via`.
/// `from_full_turn` says whether the first was set as a [full turn](super::angle::FULL_TURN).
pub(super) fn shortest_turn(from: Angle, from_full_turn: bool, to: f64, via: f32) -> f64 {
    let turn = (Angle::from_degrees(to) - from).signed_degrees();
    let past_via = (from - Angle::from_degrees(f64::from(via) - TOLERANCE)).degrees();
    match turn.abs() > 180.0 - TOLERANCE {
        true if from_full_turn && is_full_turn(from.degrees()) => 180.0,
        true if past_via < 180.0 || is_full_turn(to) => -180.0,
        true => 180.0,
        false => turn,
    }
}
