//! Each limit, the host-wide ones included, and what a kill leaves behind.

use std::time::Duration;

use script_host::sim::Sim;
use script_host::{Error, FaultKind, Fire, HostBuilder, PatternMovement, Query, Signature, Spawn};

use crate::support::*;

fn start(builder: HostBuilder, spawns: impl IntoIterator<Item = Spawn>) -> Sim {
    let mut sim = Sim::new(builder.build().unwrap());
    for spawn in spawns {
        sim.spawn(spawn).unwrap();
    }
    sim
}

fn script(source: &str) -> HostBuilder {
    builder(&[
        ("a.lua", source),
        ("neighbour.lua", "function update() for _ = 1, 500 do end print('on') end"),
    ])
}

#[test]
fn a_kill_skips_handlers_and_leaves_captured_locals_whole() {
    let source = "local kept
        function update()
          local secret = 'whole'
          kept = function() return secret end
          xpcall(function() while true do end end, function() print('handler') end)
          print('after')
        end
        function look() return kept() end";
    let (mut sim, id) = enemy(source);
    sim.step();
    let fault = only_fault(&sim);
    assert_eq!((fault.kind, fault.line, logs(&sim).len()), (FaultKind::Budget, Some(5), 0));
    assert_contains(fault, "limit of 1000000 instructions in one call; does a loop lack a `wait`");
    assert_eq!(
        *sim.with_host(|host| host.resume(id).and_then(|()| host.call(id, "look", &[]))).unwrap(),
        "whole"
    );
}

#[test]
fn a_killed_coroutine_can_never_run_again() {
    let (mut sim, id) = enemy(
        "local function spin() while true do end end
         local thread = coroutine.create(function()
           local _ <close> = setmetatable({}, { __close = spin })
           spin()
         end)
         function on_hit() coroutine.resume(thread) end
         function update() print(coroutine.resume(thread)); print((coroutine.close(thread))) end",
    );
    sim.hit(id, 1.0).unwrap();
    sim.with_host(|host| host.resume(id)).unwrap();
    sim.step();
    assert_eq!(
        (only_fault(&sim).kind, logs(&sim)),
        (FaultKind::Budget, vec!["false\tcannot resume dead coroutine", "false"])
    );
}

#[test]
fn the_budget_is_per_tick_and_can_be_raised_or_turned_off() {
    let source = "function update() for _ = 1, 1500000 do end end";
    for (budget, faults) in [(1_000_000, 1), (2_000_000, 0), (0, 0)] {
        let mut sim = start(script(source).max_instructions(budget), [Spawn::script("a.lua")]);
        steps(&mut sim, 3);
        assert_eq!(sim.faults().count(), faults);
    }
}

#[test]
fn memory_and_quotas_hold_with_the_budget_off() {
    for (body, kind) in [
        ("local t = {} while true do pcall(function() t[#t + 1] = {} end) end", FaultKind::Memory),
        ("while true do coroutine.resume(coroutine.create(play_sound), 'a') end", FaultKind::Quota),
    ] {
        let builder = script(&format!("function update() {body} end")).max_instructions(0);
        let mut sim = start(builder.max_memory(1 << 20), [Spawn::script("a.lua")]);
        sim.step();
        assert_eq!(only_fault(&sim).kind, kind);
    }
}

#[test]
fn wall_time_backs_up_the_budget() {
    let builder = script("function update() while true do end end").max_instructions(u64::MAX);
    let mut sim =
        start(builder.max_callback_time(Duration::from_millis(20)), [Spawn::script("a.lua")]);
    sim.step();
    assert_contains(only_fault(&sim), "max_callback_time");
}

#[test]
fn garbage_does_not_count_against_the_memory_limit() {
    let source = "local live = ('a'):rep(600000)
        function update() for n = 1, 200 do local _ = live:sub(n, n + 2000) end end";
    let mut sim = start(script(source).max_memory(1 << 20), [Spawn::script("a.lua")]);
    steps(&mut sim, 50);
    assert_no_faults(&sim);
}

