//! The hand-over of cleared references from the collector to the class library's handler thread.

use std::sync::Arc;
use std::time::Duration;

use heap::{Cause, ReferenceLayout};
use parking_lot::Mutex;

use crate::{Handle, Peer, Thread, Throws, WaitList, class, field, vm};

/// How long `System.gc` waits for the handler, which may need a lock that the caller holds.
const PATIENCE: Duration = Duration::from_millis(20);

/// The handler thread, while it waits for references.
static IDLE_HANDLER: Mutex<Option<Arc<Peer>>> = Mutex::new(None);
/// The threads that wait for it to become idle.
static COLLECTORS: WaitList = WaitList::new();

fn are_pending() -> bool {
    vm().heap.has_pending_references()
}

/// Called after each collection.
pub(crate) fn wake_handler() {
    if are_pending()
        && let Some(handler) = IDLE_HANDLER.lock().take()
    {
        handler.wake();
    }
}

impl Thread {
    /// For the handler thread: blocks until a collection has left references in the heap's pending list.
    pub fn await_pending_references(&mut self) {
        if !are_pending() {
            *IDLE_HANDLER.lock() = Some(self.peer.clone());
            COLLECTORS.wake_all();
            self.block_until(None, |_| are_pending());
        }
    }

    /// Empties the heap's pending list, and returns its head.
    pub fn take_pending_references(&mut self) -> Option<Handle> {
        self.root(vm().heap.take_pending_references())
    }

    /// `System.gc`. Programs expect what it has cleared to be queued when it returns, as it mostly
    /// is on HotSpot.
    pub fn collect_explicitly(&mut self) {
        self.collect(Cause::Explicit);
        COLLECTORS.block_until(self, Some(PATIENCE), |_| IDLE_HANDLER.lock().is_some());
    }
}

pub(crate) fn describe_to_heap(cx: &mut Thread) -> Throws<()> {
    class!("java/lang/ref/Reference").get(cx)?;
    let layout = ReferenceLayout {
        referent: field!("java/lang/ref/Reference", "referent").offset() as u32,
        discovered: field!("java/lang/ref/Reference", "discovered").offset() as u32,
        next: field!("java/lang/ref/Reference", "next").offset() as u32,
    };
    // SAFETY: these are the fields, and no Java code has run yet.
    unsafe { vm().heap.set_reference_layout(layout) };
    // The handler thread tests each reference against this class, often while the heap is full.
    // To load it then would kill that thread with an `OutOfMemoryError`.
    class!("java/lang/ref/FinalReference").get(cx)?;
    Ok(())
}
