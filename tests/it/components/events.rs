//! Events, timers, watches, traces and tasks.

use super::*;

#[test]
fn listeners_run_in_order_until_they_end() {
    let mut game = Game::new(&[]);
    game.run(
        "local bell, object = {}, { name = 'method' }
         function object:hear(n) print(self.name .. n) end
         local first = events.listen(bell, 'ring', function(n) print('plain' .. n) end)
         events.listen_once(bell, 'ring', function(n) print('once' .. n) end)
         events.listen(bell, 'ring', object, object.hear)
         events.listen(bell, 'ring', function(n) print('two' .. n) return n == 2 and events.UNLISTEN end)
         events.listen({}, 'ring', error)
         events.listen(bell, 'other', error)
         events.trigger(bell, 'ring', 1)
         events.trigger(bell, 'ring', 2)
         first:destroy() first:destroy()
         events.trigger(bell, 'ring', 3)",
    );
    assert_eq!(game.printed(), "plain1 once1 method1 two1 plain2 method2 two2 method3");
}

#[test]
fn a_trigger_skips_listeners_added_or_removed_meanwhile() {
    let mut game = Game::new(&[]);
    game.run(
        "local second
         events.listen_once(kept, 'x', function()
            second:destroy()
            events.listen(kept, 'x', function() print('new') end)
         end)
         second = events.listen(kept, 'x', function() print('second') end)
         events.trigger(kept, 'x') print('again') events.trigger(kept, 'x')",
    );
    assert_eq!(game.printed(), "again new");
}

#[test]
fn async_events_arrive_next_tick_in_order() {
    let mut game = Game::new(&[]);
    game.run(
        "events.listen(kept, 'x', function(n, ...)
            print(n, ...)
            if n == 1 then events.trigger_async(kept, 'x', 3) end
         end)
         events.trigger_async(kept, 'x', 1, nil, 'last')
         events.trigger_async(kept, 'x', 2)",
    );
    for expected in ["", "1,nil,last 2", "3", ""] {
        assert_eq!(game.printed(), expected);
        game.steps(1);
    }
}

#[test]
fn a_failing_listener_is_reported_once_and_the_others_go_on() {
    let mut game = Game::new(&[]);
    game.run(
        "events.listen(kept, 'x', function() error('no') end)
         events.listen(kept, 'x', function() print('heard') end)
         events.trigger(kept, 'x') events.trigger(kept, 'x')",
    );
    assert_eq!(game.printed(), "fault heard heard");
}

#[test]
fn a_misspelt_method_is_refused_when_it_is_given() {
    let error = Game::new(&[]).try_run("events.listen(kept, 'x', kept, kept.typo)").unwrap_err();
    assert_contains(error, "method");
}

#[test]
fn listeners_timers_and_tasks_end_with_their_entity() {
    let mut game = one_component(
        "function C:activate()
            radiant.events.listen(radiant, 'x', function() print('event') end)
            radiant.set_interval('beat', 1, function() print('timer') end)
            fork(function() while true do wait(1) print('task') end end)
         end",
    );
    let id = game.spawn("m:e").unwrap();
    for expected in ["event timer task", ""] {
        game.run("events.trigger(radiant, 'x')");
        game.sim.run(1.5);
        assert_eq!(game.printed(), expected);
        assert_eq!(game.sim.with_host(|host| host.despawn(id)).is_ok(), !expected.is_empty());
    }
}

#[test]
fn a_service_s_task_runs_and_makes_entities() {
    let director = class(
        "function C:activate()
            fork(function() for _ = 1, 3 do wait(1) radiant.entities.create_entity() end end)
         end",
    );
    let mut game = Game::new(&[("init.lua", INIT), ("services/director.lua", &director)]);
    game.sim.run(2.5);
    assert_no_faults(&game.sim);
    assert_eq!(game.sim.host().len(), 2);
}

