//! The settings, and what ties entities to each other, to the bounds and to their faults.

use serde::{Deserialize, Serialize};

use super::{Json, Point};

#[derive(Default, Serialize, Deserialize)]
pub struct Relations {
    pub settings: Vec<(String, Json)>,
    pub screen: Screen,
    /// Each part with its parent.
    pub joints: Vec<(u64, u64, Joint)>,
    pub faults: Vec<Fault>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Screen {
    pub origin: Option<Point>,
    pub followers: Vec<u64>,
    pub confined: Vec<(u64, bool)>,
}

#[derive(Serialize, Deserialize)]
pub struct Joint {
    pub offset: Point,
    pub rotates: bool,
    pub turns: bool,
    pub angle: f32,
    pub damage_share: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub entity: Option<u64>,
    pub entity_kind: Option<String>,
    pub callback: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: String,
    pub traceback: String,
}

#[derive(Serialize, Deserialize)]
pub enum FaultKind {
    Load,
    Runtime,
    Budget,
    Memory,
    Quota,
}
