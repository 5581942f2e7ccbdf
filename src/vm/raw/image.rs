//! A copy of an arena's bytes. Few change in a tick, so most copies hold only those.

use std::mem::MaybeUninit;
use std::slice;
use std::sync::Arc;

use super::arena::{Arena, LINE};

/// A copy is made whole once more than one part in this many differs from the last whole one.
const MAX_CHANGED: usize = 4;

type Line = [u64; LINE / size_of::<u64>()];

pub(super) struct Image {
    pub arena: Arena,
    /// The bytes of each chunk in turn, from this moment or an earlier one.
    whole: Arc<[MaybeUninit<u8>]>,
    changes: Vec<Change>,
}

/// A line that differs from the whole copy.
struct Change {
    place: *mut Line,
    was: Line,
    is: Line,
}

// SAFETY: nothing in it changes once it is made, and only `restore` follows its pointers.
unsafe impl Send for Image {}
// SAFETY: as above.
unsafe impl Sync for Image {}

/// Each chunk's start and size, and its offset in a whole copy.
fn chunks(arena: &Arena) -> impl Iterator<Item = (*mut u8, usize, usize)> {
    arena.chunks.values().scan(0, |end, chunk| {
        *end += chunk.len;
        Some((chunk.start.as_ptr(), chunk.len, *end - chunk.len))
    })
}

impl Image {
    /// # Safety
    ///
    /// The arena's VM is idle, and the caller holds it.
    pub unsafe fn of(arena: &Arena, earlier: Option<&Self>) -> Self {
        let earlier = earlier.filter(|earlier| Arc::ptr_eq(&earlier.arena.chunks, &arena.chunks));
        // SAFETY: the caller's promise.
        let changes = |earlier: &Self| unsafe { Self::changes(arena, &earlier.whole) };
        let changes = earlier.filter(|_| !Arena::is_disabled()).and_then(changes);
        if let Some((earlier, changes)) = earlier.zip(changes) {
            return Self { arena: arena.clone(), whole: Arc::clone(&earlier.whole), changes };
        }
        let mut whole = Arc::<[u8]>::new_uninit_slice(arena.footprint);
        let copy = Arc::get_mut(&mut whole).expect("it is new");
        for (start, len, offset) in chunks(arena) {
            // SAFETY: the caller's promise, and both have this size.
            unsafe { start.copy_to_nonoverlapping(copy[offset..][..len].as_mut_ptr().cast(), len) };
        }
        Self { arena: arena.clone(), whole, changes: Vec::new() }
    }

    /// None if there are too many.
    ///
    /// # Safety
    ///
    /// As for [`Self::of`]. `whole` is a copy of the same chunks, and arenas are not disabled.
    unsafe fn changes(arena: &Arena, whole: &[MaybeUninit<u8>]) -> Option<Vec<Change>> {
        let mut changes = Vec::with_capacity(7);
        for (start, len, offset) in chunks(arena) {
            let (start, copy) =
                (start.cast::<Line>(), whole[offset..][..len].as_ptr().cast::<Line>());
            // SAFETY: a chunk is then whole lines, with no byte that was never written.
            let lines = unsafe { slice::from_raw_parts(start, len / LINE) };
            for (index, is) in lines.iter().enumerate() {
                // SAFETY: the copy has the same size.
                let was = unsafe { copy.add(index).read_unaligned() };
                if is.iter().zip(was).fold(0, |bits, (is, was)| bits | is ^ was) != 0 {
                    changes.push(Change { place: start.wrapping_add(index), was, is: *is });
                    if changes.len() * size_of::<Change>() > whole.len() / MAX_CHANGED {
                        return None;
                    }
                }
            }
        }
        Some(changes)
    }

    /// Writes the bytes back into the chunks.
    ///
    /// # Safety
    ///
    /// As for [`Self::of`]. If there is a `present`, the VM's bytes are that image's.
    pub unsafe fn restore(&self, present: Option<&Self>) {
        // SAFETY: the caller's promise. Each line lies in a chunk that this keeps alive, since images
        // with one whole copy have the same chunks.
        unsafe {
            match present.filter(|present| Arc::ptr_eq(&present.whole, &self.whole)) {
                Some(present) => {
                    present.changes.iter().for_each(|change| change.place.write(change.was))
                }
                None => chunks(&self.arena).for_each(|(start, len, offset)| {
                    start
                        .copy_from_nonoverlapping(self.whole[offset..][..len].as_ptr().cast(), len);
                }),
            }
            self.changes.iter().for_each(|change| change.place.write(change.is));
        }
    }
}
