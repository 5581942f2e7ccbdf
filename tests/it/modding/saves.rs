//! Saves, rollback and recordings of a game with mods.

use super::*;

/// Has a task with a local, a closure that is made as it runs, and a method of `game` in a field.
const BUSY: &str = r#"
    local base, count = update, 1000
    function update(e)
        base(e)
        count = count + 1
        e.patched, e.kept = count, game.remove_phase
        e.later = e.later or function() return SPEED + count end
        e.vy = e.later()
    end
    game:replace_phase("one", {}, function(e)
        for step = 1, 100 do e.step = step; wait(0.25) end
    end)
"#;

fn with_override() -> MemoryAssets {
    let manifest = r#"{ "overrides": { "crab.lua": "file(crab.lua)" } }"#;
    (patched(BUSY).with(path("@o/manifest.json"), manifest))
        .with(path("@o/crab.lua"), CRAB.replace("SPEED = 1", "SPEED = 7"))
}

#[test]
fn an_ordinary_save_keeps_the_locals_and_closures_of_overrides_and_patches() {
    let assets = with_override();
    let (mut host, crab) = fight(builder(&assets));
    let mut later = builder(&assets).build().unwrap();
    later.load(&host.save().unwrap()).unwrap();
    play(&mut later, 1);
    assert_eq!(["count", "patched"].map(|it| number(&mut later, crab, it)), [Some(2), Some(1002)]);
    assert_eq!(later.state(crab).unwrap().velocity, [7.0, 1009.0].into());
}

#[test]
fn an_ordinary_save_loads_after_a_mod_has_come_or_gone() {
    let assets = patched(WRAP);
    let (mut plain, crab) = fight(builder(&assets).disable_mods(["m"]));
    let mut modded = builder(&assets).build().unwrap();
    modded.load(&plain.save().unwrap()).unwrap();
    play(&mut modded, 1);
    assert_eq!(["count", "patched"].map(|it| number(&mut modded, crab, it)), [Some(2), Some(1001)]);

    let save = modded.save().unwrap();
    assert_texts(&[plain.load(&save).unwrap_err()], &[&["count of @m/patch.lua"]]);
    let mut lenient = builder(&assets).disable_mods(["m"]).lenient_saves(true).build().unwrap();
    lenient.load(&save).unwrap();
    play(&mut lenient, 1);
    assert_eq!(number(&mut lenient, crab, "count"), Some(3));
}

#[test]
fn an_exact_save_and_a_rollback_go_on_inside_a_patch() {
    let assets = with_override();
    let (mut host, crab) = fight(builder(&assets));
    host.drain_events();
    let (save, checkpoint) = (host.save_exact().unwrap(), host.checkpoint().unwrap());
    let mut later = builder(&assets).build().unwrap();
    later.load(&save).unwrap();
    assert_eq!(said(&mut later), [""; 0]);
    play(&mut host, 5);
    play(&mut later, 5);
    assert_eq!((later.digest(), number(&mut later, crab, "step")), (host.digest(), Some(7)));

    host.rollback(&checkpoint).unwrap();
    play(&mut host, 5);
    assert_eq!(host.digest(), later.digest());

    // The loaded VM knows its patches.
    assets.insert(path("@m/patch.lua"), format!("{BUSY} SPEED = 3"));
    later.reload(&path("@m/patch.lua")).unwrap();
    play(&mut later, 1);
    assert_eq!(speed(&later, crab), 3.0);
}

