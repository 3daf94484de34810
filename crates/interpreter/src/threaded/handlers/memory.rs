//! Fields and array elements. A static field is a field of its class's mirror.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{self, Relaxed, Release, SeqCst};

use classfile::{Access, BasicType};
use heap::{ELEMENTS_OFFSET, LENGTH_OFFSET};
use runtime::{Field, Object, Primitive, Thread, Throws, exception};

use super::source::{A, Acc, B, C, Imm, Input, Root, Short, Source, words};
use super::{non_null, pick};
use crate::ir::Element;
use crate::threaded::activation::Activation;
use crate::threaded::deoptimize::fail;
use crate::threaded::machine::{Control, Handler, Op, Registers, load, object, op, store};

/// How a value is kept in the heap.
pub trait Storage: 'static {
    type Stored: Primitive;
    /// Its type in a frame.
    type Value: Primitive;
    const LOAD: Ordering = Relaxed;
    const STORE: Ordering = Relaxed;
    const IS_REFERENCE: bool = false;
    /// How many of an array's elements one value takes.
    const ELEMENTS: u32 = 1;

    #[inline(always)]
    fn load(address: usize) -> Self::Value {
        Self::widen(load(address, Self::LOAD))
    }

    #[inline(always)]
    fn widen(stored: Self::Stored) -> Self::Value {
        Self::Value::from_slot(stored.to_slot())
    }

    #[inline(always)]
    fn store(address: usize, value: Self::Value) {
        store(
            address,
            Self::Stored::from_slot(value.to_slot()),
            Self::STORE,
        );
        if Self::IS_REFERENCE {
            heap::write_barrier(address);
        }
    }
}

macro_rules! storage {
    ($($stored:ty => $value:ty),*) => {$(
        impl Storage for $stored {
            type Stored = $stored;
            type Value = $value;
        }
    )*};
}

storage!(bool => i32, i8 => i32, u16 => i32, i16 => i32, i32 => i32, i64 => i64, f32 => f32, f64 => f64);

/// Only storing a reference differs from an `int`. It releases, so that no thread can see an object
/// before its header and final fields.
pub struct Reference;

impl Storage for Reference {
    type Stored = i32;
    type Value = i32;
    const STORE: Ordering = Release;
    const IS_REFERENCE: bool = true;
}

/// A `char` in a string's array of bytes.
pub struct Utf16;

impl Storage for Utf16 {
    type Stored = u16;
    type Value = i32;
    const ELEMENTS: u32 = 2;
}

pub struct Volatile<S>(PhantomData<S>);

impl<S: Storage> Storage for Volatile<S> {
    type Stored = S::Stored;
    type Value = S::Value;
    const LOAD: Ordering = SeqCst;
    const STORE: Ordering = SeqCst;
    const IS_REFERENCE: bool = S::IS_REFERENCE;
}

/// Evaluates `$body` with `$alias` as the [`Storage`] for loading, or for storing, a `$basic_type`.
macro_rules! by_storage {
    (load $basic_type:expr, $alias:ident, $body:expr) => {
        by_storage!($basic_type, $alias, $body, i8, i16, i32)
    };
    (store $basic_type:expr, $alias:ident, $body:expr) => {
        by_storage!($basic_type, $alias, $body, bool, u16, Reference)
    };
    ($basic_type:expr, $alias:ident, $body:expr, $boolean:ty, $short:ty, $reference:ty) => {
        pick!($basic_type, $alias: {
            BasicType::Boolean => $boolean, BasicType::Byte => i8, BasicType::Char => u16, BasicType::Short => $short,
            BasicType::Int => i32, BasicType::Long => i64, BasicType::Float => f32, BasicType::Double => f64,
            BasicType::Reference | BasicType::Void => $reference,
        } $body)
    };
}

pub(super) use by_storage;

/// `a = O.field`, at offset `c`.
pub struct GetField<S, O>(PhantomData<(S, O)>);

impl<S: Storage, O: Source> Handler for GetField<S, O> {
    const WORDS: usize = O::WORDS;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let holder = non_null!(O::get(r));
        r.produce(S::load(holder.address() + r.ip.c() as u32 as usize))
    }
}

/// `O.field = V`, at offset `c`.
pub struct PutField<S, O, V>(PhantomData<(S, O, V)>);

impl<S: Storage, O: Source, V: Source> Handler for PutField<S, O, V> {
    const WORDS: usize = words::<O, V>();

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let holder = non_null!(O::get(r));
        S::store(holder.address() + r.ip.c() as u32 as usize, V::get(r));
        Control::Next
    }
}

/// Reads a value of `basic_type` from the holder in `b`, or from the mirror in `wide` if there is none.
pub fn get_field(basic_type: BasicType, is_volatile: bool, holder: Option<Input>) -> Op {
    // On x86-64 a volatile load is a plain one, and sharing its handler lets it be fused.
    let needs_fence = is_volatile && !cfg!(target_arch = "x86_64");
    by_storage!(load basic_type, S, match holder {
        None if needs_fence => op::<GetField<Volatile<S>, Root>>(),
        _ if needs_fence => op::<GetField<Volatile<S>, B>>(),
        None => op::<GetField<S, Root>>(),
        Some(Input::Acc(_)) => op::<GetField<S, Acc>>(),
        Some(_) => op::<GetField<S, B>>(),
    })
}

