//! What a script can ask about the world.

use glam::{DVec2, Vec2};

use crate::scripting::bind::{declare, handle, point};
use crate::types::player;
use crate::vm::Value;

/// Where scripts aim when there is no player: the middle of an 800 by 600 screen.
const NO_PLAYER: Vec2 = Vec2::new(400.0, 300.0);

declare! {
    pub(super) static FUNCTIONS;

    /// The position of the first living player, or 400, 300 when there is none.
    fn get_player_pos(cx) -> "number x; number y" {
        let first = cx.rt.world.players.iter().find(|player| player.alive);
        let position = first.map_or(NO_PLAYER, |player| player.position);
        cx.give((position.x, position.y))
    }

    /// How many players are alive.
    fn get_player_count(cx) -> "integer" {
        cx.give(cx.rt.world.players.iter().filter(|player| player.alive).count())
    }

    /// Whether the game has a living player with this id.
    fn is_player_alive(cx, id: i64) -> "boolean" {
        cx.give(cx.rt.world.players.iter().any(|player| player.alive && player.id == id as u64))
    }

    /// The living players, in the game's order.
    fn get_players(cx) -> "Player[]" {
        let list = cx.new_table();
        let mark = cx.mark();
        for player in cx.rt.world.players.iter().filter(|player| player.alive) {
            cx.stack.append(list, handle::player(&cx.stack, player.id));
            cx.stack.cut(mark);
        }
        cx.give(list)
    }

    /// The living player nearest to a point, or nil when there is none. Ties go to the lower id.
    fn get_nearest_player(cx, x: f32, y: f32) -> "integer? id; number x; number y" {
        match player::nearest(&cx.rt.world.players, Vec2::new(x, y)) {
            Some(player) => cx.give((player.id, player.position.x, player.position.y)),
            None => cx.give(Value::Nil),
        }
    }

    /// Simulated seconds since the latest level frame began, or else since the host did.
    fn get_frame_time(cx) -> "number" {
        cx.give(cx.rt.world.clock.now - cx.rt.world.clock.frame_start)
    }

    /// The vector of length 1 in the same direction. Zero gives 0, 0.
    fn normalize(cx, x: f64, y: f64) -> "number x; number y" {
        match point::unit(DVec2::new(x, y)) {
            Some(unit) => cx.give((unit.x, unit.y)),
            None => cx.give((0i64, 0i64)),
        }
    }
}
