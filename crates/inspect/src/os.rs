//! All that the tools need of Linux: signals, forking, and asking `/proc` about a thread.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

fn checked(result: i32) -> io::Result<i32> {
    if result < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(result)
    }
}

/// Runs `body`, during which Java's handlers cannot run, such that `kill` still ends the process.
pub fn while_killable<R>(body: impl FnOnce() -> R) -> R {
    // SAFETY: zeros make a `sigaction`, that of the default action.
    let [default, mut former] = [unsafe { std::mem::zeroed() }; 2];
    // SAFETY: the default action needs no handler.
    unsafe { libc::sigaction(libc::SIGTERM, &default, &mut former) };
    let result = body();
    // SAFETY: this action was in place before.
    unsafe { libc::sigaction(libc::SIGTERM, &former, std::ptr::null_mut()) };
    result
}

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Takes the signals that end a process away from Java's handlers, for good. Ctrl-C is then only
/// noted, for [`is_interrupted`], and ends a [`wait`].
pub fn take_signals() {
    extern "C" fn note(_: i32) {
        IS_INTERRUPTED.store(true, Relaxed);
    }
    for signal in [libc::SIGTERM, libc::SIGHUP, libc::SIGALRM] {
        // SAFETY: the default action needs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    // SAFETY: zeros make a `sigaction` without flags, and the handler only sets an atomic.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = note as extern "C" fn(i32) as usize;
        libc::sigaction(libc::SIGINT, &action, std::ptr::null_mut());
    }
}

pub fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Relaxed)
}

/// Returns the child's id, or `None` in the child. That writes its standard output and error to
/// `outputs`, and is ended after `seconds` or with its parent.
///
/// # Safety
/// No other thread may hold a lock, or be needed by the child.
pub unsafe fn fork(outputs: &[File; 2], seconds: u32) -> io::Result<Option<i32>> {
    // SAFETY: the caller's promise.
    if let child @ 1.. = checked(unsafe { libc::fork() })? {
        return Ok(Some(child));
    }
    // SAFETY: these only arrange for signals that end the process.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_DFL);
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::alarm(seconds);
    }
    redirect(libc::STDOUT_FILENO, &outputs[0])?;
    redirect(libc::STDERR_FILENO, &outputs[1])?;
    reopen_inputs().map(|()| None)
}

fn redirect(descriptor: RawFd, file: &File) -> io::Result<()> {
    // SAFETY: the descriptor stays open, on a file that serves its owner as well.
    checked(unsafe { libc::dup2(file.as_raw_fd(), descriptor) }).map(drop)
}

/// Processes would otherwise move each other's position in a jar, or take each other's input.
fn reopen_inputs() -> io::Result<()> {
    let paths: Vec<_> = fs::read_dir("/proc/self/fd")?
        .flatten()
        .map(|entry| entry.path())
        .collect();
    for path in paths {
        let descriptor: Option<RawFd> = path
            .file_name()
            .and_then(|name| name.to_str()?.parse().ok());
        let Some(descriptor) = descriptor else {
            continue;
        };
        // SAFETY: these only ask about the descriptor.
        let (flags, position) = unsafe {
            (
                libc::fcntl(descriptor, libc::F_GETFL),
                libc::lseek(descriptor, 0, libc::SEEK_CUR),
            )
        };
        if path.is_file() && flags & libc::O_ACCMODE == libc::O_RDONLY {
            let mut file = File::options()
                .read(true)
                .custom_flags(flags & !libc::O_NOFOLLOW)
                .open(&path)?;
            file.seek(SeekFrom::Start(position as u64))?;
            redirect(descriptor, &file)?;
        } else if descriptor == libc::STDIN_FILENO {
            redirect(descriptor, &File::open("/dev/null")?)?;
        }
    }
    Ok(())
}

/// Waits for any child to end. It has no status if its time ran out.
pub fn wait() -> io::Result<(i32, Option<ExitStatus>)> {
    let mut status = 0;
    // SAFETY: it writes only `status`.
    let child = checked(unsafe { libc::wait(&mut status) })?;
    Ok((
        child,
        Some(ExitStatus::from_raw(status)).filter(|status| status.signal() != Some(libc::SIGALRM)),
    ))
}

/// Whether the thread sleeps in the kernel. Waiting for a disk, or for whoever reads the program's
/// output, does not count.
pub fn is_blocked(thread_id: i32) -> bool {
    let read = |name| {
        fs::read_to_string(format!("/proc/self/task/{thread_id}/{name}")).unwrap_or_default()
    };
    let is_printing = |call: String| {
        [libc::STDOUT_FILENO, libc::STDERR_FILENO]
            .iter()
            .any(|descriptor| call.starts_with(&format!("{} {descriptor:#x} ", libc::SYS_write)))
    };
    read("status").contains("\nState:\tS") && !is_printing(read("syscall"))
}
