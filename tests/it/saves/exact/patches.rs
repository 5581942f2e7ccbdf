//! Exact saves that are loaded after files have changed.

use script_host::{Error, Event, MemoryAssets, Save, ScriptHost, Spawn};

use super::DT;
use crate::support::assert_contains;

/// Counts in a local, which only an exact load keeps.
const COUNTER: &str = "function on_restore() print(NAME, 'restored') end
    phase('count', function() for n = 1, 99 do print(NAME, n) wait_ticks() end end)";

fn files() -> MemoryAssets {
    let script = |name: &str, first: &str| format!("{first}\nNAME = '{name}'\n{COUNTER}");
    MemoryAssets::new()
        .with("plain.lua", script("plain", ""))
        .with("user.lua", script("user", "require('lib')"))
        .with("reader.lua", script("reader", "radiant.resources.load_json('data.json')"))
        .with("gunner.lua", script("gunner", "game.bullets.load('shot')"))
        .with("lib.lua", "return {}\n")
        .with("data.json", r#"{ "n": 1 }"#)
        .with("scripts/bullets/shot.json", r#"{ "radius": 3 }"#)
}

fn host(files: &MemoryAssets) -> ScriptHost {
    ScriptHost::builder().assets(files.clone()).build().unwrap()
}

fn saved(files: &MemoryAssets, spawns: &[Spawn]) -> Save {
    let mut host = host(files);
    spawns.iter().for_each(|spawn| _ = host.spawn(spawn.clone()).unwrap());
    (0..3).for_each(|_| host.tick(DT));
    host.save_exact().unwrap()
}

fn logs_after_load(files: &MemoryAssets, save: &Save) -> Vec<String> {
    let mut host = host(files);
    host.load(save).unwrap();
    host.tick(DT);
    super::super::logs(&mut host).iter().map(|line| line.replace('\t', " ")).collect()
}

fn warning(path: &str) -> String {
    format!(
        "{path} is not as it was at the save, so the scripts that use it lose their tasks, and their phases restart"
    )
}

#[test]
fn only_the_vms_that_use_a_patched_file_restart() {
    const NAMES: [&str; 4] = ["plain", "user", "reader", "gunner"];
    let save = saved(&files(), &NAMES.map(|name| Spawn::script(format!("{name}.lua"))));
    for (path, text, restarted) in [
        ("plain.lua", format!("NAME = 'plain' {COUNTER}"), "plain"),
        ("lib.lua", "return {} -- a note".into(), "user"),
        ("data.json", r#"{ "n": 2 }"#.into(), "reader"),
        ("scripts/bullets/shot.json", r#"{ "radius": 4 }"#.into(), "gunner"),
    ] {
        let after = NAMES.map(|name| format!("{name} {}", if name == restarted { 2 } else { 5 }));
        let first = [format!("{restarted} restored"), format!("{restarted} 1"), warning(path)];
        assert_eq!(
            logs_after_load(&files().with(path, text), &save),
            [&first[..], &after].concat()
        );
    }
}

#[test]
fn line_endings_and_a_json_files_layout_are_no_patch() {
    let save = saved(&files(), &[Spawn::script("user.lua"), Spawn::script("reader.lua")]);
    let resaved =
        files().with("lib.lua", "\u{feff}return {}\r\n").with("data.json", "{\r\n\"n\":1}");
    assert_eq!(logs_after_load(&resaved, &save), ["user 5", "reader 5"]);
}

#[test]
fn a_file_is_named_once_however_many_use_it() {
    let save =
        saved(&files(), &[Spawn::script("user.lua"), Spawn::script("user.lua").group("pack")]);
    let logs = logs_after_load(&files().with("lib.lua", "return 1"), &save);
    assert_eq!(logs.iter().filter(|line| **line == warning("lib.lua")).count(), 1);
    assert_eq!(logs.iter().filter(|line| *line == "user restored").count(), 2);
}

#[test]
fn a_new_mod_starts_and_restarts_the_world_alone() {
    let save =
        saved(&files(), &[Spawn::script("plain.lua").group("world"), Spawn::script("user.lua")]);
    let manifest = r#"{ "info": { "namespace": "m" }, "server_init_script": "file(start.lua)" }"#;
    let modded = (files().with("scripts/mods/m/manifest.json", manifest)).with(
        "scripts/mods/m/start.lua",
        "local m = {} radiant.set_timer('t', 0, function() print('mod') end) return m",
    );
    let expected = [
        "plain restored",
        "plain 1",
        &warning("scripts/mods/m/start.lua"),
        "mod",
        "plain 2",
        "user 5",
    ];
    assert_eq!(logs_after_load(&modded, &save), expected);
}

#[test]
fn a_restarted_vm_has_its_mover_at_rest_and_an_exact_one_does_not() {
    let source = "function on_spawn(e) fork(move_to, e, 100, 0, 1) end";
    let files = MemoryAssets::new().with("a.lua", source).with("b.lua", source);
    let save = saved(&files, &[Spawn::script("a.lua"), Spawn::script("b.lua")]);
    let mut host = host(&files.with("b.lua", ""));
    host.load(&save).unwrap();
    let speeds = host.drain_events().filter_map(|event| match event {
        Event::Spawned { state, .. } => Some(state.velocity.x.round()),
        _ => None,
    });
    assert_eq!(Vec::from_iter(speeds), [100.0, 0.0]);
}

#[test]
fn what_only_the_exact_form_holds_is_not_dropped_silently_after_a_patch() {
    let files = MemoryAssets::new()
        .with("a.lua", "function on_spawn(e) e.plan = coroutine.create(print) end");
    let save = saved(&files, &[Spawn::script("a.lua")]);
    host(&files).load(&save).unwrap();

    files.insert("a.lua", "");
    let error = host(&files).load(&save).unwrap_err();
    assert!(matches!(&error, Error::Unsaveable { path, .. } if path == "a#1.plan"), "{error}");
    assert_contains(error, "cannot be loaded exactly, since a.lua is not as it was");
    let mut lenient = ScriptHost::builder().assets(files).lenient_saves(true).build().unwrap();
    lenient.load(&save).unwrap();
    assert_contains(super::super::logs(&mut lenient).concat(), "a#1.plan does not survive a save");
}

#[test]
fn a_missing_file_fails_the_load_and_leaves_the_host_whole() {
    let save = saved(&files(), &[Spawn::script("plain.lua"), Spawn::script("user.lua")]);
    let mut host =
        host(&MemoryAssets::new().with("plain.lua", format!("\nNAME = 'plain'\n{COUNTER}")));
    let (id, digest) = (host.spawn(Spawn::script("plain.lua")).unwrap(), host.digest());
    assert_contains(host.load(&save).unwrap_err(), "user.lua");
    assert_eq!((host.len(), host.contains(id), host.digest()), (1, true, digest));
}

#[test]
fn a_vm_that_went_on_exactly_can_be_reloaded_and_saved_the_ordinary_way() {
    let source =
        "local speed, count = 1, 0 function update() count = count + speed print(count) end";
    let files = MemoryAssets::new().with("a.lua", source);
    let (save, mut host) = (saved(&files, &[Spawn::script("a.lua")]), host(&files));
    host.load(&save).unwrap();
    files.insert("a.lua", source.replace("= 1,", "= 10,"));
    host.reload("a.lua").unwrap();
    host.tick(DT);
    assert_eq!(super::super::logs(&mut host), ["13"]);
    let ordinary = host.save().unwrap();
    assert_eq!(
        logs_after_load(&files.with("a.lua", source.replace("= 1,", "= 100,")), &ordinary),
        ["113"]
    );
}

#[test]
fn a_patch_that_leads_a_script_to_another_file_counts() {
    let manifest = |n| {
        format!(
            r#"{{ "aliases": {{ "data": "file({n}.json)" }}, "components": {{ "c": "file(c.lua)" }} }}"#
        )
    };
    let kind =
        |n| format!(r#"{{ "script": "plain.lua", "components": {{ "m:c": {{ "n": {n} }} }} }}"#);
    let files = || {
        let script = format!(
            "pcall(require, 'extra') radiant.resources.load_json('m:data') NAME = 'a' {COUNTER}"
        );
        (files().with("a.lua", script).with("scripts/enemies/k.json", kind(1)))
            .with("scripts/mods/m/manifest.json", manifest(1))
            .with("scripts/mods/m/c.lua", "return class()")
            .with("scripts/mods/m/1.json", "1")
            .with("scripts/mods/m/2.json", "2")
    };
    let save =
        saved(&files(), &[Spawn::script("a.lua"), Spawn::kind("k"), Spawn::script("user.lua")]);
    for (path, text, restarted) in [
        ("extra.lua", String::new(), &["a restored"][..]),
        ("scripts/enemies/k.json", kind(2), &["plain restored"]),
        ("scripts/mods/m/manifest.json", manifest(2), &["a restored", "plain restored"]),
    ] {
        let mut logs = logs_after_load(&files().with(path, text), &save);
        assert!(logs.contains(&warning(path)), "{logs:?}");
        logs.retain(|line| line.ends_with("restored"));
        assert_eq!(logs, restarted);
    }
}

#[test]
fn a_removed_library_whose_data_had_changed_is_named() {
    let files = files().with("a.lua", "function on_spawn() require('lib').n = 1 end");
    let save = saved(&files, &[Spawn::script("a.lua")]);
    let error = host(&MemoryAssets::new().with("a.lua", "")).load(&save).unwrap_err();
    assert_contains(error, "lib.lua: there is no such file, and the save holds data of it");
}
