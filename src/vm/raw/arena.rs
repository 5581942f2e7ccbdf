//! One VM's memory: chunks that never move, and the allocator inside them.
//!
//! Lua says how large a block is when it frees it, so a block needs only one word in front. That word
//! holds the block's serial number, and says whether its neighbours can merge with it. General
//! allocators round to 32 bytes and have no space for the number, so a table would take 96, not 64.
//!
//! | A stretch of a chunk | Its words |
//! |---|---|
//! | A block | The serial number and flags; Lua's bytes |
//! | A gap | Its size and flags; the next and previous gap of its bin, if it has space; ...; its size |
//! | The end | The chunk's size and flags |

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::ptr::{self, NonNull};
use std::sync::{Arc, LazyLock};

const WORD: usize = size_of::<u64>();
const IS_GAP: u64 = 1;
const FOLLOWS_GAP: u64 = 2;
const IS_END: u64 = 4;
const FLAG_BITS: u32 = 3;

/// A smaller gap is in no bin, and waits to merge with a neighbour.
const MIN_LISTED: usize = 4 * WORD;
/// Up to this size each bin holds gaps of one size. Above it, each holds a power of two's worth.
const MAX_EXACT: usize = 256;
const BIN_COUNT: usize = 48;

/// A larger block gets a chunk of its own, which goes back to the system with it.
const MAX_SHARED: usize = 4 << 10;
/// A chunk's size is a multiple of this, for checkpoints to compare.
pub(super) const LINE: usize = 64;
pub(super) const FIRST_CHUNK: usize = 23_040;
const MAX_CHUNK: usize = 1 << 20;

/// Gives every block a chunk of its own, so that valgrind sees each.
static IS_DISABLED: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("SCRIPT_HOST_NO_ARENA").is_some());

/// Memory from the system.
pub(super) struct Chunk {
    pub start: NonNull<u8>,
    pub len: usize,
}

// SAFETY: a chunk only owns its memory. Whoever reads or writes that holds the VM (rule 5).
unsafe impl Send for Chunk {}
// SAFETY: as above.
unsafe impl Sync for Chunk {}

impl Chunk {
    fn layout(len: usize) -> Layout {
        Layout::from_size_align(len, WORD).expect("no block is that large")
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: `add_chunk` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), Self::layout(self.len)) }
    }
}

/// The allocator's own state. It lies at the start of the first chunk, so a copy of the bytes has it.
#[repr(C)]
struct Bins {
    last_serial: u64,
    /// A bit for each bin that has a gap.
    occupied: u64,
    first: [*mut Gap; BIN_COUNT],
}

#[repr(C)]
struct Gap {
    header: u64,
    next: *mut Gap,
    previous: *mut Gap,
}

#[derive(Clone)]
pub(super) struct Arena {
    bins: *mut Bins,
    /// By address. A checkpoint shares the map until that changes, and each chunk for good.
    pub chunks: Arc<BTreeMap<usize, Arc<Chunk>>>,
    /// The size of all the chunks.
    pub footprint: usize,
    max_shared: usize,
}

/// The size of a block with its header.
#[inline(always)]
fn stretch(size: usize) -> usize {
    size.next_multiple_of(WORD) + WORD
}

#[inline(always)]
fn bin_of(len: usize) -> usize {
    match len <= MAX_EXACT {
        true => len / WORD,
        false => MAX_EXACT / WORD + 1 + (len / MAX_EXACT).ilog2() as usize,
    }
}

/// The word in front of a block.
#[inline(always)]
fn header(block: *mut u8) -> *mut u64 {
    block.wrapping_sub(WORD).cast()
}

impl Arena {
    pub fn is_disabled() -> bool {
        *IS_DISABLED
    }

    /// An arena whose first chunk is for the caller to fill, with a copy of another's.
    pub fn unfilled() -> Self {
        let max_shared = if *IS_DISABLED { 0 } else { MAX_SHARED };
        let mut arena =
            Self { bins: ptr::null_mut(), chunks: Arc::default(), footprint: 0, max_shared };
        arena.bins = arena.add_chunk(FIRST_CHUNK).cast();
        arena
    }

