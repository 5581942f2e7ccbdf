//! Going back in time: a checkpoint of the host, and a copy of the game's own state, for each step.

use std::collections::VecDeque;

use script_host::{Checkpoint, EntityId};

use crate::game::Game;
use crate::model::{Enemy, Powerup, Run};

/// Ten seconds.
const MOST_STEPS: usize = 600;

pub type History = VecDeque<Moment>;

pub struct Moment {
    /// This has the bullets too.
    host: Checkpoint,
    run: Run,
    boss: Option<EntityId>,
    enemies: Vec<Enemy>,
    powerups: Vec<Powerup>,
}

/// Call it before each step.
pub fn remember(game: &mut Game) {
    let Ok(host) = game.host.checkpoint() else { return };
    let enemies = game.world.query_mut::<&Enemy>().into_iter().cloned().collect();
    let powerups = game.powerups();
    if game.history.len() == MOST_STEPS {
        game.history.pop_front();
    }
    game.history.push_back(Moment {
        host,
        run: game.run.clone(),
        boss: game.boss,
        enemies,
        powerups,
    });
}

/// Undoes one step, if any is remembered.
pub fn step_back(game: &mut Game) {
    let Some(Moment { host, run, boss, enemies, powerups }) = game.history.pop_back() else {
        return;
    };
    // No rollback crosses a reload, which would undo the edit.
    if game.host.rollback(&host).is_err() {
        return game.history.clear();
    }
    // A rollback sends no event, so the game puts its own entities back.
    game.forget_entities();
    (game.run, game.boss) = (run, boss);
    game.enemies.extend(enemies.into_iter().map(|enemy| (enemy.id, game.world.spawn((enemy,)))));
    game.world.spawn_batch(powerups.into_iter().map(|powerup| (powerup,)));
}
