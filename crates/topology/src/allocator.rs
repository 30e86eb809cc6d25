//! Tuning the system's allocator.

use std::alloc::{GlobalAlloc, Layout, System};

/// The system's allocator, asking Linux for huge pages under large blocks. A large network or
/// state space is read all over, so that address translation otherwise costs more than the work.
/// The `jeton` binary uses it; a program that uses the library may:
///
/// ```
/// # use jeton_topology as jeton;
/// #[global_allocator]
/// static ALLOCATOR: jeton::HugePages = jeton::HugePages;
/// ```
pub struct HugePages;

/// Glibc reserves 64 MiB of addresses for each thread's arena, and `ulimit -v` counts them although
/// they take no memory. This keeps them to an eighth of that limit.
pub fn limit_arenas() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const ARENA_BYTES: u64 = 64 << 20;
        let mut limit = libc::rlimit64 { rlim_cur: u64::MAX, rlim_max: u64::MAX };
        // SAFETY: the call only writes to `limit`.
        unsafe { libc::getrlimit64(libc::RLIMIT_AS, &mut limit) };
        if let Ok(arenas) = i32::try_from(1 + limit.rlim_cur / 8 / ARENA_BYTES) {
            // SAFETY: this setting only affects arenas that are made later.
            unsafe { libc::mallopt(libc::M_ARENA_MAX, arenas) };
        }
    }
}

#[inline]
#[allow(unused_variables)]
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if size >= 2 << 20 && !block.is_null() {
        // SAFETY: the range is mapped, and this advice changes none of its contents.
        unsafe {
            let into_page = block.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::madvise(
                block.wrapping_sub(into_page).cast(),
                into_page + size,
                libc::MADV_HUGEPAGE,
            );
        }
    }
    block
}

// SAFETY: every block is the system allocator's, with the layout that the caller gives.
unsafe impl GlobalAlloc for HugePages {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // Glibc resizes a block under the lock of the thread that first made it. Small blocks
        // wander between threads, and a new one takes no lock.
        const SMALL: usize = 1 << 10;
        if size > SMALL {
            return advised(unsafe { System.realloc(block, layout, size) }, size);
        }
        unsafe {
            let moved = System.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                System.dealloc(block, layout);
            }
            moved
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
