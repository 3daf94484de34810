//! The C heap, which Java code and native code share with the VM.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Resizes a block, or allocates one if `address` is 0. Returns 0 if there is no room.
///
/// # Safety
/// `address` is 0, or a block from here that is not used again unless this fails.
pub unsafe fn reallocate(address: usize, size: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { libc::realloc(address as _, size) as usize }
}

/// # Safety
/// `address` is 0, or a block from here that is not used again.
pub unsafe fn free(address: usize) {
    // SAFETY: the caller's promise.
    unsafe { libc::free(address as _) }
}

/// A new block that holds `elements` and then a zero; `None` if there is no room.
pub fn terminated_copy<T: Copy + Default>(elements: &[T]) -> Option<usize> {
    // SAFETY: the block has room for the elements and one more.
    unsafe {
        let copy = std::ptr::NonNull::new(libc::malloc(size_of_val(elements) + size_of::<T>()))?
            .cast::<T>();
        copy.as_ptr()
            .copy_from_nonoverlapping(elements.as_ptr(), elements.len());
        copy.add(elements.len()).write(T::default());
        Some(copy.as_ptr() as usize)
    }
}

const HUGE_PAGE: usize = 2 << 20;
/// How much of a thread's arena of `malloc` is made ready at once.
const ROOM: usize = 8 * HUGE_PAGE;

static IS_RUN_SMALL: AtomicBool = AtomicBool::new(false);

/// Arenas that are prepared from now on have ordinary pages where their second huge page would be.
/// A small run on two threads needs just a little more than the first of each.
pub fn expect_a_small_run() {
    IS_RUN_SMALL.store(true, Relaxed);
}

/// Makes `malloc` keep the memory that it is given back, and prepares the calling thread's arena.
pub fn prepare_malloc() {
    // SAFETY: the options change no contents.
    #[cfg(target_env = "gnu")]
    unsafe {
        // Each further arena reserves 64 MB, which under `ulimit -v` the threads' stacks need more.
        if heap::address_space_limit() != usize::MAX {
            libc::mallopt(libc::M_ARENA_MAX, 2);
        }
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * ROOM as i32);
    }
    prepare_thread_malloc();
}

/// Backs the next megabytes of the calling thread's arena with huge pages. One of those costs far
/// less time than its 512 ordinary pages would.
pub fn prepare_thread_malloc() {
    // SAFETY: options and advice change no contents, and each block is freed at most once.
    #[cfg(target_env = "gnu")]
    unsafe {
        // The block must come from the arena, and not be a mapping of its own.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 * ROOM as i32);
        let block = std::hint::black_box(libc::malloc(ROOM));
        if !block.is_null() {
            let start = (block as usize + page_size()).next_multiple_of(HUGE_PAGE);
            let length = block as usize + ROOM - start;
            libc::madvise(start as _, length, libc::MADV_HUGEPAGE);
            if IS_RUN_SMALL.load(Relaxed) {
                libc::madvise((start + HUGE_PAGE) as _, HUGE_PAGE, libc::MADV_NOHUGEPAGE);
            }
            libc::free(block);
            // Uses up the addresses before the first huge page, without touching them.
            std::hint::black_box(libc::malloc(start - block as usize));
        }
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 * HUGE_PAGE as i32);
    }
}

pub fn page_size() -> usize {
    // SAFETY: only reads a setting.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
