//! Spawning, hits, faults and removal.

use script_host::glam::Vec2;
use script_host::serde_json::json;
use script_host::{Action, Error, Event, FaultKind, PatternMovement, Player, Spawn};

use crate::support::*;

fn grunt() -> Spawn {
    Spawn::pattern(PatternMovement::straight([-1.0, 0.0], 60.0))
}

#[cfg(feature = "send")]
#[test]
fn a_host_moves_between_threads() {
    fn is_sync(_: &impl Sync) {}
    let (mut sim, _) = enemy("function update() print('here') end");
    is_sync(sim.host());
    std::thread::scope(|scope| drop(scope.spawn(|| sim.step())));
    assert_eq!(logs(&sim), ["here"]);
}

#[test]
fn a_lethal_hit_runs_on_hit_then_on_death_and_carries_its_source() {
    let (mut sim, id) = enemy(
        "function on_hit(e, damage) print('hit', damage, e.health) end
         function on_death(e) print('death'); add_score(5) end
         function on_despawn() print('despawn') end",
    );
    let outcome = sim.with_host(|host| host.hit(id, 150.0, 42)).unwrap();
    assert_eq!((outcome.dealt, outcome.killed), (100.0, true));
    assert_eq!(logs(&sim), ["hit\t150.0\t0.0", "death"]);
    assert!(matches!(
        sim.actions().next(),
        Some(Action::AddScore { points: 5, source: Some(42), .. })
    ));
    assert!(matches!(sim.events().last().unwrap().event, Event::Died { source: Some(42), .. }));
}

#[test]
fn a_shield_takes_nothing_and_set_health_undoes_a_lethal_hit() {
    let (mut sim, id) = enemy(
        "function on_spawn(e) e.damage_scale = 0 end
         function update() end
         function on_hit(e)
           e.damage_scale = 2
           if e.health <= 0 then set_health(e, 30); print(e.health) end
         end",
    );
    let outcomes = [500.0, 10.0, 500.0].map(|damage| sim.hit(id, damage).unwrap());
    assert_eq!(
        outcomes.map(|hit| (hit.dealt, hit.killed)),
        [(0.0, false), (20.0, false), (80.0, false)]
    );
    assert_eq!((logs(&sim), sim.host().state(id).unwrap().health), (vec!["30.0"], 30.0));
}

#[test]
fn every_way_out_gives_exactly_one_last_event() {
    let hooks = "function on_death(e) print('death'); despawn(e); set_health(e, 9) end
                 function on_despawn(e) print('despawn'); set_health(e, 0) end";
    for (update, expected) in [
        ("set_health(e, 0)", "death"),
        ("despawn(e); despawn(e)", "despawn"),
        ("set_health(e, 0); despawn(e)", "death"),
    ] {
        let (mut sim, id) = enemy(&format!("{hooks} function update(e) {update} end"));
        steps(&mut sim, 3);
        assert_eq!(logs(&sim), [expected]);
        let is_last = |event: &Event| matches!(event, Event::Died { .. } | Event::Despawned { .. });
        assert_eq!(
            sim.events().iter().position(|timed| is_last(&timed.event)),
            Some(sim.events().len() - 1)
        );
        assert!(!sim.host().contains(id));
    }
}

#[test]
fn a_fault_suspends_one_entity_until_it_is_resumed() {
    let broken =
        "local function aim(e)\n return e.target.x end\nfunction update(e)\n e.vx = 5; aim(e) end
                  function mend(e) e.target = { x = 1 } end";
    let mut sim = sim(&[("broken.lua", broken), ("fine.lua", "function update() print('on') end")]);
    let [id, _] =
        ["broken.lua", "fine.lua"].map(|path| sim.spawn(Spawn::script(path).group("g")).unwrap());
    steps(&mut sim, 3);

    let fault = only_fault(&sim);
    assert_eq!(
        fault.to_string(),
        "broken.lua:2: attempt to index a nil value (field 'target') (in update of broken#1)"
    );
    assert_eq!((fault.kind, fault.entity), (FaultKind::Runtime, Some(id)));
    assert_contains(&fault.traceback, "broken.lua:2: in function 'aim'\nbroken.lua:4:");
    assert_eq!(logs(&sim).len(), 3);
    assert_eq!(sim.host().state(id).unwrap().velocity, Vec2::ZERO);
    assert_eq!(sim.hit(id, 1.0).unwrap().dealt, 1.0);

    sim.with_host(|host| host.resume(id).and_then(|()| host.call(id, "mend", &[]))).unwrap();
    sim.step();
    assert_eq!((sim.faults().count(), sim.host().state(id).unwrap().velocity.x), (1, 5.0));
}

