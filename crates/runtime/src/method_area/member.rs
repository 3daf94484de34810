//! Fields and methods. Each lives inside its class, and its names point into the class file.

use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32};

use classfile::{Access, BasicType, Member, descriptor};

use super::signature::Signature;
use crate::{Class, MethodBody, Native, Thread, Throws, vm};

pub struct Field {
    pub name: &'static str,
    pub descriptor: &'static str,
    pub access: Access,
    pub basic_type: BasicType,
    /// Its position among the class's fields.
    pub index: u16,
    /// Bytes from the start of the instance, or of the mirror if the field is static.
    pub offset: u32,
    pub(crate) class: u32,
}

impl Field {
    #[inline]
    pub fn class(&self) -> &'static Class {
        // SAFETY: a field is part of its class.
        unsafe { Class::from_word(self.class) }
    }

    #[inline]
    pub fn is_static(&self) -> bool {
        self.access.contains(Access::STATIC)
    }

    /// The field's entry in the class file.
    pub fn member(&self) -> Member<'static> {
        self.class()
            .file()
            .fields()
            .nth(self.index.into())
            .expect("a declared field")
    }

    /// Whether the JDK promises that the field keeps the first value it gets that is not 0 or null.
    /// If that is an array, its elements do so too.
    pub fn is_stable(&self) -> bool {
        let class = self.class();
        let is_declared = usize::from(self.index) < class.fields().len();
        class.loader.is_boot() && is_declared && {
            let mut types = self.member().attributes.annotation_types(class.pool());
            types.any(|name| name == "Ljdk/internal/vm/annotation/Stable;")
        }
    }
}

pub struct Method {
    pub name: &'static str,
    pub descriptor: &'static str,
    pub member: Member<'static>,

    translation: AtomicPtr<()>,
    /// Null until first needed.
    pub(crate) body: AtomicPtr<MethodBody>,
    native: AtomicPtr<Native>,
    /// See [`Selector`](crate::Selector); 0 until first needed.
    pub(crate) selector: AtomicU32,
    signature: Signature,
    class: u32,
    /// Its position among the class's methods.
    pub index: u16,
    annotations: AtomicU8,
}

/// The JDK's annotations that mean something to the VM.
#[derive(Clone, Copy)]
pub enum Annotation {
    CallerSensitive,
    Hidden,
    LambdaFormCompiled,
    ForceInline,
    IntrinsicCandidate,
    ChangesCurrentThread,
    Scoped,
}

const ANNOTATIONS: [&str; 7] = [
    "Ljdk/internal/reflect/CallerSensitive;",
    "Ljdk/internal/vm/annotation/Hidden;",
    "Ljava/lang/invoke/LambdaForm$Compiled;",
    "Ljdk/internal/vm/annotation/ForceInline;",
    "Ljdk/internal/vm/annotation/IntrinsicCandidate;",
    "Ljdk/internal/vm/annotation/ChangesCurrentThread;",
    "Ljdk/internal/misc/ScopedMemoryAccess$Scoped;",
];
const ANNOTATIONS_READ: u8 = 1 << 7;

impl Method {
    pub(crate) fn new(class: &'static Class, index: usize, member: Member<'static>) -> Method {
        Method {
            name: class.pool().utf8(member.name),
            descriptor: class.pool().utf8(member.descriptor),
            member,
            translation: AtomicPtr::default(),
            body: AtomicPtr::default(),
            native: AtomicPtr::default(),
            selector: AtomicU32::new(0),
            signature: Signature::default(),
            class: class.word(),
            index: index as u16,
            annotations: AtomicU8::new(0),
        }
    }

