//! Frames as people type and save them.

use script_host::serde_json::json;
use script_host::{Error, FileError, Frame};

const REEF: &str = r#"{
  "name": "Récif 🦀",
  "width": 5, "scroll": 5.0,
  "enemies": [{"type": "crab", "position": [1, 2]}]
}"#;

fn refusal(bytes: impl AsRef<[u8]>) -> FileError {
    match Frame::parse("f.json", bytes) {
        Err(Error::File(error)) => *error,
        other => panic!("expected a file error, got {other:?}"),
    }
}

#[test]
fn however_it_was_saved_a_frame_reads_the_same() {
    let marked = format!("\u{feff}{REEF}");
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let saved: [Vec<u8>; 11] = [
        REEF.into(),
        marked.clone().into(),
        REEF.replace('\n', "\r\n").into(),
        REEF.replace('\n', " // note\r").into(),
        REEF.replace("]}]", ",],},], /* end */").into(),
        REEF.replace("  ", "\u{a0}\t").into(),
        [b"// caf\xe9\n", REEF.as_bytes()].concat(),
        utf16(REEF, u16::to_le_bytes),
        utf16(REEF, u16::to_be_bytes),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
    ];
    for bytes in saved {
        let frame = Frame::parse("f.json", bytes).unwrap();
        assert_eq!((frame.path(), frame.name(), frame.len()), ("f.json", Some("Récif 🦀"), 1));
        assert_eq!(**frame.extra(), json!({ "width": 5, "scroll": 5.0 }));
    }
}

#[test]
fn a_slip_in_the_syntax_names_its_line_and_cause() {
    for (line, cause) in [
        (&br#""a": 1 "b": 2"#[..], "comma is missing"),
        (br#""a": [{} {}]"#, "comma is missing"),
        (br#""a": 1, "a": 1"#, "twice"),
        (br#""a" 1"#, "`:` is missing"),
        (br#"'a': 1"#, "single quotes"),
        ("“a”: 1".as_bytes(), "curly quotes"),
        ("\"a\": \"b”,".as_bytes(), "curly quotes"),
        (br#""a": "b,"#, "no closing"),
        (br#"a: 1"#, "double quotes"),
        (br#""a": True,"#, "true, false and null"),
        (br#""a": NaN,"#, "not a finite number"),
        (br#""a": 1e999"#, "not a finite number"),
        (br#""a": 007"#, "leading zero"),
        (br#""a": .5"#, "0.5"),
        (br#""a": 1,5"#, "point, not a comma"),
        (br#""a": [1 }"#, "`]` for the bracket on line 2"),
        (br#""a": "c:\dir""#, "backslash"),
        (b"\"a\": \"caf\xe9\"", "not UTF-8"),
        (b"```json", "Markdown"),
        (b"# note", "`//`"),
        (b"/* note", "`*/`"),
        (b"} {", "more after the end"),
    ] {
        let error = refusal([b"{\r\n", line, b"\r\n\"z\": 0}"].concat());
        assert!(error.line == Some(2) && error.message.contains(cause), "{cause}: {error}");
    }
    assert!(refusal(" // nothing\n").message.contains("empty"));
    assert_eq!(
        refusal("{\n\"enemies\": [\n{}").to_string(),
        "f.json:2: enemies: the file ends before the `[` on this line is closed"
    );
}

#[test]
fn a_wrong_value_in_an_entry_names_its_line_key_and_cause() {
    for (field, key, cause) in [
        (r#""position": {"x": "7", "y": 1}"#, "position.x", "no quotes"),
        (r#""position": {"x": 7}"#, "position", "\"y\" is missing"),
        (r#""position": {"x": 7, "y": 1, "z": 0}"#, "position.z", "are x, y"),
        (r#""position": [1, 2, 3]"#, "position", "a list of 3"),
        (r#""position": [1, 1e39]"#, "position[1]", "between"),
        (r#""postion": [1, 2]"#, "postion", "\"position\"?"),
        (r#""spawnTime": 1"#, "spawnTime", "\"spawn_time\"?"),
        (r#""health ": 1"#, "", "\"health\"?"),
        (r#""script_path": "a.lua""#, "script_path", "\"script\"?"),
        (r#""tag": "b""#, "tag", "same as \"type\""),
        (r#""spawn_time": 1, "spawn_delay": 1"#, "spawn_delay", "same as"),
        (r#""spawn_time": -1"#, "spawn_time", "0 or more"),
        (r#""health": 0"#, "health", "above 0"),
        (r#""group": "a ""#, "group", "no space"),
        (r#""script": "../a.lua""#, "script", "outside"),
        (r#""script": "scripts\boss.lua""#, "script", "write `/`"),
        (r#""script": "a.lua", "pattern": "Wave""#, "pattern", "together"),
        (r#""script": "a.lua", "pattern_params": {"speed": 1}"#, "pattern_params", "no effect"),
        (r#""pattern": """#, "pattern", "are Straight, SineHorizontal"),
        (r#""script_params": [1]"#, "script_params", "an object"),
        (r#""pattern": "SineHorizontl""#, "pattern", "\"SineHorizontal\"?"),
        (r#""pattern_params": {"sped": 1}"#, "pattern_params.sped", "\"speed\"?"),
        (r#""fire": {"every": 0}"#, "fire.every", "at least"),
        (r#""fire": {"every": 1, "count": 1.5}"#, "fire.count", "whole"),
        (r#""formation": {"type": "cirle", "count": 2}"#, "formation.type", "\"circle\"?"),
        (r#""formation": {"type": "line", "count": 1e9}"#, "formation.count", "1 to 1000"),
        (r#""sprite": 1, "data": {"sprite": 2}"#, "data.sprite", "also given"),
        (r#""sprite": 1, "data": 2"#, "data", "an object"),
    ] {
        let error = refusal(format!(
            "{{\"enemies\": [{{\"type\": \"a\"}},\n{{\"type\": \"a\",\n{field}}}]}}"
        ));
        let key = match key {
            "" => "enemies[1][\"health \"]".to_string(),
            key => format!("enemies[1].{key}"),
        };
        assert_eq!((error.line, error.key.as_ref()), (Some(3), Some(&key)), "{error}");
        assert!(error.message.contains(cause), "{error}");
    }
    assert!(refusal(r#"{"enemies": [{"health": 1}]}"#).message.contains("needs a \"type\""));
}

#[test]
fn the_games_keys_are_kept_and_near_misses_of_ours_are_not() {
    let keys = json!({
        "uuid": "u", "width": 1, "obstacles": [], "background": null, "difficulty": 2,
        "game": 1, "frame": 1, "entities": 1, "theme": 1, "events": 1,
    });
    let frame = Frame::parse("f.json", keys.to_string()).unwrap();
    assert_eq!(**frame.extra(), keys);
    assert!(frame.is_empty());
    for key in ["enemys", "Enemies", "enemy", "ennemies", "ENEMIES "] {
        let error = refusal(json!({ key: [] }).to_string());
        assert!(error.message.contains("did you mean \"enemies\"?"), "{error}");
    }
}

#[test]
fn a_mistake_at_the_end_of_a_long_file_is_found_on_its_line() {
    let entries = "{\"type\": \"a\", \"position\": [1, 2]},\n".repeat(50_000);
    let error = refusal(format!("{{\"enemies\": [{entries}7]}}"));
    assert_eq!(error.to_string(), "f.json:50001: enemies[50000]: must be an object, got 7");
}
