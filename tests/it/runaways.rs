//! Scripts that would stop the game through the host's own machinery.

use std::time::Duration;

use script_host::sim::Sim;
use script_host::{Event, FaultKind, Spawn};

use crate::support::*;

#[test]
fn the_main_thread_is_normal_inside_a_tasks_coroutine_and_cannot_be_closed() {
    let (mut sim, _) = enemy(
        "function on_spawn() fork(function()
            wait(0)
            local main = coroutine.running()
            coroutine.wrap(function()
                print(coroutine.status(main), select(2, pcall(coroutine.close, main)))
                print(coroutine.resume(main))
            end)()
        end) end",
    );
    steps(&mut sim, 2);
    assert_no_faults(&sim);
    let refusals =
        ["normal\tcannot close a normal coroutine", "false\tcannot resume non-suspended coroutine"];
    assert_eq!(logs(&sim), refusals);
}

#[test]
fn no_metatable_that_the_host_sets_installs_a_finaliser() {
    for route in [
        "local C = class() rawset(C, '__index', nil) getmetatable(C()).__gc = gc C()",
        "local C = class() C.__gc = gc C()",
        "local t = setmetatable({}, {}) getmetatable(t).__gc = gc radiant.deep_copy(t)",
        "radiant.__internal.bound.__gc = gc radiant.bind({ f = print }, 'f')",
        "radiant.__internal.logger.__gc = gc radiant.log.create_logger('')",
    ] {
        let (mut sim, id) = enemy(&format!(
            "local function gc() ran = true end
            function on_spawn() {route} end
            function update(e) for _ = 1, 5000 do local _ = {{}} end e.ran = ran or false end"
        ));
        steps(&mut sim, 5);
        assert_eq!(field(&mut sim, id, "ran"), false, "{route}");
    }
}

#[test]
fn a_message_wakes_only_its_own_waiters_and_costs_nothing_for_the_rest() {
    let hub = "function on_spawn()
        for _ = 1, 3000 do fork(wait_for_message, 'never') end
        fork(function() wait_for_message('x') print('woken') end)
    end";
    // A search of every task for each message would take minutes.
    let sender = "function update() for _ = 1, 10000 do send(1, 'x') end end";
    let mut sim = sim(&[("hub.lua", hub), ("sender.lua", sender)]);
    for path in ["hub.lua", "sender.lua", "sender.lua"] {
        sim.spawn(Spawn::script(path)).unwrap();
    }
    steps(&mut sim, 10);
    assert_no_faults(&sim);
    assert_eq!(logs(&sim), ["woken"]);
}

#[test]
fn a_group_that_doubles_stops_at_its_memory_limit_with_its_faults_counted() {
    const LIMIT: usize = 2 << 20;
    let splitter = || Spawn::script("a.lua").group("g");
    let builder = builder(&[("a.lua", "function update(e) spawn_enemy('a', e.x, e.y) end")]);
    let builder = builder.kind("a", splitter()).max_callback_time(Duration::from_secs(600));
    let mut host = builder.max_group_memory(LIMIT).build().unwrap();
    host.spawn(Spawn::kind("a")).unwrap();
    let mut repeats = 0;
    for _ in 0..20 {
        host.tick(1.0 / 60.0);
        let mut queued = 0;
        for event in host.drain_events() {
            if let Event::Fault(fault) = event {
                assert_eq!(fault.kind, FaultKind::Memory, "{fault}");
                (queued, repeats) = (queued + 1, repeats + fault.repeats);
            }
        }
        assert!(queued < 1000, "{queued}");
        assert!(host.stats().memory < LIMIT + LIMIT / 4, "{}", host.stats().memory);
    }
    assert!(repeats > 1000, "{repeats}");
}

#[test]
fn a_paused_tick_renews_the_ticks_budget_and_quotas() {
    let source = "function poke() for _ = 1, 200000 do end play_sound('a') end";
    let builder = builder(&[("a.lua", source)]).max_tick_instructions(1_000_000).max_outputs(3);
    let mut sim = Sim::new(builder.build().unwrap());
    let id = sim.spawn(Spawn::script("a.lua")).unwrap();
    for _ in 0..20 {
        sim.with_host(|host| host.call(id, "poke", &[]).map(|_| host.tick(0.0))).unwrap();
    }
    assert_eq!(sim.host().ticks(), 0);
}

#[test]
fn a_loop_without_a_wait_is_named_before_the_limit() {
    let (mut sim, _) = enemy("function update() while true do play_sound('a') end end");
    sim.step();
    assert_contains(only_fault(&sim), "does a loop lack a `wait` or an end? If not, raise it");
}
