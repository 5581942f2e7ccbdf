//! The wrapping of saves, recordings, snapshots and deltas: a mark, a version, the body and a checksum.

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result};

const CHECKSUM_LEN: usize = 8;

pub(crate) struct Envelope {
    pub what: &'static str,
    pub mark: &'static [u8],
    /// The version that is written.
    pub version: u16,
    /// The oldest version that is read.
    pub oldest: u16,
}

impl Envelope {
    pub fn seal(&self, body: &impl Serialize) -> Vec<u8> {
        let header = [self.mark, &self.version.to_le_bytes()].concat();
        let mut bytes =
            postcard::to_extend(body, header).expect("our types all have known lengths");
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }

    /// The version and the body, once the mark, the version and the checksum have proved right.
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<(u16, &'a [u8])> {
        let cut_short = || self.error("it is cut short");
        if !bytes.starts_with(self.mark) {
            return Err(if self.mark.starts_with(bytes) {
                cut_short()
            } else {
                self.error("these bytes are something else")
            });
        }
        let (sealed, checksum) = bytes.split_last_chunk::<CHECKSUM_LEN>().ok_or_else(cut_short)?;
        let (version, body) = sealed
            .get(self.mark.len()..)
            .and_then(<[u8]>::split_first_chunk)
            .ok_or_else(cut_short)?;
        if xxh3_64(sealed) != u64::from_le_bytes(*checksum) {
            return Err(self.error("it is cut short or damaged: the checksum does not match"));
        }
        let (version, limit) = match u16::from_le_bytes(*version) {
            newer if newer > self.version => {
                (newer, format!("newer than version {}", self.version))
            }
            older if older < self.oldest => (older, format!("older than version {}", self.oldest)),
            version => return Ok((version, body)),
        };
        Err(self.error(format_args!(
            "it has format version {version}, and this release of script-host reads nothing {limit}"
        )))
    }

    /// Opens and decodes bytes whose every accepted version has the layout of `T`.
    pub fn decode<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T> {
        self.decode_body(self.open(bytes)?.1)
    }

    pub fn decode_body<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T> {
        match postcard::take_from_bytes(body) {
            Ok((value, [])) => Ok(value),
            Ok(_) => Err(self.error("it has bytes left over")),
            Err(error) => Err(self.error(format_args!("it is malformed: {error}"))),
        }
    }

    pub fn error(&self, reason: impl std::fmt::Display) -> Error {
        Error::Unreadable { what: self.what, reason: reason.to_string() }
    }
}
