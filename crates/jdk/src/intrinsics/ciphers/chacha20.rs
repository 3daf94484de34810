//! ChaCha20 (RFC 8439): making the key stream, and combining it with the data.

use chacha20::cipher::{Array, KeyIvInit, StreamCipherCore};
use chacha20::variants::Ietf;
use chacha20::{ChaChaCore, R20};
use runtime::Object;

use super::{PIECE, Transfer};
use crate::intrinsics::{DONE, int, part};
use crate::table::leaves;

const BLOCK: usize = 64;

leaves! {
    "com/sun/crypto/provider/ChaCha20Cipher" {
        // JDK 17 asks for one block. The later ones take as many as their buffer holds.
        "chaCha20Block": "([IJ[B)V" => |cx, a| {
            key_stream::<BLOCK>(a.elements(cx, 0)?, a.get::<i64>(1) as u32, a.object(cx, 3)?)?;
            DONE
        },
        "implChaCha20Block": "([I[B)I" => |cx, a| {
            let state = a.elements(cx, 0)?;
            key_stream::<PIECE>(state, *state.get(12)?, a.object(cx, 1)?)?;
            int(PIECE as i32)
        },
        "xor": "([BI[BI[BII)V" => |cx, a| {
            // The first array is the cipher's own buffer, so the output is never that one.
            let key_stream = part(a.elements(cx, 0)?, a.size(1)?, a.size(6)?)?;
            Transfer::of(cx, a, 2, 4, key_stream.len())?.mask(key_stream);
            DONE
        },
    }
}

/// The state is four constants, eight words of key, the counter, and three words of nonce.
fn key_stream<const LENGTH: usize>(state: &[u32], counter: u32, output: Object<'_>) -> Option<()> {
    if state.len() != 16 || output.length() < LENGTH {
        return None;
    }
    let (key, nonce) = (bytes_of::<32>(&state[4..12]), bytes_of::<12>(&state[13..]));
    let mut core = ChaChaCore::<R20, Ietf>::new(&key.into(), &nonce.into());
    core.set_block_pos(counter);
    let mut stream = [0; LENGTH];
    core.write_keystream_blocks(Array::slice_as_chunks_mut(&mut stream).0);
    output.write_elements(0, &stream);
    Some(())
}

fn bytes_of<const LENGTH: usize>(words: &[u32]) -> [u8; LENGTH] {
    let mut bytes = [0; LENGTH];
    for (four, word) in bytes.as_chunks_mut().0.iter_mut().zip(words) {
        *four = word.to_le_bytes();
    }
    bytes
}
