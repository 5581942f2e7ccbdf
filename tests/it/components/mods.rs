//! Manifests, definitions and `require` across mods.

use super::*;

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
