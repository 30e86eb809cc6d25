//! Hints to the cache.

/// Asks the processor for both ends of `items[range]`, which may lie in two cache lines.
#[inline(always)]
pub fn prefetch<T>(items: &[T], range: std::ops::Range<usize>) {
    let byte = |index| items.as_ptr().wrapping_add(index).cast::<u8>();
    prefetch_line(byte(range.start));
    // A large node has cache lines between its first and its last.
    for line in 1..(size_of::<T>() / 64).min(4) {
        prefetch_line(byte(range.start).wrapping_add(64 * line));
    }
    if size_of::<T>() > 1 {
        prefetch_line(byte(range.end).wrapping_sub(1));
    }
}

/// Asks it for the cache line of `place`.
#[inline(always)]
pub fn prefetch_line<T>(#[allow(unused_variables)] place: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that reads nothing, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(place.cast());
    }
}
