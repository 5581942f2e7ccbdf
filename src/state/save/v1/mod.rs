//! Version 1 of the save format. Players have saves in it, so never edit this folder.
//!
//! The body is [`SaveData`] in postcard's encoding, which has no field names. So the order of the
//! fields and variants here *is* the format. The types are plain data, and name nothing outside
//! this folder.

mod level;
mod realm;
mod world;

pub use level::*;
pub use realm::*;
use serde::{Deserialize, Serialize};
pub use world::*;

/// `x` and `y`.
pub type Point = [f32; 2];

#[derive(Serialize, Deserialize)]
pub struct SaveData {
    pub clock: Clock,
    pub players: Vec<Player>,
    pub bounds: Option<[Point; 2]>,
    pub last_entity: u64,
    pub last_instance: u64,
    pub last_subscription: u64,
    pub entities: Vec<SavedEntity>,
    /// The host's own comes first.
    pub accounts: Vec<(Owner, Account)>,
    pub schedule: Schedule,
    pub guns: Vec<Gun>,
    pub requests: Vec<Request>,
    pub mail: Vec<Message>,
    /// The instances whose `mark_changed` their traces have yet to hear of.
    pub marked: Vec<u64>,
    pub realms: Vec<SavedRealm>,
}

/// A JSON value as a flat list, so that decoding it does not recurse.
pub type Json = Vec<Token>;

#[derive(Serialize, Deserialize)]
pub enum Token {
    Null,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    String(String),
    /// Followed by this many values.
    Array(usize),
    /// Followed by this many pairs of a string and a value.
    Object(usize),
}
