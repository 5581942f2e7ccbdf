//! Forges a save past its checksum, then loads it, plays on and saves again.
//!
//! The input is a choice of good save and a list of edits to it, so that even an empty corpus gets
//! past the decoder.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use script_host::{Save, ScriptHost};
use xxhash_rust::xxh3::xxh3_64;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures");
const HEADER_LEN: usize = 8;
const CHECKSUM_LEN: usize = 8;

/// Each fixture, with the folder of its scripts.
static GOOD: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let scenes = [
        ("save-v1", "queues"),
        ("save-v1-variants", "phases"),
        ("save-v2", "tasks"),
        ("save-v2", "bullets"),
    ];
    let saves = scenes.into_iter().flat_map(|(folder, scene)| {
        [format!("{folder}/game"), format!("save-v2/{scene}"), format!("save-v2/{scene}-exact")]
            .map(|save| {
                Some((
                    format!("{FIXTURES}/{folder}"),
                    std::fs::read(format!("{FIXTURES}/{save}.save")).ok()?,
                ))
            })
    });
    saves.flatten().collect()
});

fn new_host(folder: &str) -> ScriptHost {
    ScriptHost::builder()
        .asset_dir(folder)
        .lenient_saves(true)
        .max_instructions(100_000)
        .build()
        .unwrap()
}

fuzz_target!(|input: &[u8]| {
    let (&choice, edits) = input.split_first().unwrap_or((&0, &[]));
    let (folder, good) = &GOOD[usize::from(choice) % GOOD.len()];
    let mut bytes = good[..good.len() - CHECKSUM_LEN].to_vec();
    for &[low, high, how, value] in edits.as_chunks().0.iter().take(64) {
        let at =
            HEADER_LEN + usize::from(u16::from_le_bytes([low, high])) % (bytes.len() - HEADER_LEN);
        match how % 8 {
            0 => bytes.insert(at, value),
            1 => drop(bytes.remove(at)),
            // A number near the largest, where there may have been a length, an index or a counter.
            2 => {
                drop(bytes.splice(at..=at, [value | 0x80].into_iter().chain([0xff; 8]).chain([1])))
            }
            3 | 4 => bytes[at] = bytes[at].wrapping_add(value % 8).wrapping_sub(4),
            _ => bytes[at] = value,
        }
    }
    bytes.extend(xxh3_64(&bytes).to_le_bytes());

    let save = Save::from_bytes(&bytes).expect("the header and the checksum are right");
    let mut host = new_host(folder);
    if host.load(&save).is_ok() {
        for dt in [0.125, 1.5, 0.125] {
            host.tick(dt);
        }
        if let Ok(again) = if choice < 128 { host.save() } else { host.save_exact() } {
            let _ = host.load(&again);
        }
        host.clear();
    }
});
