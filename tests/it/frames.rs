//! Playing level frames.

use script_host::glam::Vec2;
use script_host::sim::Sim;
use script_host::{Action, Event};

use crate::support::*;

mod sharing;

fn timeline(sim: &Sim) -> Vec<String> {
    let lines = sim.events().iter().filter_map(|timed| {
        let what = match &timed.event {
            Event::Spawned { info, state, .. } => format!("{} at {}", info.kind, state.position),
            Event::Action { action: Action::SpawnEnemy { kind, position, .. }, .. } => {
                format!("the game's {kind} at {position}")
            }
            Event::FrameFinished { .. } => "finished".into(),
            Event::FrameCleared { .. } => "cleared".into(),
            _ => return None,
        };
        Some(format!("{}: {what}", timed.tick))
    });
    lines.collect()
}

#[test]
fn enemies_spawn_at_their_times_with_the_offset_and_the_frame_reports_its_end() {
    let level = r#"{ "enemies": [
        { "type": "late", "pattern": "Straight", "spawn_time": 1, "position": [1, 1] },
        { "type": "mermaid", "spawn_time": 0.5, "position": [2, 2] },
        { "script": "a.lua", "position": [3, 3] } ] }"#;
    for rate in [60u16, 144] {
        let script = "function on_hit() print(math.floor(get_frame_time() + 0.5)) end";
        let mut sim = sim(&[("l.json", level), ("a.lua", script)]).dt(1.0 / f32::from(rate));
        sim.run(5.0);
        sim.with_host(|host| host.start_frame(&host.load_frame("l.json").unwrap(), [100.0, 0.0]));
        sim.run(2.0);
        for id in sim.host().states().map(|(id, _)| id).collect::<Vec<_>>() {
            sim.hit(id, 100.0).unwrap();
        }
        sim.step();
        let expected = [
            format!("{}: a at [103, 3]", 5 * rate + 1),
            format!("{}: the game's mermaid at [102, 2]", 11 * rate / 2),
            format!("{}: late at [101, 1]", 6 * rate),
            format!("{}: finished", 6 * rate),
            format!("{}: cleared", 7 * rate + 1),
        ];
        assert_eq!((timeline(&sim), logs(&sim)), (expected.to_vec(), vec!["2"]));
    }
}

#[test]
fn a_stopped_frame_spawns_no_more_while_another_goes_on() {
    let mut sim = sim(&[("l.json", r#"{ "enemies": [{ "pattern": "Wave", "spawn_time": 1 }] }"#)]);
    let stopped = sim.start_frame("l.json").unwrap();
    sim.start_frame("l.json").unwrap();
    assert!(sim.with_host(|host| host.stop_frame(stopped)));
    sim.run(2.0);
    assert_eq!(timeline(&sim), ["60: Wave at [0, 0]", "60: finished"]);
}

#[test]
fn a_broken_entry_gives_a_located_fault_and_the_others_go_on() {
    let level = "{ \"enemies\": [\n{ \"script\": \"gone.lua\" },\n{ \"script\": \"bad.lua\" },\n{ \"pattern\": \"Wave\" } ] }";
    let mut sim = sim(&[("l.json", level), ("bad.lua", "x = = 1")]);
    sim.start_frame("l.json").unwrap();
    sim.step();
    let faults: Vec<_> = sim.faults().map(ToString::to_string).collect();
    assert!(faults[0].starts_with("l.json:2: enemies[0].script: gone.lua: "), "{faults:?}");
    assert!(faults[1].starts_with("bad.lua:1: unexpected symbol"), "{faults:?}");
    assert_eq!((faults.len(), sim.host().len()), (2, 1));
}

#[test]
fn a_pattern_enemy_fires_at_the_nearest_player_without_lua() {
    let level = r#"{ "enemies": [{ "type": "turret", "position": [100, 0] }] }"#;
    let turret = r#"{ "fire": { "every": 0.5, "speed": 10, "count": 3 } }"#;
    let mut sim = sim(&[("l.json", level), ("scripts/enemies/turret.json", turret)]);
    sim.start_frame("l.json").unwrap();
    sim.run(2.2);
    assert_eq!((sim.bullets_fired(), sim.bullets()[1].velocity), (12, Vec2::new(0.0, 10.0)));
}
