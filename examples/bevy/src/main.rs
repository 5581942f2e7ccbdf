//! A boss fight in a window: `cargo run -p bevy-boss [KIND] [--watch]`. The arrow keys move, and the ship fires by itself.
//!
//! Bevy's renderer asks for Rust 1.97.1. With 1.95, add `--ignore-rust-version` after `run`.

mod draw;
mod ship;

use bevy::prelude::*;
use bevy_script_host::script_host::{ScriptHost, Spawn};
use bevy_script_host::{EnemyPhase, ScriptHostPlugin, ScriptSpace, SpawnEnemy};

const SCREEN: Vec2 = Vec2::new(800.0, 600.0);

fn main() -> AppExit {
    let (flags, words): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|word| word.starts_with("--"));
    let boss = Spawn::kind(words.first().map_or("medusa", String::as_str)).at([620.0, 300.0]);

    let assets = AssetPlugin {
        // The folder that holds `scripts`.
        file_path: concat!(env!("CARGO_MANIFEST_DIR"), "/../..").into(),
        watch_for_changes_override: Some(flags.iter().any(|flag| flag == "--watch")),
        ..default()
    };
    let window = Window { resolution: SCREEN.as_uvec2().into(), resizable: false, ..default() };
    let builder = ScriptHost::builder().bounds([0.0, 0.0], SCREEN.to_array()).native_bullets(true);
    let scripts = ScriptHostPlugin::<()>::fixed()
        .with_assets(builder)
        .with_transforms(ScriptSpace::centred(SCREEN));

    App::new()
        .add_plugins(
            DefaultPlugins
                .set(assets)
                .set(WindowPlugin { primary_window: Some(window), ..default() }),
        )
        .add_plugins((scripts, ship::plugin, draw::plugin))
        .insert_resource(Time::<Fixed>::from_hz(60.0))
        .add_systems(Startup, move |mut spawns: MessageWriter<SpawnEnemy>| {
            _ = spawns.write(SpawnEnemy::new(boss.clone()))
        })
        .add_systems(Update, show_phase)
        .run()
}

fn show_phase(phases: Query<&EnemyPhase, Changed<EnemyPhase>>, mut window: Single<&mut Window>) {
    for EnemyPhase { name, index, count, .. } in &phases {
        window.title = format!("{name} ({} of {count})", index + 1);
    }
}
