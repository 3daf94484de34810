//! A thread, as the VM sees it.
//!
//! The heap and the method area are shared. What a thread has to itself (JVMS 2.5.1, 2.5.2) is in
//! [`Thread`]: its stack of frames and its place in the code, and with them its allocation buffer
//! (TLAB), its handles, the monitors that it holds and the exception that it is throwing. What other
//! threads may read at any time is in its [`Peer`]. The `java.lang.Thread` is an ordinary object in
//! the heap, which the peer holds.

use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomPinned;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU8, AtomicU64, fence};
use std::sync::{Arc, OnceLock};

use heap::{ReferenceCell, Tlab};

use super::monitor::LockRecord;
use super::orders::Orders;
use crate::objects::handle::HandleStack;
use crate::{Contention, HOOKS, Handle, Object, Root, Throws, VmStack, field, vm};

/// The state of an attached OS thread. Other threads see it only while the world is stopped.
#[repr(C)]
pub struct Thread {
    /// First, so that a pointer to the thread is a `JNIEnv *`.
    pub jni_functions: *const c_void,
    pub(crate) stack: VmStack,
    pub(crate) tlab: Tlab,

    pub(crate) locks: Vec<LockRecord>,
    /// `Thread.currentThread()`: a virtual thread while one is mounted, otherwise the peer's object.
    pub current: Root,
    /// A copy of the peer's object, where machine code can find it.
    pub carrier: Root,
    pub scoped_value_cache: Root,
    /// The monitor that the thread is entering or waiting on.
    pub blocked_on: Root,
    /// How many times `Continuation.pin` has forbidden the running continuation to yield.
    pub pins: Cell<u32>,
    /// Above 0 while Java code runs for the VM's sake, such as a class loader's, and not the program's.
    pub internal_calls: Cell<u32>,
    pub(crate) peer: Arc<Peer>,
    pub(crate) exception: Root,
    pub(crate) orders: Orders,
    pub(crate) handles: HandleStack,
    /// Whether this thread is inside a security manager's check of a class.
    pub(crate) is_asking_security_manager: bool,
    /// How many class initialisers this thread is inside.
    pub(crate) initializing: u32,
    /// How many critical sections this thread is inside.
    pub(crate) critical_sections: u32,
    /// Whether this thread is making an `OutOfMemoryError`.
    pub(crate) is_out_of_memory: bool,
    native_limit: usize,
    random: Cell<u32>,
    /// Other threads write `stack.limit`, and the collector the roots, so `&mut Thread` is not unique.
    _shared: PhantomPinned,
}

/// What other threads may know of a thread, and how they wake it.
pub struct Peer {
    /// Counts attached threads from 1.
    pub id: u64,
    /// The platform thread's `java.lang.Thread`; null once it has detached.
    pub object: Root,
    /// The kernel's number for the thread, once the library has noted it; else 0.
    pub os_id: AtomicI32,
    /// Whether the thread has called C code, and has yet to return from that.
    pub is_in_c: AtomicBool,
    pub contention: Contention,
    pub(crate) os_thread: OnceLock<std::thread::Thread>,
    /// Null once the thread has detached.
    pub(crate) thread: AtomicPtr<Thread>,
    /// Whether the thread may be touching the heap.
    pub(crate) running: AtomicBool,
    /// Whether another thread has [stopped](Thread::stop_thread) this one alone.
    pub(crate) is_stopped: AtomicBool,
    /// Whether `LockSupport.unpark` has been called since the last `park`.
    /// See [`Peer::hold`].
    pub(crate) is_held: AtomicBool,
    pub(crate) permit: AtomicBool,
    pub(crate) status: AtomicU8,
}

/// Native stack kept free below Java calls, for natives and for throwing `StackOverflowError`.
const NATIVE_RESERVE: usize = 192 << 10;

thread_local!(static IS_ATTACHED: Cell<bool> = const { Cell::new(false) });

/// A thread that the VM knows, and can already unpark, but that has no OS thread yet. The VM
/// has its address, so one that is never started is never freed.
pub struct Unstarted(ManuallyDrop<Box<Thread>>);

// SAFETY: a thread that has never run holds nothing that is tied to an OS thread.
unsafe impl Send for Unstarted {}

