//! Saves whose stages, parts and followers are forged.

use script_host::serde_json::json;
use script_host::{Event, MemoryAssets, Save, ScriptHost};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::forger::format::{Relations, Stage, StepResult};
use super::forger::{Seed, any, forge};
use crate::seeded::dice::Dice;
use crate::seeded::{self, count};

const PATH: &str = "s.stage.lua";
const STAGE: &str = "function stage()
    local rain = fork(function() while true do wait(0.1) print(math.random(9)) end end)
    for _ = 1, 70 do wait(0.001) end
    for _ = 1, 3 do
        local ship = spawn_enemy('ship', 100, 100)
        fork(move_to, ship, 300, 300, 0.4)
        game:wait_for_clear({ ship, game:spawn_formation('fish', 9, 9, { type = 'line', count = 2, delay = 1 }) }, 0.2)
        fork(wait, 0.1):join()
    end
    rain:cancel()
    error('the end')
end";
const FILES: [(&str, &str); 3] = [
    (PATH, STAGE),
    ("scripts/enemies/fish.json", r#"{ "pattern": "Straight", "despawn_outside": true }"#),
    (
        "scripts/enemies/ship.json",
        r#"{ "pattern": "Wave", "follow_bounds": true, "parts": [
            { "type": "fish", "attach": { "x": 5, "rotate": true, "damage_share": 1 } },
            { "type": "fish", "attach": {}, "parts": [{ "type": "fish", "attach": { "angle": 9 } }] }] }"#,
    ),
];
const DT: f32 = 0.1;
const NUMBERS: [u64; 10] = [0, 1, 2, 3, 4, 6, 63, 1 << 40, u64::MAX - 1, u64::MAX];
const TIMES: [f64; 7] = [0.0, 0.05, 3.9, -1.0, 1e300, f64::INFINITY, f64::NAN];
const SIZES: [f32; 6] = [0.0, -1.0, 1e6, f32::MAX, f32::MIN, f32::NAN];

fn new_host(files: &MemoryAssets) -> ScriptHost {
    let builder = ScriptHost::builder().assets(files.clone()).setting("mode", json!([1]));
    let builder = builder.max_instructions(50_000).max_tick_instructions(200_000);
    builder.bounds([0.0, 0.0], [800.0, 600.0]).build().unwrap()
}

/// Changes the first value of a type whose bytes begin with `start`. None if the result does not decode.
fn rewrite<T: Serialize + DeserializeOwned>(
    save: &Save,
    start: &[u8],
    change: impl FnOnce(&mut T),
) -> Option<Save> {
    let bytes = save.to_bytes();
    let body = &bytes[..bytes.len() - size_of::<u64>()];
    let at = body.windows(start.len()).position(|found| found == start).unwrap();
    let (mut value, after) = postcard::take_from_bytes(&body[at..]).unwrap();
    change(&mut value);
    let mut bytes = [&body[..at], &postcard::to_stdvec(&value).unwrap(), after].concat();
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    Save::from_bytes(&bytes).ok()
}

fn forge_stage(stage: &mut Stage, dice: &mut Dice) -> Option<()> {
    let (number, time) = (dice.pick(&NUMBERS), dice.pick(&TIMES));
    let progress = &mut stage.progress;
    match dice.below(16) {
        0 => stage.task = number,
        1 => stage.seed = number,
        2 => stage.path = dice.pick(&["", "../a", "./s.stage.lua", FILES[1].0]).into(),
        3 => stage.params.clear(),
        4 => any(dice, &mut progress.files)?.1.resize(dice.below(30), 7),
        5 => any(dice, &mut progress.tracks)?.0 = number,
        6..9 => {
            let (_, track) = any(dice, &mut progress.tracks)?;
            match dice.below(4) {
                0 => track.has_ended ^= true,
                1 => track.waiting_since = Some(time),
                2 => track.last.as_mut()?.lines.clear(),
                _ => track.last = None,
            }
        }
        _ => {
            let (_, track) = any(dice, &mut progress.tracks)?;
            let (site, calls) = any(dice, &mut track.sites)?;
            let results =
                [StepResult::Entity, StepResult::Frame, StepResult::Task, |_| StepResult::Nothing];
            match dice.below(6) {
                0 => any(dice, &mut site.lines)?.1 = number as u32,
                1 => calls.count = number,
                2 | 3 => calls.results.push((dice.below(3) as u64, dice.pick(&results)(number))),
                4 => *any(dice, &mut calls.due_times)? = (number, time),
                _ => calls.due_times.resize(dice.pick(&[0, 64, 65]), (number, time)),
            }
        }
    }
    Some(())
}

