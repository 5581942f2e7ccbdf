//! A shoot-'em-up whose enemies are run by script-host. This file is the window's loop.

mod autopilot;
mod combat;
mod draw;
mod effects;
mod events;
mod game;
mod model;
mod notices;
mod options;
mod quicksave;
mod rewind;
mod stage;

use std::process::ExitCode;

use macroquad::prelude::{Conf, KeyCode, get_frame_time, is_key_down, is_key_pressed, next_frame};
use script_host::glam::vec2;

use game::{Game, Pilot, STEP};
use model::{Controls, FIELD};
use options::Options;

/// After a stall longer than this, the game does not try to catch up.
const LONGEST_FRAME: f32 = 0.25;

fn main() -> ExitCode {
    let start = || -> Result<_, Box<dyn std::error::Error>> {
        let options = Options::parse(std::env::args().skip(1))?;
        Ok((Game::new(&options)?, options))
    };
    match start() {
        Ok((game, options)) => {
            let window = Conf {
                window_title: "Reef Runner".into(),
                window_width: FIELD.x as i32,
                window_height: FIELD.y as i32,
                sample_count: 4,
                ..Conf::default()
            };
            macroquad::Window::from_config(window, play(game, options));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("arcade: {}", script_host::text::one_line(error));
            ExitCode::FAILURE
        }
    }
}

async fn play(mut game: Game, options: Options) {
    let atlas = draw::Atlas::new();
    let mut lag = 0.0;
    // A press waits here for a step, since a fast frame may run none.
    let mut bomb = false;
    while !is_key_pressed(KeyCode::Escape) {
        run_commands(&mut game, &options);
        let elapsed = get_frame_time().min(LONGEST_FRAME);
        if game.paused {
            game.host.reload_changed();
            events::apply(&mut game);
        } else {
            lag += elapsed;
            bomb |= is_key_pressed(KeyCode::X);
        }
        while lag >= STEP {
            lag -= STEP;
            if game.is_rewinding {
                rewind::step_back(&mut game);
                continue;
            }
            rewind::remember(&mut game);
            let keys = held_keys(std::mem::take(&mut bomb));
            game.step(if game.pilot == Pilot::Human { keys } else { autopilot::fly(&game) });
        }
        game.notices.age(elapsed, &game.host);
        draw::frame(&game, &atlas, if game.is_rewinding { 0.0 } else { lag });
        next_frame().await;
    }
}

fn run_commands(game: &mut Game, options: &Options) {
    if is_key_pressed(KeyCode::Enter) && (game.pilot == Pilot::Attract || game.run.is_over()) {
        game.pilot = Pilot::Human;
        game.restart();
    }
    if is_key_pressed(KeyCode::Tab) {
        game.pilot = if game.pilot == Pilot::Auto { Pilot::Human } else { Pilot::Auto };
    }
    game.paused ^= is_key_pressed(KeyCode::P);
    game.is_rewinding = is_key_down(KeyCode::R);
    if is_key_pressed(KeyCode::F5) {
        let result = quicksave::save(game, &options.save_file);
        game.notices.report("Quick-save", result);
    }
    if is_key_pressed(KeyCode::F9) {
        let result = quicksave::load(game, &options.save_file);
        game.notices.report("Quick-load", result);
    }
}

fn held_keys(bomb: bool) -> Controls {
    use KeyCode::{A, D, Down, Left, LeftShift, Right, S, Space, Up, W, Z};
    let held = |keys: [KeyCode; 2]| f32::from(keys.into_iter().any(is_key_down));
    let heading = vec2(held([Right, D]) - held([Left, A]), held([Down, S]) - held([Up, W]));
    let throttle = if is_key_down(LeftShift) { 0.45 } else { 1.0 };
    Controls { steer: heading.normalize_or_zero() * throttle, fire: held([Space, Z]) > 0.0, bomb }
}
