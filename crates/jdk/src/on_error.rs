//! What the flags ask for when memory first runs out, or the VM fails.

use std::ffi::OsString;
use std::io::{Write, stdout};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use runtime::Thread;

use crate::{config, crash, management};

pub(crate) fn out_of_memory(cx: &mut Thread, message: &str) {
    static REPORTED: AtomicBool = AtomicBool::new(false);
    if REPORTED.swap(true, Ordering::Relaxed) {
        return;
    }
    management::dump_on_out_of_memory(cx, message);
    if !config().on_out_of_memory.is_empty() {
        _ = writeln!(stdout(), "#\n# java.lang.OutOfMemoryError: {message}");
        // A command may look into this VM, which must then be able to stop the world.
        cx.in_safe_region(|| run_commands("OnOutOfMemoryError", &config().on_out_of_memory));
    }
    if config().crash_on_out_of_memory {
        _ = writeln!(
            stdout(),
            "Aborting due to java.lang.OutOfMemoryError: {message}"
        );
        crash::die(format_args!("java.lang.OutOfMemoryError: {message}"));
    }
    if config().exit_on_out_of_memory {
        _ = writeln!(
            stdout(),
            "Terminating due to java.lang.OutOfMemoryError: {message}"
        );
        crate::halt(3);
    }
}

/// Runs each value of `-XX:flag` in a shell, and waits for it. As on HotSpot, `;` parts commands.
pub(crate) fn run_commands(flag: &str, values: &[OsString]) {
    for value in values {
        let value = value.to_string_lossy();
        _ = writeln!(stdout(), "# -XX:{flag}=\"{value}\"");
        for command in value.split(';').map(str::trim).filter(|it| !it.is_empty()) {
            let pieces: Vec<_> = command
                .split("%%")
                .map(|piece| piece.replace("%p", &std::process::id().to_string()))
                .collect();
            let command = pieces.join("%");
            _ = writeln!(stdout(), "#   Executing /bin/sh -c \"{command}\"...");
            if let Err(error) = Command::new("/bin/sh").args(["-c", &command]).status() {
                crate::report(format_args!("warning: cannot run {command}: {error}"));
            }
        }
    }
}
