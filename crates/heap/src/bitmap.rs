//! One bit for each 8-byte word of the heap.
//!
//! Invariant: all bits are clear between collections, when the bitmap takes up no memory.

use std::io;
use std::ops::Range;

use crate::layout::WORD;
use crate::os::Table;

/// The bytes of heap that one `u64` of the bitmap covers.
pub(crate) const BLOCK_SIZE: usize = 64 * WORD;

pub(crate) struct Bitmap {
    base: usize,
    blocks: Table<u64>,
}

impl Bitmap {
    pub fn new(addresses: Range<usize>) -> io::Result<Bitmap> {
        Ok(Bitmap {
            base: addresses.start,
            blocks: Table::new(addresses.len() / BLOCK_SIZE + 1)?,
        })
    }

    pub fn clear(&mut self) {
        self.blocks.clear();
    }

    /// The number of the block that holds `address`.
    #[inline(always)]
    pub fn block_of(&self, address: usize) -> usize {
        (address - self.base) / BLOCK_SIZE
    }

    #[inline(always)]
    pub fn get(&self, address: usize) -> bool {
        self.blocks[self.block_of(address)] >> bit_of(address) & 1 != 0
    }

    /// Sets one bit, and says whether it was clear.
    #[inline(always)]
    pub fn set(&mut self, address: usize) -> bool {
        let (block, bit) = (self.block_of(address), 1 << bit_of(address));
        let bits = self.blocks[block];
        self.blocks[block] = bits | bit;
        bits & bit == 0
    }

    /// Sets the bits of `size` bytes, which must not be zero.
    #[inline(always)]
    pub fn set_range(&mut self, address: usize, size: usize) {
        let last_word = address + size - WORD;
        let (first, last) = (self.block_of(address), self.block_of(last_word));
        let (head, tail) = (
            u64::MAX << bit_of(address),
            u64::MAX >> (63 - bit_of(last_word)),
        );
        if first == last {
            self.blocks[first] |= head & tail;
        } else {
            self.blocks[first] |= head;
            self.blocks[first + 1..last].fill(u64::MAX);
            self.blocks[last] |= tail;
        }
    }

    /// The first address in `addresses` whose bit is `wanted`, or else their end.
    #[inline(always)]
    pub fn find(&self, wanted: bool, addresses: Range<usize>) -> usize {
        let flip = if wanted { 0 } else { u64::MAX };
        let mut address = addresses.start;
        while address < addresses.end {
            let bits = (self.blocks[self.block_of(address)] ^ flip) >> bit_of(address);
            if bits != 0 {
                return addresses
                    .end
                    .min(address + bits.trailing_zeros() as usize * WORD);
            }
            address = address / BLOCK_SIZE * BLOCK_SIZE + BLOCK_SIZE;
        }
        addresses.end
    }

    /// The marked bytes in a block.
    #[inline(always)]
    pub fn marked_in(&self, block: usize) -> usize {
        self.blocks[block].count_ones() as usize * WORD
    }

    /// The marked bytes that precede `address` in its block.
    #[inline(always)]
    pub fn marked_before(&self, address: usize) -> usize {
        (self.blocks[self.block_of(address)] & !(u64::MAX << bit_of(address))).count_ones() as usize
            * WORD
    }
}

#[inline(always)]
fn bit_of(address: usize) -> usize {
    address / WORD % 64
}
