//! Has another processor touch the heap's new pages first.
//!
//! Linux finds and clears a page when it is first written, which takes about as long as filling it with
//! objects. So a space that is growing asks for the next few pages ahead of its top, and a thread gets
//! them ready meanwhile. That changes no contents, so allocation never waits for the thread.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::LazyLock;
use std::thread;

use parking_lot::{Condvar, Mutex};

use crate::machine::machine_processors;
use crate::os::{self, HUGE_PAGE};

/// The addresses of the huge pages that are still to be touched.
static WANTED: Mutex<VecDeque<usize>> = Mutex::new(VecDeque::new());
static HAS_WORK: Condvar = Condvar::new();
/// Held from when a page leaves the queue until it has been touched.
static TOUCHING: Mutex<()> = Mutex::new(());
/// The first request starts the thread, so a small program has none. With one processor it cannot help.
static IS_RUNNING: LazyLock<bool> = LazyLock::new(|| {
    let builder = thread::Builder::new().name("Pretouch".into());
    machine_processors() > 1 && builder.spawn(work).is_ok()
});

/// `addresses` are whole huge pages, and committed.
pub(crate) fn request(addresses: Range<usize>) {
    if !addresses.is_empty() && *IS_RUNNING {
        WANTED.lock().extend(addresses.step_by(HUGE_PAGE));
        HAS_WORK.notify_one();
    }
}

/// For pages that go back to the system. None of them is touched after this returns.
pub(crate) fn cancel(addresses: Range<usize>) {
    if !addresses.is_empty() {
        WANTED.lock().retain(|page| !addresses.contains(page));
        drop(TOUCHING.lock());
    }
}

fn work() {
    loop {
        let mut wanted = WANTED.lock();
        let Some(page) = wanted.pop_front() else {
            HAS_WORK.wait(&mut wanted);
            continue;
        };
        let _touching = TOUCHING.lock();
        drop(wanted);
        os::populate(page..page + HUGE_PAGE);
    }
}
