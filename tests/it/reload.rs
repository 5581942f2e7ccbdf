//! Hot reload.

use script_host::sim::Sim;
use script_host::{EntityId, Event, FaultKind, MemoryAssets, ScriptHost, Spawn};

use crate::support::*;

struct Editor {
    sim: Sim,
    assets: MemoryAssets,
}

impl Editor {
    fn new(files: &[(&str, &str)]) -> Self {
        let assets: MemoryAssets = files.iter().copied().collect();
        Self {
            sim: Sim::new(ScriptHost::builder().assets(assets.clone()).build().unwrap()),
            assets,
        }
    }

    fn spawn(&mut self) -> EntityId {
        self.sim.spawn(Spawn::script("a.lua")).unwrap()
    }

    fn save(&mut self, path: &str, text: &str) -> script_host::Result<()> {
        self.assets.insert(path, text);
        self.sim.take_events();
        self.sim.with_host(|host| host.reload(path))
    }
}

/// What a tick prints after `source` has run for two ticks and then had `from` changed to `to`.
fn after_edit(source: &str, from: &str, to: &str) -> String {
    let mut editor = Editor::new(&[("a.lua", source)]);
    editor.spawn();
    steps(&mut editor.sim, 2);
    assert!(source.contains(from));
    // Twice, since the second must find nothing more to change.
    for _ in 0..2 {
        editor.save("a.lua", &source.replace(from, to)).unwrap();
    }
    editor.sim.step();
    assert_no_faults(&editor.sim);
    logs(&editor.sim).join(" ").replace('\t', " ")
}

#[test]
fn a_variable_keeps_what_the_script_did_unless_its_starting_value_was_edited() {
    let source = "local speed, count = 10, 0
        total = 100
        local config = { size = 1, hits = 0, at = Vec2(1, 1), list = { 'a' } }
        function update()
          count, total, config.hits, config.at.x = count + 1, total + 1, config.hits + 1, config.at.x + 1
          table.insert(config.list, 'x')
          print(speed, count, total, config.size, config.hits, config.at.x, table.concat(config.list))
        end";
    for (from, to, expected) in [
        ("10, 0", "20, 0", "20 3 103 1 3 4.0 axxx"),
        ("10, 0", "10, 50", "10 51 103 1 3 4.0 axxx"),
        ("total = 100", "total = 0", "10 3 1 1 3 4.0 axxx"),
        ("size = 1", "size = 2", "10 3 103 2 3 4.0 axxx"),
        ("Vec2(1, 1)", "Vec2(7, 1)", "10 3 103 1 3 8.0 axxx"),
        ("{ 'a' }", "{ 'b', 'c' }", "10 3 103 1 3 4.0 bcx"),
        (
            "function update()",
            "function early() return count end function update()",
            "10 3 103 1 3 4.0 axxx",
        ),
    ] {
        assert_eq!(after_edit(source, from, to), expected, "{to}");
    }
}

#[test]
fn a_table_that_the_script_replaced_is_kept_unless_its_first_contents_were_edited() {
    let source =
        "local wave = { n = 1 } function update() wave = { n = wave.n + 1 }; print(wave.n) end";
    assert_eq!(after_edit(source, "+ 1", "+ 10"), "13");
    assert_eq!(after_edit(source, "{ n = 1 }", "{ n = 50 }"), "51");
}

#[test]
fn functions_are_replaced_wherever_they_are_held() {
    let source = "local Boss = {}; Boss.__index = Boss
        function Boss:name() return 'old' end
        local function attack() return 'old' end
        function on_spawn(e) setmetatable(e, Boss); e.attack, e.set = attack, { [attack] = true } end
        function update(e) print(e:name(), e.attack(), e.set[attack], getmetatable(e) == Boss) end";
    assert_eq!(after_edit(source, "'old'", "'new'"), "new new true true");
}

#[test]
fn callbacks_may_be_added_and_removed() {
    assert_eq!(after_edit("function update() print(1) end", "update", "unused"), "");
    assert_eq!(after_edit("function unused() print(1) end", "unused", "update"), "1");
}

#[test]
fn a_task_from_a_callback_sees_new_values_and_is_never_doubled() {
    let source = "local word = 'old'
        local function emit() while true do wait(0); print(word) end end
        function on_spawn() fork(emit) end";
    assert_eq!(after_edit(source, "'old'", "'new'"), "new");
    assert_eq!(
        after_edit(
            source,
            "function on_spawn",
            "function on_reload() fork(emit) end function on_spawn"
        ),
        "old"
    );
}

