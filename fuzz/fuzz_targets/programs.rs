//! Generates a Lua program from the input, and runs it in four games. The host must not crash or hang, and
//! all must give the same events.

#![no_main]

#[expect(dead_code, reason = "only the tests start from a seed")]
#[path = "../../tests/it/seeded/dice.rs"]
mod dice;
#[path = "../../tests/it/programs/fuzzer/mod.rs"]
mod fuzzer;

#[path = "../../tests/it/rewinder.rs"]
mod rewinder;

use fuzzer::Program;
use libfuzzer_sys::arbitrary::{Arbitrary, Result, Unstructured};
use libfuzzer_sys::fuzz_target;

// With this, `cargo fuzz` prints a failing input as Lua.
impl Arbitrary<'_> for Program {
    fn arbitrary(input: &mut Unstructured<'_>) -> Result<Self> {
        Ok(Self::generate(&mut dice::Dice::new(input.bytes(input.len())?)))
    }
}

fuzz_target!(|program: Program| {
    fuzzer::check(&program, |_| {});
});
