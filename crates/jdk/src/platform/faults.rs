//! Hardware faults. Most end the process, but an access to a mapped file raises `SIGBUS` whenever the
//! file has been truncated or its disk is full, and that must only make the access fail.
//!
//! | access | is known to the handler by | goes on |
//! |---|---|---|
//! | one value | the table of [`fallible`] | after the instruction, with rcx cleared |
//! | one value, in compiled code | the engine | after the instruction, which the engine has noted as failed |
//! | [`guarded`] code | the stack pointer that its thread has noted | as if that code had returned |

use std::arch::asm;
use std::cell::Cell;
use std::ffi::c_int;
use std::fmt::Arguments;
use std::sync::OnceLock;

use libc::{REG_RCX, REG_RIP, REG_RSP, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
use runtime::{fallible, vm};

use super::signals;

pub(super) const FAULTS: [c_int; 4] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE];

static DIE: OnceLock<fn(Arguments) -> !> = OnceLock::new();
/// For each of [`FAULTS`], what the host of an embedded VM had done about it.
static HOST_ACTIONS: OnceLock<[libc::sigaction; FAULTS.len()]> = OnceLock::new();

thread_local! {
    /// The stack pointer at the call of the running [`guarded`] code, or 0.
    static GUARD: Cell<usize> = const { Cell::new(0) };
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
    let is_past_file = signal == SIGBUS && info.si_code == libc::BUS_ADRERR;
    if is_past_file && recover(&mut context.uc_mcontext.gregs) {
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
    let instruction = registers[REG_RIP as usize] as usize;
    if let Some(end) = fallible::end_of_access(instruction) {
        registers[REG_RIP as usize] = end as i64;
        registers[REG_RCX as usize] = 0;
    } else if let Some(thread) = crate::threads::current()
        // SAFETY: it is the calling thread's own state.
        && let Some(end) = vm().engine.skip_access(unsafe { thread.as_ref() }, instruction)
    {
        registers[REG_RIP as usize] = end as i64;
    } else if let stack @ 1.. = GUARD.get() {
        // SAFETY: the call in `guarded` has pushed its return address there.
        registers[REG_RIP as usize] = unsafe { *(stack as *const i64).sub(1) };
        registers[REG_RSP as usize] = stack as i64;
    } else {
        return false;
    }
    true
}
