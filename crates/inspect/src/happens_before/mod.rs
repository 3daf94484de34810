//! Works out the happens-before order of JLS 17.4.5 as a program runs, for `races` and `schedule`.
//!
//! Each thread has a vector [`clock`]. A *release* (unlock, volatile write) adds the thread's clock
//! to one in the object's [`shadow`], and an *acquire* (lock, volatile read) adds that one to the
//! thread's. A release is noted before it takes effect and an acquire after, so no order is missed.
//!
//! Two kinds of action are left out. Until the program starts a thread, all that it does happens
//! before all that others will do. And the VM's internal calls, such as to load a class, take locks
//! that would order the program's threads by accident.

pub mod actor;
pub mod clock;
pub mod history;
pub mod lazy_fields;
pub mod policy;
#[expect(unsafe_code)]
pub mod shadow;
pub mod variable;

use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use heap::{Collection, Ref};
use interpreter::PROBES_ARMED;
use runtime::{Class, HOOKS, Listener, Method, Object, Peer, Thread, field};

use crate::program;
use crate::schedule::working_memory;
use actor::Actor;
use shadow::{END, INITIALIZATION, MONITOR, OUTSIDE};

static IS_CONCURRENT: AtomicBool = AtomicBool::new(false);

/// Whether the program has started a thread.
#[inline]
pub fn is_concurrent() -> bool {
    IS_CONCURRENT.load(Relaxed)
}

/// Whether what the thread does now counts.
#[inline]
pub fn counts(cx: &Thread) -> bool {
    is_concurrent() && cx.internal_calls.get() == 0
}

thread_local! {
    /// The thread's depth of internal calls outside each class initialiser that it is in.
    static OUTER_DEPTHS: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

/// Whether the thread is one that the JDK keeps for finalisers, cleaners and the like. The collector
/// orders their work after the program's.
pub fn is_housekeeper(thread: Object<'_>) -> bool {
    let name = thread.class().name;
    name.starts_with("java/lang/ref/") || name == "jdk/internal/misc/InnocuousThread"
}

/// Follows all but the bytecodes, which are left to the probes.
pub struct Events;

impl Events {
    fn arm_once_started(&self, cx: &Thread) {
        if program::has_started() && !PROBES_ARMED.swap(true, Relaxed) {
            if let Some(thread) = cx.object_in(&cx.current) {
                actor::with(|actor| actor.enrol(thread));
            }
            HOOKS.reports_monitors.store(true, Relaxed);
        }
    }
}

impl Listener for Events {
    fn launching(&self, cx: &mut Thread, _: &'static Method) {
        self.arm_once_started(cx);
    }

    fn class_initializing(&self, cx: &Thread, class: &'static Class) {
        self.arm_once_started(cx);
        let is_own = program::is_own(class);
        OUTER_DEPTHS
            .with_borrow_mut(|outer| outer.push(cx.internal_calls.replace(u32::from(!is_own))));
        actor::with(|actor| actor.initializers += u32::from(is_own));
    }

    fn class_initialized(&self, cx: &Thread, class: &'static Class) {
        if program::is_own(class) {
            actor::with(|actor| {
                actor.initializers -= 1;
                if counts(cx)
                    && let Some(mirror) = cx.object_in(class.mirror_root())
                {
                    shadow::of(mirror)
                        .frozen
                        .set(actor.epoch().unwrap_or_default(), None);
                    actor.release(shadow::of(mirror), INITIALIZATION);
                }
            });
        }
        cx.internal_calls.set(
            OUTER_DEPTHS
                .with_borrow_mut(Vec::pop)
                .expect("pushed when it began"),
        );
    }

    fn objects_moved(&self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
        shadow::follow(collection, forward);
    }

    fn thread_starting(&self, cx: &Thread, child: &Peer) {
        let thread = cx
            .object_in(&child.object)
            .expect("a thread that has not ended");
        let is_checked = !is_housekeeper(thread);
        IS_CONCURRENT.fetch_or(is_checked && program::has_started(), Relaxed);
        actor::with(|parent| {
            if parent.has_ended {
                parent.acquire(&OUTSIDE, END);
            }
            let mut child = parent.child();
            if is_checked {
                child.enrol(thread);
            }
            working_memory::note_view(cx, parent, None);
            working_memory::note_view(cx, &mut child, None);
            shadow::of(thread).notes.lock().actor = Some(Box::new(child));
        });
    }

    fn thread_started(&self, cx: &mut Thread) {
        let thread = cx
            .object_in(&cx.peer().object)
            .expect("a thread that has not ended");
        let own = shadow::of(thread)
            .notes
            .lock()
            .actor
            .take()
            .expect("left by its starter");
        actor::with(|actor| *actor = *own);
    }

    /// `join` and `isAlive` read the field that the VM is about to clear.
    fn thread_ending(&self, cx: &mut Thread) {
        let Some(thread) = cx.object_in(&cx.peer().object) else {
            return;
        };
        actor::with(|actor| {
            actor.release(
                shadow::of(thread),
                field!("java/lang/Thread", "eetop", i64).offset(),
            );
            actor.release(&OUTSIDE, END);
            working_memory::note_end(actor);
            actor.retire();
            actor.has_ended = true;
        });
    }

    fn monitor_acquired(&self, cx: &Thread, object: Object<'_>) {
        on_monitor(cx, ("locking", object), |actor| {
            if let Some(shadow) = shadow::find(object) {
                actor.acquire(shadow, MONITOR);
            }
        });
    }

    fn monitor_releasing(&self, cx: &Thread, object: Object<'_>) {
        on_monitor(cx, ("unlocking", object), |actor| {
            actor.release(shadow::of(object), MONITOR)
        });
    }

    fn interrupt_seen(&self, cx: &Thread) {
        let flag = field!("java/lang/Thread", "interrupted", bool).offset();
        if let Some(shadow) = cx.object_in(&cx.current).and_then(shadow::find) {
            actor::with(|actor| {
                actor.acquire(shadow, flag);
                working_memory::note_view(cx, actor, None);
            });
        }
    }
}

fn on_monitor(cx: &Thread, what: (&str, Object<'_>), action: impl FnOnce(&mut Actor)) {
    if counts(cx) {
        actor::with(|actor| {
            actor.lock_labels = None;
            action(actor);
            working_memory::note_view(cx, actor, Some(what));
        });
    }
}
