//! All that the heap needs from Linux and the processor: address space, pages and prefetching.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::{io, slice};

use crate::{GB, MB};

/// The size of a transparent huge page, and a multiple of any ordinary page size.
pub(crate) const HUGE_PAGE: usize = 2 * MB;
/// The size of a cache line.
pub(crate) const LINE_SIZE: usize = 64;
/// Where class records lie, so that a class word has its top bit clear.
pub(crate) const LOW_ADDRESSES: Range<usize> = HUGE_PAGE..2 * GB;

const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;

/// Zeroed address space. A page takes up memory only once it is touched.
#[derive(Debug)]
pub struct Reservation {
    start: usize,
    len: usize,
}

impl Reservation {
    pub fn anywhere(bytes: usize) -> io::Result<Self> {
        Self::map(0, bytes, READ_WRITE, 0)
    }

    /// Reserves below 2 GiB, for class records. Under `ulimit -v` or `-d` it refuses to take a large
    /// share of the limit, which the heap and the threads need more.
    pub fn low(bytes: usize) -> io::Result<Self> {
        if bytes > address_space_limit().min(limit(libc::RLIMIT_DATA)) / 8 {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        Self::map_within(LOW_ADDRESSES, bytes, READ_WRITE)
    }

    /// Reserves pages that cannot be written until they are [committed](commit). Until then they
    /// count neither against `ulimit -d` nor against a kernel that does not overcommit.
    pub(crate) fn uncommitted(addresses: Range<usize>, bytes: usize) -> io::Result<Self> {
        Self::map_within(addresses, bytes, libc::PROT_READ)
    }

    /// Maps as high in `addresses` as there is room, aligned to a huge page.
    fn map_within(addresses: Range<usize>, bytes: usize, protection: i32) -> io::Result<Self> {
        let highest = addresses.end.saturating_sub(bytes) / HUGE_PAGE * HUGE_PAGE;
        let step = (bytes / 8 + 1).next_multiple_of(HUGE_PAGE);
        for start in (addresses.start..=highest).rev().step_by(step) {
            match Self::map(start, bytes, protection, libc::MAP_FIXED_NOREPLACE) {
                Ok(reservation) if reservation.start == start => return Ok(reservation),
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                // Taken. Old kernels and valgrind say so by mapping somewhere else.
                _ => {}
            }
        }
        Err(io::ErrorKind::OutOfMemory.into())
    }

    fn map(start: usize, len: usize, protection: i32, flags: i32) -> io::Result<Self> {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: without MAP_FIXED, a new mapping replaces nothing.
        let start = unsafe { libc::mmap(start as _, len, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self {
            start: start as usize,
            len,
        })
    }

    #[inline]
    pub fn start(&self) -> usize {
        self.start
    }

    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "a reservation is never empty")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Gives back the whole pages among these bytes. They read as zero afterwards.
    pub fn discard(&self, offset: usize, bytes: usize) {
        assert!(
            offset <= self.len && bytes <= self.len - offset,
            "discarding outside the reservation"
        );
        // SAFETY: the pages are this reservation's, which lends out only addresses.
        unsafe { discard(self.start + offset..self.start + offset + bytes) }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the mapping is this reservation's own.
        unsafe { libc::munmap(self.start as _, self.len) };
    }
}

/// A large, sparsely used side table of integers, all zero at first.
pub(crate) struct Table<T> {
    memory: Reservation,
    entry: PhantomData<T>,
}

impl<T: Into<u64>> Table<T> {
    pub fn new(entries: usize) -> io::Result<Self> {
        let bytes = (entries * size_of::<T>()).next_multiple_of(page_size());
        Ok(Self {
            memory: Reservation::anywhere(bytes)?,
            entry: PhantomData,
        })
    }

    /// Zeroes the table by giving its memory back.
    pub fn clear(&mut self) {
        self.memory.discard(0, self.memory.len);
    }
}

impl<T: Into<u64>> Deref for Table<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the table owns the memory, and zero is a valid integer.
        unsafe { slice::from_raw_parts(self.memory.start as _, self.memory.len / size_of::<T>()) }
    }
}

