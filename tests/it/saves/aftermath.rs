//! What a host is like right after a load.

use script_host::{EntityId, ScriptHost, Spawn};

use super::*;
use crate::support::builder;

/// A host that has run one `a.lua` for some ticks, and another that has loaded its save.
fn twins(source: &str, ticks: u32) -> (ScriptHost, ScriptHost, EntityId) {
    let [mut host, mut twin] = [(); 2].map(|()| builder(&[("a.lua", source)]).build().unwrap());
    let id = host.spawn(Spawn::script("a.lua").group("world")).unwrap();
    (0..ticks).for_each(|_| host.tick(DT));
    twin.load(&save(&mut host)).unwrap();
    host.drain_events();
    twin.drain_events();
    (host, twin, id)
}

#[test]
fn an_entity_that_was_in_a_move_to_is_at_rest() {
    for update in ["", "function update() end"] {
        let source =
            format!("{update} phase('dash', function(e) wait(0.1) move_to(e, 900, 0, 1) end)");
        let (host, mut twin, id) = twins(&source, 20);
        let saved = host.state(id).unwrap();
        assert!(saved.velocity.x > 800.0);
        twin.tick(DT);
        assert_eq!(
            twin.state(id).map(|now| (now.position, now.velocity.x)),
            Some((saved.position, 0.0))
        );
    }
}

#[test]
fn checksum_and_states_are_equal_at_once_and_stay_so() {
    let pending_write =
        "function on_spawn(e) if e.id == 1 then e.other = radiant.entities.create_entity() end end
        function update(e) e.other.vx = e.other.vx + 1 e.vy = 5 end
        function on_restore() end";
    let stale_table = "function update(e) e.vx = 5 end function on_restore() end";
    for source in [pending_write, stale_table] {
        let (mut host, mut twin, _) = twins(source, 3);
        for _ in 0..3 {
            assert!(host.states().eq(twin.states()), "{source}");
            assert_eq!(host.checksum(), twin.checksum(), "{source}");
            host.tick(DT);
            twin.tick(DT);
        }
    }
}

#[test]
fn a_write_that_the_host_has_yet_to_read_is_still_pending() {
    let source = "local first
        function on_spawn(e) first = first or e end
        function update(e) if e ~= first then first.vx = 60 end end
        function on_restore() end";
    let (mut host, mut twin, id) = twins(source, 0);
    host.spawn(Spawn::script("a.lua").group("world")).unwrap();
    host.tick(DT);
    twin.load(&save(&mut host)).unwrap();
    for speed in [0.0, 60.0] {
        assert_eq!([&host, &twin].map(|host| host.state(id).unwrap().velocity.x), [speed; 2]);
        host.tick(DT);
        twin.tick(DT);
    }
}

#[test]
fn a_timer_that_had_failed_stays_stopped_until_a_reload() {
    for start in [
        "function on_spawn(e) e.shoot = shoot radiant.set_interval('gun', 0.1, radiant.bind(e, 'shoot')) end",
        "function on_spawn() radiant.set_interval('gun', 0.1, shoot) end on_restore = on_spawn",
        "radiant.set_interval('gun', 0.1, shoot)",
    ] {
        let source = format!("n = 0 function shoot() n = n + 1 assert(n > 1) print(n) end {start}");
        let (_, mut twin, _) = twins(&source, 8);
        (0..30).for_each(|_| twin.tick(DT));
        assert_eq!(logs(&mut twin), [""; 0], "{start}");
        twin.reload("a.lua").unwrap();
        (0..7).for_each(|_| twin.tick(DT));
        assert_eq!(logs(&mut twin), ["2"], "{start}");
    }
}

#[test]
fn a_files_table_keeps_its_changes_and_identity_wherever_it_is_held() {
    for (hold, find) in [
        ("held[{ hp = 10 }] = true", "next(held)"),
        ("held[print] = { hp = 10 }", "held[print]"),
        ("held[{ { hp = 10 } }] = true", "next(held)[1]"),
        ("held[{}] = { hp = 10 }", "select(2, next(held))"),
        ("string.wall = { hp = 10 }", "string.wall"),
        ("radiant.events.wall = { hp = 10 }", "radiant.events.wall"),
    ] {
        let source = format!(
            "local held = {{}} {hold}
            function update(e)
                local wall = {find}
                wall.hp, e.wall = wall.hp - 1, e.wall or wall
                print(wall.hp, e.wall == wall)
            end"
        );
        let (_, mut twin, _) = twins(&source, 2);
        twin.tick(DT);
        twin.reload("a.lua").unwrap();
        twin.tick(DT);
        assert_eq!(logs(&mut twin), ["7\ttrue", "6\ttrue"], "{hold}");
    }
}

#[test]
fn integer_keys_keep_their_type_in_a_waiting_message_and_in_params() {
    let source =
        "local function show(d) print(d.mixed[1], d.mixed['1'], d.by_id[7], d.by_id['7']) end
        function on_spawn(e, params)
            if params.mixed then return show(params) end
            local data = { mixed = { 'a', name = 'b' }, by_id = { [7] = 'c' } }
            send(e, 'm', data)
            spawn_enemy('a', 0, 0, data)
        end
        function on_message(_, _, data) show(data) end";
    let builder = builder(&[("a.lua", source)]).kind("a", Spawn::script("a.lua"));
    let mut host = builder.build().unwrap();
    host.spawn(Spawn::kind("a")).unwrap();
    let saved = save(&mut host);
    host.load(&saved).unwrap();
    host.tick(DT);
    assert_eq!(logs(&mut host), ["a\tnil\tc\tnil"; 2]);
}

#[test]
fn a_phase_that_on_restore_leaves_starts_before_it_ends() {
    let source = "phase('one', function() wait(9) end) phase('two', function() wait(9) end)
        function on_restore() go_to_phase('two') end";
    let (mut host, ..) = twins(source, 1);
    let saved = save(&mut host);
    host.load(&saved).unwrap();
    let events = host.drain_events().filter_map(|event| match event {
        Event::PhaseStarted { name, .. } => Some(format!("+{name}")),
        Event::PhaseEnded { name, .. } => Some(format!("-{name}")),
        _ => None,
    });
    assert_eq!(events.collect::<Vec<_>>(), ["+one", "-one", "+two"]);
}

#[test]
fn a_scripts_table_in_a_library_is_saved_and_the_games_is_left_to_its_hook() {
    let source = "function on_spawn() math.cache = { 7 } end
        function update() print(math.cache[1], math.extra.twice(2)) end";
    let builder = builder(&[("a.lua", source)])
        .on_new_vm(|lua| lua.load("math.extra = { twice = function(n) return 2 * n end }").exec());
    let mut host = builder.build().unwrap();
    host.spawn(Spawn::script("a.lua")).unwrap();
    for _ in 0..2 {
        let saved = save(&mut host);
        host.load(&saved).unwrap();
        host.tick(DT);
        assert_eq!(logs(&mut host), ["7\t4"]);
    }
}

#[test]
fn plain_values_that_a_script_keeps_in_a_library_are_saved() {
    let source = "function on_spawn() math.pi, math.tau, radiant.log.level = 3, 6, 'all' end
        function update() print(math.pi, math.tau, radiant.log.level) end";
    let (_, mut twin, _) = twins(source, 0);
    twin.tick(DT);
    assert_eq!(logs(&mut twin), ["3\t6\tall"]);
}
