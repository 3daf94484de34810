//! Turns a Rust function `fn(&mut Thread, A, B, ..) -> R` into a C function that takes a `JNIEnv *`.
//!
//! The handles that such a function makes are released when it returns, all but its result.

use std::ffi::{CStr, c_char};

use classfile::text;
use runtime::{Class, Field, Handle, Method, Thread, Throws, Value};

use super::env::Env;
use super::references::Reference;
use super::{exceptions, locals};
use crate::platform::memory;

/// A parameter type. `Handle`, `&Class`, `&CStr` and the IDs throw `NullPointerException` for null.
pub(super) trait FromC: Sized {
    type C;
    fn from_c(cx: &mut Thread, value: Self::C) -> Throws<Self>;
}

/// A result type.
pub(super) trait IntoC {
    type C;
    /// What C code gets along with an exception.
    const FAILED: Self::C;
    /// Also releases the handles above `mark`.
    fn into_c(self, cx: &mut Thread, mark: usize) -> Self::C;
}

/// `JNI_OK`, or with an exception `JNI_ERR`.
pub(super) struct Success;

/// Memory that C code has passed for one call, and vouches for.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Pointer<T>(*mut T);

impl<T: Copy> Pointer<T> {
    /// Stores a result, unless the pointer is null.
    pub fn set(self, value: T) {
        if !self.0.is_null() {
            self.write(&[value]);
        }
    }

    pub fn write(self, values: &[T]) {
        // SAFETY: JNI makes the caller provide room for what it asks for.
        unsafe { std::ptr::copy(values.as_ptr(), self.0, values.len()) }
    }

    pub fn read(&self, length: usize) -> &[T] {
        if length == 0 {
            return &[];
        }
        // SAFETY: JNI makes the caller provide as many elements as it says.
        unsafe { std::slice::from_raw_parts(self.0, length) }
    }

    pub fn get(self) -> Option<T> {
        (!self.0.is_null()).then(|| self.read(1)[0])
    }

    pub fn address(self) -> usize {
        self.0 as usize
    }

    /// Frees what was [`Copied`].
    pub fn release(self) {
        // SAFETY: JNI makes the caller release each copy once.
        unsafe { memory::free(self.address()) }
    }
}

/// A C string, which may be null.
pub type Text = Pointer<c_char>;

impl Text {
    pub fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: the caller passed a terminated string.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    /// Decodes modified UTF-8.
    pub fn name(self) -> Option<String> {
        self.bytes().map(|bytes| match str::from_utf8(bytes) {
            Ok(name) if name.is_ascii() => name.to_owned(),
            _ => text::name_of_utf16(&text::utf16_of_modified(bytes)),
        })
    }
}

macro_rules! parameters {
    ($($(<$generic:ident>)? for $type:ty as $c:ty: |$cx:pat_param, $value:ident| $convert:expr;)*) => {$(
        impl$(<$generic>)? FromC for $type {
            type C = $c;
            #[inline]
            fn from_c($cx: &mut Thread, $value: $c) -> Throws<Self> {
                $convert
            }
        }
    )*};
}

fn required<T>(cx: &mut Thread, value: Option<T>) -> Throws<T> {
    value.ok_or_else(|| cx.throw_plain(runtime::exception::NULL_POINTER))
}

parameters! {
    for bool as u8: |_, value| Ok(value != 0);
    <T> for Pointer<T> as Pointer<T>: |_, pointer| Ok(pointer);
    for String as Text: |cx, text| required(cx, text.name());
    for Reference as Reference: |_, reference| Ok(reference);
    for Option<Handle> as Reference: |cx, reference| Ok(reference.handle(cx));
    for Handle as Reference: |cx, reference| required(cx, reference.handle(cx));
    for &'static Class as Reference: |cx, mirror| required(cx, mirror.object(cx).map(Class::of_mirror));
    for &'static Method as Option<Self>: |cx, id| required(cx, id);
    for &'static Field as Option<Self>: |cx, id| required(cx, id);
}

macro_rules! results {
    ($($type:ty as $c:ty, $failed:expr, $convert:expr;)*) => {$(
        impl IntoC for $type {
            type C = $c;
            const FAILED: $c = $failed;
            #[inline]
            fn into_c(self, cx: &mut Thread, mark: usize) -> $c {
                cx.release_handles(mark);
                ($convert as fn(Self) -> $c)(self)
            }
        }
    )*};
}