impl<T: Into<u64>> DerefMut for Table<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe {
            slice::from_raw_parts_mut(self.memory.start as _, self.memory.len / size_of::<T>())
        }
    }
}

fn page_size() -> usize {
    // SAFETY: sysconf only reads.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Gives back the whole pages in `addresses`, which then read as zero.
///
/// # Safety
/// They must be private anonymous memory whose contents nobody needs.
pub(crate) unsafe fn discard(addresses: Range<usize>) {
    let page = page_size();
    let (start, end) = (
        addresses.start.next_multiple_of(page),
        addresses.end / page * page,
    );
    // SAFETY: the caller's promise. The call fails on locked pages, which are then zeroed by hand.
    unsafe {
        if start < end && libc::madvise(start as _, end - start, libc::MADV_DONTNEED) != 0 {
            (start as *mut u8).write_bytes(0, end - start);
        }
    }
}

/// Asks for huge pages, which save page faults and TLB misses. The kernel is free to refuse.
pub(crate) fn prefer_huge_pages(addresses: Range<usize>) {
    // SAFETY: this advice changes no contents.
    unsafe { libc::madvise(addresses.start as _, addresses.len(), libc::MADV_HUGEPAGE) };
}

/// Gives pages their memory now, as a first write would. Linux before 5.14 refuses, which is harmless.
pub(crate) fn populate(addresses: Range<usize>) {
    // SAFETY: this advice changes no contents.
    unsafe {
        libc::madvise(
            addresses.start as _,
            addresses.len(),
            libc::MADV_POPULATE_WRITE,
        )
    };
}

/// Makes reserved pages writable, and says whether the system had room for them.
///
/// # Safety
/// They must be part of a [`Reservation`].
pub(crate) unsafe fn commit(addresses: Range<usize>) -> bool {
    // SAFETY: the caller's promise; no contents change.
    unsafe { libc::mprotect(addresses.start as _, addresses.len(), READ_WRITE) == 0 }
}

/// The bytes of memory in this machine, whatever a container allows.
pub fn physical_memory() -> usize {
    // SAFETY: sysconf only reads.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as usize * page_size() }
}

/// The processors that this process may run on, whatever a container's quota. A helper thread may have fewer.
pub fn processors() -> usize {
    // SAFETY: all zeroes are an empty set, which the call fills. It fails on over 1024 processors.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        match libc::sched_getaffinity(libc::getpid(), size_of_val(&set), &mut set) {
            0 => libc::CPU_COUNT(&set) as usize,
            _ => libc::sysconf(libc::_SC_NPROCESSORS_ONLN) as usize,
        }
    }
}

/// `ulimit -v`, in bytes.
pub fn address_space_limit() -> usize {
    limit(libc::RLIMIT_AS)
}

fn limit(resource: libc::__rlimit_resource_t) -> usize {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: 0,
    };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(resource, &mut limit) };
    limit.rlim_cur as usize
}

/// Starts loading the cache line at `address`.
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    cfg_select! {
        target_arch = "x86_64" => {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: a prefetch never faults.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address as _) }
        }
        _ => { let _ = address; }
    }
}

/// Starts loading `count` cache lines from `address` on.
#[inline(always)]
pub(crate) fn prefetch_lines(address: usize, count: usize) {
    for line in 0..count {
        prefetch(address + line * LINE_SIZE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn low_reservations_coexist_and_read_as_zero_once_discarded() {
        let (first, second) = (Reservation::low(MB).unwrap(), Reservation::low(MB).unwrap());
        assert_ne!(first.start(), second.start());
        assert!(first.start().max(second.start()) + MB <= 2 * GB);
        let bytes = first.start() as *mut u8;
        // SAFETY: all of this stays inside the reservation.
        unsafe {
            bytes.write_bytes(1, MB);
            first.discard(1, MB - 1);
            assert_eq!((bytes.add(1).read(), bytes.add(MB - 1).read()), (1, 0));
        }
        assert!(Reservation::low(2 * GB).is_err());
    }
}