/// The holder is in `a`. The value is in `b`, and may be a short constant unless the field is
/// static or volatile.
pub fn put_field(field: &Field, holder: Input, value: Input) -> Op {
    let is_volatile = field.access.contains(Access::VOLATILE);
    by_storage!(store field.basic_type, S, match (holder, value) {
        _ if is_volatile && field.is_static() => op::<PutField<Volatile<S>, Root, B>>(),
        _ if is_volatile => op::<PutField<Volatile<S>, A, B>>(),
        (_, Input::Acc(_)) if field.is_static() => op::<PutField<S, Root, Acc>>(),
        _ if field.is_static() => op::<PutField<S, Root, B>>(),
        (_, Input::Constant(_)) => op::<PutField<S, A, Short>>(),
        (_, Input::Acc(_)) => op::<PutField<S, A, Acc>>(),
        (Input::Acc(_), _) => op::<PutField<S, Acc, B>>(),
        _ => op::<PutField<S, A, B>>(),
    })
}

/// The address of an element, or the end of the instruction with the right exception.
macro_rules! element {
    ($array:expr, $index:expr, $storage:ty) => {{
        let (array, index): (Object, i32) = ($array, $index);
        let length =
            load::<i32>(array.address() + LENGTH_OFFSET, Relaxed) as u32 / <$storage>::ELEMENTS;
        if index as u32 >= length {
            return Control::Slow(
                throw_out_of_bounds,
                u64::from(length) << 32 | index.to_slot(),
            );
        }
        array.address() + ELEMENTS_OFFSET + index as u32 as usize * size_of::<<$storage>::Stored>()
    }};
}

fn throw_out_of_bounds(cx: &mut Thread, detail: u64) -> Throws<u64> {
    let (index, length) = (detail as i32, detail >> 32);
    fail(cx, |cx| {
        let message = format_args!("Index {index} out of bounds for length {length}");
        cx.throw(exception::ARRAY_INDEX, message)
    })
}

/// `a = O[I]`.
pub struct ArrayLoad<S, O, I>(PhantomData<(S, O, I)>);

impl<S: Storage, O: Source, I: Source> Handler for ArrayLoad<S, O, I> {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        r.produce(S::load(element!(non_null!(O::get(r)), I::get(r), S)))
    }
}

/// The array is in `b`, and the index in `c`. Unless the element is UTF-16, that may be a constant.
pub fn array_load(element: Element, array: Input, index: Input) -> Op {
    if element == Element::Utf16 {
        return op::<ArrayLoad<Utf16, B, C>>();
    }
    by_storage!(load element.basic_type(), S, match (array, index) {
        (Input::Acc(_), Input::Constant(_)) => op::<ArrayLoad<S, Acc, Imm>>(),
        (_, Input::Constant(_)) => op::<ArrayLoad<S, B, Imm>>(),
        (_, Input::Acc(_)) => op::<ArrayLoad<S, B, Acc>>(),
        (Input::Acc(_), _) => op::<ArrayLoad<S, Acc, C>>(),
        _ => op::<ArrayLoad<S, B, C>>(),
    })
}

/// `O[I] = V`, where `a` names the array's slot.
pub struct ArrayStore<S, O, I, V>(PhantomData<(S, O, I, V)>);

impl<S: Storage, O: Source, I: Source, V: Source> Handler for ArrayStore<S, O, I, V> {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let array = non_null!(O::get(r));
        let address = element!(array, I::get(r), S);
        let mut value: S::Value = V::get(r);
        // `bastore` serves arrays of both bytes and booleans.
        if size_of::<S::Stored>() == 1 && array.class().element_type() == Some(BasicType::Boolean) {
            value = S::Value::from_slot(value.to_slot() & 1);
        }
        if S::IS_REFERENCE
            && let Some((stored, component)) =
                object(value.to_slot() as i32).zip(array.class().component())
            && stored.class().quick_subtype_of(component) != Some(true)
        {
            return Control::Slow(
                store_with_check,
                I::get::<i32>(r).to_slot() << 32 | value.to_slot(),
            );
        }
        S::store(address, value);
        Control::Next
    }
}

fn store_with_check(cx: &mut Thread, detail: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let (array, value) = object(top.fp.get(top.ip.a()) as i32)
        .zip(object(detail as i32))
        .expect("checked by the handler");
    if !array.can_store(Some(value)) {
        let class = value.class();
        return fail(cx, |cx| cx.throw(exception::ARRAY_STORE, class));
    }
    array.set_element((detail >> 32) as usize, Some(value));
    Ok(top.finish(cx, 2))
}

/// The index is in `b` and the value in `c`; either may be a constant that fits, unless the
/// element is UTF-16.
pub fn array_store(element: Element, index: Input, value: Input) -> Op {
    if element == Element::Utf16 {
        return op::<ArrayStore<Utf16, A, B, C>>();
    }
    by_storage!(store element.basic_type(), S, match (index, value) {
        (Input::Constant(_), Input::Constant(_)) => op::<ArrayStore<S, A, Short, Imm>>(),
        (Input::Constant(_), _) => op::<ArrayStore<S, A, Short, C>>(),
        (_, Input::Constant(_)) => op::<ArrayStore<S, A, B, Imm>>(),
        (_, Input::Acc(_)) => op::<ArrayStore<S, A, B, Acc>>(),
        (Input::Acc(_), _) => op::<ArrayStore<S, A, Acc, C>>(),
        _ => op::<ArrayStore<S, A, B, C>>(),
    })
}
