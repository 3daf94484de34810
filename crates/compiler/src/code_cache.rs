//! The memory that holds machine code.
//!
//! Invariant: no page of it is ever writable. It is a mapping of a file in memory, and code gets there
//! by being written to the file. So code can be added beside code that other threads are running.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;

use interpreter::native::MachineCode;
use parking_lot::Mutex;
use yaxpeax_arch::LengthedInstruction;
use yaxpeax_x86::long_mode::InstDecoder;

const ALIGNMENT: usize = 64;
const LONGEST_INSTRUCTION: usize = 15;
/// With no free range of this size, compiling is not worth starting.
const TYPICAL_METHOD: usize = 4 << 10;
/// More than this would only take up addresses.
const LARGEST: usize = 2 << 30;

pub struct CodeCache {
    file: File,
    start: usize,
    /// Offsets, in order. No two touch.
    free: Mutex<Vec<Range<usize>>>,
}

impl CodeCache {
    /// Pages are committed as they are written. The mapping is never undone.
    pub fn new(capacity: usize) -> io::Result<CodeCache> {
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: the name ends in a NUL, the descriptor is new, and the kernel chooses where to map.
        unsafe {
            // Writing past the limit on a file's size would raise a signal.
            libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit);
            let capacity = capacity.min(LARGEST).min(limit.rlim_cur as usize);
            let descriptor = libc::memfd_create(c"minijvm-code".as_ptr(), libc::MFD_CLOEXEC);
            if descriptor < 0 {
                return Err(io::Error::last_os_error());
            }
            let file = File::from_raw_fd(descriptor);
            let protection = libc::PROT_READ | libc::PROT_EXEC;
            let anywhere = std::ptr::null_mut();
            let start = libc::mmap(
                anywhere,
                capacity,
                protection,
                libc::MAP_SHARED,
                file.as_raw_fd(),
                0,
            );
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            Ok(CodeCache {
                file,
                start: start as usize,
                free: Mutex::new(std::iter::once(0..capacity).collect()),
            })
        }
    }

    pub fn has_room(&self) -> bool {
        self.free
            .lock()
            .iter()
            .any(|range| range.len() >= TYPICAL_METHOD)
    }

    /// The address after the instruction at `address`. `None` if there is no code there.
    pub fn end_of_instruction(&self, address: usize) -> Option<usize> {
        let offset = address.checked_sub(self.start)?;
        let mut bytes = [0; LONGEST_INSTRUCTION];
        let count = self.file.read_at(&mut bytes, offset as u64).ok()?;
        let instruction = InstDecoder::default().decode_slice(&bytes[..count]).ok()?;
        Some(address + instruction.len().to_const() as usize)
    }

    /// `None` if there is no room.
    pub fn add(&'static self, bytes: &[u8], listing: Option<String>) -> Option<Code> {
        let size = bytes.len().next_multiple_of(ALIGNMENT);
        let mut free = self.free.lock();
        let index = free.iter().position(|range| range.len() >= size)?;
        let start = free[index].start;
        free[index].start += size;
        if free[index].is_empty() {
            free.remove(index);
        }
        drop(free);

        let code = Code {
            cache: self,
            range: start..start + size,
            listing,
        };
        self.file.write_all_at(bytes, start as u64).ok()?;
        Some(code)
    }

    fn release(&self, mut range: Range<usize>) {
        let mut free = self.free.lock();
        let mut index = free.partition_point(|other| other.start < range.start);
        if free.get(index).is_some_and(|next| next.start == range.end) {
            range.end = free.remove(index).end;
        }
        if index > 0 && free[index - 1].end == range.start {
            index -= 1;
            range.start = free.remove(index).start;
        }
        free.insert(index, range);
    }
}

/// One method's code. Its class's arena owns it.
pub struct Code {
    cache: &'static CodeCache,
    range: Range<usize>,
    listing: Option<String>,
}

impl MachineCode for Code {
    fn entry(&self) -> usize {
        self.cache.start + self.range.start
    }

    fn size(&self) -> usize {
        self.range.len()
    }

    fn listing(&self) -> Option<&str> {
        self.listing.as_deref()
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        self.cache.release(self.range.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache(capacity: usize) -> &'static CodeCache {
        Box::leak(Box::new(CodeCache::new(capacity).unwrap()))
    }

    #[test]
    fn code_can_be_run_but_not_written() {
        // mov eax, 42; ret
        let code = cache(1 << 16)
            .add(&[0xb8, 42, 0, 0, 0, 0xc3], None)
            .unwrap();
        // SAFETY: that is a whole function.
        let function =
            unsafe { std::mem::transmute::<usize, extern "C" fn() -> i32>(code.entry()) };
        assert_eq!(function(), 42);

        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let mut ours = maps
            .lines()
            .filter(|line| line.contains("minijvm-code"))
            .peekable();
        assert!(
            ours.peek().is_some() && ours.all(|line| line.contains(" r-xs ")),
            "{maps}"
        );
    }

    #[test]
    fn only_its_own_instructions_have_an_end() {
        // lock cmpxchg [rdi + rsi + 0x100], rdx; ret
        let bytes = [0xf0, 0x48, 0x0f, 0xb1, 0x94, 0x37, 0, 1, 0, 0, 0xc3];
        let cache = cache(1 << 16);
        let code = cache.add(&bytes, None).unwrap();
        let start = code.entry();
        assert_eq!(cache.end_of_instruction(start), Some(start + 10));
        assert_eq!(cache.end_of_instruction(start - 1), None);
        assert_eq!(cache.end_of_instruction(start + (1 << 16)), None);
    }

    #[test]
    fn freed_neighbours_make_room_for_larger_code() {
        let cache = cache(3 * TYPICAL_METHOD);
        let add = |methods| cache.add(&vec![0xc3; methods * TYPICAL_METHOD], None);
        let [first, second, third] = [1, 1, 1].map(add);
        assert!(third.is_some() && !cache.has_room());
        drop((first, third));
        assert!(cache.has_room() && add(2).is_none());
        drop(second);
        assert!(add(3).is_some());
    }
}
