//! The ciphers and authenticators of TLS, on libraries whose timing does not depend on the secrets.
//!
//! Invariant: all state stays in the JDK's objects, in the form that its own code keeps. So a call
//! that is declined can go to the bytecode at any point of a message.

mod aes;
mod chacha20;
mod poly1305;

use std::cell::Cell;

use runtime::{Arguments, Leaf, Method, Thread};

use super::part;

/// Not every JDK marks all of these methods as candidates, but each is a private step of a cipher that
/// neither throws nor calls the program.
pub(super) fn find(method: &Method) -> Option<Leaf> {
    let tables = [aes::find, chacha20::find, poly1305::find];
    tables.iter().find_map(|find| find(method))
}

/// The bytes that a call reads and those that it writes, which may overlap.
#[derive(Clone, Copy)]
struct Transfer<'a> {
    input: &'a [Cell<u8>],
    output: &'a [Cell<u8>],
}

impl<'a> Transfer<'a> {
    /// `input` and `output` are the slots of two arrays, each followed by an offset.
    /// `None` if the output would overwrite input that has yet to be read.
    fn of(
        cx: &'a Thread,
        a: Arguments<'_>,
        input: usize,
        output: usize,
        length: usize,
    ) -> Option<Transfer<'a>> {
        let range = |slot| part(a.cells(cx, slot)?, a.size(slot + 1)?, length);
        let (input, output) = (range(input)?, range(output)?);
        let is_ahead =
            output.as_ptr() > input.as_ptr() && output.as_ptr() < input.as_ptr_range().end;
        (!is_ahead).then_some(Transfer { input, output })
    }

    /// The first `length` bytes, and the rest.
    fn split_at(self, length: usize) -> (Transfer<'a>, Transfer<'a>) {
        let (input, output) = (self.input.split_at(length), self.output.split_at(length));
        let half = |input, output| Transfer { input, output };
        (half(input.0, output.0), half(input.1, output.1))
    }

    /// Passes the input through `change` to the output, in pieces of at most [`PIECE`] bytes.
    fn in_pieces(self, mut change: impl FnMut(&mut [u8])) {
        let mut buffer = [0; PIECE];
        for (input, output) in self.input.chunks(PIECE).zip(self.output.chunks(PIECE)) {
            let piece = &mut buffer[..input.len()];
            load(piece, input);
            change(piece);
            store(output, piece);
        }
    }

    /// Writes the input, combined with as many bytes of a key stream.
    fn mask(self, key_stream: &[u8]) {
        let mut rest = key_stream;
        self.in_pieces(|piece| {
            xor(piece, rest);
            rest = &rest[piece.len()..];
        });
    }
}

/// Enough blocks to fill the widest vector units, and a multiple of every block size.
const PIECE: usize = 1024;

fn load(bytes: &mut [u8], cells: &[Cell<u8>]) {
    for (byte, cell) in bytes.iter_mut().zip(cells) {
        *byte = cell.get();
    }
}

fn store(cells: &[Cell<u8>], bytes: &[u8]) {
    for (cell, &byte) in cells.iter().zip(bytes) {
        cell.set(byte);
    }
}

fn xor(bytes: &mut [u8], mask: &[u8]) {
    for (byte, mask) in bytes.iter_mut().zip(mask) {
        *byte ^= mask;
    }
}
