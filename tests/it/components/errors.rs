//! Mistakes in a mod.

use super::*;

/// Spawns `m:e`, which must fail with all of `parts` in its error, and leave nothing behind.
#[track_caller]
fn assert_refused(game: &mut Game, parts: &[&str]) {
    game.sim.take_events();
    let error = game.spawn("m:e").unwrap_err();
    parts.iter().for_each(|part| assert_contains(&error, part));
    game.steps(3);
    assert!(game.sim.host().is_empty());
    let events = game.sim.events().iter().filter(|timed| !matches!(timed.event, Event::Log { .. }));
    assert_eq!(events.count(), 0, "{:#?}", game.sim.events());
}

#[test]
fn a_component_that_no_manifest_has_is_named_with_its_place() {
    let mut game = Game::new(&[
        ("components/shield.lua", "return class()"),
        ("entities/e.json", "{ \"components\": {\n\"m:sheild\": {} } }"),
    ]);
    assert_refused(&mut game, &["mods/m/entities/e.json:2", "mods/m/manifest.json", "shield"]);
    let error = game.try_run("entities.create_entity():add_component('m:sheild')").unwrap_err();
    assert_contains(error, "the mod m has no component \"sheild\"");
}

#[test]
fn a_component_whose_file_is_unusable_names_the_file() {
    for source in ["return", "return 3", "local = 1", "error('early')", "return require 'nowhere'"]
    {
        let mut game = Game::new(&[("components/a.lua", source), ("entities/e.json", ONLY_A)]);
        assert_refused(&mut game, &["scripts/mods/m/components/a.lua"]);
    }
    let manifest = r#"{ "components": { "a": "file(lost)" }, "aliases": { "e": "file(e)" } }"#;
    let mut game = Game::new(&[("manifest.json", manifest), ("e.json", ONLY_A)]);
    assert_refused(&mut game, &["scripts/mods/m/lost.lua"]);
}