    pub fn new() -> Self {
        let mut arena = Self::unfilled();
        // SAFETY: the chunk is new, and zero is a value of every field of `Bins`.
        unsafe {
            arena.first_chunk().write_bytes(0, FIRST_CHUNK);
            arena.open(arena.bins.add(1).cast(), FIRST_CHUNK - size_of::<Bins>(), FIRST_CHUNK);
        }
        arena
    }

    /// How many bytes a block of this size really has.
    pub fn usable(size: usize) -> usize {
        if *IS_DISABLED || size > MAX_SHARED { size } else { stretch(size) - WORD }
    }

    pub fn first_chunk(&self) -> *mut u8 {
        self.bins.cast()
    }

    fn add_chunk(&mut self, len: usize) -> *mut u8 {
        // A checkpoint reads every byte. Whoever makes the arena fills its first chunk, and valgrind should
        // see any other read of what Lua has not written.
        let (layout, is_filled) = (Chunk::layout(len), self.chunks.is_empty() || *IS_DISABLED);
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe {
            if is_filled { alloc::alloc(layout) } else { alloc::alloc_zeroed(layout) }
        });
        let start = start.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        Arc::make_mut(&mut self.chunks).insert(start.addr().get(), Arc::new(Chunk { start, len }));
        self.footprint += len;
        start.as_ptr()
    }

    #[cold]
    fn remove_chunk(&mut self, start: *mut u8) {
        self.footprint -=
            Arc::make_mut(&mut self.chunks).remove(&start.addr()).map_or(0, |chunk| chunk.len);
    }

    /// Makes the last `len` bytes of a new chunk one gap and an end.
    unsafe fn open(&mut self, start: *mut u8, len: usize, chunk_len: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            start.add(len - WORD).cast::<u64>().write(chunk_len as u64 | IS_END | FOLLOWS_GAP);
            self.add_gap(start, len - WORD);
        }
    }

    /// The stretch after the gap must say that it follows one.
    #[inline(always)]
    unsafe fn add_gap(&mut self, start: *mut u8, len: usize) {
        // SAFETY: the gap is ours to write, and bins hold only gaps.
        unsafe {
            start.add(len - WORD).cast::<u64>().write(len as u64 | IS_GAP);
            start.cast::<u64>().write(len as u64 | IS_GAP);
            if len >= MIN_LISTED {
                let (bins, bin, gap) = (&mut *self.bins, bin_of(len), start.cast::<Gap>());
                ((*gap).next, (*gap).previous) = (bins.first[bin], ptr::null_mut());
                if let Some(next) = bins.first[bin].as_mut() {
                    next.previous = gap;
                }
                bins.first[bin] = gap;
                bins.occupied |= 1 << bin;
            }
        }
    }

    /// Takes a gap out of its bin, and gives its size.
    #[inline(always)]
    unsafe fn take_gap(&mut self, start: *mut u8) -> usize {
        // SAFETY: the caller says that it is a gap, and one of this size is in a bin.
        unsafe {
            let len = (*start.cast::<u64>() & !IS_GAP) as usize;
            if len >= MIN_LISTED {
                let (bins, Gap { next, previous, .. }) =
                    (&mut *self.bins, start.cast::<Gap>().read());
                if let Some(next) = next.as_mut() {
                    next.previous = previous;
                }
                if let Some(previous) = previous.as_mut() {
                    previous.next = next;
                } else {
                    bins.first[bin_of(len)] = next;
                    bins.occupied &= !(u64::from(next.is_null()) << bin_of(len));
                }
            }
            len
        }
    }

    /// A new block, with the next serial number. `size` is not zero.
    #[inline]
    pub fn allocate(&mut self, size: usize) -> *mut u8 {
        let len = stretch(size);
        let start = if size > self.max_shared {
            self.add_chunk((size + WORD).next_multiple_of(if *IS_DISABLED { 1 } else { LINE }))
        } else {
            self.carve(len)
        };
        // SAFETY: the stretch is ours, and starts with a word. What is before it is no gap.
        unsafe {
            start.cast::<u64>().write(self.next_serial() << FLAG_BITS);
            start.add(WORD)
        }
    }

    /// Takes `len` bytes from the start of a gap.
    #[inline(always)]
    fn carve(&mut self, len: usize) -> *mut u8 {
        // Every gap in this bin or a later one is large enough.
        let least = bin_of(len) + usize::from(len > MAX_EXACT);
        // SAFETY: the bins hold only gaps, and a block or an end follows each.
        unsafe {
            if (*self.bins).occupied >> least == 0 {
                self.grow(len);
            }
            let bin = least + ((*self.bins).occupied >> least).trailing_zeros() as usize;
            let start = (*self.bins).first[bin].cast::<u8>();
            match self.take_gap(start) - len {
                0 => *start.add(len).cast::<u64>() &= !FOLLOWS_GAP,
                rest => self.add_gap(start.add(len), rest),
            }
            start
        }
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        let len = (self.footprint / 8)
            .clamp(2 << 10, MAX_CHUNK)
            .max(2 * needed + WORD)
            .next_multiple_of(LINE);
        let start = self.add_chunk(len);
        // SAFETY: the chunk is new.
        unsafe { self.open(start, len, len) }
    }

    /// # Safety
    ///
    /// `block` came from [`Self::allocate`] with this size, and is not used again.
    #[inline]
    pub unsafe fn free(&mut self, block: *mut u8, size: usize) {
        let (mut start, mut len) = (header(block).cast::<u8>(), stretch(size));
        if size > self.max_shared {
            return self.remove_chunk(start);
        }
        // SAFETY: a stretch follows each block, and a gap's last word has its size.
        unsafe {
            if *start.add(len).cast::<u64>() & IS_GAP != 0 {
                len += self.take_gap(start.add(len));
            }
            if *header(block) & FOLLOWS_GAP != 0 {
                start = start.sub((*header(start) & !IS_GAP) as usize);
                len += self.take_gap(start);
            }
            let next = start.add(len).cast::<u64>();
            *next |= FOLLOWS_GAP;
            match *next == (len + WORD) as u64 | IS_END | FOLLOWS_GAP {
                true => self.remove_chunk(start),
                false => self.add_gap(start, len),
            }
        }
    }

    #[inline(always)]
    pub fn next_serial(&mut self) -> u64 {
        // SAFETY: the first chunk lasts as long as the arena.
        let bins = unsafe { &mut *self.bins };
        bins.last_serial += 1;
        bins.last_serial
    }

    /// # Safety
    ///
    /// `block` came from [`Self::allocate`], and has not been freed.
    pub unsafe fn serial(block: *mut u8) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { *header(block) >> FLAG_BITS }
    }

    /// # Safety
    ///
    /// As for [`Self::serial`].
    pub unsafe fn set_serial(block: *mut u8, serial: u64) {
        // SAFETY: the caller's promise.
        unsafe { *header(block) = serial << FLAG_BITS | *header(block) & FOLLOWS_GAP }
    }
}

