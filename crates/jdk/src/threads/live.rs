//! The list of live platform threads, and the wait for the last that is no daemon.
//!
//! Invariant: while a `java.lang.Thread` is alive, its `eetop` holds the id of its [`Peer`].

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;
use runtime::{Handle, KnownField, Object, Peer, Thread, ThreadStatus, Throws, class};

use super::{THREAD, id_of, is_agent_thread, is_daemon};

static PEER_ID: KnownField<i64> = KnownField::new(THREAD, "eetop");

struct Live {
    /// Each live thread by its peer's id, and whether it is a daemon.
    threads: BTreeMap<u64, (Arc<Peer>, bool)>,
    /// The same threads by `Thread.threadId`.
    by_java_id: BTreeMap<i64, Arc<Peer>>,
    awaiting_last: Option<Arc<Peer>>,
    census: Census,
}

/// What `ThreadMXBean` counts.
#[derive(Clone, Copy)]
pub(crate) struct Census {
    pub live: usize,
    pub daemons: usize,
    pub started: usize,
    pub peak: usize,
    pub allocated_by_ended: u64,
}

static LIVE: RwLock<Live> = RwLock::new(Live {
    threads: BTreeMap::new(),
    by_java_id: BTreeMap::new(),
    awaiting_last: None,
    census: Census {
        live: 0,
        daemons: 0,
        started: 0,
        peak: 0,
        allocated_by_ended: 0,
    },
});

pub(super) fn enlist(cx: &Thread, thread: Object<'_>, peer: &Arc<Peer>) {
    let is_daemon = is_daemon(thread);
    let Live {
        threads,
        by_java_id,
        census,
        ..
    } = &mut *LIVE.write();
    by_java_id.insert(id_of(thread), peer.clone());
    threads.insert(peer.id, (peer.clone(), is_daemon));
    census.live += 1;
    census.daemons += usize::from(is_daemon);
    census.started += 1;
    census.peak = census.peak.max(census.live);
    thread.set(&PEER_ID, peer.id as i64);
    peer.set_status(cx, ThreadStatus::Runnable);
}

/// Takes the calling thread off the list, if it is there.
pub(super) fn delist(cx: &Thread) {
    let Live {
        threads,
        by_java_id,
        census,
        awaiting_last,
    } = &mut *LIVE.write();
    if let Some(thread) = cx.object_in(&cx.peer().object) {
        thread.set(&PEER_ID, 0);
        by_java_id.remove(&id_of(thread));
    }
    cx.set_platform_thread(None);
    let Some((_, is_daemon)) = threads.remove(&cx.peer().id) else {
        return;
    };
    census.live -= 1;
    census.daemons -= usize::from(is_daemon);
    census.allocated_by_ended += cx.tlab_usage().allocated;
    if !is_daemon && let Some(waiter) = awaiting_last {
        waiter.wake();
    }
}

/// The peer of a live platform thread.
pub fn peer_of(thread: Object<'_>) -> Option<Arc<Peer>> {
    LIVE.read()
        .threads
        .get(&(thread.get(&PEER_ID) as u64))
        .map(|(peer, _)| peer.clone())
}

/// The peer of the live platform thread that has this `Thread.threadId`.
pub(crate) fn peer_with_id(id: i64) -> Option<Arc<Peer>> {
    LIVE.read().by_java_id.get(&id).cloned()
}

/// Oldest first.
pub fn peers() -> Vec<Arc<Peer>> {
    LIVE.read()
        .threads
        .values()
        .map(|(peer, _)| peer.clone())
        .collect()
}

/// The live threads as a `Thread[]`.
pub(crate) fn objects(cx: &mut Thread) -> Throws<Handle> {
    let class = class!(THREAD).get(cx)?;
    let threads: Vec<_> = peers()
        .iter()
        .filter_map(|peer| cx.handle_of(&peer.object))
        .filter(|thread| !is_agent_thread(cx.get(*thread)))
        .map(Some)
        .collect();
    cx.new_reference_array_of(class, &threads)
}

pub(crate) fn census() -> Census {
    LIVE.read().census
}

pub(crate) fn reset_peak() {
    let census = &mut LIVE.write().census;
    census.peak = census.live;
}

/// Whether any thread but the caller keeps the VM from exiting.
pub(crate) fn others_remain(cx: &Thread) -> bool {
    let Live {
        threads, census, ..
    } = &*LIVE.read();
    let is_counted = threads
        .get(&cx.peer().id)
        .is_some_and(|(_, is_daemon)| !is_daemon);
    census.live - census.daemons > usize::from(is_counted)
}

pub(crate) fn await_others(cx: &mut Thread) {
    LIVE.write().awaiting_last = Some(cx.peer().clone());
    cx.block_until(None, |cx| !others_remain(cx));
}