#[test]
fn a_failed_spawn_names_its_cause_and_leaves_nothing_behind() {
    let long = format!("{}/broken.lua", "deep".repeat(30));
    let files = [
        ("syntax.lua", "\nfunction on_spawn(\n"),
        ("top.lua", "\nerror('early')"),
        (
            "late.lua",
            "function on_spawn(e)\n play_sound('a'); spawn_enemy('grunt', 0, 0); set_boss_health_bar(e)\n error({ code = 1 }) end",
        ),
        (&long, "function on_spawn()\n error('far') end"),
    ];
    let expected = [
        ("late.lau", "late.lau: ".to_owned()),
        ("syntax.lua", "syntax.lua:3: ".to_owned()),
        ("top.lua", "top.lua:2: early".to_owned()),
        ("late.lua", "late.lua:3: the script raised a table (in on_spawn of late)".to_owned()),
        (&long, format!("{long}:2: far")),
    ];
    let mut host = builder(&files).kind("grunt", grunt()).max_vms(1).build().unwrap();
    for (path, start) in &expected {
        for spawn in [Spawn::script(*path), Spawn::script(*path).group(*path)] {
            let error = host.spawn(spawn).unwrap_err().to_string();
            assert!(error.starts_with(start), "{error}");
            host.tick(0.1);
            assert_eq!((host.len(), host.drain_events().collect::<Vec<_>>()), (0, vec![]));
        }
    }
}

#[test]
fn stale_ids_and_bad_numbers_are_errors() {
    let mut host = builder(&[]).build().unwrap();
    let id = host.spawn(grunt()).unwrap();
    assert_contains(
        host.set_position(id, [f32::NAN, 0.0]).unwrap_err(),
        "position of entity #1: must be finite",
    );
    assert_contains(host.hit(id, -1.0, 0).unwrap_err(), "damage to entity #1");
    assert_contains(host.spawn(grunt().at([f32::NAN, 0.0])).unwrap_err(), "position");
    assert_contains(host.spawn(Spawn::kind("ghost")).unwrap_err(), "scripts/enemies/ghost.json");
    host.despawn(id).unwrap();
    assert!(host.spawn(grunt()).unwrap() > id);
    assert_eq!((host.state(id), host.info(id)), (None, None));
    let results = [
        host.kill(id),
        host.despawn(id),
        host.set_health(id, 1.0),
        host.resume(id),
        host.hit(id, 1.0, 0).map(drop),
    ];
    assert!(results.iter().all(|result| *result == Err(Error::NoSuchEntity(id))));
}

#[test]
fn a_tick_of_zero_or_of_nonsense_runs_nothing() {
    let (mut sim, _) = enemy("function update() print('ran') end");
    sim.with_host(|host| [0.0, -1.0, f32::NAN, f32::INFINITY].map(|dt| host.tick(dt)));
    sim.with_host(|host| host.set_players([Player::new(3, [f32::NAN, 0.0])]));
    assert_eq!((logs(&sim).len(), sim.faults().count(), sim.host().ticks()), (0, 4, 0));
}

#[test]
fn a_game_with_its_own_physics_gets_velocities_only() {
    let script = [("a.lua", "function update(e) e.vx = 9 end")];
    let mut host = builder(&script).integrate(false).build().unwrap();
    host.spawn(Spawn::script("a.lua")).unwrap();
    host.spawn(grunt()).unwrap();
    host.tick(1.0);
    let states: Vec<_> =
        host.states().map(|(_, state)| (state.position, state.velocity.x)).collect();
    assert_eq!(states, [(Vec2::ZERO, 9.0), (Vec2::ZERO, -60.0)]);
}

#[test]
fn bounds_despawn_only_patterns_that_are_moving_away() {
    let mut host = builder(&[]).bounds([0.0, 0.0], [100.0, 100.0]).build().unwrap();
    let [arriving, leaving] = [500.0, 10.0].map(|x| host.spawn(grunt().at([x, 50.0])).unwrap());
    host.tick(1.0);
    assert_eq!((host.contains(arriving), host.contains(leaving)), (true, false));
    host.set_bounds([900.0, 0.0], [1000.0, 100.0]).unwrap();
    host.tick(1.0);
    assert!(host.is_empty());
}