impl Unstarted {
    /// The caller, if it is attached, must be in a safe region.
    pub fn new(stack: VmStack) -> Unstarted {
        Unstarted(ManuallyDrop::new(Thread::new(stack)))
    }

    pub fn peer(&self) -> &Arc<Peer> {
        &self.0.peer
    }

    /// Gives the thread its `java.lang.Thread`.
    pub fn set_platform_thread(&self, thread: Object<'_>) {
        self.0.set_platform_thread(Some(thread));
    }

    /// Runs `body` as the thread, on the calling OS thread, and then detaches it.
    pub fn run<R>(self, native_room: usize, body: impl FnOnce(&mut Thread) -> R) -> R {
        // SAFETY: the box is detached below, or leaked by a panic. `body` has no other thread to swap it with.
        let mut thread = ManuallyDrop::new(unsafe { self.start(native_room) });
        let result = body(&mut thread);
        ManuallyDrop::into_inner(thread).detach();
        result
    }

    /// Runs the thread on the calling OS thread, which has `native_room` bytes of its own stack left.
    ///
    /// # Safety
    /// As for [`Thread::attach`].
    pub unsafe fn start(self, native_room: usize) -> Box<Thread> {
        assert!(
            !IS_ATTACHED.replace(true),
            "this thread is attached already"
        );
        let mut thread = ManuallyDrop::into_inner(self.0);
        thread.native_limit = native_stack_pointer().saturating_sub(native_room)
            + NATIVE_RESERVE.min(native_room / 2);
        thread.stack.native_frames.floor = thread.native_limit.midpoint(native_stack_pointer());
        thread.peer.os_thread.get_or_init(std::thread::current);
        // Pairs with the fence in `Peer::wake`: either the waker sees this OS thread, or this thread
        // sees the condition that the waker has made true.
        fence(SeqCst);
        // SAFETY: a new thread is in a safe region.
        unsafe { thread.leave_safe_region() };
        thread
    }
}

impl Thread {
    /// Attaches the calling OS thread, which has `native_room` bytes of its own stack left.
    ///
    /// # Safety
    /// The VM keeps the thread's address, so it stays in its box until [`Thread::detach`], and is
    /// not dropped otherwise.
    pub unsafe fn attach(stack: VmStack, native_room: usize) -> Box<Thread> {
        // SAFETY: the caller's promise.
        unsafe { Unstarted::new(stack).start(native_room) }
    }

    /// Runs `body` with the calling OS thread attached.
    pub fn while_attached<R>(
        stack: VmStack,
        native_room: usize,
        body: impl FnOnce(&mut Thread) -> R,
    ) -> R {
        Unstarted::new(stack).run(native_room, body)
    }

    #[inline]
    pub fn peer(&self) -> &Arc<Peer> {
        &self.peer
    }

    #[inline(always)]
    pub fn stack(&self) -> &VmStack {
        &self.stack
    }

    /// Records the innermost frame and its current instruction, before the engine runs Rust code.
    ///
    /// # Safety
    /// Only the engine calls this, with values that it can walk the stack from.
    #[inline(always)]
    pub unsafe fn set_top_frame(&mut self, frame: usize, instruction: usize) {
        (self.stack.frame, self.stack.instruction) = (frame, instruction);
    }

    /// Sets what `Thread.currentThread()` returns.
    #[inline]
    pub fn set_current_thread(&self, thread: Object<'_>) {
        self.current.set(Some(thread));
    }

    /// Sets the peer's `java.lang.Thread`, and makes that the current one unless it is `None`.
    pub fn set_platform_thread(&self, thread: Option<Object<'_>>) {
        self.peer.object.set(thread);
        self.carrier.set(thread);
        if let Some(thread) = thread {
            self.set_current_thread(thread);
        }
    }

    #[inline]
    pub fn set_scoped_value_cache(&self, cache: Option<Object<'_>>) {
        self.scoped_value_cache.set(cache);
    }

