//! When the VM itself fails: says where the Java program stood, and exits.

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use runtime::Thread;

use crate::os;

/// What a shell reports for a process that aborted, as a crashed HotSpot does.
const EXIT_CODE: i32 = 134;
const MAX_FRAMES: usize = 200;

thread_local! {
    static CURRENT: Cell<*const Thread> = const { Cell::new(std::ptr::null()) };
}

pub(crate) fn set_current(cx: &Thread) {
    CURRENT.set(cx);
}

pub(crate) fn clear_current() {
    CURRENT.set(std::ptr::null());
}

/// Makes panics and memory faults print the Java stack and end the process.
pub fn install() {
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print_panic(panic);
        die("an internal error");
    }));
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
        // The standard library gives its threads a signal stack, so an overflow is reported too.
        let flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        os::set_signal_action(signal, on_fault as *const () as usize, flags);
    }
}

extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel describes a fault by its address.
    let address = unsafe { (*info).si_addr() };
    die(format_args!("SIG{} at address {address:p}", os::signal_name(signal)));
}

fn die(cause: impl std::fmt::Display) -> ! {
    os::report(format_args!("error: minijvm stopped after {cause}"));
    // Taken, so that a second fault, in the walk of a damaged stack, goes straight to the exit.
    // SAFETY: the thread is cleared before it is freed, and its owner will never run again.
    if let Some(cx) = unsafe { CURRENT.replace(std::ptr::null()).as_ref() } {
        os::report(format_args!("Java stack of thread {}, as last recorded:", cx.peer.id));
        let mut depth = 0;
        cx.find_frame(|frame| {
            os::report(format_args!("\tat {frame} bytecode {}", frame.pc));
            depth += 1;
            (depth == MAX_FRAMES).then(|| os::report("\t..."))
        });
    }
    // SAFETY: ends the process without running anything else in it.
    unsafe { libc::_exit(EXIT_CODE) }
}
