//! The player's ship.

use bevy::prelude::*;
use bevy_script_host::script_host::serde_json::json;
use bevy_script_host::script_host::{BulletKind, Player, Volley};
use bevy_script_host::{Host, ScriptPlayer, ScriptSpace, ScriptSystems, Scripts, WriteBack};

use crate::SCREEN;

/// In pixels a second.
const SPEED: f32 = 260.0;
const SHOT_SPEED: f32 = 900.0;
const TICKS_PER_SHOT: u64 = 5;

pub fn plugin(app: &mut App) {
    let fire = fire.run_if(resource_exists::<Host>);
    app.add_systems(Startup, spawn)
        .add_systems(FixedUpdate, (steer, fire).chain().before(ScriptSystems));
}

fn spawn(mut commands: Commands) {
    // With `WriteBack`, scripts see it wherever its `Transform` is.
    commands.spawn((
        ScriptPlayer(Player::new(0, [0.0, 0.0])),
        WriteBack,
        Transform::from_xyz(-300.0, 0.0, 3.0),
    ));
}

fn steer(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut ship: Single<&mut Transform, With<ScriptPlayer>>,
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let way = Vec2::new(
        axis(KeyCode::ArrowLeft, KeyCode::ArrowRight),
        axis(KeyCode::ArrowDown, KeyCode::ArrowUp),
    );
    let moved = ship.translation.xy() + way.normalize_or_zero() * SPEED * time.delta_secs();
    ship.translation = moved.clamp(-SCREEN / 2.0, SCREEN / 2.0).extend(ship.translation.z);
}

fn fire(
    mut scripts: Scripts,
    space: Res<ScriptSpace>,
    ship: Single<&Transform, With<ScriptPlayer>>,
    mut needle: Local<Option<BulletKind>>,
) -> Result {
    scripts.with(|host| {
        let needle = match &mut *needle {
            Some(needle) => needle,
            None => needle.insert(host.bullet_kind(
                json!({ "colour": "#5dffb0", "radius": 3, "team": "player", "damage": 5 }),
            )?),
        };
        if host.ticks().is_multiple_of(TICKS_PER_SHOT) {
            host.fire(
                needle,
                Volley::at(space.point_to_script(ship.translation.xy()))
                    .angle(0.0)
                    .speed(SHOT_SPEED),
            )?;
        }
        Ok(())
    })
}
