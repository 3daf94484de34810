//! When methods are translated, and how frames move between translations.
//!
//! A fused method starts in baseline code, which heats up with calls and loop iterations, and is
//! then optimized. Optimized code leaves out loops that had never run; reaching one goes back to
//! baseline code to gather counts for the next attempt.
//!
//! Invariant: at a method's start and at its own loop heads, all translations lay the frame out
//! alike, so a frame can change code there.

use std::sync::atomic::Ordering::{Relaxed, Release};

use parking_lot::Mutex;
use runtime::{Method, Selector, Thread, Throws, VmStack};

use crate::code::{Code, Start, Tier};
use crate::frame::Activation;
use crate::machine::{Flow, Instruction, Ip, Registers, object, op};
use crate::translate::translate;
use crate::{MODE, Mode, observer};

const HOT: u64 = 2000;
const CALL_HEAT: u64 = 4;
/// After this many, a method's optimized code covers all its loops, whether they have run or not.
const MAX_OPTIMIZATIONS: u32 = 8;

/// Held while a method's code changes. Translating never reaches a safepoint.
static CHANGING: Mutex<()> = Mutex::new(());

/// The method's code, translated now if this is its first call.
#[inline]
pub fn start_of(cx: &mut Thread, method: &'static Method) -> Throws<Start> {
    Start::of(method).map_or_else(|| translate_first(cx, method), Ok)
}

fn first_tier(method: &'static Method) -> Tier {
    match MODE.get() {
        _ if observer::observes(method) => Tier::Observed,
        Some(Mode::Plain) => Tier::Plain,
        _ => Tier::Baseline,
    }
}

fn translate_first(cx: &mut Thread, method: &'static Method) -> Throws<Start> {
    method.class().link(cx)?;
    translate_verified(cx, method).ok_or_else(|| {
        let message = format_args!(
            "the operand stack of {method} is deeper than minijvm's limit of 32,760 slots"
        );
        cx.throw("java/lang/StackOverflowError", message)
    })
}

pub fn translate_verified(cx: &Thread, method: &'static Method) -> Option<Start> {
    let code = translate(cx, method, first_tier(method), false)?;
    let _changing = CHANGING.lock();
    Some(Start::of(method).unwrap_or_else(|| {
        let code = code.install();
        code.publish();
        code.start()
    }))
}

/// For when an observer has changed its mind about methods that may have been called already. That
/// affects their future calls, but neither running frames nor copies that were inlined.
pub fn reconsider_observed(cx: &Thread) {
    let _changing = CHANGING.lock();
    let classes = runtime::vm()
        .classes(cx)
        .into_iter()
        .filter(|class| class.try_file().is_some());
    for old in classes
        .flat_map(|class| class.methods())
        .filter_map(Start::of)
        .map(Start::code)
    {
        let tier = first_tier(old.method);
        if [tier, old.tier].contains(&Tier::Observed)
            && let Some(code) = translate(cx, old.method, tier, false)
        {
            replace(old, code.install());
        }
    }
}

/// Callers hold on to code directly, so the old code sends them on.
fn replace(old: &Code, new: &Code) {
    new.publish();
    old.start().0.publish(op::<Forward>());
}

/// The first instruction of baseline code, and the first of each of its loops. Counts its own
/// executions in `c`.
pub struct Heat<const AMOUNT: u64>;
pub type CallHeat = Heat<CALL_HEAT>;
pub type LoopHeat = Heat<1>;

impl<const AMOUNT: u64> Instruction for Heat<AMOUNT> {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        // Threads may lose each other's counts, which does not matter.
        r.ip.c_cell()
            .store(r.ip.c_cell().load(Relaxed).wrapping_add(1), Relaxed);
        let heat = Start::from_bits(r.fp.get(2)).heat();
        let now = heat.load(Relaxed) + AMOUNT;
        heat.store(now, Relaxed);
        if now < HOT {
            Flow::Next
        } else {
            Flow::Slow(promote, 0)
        }
    }
}

fn promote(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let baseline = top.fp.code();
    let _changing = CHANGING.lock();
    if Start::of(baseline.method) == Some(baseline.start())
        && baseline.optimizations.load(Relaxed) <= MAX_OPTIMIZATIONS
    {
        let may_omit = baseline.optimizations.fetch_add(1, Relaxed) < MAX_OPTIMIZATIONS;
        let code = translate(cx, baseline.method, Tier::Optimized, may_omit);
        if let Some(code) = code.filter(|code| code.extent * 8 < VmStack::SLACK) {
            log::trace!(
                "optimized {:?}: {} words",
                baseline.method,
                code.words.len()
            );
            replace(
                baseline,
                Code {
                    baseline: Some(baseline),
                    ..code
                }
                .install(),
            );
        }
    }
    let current = Start::of(baseline.method).expect("translated").code();
    let is_call = top.ip == baseline.start().0;
    match if is_call {
        Some(current.start().0)
    } else {
        current.entry_at(top.site().pc.into())
    } {
        Some(ip) if current.tier == Tier::Optimized => return Ok(switch(cx, current, ip)),
        None if baseline.optimizations.load(Relaxed) <= MAX_OPTIMIZATIONS => demote(current),
        _ => baseline.start().heat().store(0, Relaxed),
    }
    Ok(top.finish(cx, LoopHeat::WORDS))
}

fn demote(optimized: &'static Code) {
    if let Some(baseline) = optimized
        .baseline
        .filter(|_| Start::of(optimized.method) == Some(optimized.start()))
    {
        baseline.start().heat().store(0, Relaxed);
        baseline.start().0.publish(op::<CallHeat>());
        replace(optimized, baseline);
    }
}

fn switch(cx: &mut Thread, code: &Code, ip: Ip) -> u64 {
    let fp = Activation::top(cx).fp;
    fp.link(fp.caller(), Some(code.start()));
    Activation { fp, ip }.resume(cx);
    0
}

/// Stands in optimized code for a loop that had never run.
pub struct ColdLoop;

impl Instruction for ColdLoop {
    #[inline(always)]
    fn run(_: &mut Registers) -> Flow {
        Flow::Slow(
            |cx, _| {
                let top = Activation::top(cx);
                let _changing = CHANGING.lock();
                demote(top.fp.code());
                let baseline = top.fp.code().baseline.expect("optimized code");
                let head = baseline
                    .entry_at(top.site().pc.into())
                    .expect("a loop head");
                head.c_cell().fetch_add(1, Relaxed);
                Ok(switch(cx, baseline, head.after(LoopHeat::WORDS)))
            },
            0,
        )
    }
}

/// Takes the place of the first instruction of code that has been replaced. No branch leads there.
struct Forward;

impl Instruction for Forward {
    #[inline(always)]
    fn run(_: &mut Registers) -> Flow {
        Flow::Slow(forward, 0)
    }
}

fn forward(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let old = top.fp.code();
    let current = Start::of(old.method).expect("translated");
    // Correct whichever cell led here: the call's own, or the receiver's dispatch entry.
    let call = top.fp.caller().ip;
    if call.word(2).load(Relaxed) == old.start().bits() {
        call.word(2).store(current.bits(), Release);
    } else if !old.method.is_static()
        && let Some(cell) = object(top.bottom().get(0) as i32)
            // SAFETY: this is the engine.
            .and_then(|this| unsafe { this.class().dispatch(Selector(call.c() as u32)) })
    {
        _ = cell.compare_exchange(
            old.start().bits() as usize,
            current.bits() as usize,
            Release,
            Relaxed,
        );
    }
    Ok(switch(cx, current.code(), current.0))
}
