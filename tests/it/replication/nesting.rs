//! Snapshots and deltas read back from JSON, however deep their data.

use script_host::serde_json::{self, Value, json};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::*;

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Checks that the message reads back, and gives the depth of its JSON.
fn round_trip<T: Serialize + DeserializeOwned + PartialEq>(message: &T) -> usize {
    let text = serde_json::to_string(message).unwrap();
    assert!(serde_json::from_str::<T>(&text).unwrap() == *message);
    depth(&serde_json::from_str(&text).unwrap())
}

#[test]
fn json_nests_at_most_100_levels_for_data_up_to_max_nesting() {
    let script = "function fire(_, data) spawn_bullet(0, 0, 1, 0, 1, data) end";
    let mut deepest = 0;
    for levels in (85..=128).chain([256]) {
        let data = (0..levels).fold(json!(1), |inner, _| json!([inner]));
        let mut server = world(script, "").max_nesting(levels.max(128)).build().unwrap();
        server.snapshot();
        let id = server.spawn(Spawn::script("enemy.lua").data(data.clone())).unwrap();
        server.call(id, "fire", &[data]).unwrap();
        assert_no_fault(server.drain_events());
        deepest = deepest.max(round_trip(&server.take_delta())).max(round_trip(&server.snapshot()));
    }
    assert_eq!(deepest, 100);
}

#[test]
fn damaged_packed_data_is_refused() {
    let data = (0..128).fold(json!(1), |inner, _| json!([inner]));
    let mut server = world("", "").build().unwrap();
    server.spawn(Spawn::script("enemy.lua").data(data)).unwrap();
    let mut message = serde_json::to_value(server.snapshot()).unwrap();
    message["part"]["packed"].as_array_mut().unwrap().pop();
    let error = serde_json::from_value::<Snapshot>(message).unwrap_err();
    crate::support::assert_contains(error, "checksum");
}
