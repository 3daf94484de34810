//! The run-time constant pool (JVMS 2.5.5, 5.1).
//!
//! Bytecode holds no addresses. `getstatic #7` names entry 7 of its class file's constant pool, which
//! is a *symbolic reference*: the text `java/lang/System`, `out`, `Ljava/io/PrintStream;`. The first
//! instruction to need the entry *resolves* it to the field itself, and this pool remembers that.
//! The rules of resolution are in [`resolution`](crate::loading::resolution); the memory is here.
//!
//! Invariant (JVMS 5.4.3): the first outcome recorded for an entry, success or `LinkageError`, is
//! the outcome for every thread from then on.

use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use classfile::{ClassFile, Constant, ConstantPool};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::loading::parsing::OwnedClassFile;
use crate::{Class, ClassBytes, Field, Location, Method, Root, Thread, Thrown, Throws, class, vm};

/// A class file's constant pool, to which it dereferences, and what its entries have resolved to.
pub struct RuntimeConstantPool {
    /// The class word of the class in whose name entries are resolved.
    class: u32,
    file: OwnedClassFile,
    /// By pool index: 0, or the address of the class, field, method or root, or of a failure's root
    /// with [`FAILED`] added. Made when the first entry is needed.
    entries: OnceLock<Box<[AtomicUsize]>>,
    call_sites: Mutex<FxHashMap<CallSite, Outcome<Linkage>>>,
}

const FAILED: usize = 1;

/// A result, or the root of the `LinkageError` that resolution threw.
type Outcome<T> = Result<T, &'static Root>;

/// What an `invokedynamic` or signature-polymorphic call really calls: a static method, passed
/// the call's arguments and then the appendix, if there is one.
#[derive(Clone, Copy, Debug)]
pub struct Linkage {
    pub method: &'static Method,
    pub appendix: Option<&'static Root>,
}

/// Each `invokedynamic` is linked by itself; polymorphic calls share by pool index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CallSite {
    Instruction { method: u16, pc: u32 },
    Entry(u16),
}

impl Deref for RuntimeConstantPool {
    type Target = ConstantPool<'static>;

    #[inline]
    fn deref(&self) -> &ConstantPool<'static> {
        &self.file.pool
    }
}

impl RuntimeConstantPool {
    pub(crate) fn new(class_word: u32, file: OwnedClassFile) -> RuntimeConstantPool {
        RuntimeConstantPool {
            class: class_word,
            file,
            entries: OnceLock::new(),
            call_sites: Mutex::default(),
        }
    }

    /// The pool of another version of `class`'s file, for [`Method::replace_body`]. The file's format
    /// is checked; its bytecode, and its likeness to the class, are not.
    pub fn of_new_version(
        cx: &mut Thread,
        class: &'static Class,
        bytes: ClassBytes,
    ) -> Throws<&'static RuntimeConstantPool> {
        let file = OwnedClassFile::parse(cx, bytes, Some(class.name), false)?;
        let size = file.size();
        let pool = RuntimeConstantPool::new(class.word(), file);
        Ok(class.arena.own(pool, size))
    }

    #[inline]
    pub fn class(&self) -> &'static Class {
        // SAFETY: a pool is part of its class, or belongs to the class's arena.
        unsafe { Class::from_word(self.class) }
    }

    /// The class file that the pool is from.
    #[inline]
    pub fn file(&self) -> &ClassFile<'static> {
        &self.file
    }

    #[inline]
    fn entry(&self, index: u16) -> &AtomicUsize {
        let entries = self.entries.get_or_init(|| {
            self.class().arena.charge(self.len() * size_of::<usize>());
            (0..self.len()).map(|_| AtomicUsize::new(0)).collect()
        });
        &entries[index as usize]
    }

    /// Panics unless the entry is of a kind that resolves to a `T`.
    #[inline]
    fn outcome<T: Resolved>(&self, index: u16) -> Option<Outcome<&'static T>> {
        assert!(
            T::comes_from(self.get(index)),
            "entry {index} of {} is of another kind",
            self.class()
        );
        // SAFETY: `resolve_entry` stored the address of a `T` or of a root, and the arena keeps either.
        unsafe {
            match self.entry(index).load(Acquire) {
                0 => None,
                word if word & FAILED != 0 => Some(Err(&*((word - FAILED) as *const Root))),
                word => Some(Ok(&*(word as *const T))),
            }
        }
    }

    #[inline]
    fn resolved<T: Resolved>(&self, index: u16) -> Option<&'static T> {
        if !T::comes_from(self.get(index)) {
            return None;
        }
        self.outcome(index)?.ok()
    }

    /// `None` unless the entry is a class that has resolved. It loads nothing.
    pub fn resolved_class(&self, index: u16) -> Option<&'static Class> {
        self.resolved(index)
    }

    pub fn resolved_field(&self, index: u16) -> Option<&'static Field> {
        self.resolved(index)
    }

    pub fn resolved_method(&self, index: u16) -> Option<&'static Method> {
        self.resolved(index)
    }

    /// The root that holds what `ldc` of this entry gives, unless that is a plain number.
    pub fn resolved_constant(&self, index: u16) -> Option<&'static Root> {
        match self.get(index) {
            Constant::Class(_) => self.resolved_class(index).map(Class::mirror_root),
            _ => self.resolved(index),
        }
    }

    /// The entry's outcome, which `resolve` works out if there is none yet.
    #[inline]
    pub(crate) fn resolve_entry<T: Resolved>(
        &self,
        cx: &mut Thread,
        index: u16,
        resolve: impl FnOnce(&mut Thread) -> Throws<&'static T>,
    ) -> Throws<&'static T> {
        if let Some(outcome) = self.outcome(index) {
            return outcome.map_err(|error| throw_again(cx, error));
        }
        let word = match self.attempt(cx, resolve)? {
            Ok(resolved) => std::ptr::from_ref(resolved) as usize,
            Err(error) => std::ptr::from_ref(error) as usize + FAILED,
        };
        // Threads may race to resolve an entry. All of them take the first one's outcome.
        let entry = self.entry(index);
        let is_first = entry.compare_exchange(0, word, AcqRel, Acquire).is_ok();
        let outcome = self.outcome(index).expect("recorded above");
        self.conclude(cx, index, is_first, outcome)
    }

    /// Runs `resolve`. A `LinkageError` comes back rooted, to be recorded. Any other exception is
    /// passed on, so that the next attempt starts afresh.
    fn attempt<T>(
        &self,
        cx: &mut Thread,
        resolve: impl FnOnce(&mut Thread) -> Throws<T>,
    ) -> Throws<Outcome<T>> {
        cx.scope(|cx| match resolve(cx) {
            Ok(resolved) => Ok(Ok(resolved)),
            Err(thrown) if class!("java/lang/LinkageError").includes(cx.thrown_class(&thrown)) => {
                let error = cx.catch(thrown);
                Ok(Err(self.class().arena.root(Some(cx.get(error)))))
            }
            Err(thrown) => Err(thrown),
        })
    }

    /// Returns or throws the recorded outcome. The thread that recorded an error throws that very one.
    fn conclude<T>(
        &self,
        cx: &mut Thread,
        index: u16,
        is_first: bool,
        outcome: Outcome<T>,
    ) -> Throws<T> {
        match outcome {
            Ok(resolved) => {
                crate::notify(|listener| listener.resolved(cx, self.class(), index));
                Ok(resolved)
            }
            Err(error) if is_first => {
                Err(cx.throw_made(|cx| Ok(cx.handle_of(error).expect("a recorded error"))))
            }
            Err(error) => Err(throw_again(cx, error)),
        }
    }
}