#[test]
fn every_instance_gets_the_edit_with_its_health_phase_and_fellows_intact() {
    let source = "local SPEED, members = 10, {}
        function on_spawn(e) members[#members + 1] = e end
        phase('first', { until_health = 0.5 }, function() wait(99) end)
        phase('second', function(e, _, restarted)
          if not restarted then spawn_enemy('minion', 0, 0) end
          fork(function() while true do wait(0); e.vx = SPEED; print(#members) end end)
          wait(99)
        end)";
    let mut editor = Editor::new(&[("a.lua", source)]);
    let grouped = Spawn::script("a.lua").group("swarm");
    let ids = [
        editor.spawn(),
        editor.sim.spawn(grouped.clone()).unwrap(),
        editor.sim.spawn(grouped).unwrap(),
    ];
    for id in ids {
        editor.sim.hit(id, 99.0).unwrap();
    }
    editor.save("a.lua", &source.replace("= 10", "= 25")).unwrap();
    editor.sim.step();

    let Editor { sim, .. } = editor;
    let is_restart =
        |event: &Event| matches!(event, Event::PhaseStarted { index: 1, restarted: true, .. });
    assert_eq!(sim.events().iter().filter(|timed| is_restart(&timed.event)).count(), 3);
    assert_eq!((logs(&sim), sim.actions().count()), (vec!["1", "2", "2"], 0));
    assert!(sim.host().states().all(|(_, state)| (state.velocity.x, state.health) == (25.0, 50.0)));
}

#[test]
fn an_edit_to_a_module_reaches_what_other_files_took_from_it() {
    let module = "local M = { speed = 1, calls = 0 } function M.word() M.calls = M.calls + 1; return 'old' end return M";
    let script = "local m = require 'b'; local speed, word = m.speed, m.word
        function update() print(speed, word(), m.calls) end";
    let mut editor =
        Editor::new(&[("a.lua", script), ("b.lua", "return require 'c'"), ("c.lua", module)]);
    editor.spawn();
    editor.sim.step();
    editor.save("c.lua", &module.replace("old", "new").replace("speed = 1", "speed = 2")).unwrap();
    editor.sim.step();
    assert_eq!(logs(&editor.sim), ["2\tnew\t2"]);
}

#[test]
fn code_that_does_not_load_leaves_the_old_code_running() {
    for (broken, kind) in [
        ("\nfunction (", FaultKind::Load),
        ("update = nil\nerror()", FaultKind::Load),
        ("\nwhile true do end", FaultKind::Budget),
    ] {
        let mut editor = Editor::new(&[("a.lua", "function update() print('old') end")]);
        editor.spawn();
        editor.spawn();
        assert_contains(editor.save("a.lua", broken).unwrap_err(), "a.lua:2:");
        editor.spawn();
        editor.sim.step();
        assert_eq!((only_fault(&editor.sim).kind, logs(&editor.sim)), (kind, vec!["old"; 3]));
    }
}

#[test]
fn a_kind_file_is_read_again_for_later_spawns() {
    let path = "scripts/enemies/rock.json";
    let mut editor = Editor::new(&[(path, r#"{ "health": 1 }"#)]);
    editor.sim.spawn(Spawn::kind("rock")).unwrap();
    assert_contains(editor.save(path, r#"{ "helth": 3 }"#).unwrap_err(), "did you mean");
    editor.sim.spawn(Spawn::kind("rock")).unwrap();
    editor.save(path, r#"{ "health": 2 }"#).unwrap();
    editor.sim.spawn(Spawn::kind("rock")).unwrap();
    assert_eq!(
        editor.sim.host().states().map(|(_, state)| state.health).collect::<Vec<_>>(),
        [1.0, 1.0, 2.0]
    );
}

#[cfg(feature = "hot-reload")]
#[test]
fn the_watcher_follows_edits_renames_errors_and_fixes() {
    use std::time::Duration;

    let folder = tempfile::tempdir().unwrap();
    let (file, draft) = (folder.path().join("a.lua"), folder.path().join("a.lua~"));
    let source = |speed: &str| format!("function update(e) e.vx = {speed} end");
    std::fs::write(&file, source("1")).unwrap();
    let mut sim =
        Sim::new(ScriptHost::builder().asset_dir(folder.path()).hot_reload(true).build().unwrap());
    let id = sim.spawn(Spawn::script("a.lua")).unwrap();
    let mut speed_after = |text: String, by_rename: bool| {
        std::fs::write(if by_rename { &draft } else { &file }, text).unwrap();
        if by_rename {
            std::fs::rename(&draft, &file).unwrap();
        }
        sim.take_events();
        let noticed = sim.run_until(50.0, |sim| {
            std::thread::sleep(Duration::from_millis(5));
            !sim.events().is_empty()
        });
        assert!(noticed);
        (
            sim.host().state(id).unwrap().velocity.x,
            sim.faults().count(),
            sim.host().is_suspended(id),
        )
    };
    assert_eq!(speed_after(source("2"), false), (2.0, 0, false));
    assert_eq!(speed_after(source("3"), true), (3.0, 0, false));
    assert_eq!(speed_after(source("= 4"), true), (3.0, 1, false));
    assert_eq!(speed_after(source("nothing.speed"), false), (3.0, 1, true));
    assert_eq!(speed_after(source("5"), true), (5.0, 0, false));
}

#[test]
fn a_timeout_that_an_edit_puts_in_the_past_ends_the_phase_now() {
    let source = "phase('a', { timeout = 99 }, function() wait(99) end)
        phase('b', function() while true do wait(0.01); print('shot') end end)";
    assert_eq!(after_edit(source, "timeout = 99", "timeout = 0.001"), "shot");
}

#[test]
fn what_the_top_level_registers_with_a_module_is_there_once() {
    ["#list + 1", "n * 2", "'id' .. n", "f"].into_iter().for_each(check_registration);
}

fn check_registration(key: &str) {
    let hooks = &format!(
        "local list, n = {{}}, 0
        local function run() for _, f in pairs(list) do f() end end
        return {{ add = function(f) n = n + 1 list[{key}] = f end, run = run }}"
    );
    let source = |word| {
        format!(
            "local hooks = require 'hooks' hooks.add(function() print('{word}') end) update = hooks.run"
        )
    };
    let mut editor = Editor::new(&[("a.lua", &source("old")), ("hooks.lua", hooks)]);
    editor.spawn();
    editor.save("a.lua", &(source("broken") + " error()")).unwrap_err();
    for word in ["new", "newer"] {
        editor.save("a.lua", &source(word)).unwrap();
        editor.sim.step();
        assert_eq!(logs(&editor.sim), [word]);
    }
}

#[test]
fn memory_stays_flat_over_many_reloads() {
    let source = "local rows = {} for n = 1, 200 do rows[n] = { n, function() return n end } end
        phase('a', function() wait(#rows) end)";
    let assets = MemoryAssets::new().with("a.lua", source);
    let mut host = ScriptHost::builder().assets(assets).max_memory(1 << 20).build().unwrap();
    host.spawn(Spawn::script("a.lua")).unwrap();
    for _ in 0..60 {
        host.reload("a.lua").unwrap();
        host.tick(0.01);
        assert!(!host.drain_events().any(|event| matches!(event, Event::Fault(_))));
    }
}

#[test]
fn a_file_that_no_enemy_uses_is_refused_if_its_top_level_fails() {
    let mut editor = Editor::new(&[("a.lua", "function on_spawn() print('good') end")]);
    let id = editor.spawn();
    editor.sim.with_host(|host| host.despawn(id)).unwrap();
    assert_contains(editor.save("a.lua", "\nerror('oops')").unwrap_err(), "a.lua:2: oops");
    editor.spawn();
    assert_eq!(logs(&editor.sim), ["good"]);
}

#[test]
fn a_registration_that_an_edit_removes_is_gone_and_parallel_lists_stay_in_step() {
    let hooks = "local names, list = {}, {}
        local function add(name, f) table.insert(names, name) table.insert(list, f) end
        return { add = add, run = function() for n, f in ipairs(list) do f(#names == #list) end end }";
    let source = |words: &[&str]| {
        let add = |word| format!("hooks.add('x', function(same) print('{word}', same) end) ");
        format!(
            "local hooks = require 'hooks' update = hooks.run {}",
            String::from_iter(words.iter().map(add))
        )
    };
    let mut editor = Editor::new(&[("a.lua", &source(&["a", "b"])), ("hooks.lua", hooks)]);
    editor.spawn();
    editor.save("a.lua", &source(&["c", "d"])).unwrap();
    editor.sim.step();
    assert_eq!(logs(&editor.sim), ["c\ttrue", "d\ttrue"]);
    editor.save("a.lua", &source(&["d"])).unwrap();
    editor.sim.step();
    assert!(matches!(logs(&editor.sim)[..], [only] if only.starts_with('d')));
}
