//! What travels from a server to its clients.

use serde::{Deserialize, Serialize};

use super::data::Op;
use crate::bullet::Update;
use crate::content::level::Joint;
use crate::pattern::SharedPattern;
use crate::scripting::component::InstanceId;
use crate::types::envelope::Envelope;
use crate::types::limits::Limits;
use crate::world::Clock;
use crate::{EntityId, Event, Info, Json, Name, Player, Result};

/// Both ends must have the same version; nothing here is stored.
const VERSION: u16 = 3;
pub(super) const SNAPSHOT: Envelope =
    Envelope { what: "snapshot", mark: b"SHS", version: VERSION, oldest: VERSION };
pub(super) const DELTA: Envelope =
    Envelope { what: "delta", mark: b"SHD", version: VERSION, oldest: VERSION };
pub(super) const PART: Envelope =
    Envelope { what: "packed data", mark: b"SHP", version: VERSION, oldest: VERSION };

/// The ticks, and the bullets' steps, that one delta may span. After more, the next delta starts the clients afresh.
pub(super) const MAX_TICKS: u64 = 100_000;

/// A server's whole public state, for a client that joins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The number of the first part that it does not include.
    pub(super) next: u64,
    pub(super) part: Part,
}

/// All that has changed in a server's public state since its last delta.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delta {
    /// The number of its first part.
    pub(super) first: u64,
    pub(super) parts: Vec<Part>,
}

/// Applied in the order of its fields. Its serde traits are implemented in `packed.rs`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Part {
    pub reset: Option<Reset>,
    pub steps: Vec<TickRun>,
    pub events: Vec<Event>,
    pub entities: Vec<EntityChange>,
    pub stores: Vec<StoreChange>,
    /// The bullets' journal. It stays as bytes in any format, since a float's text may not read back exactly.
    pub bullets: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Reset {
    pub clock: Clock,
    pub integrate: bool,
    pub settings: Vec<(Name, Json)>,
    pub players: Vec<Player>,
}

/// Ticks of one length, for the replica to move its entities through.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TickRun {
    pub dt: f32,
    pub count: u32,
    /// The players, if they have changed.
    pub players: Option<Vec<Player>>,
}

/// What stepping would not tell the replica about an entity.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct EntityChange {
    pub id: EntityId,
    /// `x`, `y`, `vx`, `vy` and `rotation`, and the pattern that goes on from there.
    pub motion: Option<([f32; 5], Option<SharedPattern>)>,
    /// Health and maximum health.
    pub vitals: Option<[f32; 2]>,
    /// What it is attached to now, if that has changed.
    pub joint: Option<Option<(EntityId, Joint)>>,
    pub info: Option<Box<Info>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum StoreChange {
    Add(InstanceId, Home, Vec<Op>),
    Patch(InstanceId, Vec<Op>),
    Remove(InstanceId),
}

/// Whose `_sv` a store is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Home {
    Component(EntityId, Name),
    Service(Name),
    /// A controller's, which some public field holds.
    Nested,
}

impl Snapshot {
    /// The compact encoding, with a version and a checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        SNAPSHOT.seal(self)
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    ///
    /// # Errors
    ///
    /// [`Error::Unreadable`](crate::Error::Unreadable) if the bytes are cut short, damaged, not a
    /// snapshot, or from another version of the format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        SNAPSHOT.decode(bytes)
    }
}

impl Delta {
    /// The compact encoding, with a version and a checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        DELTA.seal(self)
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    ///
    /// # Errors
    ///
    /// As [`Snapshot::from_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        DELTA.decode(bytes)
    }
}

/// Each part's bullets, if all of `parts` can be applied. That cannot fail then, so a replica is never
/// left torn.
pub(super) fn check(parts: &[Part], limits: &Limits) -> Option<Vec<Update>> {
    let ticks =
        parts.iter().flat_map(|part| &part.steps).map(|step| u64::from(step.count)).sum::<u64>();
    (ticks <= MAX_TICKS && parts.iter().all(Part::is_sound)).then_some(())?;
    let updates = parts.iter().map(|part| Update::decode(&part.bullets, &limits.bullets));
    let updates: Vec<Update> = updates.collect::<Option<_>>()?;
    (updates.iter().map(Update::steps).sum::<u64>() <= MAX_TICKS).then_some(updates)
}

impl Part {
    fn is_sound(&self) -> bool {
        let are_finite = |players: &Vec<Player>| players.iter().all(Player::is_finite);
        let change_is_sound = |change: &EntityChange| {
            let motion_is_sound = change.motion.as_ref().is_none_or(|(fields, pattern)| {
                fields.iter().all(|field| field.is_finite())
                    && pattern.as_ref().is_none_or(|pattern| pattern.validate().is_ok())
            });
            motion_is_sound
                && change.vitals.is_none_or(|[health, max]| {
                    health.is_finite() && (0.0..=f32::MAX).contains(&max)
                })
                && change.joint.flatten().is_none_or(|(_, joint)| joint.is_sound())
        };
        let step_is_sound = |step: &TickRun| {
            Clock::accepts(step.dt) && step.players.as_ref().is_none_or(are_finite)
        };
        let is_bad_spawn =
            |event: &Event| matches!(event, Event::Spawned { state, .. } if !state.is_sound());
        self.reset.as_ref().is_none_or(|reset| reset.clock.is_sound() && are_finite(&reset.players))
            && self.steps.iter().all(step_is_sound)
            && !self.events.iter().any(is_bad_spawn)
            && self.entities.iter().all(change_is_sound)
    }
}
