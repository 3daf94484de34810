//! Signals that Java code handles, and the thread dump on `SIGQUIT`.
//!
//! A signal handler may do almost nothing, so ours writes the signal's number to a pipe. The
//! thread that reads the pipe becomes a Java thread only when the first signal comes.

use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;

use libc::{
    SIG_DFL, SIG_IGN, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGPIPE, SIGQUIT, SIGSEGV, SIGTERM, SIGXFSZ,
};
use runtime::{Thread, method};

use crate::table::natives;
use crate::{os, threads};

static PIPE: AtomicI32 = AtomicI32::new(-1);

/// How `jdk.internal.misc.Signal` numbers its own handler, and a refusal.
const JAVA_HANDLER: i64 = 2;
const REFUSED: i64 = -1;

natives! {
    "jdk/internal/misc/Signal" {
        "findSignal0" => |_: &mut Thread, name: String| os::signal_number(&name).unwrap_or(-1),
        "handle0" => handle,
        "raise0" => |_: &mut Thread, signal: i32| os::raise(signal),
    }
}

extern "C" fn ignore(_: i32) {}

extern "C" fn forward(signal: i32) {
    os::write_from_handler(PIPE.load(SeqCst), signal as u8);
}

pub(crate) fn install() {
    // A write then fails with an error. Child processes would inherit `SIG_IGN`, but not a handler.
    for signal in [SIGPIPE, SIGXFSZ] {
        os::set_signal_action(signal, ignore as *const () as usize, 0);
    }
    os::set_signal_action(SIGQUIT, forward as *const () as usize, 0);
}

/// Starts the thread that dispatches signals. Until then they are dropped.
pub(crate) fn start_dispatcher() -> io::Result<()> {
    let (mut reader, writer) = io::pipe()?;
    std::thread::Builder::new().name("Signal Dispatcher".into()).spawn(move || {
        let mut next = move || {
            let mut signal = [0];
            reader.read_exact(&mut signal).map(|()| i32::from(signal[0]))
        };
        let mut signal = next();
        let mut cx = loop {
            match threads::attach_current(Some("Signal Dispatcher"), Some(threads::system_group()), true) {
                Some(cx) => break cx,
                None => signal.into_iter().for_each(dispatch_without_memory),
            }
            signal = next();
        };
        while let Ok(number) = signal {
            cx.scope(|cx| dispatch(cx, number));
            signal = cx.in_safe_region(&mut next);
        }
        threads::detach_current(cx);
    })?;
    PIPE.store(writer.into_raw_fd(), SeqCst);
    Ok(())
}

fn dispatch(cx: &mut Thread, signal: i32) {
    if signal == SIGQUIT {
        crate::management::thread_dump(cx);
    } else if let Err(thrown) =
        method!("jdk/internal/misc/Signal", "dispatch", "(I)V").call(cx, &[signal.into()])
    {
        threads::report_uncaught(cx, thrown);
    }
}

/// No Java code can run, but a program whose heap is full can still be looked at, and stopped.
fn dispatch_without_memory(signal: i32) {
    if signal != SIGQUIT {
        crate::halt(128 + signal);
    }
    if let Ok(stack) = threads::new_stack(0) {
        let mut cx = Thread::attach(stack, os::stack_room());
        crate::management::thread_dump(&mut cx);
        cx.detach();
    }
}

/// Installs a handler, and returns the one that was there.
fn handle(_: &mut Thread, signal: i32, handler: i64) -> i64 {
    let ours = forward as *const () as usize;
    if matches!(signal, SIGFPE | SIGILL | SIGSEGV | SIGBUS | SIGQUIT) {
        return REFUSED;
    }
    let action = match handler {
        JAVA_HANDLER => ours,
        1 => SIG_IGN,
        _ => SIG_DFL,
    };
    match os::set_signal_action(signal, action, 0) {
        None => REFUSED,
        Some(SIG_IGN) => {
            // What `nohup` or a shell has turned off stays off.
            if matches!(signal, SIGHUP | SIGINT | SIGTERM) {
                os::set_signal_action(signal, SIG_IGN, 0);
            }
            1
        }
        Some(old) => {
            if old == ours {
                JAVA_HANDLER
            } else {
                0
            }
        }
    }
}
