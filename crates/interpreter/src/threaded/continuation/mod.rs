//! Continuations, on which virtual threads run: *freezing* moves frames from the VM stack to the
//! heap, and *thawing* moves them back, perhaps onto another thread's stack.
//!
//! A deep stack is frozen in several [chunks](chunk), and only the innermost is thawed at once. Its
//! outermost frame returns to a *barrier*, which thaws the next. So what a yield costs does not
//! depend on how deep it is made. Each chunk goes back to the height that it came from.

mod chunk;

use std::time::Duration;

use runtime::{Handle, Location, Method, Object, Suspension, Thread, Throws};
use runtime::{class, field, method, vm};
use smallvec::SmallVec;

pub(super) use self::chunk::Chunk;
use self::chunk::{Preamble, Run};
use super::activation::{Activation, Fp};
use super::handlers::call::{CALL_WORDS, calls, enter_slowly};
use super::machine::{Control, Op, object, op};
use super::native;
use crate::frame::HEADER_SLOTS;
use crate::hooks;

const CONTINUATION: &str = "jdk/internal/vm/Continuation";

/// The library's reasons why a continuation cannot yield.
const CRITICAL_SECTION: u64 = 2;
const NATIVE_FRAME: u64 = 3;
const MONITOR: u64 = 4;

/// So many frames are frozen as one chunk. Of more, the first chunk gets half so many.
const CHUNK_FRAMES: usize = 24;

/// The instructions that run before, or instead of, the body of one of the library's natives.
pub fn prologue_of(method: &Method) -> SmallVec<[Op; 3]> {
    let ops: &[Op] = match (method.class().name, method.name) {
        _ if !method.class().loader.is_boot() => &[],
        (CONTINUATION, "enterSpecial") => &[op::<Enter>(), op::<Barrier>(), op::<Underflow>()],
        (CONTINUATION, "doYield") => &[op::<Yield>()],
        (CONTINUATION, "isPinned0") => &[op::<IsPinned>()],
        ("java/lang/Object", "wait0") if vm().options.java_version >= 25 => &[op::<Wait>()],
        _ => &[],
    };
    SmallVec::from_slice(ops)
}

// The native call follows, and is usually skipped.
calls! {
    Enter |_r| { Control::Slow(enter, 0) }
    /// Never runs. It is the call that a chunk seems to have been called by, if more are frozen.
    Barrier |_r| { Control::Slow(|_, _| unreachable!("a barrier is only returned to"), 0) }
    Underflow |r| { Control::Slow(underflow, r.fp.get(r.ip.a())) }
    Yield |_r| { Control::Slow(yield_, 0) }
    IsPinned |_r| { Control::Slow(is_pinned, 0) }
    Wait |_r| { Control::Slow(wait, 0) }
}

const PAST_NATIVE_CALL: usize = 2 * CALL_WORDS;

/// The frame of `enterSpecial(continuation, isContinue, isVirtualThread)`, at its [`Enter`]. The
/// continuation's frames start at its operand stack, and its last local variable is reused to count
/// the monitors held below.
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

    fn at_barrier(self) -> Activation {
        self.0.at(self.0.ip.after(CALL_WORDS))
    }

    /// The continuation's outermost frame returns to the native call, and so skips it.
    fn at_native_call(self) -> Activation {
        self.0.at(self.0.ip.after(3 * CALL_WORDS))
    }

    /// The mount that `activation` is, if it stands at its barrier.
    #[inline]
    fn of_barrier(activation: Activation) -> Option<Mount> {
        let is_barrier = !activation.is_entry() && activation.ip.is(op::<Barrier>());
        is_barrier.then(|| Mount(activation.at(activation.ip.offset(-8 * CALL_WORDS as i32))))
    }

    /// The innermost mount, if the frames above it can be frozen; else the reason why not.
    fn find(cx: &Thread) -> Result<Mount, u64> {
        for activation in Activation::all(cx) {
            if activation.is_entry() {
                break;
            }
            let method = activation.translation().method;
            if !method.is_native() || method.name != "enterSpecial" {
                continue;
            }
            let mut stops = activation.translation().stops();
            let Some(enter) = stops.find(|ip| ip.is(op::<Enter>())) else {
                continue;
            };
            let mount = Mount(activation.at(enter));
            if cx.pins.get() > 0 {
                return Err(CRITICAL_SECTION);
            }
            if cx.locks().len() > mount.outer_locks() && vm().options.java_version < 25 {
                return Err(MONITOR);
            }
            return Ok(mount);
        }
        Err(NATIVE_FRAME)
    }

    /// Moves the innermost frozen chunk to the stack, and returns its innermost frame.
    fn thaw_chunk(self) -> Activation {
        let chunk = Chunk::of(self.continuation()).expect("frozen");
        let caller = match chunk.next() {
            Some(_) => self.at_barrier(),
            None => self.at_native_call(),
        };
        Chunk::set(self.continuation(), chunk.next());
        let first_slot = Fp(self.first_slot().0 + chunk.preamble().height);
        chunk.restore(first_slot, caller)[0]
    }
}

