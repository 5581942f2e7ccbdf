//! Files as editors save them: each reads correctly, or its error names the cause.

use script_host::{MemoryAssets, Result, ScriptHost, Spawn};

use crate::support::assert_contains;

const MANIFEST: &str = "scripts/mods/reef/manifest.json";
const FILES: [(&str, &str); 5] = [
    ("a.wgf.json", "{\n\"enemies\": [{\"type\": \"crab\"}, {\"type\": \"reef:eel\"}]\n}\n"),
    ("scripts/enemies/crab.json", "{\n\"script\": \"lua\\\\a.lua\",\n\"health\": 7\n}\n"),
    (MANIFEST, "{\n\"aliases\": {\"eel\": \"file(eel)\"}\n}\n"),
    ("scripts/mods/reef/eel.json", "{\"pattern\": \"Wave\", \"health\": 3}"),
    ("lua/a.lua", "-- “é”\nfunction on_spawn(e)\nset_health(e, e.health - #'é')\nend\n"),
];

fn spawn(path: &str, bytes: &[u8]) -> Result<f32> {
    let mut host = ScriptHost::builder().assets(MemoryAssets::new().with(path, bytes)).build()?;
    let id = host.spawn(Spawn::script("a.lua"))?;
    Ok(host.state(id).unwrap().health)
}

#[test]
fn every_kind_of_file_reads_the_same_in_every_encoding_and_ending() {
    let forms: [fn(&str) -> Vec<u8>; 9] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("{text}\0\0\0").into(),
        |text| format!("{text}\u{1a}\r\n").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| format!("{text}\0").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for (index, form) in forms.iter().enumerate() {
        let assets =
            FILES.iter().fold(MemoryAssets::new(), |all, (path, text)| all.with(*path, form(text)));
        let mut host = ScriptHost::builder().assets(assets).build().unwrap();
        host.start_frame(&host.load_frame("a.wgf.json").unwrap(), [0.0, 0.0]);
        host.tick(0.1);
        let healths: Vec<_> = host.states().map(|(_, state)| state.health).collect();
        assert_eq!(healths, [5.0, 3.0], "form {index}");
    }
}

#[test]
fn odd_bytes_in_lua_comments_and_strings_are_harmless() {
    for start in [
        &b"#!/usr/bin/env lua\n"[..],
        b"-- caf\xe9 it's\n",
        b"--[==[ ]] \n\x93 ]==] local s = [[\n\xa0]]",
        "local s = 'a\\'’\\z\n  é\\\r\n”'".as_bytes(),
    ] {
        let source = [start, b" function on_spawn(e) set_health(e, 5) end"].concat();
        assert_eq!(spawn("a.lua", &source), Ok(5.0));
    }
}

#[test]
fn a_word_processors_characters_in_lua_are_named_with_their_line() {
    for (line, cause) in [
        ("x = “a”".as_bytes(), "curly quote"),
        ("x = \"a”".as_bytes(), "ends with a curly quote"),
        (b"x = \x93a\x94", "curly quote"),
        ("x =\u{a0}1".as_bytes(), "non-breaking space"),
        (b"x =\xa01", "non-breaking space"),
        ("– note".as_bytes(), "dash"),
        ("x\u{200b} = 1".as_bytes(), "U+200B"),
        ("\u{feff}x = 1".as_bytes(), "byte-order mark"),
        ("café = 1".as_bytes(), "`é`"),
    ] {
        let error = spawn("a.lua", &[b"y = 1\r", line].concat()).unwrap_err();
        assert_contains(&error, "a.lua:2: ");
        assert_contains(&error, cause);
    }
}

#[test]
fn a_file_of_zeros_is_not_taken_for_an_empty_script() {
    assert_contains(spawn("a.lua", &[0; 64]).unwrap_err(), "only NUL bytes");
}

#[test]
fn a_hidden_extension_or_wrong_case_names_the_file_that_is_there() {
    assert_contains(spawn("a.lua.txt", b"").unwrap_err(), "\"a.lua.txt\"; remove its \".txt\"");
    assert_contains(spawn("A.LUA", b"").unwrap_err(), "did you mean \"A.LUA\"?");
}
