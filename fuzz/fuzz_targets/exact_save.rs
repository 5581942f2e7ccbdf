//! Forges the frames, call sites and registers of an exact save, then loads it, plays on and saves again.

#![no_main]

#[expect(dead_code, reason = "only the tests start from a seed")]
#[path = "../../tests/it/seeded/dice.rs"]
mod dice;
#[path = "../../tests/it/saves/exact/forger.rs"]
mod forger;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let changes = input.len().div_ceil(12).min(32);
    let _ = forger::forge_and_play(&mut dice::Dice::new(input), changes);
});
