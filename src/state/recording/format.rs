//! Version 1 of the recording format. Variants are written by position, so add new ones last.

use serde::{Deserialize, Serialize};

use crate::bullet::{Encoded, Filter, Order};
use crate::content::assets::FileDigests;
use crate::state::save::SavedSpawn;
use crate::{Json, Name, Player};

type Id = u64;
type Point = [f32; 2];
/// Its id, position and velocity, and whether it is alive.
type SavedPlayer = (u64, Point, Point, bool);

#[derive(Serialize, Deserialize)]
pub(crate) struct Body {
    pub settings: Settings,
    pub files: FileDigests,
    /// One [`Entry`] after another, which are decoded as they are needed.
    pub entries: Vec<u8>,
}

/// What the builder was told, apart from its assets and hooks.
#[derive(Serialize, Deserialize)]
pub(crate) struct Settings {
    pub seed: u64,
    pub integrate: bool,
    pub lenient_saves: bool,
    pub mods_dir: String,
    pub mod_order: Vec<String>,
    pub disabled_mods: Vec<String>,
    /// The limits and the bullets' settings. They are by name, so that a later release can have more.
    pub numbers: Vec<(String, u64)>,
    pub kinds: Vec<(String, SavedSpawn)>,
    pub functions: Vec<Function>,
    /// The first values of those that scripts read.
    pub shared: Vec<(Name, Json)>,
}

/// An action or a query of the game's.
#[derive(Serialize, Deserialize)]
pub(crate) struct Function {
    pub name: String,
    pub is_query: bool,
    /// Each one's name, its type's place in `PARAM_TYPES`, and whether it is optional.
    pub params: Vec<(String, u8, bool)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Entry {
    Call(Call),
    /// To a query that the call before it set off.
    Answer(Result<Json, String>),
    /// After each tick, and at the end.
    Digest(u64),
    /// After some digests, and after the last.
    States(Vec<Row>),
}

/// A call that the game made, named as its method is.
#[derive(Serialize, Deserialize)]
pub(crate) enum Call {
    Tick(f32),
    DrainEvents,
    /// With the default radii.
    SetPlayers(Vec<SavedPlayer>),
    /// The text is there unless the assets have it.
    StartFrame {
        path: String,
        text: Option<String>,
        offset: Point,
    },
    StopFrame(u64),
    SetBounds(Point, Point),
    Clear,
    Spawn(Box<SavedSpawn>),
    Hit(Id, f32, u64),
    Kill(Id),
    Despawn(Id),
    SetPosition(Id, Point),
    SetVelocity(Id, Point),
    SetRotation(Id, f32),
    SetHealth(Id, f32),
    SetTag(Id, u64),
    Send(Id, String, Json),
    Script(Id, String, Vec<Json>),
    Field(Id, String),
    ComponentData(Id, String),
    ServiceData(String),
    Function(String, Json, Vec<Json>),
    Resume(Id),
    Reload(String),
    Save,
    Load(Vec<u8>),
    Checksum,
    Snapshot,
    TakeDelta,
    Lint,
    LintFile(String),
    /// Each with its hit radius and its graze radius.
    SetPlayersWithRadii(Vec<(SavedPlayer, [f32; 2])>),
    BulletKind(Json),
    Fire(Encoded, Box<Order>),
    CancelBullets(Filter),
    SetBulletBounds(Point, Point),
    SetRank(f64),
    FixRand(Option<f64>),
    SetRadius(Id, f32),
    SaveExact,
    SetSetting(String, Json),
    DamageScale(Id),
    StartStage(String, Json),
    StopStage(u64),
}

impl Call {
    pub fn set_players(players: &[Player]) -> Self {
        let saved = |player: &Player| {
            (player.id, player.position.into(), player.velocity.into(), player.alive)
        };
        match players.iter().all(|player| player.radii() == Player::DEFAULT_RADII) {
            true => Self::SetPlayers(players.iter().map(saved).collect()),
            false => Self::SetPlayersWithRadii(
                players.iter().map(|player| (saved(player), player.radii())).collect(),
            ),
        }
    }
}

/// What is known of one entity, or of all that is no entity's.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Row {
    pub entity: Option<Id>,
    /// `x`, `y`, `vx`, `vy`, `rotation` and `health`, if it is alive.
    pub state: Option<[f32; 6]>,
    /// Digests of its random stream, and of when its tasks are due.
    pub random: u32,
    pub tasks: u32,
    /// For each sort of event that it has had since the last states: how many, and their digest.
    pub events: Vec<(String, u64, u32)>,
}
