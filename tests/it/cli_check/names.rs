//! Names that nobody defines, in code that no trial runs.

use super::expect;

const PROJECT: (&str, &str) = (
    "script-host.json",
    r#"{ "actions": { "glow": {} }, "game_kinds": ["rock"], "settings": { "mode": null } }"#,
);
const DRONE: (&str, &str) = ("scripts/enemies/drone.json", r#"{ "pattern": "Straight" }"#);

/// Expects these problems in the second line of a function that is never called.
#[track_caller]
fn expect_in_line(others: &[(&str, &str)], line: &str, problems: &[(&str, &str)]) {
    let source = format!("function later(e)\n{line}\nend");
    let status = problems.iter().any(|(level, _)| *level == "error").into();
    let places = Vec::from_iter(problems.iter().map(|(level, _)| format!("a.lua:2: {level}")));
    let problems =
        Vec::from_iter(places.iter().zip(problems).map(|(place, (_, cause))| (&**place, *cause)));
    expect(&[others, &[DRONE, ("a.lua", &source)]].concat(), "a.lua", status, &problems);
}

#[test]
fn a_global_that_nobody_defines_is_an_error_if_it_must_be_a_mistake() {
    expect_in_line(
        &[],
        "spawn_bulet(1)",
        &[("error", "`spawn_bulet` is never defined; did you mean \"spawn_bullet\"?")],
    );
    expect_in_line(&[], "get_setting('a')", &[("error", "write `game:get_setting`")]);
    expect_in_line(&[], "spawn_item()", &[("warning", "`spawn_item`")]);
    expect_in_line(&[], "summon()", &[("warning", "`summon` is never defined")]);
    expect_in_line(&[PROJECT], "summon()", &[("error", "`summon` is never defined")]);
    expect_in_line(&[PROJECT], "if summon then summon() end", &[("warning", "`summon`")]);
    expect_in_line(&[PROJECT], "e.vx = SPEED", &[("warning", "`SPEED`")]);
    expect_in_line(
        &[PROJECT, ("test_a.lua", "function summon() end")],
        "summon()",
        &[("error", "`summon`")],
    );
    expect_in_line(
        &[PROJECT, ("lib.lua", "_G['sum' .. 'mon'] = print")],
        "summon()",
        &[("warning", "`summon`")],
    );
}

#[test]
fn a_global_may_come_from_lua_the_game_a_mod_or_any_script() {
    let others = [
        PROJECT,
        ("lib.lua", "function helper() end _G.other = 1"),
        ("scripts/mods/m/manifest.json", "{}"),
    ];
    expect_in_line(&others, "glow(math, radiant, m, helper(), other, later, OWN) OWN = 1", &[]);
}

#[test]
fn a_method_of_game_must_exist() {
    expect_in_line(&[], "game:wait_for_claer(e)", &[("error", "did you mean \"wait_for_clear\"?")]);
    expect_in_line(
        &[PROJECT],
        "game:glow() game.bullets.fire() if game.newer then game:newer() end",
        &[],
    );
    expect_in_line(&[PROJECT], "local game = e game:anything()", &[]);
}

#[test]
fn a_kind_must_be_defined_or_the_games() {
    expect_in_line(&[], "spawn_enemy('dron', 0, 0)", &[("warning", "did you mean \"drone\"?")]);
    expect_in_line(&[], "spawn_enemy('comet', 0, 0)", &[]);
    expect_in_line(
        &[PROJECT],
        "game:spawn_formation(\"rok\", 0, 0)",
        &[("error", "did you mean \"rock\"?")],
    );
    expect_in_line(&[PROJECT], "spawn_enemy('rock', 0, 0) spawn_enemy('dro' .. 'ne', 0, 0)", &[]);

    expect_in_line(
        &[PROJECT],
        "e:spawn_enemy('a') local function spawn_formation() end spawn_formation('b')",
        &[],
    );

    let built = ("a.lua", "function on_spawn()\nspawn_enemy('dr' .. 'on', 0, 0) end");
    let level =
        ("a.wgf.json", "{ \"enemies\": [\n{ \"type\": \"comet\" }, { \"type\": \"rock\" }] }");
    expect(
        &[PROJECT, DRONE, built, level],
        ".",
        1,
        &[("a.lua:2: error", "\"drone\"?"), ("a.wgf.json:2: error", "game_kinds")],
    );
}

#[test]
fn a_near_miss_of_damage_scale_is_an_error_unless_the_script_reads_it() {
    for field in ["damage_scael", "damageScale"] {
        expect_in_line(
            &[],
            &format!("e.{field} = 0"),
            &[("error", "did you mean \"damage_scale\"?")],
        );
    }
    expect_in_line(&[], "e.damage_multiplier = 1", &[("warning", "damage_scale")]);
    expect_in_line(&[], "e.damage_scaled = 1 e.damage_scale = e.damage_scaled", &[]);
}

#[test]
fn a_setting_must_be_in_the_project_file_if_there_is_one() {
    expect_in_line(&[], "game:get_setting('mdoe')", &[]);
    expect_in_line(
        &[PROJECT],
        "game:get_setting('mode') game:get_setting('mdoe')",
        &[("warning", "did you mean \"mode\"?")],
    );
    let level =
        ("a.wgf.json", r#"{ "enemies": [{ "type": "rock", "if_setting": { "mdoe": 1 } }] }"#);
    expect(&[PROJECT, level], ".", 0, &[("a.wgf.json:1: warning", "did you mean \"mode\"?")]);
}

#[test]
fn a_callback_in_a_required_file_is_reported_unless_it_is_passed_on() {
    let files = [
        (
            "a.lua",
            "require('b') local base = on_hit function on_hit(...) base(...) end on_message = require('c').f",
        ),
        ("b.lua", "require('c') function on_hit() end"),
        (
            "c.lua",
            "function on_message() end\nfunction on_death(e) e.damage_scal = 1 end return { f = on_message }",
        ),
    ];
    expect(
        &files,
        ".",
        1,
        &[("c.lua:2: error", "damage_scale"), ("c.lua:2: warning", "`on_death` is never called")],
    );
}

#[test]
fn a_patch_must_wrap_what_its_target_has() {
    let patch = "local a = on_hit function on_hit() end\nlocal b = mid_boss function mid_boss() end\nlocal c = last function last() end";
    let files = [
        ("a.stage.lua", "function midboss() end local function last() end function stage() end"),
        ("scripts/mods/m/manifest.json", r#"{ "patches": { "a.stage.lua": "file(p.lua)" } }"#),
        ("scripts/mods/m/p.lua", patch),
    ];
    let problems = [
        ("scripts/mods/m/p.lua:2: warning", "did you mean \"midboss\"?"),
        ("scripts/mods/m/p.lua:3: warning", "no global `last`"),
    ];
    expect(&files, ".", 0, &problems);
}

#[test]
fn a_kind_in_the_project_file_is_tried_and_must_not_hide_a_file() {
    let project = (
        "script-host.json",
        r#"{ "kinds": {
"drone": { "script": "a.lua", "script_params": { "n": 1 } } } }"#,
    );
    let files =
        [project, DRONE, ("a.lua", "function on_spawn(_, params) error('got ' .. params.n) end")];
    expect(
        &files,
        ".",
        1,
        &[
            ("a.lua:1: error", "got 1"),
            ("script-host.json:2: warning", "hides scripts/enemies/drone.json"),
        ],
    );
}
