//! The way between C and Rust: turning a Rust function into a row of the function table, handing
//! results to an agent, and calling the agent back.
//!
//! A function has one of two forms. `fn(&mut Call, ..)` enters the VM as a JNI function does, so it
//! can touch objects, and waits for collections and while its thread is suspended.
//! `fn(&Environment, ..)` stays outside, so it may be called on any thread, even during a collection.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use classfile::text;
use heap::{Ref, ShapeKind};
use jdk::tool_interface::{Env, Pointer, Reference};
use runtime::{Class, Field, Handle, MethodBody, Object, Thread, Value};

use crate::classes::{MethodId, MethodVersion};
use crate::environment::Environment;
use crate::error::{Error, Result, code_of, natural, require};
use crate::phase::Phase;
use crate::threads::Target;

/// The calling thread, during one call of a function.
pub(crate) struct Call<'a> {
    thread: &'a mut Thread,
    pub environment: &'static Environment,
    /// How many handles the thread had before the call.
    mark: usize,
    results: Vec<Handle>,
}

impl Deref for Call<'_> {
    type Target = Thread;

    fn deref(&self) -> &Thread {
        self.thread
    }
}

impl DerefMut for Call<'_> {
    fn deref_mut(&mut self) -> &mut Thread {
        self.thread
    }
}

impl Call<'_> {
    /// The local reference that the agent will have to `object`, once the call has ended.
    pub fn give(&mut self, object: impl Into<Option<Handle>>) -> Reference {
        let Some(object) = object.into() else {
            return Reference::NULL;
        };
        self.results.push(object);
        Reference::local_at((self.mark + self.results.len()) as u32)
    }

    pub fn give_all(&mut self, objects: impl IntoIterator<Item = Handle>) -> Vec<Reference> {
        objects.into_iter().map(|it| self.give(it)).collect()
    }

    pub fn give_class(&mut self, class: &Class) -> Reference {
        self.give(class.mirror(self))
    }

    /// Releases the call's handles, and puts the results where [`Call::give`] has promised them.
    fn finish(self) {
        let raw = |result: &Handle| self.thread.get(*result).to_ref();
        let results: Vec<Ref> = self.results.iter().map(raw).collect();
        self.thread.release_handles(self.mark);
        for result in results {
            // SAFETY: nothing has collected since the reference was read.
            let object = unsafe { Object::from_ref(result) };
            self.thread.handle(object.expect("a handle is not null"));
        }
    }
}

fn enter(environment: &'static Environment, body: impl FnOnce(&mut Call) -> Result) -> Result {
    let env = Env::current().ok_or(Error::UnattachedThread)?;
    env.enter(|thread| {
        let mark = thread.handle_mark();
        let mut call = Call {
            thread,
            environment,
            mark,
            results: Vec::new(),
        };
        // No function changes the exception that JNI has pending.
        let pending = call.check_exception().err().map(|it| call.catch(it));
        let outcome = body(&mut call);
        call.clear_exception();
        if let Some(pending) = pending {
            call.throw_object(pending);
        }
        call.finish();
        outcome
    })
}

/// Where the agent wants a result. Only C code makes one.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct Out<T>(NonNull<T>);

impl<T> Out<T> {
    /// It returns a `Result` so that it can end a function.
    pub fn set(self, value: T) -> Result {
        // SAFETY: JVMTI makes the caller provide room for a result.
        unsafe { self.0.write(value) };
        Ok(())
    }
}

/// Memory that passes between the VM and an agent, for the receiver to free. It may be null.
#[repr(transparent)]
pub(crate) struct Block<T>(*mut T);

pub(crate) type OwnedText = Block<u8>;

impl<T> Block<T> {
    pub const NULL: Block<T> = Block(std::ptr::null_mut());

    pub fn with_room(bytes: usize) -> Result<Block<T>> {
        // SAFETY: `malloc` has no preconditions.
        let block = Block::<T>(unsafe { libc::malloc(bytes.max(1)) }.cast());
        require(!block.0.is_null(), Error::OutOfMemory)?;
        Ok(block)
    }

