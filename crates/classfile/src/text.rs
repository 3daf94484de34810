//! The three spellings of Java text: UTF-16, the class file's modified UTF-8, and *names*.
//!
//! A name is a Rust string that stands for any UTF-16 sequence. It is the same text, except that a
//! surrogate which UTF-8 cannot hold is moved into the last 2,048 private-use code points. Text that
//! really uses those code points is escaped as two moved surrogates, so the mapping loses nothing.

const FIRST_SURROGATE: u32 = 0xD800;
const FIRST_ESCAPE: u32 = 0x10_F800;

/// Decodes modified UTF-8. A byte that starts no whole sequence stands for itself.
pub fn utf16_of_modified(mut bytes: &[u8]) -> Vec<u16> {
    let low = |byte: u8| u16::from(byte & 0x3F);
    let mut units = Vec::with_capacity(bytes.len());
    loop {
        let (unit, length) = match *bytes {
            [] => return units,
            [a @ 0xC0..=0xDF, b @ 0x80..=0xBF, ..] => (low(a) << 6 | low(b), 2),
            [a @ 0xE0..=0xEF, b @ 0x80..=0xBF, c @ 0x80..=0xBF, ..] => {
                (u16::from(a & 0x0F) << 12 | low(b) << 6 | low(c), 3)
            }
            [a, ..] => (a.into(), 1),
        };
        units.push(unit);
        bytes = &bytes[length..];
    }
}

pub fn modified_of_utf16(units: &[u16]) -> Vec<u8> {
    let tail = |bits: u16| 0x80 | (bits & 0x3F) as u8;
    let mut bytes = Vec::with_capacity(units.len());
    for &unit in units {
        match unit {
            1..0x80 => bytes.push(unit as u8),
            0 | 0x80..0x800 => bytes.extend([0xC0 | (unit >> 6) as u8, tail(unit)]),
            _ => bytes.extend([0xE0 | (unit >> 12) as u8, tail(unit >> 6), tail(unit)]),
        }
    }
    bytes
}

pub fn name_of_utf16(units: &[u16]) -> String {
    let escape =
        |surrogate: u16| char::from_u32(u32::from(surrogate) - FIRST_SURROGATE + FIRST_ESCAPE);
    let mut name = String::with_capacity(units.len());
    for decoded in char::decode_utf16(units.iter().copied()) {
        match decoded {
            Ok(c) if u32::from(c) < FIRST_ESCAPE => name.push(c),
            Ok(c) => name.extend(
                c.encode_utf16(&mut [0; 2])
                    .iter()
                    .filter_map(|&unit| escape(unit)),
            ),
            Err(lone) => name.extend(escape(lone.unpaired_surrogate())),
        }
    }
    name
}

pub fn utf16_of_name(name: &str) -> Vec<u16> {
    let mut units = Vec::with_capacity(name.len());
    for c in name.chars() {
        match u32::from(c).checked_sub(FIRST_ESCAPE) {
            Some(offset) => units.push((FIRST_SURROGATE + offset) as u16),
            None => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
        }
    }
    units
}
