//! The process and its threads.

use std::ffi::{CString, OsStr};
use std::fs::File;
use std::mem::MaybeUninit;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

/// Names the calling thread for `top` and debuggers.
pub fn name_thread(name: &str) {
    if let Ok(name) = CString::new(name) {
        // SAFETY: the name is a C string, which the kernel cuts to length.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
}

/// The kernel's number for the calling thread.
pub fn thread_id() -> i32 {
    // SAFETY: `gettid` has no preconditions.
    unsafe { libc::gettid() }
}

/// The processor time that a thread of this process has used.
pub fn thread_cpu_time(os_id: i32, user_only: bool) -> Option<Duration> {
    // The kernel's encoding, which unlike `pthread_getcpuclockid` is safe once the thread has ended.
    let clock = !os_id << 3 | if user_only { 5 } else { 6 };
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is writable.
    let is_known = os_id != 0 && unsafe { libc::clock_gettime(clock, &mut time) } == 0;
    is_known.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

/// The bytes left on the calling thread's native stack.
pub fn stack_room() -> usize {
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
pub fn main_stack_room() -> usize {
    let mut limit = libc::rlimit {
        rlim_cur: 8 << 20,
        rlim_max: 0,
    };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) };
    limit.rlim_cur.min(64 << 20) as usize / 4 * 3
}

/// Raises the soft limit on open files to the hard one. Shells keep it low for the sake of `select`.
pub fn raise_open_file_limit() {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: `limit` is writable.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_max;
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}

/// Has `function` called when the process exits, whether the VM, a library or a host makes it do so.
pub fn at_exit(function: extern "C" fn()) {
    // SAFETY: the VM's code is never unloaded.
    unsafe { libc::atexit(function) };
}

/// Whether this process has children, and none of them is waiting to be reaped.
pub fn has_running_child() -> bool {
    let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: all zeros are a valid `siginfo_t`, whose process stays 0 if no child has ended.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        libc::waitid(libc::P_ALL, 0, &mut info, options) == 0 && info.si_pid() == 0
    }
}

/// The system's load over the last 1, 5 and 15 minutes.
pub fn load_averages() -> Option<[f64; 3]> {
    let mut loads = [0.0; 3];
    // SAFETY: `loads` has room for three.
    (unsafe { libc::getloadavg(loads.as_mut_ptr(), 3) } == 3).then_some(loads)
}

/// Decodes text by the locale that libjava has set, before Java code could.
pub fn decode(text: &OsStr) -> String {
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
        decoded.push(match char::from_u32(wide) {
            Some(character) if length > 0 => character,
            _ => char::REPLACEMENT_CHARACTER,
        });
        rest = &rest[length.max(1) as usize..];
    }
    decoded
}

/// Creates a file that does not exist yet, and that only its owner can read.
pub fn create_private_file(path: &Path) -> std::io::Result<File> {
    File::options()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)
}

/// Ends the process without running anything else in it.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(code) }
}
