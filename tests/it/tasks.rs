//! Tasks and phases. Each file in `tests/scripts/tasks` says on its first line what it prints.

use script_host::sim::Sim;
use script_host::{Event, FaultKind, Spawn};

use crate::support::*;

fn phases(sim: &Sim) -> Vec<&str> {
    let names = sim.events().iter().filter_map(|timed| match &timed.event {
        Event::PhaseStarted { name, .. } => Some(name.as_str()),
        _ => None,
    });
    names.collect()
}

#[test]
fn each_script_prints_what_it_says_with_or_without_an_update() {
    let cases = lua_files("tasks");
    assert!(cases.len() > 15);
    for (name, source) in cases {
        for update in ["", "function update() end"] {
            let (mut sim, _) = enemy(&format!("{source}{update}"));
            sim.run(2.0);
            assert_eq!(sim.faults().next(), None, "{name}");
            assert_eq!(
                format!("-- prints: {}", logs(&sim).join(" ")),
                source.lines().next().unwrap(),
                "{name}"
            );
        }
    }
}

#[test]
fn cadence_is_the_same_at_any_frame_rate() {
    for rate in [2.0, 30.0, 60.0, 144.0] {
        let script = "function on_spawn() fork(function() while true do wait(0.1); play_sound('a') end end) end";
        let mut sim = enemy(script).0.dt(1.0 / rate);
        sim.run(60.0);
        assert_eq!(sim.actions().count(), 600, "at {rate} ticks a second");
    }
}

#[test]
fn a_failing_task_suspends_its_entity_and_shows_its_own_frames() {
    let (mut sim, id) = enemy(
        "local function aim(target)\n return target.x end
         phase('sniping', function(e)
           fork(function()\n wait(0.1); aim(e.target); print('aimed') end)
           wait(99)
         end)
         function on_spawn() fork(function() wait(0.2); print('other') end) end
         function mend(e) e.target = {} end",
    );
    sim.run(5.0);
    let fault = only_fault(&sim);
    assert_contains(
        &fault,
        "enemy.lua:2: attempt to index a nil value (local 'target') (in phase sniping of enemy#1)",
    );
    assert_contains(&fault.traceback, "enemy.lua:2: in function 'aim'\nenemy.lua:5:");

    sim.with_host(|host| host.resume(id).and_then(|()| host.call(id, "mend", &[]))).unwrap();
    sim.run(0.05);
    assert_eq!(logs(&sim).len(), 0, "the time spent suspended is not caught up");
    sim.run(1.0);
    assert_eq!((phases(&sim), logs(&sim)), (vec!["sniping"; 2], vec!["other", "aimed"]));
}

#[test]
fn tasks_share_the_entitys_budget_and_quota() {
    for (body, kind, setter) in [
        (
            "for _ = 1, 3 do fork(function() wait(0.1); for _ = 1, 400000 do end end) end",
            FaultKind::Budget,
            "max_instructions",
        ),
        (
            "fork(function() while true do wait(1e-30) end end)",
            FaultKind::Budget,
            "exceeded the limit",
        ),
        (
            "fork(function() while true do for _ = 1, 99 do fork(wait, 99) end; wait(0) end end)",
            FaultKind::Quota,
            "max_tasks",
        ),
    ] {
        let mut sim = sim(&[("a.lua", &format!("function on_spawn() {body} end"))]);
        sim.spawn(Spawn::script("a.lua").group("roomy")).unwrap();
        sim.run(2.0);
        assert_eq!(only_fault(&sim).kind, kind);
        assert_contains(only_fault(&sim), setter);
    }
    let (mut sim, _) =
        enemy("phase('a', function() wait(0) end) phase('b', function() go_to_phase('b') end)");
    sim.run(1.0);
    assert_ne!(only_fault(&sim).kind, FaultKind::Runtime);
}

