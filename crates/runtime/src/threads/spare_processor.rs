//! Lets the VM's background threads take turns, so that together they need only one processor.
//!
//! With two processors, the program and two busy helpers would get two thirds of one each. A turn is
//! only a courtesy: it guards no data, and a thread that cannot get one soon goes on without.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use crate::Thread;

/// The holder may itself be waiting, for a disk or for the program.
const PATIENCE: Duration = Duration::from_millis(30);

static SPARE: Mutex<()> = Mutex::new(());
static IS_SCARCE: LazyLock<bool> = LazyLock::new(|| heap::processors() <= 2);

/// A background thread's claim on the spare processor. Dropping it ends the turn.
pub struct SpareProcessor {
    length: Duration,
    turn: Option<(Option<MutexGuard<'static, ()>>, Instant)>,
}

impl SpareProcessor {
    /// `length` is that of this thread's turns, and so decides its share.
    pub fn new(length: Duration) -> SpareProcessor {
        SpareProcessor { length, turn: None }
    }

    /// Call this before each small piece of work. It waits unless it is this thread's turn.
    pub fn await_turn(&mut self, cx: &mut Thread) {
        let is_over = |(_, start): &(_, Instant)| start.elapsed() > self.length;
        if !*IS_SCARCE || !self.turn.as_ref().is_none_or(is_over) {
            return;
        }
        if let Some((Some(guard), _)) = self.turn.take() {
            MutexGuard::unlock_fair(guard);
        }
        let guard = cx.in_safe_region(|| SPARE.try_lock_for(PATIENCE));
        self.turn = Some((guard, Instant::now()));
    }

    /// Call this before a wait.
    pub fn end_turn(&mut self) {
        self.turn = None;
    }
}
