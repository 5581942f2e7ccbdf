//! Hot reload of overrides, mixintos, patches, their targets and manifests.

use script_host::Result;

use super::*;

/// Changes a file, reloads it, and runs a tick.
fn edit(host: &mut ScriptHost, assets: &MemoryAssets, file: &str, text: &str) -> Result<()> {
    assets.insert(path(file), text);
    let result = host.reload(&path(file));
    play(host, 1);
    result
}

#[test]
fn a_patch_and_its_target_reload_together_and_keep_their_state() {
    let assets = patched(WRAP);
    let (mut host, crab) = fight(builder(&assets));
    edit(&mut host, &assets, "@m/patch.lua", &format!("{WRAP} SPEED = SPEED * 2")).unwrap();
    assert_eq!(speed(&host, crab), 2.0);
    edit(&mut host, &assets, "crab.lua", &CRAB.replace("SPEED = 1", "SPEED = 5")).unwrap();
    assert_eq!(speed(&host, crab), 10.0);
    assert_eq!(["count", "patched"].map(|it| number(&mut host, crab, it)), [Some(3), Some(1003)]);

    host.drain_events();
    let patch = "game:replace_phase('one', function() print('new') wait(9) end)";
    edit(&mut host, &assets, "@m/patch.lua", patch).unwrap();
    assert_eq!(said(&mut host)[0], "new");
}

#[test]
fn a_module_that_only_a_patch_requires_reloads_the_target() {
    let assets = patched("SPEED = require('tuning')").with(path("@m/tuning.lua"), "return 3");
    let (mut host, crab) = fight(builder(&assets));
    edit(&mut host, &assets, "@m/tuning.lua", "return 4").unwrap();
    assert_eq!(speed(&host, crab), 4.0);
}

#[test]
fn a_reload_that_meets_a_limit_halfway_through_a_patch_changes_nothing() {
    let assets = patched(WRAP);
    let (mut host, crab) = fight(builder(&assets));
    let runaway = "SPEED = 9 game:remove_phase('two')\nwhile true do end";
    let error = edit(&mut host, &assets, "@m/patch.lua", runaway).unwrap_err();
    assert_texts(&[error], &[&["@m/patch.lua:2"]]);
    assert_eq!((speed(&host, crab), number(&mut host, crab, "patched")), (1.0, Some(1002)));
    assert_eq!(host.phase(crab).unwrap().count, 3);
    host.spawn(Spawn::script("crab.lua")).unwrap();
}

#[test]
fn a_patch_that_nothing_uses_is_tried_with_its_target() {
    let assets = patched("");
    let mut host = builder(&assets).build().unwrap();
    edit(&mut host, &assets, "@m/patch.lua", "game:remove_phase('two')").unwrap();
    let error = edit(&mut host, &assets, "@m/patch.lua", "game:remove_phase('six')").unwrap_err();
    assert_texts(&[error], &[&["@m/patch.lua:1", "no phase"]]);
}

#[test]
fn a_manifest_adds_and_removes_patches_and_overrides_in_a_running_fight() {
    let assets = patched(WRAP).with(path("@m/manifest.json"), "{}");
    assets.insert(path("@m/crab.lua"), CRAB.replace("SPEED = 1", "SPEED = 7"));
    let (mut host, crab) = fight(builder(&assets));
    let checkpoint = host.checkpoint().unwrap();
    edit(&mut host, &assets, "@m/manifest.json", PATCHES_CRAB).unwrap();
    assert_eq!(["count", "patched"].map(|it| number(&mut host, crab, it)), [Some(2), Some(1001)]);
    assert!(host.rollback(&checkpoint).is_err());

    let overrides = r#"{ "overrides": { "crab.lua": "file(crab.lua)" } }"#;
    edit(&mut host, &assets, "@m/manifest.json", overrides).unwrap();
    assert_eq!((speed(&host, crab), number(&mut host, crab, "patched")), (7.0, Some(1001)));
    edit(&mut host, &assets, "@m/crab.lua", &CRAB.replace("SPEED = 1", "SPEED = 8")).unwrap();
    edit(&mut host, &assets, "crab.lua", &CRAB.replace("SPEED = 1", "SPEED = 2")).unwrap();
    assert_eq!(speed(&host, crab), 8.0);

    edit(&mut host, &assets, "@m/manifest.json", "{}").unwrap();
    assert_eq!((speed(&host, crab), number(&mut host, crab, "count")), (2.0, Some(6)));
}

