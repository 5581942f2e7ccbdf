//! `script-host check`, run as a process.

mod names;
mod trials;

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::assert_contains;

fn check_in(root: &Path, path: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_script-host"));
    let output = command.current_dir(root).args(["check", path]).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

/// Expects exactly these problems, each as the start of its line and a part of it.
#[track_caller]
fn expect(files: &[(&str, &str)], path: &str, status: i32, problems: &[(&str, &str)]) {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let (code, out) = check_in(root.path(), path);
    assert_eq!((code, out.lines().count()), (status, problems.len() + 1), "{out}");
    for (line, (place, cause)) in out.lines().zip(problems) {
        assert!(line.starts_with(place) && line.contains(cause), "{place} {cause}\n{out}");
    }
}

#[test]
fn our_own_scripts_get_only_the_summary() {
    let (status, out) = check_in(Path::new(env!("CARGO_MANIFEST_DIR")), "scripts");
    assert_eq!((status, out.lines().count()), (0, 1), "{out}");
    assert_contains(out, "0 errors, 0 warnings");
}

#[test]
fn a_bullet_that_loops_for_ever_without_waiting_is_reported_once() {
    let files = [
        ("scripts/bullets/a.json", r#"{"steps": [{"times": "forever", "fire": "b", "wait": 1}]}"#),
        ("scripts/bullets/b.json", r#"{"steps": [{"times": "forever", "turn": 1}, {"wait": 1}]}"#),
    ];
    expect(&files, ".", 1, &[("scripts/bullets/b.json: error", "never waits")]);
}

#[test]
fn a_levels_mistakes_and_those_of_its_scripts_come_once_in_one_pass() {
    let level = r#"{"enemies": [
        {"script": "gone.lua"},
        {"pattern": "Wavy",
         "helth": 3},
        {"script": "b.lua"}, {"script": "b.lua", "health": 2},
        {"script": "c.lua", "spawn_time": 900}, {"script": "d.lua"}]}"#;
    let faulty = "function on_spwan() end\nfunction update() error('u') end\n\
        function on_hit() error('h') end\nfunction on_death() error('d') end";
    let unsaveable = "function on_spawn(e)\nlocal n = 1\ne.later = coroutine.wrap(print)\ne.co = coroutine.create(print)\nend";
    let files =
        [("a.wgf.json", level), ("b.lua", "\nx = = 1"), ("c.lua", faulty), ("d.lua", unsaveable)];
    let problems = [
        ("a.wgf.json:2: error", "gone.lua: no such file"),
        ("a.wgf.json:3: error", "Wavy"),
        ("a.wgf.json:4: error", "\"health\""),
        ("b.lua:2: error", "unexpected symbol"),
        ("c.lua:1: error", "\"on_spawn\""),
        ("c.lua:2: error", "u (in update)"),
        ("c.lua:3: error", "h (in on_hit)"),
        ("c.lua:4: error", "d (in on_death)"),
        ("d.lua:3: error", "later does not survive a save"),
        ("d.lua:4: error", "co does not survive a save"),
    ];
    expect(&files, "a.wgf.json", 1, &problems);
}

#[test]
fn guessed_callbacks_are_errors_but_helpers_are_not() {
    let source = "function Update() end\non_update = function() end\n\
        function on_hits() end\nfunction on_hit() on_hits() end -- function on_spwan()";
    let problems = [("a.lua:1: error", "`Update`"), ("a.lua:2: error", "`on_update`")];
    expect(&[("a.lua", source)], ".", 1, &problems);
}

#[test]
fn warnings_leave_the_status_at_zero() {
    let class = "local C = class()\nfunction C:initialize() self._sv.a = nil end\n\
        function C:create() self._sv.a = 1\nself._sv.b = 2 end\nreturn C";
    let files = [
        ("a.wgf.json", "{}"),
        ("b.wgf.json", "{\"enemies\": [{\"type\": \"carb\"}, {\"type\": \"rock\",\n\"x\": 1}]}"),
        ("c.lua.txt", ""),
        ("d.lua", ""),
        ("scripts/enemies/still.json", r#"{"pattern_params": {"speed": 1}}"#),
        ("scripts/enemies/crab.json", r#"{"components": {"m:c": {}}}"#),
        ("scripts/mods/m/manifest.json", r#"{"components": {"c": "file(c)"}}"#),
        ("scripts/mods/m/c.lua", class),
    ];
    let problems = [
        ("a.wgf.json:1: warning", "no enemies"),
        ("b.wgf.json:1: warning", "\"crab\""),
        ("b.wgf.json:2: warning", "\"position\""),
        ("c.lua.txt: warning", ".txt"),
        ("d.lua: warning", "empty"),
        ("scripts/enemies/still.json:1: warning", "no effect"),
        ("scripts/mods/m/c.lua:4: warning", "`_sv.b`"),
    ];
    expect(&files, ".", 0, &problems);
}

#[test]
fn a_manifest_leads_to_files_that_no_enemy_uses() {
    let files = [
        (
            "scripts/mods/m/manifest.json",
            r#"{"components": {"a": "file(a)", "b": "file(b)", "c": "file(c)"}}"#,
        ),
        ("scripts/mods/m/a.lua", "local A = class()\nfunction A:initalize() end\nreturn A"),
        ("scripts/mods/m/b.lua", "local B = class()"),
    ];
    let problems = [
        ("scripts/mods/m/a.lua:2: error", "\"initialize\""),
        ("scripts/mods/m/b.lua: error", "return YourClass"),
        ("scripts/mods/m/manifest.json:1: error", "components.c"),
    ];
    expect(&files, "scripts/mods/m/manifest.json", 1, &problems);
}

#[test]
fn each_lua_file_is_tried_only_as_it_is_used() {
    let files = [
        ("scripts/enemies/a.json", r#"{"script": "a.lua", "script_params": {"n": 1}}"#),
        (
            "a.lua",
            "require('lib')\nfunction on_spawn(e, params) e.n = params.n + 1 end function update() end",
        ),
        ("lib.lua", "function on_update() end function update() error('unused') end"),
        ("test_a.lua", "error('test')"),
        ("tests/b.lua", "error('test')"),
        ("api.lua", "---@meta\nerror('meta')"),
        (".hidden/a.lua", "="),
        ("target/a.lua", "="),
    ];
    let unused = [("lib.lua:1: warning", "`update` is never called")];
    expect(&files, ".", 0, &unused);
    expect(&files, ".\\a.lua", 0, &unused);
    expect(&files, "A.lua", 1, &[("A.lua: error", "did you mean \"a.lua\"")]);
}
