//! Files from the `AssetServer`, and their hot reload.

use bevy_script_host::script_host::{ScriptHost, Spawn};
use bevy_script_host::{EnemyHealth, EnemyVelocity, Host, StartLevel, StartStage};

use crate::game::*;

const EEL: &str = "scripts/eel.lua";

#[test]
fn a_saved_script_is_reloaded_into_the_running_fight() {
    for rate in FRAME_RATES {
        let eel = |speed| {
            format!("function update(e) e.vx = {speed} end function on_reload() print(depth()) end")
        };
        let mut game = Game::new(rate, &[(EEL, &eel(10)), ("scripts/test_eel.lua", "")]);
        let enemy = game.spawn(Spawn::script(EEL));
        game.ticks(2);
        assert_eq!(game.get::<EnemyVelocity>(enemy).0.x, 10.0);

        game.write("scripts/test_eel.lua", "test('the host has no use for this')");
        game.write(EEL, "function (");
        game.wait_until(|game| !game.said().is_empty());
        game.write(EEL, &eel(25));
        game.wait_until(|game| game.said().len() == 3);
        game.ticks(1);
        assert_eq!(game.get::<EnemyVelocity>(enemy).0.x, 25.0);
        let said = game.said();
        assert!(said[0].starts_with("scripts/eel.lua:1: "), "{said:?}");
        assert_eq!(said[1..], ["reloaded scripts/eel.lua", "7"]);
    }
}

#[test]
fn requests_wait_for_the_files_of_stages_levels_and_mods() {
    let files = [
        ("scripts/a.stage.lua", "function stage(params) print(params.name, depth()) end"),
        ("scripts/level #1.wgf.json", r#"{ "enemies": [{ "type": "eel" }] }"#),
        ("scripts/enemies/eel.json", r#"{ "script": "scripts/eel.lua" }"#),
        (EEL, "NAME = 'eel' function on_spawn(e) print(NAME, e.x) end"),
        ("scripts/mods/m/manifest.json", r#"{ "patches": { "scripts/eel.lua": "file(p.lua)" } }"#),
        ("scripts/mods/m/p.lua", "NAME = 'moray'"),
    ];
    for rate in FRAME_RATES {
        let mut game =
            Game::loading(rate, &files, Plugin::fixed().with_assets(ScriptHost::builder()));
        let params = bevy_script_host::script_host::serde_json::json!({ "name": "reef" });
        game.world().write_message(StartStage::new(files[0].0).params(params));
        game.world().write_message(StartLevel::new(files[1].0).offset([5.0, 0.0]));
        game.world().write_message(StartLevel::new("scripts/gone.wgf.json"));
        // Enough for Bevy to drop the messages.
        (0..16).for_each(|_| game.frame());
        game.wait_for_host();
        game.ticks(2);
        let mut said = Vec::from_iter(game.said().iter().map(|line| line.replace('\t', " ")));
        said.sort();
        assert_eq!(said, ["moray 5.0", "reef 7", "scripts/gone.wgf.json: no such file"]);
    }
}

#[test]
fn a_new_file_is_found() {
    let mut game = Game::new(60, &[(EEL, "")]);
    game.spawn(Spawn::kind("ray"));
    game.ticks(1);
    assert!(game.said()[0].contains("ray.json: no such file"));
    game.write("scripts/enemies/ray.json", r#"{ "pattern": "Straight", "health": 3 }"#);
    game.wait_until(|game| game.said().len() == 2);
    let ray = game.spawn(Spawn::kind("ray").at([99.0, 99.0]));
    game.ticks(1);
    assert_eq!(game.said()[1..], ["reloaded scripts/enemies/ray.json"]);
    assert_eq!(game.get::<EnemyHealth>(ray).max, 3.0);
}

#[test]
fn a_wrong_project_file_holds_the_host_back_until_it_is_mended() {
    let files = [("script-host.json", "{\n\"bonds\": [] }"), (EEL, "")];
    let mut game = Game::loading(60, &files, Plugin::fixed().with_assets(ScriptHost::builder()));
    game.wait_until(|game| !game.said().is_empty());
    game.ticks(3);
    assert_eq!(game.said(), ["script-host.json:2: bonds: unknown key; did you mean \"bounds\"?"]);
    assert!(!game.world().contains_resource::<Host>());
    game.write("script-host.json", "{}");
    game.wait_for_host();
}