#[test]
fn an_exact_save_takes_the_ordinary_route_in_each_vm_whose_layers_have_changed() {
    let game = || {
        (with_override().with(path("@n/manifest.json"), PATCHES_CRAB))
            .with(path("@n/patch.lua"), "")
            .with(
                "eel.lua",
                "phase('a', function(e) for i = 1, 99 do e.step = i wait(0.25) end end)",
            )
    };
    let (mut host, crab) = fight(builder(&game()));
    let eel = host.spawn(Spawn::script("eel.lua")).unwrap();
    play(&mut host, 4);
    let save = host.save_exact().unwrap();
    let added = game().with(path("@p/manifest.json"), PATCHES_CRAB).with(path("@p/patch.lua"), "");
    for (builder, files) in [
        (builder(&game().with(path("@n/patch.lua"), "-- new")), vec!["@n/patch.lua"]),
        (builder(&game().with(path("@o/crab.lua"), CRAB)), vec!["@o/crab.lua"]),
        (builder(&added), vec!["@p/patch.lua"]),
        (builder(&game()).mod_order(["n"]), vec!["@m/patch.lua", "@n/patch.lua"]),
        (builder(&game()).disable_mods(["n"]), vec!["@n/manifest.json", "@n/patch.lua"]),
        (builder(&game()).disable_mods(["o"]), vec!["crab.lua", "@o/crab.lua", "@o/manifest.json"]),
        (builder(&game().with("crab.lua", "-- overridden")), vec![]),
    ] {
        let mut later = builder.build().unwrap();
        later.load(&save).unwrap();
        let expected = Vec::from_iter(files.iter().map(std::slice::from_ref));
        assert_texts(&said(&mut later), &expected);
        let steps = [crab, eel].map(|id| number(&mut later, id, "step").unwrap());
        assert_eq!(steps, [if files.is_empty() { 6 } else { 1 }, 5], "{files:?}");
    }
}

#[test]
fn an_exact_save_notices_a_mixinto_in_data_that_a_script_has_read() {
    let assets = assets(&[
        ("crab.lua", "LOOT = radiant.resources.load_json('loot.json')"),
        ("loot.json", "[1]"),
        ("@m/manifest.json", r#"{ "mixintos": { "loot.json": "file(more.json)" } }"#),
        ("@m/more.json", "[2]"),
    ]);
    let save = fight(builder(&assets)).0.save_exact().unwrap();
    let mut later = builder(&assets.with(path("@m/more.json"), "[3]")).build().unwrap();
    later.load(&save).unwrap();
    assert_texts(&said(&mut later), &[&["loot.json with @m/more.json is not as it was"]]);
}

#[test]
fn a_recording_has_the_choice_of_mods_and_notices_their_files() {
    let assets = assets(&[
        ("crab.lua", CRAB),
        ("a.wgf.json", r#"{ "enemies": [] }"#),
        ("@a/manifest.json", PATCHES_CRAB),
        ("@a/patch.lua", "SPEED = 2"),
        ("@b/manifest.json", PATCHES_CRAB),
        ("@b/patch.lua", "SPEED = 3"),
        ("@c/manifest.json", PATCHES_CRAB),
        ("@c/patch.lua", "SPEED = 4"),
        ("@d/manifest.json", r#"{ "mixintos": { "a.wgf.json": "file(more)" } }"#),
        ("@d/more.json", r#"{ "enemies": [{ "script": "crab.lua" }] }"#),
    ]);
    let (mut host, crab) =
        fight(builder(&assets).record(true).mod_order(["b"]).disable_mods(["c"]));
    host.start_frame(&host.load_frame("a.wgf.json").unwrap(), [0.0, 0.0]);
    host.content_digest().unwrap();
    play(&mut host, 3);
    let recording = host.recording().unwrap();
    let replay = || {
        let mut replay = builder(&assets).build_replay(&recording).unwrap();
        while replay.step() {}
        replay
    };
    let same = replay();
    assert_eq!((same.difference(), same.changed_files()), (None, vec![]));
    assert_eq!((speed(same.host(), crab), same.host().len()), (2.0, 2));

    assets.insert(path("@a/patch.lua"), "SPEED = 5");
    let other = replay();
    assert!(other.difference().is_some());
    assert_eq!(other.changed_files(), ["scripts/mods/a/patch.lua"]);
}
