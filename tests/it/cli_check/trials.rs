//! Trials reach every phase, and try a minion as its parent spawns it.

use super::expect;

#[test]
fn every_phase_is_played_with_what_those_before_have_left() {
    let boss = "local function idle() wait(999) end
        phase('intro', function(e) wait(12) e.plan = {} end)
        phase('half', { until_health = 0.5 }, idle)
        phase('card', { health = 9, on_exit = function(e, _, why) e.plan.why = why end }, idle)
        phase('timed', { timeout = 99 }, function(e) wait(4) error('after ' .. e.plan.why) end)
        phase('loop', function() wait(1) go_to_phase('loop') end)
        phase('hidden', function() wait(2) spawn_bulet() end)";
    let problems = [("a.lua:5: error", "after health"), ("a.lua:7: error", "(in phase hidden)")];
    expect(&[("a.lua", boss)], ".", 1, &problems);
}

#[test]
fn a_stages_boss_plays_its_phases_with_the_stages_params() {
    let boss = "phase('a', { health = 5 }, function() wait(99) end)\nphase('b', function(_, p) assert(not p.hard, 'hard') end)";
    let files = [
        (
            "a.stage.lua",
            "function stage() game:wait_for_clear(spawn_enemy('boss', 0, 0, { hard = true })) end",
        ),
        ("scripts/enemies/boss.json", r#"{ "script": "boss.lua" }"#),
        ("boss.lua", boss),
    ];
    expect(&files, ".", 1, &[("boss.lua:2: error", "hard")]);
}

const KIND: (&str, &str) = ("scripts/enemies/guard.json", r#"{ "script": "guard.lua" }"#);
const GUARD: (&str, &str) =
    ("guard.lua", "function update(e, _, params) e.x = get_entity(params.boss).x + params.gap end");
const BOSS: (&str, &str) = (
    "boss.lua",
    "phase('a', { timeout = 60 }, function() wait(99) end)
    phase('b', function(e) spawn_enemy('guard', 0, 0, { boss = e.id, gap = 9 }) wait(99) end)",
);

#[test]
fn a_minion_is_tried_with_the_params_that_its_parent_gives() {
    for path in [".", "guard.lua", KIND.0] {
        expect(&[KIND, GUARD, BOSS], path, 0, &[]);
        let faulty = format!("{}\nfunction on_death() error('own') end", GUARD.1);
        expect(&[KIND, (GUARD.0, &faulty), BOSS], path, 1, &[("guard.lua:2: error", "own")]);
    }
}

#[test]
fn a_minion_fails_if_nothing_gives_it_params_or_something_gives_it_none() {
    let level = ("a.wgf.json", r#"{ "enemies": [{ "type": "guard" }] }"#);
    let careless = ("b.lua", "function on_spawn() spawn_enemy('guard', 0, 0) end");
    for others in [&[][..], &[BOSS, level], &[BOSS, careless]] {
        expect(&[&[KIND, GUARD], others].concat(), ".", 1, &[("guard.lua:1: error", "get_entity")]);
    }
}

#[test]
fn a_minion_whose_spawn_no_trial_reaches_gets_a_warning() {
    let boss = (
        "boss.lua",
        "function on_message(e) spawn_enemy('guard', math.max(1, 2), 0, { boss = e.id }) end",
    );
    expect(
        &[KIND, GUARD, boss],
        ".",
        0,
        &[("guard.lua:1: warning", "though boss.lua may spawn it")],
    );
}

#[test]
fn a_fault_that_comes_of_cutting_a_phase_short_is_a_warning() {
    let boss = "phase('a', { timeout = 20 }, function(e) wait(8) e.plan = {} wait(99) end)\nphase('b', function(e) e.plan.step = 1 end)";
    expect(&[("a.lua", boss)], ".", 0, &[("a.lua:2: warning", "only when phases are cut to 5 s")]);
}

#[test]
fn a_fault_in_a_phase_that_only_a_jump_reaches_is_a_warning() {
    let boss = "phase('a', function() wait(999) end)\nphase('b', function(e) e.order.step = 1 end)";
    expect(&[("a.lua", boss)], ".", 0, &[("a.lua:2: warning", "forced its way")]);
}

#[test]
fn an_unknown_function_in_a_late_phase_may_be_the_games_unless_a_project_file_says() {
    let boss = (
        "a.lua",
        "phase('a', { health = 1 }, function() wait(99) end)\nphase('b', function() drop_loot() end)",
    );
    expect(&[boss], ".", 0, &[("a.lua:2: warning", "declare it in a project file")]);
    expect(&[boss, ("script-host.json", "{}")], ".", 1, &[("a.lua:2: error", "drop_loot")]);
}
