//! Class initialisation, in the steps of JVMS 5.5.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8};

use classfile::Access;
use parking_lot::Mutex;

use crate::{Class, Handle, Peer, Thread, Thrown, Throws, class, exception, method};

/// Bytes of stack without which a class of the JDK does not start to initialise. An overflow inside
/// would leave it unusable for good, where HotSpot has often initialised it before `main`.
const HEADROOM: usize = 8 << 10;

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
    /// Whether the class needs no verification.
    pub trusted: bool,
    has_finalizer: AtomicBool,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The peer id of the thread that is initialising the class.
    initializer: u64,
    waiters: Vec<Arc<Peer>>,
    /// What went wrong, in an erroneous class.
    failure: Option<Box<str>>,
}

impl Initialization {
    pub(crate) fn complete() -> Initialization {
        Initialization {
            state: AtomicU8::new(ClassState::Initialized as u8),
            ..Initialization::default()
        }
    }

    pub(crate) fn mark_linked(&self) {
        _ = self.state.compare_exchange(
            ClassState::Loaded as u8,
            ClassState::Linked as u8,
            Release,
            Relaxed,
        );
    }

    fn finish(&self, state: ClassState, failure: Option<Box<str>>) {
        let mut progress = self.progress.lock();
        progress.failure = failure;
        self.state.store(state as u8, Release);
        std::mem::take(&mut progress.waiters)
            .iter()
            .for_each(|waiter| waiter.wake());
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

    fn declares_default_method(&self) -> bool {
        self.file().methods().any(|method| {
            !method.access.intersects(Access::ABSTRACT | Access::STATIC)
                && self.pool().utf8(method.name) != "<clinit>"
        })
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
        let initialization = &self.initialization;
        loop {
            let mut progress = initialization.progress.lock();
            match self.state() {
                ClassState::Initialized => return Ok(()),
                ClassState::BeingInitialized if progress.initializer == cx.peer.id => {
                    return Ok(());
                }
                ClassState::BeingInitialized => progress.waiters.push(cx.peer.clone()),
                ClassState::Erroneous => {
                    let failure = progress.failure.clone();
                    drop(progress);
                    return Err(self.throw_erroneous(cx, failure.as_deref()));
                }
                ClassState::Loaded | ClassState::Linked => {
                    progress.initializer = cx.peer.id;
                    initialization
                        .state
                        .store(ClassState::BeingInitialized as u8, Release);
                    break;
                }
            }
            drop(progress);
            cx.block_until(None, |_| self.state() != ClassState::BeingInitialized);
        }
        log::trace!("initialising {self}");
        crate::notify(|listener| listener.class_initializing(cx, self));
        cx.initializing += 1;
        let outcome = self.run_initializers(cx);
        cx.initializing -= 1;
        crate::notify(|listener| listener.class_initialized(cx, self));
        let Err(thrown) = outcome else {
            initialization.finish(ClassState::Initialized, None);
            return Ok(());
        };
        let throwable = cx.catch(thrown);
        let failure = format!(
            "Exception {} [in thread \"{}\"]",
            cx.describe(throwable),
            cx.name()
        );
        initialization.finish(ClassState::Erroneous, Some(failure.into()));
        Err(cx.throw_made(|cx| Class::as_error(cx, throwable)))
    }

    fn run_initializers(&'static self, cx: &mut Thread) -> Throws<()> {
        // A lone `return` is not worth finalising.
        let finalize = self.ancestry().find_map(|class| {
            class
                .declared_method("finalize", "()V")
                .filter(|method| method.is_virtual())
        });
        let has_finalizer = crate::vm().options.finalization
            && finalize
                .is_some_and(|method| method.code().is_none_or(|code| code.bytecode.len() > 1));
        self.initialization
            .has_finalizer
            .store(has_finalizer, Relaxed);

        self.set_constant_fields(cx)?;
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
        if let Some(initializer) = self.declared_method("<clinit>", "()V") {
            cx.invoke(initializer, &[])?;
        }
        Ok(())
    }

    fn as_error(cx: &mut Thread, throwable: Handle) -> Throws<Handle> {
        if class!("java/lang/Error").includes(cx.class_of(throwable)) {
            return Ok(throwable);
        }
        method!(exception::INITIALIZER, "<init>", "(Ljava/lang/Throwable;)V")
            .construct(cx, &[throwable.into()])
    }

    fn throw_erroneous(&self, cx: &mut Thread, failure: Option<&str>) -> Thrown {
        let thrown = cx.throw_with(exception::INITIALIZER, failure, None);
        let cause = cx.catch(thrown);
        cx.throw_with(
            exception::NO_CLASS_DEF,
            Some(&format!("Could not initialize class {self}")),
            Some(cause),
        )
    }
}
