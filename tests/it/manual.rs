//! The manual's Lua, JSON and shell samples. Its Rust samples are doctests, and the tutorial and the
//! page on tasks are played in `warden`.

use script_host::serde_json::json;
use script_host::sim::Sim;
use script_host::{Frame, MemoryAssets, ScriptHost, Spawn};

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn samples<const N: usize>(page: &str, language: &str) -> [String; N] {
    blocks(page, language).try_into().unwrap()
}

/// A file that returns the class whose methods `sample` defines.
fn class(name: &str, sample: &str) -> String {
    format!("local {name} = class() {sample} return {name}")
}

#[test]
fn the_scripting_sample_fires_and_scores() {
    let [source] = samples("docs/scripting.md", "lua");
    let mut sim = enemy(&source).0.dps(50.0);
    sim.run(2.5);
    assert_eq!((sim.bullets_fired(), sim.score()), (2, 100));
}

#[test]
fn the_level_sample_spawns_its_enemies() {
    let [level] = samples("docs/levels.md", "jsonc");
    let builder = ScriptHost::builder().asset_dir(ROOT).kind("drone", Spawn::kind("drone"));
    let mut sim = Sim::new(builder.build().unwrap());
    sim.with_host(|host| host.start_frame(&Frame::parse("sample", level).unwrap(), [0.0, 0.0]));
    sim.run(11.0);
    assert_no_faults(&sim);
    assert_eq!(sim.host().len(), 7);
}

#[test]
fn each_bullet_sample_has_a_picture_and_fills_the_screen() {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/bullets.md")).unwrap();
    let pattern = "scripts/bullets/bloom.xml";
    let xml = std::fs::read_to_string(format!("{ROOT}/{pattern}")).unwrap();
    for source in samples::<7>("docs/bullets.md", "lua") {
        let mut sim = sim(&[("boss.lua", &source), (pattern, &xml)]);
        let boss = sim.spawn(Spawn::script("boss.lua").at([400.0, 300.0])).unwrap();
        sim.run(2.0);
        assert!(sim.host().bullets().len() >= 20, "{source}");
        sim.run(5.0);
        assert_no_faults(&sim);

        let picture =
            format!("bullets/{}.png", sim.host().info(boss).unwrap().phase.as_ref().unwrap());
        assert!(page.contains(&format!("]({picture})")), "{picture}");
        assert!(std::fs::exists(format!("{ROOT}/docs/{picture}")).unwrap(), "{picture}");
    }
}

#[test]
fn the_json_bullet_bursts_when_a_level_fires_it() {
    let [flare, level] = samples("docs/bullets.md", "jsonc");
    let mut sim = sim(&[("scripts/bullets/flare.json", &flare), ("a.wgf.json", &level)]);
    sim.start_frame("a.wgf.json").unwrap();
    sim.run(3.5);
    assert_no_faults(&sim);
    assert_eq!((sim.bullets_fired(), sim.host().bullets().len()), (17, 16));
}

#[test]
fn the_component_samples_make_a_working_mod() {
    let [init, door, handler] = samples("docs/components.md", "lua");
    let [entity] = samples("docs/components.md", "jsonc");
    let manifest = r#"{ "server_init_script": "file(init)", "components": { "shield": "file(door)" },
        "controllers": { "enrage": "file(services/director)" }, "functions": { "order": { "controller": "file(handler)" } },
        "aliases": { "bastion": "file(bastion)", "mixins:shielded": "file(mixin)" } }"#;
    let mut sim = sim(&[
        ("scripts/mods/bulwark/manifest.json", manifest),
        ("scripts/mods/bulwark/init.lua", &init),
        ("scripts/mods/bulwark/services/director.lua", "return class()"),
        ("scripts/mods/bulwark/door.lua", &class("Door", &door)),
        ("scripts/mods/bulwark/handler.lua", &class("Handler", &handler)),
        ("scripts/mods/bulwark/bastion.json", &entity),
        ("scripts/mods/bulwark/mixin.json", "{}"),
    ]);
    let id = sim.spawn(Spawn::kind("bulwark:bastion")).unwrap();
    sim.hit(id, 1.0).unwrap();
    assert_no_faults(&sim);
    sim.with_host(|host| {
        assert_eq!(
            host.component_data(id, "bulwark:shield").unwrap()["machine"]["current_state"],
            "open"
        );
        assert_eq!(host.info(id).unwrap().components["hitbox"]["radius"], 48);
        assert_eq!(*host.service_data("bulwark:director").unwrap(), json!({}));
        let mut order = |speed| {
            let args =
                [json!({ "$entity": id }), json!({ "at": { "x": 1, "y": 2 }, "speed": speed })];
            host.call_function("bulwark:order", json!({}), &args)
        };
        order(100).unwrap();
        assert_contains(order(301).unwrap_err(), "order.speed");
    });
}

