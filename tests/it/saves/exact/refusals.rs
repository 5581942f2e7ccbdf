//! What an exact save cannot hold.

use script_host::{Error, HostBuilder, MemoryAssets, ScriptHost, Spawn};

use super::{DT, with_toolbox};
use crate::saves::logs;
use crate::support::{assert_contains, builder};

fn started(builder: HostBuilder) -> ScriptHost {
    let mut host = builder.build().unwrap();
    host.spawn(Spawn::script("a.lua")).unwrap();
    host.drain_events();
    host
}

#[track_caller]
fn refusal(host: &mut ScriptHost) -> [String; 2] {
    match host.save_exact() {
        Err(Error::Unsaveable { path, reason, .. }) => [path, reason],
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_wait_inside_a_metamethod_is_refused_with_its_line() {
    for (metamethod, statement) in [
        ("__index", "local _ = odd.key"),
        ("__newindex", "odd.key = 1"),
        ("__add", "local _ = odd + 1"),
        ("__lt", "local _ = odd < odd"),
        ("__concat", "local _ = odd .. 'a'"),
        ("__pairs", "pairs(odd)"),
        ("__close", "do local _ <close> = odd end"),
        ("__close", "local _ <close> = odd"),
        ("__close", "pcall(function() local _ <close> = odd error() end)"),
    ] {
        let source = format!(
            "local odd = setmetatable({{}}, {{ {metamethod} = function()
                wait_ticks() print('went on') end }})
            phase('p', function() {statement} end)"
        );
        let mut host = started(builder(&[("a.lua", &source)]));
        assert_eq!(
            refusal(&mut host),
            ["(a task of a#1)", "it is waiting at a.lua:2, inside a metamethod"],
            "{statement}"
        );
        host.tick(DT);
        assert_eq!(logs(&mut host), ["went on"]);
        host.save_exact().unwrap();
    }
}

#[test]
fn what_the_game_makes_while_running_is_refused_with_its_path() {
    struct Sword;
    impl script_host::mlua::UserData for Sword {}
    for (statement, path, reason) in [
        ("e.gear = { sword() }", "a#1.gear[1]", "it is a userdata"),
        ("KEPT = spell()", "a.lua: _G.KEPT", "it is a function that the game has made"),
        (
            "local add = toolbox.adder(1) e.f = function() return add end",
            "a#1.f.(local add)",
            "`on_new_vm`",
        ),
        (
            "fork(function() local held = sword() wait(1) end)",
            "(a task of a#1).(a local)",
            "a userdata",
        ),
        (
            "fork(toolbox.rest)",
            "(a task of a#1)",
            "inside a function from Lua that `on_new_vm` has added",
        ),
    ] {
        let source = format!("function on_spawn(e) {statement} end");
        let builder = with_toolbox(builder(&[("a.lua", &source)])).on_new_vm(|lua| {
            lua.globals().set("sword", lua.create_function(|_, ()| Ok(Sword))?)?;
            lua.globals()
                .set("spell", lua.create_function(|lua, ()| lua.create_function(|_, ()| Ok(())))?)
        });
        let [found_path, found_reason] = refusal(&mut started(builder));
        assert_eq!(found_path, path);
        assert_contains(found_reason, reason);
    }
}

#[test]
fn code_that_a_reload_has_replaced_is_refused_and_code_that_it_kept_is_not() {
    let source =
        "SPEED = 1 function on_spawn()\nfork(function() wait_ticks() print('old') end) end";
    let files = MemoryAssets::new().with("a.lua", source);
    let mut host = started(ScriptHost::builder().assets(files.clone()));
    let mut edit = |source: String| {
        files.insert("a.lua", source);
        host.reload("a.lua").unwrap();
        host.save_exact()
    };
    let save = edit(source.replace("SPEED = 1", "SPEED = 2")).unwrap();
    let error = edit(source.replace("old", "new")).unwrap_err();
    assert_contains(error, "inside a function that was at a.lua:2 before a reload changed it");

    files.insert("a.lua", source.replace("SPEED = 1", "SPEED = 2"));
    let mut host = ScriptHost::builder().assets(files).build().unwrap();
    host.load(&save).unwrap();
    host.tick(DT);
    assert_eq!(logs(&mut host), ["old"]);
}

#[test]
fn a_lenient_save_warns_and_restarts_that_vm_alone() {
    let source = "phase('p', function(e) print(e.id) wait(0.01)
        local _ = e.id == 1 and setmetatable({}, { __index = function() wait(9) end }).key
        wait_ticks() print('went on') end)";
    let mut host = started(builder(&[("a.lua", source)]).lenient_saves(true));
    host.spawn(Spawn::script("a.lua")).unwrap();
    host.tick(DT);
    host.drain_events();
    let save = host.save_exact().unwrap();
    let [warning] = &logs(&mut host)[..] else { panic!() };
    assert_contains(
        warning,
        "a.lua:2, inside a metamethod; after a load its scripts will have lost their tasks",
    );
    host.load(&save).unwrap();
    host.tick(DT);
    assert_eq!(logs(&mut host), ["1", "went on"]);
}

#[test]
fn a_function_that_the_game_no_longer_has_fails_the_load() {
    let source =
        "function on_spawn(e) fork(function() local double = toolbox.double wait(9) end) end";
    let save = started(with_toolbox(builder(&[("a.lua", source)]))).save_exact().unwrap();
    let error = builder(&[("a.lua", source)]).build().unwrap().load(&save).unwrap_err();
    assert_eq!(
        error.to_string(),
        "toolbox.double does not survive a save: the host no longer has it"
    );
}

#[test]
fn a_save_that_is_far_over_this_hosts_memory_limit_is_refused() {
    let source = "function on_spawn(e) fork(function() local list = { ('x'):rep(1e5):byte(1, -1) } wait(9) end) end";
    let builder = builder(&[("a.lua", source)]);
    let save = started(builder.clone().max_memory(64 << 20)).save_exact().unwrap();
    assert_contains(
        builder.max_memory(200 << 10).build().unwrap().load(&save).unwrap_err(),
        "max_memory",
    );
}

#[test]
fn a_coroutine_of_the_games_is_refused_once_it_has_started() {
    let hook = "next_id = coroutine.wrap(function() for id = 1, 9 do coroutine.yield(id) end end)";
    let builder = builder(&[("a.lua", "function update() next_id() end")]);
    let mut host = started(builder.on_new_vm(move |lua| lua.load(hook).exec()));
    host.save_exact().unwrap();
    host.tick(DT);
    assert_eq!(refusal(&mut host)[0], "_G.next_id");
}
