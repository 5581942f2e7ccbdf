//! Values come back exactly.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use script_host::serde_json::{self, json};
use script_host::{Save, ScriptHost, Spawn};

use super::{DT, save};
use crate::support::builder;

fn graph_host() -> ScriptHost {
    let manifest = r#"{ "components": { "box": "file(box)" }, "controllers": { "box": "file(box)" },
        "aliases": { "thing": "file(thing.json)" } }"#;
    let files = [
        ("scripts/mods/m/manifest.json", manifest),
        ("scripts/mods/m/box.lua", "return class()"),
        ("scripts/mods/m/thing.json", r#"{ "components": { "m:box": {} } }"#),
        ("graph.lua", include_str!("graph.lua")),
    ];
    builder(&files).build().unwrap()
}

proptest! {
    #![proptest_config(Config {
        cases: 64, rng_seed: RngSeed::Fixed(6), failure_persistence: None, max_shrink_iters: 0, ..Config::default()
    })]

    /// The places are an entity's field, a file-level local, a global and an `_sv`.
    #[test]
    fn random_graph_comes_back_from_every_place(seed: i64, place in 1..=4) {
        let (mut host, mut loaded) = (graph_host(), graph_host());
        let id = host.spawn(Spawn::script("graph.lua").component("m:box", json!({}))).unwrap();
        host.call(id, "plant", &[json!(seed), json!(place)]).unwrap();
        loaded.load(&save(&mut host)).unwrap();
        let [before, after] = [&mut host, &mut loaded].map(|host| {
            (host.call(id, "report", &[json!(place)]).unwrap(), host.checksum().unwrap())
        });
        prop_assert_eq!(before, after);
    }
}

/// Ticks `source` once, saves, and checks that a new host agrees after one more tick.
fn continued(source: &str) -> ScriptHost {
    let [mut host, mut loaded] = [(); 2].map(|()| builder(&[("a.lua", source)]).build().unwrap());
    host.spawn(Spawn::script("a.lua")).unwrap();
    host.tick(DT);
    let before = host.checksum().unwrap();
    loaded.load(&save(&mut host)).unwrap();
    for host in [&mut host, &mut loaded] {
        host.tick(DT);
        super::logs(host);
    }
    assert_eq!(loaded.checksum().unwrap(), host.checksum().unwrap());
    assert_ne!(loaded.checksum().unwrap(), before);
    loaded
}

#[test]
fn long_string_stored_before_and_after_a_load_keeps_the_checksum() {
    continued("local TEXT = ('x'):rep(100) function update(e) e[#e + 1] = TEXT end");
}

#[test]
fn deep_chain_comes_back() {
    continued(
        "function on_spawn(e) for _ = 1, 20000 do e.chain = { e.chain } end end
         function update(e)
             local depth, link = 0, e.chain
             while link do depth, link = depth + 1, link[1] end
             assert(depth == 20000)
         end",
    );
}

#[test]
fn tables_as_keys_keep_the_checksum() {
    continued(
        "function on_spawn(e)
             e.list, e.set = {}, {}
             for n = 1, 20 do e.list[n] = { n = n } end
             for n = 20, 1, -1 do e.set[e.list[n * 7 % 20 + 1]] = true end
         end
         function update(e) assert(e.set[e.list[1]]) end",
    );
}

#[test]
fn functions_under_table_keys_of_an_untouched_table_do_not_stop_a_save() {
    continued(
        "local Fire, Ice = {}, {}
         local HANDLERS = { [Fire] = { run = function() return 1 end }, [Ice] = function() return 2 end }
         function update() assert(HANDLERS[Fire].run() + HANDLERS[Ice]() == 3) end",
    );
}

#[test]
fn tables_under_table_keys_keep_their_changes_and_their_identity() {
    continued(
        "local Key = {}
         local changed, shared = { [Key] = { { n = 0 } } }, { [Key] = {} }
         function on_spawn(e) changed[Key][1].n, e.held = 1, shared[Key] end
         function update(e) assert(changed[Key][1].n == 1 and e.held == shared[Key]) end",
    );
}

#[test]
fn save_fits_inside_a_serde_format() {
    let saved = continued("function update(e) e.vx = e.vx + 1 end").save().unwrap();
    let mut game = json!({ "level": 3, "scripts": saved });
    assert_eq!(serde_json::from_value::<Save>(game["scripts"].clone()).unwrap(), saved);
    game["scripts"].as_array_mut().unwrap().pop();
    assert!(serde_json::from_value::<Save>(game["scripts"].clone()).is_err());
}
