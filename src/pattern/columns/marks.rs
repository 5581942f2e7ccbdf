//! Finding the few rows that need scalar work, without a branch for each row.

use std::iter;
use std::ops::Range;

/// Rows per block: few enough that a second pass over a block finds it in the L1 cache.
pub(super) const BLOCK: usize = 256;

/// Splits `0..len` into blocks.
#[inline(always)]
pub(super) fn blocks(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(BLOCK).map(move |start| start..len.min(start + BLOCK))
}

/// One byte for each row of a block.
pub(super) struct Marks([u8; BLOCK]);

impl Marks {
    /// Marks the rows below `len` that pass `test`, which must have no branches.
    #[inline(always)]
    pub fn of(len: usize, test: impl Fn(usize) -> bool) -> Self {
        let mut marks = [0; BLOCK];
        for (row, mark) in (0..len).zip(&mut marks[..len]) {
            *mark = u8::from(test(row));
        }
        Self(marks)
    }

    /// Visits the marked rows in order, skipping eight unmarked ones at a time.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize)) {
        for (first, bytes) in iter::zip((0..).step_by(8), self.0.as_chunks().0) {
            let mut word = u64::from_le_bytes(*bytes);
            while word != 0 {
                visit(first + word.trailing_zeros() as usize / 8);
                word &= word - 1;
            }
        }
    }
}