macro_rules! unchanged {
    ($($type:ty),*) => {
        parameters! { $(for $type as $type: |_, value| Ok(value);)* }
        results! { $($type as $type, 0 as $type, |value| value;)* }
    };
}

unchanged!(i8, u16, i16, i32, i64, f32, f64, usize);

results! {
    () as (), (), |()| ();
    bool as u32, 0, u32::from;
    Success as i32, -1, |_| 0;
    Reference as Reference, Reference::NULL, |reference| reference;
    &'static Method as Option<Self>, None, Some;
    &'static Field as Option<Self>, None, Some;
}

/// The bits of a `jvalue`.
impl IntoC for Value {
    type C = u64;
    const FAILED: u64 = 0;
    #[inline]
    fn into_c(self, cx: &mut Thread, mark: usize) -> u64 {
        if let Value::Reference(handle) = self {
            return locals::new(cx, handle, mark).bits();
        }
        cx.release_handles(mark);
        self.to_slot(cx)
    }
}

macro_rules! references {
    ($($type:ty: |$value:ident, $cx:ident| $convert:expr;)*) => {$(
        impl IntoC for $type {
            type C = Reference;
            const FAILED: Reference = Reference::NULL;
            #[inline]
            fn into_c(self, $cx: &mut Thread, mark: usize) -> Reference {
                let $value = self;
                locals::new($cx, $convert, mark)
            }
        }
    )*};
}

references! {
    Handle: |handle, cx| Some(handle);
    Option<Handle>: |handle, cx| handle;
    &'static Class: |class, cx| Some(class.mirror(cx));
}

/// A copy for C code to release, or `None` if there was no memory for it.
pub(super) struct Copied(Option<usize>);

impl Copied {
    /// Also tells C code that it is a copy. A zero follows the elements.
    pub fn of<T: Copy + Default>(elements: &[T], is_copy: Pointer<u8>) -> Copied {
        is_copy.set(1);
        Copied(memory::terminated_copy(elements))
    }

    pub fn address(self, cx: &mut Thread) -> Throws<usize> {
        self.0
            .ok_or_else(|| cx.throw_out_of_memory("no native memory for a JNI copy"))
    }
}

impl<T: IntoC> IntoC for Throws<T> {
    type C = T::C;
    const FAILED: T::C = T::FAILED;
    #[inline]
    fn into_c(self, cx: &mut Thread, mark: usize) -> T::C {
        match self {
            Ok(value) => value.into_c(cx, mark),
            Err(_) => {
                cx.release_handles(mark);
                T::FAILED
            }
        }
    }
}

/// Runs `body` as a JNI function, with any pending exception set aside. One that it throws replaces that.
#[inline]
pub(super) fn enter<R: IntoC>(env: Env, body: impl FnOnce(&mut Thread) -> R) -> R::C {
    env.enter(|cx| {
        let mark = cx.handle_mark();
        let pending = exceptions::take(cx);
        let result = body(cx);
        if let Some(pending) = pending
            && cx.check_exception().is_ok()
        {
            cx.throw_object(pending);
        }
        result.into_c(cx, mark)
    })
}

/// A function, or a closure that captures nothing, that C code can be given.
pub(super) trait Function<Parameters>: Copy {
    fn address(self) -> *const ();
}

macro_rules! functions {
    ($($first:ident $($rest:ident)*)?) => {
        functions!(@impl $($first $($rest)*)?);
        $(functions!($($rest)*);)?
    };
    (@impl $($parameter:ident)*) => {
        impl<F, R: IntoC, $($parameter: FromC),*> Function<($($parameter,)*)> for F
        where
            F: Fn(&mut Thread, $($parameter),*) -> R + Copy,
        {
            fn address(self) -> *const () {
                #[allow(non_snake_case, reason = "the macro names each value after its type")]
                extern "C" fn thunk<F, R: IntoC, $($parameter: FromC),*>(
                    env: Env,
                    $($parameter: $parameter::C),*
                ) -> R::C
                where
                    F: Fn(&mut Thread, $($parameter),*) -> R,
                {
                    const { assert!(size_of::<F>() == 0) };
                    // SAFETY: `F` has no bytes, and `address` was called on a value of it.
                    let function: F = unsafe { std::mem::zeroed() };
                    enter(env, |cx| -> Throws<R> {
                        $(let $parameter = $parameter::from_c(cx, $parameter)?;)*
                        Ok(function(cx, $($parameter),*))
                    })
                }
                thunk::<F, R, $($parameter),*> as *const ()
            }
        }
    };
}

functions!(A B C D);
