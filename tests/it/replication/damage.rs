//! Deltas that are lost, repeated or damaged.

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use script_host::Error;
use script_host::serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::*;

const BUSY: &str = "sv.list = { 1, 2.5, { 'x', Vec2(1, 2) }, entity, [true] = '\\255' }
    sv.box = radiant.create_controller('m:box')
    sv.box._sv.back = bag
    set_pattern(entity, 'Circular')
    spawn_bullet(1, 2, 3, 4, 1, { a = { 1 } })";

#[test]
fn a_delta_out_of_step_changes_nothing_and_a_snapshot_mends_the_gap() {
    let mut pair = Pair::new(&["sv.n = 1", "sv.n = 2", "sv.n = 3", "sv.n = 4"], "");
    let [first, _lost, third] = [(); 3].map(|()| pair.edit());
    let is_refused = |replica: &mut Replica, delta| {
        replica.drain_events();
        matches!(replica.apply_delta(delta), Err(Error::OutOfStep { .. }))
            && replica.drain_events().len() == 0
    };
    assert!(is_refused(&mut world("", "").build_replica().unwrap(), &first));
    assert!(is_refused(&mut pair.replica, &third));
    pair.replica.apply_delta(&first).unwrap();
    assert!(is_refused(&mut pair.replica, &first));
    assert!(is_refused(&mut pair.replica, &third));
    assert_eq!(pair.data(), json!({"n": 1}));

    join(&mut pair.server, &mut pair.replica);
    assert!(is_refused(&mut pair.replica, &third));
    pair.send_edit();
    assert_eq!(pair.data(), json!({"n": 4}));
}

#[test]
fn an_id_that_comes_back_is_listed_once() {
    let grunt = || Spawn::pattern(script_host::PatternMovement::straight([-1.0, 0.0], 120.0));
    let [mut first, mut second] = [(); 2].map(|()| ScriptHost::builder().build().unwrap());
    let mut replica = ScriptHost::builder().build_replica().unwrap();
    let id = first.spawn(grunt()).unwrap();
    replica.apply_snapshot(&first.snapshot()).unwrap();
    first.despawn(id).unwrap();
    replica.apply_delta(&first.take_delta()).unwrap();

    // Another server's messages have the same numbers, and its entities the same ids.
    second.snapshot();
    second.tick(0.1);
    second.take_delta();
    assert_eq!(second.spawn(grunt()).unwrap(), id);
    replica.apply_delta(&second.take_delta()).unwrap();
    assert_eq!(Vec::from_iter(replica.states().map(|(id, _)| id)), [id]);
}

#[test]
fn every_truncation_and_changed_byte_is_an_error() {
    fn check(bytes: &[u8], decodes: impl Fn(&[u8]) -> bool) {
        assert!(decodes(bytes));
        for at in 0..bytes.len() {
            assert!(!decodes(&bytes[..at]));
            let mut changed = bytes.to_vec();
            for flip in 1..=255 {
                changed[at] = bytes[at] ^ flip;
                assert!(!decodes(&changed));
            }
        }
    }
    let mut pair = Pair::new(&[BUSY], "");
    check(&pair.send_edit(), |bytes| Delta::from_bytes(bytes).is_ok());
    check(&pair.server.snapshot().to_bytes(), |bytes| Snapshot::from_bytes(bytes).is_ok());
}

/// Damages the body, between the 5 bytes of the header and the 8 of the checksum, and seals it again.
fn resealed(bytes: &[u8], dice: &mut Pcg32) -> Vec<u8> {
    let mut bytes = bytes[..bytes.len() - 8].to_vec();
    for _ in 0..=dice.next_u32() % 2 {
        let at = 5 + dice.next_u32() as usize % (bytes.len() - 5);
        match dice.next_u32() % 4 {
            0 => bytes[at] = dice.next_u32() as u8,
            1 => bytes[at] = dice.next_u32() as u8 % 8,
            // These make a length or an id enormous.
            2 => drop(bytes.splice(at..at, [0xff; 4])),
            _ => drop(bytes.splice(at..=at, [0xff; 9].into_iter().chain([1]))),
        }
    }
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

#[test]
fn damage_under_a_valid_checksum_never_panics_or_takes_much_memory() {
    let mut pair =
        Pair::new(&[BUSY], "function R:initialize(_, store) store:trace():on_changed(print) end");
    let before = pair.server.snapshot();
    let doomed = pair.server.spawn(carrier()).unwrap();
    pair.server.spawn(carrier()).unwrap();
    pair.server.tick(0.1);
    pair.server.kill(doomed).unwrap();
    let (delta, after) = (pair.edit().to_bytes(), pair.server.snapshot().to_bytes());

    let (mut dice, mut applied, replica) = (Pcg32::seed_from_u64(1), 0, &mut pair.replica);
    for round in 0..1000 {
        replica.apply_snapshot(&before).unwrap();
        replica.drain_events();
        let bytes = resealed([&delta, &after][round % 2], &mut dice);
        let memory = allocation_counter::measure(|| {
            let result = match round % 2 {
                0 => Delta::from_bytes(&bytes).and_then(|delta| replica.apply_delta(&delta)),
                _ => Snapshot::from_bytes(&bytes).and_then(|all| replica.apply_snapshot(&all)),
            };
            applied += usize::from(result.is_ok());
            assert!(result.is_ok() || (replica.len(), replica.drain_events().len()) == (1, 0));
            assert_eq!(replica.states().count(), replica.len(), "round {round}");
            replica.component_data(pair.id, BAG);
        });
        assert!(memory.bytes_max < 8 << 20, "round {round}: {memory:?}");
    }
    assert!(applied > 100, "only {applied} got past the decoder");
}
