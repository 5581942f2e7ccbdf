//! A game's own actions, queries and mlua functions.

use script_host::serde_json::json;
use script_host::sim::Sim;
use script_host::{Action, ParamType, Query, Signature, Spawn};

use crate::support::*;

#[test]
fn a_custom_action_arrives_with_checked_arguments_by_name() {
    let script = "function on_spawn(e)
        drop('gem', Vec2(1, 2), e); game:drop('key', { 3, 4 })
        print(select(2, pcall(drop, 5)))
        print(select(2, pcall(drop, 'a', { 1, 1 }, e, 'extra')))
    end";
    let drop = Signature::new("drop")
        .param("item", ParamType::String)
        .param("at", ParamType::Point)
        .optional("from", ParamType::Entity);
    let mut sim = Sim::new(builder(&[("a.lua", script)]).action(drop).build().unwrap());
    sim.spawn(Spawn::script("a.lua")).unwrap();
    let args = sim.actions().map(|action| match action {
        Action::Custom { name, args, .. } if name == "drop" => (**args).clone(),
        other => panic!("{other:?}"),
    });
    let expected = [
        json!({ "item": "gem", "at": [1.0, 2.0], "from": 1 }),
        json!({ "item": "key", "at": [3.0, 4.0] }),
    ];
    assert_eq!(args.collect::<Vec<_>>(), expected);
    assert_eq!(
        logs(&sim),
        ["drop: `item` must be a string, got 5", "drop: takes 3 arguments, got 4"]
    );
}

#[test]
fn a_query_is_answered_only_inside_with_queries() {
    let script = "function update() print(pcall(height, 1)); print(pcall(height, 9)) end";
    let height = Signature::new("height").param("column", ParamType::Integer);
    let mut sim = Sim::new(builder(&[("a.lua", script)]).query(height).build().unwrap());
    sim.spawn(Spawn::script("a.lua")).unwrap();
    let terrain = [10, 20];
    let mut answers = |query: &Query| {
        let column = query.args["column"].as_u64().ok_or("negative column")?;
        Ok(json!(terrain.get(column as usize).ok_or("off the map")?))
    };
    sim.with_queries(&mut answers, Sim::step);
    sim.step();
    assert_eq!(logs(&sim)[..2], ["true\t20", "false\theight: off the map"]);
    assert_contains(logs(&sim)[2], "with_queries");
}

#[test]
fn the_hook_gets_each_new_vm_and_its_errors_have_a_place() {
    let builder = builder(&[("a.lua", "function update()\n print(double(4))\n double({}) end")]);
    let builder = builder.on_new_vm(|lua| {
        assert!(lua.globals().get::<Option<bool>>("absent")?.is_none());
        lua.globals().set("double", lua.create_function(|_, n: i64| Ok(n * 2))?)
    });
    let mut sim = Sim::new(builder.build().unwrap());
    sim.spawn(Spawn::script("a.lua")).unwrap();
    sim.step();
    assert_eq!(logs(&sim), ["8"]);
    assert_contains(only_fault(&sim), "a.lua:3: error converting Lua table to i64");
}

#[test]
fn a_lua_state_that_the_game_keeps_outlives_the_host_harmlessly() {
    let (keep, kept) = std::sync::mpsc::channel();
    let script = "function on_spawn() export(coroutine.wrap(function() play_sound('a') end)) end";
    let builder = builder(&[("a.lua", script)]).on_new_vm(move |lua| {
        let keep = keep.clone();
        let export = move |lua: &script_host::mlua::Lua, function: script_host::mlua::Function| {
            Ok(keep.send((lua.clone(), function)).is_ok())
        };
        lua.globals().set("export", lua.create_function(export)?)
    });
    builder.build().unwrap().spawn(Spawn::script("a.lua")).unwrap();
    let (_lua, function) = kept.recv().unwrap();
    assert_contains(
        function.call::<()>(()).unwrap_err(),
        "only while the host is running a script",
    );
}

#[test]
fn bad_settings_fail_the_build() {
    let error = |builder: script_host::HostBuilder| builder.build().unwrap_err();
    assert_contains(
        error(builder(&[]).action(Signature::new("end"))),
        "not a name that Lua allows",
    );
    assert_contains(
        error(builder(&[]).action(Signature::new("a")).query(Signature::new("a"))),
        "twice",
    );
    assert_contains(error(builder(&[]).bounds([1.0, 0.0], [0.0, 0.0])), "not a rectangle");
    assert_contains(error(builder(&[]).asset_dir("no/such/folder")), "no/such/folder");
}
