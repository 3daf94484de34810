//! The branches on classes that optimized code has. Each jumps by `c` if its answer is `WHEN`.

use std::marker::PhantomData;

use runtime::{Primitive, Thread, Throws};

use super::branch::jump_if;
use super::source::{A, B, Source};
use crate::threaded::activation::Activation;
use crate::threaded::machine::{Control, Handler, Registers, class_of_word, object};

/// Whether `S` is an object of the very class in `wide`.
pub struct IfExactly<S, const WHEN: bool>(PhantomData<S>);

impl<S: Source, const WHEN: bool> Handler for IfExactly<S, WHEN> {
    const WORDS: usize = 3;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let answer = match object(S::get(r)) {
            Some(object) => object.class().word() == r.ip.wide() as u32,
            None => false,
        };
        jump_if(r, answer == WHEN)
    }
}

/// Whether `S` is an instance of the class in `wide`. `b` is the answer for null.
pub struct IfInstance<S, const WHEN: bool>(PhantomData<S>);

impl<S: Source, const WHEN: bool> Handler for IfInstance<S, WHEN> {
    const WORDS: usize = 3;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let Some(object) = object(S::get(r)) else {
            return jump_if(r, (r.ip.b() != 0) == WHEN);
        };
        let (class, target) = (object.class(), r.ip.wide() as u32);
        match class.quick_subtype_of(class_of_word(target)) {
            Some(answer) => jump_if(r, answer == WHEN),
            None => Control::Slow(search::<WHEN>, pair(class.word(), target)),
        }
    }
}

/// Whether `B` may be stored in the array `A`.
pub struct IfStorable<const WHEN: bool>;

impl<const WHEN: bool> Handler for IfStorable<WHEN> {
    const WORDS: usize = 3;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let (Some(array), Some(value)) = (object(A::get(r)), object(B::get(r))) else {
            return jump_if(r, WHEN);
        };
        let Some(component) = array.class().component() else {
            return jump_if(r, !WHEN);
        };
        match value.class().quick_subtype_of(component) {
            Some(answer) => jump_if(r, answer == WHEN),
            None => Control::Slow(search::<WHEN>, pair(value.class().word(), component.word())),
        }
    }
}

#[inline(always)]
fn pair(class: u32, target: u32) -> u64 {
    class.to_slot() << 32 | target.to_slot()
}

/// For a class that lies too deep in the hierarchy for the quick test.
fn search<const WHEN: bool>(cx: &mut Thread, pair: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let answer = class_of_word((pair >> 32) as u32).is_subtype_of(class_of_word(pair as u32));
    if answer == WHEN {
        top.at(top.ip.offset(top.ip.c())).resume(cx);
        return Ok(0);
    }
    Ok(top.finish(cx, 3))
}
