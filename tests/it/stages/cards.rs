//! Phases as spell cards, and faults.

use script_host::serde_json::json;
use script_host::{Event, MemoryAssets, ScriptHost, Spawn};

use super::*;
use crate::support::{assert_contains, builder};

fn boss(source: &str) -> ScriptHost {
    let mut host = builder(&[("a.lua", source)]).build().unwrap();
    host.spawn(Spawn::script("a.lua").health(70.0)).unwrap();
    host.drain_events();
    host
}

fn vitals(host: &ScriptHost) -> [f32; 2] {
    host.state(id(1)).map(|state| [state.health, state.max_health]).unwrap()
}

const CARDS: &str = "local function idle() wait(99) end
    phase('a', { health = 30, timeout = 1 }, idle)
    phase('b', { health = 500, data = { title = 'Tide' } }, idle)
    phase('plain', { timeout = 1 }, idle)
    phase('last', { health = 10 }, idle)
    function on_death() print('dead') end";

#[test]
fn a_phase_says_why_it_ended() {
    let source = "local function exit(_, _, reason) print(reason) end
        phase('a', { until_health = 0.5, on_exit = exit }, function() wait(9) end)
        phase('b', { timeout = 0.5, on_exit = exit }, function() wait(9) end)
        phase('c', { on_exit = exit }, function() wait(0.25) end)
        phase('d', { on_exit = exit }, function() go_to_phase('e') end)
        phase('e', function() wait(9) end)";
    let shown = played_every_way(&builder(&[("a.lua", source)]), 5, |host, tick| match tick {
        0 => _ = host.spawn(Spawn::script("a.lua")).unwrap(),
        1 => _ = host.hit(id(1), 90.0, 0).unwrap(),
        _ => {}
    });
    let expected = "+a#1,> a,< a health,health,> b,< b timeout,timeout,> c,< c returned,returned,> d,< d jump,jump,> e";
    assert_eq!(shown.join(","), expected);
}

#[test]
fn each_card_has_its_own_bar_and_the_last_one_kills() {
    let mut host = boss(CARDS);
    assert_eq!(vitals(&host), [30.0, 30.0]);
    let outcome = host.hit(id(1), 1000.0, 0).unwrap();
    assert_eq!((outcome.dealt, outcome.killed, vitals(&host)), (30.0, false, [500.0, 500.0]));
    let title = host.drain_events().find_map(|event| match event {
        Event::PhaseStarted { data, .. } => Some(data["title"].clone()),
        _ => None,
    });
    assert_eq!(
        (title, &host.phase(id(1)).unwrap().data["title"]),
        (Some(json!("Tide")), &json!("Tide"))
    );
    host.set_health(id(1), 0.0).unwrap();
    assert_eq!(vitals(&host), [70.0, 70.0]);
    ticks(&mut host, 4);
    host.drain_events();
    assert!(host.hit(id(1), 10.0, 0).unwrap().killed);
    assert_eq!(lines(&mut host), ["< last health", "dead", "died #1"]);
}

#[test]
fn cards_hold_through_saves_rollback_and_replicas() {
    let shown = played_every_way(&builder(&[("a.lua", CARDS)]), 14, |host, tick| match tick {
        0 => _ = host.spawn(Spawn::script("a.lua")).unwrap(),
        5 | 6 | 12 => _ = host.hit(id(1), 300.0, 0).unwrap(),
        _ => {}
    });
    assert_eq!(shown.last().unwrap(), "died #1");
}

#[test]
fn a_script_that_empties_its_bar_ends_the_card() {
    let mut host = boss(
        "phase('a', { health = 5 }, function(e) wait(0.25) set_health(e, 0) wait(9) end)
        phase('b', { health = 8 }, function() wait(9) end)",
    );
    ticks(&mut host, 2);
    assert_eq!((lines(&mut host).join(","), vitals(&host)), ("< a health,> b".into(), [8.0, 8.0]));
}