#[test]
fn a_manifest_whose_patch_is_broken_applies_once_that_is_mended() {
    for broken in ["function (", "SPEED = 9 error('ouch')"] {
        let assets = patched(broken).with(path("@m/manifest.json"), "{}");
        let (mut host, crab) = fight(builder(&assets));
        let error = edit(&mut host, &assets, "@m/manifest.json", PATCHES_CRAB).unwrap_err();
        assert_texts(&[error], &[&["@m/patch.lua:1"]]);
        host.spawn(Spawn::script("crab.lua")).unwrap();
        assert_eq!(speed(&host, crab), 1.0);
        edit(&mut host, &assets, "@m/patch.lua", "SPEED = SPEED + 2").unwrap();
        assert_eq!(speed(&host, crab), 3.0);
    }
}

#[test]
fn a_reloaded_manifest_reports_each_new_problem_once() {
    let assets = assets(&[
        ("@base/manifest.json", r#"{ "info": { "version": "2" } }"#),
        ("@m/manifest.json", r#"{ "dependencies": ["base >= 2"] }"#),
    ]);
    let mut host = builder(&assets).build().unwrap();
    let manifest = r#"{ "info": { "version": "1" }, "patches": { "gone.lua": "file(a.lua)" } }"#;
    for _ in 0..2 {
        edit(&mut host, &assets, "@base/manifest.json", manifest).unwrap();
    }
    assert_texts(&said(&mut host), &[&["@m/manifest.json", "version 1.0.0"], &["gone.lua"]]);
}

#[test]
fn a_mixinto_and_its_target_reload_for_later_spawns() {
    let assets = assets(&[
        ("scripts/enemies/eel.json", r#"{ "pattern": "Straight", "rotation": 1 }"#),
        ("@m/manifest.json", r#"{ "mixintos": { "scripts/enemies/eel.json": "file(a)" } }"#),
        ("@m/a.json", r#"{ "health": 5 }"#),
    ]);
    let mut host = builder(&assets).build().unwrap();
    let spawn = |host: &mut ScriptHost| {
        let id = host.spawn(Spawn::kind("eel")).unwrap();
        host.state(id).map(|state| (state.health, state.rotation)).unwrap()
    };
    assert_eq!(spawn(&mut host), (5.0, 1.0));
    edit(&mut host, &assets, "@m/a.json", r#"{ "health": 6 }"#).unwrap();
    let eel = r#"{ "pattern": "Straight", "rotation": 2 }"#;
    edit(&mut host, &assets, "scripts/enemies/eel.json", eel).unwrap();
    assert_eq!(spawn(&mut host), (6.0, 2.0));
    let error = edit(&mut host, &assets, "@m/a.json", r#"{ "health": [] }"#).unwrap_err();
    assert_texts(&[error], &[&["@m/a.json:1"]]);
    assert_eq!(spawn(&mut host), (6.0, 2.0));
}

#[test]
fn the_override_of_a_bullet_comes_reloads_and_goes() {
    let crab = "local orb = game.bullets.load('orb') function update(e) game.bullets.fire(orb) end";
    let assets = assets(&[
        ("crab.lua", crab),
        ("scripts/bullets/orb.json", r#"{ "radius": 1 }"#),
        ("@m/manifest.json", "{}"),
        ("@m/orb.json", r#"{ "radius": 2 }"#),
    ]);
    let (mut host, _) = fight(builder(&assets));
    let manifest = r#"{ "overrides": { "scripts/bullets/orb.json": "file(orb)" } }"#;
    edit(&mut host, &assets, "@m/manifest.json", manifest).unwrap();
    edit(&mut host, &assets, "@m/orb.json", r#"{ "radius": 3 }"#).unwrap();
    edit(&mut host, &assets, "@m/manifest.json", "{}").unwrap();
    assert_eq!(said(&mut host), [""; 0]);
    let mut radii: Vec<f32> = host.bullets().iter().map(|bullet| bullet.info().radius).collect();
    radii.sort_by(f32::total_cmp);
    assert_eq!(radii, [1.0, 1.0, 2.0, 3.0]);
}

#[cfg(feature = "hot-reload")]
#[test]
fn the_watcher_follows_a_patch_but_not_the_files_that_only_a_digest_has_read() {
    let root = tempfile::tempdir().unwrap();
    let write = |file: &str, text: &str| {
        crate::support::write_files(root.path(), &[(&path(file), text)]);
    };
    write("crab.lua", CRAB);
    write("unused.lua", "");
    write("@m/manifest.json", PATCHES_CRAB);
    write("@m/patch.lua", "SPEED = 2");
    let (mut host, crab) =
        fight(crate::support::builder(&[]).asset_dir(root.path()).hot_reload(true));
    host.content_digest().unwrap();
    write("unused.lua", "error('unused')");
    write("@m/patch.lua", "SPEED = 30");
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    while speed(&host, crab) != 30.0 {
        assert!(std::time::Instant::now() < deadline, "the patch was not reloaded");
        std::thread::sleep(std::time::Duration::from_millis(20));
        host.tick(1e-4);
    }
    assert_eq!(said(&mut host), ["one", "one"]);
}
