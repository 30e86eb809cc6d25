//! Large arrays of zeros.

use std::sync::atomic::{AtomicU32, AtomicU64};

/// A type of which all zero bits are a value.
pub trait Zero {}
impl Zero for AtomicU32 {}
impl Zero for AtomicU64 {}

/// Zeros that the system provides only when they are first touched, in huge pages if it can: the
/// table is probed at random, and small pages would miss the address cache every time.
pub fn zeroed<T: Zero>(length: usize) -> Box<[T]> {
    // SAFETY: all zero bits are a value of each `Zero` type.
    let zeros: Box<[T]> = unsafe { Box::new_zeroed_slice(length).assume_init() };
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let span = zeros.as_ptr_range();
        let first = span.start.addr().next_multiple_of(HUGE_PAGE);
        let bytes = span.end.addr().saturating_sub(first) / HUGE_PAGE * HUGE_PAGE;
        if bytes > 0 {
            // SAFETY: the range lies within `zeros`, and the advice changes no contents.
            unsafe {
                libc::madvise(span.start.with_addr(first) as *mut _, bytes, libc::MADV_HUGEPAGE)
            };
        }
    }
    zeros
}
