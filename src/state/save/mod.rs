//! Saves: the whole host as data, and back.

mod builtins;
mod capture;
mod check;
mod convert;
#[cfg(test)]
mod coverage;
mod exact;
mod fields;
mod format;
mod functions;
mod hooks;
mod items;
mod load;
mod matching;
mod rebuild;
mod relations;
mod spawn;
mod tables;
mod upgrade;
mod v1;
mod write;

use std::fmt;

pub(crate) use exact::save_exact;
pub(crate) use load::load;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
pub(crate) use spawn::SavedSpawn;
pub(crate) use write::{checksum, find_losses, save};

use crate::Result;
use crate::types::envelope::Envelope;

const ENVELOPE: Envelope =
    Envelope { what: "save", mark: b"SHSAVE", version: Save::FORMAT_VERSION, oldest: 1 };

/// Everything that a host needs to carry on from one moment. It holds data only, never code.
///
/// It goes to and from bytes, and implements serde so that it fits inside the game's own save.
#[derive(Clone, PartialEq, Eq)]
pub struct Save(Vec<u8>);

impl Save {
    /// The version of the format that this release writes. It reads every earlier one too.
    pub const FORMAT_VERSION: u16 = 2;

    /// The save as bytes, with its version and checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.clone()
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    ///
    /// # Errors
    ///
    /// [`Error::Unreadable`](crate::Error::Unreadable) if the bytes are cut short, damaged, not a
    /// save, or from a newer release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        ENVELOPE.open(bytes).map(|_| Self(bytes.to_vec()))
    }

    /// The body in the current format, whichever it was written in.
    fn decode(&self) -> Result<format::SaveData> {
        match ENVELOPE.open(&self.0)? {
            (1, body) => ENVELOPE.decode_body(body).map(upgrade::upgrade),
            (_, body) => ENVELOPE.decode_body(body),
        }
    }
}

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Save({} bytes)", self.0.len())
    }
}

impl Serialize for Save {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Save {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(&Vec::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
