//! What a log needs from the C library: clocks, and the names of the machine and the thread.

use std::ffi::{CStr, CString};
use std::time::Duration;

#[derive(Clone, Copy)]
pub(crate) enum Zone {
    Local,
    Utc,
}

/// A time since 1970, by a pattern of `strftime`.
pub(crate) fn format_time(time: Duration, zone: Zone, pattern: &str) -> String {
    let pattern = CString::new(pattern).expect("one of this crate's patterns");
    let (seconds, mut text) = (time.as_secs() as libc::time_t, [0u8; 64]);
    // SAFETY: all zeroes are a valid `tm`, and each call writes only to the room that it is given.
    let length = unsafe {
        let mut fields: libc::tm = std::mem::zeroed();
        match zone {
            Zone::Local => libc::localtime_r(&seconds, &mut fields),
            Zone::Utc => libc::gmtime_r(&seconds, &mut fields),
        };
        libc::strftime(
            text.as_mut_ptr().cast(),
            text.len(),
            pattern.as_ptr(),
            &fields,
        )
    };
    String::from_utf8_lossy(&text[..length]).into()
}

pub(crate) fn monotonic_time() -> Duration {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub(crate) fn host_name() -> String {
    let mut name = [0u8; 256];
    // SAFETY: it writes at most that many bytes.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    let name = CStr::from_bytes_until_nul(&name).expect("the last byte is zero");
    name.to_string_lossy().into()
}

pub(crate) fn thread_id() -> i32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::gettid() }
}

/// Asks the kernel whether this process may write to a file or folder, without doing so.
pub(crate) fn may_write(path: &std::path::Path) -> std::io::Result<()> {
    let path = CString::new(path.as_os_str().as_encoded_bytes())?;
    // SAFETY: the path is terminated.
    match unsafe { libc::access(path.as_ptr(), libc::W_OK) } {
        0 => Ok(()),
        _ => Err(std::io::Error::last_os_error()),
    }
}
