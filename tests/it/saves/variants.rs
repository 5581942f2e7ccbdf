//! The second save of format version 1, with pending changes of phase and every formation.

use script_host::serde_json::json;
use script_host::{EntityId, Event, Save, ScriptHost};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/save-v1-variants");

fn loaded(save: &Save) -> ScriptHost {
    let mut host = ScriptHost::builder().asset_dir(FOLDER).build().unwrap();
    host.load(save).unwrap();
    host
}

fn version_1() -> Save {
    Save::from_bytes(&std::fs::read(format!("{FOLDER}/game.save")).unwrap()).unwrap()
}

/// The expected values are those of the run that wrote the save, which played on without loading.
fn assert_continues(mut host: ScriptHost) {
    let id = EntityId::from_bits;
    let bosses = [1, 2, 3, 4].map(id);
    let [hurt, done, _, trips] = bosses;
    assert_eq!((host.ticks(), host.len(), host.state(hurt).unwrap().health), (4, 6, 40.0));
    assert_eq!(bosses.map(|boss| host.is_suspended(boss)), [false, true, false, true]);
    let params =
        json!({ "rank": 1, "gear": { "gun": "small", "shield": 2 }, "formation_offset": 1 });
    assert_eq!(*host.info(id(6)).unwrap().params, params);

    host.resume(done).unwrap();
    host.resume(trips).unwrap();
    (0..16).for_each(|_| host.tick(0.125));
    assert!(!host.drain_events().any(|event| matches!(event, Event::Fault(_))));
    assert_eq!(
        bosses.map(|boss| host.phase(boss).unwrap().name),
        ["second", "second", "third", "first"]
    );
    let places: Vec<_> =
        host.states().skip(4).map(|(_, state)| state.position.to_array()).collect();
    let expected = [
        [96.55, 201.59999],
        [104.25, 201.59999],
        [127.85123, 178.11601],
        [127.85123, 185.81602],
        [127.85123, 181.96602],
        [133.29594, 176.52129],
        [133.29594, 187.41072],
        [131.93477, 181.96602],
        [126.49004, 184.68839],
        [126.49004, 179.24365],
        [132.29681, 181.96602],
        [125.62842, 185.81602],
        [125.62842, 178.11601],
    ];
    assert_eq!(places, expected);
    let last = host.info(id(17)).unwrap();
    let params =
        json!({ "rank": 1, "gear": { "gun": "large", "shield": 2 }, "formation_offset": 2 });
    assert_eq!((&*last.params, &*last.data), (&params, &json!({ "sprite": "drone" })));
}

#[test]
fn pending_phases_and_formations_of_version_1_continue() {
    assert_continues(loaded(&version_1()));
}

#[test]
fn version_1_save_is_written_again_in_the_current_version() {
    let again = super::save(&mut loaded(&version_1()));
    assert_eq!(again.to_bytes()[6..8], Save::FORMAT_VERSION.to_le_bytes());
    assert_continues(loaded(&again));
}

#[test]
fn a_released_save_finds_a_modules_objects_by_the_scripts_names() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/save-v1-borrowed");
    let mut host = ScriptHost::builder().asset_dir(folder).build().unwrap();
    let bytes = std::fs::read(format!("{folder}/game.save")).unwrap();
    host.load(&Save::from_bytes(&bytes).unwrap()).unwrap();
    host.tick(super::DT);
    assert_eq!(super::logs(&mut host), ["6\t6"]);
}
