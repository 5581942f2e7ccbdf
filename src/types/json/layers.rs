//! Reads a stack of JSON objects as one. The first layer is the top.
//!
//! Objects merge key by key at every depth. Any other value hides what is under it.

use serde_json::Value;

/// The value that the layers stand for.
pub(super) fn merge<'a>(mut layers: impl Iterator<Item = &'a Value>) -> Value {
    let mut merged = layers.next().cloned().unwrap_or_default();
    layers.for_each(|layer| fill(&mut merged, layer));
    merged
}

fn fill(top: &mut Value, under: &Value) {
    let (Value::Object(top), Value::Object(under)) = (top, under) else {
        return;
    };
    for (key, default) in under {
        match top.get_mut(key) {
            Some(value) => fill(value, default),
            None => drop(top.insert(key.clone(), default.clone())),
        }
    }
}

/// Whether two stacks would merge to equal values.
pub(super) fn are_equal(a: &[&Value], b: &[&Value]) -> bool {
    let is_same = |(a, b): (&&Value, &&Value)| std::ptr::eq(*a, *b);
    if a.len() == b.len() && a.iter().zip(b).all(is_same) {
        return true;
    }
    match (a.first(), b.first()) {
        (Some(Value::Object(_)), Some(Value::Object(_))) => {
            let objects = a.iter().chain(b).filter_map(|layer| layer.as_object());
            let mut keys = objects.flat_map(|object| object.keys());
            let mut seen = rustc_hash::FxHashSet::default();
            keys.all(|key| !seen.insert(key) || are_equal(&fields(a, key), &fields(b, key)))
        }
        (a, b) => a == b,
    }
}

fn fields<'a>(layers: &[&'a Value], key: &str) -> Vec<&'a Value> {
    layers.iter().filter_map(|layer| layer.get(key)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::Json;

    #[test]
    fn stacks_are_equal_exactly_when_their_merged_values_are() {
        let values = [
            json!({}),
            json!({ "a": 1 }),
            json!({ "a": null, "n:b": 2 }),
            json!({ "a": { "x": 1 } }),
            json!({ "a": { "x": 2, "y": [1] }, "n:b": 2 }),
            json!([1]),
        ]
        .map(Json::from);
        let over = |top: &Json| values.clone().map(|under| top.clone().over(&under));
        let stacks: Vec<_> = values.iter().flat_map(over).flat_map(|top| over(&top)).collect();
        for a in &stacks {
            for b in &stacks {
                assert_eq!(a == b, a.value() == b.value(), "{a} and {b}");
            }
        }
    }

    #[test]
    fn merging_again_and_again_keeps_few_layers() {
        let kind = Json::from(json!({ "b": 2 }));
        let json = (0..100).fold(Json::from(json!({ "a": 1 })), |json, _| json.over(&kind));
        assert!(json.layers().len() <= crate::types::json::MAX_LAYERS);
        assert_eq!(*json, json!({ "a": 1, "b": 2 }));
    }
}
