//! Classes, fields and methods of the bootstrap loader that Rust code names, found once on first use.

use std::fmt;
use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use classfile::BasicType;
use heap::Ref;

use crate::{Class, Field, Handle, Method, Primitive, Thread, Throws, Value, vm};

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
            None => vm()
                .boot_loader
                .load_class(cx, self.name)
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

/// The Rust type of a [`KnownField`]'s content.
pub trait FieldType {
    /// Whether a field of this Java type can hold it.
    fn fits(basic_type: BasicType) -> bool;
}

impl<T: Primitive> FieldType for T {
    fn fits(basic_type: BasicType) -> bool {
        basic_type != BasicType::Reference && basic_type.size() == size_of::<T>()
    }
}

impl FieldType for Ref {
    fn fits(basic_type: BasicType) -> bool {
        basic_type == BasicType::Reference
    }
}

/// The address of one of the VM's own records, in an injected field.
impl<T> FieldType for Record<T> {
    fn fits(basic_type: BasicType) -> bool {
        basic_type == BasicType::Long
    }
}

pub(crate) struct Record<T: 'static>(PhantomData<&'static T>);

/// An instance field of type `T`, which is [`Ref`] for a reference.
pub struct KnownField<T> {
    class: &'static str,
    name: &'static str,
    field: OnceLock<&'static Field>,
    /// All that an access needs, a single load away: the class word of the field's class, above that
    /// class's depth below `Object`, above 24 bits of offset. 0 until first use.
    packed: AtomicU64,
    content: PhantomData<T>,
}

impl<T: FieldType> KnownField<T> {
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        KnownField {
            class,
            name,
            field: OnceLock::new(),
            packed: AtomicU64::new(0),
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
                .filter(|field| !field.is_static() && T::fits(field.basic_type))
                .unwrap_or_else(|| panic!("this JDK has no field {self:?} of the expected type"))
        })
    }

    pub fn offset(&self) -> usize {
        self.field().offset as usize
    }

    /// The field's offset. Panics unless instances of `class` have the field.
    #[inline(always)]
    pub(crate) fn offset_in(&self, class: &Class) -> usize {
        let packed = self.packed.load(Relaxed);
        let (owner, depth) = ((packed >> 32) as u32, (packed >> 24) as u8);
        if class.has_ancestor(owner, depth) {
            packed as usize & 0xff_ffff
        } else {
            self.check_and_pack(class)
        }
    }

    #[cold]
    #[inline(never)]
    fn check_and_pack(&self, class: &Class) -> usize {
        let (owner, offset) = (self.field().class(), self.offset());
        assert!(class.is_subtype_of(owner), "{class} has no field {self:?}");
        let depth = owner.ancestry().count() as u8 - 1;
        let packed = u64::from(owner.word()) << 32 | u64::from(depth) << 24 | offset as u64;
        self.packed.store(packed, Relaxed);
        offset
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