    pub fn of(values: Vec<T>) -> Result<Block<T>> {
        Block::with_tail::<()>(values.len(), &[], |_| values)
    }

    /// One block with `count` values, and after them a copy of `tail`, whose address `make` is given.
    pub fn with_tail<U: Copy>(
        count: usize,
        tail: &[U],
        make: impl FnOnce(*const U) -> Vec<T>,
    ) -> Result<Block<T>> {
        let offset = (count * size_of::<T>()).next_multiple_of(align_of::<U>());
        let block = Block::<T>::with_room(offset + size_of_val(tail))?;
        let tail_address = block.0.wrapping_byte_add(offset).cast::<U>();
        // SAFETY: the block has room for both parts, and `malloc` aligns it for any type.
        unsafe {
            tail_address.copy_from_nonoverlapping(tail.as_ptr(), tail.len());
            for (index, value) in make(tail_address).into_iter().take(count).enumerate() {
                block.0.add(index).write(value);
            }
        }
        Ok(block)
    }

    pub fn free(self) {
        // SAFETY: a block is null or from `malloc`, and JVMTI makes an agent free each one once.
        unsafe { libc::free(self.0.cast()) }
    }
}

impl Block<u8> {
    /// Frees the block and returns its bytes, unless it is null.
    ///
    /// # Safety
    /// It has `length` bytes.
    pub unsafe fn take(self, length: usize) -> Option<Vec<u8>> {
        let start = NonNull::new(self.0)?;
        // SAFETY: the caller's promise.
        let bytes = unsafe { std::slice::from_raw_parts(start.as_ptr(), length) }.to_vec();
        self.free();
        Some(bytes)
    }

    /// A C string of these bytes.
    pub fn terminated(bytes: &[u8]) -> Result<OwnedText> {
        Block::of([bytes, &[0]].concat())
    }

    /// A C string in modified UTF-8.
    pub fn text(name: &str) -> Result<OwnedText> {
        Block::terminated(&modified_utf8(name))
    }

    pub fn text_or_null(name: Option<&str>) -> Result<OwnedText> {
        name.map_or(Ok(Block::NULL), Block::text)
    }
}

pub(crate) fn modified_utf8(name: &str) -> Vec<u8> {
    text::modified_of_utf16(&text::utf16_of_name(name))
}

/// Gives the agent an array and its length.
pub(crate) fn set_array<T>(count: Out<i32>, array: Out<Block<T>>, values: Vec<T>) -> Result {
    count.set(values.len() as i32)?;
    array.set(Block::of(values)?)
}

/// Gives the agent a text, if it has asked for it.
pub(crate) fn set_text(wanted: Option<Out<OwnedText>>, text: Option<&str>) -> Result {
    wanted.map_or(Ok(()), |result| result.set(Block::text_or_null(text)?))
}

/// An array that the agent has passed.
pub(crate) fn read_array<T: Copy>(count: i32, array: Pointer<T>) -> Result<Vec<T>> {
    let count = natural(count)?;
    require(count == 0 || array.address() != 0, Error::NullPointer)?;
    Ok(array.read(count).to_vec())
}

/// A parameter that needs no thread to be understood.
pub(crate) trait Plain: Sized {
    type C;

    fn check(value: Self::C) -> Result<Self>;
}

/// Any parameter of a function that enters the VM.
pub(crate) trait FromC: Sized {
    type C;

    fn from_c(cx: &Thread, value: Self::C) -> Result<Self>;
}

impl<T: Plain> FromC for T {
    type C = T::C;

    fn from_c(_: &Thread, value: T::C) -> Result<T> {
        T::check(value)
    }
}

macro_rules! plain {
    ($($(<$generic:ident>)? for $type:ty as $c:ty: |$value:ident| $check:expr;)*) => {$(
        impl$(<$generic>)? Plain for $type {
            type C = $c;

            fn check($value: $c) -> Result<Self> {
                $check
            }
        }
    )*};
}

