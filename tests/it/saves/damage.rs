//! Saves that are cut, damaged or forged.

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use script_host::{Error, Save};
use xxhash_rust::xxh3::xxh3_64;

use super::{DT, fixture};
use crate::support::assert_contains;

const HEADER_LEN: usize = 8;

fn good_bytes() -> Vec<u8> {
    fixture::play_to_the_save().save().unwrap().to_bytes()
}

fn reseal(bytes: &mut [u8]) {
    let (sealed, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = xxh3_64(sealed).to_le_bytes();
}

#[test]
fn every_truncation_and_changed_byte_is_an_error() {
    let mut bytes = good_bytes();
    let is_refused =
        |bytes: &[u8]| matches!(Save::from_bytes(bytes), Err(Error::Unreadable { .. }));
    for at in 0..bytes.len() {
        assert!(is_refused(&bytes[..at]), "cut at {at}");
        for flip in [1, 0x80, (at % 255 + 1) as u8] {
            bytes[at] ^= flip;
            assert!(is_refused(&bytes), "byte {at} ^ {flip}");
            bytes[at] ^= flip;
        }
    }
    assert!(!is_refused(&bytes));
}

#[test]
fn newer_save_is_an_error_that_gives_both_versions() {
    let mut bytes = good_bytes();
    bytes[6..HEADER_LEN].copy_from_slice(&999_u16.to_le_bytes());
    reseal(&mut bytes);
    let error = Save::from_bytes(&bytes).unwrap_err();
    assert_contains(&error, "version 999");
    assert_contains(&error, &format!("version {}", Save::FORMAT_VERSION));
}

#[test]
fn forged_save_is_refused_or_runs_with_bounded_memory() {
    forge(good_bytes());
}

#[test]
fn forged_version_1_save_is_refused_or_runs_with_bounded_memory() {
    forge(include_bytes!("../../fixtures/save-v1/game.save").to_vec());
}

fn forge(good: Vec<u8>) {
    const ROUNDS: usize = 500;
    let mut random = Pcg32::seed_from_u64(6);
    let mut host = fixture::builder().lenient_saves(true).build().unwrap();
    let mut loaded = 0;
    for round in 0..ROUNDS {
        let mut bytes = good.clone();
        let at = HEADER_LEN + random.next_u32() as usize % (bytes.len() - 2 * HEADER_LEN);
        match round % 4 {
            0 => bytes[at] = random.next_u32() as u8,
            1 => bytes[at] = bytes[at].wrapping_add(1),
            2 => bytes[at] = bytes[at].wrapping_sub(1),
            // The largest number, where there may have been a length, an index or a counter.
            _ => drop(bytes.splice(at..=at, [0xff; 9].into_iter().chain([1]))),
        }
        reseal(&mut bytes);
        let memory = allocation_counter::measure(|| {
            if host.load(&Save::from_bytes(&bytes).unwrap()).is_ok() {
                loaded += 1;
                [DT, 1.5, DT].into_iter().for_each(|dt| host.tick(dt));
                host.save().unwrap();
                host.clear();
            }
        });
        assert!(memory.bytes_max < 32 << 20, "round {round} took {} bytes", memory.bytes_max);
    }
    assert!((1..ROUNDS).contains(&loaded), "{loaded} loaded");
}
