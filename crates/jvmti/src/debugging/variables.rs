//! Reading and writing the local variables of a frame.
//!
//! Slots carry no types, so a wrong write would break what the verifier has proved. A write must
//! keep the slot's kind, and an object must fit the variable's type if the class file gives that.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use classfile::{BasicType, descriptor};
use interpreter::SlotView;
use jdk::tool_interface::Reference;
use parking_lot::Mutex;
use runtime::{Location, Primitive, Thread, Value};

use super::observed;
use super::values::{KeptValue, slot_for, value_in};
use crate::boundary::{Call, Out};
use crate::error::{Error, Result, require};
use crate::threads::stack::{Frame, Stack, with_stack};
use crate::threads::{Target, ThreadId, current_id};

/// A local variable of some frame.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    thread: ThreadId,
    height: usize,
    index: usize,
}

/// Writes to frames that were not between two bytecodes, oldest first. The thread makes them itself,
/// at its next step.
static POSTPONED: Mutex<Vec<(Place, KeptValue)>> = Mutex::new(Vec::new());
/// Spares each step the lock.
static ARE_POSTPONED: AtomicBool = AtomicBool::new(false);

/// A slot of some frame, and what it holds.
struct Slot {
    place: Place,
    frame: Location,
    value: Value,
}

fn read_in(cx: &Thread, thread: Target, stack: &Stack, depth: i32, index: i32) -> Result<Slot> {
    let frame = stack.frame(depth)?;
    let place = Place {
        thread: thread.id,
        height: stack.height_of(depth),
        index: usize::try_from(index).map_err(|_| Error::InvalidSlot)?,
    };
    let postponed = POSTPONED.lock();
    let value = match postponed.iter().rfind(|(other, _)| *other == place) {
        Some((_, value)) => Some(value.get(cx)),
        None => match stack.locals(frame).get(place.index) {
            Some(SlotView::Unknown) => return Err(Error::OpaqueFrame),
            slot => slot.and_then(|slot| value_in(cx, *slot)),
        },
    };
    Ok(Slot {
        place,
        frame: frame.location,
        value: value.ok_or(Error::InvalidSlot)?,
    })
}

fn read(cx: &mut Thread, thread: Target, depth: i32, index: i32) -> Result<Slot> {
    with_stack(cx, thread, |cx, stack| {
        let method = stack.frame(depth)?.location.method;
        require(!method.is_native(), Error::OpaqueFrame)?;
        read_in(cx, thread, &stack, depth, index)
    })
}

pub(crate) fn get<T: Primitive>(
    cx: &mut Call,
    thread: Target,
    depth: i32,
    index: i32,
    result: Out<T>,
) -> Result {
    let value = read(cx, thread, depth, index)?.value;
    require(value.kind() == T::TYPE.kind(), Error::TypeMismatch)?;
    result.set(T::from_slot(value.to_slot(cx)))
}

fn give_object(cx: &mut Call, value: Value, result: Out<Reference>) -> Result {
    match value {
        Value::Reference(object) => result.set(cx.give(object)),
        _ => Err(Error::TypeMismatch),
    }
}

pub(crate) fn get_object(
    cx: &mut Call,
    thread: Target,
    depth: i32,
    index: i32,
    result: Out<Reference>,
) -> Result {
    let value = read(cx, thread, depth, index)?.value;
    give_object(cx, value, result)
}

/// `GetLocalInstance`, which works in a native method too.
pub(crate) fn get_receiver(
    cx: &mut Call,
    thread: Target,
    depth: i32,
    result: Out<Reference>,
) -> Result {
    let receiver = with_stack(cx, thread, |cx, stack| {
        let method = stack.frame(depth)?.location.method;
        require(!method.is_static(), Error::InvalidSlot)?;
        read_in(cx, thread, &stack, depth, 0)
    })?;
    give_object(cx, receiver.value, result)
}

/// The descriptor of the source variable that the slot holds at this point, if the class file says.
fn declared_type(frame: Location, index: i32) -> Option<&'static str> {
    let body = frame.body?;
    let mut variables = body.code.local_variables(body.pool).into_iter();
    let variable = variables
        .find(|it| i32::from(it.slot) == index && (it.start..it.end).contains(&frame.pc))?;
    Some(body.pool.utf8(variable.descriptor))
}

pub(crate) fn set<T: Into<Value>>(
    cx: &mut Call,
    thread: Target,
    depth: i32,
    index: i32,
    value: T,
) -> Result {
    let value = value.into();
    thread.check_stopped(cx)?;
    let old = read(cx, thread, depth, index)?;
    require(old.value.kind() == value.kind(), Error::TypeMismatch)?;
    if let Some(descriptor) = declared_type(old.frame, index) {
        let loader = old.frame.method.class().loader;
        require(value.has_type(cx, descriptor, loader), Error::TypeMismatch)?;
    }
    let is_written = with_stack(cx, thread, |cx, stack| {
        require(stack.thread.is_some(), Error::OpaqueFrame)?;
        // Unless it is observed, the innermost frame may have the old value at hand.
        let is_settled = depth > 0 || observed::is_observed(old.frame.method);
        Ok(is_settled && !has_postponed_writes() && write(cx, &stack, old.place, value))
    })?;
    if !is_written {
        let mut postponed = POSTPONED.lock();
        postponed.push((old.place, KeptValue::new(cx, value)));
        ARE_POSTPONED.store(true, SeqCst);
        drop(postponed);
        observed::update_observed(cx);
    }
    Ok(())
}

/// Returns false if the frame cannot be written now.
#[expect(unsafe_code)]
fn write(cx: &Thread, stack: &Stack, place: Place, value: Value) -> bool {
    let frame = stack.frames.iter().rev().nth(place.height - 1);
    let Some((thread, frame)) = stack.thread.zip(frame) else {
        return false;
    };
    // SAFETY: a thread whose stack we have stands still, and `set` has checked the type.
    unsafe { interpreter::set_local(thread, frame.engine_depth, place.index, slot_for(cx, value)) }
}

pub(super) fn has_postponed_writes() -> bool {
    ARE_POSTPONED.load(SeqCst)
}

/// Makes those of the current thread. The ones for frames that have ended are dropped.
pub(crate) fn make_postponed_writes(cx: &Thread) {
    if !has_postponed_writes() {
        return;
    }
    let mut postponed = POSTPONED.lock();
    postponed.retain(|(place, value)| {
        if Some(place.thread) != current_id(cx) {
            return true;
        }
        // The frame may be in the middle of a bytecode for which the VM is running other Java code.
        let stack = Stack::current(cx);
        !write(cx, &stack, *place, value.get(cx)) && stack.frames.len() > place.height
    });
    ARE_POSTPONED.store(!postponed.is_empty(), SeqCst);
    observed::observe_less_soon();
}

/// Whether the frame's first variables could be the arguments of a call of its method. Bytecode that
/// no compiler writes may keep other things there.
pub(super) fn holds_arguments(cx: &Thread, stack: &Stack, frame: Frame) -> bool {
    let method = frame.location.method;
    let (locals, loader) = (stack.locals(frame), method.class().loader);
    let mut index = usize::from(!method.is_static());
    let is_receiver = |slot: &SlotView| matches!(slot, SlotView::Reference(Some(it)) if it.class().is_subtype_of(method.class()));
    (method.is_static() || locals.first().is_some_and(is_receiver))
        && descriptor::parameters(method.descriptor).all(|parameter| {
            let value = locals.get(index).and_then(|slot| value_in(cx, *slot));
            index += BasicType::of(parameter).slots();
            value.is_some_and(|value| value.has_type(cx, parameter, loader))
        })
}
