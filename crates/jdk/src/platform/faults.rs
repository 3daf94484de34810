//! Hardware faults. Most end the process, but an access to a mapped file raises `SIGBUS` whenever the
//! file has been truncated or its disk is full, and that must only make the access fail.
//!
//! | access | is known to the handler by | goes on |
//! |---|---|---|
//! | one value | its instruction's address, which the linker gathers into a table | after the instruction, with rcx cleared |
//! | [`guarded`] code | the stack pointer that its thread has noted | as if that code had returned |

use std::arch::asm;
use std::cell::Cell;
use std::ffi::c_int;
use std::fmt::Arguments;
use std::sync::OnceLock;

use libc::{REG_RCX, REG_RIP, REG_RSP, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};

use super::signals;

pub(super) const FAULTS: [c_int; 4] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE];

static DIE: OnceLock<fn(Arguments) -> !> = OnceLock::new();
/// For each of [`FAULTS`], what the host of an embedded VM had done about it.
static HOST_ACTIONS: OnceLock<[libc::sigaction; FAULTS.len()]> = OnceLock::new();

thread_local! {
    /// The stack pointer at the call of the running [`guarded`] code, or 0.
    static GUARD: Cell<usize> = const { Cell::new(0) };
}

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

/// Runs `body`, or abandons it at a bus error.
///
/// # Safety
/// `body` holds no lock and nothing that must be dropped, and guards nothing itself.
#[inline]
pub unsafe fn guarded<R>(body: impl Fn() -> R) -> Option<R> {
    extern "C" fn run<R, F: Fn() -> R>(body: &F, result: &mut Option<R>) {
        *result = Some(body());
    }
    fn entry<R, F: Fn() -> R>(_: &F) -> extern "C" fn(&F, &mut Option<R>) {
        run
    }
    let mut result = None;
    // SAFETY: abandoned code restores no register, so all are saved here or declared as lost.
    GUARD.with(|guard| unsafe {
        asm!(
            "push rbx", "push rbp", "mov [rdx], rsp", "call rax", "pop rbp", "pop rbx",
            in("rax") entry(&body), in("rdi") &body, in("rsi") &mut result, in("rdx") guard.as_ptr(),
            out("r12") _, out("r13") _, out("r14") _, out("r15") _, clobber_abi("C"),
        );
        guard.set(0);
    });
    result
}

/// Makes any other fault, and `abort`, call `die` with a description. But a host keeps its `abort`, and
/// its own handlers get the faults that the VM has no use for.
pub fn install(die: fn(Arguments) -> !, is_embedded: bool) {
    DIE.get_or_init(|| die);
    let mut signals = FAULTS.to_vec();
    if is_embedded {
        HOST_ACTIONS.get_or_init(|| FAULTS.map(signals::action_of));
    } else {
        signals.push(SIGABRT);
    }
    for signal in signals {
        // The standard library gives its threads a signal stack, so an overflow is reported too.
        let flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        signals::set_action(signal, on_fault as *const () as usize, flags);
    }
}

extern "C" fn on_fault(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    let (die, name) = (
        DIE.get().expect("set before the handler"),
        signals::name(signal),
    );
    // Only the kernel's own signals have a positive code.
    let is_fault = info.si_code > 0;
    if is_fault && signal == SIGBUS && recover(&mut context.uc_mcontext.gregs) {
        return;
    }
    if let Some(handler) = host_handler(signal) {
        return handler(signal, info, context);
    }
    if !is_fault {
        die(format_args!("SIG{name}"));
    }
    // SAFETY: the kernel describes a fault by its address.
    let address = unsafe { info.si_addr() };
    die(format_args!("SIG{name} at address {address:p}"));
}

type Handler = extern "C" fn(c_int, &libc::siginfo_t, &mut libc::ucontext_t);

fn host_handler(signal: c_int) -> Option<Handler> {
    let index = FAULTS.iter().position(|fault| *fault == signal)?;
    match HOST_ACTIONS.get()?[index].sa_sigaction {
        libc::SIG_DFL | libc::SIG_IGN => None,
        // SAFETY: it is a handler's address. One that takes only the number ignores the rest.
        address => Some(unsafe { std::mem::transmute::<usize, Handler>(address) }),
    }
}

/// Changes the registers so that the faulting access fails, if it is one that may.
fn recover(registers: &mut [i64]) -> bool {
    let (start, stop) = (
        &raw const __start_minijvm_accesses,
        &raw const __stop_minijvm_accesses,
    );
    // SAFETY: the linker puts the two symbols around the table.
    let accesses = unsafe { std::slice::from_raw_parts(start, stop.offset_from_unsigned(start)) };
    let address = |field: &i32| std::ptr::from_ref(field) as i64 + i64::from(*field);
    if let Some(access) = accesses
        .iter()
        .find(|access| address(&access.start) == registers[REG_RIP as usize])
    {
        registers[REG_RIP as usize] = address(&access.end);
        registers[REG_RCX as usize] = 0;
    } else if let stack @ 1.. = GUARD.get() {
        // SAFETY: the call in `guarded` has pushed its return address there.
        registers[REG_RIP as usize] = unsafe { *(stack as *const i64).sub(1) };
        registers[REG_RSP as usize] = stack as i64;
    } else {
        return false;
    }
    true
}
