//! Bounds that move.

use script_host::{Frame, Spawn};

use super::*;
use crate::support::builder;

fn scroll(host: &mut ScriptHost, x: f32) {
    host.set_bounds([x, 10.0], [x + 800.0, 610.0]).unwrap();
}

#[test]
fn a_follower_and_its_moves_stay_on_the_screen() {
    let source =
        "phase('p', function(e) print(move_to(e, 400, 300, 1), game:get_bounds()) wait(9) end)";
    let builder = builder(&[("a.lua", source)]).bounds([0.0, 10.0], [800.0, 610.0]);
    let shown = played_every_way(&builder, 8, |host, tick| {
        scroll(host, 1000.0 + 50.0 * tick as f32);
        (tick == 0).then(|| {
            host.spawn(Spawn::script("a.lua").at([800.0, 300.0]).follow_bounds(true)).unwrap()
        });
        let on_screen = 800.0 - 100.0 * tick.min(4) as f32;
        assert_eq!(position(host, 1), [host.bounds().unwrap()[0].x + on_screen, 300.0]);
    });
    assert_eq!(shown[2], "true (1200.0, 10.0) (2000.0, 610.0) (1200.0, 0.0)");
}

#[test]
fn a_followers_route_moves_along_and_ignores_its_frames_offset() {
    let entry = r#"{ "pattern": "Waypoints", "position": [0, 20], "follow_bounds": true,
        "pattern_params": { "speed": 40, "waypoints": [[0, 500]] } }"#;
    let frame = Frame::parse("a.json", format!(r#"{{ "enemies": [{entry}] }}"#)).unwrap();
    played_every_way(&builder(&[]).bounds([0.0, 10.0], [800.0, 610.0]), 4, |host, tick| {
        scroll(host, 100.0 + 30.0 * tick as f32);
        match tick {
            0 => _ = host.start_frame(&frame, [100.0, 0.0]),
            _ => assert_eq!(
                position(host, 1),
                [100.0 + 30.0 * tick as f32, 20.0 + 10.0 * tick as f32]
            ),
        }
    });
}

#[test]
fn a_script_can_ask_to_go_when_it_leaves() {
    let source = "function on_spawn(e) game:despawn_outside(e) end function stay(e) game:follow_bounds(e) end";
    let builder = builder(&[("a.lua", source)]).bounds([0.0, 10.0], [800.0, 610.0]);
    let shown = played_every_way(&builder, 4, |host, tick| match tick {
        0 => {
            for (x, vx) in [(50.0, 0.0), (900.0, 0.0), (900.0, 4.0), (50.0, 0.0)] {
                host.spawn(Spawn::script("a.lua").at([x, 20.0]).velocity([vx, 0.0])).unwrap();
            }
            host.call(id(4), "stay", &[]).unwrap();
        }
        1 => scroll(host, 200.0),
        _ => {}
    });
    assert_eq!(shown[4..], ["-#3", "-#1"]);
}