#[cfg(test)]
mod tests {
    use rand_core::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn blocks_never_overlap_and_all_merges_back_once_they_are_freed() {
        let (mut arena, mut live) = (Arena::new(), Vec::<(*mut u8, usize, u8, u64)>::new());
        let mut random = rand_pcg::Pcg32::seed_from_u64(1);
        for round in 0..40_000 {
            let roll = random.next_u32() as usize;
            if round < 20_000 && !roll.is_multiple_of(3) {
                let size = 1 + (roll >> 8) % [8, 64, 300, 6000][roll >> 4 & 3];
                let block = arena.allocate(size);
                // SAFETY: the block is new.
                unsafe { block.write_bytes(round as u8, size) };
                // SAFETY: as above.
                live.push((block, size, round as u8, unsafe { Arena::serial(block) }));
            } else if !live.is_empty() {
                let (block, size, byte, serial) = live.swap_remove(roll % live.len());
                // SAFETY: the block is live, and filled.
                unsafe {
                    assert!(
                        std::slice::from_raw_parts(block, size).iter().all(|&found| found == byte)
                    );
                    assert_eq!(Arena::serial(block), serial);
                    arena.free(block, size);
                }
            }
        }
        assert_eq!((live.len(), arena.footprint), (0, FIRST_CHUNK));
        // SAFETY: the first chunk is alive.
        assert_eq!(unsafe { (*arena.bins).occupied }.count_ones(), 1);
    }
}