#[test]
fn the_migration_sample_loads_a_save_of_version_zero() {
    let [migration] = samples("docs/saves.md", "lua");
    let host = |methods: &str| {
        let assets = MemoryAssets::new()
            .with(
                "scripts/mods/m/manifest.json",
                r#"{ "components": { "shield": "file(shield)" } }"#,
            )
            .with("scripts/mods/m/shield.lua", class("Shield", methods));
        ScriptHost::builder().assets(assets).build().unwrap()
    };
    let (mut old, mut new) =
        (host("function Shield:create() self._sv.energy = 3 end"), host(&migration));
    let id = old.spawn(Spawn::kind("a").component("m:shield", true)).unwrap();
    new.load(&old.save().unwrap()).unwrap();
    assert_eq!(*new.component_data(id, "m:shield").unwrap(), json!({ "charge": 30 }));
}

/// Each command runs in a copy of `scripts/`, with the sample scripts and tests beside it.
#[cfg(feature = "cli")]
#[test]
fn the_shell_samples_and_the_sample_tests_succeed() {
    fn copy(from: &std::path::Path, to: &std::path::Path) {
        std::fs::create_dir(to).unwrap();
        for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
            match entry.path().is_dir() {
                true => copy(&entry.path(), &to.join(entry.file_name())),
                false => _ = std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap(),
            }
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    copy(format!("{ROOT}/scripts").as_ref(), &root.join("scripts"));
    std::fs::create_dir(root.join("docs")).unwrap();
    std::fs::write(root.join("boss.lua"), blocks("docs/tutorial.md", "lua").pop().unwrap())
        .unwrap();
    std::fs::write(root.join("rings.lua"), &blocks("docs/bullets.md", "lua")[0]).unwrap();
    for (index, test) in blocks("docs/testing.md", "lua").into_iter().enumerate() {
        std::fs::write(root.join(format!("scripts/tests/test_sample_{index}.lua")), test).unwrap();
    }

    let pages = ["bullets", "cli", "checking", "testing", "tutorial", "performance"];
    let shell: String =
        pages.iter().flat_map(|page| blocks(&format!("docs/{page}.md"), "sh")).collect();
    let commands: Vec<_> =
        shell.lines().filter_map(|line| line.strip_prefix("script-host ")).collect();
    assert!(commands.len() > 10);
    for command in commands {
        // A watch would never end, and the picture need not be whole to be drawn.
        let command = command
            .replace("my-game", ".")
            .replace("--watch", "--watch --ticks 2")
            .replace("--seconds 31", "--seconds 2");
        let words = command.split_whitespace().take_while(|word| !["#", ">"].contains(word));
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_script-host"))
            .args(words)
            .current_dir(root)
            .output()
            .unwrap();
        assert!(output.status.success(), "{command}: {output:?}");
    }
}

#[test]
fn the_stage_sample_plays_to_its_end() {
    let [source] = samples("docs/stages.md", "lua");
    let files = MemoryAssets::new().with("my.stage.lua", source);
    for folder in ["scripts/enemies", "scripts/levels", "scripts/bullets"] {
        for entry in std::fs::read_dir(format!("{ROOT}/{folder}"))
            .unwrap()
            .map(Result::unwrap)
            .filter(|it| it.path().is_file())
        {
            files.insert(
                format!("{folder}/{}", entry.file_name().display()),
                std::fs::read(entry.path()).unwrap(),
            );
        }
    }
    let mut sim = Sim::new(
        ScriptHost::builder().assets(files).setting("difficulty", json!(3)).build().unwrap(),
    )
    .dps(500.0);
    sim.start_stage("my.stage.lua", json!({})).unwrap();
    assert!(sim.run_until(200.0, |sim| sim.host().stages().next().is_none()));
    assert_no_faults(&sim);
}

#[test]
fn the_parts_sample_has_a_second_turret_when_it_is_harder() {
    let [kind] = samples("docs/stages.md", "json");
    let files = [
        ("scripts/enemies/carrier.json", &*kind),
        ("scripts/enemies/carrier.lua", ""),
        ("scripts/enemies/turret.json", "{}"),
    ];
    for difficulty in [1, 2] {
        let mut host = builder(&files).setting("difficulty", json!(difficulty)).build().unwrap();
        host.spawn(Spawn::kind("carrier")).unwrap();
        assert_eq!(host.len(), 1 + difficulty);
    }
}

#[cfg(feature = "cli")]
#[test]
fn the_project_sample_answers_its_queries() {
    let ([project], [stand_ins]) =
        (samples("docs/project.md", "jsonc"), samples("docs/project.md", "lua"));
    let boss = "function on_spawn(e) print(ground_height(e), is_night()) drop_loot('gem') spawn_enemy('drone', 9, 9) end";
    let root = crate::cli_test::folder(&[
        ("script-host.json", &project),
        ("stand_ins.lua", &stand_ins),
        ("boss.lua", boss),
    ]);
    assert_contains(crate::cli_test::run(root.path(), "run boss.lua --ticks 1", 0), "576.0\tfalse");
    assert_contains(crate::cli_test::run(root.path(), "check", 0), "0 errors, 0 warnings");
}
