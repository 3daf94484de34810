//! Takes the turn from a thread that has blocked in C code, such as on a socket, since it may be
//! waiting for another thread. The run then depends on the outside world, as it would anyway.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{io, thread};

use parking_lot::Mutex;

use super::turns::{State, Turns};
use crate::os;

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
        let is_blocked = peer.is_in_c.load(Relaxed) && os::is_blocked(peer.os_id.load(Relaxed));
        let earlier = suspect.take();
        if is_blocked {
            suspect = Some((peer.id, turns.steps));
        }
        if is_blocked && suspect == earlier {
            _ = turns.give_way(peer.id, State::Away);
        }
    };
    thread::Builder::new().spawn(watch).map(drop)
}
