//! Bullets: rows of numbers that one vectorised pass moves, and small programs that sleep beside them.
//!
//! The state changes only by [commands](command), each of which gives the same result on any machine.
//! So a replica that is told the commands has the same bullets.

mod actor;
mod angle;
pub(crate) mod code;
mod collide;
mod command;
mod edge;
mod expression;
mod failure;
mod fire;
mod grid;
mod image;
mod interpreter;
mod journal;
mod library;
mod link;
mod lists;
mod motion;
pub(crate) mod number;
mod pass;
pub(crate) mod program;
mod ramp;
mod rows;
mod select;
mod shape;
mod step;
#[cfg(test)]
mod tests;
mod thread;
mod trail;
mod view;
mod volley;

use std::collections::BTreeMap;

pub(crate) use collide::{Target, Touch};
pub(crate) use failure::{Failure, Problem};
pub(crate) use grid::Enemy;
pub(crate) use image::{Image, Refusal};
pub(crate) use journal::Update;
pub use library::KindIndex;
pub use program::BulletKind;
pub(crate) use program::Encoded;
pub(crate) use select::Filter;
pub use select::Selector;
use serde::{Deserialize, Serialize};
pub use view::Bullet;
pub(crate) use volley::Order;
pub use volley::Volley;

use crate::EntityId;
use crate::types::limits::BulletLimits;

/// The bullets in flight, oldest first. [`ScriptHost::bullets`](crate::ScriptHost::bullets) lends them.
///
/// [`iter`](Self::iter) gives them one by one. To fill a vertex buffer, read the columns
/// [`x`](Self::x), [`y`](Self::y), [`angles`](Self::angles) and [`kinds`](Self::kinds) in place.
#[derive(Clone)]
pub struct Bullets {
    limits: BulletLimits,
    settings: Settings,
    /// The step that is running, or that ran last. It stands still while there are no bullets.
    steps: u64,
    /// The part of a step that ticks have paid for, and that has yet to run.
    owed: f64,
    last_id: u64,
    fired: u64,
    census: Census,
    rows: rows::Rows,
    library: library::Library,
    threads: thread::Threads,
    links: lists::Lists<link::Link>,
    anchors: BTreeMap<EntityId, link::Anchor>,
    trails: trail::Trails,
    /// What each bullet was touching after the last step, in order.
    contacts: Vec<collide::Contact>,
    /// The births by command since the budgets were last renewed.
    pub(crate) commanded_births: usize,
    /// Present while there are replicas to tell.
    journal: Option<journal::Journal>,
    scratch: step::Scratch,
}

/// Saves and deltas hold these, so their order is a format.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// Steps in a second.
    pub rate: f64,
    pub rank: f64,
    /// A fixed value for `$rand`.
    pub rand: Option<f64>,
    pub bounds: Option<[[f32; 2]; 2]>,
    /// False while the bounds follow the host's own.
    pub has_own_bounds: bool,
}

/// Counts that would otherwise take a look at every row.
#[derive(Clone, Copy, Default)]
struct Census {
    emitters: usize,
    players_shots: usize,
    /// What counts against the limit on live bullets, those about to be born included.
    weight: usize,
}

impl Settings {
    pub const DEFAULT_RATE: u32 = 60;
    pub const MAX_RATE: u32 = 1000;

    pub fn new(rate: u32) -> Self {
        Self { rate: rate.into(), rank: 0.5, rand: None, bounds: None, has_own_bounds: false }
    }

    fn is_sound(&self) -> bool {
        (1.0..=Self::MAX_RATE.into()).contains(&self.rate)
            && self.rank.is_finite()
            && self.rand.is_none_or(f64::is_finite)
            && self.bounds.is_none_or(|[min, max]| min[0] <= max[0] && min[1] <= max[1])
    }

    /// The whole number of steps nearest to so many seconds.
    #[inline]
    fn steps_in(&self, seconds: f64) -> u64 {
        (seconds * self.rate + 0.5).max(0.0) as i64 as u64
    }
}

impl Bullets {
    pub(crate) fn new(settings: Settings, limits: BulletLimits) -> Self {
        Self {
            limits,
            settings,
            steps: 0,
            owed: 0.0,
            last_id: 0,
            fired: 0,
            census: Census::default(),
            rows: Default::default(),
            library: Default::default(),
            threads: Default::default(),
            links: Default::default(),
            anchors: BTreeMap::new(),
            trails: Default::default(),
            contacts: Vec::new(),
            commanded_births: 0,
            journal: None,
            scratch: Default::default(),
        }
    }

    /// No bullets, with the same settings and ids that go on counting.
    pub(crate) fn cleared(&self, rate: u32) -> Self {
        let settings = Settings { rate: rate.into(), ..self.settings };
        Self { last_id: self.last_id, fired: self.fired, ..Self::new(settings, self.limits) }
    }

    pub(crate) fn settings(&self) -> Settings {
        self.settings
    }

    pub(crate) fn last_id(&self) -> u64 {
        self.last_id
    }

    pub(crate) fn renew_budget(&mut self) {
        self.commanded_births = 0;
    }
}
