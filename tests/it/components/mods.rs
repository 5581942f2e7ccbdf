//! Manifests, definitions and `require` across mods.

use script_host::{Event, MemoryAssets, ScriptHost};

use super::*;

/// The logs and faults of a host with these mods, each a name and its dependencies. A mod prints
/// its name as it starts.
fn start_mods(mods: impl IntoIterator<Item = (String, Vec<String>)>) -> Vec<String> {
    let assets = MemoryAssets::new();
    for (name, dependencies) in mods {
        let manifest = json!({ "dependencies": dependencies, "server_init_script": "file(go)" });
        assets.insert(format!("scripts/mods/{name}/manifest.json"), manifest.to_string());
        assets
            .insert(format!("scripts/mods/{name}/go.lua"), format!("print('{name}') return {{}}"));
    }
    let events = ScriptHost::builder().assets(assets).build().unwrap().drain_events();
    let text = |event| match event {
        Event::Log { message, .. } => message,
        Event::Fault(fault) => fault.message,
        other => panic!("{other:?}"),
    };
    events.map(text).collect()
}

#[test]
fn the_first_mod_by_name_that_is_ready_starts_next_and_the_rest_say_why_not() {
    let mods = [
        ("a", "c c"),
        ("b", "a d"),
        ("c", ""),
        ("d", ""),
        ("e", "c f"),
        ("f", "g"),
        ("g", "f"),
        ("h", "i"),
        ("i", "dd"),
    ];
    let mods =
        mods.map(|(name, needs)| (name.into(), needs.split_whitespace().map(Into::into).collect()));
    let expected = [
        "dependencies[1]: mods depend on each other in a cycle: e -> f -> g -> f",
        "dependencies[0]: mods depend on each other in a cycle: f -> g -> f",
        "dependencies[0]: mods depend on each other in a cycle: g -> f -> g",
        r#"dependencies[0]: the mod "dd" is missing or broken (h -> i -> dd); did you mean "d"?"#,
        r#"dependencies[0]: the mod "dd" is missing or broken (i -> dd); did you mean "d"?"#,
    ];
    assert_eq!(start_mods(mods), [&expected[..], &["c", "a", "d", "b"]].concat());
}

#[test]
fn a_long_chain_of_mods_starts_in_order_or_fails_in_short_messages() {
    let name = |number: usize| format!("m{number:03}");
    let ending_in = |last: &[&str]| {
        let links = (0..299).map(|number| (name(number), vec![name(number + 1)]));
        start_mods(links.chain([(name(299), last.iter().map(|&name| name.into()).collect())]))
    };
    assert_eq!(ending_in(&[]), (0..300).rev().map(name).collect::<Vec<_>>());
    for (last, cause) in [("lost", r#"the mod "lost" is missing"#), ("m100", "in a cycle")] {
        let faults = ending_in(&[last]);
        assert_eq!(faults.len(), 300);
        assert!(
            faults.iter().all(|fault| fault.contains(cause) && fault.len() < 250),
            "{faults:?}"
        );
        assert_contains(&faults[0], &format!("m015 -> ... -> {last}"));
    }
}

#[test]
fn mixins_merge_objects_append_arrays_and_yield_to_the_file() {
    let mut game = Game::new(&[
        ("components/a.lua", "return class()"),
        (
            "base/base.json",
            r#"{ "health": 10, "velocity": [1, 1],
                 "components": { "m:a": { "kept": 1, "list": [1], "deep": { "x": 1, "y": 1 }, "art": "file(a.png)" } } }"#,
        ),
        ("entities/armour.json", r#"{ "health": 20, "components": { "m:a": { "list": [2] } } }"#),
        (
            "entities/e.json",
            r#"{ "mixins": ["file(../base)", "m:armour"], "velocity": [2, 3],
                 "components": { "m:a": { "list": [3], "deep": { "y": 2 } } } }"#,
        ),
    ]);
    let merged = game.run(
        "local e = entities.create_entity('m:e')
         return { e.health, e.vx, e.vy, entities.get_component_data(e, 'm:a') }",
    );
    let data = json!({
        "kept": 1, "list": [1, 2, 3], "deep": { "x": 1, "y": 2 }, "art": "scripts/mods/m/base/a.png"
    });
    assert_eq!(merged, json!([20.0, 2.0, 3.0, data]));
}