#[test]
fn a_crowd_of_hogs_meets_the_ticks_budget_and_a_modest_neighbour_outlives_them() {
    let hogs = vec![Spawn::script("a.lua"); 20];
    let builder =
        script("function update() for _ = 1, 50000 do end end").max_tick_instructions(300_000);
    let mut sim = start(builder, hogs.into_iter().chain([Spawn::script("neighbour.lua")]));
    steps(&mut sim, 2);
    assert_eq!((logs(&sim).len(), sim.faults().count()), (2, 14));
    sim.faults().for_each(|fault| assert_contains(fault, "max_tick_instructions"));
}

#[test]
fn a_script_that_spawns_copies_of_itself_meets_the_host_wide_limits() {
    let source = "function update() spawn_enemy('copy', 0, 0); spawn_enemy('copy', 0, 0) end";
    let own = Spawn::script("a.lua");
    for (builder, kind, setter, most) in [
        (script(source).max_vms(50), own.clone(), "max_vms", 50),
        (script(source).max_total_memory(1 << 20), own.clone(), "max_total_memory", 60),
        (script(source).max_entities(300), own.clone().group("g"), "max_entities", 300),
        (script(source).max_group_memory(200_000), own.clone().group("g"), "max_group_memory", 300),
    ] {
        let mut sim = start(
            builder.kind("copy", kind),
            [Spawn::script("neighbour.lua"), Spawn::kind("copy")],
        );
        steps(&mut sim, 12);
        assert!((10..=most).contains(&sim.host().len()), "{setter}: {}", sim.host().len());
        assert!(sim.faults().count() > 0);
        sim.faults().for_each(|fault| assert_contains(fault, setter));
        assert_eq!(logs(&sim).len(), 12);
    }
}

#[test]
fn a_game_that_never_drains_does_not_fill_its_memory() {
    let mut host = script("function update() play_sound('a') end").max_events(100).build().unwrap();
    host.spawn(Spawn::script("a.lua")).unwrap();
    host.spawn(Spawn::pattern(PatternMovement::straight([1.0, 0.0], 1.0)).fire(Fire::every(0.01)))
        .unwrap();
    (0..1000).for_each(|_| host.tick(0.1));
    let events: Vec<_> = host.drain_events().collect();
    assert!(events.len() <= 102, "{}", events.len());
    assert_contains(format!("{:?}", events.last()), "max_events");
}

#[test]
fn params_that_the_host_keeps_for_scripts_are_bounded() {
    let source = "function update() spawn_enemy('rock', 0, 0, { text = ('a'):rep(100000) }) end";
    let rock = Spawn::pattern(PatternMovement::straight([1.0, 0.0], 1.0));
    let mut sim = start(
        script(source).kind("rock", rock).max_total_memory(16 << 20),
        [Spawn::script("a.lua")],
    );
    steps(&mut sim, 20);
    assert_contains(only_fault(&sim), "payload held by the whole host");
    assert_eq!(sim.host().len(), 11);
}

