//! The `test` and `init` subcommands, run as processes.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::support::assert_contains;

/// Runs the command in `dir`, checks its status, and gives all that it printed.
pub fn run(dir: &Path, args: &str, status: i32) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_script-host"));
    let output = command.current_dir(dir).args(args.split_whitespace()).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{args}: {text}");
    text
}

pub fn folder(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    crate::support::write_files(root.path(), files);
    root
}

fn run_test(source: &str, status: i32) -> String {
    let root = folder(&[
        ("test_a.lua", source),
        ("bad.lua", "function update()\n error('boom') end"),
        ("phased.lua", "phase('one', function() end) function roar() game:play_sound('a') end"),
    ]);
    run(root.path(), "test --max-instructions 1000000", status)
}

#[test]
fn our_scripts_pass_their_lua_tests() {
    let out = run(Path::new(env!("CARGO_MANIFEST_DIR")), "test scripts/tests", 0);
    for file in ["crab", "mods", "swarm", "warden"] {
        assert_contains(&out, &format!("test scripts/tests/test_{file}.lua::"));
    }
}

#[test]
fn a_bullet_is_picked_by_each_of_its_fields() {
    let beam = "function update() end function on_spawn()
        game.bullets.fire(game.bullets.kind { sprite = 'a', color = 'red', length = 90, tag = 'b' })
    end";
    let test = "local world = new_world() world:spawn('beam.lua')
        local beam = world:bullets({ colour = 'red', length = 90 })[1]
        assert(beam) assert_eq(world:bullets(beam), { beam })
        assert_eq(world:bullets { colour = 'blue' }, {})";
    run(folder(&[("beam.lua", beam), ("test_a.lua", test)]).path(), "test", 0);
}

#[test]
fn a_failure_shows_its_place_and_cause() {
    for (source, cause) in [
        ("assert(false, 'nope')", "nope"),
        ("assert_eq({ 1 }, { 1, a = 2 })", "expected: { 1, a = 2 }"),
        ("assert_near(0 / 0, 1)", "too far apart"),
        ("local = 1", "expected"),
        ("while true do pcall(function() while true do end end) end", "ran too long"),
        ("new_world():tick(1e9)", "ran too long"),
        ("dofile('../outside.lua')", "outside the asset root"),
        ("flash_sprite({}, 'long')", "`duration`"),
        ("new_world():spawn('bad.lua', { helth = 1 })", "unknown field `helth`"),
        ("new_world():bullets { sprit = 'x' }", "unknown field `sprit`; did you mean \"sprite\"?"),
        ("new_world():bullets { 'x' }", "unknown field `1`; the fields are bullet, id,"),
        ("new_world().tick()", "with a colon"),
        ("new_world():run_until(function() end, 1)", "still false after 1 s"),
        ("new_world():expect_fault('boom', function() end)", "no fault contained"),
        ("local w = new_world() w:spawn('bad.lua') w:tick()", "bad.lua:2: boom"),
    ] {
        let out = run_test(&format!("\u{feff}print('hello')\r\n{source}"), 1);
        assert_contains(&out, "test_a.lua:2: ");
        assert_contains(&out, cause);
    }
}

#[test]
fn a_fault_fails_the_test_unless_it_is_expected() {
    let start = "local w = new_world() w:spawn('bad.lua')";
    assert_contains(run_test(&format!("{start} pcall(w.tick, w)"), 1), "boom");
    run_test(&format!("{start} w:expect_fault('other', function() w:tick() end)"), 1);
    run_test(
        &format!("{start} assert(w:expect_fault('boom', function() w:tick() end).line == 2)"),
        0,
    );
}

#[test]
fn mocks_replace_the_api_and_tables_pass_as_entities() {
    let source = "
        function play_sound(name) heard = name end
        dofile('phased.lua')
        roar()
        assert_eq(heard, 'a')
        local entity = { max_health = 10 }
        game:set_health(entity, 50)
        set_sprite(entity, 'red')
        assert_eq(entity.health, 10)
        assert_eq({ get_player_pos() }, { 100, 300 })
        assert(not io and not os)";
    assert_contains(run_test(source, 0), "test test_a.lua ... ok");
    run_test("test('phases', function() dofile('phased.lua') roar() end)", 0);
}

#[test]
fn declared_tests_start_afresh_and_can_be_filtered() {
    let source = "test('one', function() left = true print('hello') error('no') end)
        test('two', function() assert(not left) end)";
    let root = folder(&[("a_test.lua", source), ("helper.lua", "error('not a test')")]);
    let out = run(root.path(), "test", 1);
    assert_contains(&out, "---- a_test.lua::one ----\nhello\na_test.lua:1: no");
    assert_contains(&out, "test result: FAILED. 1 passed; 1 failed");
    assert_contains(run(root.path(), "test --filter two", 0), "1 filtered out");
}

#[test]
fn finding_no_tests_is_a_failure() {
    let root = folder(&[]);
    assert_contains(run(root.path(), "test", 1), "test_*.lua");
    assert_contains(run(root.path(), "test gone.lua", 1), "gone.lua: there is no such file");
}

