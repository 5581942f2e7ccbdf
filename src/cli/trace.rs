//! The JSON trace: one object per line.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::cli::record::{Every, Record};
use crate::cli::scenario::{Moment, Observer};
use crate::sim::Sim;
use crate::text::needs_escape;
use crate::{Event, serde_json};

pub struct Trace<W> {
    out: W,
    every: Every,
}

impl<W: Write> Trace<W> {
    pub fn new(out: W, every: Every) -> Self {
        Self { out, every }
    }

    fn write(&mut self, tick: u64, record: Record<'_>) -> io::Result<()> {
        let mut json = serde_json::Serializer::with_formatter(&mut self.out, Escaping);
        Line { tick, record }.serialize(&mut json)?;
        self.out.write_all(b"\n")
    }
}

impl<W: Write> Observer for Trace<W> {
    fn event(&mut self, at: Moment, event: &Event) -> io::Result<()> {
        self.write(at.tick, Record::of(event))
    }

    fn record(&mut self, at: Moment, record: Record<'_>) -> io::Result<()> {
        self.write(at.tick, record)
    }

    fn ticked(&mut self, sim: &Sim) -> io::Result<()> {
        let host = sim.host();
        Record::samples(host, self.every).try_for_each(|state| self.write(host.ticks(), state))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Serialised entry by entry, as `serde_json::Map` would sort the keys.
struct Line<'a> {
    tick: u64,
    record: Record<'a>,
}

impl Serialize for Line<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("tick", &self.tick)?;
        map.serialize_entry("event", &self.record.event)?;
        if let Some(id) = &self.record.id {
            map.serialize_entry("id", id)?;
        }
        for (key, field) in &self.record.fields {
            map.serialize_entry(key, field)?;
        }
        map.end()
    }
}

/// Compact JSON that also escapes what JSON allows but a terminal acts on, such as C1 controls.
struct Escaping;

impl serde_json::ser::Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        for (at, found) in text.match_indices(needs_escape) {
            out.write_all(&text.as_bytes()[written..at])?;
            found.encode_utf16().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
            written = at + found.len();
        }
        out.write_all(&text.as_bytes()[written..])
    }
}