/// What entries resolve to.
pub(crate) trait Resolved {
    fn comes_from(constant: Constant) -> bool;
}

impl Resolved for Class {
    fn comes_from(constant: Constant) -> bool {
        matches!(constant, Constant::Class(_))
    }
}

impl Resolved for Field {
    fn comes_from(constant: Constant) -> bool {
        matches!(constant, Constant::Fieldref(..))
    }
}

impl Resolved for Method {
    fn comes_from(constant: Constant) -> bool {
        use Constant::*;
        matches!(constant, Methodref(..) | InterfaceMethodref(..))
    }
}

impl Resolved for Root {
    fn comes_from(constant: Constant) -> bool {
        use Constant::*;
        matches!(
            constant,
            String(_) | MethodType(_) | MethodHandle { .. } | Dynamic { .. }
        )
    }
}

impl Location {
    fn call_site(self, index: u16) -> CallSite {
        match self.pool().get(index) {
            Constant::InvokeDynamic { .. } => CallSite::Instruction {
                method: self.method.index,
                pc: self.pc,
            },
            _ => CallSite::Entry(index),
        }
    }

    fn call_site_outcome(self, index: u16) -> Option<Outcome<Linkage>> {
        let call_sites = self.pool().call_sites.lock();
        call_sites.get(&self.call_site(index)).copied()
    }

    /// What the call here, of pool entry `index`, has been linked to.
    pub fn linkage(self, index: u16) -> Option<Linkage> {
        self.call_site_outcome(index)?.ok()
    }

    /// Links the `invokedynamic` (JVMS 5.4.3.6) or signature-polymorphic call here, of pool entry `index`.
    pub fn link(self, cx: &mut Thread, index: u16) -> Throws<Linkage> {
        if let Some(outcome) = self.call_site_outcome(index) {
            return outcome.map_err(|error| throw_again(cx, error));
        }
        let (pool, arena) = (self.pool(), self.method.class().arena);
        let own = pool.attempt(cx, |cx| {
            let (method, appendix) =
                cx.as_internal_call(|cx| vm().library.link(cx, self, index))?;
            arena.depend_on(cx, method.class().arena);
            method.class().initialize(cx)?;
            let appendix = appendix.map(|appendix| arena.root(Some(cx.get(appendix))));
            Ok(Linkage { method, appendix })
        })?;
        let mut is_first = false;
        let mut call_sites = pool.call_sites.lock();
        let outcome = *call_sites.entry(self.call_site(index)).or_insert_with(|| {
            is_first = true;
            own
        });
        drop(call_sites);
        pool.conclude(cx, index, is_first, outcome)
    }
}

/// Throws a new error with the class, message and cause of a recorded one.
fn throw_again(cx: &mut Thread, error: &Root) -> Thrown {
    cx.throw_made(|cx| {
        let error = cx.handle_of(error).expect("a recorded error");
        let class = cx.class_of(error);
        if !class.loader.is_boot() {
            // A program's own kind of error may lack the usual constructors.
            return Ok(error);
        }
        let cause = cx.cause_of(error);
        let message = cx.message_of(error);
        cx.new_throwable(class, message.as_deref(), cause)
    })
}
