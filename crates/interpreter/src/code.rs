//! One translation of a method: its instructions, and the tables that lead from them back to bytecode.
//!
//! Invariant: every instruction at which a thread can stop has a [`Site`].

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use classfile::ExceptionHandler;
use runtime::{Location, Method};

use crate::frame::HEADER_SLOTS;
use crate::frame_map::FrameMaps;
use crate::machine::Ip;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Tier {
    /// Every value is written to its slot, and nothing is fused.
    Plain,
    /// Plain, and the observer sees each bytecode.
    Observed,
    /// The first fused translation, which counts calls and loops and notes receivers.
    Baseline,
    /// The second, which uses those counts to inline.
    Optimized,
}

impl Tier {
    pub fn is_fused(self) -> bool {
        matches!(self, Tier::Baseline | Tier::Optimized)
    }
}

/// Where in the bytecode an instruction stands. The frame is then as before the bytecode at `pc`.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub pc: u16,
    /// 0 in the method itself, else an inlined call's number.
    pub scope: u16,
    /// A bit for each entry of the scope's operand stack that has been folded away, and is not in its slot.
    pub unwritten: u32,
}

/// Which of 32 words start an instruction that has a site, and how many sites come before them.
#[derive(Clone, Copy)]
pub struct SiteGroup {
    pub starts: u32,
    pub before: u32,
}

/// An entry of a scope's exception table, and the instruction offset of its handler.
pub struct Catch {
    pub scope: u16,
    pub entry: ExceptionHandler,
    pub offset: u32,
}

/// An inlined call.
pub struct Scope {
    pub method: &'static Method,
    pub caller: u16,
    pub caller_pc: u16,
    /// The operand stack position of the callee's local 0.
    pub base: u16,
    pub locals: u16,
    /// As in a [`Site`], for the caller's operand stack. It covers the arguments, and holds throughout the call.
    pub unwritten: u32,
}

pub struct Code {
    pub method: &'static Method,
    /// The method's `Code` attribute, which takes a search to find.
    pub source: Option<classfile::Code<'static>>,
    pub tier: Tier,
    pub locals: usize,
    /// Slots from the frame's header to its end.
    pub extent: usize,
    /// In a synchronized method, the offset of the instruction that enters the monitor.
    pub locked_from: Option<u32>,
    /// [`PREFIX_WORDS`], then the instructions.
    pub words: Box<[AtomicU64]>,
    /// In order of offset.
    pub sites: Box<[Site]>,
    pub site_groups: Box<[SiteGroup]>,
    pub scopes: Box<[Scope]>,
    /// In the order in which they are searched.
    pub catches: Box<[Catch]>,
    /// The bytecode and instruction offsets of the method's own loop heads and return points, in order.
    pub entries: Box<[(u16, u32)]>,
    /// In baseline code, the bytecode and instruction offsets of its calls, which hold counts.
    pub calls: Box<[(u16, u32)]>,
    /// In optimized code, the baseline code that it replaces.
    pub baseline: Option<&'static Code>,
    /// In baseline code, how many times it has been optimized.
    pub optimizations: AtomicU32,
    pub maps: FrameMaps,
}

/// Before the first instruction lie the [`Code`]'s address, the heat of baseline code, and the
/// locals' size in bytes, so that a call needs one pointer.
pub const PREFIX_WORDS: usize = 3;

/// The first instruction of some code.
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
        // SAFETY: this is the engine.
        Some(Start(Ip(
            unsafe { method.translation() }.load(Acquire) as usize
        )))
        .filter(|start| start.0.0 != 0)
    }

    #[inline(always)]
    pub fn code(self) -> &'static Code {
        // SAFETY: `Code::install` wrote the address, and the code's arena owns both.
        unsafe { &*(self.0.word(-3).load(Relaxed) as *const Code) }
    }

    #[inline(always)]
    pub fn heat(self) -> &'static AtomicU64 {
        self.0.word(-2)
    }

    #[inline(always)]
    pub fn locals_bytes(self) -> usize {
        self.0.word(-1).load(Relaxed) as usize
    }
}

