//! Calls and returns. A call from Java to Java pushes a frame and jumps; it never recurses in Rust.
//!
//! All calls have the same length and keep their result's slot in `a`, so that a return needs only
//! the address of the call. The arguments start at slot `b`.

use std::marker::PhantomData;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use classfile::Access;
use runtime::{Class, Method, Object, Primitive, Selector, Thread, Throws, Value, exception};

use super::non_null;
use super::source::{A, B, Source};
use crate::code::Start;
use crate::frame::{Activation, Fp, HEADER_SLOTS};
use crate::linkage;
use crate::machine::{
    self, Flow, Instruction, Ip, Registers, arguments, class_of_word, leaf_at, load, method_at, object, op,
};
use crate::tiers::start_of;

pub const CALL_WORDS: usize = 3;

/// Defines an instruction that has the shape of a call.
macro_rules! calls {
    ($($(#[$doc:meta])* $name:ident $(<$(const $parameter:ident: $type:ty),*>)? |$r:ident| $body:block)*) => {$(
        $(#[$doc])*
        pub struct $name $(<$(const $parameter: $type),*>)?;

        impl $(<$(const $parameter: $type),*>)? Instruction for $name $(<$($parameter),*>)? {
            const WORDS: usize = CALL_WORDS;

            #[inline(always)]
            fn run($r: &mut Registers) -> Flow $body
        }
    )*};
}

/// Pushes a frame for the code at `start`. One comparison covers stack overflow and safepoints.
#[inline(always)]
fn enter(r: &mut Registers, start: Start) -> Flow {
    let fp = Fp(r.fp.slot(r.ip.b()).0 + start.locals_bytes());
    if r.must_stop_at(fp) {
        return Flow::Slow(stop, fp.0 as u64);
    }
    fp.link(Activation { fp: r.fp, ip: r.ip }, Some(start));
    r.fp = fp;
    r.jump(start.0)
}

fn stop(cx: &mut Thread, fp: u64) -> Throws<u64> {
    if fp as usize > cx.stack.end {
        return Err(cx.throw_stack_overflow());
    }
    cx.poll();
    Ok(0)
}

/// [`enter`] for slow paths: calls `method` from the call at which the thread stands.
pub fn enter_slowly(cx: &mut Thread, method: &'static Method) -> Throws<u64> {
    let start = start_of(cx, method)?;
    let caller = Activation::top(cx);
    let fp = Fp(caller.fp.slot(caller.ip.b()).0 + start.locals_bytes());
    if fp.0 > cx.stack.end {
        return Err(cx.throw_stack_overflow());
    }
    fp.link(caller, Some(start));
    Activation { fp, ip: start.0 }.resume(cx);
    Ok(0)
}

calls! {
    /// Calls the code in `wide`, checking the receiver if there is one. If `COUNTED`, counts in `c`.
    Call<const RECEIVER: bool, const COUNTED: bool> |r| {
        if RECEIVER {
            non_null!(B::get(r));
        }
        if COUNTED {
            r.ip.c_cell().store(r.ip.c_cell().load(Relaxed).saturating_add(1), Relaxed);
        }
        enter(r, Start::from_bits(r.ip.word(2).load(Acquire)))
    }

    /// Calls what the selector `c` selects. If `COUNTED`, keeps a [`ReceiverProfile`] in `wide`.
    CallVirtual<const COUNTED: bool> |r| {
        let class = non_null!(B::get(r)).class();
        let Some(cell) = class.dispatch(Selector(r.ip.c() as u32)) else { return Flow::Slow(linkage::select, 0) };
        let start = Start::from_bits(cell.load(Acquire) as u64);
        if COUNTED {
            ReceiverProfile::record(r.ip, r.fp, class);
        }
        enter(r, start)
    }

    /// Tries the intrinsic in `wide`, and calls the method if that declines.
    CallLeaf<const RECEIVER: bool> |r| {
        if RECEIVER {
            non_null!(B::get(r));
        }
        match leaf_at(r.ip.wide())(r.cx, arguments(r.fp, r.ip.b())) {
            Some(result) => r.produce(result as i64),
            None => Flow::Slow(linkage::call_resolved, 0),
        }
    }

    /// Puts the appendix of the [`Linkage`](runtime::Linkage) in `wide` into slot `c`, and calls its method.
    CallLinked<const RECEIVER: bool> |r| {
        if RECEIVER {
            non_null!(B::get(r));
        }
        let linkage = linkage::linkage_at(r.ip);
        if let Some(appendix) = linkage.appendix {
            r.fp.set(r.ip.c() as isize, appendix.get().bits().into());
        }
        match Start::of(linkage.method) {
            Some(start) => enter(r, start),
            None => Flow::Slow(translate_target, std::ptr::from_ref(linkage.method) as u64),
        }
    }

    /// `MethodHandle.invokeBasic`: calls the handle's lambda form. `wide` holds [`HandleOffsets`].
    InvokeBasic |r| {
        let offsets = HandleOffsets::of(r.ip);
        let form = reference_in(non_null!(B::get(r)), offsets.form);
        let entry = reference_in(non_null!(form), offsets.entry);
        call_member(r, non_null!(entry))
    }

    /// `MethodHandle.linkToStatic` and its kin: calls the `MemberName` in slot `c`.
    LinkTo<const RECEIVER: bool, const VIRTUAL: bool> |r| {
        let member = non_null!(r.fp.get(r.ip.c() as isize) as i32);
        if RECEIVER {
            let class = non_null!(B::get(r)).class();
            if VIRTUAL {
                let selector = load::<i64>(member.address() + HandleOffsets::of(r.ip).selector, Relaxed);
                return match class.dispatch(Selector(selector as u32)) {
                    Some(cell) => enter(r, Start::from_bits(cell.load(Acquire) as u64)),
                    None => Flow::Slow(linkage::select, target_of(r.ip, member)),
                };
            }
        }
        call_member(r, member)
    }

    /// The body of a native method.
    CallNative |_r| { Flow::Slow(call_native, 0) }

    /// The first instruction of a method that has the intrinsic in `wide`.
    TryLeaf |r| {
        match leaf_at(r.ip.wide())(r.cx, arguments(r.fp, r.ip.b())) {
            Some(result) => leave(r, Some(result)),
            None => Flow::Next,
        }
    }

    /// Starts a method that had a prelude when it was translated.
    RunPrelude |_r| { Flow::Slow(run_prelude, 0) }

    /// The body of an abstract method.
    ThrowAbstract |_r| {
        Flow::Slow(|cx, _| Err(cx.throw(exception::ABSTRACT_METHOD, Activation::top(cx).frame().method.external())), 0)
    }

    /// Precedes an inlined virtual call: jumps by `c` unless `A` is of the class that the call was
    /// seen with. `wide` holds that class above the call's selector.
    Guard |r| {
        match object(A::get(r)) {
            Some(receiver) if receiver.class().word() == r.ip.table(1) as u32 => Flow::Next,
            _ => {
                std::hint::cold_path();
                r.jump(r.ip.offset(r.ip.c()))
            }
        }
    }

    /// Where a [`Guard`] jumps: goes back by `c` if the receiver's class selects the same method after all.
    SecondGuard |r| {
        let (expected, selector) = (class_of_word(r.ip.table(1) as u32), Selector(r.ip.table(0) as u32));
        match object(A::get(r)) {
            Some(receiver) if select_alike(receiver.class(), expected, selector) => r.jump(r.ip.offset(r.ip.c())),
            _ => Flow::Next,
        }
    }
}

/// Whether both classes are known to select the same method.
#[inline(always)]
fn select_alike(first: &Class, second: &Class, selector: Selector) -> bool {
    let (Some(first), Some(second)) = (first.dispatch(selector), second.dispatch(selector)) else {
        return false;
    };
    let (first, second) =
        (Start::from_bits(first.load(Acquire) as u64), Start::from_bits(second.load(Acquire) as u64));
    first == second || std::ptr::eq(first.code().method, second.code().method)
}

/// What a virtual call in baseline code has seen.
#[derive(Clone, Copy, Default)]
pub struct ReceiverProfile {
    /// The word of the first receiver class that cannot be unloaded before the caller; 0 for none.
    pub class: u32,
    /// Calls that went where that class leads, and calls that went elsewhere.
    pub hits: u16,
    pub misses: u16,
}

impl ReceiverProfile {
    #[inline(always)]
    pub fn of(call: Ip) -> ReceiverProfile {
        let bits = call.word(2).load(Relaxed);
        ReceiverProfile { class: bits as u32, hits: (bits >> 32) as u16, misses: (bits >> 48) as u16 }
    }

    #[inline(always)]
    fn record(call: Ip, fp: Fp, class: &Class) {
        let mut profile = ReceiverProfile::of(call);
        if profile.class == 0 && fp.code().method.class().arena.is_outlived_by(class.arena) {
            profile.class = class.word();
        }
        if profile.class == class.word()
            || profile.class != 0
                && select_alike(class, class_of_word(profile.class), Selector(call.c() as u32))
        {
            profile.hits = profile.hits.saturating_add(1);
        } else {
            profile.misses = profile.misses.saturating_add(1);
        }
        call.word(2).store(
            u64::from(profile.class) | u64::from(profile.hits) << 32 | u64::from(profile.misses) << 48,
            Relaxed,
        );
    }
}

/// The offsets of the fields that lead from a method handle to its method, a byte each.
pub struct HandleOffsets {
    pub form: usize,
    pub entry: usize,
    pub resolved: usize,
    pub target: usize,
    pub selector: usize,
}

impl HandleOffsets {
    pub fn pack(self) -> u64 {
        let offsets = [self.selector, self.target, self.resolved, self.entry, self.form];
        offsets
            .into_iter()
            .fold(0, |bits, offset| bits << 8 | u64::from(u8::try_from(offset).expect("a small object")))
    }

    #[inline(always)]
    fn of(call: Ip) -> HandleOffsets {
        let [form, entry, resolved, target, selector, ..] = call.wide().to_le_bytes();
        HandleOffsets {
            form: form.into(),
            entry: entry.into(),
            resolved: resolved.into(),
            target: target.into(),
            selector: selector.into(),
        }
    }
}

#[inline(always)]
fn reference_in(object: Object, offset: usize) -> i32 {
    load(object.address() + offset, Acquire)
}

/// The address of a resolved `MemberName`'s method.
#[inline(always)]
fn target_of(call: Ip, member: Object) -> u64 {
    let offsets = HandleOffsets::of(call);
    let resolved = object(reference_in(member, offsets.resolved));
    resolved.map_or(0, |resolved| load::<i64>(resolved.address() + offsets.target, Relaxed).to_slot())
}

#[inline(always)]
fn call_member(r: &mut Registers, member: Object) -> Flow {
    let method = target_of(r.ip, member);
    match Some(method).filter(|method| *method != 0).and_then(|method| Start::of(method_at(method))) {
        Some(start) => enter(r, start),
        None => Flow::Slow(translate_target, method),
    }
}

fn translate_target(cx: &mut Thread, method: u64) -> Throws<u64> {
    if method == 0 {
        return Err(cx.throw(exception::INTERNAL, "a method handle's member is not resolved"));
    }
    start_of(cx, method_at(method)).map(|_| 0)
}

fn run_prelude(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    if let Some(prelude) = linkage::prelude_of(top.fp.code().method) {
        cx.scope(|cx| prelude(cx, arguments(top.fp, top.ip.b())))?;
    }
    Ok(top.finish(cx, RunPrelude::WORDS))
}

fn call_native(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let result = top.fp.code().method.native(cx)?(cx, arguments(top.fp, top.ip.b()))?;
    Ok(top.produce(cx, CALL_WORDS, result))
}

#[inline(always)]
fn leave(r: &mut Registers, result: Option<u64>) -> Flow {
    Activation { fp: r.fp, ip: r.ip } = r.fp.caller();
    if let Some(result) = result {
        r.produce(result as i64);
    }
    r.jump(r.ip.after(CALL_WORDS))
}

/// Returns `S`, which is of any type.
pub struct Return<S>(PhantomData<S>);

impl<S: Source> Instruction for Return<S> {
    const WORDS: usize = S::WORDS;

    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        leave(r, Some(S::get::<i64>(r) as u64))
    }
}

pub struct ReturnVoid;

impl Instruction for ReturnVoid {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        leave(r, None)
    }
}

