//! Chooses the next step.

use std::sync::LazyLock;

use script_host::{EntityId, PatternKind, ScriptHost};

use super::Step;
use super::call::{Call, Deed};
use super::setup::{Cast, FILES, STAGE, Setup};
use crate::seeded::dice::Dice;

const EDITABLE: [&str; 9] = [
    STAGE,
    STAGE,
    "scripts/enemies/carrier.json",
    "scripts/deeds.lua",
    "scripts/enemies/drone.lua",
    "scripts/enemies/drone.json",
    "scripts/enemies/boss.lua",
    "scripts/mods/m/armour.lua",
    "scripts/mods/m/census.lua",
];
const BREAKAGES: [&str; 3] = ["}", "error('broken')", "while true do end"];

/// The names of the functions in `deeds.lua`.
static DEEDS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let lines = FILES["scripts/deeds.lua"].lines();
    lines
        .filter_map(|line| Some(line.strip_prefix("function deeds.")?.split_once('(')?.0))
        .collect()
});

pub fn step(dice: &mut Dice, setup: &Setup, host: &ScriptHost) -> Step {
    match dice.below(100) {
        0..3 => Step::Save,
        3..6 => Step::Load,
        6..12 => Step::ForkTwin,
        12..26 => Step::SendDelta,
        26..29 => Step::SendSnapshot,
        29..32 => Step::Resume,
        _ => Step::Call(call(dice, setup.cast, host)),
    }
}

fn call(dice: &mut Dice, cast: Cast, host: &ScriptHost) -> Call {
    let (id, at) = (entity(dice, host), [dice.below(800) as f32, dice.below(600) as f32]);
    let name = if dice.one_in(6) { "fire" } else { dice.pick(&DEEDS) };
    let deed = Deed(name, entity(dice, host));
    // A host with few entities spawns more often.
    let roll = if host.len() < 3 && dice.one_in(2) { 0 } else { dice.below(112) };
    match roll {
        0..10 => {
            let kind = dice.pick(cast.kinds());
            let group = dice.pick(&[None, Some("pack"), Some("world"), Some("world")]);
            Call::Spawn { kind, group: group.filter(|_| !kind.contains(':') && kind != "fish"), at }
        }
        10..12 => Call::SpawnPattern(dice.pick(PatternKind::ALL), at),
        12..14 => Call::StartFrame(at),
        14..17 => Call::Shoot(id, at),
        17 => Call::Bomb(at),
        18..44 => Call::Tick(dice.pick(&[1.0 / 60.0, 1.0 / 60.0, 0.1, 0.1, 0.25, 1.5, 0.0])),
        44..50 => Call::Hit(id, dice.pick(&[0.0, 10.0, 40.0, 500.0])),
        50 => Call::Kill(id),
        51 => Call::Despawn(id),
        52 => Call::SetPosition(id, at),
        53 => Call::SetVelocity(id, at),
        54 => Call::SetRotation(id, at[0]),
        55..57 => Call::SetHealth(id, dice.pick(&[0.0, 20.0, 1e6, f32::NAN])),
        57 => Call::SetTag(id, dice.below(9) as u64),
        58..60 => Call::SetPlayers(dice.below(3) as u64, at),
        60 => Call::SetBounds(at),
        61..67 => Call::Send(id, deed),
        67..81 => Call::Script(id, deed),
        81..86 => Call::Function(id, deed),
        86..94 => {
            let mut ids = host.states().map(|(id, _)| id);
            Call::Resume(ids.find(|&other| other >= id && host.is_suspended(other)).unwrap_or(id))
        }
        94..97 => Call::Edit(dice.pick(&EDITABLE), 1 + dice.below(2000)),
        97..99 => Call::Break(dice.pick(&EDITABLE), dice.pick(&BREAKAGES)),
        99 => Call::Clear,
        100..103 => Call::Scroll(at.map(|axis| axis / 3.0 - 100.0)),
        103..105 => Call::SetSetting(dice.below(3)),
        105..109 => Call::StartStage,
        109 => Call::StopStage,
        _ => Call::Edit(STAGE, 1 + dice.below(2000)),
    }
}

/// A live entity, or now and then any id.
fn entity(dice: &mut Dice, host: &ScriptHost) -> EntityId {
    let live = host.states().nth(dice.below(host.len().max(1))).filter(|_| !dice.one_in(16));
    live.map_or_else(|| EntityId::from_bits(dice.below(20) as u64), |(id, _)| id)
}
