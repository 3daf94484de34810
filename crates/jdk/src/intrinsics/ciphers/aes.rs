//! AES: single blocks, the modes ECB, CBC and CTR, and the hash that turns CTR into GCM.

use aes::cipher::{Array, BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128Dec, Aes128Enc, Aes192Dec, Aes192Enc, Aes256Dec, Aes256Enc};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use runtime::{Arguments, Object, Thread, field};

use super::{PIECE, Transfer, xor};
use crate::intrinsics::{DONE, int, part};
use crate::table::leaves;

const AES: &str = "com/sun/crypto/provider/AESCrypt";
const BLOCK: usize = 16;

type Block = [u8; BLOCK];

leaves! {
    "com/sun/crypto/provider/AESCrypt" {
        "implEncryptBlock": "([BI[BI)V" => |cx, a| {
            let cipher = Encryptor::of(a.object(cx, 0)?)?;
            Transfer::of(cx, a, 1, 3, BLOCK)?.in_pieces(|block| cipher.apply(block));
            DONE
        },
        "implDecryptBlock": "([BI[BI)V" => |cx, a| {
            let cipher = Decryptor::of(a.object(cx, 0)?)?;
            Transfer::of(cx, a, 1, 3, BLOCK)?.in_pieces(|block| cipher.apply(block));
            DONE
        },
    }
    "com/sun/crypto/provider/ElectronicCodeBook" {
        "implECBEncrypt": "([BII[BI)I" => |cx, a| {
            let cipher = Encryptor::of(cipher_of_mode(cx, a)?)?;
            whole_blocks(cx, a)?.in_pieces(|blocks| cipher.apply(blocks));
            int(a.get(3))
        },
        "implECBDecrypt": "([BII[BI)I" => |cx, a| {
            let cipher = Decryptor::of(cipher_of_mode(cx, a)?)?;
            whole_blocks(cx, a)?.in_pieces(|blocks| cipher.apply(blocks));
            int(a.get(3))
        },
    }
    "com/sun/crypto/provider/CipherBlockChaining" {
        "implEncrypt": "([BII[BI)I" => encrypt_chained,
        "implDecrypt": "([BII[BI)I" => decrypt_chained,
    }
    "com/sun/crypto/provider/CounterMode" {
        "implCrypt": "([BII[BI)I" => apply_counter,
    }
    "com/sun/crypto/provider/GHASH" {
        "processBlocks": "([BII[J[J)V" => hash_blocks,
    }
}

/// The key of an `AESCrypt`, and its length. The schedule for encryption starts with the key itself.
fn key_of(cipher: Object<'_>) -> Option<([u8; 32], usize)> {
    if cipher.class().name != AES {
        return None;
    }
    let schedule = cipher.reference(field!(AES, "sessionK"))?.element(0)?;
    let schedule: &[u32] = schedule.try_elements()?;
    // A key of n words has n + 7 round keys, of four words each.
    let words = (schedule.len() / 4).checked_sub(7)?;
    let mut key = [0; 32];
    for (bytes, word) in key.as_chunks_mut().0.iter_mut().zip(schedule) {
        *bytes = word.to_be_bytes();
    }
    Some((key, 4 * words))
}

/// Defines one direction of AES, for a key of any of the three sizes.
macro_rules! direction {
    ($name:ident, $apply:ident, $short:ty, $medium:ty, $long:ty) => {
        enum $name {
            Short($short),
            Medium($medium),
            Long($long),
        }

        impl $name {
            /// `None` unless `cipher` is an `AESCrypt` that has a key.
            fn of(cipher: Object<'_>) -> Option<$name> {
                let (key, length) = key_of(cipher)?;
                let key = key.get(..length)?;
                match length {
                    16 => <$short>::new_from_slice(key).map($name::Short).ok(),
                    24 => <$medium>::new_from_slice(key).map($name::Medium).ok(),
                    _ => <$long>::new_from_slice(key).map($name::Long).ok(),
                }
            }

            /// Transforms whole blocks in place, each on its own.
            fn apply(&self, bytes: &mut [u8]) {
                let blocks = Array::slice_as_chunks_mut(bytes).0;
                match self {
                    $name::Short(cipher) => cipher.$apply(blocks),
                    $name::Medium(cipher) => cipher.$apply(blocks),
                    $name::Long(cipher) => cipher.$apply(blocks),
                }
            }
        }
    };
}

direction!(Encryptor, encrypt_blocks, Aes128Enc, Aes192Enc, Aes256Enc);
direction!(Decryptor, decrypt_blocks, Aes128Dec, Aes192Dec, Aes256Dec);

/// The block cipher inside the receiver, which may be another than AES.
fn cipher_of_mode<'a>(cx: &'a Thread, a: Arguments<'_>) -> Option<Object<'a>> {
    let field = field!("com/sun/crypto/provider/FeedbackCipher", "embeddedCipher");
    a.object(cx, 0)?.reference(field)
}

