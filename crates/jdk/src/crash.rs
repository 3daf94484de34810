//! When the VM or native code fails: says where the Java program stood, and exits.

use std::cell::Cell;
use std::fmt::Arguments;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::platform::{faults, process};
use crate::{config, extension, on_error, report, threads};

/// What a shell reports for a process that aborted, as a crashed HotSpot does.
const EXIT_CODE: i32 = 134;
const MAX_FRAMES: usize = 200;

/// Makes panics and memory faults print the Java stack and end the process.
pub fn install() {
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print_panic(panic);
        die(format_args!("an internal error"));
    }));
    faults::install(die, config().is_embedded);
}

pub(crate) fn die(cause: Arguments) -> ! {
    thread_local!(static IS_DYING: Cell<bool> = const { Cell::new(false) });
    report(format_args!("error: minijvm stopped after {cause}"));
    // A second fault, in the walk of a damaged stack, goes straight to the exit.
    if let Some(cx) = threads::current()
        && !IS_DYING.replace(true)
    {
        // SAFETY: the thread is attached, and the code that was using it will never go on.
        let cx = unsafe { cx.as_ref() };
        report(format_args!(
            "Java stack of thread {}, as last recorded:",
            cx.peer().id
        ));
        let mut depth = 0;
        cx.find_frame(|frame| {
            report(format_args!("\tat {frame} bytecode {}", frame.pc));
            depth += 1;
            if depth < MAX_FRAMES {
                return None;
            }
            report("\t...");
            Some(())
        });
    }
    static HAS_TIDIED: AtomicBool = AtomicBool::new(false);
    if !HAS_TIDIED.swap(true, Relaxed) {
        on_error::run_commands("OnError", &config().on_error);
        extension::announce_end();
    }
    process::exit_at_once(EXIT_CODE)
}