#[test]
fn a_broken_manifest_is_reported_at_the_start_and_at_each_use() {
    for (manifest, cause) in [
        ("{ \"aliases\": ", "manifest.json:1"),
        ("[]", "object"),
        (r#"{ "componets": {} }"#, "components"),
        (r#"{ "components": { "a": "a.lua" } }"#, "file(path)"),
        (r#"{ "components": { "a": "file(../../../../a)" } }"#, "asset root"),
        (r#"{ "functions": { "f": {} } }"#, "controller"),
        (r#"{ "info": { "namespace": "math" } }"#, "namespace"),
        (r#"{ "dependencies": ["absent"] }"#, "m -> absent"),
        (r#"{ "dependencies": ["m"] }"#, "cycle: m -> m"),
    ] {
        let mut game = Game::new(&[("manifest.json", manifest)]);
        assert_contains(only_fault(&game.sim), cause);
        assert_refused(&mut game, &["scripts/mods/m/manifest.json", cause]);
    }
}

#[test]
fn a_dependency_cycle_is_named_and_other_mods_still_work() {
    let mut game = Game::new(&[
        ("/scripts/mods/x/manifest.json", r#"{ "dependencies": ["y"] }"#),
        ("/scripts/mods/y/manifest.json", r#"{ "dependencies": ["x"] }"#),
    ]);
    let error = game.spawn("x:e").unwrap_err();
    assert_contains(&error, "scripts/mods/x/manifest.json");
    assert_contains(&error, "x -> y -> x");
    assert_eq!(game.run("return 1"), 1);
}

#[test]
fn a_require_cycle_names_its_chain() {
    let mut game = Game::new(&[
        ("components/a.lua", "require 'lib.one' return class()"),
        ("lib/one.lua", "require 'components.a'"),
        ("entities/e.json", ONLY_A),
    ]);
    let chain =
        "m/components/a.lua -> scripts/mods/m/lib/one.lua -> scripts/mods/m/components/a.lua";
    assert_refused(&mut game, &[chain]);
}

#[test]
fn a_mixin_cycle_names_its_chain() {
    let mut game = Game::new(&[
        ("entities/e.json", r#"{ "mixins": "file(f)" }"#),
        ("entities/f.json", r#"{ "mixins": ["m:e"] }"#),
    ]);
    let chain =
        "m/entities/e.json -> scripts/mods/m/entities/f.json -> scripts/mods/m/entities/e.json";
    assert_refused(&mut game, &[chain]);
}

#[test]
fn an_endless_chain_of_mixins_is_refused() {
    on_a_small_stack(|| {
        let mut game = Game::new(&[("entities/e.json", r#"{ "mixins": "file(0)" }"#)]);
        for link in 0..200 {
            let text = format!(r#"{{ "mixins": "file({})" }}"#, link + 1);
            game.assets.insert(full_path(&format!("entities/{link}.json")), text);
        }
        assert_refused(&mut game, &["scripts/mods/m/entities/", "at most"]);
    });
}

#[test]
fn whatever_creates_itself_without_end_is_refused() {
    on_a_small_stack(|| {
        for hook in ["__init", "initialize", "create", "post_activate"] {
            for again in [
                "radiant.entities.create_entity('m:e')",
                "radiant.entities.create_entity():add_component('m:a')",
                "radiant.create_controller('m:c')",
            ] {
                let source = class(&format!("function C:{hook}() {again} end"));
                let mut game = Game::new(&[
                    ("components/a.lua", &source),
                    ("controllers/c.lua", &source),
                    ("entities/e.json", ONLY_A),
                ]);
                assert_refused(&mut game, &["scripts/mods/m/co", ".lua:1"]);
                // A debug build's large frames can use up the stack's share first.
                let error = game.spawn("m:e").unwrap_err().to_string();
                assert!(
                    error.contains("without end") || error.contains("stack overflow"),
                    "{error}"
                );
            }
        }
    });
}

#[test]
fn a_failing_hook_takes_back_all_that_the_entity_did() {
    for hook in ["__init", "initialize", "create", "activate", "post_activate"] {
        let mut game = one_component(&format!(
            "function C:{hook}()
                radiant.entities.create_entity()
                radiant.set_timer('late', 0, function() print('timer') end)
                fork(function() wait(0) print('task') end)
                play_sound('boom')
                error('broken')
             end
             function C:destroy() self.never_set:destroy() end"
        ));
        let label = format!("m:a.{hook}");
        assert_refused(&mut game, &["scripts/mods/m/components/a.lua:6", "broken", &label]);
        assert_eq!(game.printed(), "");
    }
}

#[test]
fn a_hook_that_cannot_be_used_names_the_component_and_its_file() {
    for (methods, hook) in [
        ("C.activate = true", "activate"),
        ("function C:get_version() return 'two' end", "get_version"),
    ] {
        assert_refused(&mut one_component(methods), &["mods/m/components/a.lua", "m:a", hook]);
    }
}

#[test]
fn a_nil_key_in_initialize_is_an_error() {
    for key in ["nil", "0/0"] {
        let mut game = one_component(&format!("function C:initialize() self._sv[{key}] = 1 end"));
        assert_refused(&mut game, &["mods/m/components/a.lua:1", "index is"]);
    }
}

#[test]
fn a_part_that_fails_later_is_destroyed_and_leaves_its_entity_whole() {
    let source = class(
        "function C:activate() self.timer = radiant.set_timer('t', 0, function() print('timer') end) end
         function C:post_activate() error('broken') end
         function C:destroy() self.timer:destroy() print('destroy') error('hidden') end",
    );
    let mut game = Game::new(&[("components/a.lua", &source), ("controllers/c.lua", &source)]);
    game.run("kept.e = entities.create_entity()");
    for (attempt, label) in [
        ("kept.e:add_component('m:a')", "m:a.post_activate"),
        ("entities.add_observer(kept.e, 'm:c')", "m:c.post_activate"),
        ("radiant.create_controller('m:c')", "m:c.post_activate"),
    ] {
        assert_contains(game.try_run(attempt).unwrap_err(), label);
        game.steps(2);
        assert_eq!(game.printed(), "destroy", "{attempt}");
    }
    game.run(
        "assert(kept.e:is_valid() and not kept.e:get_component('m:a'))
         assert(not entities.get_observer(kept.e, 'm:c'))",
    );
}

#[test]
fn a_failing_service_is_reported_and_left_out() {
    let director = class(
        "function C:activate() radiant.set_timer('t', 0, function() print('timer') end) error('no') end",
    );
    let mut game = Game::new(&[("init.lua", INIT), ("services/director.lua", &director)]);
    assert_contains(only_fault(&game.sim), "scripts/mods/m/services/director.lua:1");
    game.steps(2);
    assert_eq!(game.printed(), "fault");
    assert_eq!(game.run("return m.director == nil"), true);
}
