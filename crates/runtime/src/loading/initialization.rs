//! Class initialisation (JVMS 5.5): running a class's static initialiser, once, before its first use.
//!
//! ```text
//! Loaded -> Linked -> BeingInitialized -> Initialized
//!                                     \-> Erroneous
//! ```
//!
//! `<clinit>` is ordinary Java code, so it may need its own class, or be raced by another thread.
//! The first thread to arrive claims the class. If that thread comes back to the class, it goes on
//! as though initialisation were complete. Any other thread waits. The numbered steps below are the
//! specification's.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8};

use classfile::Access;
use parking_lot::Mutex;

use crate::{Class, Handle, Root, Thread, Thrown, Throws, WaitList, class, exception, method, vm};

/// Bytes of stack without which a class of the JDK does not start to initialise, so that it is
/// seldom [interrupted](Class::deserves_another_try).
const HEADROOM: usize = 8 << 10;

const THROWABLE: &str = "java/lang/Throwable";

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ClassState {
    Loaded,
    Linked,
    BeingInitialized,
    Initialized,
    Erroneous,
}

#[derive(Default)]
pub(crate) struct Initialization {
    state: AtomicU8,
    pub(crate) has_finalizer: AtomicBool,
    /// The specification's initialisation lock. The state leaves `Linked` only while it is held.
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The peer id of the thread that is initialising the class.
    initializer: u64,
    /// Set in an erroneous class.
    failure: Option<Box<Failure>>,
}

/// What a failed initialiser threw. The throwable itself would keep other classes loaded.
#[derive(Clone)]
struct Failure {
    message: String,
    /// A `StackTraceElement[]`, if there was room to make one.
    stack_trace: Option<&'static Root>,
}

/// Threads seldom wait for a class, so all classes share one list.
static WAITERS: WaitList = WaitList::new();

impl Initialization {
    /// For a class that has nothing to initialise.
    pub(crate) fn complete() -> Initialization {
        Initialization {
            state: AtomicU8::new(ClassState::Initialized as u8),
            ..Initialization::default()
        }
    }

    /// Returns false if another thread has done so first.
    pub(crate) fn mark_linked(&self) -> bool {
        let (loaded, linked) = (ClassState::Loaded as u8, ClassState::Linked as u8);
        let marked = self
            .state
            .compare_exchange(loaded, linked, Release, Relaxed);
        marked.is_ok()
    }

    fn finish(&self, state: ClassState, failure: Option<Failure>) {
        let mut progress = self.progress.lock();
        progress.failure = failure.map(Box::new);
        self.state.store(state as u8, Release);
        drop(progress);
        WAITERS.wake_all();
    }
}

impl Class {
    #[inline]
    pub fn state(&self) -> ClassState {
        use ClassState::*;
        [Loaded, Linked, BeingInitialized, Initialized, Erroneous]
            [self.initialization.state.load(Acquire) as usize]
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.initialization.state.load(Acquire) == ClassState::Initialized as u8
    }

    /// Whether instances need finalising. Known once initialisation has begun.
    #[inline]
    pub fn has_finalizer(&self) -> bool {
        self.initialization.has_finalizer.load(Relaxed)
    }

    /// Returns once the class is initialised, or is being initialised by this very thread.
    #[inline]
    pub fn initialize(&'static self, cx: &mut Thread) -> Throws<()> {
        if self.is_initialized() {
            Ok(())
        } else {
            cx.scope(|cx| self.initialize_slowly(cx))
        }
    }

    fn initialize_slowly(&'static self, cx: &mut Thread) -> Throws<()> {
        let _keep_loaded = self.mirror(cx);
        self.link(cx)?;
        cx.check_native_stack()?;
        let is_outermost = cx.initializing == 0 && self.state() == ClassState::Linked;
        if is_outermost && self.loader.is_boot() {
            cx.check_headroom(HEADROOM)?;
        }
        if !self.claim(cx)? {
            return Ok(());
        }

        log::trace!("initialising {self}");
        crate::notify(|listener| listener.class_initializing(cx, self));
        cx.initializing += 1;
        let outcome = self.run_initializers(cx);
        cx.initializing -= 1;
        let Err(thrown) = outcome else {
            // Step 10.
            self.finish(cx, ClassState::Initialized, None);
            return Ok(());
        };

        // Steps 11 and 12.
        let throwable = cx.catch(thrown);
        if self.deserves_another_try(cx, throwable) {
            self.finish(cx, ClassState::Linked, None);
        } else {
            let failure = self.describe_failure(cx, throwable);
            self.finish(cx, ClassState::Erroneous, Some(failure));
        }
        if class!("java/lang/Error").includes(cx.class_of(throwable)) {
            return Err(cx.throw_object(throwable));
        }
        let wrapper = method!(exception::INITIALIZER, "<init>", "(Ljava/lang/Throwable;)V");
        Err(cx.throw_made(|cx| wrapper.construct(cx, &[throwable.into()])))
    }

