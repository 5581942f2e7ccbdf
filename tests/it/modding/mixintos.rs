//! `mixintos`.

use script_host::serde_json::json;

use super::*;

const BASE: (&str, &str) = (
    "@base/manifest.json",
    r#"{ "aliases": { "witch": "file(witch.json)", "tough": "file(tough.json)" } }"#,
);

#[test]
fn mixintos_merge_in_order_over_a_definition_and_its_mixins() {
    let mut host = host(&[
        BASE,
        ("@base/tough.json", r#"{ "data": { "list": [1] } }"#),
        (
            "@base/witch.json",
            r#"{ "mixins": "base:tough", "pattern": "Straight", "health": 5, "data": { "list": [3], "kept": 1 } }"#,
        ),
        (
            "@m/manifest.json",
            r#"{ "mixintos": { "base:witch": ["file(a)", "file(b)"], "base:tough": "file(c)" } }"#,
        ),
        ("@m/a.json", r#"{ "health": 6, "data": { "list": [4] } }"#),
        ("@m/b.json", r#"{ "mixins": "file(d)", "health": 7 }"#),
        ("@m/c.json", r#"{ "data": { "list": [2] } }"#),
        ("@m/d.json", r#"{ "script": "file(ai)", "data": { "list": [5] } }"#),
        ("@m/ai.lua", "print('scripted')"),
    ]);
    let witch = host.spawn(Spawn::kind("base:witch")).unwrap();
    assert_eq!(host.state(witch).unwrap().health, 7.0);
    assert_eq!(*host.info(witch).unwrap().data, json!({ "list": [1, 2, 3, 4, 5], "kept": 1 }));
    assert_eq!(said(&mut host), ["scripted"]);
}

#[test]
fn a_mistake_in_a_definition_names_the_mixinto_that_made_it() {
    for (mixinto, parts) in [
        ("{\n\"health\": \"lots\" }", ["@m/a.json:2", "must be a number"]),
        (r#"{ "pattern_params": { "speed": 1 } }"#, ["@m/a.json", "pattern_params"]),
        (r#"{ "mixins": "base:witch" }"#, ["@m/a.json:1", "cycle"]),
    ] {
        let mut host = host(&[
            BASE,
            ("crab.lua", CRAB),
            ("@base/witch.json", r#"{ "script": "crab.lua" }"#),
            ("@m/manifest.json", r#"{ "mixintos": { "base:witch": ["file(a)", "file(b)"] } }"#),
            ("@m/a.json", mixinto),
            ("@m/b.json", r#"{ "health": 7 }"#),
        ]);
        assert_texts(&[host.spawn(Spawn::kind("base:witch")).unwrap_err()], &[&parts]);
    }
}

#[test]
fn a_level_gains_enemies_whose_faults_name_their_own_file() {
    let mut host = host(&[
        (
            "a.wgf.json",
            r#"{ "name": "Reef", "music": { "song": "a", "loud": false }, "enemies": [{ "script": "gone.lua" }] }"#,
        ),
        ("@m/manifest.json", r#"{ "mixintos": { "a.wgf.json": "file(more.json)" } }"#),
        (
            "@m/more.json",
            "{ \"music\": { \"loud\": true }, \"enemies\": [{ \"script\": \"file(ai.lua)\" },\n{ \"script\": \"lost.lua\" }] }",
        ),
        ("@m/ai.lua", "print('added')"),
    ]);
    let frame = host.load_frame("a.wgf.json").unwrap();
    assert_eq!((frame.name(), frame.len()), (Some("Reef"), 3));
    assert_eq!(frame.extra()["music"], json!({ "song": "a", "loud": true }));
    host.start_frame(&frame, [0.0, 0.0]);
    play(&mut host, 1);
    assert_texts(
        &said(&mut host),
        &[&["a.wgf.json:1", "enemies[0]"], &["@m/more.json:2", "enemies[1]"], &["added"]],
    );
}

#[test]
fn a_script_reads_data_with_its_mixintos() {
    let assets = assets(&[
        ("crab.lua", "print(table.concat(radiant.resources.load_json('loot.json').drops, ' '))"),
        ("loot.json", r#"{ "drops": ["coin"] }"#),
        ("@m/manifest.json", r#"{ "mixintos": { "loot.json": "file(loot.json)" } }"#),
        ("@m/loot.json", r#"{ "drops": ["file(gem.png)"] }"#),
    ]);
    assert_eq!(said(&mut fight(builder(&assets)).0), ["coin scripts/mods/m/gem.png"]);
}

#[test]
fn a_mixinto_can_change_one_key_of_a_gun_or_a_formation() {
    let witch = r#"{ "pattern": "Straight", "fire": { "every": 1 }, "formation": { "type": "line", "count": 1 } }"#;
    let mut host = host(&[
        BASE,
        ("@base/witch.json", witch),
        ("@m/manifest.json", r#"{ "mixintos": { "base:witch": "file(a)" } }"#),
        ("@m/a.json", r#"{ "fire": { "count": 3 }, "formation": { "count": 2 } }"#),
        ("a.wgf.json", r#"{ "enemies": [{ "type": "base:witch" }] }"#),
    ]);
    assert_eq!(host.lint_file(&path("@m/a.json")).errors, []);
    host.set_players([script_host::Player::new(0, [0.0, 99.0])]);
    host.start_frame(&host.load_frame("a.wgf.json").unwrap(), [0.0, 0.0]);
    play(&mut host, 6);
    assert_eq!(
        host.drain_events().filter(|event| matches!(event, Event::Action { .. })).count(),
        6
    );
}
