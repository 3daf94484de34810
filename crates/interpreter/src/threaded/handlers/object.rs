//! Instructions on whole objects: allocation, type tests and throwing.

use std::marker::PhantomData;

use runtime::{Handle, Primitive, Thread, Throws, exception};
use smallvec::SmallVec;

use super::non_null;
use super::source::{A, B, Source};
use crate::threaded::activation::Activation;
use crate::threaded::deoptimize::fail;
use crate::threaded::machine::{Control, Handler, Registers, object};

pub fn throw_null_pointer(cx: &mut Thread, _: u64) -> Throws<u64> {
    fail(cx, |cx| cx.throw_plain(exception::NULL_POINTER))
}

/// Roots the reference that a handler passed to its slow path.
pub fn rooted(cx: &mut Thread, bits: u64) -> Throws<Handle> {
    let handle = object(bits as i32).map(|object| cx.handle(object));
    cx.non_null(handle)
}

/// Ends a two-word instruction whose slow path has made `result`.
pub fn produce_object(cx: &mut Thread, result: Handle) -> u64 {
    Activation::top(cx).produce(cx, 2, cx.get(result).to_ref().bits().into())
}

/// `a = new` of the class `c`, which is initialised.
pub struct New;

impl Handler for New {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        // SAFETY: the operand is a class word, and this is the object's size.
        match unsafe {
            r.cx.allocate_in_tlab(r.ip.c() as u32, r.ip.class().shape.size as usize, None)
        } {
            Some(object) => r.produce(object.bits() as i32),
            None => Control::Slow(new_slowly, 0),
        }
    }
}

fn new_slowly(cx: &mut Thread, _: u64) -> Throws<u64> {
    let object = cx.new_instance(Activation::top(cx).ip.class())?;
    // It may be old already, and compiled code stores into a new object without a write barrier.
    heap::write_barrier_range(cx.get(object).address(), cx.get(object).size());
    Ok(produce_object(cx, object))
}

/// `a = new` array of the class `c` and of length `B`.
pub struct NewArray;

impl Handler for NewArray {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        // A negative length becomes too large for any TLAB.
        let length = B::get::<i32>(r) as u32;
        let size = heap::array_size(r.ip.class().element_shift(), length as usize);
        // SAFETY: the operand is a class word, and this is the object's size.
        match unsafe { r.cx.allocate_in_tlab(r.ip.c() as u32, size, Some(length)) } {
            Some(array) => r.produce(array.bits() as i32),
            None => Control::Slow(new_array_slowly, length.into()),
        }
    }
}

fn new_array_slowly(cx: &mut Thread, length: u64) -> Throws<u64> {
    let array = cx.new_array(
        Activation::top(cx)
            .ip
            .class()
            .component()
            .expect("an array class"),
        length as i32,
    )?;
    Ok(produce_object(cx, array))
}

/// `a = new` array of the class `c`. `wide` says how many lengths there are, from slot `b` on.
pub struct NewMultiArray;

impl Handler for NewMultiArray {
    const WORDS: usize = 3;

    #[inline(always)]
    fn run(_: &mut Registers) -> Control {
        Control::Slow(new_multi_array, 0)
    }
}

fn new_multi_array(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let lengths: SmallVec<[i32; 4]> = (top.ip.b()..)
        .take(top.ip.wide() as usize)
        .map(|slot| top.fp.read(slot))
        .collect();
    let array = cx.new_multi_array(top.ip.class(), &lengths)?;
    Ok(top.produce(
        cx,
        NewMultiArray::WORDS,
        cx.get(array).to_ref().bits().into(),
    ))
}

/// A cast or a type test has room for a [`TypeProfile`](super::counting::TypeProfile).
pub const CAST_WORDS: usize = 4;

/// Throws unless `B` is null or an instance of the class `c`.
pub struct CheckCast;

impl Handler for CheckCast {
    const WORDS: usize = CAST_WORDS;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let bits: i32 = B::get(r);
        match object(bits) {
            Some(object) if object.class().quick_subtype_of(r.ip.class()) != Some(true) => {
                Control::Slow(cast_slowly, bits.to_slot())
            }
            _ => Control::Next,
        }
    }
}

fn cast_slowly(cx: &mut Thread, bits: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let (class, target) = (
        object(bits as i32).expect("null passes").class(),
        top.ip.class(),
    );
    if class.is_subtype_of(target) {
        return Ok(top.finish(cx, CAST_WORDS));
    }
    let places = class.location_beside(cx, target);
    Err(cx.throw(
        exception::CLASS_CAST,
        format_args!("class {class} cannot be cast to class {target} ({places})"),
    ))
}

/// `a = S instanceof c`.
pub struct InstanceOf<S>(PhantomData<S>);

impl<S: Source> Handler for InstanceOf<S> {
    const WORDS: usize = CAST_WORDS;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let bits: i32 = S::get(r);
        match object(bits).map_or(Some(false), |object| {
            object.class().quick_subtype_of(r.ip.class())
        }) {
            Some(answer) => r.produce(i32::from(answer)),
            None => Control::Slow(test_slowly, bits.to_slot()),
        }
    }
}

fn test_slowly(cx: &mut Thread, bits: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let answer =
        object(bits as i32).is_some_and(|object| object.class().is_subtype_of(top.ip.class()));
    Ok(top.produce(cx, CAST_WORDS, answer.into()))
}

/// `a = B.getClass()`.
pub struct GetClass;

impl Handler for GetClass {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let class = non_null!(B::get(r)).class();
        r.produce(class.mirror_root().get().bits() as i32)
    }
}

/// `a = Thread.currentThread()`.
pub struct CurrentThread;

impl Handler for CurrentThread {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        r.produce(r.cx.current.get().bits() as i32)
    }
}

/// `a = Thread.currentCarrierThread()`.
pub struct CarrierThread;

impl Handler for CarrierThread {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        r.produce(r.cx.carrier.get().bits() as i32)
    }
}

/// Ends `Object`'s constructor: from here on, `A` is finalizable.
pub struct Constructed;

impl Handler for Constructed {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let bits: i32 = A::get(r);
        if non_null!(bits).class().has_finalizer() {
            Control::Slow(register_finalizer, bits.to_slot())
        } else {
            Control::Next
        }
    }
}

fn register_finalizer(cx: &mut Thread, bits: u64) -> Throws<u64> {
    let object = rooted(cx, bits)?;
    cx.register_finalizer(object)?;
    Ok(Activation::top(cx).finish(cx, Constructed::WORDS))
}

/// Throws `A`.
pub struct Throw;

impl Handler for Throw {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        Control::Slow(
            |cx, bits| rooted(cx, bits).and_then(|throwable| Err(cx.throw_object(throwable))),
            r.fp.get(r.ip.a()),
        )
    }
}
