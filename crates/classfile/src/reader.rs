//! Big-endian reading: a cursor for bytes that may be cut short, and plain loads for checked ones.

use byteorder::{BigEndian, ByteOrder};

/// The input ended before the item being read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Truncated;

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Truncated> {
        self.rest.split_off(..length).ok_or(Truncated)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Truncated> {
        self.take(1).map(|bytes| bytes[0])
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Truncated> {
        self.take(2).map(BigEndian::read_u16)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, Truncated> {
        self.take(4).map(BigEndian::read_u32)
    }

    /// The rows of a table that starts with a 16-bit count.
    #[inline]
    pub fn table(&mut self, row_size: usize) -> Result<&'a [u8], Truncated> {
        let count = self.u16()?;
        self.take(usize::from(count) * row_size)
    }

    /// What has been read since the cursor was `earlier`.
    #[inline]
    pub fn since(&self, earlier: Reader<'a>) -> &'a [u8] {
        &earlier.rest[..earlier.rest.len() - self.rest.len()]
    }
}

#[inline]
pub(crate) fn u16_at(bytes: &[u8], offset: usize) -> u16 {
    BigEndian::read_u16(&bytes[offset..])
}

#[inline]
pub(crate) fn i32_at(bytes: &[u8], offset: usize) -> i32 {
    BigEndian::read_i32(&bytes[offset..])
}

/// Reads rows of `N` 16-bit columns.
#[inline]
pub(crate) fn rows<const N: usize>(
    bytes: &[u8],
) -> impl ExactSizeIterator<Item = [u16; N]> + Clone {
    bytes
        .chunks_exact(2 * N)
        .map(|row| std::array::from_fn(|column| u16_at(row, 2 * column)))
}

/// The rows of an attribute that holds a 16-bit count and then a table.
pub(crate) fn counted_rows<const N: usize>(body: &[u8]) -> impl ExactSizeIterator<Item = [u16; N]> {
    rows(Reader::new(body).table(2 * N).unwrap_or_default())
}
