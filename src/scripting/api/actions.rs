//! Effects that the game carries out.

use glam::Vec2;

use crate::scripting::bind::{Rest, Target, declare, quota};
use crate::scripting::runtime::Cx;
use crate::scripting::stdlib;
use crate::vm::{Outcome, Raise, Returned};
use crate::world::{Life, Request};
use crate::{Action, Event, LogLevel, Name};

declare! {
    pub(super) static FUNCTIONS;

    /// Drops a power-up, such as `"bomb"`.
    @step
    fn spawn_powerup(cx, x: f32, y: f32, r#type: Name) {
        act(cx, Action::SpawnPowerup { position: Vec2::new(x, y), kind: r#type })
    }

    /// Shows an explosion of a size that the game knows, such as `"large"`.
    @step
    fn spawn_explosion(cx, x: f32, y: f32, size: Name) {
        act(cx, Action::SpawnExplosion { position: Vec2::new(x, y), size })
    }

    /// Plays a sound.
    @step
    fn play_sound(cx, id: Name) {
        act(cx, Action::PlaySound { sound: id })
    }

    /// Shakes the screen for `duration` seconds.
    @step
    fn shake_screen(cx, intensity: f32, duration: f32) {
        act(cx, Action::ShakeScreen { intensity, duration })
    }

    /// Changes an entity's sprite.
    @step
    fn set_sprite(cx, entity: Target, name: Name) {
        let slot = act_on(cx, entity, Action::SetSprite { target: entity.0, name: name.clone() })?;
        if cx.rt.config.is_server {
            cx.rt.world.entities.info_mut(slot).sprite = Some(name);
        }
        Ok(Returned::NOTHING)
    }

    /// Changes an entity's animation.
    @step
    fn set_animation(cx, entity: Target, name: Name) {
        let slot = act_on(cx, entity, Action::SetAnimation { target: entity.0, name: name.clone() })?;
        if cx.rt.config.is_server {
            cx.rt.world.entities.info_mut(slot).animation = Some(name);
        }
        Ok(Returned::NOTHING)
    }

    /// Flashes an entity's sprite for `duration` seconds.
    @step
    fn flash_sprite(cx, entity: Target, duration: f32) {
        act_on(cx, entity, Action::FlashSprite { target: entity.0, duration })?;
        Ok(Returned::NOTHING)
    }

    /// Adds to the score, rounded to a whole number. Points earned during a hit carry its source.
    @step
    fn add_score(cx, points: f64) {
        let source = cx.rt.world.hit_source;
        act(cx, Action::AddScore { points: points.round() as i64, source })
    }

    /// Shows an entity's health in the boss bar.
    @step
    fn set_boss_health_bar(cx, entity: Target) {
        act_on(cx, entity, Action::SetBossHealthBar { target: entity.0 })?;
        cx.rt.world.show_boss_bar(Some(entity.0));
        Ok(Returned::NOTHING)
    }

    /// Hides the boss bar.
    @step
    fn hide_boss_health_bar(cx) {
        act(cx, Action::HideBossHealthBar {}).inspect(|_| cx.rt.world.show_boss_bar(None))
    }

    /// Logs its arguments as one line, with tabs between them.
    @step
    fn print(cx, values: Rest) {
        let mut line = String::new();
        for position in 0..values.0.len() {
            cx.scope(|cx| {
                let text = stdlib::to_string(cx, cx.nth(values.0, position))?;
                let len = cx.bytes(text).map_or(0, <[u8]>::len);
                quota::spend_on_events(cx, 0, len + 1)?;
                line += if position > 0 { "\t" } else { "" };
                line += &String::from_utf8_lossy(cx.bytes(text).unwrap_or_default());
                Ok::<_, Raise>(())
            })?;
        }
        log(cx, LogLevel::Info, line)?;
        Ok(Returned::NOTHING)
    }
}

fn act(cx: &mut Cx<'_>, action: Action) -> Outcome {
    quota::spend_on_events(cx, 1, 0)?;
    cx.rt.world.act(action);
    Ok(Returned::NOTHING)
}

/// Acts on an entity and gives its slot. For a pending entity, the action waits for its spawn.
fn act_on(cx: &mut Cx<'_>, target: Target, action: Action) -> Result<usize, Raise> {
    let slot = target.slot(cx)?;
    quota::spend_on_events(cx, 1, 0)?;
    let world = &mut cx.rt.world;
    match world.entities[slot].life() {
        Life::Pending => world.requests.push_back(Request::Act(target.0, action)),
        _ => world.act(action),
    }
    Ok(slot)
}

/// Logs a line whose bytes have been paid for.
pub(crate) fn log(cx: &mut Cx<'_>, level: LogLevel, message: String) -> Result<(), Raise> {
    quota::spend_on_events(cx, 1, 0)?;
    let entity = cx.rt.world.emitter();
    cx.rt.world.outbox.report(Event::Log { entity, level, message });
    Ok(())
}
