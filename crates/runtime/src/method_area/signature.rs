//! A method's parameter and result types, which a call from Rust or C needs every time.
//!
//! They are read from the descriptor once, and kept in one word as hexadecimal digits. From the lowest
//! up these are the result, then each parameter, then zeroes:
//!
//! ```text
//! (ILjava/lang/String;)J   0x0000_0956
//! ```

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use classfile::{BasicType, descriptor};

/// A type's digit is its position here, plus one.
const TYPES: [BasicType; 10] = {
    use BasicType::*;
    [
        Boolean, Byte, Char, Short, Int, Long, Float, Double, Reference, Void,
    ]
};
const DIGIT_BITS: u32 = 4;
const DIGIT_MASK: u32 = 0xf;
const MOST_PARAMETERS: usize = 7;
/// Stands for the parameters of a method that has more. Those few are read from the descriptor.
const TOO_MANY: u32 = 0xf;

/// 0 until first needed. It must always be given the same descriptor.
#[derive(Default)]
pub(crate) struct Signature(AtomicU32);

impl Signature {
    #[inline]
    pub fn result(&self, method_descriptor: &str) -> BasicType {
        type_of(self.digits(method_descriptor)).expect("the first digit is the result")
    }

    #[inline]
    pub fn parameters<'a>(
        &self,
        method_descriptor: &'a str,
    ) -> impl Iterator<Item = BasicType> + use<'a> {
        let mut digits = self.digits(method_descriptor) >> DIGIT_BITS;
        let mut unread = descriptor::parameters(method_descriptor);
        std::iter::from_fn(move || {
            if digits == TOO_MANY {
                return unread.next().map(BasicType::of);
            }
            let parameter = type_of(digits);
            digits >>= DIGIT_BITS;
            parameter
        })
    }

    #[inline]
    fn digits(&self, method_descriptor: &str) -> u32 {
        match self.0.load(Relaxed) {
            0 => self.read(method_descriptor),
            digits => digits,
        }
    }

    #[cold]
    fn read(&self, method_descriptor: &str) -> u32 {
        let mut unread = descriptor::parameters(method_descriptor);
        let mut parameters = 0;
        for (position, parameter) in (0..).zip(unread.by_ref().take(MOST_PARAMETERS)) {
            parameters |= digit_of(parameter) << (position * DIGIT_BITS);
        }
        if unread.next().is_some() {
            parameters = TOO_MANY;
        }
        let digits = parameters << DIGIT_BITS | digit_of(unread.return_type());
        self.0.store(digits, Relaxed);
        digits
    }
}

fn digit_of(field_descriptor: &str) -> u32 {
    let basic_type = BasicType::of(field_descriptor);
    let position = TYPES.iter().position(|known| *known == basic_type);
    position.expect("every type has a digit") as u32 + 1
}

/// The type of the lowest digit, unless that is zero.
#[inline]
fn type_of(digits: u32) -> Option<BasicType> {
    let position = (digits & DIGIT_MASK).checked_sub(1)?;
    Some(TYPES[position as usize])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_descriptor_at_every_length() {
        let types = ["Z", "B", "C", "S", "I", "J", "F", "D", "Lp/A)V;", "[[D"];
        for count in 0..=types.len() {
            for result in types.into_iter().chain(["V"]) {
                let parameters = &types[types.len() - count..];
                let text = format!("({}){result}", parameters.concat());
                let signature = Signature::default();
                let expected = parameters.iter().copied().map(BasicType::of);
                assert!(signature.parameters(&text).eq(expected), "{text}");
                assert_eq!(signature.result(&text), BasicType::of(result), "{text}");
            }
        }
    }
}
