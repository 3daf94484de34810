//! The heap's flags, and the limits on each generation that follow from them as they do on HotSpot.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use crate::layout::mark::MAX_AGE;
use crate::tlab::SMALLEST_TLAB;
use crate::{GB, KB, MB, machine_memory, os};

/// The largest heap that fits between the class records and 32 GiB, with padding to spare.
pub const LARGEST_HEAP: usize = 30 * GB - 16 * MB;
const HEAP_ALIGNMENT: usize = 2 * MB;
pub(crate) const SPACE_ALIGNMENT: usize = 64 * KB;
pub(crate) const SMALLEST_YOUNG: usize = 3 * SPACE_ALIGNMENT;
/// The generations' first sizes without `-Xms`. Only the pages that are used take up memory.
const FIRST_YOUNG: usize = 10 * MB;
const FIRST_OLD: usize = 128 * MB;
/// The default maximum is not below this, unless that would be most of the memory.
const SMALL_HEAP: usize = 125 * MB;

/// The flags, with sizes in bytes. `None` stands for the default.
#[derive(Clone, Default, Debug)]
pub struct Config {
    /// `-Xms`
    pub initial: Option<usize>,
    /// `-Xmx`
    pub maximum: Option<usize>,
    /// `-Xmn`
    pub young: Option<usize>,
    /// `-XX:MaxRAM`: the memory that the default maximum is a share of, in place of the machine's.
    pub memory: Option<usize>,
    /// `-XX:MaxRAMPercentage`: that share.
    pub max_ram_percentage: Option<f64>,
    /// `-XX:MinRAMPercentage`: the share where memory is very small.
    pub min_ram_percentage: Option<f64>,
    pub new_ratio: Option<usize>,
    pub survivor_ratio: Option<usize>,
    pub max_tenuring_threshold: Option<u32>,
    pub pretenure_threshold: Option<usize>,
    pub tlab_size: Option<usize>,
    pub no_tlab: bool,
    pub old_generation: OldGeneration,
    /// Collect, and verify the heap, every so many allocations.
    pub stress: Option<u64>,
    pub log: Arc<xlog::Log>,
}

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum OldGeneration {
    #[default]
    Compact,
    Sweep,
}

#[derive(Debug, thiserror::Error)]
pub enum HeapError {
    #[error("Too small maximum heap")]
    MaximumTooSmall,
    #[error("Too small initial heap")]
    InitialTooSmall,
    #[error("Initial heap size set to a larger value than the maximum heap size")]
    InitialAboveMaximum,
    #[error("Invalid young gen ratio specified")]
    NewRatio,
    #[error("SurvivorRatio must be at least 1")]
    SurvivorRatio,
    #[error("MaxTenuringThreshold={0} is outside the allowed range [ 0 ... 16 ]")]
    TenuringThreshold(u32),
    #[error("TLABSize ({0}) must be greater than or equal to MinTLABSize ({SMALLEST_TLAB})")]
    TlabTooSmall(usize),
    #[error(
        "Could not reserve enough space for {} KB object heap\n\
         help: references have 32 bits, so the largest heap is -Xmx{}m", .0 / KB, LARGEST_HEAP / MB
    )]
    TooLarge(usize),
    #[error("Could not reserve enough space for {} KB object heap: {cause}", .bytes / KB)]
    Reserve { bytes: usize, cause: io::Error },
}

/// Each generation's first and smallest size (`start`), and its largest (`end`).
#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub young: Range<usize>,
    pub old: Range<usize>,
    /// How many of the young generation's bytes the old one may borrow, for an array that fits nowhere else.
    pub loan: usize,
    survivor_ratio: usize,
}

impl Limits {
    /// The size of Eden, and of each survivor space, in a young generation of `young` bytes.
    pub fn split_young(&self, young: usize) -> (usize, usize) {
        let survivor =
            align_down(young / self.survivor_ratio.saturating_add(2)).max(SPACE_ALIGNMENT);
        (young - 2 * survivor, survivor)
    }
}