#[test]
fn damage_stops_at_each_threshold_so_no_phase_is_skipped() {
    let (mut sim, id) = enemy(
        "local function idle() wait(99) end
         phase('a', { until_health = 0.6, timeout = 30 }, idle)
         phase('b', { until_health = 0.3 }, idle)
         phase('c', { until_health = 0, on_exit = function() print('exit') end }, idle)
         phase('never', idle)
         function on_death() print('death') end",
    );
    assert!(matches!(
        sim.events()[1].event,
        Event::PhaseStarted { index: 0, timeout: Some(30.0), .. }
    ));
    assert_eq!(sim.hit(id, 1000.0).unwrap().dealt, 40.0);
    assert_eq!(sim.host().info(id).unwrap().phase.as_deref(), Some("b"));
    sim.with_host(|host| host.set_health(id, 20.0)).unwrap();
    sim.step();
    assert!(sim.hit(id, 1000.0).unwrap().killed);
    assert_eq!((phases(&sim), logs(&sim)), (vec!["a", "b", "c"], vec!["exit", "death"]));
}

#[test]
fn a_script_has_the_phases_of_the_files_that_it_requires_and_lives_on_after_them() {
    let main = "phase('a', function() end) require 'attack' phase('c', function() end)";
    let mut sim =
        sim(&[("main.lua", main), ("attack.lua", "phase('b', function() wait(0.1) end)")]);
    let id = sim.spawn(Spawn::script("main.lua")).unwrap();
    sim.run(1.0);
    assert_eq!((phases(&sim), &sim.host().info(id).unwrap().phase), (vec!["a", "b", "c"], &None));
}

#[test]
fn a_bad_phase_is_refused_with_its_cause() {
    for (source, cause) in [
        (
            "phase('a', { timeuot = 1 }, print)",
            "unknown option \"timeuot\"; did you mean \"timeout\"?",
        ),
        (
            "phase('a', { until_health = 60 }, print)",
            "`until_health` must be a fraction from 0 to 1, got 60",
        ),
        ("phase('a', {})", "`run` must be a function"),
        ("phase('a', print) phase('a', print)", "two phases called \"a\""),
        ("function on_spawn() phase('a', print) end", "at file level"),
        ("phase('dive', function() go_to_phase('dvie') end)", "did you mean \"dive\"?"),
        ("fork(print)", "fork in `on_spawn`"),
    ] {
        let error = sim(&[("a.lua", source)]).spawn(Spawn::script("a.lua")).unwrap_err();
        assert_contains(&error, "a.lua:1: ");
        assert_contains(error, cause);
    }
}

#[test]
fn memory_is_flat_after_many_tasks_have_come_and_gone() {
    let (mut sim, _) = enemy(
        "local forever
         function on_spawn() forever = fork(wait, 1e9) end
         function update(e)
           for _ = 1, 25 do
             fork(wait, 0.01)
             fork(wait, 1e9):cancel()
             fork(forever.join, forever):cancel()
             fork(tween, e, 'angle', 1, 1e9):cancel()
           end
         end",
    );
    steps(&mut sim, 50);
    let growth = allocation_counter::measure(|| steps(&mut sim, 1000)).bytes_current;
    assert_no_faults(&sim);
    // The allowance is for garbage that is not collected yet: under 3 bytes for each of 100,000 tasks.
    assert!(growth < 300_000, "{growth}");
}

#[test]
fn the_game_reads_the_phase_and_its_clock_which_a_fault_stops() {
    let (mut sim, id) = enemy(
        "phase('a', function() end)
         phase('b', { timeout = 9, until_health = 0.5 }, function(e) set_boss_health_bar(e); wait(1); error() end)",
    );
    sim.run(3.0);
    let phase = sim.host().phase(id).unwrap();
    assert_eq!((&*phase.name, phase.index, phase.count), ("b", 1, 2));
    assert_eq!(
        (phase.elapsed.round(), phase.timeout, phase.until_health),
        (1.0, Some(9.0), Some(0.5))
    );
    assert_eq!(sim.host().boss_bar(), Some(id));
}

#[test]
fn lint_warns_of_an_emitter_that_a_load_would_end_and_of_an_update_that_is_never_called() {
    for (extra, warnings) in [("", 2), ("function on_restore() end update = update", 0)] {
        let source = format!("require 'b' function on_spawn() fork(wait, 99) end {extra}");
        let mut sim = sim(&[("a.lua", &source), ("b.lua", "function update() end")]);
        sim.spawn(Spawn::script("a.lua")).unwrap();
        sim.run(3.0);
        assert_eq!(sim.with_host(|host| host.lint()).warnings.len(), warnings);
    }
}
