//! Level frames, the definitions of enemies, and patterns.

use serde::{Deserialize, Serialize};

use super::{Json, Point};

#[derive(Serialize, Deserialize)]
pub struct Schedule {
    /// The bits of each entry's time and its number, then its frame and the entry.
    pub spawns: Vec<((u64, u64), (u64, Definition))>,
    pub spawns_added: u64,
    pub frames: Vec<(u64, FrameProgress)>,
    pub frames_started: u64,
}

#[derive(Serialize, Deserialize)]
pub struct FrameProgress {
    pub waiting: usize,
    pub alive: usize,
    pub finished: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Definition {
    pub kind: Option<String>,
    pub spawn_time: Option<f64>,
    pub position: Option<Point>,
    pub velocity: Option<Point>,
    pub rotation: Option<f32>,
    pub health: Option<f32>,
    pub tag: u64,
    pub script: Option<String>,
    pub group: Option<String>,
    pub params: Json,
    pub pattern: Option<PatternMovement>,
    pub pattern_params: PatternParams,
    pub data: Json,
    pub fire: Option<Fire>,
    pub formation: Option<Formation>,
    pub components: Json,
    pub entity_data: Json,
    pub observers: Vec<String>,
    pub in_world: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Fire {
    pub every: f32,
    pub speed: f32,
    pub count: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Formation {
    pub shape: Shape,
    pub count: u32,
    pub spacing: f32,
}

#[derive(Serialize, Deserialize)]
pub enum Shape {
    Line,
    Column,
    V,
    Diamond,
    Circle,
}

#[derive(Serialize, Deserialize)]
pub struct PatternParams {
    pub base_dir: Option<Point>,
    pub speed: Option<f32>,
    pub amplitude: Option<Point>,
    pub frequency: Option<Point>,
    pub radius: Option<f32>,
    pub threshold: Option<f32>,
    pub waypoints: Option<Vec<Point>>,
}

#[derive(Serialize, Deserialize)]
pub struct PatternMovement {
    pub kind: PatternKind,
    pub base_dir: Point,
    pub speed: f32,
    pub amplitude: Point,
    pub frequency: Point,
    pub radius: f32,
    pub threshold: f32,
    pub waypoints: Vec<Point>,
    pub progress: PatternProgress,
}

#[derive(Serialize, Deserialize)]
pub enum PatternKind {
    Straight,
    SineHorizontal,
    SineVertical,
    ZigZagHorizontal,
    ZigZagVertical,
    Wave,
    Waypoints,
    FollowPlayer,
    Circular,
}

#[derive(Serialize, Deserialize)]
pub struct PatternProgress {
    /// An angle for each axis, where the whole range of the integer is one turn.
    pub phase: [u64; 2],
    pub waypoint: usize,
    pub target: Option<u64>,
    pub centre: Option<Point>,
}
