//! Signals. A handler may do almost nothing, so ours writes the signal's number to a pipe.

use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;

use libc::{SIG_IGN, SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ};

use super::faults::FAULTS;

/// The signal that asks for a thread dump.
pub const DUMP: i32 = libc::SIGQUIT;

/// The signals on which the JDK runs the shutdown hooks.
pub const ENDING: [i32; 3] = [SIGHUP, SIGINT, SIGTERM];

/// Stands for the handler that writes to the pipe. Like `SIG_DFL` and `SIG_IGN`, which are 0 and 1,
/// it has the number that `jdk.internal.misc.Signal` gives it. Any other handler is an address.
const FORWARD: usize = 2;

static PIPE: AtomicI32 = AtomicI32::new(-1);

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
pub fn number(name: &str) -> Option<i32> {
    let name = if name == "CLD" { "CHLD" } else { name };
    SIGNALS
        .iter()
        .find(|signal| signal.0 == name)
        .map(|signal| signal.1)
}

pub(super) fn name(number: i32) -> &'static str {
    SIGNALS
        .iter()
        .find(|signal| signal.1 == number)
        .map_or("?", |signal| signal.0)
}

extern "C" fn ignore(_: i32) {}

extern "C" fn forward(signal: i32) {
    // SAFETY: `write` is async-signal-safe, and the interrupted code keeps its `errno`.
    unsafe {
        let errno = *libc::__errno_location();
        libc::write(PIPE.load(SeqCst), [signal as u8].as_ptr().cast(), 1);
        *libc::__errno_location() = errno;
    }
}

/// Sets the handlers that the VM starts with. Signals are dropped until someone [`listen`]s.
pub fn install(is_embedded: bool, handles_dump: bool) {
    // A write then fails with an error. Child processes would inherit `SIG_IGN`, but not a handler.
    for signal in [SIGPIPE, SIGXFSZ] {
        // A host that has made its own choice keeps it.
        if !is_embedded || action_of(signal).sa_sigaction == libc::SIG_DFL {
            set_action(signal, ignore as *const () as usize, 0);
        }
    }
    if handles_dump {
        set_action(DUMP, forward as *const () as usize, 0);
    }
}

pub(super) fn action_of(signal: i32) -> libc::sigaction {
    // SAFETY: all zeroes are a valid action, and with no new one nothing changes.
    unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action
    }
}

/// Lets the calling thread take the signals that the VM handles. A process inherits its parent's
/// mask, and a child of HotSpot starts with [`DUMP`] blocked.
pub fn unblock() {
    // SAFETY: the set is initialised before it is used.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in ENDING.into_iter().chain([DUMP]) {
            libc::sigaddset(&mut set, signal);
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut());
    }
}

/// The forwarded signals, as they come.
pub fn listen() -> io::Result<impl Iterator<Item = i32>> {
    let (reader, writer) = io::pipe()?;
    PIPE.store(writer.into_raw_fd(), SeqCst);
    Ok(io::BufReader::with_capacity(64, reader)
        .bytes()
        .map_while(Result::ok)
        .map(i32::from))
}

/// Installs a handler and returns the one that was there, unless the signal is the VM's own.
pub fn replace_handler(signal: i32, handler: usize) -> Option<usize> {
    if signal == DUMP || FAULTS.contains(&signal) {
        return None;
    }
    let forward = forward as *const () as usize;
    // An address is that of a handler from before, which may want to know more than the number.
    let old = set_action(
        signal,
        if handler == FORWARD { forward } else { handler },
        libc::SA_SIGINFO,
    )?;
    // What `nohup` or a shell has turned off stays off.
    if old == SIG_IGN && ENDING.contains(&signal) {
        set_action(signal, SIG_IGN, 0);
    }
    Some(if old == forward { FORWARD } else { old })
}

pub(super) fn set_action(signal: i32, handler: usize, flags: i32) -> Option<usize> {
    // SAFETY: all zeroes are a valid action with an empty mask; callers pass a handler that fits `flags`.
    unsafe {
        let mut old: libc::sigaction = std::mem::zeroed();
        let new = libc::sigaction {
            sa_sigaction: handler,
            sa_flags: flags | libc::SA_RESTART,
            ..old
        };
        (libc::sigaction(signal, &new, &mut old) == 0).then_some(old.sa_sigaction)
    }
}

pub fn raise(signal: i32) {
    // SAFETY: any number may be passed.
    unsafe { libc::raise(signal) };
}
