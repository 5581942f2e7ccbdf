//! The order of the folders in `src`, as docs/architecture.md gives it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Each may use only those before it.
const LAYERS: [&str; 11] = [
    "types",
    "pattern",
    "bullet",
    "content",
    "world",
    "vm",
    "scripting",
    "state",
    "tools",
    "host",
    "cli",
];

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The code of each Rust file under `folder`, without its comments.
fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let read = |path: PathBuf| match path.extension() {
        None => sources(&path),
        Some(extension) if extension != "rs" => Vec::new(),
        Some(_) => vec![(path.clone(), code(&path))],
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| read(entry.unwrap().path())).collect()
}

fn code(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The layer of each name that can follow `crate::`, the root's re-exports included.
fn homes() -> BTreeMap<String, &'static str> {
    let mut homes = BTreeMap::from(LAYERS.map(|layer| (layer.to_owned(), layer)));
    for export in code(&src().join("lib.rs")).split("pub use ").skip(1) {
        let export = export.split(';').next().unwrap();
        if let Some(layer) = LAYERS.into_iter().find(|layer| export.starts_with(layer)) {
            let names = words(export.rsplit("::").next().unwrap());
            homes.extend(names.map(|name| (name.to_owned(), layer)));
        }
    }
    homes
}

/// Each layer that a layer uses, with a file that does.
fn layers_used_by(layer: &str) -> BTreeMap<&'static str, PathBuf> {
    let (homes, mut used) = (homes(), BTreeMap::new());
    for (path, code) in sources(&src().join(layer)) {
        assert!(!code.contains("super::super"), "{path:?} should write its path from `crate`");
        for rest in code.split("crate::").skip(1) {
            let list = rest.strip_prefix('{').map_or(rest, |list| list.split(';').next().unwrap());
            let count = if rest.starts_with('{') { usize::MAX } else { 1 };
            let names = list.split(',').filter_map(|item| words(item).next()).take(count);
            used.extend(names.filter_map(|name| Some((*homes.get(name)?, path.clone()))));
        }
    }
    used
}

#[test]
fn every_folder_is_a_layer() {
    let names = fs::read_dir(src()).unwrap().map(|entry| entry.unwrap().file_name());
    let others: Vec<_> = names.filter(|name| !LAYERS.iter().any(|layer| name == layer)).collect();
    assert!(
        others.iter().all(|name| ["bin", "lib.rs"].iter().any(|known| name == known)),
        "{others:?}"
    );
}

#[test]
fn no_layer_uses_a_later_one() {
    for (place, layer) in LAYERS.into_iter().enumerate() {
        let mut used = layers_used_by(layer);
        assert!(used.contains_key("types"), "{layer} seems to use nothing");
        used.retain(|other, _| !LAYERS[..=place].contains(other));
        assert_eq!(used, BTreeMap::new(), "{layer}");
    }
}

#[test]
fn the_vm_knows_nothing_of_what_runs_on_it() {
    assert_eq!(Vec::from_iter(layers_used_by("vm").into_keys()), ["types", "vm"]);
}

#[test]
fn the_central_types_have_their_methods_in_few_files() {
    for name in ["Runtime", "Cx"] {
        let is_impl = |line: &str| {
            line.starts_with("impl")
                && words(line).any(|word| word == name)
                && !line.contains("NativeFn")
        };
        let mut files = sources(&src());
        files.retain(|(_, code)| code.lines().any(is_impl));
        let paths: Vec<_> = files.into_iter().map(|(path, _)| path).collect();
        assert!((1..=3).contains(&paths.len()), "{name}: {paths:?}");
    }
}
