//! Damages a class file. The VM's own tests share this file.

use fastrand::Rng;

use super::ClassFile;

/// Changes a few bytes, mostly in code and stack maps, where damage is hardest to notice.
pub fn mutate(seed: &[u8], random: &mut Rng) -> Vec<u8> {
    let class = ClassFile::parse(seed).unwrap();
    let mut parts = vec![seed];
    for code in class
        .methods()
        .filter_map(|method| method.code(&class.pool))
    {
        parts.extend(
            [code.bytecode; 2]
                .into_iter()
                .chain(code.attributes.find(&class.pool, "StackMapTable")),
        );
    }
    let part = if random.u8(..3) == 0 {
        seed
    } else {
        parts[random.usize(..parts.len())]
    };
    let start = part.as_ptr().addr() - seed.as_ptr().addr();
    let mut bytes = seed.to_vec();
    for _ in 0..[1, 1, 1, 2, 3][random.usize(..5)] {
        let [at, other] = [(); 2].map(|()| start + random.usize(..part.len()));
        bytes[at] = match random.u8(..6) {
            0 => random.u8(..),
            1 => random.u8(..10),
            2 => bytes[at] ^ 1 << random.u8(..8),
            3 => bytes[at].wrapping_add_signed(random.i8(-4..=4)),
            4 => bytes[other],
            _ => {
                bytes.swap(at, other);
                continue;
            }
        };
    }
    bytes
}