/// The frames that lie between `activation` and its callee, but are not on the stack.
#[inline]
pub fn still_frozen(activation: Activation) -> Option<Chunk<'static>> {
    Chunk::of(Mount::of_barrier(activation)?.continuation())
}

/// The real caller of a frame that is ending: `caller` itself, unless that is a barrier.
pub fn thawed(caller: Activation) -> Activation {
    Mount::of_barrier(caller).map_or(caller, Mount::thaw_chunk)
}

fn underflow(cx: &mut Thread, result: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let barrier = top.at(top.ip.offset(-8 * CALL_WORDS as i32));
    Ok(thawed(barrier).produce(cx, CALL_WORDS, result))
}

fn enter(cx: &mut Thread, _: u64) -> Throws<u64> {
    let mount = Mount(Activation::top(cx));
    mount.0.bottom().set(2, cx.locks().len() as u64);
    if mount.0.bottom().get(1) as i32 != 0 {
        return thaw(cx, mount);
    }
    let body = method!(CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V").get(cx)?;
    enter_slowly(cx, body)?;
    // Only now, since the collector does not look for arguments in a native method's frame.
    (0..2).for_each(|index| mount.first_slot().set(index, mount.0.bottom().get(index)));
    Activation::top(cx).fp.set_caller(mount.at_native_call());
    Ok(0)
}

fn is_pinned(cx: &mut Thread, _: u64) -> Throws<u64> {
    let reason = Mount::find(cx).err().unwrap_or(0);
    Ok(Activation::top(cx).produce(cx, PAST_NATIVE_CALL, reason))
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
    let timeout = Duration::from_millis(top.bottom().get(1));
    let suspension = cx.begin_unmounted_wait(monitor, timeout)?;
    Ok(freezer.freeze(cx, PAST_NATIVE_CALL, Some(suspension)))
}

/// Enters a contended monitor, and moves on past an instruction of `words`. A virtual thread
/// unmounts meanwhile if it can.
pub fn enter_monitor(cx: &mut Thread, monitor: Handle, words: usize) -> u64 {
    let is_held = cx.holds_lock(cx.get(monitor));
    let freezer = if is_held {
        None
    } else {
        Freezer::for_blocking(cx)
    };
    match freezer {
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

/// The frames above a mount, innermost first.
struct Mounted(SmallVec<[Activation; 32]>);

impl Mounted {
    fn above(cx: &Thread, mount: Mount) -> Mounted {
        let activations = Activation::all(cx);
        Mounted(activations.take_while(|one| one.fp != mount.0.fp).collect())
    }

    /// The frames of each chunk, innermost first.
    fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        // Tools expect to find every frame of a running thread on its stack.
        let is_whole = self.0.len() <= CHUNK_FRAMES
            || hooks::watches_accesses()
            || hooks::OBSERVERS.iter().next().is_some();
        let first = if is_whole {
            self.0.len()
        } else {
            CHUNK_FRAMES / 2
        };
        let (innermost, rest) = self.0.split_at(first);
        let mut next_ceiling = self.0[0].end();
        let parts = [innermost].into_iter().chain(rest.chunks(CHUNK_FRAMES));
        parts.map(move |activations| {
            let ceiling = next_ceiling;
            let run = Run {
                activations,
                ceiling,
            };
            next_ceiling = run.first_slot();
            run
        })
    }
}

/// The arrays for freezing, allocated beforehand so that freezing cannot fail.
struct Freezer {
    mount: Mount,
    /// For each chunk, innermost first.
    arrays: SmallVec<[[Handle; 2]; 2]>,
}

impl Freezer {
    fn for_blocking(cx: &mut Thread) -> Option<Freezer> {
        if !cx.can_unmount_to_block() {
            return None;
        }
        let mount = Mount::find(cx).ok()?;
        // Without memory to freeze into, the thread can still block where it is.
        Freezer::new(cx, mount)
            .map_err(|_| cx.clear_exception())
            .ok()
    }

    fn new(cx: &mut Thread, mount: Mount) -> Throws<Freezer> {
        // The library takes a continuation that has a `StackChunk` for one that has started.
        let tail = field!(CONTINUATION, "tail");
        if mount.continuation().reference(tail).is_none() {
            let class = class!("jdk/internal/vm/StackChunk").get(cx)?;
            let token = cx.new_instance(class)?;
            mount
                .continuation()
                .set_reference(tail, Some(cx.get(token)));
        }
        let mut locks = cx.locks().len() - mount.outer_locks();
        let mut arrays = SmallVec::new();
        for run in Mounted::above(cx, mount).runs() {
            arrays.push(run.allocate(cx, std::mem::take(&mut locks))?);
        }
        Ok(Freezer { mount, arrays })
    }

    /// Moves the frames to the heap, and returns from `enterSpecial`.
    fn freeze(self, cx: &mut Thread, advance: usize, suspension: Option<Suspension>) -> u64 {
        let mount = self.mount;
        native::take_over(cx, mount.first_slot());
        let locks = cx.disown_locks(mount.outer_locks());
        let suspension = suspension.map_or(0, |one| Box::into_raw(Box::new(one)) as usize);

        let mounted = Mounted::above(cx, mount);
        let runs: SmallVec<[Run; 2]> = mounted.runs().collect();
        for (index, run) in runs.into_iter().enumerate().rev() {
            let [slots, references] = self.arrays[index].map(|array| cx.get(array));
            let chunk = Chunk { slots, references };
            let locks = if index == 0 { &locks[..] } else { &[] };
            let preamble = Preamble {
                first_slot: run.first_slot(),
                height: run.first_slot().0 - mount.first_slot().0,
                top: run.activations[0],
                locks: locks.len(),
                advance,
                suspension,
            };
            chunk.fill(run, preamble, locks, Chunk::of(mount.continuation()));
            Chunk::set(mount.continuation(), Some(chunk));
        }
        mount.at_native_call().finish(cx, CALL_WORDS)
    }
}

fn thaw(cx: &mut Thread, mount: Mount) -> Throws<u64> {
    let chunk = Chunk::of(mount.continuation()).expect("frozen");
    let preamble = chunk.preamble();
    let height = preamble.height + preamble.top.fp.0 - preamble.first_slot.0;
    if mount.first_slot().0 + height > cx.stack().end {
        return Err(cx.throw_stack_overflow());
    }
    let top = mount.thaw_chunk();
    for monitor in chunk.locks() {
        // SAFETY: nothing here collects.
        unsafe { cx.adopt_lock(monitor.to_ref()) };
    }
    top.resume(cx);

    if preamble.suspension != 0 {
        let arrays = [chunk.slots, chunk.references].map(|array| cx.handle(array));
        // SAFETY: `freeze` leaked this box, and the frames that named it have just been taken.
        let suspension = *unsafe { Box::from_raw(preamble.suspension as *mut Suspension) };
        if let Some(suspension) = cx.resume_unmounted(suspension)? {
            let arrays = SmallVec::from_slice(&[arrays]);
            let freezer = Freezer { mount, arrays };
            return Ok(freezer.freeze(cx, preamble.advance, Some(suspension)));
        }
    }
    Ok(top.finish(cx, preamble.advance))
}

/// The frames of a continuation that is not mounted, innermost first.
pub fn frozen_frames(continuation: Object<'_>) -> Vec<Location> {
    let frames = Chunk::of(continuation).into_iter().flat_map(Chunk::frames);
    // To the library, a continuation that has yielded has already left `doYield`.
    frames
        .skip_while(|frame| frame.method.is_native() && frame.method.name == "doYield")
        .collect()
}
