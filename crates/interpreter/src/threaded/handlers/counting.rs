//! The heads of loops, and the instructions that keep a profile for the optimizer.
//!
//! Counters live in the instructions themselves. One that has a *mask* in `b` tells
//! [`tiers`](crate::tiers) each time that the masked bits of its count come round to 0.

use std::marker::PhantomData;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use runtime::{Class, Thread, Throws};

use super::source::{B, Source};
use crate::frame::TRANSLATION;
use crate::ir::Counts;
use crate::threaded::activation::Activation;
use crate::threaded::deoptimize;
use crate::threaded::machine::{C_BYTES, Control, Handler, Ip, Registers, class_of_word, object};
use crate::threaded::translation::Start;
use crate::tiers::{self, Counter};

/// Counts in `c`, and returns whether it is time to say so.
#[inline(always)]
fn trips(ip: Ip) -> bool {
    ip.count(C_BYTES) as u16 & ip.b() as u16 == 0
}

/// Counts the calls of a method.
pub struct CountCall;

impl Handler for CountCall {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        if trips(r.ip) {
            return Control::Slow(called_often, 0);
        }
        Control::Next
    }
}

fn called_often(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    tiers::counted(cx, top.translation(), Counter::Calls);
    // Code that has been replaced meanwhile now starts by sending the frame on.
    if top.translation().is_current() {
        top.finish(cx, CountCall::WORDS);
    }
    Ok(0)
}

/// Counts in `c`, at a case of a switch.
pub struct CountCase;

impl Handler for CountCase {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        r.ip.count(C_BYTES);
        Control::Next
    }
}

/// The head of a loop: stops for a safepoint if one is wanted, and if `COUNTS` counts in `c`. The
/// integer accumulator is a copy of slot `a`.
pub struct Poll<const COUNTS: bool>;

impl<const COUNTS: bool> Handler for Poll<COUNTS> {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        if r.must_stop_at(r.fp) {
            return Control::Slow(poll, Self::WORDS as u64);
        }
        if COUNTS && trips(r.ip) {
            return Control::Slow(looped_often, Self::WORDS as u64);
        }
        Control::Next
    }
}

/// The head of a loop in baseline code. Once `wide` has optimized code for the loop, the running
/// frame goes on in that, which is called *on-stack replacement*.
pub struct BaselineLoop;

impl BaselineLoop {
    pub fn code_cell(head: Ip) -> &'static AtomicU64 {
        head.word(2)
    }
}

impl Handler for BaselineLoop {
    const WORDS: usize = 3;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        if r.must_stop_at(r.fp) {
            return Control::Slow(poll, Self::WORDS as u64);
        }
        let code = BaselineLoop::code_cell(r.ip).load(Acquire);
        if code != 0 {
            r.fp.store(TRANSLATION, code);
            return r.jump(Start::from_bits(code).0);
        }
        if trips(r.ip) {
            return Control::Slow(looped_often, Self::WORDS as u64);
        }
        Control::Next
    }
}

fn poll(cx: &mut Thread, words: u64) -> Throws<u64> {
    cx.poll()?;
    Ok(go_on(cx, words))
}

fn go_on(cx: &mut Thread, words: u64) -> u64 {
    let top = Activation::top(cx);
    top.finish(cx, words as usize);
    top.fp.get(top.ip.a())
}

fn looped_often(cx: &mut Thread, words: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let translation = top.translation();
    let counter = Counter::Loop {
        offset: translation.offset_of(top.ip),
        iterations: top.ip.c() as u32,
        calls: translation.start().0.c() as u32,
    };
    let is_outdated = tiers::counted(cx, translation, counter);
    if is_outdated {
        // The way into better code for a running loop leads through baseline code.
        return deoptimize::rebuild(cx, Activation::top(cx), None).map(|()| 0);
    }
    Ok(go_on(cx, words))
}

/// A branch, followed by a word that counts how often it is taken and how often not.
pub struct Counted<Branch>(PhantomData<Branch>);

impl<Branch: Handler> Handler for Counted<Branch> {
    const WORDS: usize = Branch::WORDS + 1;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let counters = r.ip.after(Branch::WORDS);
        let control = Branch::run(r);
        match control {
            Control::Jump => counters.count(0),
            _ => counters.count(4),
        };
        control
    }
}

pub fn branch_counts(counters: Ip) -> Counts {
    Counts::Branch {
        taken: counters.cell(0).load(Relaxed),
        not_taken: counters.cell(4).load(Relaxed),
    }
}

/// A cast or type test of `B` that keeps a [`TypeProfile`].
pub struct Profiled<Test>(PhantomData<Test>);

impl<Test: Handler> Handler for Profiled<Test> {
    const WORDS: usize = Test::WORDS;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        if let Some(object) = object(B::get(r)) {
            TypeProfile::record(r, object.class());
        }
        Test::run(r)
    }
}

/// The third and fourth words of an instruction: two class words, then how often the first class
/// was seen, and in 16 bits each how often the second and all others were.
pub struct TypeProfile;

impl TypeProfile {
    const CLASSES: usize = 16;
    const FIRST_COUNT: usize = 24;
    const OTHER_COUNTS: usize = 28;

    #[inline(always)]
    pub fn record(r: &Registers, class: &Class) {
        let (ip, word) = (r.ip, class.word());
        if ip.cell(Self::CLASSES).load(Relaxed) == word {
            ip.count(Self::FIRST_COUNT);
            return;
        }
        let [first, second] = [ip.cell(Self::CLASSES), ip.cell(Self::CLASSES + 4)];
        if second.load(Relaxed) == 0 {
            // Code must not name a class that can be unloaded before it.
            let owner = Start::from_bits(r.fp.load(TRANSLATION))
                .translation()
                .method;
            if owner.class().arena.is_outlived_by(class.arena) {
                if first.load(Relaxed) == 0 {
                    first.store(word, Relaxed);
                    ip.count(Self::FIRST_COUNT);
                    return;
                }
                second.store(word, Relaxed);
            }
        }
        let counts = ip.cell(Self::OTHER_COUNTS).load(Relaxed);
        let shift = if second.load(Relaxed) == word { 0 } else { 16 };
        if (counts >> shift) as u16 != u16::MAX {
            let cell = ip.cell(Self::OTHER_COUNTS);
            cell.store(counts + (1 << shift), Relaxed);
        }
    }

    pub fn read(ip: Ip) -> Counts {
        let others = ip.cell(Self::OTHER_COUNTS).load(Relaxed);
        let seen = |bytes, count: u32| match ip.cell(bytes).load(Relaxed) {
            0 => None,
            word => Some((class_of_word(word), count.max(1))),
        };
        Counts::Types {
            seen: [
                seen(Self::CLASSES, ip.cell(Self::FIRST_COUNT).load(Relaxed)),
                seen(Self::CLASSES + 4, others & 0xffff),
            ],
            others: others >> 16,
        }
    }
}