#[test]
fn a_restart_keeps_the_damage_unless_the_bar_was_edited() {
    let files = MemoryAssets::new().with("a.lua", CARDS);
    let builder = ScriptHost::builder().assets(files.clone());
    let mut host = builder.clone().build().unwrap();
    host.spawn(Spawn::script("a.lua").health(70.0).phase("b")).unwrap();
    host.hit(id(1), 100.0, 0).unwrap();
    let mut host = reloaded(&mut host, &builder, false);
    host.reload("a.lua").unwrap();
    assert_eq!(vitals(&host), [400.0, 500.0]);
    files.insert("a.lua", CARDS.replace("500", "200"));
    host.reload("a.lua").unwrap();
    assert_eq!(vitals(&host), [200.0, 200.0]);
    host.hit(id(1), 200.0, 0).unwrap();
    assert_eq!(vitals(&host), [70.0, 70.0]);
}

#[test]
fn cancel_bullets_clears_the_screen_and_stops_the_emitters() {
    let source = "local spray = game.bullets.kind({ { times = 'forever', fire = { radius = 2 }, speed = 1, wait = 0.25 } })
        local function run(e) game.bullets.fire(spray, { from = e }) wait(9) end
        phase('a', { timeout = 1, cancel_bullets = true }, run)
        phase('b', { timeout = 1 }, function() wait(9) end)
        phase('c', { cancel_bullets = true }, run)";
    let mut host = boss(source);
    let counts = [3, 4, 4].map(|count| (ticks(&mut host, count), host.bullets().len()).1);
    assert!(counts[0] > 0 && counts[1] == 0 && counts[2] > 0, "{counts:?}");
    host.kill(id(1)).unwrap();
    ticks(&mut host, 2);
    assert_eq!(host.bullets().len(), 0);
}

#[test]
fn an_unknown_phase_names_the_file_and_spawns_nothing() {
    let mut host = builder(&[("a.lua", CARDS)]).build().unwrap();
    let error = host.spawn(Spawn::script("a.lua").phase("lsat")).unwrap_err();
    assert_contains(&error, "a.lua");
    assert_contains(error, "no phase \"lsat\"; did you mean \"last\"?");
    assert_eq!((host.len(), lines(&mut host)), (0, vec![]));
}

#[test]
fn bad_options_are_refused() {
    for (option, cause) in [
        ("health = 0", "`health` must be a number above 0"),
        ("health = 1e39", "`health` must be a number above 0"),
        ("data = print", "`data`"),
        ("data = { ('x'):rep(2e5) }", "max_memory"),
        ("cancel_bullets = 1", "`cancel_bullets` must be true or false"),
        ("helth = 1", "did you mean \"health\"?"),
    ] {
        let mut host =
            builder(&[("a.lua", &format!("phase('a', {{ {option} }}, print)"))]).build().unwrap();
        assert_contains(host.spawn(Spawn::script("a.lua")).unwrap_err(), cause);
    }
}

const BROKEN: &str =
    "function on_spawn(e) e.damage_scale = 0.5 end\nfunction update() error('oops') end";

#[test]
fn a_standing_fault_can_be_read_until_it_is_resumed() {
    let mut host = boss(BROKEN);
    assert_eq!((host.damage_scale(id(1)).unwrap(), host.faults().count()), (0.5, 0));
    ticks(&mut host, 1);
    let mut loaded = reloaded(&mut host, &builder(&[("a.lua", BROKEN)]), false);
    let fault = loaded.fault(id(1)).unwrap();
    assert_eq!((&*fault.message, fault.line, host.faults().next()), ("oops", Some(2), Some(fault)));
    assert_eq!(loaded.damage_scale(id(1)).unwrap(), 1.0);
    loaded.resume(id(1)).unwrap();
    assert_eq!(loaded.fault(id(1)), None);
}

#[test]
fn a_broken_boss_can_be_despawned() {
    for source in [BROKEN, "function update() while true do end end"] {
        let builder = builder(&[("a.lua", source)]).despawn_on_fault(true).max_instructions(5000);
        let shown = played_every_way(&builder, 2, |host, tick| {
            (tick == 0).then(|| host.spawn(Spawn::script("a.lua")).unwrap());
        });
        assert!(shown[1].starts_with("fault a.lua:") && shown[2..] == ["-#1"], "{shown:?}");
    }
}
