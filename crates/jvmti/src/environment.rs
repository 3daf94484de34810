//! An *environment*: one connection of an agent to the VM, with its own capabilities, callbacks,
//! breakpoints and tags.
//!
//! Invariant: an environment is never freed, since one of its callbacks may still be running when
//! the agent disposes of it. None of its locks is held while C or Java code runs.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Once, OnceLock};

use parking_lot::{Mutex, RwLock};
use runtime::{HOOKS, vm};
use rustc_hash::FxHashMap;

use crate::boundary::{Call, Out};
use crate::debugging::Points;
use crate::error::Result;
use crate::events::{self, Subscriptions};
use crate::heap::Tags;
use crate::listener::Reporter;
use crate::threads::{Target, ThreadId};

#[repr(C)]
#[derive(Default)]
pub(crate) struct Environment {
    /// The address of the function table. First, so that a pointer to this is a `jvmtiEnv *`.
    functions: usize,
    is_disposed: AtomicBool,
    pub capabilities: AtomicU64,
    pub subscriptions: RwLock<Subscriptions>,
    /// Whether it could retransform when it first asked to see class files.
    pub is_retransformer: OnceLock<bool>,
    pub points: RwLock<Points>,
    pub tags: Mutex<Tags>,
    pub native_prefixes: Mutex<Vec<String>>,
    storage: AtomicUsize,
    thread_storage: Mutex<FxHashMap<ThreadId, usize>>,
    /// Environments form a list, oldest first, that can be walked without a lock.
    next: OnceLock<&'static Environment>,
}

static FIRST: OnceLock<&'static Environment> = OnceLock::new();

/// The environments in use, oldest first, which is the order in which they get events.
pub(crate) fn all() -> impl Iterator<Item = &'static Environment> {
    std::iter::successors(FIRST.get().copied(), |it| it.next.get().copied())
        .filter(|environment| environment.is_valid())
}

/// The high bits of a version that mean JVMTI, and not JNI.
const INTERFACE: i32 = 0x3000_0000;

/// The version that we implement, which is numbered as the JDK is.
pub(crate) fn version() -> i32 {
    INTERFACE | i32::from(vm().options.java_version) << 16
}

/// For `GetEnv`: a new environment, if `wanted` is a version of JVMTI that we have.
pub(crate) fn create(wanted: i32) -> Option<&'static Environment> {
    static LISTEN: Once = Once::new();

    let (major, minor) = (wanted >> 16 & 0xfff, wanted >> 8 & 0xff);
    let is_known = matches!((major, minor), (1, 0..=2) | (9 | 11.., 0));
    if wanted & 0x7000_0000 != INTERFACE || !is_known || wanted & !0xff > version() {
        return None;
    }
    LISTEN.call_once(|| {
        HOOKS.listeners.add(&Reporter);
        _ = HOOKS.transformer.set(crate::classes::transform_at_load);
    });
    let environment: &'static Environment = Box::leak(Box::new(Environment {
        functions: crate::table::address(),
        ..Environment::default()
    }));
    let mut last = &FIRST;
    while last.set(environment).is_err() {
        last = &last.wait().next;
    }
    Some(environment)
}

impl Environment {
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    pub fn is_valid(&self) -> bool {
        !self.is_disposed.load(SeqCst)
    }

    pub fn has(&self, capabilities: u64) -> bool {
        self.capabilities.load(SeqCst) & capabilities == capabilities
    }

    /// Drops what the environment keeps for a thread that has ended.
    pub fn forget(&self, thread: ThreadId) {
        self.thread_storage.lock().remove(&thread);
        self.points.write().frame_pops.remove(&thread);
        let had_events = self.subscriptions.write().forget(thread);
        if had_events {
            events::recount();
        }
    }
}

pub(crate) fn dispose(environment: &Environment) -> Result {
    environment.is_disposed.store(true, SeqCst);
    *environment.points.write() = Points::default();
    *environment.tags.lock() = Tags::default();
    environment.thread_storage.lock().clear();
    events::recount();
    crate::debugging::observe_less_soon();
    Ok(())
}

pub(crate) fn get_storage(environment: &Environment, data: Out<usize>) -> Result {
    data.set(environment.storage.load(SeqCst))
}

pub(crate) fn set_storage(environment: &Environment, data: usize) -> Result {
    environment.storage.store(data, SeqCst);
    Ok(())
}

pub(crate) fn get_thread_storage(cx: &mut Call, thread: Target, data: Out<usize>) -> Result {
    thread.check_alive(cx)?;
    let storage = cx.environment.thread_storage.lock();
    data.set(storage.get(&thread.id).copied().unwrap_or(0))
}

pub(crate) fn set_thread_storage(cx: &mut Call, thread: Target, data: usize) -> Result {
    thread.check_alive(cx)?;
    let mut storage = cx.environment.thread_storage.lock();
    if data == 0 {
        storage.remove(&thread.id);
    } else {
        storage.insert(thread.id, data);
    }
    Ok(())
}
