//! Code that has been checked, and can run.

use std::sync::Arc;
use std::{fmt, io};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64;

use super::code::{Address, Basis, Change, Channel, Code, Kind, Op, Place, VERSION, Value};
use super::number::Number;
use crate::{BulletInfo, Team};

pub(crate) const MAX_KINDS: usize = 1 << 10;
pub(crate) const MAX_OPS: usize = 1 << 15;
/// A program has to fit in a payload, and in a delta.
const MAX_LEN: usize = 1 << 20;
const MAX_THREADS: usize = 256;
/// The greatest radius or length, in pixels.
pub(crate) const MAX_SIZE: f32 = 1e6;
pub(crate) const MAX_TRAIL: f32 = 10.0;

/// A kind of bullet, with its steps and all that they fire. It is cheap to clone, and suits any host.
///
/// Make one with [`ScriptHost::bullet_kind`](crate::ScriptHost::bullet_kind).
#[derive(Clone)]
pub struct BulletKind(pub(crate) Arc<Program>);

pub(crate) struct Program {
    pub code: Code,
    /// One for each of the code's kinds.
    pub infos: Vec<Arc<BulletInfo>>,
    /// For each kind whose steps only set fixed rates: those. Its bullets are born with them, and run nothing.
    pub fixed_rates: Vec<Option<Vec<(Channel, f64)>>>,
    pub bytes: Vec<u8>,
    pub digest: u64,
}

impl BulletKind {
    /// How its bullets look, and what they do to whatever they hit. None for an emitter.
    pub fn info(&self) -> Option<&BulletInfo> {
        (!self.root().is_emitter).then(|| &*self.0.infos[0])
    }

    pub(crate) fn root(&self) -> &Kind {
        &self.0.code.kinds[0]
    }

    /// An error continues a sentence that names the kind.
    pub(crate) fn new(code: Code) -> Result<Self, String> {
        code.check_size()?;
        let bytes = postcard::to_io(&code, Bounded(vec![VERSION]));
        Self::checked(code, bytes.map_err(|_| format!("compiles to more than {MAX_LEN} bytes"))?.0)
    }

    /// None for bytes that [`Self::new`] could not have made.
    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let body = bytes.strip_prefix(&[VERSION]).filter(|_| bytes.len() <= MAX_LEN)?;
        Self::checked(postcard::from_bytes(body).ok()?, bytes.to_vec()).ok()
    }

    /// Addresses need no check: a thread that goes astray ends.
    fn checked(code: Code, bytes: Vec<u8>) -> Result<Self, String> {
        code.check_size()?;
        if code.kinds.iter().any(|kind| kind.threads.len() > MAX_THREADS) {
            return Err(format!("has more than {MAX_THREADS} top actions"));
        }
        let is_astray = |op: &Op| matches!(op, Op::Become(kind) | Op::Fire(kind, _) if *kind as usize >= code.kinds.len());
        if code.kinds.is_empty()
            || !code.kinds.iter().all(is_sound)
            || code.ops.iter().any(is_astray)
        {
            return Err("is malformed".into());
        }
        let (infos, digest) = (code.kinds.iter().map(info_of).collect(), xxh3_64(&bytes));
        let fixed_rates = code.kinds.iter().map(|kind| code.fixed_rates(kind)).collect();
        Ok(Self(Arc::new(Program { code, infos, fixed_rates, bytes, digest })))
    }
}

impl Code {
    fn fixed_rates(&self, kind: &Kind) -> Option<Vec<(Channel, f64)>> {
        use Channel::{Accel, GravityX, GravityY, Keep, Turn};
        const MAX_RATES: usize = 5;
        let (&[start], false) = (&kind.threads[..], kind.is_emitter) else { return None };
        let ops = self.ops.get(start as usize..)?;
        let len = ops.iter().take(MAX_RATES + 1).position(|op| matches!(op, Op::Return))?;
        let rate = |op: &Op| match op {
            Op::Change(change) => match **change {
                Change {
                    channel: channel @ (Turn | Accel | Keep | GravityX | GravityY),
                    to: Value(Basis::Zero, Number::Fixed(value)),
                    over: None,
                    ..
                } if value.is_finite() => Some((channel, value)),
                _ => None,
            },
            _ => None,
        };
        ops[..len].iter().map(rate).collect()
    }

    /// An error continues a sentence that names the kind.
    pub fn check_size(&self) -> Result<(), String> {
        match (self.kinds.len() > MAX_KINDS, self.ops.len() > MAX_OPS) {
            (true, _) => Err(format!("has more than {MAX_KINDS} kinds, with those that it fires")),
            (_, true) => Err(format!("has more than {MAX_OPS} steps, with those of its bullets")),
            _ => Ok(()),
        }
    }
}

impl Program {
    pub fn place_of(&self, address: Address) -> Option<&Place> {
        let places = &self.code.places;
        places[..places.partition_point(|place| place.start <= address)].last()
    }
}

/// Takes no more than [`MAX_LEN`] bytes. Many kinds can share one large `data`, and each encodes it.
struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(&bytes[..bytes.len().min(MAX_LEN - self.0.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn is_sound(kind: &Kind) -> bool {
    let ranges = [
        (kind.radius, MAX_SIZE),
        (kind.length, MAX_SIZE),
        (kind.trail, MAX_TRAIL),
        (kind.delay, f32::MAX),
        (kind.life.unwrap_or(0.0), f32::MAX),
        (kind.damage, f32::MAX),
    ];
    ranges.iter().all(|(value, max)| (0.0..=*max).contains(value))
        && kind.direction.is_none_or(f64::is_finite)
}

fn info_of(kind: &Kind) -> Arc<BulletInfo> {
    Arc::new(BulletInfo {
        sprite: kind.sprite.clone(),
        colour: kind.colour.clone(),
        radius: kind.radius,
        length: kind.length,
        trail: kind.trail,
        team: kind.team(),
        damage: kind.damage,
        tag: kind.tag.clone(),
        data: kind.data.clone(),
    })
}

impl Kind {
    pub fn team(&self) -> Team {
        if self.is_players { Team::Player } else { Team::Enemy }
    }
}

impl fmt::Debug for BulletKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BulletKind").field(&self.info()).finish()
    }
}

/// A kind as its bytes, inside a save, a recording or a delta.
pub(crate) struct Encoded(pub BulletKind);

impl Serialize for Encoded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0.0.bytes)
    }
}

impl<'de> Deserialize<'de> for Encoded {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let kind = BulletKind::decode(&Vec::deserialize(deserializer)?);
        kind.map(Self).ok_or_else(|| serde::de::Error::custom("a bullet's kind is malformed"))
    }
}
