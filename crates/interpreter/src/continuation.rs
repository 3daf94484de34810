//! Continuations, on which virtual threads run: *freezing* moves frames from the VM stack to the
//! heap, and *thawing* moves them back, perhaps onto another thread's stack.
//!
//! A frozen continuation is two ordinary arrays, so the collector needs to know nothing of it. A
//! `long[]` has a [`Preamble`] and the slots. An `Object[]` has the references among the slots, in
//! frame-map order, then the held monitors, then mirrors that keep the frames' classes loaded.

use std::time::Duration;

use heap::Ref;
use runtime::{
    Handle, KnownField, Location, Method, Object, Suspension, Thread, Throws, class, field, method,
    vm,
};

use crate::frame::{Activation, Fp, HEADER_SLOTS};
use crate::frame_map::for_each_reference;
use crate::machine::{Flow, Ip, Op, object, op};
use crate::ops::call::{CALL_WORDS, calls, enter_slowly};
use crate::tiers::start_of;

const CONTINUATION: &str = "jdk/internal/vm/Continuation";
static SLOTS: KnownField<Ref> = KnownField::new(CONTINUATION, "vmFrames");
static REFERENCES: KnownField<Ref> = KnownField::new(CONTINUATION, "vmReferences");

/// The library's reasons why a continuation cannot yield.
const CRITICAL_SECTION: u64 = 2;
const NATIVE_FRAME: u64 = 3;
const MONITOR: u64 = 4;

/// The instruction that runs before, or instead of, the body of one of the library's natives.
pub fn prologue_of(method: &Method) -> Option<Op> {
    match (method.class().name, method.name) {
        _ if !method.class().loader.is_boot() => None,
        (CONTINUATION, "enterSpecial") => Some(op::<Enter>()),
        (CONTINUATION, "doYield") => Some(op::<Yield>()),
        (CONTINUATION, "isPinned0") => Some(op::<IsPinned>()),
        ("java/lang/Object", "wait0") if vm().options.java_version >= 25 => Some(op::<Wait>()),
        _ => None,
    }
}

// Each is followed by the native call, which it usually skips.
calls! {
    Enter |_r| { Flow::Slow(enter, 0) }
    Yield |_r| { Flow::Slow(yield_, 0) }
    IsPinned |_r| { Flow::Slow(is_pinned, 0) }
    Wait |_r| { Flow::Slow(wait, 0) }
}

const PAST_NATIVE_CALL: usize = 2 * CALL_WORDS;

/// The frame of `enterSpecial(continuation, isContinue, isVirtualThread)`. The continuation's frames
/// start at its operand stack, and its last local is reused to count the monitors held below.
#[derive(Clone, Copy)]
struct Mount(Activation);

impl Mount {
    fn continuation(self) -> Object<'static> {
        object(self.0.bottom().get(0) as i32).expect("a continuation")
    }

    fn outer_locks(self) -> usize {
        self.0.bottom().get(2) as usize
    }

    fn first_slot(self) -> Fp {
        self.0.fp.slot(HEADER_SLOTS as isize)
    }

    /// The innermost mount, if the frames above it can be frozen; else the reason why not.
    fn find(cx: &Thread) -> Result<Mount, u64> {
        let ends = |activation: &Activation| {
            activation.is_entry() || is_mount(activation.fp.code().method)
        };
        let mount = Activation::all(cx)
            .find(ends)
            .filter(|found| !found.is_entry())
            .map(Mount)
            .ok_or(NATIVE_FRAME)?;
        match () {
            _ if cx.pins.get() > 0 => Err(CRITICAL_SECTION),
            _ if cx.locks().len() > mount.outer_locks() && vm().options.java_version < 25 => {
                Err(MONITOR)
            }
            _ => Ok(mount),
        }
    }

    fn frames(self, top: Activation) -> impl Iterator<Item = Activation> {
        top.and_callers()
            .take_while(move |activation| activation.fp != self.0.fp)
    }
}

fn is_mount(method: &Method) -> bool {
    method.is_native() && method.name == "enterSpecial" && method.class().name == CONTINUATION
}

/// What precedes the slots. Addresses are those of the stack that the frames came from.
#[derive(Clone, Copy)]
struct Preamble {
    first_slot: Fp,
    top: Activation,
    locks: usize,
    /// Words to move on by once thawed.
    advance: usize,
    /// The address of a boxed [`Suspension`] to see through first, or 0.
    suspension: usize,
}

impl Preamble {
    const LENGTH: usize = 6;

    fn pack(self) -> [i64; Preamble::LENGTH] {
        [
            self.first_slot.0,
            self.top.fp.0,
            self.top.ip.0,
            self.locks,
            self.advance,
            self.suspension,
        ]
        .map(|word| word as i64)
    }

