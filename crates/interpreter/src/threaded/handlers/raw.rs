//! The accesses of `Unsafe` that the optimizer has made into instructions. The object is in slot `b`.
//! The halves of `c` name the slots of the offset and of the value.
//!
//! With a null object the offset is an address, which may lie in a mapped file that has shrunk. The
//! access then deoptimizes, and baseline code throws.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use classfile::BasicType;
use heap::Ref;
use runtime::{Primitive, fallible};

use super::memory::{Reference, Storage, by_storage};
use super::pick;
use crate::ir::RawAccess;
use crate::threaded::activation::Activation;
use crate::threaded::deoptimize;
use crate::threaded::machine::{Control, Handler, Op, Registers, op};

const FAULTED: Control = Control::Slow(
    |cx, _| deoptimize::rebuild(cx, Activation::top(cx), None).map(|()| 0),
    0,
);

#[inline(always)]
fn address(r: &Registers) -> usize {
    let object = Ref::from_bits(r.fp.get(r.ip.b()) as u32);
    let offset = r.fp.get(r.ip.c_halves()[0]) as usize;
    object.address().wrapping_add(offset)
}

/// Serves for volatile loads too, since a volatile store has the fence.
pub struct RawLoad<S>(PhantomData<S>);

impl<S: Storage> Handler for RawLoad<S> {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        // SAFETY: whoever calls `Unsafe` promises that the place exists.
        match unsafe { fallible::load::<S::Stored>(address(r)) } {
            Some(bits) => r.produce(S::widen(Primitive::from_slot(bits))),
            None => FAULTED,
        }
    }
}

pub struct RawStore<S, const VOLATILE: bool>(PhantomData<S>);

impl<S: Storage, const VOLATILE: bool> Handler for RawStore<S, VOLATILE> {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let (address, value) = (address(r), r.fp.get(r.ip.c_halves()[1]));
        // SAFETY: as above. One machine instruction makes the store, so it is atomic if aligned.
        if unsafe { fallible::store::<S::Stored>(address, value) }.is_none() {
            return FAULTED;
        }
        if S::IS_REFERENCE {
            heap::write_barrier(address);
        }
        if VOLATILE {
            std::sync::atomic::fence(SeqCst);
        }
        Control::Next
    }
}

/// `wide` names the slot of the expected value.
pub struct CompareAndExchange<S>(PhantomData<S>);

impl<S: Storage> Handler for CompareAndExchange<S> {
    const WORDS: usize = 3;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let address = address(r);
        let (expected, value) = (r.fp.get(r.ip.wide() as isize), r.fp.get(r.ip.c_halves()[1]));
        // SAFETY: as above, and the place of an atomic update is aligned.
        let found = unsafe { fallible::compare_exchange::<S::Stored>(address, expected, value) };
        let Some(found) = found else {
            return FAULTED;
        };
        if S::IS_REFERENCE {
            heap::write_barrier(address);
        }
        r.produce(found as i64)
    }
}

/// With `ADDS` it adds the value, and else it stores it. The object is not null.
pub struct GetAndUpdate<S, const ADDS: bool>(PhantomData<S>);

impl<S: Storage, const ADDS: bool> Handler for GetAndUpdate<S, ADDS> {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let (address, value) = (address(r), r.fp.get(r.ip.c_halves()[1]));
        let (narrow, wide) = (address as *mut u32, address as *mut u64);
        // SAFETY: as above.
        let found = unsafe {
            match (size_of::<S::Stored>(), ADDS) {
                (8, true) => AtomicU64::from_ptr(wide).fetch_add(value, SeqCst),
                (8, false) => AtomicU64::from_ptr(wide).swap(value, SeqCst),
                (_, true) => AtomicU32::from_ptr(narrow)
                    .fetch_add(value as u32, SeqCst)
                    .into(),
                (_, false) => AtomicU32::from_ptr(narrow)
                    .swap(value as u32, SeqCst)
                    .into(),
            }
        };
        if S::IS_REFERENCE {
            heap::write_barrier(address);
        }
        r.produce(found as i64)
    }
}

pub fn raw_access(access: RawAccess, basic_type: BasicType) -> Op {
    match access {
        RawAccess::Load { .. } => by_storage!(load basic_type, S, op::<RawLoad<S>>()),
        RawAccess::Store { is_volatile: true } => {
            by_storage!(store basic_type, S, op::<RawStore<S, true>>())
        }
        RawAccess::Store { .. } => by_storage!(store basic_type, S, op::<RawStore<S, false>>()),
        RawAccess::CompareAndExchange => pick!(basic_type, S: {
            BasicType::Long => i64, BasicType::Reference => Reference, _ => i32
        } op::<CompareAndExchange<S>>()),
        RawAccess::GetAndAdd => pick!(basic_type, S: {
            BasicType::Long => i64, _ => i32
        } op::<GetAndUpdate<S, true>>()),
        RawAccess::GetAndSet => pick!(basic_type, S: {
            BasicType::Long => i64, BasicType::Reference => Reference, _ => i32
        } op::<GetAndUpdate<S, false>>()),
    }
}
