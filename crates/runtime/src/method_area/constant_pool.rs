//! The runtime constant pool: what each symbolic reference of a class has resolved to.
//!
//! Invariant (JVMS 5.4.3): the first outcome recorded for an entry, success or `LinkageError`, is
//! the outcome for every thread from then on.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use classfile::Constant;
use heap::Slot;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::{Class, Field, Frame, Method, Thread, Thrown, Throws, class, field, vm};

/// What an `invokedynamic` or signature-polymorphic call really calls: a static method, passed
/// the call's arguments and then the appendix, if there is one.
#[derive(Clone, Copy)]
pub struct Linkage {
    pub method: &'static Method,
    pub appendix: Option<&'static Slot>,
}

#[derive(Default)]
pub(crate) struct RuntimePool {
    /// By pool index: 0, or the address of the class, field, method or root, or of a failure's root
    /// with [`FAILED`] added.
    entries: OnceLock<Box<[AtomicUsize]>>,
    sites: Mutex<FxHashMap<SiteKey, Result<Linkage, &'static Slot>>>,
}

const FAILED: usize = 1;

/// Each `invokedynamic` is linked by itself; polymorphic calls share by pool index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum SiteKey {
    Instruction { method: u16, pc: u32 },
    Entry(u16),
}

impl SiteKey {
    fn of(site: Frame, index: u16) -> SiteKey {
        match site.method.class().pool().get(index) {
            Constant::InvokeDynamic { .. } => SiteKey::Instruction {
                method: site.method.index,
                pc: site.pc,
            },
            _ => SiteKey::Entry(index),
        }
    }
}

impl Class {
    #[inline]
    fn entry(&self, index: u16) -> &AtomicUsize {
        let entries = self.runtime_pool.entries.get_or_init(|| {
            self.arena.charge(self.pool().len() * size_of::<usize>());
            (0..self.pool().len())
                .map(|_| AtomicUsize::new(0))
                .collect()
        });
        &entries[index as usize]
    }

    /// `T` is what the entry's kind resolves to, as the callers in this crate make sure.
    #[inline]
    fn outcome<T>(&self, index: u16) -> Option<Result<&'static T, &'static Slot>> {
        // SAFETY: `resolve_entry` stored the address of a `T` or of a root, and the arena keeps either.
        unsafe {
            match self.entry(index).load(Acquire) {
                0 => None,
                word if word & FAILED != 0 => Some(Err(&*((word - FAILED) as *const Slot))),
                word => Some(Ok(&*(word as *const T))),
            }
        }
    }

    #[inline]
    fn resolved<T>(&self, index: u16, is_kind: bool) -> Option<&'static T> {
        is_kind.then(|| self.outcome(index)?.ok())?
    }

    pub fn resolved_class(&self, index: u16) -> Option<&'static Class> {
        self.resolved(index, matches!(self.pool().get(index), Constant::Class(_)))
    }

    pub fn resolved_field(&self, index: u16) -> Option<&'static Field> {
        self.resolved(
            index,
            matches!(self.pool().get(index), Constant::Fieldref(..)),
        )
    }

    pub fn resolved_method(&self, index: u16) -> Option<&'static Method> {
        self.resolved(
            index,
            matches!(
                self.pool().get(index),
                Constant::Methodref(..) | Constant::InterfaceMethodref(..)
            ),
        )
    }

    /// The root that holds what `ldc` of this entry gives, unless that is a plain number.
    pub fn resolved_constant(&self, index: u16) -> Option<&'static Slot> {
        use Constant::*;
        match self.pool().get(index) {
            Class(_) => self.resolved_class(index).map(|class| class.mirror_root()),
            constant => self.resolved(
                index,
                matches!(
                    constant,
                    String(_) | MethodType(_) | MethodHandle { .. } | Dynamic { .. }
                ),
            ),
        }
    }
}

impl Frame {
    /// What the call at this site, of pool entry `index`, has been linked to.
    pub fn linkage(self, index: u16) -> Option<Linkage> {
        self.method
            .class()
            .runtime_pool
            .sites
            .lock()
            .get(&SiteKey::of(self, index))?
            .ok()
    }
}

impl Thread {
    /// The entry's outcome, which `resolve` works out if there is none yet.
    #[inline]
    pub(crate) fn resolve_entry<T>(
        &mut self,
        class: &'static Class,
        index: u16,
        resolve: impl FnOnce(&mut Thread) -> Throws<&'static T>,
    ) -> Throws<&'static T> {
        if class.outcome::<T>(index).is_none() {
            let word = match self.attempt(class, resolve)? {
                Ok(resolved) => std::ptr::from_ref(resolved) as usize,
                Err(error) => std::ptr::from_ref(error) as usize + FAILED,
            };
            if class
                .entry(index)
                .compare_exchange(0, word, AcqRel, Acquire)
                .is_ok()
                && word & FAILED != 0
            {
                return Err(self.check_exception().expect_err("the attempt failed"));
            }
            self.clear_exception();
            crate::notify(|listener| listener.resolved(self, class, index));
        }
        class
            .outcome(index)
            .expect("recorded above")
            .map_err(|error| self.throw_again(error))
    }

    /// Links the `invokedynamic` or signature-polymorphic call at `site`, of pool entry `index`.
    pub fn link_site(&mut self, site: Frame, index: u16) -> Throws<Linkage> {
        let (class, key) = (site.method.class(), SiteKey::of(site, index));
        let known = class.runtime_pool.sites.lock().get(&key).copied();
        if let Some(outcome) = known {
            return outcome.map_err(|error| self.throw_again(error));
        }
        let outcome = self.attempt(class, |cx| {
            let (method, appendix) = cx.as_chore(|cx| vm().library.link(cx, site, index))?;
            class.arena.depend_on(cx, method.class().arena);
            cx.initialize(method.class())?;
            Ok(Linkage {
                method,
                appendix: appendix.map(|appendix| class.arena.root(Some(cx.get(appendix)))),
            })
        })?;
        let first = *class
            .runtime_pool
            .sites
            .lock()
            .entry(key)
            .or_insert(outcome);
        if outcome.is_err() && first.is_err() {
            self.check_exception()?;
        }
        self.clear_exception();
        crate::notify(|listener| listener.resolved(self, class, index));
        first.map_err(|error| self.throw_again(error))
    }

    /// Runs `resolve`. A `LinkageError` stays pending and comes back rooted, to be recorded; any
    /// other exception is passed on, so that the next attempt starts afresh.
    fn attempt<T>(
        &mut self,
        class: &'static Class,
        resolve: impl FnOnce(&mut Thread) -> Throws<T>,
    ) -> Throws<Result<T, &'static Slot>> {
        match self.scope(resolve) {
            Ok(resolved) => Ok(Ok(resolved)),
            Err(thrown)
                if class!("java/lang/LinkageError").includes(self.thrown_class(&thrown)) =>
            {
                Ok(Err(class.arena.root(self.object_in(&self.exception))))
            }
            Err(thrown) => Err(thrown),
        }
    }

    /// Throws a new error with the class, message and cause of a recorded one.
    fn throw_again(&mut self, error: &Slot) -> Thrown {
        self.throw_made(|cx| {
            let error = cx.handle_of(error).expect("a recorded error");
            let cause = cx
                .read(error, field!("java/lang/Throwable", "cause"))
                .filter(|cause| cx.get(*cause) != cx.get(error));
            let (class, message) = (cx.class_of(error), cx.message_of(error));
            match class.loader.is_boot() {
                true => cx.new_throwable(class, message.as_deref(), cause),
                false => Ok(error),
            }
        })
    }
}
