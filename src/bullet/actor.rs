//! Works out a program's numbers for the bullet or the shooter that it runs for.

use glam::Vec2;

use super::code::{Basis, Channel, Value};
use super::link::Parent;
use super::motion::Motion;
use super::number::{Args, Number, Variable};
use super::thread::Previous;
use super::{Bullets, Problem};
use crate::types::player;
use crate::{EntityId, Player};

/// A bullet whose program is running, or whoever fires a volley.
pub(super) struct Actor<'a> {
    pub players: &'a [Player],
    pub motion: Motion,
    pub seed: u64,
    pub place: u32,
    /// In steps.
    pub age: u64,
    pub args: Args,
    pub previous: Previous,
    pub owner: Option<EntityId>,
    pub source: u64,
    /// What its linked bullets are linked to.
    pub as_parent: Option<Parent>,
}

/// One draw of SplitMix64, whose whole state is one word.
#[inline]
pub(super) fn next_random(seed: &mut u64) -> u64 {
    *seed = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (*seed ^ (*seed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// The direction from a point to the nearest living player, if there is one elsewhere.
pub(super) fn bearing(players: &[Player], from: Vec2) -> Option<f64> {
    let offset = player::nearest(players, from)?.position.as_dvec2() - from.as_dvec2();
    (offset.x != 0.0 || offset.y != 0.0).then(|| libm::atan2(offset.y, offset.x).to_degrees())
}

#[inline]
pub(super) fn finite(value: f64) -> Result<f64, Problem> {
    if value.is_finite() { Ok(value) } else { Err(Problem::NotFinite) }
}

impl Bullets {
    #[inline]
    pub(super) fn spend(&mut self, work: usize) -> Result<(), Problem> {
        let spent = &mut self.scratch.spent.work;
        *spent = spent.saturating_add(work);
        if *spent > self.limits.work { Err(Problem::TooMuchWork) } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn evaluate(
        &mut self,
        actor: &mut Actor<'_>,
        number: &Number,
    ) -> Result<f64, Problem> {
        self.spend(number.cost())?;
        match *number {
            Number::Fixed(value) => finite(value),
            _ => self.evaluate_expression(actor, number),
        }
    }

    #[inline(never)]
    fn evaluate_expression(&self, actor: &mut Actor<'_>, number: &Number) -> Result<f64, Problem> {
        let settings = &self.settings;
        finite(number.evaluate(|variable| match variable {
            Variable::Rand => settings.rand.unwrap_or_else(|| {
                (next_random(&mut actor.seed) >> 11) as f64 / (1u64 << 53) as f64
            }),
            Variable::Rank => settings.rank,
            Variable::Arg(index) => actor.args.get(usize::from(index)).copied().unwrap_or(1.0),
            Variable::Place => actor.place.into(),
            Variable::Age => actor.age as f64 / settings.rate,
            Variable::Speed => actor.motion.get(Channel::Speed, settings.rate),
        }))
    }

    /// The arguments of a call or a shot.
    pub(super) fn evaluate_args(
        &mut self,
        actor: &mut Actor<'_>,
        numbers: &[Number],
    ) -> Result<Args, Problem> {
        let mut args = super::number::NO_ARGS;
        for (arg, number) in args.iter_mut().zip(numbers) {
            *arg = self.evaluate(actor, number)?;
        }
        Ok(args)
    }

    /// Toward −x when there is no player to aim at.
    pub(super) fn aim(&mut self, actor: &Actor<'_>) -> f64 {
        self.scratch.has_aimed = true;
        bearing(actor.players, actor.motion.position).unwrap_or(180.0)
    }

    /// What a channel is to become, by a change that takes `seconds`.
    #[inline(always)]
    pub(super) fn resolve(
        &mut self,
        actor: &mut Actor<'_>,
        channel: Channel,
        Value(basis, number): &Value,
        seconds: f64,
    ) -> Result<f64, Problem> {
        let number = self.evaluate(actor, number)?;
        if *basis == Basis::Zero {
            return Ok(number);
        }
        let own = |bullets: &Self| actor.motion.get(channel, bullets.settings.rate);
        let is_direction = matches!(channel, Channel::Direction(_));
        let previous = if is_direction { actor.previous.direction } else { actor.previous.speed };
        finite(match (*basis, previous) {
            (Basis::Zero, _) => number,
            (Basis::Aim, _) => self.aim(actor) + number,
            (Basis::Own, _) => own(self) + number,
            (Basis::PerSecond, _) => own(self) + number * seconds,
            (Basis::Previous | Basis::PreviousOr(_), Some(previous)) => previous + number,
            (Basis::Previous, None) => self.aim(actor),
            (Basis::PreviousOr(first), None) => first,
        })
    }
}