#[test]
fn require_looks_in_the_named_mod_then_the_caller_then_its_dependencies() {
    let manifest = r#"{ "dependencies": ["base"], "functions": { "run": { "controller": "file(calls/run)" } } }"#;
    let mut game = Game::new(&[
        ("manifest.json", manifest),
        ("constants.lua", "return { 'own' }"),
        ("/scripts/mods/folder/manifest.json", r#"{ "info": { "namespace": "base" } }"#),
        ("/scripts/mods/folder/constants.lua", "return { 'base' }"),
        ("/scripts/mods/folder/lib/aim.lua", "print('loaded') return require 'constants'"),
    ]);
    let found = game.run(
        "assert(require 'mods.base.constants' == require 'base.constants')
         assert(require 'lib.aim' == require 'base.lib.aim')
         return { require('constants')[1], require('base.constants')[1], require('lib.aim')[1] }",
    );
    assert_eq!(found, json!(["own", "base", "base"]));
    assert_eq!(game.printed(), "loaded");
    let error = game.try_run("require 'lib.lost'").unwrap_err();
    assert_contains(error, "scripts/mods/m/lib/lost.lua, scripts/mods/folder/lib/lost.lua");
}

#[test]
fn require_and_the_component_loader_share_one_class() {
    let source = "local a = entities.create_entity('m:e'):get_component('m:a')
        return getmetatable(a) == require 'components.a'";
    assert_eq!(one_component("").run(source), true);
}

#[test]
fn a_mod_starts_after_its_dependencies() {
    let mut game = Game::new(&[
        (
            "/scripts/mods/a/manifest.json",
            r#"{ "dependencies": ["z"], "server_init_script": "file(go)" }"#,
        ),
        ("/scripts/mods/a/go.lua", "print('a', z.name) return {}"),
        ("/scripts/mods/z/manifest.json", r#"{ "server_init_script": "file(go.lua)" }"#),
        ("/scripts/mods/z/go.lua", "print('z') return { name = 'zed' }"),
    ]);
    assert_eq!(game.printed(), "z a,zed");
}

#[test]
fn a_level_and_a_script_in_its_own_vm_can_both_name_an_alias() {
    let mut game = Game::new(&[
        ("components/a.lua", &class("function C:create() print(self._entity.x) end")),
        ("entities/e.json", ONLY_A),
        ("/level.json", r#"{ "enemies": [{ "type": "m:e", "position": [10, 0] }] }"#),
        ("/boss.lua", "function on_spawn() radiant.entities.create_entity('m:e', { x = 20 }) end"),
    ]);
    game.sim.start_frame("level.json").unwrap();
    game.sim.spawn(Spawn::script("boss.lua")).unwrap();
    game.steps(1);
    assert_eq!(game.printed(), "10.0 20.0");
}

#[test]
fn what_an_archive_or_a_file_manager_leaves_behind_is_no_mod_and_no_kind() {
    let mut sim = crate::support::sim(&[
        ("scripts/mods/__MACOSX/m/._manifest.json", "\0"),
        ("scripts/mods/.git/HEAD", ""),
        ("scripts/mods/._m", "\0"),
        ("scripts/mods/removed/.DS_Store", "\0"),
        ("scripts/enemies/._lobster.json", "\0"),
    ]);
    let error = sim.spawn(Spawn::kind("lobster")).unwrap_err().to_string();
    assert!(!error.contains("._lobster"), "{error}");
    sim.step();
    crate::support::assert_no_faults(&sim);
}

#[test]
fn a_path_in_the_wrong_form_gets_the_right_one_as_advice() {
    let spawn = |definition: &str| {
        let mut sim = crate::support::sim(&[
            ("v.lua", "function update() end"),
            ("scripts/mods/m/manifest.json", r#"{ "aliases": { "e": "file(kinds/e)" } }"#),
            ("scripts/mods/m/kinds/e.json", definition),
            ("scripts/mods/m/kinds/base.json", r#"{ "script": "w.lua" }"#),
            ("scripts/mods/m/kinds/w.lua", "function update() end"),
            ("scripts/mods/m/top.lua", "function update() end"),
        ]);
        sim.spawn(Spawn::kind("m:e"))
    };
    for (definition, place, advice) in [
        (r#"{ "script": "w.lua" }"#, "e.json:1: script", "file(w.lua)"),
        (r#"{ "script": "top" }"#, "e.json:1: script", "file(../top)"),
        (r#"{ "script": "file(v.lua)" }"#, "e.json:1: script", "v.lua"),
        (r#"{ "mixins": "base.json" }"#, "e.json:1: mixins", "file(base.json)"),
        (r#"{ "mixins": "file(base)" }"#, "base.json:1: script", "file(w.lua)"),
    ] {
        let error = spawn(definition).unwrap_err().to_string();
        assert!(
            error.contains(place) && error.ends_with(&format!("; write {advice:?}")),
            "{error}"
        );
    }
    // A mixin's mistake does no harm once it is replaced.
    for own in [r#""script": "v.lua""#, r#""script": "file(w)""#, r#""pattern": "wave""#] {
        spawn(&format!(r#"{{ "mixins": "file(base)", {own} }}"#)).unwrap();
    }
}
