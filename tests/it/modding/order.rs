//! Versions, the game's choice of mods, and the content digest.

use super::*;

fn namespaces(host: &ScriptHost) -> Vec<String> {
    host.mods().iter().map(|found| found.namespace.to_string()).collect()
}

#[test]
fn the_game_orders_and_disables_mods_but_dependencies_come_first() {
    let assets = assets(&[
        ("@a/manifest.json", r#"{ "dependencies": ["c"] }"#),
        ("@b/manifest.json", "{}"),
        (
            "@c-1/manifest.json",
            r#"{ "info": { "namespace": "c", "name": "Sea", "version": "2" } }"#,
        ),
        ("@d/manifest.json", "{}"),
    ]);
    let host = builder(&assets).build().unwrap();
    assert_eq!(namespaces(&host), ["b", "c", "a", "d"]);
    let [_, c, a, _] = &host.mods()[..] else { unreachable!() };
    assert_eq!((c.name.as_deref(), c.version.as_deref()), (Some("Sea"), Some("2.0.0")));
    assert_eq!((&*c.folder, &a.dependencies[..]), ("scripts/mods/c-1", &["c".into()][..]));

    let mut host = builder(&assets).mod_order(["d", "a", "c-1", "gone"]).build().unwrap();
    assert_eq!(namespaces(&host), ["d", "c", "a", "b"]);
    assert_texts(&said(&mut host), &[&["`mod_order` names \"gone\""]]);

    assets.insert(path("@d/manifest.json"), "broken");
    let mut host = builder(&assets).disable_mods(["c", "d", "gone"]).build().unwrap();
    assert_texts(
        &said(&mut host),
        &[&["@a/manifest.json:1", "\"c\", which the game has disabled"]],
    );
    host.clear();
    assert_eq!(namespaces(&host), ["b"]);
}

#[test]
fn a_mod_whose_dependency_has_the_wrong_version_is_left_out() {
    for (version, dependency, cause) in [
        (r#""1.2""#, "base >= 1.2", None),
        (r#""1.10.3""#, "base>=1.2, <2", None),
        (r#""1.4.0""#, "base 1.2", None),
        ("3", "base", None),
        (
            r#""1.1.9""#,
            "base >= 1.2",
            Some("needs base >=1.2, but @base/manifest.json has version 1.1.9"),
        ),
        (r#""2.0.0""#, "base 1.2", Some("has version 2.0.0")),
        ("3", "base >= 1", Some("has no valid \"info.version\"")),
        (r#""1.2""#, "base >= new", Some("as in \"base >= 1.2\"")),
    ] {
        let mut host = host(&[
            ("@base/manifest.json", &format!(r#"{{ "info": {{ "version": {version} }} }}"#)),
            ("@m/manifest.json", &format!("{{ \"dependencies\": [\n{dependency:?}] }}")),
            ("@n/manifest.json", r#"{ "dependencies": ["m"] }"#),
        ]);
        let Some(cause) = cause else {
            assert_eq!((host.mods().len(), said(&mut host)), (3, vec![]), "{dependency}");
            continue;
        };
        assert_eq!(namespaces(&host), ["base"]);
        assert_texts(&said(&mut host), &[&["@m/manifest.json:2", cause], &["@n/manifest.json"]]);
        assert_texts(&host.lint_file(&path("@m/manifest.json")).errors, &[&[cause]]);
    }
}

#[test]
fn the_content_digest_follows_the_files_and_mods_in_use_and_nothing_else() {
    let game = || {
        let assets = patched("-- a\n-- b\n");
        assets.insert(path("@n/manifest.json"), "{}");
        assets.insert(path("@off/manifest.json"), "{}");
        assets
    };
    let base = |assets: &MemoryAssets| builder(assets).disable_mods(["off"]);
    let digest = |builder: HostBuilder| builder.build().unwrap().content_digest().unwrap();
    let first = digest(base(&game()));
    assert_eq!(fight(base(&game()).seed(7)).0.content_digest().unwrap(), first);
    assert_ne!(digest(base(&game()).mod_order(["n"])), first);
    assert_ne!(digest(builder(&game())), first);
    for (file, text, counts) in [
        ("crab.lua", "", true),
        ("@m/patch.lua", "-- c", true),
        ("@n/data/loot.json", "{}", true),
        ("scripts/bullets/ring.xml", "", true),
        ("levels/a.wgf.json", "{}", true),
        ("@m/patch.lua", "-- a\r\n-- b\r\n", false),
        ("@off/a.lua", "", false),
        ("@n/a.png", "", false),
        ("settings.json", "{}", false),
        ("target/a.lua", "", false),
        (".git/a.lua", "", false),
    ] {
        assert_eq!(digest(base(&game().with(path(file), text))) != first, counts, "{file}");
    }
}

#[cfg(unix)]
#[test]
fn a_content_digest_ends_on_links_that_form_a_cycle() {
    let root = tempfile::tempdir().unwrap();
    for name in ["a", "b"] {
        std::os::unix::fs::symlink(root.path(), root.path().join(name)).unwrap();
    }
    let host = ScriptHost::builder().asset_dir(root.path()).build().unwrap();
    assert_texts(&[host.content_digest().unwrap_err()], &[&["cycle"]]);
}