#[test]
fn clear_restarts_random_streams_and_groups_but_not_ids() {
    let script = "local n = 0; function on_spawn() n = n + 1; print(n, math.random(1e9)) end";
    let mut sim = sim(&[("a.lua", script)]);
    let first = sim.spawn(Spawn::script("a.lua").group("g")).unwrap();
    sim.with_host(|host| host.clear());
    assert!(
        matches!(sim.events().last().unwrap().event, Event::Despawned { entity, .. } if entity == first)
    );
    assert!(sim.spawn(Spawn::script("a.lua").group("g")).unwrap() > first);
    assert_eq!(logs(&sim)[0], logs(&sim)[1]);
}

#[test]
fn the_game_calls_functions_reads_fields_and_sends_messages() {
    let (mut sim, id) = enemy(
        "function add(e, a, b) e.sum = { a + b.n }; return e.sum end
         function on_message(_, name, data, sender) print(name, data, sender) end",
    );
    let sum = sim.with_host(|host| host.call(id, "add", &[json!(1), json!({ "n": 2 })])).unwrap();
    assert_eq!(
        (&*sum, field(&mut sim, id, "sum"), field(&mut sim, id, "x")),
        (&json!([3]), json!([3]), json!(700.0))
    );
    assert_contains(
        sim.with_host(|host| host.call(id, "nope", &[])).unwrap_err(),
        "no function `nope`",
    );
    assert_contains(sim.with_host(|host| host.call(id, "add", &[])).unwrap_err(), "enemy.lua:1:");
    sim.with_host(|host| host.send(id, "hello", json!(5))).unwrap();
    sim.step();
    assert_eq!(logs(&sim), ["hello\t5\tnil"]);
}

#[test]
fn events_survive_json_and_a_binary_format() {
    let (mut sim, id) = enemy(
        "function on_spawn(e) spawn_bullet(1, 2, 3, 4, 5, { a = { 1.5, -2 } }); print(1) end",
    );
    sim.hit(id, 100.0).unwrap();
    let events: Vec<Event> = sim.take_events().into_iter().map(|timed| timed.event).collect();
    let (text, bytes) = (
        script_host::serde_json::to_string(&events).unwrap(),
        postcard::to_stdvec(&events).unwrap(),
    );
    assert_eq!(script_host::serde_json::from_str::<Vec<Event>>(&text).unwrap(), events);
    assert_eq!(postcard::from_bytes::<Vec<Event>>(&bytes).unwrap(), events);
}

#[test]
fn errors_describe_themselves_and_suggest_our_names() {
    for (body, message) in [
        ("error(setmetatable({}, { __tostring = function() return 'mine' end }))", "a.lua:1: mine"),
        ("spwan_bullet()", "did you mean \"spawn_bullet\"?"),
    ] {
        let mut sim = sim(&[("a.lua", &format!("function on_spawn() print('clue'); {body} end"))]);
        assert_contains(sim.spawn(Spawn::script("a.lua")).unwrap_err(), message);
        assert_eq!((logs(&sim), sim.events().len()), (vec!["clue"], 1));
    }
}

#[test]
fn a_failed_call_leaves_no_write_behind() {
    let (mut sim, id) = enemy("function update() end function spoil(e) e.x = 0/0; error('no') end");
    assert_contains(sim.with_host(|host| host.call(id, "spoil", &[])).unwrap_err(), "no");
    sim.step();
    assert_no_faults(&sim);
}

#[test]
fn actions_on_a_pending_enemy_follow_its_arrival() {
    let source = "function on_spawn() set_boss_health_bar(spawn_enemy('grunt', 0, 0)) end";
    let mut host = builder(&[("a.lua", source)]).kind("grunt", grunt()).build().unwrap();
    host.spawn(Spawn::script("a.lua")).unwrap();
    host.tick(0.1);
    let events: Vec<_> = host.drain_events().skip(1).collect();
    assert!(matches!(
        events[..],
        [Event::Spawned { .. }, Event::Action { action: Action::SetBossHealthBar { .. }, .. }]
    ));
}

#[test]
fn clear_destroys_services_and_starts_them_again() {
    let init = "local mod = {}
        radiant.events.listen(mod, 'radiant:init', function()
          radiant.service_creator.create_services(mod, 'm', { { s = 'service' } })
        end)
        return mod";
    let service = "return { create = function() print('create') end, destroy = function() print('destroy') end }";
    let mut sim = sim(&[
        ("scripts/mods/m/manifest.json", r#"{ "server_init_script": "file(init)" }"#),
        ("scripts/mods/m/init.lua", init),
        ("scripts/mods/m/service.lua", service),
    ]);
    sim.with_host(|host| host.clear());
    assert_eq!(logs(&sim), ["create", "destroy", "create"]);
}