plain! {
    for i32 as i32: |value| Ok(value);
    for i64 as i64: |value| Ok(value);
    for f32 as f32: |value| Ok(value);
    for f64 as f64: |value| Ok(value);
    for usize as usize: |value| Ok(value);
    for bool as u8: |value| Ok(value != 0);
    for Reference as Reference: |value| Ok(value);
    for Callback as Option<Callback>: |function| function.ok_or(Error::NullPointer);
    for String as Pointer<std::ffi::c_char>: |text| text.name().ok_or(Error::NullPointer);
    for &'static Field as Option<Self>: |id| id.ok_or(Error::InvalidFieldid);
    for MethodVersion as MethodId: |id| method_of(id);
    <T> for Pointer<T> as Self: |pointer| Ok(pointer);
    <T> for Block<T> as Self: |block| Ok(block);
    <T> for Out<T> as Option<Self>: |result| result.ok_or(Error::NullPointer);
    <T> for Option<Out<T>> as Self: |result| Ok(result);
}

fn method_of(id: MethodId) -> Result<MethodVersion> {
    // SAFETY: the VM made the ID, and JVMTI lets an agent use it only while its class is loaded.
    unsafe {
        match id.obsolete_body() {
            Some(address) => Ok(MethodVersion::obsolete(&*(address as *const MethodBody))),
            None => (id.0 as *const runtime::Method)
                .as_ref()
                .map(MethodVersion::latest)
                .ok_or(Error::InvalidMethodid),
        }
    }
}

macro_rules! references {
    ($($type:ty: |$cx:ident, $reference:ident| $convert:expr;)*) => {$(
        impl FromC for $type {
            type C = Reference;

            fn from_c($cx: &Thread, $reference: Reference) -> Result<Self> {
                $convert
            }
        }
    )*};
}

references! {
    Option<Handle>: |cx, reference| Ok(reference.handle(cx));
    Handle: |cx, reference| reference.handle(cx).ok_or(Error::InvalidObject);
    Target: |cx, reference| Target::of(cx, reference);
    &'static Class: |cx, reference| class_of(cx, reference);
}

pub(crate) fn class_of(cx: &Thread, reference: Reference) -> Result<&'static Class> {
    let mirror = reference.handle(cx).ok_or(Error::InvalidClass)?;
    let is_mirror = cx.class_of(mirror).shape.kind == ShapeKind::Mirror;
    require(is_mirror, Error::InvalidClass)?;
    Ok(Class::of_mirror(cx.get(mirror)))
}

/// A function, or a closure that captures nothing, that can stand in the function table.
pub(crate) trait Function<Parameters>: Copy {
    /// A C function that calls this one in the `PHASES`, for an environment that has what it `NEEDS`.
    fn address<const PHASES: u8, const NEEDS: u64>(self) -> usize;
}

/// Makes the checks that every function starts with, and then calls `body` with the function `F`.
fn checked<F>(
    environment: Option<&'static Environment>,
    (phases, needs): (u8, u64),
    body: impl FnOnce(&'static Environment, F) -> Result,
) -> i32 {
    const { assert!(size_of::<F>() == 0) };
    let outcome = admit(environment, phases, needs).and_then(|environment| {
        // SAFETY: `F` has no bytes, and `Function::address` was called on a value of it.
        body(environment, unsafe { std::mem::zeroed() })
    });
    if let Err(error) = outcome {
        log::debug!("{} fails with {error:?}", std::any::type_name::<F>());
    }
    code_of(outcome)
}

fn admit(
    environment: Option<&'static Environment>,
    phases: u8,
    needs: u64,
) -> Result<&'static Environment> {
    require(Phase::current().is_among(phases), Error::WrongPhase)?;
    let environment = environment.ok_or(Error::InvalidEnvironment)?;
    require(environment.is_valid(), Error::InvalidEnvironment)?;
    require(environment.has(needs), Error::MustPossessCapability)?;
    Ok(environment)
}

/// These two tell the forms of function apart.
pub(crate) struct Entering;
pub(crate) struct Outside;

