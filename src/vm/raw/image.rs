//! A copy of an arena's bytes. Few change in a tick, so most copies hold only those.

use std::ops::Range;
use std::sync::Arc;
use std::{ptr, slice};

use super::arena::Arena;

/// Bytes are compared and copied in blocks of this size.
const BLOCK: usize = 512;
/// A copy is made whole once more than one part in this many differs from the last whole one.
const MAX_CHANGED: usize = 4;

pub(super) struct Image {
    pub arena: Arena,
    /// The bytes of each chunk in turn, from this moment or an earlier one.
    whole: Arc<[u8]>,
    /// The blocks that differ from those: each one's address, and its place in `whole`.
    changed: Vec<(*mut u8, Range<usize>)>,
    /// Their bytes in turn.
    changes: Vec<u8>,
}

// SAFETY: nothing in it changes once it is made, and only `restore` follows its pointers.
unsafe impl Send for Image {}
// SAFETY: as above.
unsafe impl Sync for Image {}

/// Each chunk's address and bytes, with its place among those of all.
///
/// # Safety
///
/// Nothing writes to the arena while they are borrowed.
unsafe fn chunks(arena: &Arena) -> impl Iterator<Item = (*mut u8, &[u8], usize)> {
    arena.chunks.values().scan(0, |offset, chunk| {
        *offset += chunk.len;
        // SAFETY: the caller's promise, and a chunk has no byte that was never written.
        let bytes = unsafe { slice::from_raw_parts(chunk.start.as_ptr(), chunk.len) };
        Some((chunk.start.as_ptr(), bytes, *offset - chunk.len))
    })
}

impl Image {
    /// # Safety
    ///
    /// The arena's VM is idle, and the caller holds it.
    pub unsafe fn of(arena: &Arena, earlier: Option<&Self>) -> Self {
        let earlier = earlier.filter(|earlier| Arc::ptr_eq(&earlier.arena.chunks, &arena.chunks));
        // SAFETY: the caller's promise.
        unsafe {
            (earlier.filter(|_| !Arena::is_disabled()))
                .and_then(|earlier| Self::changes_from(arena, &earlier.whole))
                .unwrap_or_else(|| Self::whole(arena))
        }
    }

    unsafe fn whole(arena: &Arena) -> Self {
        let mut whole = Arc::<[u8]>::new_uninit_slice(arena.footprint);
        let start = Arc::get_mut(&mut whole).expect("it is new").as_mut_ptr().cast::<u8>();
        // SAFETY: the caller's promise. The footprint is the sum of the chunks' sizes.
        let whole = unsafe {
            chunks(arena).for_each(|(from, bytes, at)| {
                ptr::copy_nonoverlapping(from, start.add(at), bytes.len())
            });
            whole.assume_init()
        };
        Self { arena: arena.clone(), whole, changed: Vec::new(), changes: Vec::new() }
    }

    /// None if too much has changed.
    unsafe fn changes_from(arena: &Arena, whole: &Arc<[u8]>) -> Option<Self> {
        let (mut changed, mut changes) = (Vec::with_capacity(8), Vec::with_capacity(8 * BLOCK));
        // SAFETY: the caller's promise.
        for (start, bytes, at) in unsafe { chunks(arena) } {
            for (offset, block) in (0..).step_by(BLOCK).zip(bytes.chunks(BLOCK)) {
                let place = at + offset..at + offset + block.len();
                if *block != whole[place.clone()] {
                    changed.push((start.wrapping_add(offset), place));
                    changes.extend_from_slice(block);
                    if changes.len() > whole.len() / MAX_CHANGED {
                        return None;
                    }
                }
            }
        }
        Some(Self { arena: arena.clone(), whole: Arc::clone(whole), changed, changes })
    }

    /// Writes the bytes back into the chunks.
    ///
    /// # Safety
    ///
    /// As for [`Self::of`]. If there is a `present`, the VM's bytes are that image's.
    pub unsafe fn restore(&self, present: Option<&Self>) {
        // SAFETY: the caller's promise. Each block lies in a chunk that this keeps alive, and images
        // with one whole copy have the same chunks.
        unsafe {
            let write = |to: *mut u8, bytes: &[u8]| {
                to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
            };
            match present.filter(|present| Arc::ptr_eq(&present.whole, &self.whole)) {
                Some(present) => present
                    .changed
                    .iter()
                    .for_each(|(to, place)| write(*to, &self.whole[place.clone()])),
                None => {
                    let mut rest = &*self.whole;
                    for chunk in self.arena.chunks.values() {
                        write(
                            chunk.start.as_ptr(),
                            rest.split_off(..chunk.len).unwrap_or_default(),
                        );
                    }
                }
            }
            let mut rest = &*self.changes;
            for (to, place) in &self.changed {
                write(*to, rest.split_off(..place.len()).unwrap_or_default());
            }
        }
    }
}
