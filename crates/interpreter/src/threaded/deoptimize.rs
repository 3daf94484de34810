//! Deoptimization: the one way out of optimized code.
//!
//! Optimized code covers only what has been seen to happen. When anything else does, its frame is
//! replaced, in place, by the frames that baseline code would have at that point: one for the
//! method, and one for each inlined call in progress. The site's [`State`] says what goes where.
//! Baseline code can do everything, so it takes it from there.
//!
//! That serves a guard that fails, an exception that may be caught, a class that loads and breaks
//! an assumption, a redefined method, and a debugger that stops in a hot loop. Machine code comes
//! here too, by way of its [twin](super::native).

use classfile::{BasicType, Kind};
use runtime::{Handle, Thread, Thrown, Throws, Value};
use smallvec::SmallVec;

use super::activation::{Activation, Fp};
use super::machine::{Control, Handler, Registers, object};
use super::{continuation, native};
use crate::ir::{Guess, Operand, Reason, State, Unallocated};
use crate::tiers;

/// Gives up, for the reason that `c` numbers.
pub struct Deoptimize;

const REASONS: [Reason; 7] = [
    Reason::Throws,
    Reason::Unseen,
    Reason::LeftLoop,
    Reason::Guessed(Guess::Hoisting),
    Reason::Guessed(Guess::Bounds),
    Reason::Guessed(Guess::ShortLoop),
    Reason::Guessed(Guess::Operand),
];

impl Deoptimize {
    pub fn number_of(reason: Reason) -> i32 {
        let index = REASONS.iter().position(|known| *known == reason);
        index.expect("every reason is listed") as i32
    }
}

impl Handler for Deoptimize {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        Control::Slow(give_up, r.ip.c() as u64)
    }
}

fn give_up(cx: &mut Thread, reason: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let reason = REASONS[reason as usize];
    if !matches!(reason, Reason::Throws | Reason::LeftLoop) {
        tiers::deoptimized(top.translation(), top.location(), reason);
    }
    rebuild(cx, top, None).map(|()| 0)
}

/// Ends an instruction whose check has failed. In optimized code that may be the check of another
/// bytecode, so baseline code makes it again, and throws.
pub fn fail(cx: &mut Thread, throw: impl FnOnce(&mut Thread) -> Thrown) -> Throws<u64> {
    let top = Activation::top(cx);
    match top.state() {
        Some(_) => rebuild(cx, top, None).map(|()| 0),
        None => Err(throw(cx)),
    }
}

/// In code that may no longer run, takes the place of each instruction that follows a safepoint.
/// A frame of that code can only be standing at a safepoint, so this is the next thing that it does.
pub struct Invalidated;

impl Handler for Invalidated {
    #[inline(always)]
    fn run(_: &mut Registers) -> Control {
        Control::Slow(leave_invalid_code, 0)
    }
}

fn leave_invalid_code(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let translation = top.translation();
    let safepoints = &translation.optimized().safepoints;
    let index = safepoints.binary_search_by_key(&translation.offset_of(top.ip), |ends| ends.1);
    let safepoint = translation.at(safepoints[index.expect("after a safepoint")].0);
    let result = top.fp.get(safepoint.a());
    rebuild(cx, top.at(safepoint), Some(result)).map(|()| 0)
}

/// Replaces the thread's innermost frame, which is optimized, and leaves the thread in the innermost
/// new one. That stands at the site's instruction, or after it if that has given its `result`.
///
/// If there is no room for an object that was never made, the frame ends without running any of
/// its handlers, as in HotSpot, and the caller is left with the `OutOfMemoryError`.
pub fn rebuild(cx: &mut Thread, activation: Activation, result: Option<u64>) -> Throws<()> {
    native::take_over(cx, activation.fp);
    activation.resume(cx);
    let optimized = activation.translation().optimized();
    let innermost = activation.state().expect("optimized code");
    let mut states = SmallVec::<[&State; 8]>::new();
    optimized
        .states
        .chain(innermost)
        .for_each(|state| states.push(state));
    states.reverse();
    let state = &optimized.states[innermost];

    // Everything is read before anything is written, since the new frames overlap the old one.
    let mut contents = SmallVec::<[Content; 32]>::new();
    for variable in states.iter().flat_map(|state| &state.variables) {
        contents.push(Content::of(activation.fp, variable.kind, variable.value));
    }
    let is_done = result.is_some();
    let result = result.zip(state.resumption.result);
    contents.extend(result.map(|(bits, (_, kind))| Content::Bits(kind, bits)));
    if let Err(thrown) = make_objects(cx, activation, state, &mut contents) {
        let error = cx.catch(thrown);
        abandon(cx, activation, &states);
        return Err(cx.throw_object(error));
    }

    let mut contents = contents.iter().map(|content| content.bits(cx));
    let mut caller = activation.fp.caller();
    let mut bottom = activation.bottom();
    for state in &states {
        let baseline = optimized.baseline_of(state);
        let fp = bottom.slot(baseline.layout.locals as isize);
        // The frame map of baseline code also covers variables that will not be read again.
        (0..(baseline.layout.locals + baseline.extent) as isize).for_each(|at| bottom.set(at, 0));
        fp.link(caller, Some(baseline.start()));
        for (variable, bits) in state.variables.iter().zip(&mut contents) {
            fp.store(variable.slot, bits);
        }
        let ip = baseline.at(state.resumption.at);
        caller = Activation { fp, ip };
        bottom = state.resumption.arguments.map_or(fp, |first| fp.at(first));
    }
    let bits = contents.next();

    let mut top = caller;
    if is_done {
        if let Some(((_, (slot, _)), bits)) = result.zip(bits) {
            top.fp.store(slot, bits);
        }
        top.ip = top.translation().at(state.resumption.next);
    }
    top.resume(cx);
    Ok(())
}

