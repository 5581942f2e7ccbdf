//! Gives a replica snapshots and deltas that are damaged beneath a valid checksum.
//!
//! The first byte chooses a real message. The rest are edits to it, or a whole new body.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use script_host::{Delta, HostBuilder, ScriptHost, Selector, Snapshot, Spawn, Volley};
use xxhash_rust::xxh3::xxh3_64;

/// The mark and the version.
const HEADER: usize = 5;
const CHECKSUM: usize = 8;

/// A snapshot, and the delta after it.
static MESSAGES: LazyLock<(Snapshot, Delta)> = LazyLock::new(|| {
    let mut server = builder().build().unwrap();
    let boss = server.spawn(Spawn::kind("bulwark:bastion")).unwrap();
    let escort = server.spawn(Spawn::kind("bulwark:escort")).unwrap();
    let fire = |server: &mut ScriptHost| {
        let kind = server
            .bullet_kind(script_host::serde_json::json!("scripts/bullets/bloom.xml"))
            .unwrap();
        server.fire(&kind, Volley::at([0.0, 0.0])).unwrap();
        server.tick(0.05);
        server.cancel_bullets(&Selector::all().within([30.0, 0.0], 20.0));
    };
    fire(&mut server);
    let snapshot = server.snapshot();
    fire(&mut server);
    server.tick(0.1);
    server.hit(boss, 200.0, 0).unwrap();
    server.kill(escort).unwrap();
    server.spawn(Spawn::kind("bulwark:escort")).unwrap();
    (snapshot, server.take_delta())
});

fn builder() -> HostBuilder {
    ScriptHost::builder().asset_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).strict_limits()
}

fn damage(mut bytes: Vec<u8>, replace: bool, input: &[u8]) -> Vec<u8> {
    bytes.truncate(bytes.len() - CHECKSUM);
    if replace {
        bytes.splice(HEADER.., input.iter().copied());
    } else {
        for &[low, high, byte] in input.as_chunks().0 {
            let at = usize::from(u16::from_le_bytes([low, high & 0x7f])) % (bytes.len() - HEADER);
            match high & 0x80 {
                0 => bytes[HEADER + at] = byte,
                _ => bytes.insert(HEADER + at, byte),
            }
        }
    }
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

fuzz_target!(|input: &[u8]| {
    let Some((mode, input)) = input.split_first() else {
        return;
    };
    let ((snapshot, delta), replace) = (&*MESSAGES, mode & 2 != 0);
    let messages = match mode & 1 {
        0 => Snapshot::from_bytes(&damage(snapshot.to_bytes(), replace, input))
            .map(|snapshot| (snapshot, delta.clone())),
        _ => Delta::from_bytes(&damage(delta.to_bytes(), replace, input))
            .map(|delta| (snapshot.clone(), delta)),
    };
    let Ok((snapshot, delta)) = messages else {
        return;
    };
    let mut replica = builder().build_replica().unwrap();
    let _ = replica.apply_snapshot(&snapshot).and_then(|()| replica.apply_delta(&delta));
    assert_eq!(replica.states().count(), replica.len());
    for (id, _) in replica.states() {
        replica.component_data(id, "bulwark:shield");
    }
    replica.apply_snapshot(&MESSAGES.0).unwrap();
    assert_eq!(replica.len(), 2);
});
