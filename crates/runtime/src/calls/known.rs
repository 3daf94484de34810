//! Classes, fields and methods of the bootstrap loader that Rust code names, found once on first use.

use std::fmt;
use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use heap::Ref;

use crate::{Class, Field, Handle, Method, Thread, Throws, Value, vm};

/// `class!("java/lang/String")` is a [`KnownClass`].
#[macro_export]
macro_rules! class {
    ($name:expr) => {{
        static KNOWN: $crate::KnownClass = $crate::KnownClass::new($name);
        &KNOWN
    }};
}

/// `field!("java/lang/String", "coder", i8)` is a [`KnownField`]; leave the type out for a reference.
#[macro_export]
macro_rules! field {
    ($class:expr, $name:expr) => {
        $crate::field!($class, $name, ::heap::Ref)
    };
    ($class:expr, $name:expr, $type:ty) => {{
        static KNOWN: $crate::KnownField<$type> = $crate::KnownField::new($class, $name);
        &KNOWN
    }};
}

/// `method!("java/lang/Thread", "exit", "()V")` is a [`KnownMethod`].
#[macro_export]
macro_rules! method {
    ($class:expr, $name:expr, $descriptor:expr) => {{
        static KNOWN: $crate::KnownMethod = $crate::KnownMethod::new($class, $name, $descriptor);
        &KNOWN
    }};
}

pub struct KnownClass {
    name: &'static str,
    class: OnceLock<&'static Class>,
}

impl KnownClass {
    pub const fn new(name: &'static str) -> KnownClass {
        KnownClass {
            name,
            class: OnceLock::new(),
        }
    }

    /// Loads the class, without initialising it.
    #[inline]
    pub fn get(&self, cx: &mut Thread) -> Throws<&'static Class> {
        match self.class.get() {
            Some(class) => Ok(class),
            None => cx
                .load_class(vm().boot_loader, self.name)
                .map(|class| *self.class.get_or_init(|| class)),
        }
    }

    /// The class, if it has been loaded.
    #[inline]
    pub fn loaded(&self) -> Option<&'static Class> {
        let load = || {
            vm().boot_loader
                .find(self.name)
                .map(|class| *self.class.get_or_init(|| class))
        };
        self.class.get().copied().or_else(load)
    }

    /// Whether `class` is this one or a subtype. Loads nothing.
    #[inline]
    pub fn includes(&self, class: &Class) -> bool {
        self.loaded()
            .is_some_and(|known| class.is_subtype_of(known))
    }
}

/// An instance field of type `T`, which is [`Ref`] for a reference.
pub struct KnownField<T> {
    class: &'static str,
    name: &'static str,
    field: OnceLock<&'static Field>,
    /// The field's offset, a single load away; 0 until first use.
    offset: AtomicU32,
    content: PhantomData<T>,
}

impl<T> KnownField<T> {
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        KnownField {
            class,
            name,
            field: OnceLock::new(),
            offset: AtomicU32::new(0),
            content: PhantomData,
        }
    }

    /// The field. Its class must have been loaded, as it has when there is an instance.
    #[inline]
    pub fn field(&self) -> &'static Field {
        self.field.get_or_init(|| {
            let field = vm()
                .boot_loader
                .find(self.class)
                .and_then(|class| class.field_named(self.name));
            field
                .filter(|field| !field.is_static() && field.basic_type.size() == size_of::<T>())
                .unwrap_or_else(|| panic!("this JDK has no field {self:?} of the expected type"))
        })
    }

    #[inline(always)]
    pub fn offset(&self) -> usize {
        match self.offset.load(Relaxed) {
            0 => self.first_offset(),
            offset => offset as usize,
        }
    }

    #[cold]
    #[inline(never)]
    fn first_offset(&self) -> usize {
        self.offset.store(self.field().offset, Relaxed);
        self.field().offset as usize
    }
}

impl<T> fmt::Debug for KnownField<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.class, self.name)
    }
}

pub struct KnownMethod {
    class: KnownClass,
    name: &'static str,
    descriptor: &'static str,
    method: OnceLock<&'static Method>,
}

impl KnownMethod {
    pub const fn new(
        class: &'static str,
        name: &'static str,
        descriptor: &'static str,
    ) -> KnownMethod {
        KnownMethod {
            class: KnownClass::new(class),
            name,
            descriptor,
            method: OnceLock::new(),
        }
    }

    pub fn get(&self, cx: &mut Thread) -> Throws<&'static Method> {
        let class = self.class.get(cx)?;
        Ok(self.method.get_or_init(|| {
            let Self {
                name, descriptor, ..
            } = self;
            class
                .find_method(name, descriptor)
                .unwrap_or_else(|| panic!("this JDK has no {class}.{name}{descriptor}"))
        }))
    }

    /// See [`Thread::call`].
    pub fn call(&self, cx: &mut Thread, arguments: &[Value]) -> Throws<Value> {
        let method = self.get(cx)?;
        cx.call(method, arguments)
    }

    /// See [`Thread::construct`].
    pub fn construct(&self, cx: &mut Thread, arguments: &[Value]) -> Throws<Handle> {
        let constructor = self.get(cx)?;
        cx.construct(constructor, arguments)
    }
}

impl Thread {
    /// Reads a reference field into a handle.
    #[inline]
    pub fn read(&self, object: Handle, field: &KnownField<Ref>) -> Option<Handle> {
        self.get(object)
            .reference(field)
            .map(|value| self.handle(value))
    }

    #[inline]
    pub fn write(&self, object: Handle, field: &KnownField<Ref>, value: impl Into<Option<Handle>>) {
        self.get(object)
            .set_reference(field, value.into().map(|value| self.get(value)));
    }
}
