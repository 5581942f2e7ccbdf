//! `overrides`.

use super::*;

#[test]
fn a_script_and_a_module_are_replaced_and_find_their_own_and_their_targets_modules() {
    let mut host = host(&[
        ("foes/crab.lua", "print('original')"),
        ("foes/claw.lua", "return 'claw'"),
        ("foes/leg.lua", "return 'leg'"),
        ("@m/own.lua", "return 'own'"),
        ("@m/crab.lua", "print(require('own'), (require('claw')), (require('leg')))"),
        ("@m/limb.lua", "return 'limb'"),
        (
            "@m/manifest.json",
            r#"{ "overrides": { "foes/crab.lua": "file(crab)", "foes/leg": "file(limb.lua)" } }"#,
        ),
    ]);
    host.spawn(Spawn::script("foes/crab.lua")).unwrap();
    assert_eq!(said(&mut host), ["own\tclaw\tlimb"]);
}

#[test]
fn an_alias_a_kind_a_level_and_a_picture_are_replaced() {
    let mut host = host(&[
        ("scripts/enemies/eel.json", r#"{ "pattern": "Straight", "health": 1 }"#),
        ("a.wgf.json", r#"{ "name": "old", "enemies": [] }"#),
        ("art/eel.png", "old"),
        ("@base/manifest.json", r#"{ "aliases": { "witch": "file(witch)" } }"#),
        ("@base/witch.json", r#"{ "pattern": "Straight", "health": 2 }"#),
        ("@m/strong.json", r#"{ "script": "file(ai)", "health": 50 }"#),
        ("@m/ai.lua", "print('ai')"),
        ("@m/level.json", r#"{ "name": "new", "enemies": [{ "script": "file(ai.lua)" }] }"#),
        ("@m/eel.png", "new"),
        (
            "@m/manifest.json",
            r#"{ "overrides": { "base:witch": "file(strong.json)", "scripts/enemies/eel.json": "base:witch",
                 "a.wgf.json": "file(level.json)", "art/eel.png": "file(eel.png)" } }"#,
        ),
    ]);
    for kind in ["base:witch", "eel"] {
        let id = host.spawn(Spawn::kind(kind)).unwrap();
        assert_eq!(host.state(id).unwrap().health, 50.0);
    }
    let frame = host.load_frame("a.wgf.json").unwrap();
    assert_eq!((frame.name(), frame.path()), (Some("new"), "a.wgf.json"));
    host.start_frame(&frame, [0.0, 0.0]);
    play(&mut host, 1);
    assert_eq!(said(&mut host), ["ai"; 3]);
    assert_eq!(host.resolve_path(r"art\eel.png").unwrap(), "scripts/mods/m/eel.png");
    assert_eq!(host.resolve_path("art/other.png").unwrap(), "art/other.png");
    assert!(host.resolve_path("../a.png").is_err());
}

#[test]
fn a_fault_names_the_override() {
    let mut host = host(&[
        ("crab.lua", CRAB),
        ("@m/crab.lua", "\nfunction update() error('ouch') end"),
        ("@m/manifest.json", r#"{ "overrides": { "crab.lua": "file(crab.lua)" } }"#),
    ]);
    host.spawn(Spawn::script("crab.lua")).unwrap();
    play(&mut host, 1);
    assert_texts(&said(&mut host), &[&["@m/crab.lua:2", "ouch"]]);
}

#[test]
fn of_two_overrides_the_later_wins_and_the_clash_is_reported() {
    let manifest = r#"{ "overrides": { "crab.lua": "file(crab.lua)" } }"#;
    let assets = assets(&[
        ("crab.lua", CRAB),
        ("@a/manifest.json", manifest),
        ("@a/crab.lua", "print('from a')"),
        ("@b/manifest.json", manifest),
        ("@b/crab.lua", "print('from b')"),
    ]);
    assert_texts(
        &said(&mut fight(builder(&assets)).0),
        &[&["@b/manifest.json:1", "@a/manifest.json overrides crab.lua too"], &["from b"]],
    );
    assert_texts(
        &said(&mut fight(builder(&assets).mod_order(["b", "a"])).0),
        &[&["@a/manifest.json:1", "@b/manifest.json overrides"], &["from a"]],
    );
}

#[test]
fn a_change_that_cannot_be_made_is_reported_and_the_rest_of_its_mod_works() {
    for (changes, cause) in [
        (r#""overrides": { "carb.lua": "file(a.lua)" }"#, "did you mean \"crab.lua\""),
        (r#""overrides": { "m:wich": "file(a.json)" }"#, "did you mean \"witch\""),
        (r#""overrides": { "gone:witch": "file(a.json)" }"#, "no mod has the namespace"),
        (r#""overrides": { "crab.lua": "file(b.lua)" }"#, "its file cannot be found"),
        (r#""overrides": { "crab.lua": "file(a.json)" }"#, "must be a .lua file"),
        (r#""overrides": { "../crab.lua": "file(a.lua)" }"#, "outside the asset root"),
        (r#""overrides": { "scripts": "file(a.lua)" }"#, "it is a folder"),
        (r#""overrides": { "": "file(a.lua)" }"#, "names no file"),
        (r#""overrides": { "file(manifest.json)": "file(a.json)" }"#, "is a manifest"),
        (r#""overrides": { "file(a.lua)": "file(a.lua)" }"#, "overrides form a cycle"),
        (r#""mixintos": { "m:witch": "m:witch" }"#, "mixintos form a cycle"),
        (r#""mixintos": { "crab.lua": "file(a.lua)" }"#, "is not JSON"),
        (r#""mixintos": { "scripts/bullets/b.json": "file(a.json)" }"#, "kind of bullet"),
        (r#""patches": { "m:witch": "file(a.lua)" }"#, "is not a Lua file"),
        (r#""patches": { "eel.lua": ["file(a.lua)"] }"#, "the target cannot be found: eel.lua"),
    ] {
        let manifest = format!("{{ \"aliases\": {{ \"witch\": \"file(a)\" }},\n{changes} }}");
        let mut host = host(&[
            ("crab.lua", "print('crab')"),
            ("scripts/bullets/b.json", "{}"),
            ("@m/manifest.json", &manifest),
            ("@m/a.lua", "print('changed')"),
            ("@m/a.json", r#"{ "script": "crab.lua" }"#),
        ]);
        host.spawn(Spawn::kind("m:witch")).unwrap();
        assert_texts(&said(&mut host), &[&["@m/manifest.json:2", cause], &["crab"]]);
        let errors = host.lint_file(&path("@m/manifest.json")).errors;
        assert_texts(&errors, &[&["@m/manifest.json:2", cause]]);
    }
}

#[test]
fn a_long_chain_or_a_wide_web_of_changes_is_cut_short() {
    const COUNT: usize = 300;
    let name = |index: usize| format!("file(f{index:03}.lua)");
    let chain = (0..COUNT).map(|at| format!("{:?}: {:?}", name(at), name(at + 1)));
    let web = (0..COUNT).map(|at| format!("{:?}: {:?}", name(at), [name(at + 1), name(at + 2)]));
    for (key, entries) in [("overrides", Vec::from_iter(chain)), ("patches", web.collect())] {
        let manifest = format!("{{ {key:?}: {{ {} }} }}", entries.join(","));
        let assets = assets(&[("@m/manifest.json", &manifest)]);
        (0..COUNT + 2).for_each(|at| assets.insert(path(&format!("@m/f{at:03}.lua")), ""));
        let mut host = builder(&assets).build().unwrap();
        assert_texts(&said(&mut host)[..1], &[&["@m/manifest.json", "at most 128"]]);
        host.spawn(Spawn::script(path("@m/f000.lua"))).unwrap();
    }
}