    fn of(slots: &[i64]) -> Preamble {
        let [first_slot, fp, ip, locks, advance, suspension] =
            std::array::from_fn(|index| slots[index] as usize);
        Preamble {
            first_slot: Fp(first_slot),
            top: Activation {
                fp: Fp(fp),
                ip: Ip(ip),
            },
            locks,
            advance,
            suspension,
        }
    }

    /// The activations, innermost first, in a copy of the slots that starts at `copy`.
    fn activations_in(self, copy: Fp) -> impl Iterator<Item = Activation> {
        let moved = move |activation: Activation| {
            let offset = activation.fp.0.checked_sub(self.first_slot.0)?;
            Some(Activation {
                fp: Fp(copy.0 + offset),
                ..activation
            })
        };
        std::iter::successors(moved(self.top), move |activation| {
            moved(activation.fp.caller())
        })
    }
}

fn enter(cx: &mut Thread, _: u64) -> Throws<u64> {
    let mount = Mount(Activation::top(cx));
    mount.0.bottom().set(2, cx.locks().len() as u64);
    // The frames above return to the native call, and so skip it.
    let resting = Mount(Activation {
        ip: mount.0.ip.after(CALL_WORDS),
        ..mount.0
    });
    if mount.0.bottom().get(1) as i32 != 0 {
        return thaw(cx, resting);
    }
    let body = method!(CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V").get(cx)?;
    start_of(cx, body)?;
    (0..2).for_each(|index| mount.first_slot().set(index, mount.0.bottom().get(index)));
    enter_slowly(cx, body)?;
    let callee = Activation::top(cx).fp;
    callee.link(resting.0, callee.start());
    Ok(0)
}

fn is_pinned(cx: &mut Thread, _: u64) -> Throws<u64> {
    Ok(Activation::top(cx).produce(cx, PAST_NATIVE_CALL, Mount::find(cx).err().unwrap_or(0)))
}

fn yield_(cx: &mut Thread, _: u64) -> Throws<u64> {
    let Ok(mount) = Mount::find(cx) else {
        return is_pinned(cx, 0);
    };
    let top = Activation::top(cx);
    top.fp.set(top.ip.a(), 0);
    Ok(Freezer::new(cx, mount)?.freeze(cx, PAST_NATIVE_CALL, None))
}

/// `Object.wait`, which unmounts a virtual thread if it can.
fn wait(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let Some(freezer) = Freezer::for_blocking(cx) else {
        return Ok(top.finish(cx, CALL_WORDS));
    };
    let monitor = cx.handle(object(top.bottom().get(0) as i32).expect("the receiver"));
    let suspension =
        cx.begin_unmounted_wait(monitor, Duration::from_millis(top.bottom().get(1)))?;
    Ok(freezer.freeze(cx, PAST_NATIVE_CALL, Some(suspension)))
}

/// Enters a contended monitor, and moves on past an instruction of `words`. A virtual thread
/// unmounts meanwhile if it can.
pub fn enter_monitor(cx: &mut Thread, monitor: Handle, words: usize) -> u64 {
    let is_held = cx.holds_lock(cx.get(monitor));
    match (!is_held).then(|| Freezer::for_blocking(cx)).flatten() {
        Some(freezer) => {
            if let Some(suspension) = cx.enter_monitor_unmounted(monitor) {
                return freezer.freeze(cx, words, Some(suspension));
            }
        }
        None => cx.enter_monitor(monitor),
    }
    let top = Activation::top(cx);
    cx.set_last_lock_entered_by(top.fp.slot(top.ip.b()).0);
    top.finish(cx, words)
}

/// The arrays for freezing, allocated beforehand so that freezing cannot fail.
struct Freezer {
    mount: Mount,
    slots: Handle,
    references: Handle,
}

impl Freezer {
    fn for_blocking(cx: &mut Thread) -> Option<Freezer> {
        let mount = cx.can_unmount_to_block().then(|| Mount::find(cx).ok())??;
        // Without memory to freeze into, the thread can still block where it is.
        Freezer::new(cx, mount)
            .map_err(|_| cx.clear_exception())
            .ok()
    }

    fn new(cx: &mut Thread, mount: Mount) -> Throws<Freezer> {
        // The library takes a continuation that has a chunk for one that has started.
        let tail = field!(CONTINUATION, "tail");
        if mount.continuation().reference(tail).is_none() {
            let chunk_class = class!("jdk/internal/vm/StackChunk").get(cx)?;
            let chunk = cx.new_instance(chunk_class)?;
            mount
                .continuation()
                .set_reference(tail, Some(cx.get(chunk)));
        }
        let top = Activation::top(cx);
        let mut count =
            cx.locks().len() - mount.outer_locks() + unloadable(mount.frames(top)).count();
        for_each_reference(mount.frames(top), |_| count += 1);
        let length = Preamble::LENGTH + (top.end().0 - mount.first_slot().0) / 8;
        let slots = cx.new_array(vm().primitive(classfile::BasicType::Long), length as i32)?;
        let object_class = class!("java/lang/Object").get(cx)?;
        Ok(Freezer {
            mount,
            slots,
            references: cx.new_array(object_class, count as i32)?,
        })
    }

    /// Moves the frames to the heap, and returns from `enterSpecial`.
    fn freeze(self, cx: &mut Thread, advance: usize, suspension: Option<Suspension>) -> u64 {
        let (mount, top) = (self.mount, Activation::top(cx));
        let locks = cx.disown_locks(mount.outer_locks());
        let suspension =
            suspension.map_or(0, |suspension| Box::into_raw(Box::new(suspension)) as usize);
        let (slots, references) = (cx.get(self.slots), cx.get(self.references));
        let first_slot = mount.first_slot();
        slots.write_elements(
            0,
            &Preamble {
                first_slot,
                top,
                locks: locks.len(),
                advance,
                suspension,
            }
            .pack(),
        );
        let frozen = &slots.cells::<u64>().expect("a long[]")[Preamble::LENGTH..];
        (0..)
            .zip(frozen)
            .for_each(|(index, slot)| slot.set(first_slot.get(index)));

        let mut indices = 0..;
        let mut keep = |reference: Ref| {
            references.set_element(
                indices.next().expect("endless"),
                object(reference.bits() as i32),
            )
        };
        locks.iter().for_each(|object| keep(*object));
        for_each_reference(mount.frames(top), |slot| {
            keep(Ref::from_bits(slot.get(0) as u32))
        });
        unloadable(mount.frames(top)).for_each(&mut keep);
        mount.continuation().set_reference(&SLOTS, Some(slots));
        mount
            .continuation()
            .set_reference(&REFERENCES, Some(references));
        mount.0.finish(cx, CALL_WORDS)
    }
}

/// The mirrors of these frames' classes that could be unloaded.
fn unloadable(frames: impl Iterator<Item = Activation>) -> impl Iterator<Item = Ref> {
    let classes = frames.map(|activation| activation.fp.code().method.class());
    classes
        .filter(|class| !class.arena.is_permanent())
        .map(|class| class.mirror_root().get())
}

fn thaw(cx: &mut Thread, mount: Mount) -> Throws<u64> {
    let continuation = mount.continuation();
    let (slots, references) = continuation
        .reference(&SLOTS)
        .zip(continuation.reference(&REFERENCES))
        .expect("frozen");
    let preamble = Preamble::of(slots.elements());
    let (frozen, first_slot) = (
        &slots.elements::<i64>()[Preamble::LENGTH..],
        mount.first_slot(),
    );
    if first_slot.0 + preamble.top.fp.0 - preamble.first_slot.0 > cx.stack().end {
        return Err(cx.throw_stack_overflow());
    }
    (0..)
        .zip(frozen)
        .for_each(|(index, slot)| first_slot.set(index, *slot as u64));
    let activations: smallvec::SmallVec<[Activation; 32]> =
        preamble.activations_in(first_slot).collect();
    for (activation, caller) in activations
        .iter()
        .zip(activations[1..].iter().chain([&mount.0]))
    {
        activation.fp.link(*caller, activation.fp.start());
    }
    let mut kept = (0..).map(|index| references.element(index));
    kept.by_ref()
        .take(preamble.locks)
        // SAFETY: nothing here collects.
        .for_each(|monitor| unsafe { cx.adopt_lock(monitor.expect("a monitor").to_ref()) });
    for_each_reference(activations.iter().copied(), |slot| {
        slot.set(
            0,
            kept.next()
                .flatten()
                .map_or(0, |object| object.to_ref().bits().into()),
        );
    });
    activations[0].resume(cx);
    let freezer = Freezer {
        mount,
        slots: cx.handle(slots),
        references: cx.handle(references),
    };
    continuation.set_reference(&SLOTS, None);
    continuation.set_reference(&REFERENCES, None);

    if preamble.suspension != 0 {
        // SAFETY: `freeze` leaked this box, and the frames that named it have just been taken.
        let suspension = *unsafe { Box::from_raw(preamble.suspension as *mut Suspension) };
        if let Some(suspension) = cx.resume_unmounted(suspension)? {
            return Ok(freezer.freeze(cx, preamble.advance, Some(suspension)));
        }
    }
    Ok(activations[0].finish(cx, preamble.advance))
}

/// The frames of a continuation that is not mounted, innermost first.
pub fn frozen_frames(continuation: Object<'_>) -> Vec<Location> {
    let Some(slots) = continuation.reference(&SLOTS).map(Object::elements::<i64>) else {
        return Vec::new();
    };
    let copy = Fp(slots[Preamble::LENGTH..].as_ptr() as usize);
    let frames = Preamble::of(slots)
        .activations_in(copy)
        .flat_map(Activation::frames);
    // To the library, a continuation that has yielded has already left `doYield`.
    frames
        .skip_while(|frame| frame.method.is_native() && frame.method.name == "doYield")
        .collect()
}
