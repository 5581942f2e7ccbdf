//! Speeds and rates that hold when a wall or a long tick gets in the way.

use script_host::{Action, Event, Fire, PatternMovement, ScriptHost, Spawn};

use crate::support::*;

const DT: f32 = 1.0 / 60.0;

#[test]
fn a_move_that_a_wall_blocks_keeps_near_its_speed_and_says_that_it_did_not_arrive() {
    for (wall, arrived) in [(100.0, false), (1000.0, true)] {
        let source = "phase('go', function(e) e.arrived = move_to(e, 600, 0, 1) end)";
        let mut host = builder(&[("a.lua", source)]).integrate(false).build().unwrap();
        let id = host.spawn(Spawn::script("a.lua")).unwrap();
        for _ in 0..70 {
            host.tick(DT);
            let state = host.state(id).unwrap();
            assert!(state.velocity.x <= 600.0 * 1.26, "{state:?}");
            let x = (state.position.x + state.velocity.x * DT).min(wall);
            host.set_position(id, [x, 0.0]).unwrap();
        }
        assert_eq!(*host.field(id, "arrived").unwrap(), arrived);
    }
}

#[test]
fn a_gun_that_is_faster_than_the_tick_keeps_its_rate() {
    let mut host = ScriptHost::builder().build().unwrap();
    let still = PatternMovement::straight([0.0, 0.0], 0.0);
    host.spawn(Spawn::pattern(still).fire(Fire::every(0.01))).unwrap();
    (0..60).for_each(|_| host.tick(DT));
    let is_shot =
        |event: &Event| matches!(event, Event::Action { action: Action::SpawnBullet { .. }, .. });
    assert_eq!(host.drain_events().filter(is_shot).count(), 100);
}

#[test]
fn on_exit_runs_on_a_death_only_when_the_hit_reaches_the_phases_threshold() {
    for (options, is_hit, expected) in [
        ("until_health = 0,", true, &["exit", "death"][..]),
        ("until_health = 0,", false, &["death"]),
        ("", true, &["death"]),
    ] {
        let (mut sim, id) = enemy(&format!(
            "phase('a', {{ {options} on_exit = function() print('exit') end }}, function() wait(9) end)
            function on_death() print('death') end"
        ));
        sim.with_host(|host| if is_hit { host.hit(id, 1e6, 0).map(drop) } else { host.kill(id) })
            .unwrap();
        assert_eq!(logs(&sim), expected, "{options}");
    }
}
