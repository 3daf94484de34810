//! One translation of a method: its instructions, and the tables that lead from them back to bytecode.
//!
//! Invariants: every instruction at which a thread can stop has a [`Site`]. A translation lasts as
//! long as its class, and pins the version of the method's body that it was made from.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use runtime::{Location, Method, MethodBody};

use super::activation::Fp;
use super::frame_map::FrameMaps;
use super::machine::Ip;
use super::native::{self, MachineCode};
use crate::frame::Layout;
use crate::ir::{State, StateId, States};

/// The kinds of translation. See [`tiers`](crate::tiers) for when each is made.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Tier {
    /// One instruction for each bytecode.
    Plain,
    /// Plain, and observers see each bytecode.
    Observed,
    /// The fused engine's first translation, which keeps a profile.
    Baseline,
    /// Made from that profile, with inlining and superinstructions.
    Optimized,
    /// Optimized code that also exists as machine code.
    Compiled,
}

/// What a frame holds while it stands at an instruction.
#[derive(Clone, Copy, Debug)]
pub enum Site {
    /// What it holds before the bytecode at `pc`. `unwritten` is as in the instruction's statement.
    Bytecode {
        pc: u16,
        unwritten: u32,
    },
    Optimized(StateId),
}

/// Which of 32 words start an instruction that has a site, and how many sites come before them.
#[derive(Clone, Copy)]
pub struct SiteGroup {
    pub starts: u32,
    pub before: u32,
}

pub struct Translation {
    pub method: &'static Method,
    /// `None` for a native or abstract method.
    pub body: Option<&'static MethodBody>,
    pub tier: Tier,
    pub layout: Layout,
    /// Whether it starts by trying the method's intrinsic.
    pub tries_leaf: bool,
    /// A bit for each observer that is shown its bytecodes.
    pub observers: u16,
    /// Slots from the frame's header to its end.
    pub(super) extent: usize,
    /// In a synchronized method, the offset of the instruction that enters the monitor.
    pub(super) locked_from: Option<u32>,
    /// [`PREFIX_WORDS`], then the instructions.
    pub(super) words: Box<[AtomicU64]>,
    /// In order of offset.
    pub(super) sites: Box<[Site]>,
    pub(super) site_groups: Box<[SiteGroup]>,
    /// The bytecode and instruction offsets of the places that are reached other than by a jump:
    /// exception handlers, the return points of subroutines, and marked bytecodes. In order.
    pub(super) entries: Box<[(u16, u32)]>,
    pub(super) has_marks: bool,
    pub(super) optimized: Option<Box<Optimized>>,
    pub(super) maps: FrameMaps,
}

/// What only optimized code has.
pub struct Optimized {
    /// The baseline code of the method itself, then of those that are inlined.
    pub baselines: Box<[&'static Translation]>,
    /// If this is the code of one running loop: the offset of its head in the baseline code.
    pub loop_head: Option<u32>,
    pub states: States,
    /// The offsets at which each instruction that is a safepoint starts and ends.
    pub safepoints: Box<[(u32, u32)]>,
    pub machine_code: OnceLock<Box<dyn MachineCode>>,
}

impl Optimized {
    #[inline]
    pub fn baseline_of(&self, state: &State) -> &'static Translation {
        self.baselines[usize::from(state.method)]
    }
}

/// Before the first instruction lie the [`Translation`]'s address, the function through which
/// machine code calls it, and the size of its local variables in bytes. So a call needs one pointer.
pub const PREFIX_WORDS: usize = 3;
pub const NATIVE_ENTRY_WORD: isize = -2;

/// The first instruction of a translation.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Start(pub Ip);

impl Start {
    #[inline(always)]
    pub fn from_bits(bits: u64) -> Start {
        Start(Ip(bits as usize))
    }

    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0.0 as u64
    }

    /// The method's current translation, if it has one.
    #[inline(always)]
    pub fn of(method: &Method) -> Option<Start> {
        // SAFETY: only the engine may use a method's translation, and this is the engine.
        let address = unsafe { method.translation() }.load(Acquire);
        (!address.is_null()).then_some(Start(Ip(address as usize)))
    }

    #[inline(always)]
    pub fn translation(self) -> &'static Translation {
        // SAFETY: `Translation::keep` wrote the address, and the class's arena owns both.
        unsafe { &*(self.0.word(-3).load(Relaxed) as *const Translation) }
    }

    #[inline(always)]
    pub fn locals_bytes(self) -> usize {
        self.0.word(-1).load(Relaxed) as usize
    }

    /// Where its frame would lie, if `call` in the frame `caller` called it.
    #[inline(always)]
    pub fn frame_at(self, caller: Fp, call: Ip) -> Fp {
        Fp(caller.slot(call.b()).0 + self.locals_bytes())
    }
}

