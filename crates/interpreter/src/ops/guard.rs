//! Inlined virtual calls: the profile that chooses a receiver class, and the guards that test for it.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use runtime::{Class, Selector};

use super::call::calls;
use super::source::{A, Source};
use crate::code::Start;
use crate::frame::Fp;
use crate::machine::{Flow, Ip, class_of_word, object};

calls! {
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
    // SAFETY: this is the engine.
    let (Some(first), Some(second)) =
        (unsafe { (first.dispatch(selector), second.dispatch(selector)) })
    else {
        return false;
    };
    let (first, second) = (
        Start::from_bits(first.load(Acquire) as u64),
        Start::from_bits(second.load(Acquire) as u64),
    );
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
        ReceiverProfile {
            class: bits as u32,
            hits: (bits >> 32) as u16,
            misses: (bits >> 48) as u16,
        }
    }

    #[inline(always)]
    pub fn record(call: Ip, fp: Fp, class: &Class) {
        let mut profile = ReceiverProfile::of(call);
        if profile.class == 0 && fp.code().method.class().arena.is_outlived_by(class.arena) {
            profile.class = class.word();
        }
        if profile.class == class.word()
            || profile.class != 0
                && select_alike(
                    class,
                    class_of_word(profile.class),
                    Selector(call.c() as u32),
                )
        {
            profile.hits = profile.hits.saturating_add(1);
        } else {
            profile.misses = profile.misses.saturating_add(1);
        }
        call.word(2).store(
            u64::from(profile.class)
                | u64::from(profile.hits) << 32
                | u64::from(profile.misses) << 48,
            Relaxed,
        );
    }
}
