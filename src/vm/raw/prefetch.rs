//! Asks the processor for memory that will soon be read.

/// Starts to fetch `len` bytes. Any address will do.
#[inline]
pub(crate) fn prefetch<T>(start: *const T, len: usize) {
    const CACHE_LINE: usize = 64;
    let lines = (0..len).step_by(CACHE_LINE).map(|offset| start.cast::<i8>().wrapping_add(offset));
    #[cfg(target_arch = "x86_64")]
    for line in lines {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(line) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    drop(lines);
}