impl Code {
    /// Hands the code to its class's arena.
    pub fn install(self) -> &'static Code {
        let tables = size_of_val(&*self.sites)
            + size_of_val(&*self.site_groups)
            + size_of_val(&*self.catches)
            + size_of_val(&*self.scopes)
            + size_of_val(&*self.entries)
            + size_of_val(&*self.calls);
        let bytes = size_of_val(&*self.words) + tables;
        let code = self
            .method
            .class()
            .arena
            .own_as(runtime::Content::Code, self, bytes);
        code.words[0].store(std::ptr::from_ref(code) as u64, Relaxed);
        code.words[2].store(8 * code.locals as u64, Relaxed);
        #[cfg(feature = "census")]
        crate::census::note_code(code);
        code
    }

    /// Makes this the code that calls of its method find.
    pub fn publish(&self) {
        // SAFETY: this is the engine.
        unsafe { self.method.translation() }.store(self.start().0.0 as *mut (), Release);
    }

    #[inline]
    pub fn start(&self) -> Start {
        Start(Ip(self.words[PREFIX_WORDS..].as_ptr() as usize))
    }

    /// The slot of operand stack position 0.
    pub fn stack_base(&self) -> isize {
        (HEADER_SLOTS + usize::from(self.locked_from.is_some())) as isize
    }

    #[inline]
    pub fn site_at(&self, ip: Ip) -> &Site {
        let word = (ip.0 - self.start().0.0) / 8;
        let (group, bit) = (self.site_groups[word / 32], 1 << (word % 32));
        assert!(
            group.starts & bit != 0,
            "{:?} stopped at word {word}, which has no site",
            self.method
        );
        &self.sites[(group.before + (group.starts & (bit - 1)).count_ones()) as usize]
    }

    /// The Java frames at `site`, innermost first, each with the number of its scope.
    #[inline]
    pub fn scopes_at(&self, site: &Site) -> impl Iterator<Item = (Location, u16)> + use<'_> {
        let chain = std::iter::successors(Some((site.scope, site.pc)), |(scope, _)| {
            self.inlined(*scope)
                .map(|inlined| (inlined.caller, inlined.caller_pc))
        });
        chain.map(|(scope, pc)| {
            let method = self
                .inlined(scope)
                .map_or(self.method, |inlined| inlined.method);
            (Location::new(method, pc.into()), scope)
        })
    }

    #[inline]
    fn inlined(&self, scope: u16) -> Option<&Scope> {
        scope
            .checked_sub(1)
            .map(|index| &self.scopes[index as usize])
    }

    /// Whether `slot` holds at `site` what the bytecode says it does.
    pub fn is_written(&self, site: &Site, slot: isize) -> bool {
        let mut masks = std::iter::successors(Some((site.scope, site.unwritten)), |(scope, _)| {
            self.inlined(*scope)
                .map(|inlined| (inlined.caller, inlined.unwritten))
        });
        !masks.any(|(scope, mask)| {
            let position = slot - self.slots_of(scope).1;
            (0..u32::BITS as isize).contains(&position) && mask >> position & 1 != 0
        })
    }

    /// The slots of a scope's first local and of the bottom of its operand stack.
    pub fn slots_of(&self, scope: u16) -> (isize, isize) {
        let Some(inlined) = self.inlined(scope) else {
            return (-(self.locals as isize), self.stack_base());
        };
        let locals = self.stack_base() + inlined.base as isize;
        (locals, locals + inlined.locals as isize)
    }

    pub fn entry_at(&self, pc: u32) -> Option<Ip> {
        self.find(&self.entries, pc)
    }

    pub fn call_at(&self, pc: u32) -> Option<Ip> {
        self.find(&self.calls, pc)
    }

    fn find(&self, table: &[(u16, u32)], pc: u32) -> Option<Ip> {
        let index = table.binary_search_by_key(&pc, |row| row.0.into()).ok()?;
        Some(self.at(table[index].1))
    }

    /// The instruction `offset` bytes from the start.
    #[inline]
    pub fn at(&self, offset: u32) -> Ip {
        self.start().0.offset(offset as i32)
    }
}
