//! The processor's floating-point mode: how it rounds, and whether it flushes tiny numbers to zero.
//!
//! Java's arithmetic needs the default mode (JVMS 2.8), but C code may set another, and a library that
//! is built with `-ffast-math` does so as it loads. Each side therefore gets its own mode back whenever
//! a thread passes from one to the other.

use std::arch::asm;
use std::cell::Cell;

/// The bits of MXCSR that set the mode. The others only record what has happened.
const MODE_BITS: u32 = 0xffc0;
/// Round to nearest, keep tiny numbers, and trap nothing.
const JAVA_MODE: u32 = 0x1f80;

thread_local! {
    /// The register as C code last left it, if its mode was not Java's.
    static C_REGISTER: Cell<Option<u32>> = const { Cell::new(None) };
}

#[inline(always)]
fn leave_c() {
    let mut register = 0u32;
    // SAFETY: the instruction writes those four bytes.
    unsafe { asm!("stmxcsr [{}]", in(reg) &mut register, options(nostack, preserves_flags)) };
    if register & MODE_BITS != JAVA_MODE {
        C_REGISTER.set(Some(register));
        load(JAVA_MODE);
    }
}

#[inline(always)]
fn enter_c() {
    if let Some(register) = C_REGISTER.get() {
        C_REGISTER.set(None);
        load(register);
    }
}

#[inline(always)]
pub fn in_c_mode<R>(call: impl FnOnce() -> R) -> R {
    enter_c();
    let result = call();
    leave_c();
    result
}

/// For what the VM does when C code calls it.
#[inline(always)]
pub fn in_java_mode<R>(body: impl FnOnce() -> R) -> R {
    leave_c();
    let result = body();
    enter_c();
    result
}

#[cold]
fn load(register: u32) {
    // SAFETY: the value is valid. No Rust code computes with floats between `enter_c` and the C code.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &register, options(nostack, readonly, preserves_flags)) };
}

/// Runs C code whose change of the mode nobody has asked for: a library's constructors.
pub fn keeping_mode<R>(call: impl FnOnce() -> R) -> R {
    leave_c();
    let before = C_REGISTER.take();
    let result = call();
    load(before.unwrap_or(JAVA_MODE));
    result
}
