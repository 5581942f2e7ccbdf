//! The order of hooks.

use super::*;

const BIRTH: [&str; 5] = ["__init", "initialize", "create", "activate", "post_activate"];

fn straight_through(name: &str) -> String {
    BIRTH.map(|hook| format!("{name}.{hook}")).join(" ")
}

/// `m:e` has `a`, `b` and `c`, where `b` has `extra` to do.
fn trio(extra: &str) -> Game {
    Game::new(&[
        ("components/a.lua", &recording("a", "")),
        ("components/b.lua", &recording("b", extra)),
        ("components/c.lua", &recording("c", "")),
        ("components/late.lua", &recording("late", "")),
        (
            "controllers/eye.lua",
            &recording("eye", "create = function(self, ...) self.args = { ... } end"),
        ),
        ("entities/e.json", r#"{ "components": { "m:c": {}, "m:a": {}, "m:b": {} } }"#),
        (
            "entities/watched.json",
            r#"{ "mixins": "m:e", "observers": ["m:eye"], "script": "file(../boss)" }"#,
        ),
        (
            "boss.lua",
            "function on_spawn(e) print('on_spawn', e:get_component('m:a')._entity == e) end
             function on_death() print('on_death') end
             function on_despawn() print('on_despawn') end",
        ),
    ])
}

/// What a spawn of the trio prints after `marker`, and whether the entity is left.
fn after(marker: &str, extra: &str) -> (String, bool) {
    let mut game = trio(extra);
    let id = game.spawn("m:e").unwrap();
    let rest = game.printed().split_once(marker).unwrap().1.trim().to_owned();
    (rest, game.sim.host().contains(id))
}

#[test]
fn a_new_entity_finishes_each_stage_in_name_order() {
    let mut game = trio("");
    game.spawn("m:watched").unwrap();
    let stages = BIRTH.map(|hook| format!("a.{hook} b.{hook} c.{hook}")).join(" ");
    assert_eq!(game.printed(), format!("{stages} {} on_spawn,true", straight_through("eye")));
}

#[test]
fn a_component_added_later_runs_straight_through_once_and_goes_first() {
    let mut game = trio("");
    game.run("kept.e = entities.create_entity('m:e')");
    game.printed();
    game.run("assert(kept.e:add_component('m:late') == kept.e:add_component('m:late'))");
    assert_eq!(game.printed(), straight_through("late"));
    game.run("entities.destroy_entity(kept.e) entities.destroy_entity(kept.e)");
    assert_eq!(game.printed(), "late.destroy c.destroy b.destroy a.destroy");
    game.run("assert(not kept.e:is_valid() and not entities.exists(kept.e))");
}

#[test]
fn a_controller_gets_its_arguments_and_is_destroyed_once() {
    let mut game = trio("");
    let args = game.run(
        "local eye = radiant.create_controller('m:eye', 7, 'x')
         eye:destroy() eye:destroy()
         return eye.args",
    );
    assert_eq!(args, json!([7, "x"]));
    assert_eq!(game.printed(), straight_through("eye") + " eye.destroy");
}

#[test]
fn a_controller_has_destroy_even_if_its_class_does_not() {
    let mut game = Game::new(&[("controllers/bare.lua", "return { answer = 42 }")]);
    let source = "local c = radiant.create_controller('m:bare') c:destroy() return c.answer";
    assert_eq!(game.run(source), 42);
}

#[test]
fn an_observer_gets_its_entity_and_is_one_per_name() {
    let mut game = trio("");
    game.run(
        "local e = entities.create_entity()
         local eye = entities.add_observer(e, 'm:eye')
         assert(eye.args[1] == e and entities.add_observer(e, 'm:eye') == eye)
         assert(entities.get_observer(e, 'm:eye') == eye)
         entities.remove_observer(e, 'm:eye')
         assert(entities.get_observer(e, 'm:eye') == nil)
         entities.destroy_entity(e)",
    );
    assert_eq!(game.printed(), straight_through("eye") + " eye.destroy");
}

#[test]
fn a_service_is_up_before_any_component_file_loads() {
    let mut game = Game::new(&[
        ("init.lua", INIT),
        ("services/director.lua", &recording("s", "create = function(self) self._sv.wave = 3 end")),
        ("components/a.lua", "local director = m.director print(director._sv.wave) return class()"),
        ("entities/e.json", ONLY_A),
    ]);
    game.spawn("m:e").unwrap();
    assert_eq!(game.printed(), straight_through("s") + " 3");
    let data = game.sim.with_host(|host| host.service_data("m:director")).unwrap();
    assert_eq!(*data, json!({ "wave": 3 }));
}

#[test]
fn death_and_despawn_destroy_in_reverse_order() {
    for (callback, dies) in [("on_death", true), ("on_despawn", false)] {
        let mut game = trio("");
        game.run(
            "for _, name in ipairs { 'post_create', 'hit', 'pre_destroy', 'post_destroy' } do
                events.listen(radiant, 'radiant:entity:' .. name, function() print(name) end)
             end",
        );
        let id = game.spawn("m:watched").unwrap();
        assert!(game.printed().ends_with("on_spawn,true post_create"));
        match dies {
            true => assert!(game.sim.hit(id, 500.0).unwrap().killed),
            false => game.sim.with_host(|host| host.despawn(id)).unwrap(),
        }
        let hit = if dies { "hit " } else { "" };
        let rest = "pre_destroy eye.destroy c.destroy b.destroy a.destroy post_destroy";
        assert_eq!(game.printed(), format!("{hit}{callback} {rest}"));
    }
}

#[test]
fn components_come_and_go_inside_activate() {
    let late = straight_through("late");
    for (action, expected) in [
        ("remove_component('m:b')", "b.destroy c.activate a.post_activate c.post_activate".into()),
        ("remove_component('m:c')", "c.destroy a.post_activate b.post_activate".into()),
        ("remove_component('m:a')", "a.destroy c.activate b.post_activate c.post_activate".into()),
        (
            "add_component('m:late')",
            format!("{late} c.activate a.post_activate b.post_activate c.post_activate"),
        ),
    ] {
        let extra = format!("activate = function(self) self._entity:{action} end");
        assert_eq!(after("b.activate", &extra), (expected, true), "{action}");
    }
}

#[test]
fn a_component_added_later_may_remove_itself_at_once() {
    let mut game = one_component(
        "function C:post_activate() self._entity:remove_component('m:a') end
         function C:destroy() print('destroy') end",
    );
    game.run(
        "local e = entities.create_entity()
         assert(e:add_component('m:a')._entity == e and e:get_component('m:a') == nil)",
    );
    assert_eq!(game.printed(), "destroy");
}

#[test]
fn an_entity_destroyed_inside_a_hook_runs_no_later_hook() {
    for hook in ["create", "activate", "post_activate"] {
        let extra =
            format!("{hook} = function(self) radiant.entities.destroy_entity(self._entity) end");
        let expected = ("c.destroy b.destroy a.destroy".to_owned(), false);
        assert_eq!(after(&format!("b.{hook}"), &extra), expected, "{hook}");
    }
}

#[test]
fn a_component_that_was_never_initialized_is_not_destroyed() {
    let extra = "initialize = function(self) radiant.entities.destroy_entity(self._entity) end";
    assert_eq!(after("b.initialize", extra), ("b.destroy a.destroy".to_owned(), false));
}

#[test]
fn an_entity_destroyed_inside_its_own_listener_ends_once() {
    let mut game = trio(
        "activate = function(self)
            local function vanish() radiant.entities.destroy_entity(self._entity) print('gone') end
            radiant.events.listen(self._entity, 'radiant:entity:hit', vanish)
            radiant.events.listen(self._entity, 'radiant:entity:hit', function() print('too late') end)
         end,
         destroy = function(self)
            radiant.entities.destroy_entity(self._entity)
            self._entity:remove_component('m:a')
         end",
    );
    let id = game.spawn("m:e").unwrap();
    game.printed();
    game.sim.hit(id, 500.0).unwrap();
    let is_end = |event: &Event| matches!(event, Event::Died { .. } | Event::Despawned { .. });
    assert_eq!(game.sim.events().iter().filter(|timed| is_end(&timed.event)).count(), 1);
    assert_eq!(game.printed(), "c.destroy b.destroy a.destroy gone");
}

#[test]
fn a_failing_destroy_is_reported_and_the_others_go_on() {
    let mut game = trio("destroy = function() error('no') end");
    let id = game.spawn("m:e").unwrap();
    game.printed();
    game.sim.with_host(|host| host.despawn(id)).unwrap();
    assert_eq!(only_fault(&game.sim).callback.unwrap(), "m:b.destroy");
    assert_eq!(game.printed(), "c.destroy b.destroy fault a.destroy");
    assert!(game.sim.host().is_empty());
}
