//! What the natives ask of Linux about threads and the process.

use std::ffi::CString;
use std::fmt::Display;
use std::io::Write;
use std::mem::MaybeUninit;

/// Writes a line to standard error. If that fails there is nobody left to tell.
pub(crate) fn report(message: impl Display) {
    _ = writeln!(std::io::stderr(), "{message}");
}

/// Names the calling thread for `top` and debuggers.
pub(crate) fn name_thread(name: &str) {
    if let Ok(name) = CString::new(name) {
        // SAFETY: the name is a C string, which the kernel cuts to length.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
}

/// The bytes left on the calling thread's native stack.
pub(crate) fn stack_room() -> usize {
    let (mut attributes, mut lowest, mut size) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only once they have been filled in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return main_stack_room();
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    (&raw const size as usize).saturating_sub(lowest as usize)
}

/// The same for the first thread, without reading `/proc`: arguments take at most a quarter.
pub(crate) fn main_stack_room() -> usize {
    let mut limit = libc::rlimit { rlim_cur: 8 << 20, rlim_max: 0 };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) };
    limit.rlim_cur.min(64 << 20) as usize / 4 * 3
}

macro_rules! signals {
    ($($constant:ident)*) => {
        const SIGNALS: &[(&str, i32)] = &[$((stringify!($constant).split_at(3).1, libc::$constant)),*];
    };
}

signals! {
    SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO SIGKILL SIGPIPE SIGPOLL SIGPROF
    SIGPWR SIGQUIT SIGSEGV SIGSTKFLT SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1
    SIGUSR2 SIGVTALRM SIGWINCH SIGXCPU SIGXFSZ
}

/// The signal with this name, less its `SIG`.
pub(crate) fn signal_number(name: &str) -> Option<i32> {
    SIGNALS.iter().find(|signal| signal.0 == name).map(|signal| signal.1)
}

pub(crate) fn signal_name(number: i32) -> &'static str {
    SIGNALS.iter().find(|signal| signal.1 == number).map_or("?", |signal| signal.0)
}

/// Installs `SIG_DFL`, `SIG_IGN` or the address of a handler, and returns what was there.
pub(crate) fn set_signal_action(signal: i32, handler: usize, flags: i32) -> Option<usize> {
    // SAFETY: all zeroes are a valid action with an empty mask; callers pass a handler that fits `flags`.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        let new = libc::sigaction { sa_sigaction: handler, sa_flags: flags | libc::SA_RESTART, ..old };
        (libc::sigaction(signal, &new, &mut old) == 0).then_some(old.sa_sigaction)
    }
}
