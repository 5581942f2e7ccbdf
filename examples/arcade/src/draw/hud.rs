//! Score, grazes, bombs, boss bar, banners, captions and faults.

use macroquad::prelude::{WHITE, draw_rectangle};
use script_host::glam::{Vec2, vec2};

use super::pen::{Pen, text, tint};
use super::things;
use crate::game::{Game, Pilot};
use crate::model::{FIELD, Progress};
use crate::notices::Notices;

const KEYS: &str = "Arrows move  Space fire  X bomb  Shift slow  R rewind  P pause  Tab autopilot  F5 save  F9 load";
/// The characters that fit on a line of small text.
const COLUMNS: usize = 104;
const MOST_PIPS: usize = 20;

pub fn draw(game: &Game) {
    draw_rectangle(0.0, 0.0, FIELD.x, 44.0, tint(0x02040c, 0.6));
    text(&format!("{:07}", game.run.score), [14.0, 23.0], 32, 0.0, WHITE);
    text(&format!("GRAZE {}", game.run.grazes), [14.0, 37.0], 16, 0.0, tint(0xcfe3f5, 1.0));
    for life in 0..game.run.lives.min(6) {
        things::hull(&Pen::new(vec2(776.0 - life as f32 * 25.0, 15.0), Vec2::X, 0.55));
    }
    text(&format!("BOMBS {}", game.run.bombs), [786.0, 37.0], 16, 1.0, tint(0x4fd8ff, 1.0));
    let level = game.stage().name().to_uppercase();
    if boss_bar(game).is_none() {
        text(&level, [400.0, 27.0], 16, 0.5, tint(0xcfe3f5, 1.0));
    }
    if game.pilot == Pilot::Auto {
        text("AUTOPILOT", [786.0, 60.0], 16, 1.0, tint(0xffd23f, 0.9));
    }
    match game.run.progress {
        _ if game.paused => text("PAUSED", [400.0, 310.0], 48, 0.5, WHITE),
        _ if game.is_rewinding => text("<< REWIND", [400.0, 90.0], 32, 0.5, WHITE),
        _ if game.pilot == Pilot::Attract => banner("REEF RUNNER", "Press Enter to play"),
        Progress::Ready => banner(&level, &format!("Stage {}", game.run.stage + 1)),
        Progress::Cleared if game.run.clock > 1.5 => banner("STAGE CLEAR", &level),
        Progress::Won => banner("THE SEA IS SAFE", "Press Enter to play again"),
        Progress::Lost => banner("GAME OVER", "Press Enter to play again"),
        Progress::Fighting | Progress::Cleared => {}
    }
    text(KEYS, [400.0, 593.0], 16, 0.5, tint(0xcfe3f5, 0.5));
    lines(&game.notices);
    faults(&game.notices);
}

fn boss_bar(game: &Game) -> Option<()> {
    let (left, width) = (170.0, 460.0);
    let boss = game.boss?;
    let (state, info) = (game.host.state(boss)?, game.host.info(boss)?);
    let colour = if info.animation.as_deref() == Some("shielded") { 0x4fd8ff } else { 0xff4d7d };
    let filled = width * state.health / state.max_health;
    draw_rectangle(left, 23.0, width, 10.0, tint(0xffffff, 0.15));
    draw_rectangle(left, 23.0, filled, 10.0, tint(colour, 1.0));
    draw_rectangle(left, 23.0, filled, 3.0, tint(0xffffff, 0.35));
    text(&info.kind.replace('_', " ").to_uppercase(), [left, 17.0], 16, 0.0, WHITE);
    if let Some(phase) = game.host.phase(boss) {
        let title = phase.data["title"].as_str();
        if title.is_some() {
            // A card's health is the whole bar, so a pip stands for each phase still to come.
            for pip in 0..(phase.count - phase.index - 1).min(MOST_PIPS) {
                draw_rectangle(left + pip as f32 * 14.0, 47.0, 10.0, 6.0, tint(colour, 1.0));
            }
        }
        if let Some(bonus) = phase.data["bonus"].as_i64() {
            text(&format!("BONUS {bonus}"), [left + width, 57.0], 16, 1.0, tint(0xffe66d, 0.8));
        }
        let mut label = title.unwrap_or(&phase.name).to_uppercase();
        if let Some(timeout) = phase.timeout {
            let seconds = (timeout - phase.elapsed).max(0.0);
            label += &format!(" {seconds:4.1}s");
            draw_rectangle(left, 36.0, width * seconds / timeout, 2.0, tint(0xffe66d, 1.0));
        }
        text(&label, [left + width, 17.0], 16, 1.0, tint(0xffe66d, 1.0));
    }
    Some(())
}

fn banner(title: &str, subtitle: &str) {
    draw_rectangle(0.0, 150.0, FIELD.x, 112.0, tint(0x02040c, 0.55));
    text(title, [400.0, 208.0], 64, 0.5, tint(0xffd23f, 1.0));
    text(subtitle, [400.0, 244.0], 32, 0.5, WHITE);
}

fn lines(notices: &Notices) {
    let mut y = 566.0;
    for line in notices.lines.iter().rev() {
        let opacity = (line.seconds_left * 3.0).min(1.0);
        for row in wrap(&line.text).iter().rev() {
            let width = row.chars().count() as f32 * 7.0 + 16.0;
            draw_rectangle(400.0 - width / 2.0, y - 14.0, width, 20.0, tint(0, 0.7 * opacity));
            text(row, [400.0, y], 16, 0.5, tint(line.colour, opacity));
            y -= 20.0;
        }
    }
}

fn faults(notices: &Notices) {
    let Some((newest, _)) = notices.faults.last() else { return };
    let rows = wrap(&newest.to_string());
    let height = 52.0 + rows.len() as f32 * 16.0;
    draw_rectangle(20.0, 70.0, 760.0, height, tint(0x3a0812, 0.92));
    draw_rectangle(20.0, 70.0, 4.0, height, tint(0xff4d5e, 1.0));
    let title = match notices.faults.len() - 1 {
        0 => "SCRIPT FAULT".to_owned(),
        others => format!("SCRIPT FAULT (and {others} more)"),
    };
    text(&title, [36.0, 89.0], 16, 0.0, tint(0xff8a8a, 1.0));
    for (index, row) in rows.iter().enumerate() {
        text(row, [36.0, 108.0 + index as f32 * 16.0], 16, 0.0, WHITE);
    }
    text("Save a fix and the fight goes on.", [36.0, 60.0 + height], 16, 0.0, tint(0xffc9c9, 0.7));
}

/// At most six rows. The terminal has the whole of each error.
fn wrap(message: &str) -> Vec<String> {
    let mut rows: Vec<String> = Vec::new();
    for word in message.split_whitespace() {
        match rows.last_mut() {
            Some(row) if row.len() + word.len() < COLUMNS => *row += &format!(" {word}"),
            _ => rows.push(word.to_owned()),
        }
    }
    rows.truncate(6);
    rows
}
