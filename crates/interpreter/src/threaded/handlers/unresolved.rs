//! The instruction that stands for a bytecode until that has been [linked](crate::link), and then
//! turns itself into the real one.
//!
//! Its result's slot is in `a`, and its operands' in `b` and `c`. The real one has the same length.
//! Invariant: its operands are read and rewritten only under [`LINKING`], and the handler last.

use std::sync::atomic::Ordering::Relaxed;

use classfile::{BasicType, Bytecode, InvokeKind, decode};
use parking_lot::Mutex;
use runtime::{Field, Location, Thread, Throws};

use super::call::{CALL_WORDS, enter_slowly};
use super::object::{CAST_WORDS, produce_object};
use crate::frame::Slot;
use crate::link;
use crate::threaded::activation::Activation;
use crate::threaded::encode;
use crate::threaded::machine::{Control, Handler, Ip, Op, Registers, op, value_in};

pub static LINKING: Mutex<()> = Mutex::new(());

pub struct Unresolved<const WORDS: usize>;

impl<const WORDS: usize> Handler for Unresolved<WORDS> {
    const WORDS: usize = WORDS;

    #[inline(always)]
    fn run(_: &mut Registers) -> Control {
        Control::Slow(link_and_retry, 0)
    }
}

/// `checkcast`, or with `PRODUCES` `instanceof`. Null passes without the class being resolved.
pub struct UnresolvedTypeTest<const PRODUCES: bool>;

impl<const PRODUCES: bool> Handler for UnresolvedTypeTest<PRODUCES> {
    const WORDS: usize = CAST_WORDS;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        match r.fp.read::<i32>(r.ip.b()) {
            0 if PRODUCES => r.produce(0),
            0 => Control::Next,
            _ => Control::Slow(link_and_retry, 0),
        }
    }
}

/// The one of these that has room for whatever `bytecode` becomes.
pub fn unresolved_op(bytecode: Bytecode) -> Op {
    match bytecode {
        Bytecode::Invoke(..) => op::<Unresolved<CALL_WORDS>>(),
        Bytecode::CheckCast(_) => op::<UnresolvedTypeTest<false>>(),
        Bytecode::InstanceOf(_) => op::<UnresolvedTypeTest<true>>(),
        Bytecode::GetStatic(_)
        | Bytecode::PutStatic(_)
        | Bytecode::Ldc(_)
        | Bytecode::NewMultiArray(..) => op::<Unresolved<3>>(),
        _ => op::<Unresolved<2>>(),
    }
}

fn link_and_retry(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let site = top.location();
    let code = site.body.expect("bytecode").code;
    let (bytecode, _) = decode(code.bytecode, site.pc).expect("verified");
    // Often another bytecode has resolved the same entry already.
    if patch(cx, top, site, bytecode) {
        return Ok(0);
    }
    link::resolve(cx, site, bytecode)?;
    if patch(cx, top, site, bytecode) {
        return Ok(0);
    }
    run_once(cx, site, bytecode)
}

/// Returns whether the instruction is now a real one.
fn patch(cx: &Thread, top: Activation, site: Location, bytecode: Bytecode) -> bool {
    let ip: Ip = top.ip;
    let slots = {
        let _linking = LINKING.lock();
        if !ip.is(unresolved_op(bytecode)) {
            return true;
        }
        let slot = |index: isize| Some(Slot(index as i32));
        link::Slots {
            result: slot(ip.a()),
            first: slot(ip.b()),
            second: slot(ip.c() as isize),
        }
    };
    let Some(instruction) = link::instruction(cx, site, bytecode, slots) else {
        return false;
    };
    let (op, words) = encode::linked(&instruction, top.translation().tier);
    debug_assert_eq!(op.words, unresolved_op(bytecode).words, "{bytecode:?}");

    let _linking = LINKING.lock();
    if ip.is(unresolved_op(bytecode)) {
        for (index, word) in (1..).zip(&words[1..op.words]) {
            ip.word(index).store(*word, Relaxed);
        }
        ip.publish(op);
    }
    true
}

/// Does the work of a bytecode whose class this thread is initialising, or has yet to.
fn run_once(cx: &mut Thread, site: Location, bytecode: Bytecode) -> Throws<u64> {
    let pool = site.pool();
    match bytecode {
        Bytecode::GetStatic(index) | Bytecode::PutStatic(index) => {
            let field = pool.resolved_field(index).expect("resolved");
            let is_put = matches!(bytecode, Bytecode::PutStatic(_));
            Ok(access_static(cx, field, is_put))
        }
        Bytecode::New(index) => {
            let object = cx.new_instance(pool.resolved_class(index).expect("resolved"))?;
            Ok(produce_object(cx, object))
        }
        Bytecode::Invoke(InvokeKind::Static, index) => {
            enter_slowly(cx, pool.resolved_method(index).expect("resolved"))
        }
        _ => unreachable!("{bytecode:?} at {site} resolved, but did not link"),
    }
}

fn access_static(cx: &mut Thread, field: &Field, is_put: bool) -> u64 {
    let top = Activation::top(cx);
    let mirror = cx.object_in(field.class().mirror_root()).expect("a mirror");
    if !is_put {
        let value = mirror.field(cx, field).to_slot(cx);
        return top.produce(cx, 3, value);
    }
    let basic_type = match field.basic_type {
        BasicType::Boolean => BasicType::Int,
        other => other,
    };
    mirror.set_field(cx, field, value_in(cx, top.fp.slot(top.ip.b()), basic_type));
    top.finish(cx, 3)
}
