//! The seam for a compiler that makes machine code. Without one, nothing here runs.
//!
//! Machine code is made from an optimized [`Graph`], and so is its *twin*: ordinary threaded code
//! that does the same, statement for statement, with the same values in the same slots. A frame of
//! machine code is a frame of the twin. Only some of its values are in registers meanwhile, and the
//! native stack is no more than a cache.
//!
//! So machine code needs to handle only the usual case. For anything else it writes its registers
//! back, and does one of two things:
//!
//! - It [`delegate`]s one instruction to the twin, and waits. That is how it calls interpreted code
//!   and runs slow paths.
//! - It *exits*: it leaves the frame to the twin, and returns [`Outcome::is_dropped`]. Its callers in
//!   machine code then do the same, since their frames were complete when they made their calls.
//!   The twin enters the machine code again at the head of any loop.
//!
//! The collector, unwinding, stack walks, deoptimization and continuations thus only ever see twins.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use heap::Ref;
use runtime::{Class, Leaf, NativeFrames, Selector, Thread, Throws};

use super::activation::{Activation, Fp};
use super::handlers::call::leave;
use super::handlers::method_handle;
use super::machine::{self, Control, Handler, Ip, Registers, arguments, object};
use super::translation::{NATIVE_ENTRY_WORD, Start, Translation};
use crate::frame::{Slot, TRANSLATION};
use crate::ir::{Graph, Label, Operator};
use crate::optimize::Liveness;

/// Makes machine code.
///
/// # Safety
/// The code does what the unit's graph says, and keeps to the rules of this module.
pub unsafe trait Compiler: Send + Sync {
    /// `None` if the graph is to stay interpreted.
    fn compile(&self, unit: &Unit) -> Option<Box<dyn MachineCode>>;

    /// Whether there is room for more code.
    fn has_room(&self) -> bool;

    /// The address after the machine instruction at `address`, if that is in this compiler's code.
    fn end_of_instruction(&self, address: usize) -> Option<usize>;
}

/// Dropping it frees the code.
pub trait MachineCode: Send + Sync {
    /// The address of an [`Entry`].
    fn entry(&self) -> usize;

    fn size(&self) -> usize;

    /// The instructions as text, if the unit asked for that.
    fn listing(&self) -> Option<&str>;
}

/// What there is to compile.
pub struct Unit<'a> {
    pub name: String,
    pub graph: &'a Graph,
    pub liveness: &'a Liveness,
    /// By value: its slot in the frame.
    pub homes: &'a [Slot],
    /// Where the arguments of calls start.
    pub arguments: Slot,
    /// The address of the twin's first instruction, for the frame's header.
    pub start: usize,
    /// By block and statement: the address of its first instruction in the twin.
    pub addresses: Vec<Vec<usize>>,
    /// The loop headers at which the twin may enter.
    pub reentries: &'a [Label],
    /// Whether this is the code of one running loop, whose frame is there already.
    pub is_loop: bool,
    pub wants_listing: bool,
}

/// How all code is called from machine code. `arguments` is the address of the callee's first local
/// variable. `caller` and `call` go into its header.
///
/// For a frame that is there already, `call` is instead a number below [`FIRST_ADDRESS`]: 0 for the
/// graph's entry, or 1 more than an index into [`Unit::reentries`].
pub type Entry =
    unsafe extern "C" fn(arguments: usize, cx: &mut Thread, caller: usize, call: usize) -> Outcome;

pub const FIRST_ADDRESS: usize = 4096;

/// From a call of the twin that needs no selection, to the address of the callee's first instruction.
pub const CALLEE_OFFSET: i32 = 16;
/// From that address to the callee's [`Entry`].
pub const ENTRY_OFFSET: i32 = 8 * NATIVE_ENTRY_WORD as i32;

#[repr(C)]
pub struct Outcome {
    pub value: u64,
    /// If not 0, there is no value. The thread's top frame says where the interpreter goes on.
    pub is_dropped: u64,
}

/// Counts the times that code was invalidated.
static INVALIDATIONS: AtomicU32 = AtomicU32::new(0);

/// Machine code needs this much native stack above its floor to be worth entering.
const ROOM_TO_ENTER: usize = 32 << 10;

fn frames(cx: &Thread) -> &NativeFrames {
    // SAFETY: only the engine may use these words, and this is the engine.
    unsafe { cx.stack().native_frames() }
}