    fn new(stack: VmStack) -> Box<Thread> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Relaxed);
        let seed = (id as u32).wrapping_mul(0x9e37_79b9);
        let mut thread = Box::new(Thread {
            jni_functions: std::ptr::null(),
            stack,
            tlab: Tlab::default(),
            locks: Vec::with_capacity(16),
            current: Root::null(),
            carrier: Root::null(),
            scoped_value_cache: Root::null(),
            blocked_on: Root::null(),
            pins: Cell::new(0),
            internal_calls: Cell::new(0),
            peer: Arc::new(Peer {
                id,
                object: Root::null(),
                os_id: 0.into(),
                is_in_c: AtomicBool::new(false),
                contention: Contention::default(),
                os_thread: OnceLock::new(),
                thread: AtomicPtr::default(),
                running: AtomicBool::new(false),
                is_stopped: AtomicBool::new(false),
                is_held: AtomicBool::new(false),
                permit: AtomicBool::new(false),
                status: AtomicU8::new(0),
            }),
            exception: Root::null(),
            orders: Orders::none(),
            handles: HandleStack::new(seed),
            is_asking_security_manager: false,
            initializing: 0,
            critical_sections: 0,
            is_out_of_memory: false,
            native_limit: 0,
            random: Cell::new(seed | 1),
            _shared: PhantomPinned,
        });
        let address = &raw mut *thread;
        thread.peer.thread.store(address, SeqCst);
        vm().safepoints.register(thread.peer.clone());
        thread
    }

    /// Releases the thread's monitors and memory.
    pub fn detach(mut self: Box<Thread>) {
        self.release_all_monitors();
        (0..self.critical_sections).for_each(|_| self.leave_critical_section());
        self.set_platform_thread(None);
        if let Some(scheduler) = HOOKS.scheduler.get() {
            scheduler.detaching(&mut self);
        }
        vm().heap.retire(&mut self.tlab);
        // SAFETY: the thread ends here.
        unsafe { self.enter_safe_region() };
        vm().safepoints.unregister(&self.peer);
        IS_ATTACHED.set(false);
    }

    /// Runs `body` as one of the [`internal_calls`](Thread::internal_calls).
    pub fn as_internal_call<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> R {
        self.internal_calls.update(|depth| depth + 1);
        let result = body(self);
        self.internal_calls.update(|depth| depth - 1);
        result
    }

    /// Throws `StackOverflowError` if Rust code has recursed too deeply.
    #[inline]
    pub(crate) fn check_native_stack(&mut self) -> Throws<()> {
        if native_stack_pointer() < self.native_limit {
            Err(self.throw_stack_overflow())
        } else {
            Ok(())
        }
    }

    /// Throws `StackOverflowError` now, unless `bytes` of frames, and the Rust calls among them, would fit.
    pub fn check_headroom(&mut self, bytes: usize) -> Throws<()> {
        let fits =
            self.stack.room() >= bytes && native_stack_pointer() >= self.native_limit + 2 * bytes;
        if fits {
            Ok(())
        } else {
            Err(self.throw_stack_overflow())
        }
    }

    /// `Thread.currentThread()`; `None` only early in boot and while attaching.
    pub fn current_thread(&self) -> Option<Handle> {
        self.handle_of(&self.current)
    }

    /// The name of the current Java thread.
    pub fn name(&self) -> String {
        let name = self
            .object_in(&self.current)
            .and_then(|thread| thread.reference(field!("java/lang/Thread", "name")));
        name.map(|name| name.to_name()).unwrap_or_default()
    }

    /// Xorshift, seeded by the thread's number, so that identity hashes repeat from run to run.
    pub(crate) fn next_random(&self) -> u32 {
        let mut x = self.random.get();
        x ^= x << 13;
        x ^= x >> 17;
        x ^= x << 5;
        self.random.set(x);
        x
    }

    /// # Safety
    /// `visit` changes a reference only to the same object's new address.
    pub(crate) unsafe fn visit_roots(&self, visit: &mut dyn FnMut(&ReferenceCell)) {
        let own = [
            &self.current,
            &self.carrier,
            &self.peer.object,
            &self.scoped_value_cache,
            &self.blocked_on,
            &self.exception,
            &self.orders.stop,
        ];
        own.into_iter()
            .chain(self.locks.iter().map(|record| &record.object))
            .for_each(|root| visit(root.cell()));
        self.handles.visit(visit);
        // SAFETY: the caller's promise.
        unsafe { vm().engine.roots(self, visit) };
    }
}

/// Takes no local variable's address, which would cost a handler its tail call.
#[inline(always)]
pub fn native_stack_pointer() -> usize {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe {
        std::arch::asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags))
    };
    pointer
}
