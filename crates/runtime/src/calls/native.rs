//! How the engine calls methods that are written in Rust (JVMS 2.5.6, 5.6).
//!
//! - A [`Native`] is the body of a `native` method. It has a frame, and may allocate, block and throw.
//! - A [`Leaf`] is a short-cut for any method. It runs without a frame and cannot collect, though it may
//!   allocate from the TLAB. It may decline, and then the method itself runs.

use std::cell::Cell;
use std::marker::PhantomData;

use classfile::BasicType;
use heap::Ref;
use smallvec::SmallVec;

use crate::{Class, Handle, Method, Object, Primitive, Thread, Throws, Value};

/// The result is a frame slot. Handles made during the call are released after it.
pub type Native = Box<dyn Fn(&mut Thread, Arguments<'_>) -> Throws<u64> + Send + Sync>;

/// A [`Native`] that fits a constant table; [`native!`](crate::native!) makes one.
pub type NativeFn = fn(&mut Thread, Arguments<'_>) -> Throws<u64>;

/// Returns the result as a frame slot, or `None`, having changed nothing, to have the method called.
pub type Leaf = for<'a> fn(&'a Thread, Arguments<'a>) -> Option<u64>;

/// A call's argument slots, receiver first; `long` and `double` take two.
///
/// Slots carry no types, and the accessors check nothing, so that a leaf costs no more than its own
/// work. What makes them safe is that only a function which has been promised to keep to a descriptor
/// is ever given any: see [`Method::bind`] and [`Library`](crate::Library).
///
/// ```compile_fail,E0133
/// fn misread(method: &minijvm_runtime::Method) {
///     method.bind(Box::new(|cx, arguments| Ok(arguments.object(cx, 99).unwrap().size() as u64)));
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Arguments<'a>(*const u64, PhantomData<&'a u64>);

impl<'a> Arguments<'a> {
    /// # Safety
    /// `slots` holds a call's arguments, and the collector, if it can run, keeps them current. The
    /// result goes only to code that reads them as that call's descriptor gives them.
    #[inline(always)]
    pub unsafe fn new(slots: *const u64) -> Self {
        Arguments(slots, PhantomData)
    }

    #[inline(always)]
    fn slot(self, index: usize) -> u64 {
        // SAFETY: a native reads only the slots that its descriptor gives it.
        unsafe { self.0.add(index).read() }
    }

    #[inline(always)]
    pub fn get<T: Primitive>(self, index: usize) -> T {
        T::from_slot(self.slot(index))
    }

    #[inline(always)]
    pub fn object(self, _cx: &Thread, index: usize) -> Option<Object<'_>> {
        // SAFETY: the slot holds a current reference, and the thread stays borrowed.
        unsafe { Object::from_ref(Ref::from_bits(self.slot(index) as u32)) }
    }

    /// An `int` argument, unless it is negative.
    #[inline(always)]
    pub fn size(self, index: usize) -> Option<usize> {
        usize::try_from(self.get::<i32>(index)).ok()
    }

    /// [`Object::try_elements`] of an argument.
    #[inline(always)]
    pub fn elements<T: Primitive>(self, cx: &Thread, index: usize) -> Option<&[T]> {
        self.object(cx, index)?.try_elements()
    }

    /// [`Object::cells`] of an argument.
    #[inline(always)]
    pub fn cells<T: Primitive>(self, cx: &Thread, index: usize) -> Option<&[Cell<T>]> {
        self.object(cx, index)?.cells()
    }

    /// [`Object::units`] of an argument.
    #[inline(always)]
    pub fn units(self, cx: &Thread, index: usize) -> Option<&[Cell<u16>]> {
        self.object(cx, index)?.units()
    }

    /// All the arguments of `method`, rooted.
    pub fn values(self, cx: &Thread, method: &Method) -> SmallVec<[Value; 8]> {
        let receiver = if method.is_static() {
            None
        } else {
            Some(BasicType::Reference)
        };
        let types = receiver.into_iter().chain(method.parameter_types());
        let mut index = 0;
        types
            .map(|basic_type| {
                index += basic_type.slots();
                // SAFETY: the slots match the descriptor.
                unsafe { Value::from_slot(cx, basic_type, self.slot(index - basic_type.slots())) }
            })
            .collect()
    }
}

