//! Keeps the text form of a snapshot or delta shallow enough to be read back.
//!
//! serde_json reads 127 levels, and a script's data may have 256. In a human-readable format, a
//! part that would nest too deeply holds its compact encoding in place of its fields.

use std::io;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::pooled::PooledPart;
use super::wire::{PART, Part};

/// A delta adds two levels to its parts, which makes the 100 that the manual promises.
const MAX_DEPTH: usize = 98;

/// A [`Part`] in a human-readable format.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Part", rename_all = "lowercase")]
enum TextPart<'a> {
    Fields(Box<PooledPart<'a>>),
    /// The compact encoding, if the fields would nest too deeply.
    Packed(Vec<u8>),
}

impl Serialize for Part {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let pooled = PooledPart::of(self);
        if !serializer.is_human_readable() {
            return pooled.serialize(serializer);
        }
        // `TextPart` adds one level.
        let levels = LevelsLeft(MAX_DEPTH - 1);
        match pooled.serialize(&mut serde_json::Serializer::with_formatter(io::sink(), levels)) {
            Ok(()) => TextPart::Fields(pooled.into()),
            Err(_) => TextPart::Packed(PART.seal(&pooled)),
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Part {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let pooled = match deserializer.is_human_readable() {
            false => PooledPart::deserialize(deserializer)?,
            true => match TextPart::deserialize(deserializer)? {
                TextPart::Fields(pooled) => *pooled,
                TextPart::Packed(bytes) => PART.decode(&bytes).map_err(Error::custom)?,
            },
        };
        pooled.into_part().ok_or_else(|| Error::custom("a shared value is missing or malformed"))
    }
}

/// A JSON formatter that fails when arrays and objects nest deeper than its count.
struct LevelsLeft(usize);

impl serde_json::ser::Formatter for LevelsLeft {
    fn begin_array<W: io::Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.0 = self.0.checked_sub(1).ok_or(io::ErrorKind::InvalidData)?;
        Ok(())
    }

    fn end_array<W: io::Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.0 += 1;
        Ok(())
    }

    fn begin_object<W: io::Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.begin_array(out)
    }

    fn end_object<W: io::Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.end_array(out)
    }
}
