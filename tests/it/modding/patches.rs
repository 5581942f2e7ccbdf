//! `patches`, and the functions that change phases.

use script_host::{Error, FaultKind, Signature};

use super::*;
use crate::support::{assert_contains, blocks};

/// What the crab says in four seconds with this patch.
fn story(patch: &str) -> String {
    let (mut host, _) = fight(builder(&patched(patch)));
    play(&mut host, 16);
    said(&mut host).join(", ")
}

#[test]
fn patches_run_once_in_each_vm_in_the_order_of_their_mods() {
    let assets = assets(&[
        ("crab.lua", "TEXT = 'crab' function on_spawn() print(TEXT) end"),
        ("@a/manifest.json", r#"{ "patches": { "crab.lua": ["file(1)", "file(2)"] } }"#),
        ("@a/1.lua", "TEXT = TEXT .. ' 1'"),
        ("@a/2.lua", "TEXT = TEXT .. ' 2'"),
        (
            "@b/manifest.json",
            r#"{ "patches": { "crab.lua": "file(3)", "scripts/mods/a/1.lua": "file(4)" } }"#,
        ),
        ("@b/3.lua", "TEXT = TEXT .. ' 3'"),
        ("@b/4.lua", "TEXT = TEXT .. ' 4'"),
    ]);
    let (mut host, _) = fight(builder(&assets));
    for _ in 0..2 {
        host.spawn(Spawn::script("crab.lua").group("shoal")).unwrap();
    }
    assert_eq!(said(&mut host), ["crab 1 4 2 3"; 3]);
    assert_eq!(said(&mut fight(builder(&assets).mod_order(["b"])).0), ["crab 3 1 4 2"]);
}

#[test]
fn a_phase_is_replaced_inserted_or_removed_by_name() {
    let body = "function() print('new') end";
    for (patch, expected) in [
        ("game:remove_phase('two')".into(), "one, left one, three, left three"),
        (
            format!("game:replace_phase('two', {body})"),
            "one, left one, new, left two, three, left three",
        ),
        (
            format!("game:replace_phase('two', {{}}, {body})"),
            "one, left one, new, three, left three",
        ),
        (
            format!("game:insert_phase_before('one', 'new', {body}) game:remove_phase('three')"),
            "new, one, left one, two, left two",
        ),
        (
            format!(
                "game:insert_phase_after('three', 'new', {{}}, {body}) game.remove_phase('one')"
            ),
            "two, left two, three, left three, new",
        ),
        (
            "local old; old = game:replace_phase('one', function() print('new') old() end)".into(),
            "new, one, left one, two, left two, three, left three",
        ),
        (
            format!("assert(not pcall(game.replace_phase, 'two', {{ timeout = -1 }}, {body}))"),
            "one, left one, two, left two, three, left three",
        ),
    ] {
        assert_eq!(story(&patch), expected, "{patch}");
    }
}

#[test]
fn a_phase_from_a_module_stays_changed_when_the_patch_requires_that_module() {
    let assets = patched(
        "game:remove_phase('one') game:replace_phase('two', function() print('new') end) require('cards')",
    );
    assets.insert("cards.lua", CRAB);
    assets.insert("crab.lua", "require('cards')");
    assets.insert("eel.lua", "require('cards')");
    let mut host = builder(&assets).build().unwrap();
    host.spawn(Spawn::script("crab.lua").group("shoal")).unwrap();
    play(&mut host, 8);
    host.spawn(Spawn::script("eel.lua").group("shoal")).unwrap();
    assert_eq!(said(&mut host), ["new", "left two", "three", "left three", "one"]);
}

#[test]
fn a_mistake_in_a_patch_names_its_line() {
    for (patch, cause) in [
        ("\nfunction (", "expected"),
        ("\nerror('ouch')", "ouch"),
        ("\ngame:remove_phase('tow')", "crab.lua has no phase \"tow\"; did you mean \"two\"?"),
        ("\ngame:insert_phase_after('one', 'two', print)", "two phases called \"two\""),
        ("\ngame:replace_phase('one', { timeot = 1 }, print)", "did you mean \"timeout\"?"),
        ("\ngame:replace_phase('one')", "must be a table"),
        ("\nfunction on_spawn() game:remove_phase('one') end", "at file level"),
    ] {
        let mut host = builder(&patched(patch)).build().unwrap();
        let error = host.spawn(Spawn::script("crab.lua")).unwrap_err();
        assert_texts(&[error], &[&["@m/patch.lua:2", cause]]);
    }
}

#[test]
fn a_traceback_passes_through_the_script_and_the_patch() {
    let assets = patched(WRAP);
    assets.insert("crab.lua", "function update() error('ouch') end");
    let (mut host, _) = fight(builder(&assets));
    let fault = host.drain_events().find_map(|event| match event {
        Event::Fault(fault) => Some(fault),
        _ => None,
    });
    let fault = fault.unwrap();
    assert_eq!((fault.file.as_deref(), fault.line), (Some("crab.lua"), Some(1)));
    assert_contains(format!("{:?}", fault.traceback), "scripts/mods/m/patch.lua:3");
}

#[test]
fn a_limit_halfway_through_a_patch_leaves_no_half_patched_script() {
    for (runaway, is_memory) in
        [("while true do end", false), ("local s = 'x' while true do s = s .. s end", true)]
    {
        let assets = patched(&format!("game:remove_phase('one') SPEED = 9\n{runaway}"));
        let mut host = builder(&assets).build().unwrap();
        let spawn = Spawn::script("crab.lua").group("shoal");
        for _ in 0..2 {
            let Err(Error::Script(fault)) = host.spawn(spawn.clone()) else { panic!("it loaded") };
            assert_eq!(fault.file.as_deref(), Some("scripts/mods/m/patch.lua"));
            assert_eq!(fault.kind == FaultKind::Memory, is_memory, "{fault}");
            play(&mut host, 1);
        }
        assert_eq!(host.len(), 0);

        assets.insert(path("@m/patch.lua"), "SPEED = SPEED + 1");
        host.reload(&path("@m/patch.lua")).unwrap();
        let crab = host.spawn(spawn).unwrap();
        play(&mut host, 1);
        assert_eq!((speed(&host, crab), &*host.phase(crab).unwrap().name), (2.0, "one"));
    }
}

#[test]
fn a_cycle_of_patches_is_reported_and_broken() {
    let assets = patched("print('m')");
    assets.insert(path("@n/more.lua"), "print('n')");
    assets.insert(
        path("@n/manifest.json"),
        r#"{ "patches": { "file(../m/patch.lua)": "file(more.lua)", "file(more.lua)": "file(../m/patch.lua)" } }"#,
    );
    let cycle = "patches form a cycle: @n/more.lua -> @m/patch.lua -> @n/more.lua";
    assert_texts(
        &said(&mut fight(builder(&assets)).0),
        &[&["@n/manifest.json:1", cycle], &["m"], &["n"], &["one"]],
    );
}

#[test]
fn a_class_and_a_renderer_are_patched_through_the_value_that_they_return() {
    let assets = assets(&[
        (
            "@base/manifest.json",
            r#"{ "components": { "shield": "file(shield)" }, "component_renderers": { "shield": "file(look)" } }"#,
        ),
        ("@base/shield.lua", "local C = class() function C:create() self._sv.n = 1 end return C"),
        ("@base/look.lua", "local R = class() function R:initialize() print('old') end return R"),
        (
            "@m/manifest.json",
            r#"{ "patches": { "base:shield": "file(shield)", "scripts/mods/base/look.lua": "file(look)" } }"#,
        ),
        (
            "@m/shield.lua",
            "local Base = ... local C = class(Base) function C:create() Base.create(self) self._sv.n = self._sv.n + 1 end return C",
        ),
        ("@m/look.lua", "local R = ... function R:initialize() print('new') end"),
    ]);
    let mut host = builder(&assets).build().unwrap();
    let id = host.spawn(Spawn::kind("a").component("base:shield", true)).unwrap();
    assert_eq!(host.component_data(id, "base:shield").unwrap()["n"], 2);

    let mut replica = builder(&assets).build_replica().unwrap();
    replica.apply_snapshot(&host.snapshot()).unwrap();
    let logs = replica.drain_events().filter_map(|event| match event {
        Event::Log { message, .. } => Some(message),
        _ => None,
    });
    assert_eq!(Vec::from_iter(logs), ["new"]);
    assert_eq!(replica.mods(), host.mods());
    assert_eq!(replica.content_digest().unwrap(), host.content_digest().unwrap());
}

#[test]
fn the_phase_functions_are_no_globals_and_yield_to_the_games_own() {
    let assets = patched("assert(replace_phase == nil) game:remove_phase()");
    let (mut host, crab) = fight(builder(&assets).action(Signature::new("remove_phase")));
    assert_eq!(host.phase(crab).unwrap().count, 3);
    assert_eq!(said(&mut host), ["one"]);
}

#[test]
fn the_manuals_samples_change_a_boss() {
    let manifest = blocks("docs/mods.md", "jsonc").remove(0);
    let mut host = host(&[
        ("scripts/enemies/eel.lua", ""),
        (
            "scripts/enemies/crab.lua",
            "phase('claws', function() print('claws') end) phase('rest', print)",
        ),
        (
            "@base/manifest.json",
            r#"{ "info": { "version": "1.3" }, "aliases": { "witch": "file(witch)" } }"#,
        ),
        ("@base/witch.json", "{}"),
        ("@hard/manifest.json", &manifest),
        ("@hard/eel.lua", ""),
        ("@hard/more_health.json", "{}"),
        ("@hard/more_guns.json", "{}"),
        ("@hard/crab_patch.lua", &blocks("docs/mods.md", "lua")[0]),
    ]);
    let crab = host.spawn(Spawn::script("scripts/enemies/crab.lua")).unwrap();
    play(&mut host, 1);
    host.hit(crab, 1.0, 0).unwrap();
    let phase = host.phase(crab).unwrap();
    assert_eq!((&*phase.name, phase.count), ("bubbles", 2));
    assert_eq!(said(&mut host), ["claws"]);
}
