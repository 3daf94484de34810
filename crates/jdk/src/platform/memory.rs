//! The C heap, which Java code and native code share with the VM.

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

/// Backs the next megabytes of `malloc` with huge pages, which spares class loading most page faults.
pub fn prepare_malloc() {
    const HUGE_PAGE: usize = 2 << 20;
    const ROOM: usize = 6 * HUGE_PAGE;
    const DEFAULT_PAD: usize = 128 << 10;
    // SAFETY: options and advice change no contents, and each block is freed at most once.
    #[cfg(target_env = "gnu")]
    unsafe {
        // Each further arena reserves 64 MB, which under `ulimit -v` the threads' stacks need more.
        if heap::address_space_limit() != usize::MAX {
            libc::mallopt(libc::M_ARENA_MAX, 2);
        }
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 * HUGE_PAGE as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * ROOM as i32);
        libc::mallopt(libc::M_TOP_PAD, ROOM as i32);
        // Grows the heap, and touches the page after the block.
        let block = std::hint::black_box(libc::malloc(2 * DEFAULT_PAD));
        libc::mallopt(libc::M_TOP_PAD, DEFAULT_PAD as i32);
        let start = (block as usize + 3 * DEFAULT_PAD).next_multiple_of(HUGE_PAGE);
        libc::madvise(start as _, ROOM - HUGE_PAGE, libc::MADV_HUGEPAGE);
        libc::free(block);
        // Uses up the addresses before the first huge page, without touching them.
        std::hint::black_box(libc::malloc(start - block as usize));
    }
}

pub fn page_size() -> usize {
    // SAFETY: only reads a setting.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