/// Sets what a call from machine code does: run the machine code, if there is some and it
/// `is_current`, or else have the interpreter make the call.
pub(super) fn set_entry(translation: &Translation, is_current: bool) {
    let entry = match translation.machine_code() {
        Some(code) if is_current => code.entry(),
        _ => delegate as Entry as usize,
    };
    let word = translation.start().0.word(NATIVE_ENTRY_WORD);
    word.store(entry as u64, Release);
}

/// Makes all machine code that is waiting for the interpreter exit, once that is done.
pub(super) fn drop_all_frames() {
    INVALIDATIONS.fetch_add(1, Release);
}

/// Says that the frames from `lowest` up have changed, so that no machine code may go on with them.
#[inline]
pub(super) fn take_over(cx: &Thread, lowest: Fp) {
    frames(cx).taken.update(|taken| taken.min(lowest.0));
}

/// Asked after each slow path: whether this run of the machine works for such machine code.
#[inline(always)]
pub(super) fn must_leave(cx: &Thread) -> bool {
    let frames = frames(cx);
    if frames.taken.get() <= frames.waiting.get() {
        return true;
    }
    frames.taken.set(usize::MAX);
    false
}

/// Runs `body`, a call from Rust, in which nothing concerns the machine code below.
#[inline]
pub(super) fn apart(cx: &mut Thread, body: impl FnOnce(&mut Thread)) {
    let waiting = frames(cx).waiting.replace(0);
    let taken = frames(cx).taken.replace(usize::MAX);
    body(cx);
    frames(cx).waiting.set(waiting);
    frames(cx).taken.set(taken);
}

/// An [`Entry`] that has the interpreter run the twin's statement at `ip`, in the frame `fp`.
///
/// # Safety
/// The frame is complete, and the statement is a safepoint other than a poll.
pub unsafe extern "C" fn delegate(_: usize, cx: &mut Thread, fp: usize, ip: usize) -> Outcome {
    let (fp, ip) = (Fp(fp), Ip(ip));
    let invalidations = INVALIDATIONS.load(Relaxed);
    let outer = frames(cx).waiting.replace(fp.0);
    machine::run(cx, Activation { fp, ip });
    frames(cx).waiting.set(outer);
    let is_dropped = frames(cx).taken.get() <= fp.0 || INVALIDATIONS.load(Relaxed) != invalidations;
    Outcome {
        value: if is_dropped { 0 } else { fp.get(ip.a()) },
        is_dropped: is_dropped.into(),
    }
}

/// An [`Entry`] for a virtual call whose selector is not at its first place in the dispatch table.
///
/// # Safety
/// As for [`delegate`]. The receiver is not null.
pub unsafe extern "C" fn call_virtual(
    arguments: usize,
    cx: &mut Thread,
    fp: usize,
    ip: usize,
) -> Outcome {
    let receiver = object(Fp(arguments).get(0) as i32);
    // SAFETY: this is the engine, and a translation's word holds an entry. The rest is the caller's promise.
    unsafe {
        let selector = Selector(Ip(ip).c() as u32);
        let entry = match receiver.and_then(|receiver| receiver.class().dispatch(selector)) {
            Some(cell) => entry_of(Start::from_bits(cell.load(Acquire) as u64)),
            None => delegate,
        };
        entry(arguments, cx, fp, ip)
    }
}

/// An [`Entry`] for a call through a method handle.
///
/// # Safety
/// As for [`delegate`].
pub unsafe extern "C" fn call_member(
    arguments: usize,
    cx: &mut Thread,
    fp: usize,
    ip: usize,
) -> Outcome {
    let entry = method_handle::direct_target(Fp(fp), Ip(ip)).map_or(delegate as Entry, entry_of);
    // SAFETY: the caller's promise.
    unsafe { entry(arguments, cx, fp, ip) }
}

#[inline(always)]
fn entry_of(start: Start) -> Entry {
    let address = start.0.word(NATIVE_ENTRY_WORD).load(Acquire) as usize;
    // SAFETY: `set_entry` wrote it.
    unsafe { std::mem::transmute::<usize, Entry>(address) }
}

/// Follows each statement of a twin that can be delegated: goes back to machine code that waits.
pub(super) struct Resume;

