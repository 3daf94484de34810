//! Who this process is, and who is at the other end of a socket.

use std::ffi::CStr;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

pub(crate) fn user() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::geteuid() }
}

/// A container may run as a user who has no name.
pub(crate) fn user_name() -> Option<String> {
    let (mut text, mut found) = ([0; 4096], std::ptr::null_mut());
    // SAFETY: all zeroes are a valid entry. If one is found, its name lies terminated in `text`.
    unsafe {
        let mut entry: libc::passwd = std::mem::zeroed();
        libc::getpwuid_r(
            user(),
            &mut entry,
            text.as_mut_ptr(),
            text.len(),
            &mut found,
        );
        let name = CStr::from_ptr(found.as_ref()?.pw_name);
        Some(name.to_string_lossy().into())
    }
}

/// The kernel vouches for this.
pub(crate) fn peer_user(stream: &UnixStream) -> Option<u32> {
    let mut peer = libc::ucred {
        pid: 0,
        uid: 0,
        gid: 0,
    };
    let mut size = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: it writes at most `size` bytes.
    let status = unsafe {
        libc::getsockopt(
            stream.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            (&raw mut peer).cast(),
            &mut size,
        )
    };
    (status == 0).then_some(peer.uid)
}