/// A parameter type of a native. `Handle` and `&Class` throw `NullPointerException` for null.
pub trait FromSlot: Sized {
    const SLOTS: usize = 1;
    fn from_slot(cx: &mut Thread, arguments: Arguments<'_>, index: usize) -> Throws<Self>;
}

/// A result type of a native.
pub trait IntoSlot {
    fn into_slot(self, cx: &mut Thread) -> Throws<u64>;
}

macro_rules! primitives {
    ($($type:ty: $slots:literal),*) => {$(
        impl FromSlot for $type {
            const SLOTS: usize = $slots;
            #[inline]
            fn from_slot(_: &mut Thread, arguments: Arguments<'_>, index: usize) -> Throws<Self> {
                Ok(arguments.get(index))
            }
        }
        impl IntoSlot for $type {
            #[inline]
            fn into_slot(self, _: &mut Thread) -> Throws<u64> {
                Ok(self.to_slot())
            }
        }
    )*};
}

primitives!(bool: 1, i8: 1, u16: 1, i16: 1, i32: 1, f32: 1, i64: 2, f64: 2);

macro_rules! references {
    ($($type:ty: $convert:expr;)*) => {$(
        impl FromSlot for Option<$type> {
            #[inline]
            fn from_slot(cx: &mut Thread, arguments: Arguments<'_>, index: usize) -> Throws<Self> {
                let convert: fn(&Thread, Object<'_>) -> $type = $convert;
                Ok(arguments.object(cx, index).map(|object| convert(cx, object)))
            }
        }
        impl FromSlot for $type {
            #[inline]
            fn from_slot(cx: &mut Thread, arguments: Arguments<'_>, index: usize) -> Throws<Self> {
                <Option<$type>>::from_slot(cx, arguments, index)?
                    .ok_or_else(|| cx.throw_plain(crate::exception::NULL_POINTER))
            }
        }
    )*};
}

references! {
    Handle: |cx, object| cx.handle(object);
    &'static Class: |_, mirror| Class::of_mirror(mirror);
    String: |_, string| string.to_name();
}

macro_rules! results {
    ($($type:ty: |$value:pat_param, $cx:ident| $convert:expr;)*) => {$(
        impl IntoSlot for $type {
            #[inline]
            fn into_slot(self, $cx: &mut Thread) -> Throws<u64> {
                let $value = self;
                Ok(Value::to_slot($convert, $cx))
            }
        }
    )*};
}

results! {
    (): |(), cx| Value::Void;
    Value: |value, cx| value;
    Handle: |handle, cx| handle.into();
    &Class: |class, cx| class.mirror(cx).into();
    &str: |text, cx| cx.new_string(text)?.into();
    String: |text, cx| cx.new_string(&text)?.into();
}

impl<T: IntoSlot> IntoSlot for Option<T> {
    #[inline]
    fn into_slot(self, cx: &mut Thread) -> Throws<u64> {
        self.map_or(Ok(0), |value| value.into_slot(cx))
    }
}

impl<T: IntoSlot> IntoSlot for Throws<T> {
    #[inline]
    fn into_slot(self, cx: &mut Thread) -> Throws<u64> {
        self?.into_slot(cx)
    }
}

/// A function `fn(&mut Thread, A, B, ..) -> R` whose parameters are [`FromSlot`] and whose result is
/// [`IntoSlot`]. It takes the receiver, if the method has one, and may ignore trailing arguments.
pub trait NativeFunction<Parameters> {
    fn call_with(self, cx: &mut Thread, arguments: Arguments<'_>) -> Throws<u64>;
}

macro_rules! native_functions {
    ($($first:ident $($rest:ident)*)?) => {
        native_functions!(@impl $($first $($rest)*)?);
        $(native_functions!($($rest)*);)?
    };
    (@impl $($parameter:ident)*) => {
        impl<Function, R: IntoSlot, $($parameter: FromSlot),*> NativeFunction<($($parameter,)*)> for Function
        where
            Function: FnOnce(&mut Thread, $($parameter),*) -> R,
        {
            #[inline]
            #[allow(non_snake_case, unused, reason = "the macro names each value after its type")]
            fn call_with(self, cx: &mut Thread, arguments: Arguments<'_>) -> Throws<u64> {
                let mut index = 0;
                $(
                    let $parameter = $parameter::from_slot(cx, arguments, index)?;
                    index += $parameter::SLOTS;
                )*
                self(cx, $($parameter),*).into_slot(cx)
            }
        }
    };
}

native_functions!(A B C D E F G H I J K);

/// Turns a [`NativeFunction`] into a [`NativeFn`].
#[macro_export]
macro_rules! native {
    ($function:expr) => {
        (|cx, arguments| $crate::NativeFunction::call_with($function, cx, arguments))
            as $crate::NativeFn
    };
}

/// Makes a closure a [`Leaf`], which settles the types of its parameters.
#[macro_export]
macro_rules! leaf {
    ($function:expr) => {
        ::std::convert::identity::<$crate::Leaf>($function)
    };
}
