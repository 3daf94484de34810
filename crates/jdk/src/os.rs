//! What the class library asks of Linux about threads, signals and the process.

use std::ffi::{CString, OsStr};
use std::fmt::Display;
use std::io::Write;
use std::mem::MaybeUninit;
use std::time::Duration;

/// Writes a line to standard error. If that fails there is nobody left to tell.
pub(crate) fn report(message: impl Display) {
    _ = writeln!(std::io::stderr(), "{message}");
}

/// Backs the next megabytes of `malloc` with huge pages, which spares class loading most page faults.
pub(crate) fn prepare_malloc() {
    const HUGE_PAGE: usize = 2 << 20;
    const ROOM: usize = 6 * HUGE_PAGE;
    const DEFAULT_PAD: usize = 128 << 10;
    // SAFETY: options and advice change no contents, and each block is freed at most once.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 * HUGE_PAGE as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * ROOM as i32);
        libc::mallopt(libc::M_TOP_PAD, ROOM as i32);
        // Grows the heap, and touches the page after the block.
        let block = std::hint::black_box(libc::malloc(2 * DEFAULT_PAD));
        libc::mallopt(libc::M_TOP_PAD, DEFAULT_PAD as i32);
        let start = (block as usize + 3 * DEFAULT_PAD).next_multiple_of(HUGE_PAGE);
        libc::madvise(start as _, ROOM - HUGE_PAGE, libc::MADV_HUGEPAGE);
        libc::free(block);
        // Uses up the addresses before the first huge page, without touching them.
        std::hint::black_box(libc::malloc(start - block as usize));
    }
}

/// Names the calling thread for `top` and debuggers.
pub(crate) fn name_thread(name: &str) {
    if let Ok(name) = CString::new(name) {
        // SAFETY: the name is a C string, which the kernel cuts to length.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
}

/// The processor time that a thread of this process has used.
pub(crate) fn thread_cpu_time(os_id: i32, user_only: bool) -> Option<Duration> {
    // The kernel's encoding, which unlike `pthread_getcpuclockid` is safe once the thread has ended.
    let clock = !os_id << 3 | if user_only { 5 } else { 6 };
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    let is_known = os_id != 0 && unsafe { libc::clock_gettime(clock, &mut time) } == 0;
    is_known.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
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

pub(crate) fn raise(signal: i32) {
    // SAFETY: any number may be passed.
    unsafe { libc::raise(signal) };
}

/// Writes one byte, in a way that is safe inside a signal handler.
pub(crate) fn write_from_handler(descriptor: i32, byte: u8) {
    // SAFETY: `write` is async-signal-safe, and the interrupted code keeps its `errno`.
    unsafe {
        let errno = *libc::__errno_location();
        libc::write(descriptor, (&raw const byte).cast(), 1);
        *libc::__errno_location() = errno;
    }
}

pub(crate) fn page_size() -> usize {
    // SAFETY: only reads a setting.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// The system's load over the last 1, 5 and 15 minutes.
pub(crate) fn load_averages() -> Option<[f64; 3]> {
    let mut loads = [0.0; 3];
    // SAFETY: `loads` has room for three.
    (unsafe { libc::getloadavg(loads.as_mut_ptr(), 3) } == 3).then_some(loads)
}

/// Decodes text by the locale that libjava has set, before Java code could.
pub(crate) fn decode(text: &OsStr) -> String {
    unsafe extern "C" {
        fn mbtowc(wide: *mut u32, bytes: *const u8, length: usize) -> i32;
    }
    if text.is_ascii() {
        return text.to_string_lossy().into_owned();
    }
    let (mut rest, mut decoded) = (text.as_encoded_bytes(), String::new());
    while !rest.is_empty() {
        let mut wide = 0;
        // SAFETY: reads at most `rest`, and writes one wide character.
        let length = unsafe { mbtowc(&mut wide, rest.as_ptr(), rest.len()) };
        decoded.push(char::from_u32(wide).filter(|_| length > 0).unwrap_or(char::REPLACEMENT_CHARACTER));
        rest = &rest[length.max(1) as usize..];
    }
    decoded
}

/// Where `System.loadLibrary` looks after `LD_LIBRARY_PATH`, Debian's folders included.
pub(crate) fn library_folders() -> String {
    let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    format!(
        "/usr/java/packages/lib:/usr/{multiarch}/jni:/{multiarch}:/usr/{multiarch}:/usr/lib/jni:\
         /usr/lib64:/lib64:/lib:/usr/lib"
    )
}