    #[inline]
    pub fn class(&self) -> &'static Class {
        // SAFETY: a method is part of its class.
        unsafe { Class::from_word(self.class) }
    }

    /// Whether the method has any of these flags.
    #[inline]
    pub fn is(&self, flags: Access) -> bool {
        self.member.access.intersects(flags)
    }

    #[inline]
    pub fn is_static(&self) -> bool {
        self.is(Access::STATIC)
    }

    #[inline]
    pub fn is_native(&self) -> bool {
        self.is(Access::NATIVE)
    }

    pub fn is_constructor(&self) -> bool {
        self.name == "<init>"
    }

    /// Whether a call needs no selection on its receiver.
    #[inline]
    pub fn is_statically_bound(&self) -> bool {
        self.is(Access::STATIC | Access::PRIVATE | Access::FINAL)
            || self.class().access.contains(Access::FINAL) && !self.is(Access::ABSTRACT)
            || self.is_constructor()
    }

    /// JVMS 2.9.3: takes whatever descriptor the call site gives it.
    pub fn is_signature_polymorphic(&self) -> bool {
        self.member
            .access
            .contains(Access::NATIVE | Access::VARARGS)
            && matches!(
                self.class().name,
                "java/lang/invoke/MethodHandle" | "java/lang/invoke/VarHandle"
            )
            && self.descriptor.starts_with("([Ljava/lang/Object;)")
    }

    /// Whether this is the method in whose frame `AccessController` leaves a context for the VM to find.
    pub fn runs_privileged(&self) -> bool {
        self.name == "executePrivileged" && self.class().name == "java/security/AccessController"
    }

    /// Slots of arguments, counting the receiver.
    pub fn argument_slots(&self) -> usize {
        let parameters: usize = self.parameter_types().map(BasicType::slots).sum();
        parameters + usize::from(!self.is_static())
    }

    /// Without the receiver.
    #[inline]
    pub fn parameter_types(&self) -> impl Iterator<Item = BasicType> + use<> {
        self.signature.parameters(self.descriptor)
    }

    #[inline]
    pub fn return_type(&self) -> BasicType {
        self.signature.result(self.descriptor)
    }

    /// Where the engine keeps its translation of the method; null before the first call.
    ///
    /// # Safety
    /// Only the engine writes to it.
    #[inline(always)]
    pub unsafe fn translation(&self) -> &AtomicPtr<()> {
        &self.translation
    }

    /// The bytecode version of a method that the library has [replaced](crate::Library::replaced).
    pub fn original(&self) -> &'static Method {
        static ORIGINALS: parking_lot::Mutex<Vec<&'static Method>> =
            parking_lot::Mutex::new(Vec::new());
        let mut originals = ORIGINALS.lock();
        let known = originals
            .iter()
            .find(|other| (other.class, other.index) == (self.class, self.index));
        known.copied().unwrap_or_else(|| {
            let member = Member {
                access: self.member.access - Access::NATIVE,
                ..self.member
            };
            originals.push_mut(
                self.class()
                    .arena
                    .own(Method::new(self.class(), self.index.into(), member), 0),
            )
        })
    }

    /// Only the JDK's own classes can have these annotations.
    #[inline]
    pub fn has(&self, annotation: Annotation) -> bool {
        let mut bits = self.annotations.load(Relaxed);
        if bits == 0 {
            bits = self.read_annotations();
            self.annotations.store(bits, Relaxed);
        }
        bits & 1 << annotation as u8 != 0
    }

    fn read_annotations(&self) -> u8 {
        let class = self.class();
        if !(class.loader.is_boot()
            || class.loader.arena.is_permanent() && class.module.name.is_some())
        {
            return ANNOTATIONS_READ;
        }
        let types = self.member.attributes.annotation_types(class.pool());
        let positions =
            types.filter_map(|name| ANNOTATIONS.iter().position(|known| *known == name));
        positions.fold(ANNOTATIONS_READ, |bits, position| bits | 1 << position)
    }

    /// The body of a native method, which the library finds on first use.
    #[inline]
    pub fn native(&'static self, cx: &mut Thread) -> Throws<&'static Native> {
        // SAFETY: the pointer is null or to a native that the class's arena owns.
        match unsafe { self.native.load(Acquire).as_ref() } {
            Some(native) => Ok(native),
            None => {
                let native = cx.scope(|cx| vm().library.bind(cx, self))?;
                // SAFETY: the library's promise.
                Ok(unsafe { self.bind(native) })
            }
        }
    }

    /// Gives a native method its body, or a new one.
    ///
    /// # Safety
    /// `native` keeps to the method's descriptor: it reads only [`Arguments`](crate::Arguments) that
    /// the method has, takes only references for objects, and returns a value of the result type.
    pub unsafe fn bind(&self, native: Native) -> &'static Native {
        let native = self.class().arena.own(native, 0);
        self.native
            .store(std::ptr::from_ref(native).cast_mut(), Release);
        native
    }

    pub fn unbind(&self) {
        self.native.store(std::ptr::null_mut(), Release);
    }

    /// As error messages quote it: `int java.lang.String.indexOf(int, int)`.
    pub fn external(&self) -> String {
        descriptor::external_method(self.class().name, self.name, self.descriptor)
    }
}

macro_rules! identity_and_name {
    ($($type:ty),*) => {$(
        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "{}.{}", self.class(), self.name)
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "{self}:{}", self.descriptor)
            }
        }
    )*};
}

identity_and_name!(Field, Method);
