//! Checks that the fixtures hold all that their versions can, and that the types still describe their bytes.

mod trace;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{ENVELOPE, format, v1};
use trace::Trace;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The variants that no host writes, in either version.
const NEVER_WRITTEN: [&str; 11] = [
    // Only an action on a pending entity waits in a save, and these have no target.
    "Action::AddScore",
    "Action::Custom",
    "Action::HideBossHealthBar",
    "Action::PlaySound",
    "Action::ShakeScreen",
    "Action::SpawnBullet",
    "Action::SpawnEnemy",
    "Action::SpawnExplosion",
    "Action::SpawnPowerup",
    // Fields are edited one by one, and never cleared.
    "KeyClass::Fields",
    // It lasts only while the entity's last callbacks run.
    "Life::Ending",
];

fn read<T: Serialize + DeserializeOwned>(path: &str, version: u16) -> T {
    let bytes = std::fs::read(format!("{ROOT}/tests/fixtures/{path}.save")).unwrap();
    let (found, body) = ENVELOPE.open(&bytes).unwrap();
    let data = ENVELOPE.decode_body(body).unwrap();
    assert!((found, &postcard::to_stdvec(&data).unwrap()[..]) == (version, body), "{path}");
    data
}

fn version_1() -> [v1::SaveData; 2] {
    ["save-v1/game", "save-v1-variants/game"].map(|path| read(path, 1))
}

/// With the bullets' programs, which a save has as bytes.
fn version_2(sort: &str) -> impl Serialize {
    ["queues", "phases", "tasks", "stages", "bullets"].map(|scene| {
        let mut data: format::SaveData = read(&format!("save-v2/{scene}{sort}"), 2);
        // A stage's VM has the exact form in an ordinary save too.
        data.stages.all.iter_mut().filter(|_| sort.is_empty()).for_each(|(.., vm)| *vm = None);
        let programs = data.bullets.iter().flat_map(|image| &image.programs);
        let codes = Vec::from_iter(programs.map(|program| program.0.0.code.clone()));
        (data, codes)
    })
}

/// The variants of each enum that these files of `src` define.
fn enums(files: &[&str]) -> BTreeMap<String, Vec<String>> {
    let mut enums = BTreeMap::new();
    for file in files {
        let source = std::fs::read_to_string(format!("{ROOT}/src/{file}.rs")).unwrap();
        let mut lines = source.lines();
        while let Some(line) = lines.next() {
            let name = line.split_once("enum ").and_then(|(_, rest)| rest.strip_suffix(" {"));
            let Some(name) = name else { continue };
            let body = lines.by_ref().take_while(|&line| line != "}");
            let words =
                body.filter_map(|line| line.strip_prefix("    ")?.split([',', '(', ' ']).next());
            let variants = words.filter(|word| word.starts_with(char::is_uppercase));
            enums.entry(name.to_owned()).or_insert(variants.map(str::to_owned).collect());
        }
    }
    enums
}

/// The variants that `saves` lack, of the enums in `files` and of any others that they have, which are in `borrowed`.
fn missing(saves: impl Serialize, files: &[&str], borrowed: &[&str]) -> BTreeSet<String> {
    let (mut trace, borrowed) = (Trace::default(), enums(borrowed));
    saves.serialize(&mut trace).unwrap();
    let mut wanted = enums(files);
    for &name in trace.0.keys() {
        wanted.entry(name.into()).or_insert_with(|| borrowed.get(name).expect(name).clone());
    }
    let is_missing =
        |name: &str, variant: &str| trace.0.get(name).is_none_or(|met| !met.contains(variant));
    let all = wanted
        .iter()
        .flat_map(|(name, variants)| variants.iter().map(move |variant| (name, variant)));
    all.filter(|(name, variant)| is_missing(name, variant))
        .map(|(name, variant)| format!("{name}::{variant}"))
        .collect()
}

const VERSION_1: [&str; 4] =
    ["state/save/v1/mod", "state/save/v1/level", "state/save/v1/realm", "state/save/v1/world"];
const ORDINARY: [&str; 4] = [
    "state/save/format/mod",
    "state/save/format/graph",
    "state/save/format/relations",
    "state/save/format/stages",
];
const EXACT: [&str; 2] = ["state/save/format/exact", "state/save/format/heap"];
const BULLETS: [&str; 5] =
    ["bullet/code", "bullet/image", "bullet/number", "bullet/collide", "types/easing"];

#[test]
fn fixtures_of_version_1_hold_every_variant() {
    assert_eq!(Vec::from_iter(missing(version_1(), &VERSION_1, &[])), NEVER_WRITTEN);
}

#[test]
fn fixtures_of_version_2_hold_every_variant() {
    let borrowed = [&VERSION_1[..], &BULLETS].concat();

    assert_eq!(Vec::from_iter(missing(version_2(""), &ORDINARY, &borrowed)), NEVER_WRITTEN);
    // No task is running between calls, unless a function of the game's has yielded.
    let never_written = [&NEVER_WRITTEN[..], &["Wait::Running"]].concat();
    assert_eq!(
        Vec::from_iter(missing(version_2("-exact"), &[&ORDINARY[..], &EXACT].concat(), &borrowed)),
        never_written
    );
}

/// Notes whether each field has been seen with a value. A struct goes by the names of its fields.
fn note_fields(value: &Value, filled: &mut BTreeMap<String, bool>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| note_fields(item, filled)),
        Value::Object(fields) => {
            let all: Vec<_> = fields.keys().collect();
            for (name, field) in fields {
                let is_empty = field.is_null() || field.as_array().is_some_and(Vec::is_empty);
                *filled.entry(format!("{name} of {all:?}")).or_default() |= !is_empty;
                note_fields(field, filled);
            }
        }
        _ => {}
    }
}

#[test]
fn fixtures_of_version_1_fill_every_optional_field_and_list() {
    let mut filled = BTreeMap::new();
    note_fields(&serde_json::to_value(version_1()).unwrap(), &mut filled);
    assert!(filled.len() > 150, "{}", filled.len());
    filled.retain(|_, is_filled| !*is_filled);
    assert_eq!(filled, BTreeMap::new());
}
