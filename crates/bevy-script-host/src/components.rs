//! What the plugin keeps on each enemy's entity, and what the game keeps on each player's.

use bevy_ecs::prelude::*;
use bevy_math::Vec2;
use bevy_reflect::Reflect;
use script_host::{EntityId, Info, Phase, Player, State};

use crate::entities::note_removal;

/// Marks the Bevy entity of one of the host's. Despawning it despawns the host's too.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[component(on_remove = note_removal)]
#[reflect(opaque, Component, Clone, Debug, PartialEq)]
pub struct Enemy(pub EntityId);

/// An enemy's position, velocity, rotation and health as of the latest tick, in the scripts' units.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(opaque, Component, Clone, Debug, PartialEq)]
pub struct EnemyState(pub State);

/// What an enemy is: its kind, params and data, and its sprite, phase and tag as of the latest tick.
#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(opaque, Component, Clone, Debug, PartialEq)]
pub struct EnemyInfo(pub Info);

/// A player, as scripts see it. The game keeps it up to date, or adds [`WriteBack`](crate::WriteBack).
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(opaque, Component, Clone, Debug, PartialEq)]
pub struct ScriptPlayer(pub Player);

/// An enemy's health. To change it, write a [`HitEnemy`](crate::HitEnemy).
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EnemyHealth {
    /// From 0 to `max`.
    pub current: f32,
    /// The health that it spawned with, or else that of its phase.
    pub max: f32,
}

impl EnemyHealth {
    pub(crate) fn of(state: &State) -> Self {
        Self { current: state.health, max: state.max_health }
    }
}

/// The velocity that an enemy's script or pattern has chosen, in Bevy's units a second.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(Component, Clone, Debug, PartialEq)]
pub struct EnemyVelocity(pub Vec2);

/// How an enemy should look. It changes only when one of its fields does.
#[derive(Component, Reflect, Clone, Debug, PartialEq, Eq)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EnemySprite {
    /// The last name given to `set_sprite`, or else the `sprite` in its data, or else its kind.
    pub name: String,
    /// The last name given to `set_animation`.
    pub animation: Option<String>,
}

impl EnemySprite {
    pub(crate) fn of(info: &Info) -> Self {
        let name = info.sprite.as_deref().or_else(|| info.data["sprite"].as_str());
        Self {
            name: name.unwrap_or(&info.kind).into(),
            animation: info.animation.as_deref().map(String::from),
        }
    }
}

/// The phase that a boss is in. An enemy that is in none lacks this component.
///
/// [`ScriptHost::phase`](script_host::ScriptHost::phase) has its clock and its `data`.
#[derive(Component, Reflect, Clone, Debug, PartialEq, Eq)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EnemyPhase {
    /// Its name.
    pub name: String,
    /// Its place among the script's phases, counted from 0.
    pub index: usize,
    /// How many phases the script has.
    pub count: usize,
}

impl EnemyPhase {
    pub(crate) fn of(phase: Phase) -> Self {
        Self { name: phase.name.to_string(), index: phase.index, count: phase.count }
    }
}
