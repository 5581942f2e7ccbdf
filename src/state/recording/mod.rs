//! Recordings: every call that a game made, with digests by which a replay checks itself.

pub(crate) mod format;
mod recorder;
pub(crate) mod settings;
mod states;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Result;
use crate::types::envelope::Envelope;
use format::{Body, Call, Entry};
pub(crate) use recorder::Recorder;
pub use states::Difference;
pub(crate) use states::Tally;

const ENVELOPE: Envelope =
    Envelope { what: "recording", mark: b"SHPLAY", version: Recording::FORMAT_VERSION, oldest: 1 };

/// All that a game did with a host, from [`ScriptHost::recording`](crate::ScriptHost::recording). It
/// holds no script, and [`HostBuilder::build_replay`](crate::HostBuilder::build_replay) plays it.
///
/// It goes to and from bytes, and implements serde so that it fits inside the game's own file.
#[derive(Clone, PartialEq)]
pub struct Recording {
    bytes: Arc<[u8]>,
    ticks: u64,
    seconds: f64,
}

impl Recording {
    /// The version of the format that this release writes. It reads every earlier one too.
    pub const FORMAT_VERSION: u16 = 1;

    /// The recording as bytes, with its version and checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.bytes.to_vec()
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    ///
    /// # Errors
    ///
    /// [`Error::Unreadable`](crate::Error::Unreadable) if the bytes are cut short, damaged, not a
    /// recording, or from a newer release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut entries = Entries::new(ENVELOPE.decode::<Body>(bytes)?.entries);
        let (mut ticks, mut seconds, mut has_ended) = (0, 0.0, false);
        while let Some(entry) = entries.try_next()? {
            has_ended = matches!(entry, Entry::States(_));
            match entry {
                Entry::Call(Call::Tick(dt)) if crate::world::Clock::accepts(dt) => {
                    (ticks, seconds) = (ticks + 1, seconds + f64::from(dt));
                }
                _ => {}
            }
        }
        match has_ended {
            true => Ok(Self { bytes: bytes.into(), ticks, seconds }),
            false => Err(ENVELOPE.error("it is malformed: it has no end")),
        }
    }

    /// How many ticks it has.
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// The simulated seconds of those ticks.
    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    pub(crate) fn decode(&self) -> Result<Body> {
        ENVELOPE.decode(&self.bytes)
    }
}

/// Decodes entries one at a time, since each takes far more memory than bytes.
#[derive(Clone)]
pub(crate) struct Entries {
    bytes: Arc<[u8]>,
    read: usize,
}

impl Entries {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes: bytes.into(), read: 0 }
    }

    fn try_next(&mut self) -> Result<Option<Entry>> {
        if self.is_empty() {
            return Ok(None);
        }
        let (entry, rest) = postcard::take_from_bytes(&self.bytes[self.read..])
            .map_err(|error| ENVELOPE.error(format_args!("it is malformed: {error}")))?;
        self.read = self.bytes.len() - rest.len();
        Ok(Some(entry))
    }

    /// The next entry, which is used up only if it is `wanted`.
    pub fn next_if(&mut self, wanted: impl FnOnce(&Entry) -> bool) -> Option<Entry> {
        let start = self.read;
        let entry = self.next().filter(wanted);
        if entry.is_none() {
            self.read = start;
        }
        entry
    }

    pub fn is_empty(&self) -> bool {
        self.read == self.bytes.len()
    }
}

impl Iterator for Entries {
    type Item = Entry;

    /// A [`Recording`] has checked that each of its entries decodes.
    fn next(&mut self) -> Option<Entry> {
        self.try_next().ok()?
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recording({} ticks, {} bytes)", self.ticks, self.bytes.len())
    }
}

impl Serialize for Recording {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.bytes.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Recording {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(&Vec::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
