//! The thread that hands signals to Java code, and prints the thread dump on `SIGQUIT`. It becomes a
//! Java thread only when the first signal comes.

use runtime::{Thread, method};

use crate::platform::{process, signals};
use crate::table::natives;
use crate::{EXTENSIONS, Extension, config, management, threads};

const NAME: &str = "Signal Dispatcher";

natives! {
    "jdk/internal/misc/Signal" {
        "findSignal0" => |_: &mut Thread, name: String| signals::number(&name).unwrap_or(-1),
        "handle0" => |_: &mut Thread, signal: i32, handler: i64| {
            if config().reduce_signal_usage && signals::ENDING.contains(&signal) {
                return -1;
            }
            signals::replace_handler(signal, handler as usize).map_or(-1, |old| old as i64)
        },
        "raise0" => |_: &mut Thread, signal: i32| signals::raise(signal),
    }
}

pub(crate) fn start_dispatcher() -> std::io::Result<()> {
    let is_taken = |signal: &i32| {
        *signal == signals::DUMP && EXTENSIONS.iter().any(Extension::takes_quit_signal)
    };
    let mut pending = signals::listen()?.filter(move |signal| !is_taken(signal));
    let run = move || {
        if !config().reduce_signal_usage {
            signals::unblock();
        }
        while let Some(first) = pending.next() {
            let Some(mut cx) = threads::attach_to_system_group(NAME) else {
                dispatch_without_memory(first);
                continue;
            };
            let mut next = Some(first);
            while let Some(signal) = next {
                cx.scope(|cx| dispatch(cx, signal));
                next = cx.in_safe_region(|| pending.next());
            }
            threads::detach_current(cx);
        }
    };
    std::thread::Builder::new()
        .name(NAME.into())
        .spawn(run)
        .map(drop)
}

fn dispatch(cx: &mut Thread, signal: i32) {
    let dispatch = method!("jdk/internal/misc/Signal", "dispatch", "(I)V");
    if signal == signals::DUMP {
        management::thread_dump(cx);
    } else if let Err(thrown) = dispatch.call(cx, &[signal.into()]) {
        threads::report_uncaught(cx, thrown);
    }
}

/// No Java code can run, but a program whose heap is full can still be looked at, and stopped.
fn dispatch_without_memory(signal: i32) {
    if signal != signals::DUMP {
        crate::halt(128 + signal);
    }
    if let Ok(stack) = threads::new_stack(0) {
        Thread::while_attached(stack, process::stack_room(), management::thread_dump);
    }
}
