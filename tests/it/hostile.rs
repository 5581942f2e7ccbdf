//! Scripts that try to hang, crash or exhaust the game.
//!
//! Each file in `tests/scripts/hostile` is a case, whose first line names the fault that ends it.

use std::time::Duration;

use script_host::serde_json::json;
use script_host::sim::Sim;
use script_host::{Event, Spawn};

use crate::support::*;

/// It rolls dice and makes garbage, so that any disturbance would show.
const NEIGHBOUR: &str =
    "function update(e) spawn_bullet(e.x, e.y, 1, math.random(), 9, { math.random(99) }) end";

/// Where a case is put. Its first line is a comment, so what goes before it moves no line.
struct Placement {
    before: &'static str,
    after: &'static str,
    group: Option<&'static str>,
}

const fn inside(before: &'static str) -> Placement {
    Placement { before, after: "end", group: None }
}

/// Plays a short life with every callback in it, and gives the neighbour's events.
fn play(source: &str, group: Option<&str>) -> (Sim, Vec<Event>) {
    let builder = builder(&[("case.lua", source), ("neighbour.lua", NEIGHBOUR)]);
    // Smaller limits keep the suite quick. Set FULL_LIMITS to run it with the defaults.
    let builder = match std::env::var_os("FULL_LIMITS") {
        Some(_) => builder,
        None => builder
            .max_instructions(300_000)
            .max_group_memory(8 << 20)
            .max_callback_time(Duration::from_secs(2)),
    };
    let mut sim = Sim::new(builder.build().unwrap());
    let spawn = |path| group.into_iter().fold(Spawn::script(path), Spawn::group);
    let neighbour = sim.spawn(spawn("neighbour.lua")).unwrap();
    sim.step();
    let level = json!({ "enemies": [{ "script": "case.lua", "group": group }] }).to_string();
    sim.with_host(|host| {
        host.start_frame(&script_host::Frame::parse("l.json", level).unwrap(), [0.0, 0.0])
    });
    sim.step();
    let spawned = sim.host().states().map(|(id, _)| id).find(|&id| id != neighbour);
    if let Some(id) = spawned {
        sim.with_host(|host| host.send(id, "hello", json!(1))).unwrap();
        sim.step();
        sim.hit(id, 1.0).unwrap();
        sim.with_host(
            |host| if source.contains("on_despawn") { host.despawn(id) } else { host.kill(id) },
        )
        .unwrap();
    } else {
        sim.step();
    }
    sim.step();
    let events = sim.events().iter().map(|timed| timed.event.clone());
    let events = events.filter(|event| event.entity() == Some(neighbour)).collect();
    (sim, events)
}

fn check(placement: Placement) {
    let cases = lua_files("hostile");
    assert!(cases.len() > 50);
    let run = move || {
        let (_, undisturbed) = play("", placement.group);
        for (name, case) in cases {
            let is_file_level = placement.before.is_empty();
            let expected = case.lines().next().unwrap().strip_prefix("-- fault: ").unwrap();
            let expected =
                if is_file_level { expected.replace("runtime", "load") } else { expected.into() };
            let started = std::time::Instant::now();
            let (sim, events) =
                play(&format!("{} {case}{}", placement.before, placement.after), placement.group);
            println!("{name}: {:?}", started.elapsed());

            let fault = only_fault(&sim);
            assert!(
                expected.split(" or ").any(|kind| kind == fault.kind.to_string()),
                "{name}: {fault}"
            );
            assert_eq!(fault.file.as_deref(), Some("case.lua"), "{name}: {fault}");
            assert!(
                (1..=case.lines().count() as u32).contains(&fault.line.unwrap_or(0)),
                "{name}: {fault}"
            );
            assert!(fault.message.len() < 3000, "{name}");
            assert_eq!(events, undisturbed, "{name}");
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn at_file_level() {
    check(Placement { before: "", after: "", group: None });
}

#[test]
fn in_on_spawn() {
    check(inside("function on_spawn()"));
}

#[test]
fn in_update() {
    check(inside("function update()"));
}

#[test]
fn in_on_message() {
    check(inside("function on_message()"));
}

#[test]
fn in_on_hit() {
    check(inside("function on_hit()"));
}

#[test]
fn in_on_death() {
    check(inside("function on_death()"));
}

#[test]
fn in_on_despawn() {
    check(inside("function on_despawn()"));
}

#[test]
fn in_a_coroutine() {
    check(Placement {
        before: "function update() coroutine.wrap(function()",
        after: "end)() end",
        group: None,
    });
}

#[test]
fn in_a_task() {
    check(Placement {
        before: "function on_spawn() fork(function() wait(0)",
        after: "end) end",
        group: None,
    });
}

#[test]
fn in_a_stage_and_as_it_catches_up() {
    let run = || {
        for (name, case) in lua_files("hostile") {
            println!("{name}");
            let source = format!("function stage() wait(0) {case}end");
            let builder = builder(&[("case.lua", &source)])
                .max_instructions(300_000)
                .max_tick_instructions(600_000)
                .max_group_memory(8 << 20)
                .max_callback_time(Duration::from_secs(2));
            let mut host = builder.build().unwrap();
            let stage = host.start_stage("case.lua", json!(null)).unwrap();
            host.tick(0.1);
            let fault = host.stage_fault(stage).expect(&name);
            assert!(!fault.message.contains("panicked"), "{name}: {fault}");
            host.reload("case.lua").unwrap();
            host.tick(0.1);
            let save = host.save().unwrap();
            host.load(&save).unwrap();
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_long_chain_of_parts_is_moved_hit_saved_and_removed_on_a_small_stack() {
    let source = "function stage()
        local parent = spawn_enemy('link', 0, 0)
        for link = 1, 3000 do
            local part = spawn_enemy('link', 0, 0)
            game:attach(part, parent, { x = 1e6, angle = 1e6, rotate = true, damage_share = 1 })
            parent = part
            if link % 100 == 0 then wait(0) end
        end
    end";
    let run = || {
        let link = ("scripts/enemies/link.json", r#"{ "pattern": "Straight" }"#);
        let builder = builder(&[("case.lua", source), link]);
        let mut host = builder.clone().build().unwrap();
        host.start_stage("case.lua", json!(null)).unwrap();
        (0..32).for_each(|_| host.tick(0.1));
        let ids = Vec::from_iter(host.states().map(|(id, _)| id));
        host.set_position(ids[0], [f32::MAX, f32::MIN]).unwrap();
        host.hit(ids[3000], 1.0, 0).unwrap();
        assert!(host.states().all(|(_, it)| it.position.is_finite() && it.health == 99.0));
        let save = host.save_exact().unwrap();
        host.load(&save).unwrap();
        builder.build_replica().unwrap().apply_snapshot(&host.snapshot()).unwrap();
        host.kill(ids[0]).unwrap();
        assert_eq!(host.len(), 0);
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn in_a_group_with_the_neighbour() {
    check(Placement { group: Some("shared"), ..inside("function update()") });
}
