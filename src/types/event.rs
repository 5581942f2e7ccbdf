//! Everything that comes out of the host.

use std::fmt;
use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::{BulletId, BulletInfo, EntityId, Fault, Info, Json, Name, State};

/// Something that happened, in the order that it happened.
///
/// An entity's first event is `Spawned`, and its last is exactly one of `Died` and `Despawned`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Event {
    /// An entity came to be.
    #[non_exhaustive]
    Spawned {
        /// The new entity.
        entity: EntityId,
        /// Its state before any of its code ran.
        state: State,
        /// What it is.
        info: Box<Info>,
        /// True when it comes from a save or a snapshot, and so needs no entrance.
        restored: bool,
    },
    /// A script asks the game to do something.
    #[non_exhaustive]
    Action {
        /// Who asks. A service, a file being loaded and a level have no entity.
        entity: Option<EntityId>,
        /// What it asks for.
        action: Action,
    },
    /// An entity's health reached zero, and it is gone.
    #[non_exhaustive]
    Died {
        /// The entity, whose id is now stale.
        entity: EntityId,
        /// Its final state.
        state: State,
        /// What it was.
        info: Box<Info>,
        /// The source of the hit that killed it, if a hit did.
        source: Option<u64>,
    },
    /// An entity was removed without dying.
    #[non_exhaustive]
    Despawned {
        /// The entity, whose id is now stale.
        entity: EntityId,
        /// Its final state.
        state: State,
        /// What it was.
        info: Box<Info>,
    },
    /// A boss has entered a phase.
    #[non_exhaustive]
    PhaseStarted {
        /// The boss.
        entity: EntityId,
        /// The phase's name.
        name: Name,
        /// Its place among the script's phases, counted from 0.
        index: usize,
        /// The seconds after which it ends, if it has a timeout.
        timeout: Option<f32>,
        /// The seconds of that which have passed already.
        elapsed: f32,
        /// True when a load, a reload or `resume` starts the current phase again.
        restarted: bool,
        /// The phase's option `data`, such as a spell card's title; null if it has none.
        #[serde(default)]
        data: Json,
    },
    /// A boss has left a phase. Death and despawning give none, unless a last phase's own `health` has run out.
    #[non_exhaustive]
    PhaseEnded {
        /// The boss.
        entity: EntityId,
        /// The phase's name.
        name: Name,
        /// Why it ended.
        #[serde(default)]
        reason: PhaseEnd,
    },
    /// A file has been reloaded.
    #[non_exhaustive]
    Reloaded {
        /// Its path from the asset root.
        path: Name,
    },
    /// A level frame has spawned its last enemy.
    #[non_exhaustive]
    FrameFinished {
        /// The id that `start_frame` returned.
        frame: FrameId,
    },
    /// A level frame has finished, and every enemy that it spawned is gone.
    #[non_exhaustive]
    FrameCleared {
        /// The id that `start_frame` returned.
        frame: FrameId,
    },
    /// A script printed or logged a line. It also goes to the `log` crate.
    #[non_exhaustive]
    Log {
        /// The entity whose code logged, if any.
        entity: Option<EntityId>,
        /// How much it matters. `print` is `Info`.
        level: LogLevel,
        /// The line.
        message: String,
    },
    /// A script failed. It also goes to the `log` crate.
    Fault(Box<Fault>),
    /// Every entity is gone, with no last event, since a save or a snapshot has replaced them. A
    /// `Spawned` follows for each that exists now.
    #[non_exhaustive]
    Reset {},
    /// Only from a replica: the public data of a component or service has come, changed or gone.
    #[non_exhaustive]
    DataChanged {
        /// The component's entity; none for a service.
        entity: Option<EntityId>,
        /// The `namespace:name` of the component or service.
        name: Name,
    },
    /// A native bullet has begun to touch a player. It is gone now, unless it pierces.
    #[non_exhaustive]
    PlayerHit {
        /// The game's own id for the player.
        player: u64,
        /// The bullet.
        bullet: BulletId,
        /// What it is.
        kind: Arc<BulletInfo>,
        /// The point of its path, or of a laser's middle line, that was nearest.
        position: Vec2,
        /// The entity that fired it, which may be gone by now.
        owner: Option<EntityId>,
    },
    /// A native bullet has come within a player's graze radius, and has not hit yet.
    #[non_exhaustive]
    Grazed {
        /// The game's own id for the player.
        player: u64,
        /// The bullet.
        bullet: BulletId,
        /// What it is.
        kind: Arc<BulletInfo>,
        /// The point of its path, or of a laser's middle line, that was nearest.
        position: Vec2,
        /// The entity that fired it, which may be gone by now.
        owner: Option<EntityId>,
    },
    /// A player's shot has begun to touch an enemy. The events of the hit come next.
    #[non_exhaustive]
    EnemyHit {
        /// The enemy.
        entity: EntityId,
        /// The shot. It is gone now, unless it pierces.
        bullet: BulletId,
        /// What it is.
        kind: Arc<BulletInfo>,
        /// The point of its path, or of a laser's middle line, that was nearest.
        position: Vec2,
        /// The source of its volley.
        source: u64,
        /// The health that it took, as in a [`HitOutcome`](crate::HitOutcome). It is 0 against a shield.
        dealt: f32,
    },
    /// One cancel has removed some native bullets.
    #[non_exhaustive]
    BulletsCancelled {
        /// The entity whose script cancelled them. None if the game did.
        entity: Option<EntityId>,
        /// Where each was, oldest first.
        positions: Vec<Vec2>,
    },
    /// A stage has ended, other than by `stop_stage` or `clear`.
    #[non_exhaustive]
    StageEnded {
        /// The id that `start_stage` returned.
        stage: StageId,
        /// Its file.
        path: Name,
        /// False if a fault has ended it.
        completed: bool,
    },
    /// The game has changed a setting.
    #[non_exhaustive]
    SettingChanged {
        /// Which.
        name: Name,
        /// Its new value; null if it has been removed.
        value: Json,
    },
}

