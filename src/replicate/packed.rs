//! Keeps the text form of a snapshot or delta shallow enough to be read back.
//!
//! serde_json reads 127 levels, and a script's data may have 256. In a human-readable format, a
//! part that would nest too deeply holds its compact encoding in place of its fields.

use std::borrow::Cow;
use std::io;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::wire::{EntityChange, PART, Part, Reset, Step, StoreChange};
use crate::Event;

/// A delta adds two levels to its parts, which makes the 100 that the manual promises.
const MAX_DEPTH: usize = 98;

/// A [`Part`] in a human-readable format.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename = "Part")]
struct TextPart<'a> {
    reset: Cow<'a, Option<Reset>>,
    steps: Cow<'a, [Step]>,
    events: Cow<'a, [Event]>,
    entities: Cow<'a, [EntityChange]>,
    stores: Cow<'a, [StoreChange]>,
    /// The whole part, if the other fields would nest too deeply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    packed: Option<Vec<u8>>,
}

impl Serialize for Part {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            // The inherent function that `serde(remote)` derives.
            return Self::serialize(self, serializer);
        }
        let Self { reset, steps, events, entities, stores } = self;
        let mut text = TextPart {
            reset: Cow::Borrowed(reset),
            steps: steps.into(),
            events: events.into(),
            entities: entities.into(),
            stores: stores.into(),
            packed: None,
        };
        let mut trial = serde_json::Serializer::with_formatter(io::sink(), LevelsLeft(MAX_DEPTH));
        if text.serialize(&mut trial).is_err() {
            text = TextPart { packed: Some(PART.seal(self)), ..TextPart::default() };
        }
        text.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Part {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            // The inherent function that `serde(remote)` derives.
            return Self::deserialize(deserializer);
        }
        let text = TextPart::deserialize(deserializer)?;
        match text.packed {
            Some(bytes) => PART.decode(&bytes).map_err(serde::de::Error::custom),
            None => Ok(Self {
                reset: text.reset.into_owned(),
                steps: text.steps.into_owned(),
                events: text.events.into_owned(),
                entities: text.entities.into_owned(),
                stores: text.stores.into_owned(),
            }),
        }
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
