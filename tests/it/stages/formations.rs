//! A formation's `delay` and `facing`.

use script_host::Frame;

use super::*;
use crate::support::builder;

#[test]
fn members_come_one_by_one_and_the_shape_turns() {
    let entry = r#"{ "pattern": "Straight", "pattern_params": { "speed": 0 }, "spawn_time": 0.25,
        "formation": { "type": "V-shape", "count": 3, "spacing": 14.142136, "delay": 0.5, "facing": 90 } }"#;
    let frame = Frame::parse("a.json", format!(r#"{{ "enemies": [{entry}] }}"#)).unwrap();
    played_every_way(&builder(&[]), 6, |host, tick| {
        (tick == 0).then(|| host.start_frame(&frame, [0.0, 0.0]));
        assert_eq!(host.len(), tick.div_ceil(2) as usize);
        if tick == 5 {
            let places = [1, 2, 3].map(|bits| position(host, bits).map(f32::round));
            assert_eq!(places, [[0.0, 0.0], [-10.0, -10.0], [10.0, -10.0]]);
            assert_eq!(host.info(id(3)).unwrap().params["formation_offset"], 2);
        }
    });
}
