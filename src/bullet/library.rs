//! The programs that live bullets use.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::BulletKind;
use super::code::Kind;
use super::program::{MAX_KINDS, Program};
use crate::BulletInfo;

/// What a program counts for besides its bytes. It also keeps the slots within a [`KindIndex`].
const PROGRAM_WEIGHT: usize = 256;
const MAX_PROGRAMS: usize = u32::MAX as usize / MAX_KINDS - 1;

/// Stands for a bullet's kind in [`Bullets::kinds`](crate::Bullets::kinds). It is good until the host
/// next changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct KindIndex(u32);

impl KindIndex {
    pub(super) const NONE: Self = Self(u32::MAX);

    pub(super) fn new(slot: usize, kind: u32) -> Self {
        Self((slot * MAX_KINDS) as u32 + kind)
    }

    /// Its program's place in the library.
    pub(super) fn slot(self) -> usize {
        self.0 as usize / MAX_KINDS
    }

    /// Its place in its program.
    pub(super) fn index(self) -> usize {
        self.0 as usize % MAX_KINDS
    }
}

/// Each program stays for as long as a bullet has one of its kinds, or a thread runs it.
#[derive(Clone, Default)]
pub(super) struct Library {
    entries: Slab<Entry>,
    slots: FxHashMap<u64, usize>,
    weight: usize,
}

#[derive(Clone)]
struct Entry {
    program: BulletKind,
    users: usize,
}

impl Library {
    pub fn find(&self, digest: u64) -> Option<&BulletKind> {
        self.slots.get(&digest).map(|&slot| self.program(slot))
    }

    /// Finds or adds a program, and holds it. None if the programs would then weigh too much.
    pub fn admit(&mut self, program: &BulletKind, max_weight: usize) -> Option<usize> {
        let Program { digest, bytes, .. } = &*program.0;
        let weight = self.weight + bytes.len() + PROGRAM_WEIGHT;
        let slot = match self.slots.get(digest) {
            Some(&slot) => slot,
            None if weight > max_weight || self.entries.len() >= MAX_PROGRAMS => return None,
            None => {
                let slot = self.entries.insert(Entry { program: program.clone(), users: 0 });
                self.slots.insert(*digest, slot);
                self.weight = weight;
                slot
            }
        };
        self.hold(slot);
        Some(slot)
    }

    #[inline]
    pub fn hold(&mut self, slot: usize) {
        self.entries[slot].users += 1;
    }

    #[inline]
    pub fn release(&mut self, slot: usize) {
        self.entries[slot].users -= 1;
        if self.entries[slot].users == 0 {
            let BulletKind(program) = self.entries.remove(slot).program;
            self.slots.remove(&program.digest);
            self.weight -= program.bytes.len() + PROGRAM_WEIGHT;
        }
    }

    #[inline]
    pub fn program(&self, slot: usize) -> &BulletKind {
        &self.entries[slot].program
    }

    #[inline]
    pub fn kind(&self, kind: KindIndex) -> &Kind {
        &self.program(kind.slot()).0.code.kinds[kind.index()]
    }

    /// None for an emitter, or for an index that names nothing.
    #[inline]
    pub fn info(&self, kind: KindIndex) -> Option<&Arc<BulletInfo>> {
        let program = &self.entries.get(kind.slot())?.program.0;
        (!program.code.kinds.get(kind.index())?.is_emitter).then(|| &program.infos[kind.index()])
    }
}
