//! Generated stages that ask nothing of the world play the same, however often they catch up.

use script_host::{Json, MemoryAssets};

use super::scripts::{KINDS, PATH, kill_all};
use super::*;
use crate::seeded::dice::Dice;
use crate::seeded::{self, count};

const STEPS: [&str; 14] = [
    "wait(0.25)",
    "wait(0.6)",
    "wait(0.1)",
    "wait(0)",
    "wait_ticks(1)",
    "print(#)",
    "print(#, math.random(99))",
    "foe = spawn_enemy('fairy', math.random(99), 0)",
    "print(#, game:wait_for_clear({ foe }, 0.4))",
    "game:spawn_formation('fairy', 0, 0, { type = 'line', count = 2 })",
    "spawn_enemy('the_games_own', 0, 0)",
    "pcall(game.start_frame, game, 'missing.json')",
    "if task then task:cancel() end",
    "if task then task:join() end",
];

fn block(dice: &mut Dice, depth: usize, lines: &mut Vec<String>) {
    for _ in 0..2 + dice.below(4) {
        let [open, close] = match dice.below(if depth < 3 { 10 } else { 1 }) {
            7 => ["for _ = 1, 3 do", "end"],
            8 => ["task = fork(function() local foe, task", "end)"],
            9 => ["pcall(function()", "end)"],
            _ => {
                lines.push(dice.pick(&STEPS).replace('#', &lines.len().to_string()));
                continue;
            }
        };
        lines.push(open.into());
        block(dice, depth + 1, lines);
        lines.push(close.into());
    }
}

/// Each line with its tick. Before each tick in `edits`, the file gains a comment and is reloaded.
fn play(source: &str, edits: &[u32]) -> Vec<(u32, String)> {
    let files = MemoryAssets::from_iter(KINDS).with(PATH, source);
    let mut host = ScriptHost::builder().assets(files.clone()).build().unwrap();
    host.start_stage(PATH, Json::NULL).unwrap();
    let mut all = Vec::new();
    for tick in 0..24 {
        if edits.contains(&tick) {
            files.insert(PATH, "-- A note.\n".repeat(tick as usize + 1) + source);
            host.reload(PATH).unwrap();
        }
        (tick % 3 == 2).then(|| kill_all(&mut host));
        host.tick(DT);
        all.extend(lines(&mut host).into_iter().map(|line| (tick, line)));
    }
    all
}

#[test]
fn play_the_same_after_reloads() {
    seeded::run("stages::generated::play_the_same_after_reloads", 40, &["ended"], |seed| {
        let mut dice = Dice::from_seed(seed);
        let mut lines = vec!["function stage() local foe, task".to_owned()];
        block(&mut dice, 0, &mut lines);
        let source = lines.join("\n") + "\nwait(1)\nend";
        let expected = play(&source, &[]);
        expected.iter().filter(|(_, line)| line == "ended true").for_each(|_| count("ended"));
        println!("{source}");
        for edits in [Vec::from_iter(0..24), vec![dice.below(12) as u32]] {
            let shown = play(&source, &edits);
            for at in 0..shown.len().max(expected.len()) {
                assert_eq!(shown.get(at), expected.get(at), "with edits at {edits:?}");
            }
        }
    });
}