/// Pops a frame that cannot be rebuilt. `states` are its own, outermost first.
fn abandon(cx: &mut Thread, activation: Activation, states: &[&State]) {
    let optimized = activation.translation().optimized();
    let (mut headers, mut bottom) = (Vec::new(), activation.bottom());
    for state in states {
        let fp = bottom.slot(optimized.baseline_of(state).layout.locals as isize);
        headers.push(fp);
        bottom = state.resumption.arguments.map_or(fp, |first| fp.at(first));
    }
    for header in headers.into_iter().rev() {
        if cx.check_unlocked(header.0).is_err() {
            cx.clear_exception();
        }
    }
    let caller = continuation::thawed(activation.fp.caller());
    // The caller's frame map still covers the arguments.
    let locals = activation.translation().layout.locals as isize;
    (-locals..0).for_each(|slot| activation.fp.set(slot, 0));
    caller.resume(cx);
}

/// A value on its way from one frame to another.
#[derive(Clone, Copy)]
enum Content {
    Bits(Kind, u64),
    /// A reference that must survive a collection.
    Rooted(Handle),
    Unallocated(u32),
}

impl Content {
    fn of(frame: Fp, kind: Kind, operand: Operand) -> Content {
        match operand {
            Operand::Slot(slot) => Content::Bits(kind, frame.load(slot)),
            Operand::Number(_, bits) => Content::Bits(kind, bits),
            Operand::Object(root) => Content::Bits(kind, root.0.get().bits().into()),
            Operand::Unallocated(number) => Content::Unallocated(number),
        }
    }

    fn root(&mut self, cx: &Thread) {
        if let Content::Bits(Kind::Reference, bits) = *self
            && let Some(object) = object(bits as i32)
        {
            *self = Content::Rooted(cx.handle(object));
        }
    }

    fn bits(self, cx: &Thread) -> u64 {
        match self {
            Content::Bits(_, bits) => bits,
            Content::Rooted(handle) => cx.get(handle).to_ref().bits().into(),
            Content::Unallocated(_) => 0,
        }
    }
}

/// Makes the objects that the optimized code did without, and puts them into `contents`.
fn make_objects(
    cx: &mut Thread,
    activation: Activation,
    state: &State,
    contents: &mut [Content],
) -> Throws<()> {
    if state.objects.is_empty() {
        return Ok(());
    }
    let fields = state.objects.iter().flat_map(|object| &object.fields);
    let mut values: Vec<Content> = fields
        .map(|(field, value)| {
            let kind = field.basic_type.kind().expect("a value");
            Content::of(activation.fp, kind, *value)
        })
        .collect();
    for content in contents.iter_mut().chain(&mut values) {
        content.root(cx);
    }
    // The handles now have all that matters, and a finished call has left rubbish in its arguments.
    for slot in &state.references {
        activation.fp.store(*slot, 0);
    }

    let mut made = Vec::with_capacity(state.objects.len());
    for Unallocated { number, class, .. } in &state.objects {
        let handle = cx.allocate_instance(class)?;
        made.push(handle);
        for content in contents.iter_mut().chain(&mut values) {
            if matches!(content, Content::Unallocated(own) if own == number) {
                *content = Content::Rooted(handle);
            }
        }
    }
    let mut values = values.into_iter();
    for (unallocated, handle) in state.objects.iter().zip(made) {
        for ((field, _), value) in unallocated.fields.iter().zip(&mut values) {
            let basic_type: BasicType = field.basic_type;
            // SAFETY: the optimized code was about to store this value in this field.
            let value = unsafe { Value::from_slot(cx, basic_type, value.bits(cx)) };
            cx.get(handle).set_field(cx, field, value);
        }
    }
    Ok(())
}