    /// Steps 1 to 6. Returns whether it falls to this thread to initialise the class.
    fn claim(&self, cx: &mut Thread) -> Throws<bool> {
        loop {
            let mut progress = self.initialization.progress.lock();
            match self.state() {
                ClassState::BeingInitialized if progress.initializer != cx.peer.id => {
                    drop(progress);
                    let is_over = |_: &Thread| self.state() != ClassState::BeingInitialized;
                    WAITERS.block_until(cx, None, is_over);
                }
                ClassState::BeingInitialized | ClassState::Initialized => return Ok(false),
                ClassState::Erroneous => {
                    let failure = progress.failure.clone().expect("set with the state");
                    drop(progress);
                    return Err(self.throw_erroneous(cx, &failure));
                }
                ClassState::Loaded | ClassState::Linked => {
                    progress.initializer = cx.peer.id;
                    let state = ClassState::BeingInitialized as u8;
                    self.initialization.state.store(state, Release);
                    return Ok(true);
                }
            }
        }
    }

    fn run_initializers(&'static self, cx: &mut Thread) -> Throws<()> {
        let has_finalizer = vm().options.finalization && self.overrides_finalize();
        self.initialization
            .has_finalizer
            .store(has_finalizer, Relaxed);
        vm().engine.expect_instances(cx, self);
        // The end of step 6.
        self.set_constant_fields(cx)?;
        // Step 7.
        if !self.is_interface() {
            if let Some(superclass) = self.superclass {
                superclass.initialize(cx)?;
            }
            for interface in self.all_interfaces() {
                if !interface.is_initialized() && interface.declares_default_method() {
                    interface.initialize(cx)?;
                }
            }
        }
        // Step 9.
        if let Some(initializer) = self.declared_method("<clinit>", "()V") {
            cx.invoke(initializer, &[])?;
        }
        Ok(())
    }

    fn finish(&'static self, cx: &Thread, state: ClassState, failure: Option<Failure>) {
        crate::notify(|listener| listener.class_initialized(cx, self));
        self.initialization.finish(state, failure);
    }

    /// A `finalize` that is a lone `return`, as `Object`'s is, does not count.
    fn overrides_finalize(&'static self) -> bool {
        let finalize = self
            .ancestry()
            .filter_map(|class| class.declared_method("finalize", "()V"))
            .find(|method| method.is_virtual());
        finalize.is_some_and(|method| method.code().is_none_or(|code| code.bytecode.len() > 1))
    }

    fn declares_default_method(&self) -> bool {
        let mut methods = self.file().methods();
        methods.any(|method| !method.access.intersects(Access::ABSTRACT | Access::STATIC))
    }

    /// Whether this is a class of the JDK whose initialiser ran out of heap or stack.
    ///
    /// When the JDK's classes are initialised is up to the VM. HotSpot does hundreds before `main`,
    /// and this VM does each when it is first needed, perhaps in a handler for `OutOfMemoryError`.
    /// That must not cost the program the class, so it is left as if it had never been tried.
    fn deserves_another_try(&self, cx: &Thread, throwable: Handle) -> bool {
        // The JDK often wraps what it catches, but never deeply. The limit also ends a cycle of causes.
        const MOST_CAUSES: usize = 4;
        let causes = std::iter::successors(Some(throwable), |throwable| cx.cause_of(*throwable));
        let is_exhaustion = |throwable| {
            let class = cx.class_of(throwable);
            class!(exception::OUT_OF_MEMORY).includes(class)
                || class!(exception::STACK_OVERFLOW).includes(class)
        };
        self.loader.is_boot()
            && self.module.name.is_some()
            && causes.take(MOST_CAUSES).any(is_exhaustion)
    }

    fn describe_failure(&self, cx: &mut Thread, throwable: Handle) -> Failure {
        let (description, thread) = (cx.describe(throwable), cx.name());
        let get_trace = method!(
            THROWABLE,
            "getStackTrace",
            "()[Ljava/lang/StackTraceElement;"
        );
        let trace = cx.as_internal_call(|cx| get_trace.call(cx, &[throwable.into()]));
        let trace = trace.ok().and_then(|trace| trace.reference());
        cx.clear_exception();
        Failure {
            message: format!("Exception {description} [in thread \"{thread}\"]"),
            stack_trace: trace.map(|trace| self.arena.root(Some(cx.get(trace)))),
        }
    }

    /// Step 5. The error's cause leads back to where the initialiser failed.
    fn throw_erroneous(&self, cx: &mut Thread, failure: &Failure) -> Thrown {
        cx.throw_made(|cx| {
            let class = class!(exception::INITIALIZER).get(cx)?;
            let cause = cx.new_throwable(class, Some(&failure.message), None)?;
            if let Some(trace) = failure.stack_trace {
                let arguments = [cause.into(), cx.handle_of(trace).into()];
                method!(
                    THROWABLE,
                    "setStackTrace",
                    "([Ljava/lang/StackTraceElement;)V"
                )
                .call(cx, &arguments)?;
            }
            let class = class!(exception::NO_CLASS_DEF).get(cx)?;
            let message = format!("Could not initialize class {self}");
            cx.new_throwable(class, Some(&message), Some(cause))
        })
    }
}
