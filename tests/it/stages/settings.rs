//! The values that the game shares with scripts and levels.

use script_host::serde_json::{Value, json};
use script_host::{Frame, Json, Signature, Spawn};

use super::*;
use crate::support::{assert_contains, builder};

const READER: &str = "local first = game:get_setting('difficulty')
    function update() print(first, game:get_setting('difficulty', 'none')) end";

#[test]
fn scripts_see_each_change() {
    let builder = builder(&[("a.lua", READER)]).setting("difficulty", json!(1));
    let shown = played_every_way(&builder, 3, |host, tick| match tick {
        0 => _ = host.spawn(Spawn::script("a.lua")).unwrap(),
        1 => host.set_setting("difficulty", json!(2)).unwrap(),
        _ => host.set_setting("difficulty", Json::NULL).unwrap(),
    });
    assert_eq!(shown[1..], ["1 1", "1 2", "1 none"]);
}

#[test]
fn a_load_brings_the_saved_ones_and_keeps_new_ones() {
    let builder =
        builder(&[("a.lua", READER)]).setting("difficulty", json!(1)).setting("gone", json!(1));
    let mut host = builder.clone().build().unwrap();
    let digest = host.digest();
    assert_ne!(builder.clone().setting("gone", json!(2)).build().unwrap().digest(), digest);
    host.set_setting("gone", json!(1)).unwrap();
    assert_eq!((host.drain_events().count(), host.digest()), (0, digest));
    host.set_setting("difficulty", json!(3)).unwrap();
    host.set_setting("gone", Json::NULL).unwrap();
    host.clear();
    host.spawn(Spawn::script("a.lua")).unwrap();
    let mut loaded = reloaded(&mut host, &builder.setting("new", json!(true)), false);
    loaded.tick(DT);
    assert_eq!(lines(&mut loaded), ["3 3"]);
    assert_eq!(["gone", "new"].map(|name| loaded.setting(name).is_some()), [false, true]);
}

#[test]
fn a_levels_entry_can_depend_on_one() {
    let frame = |test: &Value| {
        Frame::parse(
            "a.json",
            json!({ "enemies": [{ "pattern": "Wave", "if_setting": { "level": test } }] })
                .to_string(),
        )
    };
    for (test, passing, failing) in [
        (json!(2), json!(2.0), json!(3)),
        (json!(["hard", "lunatic"]), json!("hard"), json!("easy")),
        (json!({ "min": 2 }), json!(2), Value::Null),
        (json!({ "max": 2, "default": 1 }), Value::Null, json!(3)),
        (json!([false, null]), Value::Null, json!(true)),
    ] {
        for (value, count) in [(passing, 1), (failing, 0)] {
            let mut host = builder(&[]).setting("level", value).build().unwrap();
            host.start_frame(&frame(&test).unwrap(), [0.0, 0.0]);
            host.tick(DT);
            assert_eq!(host.len(), count, "{test}");
        }
    }
    assert_contains(frame(&json!({ "mini": 2 })).unwrap_err(), "enemies[0].if_setting.level.mini");
}

#[test]
fn the_new_functions_are_no_globals_and_the_games_own_win() {
    let source = "function on_spawn() print(get_setting, wait_for_clear, dump) game:attach() end";
    let mut host = builder(&[("a.lua", source)]).action(Signature::new("attach")).build().unwrap();
    host.spawn(Spawn::script("a.lua")).unwrap();
    assert_eq!(lines(&mut host), ["+a#1", "nil nil nil"]);
}
