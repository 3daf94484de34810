//! Loads and stores that fail, and do not end the process, if they meet a mapped file that has shrunk.
//!
//! Each is one machine instruction, whose address the linker gathers into a table. Whoever handles
//! `SIGBUS` looks there with [`end_of_access`], clears rcx, and goes on after the instruction.

use std::arch::asm;

/// An instruction that may fault. Each address is relative to its field, so loading relocates nothing.
#[repr(C)]
struct Access {
    start: i32,
    end: i32,
}

unsafe extern "C" {
    static __start_minijvm_accesses: Access;
    static __stop_minijvm_accesses: Access;
}

/// Runs one instruction, lists it as an [`Access`], and gives `None` if it faulted.
macro_rules! access {
    ($instruction:literal, $($operands:tt)*) => {{
        let is_done: u32;
        asm!(
            "2:", $instruction, "3:",
            ".pushsection minijvm_accesses, \"aR\"", ".balign 4", ".long 2b - .", ".long 3b - .", ".popsection",
            $($operands)*, inout("ecx") 1 => is_done, options(nostack),
        );
        (is_done != 0).then_some(())
    }};
}

/// Loads the bits of a `T`, with acquire order. The address need not be aligned.
///
/// # Safety
/// The address is mapped.
#[inline(always)]
pub unsafe fn load<T>(address: usize) -> Option<u64> {
    let bits: u64;
    // SAFETY: the caller's promise.
    unsafe {
        match size_of::<T>() {
            1 => access!("movzx {:e}, byte ptr [{}]", lateout(reg) bits, in(reg) address),
            2 => access!("movzx {:e}, word ptr [{}]", lateout(reg) bits, in(reg) address),
            4 => access!("mov {:e}, [{}]", lateout(reg) bits, in(reg) address),
            _ => access!("mov {}, [{}]", lateout(reg) bits, in(reg) address),
        }
    }
    .map(|()| bits)
}

/// Stores the bits of a `T`, with release order. The address need not be aligned.
///
/// # Safety
/// The address is mapped, and what is there may change.
#[inline(always)]
pub unsafe fn store<T>(address: usize, bits: u64) -> Option<()> {
    // SAFETY: the caller's promise.
    unsafe {
        match size_of::<T>() {
            1 => access!("mov [{}], {:l}", in(reg) address, in(reg) bits),
            2 => access!("mov [{}], {:x}", in(reg) address, in(reg) bits),
            4 => access!("mov [{}], {:e}", in(reg) address, in(reg) bits),
            _ => access!("mov [{}], {}", in(reg) address, in(reg) bits),
        }
    }
}

/// Atomically replaces the four or eight bytes of a `T` if they are `expected`. Returns those found.
///
/// # Safety
/// As for [`store`].
#[inline(always)]
pub unsafe fn compare_exchange<T>(address: usize, mut expected: u64, bits: u64) -> Option<u64> {
    // SAFETY: the caller's promise.
    unsafe {
        match size_of::<T>() {
            4 => access!("lock cmpxchg [{}], {:e}", in(reg) address, in(reg) bits, inout("rax") expected),
            _ => access!("lock cmpxchg [{}], {}", in(reg) address, in(reg) bits, inout("rax") expected),
        }
    }
    .map(|()| expected)
}

/// The address after the instruction at `start`, if that is one of these accesses.
pub fn end_of_access(start: usize) -> Option<usize> {
    let (first, stop) = (
        &raw const __start_minijvm_accesses,
        &raw const __stop_minijvm_accesses,
    );
    // SAFETY: the linker puts the two symbols around the table.
    let accesses = unsafe { std::slice::from_raw_parts(first, stop.offset_from_unsigned(first)) };
    let address =
        |field: &i32| (std::ptr::from_ref(field) as usize).wrapping_add_signed(*field as isize);
    let mut accesses = accesses.iter();
    let access = accesses.find(|access| address(&access.start) == start)?;
    Some(address(&access.end))
}