impl Translation {
    /// The one that a call of the method finds, if it has been translated.
    #[inline]
    pub fn current(method: &Method) -> Option<&'static Translation> {
        Start::of(method).map(Start::translation)
    }

    pub fn is_current(&self) -> bool {
        Start::of(self.method) == Some(self.start())
    }

    /// Hands the translation to its class's arena.
    pub fn keep(mut self) -> &'static Translation {
        let mut bytes = size_of_val(&*self.words)
            + size_of_val(&*self.sites)
            + size_of_val(&*self.site_groups)
            + size_of_val(&*self.entries);
        if let Some(optimized) = &mut self.optimized {
            let sizes = optimized.states.0.iter();
            bytes += sizes
                .map(|state| size_of::<State>() + size_of_val(&*state.variables))
                .sum::<usize>();
            bytes += optimized.machine_code.get().map_or(0, |code| code.size());
        }
        let arena = self.method.class().arena;
        let kept = arena.own_as(runtime::Content::Code, self, bytes);
        kept.words[0].store(std::ptr::from_ref(kept) as u64, Relaxed);
        kept.words[2].store(8 * kept.layout.locals as u64, Relaxed);
        native::set_entry(kept, true);
        #[cfg(feature = "census")]
        super::census::note_code(kept);
        kept
    }

    /// Makes this the code that calls of its method find.
    pub fn publish(&self) {
        // SAFETY: only the engine may use a method's translation, and this is the engine.
        unsafe { self.method.translation() }.store(self.start().0.0 as *mut (), Release);
    }

    /// The size of the instructions in bytes, and of the machine code if there is some.
    pub fn size(&self) -> usize {
        match self.machine_code() {
            Some(code) => code.size(),
            None => size_of_val(&*self.words),
        }
    }

    pub(super) fn machine_code(&self) -> Option<&dyn MachineCode> {
        Some(&**self.optimized.as_ref()?.machine_code.get()?)
    }

    /// For optimized code: the baseline code that it stands in for, and which loop, if only one.
    pub fn origin(&self) -> Option<(&'static Translation, Option<u32>)> {
        let optimized = self.optimized.as_ref()?;
        Some((optimized.baselines[0], optimized.loop_head))
    }

    #[inline]
    pub(super) fn optimized(&self) -> &Optimized {
        self.optimized.as_ref().expect("optimized code")
    }

    #[inline]
    pub(super) fn start(&self) -> Start {
        Start(Ip(self.words[PREFIX_WORDS..].as_ptr() as usize))
    }

    /// The instruction `offset` bytes from the start.
    #[inline]
    pub(super) fn at(&self, offset: u32) -> Ip {
        self.start().0.offset(offset as i32)
    }

    #[inline]
    pub(super) fn offset_of(&self, ip: Ip) -> u32 {
        (ip.0 - self.start().0.0) as u32
    }

    #[inline]
    pub(super) fn location(&self, pc: u16) -> Location {
        Location {
            method: self.method,
            body: self.body,
            pc: pc.into(),
        }
    }

    /// The innermost Java frame at a site, and the site of its caller if it has been inlined.
    #[inline(always)]
    pub(super) fn describe(&self, site: Site) -> (Location, Option<Site>) {
        match site {
            Site::Bytecode { pc, .. } => (self.location(pc), None),
            Site::Optimized(state) => {
                let optimized = self.optimized();
                let state = &optimized.states[state];
                let location = optimized.baseline_of(state).location(state.pc);
                (location, state.caller.map(Site::Optimized))
            }
        }
    }

    #[inline(always)]
    pub(super) fn site_at(&self, ip: Ip) -> Site {
        let word = self.offset_of(ip) as usize / 8;
        let (group, bit) = (self.site_groups[word / 32], 1 << (word % 32));
        assert!(
            group.starts & bit != 0,
            "{:?} stopped at word {word}, which has no site",
            self.method
        );
        self.sites[(group.before + (group.starts & (bit - 1)).count_ones()) as usize]
    }

    /// The instructions that have a site.
    pub(super) fn stops(&self) -> impl Iterator<Item = Ip> {
        let words = 0..32 * self.site_groups.len();
        words
            .filter(|word| self.site_groups[word / 32].starts >> (word % 32) & 1 != 0)
            .map(|word| self.at(8 * word as u32))
    }

    pub(super) fn entry_at(&self, pc: u32) -> Option<Ip> {
        let index = self.entries.binary_search_by_key(&pc, |row| row.0.into());
        Some(self.at(self.entries[index.ok()?].1))
    }
}
