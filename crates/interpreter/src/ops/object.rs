//! Instructions on whole objects: allocation, type tests and throwing.

use std::marker::PhantomData;

use runtime::{Handle, Primitive, Thread, Throws, exception};
use smallvec::SmallVec;

use super::non_null;
use super::source::{A, B, Source};
use crate::frame::Activation;
use crate::machine::{Flow, Instruction, Registers, object};

pub fn throw_null_pointer(cx: &mut Thread, _: u64) -> Throws<u64> {
    Err(cx.throw_plain(exception::NULL_POINTER))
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

/// What is left of a call whose callee was inlined: throws if `A` is null.
pub struct NullCheck;

impl Instruction for NullCheck {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        non_null!(A::get(r));
        Flow::Next
    }
}

/// `a = new` of the class `c`, which is initialised.
pub struct New;

impl Instruction for New {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        // SAFETY: the operand is a class word, and this is the object's size.
        match unsafe {
            r.cx.allocate_in_tlab(r.ip.c() as u32, r.ip.class().shape.size as usize, None)
        } {
            Some(object) => r.produce(object.bits() as i32),
            None => Flow::Slow(new_slowly, 0),
        }
    }
}

fn new_slowly(cx: &mut Thread, _: u64) -> Throws<u64> {
    let object = cx.new_instance(Activation::top(cx).ip.class())?;
    Ok(produce_object(cx, object))
}

/// `a = new` array of the class `c` and of length `B`.
pub struct NewArray;

impl Instruction for NewArray {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        // A negative length becomes too large for any TLAB.
        let length = B::get::<i32>(r) as u32;
        let size = heap::array_size(r.ip.class().element_shift(), length as usize);
        // SAFETY: the operand is a class word, and this is the object's size.
        match unsafe { r.cx.allocate_in_tlab(r.ip.c() as u32, size, Some(length)) } {
            Some(array) => r.produce(array.bits() as i32),
            None => Flow::Slow(new_array_slowly, length.into()),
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

impl Instruction for NewMultiArray {
    const WORDS: usize = 3;

    #[inline(always)]
    fn run(_: &mut Registers) -> Flow {
        Flow::Slow(new_multi_array, 0)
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

/// `a = (c) S`, where `b` names the operand's slot.
pub struct CheckCast<S>(PhantomData<S>);

impl<S: Source> Instruction for CheckCast<S> {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        let bits: i32 = S::get(r);
        match object(bits).map_or(Some(true), |object| {
            object.class().quick_subtype_of(r.ip.class())
        }) {
            Some(true) => r.produce(bits),
            _ => Flow::Slow(cast_slowly, bits.to_slot()),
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
        return Ok(top.produce(cx, 2, bits));
    }
    let places = class.location_beside(cx, target);
    Err(cx.throw(
        exception::CLASS_CAST,
        format_args!("class {class} cannot be cast to class {target} ({places})"),
    ))
}

/// `a = S instanceof c`.
pub struct InstanceOf<S>(PhantomData<S>);

impl<S: Source> Instruction for InstanceOf<S> {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        let bits: i32 = S::get(r);
        match object(bits).map_or(Some(false), |object| {
            object.class().quick_subtype_of(r.ip.class())
        }) {
            Some(answer) => r.produce(i32::from(answer)),
            None => Flow::Slow(test_slowly, bits.to_slot()),
        }
    }
}

fn test_slowly(cx: &mut Thread, bits: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let answer =
        object(bits as i32).is_some_and(|object| object.class().is_subtype_of(top.ip.class()));
    Ok(top.produce(cx, 2, answer.into()))
}

/// Ends `Object`'s constructor: from here on, `A` is finalizable.
pub struct Constructed;

impl Instruction for Constructed {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        let bits: i32 = A::get(r);
        if non_null!(bits).class().has_finalizer() {
            Flow::Slow(register_finalizer, bits.to_slot())
        } else {
            Flow::Next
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

impl Instruction for Throw {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        Flow::Slow(
            |cx, bits| rooted(cx, bits).and_then(|throwable| Err(cx.throw_object(throwable))),
            r.fp.get(r.ip.a()),
        )
    }
}
