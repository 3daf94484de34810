//! Takes the turn from a thread that has blocked in C code, such as on a socket, since it may be
//! waiting for another thread. The run then depends on the outside world, as it would anyway.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fs, io, thread};

use parking_lot::Mutex;
use runtime::Peer;

use super::turns::{State, Turns};

const INTERVAL: Duration = Duration::from_millis(5);

pub fn spawn(turns: &'static Mutex<Turns>) -> io::Result<()> {
    let mut suspect = None;
    let watch = move || loop {
        thread::sleep(INTERVAL);
        let mut turns = turns.lock();
        let Some(peer) = turns.current_peer() else {
            turns.pass(INTERVAL);
            turns.resume_if_idle();
            continue;
        };
        let earlier = std::mem::replace(&mut suspect, is_blocked(&peer).then_some((peer.id, turns.steps)));
        if suspect.is_some() && suspect == earlier {
            _ = turns.give_way(peer.id, State::Away);
        }
    };
    thread::Builder::new().spawn(watch).map(drop)
}

/// Waiting for a disk, or for whoever reads the program's output, does not count.
fn is_blocked(peer: &Peer) -> bool {
    let read = |name| {
        fs::read_to_string(format!("/proc/self/task/{}/{name}", peer.os_id.load(Relaxed))).unwrap_or_default()
    };
    let is_printing =
        |call: String| [1, 2].iter().any(|fd| call.starts_with(&format!("{} {fd:#x} ", libc::SYS_write)));
    peer.is_in_c.load(Relaxed) && read("status").contains("\nState:\tS") && !is_printing(read("syscall"))
}
