//! The clock, players, entities, random streams and queues.

use serde::{Deserialize, Serialize};

use super::{Definition, Fire, Json, PatternMovement, Point};

#[derive(Serialize, Deserialize)]
pub struct Clock {
    pub now: f64,
    pub ticks: u64,
    pub dt: f32,
    pub frame_start: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Player {
    pub id: u64,
    pub position: Point,
    pub velocity: Point,
    pub alive: bool,
}

#[derive(Serialize, Deserialize)]
pub struct SavedEntity {
    pub id: u64,
    pub life: Life,
    pub state: State,
    pub info: Info,
    pub pattern: Option<PatternMovement>,
    pub frame: Option<u64>,
    pub weight: u32,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Life {
    Pending,
    Alive,
    Leaving,
    Ending,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    pub position: Point,
    pub velocity: Point,
    pub rotation: f32,
    pub health: f32,
    pub max_health: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Info {
    pub kind: String,
    pub parent: Option<u64>,
    pub params: Json,
    pub data: Json,
    pub components: Json,
    pub tag: u64,
    pub sprite: Option<String>,
    pub animation: Option<String>,
    pub boss_bar: bool,
    pub phase: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Owner {
    Host,
    Entity(u64),
    /// A file, named by its seed.
    File(u64),
    /// A service, named by its seed.
    Service(u64),
}

#[derive(Serialize, Deserialize)]
pub struct Account {
    pub seed: u64,
    pub random: Random,
    /// Each sort of child that it has had, and how many.
    pub births: Vec<(u64, u64)>,
}

/// A PCG generator: XSH RR, with 64 bits of state and 32 of output.
#[derive(Serialize, Deserialize)]
pub struct Random {
    pub state: u64,
    pub increment: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Gun {
    /// The bits of a time in seconds.
    pub due: u64,
    pub entity: u64,
    pub fire: Fire,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    Spawn(Box<Seedling>),
    Despawn(u64),
    Die(u64),
    Act(u64, Action),
}

/// A spawn that waits for the end of the tick.
#[derive(Serialize, Deserialize)]
pub struct Seedling {
    pub id: u64,
    pub definition: Definition,
    pub seed: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Action {
    SpawnBullet { position: Point, velocity: Point, data: Json },
    SpawnEnemy { kind: String, position: Point, params: Json, data: Json, health: Option<f32> },
    SpawnPowerup { position: Point, kind: String },
    SpawnExplosion { position: Point, size: String },
    PlaySound { sound: String },
    ShakeScreen { intensity: f32, duration: f32 },
    SetSprite { target: u64, name: String },
    SetAnimation { target: u64, name: String },
    FlashSprite { target: u64, duration: f32 },
    AddScore { points: i64, source: Option<u64> },
    SetBossHealthBar { target: u64 },
    HideBossHealthBar {},
    Custom { name: String, args: Json },
}

#[derive(Serialize, Deserialize)]
pub struct Message {
    pub from: Option<u64>,
    pub to: u64,
    pub name: String,
    pub data: Json,
    pub weight: usize,
}
