//! Which objects belong to some file or to the host, and so to no file that loads later.

use super::is_object;
use crate::vm::{Key, Stack, Table, Value};

/// Maps each such object to its [`Claim`], as an integer.
pub(crate) static CLAIMS: Key = Key("claims");

/// Exact saves hold these by their positions.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Claim {
    Hosts,
    /// A file has a name for it.
    Named,
    /// A file made it, but only handed it to a module or a library, or keeps it as a key. A later file
    /// may name it.
    Handed,
}

/// A VM's table of claims, for a caller that looks at many objects.
#[derive(Clone, Copy)]
pub(crate) struct Claims(Table);

impl Claims {
    pub fn of(stack: &Stack<'_>) -> Self {
        Self(stack.weak_table_for(&CLAIMS, "k", 32))
    }

    pub fn get(self, stack: &Stack<'_>, object: Value) -> Option<Claim> {
        let index = stack.get(self.0, object).integer()?;
        [Claim::Hosts, Claim::Named, Claim::Handed].into_iter().find(|&claim| claim as i64 == index)
    }

    pub fn set(self, stack: &Stack<'_>, object: Value, claim: Option<Claim>) {
        stack.set(self.0, object, claim.map(|claim| claim as i64));
    }

    /// Whether a file has a name for the object, or it is the host's.
    pub fn is_claimed(self, stack: &Stack<'_>, object: Value) -> bool {
        self.get(stack, object).is_some_and(|claim| claim != Claim::Handed)
    }
}

/// Claims the libraries, and whatever else the host and the game have put among a new VM's globals.
pub(crate) fn claim_globals(stack: &mut Stack<'_>) {
    let (claims, mut entries) = (Claims::of(stack), stack.entries(stack.globals()));
    while let Some((_, value)) = entries.next_object(stack) {
        if is_object(stack, value) {
            claims.set(stack, value, Some(Claim::Hosts));
        }
    }
}

pub(crate) fn get(stack: &Stack<'_>, object: Value) -> Option<Claim> {
    Claims::of(stack).get(stack, object)
}

pub(crate) fn set(stack: &Stack<'_>, object: Value, claim: Option<Claim>) {
    Claims::of(stack).set(stack, object, claim);
}

pub(crate) fn is_claimed(stack: &Stack<'_>, object: Value) -> bool {
    Claims::of(stack).is_claimed(stack, object)
}
