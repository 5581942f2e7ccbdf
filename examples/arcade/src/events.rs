//! Turns the host's events into changes to the game.

use script_host::glam::vec2;
use script_host::{Action, EntityId, Event, Selector};

use crate::game::Game;
use crate::model::{Body, Enemy, Powerup, Progress};
use crate::{combat, effects};

const HIT_POINTS: i64 = 5;
const GRAZE_POINTS: i64 = 20;
/// For an enemy whose data has no `radius`. The host would let shots pass through it.
const DEFAULT_RADIUS: f32 = 12.0;

pub fn apply(game: &mut Game) {
    for event in game.host.drain_events() {
        match event {
            Event::Spawned { entity, info, .. } => {
                game.enemies.insert(entity, game.world.spawn((Enemy::new(entity, &info),)));
                if info.data["radius"].is_null() {
                    game.host.set_radius(entity, DEFAULT_RADIUS).ok();
                }
                if info.boss_bar {
                    game.boss = Some(entity);
                }
            }
            Event::Died { entity, state, .. } => {
                effects::explode(game, state.position, 22.0);
                // Pattern enemies have no script to award points, so every kill has a bounty.
                game.run.score += (state.max_health * 10.0) as i64;
                remove(game, entity);
            }
            Event::Despawned { entity, .. } => remove(game, entity),
            // Several bullets can hit in one step, and only the first costs a life.
            Event::PlayerHit { .. } if game.run.can_be_hurt() => combat::lose_life(game),
            Event::Grazed { position, .. } => {
                game.run.grazes += 1;
                game.run.score += GRAZE_POINTS;
                effects::sparks(game, position, 3, 220.0, 0xffffff);
            }
            Event::EnemyHit { dealt, position, .. } => {
                let (points, colour) =
                    if dealt == 0.0 { (0, 0x7fc8ff) } else { (HIT_POINTS, 0xffe9a8) };
                game.run.score += points;
                effects::sparks(game, position, 2, 150.0, colour);
            }
            Event::BulletsCancelled { positions, .. } => {
                positions.into_iter().for_each(|at| effects::sparks(game, at, 1, 40.0, 0xfff3c4));
            }
            Event::Action { action, .. } => act(game, action),
            Event::FrameCleared { .. } if game.stage().ends_with_its_frame() => end_stage(game),
            Event::StageEnded { .. } => end_stage(game),
            Event::Reset { .. } => game.forget_entities(),
            Event::Reloaded { path, .. } => game.notices.reloaded(&path),
            Event::Fault(fault) => game.notices.fault(*fault),
            Event::Log { message, .. } => game.notices.info(message),
            _ => {}
        }
    }
}

fn end_stage(game: &mut Game) {
    if game.run.progress == Progress::Fighting {
        game.host.cancel_bullets(&Selector::all().force());
        game.run.enter(Progress::Cleared);
    }
}

fn act(game: &mut Game, action: Action) {
    match action {
        Action::SpawnPowerup { position, kind, .. } => {
            let body = Body { position, velocity: vec2(-90.0, 0.0) };
            game.world.spawn((Powerup { kind, body },));
        }
        Action::SpawnExplosion { position, size, .. } => {
            effects::explode(game, position, if size == "large" { 170.0 } else { 48.0 });
        }
        Action::SpawnEnemy { kind, .. } => game.notices.error(format!("No enemy is named {kind}")),
        Action::PlaySound { sound, .. } => game.notices.caption(&sound),
        Action::ShakeScreen { intensity, duration, .. } => game.screen.shake(intensity, duration),
        Action::SetSprite { target, name, .. } => edit(game, target, |enemy| enemy.sprite = name),
        Action::SetAnimation { target, name, .. } => {
            edit(game, target, |enemy| enemy.animation = Some(name));
        }
        Action::FlashSprite { target, duration, .. } => {
            edit(game, target, |enemy| enemy.flash = duration);
        }
        Action::AddScore { points, .. } => {
            game.run.score = game.run.score.saturating_add(points);
            effects::label(game, vec2(70.0, 85.0), format!("{points:+}"));
        }
        Action::SetBossHealthBar { target, .. } => game.boss = Some(target),
        Action::HideBossHealthBar { .. } => game.boss = None,
        _ => {}
    }
}

fn edit(game: &mut Game, id: EntityId, change: impl FnOnce(&mut Enemy)) {
    if let Some(&own) = game.enemies.get(&id)
        && let Ok(enemy) = game.world.query_one_mut::<&mut Enemy>(own)
    {
        change(enemy);
    }
}

fn remove(game: &mut Game, id: EntityId) {
    if let Some(own) = game.enemies.remove(&id) {
        game.world.despawn(own).ok();
    }
    game.boss.take_if(|boss| *boss == id);
}
