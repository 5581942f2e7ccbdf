//! Reads BulletML, a kind's JSON or an expression, and plays whatever compiles.
//!
//! The first byte chooses the reader, and whether the rest is a whole text or edits to a good one.

#![no_main]

use libfuzzer_sys::fuzz_target;
use script_host::serde_json::json;
use script_host::{Error, MemoryAssets, Player, ScriptHost, Volley};

const XML: &str = include_str!("../../scripts/bullets/bloom.xml");
const JSON: &str = r#"{ "radius": 3, "edge": "bounce", "bounces": 2, "life": 5, "steps": [
    { "times": 4, "fire": { "trail": 0.2, "steps": [{ "aim": 0, "limit": 90, "over": 1 }] },
      "count": 3, "arc": 40, "layers": 2, "next": "10 * $i", "offset": [1, 2], "link": true, "wait": 0.02 },
    { "kind": { "length": 90 }, "speed": "40 + $rand", "gravity": 9, "over": 0.05, "easing": "in_sine" },
    { "fire": "a.json", "args": [1, 2] }, { "signal": "a", "vanish": true }] }"#;
const EXPRESSION: &str = "-(1e2 + $rand) * sin($1 % 7) / cos($age - $rank) + $speed * $i";

/// Each edit replaces a few bytes with a new one, or with a piece from elsewhere in the text.
fn edited(good: &str, edits: &[u8]) -> Vec<u8> {
    let mut text = good.as_bytes().to_vec();
    for &[at_low, at_high, from_low, from_high, lens, byte] in edits.as_chunks().0.iter().take(32) {
        let range = |place, len: u8| {
            let start = usize::from(u16::from_le_bytes(place)) % (text.len() + 1);
            start..text.len().min(start + usize::from(len))
        };
        let (old, new) = (range([at_low, at_high], lens % 128), range([from_low, from_high], byte));
        let piece = if lens < 128 { vec![byte] } else { text[new].to_vec() };
        text.splice(old, piece);
    }
    text
}

fuzz_target!(|input: &[u8]| {
    let Some((&mode, input)) = input.split_first() else { return };
    let (path, good) = [("a.xml", XML), ("a.json", JSON), ("", EXPRESSION)][usize::from(mode) % 3];
    let text = if mode < 128 { edited(good, input) } else { input.to_vec() };
    let definition = match String::from_utf8_lossy(&text) {
        number if path.is_empty() => json!({ "radius": 1, "steps": [
            { "times": number, "speed": number, "keep": number, "rotate": number, "over": number, "wait": number },
        ] }),
        _ => json!(path),
    };
    let mut host = (ScriptHost::builder().assets(MemoryAssets::new().with(path, text)))
        .bounds([-50.0; 2], [50.0; 2])
        .max_bullets(300)
        .max_bullet_work(2000)
        .build()
        .unwrap();
    let kind = match host.bullet_kind(definition) {
        Ok(kind) => kind,
        Err(error) => return assert!(matches!(error, Error::File(_)), "{error}"),
    };
    host.set_players([Player::new(0, [30.0, 0.0])]);
    _ = host.fire(&kind, Volley::at([0.0, 0.0]));
    host.tick(0.1);
    let (save, checksum) = (host.save().unwrap(), host.checksum().unwrap());
    host.load(&save).unwrap();
    assert_eq!(host.checksum().unwrap(), checksum);
    host.tick(1.2);
    assert!(host.bullets().iter().all(|bullet| bullet.position().is_finite()));
});
