//! Which objects belong to some file or to the host, and so to no file that loads later.

use super::is_object;
use crate::vm::{Key, Stack, Table, Value};

/// Maps each such object to its [`Claim`], as an integer.
static CLAIMS: Key = Key("claims");

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Claim {
    /// Orders a file's objects by when they were made.
    pub birth: u64,
    /// The file made it, but only handed it to a module or a library, or keeps it as a key. A later
    /// file may name it.
    pub is_handed: bool,
}

impl Claim {
    /// For an object that was made before its file began to load.
    pub const UNKNOWN_BIRTH: u64 = 1 << 60;
    pub const HOSTS: Self = Self { birth: Self::UNKNOWN_BIRTH + 1, is_handed: false };

    fn to_bits(self) -> u64 {
        self.birth << 1 | u64::from(self.is_handed)
    }
}

/// Claims the libraries, and whatever else the host and the game have put among a new VM's globals.
pub(crate) fn claim_globals(stack: &mut Stack<'_>) {
    let (claims, mut entries) = (claims(stack), stack.entries(stack.globals()));
    while let Some((_, value)) = entries.next(stack) {
        if is_object(stack, value) {
            stack.set(claims, value, Claim::HOSTS.to_bits());
        }
    }
}

fn claims(stack: &Stack<'_>) -> Table {
    stack.weak_table(&CLAIMS, "k")
}

pub(crate) fn get(stack: &Stack<'_>, object: Value) -> Option<Claim> {
    let bits = stack.get(claims(stack), object).integer()? as u64;
    Some(Claim { birth: bits >> 1, is_handed: bits & 1 == 1 })
}

pub(crate) fn set(stack: &Stack<'_>, object: Value, claim: Option<Claim>) {
    stack.set(claims(stack), object, claim.map(Claim::to_bits));
}

/// Whether a file has a name for the object, or it is the host's.
pub(crate) fn is_claimed(stack: &Stack<'_>, object: Value) -> bool {
    get(stack, object).is_some_and(|claim| !claim.is_handed)
}