#[test]
fn init_keeps_what_exists_and_its_tests_pass() {
    let root = folder(&[(".luarc.json", "mine")]);
    assert_contains(run(root.path(), "init .", 0), ".luarc.json, which exists");
    assert_eq!(fs::read_to_string(root.path().join(".luarc.json")).unwrap(), "mine");
    assert_contains(run(root.path(), "test", 0), "3 passed");
}

#[test]
fn the_commands_that_init_prints_succeed() {
    let root = folder(&[]);
    let (mut dir, mut ran) = (root.path().to_owned(), Vec::new());
    let printed = run(&dir, "init game", 0);
    for line in printed.lines().filter_map(|line| line.strip_prefix("  ")) {
        match line.split_once(' ').unwrap() {
            ("cd", folder) => dir.push(folder),
            ("script-host", args) => {
                run(&dir, args, 0);
                ran.extend(args.split(' ').next());
            }
            _ => panic!("{line:?} is no command"),
        }
    }
    assert_eq!(ran, ["run", "render", "test", "check"]);
    assert!(fs::read(dir.join("boss.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn an_events_data_reaches_a_test_exactly() {
    let script = "function on_spawn()
        local deep = {}
        for _ = 1, 119 do deep = { deep } end
        for n = 1, 200 do spawn_bullet(0.1, 0, 1, 0, 1, { ratio = n / 997 * 1.1, deep = deep }) end
    end";
    let test = "local world = new_world()
        world:spawn('gun.lua')
        local shots = world:events('spawn_bullet')
        for n = 1, 200 do assert_eq({ shots[n].x, shots[n].data.ratio }, { 0.1, n / 997 * 1.1 }) end";
    let root = folder(&[("gun.lua", script), ("test_gun.lua", test)]);
    assert_contains(run(root.path(), "test", 0), "1 passed");
}

#[test]
fn a_failed_assertion_shows_enough_digits_to_differ() {
    for (assertion, actual, expected) in [
        ("assert_eq(0.1 + 0.2, 0.3)", "0.30000000000000004", "0.3"),
        ("assert_eq({ 2.0, 1 / 3 }, { 1 / 0 })", "{ 2.0, 0.3333333333333333 }", "{ inf }"),
        ("assert_near(1, 1 + 2 ^ -52, 0)", "1", "1.0000000000000002, within 0"),
    ] {
        let sides = format!("\n    actual: {actual}\n  expected: {expected}\n");
        assert_contains(run_test(assertion, 1), &sides);
    }
}

#[test]
fn test_and_check_skip_what_an_archive_leaves_behind() {
    let root = folder(&[("a_test.lua", "assert(true)"), ("._a_test.lua", "\0\x05")]);
    let litter = ["__MACOSX/b_test.lua", "scripts/mods/__MACOSX/m/manifest.json"];
    crate::support::write_files(root.path(), &litter.map(|path| (path, "\0\x05")));
    assert_contains(run(root.path(), "test", 0), "1 passed; 0 failed");
    assert_eq!(run(root.path(), "check", 0), "checked 1 file: 0 errors, 0 warnings\n");
}

#[test]
fn a_test_can_call_the_methods_of_game_that_are_no_globals() {
    assert_contains(run_test("assert_eq(game:get_setting('difficulty', 2), 2)", 0), "1 passed");
}

#[test]
fn a_world_has_sources_plain_bullets_player_hits_and_moving_players() {
    let gunner = "function on_spawn(e) spawn_bullet(e.x, e.y, -1, 0, 600, { colour = 'red' }) end
        function on_hit(e, _, source) e.attacker = source end";
    let test = "local world = new_world()
        local gunner = world:spawn('gunner.lua')
        world:hit(gunner, 1, 4)
        assert_eq(gunner.attacker, 4)
        world:set_players({ { x = 100, y = 300, vx = 60 } })
        world:run(0.5)
        local bullet = world:bullets({ id = gunner, data = { colour = 'red' } })[1]
        assert_near(bullet.x, 400, 0.1)
        assert_eq({ bullet.angle, bullet.speed, world:player_hits() }, { 180, 600, 0 })
        world:run(0.5)
        assert_near(world:players()[1].x, 160, 0.1)
        assert_eq({ world:bullets(), world:player_hits() }, { {}, 1 })
        world:set_players(world:players())
        world:hit(gunner, 100, 2)
        assert_eq(world:events('died')[1].source, 2)";
    run(folder(&[("gunner.lua", gunner), ("test_a.lua", test)]).path(), "test", 0);
}

#[test]
fn a_world_refuses_extra_arguments_at_their_line() {
    for (call, cause) in [
        ("new_world():tick(1, 2)", "tick: takes 1 argument, got 2"),
        ("new_world():hit(1, 2, 3, 4)", "hit: takes 3 arguments, got 4"),
        ("new_world():bomb(nil, 5)", "bomb: takes 0 arguments, got 2"),
        ("new_world({}, 1)", "new_world: takes 1 argument, got 2"),
    ] {
        assert_contains(
            run_test(&format!("new_world():tick(1, nil)\n{call}"), 1),
            &format!("test_a.lua:2: {cause}"),
        );
    }
}