/// Every mode takes `(input, offset, length, output, offset)`.
fn whole_blocks<'a>(cx: &'a Thread, a: Arguments<'_>) -> Option<Transfer<'a>> {
    let length = a.size(3).filter(|length| length % BLOCK == 0)?;
    Transfer::of(cx, a, 1, 4, length)
}

fn block_in(array: Object<'_>) -> Option<Block> {
    array.try_elements::<u8>()?.try_into().ok()
}

/// The array in which CBC keeps the last block of ciphertext.
fn chain_of<'a>(cx: &'a Thread, a: Arguments<'_>) -> Option<Object<'a>> {
    let field = field!("com/sun/crypto/provider/CipherBlockChaining", "r");
    a.object(cx, 0)?.reference(field)
}

fn encrypt_chained<'a>(cx: &'a Thread, a: Arguments<'a>) -> Option<u64> {
    let (cipher, chain) = (Encryptor::of(cipher_of_mode(cx, a)?)?, chain_of(cx, a)?);
    let mut previous = block_in(chain)?;
    whole_blocks(cx, a)?.in_pieces(|piece| {
        for block in piece.as_chunks_mut::<BLOCK>().0 {
            xor(&mut previous, block);
            cipher.apply(&mut previous);
            *block = previous;
        }
    });
    chain.write_elements(0, &previous);
    int(a.get(3))
}

fn decrypt_chained<'a>(cx: &'a Thread, a: Arguments<'a>) -> Option<u64> {
    let (cipher, chain) = (Decryptor::of(cipher_of_mode(cx, a)?)?, chain_of(cx, a)?);
    // The block before the piece, and then the piece's own ciphertext.
    let mut previous = [0; BLOCK + PIECE];
    previous[..BLOCK].copy_from_slice(&block_in(chain)?);
    whole_blocks(cx, a)?.in_pieces(|piece| {
        previous[BLOCK..][..piece.len()].copy_from_slice(piece);
        cipher.apply(piece);
        xor(piece, &previous);
        previous.copy_within(piece.len()..piece.len() + BLOCK, 0);
    });
    chain.write_elements(0, &previous[..BLOCK]);
    int(a.get(3))
}

/// A call may end inside a block. The mode then keeps that block's key stream, and how much is used.
fn apply_counter<'a>(cx: &'a Thread, a: Arguments<'a>) -> Option<u64> {
    const MODE: &str = "com/sun/crypto/provider/CounterMode";
    let (this, cipher) = (a.object(cx, 0)?, Encryptor::of(cipher_of_mode(cx, a)?)?);
    let counter_array = this.reference(field!(MODE, "counter"))?;
    let last_array = this.reference(field!(MODE, "encryptedCounter"))?;
    let mut counter = u128::from_be_bytes(block_in(counter_array)?);
    let mut last = block_in(last_array)?;
    let unused = last.get(this.get(field!(MODE, "used", i32)) as usize..)?;

    let length = a.size(3)?;
    let head_length = length.min(unused.len());
    let (head, rest) = Transfer::of(cx, a, 1, 4, length)?.split_at(head_length);
    head.mask(unused);
    let mut used = BLOCK - unused.len() + head_length;

    let mut buffer = [0; PIECE];
    rest.in_pieces(|piece| {
        let key_stream = &mut buffer[..piece.len().next_multiple_of(BLOCK)];
        for block in key_stream.as_chunks_mut().0 {
            *block = counter.to_be_bytes();
            counter = counter.wrapping_add(1);
        }
        cipher.apply(key_stream);
        xor(piece, key_stream);
        let last_start = key_stream.len() - BLOCK;
        last.copy_from_slice(&key_stream[last_start..]);
        used = piece.len() - last_start;
    });
    counter_array.write_elements(0, &counter.to_be_bytes());
    last_array.write_elements(0, &last);
    this.set(field!(MODE, "used", i32), used as i32);
    int(length as i32)
}

/// The hash and its key are each two `long`s, the first eight bytes first.
fn hash_blocks<'a>(cx: &'a Thread, a: Arguments<'a>) -> Option<u64> {
    let block_at = |slot| {
        let &[high, low] = a.elements::<u64>(cx, slot)?.first_chunk()?;
        Some((u128::from(high) << 64 | u128::from(low)).to_be_bytes())
    };
    let (mut first, key) = (block_at(3)?, block_at(4)?);
    let input = part(a.elements(cx, 0)?, a.size(1)?, a.size(2)? * BLOCK)?;
    let (head, rest) = input.split_at_checked(BLOCK)?;
    // The library starts from zero. Adding the hash so far to the first block continues from there.
    xor(&mut first, head);
    let mut hash = GHash::new(&key.into());
    hash.update(&[first.into()]);
    hash.update(Array::slice_as_chunks(rest).0);
    let result = u128::from_be_bytes(hash.finalize().into());
    a.object(cx, 3)?
        .write_elements(0, &[(result >> 64) as u64, result as u64]);
    DONE
}
