//! The card table: lets a young collection skip most of the old generation.
//!
//! ```text
//! old generation | 512 bytes | 512 bytes | 512 bytes |
//! cards          |   clean   |   dirty   |   clean   |
//! ```
//!
//! Invariant: at every safepoint, an old slot that points to a young object lies on a dirty card.
//!
//! One table covers every address that a reference can name, so the barrier needs no heap pointer and no
//! test. Only the pages of it that are written take up memory. The cards of young spaces are never read.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::{GB, os};

pub(crate) const CARD_SIZE: usize = 512;
const CARD_COUNT: usize = 32 * GB / CARD_SIZE;
const CLEAN: u8 = 0;
const DIRTY: u8 = 1;
/// How many clean cards the search for a dirty one passes over at a time.
const STRIDE: usize = 64;

#[repr(align(4096))]
struct CardTable([AtomicU8; CARD_COUNT]);

// SAFETY: zero is a valid `AtomicU8`, and it is `CLEAN`.
static CARDS: CardTable = unsafe { std::mem::zeroed() };

/// Records that a reference was stored in the heap at `slot_address`.
#[inline(always)]
pub fn write_barrier(slot_address: usize) {
    CARDS.0[slot_address / CARD_SIZE % CARD_COUNT].store(DIRTY, Relaxed);
}

/// For machine code, which makes the barrier itself: the table's address, how far to shift an address
/// right for its card, and the byte to store there.
pub fn write_barrier_recipe() -> (usize, u32, u8) {
    (CARDS.0.as_ptr() as usize, CARD_SIZE.ilog2(), DIRTY)
}

/// Records that references were stored anywhere in these bytes of one object.
#[inline]
pub fn write_barrier_range(address: usize, bytes: usize) {
    if bytes != 0 {
        cards_of(address..address + bytes)
            .iter()
            .for_each(|card| card.store(DIRTY, Relaxed));
    }
}

#[inline]
fn cards_of(addresses: Range<usize>) -> &'static [AtomicU8] {
    &CARDS.0[addresses.start / CARD_SIZE..addresses.end.div_ceil(CARD_SIZE)]
}

pub(crate) fn is_dirty(address: usize) -> bool {
    CARDS.0[address / CARD_SIZE].load(Relaxed) != CLEAN
}

/// Cleans the cards of `addresses`.
pub(crate) fn clean(addresses: Range<usize>) {
    cards_of(addresses)
        .iter()
        .for_each(|card| card.store(CLEAN, Relaxed));
}

/// Cleans the cards of a whole heap that is going away, without touching the pages that it never used.
pub(crate) fn release(addresses: Range<usize>) {
    let cards = cards_of(addresses);
    let start = cards.as_ptr() as usize;
    // SAFETY: the table is anonymous memory, and these cards are that heap's alone.
    unsafe { os::discard(start..start + cards.len()) };
    let edge = cards.len().min(64 << 10);
    // Where pages are larger than 4 KiB, the ends may not have been whole pages.
    cards[..edge]
        .iter()
        .chain(&cards[cards.len() - edge..])
        .for_each(|card| card.store(CLEAN, Relaxed));
}

/// Finds the first dirty card of `addresses`, cleans it and returns the address that it covers.
/// The world must be stopped.
#[inline]
pub(crate) fn take_dirty(addresses: Range<usize>) -> Option<usize> {
    let (mut index, end) = (
        addresses.start / CARD_SIZE,
        addresses.end.div_ceil(CARD_SIZE),
    );
    while index < end {
        // SAFETY: nothing writes cards now, and a heap ends far more than a stride below the table's end.
        let words = unsafe {
            CARDS
                .0
                .as_ptr()
                .add(index)
                .cast::<[u64; STRIDE / 8]>()
                .read_unaligned()
        };
        if words.iter().fold(0, |all, word| all | word) == 0 {
            index += STRIDE;
            continue;
        }
        let word = words.iter().position(|&word| word != 0)?;
        index += word * 8 + u64::from_le(words[word]).trailing_zeros() as usize / 8;
        CARDS.0[..end].get(index)?.store(CLEAN, Relaxed);
        return Some(index * CARD_SIZE);
    }
    None
}
