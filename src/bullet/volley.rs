//! A shot, with who fires it and from where.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::code::{Basis, Shot, Value};
use crate::EntityId;

/// Some bullets for the game to [fire](crate::ScriptHost::fire). By default it is one, aimed at the nearest
/// player, at 60 pixels a second.
///
/// ```
/// use script_host::Volley;
///
/// let spread = Volley::at([100.0, 300.0]).angle(0.0).speed(900.0).count(3).arc(10.0).source(1);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Volley(pub(crate) Order);

/// Recordings hold this, so the order of its fields is a format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Order {
    pub shot: Shot,
    pub position: [f32; 2],
    /// The shooter's own direction, and that of its last shot.
    pub rotation: f32,
    pub previous: Option<f32>,
    /// The entity that it leaves from, which a link needs.
    pub from: Option<EntityId>,
    pub owner: Option<EntityId>,
    pub source: u64,
    pub seed: u64,
}

impl Volley {
    /// Bullets that leave from this point.
    pub fn at(position: impl Into<Vec2>) -> Self {
        Self(Order { position: position.into().into(), ..Order::default() })
    }

    /// Sets its direction, in degrees. Positive angles turn +x toward +y.
    pub fn angle(mut self, degrees: f32) -> Self {
        self.0.shot.direction = Some(Value(Basis::Zero, f64::from(degrees).into()));
        self
    }

    /// Sets its speed, in pixels a second.
    pub fn speed(mut self, speed: f32) -> Self {
        self.0.shot.speed = Some(Value(Basis::Zero, f64::from(speed).into()));
        self
    }

    /// Sets how many bullets it has. They form a ring, unless it has an [`arc`](Self::arc).
    pub fn count(mut self, count: u32) -> Self {
        self.0.shot.count = Some(f64::from(count).into());
        self
    }

    /// Spreads them over this many degrees, from the first to the last.
    pub fn arc(mut self, degrees: f32) -> Self {
        self.0.shot.arc = Some(f64::from(degrees).into());
        self
    }

    /// Sets the game's own number for the attacker, which a hit on an enemy passes to
    /// [`hit`](crate::ScriptHost::hit).
    pub fn source(mut self, source: u64) -> Self {
        self.0.source = source;
        self
    }

    /// Makes them an entity's bullets, as if its script had fired them.
    pub fn owner(mut self, owner: EntityId) -> Self {
        self.0.owner = Some(owner);
        self
    }
}
