//! Classes, loggers, copies, JSON and call handlers.

use script_host::{Error, LogLevel};

use super::*;

#[test]
fn classes_inherit_construct_and_mix() {
    Game::new(&[]).run(
        "local Base = class()
         function Base:__init(n) self.n = n end
         function Base:__tostring() return 'n' .. self.n end
         function Base:name() return 'base' end
         function Base:twice() return 2 * self.n end
         local Derived = radiant.class(Base)
         function Derived:name() return 'derived of ' .. Base.name(self) end
         local object = Derived(4)
         assert(object:twice() == 8 and object:name() == 'derived of base' and tostring(object) == 'n4')

         local Mixed = class()
         function Mixed:name() return 'own' end
         radiant.mixin(Mixed, Base)
         assert(Mixed(2):twice() == 4 and Mixed(2):name() == 'own')",
    );
}

#[test]
fn a_mixin_brings_what_its_source_inherits() {
    let source = "local Base = class()
        function Base:name() return 'base' end
        function Base:kind() return 'base' end
        local Derived = class(Base)
        function Derived:name() return 'derived' end
        local object = radiant.mixin(class(), Derived)()
        return { object:name(), object:kind() }";
    assert_eq!(Game::new(&[]).run(source), json!(["derived", "base"]));
}

#[test]
fn a_logger_formats_and_never_raises() {
    let mut game = Game::new(&[]);
    game.run(
        "local log = radiant.log.create_logger('tag')
         log:error('%d of %s', 1, 'two')
         log:warning('%d', 'not a number')
         log:info('100%%')
         log:debug('50% done')
         log:detail(setmetatable({}, { __tostring = error }))
         log:set_entity(entities.create_entity()):set_prefix('>'):spam('%s', nil)",
    );
    let lines = game.sim.events().iter().filter_map(|timed| match &timed.event {
        Event::Log { level, message, .. } => Some((*level, message.as_str())),
        _ => None,
    });
    let expected = [
        (LogLevel::Error, "[tag] 1 of two"),
        (LogLevel::Warning, "[tag] %d not a number"),
        (LogLevel::Info, "[tag] 100%"),
        (LogLevel::Debug, "[tag] 50% done"),
        (LogLevel::Detail, "[tag] a table"),
        (LogLevel::Spam, "[tag] #1 > nil"),
    ];
    assert_eq!(lines.collect::<Vec<_>>(), expected);
}

#[test]
fn a_deep_copy_keeps_shape_and_leaves_entities_and_components_alone() {
    one_component("").run(
        "local e, shared, Class = entities.create_entity('m:e'), { 1 }, class()
         local source = { e = e, a = e:get_component('m:a'), one = shared, two = shared,
            at = _radiant.csg.Point2(1, 2), object = Class() }
         source.self = source
         local copy = radiant.deep_copy(source)
         assert(copy ~= source and copy.self == copy and copy.e == e and copy.a == source.a)
         assert(copy.one ~= shared and copy.one == copy.two and copy.one[1] == 1)
         assert(getmetatable(copy.object) == Class and copy.object ~= source.object)
         copy.at.x = 5
         assert(source.at.x == 1 and copy.at.y == 2)
         assert(radiant.shallow_copy(source).one == shared and radiant.deep_copy(3) == 3)

         local chain = {}
         for _ = 1, 20000 do chain = { chain } end
         assert(radiant.deep_copy(chain)[1] ~= chain[1])",
    );
}

#[test]
fn the_small_helpers_do_as_named() {
    let source = "local t = { b = 1, a = 2, 'x' }
        return { radiant.size(t), radiant.empty(t), radiant.empty {}, radiant.keys(t), radiant.is_server, unpack { 7 } }";
    assert_eq!(Game::new(&[]).run(source), json!([3, false, true, [1, "a", "b"], true, 7]));
}

#[test]
fn json_comes_as_a_fresh_copy_or_as_nil() {
    let definition = r#"{ "components": { "m:a": { "hp": 5 }, "sprite": { "z": 1 } },
        "entity_data": { "m:loot": { "table": "file(loot.json)" } } }"#;
    let mut game = Game::new(&[
        (
            "components/a.lua",
            &class("function C:initialize() self.json = radiant.entities.get_json(self) end"),
        ),
        ("entities/e.json", definition),
        ("entities/loot.json", r#"{ "gold": 3 }"#),
    ]);
    game.run(
        "local e = entities.create_entity('m:e')
         assert(e:get_uri() == 'm:e' and entities.get_entity(e:get_id()) == e)
         assert(e:get_component('m:a').json.hp == 5 and e:get_component('sprite') == nil)
         e:get_component('m:a').json.hp = 0
         assert(entities.get_component_data(e, 'm:a').hp == 5)
         assert(entities.get_component_data(e, 'sprite').z == 1 and entities.get_entity_data(e, 'x') == nil)
         assert(entities.create_entity():add_component('m:a').json == nil)
         radiant.resources.load_json('m:loot').gold = 0
         assert(radiant.resources.load_json(entities.get_entity_data(e, 'm:loot').table).gold == 3)",
    );
    for uri in ["m:lost", "lost.json", "../lost.json"] {
        let error = game.try_run(&format!("radiant.resources.load_json('{uri}')")).unwrap_err();
        assert_contains(error, "lost");
    }
}

#[test]
fn a_call_handler_answers_its_caller_alone() {
    let handler = class(
        "function C:buy(session, response, how, what)
            if how == 'return' then return { session.player, what } end
            if how == 'entity' then return what and what:get_uri() or 'gone' end
            if how == 'fail' then response:resolve(1) error('no stock') end
            if how == 'late' then return C.old:resolve(1) end
            C.old = response
            response[how](response, what)
         end",
    );
    let mut game = Game::new(&[("calls/buy.lua", &handler), ("entities/e.json", "{}")]);
    let id = game.run("return entities.create_entity('m:e'):get_id()");
    let mut call = |name: &str, how: &str, what: Value| {
        let (session, args) = (json!({ "player": 2 }), [json!(how), what]);
        game.sim
            .with_host(|host| host.call_function(name, session, &args))
            .map(|json| (*json).clone())
    };
    assert_eq!(call("m:buy", "resolve", json!({ "a": 1 })), Ok(json!({ "a": 1 })));
    let refused = call("m:buy", "reject", json!("poor"));
    assert!(matches!(refused, Err(Error::Rejected { reason, .. }) if *reason == "poor"));
    assert_contains(call("m:buy", "fail", json!(0)).unwrap_err(), "calls/buy.lua:4: no stock");
    assert_eq!(call("m:buy", "return", json!("axe")), Ok(json!([2, "axe"])));
    assert_contains(call("m:buy", "late", json!(0)).unwrap_err(), "answered already");
    assert_eq!(call("m:buy", "entity", json!({ "$entity": id })), Ok(json!("m:e")));
    assert_eq!(call("m:buy", "entity", json!({ "$entity": 99 })), Ok(json!("gone")));
    assert_contains(call("m:by", "", json!(0)).unwrap_err(), "scripts/mods/m/manifest.json");
    assert_no_faults(&game.sim);
}