impl Handler for Resume {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        if frames(r.cx).waiting.get() != r.fp.0 {
            return Control::Next;
        }
        let (fp, ip) = (r.fp, r.ip.after(Resume::WORDS));
        Activation { fp, ip }.resume(r.cx);
        Control::Exit
    }
}

/// Runs the machine code at `wide`. With `AT_START` that is a call; else it is entry `c`.
pub(super) struct EnterCompiled<const AT_START: bool>;

impl<const AT_START: bool> Handler for EnterCompiled<AT_START> {
    const WORDS: usize = 3;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        if runtime::native_stack_pointer() < frames(r.cx).floor + ROOM_TO_ENTER {
            return Control::Slow(free_native_stack, 0);
        }
        let bottom = r.fp.0 - Start::from_bits(r.fp.load(TRANSLATION)).locals_bytes();
        let caller = r.fp.caller();
        let call = if AT_START {
            caller.ip.0
        } else {
            r.ip.c() as usize
        };
        // SAFETY: `wide` is the entry of this twin's machine code, and the frame is complete.
        let outcome = unsafe {
            let entry = std::mem::transmute::<usize, Entry>(r.ip.wide() as usize);
            entry(bottom, r.cx, caller.fp.0, call)
        };
        if outcome.is_dropped == 0 {
            return leave(r, Some(outcome.value));
        }
        Activation { fp: r.fp, ip: r.ip } = Activation::top(r.cx);
        Control::Slow(|_, _| Ok(0), 0)
    }
}

/// A deep recursion goes on in the twin, and all the machine code below it exits.
fn free_native_stack(cx: &mut Thread, _: u64) -> Throws<u64> {
    take_over(cx, Fp(1));
    Ok(Activation::top(cx).finish(cx, EnterCompiled::<true>::WORDS))
}

impl Translation {
    /// Joins a twin that does not run yet to its machine code.
    pub fn attach(&self, code: Box<dyn MachineCode>) {
        for (_, offset) in &self.entries {
            self.at(*offset).word(2).store(code.entry() as u64, Relaxed);
        }
        _ = self.optimized().machine_code.set(code);
    }

    /// The address of the instruction at `offset`.
    pub fn address(&self, offset: u32) -> usize {
        self.at(offset).0
    }

    pub fn machine_code_listing(&self) -> Option<&str> {
        self.machine_code()?.listing()
    }
}

// What follows are the helpers that machine code calls. None of them can collect.

/// Returns an outcome that is dropped if the intrinsic declines.
///
/// # Safety
/// `leaf` is a [`Leaf`], and `first` is the address of its arguments.
pub unsafe extern "C" fn call_leaf(first: usize, cx: &Thread, leaf: usize) -> Outcome {
    let leaf: Leaf = machine::leaf_at(leaf as u64);
    let result = leaf(cx, arguments(Fp(first), 0));
    Outcome {
        value: result.unwrap_or(0),
        is_dropped: result.is_none().into(),
    }
}

/// Returns 1 if the monitor has been entered, and 0 if that takes the slow path.
///
/// # Safety
/// `address` is that of an object.
pub unsafe extern "C" fn enter_monitor(address: usize, cx: &mut Thread, frame: usize) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { cx.try_enter_monitor(Ref::from_address(address), frame) }.into()
}

/// The same for an exit.
pub extern "C" fn exit_monitor(address: usize, cx: &mut Thread, frame: usize) -> u64 {
    cx.try_exit_monitor(Ref::from_address(address), frame)
        .into()
}

/// Returns 1 unless the frame still holds a monitor.
pub extern "C" fn is_unlocked(cx: &Thread, frame: usize) -> u64 {
    let last = cx.locks().last();
    last.is_none_or(|record| record.entered_by != frame).into()
}

pub extern "C" fn is_subtype(class: &Class, target: &Class) -> u64 {
    class.is_subtype_of(target).into()
}

/// For an operator that has no machine instruction.
pub extern "C" fn evaluate(operator: &Operator, left: u64, right: u64) -> u64 {
    operator.evaluate(left, right).unwrap_or(0)
}

/// Machine code looks at [`NativeFrames::has_faulted`] after each access that may fault. If that is
/// set, the code clears it and exits, so that the twin makes the access again.
pub(super) fn skip_access(cx: &Thread, address: usize) -> Option<usize> {
    let compiler = crate::settings().compiler.as_ref()?;
    let end = compiler.end_of_instruction(address)?;
    frames(cx).has_faulted.set(true);
    Some(end)
}
