//! JDK 17's `Thread.stop`, `suspend` and `resume`: orders that a thread obeys when it next polls.
//!
//! Invariant: orders change only while the world is stopped, so a thread that was running stands in
//! a poll, or will reach one before its next call or loop.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use crate::{Handle, Peer, Root, Thread, Throws};

pub(crate) struct Orders {
    /// What to throw; a root.
    pub stop: Root,
    is_suspended: AtomicBool,
}

impl Orders {
    pub(crate) fn none() -> Orders {
        Orders {
            stop: Root::null(),
            is_suspended: AtomicBool::new(false),
        }
    }
}

impl Thread {
    /// Makes `target` throw `throwable`, also from a sleep or a wait.
    pub fn order_stop(&mut self, target: &Peer, throwable: Handle) {
        self.order(target, |cx, orders| {
            orders.stop.set(Some(cx.get(throwable)))
        });
    }

    pub fn order_suspension(&mut self, target: &Peer, is_suspended: bool) {
        self.order(target, |_, orders| {
            orders.is_suspended.store(is_suspended, SeqCst)
        });
    }

    fn order(&mut self, target: &Peer, change: impl FnOnce(&Thread, &Orders)) {
        self.stop_the_world(|cx, world| {
            if let Some(thread) = world.threads().find(|thread| thread.peer.id == target.id) {
                change(cx, &thread.orders);
                thread.stack.limit.store(0, SeqCst);
            }
        });
        target.wake();
    }

    pub(crate) fn must_stop(&self) -> bool {
        !self.orders.stop.get().is_null()
    }

    pub fn obey_orders(&mut self) -> Throws<()> {
        self.block_until(None, |cx| !cx.orders.is_suspended.load(SeqCst));
        let Some(throwable) = self.handle_of(&self.orders.stop) else {
            return Ok(());
        };
        self.orders.stop.set(None);
        Err(self.throw_object(throwable))
    }
}
