#![doc = include_str!("../README.md")]
#![deny(clippy::unwrap_used, clippy::panic, clippy::todo)]

mod assets;
mod bullets;
mod components;
mod copies;
mod entities;
mod host;
mod kept;
mod map;
mod messages;
mod plugin;
mod space;
mod transforms;

pub use assets::ScriptFile;
pub use bullets::{DrawnBullet, ScriptBullets};
pub use components::{
    Enemy, EnemyHealth, EnemyInfo, EnemyPhase, EnemySprite, EnemyState, EnemyVelocity, ScriptPlayer,
};
pub use host::{Answers, Host, Scripts};
pub use map::EntityMap;
pub use messages::{HitEnemy, ScriptMessage, SpawnEnemy, StartLevel, StartStage};
pub use plugin::{ScriptHostPlugin, ScriptSystems, WriteBackSystems};
pub use script_host;
pub use space::ScriptSpace;
pub use transforms::WriteBack;