impl Event {
    /// The entity that the event is about, or whose code caused it.
    pub fn entity(&self) -> Option<EntityId> {
        match self {
            Self::Spawned { entity, .. }
            | Self::PhaseStarted { entity, .. }
            | Self::PhaseEnded { entity, .. }
            | Self::Died { entity, .. }
            | Self::EnemyHit { entity, .. }
            | Self::Despawned { entity, .. } => Some(*entity),
            Self::Action { entity, .. }
            | Self::Log { entity, .. }
            | Self::BulletsCancelled { entity, .. }
            | Self::DataChanged { entity, .. } => *entity,
            Self::Fault(fault) => fault.entity,
            Self::Reset {}
            | Self::PlayerHit { .. }
            | Self::Grazed { .. }
            | Self::Reloaded { .. }
            | Self::SettingChanged { .. }
            | Self::StageEnded { .. }
            | Self::FrameFinished { .. }
            | Self::FrameCleared { .. } => None,
        }
    }
}

/// What a script asks of the game. Each variant is named after the Lua function that makes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Action {
    /// Fire one bullet. Spreads and circles arrive as one of these per bullet.
    #[non_exhaustive]
    SpawnBullet {
        /// Where it starts.
        position: Vec2,
        /// In pixels per second.
        velocity: Vec2,
        /// Whatever the script attached; null if nothing.
        data: Json,
    },
    /// Spawn an enemy of a kind that has no script or pattern, and so is the game's own.
    #[non_exhaustive]
    SpawnEnemy {
        /// The kind's name.
        kind: Name,
        /// Where it starts.
        position: Vec2,
        /// The params from the script or level; null if none.
        params: Json,
        /// The `data` from the level or kind; null if none.
        data: Json,
        /// The health from the level or kind, if either gave one.
        health: Option<f32>,
    },
    /// Drop a power-up.
    #[non_exhaustive]
    SpawnPowerup {
        /// Where.
        position: Vec2,
        /// Which, such as `bomb`.
        kind: Name,
    },
    /// Show an explosion.
    #[non_exhaustive]
    SpawnExplosion {
        /// Where.
        position: Vec2,
        /// Which, such as `large`.
        size: Name,
    },
    /// Play a sound.
    #[non_exhaustive]
    PlaySound {
        /// Which.
        sound: Name,
    },
    /// Shake the screen.
    #[non_exhaustive]
    ShakeScreen {
        /// How hard, on the game's own scale.
        intensity: f32,
        /// In seconds.
        duration: f32,
    },
    /// Change an entity's sprite.
    #[non_exhaustive]
    SetSprite {
        /// Whose.
        target: EntityId,
        /// The new sprite.
        name: Name,
    },
    /// Change an entity's animation.
    #[non_exhaustive]
    SetAnimation {
        /// Whose.
        target: EntityId,
        /// The new animation.
        name: Name,
    },
    /// Flash an entity's sprite.
    #[non_exhaustive]
    FlashSprite {
        /// Whose.
        target: EntityId,
        /// In seconds.
        duration: f32,
    },
    /// Add to the score.
    #[non_exhaustive]
    AddScore {
        /// How many; may be negative.
        points: i64,
        /// The source of the hit that earned them, if a hit did.
        source: Option<u64>,
    },
    /// Show an entity's health in the boss bar, in place of any other's.
    #[non_exhaustive]
    SetBossHealthBar {
        /// Whose.
        target: EntityId,
    },
    /// Hide the boss bar.
    #[non_exhaustive]
    HideBossHealthBar {},
    /// An action that the game declared on the builder.
    #[non_exhaustive]
    Custom {
        /// The declared name.
        name: Name,
        /// An object with the arguments under their declared names.
        args: Json,
    },
}

/// Why a phase ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PhaseEnd {
    /// Its `health` ran out, or health fell to its `until_health`. For a spell card, this is a capture.
    Health,
    /// Its `timeout` passed.
    Timeout,
    /// Its function returned.
    #[default]
    Returned,
    /// The script called `go_to_phase`, or a reload removed the phase.
    Jump,
}

impl PhaseEnd {
    /// The word that `on_exit` gets.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Health => "health",
            Self::Timeout => "timeout",
            Self::Returned => "returned",
            Self::Jump => "jump",
        }
    }
}

impl fmt::Display for PhaseEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Names one run of a level frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FrameId(pub(crate) u64);

impl fmt::Display for FrameId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "frame {}", self.0)
    }
}

/// Names one run of a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StageId(pub(crate) u64);

impl fmt::Display for StageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stage {}", self.0)
    }
}

/// How much a logged line matters, most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LogLevel {
    /// Something is broken.
    Error,
    /// Something looks wrong.
    Warning,
    /// Ordinary output.
    Info,
    /// For whoever debugs the script.
    Debug,
    /// Finer than `Debug`.
    Detail,
    /// Finer than `Detail`.
    Spam,
}

impl From<LogLevel> for log::Level {
    fn from(level: LogLevel) -> Self {
        match level {
            LogLevel::Error => Self::Error,
            LogLevel::Warning => Self::Warn,
            LogLevel::Info => Self::Info,
            LogLevel::Debug => Self::Debug,
            LogLevel::Detail | LogLevel::Spam => Self::Trace,
        }
    }
}

impl fmt::Display for LogLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Info => "info",
            Self::Debug => "debug",
            Self::Detail => "detail",
            Self::Spam => "spam",
        })
    }
}
