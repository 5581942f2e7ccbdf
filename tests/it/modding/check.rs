//! What `lint_file` and `script-host check` say of mods' changes.

use super::*;

#[test]
fn unknown_keys_and_keys_of_other_shapes_are_warnings_and_the_mod_loads() {
    let manifest = r#"{
        "info": { "version": 3, "author": "me" },
        "overides": {},
        "overrides": ["notes"],
        "mixintos": { "speed": 2 },
        "patches": { "crab.lua": ["fixed a bug", "file(patch.lua)"] }
    }"#;
    let assets = patched("SPEED = 2").with(path("@m/manifest.json"), manifest);
    let (mut host, crab) = fight(builder(&assets));
    assert_eq!((said(&mut host), speed(&host, crab)), (vec!["one".into()], 2.0));
    let lint = host.lint_file(&path("@m/manifest.json"));
    assert_eq!((lint.errors, lint.files), (vec![], vec![path("@m/patch.lua").into()]));
    assert_texts(
        &lint.warnings,
        &[
            &[":2: info.version: is ignored"],
            &[":4: overrides: is ignored"],
            &[":5: mixintos.speed: is ignored"],
            &[":6: patches[\"crab.lua\"][0]: is ignored"],
            &[":3: overides: unknown key", "did you mean \"overrides\"?"],
            &[":2: info.author: unknown key"],
        ],
    );
}

/// The problems that the command prints for `target`, and whether it succeeds.
#[cfg(feature = "cli")]
fn check(files: &[(&str, &str)], target: &str) -> (Vec<String>, bool) {
    let root = tempfile::tempdir().unwrap();
    for (file, text) in files {
        crate::support::write_files(root.path(), &[(&path(file), text)]);
    }
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_script-host"));
    let output = command.current_dir(root.path()).args(["check", &path(target)]).output().unwrap();
    let mut lines =
        Vec::from_iter(String::from_utf8(output.stdout).unwrap().lines().map(String::from));
    lines.pop();
    (lines, output.status.success())
}

#[cfg(feature = "cli")]
#[test]
fn check_passes_a_sound_mod_and_blames_the_file_of_each_mistake() {
    let sound = [
        ("crab.lua", CRAB),
        ("eel.lua", "require('lib').swim()"),
        ("lib.lua", "return { swim = print }"),
        ("loot.json", "[1]"),
        ("a.wgf.json", r#"{ "enemies": [{ "type": "fish" }] }"#),
        ("scripts/enemies/fish.json", r#"{ "script": "eel.lua" }"#),
        ("scripts/bullets/orb.json", "{}"),
        (
            "@m/manifest.json",
            r#"{ "patches": { "crab.lua": "file(patch)" },
                 "overrides": { "lib.lua": "file(lib)", "scripts/bullets/orb.json": "file(orb)" },
                 "mixintos": { "a.wgf.json": "file(more)", "scripts/enemies/fish.json": "file(fish)", "loot.json": "file(loot)" } }"#,
        ),
        ("@m/patch.lua", "game:remove_phase('two')"),
        ("@m/lib.lua", "return { swim = print }"),
        ("@m/orb.json", r#"{ "radius": 2 }"#),
        ("@m/more.json", r#"{ "enemies": [{ "pattern": "Straight" }] }"#),
        ("@m/fish.json", r#"{ "health": 5 }"#),
        ("@m/loot.json", "[2]"),
    ];
    assert_eq!(check(&sound, "."), (vec![], true));
    for (file, text, cause) in [
        ("@m/patch.lua", "game:remove_phase('six')", "no phase \"six\""),
        ("@m/patch.lua", "function on_spwan() end", "on_spawn"),
        ("@m/lib.lua", "error('ouch')", "ouch"),
        ("@m/orb.json", r#"{ "radius": [] }"#, "radius"),
        ("@m/more.json", r#"{ "enemies": [{ "pattern": "Strait" }] }"#, "Straight"),
        ("@m/fish.json", r#"{ "script": "gone.lua" }"#, "no such file"),
    ] {
        for target in [".", "@m/manifest.json"] {
            let (problems, is_clean) = check(&[&sound[..], &[(file, text)]].concat(), target);
            assert_texts(&problems, &[&[&format!("{file}:1: error"), cause]]);
            assert!(!is_clean);
        }
    }
}

#[cfg(feature = "cli")]
#[test]
fn check_reports_a_clash_and_a_missing_target_once_each() {
    let files = [
        ("crab.lua", CRAB),
        (
            "@a/manifest.json",
            r#"{ "overrides": { "crab.lua": "file(a.lua)", "eel.lua": "file(a.lua)" } }"#,
        ),
        ("@a/a.lua", CRAB),
        ("@b/manifest.json", r#"{ "overrides": { "crab.lua": "file(b.lua)" } }"#),
        ("@b/b.lua", CRAB),
    ];
    let (problems, is_clean) = check(&files, ".");
    assert_texts(
        &problems,
        &[
            &["@a/manifest.json:1: error", "eel.lua"],
            &["@b/manifest.json:1: error", "@a/manifest.json"],
        ],
    );
    assert!(!is_clean);
}

#[test]
fn a_missing_dependency_has_its_line_and_a_kinds_bare_name_has_a_hint() {
    let mut host = host(&[
        ("scripts/enemies/fish.json", "{}"),
        ("@a/manifest.json", r#"{ "mixintos": { "fish": "file(more.json)" } }"#),
        ("@b/manifest.json", "{ \"dependencies\": [\"a\",\n\"gone\"] }"),
    ]);
    assert_texts(
        &said(&mut host),
        &[
            &["@b/manifest.json:2: dependencies[1]", "\"gone\" is missing"],
            &["write \"scripts/enemies/fish.json\""],
        ],
    );
}