fn forge_relations(relations: &mut Relations, dice: &mut Dice) -> Option<()> {
    let (id, size) = (dice.pick(&NUMBERS), dice.pick(&SIZES));
    let Relations { settings, screen, joints, .. } = relations;
    match dice.below(10) {
        0 => _ = any(dice, settings)?.1.pop(),
        1 => screen.origin = Some([size; 2]).filter(|_| id > 0),
        2 => screen.followers.push(id),
        3 => screen.confined.push((id, true)),
        4 | 5 => any(dice, joints)?.0 = id,
        6 | 7 => any(dice, joints)?.1 = id,
        _ => {
            let (.., joint) = any(dice, joints)?;
            **any(dice, &mut [&mut joint.offset[0], &mut joint.angle, &mut joint.damage_share])? =
                size;
        }
    }
    Some(())
}

fn forge_and_play(dice: &mut Dice, changes: usize) -> Option<()> {
    let files = MemoryAssets::from_iter(FILES);
    let mut host = new_host(&files);
    host.start_stage(PATH, json!({ "marked": true })).unwrap();
    (0..dice.below(12)).for_each(|_| host.tick(DT));
    let save = if dice.one_in(2) { host.save() } else { host.save_exact() }.unwrap();
    let save = match dice.below(4) {
        0 => Seed::of(&save)?.forged(|heap| (0..changes).for_each(|_| _ = forge(heap, dice))),
        1 => rewrite(&save, b"\x01\x04mode", |it| {
            (0..changes).for_each(|_| _ = forge_relations(it, dice))
        })?,
        _ => rewrite(&save, b"\x0bs.stage.lua", |it| {
            (0..changes).for_each(|_| _ = forge_stage(it, dice))
        })?,
    };
    let (mut host, edit_at) = (new_host(&files), dice.below(4));
    if edit_at == 0 {
        files.insert(PATH, format!("\n{STAGE}"));
    }
    host.load(&save).ok()?;
    let mut replica = ScriptHost::builder().build_replica().unwrap();
    replica.apply_snapshot(&host.snapshot()).unwrap();
    for tick in 1..8 {
        if tick == edit_at {
            files.insert(PATH, STAGE.replace("    for", "    print(1)\n    for"));
            _ = host.reload(PATH);
        }
        host.set_bounds([tick as f32, 0.0], [800.0, 600.0]).unwrap();
        let last = host.states().last();
        last.map(|(id, _)| host.hit(id, 1.0, 0).unwrap());
        host.tick(DT);
        replica.apply_delta(&host.take_delta()).unwrap();
    }
    drop(host.save_exact().map(|again| new_host(&files).load(&again)));
    host.clear();
    for event in host.drain_events() {
        assert!(
            !matches!(&event, Event::Fault(it) if it.message.contains("panicked")),
            "{event:?}"
        );
    }
    Some(())
}

#[test]
fn are_refused_or_run_safely() {
    let name = "saves::exact::stage_forgery::are_refused_or_run_safely";
    seeded::run(name, 4, &["played", "refused"], |seed| {
        let mut dice = Dice::from_seed(seed);
        for round in 0..40 {
            println!("round {round}");
            count(forge_and_play(&mut dice, 1 + round % 3).map_or("refused", |()| "played"));
        }
    });
}