#[test]
fn no_memory_limit_makes_the_host_panic() {
    let source = "local hoard = {}
        function update(e, dt, params)
          for n = 1, 40 do
            local text = ('x'):rep(n * 7) .. #hoard
            hoard[#hoard + 1] = { text:gsub('x', 'yy'), Vec2(n, n), get_entity(e.id), get_players(), extra(text) }
            e[text] = coroutine.wrap(function() for _ in pairs(params) do coroutine.yield() end end)
            e[text]()
            pcall(spawn_bullet, 0, 0, 1, 0, 1, { text, { n } })
            send(e, 'note', { text })
          end
        end
        function on_message(e, name, data) hoard[#hoard + 1] = data end";
    let mut outcomes = [0; 2];
    for limit in (0..120_000).step_by(509) {
        let builder = script(source).max_memory(limit).on_new_vm(|lua| {
            lua.globals().set(
                "extra",
                lua.create_function(|lua, text: String| lua.create_sequence_from([text]))?,
            )
        });
        let mut sim = start(builder, []);
        let fault = match sim.spawn(Spawn::script("a.lua").param("a", 1).param("b", "two")) {
            Err(Error::Script(fault)) => *fault,
            Err(other) => panic!("{limit}: {other}"),
            Ok(id) => {
                assert!(sim.run_until(1.0, |sim| sim.faults().count() > 0), "{limit}");
                sim.hit(id, 100.0).unwrap();
                only_fault(&sim)
            }
        };
        assert_eq!(fault.kind, FaultKind::Memory, "{limit}: {fault}");
        outcomes[usize::from(fault.entity.is_some())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 10), "{outcomes:?}");
}

#[test]
fn a_panic_in_the_games_function_is_a_fault_that_no_script_can_catch() {
    for function in ["from_mlua", "from_query"] {
        for attempt in [
            "pcall(f)",
            "xpcall(f, print)",
            "coroutine.resume(coroutine.create(f))",
            "pcall(table.sort, { 1, 2 }, function() f() end)",
            "pcall(function() local _ <close> = setmetatable({}, { __close = function() error('cover') end }); f() end)",
        ] {
            let source =
                format!("local f = {function}\nfunction update() {attempt}; print('survived') end");
            let builder = script(&source).query(Signature::new("from_query")).on_new_vm(|lua| {
                let explode = |_: &_, ()| -> script_host::mlua::Result<()> { panic!("boom") };
                lua.globals().set("from_mlua", lua.create_function(explode)?)
            });
            let mut sim = start(builder, [Spawn::script("a.lua"), Spawn::script("neighbour.lua")]);
            sim.with_queries(&mut |_: &Query| panic!("boom"), |sim| steps(sim, 2));
            assert_contains(only_fault(&sim), "a.lua:2: a Rust function panicked: boom");
            assert_eq!(logs(&sim), ["on", "on"], "{function} in {attempt}");
        }
    }
}

#[cfg(unix)]
#[test]
fn no_path_leaves_the_asset_root() {
    let outside = tempfile::tempdir().unwrap();
    let (root, secret) = (outside.path().join("root"), outside.path().join("secret.lua"));
    std::fs::create_dir(&root).unwrap();
    std::fs::write(&secret, "print('leaked')").unwrap();
    std::os::unix::fs::symlink(&secret, root.join("link.lua")).unwrap();
    std::os::unix::fs::symlink(outside.path(), root.join("up")).unwrap();
    std::fs::write(root.join("a.lua"), "function on_spawn(_, params) require(params.path) end")
        .unwrap();

    let mut sim = start(script_host::ScriptHost::builder().asset_dir(&root), []);
    for path in [
        "../secret.lua",
        r"..\secret.lua",
        "x/../../secret.lua",
        secret.to_str().unwrap(),
        "link.lua",
        "up/secret.lua",
    ] {
        for spawn in [Spawn::script(path), Spawn::script("a.lua").param("path", path)] {
            assert_contains(sim.spawn(spawn).unwrap_err(), "asset root");
        }
    }
    assert_eq!(logs(&sim).len(), 0);
}

#[test]
fn a_script_cannot_tamper_with_what_its_group_shares_through_metatables() {
    let (sim, _) = enemy(
        "function on_spawn(e)
           print(getmetatable(e), getmetatable(_G), type(getmetatable('')) == 'table', getmetatable(game))
           setmetatable(_G, { __index = function(_, name) error('undefined: ' .. name, 0) end })
           print(math.floor(1.5), pcall(function() return nope end))
         end",
    );
    assert_eq!(logs(&sim), ["nil\tnil\tfalse\tGame", "1\tfalse\tundefined: nope"]);
}

#[test]
fn a_callback_that_fills_the_stack_with_results_does_no_harm() {
    for count in [999_900, 999_985, 999_987] {
        let source = format!(
            "local text = ('a'):rep({count}) function update() end function on_hit() return text:byte(1, -1) end"
        );
        let mut sim =
            start(script(&source).max_instructions(0), [Spawn::script("a.lua").group("roomy")]);
        let id = sim.host().states().next().unwrap().0;
        assert_eq!(sim.hit(id, 1.0).unwrap().dealt, 1.0);
        assert_contains(only_fault(&sim), "stack overflow");
    }
}

#[test]
fn slow_calls_add_up_to_a_limit_on_the_whole_tick() {
    let source = "local a, b = ('a'):rep(1 << 20), ('a'):rep(1 << 20) function update() while a == b do end end";
    let builder = script(source).max_callback_time(Duration::from_millis(50));
    let mut sim = start(builder, vec![Spawn::script("a.lua"); 10]);
    sim.step();
    let rationed =
        sim.faults().filter(|fault| fault.message.contains("in one tick for the whole host"));
    assert!(rationed.count() >= 8);
}

#[test]
fn files_and_kinds_give_no_way_around_the_quotas() {
    let fat = script_host::serde_json::json!({ "script_params": { "list": vec![1; 20_000] } })
        .to_string();
    for (body, cause) in [
        ("for _ = 1, 20 do pcall(require, 'noisy') end", "max_outputs"),
        ("for _ = 1, 20 do spawn_enemy('fat', 0, 0, { a = 1 }) end", "max_payload"),
        ("spawn_enemy('1/../fat', 0, 0)", "must be a plain path"),
    ] {
        let source = format!("function update() {body} end");
        let noisy = "spawn_bullet_circle(0, 0, 9000, 1) error()";
        let files = [("a.lua", &*source), ("noisy.lua", noisy), ("scripts/enemies/fat.json", &fat)];
        let mut sim = start(builder(&files), [Spawn::script("a.lua")]);
        sim.step();
        assert_contains(only_fault(&sim), cause);
    }
}

#[test]
fn a_broken_file_is_read_once_however_often_scripts_ask_for_it() {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    struct Counting(script_host::MemoryAssets, Arc<AtomicUsize>);
    impl script_host::Assets for Counting {
        fn read(&self, path: &str, max_len: usize) -> std::io::Result<Vec<u8>> {
            self.1
                .fetch_add(usize::from(path.contains("broken") && max_len > 0), Ordering::Relaxed);
            self.0.read(path, max_len)
        }

        fn list(&self, dir: &str) -> std::io::Result<Vec<String>> {
            self.0.list(dir)
        }
    }
    let source =
        "function update() pcall(require, 'broken'); pcall(spawn_enemy, 'broken', 0, 0) end";
    let files = [("a.lua", source), ("broken.lua", "("), ("scripts/enemies/broken.json", "{")];
    let reads = Arc::new(AtomicUsize::new(0));
    let assets = Counting(files.into_iter().collect(), Arc::clone(&reads));
    steps(&mut start(builder(&[]).assets(assets), [Spawn::script("a.lua")]), 10);
    assert_eq!(reads.load(Ordering::Relaxed), 2);
}

#[test]
fn every_shipped_level_runs_under_strict_limits() {
    for level in ["bulwark", "reef", "warden"] {
        // An unoptimised build is too slow for the limit on wall time.
        let strict = script_host::ScriptHost::builder()
            .strict_limits()
            .max_callback_time(Duration::from_secs(9));
        let mut sim = Sim::new(strict.build().unwrap());
        let frame = sim.host().load_frame(&format!("scripts/levels/{level}.wgf.json")).unwrap();
        sim.with_host(|host| host.start_frame(&frame, [0.0, 0.0]));
        for _ in 0..120 {
            steps(&mut sim, 30);
            let ids: Vec<_> = sim.host().states().map(|(id, _)| id).collect();
            ids.into_iter().for_each(|id| drop(sim.hit(id, 25.0)));
        }
        assert_no_faults(&sim);
        assert!(
            sim.events().iter().any(|timed| matches!(timed.event, script_host::Event::Died { .. }))
        );
    }
}