#[test]
fn timers_fire_by_simulated_time_earliest_first() {
    let mut game = Game::new(&[]);
    game.run(
        "function kept:say(...) print(...) end
         radiant.set_timer('late', 1.25, radiant.bind(kept, 'say', 'bound', 1))
         radiant.set_timer('never', 0.1, error):destroy()
         kept.beat = radiant.set_interval('beat', 0.5, function() print('beat') end)
         radiant.set_timer('now', 0, function() print('now') end)",
    );
    game.steps(29);
    assert_eq!(game.printed(), "now");
    game.steps(1);
    assert_eq!(game.printed(), "beat");
    game.steps(60);
    assert_eq!(game.printed(), "beat bound,1 beat");
    game.run("kept.beat:destroy()");
    game.steps(60);
    assert_eq!(game.printed(), "");
}

#[test]
fn bad_timers_are_refused() {
    let mut game = Game::new(&[]);
    for (source, cause) in [
        ("radiant.set_interval('r', 0, print)", "above 0"),
        ("radiant.set_timer('r', 0/0, print)", "seconds"),
        ("radiant.set_timer('r', 1)", "callback"),
        ("radiant.bind(kept, 'typo')", "typo"),
    ] {
        assert_contains(game.try_run(source).unwrap_err(), cause);
    }
}

#[test]
fn a_watch_hears_once_per_tick_in_which_the_field_changed() {
    let mut game = one_component(
        "function C:activate()
            self._entity:watch('health', print)
            self._entity:watch('mood', print)
            require('kept').e = self._entity
         end",
    );
    let id = game.spawn("m:e").unwrap();
    game.steps(2);
    game.sim.hit(id, 10.0).unwrap();
    game.sim.hit(id, 5.0).unwrap();
    game.run("kept.e.mood = 'cross'");
    game.steps(3);
    assert_eq!(game.printed(), "85.0,100.0 cross,nil");
}

#[test]
fn a_trace_hears_once_per_tick_of_either_form_of_mark_changed() {
    let mut game = one_component("function C:initialize() self._sv.n = 0 end");
    game.run(
        "kept.a = entities.create_entity('m:e'):get_component('m:a')
         kept.store = kept.a.__saved_variables
         kept.trace = kept.store:trace('test'):on_changed(function() print(kept.store:get_data().n) end)
            :push_object_state()",
    );
    assert_eq!(game.printed(), "0");
    for (source, expected) in [
        ("kept.a._sv.n = 1", ""),
        ("kept.store:mark_changed() kept.store:mark_changed()", "1"),
        ("kept.a._sv.n = 2 kept.store.mark_changed()", "2"),
        ("kept.store:mark_changed() kept.trace:destroy()", ""),
    ] {
        game.run(source);
        game.steps(2);
        assert_eq!(game.printed(), expected, "{source}");
    }
}

#[test]
fn what_follows_an_entity_ends_with_it_wherever_it_lives() {
    let follow = "events.listen(e, 'x', print) e:watch('health', print)";
    for make in [
        "local e = entities.create_entity('m:e')
         e:get_component('m:a').__saved_variables:trace_data():on_changed(print)",
        "local e = spawn_enemy('m:native', 0, 0)",
        "local e = spawn_enemy('m:scripted', 0, 0)",
    ] {
        let mut game = Game::with(
            ScriptHost::builder().max_tasks(10),
            &[
                ("components/a.lua", "return class()"),
                ("entities/e.json", ONLY_A),
                ("entities/native.json", r#"{ "pattern": "Straight" }"#),
                ("entities/scripted.json", r#"{ "script": "file(../kept)" }"#),
            ],
        );
        for _ in 0..20 {
            game.run(&format!("{make} {follow} kept.e = e"));
            game.steps(1);
            game.run("entities.destroy_entity(kept.e)");
            game.steps(2);
        }
        let warnings = if make.contains("spawn_enemy") { 20 } else { 0 };
        assert_eq!(logs(&game.sim).len(), warnings, "{make}");
        assert_eq!(game.printed().matches("will not hear").count(), warnings, "{make}");
    }
}

#[test]
fn lint_warns_of_a_timer_that_outlives_its_removed_component() {
    let careless = class("function C:activate() radiant.set_interval('hum', 1, print) end");
    let mut game = Game::new(&[("components/a.lua", &careless), ("entities/e.json", ONLY_A)]);
    game.run("entities.create_entity('m:e'):remove_component('m:a')");
    let lint = game.sim.with_host(ScriptHost::lint);
    assert_contains(
        &lint.warnings[0],
        "a.lua: the listener or timer \"hum\" goes on after m:a is removed",
    );
}