/// Starts a method whose operand stack needs `c` slots, more than [`runtime::VmStack::SLACK`] allows for.
pub struct CheckStack;

impl Instruction for CheckStack {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        let end = r.fp.slot(r.ip.c() as isize);
        if end.0 <= r.cx.stack.end {
            return Flow::Next;
        }
        // It is the call that fails.
        Activation { fp: r.fp, ip: r.ip } = r.fp.caller();
        Flow::Slow(stop, end.0 as u64)
    }
}

struct Exit;

impl Instruction for Exit {
    #[inline(always)]
    fn run(_: &mut Registers) -> Flow {
        Flow::Exit
    }
}

/// What an entry frame runs: the operands of a call, to return to, and then the way out.
static ENTRY_CODE: LazyLock<[u64; 5]> = LazyLock::new(|| {
    [0, HEADER_SLOTS as u64 | (HEADER_SLOTS as u64) << 16, 0, op::<Exit>().handler as usize as u64, 0]
});

/// Calls Java from Rust.
pub fn invoke(cx: &mut Thread, method: &'static Method, values: &[Value]) -> Throws<Value> {
    if method.is(Access::NATIVE) && method.is_signature_polymorphic() {
        return Err(cx.throw(
            exception::UNSUPPORTED_OPERATION,
            format_args!("{method} cannot be invoked reflectively"),
        ));
    }
    let start = start_of(cx, method)?;
    let outer = Activation::top(cx);
    let fp = if outer.fp.0 == 0 { Fp(cx.stack.start) } else { outer.end() };
    let callee = Fp(fp.slot(HEADER_SLOTS as isize).0 + start.locals_bytes());
    if callee.0 > cx.stack.end {
        return Err(cx.throw_stack_overflow());
    }
    let mut slot = HEADER_SLOTS as isize;
    for value in values {
        fp.set(slot, value.to_slot(cx));
        slot += value.kind().map_or(0, |kind| kind.slots()) as isize;
    }
    debug_assert_eq!(slot as usize - HEADER_SLOTS, method.argument_slots(), "arguments of {method:?}");
    fp.link(outer, None);
    callee.link(Activation { fp, ip: Ip(ENTRY_CODE.as_ptr() as usize) }, Some(start));
    machine::run(cx, Activation { fp: callee, ip: start.0 });
    outer.resume(cx);
    cx.check_exception()?;
    // SAFETY: the method has just returned this, and its descriptor gives the type.
    Ok(unsafe { Value::from_slot(cx, method.return_type(), fp.get(HEADER_SLOTS as isize)) })
}
