//! The command in a project that has functions of its own.

use std::cell::Cell;
use std::process::ExitCode;
use std::rc::Rc;

use script_host::{Query, ScriptHost, Signature, cli};

use crate::cli_test::{folder, run};
use crate::support::{assert_contains, write_files};

const PROJECT: (&str, &str) = (
    "script-host.json",
    r#"{
    "actions": { "mark": { "params": [{ "name": "id", "type": "any" }] } },
    "queries": { "tide": { "answer": null }, "count": { "params": [{ "name": "from", "type": "integer" }], "answer": 0 }, "wind": {} },
    "stand_ins": "tools/v1.0.lua",
    "settings": { "mode": 1 },
    "bounds": [0, 0, 240, 480],
    "positions": { "enemy": [120, 50], "player": [120, 400] }
}"#,
);
const STAND_INS: (&str, &str) = (
    "tools/v1.0.lua",
    "local calls = 0 return { count = function(from) calls = calls + 1 return from + calls end }",
);
const BOSS: (&str, &str) = (
    "boss.lua",
    "phase('a', function(e) while true do mark({ count(e.y), tide() == nil, (get_player_pos()) }) wait(0.1) end end)",
);

#[test]
fn every_subcommand_knows_the_games_functions() {
    let test = "assert_eq(count(1), 2) mark(1)
        local world = new_world()
        world:spawn('boss.lua')
        world:answer('count', 8)
        assert(not pcall(world.answer, world, 'cuont', 8) and not pcall(world.set_setting, world, 'mdoe', 1))
        world:run(0.15)
        assert_eq(world:events('mark')[1].id_, { 51, true, 120 })
        assert_eq(world:events('mark')[2].id_[1], 8)";
    let root = folder(&[PROJECT, STAND_INS, BOSS, ("test_boss.lua", test)]);
    let checks = "--check-rollback 3 --check-saves 2 --exact --replicate --record a.replay";
    let trace = run(root.path(), &format!("run boss.lua --ticks 9 --json {checks}"), 0);
    assert_contains(trace, r#"{"tick":6,"event":"mark","id":1,"id_":[51,true,120.0]}"#);
    assert_contains(run(root.path(), "replay a.replay", 0), "all 9 ticks match");
    assert_contains(run(root.path(), "test", 0), "1 passed");
    assert_contains(run(root.path(), "check", 0), "0 errors, 0 warnings");
    assert_contains(run(root.path(), "defs", 0), "function count(from) end");
    run(root.path(), "render boss.lua --ticks 9 --width 240 -o a.png", 0);
    assert_eq!(
        tiny_skia::Pixmap::load_png(root.path().join("a.png")).unwrap().height(),
        480 + 44 + 12
    );
}

#[test]
fn mistakes_around_the_project_file_name_their_place() {
    for (file, args, status, cause) in [
        (("boss.lua", "\nwind()"), "", 1, "boss.lua:2: wind: the query has no stand-in"),
        (
            (STAND_INS.0, "return { count = function()\nerror('oops') end }"),
            "",
            1,
            "count: tools/v1.0.lua:2: oops",
        ),
        (
            (STAND_INS.0, "return { count = function() while true do end end }"),
            "",
            1,
            "count: tools/v1.0.lua:1: exceeded",
        ),
        (
            (STAND_INS.0, "return { cuont = print }"),
            "",
            1,
            "no query \"cuont\"; did you mean \"count\"?",
        ),
        (
            (STAND_INS.0, "function count() end"),
            "",
            1,
            "tools/v1.0.lua: it must return a table of functions",
        ),
        ((STAND_INS.0, "\nreturn {"), "", 1, "tools/v1.0.lua:2: "),
        (
            (PROJECT.0, "{\n\"stand_ins\": \"gone.lua\" }"),
            "",
            1,
            "script-host.json:2: stand_ins: there is no file",
        ),
        (BOSS, "--set mdoe=2", 0, "no setting \"mdoe\"; did you mean \"mode\"?"),
        (BOSS, "--without-mod m", 0, "scripts/mods has no mod \"m\""),
    ] {
        let root = folder(&[PROJECT, STAND_INS, BOSS, file]);
        assert_contains(run(root.path(), &format!("run boss.lua --ticks 1 {args}"), status), cause);
    }
    let root = folder(&[("script-host.json.txt", "{}")]);
    assert_contains(run(root.path(), "defs", 0), "script-host.json.txt is ignored");
}

#[test]
fn a_mod_can_be_left_out_of_a_run_a_check_and_a_test() {
    let root = folder(&[
        (PROJECT.0, r#"{ "mods": { "folder": "extra" } }"#),
        ("a.lua", ""),
        ("extra/m/manifest.json", r#"{ "patches": { "a.lua": "file(p.lua)" } }"#),
        ("extra/m/p.lua", "error('modded')"),
        ("test_a.lua", "new_world({ without_mods = { 'm' } }):spawn('a.lua')"),
    ]);
    for command in ["run a.lua --ticks 1", "check"] {
        assert_contains(run(root.path(), command, 1), "extra/m/p.lua:1");
        run(root.path(), &format!("{command} --without-mod m"), 0);
    }
    run(root.path(), "test", 0);
}

#[test]
fn a_game_runs_the_command_with_its_own_builder_and_answers() {
    let root = folder(&[]);
    write_files(root.path(), &[("a.lua", "function on_spawn() assert(depth() == DEEP) end")]);
    let builder = ScriptHost::builder().asset_dir(root.path()).query(Signature::new("depth"));
    let builder = builder.on_new_vm(|lua| lua.globals().set("DEEP", 200));
    let asked = Rc::new(Cell::new(0));
    let counter = Rc::clone(&asked);
    let answers = move |_: &Query| Ok((counter.update(|count| count + 1), 200.into()).1);
    assert_eq!(
        cli::run_with_queries(builder.clone(), answers, ["game", "check"]),
        ExitCode::SUCCESS
    );
    assert_eq!(asked.get(), 1);
    assert_eq!(cli::run(builder.clone(), ["game", "check"]), ExitCode::FAILURE);
    assert_eq!(cli::run(builder, ["game", "chekc"]), ExitCode::from(2));
}