macro_rules! functions {
    ($($first:ident $($rest:ident)*)?) => {
        functions!(@impl $($first $($rest)*)?);
        $(functions!($($rest)*);)?
    };
    (@impl $($parameter:ident)*) => {
        functions!(@form Entering, &mut Call, FromC, [$($parameter)*], |environment, function| {
            enter(environment, |call| {
                $(let $parameter = $parameter::from_c(call, $parameter)?;)*
                function(call, $($parameter),*)
            })
        });
        functions!(@form Outside, &'static Environment, Plain, [$($parameter)*], |environment, function| {
            function(environment, $($parameter::check($parameter)?),*)
        });
    };
    (@form $form:ty, $first:ty, $kind:ident, [$($parameter:ident)*], $body:expr) => {
        impl<F, $($parameter: $kind),*> Function<($form, $($parameter,)*)> for F
        where
            F: Fn($first, $($parameter),*) -> Result + Copy,
        {
            fn address<const PHASES: u8, const NEEDS: u64>(self) -> usize {
                #[allow(non_snake_case, reason = "the macro names each value after its type")]
                extern "C" fn thunk<const PHASES: u8, const NEEDS: u64, F, $($parameter: $kind),*>(
                    environment: Option<&'static Environment>,
                    $($parameter: $parameter::C),*
                ) -> i32
                where
                    F: Fn($first, $($parameter),*) -> Result,
                {
                    checked::<F>(environment, (PHASES, NEEDS), $body)
                }
                thunk::<PHASES, NEEDS, F, $($parameter),*> as *const () as usize
            }
        }
    };
}

functions!(A B C D E);

/// A function that an agent has given the VM. Only C code makes one.
///
/// Every callback of JVMTI takes at most ten arguments, each an integer or a pointer. The C calling
/// convention lets a function ignore arguments that it does not expect, so one type serves for all.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct Callback(
    unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64) -> i32,
);

impl Callback {
    /// # Safety
    /// `arguments` are what the specification promises this callback.
    pub unsafe fn call(self, arguments: &[u64]) -> i32 {
        let mut words = [0; 10];
        words[..arguments.len()].copy_from_slice(arguments);
        let [a, b, c, d, e, f, g, h, i, j] = words;
        // SAFETY: the caller's promise.
        unsafe { self.0(a, b, c, d, e, f, g, h, i, j) }
    }

    /// Calls it as native code, with `environment` and the thread's `JNIEnv *` first.
    ///
    /// # Safety
    /// As for [`Callback::call`].
    pub unsafe fn call_with_jni(
        self,
        cx: &mut Thread,
        environment: &Environment,
        arguments: &[Argument],
    ) {
        cx.scope(|cx| {
            let mut words = vec![environment.address() as u64, 0];
            words.extend(arguments.iter().map(|argument| argument.word(cx)));
            jdk::tool_interface::call_c(cx, |jni| {
                words[1] = jni;
                // SAFETY: the caller's promise.
                unsafe { self.call(&words) };
            });
        });
    }
}

/// An argument of a callback.
#[derive(Clone, Copy)]
pub(crate) enum Argument {
    Word(u64),
    Object(Option<Handle>),
}

impl Argument {
    /// A `jvalue`.
    pub fn value(cx: &Thread, value: Value) -> Argument {
        match value {
            Value::Reference(object) => Argument::Object(object),
            primitive => Argument::Word(primitive.to_slot(cx)),
        }
    }

    pub fn pointer<T>(address: *const T) -> Argument {
        Argument::Word(address as u64)
    }

    fn word(self, cx: &Thread) -> u64 {
        match self {
            Argument::Word(word) => word,
            // The callback gets a reference of its own, which it may delete.
            Argument::Object(object) => {
                Reference::local(object.map(|object| cx.handle(cx.get(object)))).bits()
            }
        }
    }
}

macro_rules! arguments {
    ($($type:ty: |$value:ident| $convert:expr;)*) => {$(
        impl From<$type> for Argument {
            fn from($value: $type) -> Argument {
                $convert
            }
        }
    )*};
}

arguments! {
    bool: |flag| Argument::Word(flag.into());
    i64: |number| Argument::Word(number as u64);
    MethodId: |method| Argument::Word(method.0 as u64);
    Handle: |object| Argument::Object(Some(object));
    Option<Handle>: |object| Argument::Object(object);
}