impl Config {
    pub(crate) fn check(&self) -> Result<(), HeapError> {
        Err(match *self {
            Config {
                maximum: Some(..HEAP_ALIGNMENT),
                ..
            } => HeapError::MaximumTooSmall,
            Config {
                initial: Some(1..MB),
                ..
            } => HeapError::InitialTooSmall,
            Config {
                initial: Some(initial),
                maximum: Some(maximum),
                ..
            } if initial > maximum => HeapError::InitialAboveMaximum,
            Config {
                new_ratio: Some(0), ..
            } => HeapError::NewRatio,
            Config {
                survivor_ratio: Some(0),
                ..
            } => HeapError::SurvivorRatio,
            Config {
                max_tenuring_threshold: Some(age),
                ..
            } if age > MAX_AGE + 1 => HeapError::TenuringThreshold(age),
            Config {
                tlab_size: Some(size @ 1..SMALLEST_TLAB),
                ..
            } => HeapError::TlabTooSmall(size),
            _ => match self.least_maximum() {
                ..=LARGEST_HEAP => return Ok(()),
                bytes => HeapError::TooLarge(bytes),
            },
        })
    }

    /// The maximum heap size if there is a flag for it, or else the least that the other flags need.
    pub(crate) fn least_maximum(&self) -> usize {
        let around_young = self.young.unwrap_or(0).saturating_add(HEAP_ALIGNMENT);
        self.maximum
            .unwrap_or(around_young.max(self.initial.unwrap_or(0)))
    }

    /// The maximum heap size: the flag's, or else a share of the memory, by HotSpot's rule.
    pub(crate) fn maximum(&self) -> usize {
        if let Some(maximum) = self.maximum {
            return maximum;
        }
        let memory = self.memory.unwrap_or_else(machine_memory) as f64;
        let share = |percentage: f64| (memory * percentage / 100.0) as usize;
        let share = match share(self.min_ram_percentage.unwrap_or(50.0)) {
            small @ ..SMALL_HEAP => small,
            _ => share(self.max_ram_percentage.unwrap_or(25.0)).max(SMALL_HEAP),
        };
        share.min(room()).max(self.least_maximum())
    }

    pub(crate) fn limits(&self, maximum: usize) -> Limits {
        let young_of = |heap: usize| {
            let young = self
                .young
                .unwrap_or(heap / self.new_ratio.unwrap_or(2).saturating_add(1));
            align_down(young).max(SMALLEST_YOUNG)
        };
        let maximum = maximum.next_multiple_of(HEAP_ALIGNMENT);
        let largest_young = young_of(maximum).min(maximum - SPACE_ALIGNMENT);
        let largest_old = maximum - largest_young;
        let (young, old) = match self
            .initial
            .map(|initial| initial.next_multiple_of(HEAP_ALIGNMENT))
        {
            Some(initial @ 1..) => (young_of(initial), initial.saturating_sub(young_of(initial))),
            _ => (self.young.map_or(FIRST_YOUNG, |_| largest_young), FIRST_OLD),
        };
        // The loan takes address space of its own, above the old generation.
        let loan = match self.young {
            None => {
                (largest_young - SMALLEST_YOUNG).min(align_down(room().saturating_sub(maximum)))
            }
            Some(_) => 0,
        };
        Limits {
            loan,
            young: young.min(largest_young)..largest_young,
            old: old.clamp(SPACE_ALIGNMENT, largest_old)..largest_old,
            survivor_ratio: self.survivor_ratio.unwrap_or(8),
        }
    }
}

/// The most address space that the heap takes unasked. Under `ulimit -v`, half is left to the threads.
fn room() -> usize {
    LARGEST_HEAP.min(os::address_space_limit() / 2)
}

pub(crate) fn align_down(bytes: usize) -> usize {
    bytes / SPACE_ALIGNMENT * SPACE_ALIGNMENT
}
