//! Which objects belong to some file or to the host, and so to no file that loads later.

use super::is_object;
use crate::vm::{Key, Stack, Table, Value};

/// Maps each such object to its [`Claim`], as an integer.
static CLAIMS: Key = Key("claims");

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Claim {
    Hosts,
    /// A file has a name for it.
    Named,
    /// A file made it, but only handed it to a module or a library, or keeps it as a key. A later file
    /// may name it.
    Handed,
}

/// Claims the libraries, and whatever else the host and the game have put among a new VM's globals.
pub(crate) fn claim_globals(stack: &mut Stack<'_>) {
    let (claims, mut entries) = (claims(stack), stack.entries(stack.globals()));
    while let Some((_, value)) = entries.next_object(stack) {
        if is_object(stack, value) {
            stack.set(claims, value, Claim::Hosts as i64);
        }
    }
}

fn claims(stack: &Stack<'_>) -> Table {
    stack.weak_table_for(&CLAIMS, "k", 32)
}

pub(crate) fn get(stack: &Stack<'_>, object: Value) -> Option<Claim> {
    let index = stack.get(claims(stack), object).integer()?;
    [Claim::Hosts, Claim::Named, Claim::Handed].into_iter().find(|&claim| claim as i64 == index)
}

pub(crate) fn set(stack: &Stack<'_>, object: Value, claim: Option<Claim>) {
    stack.set(claims(stack), object, claim.map(|claim| claim as i64));
}

/// Whether a file has a name for the object, or it is the host's.
pub(crate) fn is_claimed(stack: &Stack<'_>, object: Value) -> bool {
    get(stack, object).is_some_and(|claim| claim != Claim::Handed)
}
