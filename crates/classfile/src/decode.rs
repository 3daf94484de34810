//! From bytes to [`Bytecode`]s, by the rows of [`opcodes`]. Decoding never panics, and judges only
//! an instruction's own shape.

use crate::reader::{Reader, Truncated};
use crate::{BasicType, Bytecode, Switch, opcodes};

/// The opcodes that some code outside the table must tell apart.
pub(crate) mod opcode {
    pub const LDC2_W: u8 = 0x14;
    pub const TABLESWITCH: u8 = 0xaa;
    pub const LOOKUPSWITCH: u8 = 0xab;
    pub const WIDE: u8 = 0xc4;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("Instruction runs past the end of the code")]
    Truncated,
    #[error("Bad instruction: {0:#04x}")]
    Opcode(u8),
    #[error("Bad wide instruction")]
    Wide,
    #[error("Illegal primitive array type {0}")]
    ArrayType(u8),
    #[error("Negative number of cases in a switch")]
    SwitchSize,
}

impl From<Truncated> for DecodeError {
    #[inline]
    fn from(_: Truncated) -> Self {
        Self::Truncated
    }
}

/// The operands of `newarray`, from 4.
pub(crate) const NEW_ARRAY_TYPES: [BasicType; 8] = {
    use BasicType::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};

/// The instruction at `pc`, and the offset of the next. A target before the code wraps to a huge one.
#[inline(always)]
pub fn decode(code: &[u8], pc: u32) -> Result<(Bytecode<'_>, u32), DecodeError> {
    let mut bytes = Reader::new(code.get(pc as usize..).ok_or(Truncated)?);
    let mut opcode = bytes.u8()?;
    let is_wide = opcode == opcode::WIDE;
    if is_wide {
        opcode = bytes.u8()?;
        // Only the loads, the stores, `iinc` and `ret` name a local variable.
        if !matches!(opcode, 0x15..=0x19 | 0x36..=0x3a | 0x84 | 0xa9) {
            return Err(DecodeError::Wide);
        }
    }
    let mut operands = Operands { bytes, pc, is_wide };
    let bytecode = opcodes::read(opcode, &mut operands)?;
    Ok((bytecode, (code.len() - operands.bytes.rest.len()) as u32))
}

/// The name of the opcode at `pc`. For a `wide` instruction it is that of the opcode it widens.
pub fn mnemonic(code: &[u8], pc: u32) -> &'static str {
    match code.get(pc as usize..) {
        Some(&[opcode::WIDE]) => "wide",
        Some(&[opcode::WIDE, opcode, ..] | &[opcode, ..]) => {
            opcodes::mnemonic(opcode).unwrap_or("illegal")
        }
        _ => "illegal",
    }
}

/// The bytes after an opcode, with a method for each kind of operand.
pub(crate) struct Operands<'a> {
    bytes: Reader<'a>,
    pc: u32,
    is_wide: bool,
}

type Read<T> = Result<T, DecodeError>;

impl<'a> Operands<'a> {
    #[inline]
    pub fn byte(&mut self) -> Read<u8> {
        Ok(self.bytes.u8()?)
    }

    #[inline]
    pub fn signed_byte(&mut self) -> Read<i32> {
        Ok((self.bytes.u8()? as i8).into())
    }

    #[inline]
    pub fn signed_short(&mut self) -> Read<i32> {
        Ok((self.bytes.u16()? as i16).into())
    }

    /// An index into the constant pool.
    #[inline]
    pub fn index(&mut self) -> Read<u16> {
        Ok(self.bytes.u16()?)
    }

    #[inline]
    pub fn short_index(&mut self) -> Read<u16> {
        Ok(self.bytes.u8()?.into())
    }

    /// An index, and two bytes that only the verifier reads.
    #[inline]
    pub fn padded_index(&mut self) -> Read<u16> {
        Ok((self.bytes.u32()? >> 16) as u16)
    }

    #[inline]
    pub fn local(&mut self) -> Read<u16> {
        if self.is_wide {
            self.index()
        } else {
            self.short_index()
        }
    }

    /// What `iinc` adds.
    #[inline]
    pub fn amount(&mut self) -> Read<i16> {
        if self.is_wide {
            Ok(self.signed_short()? as i16)
        } else {
            Ok(self.signed_byte()? as i16)
        }
    }

    /// A branch target, given as a distance from the instruction.
    #[inline]
    pub fn offset(&mut self) -> Read<u32> {
        Ok(self.pc.wrapping_add_signed(self.signed_short()?))
    }

    #[inline]
    pub fn wide_offset(&mut self) -> Read<u32> {
        Ok(self.pc.wrapping_add(self.bytes.u32()?))
    }

    #[inline]
    pub fn array_type(&mut self) -> Read<BasicType> {
        match self.byte()? {
            code @ 4..=11 => Ok(NEW_ARRAY_TYPES[usize::from(code - 4)]),
            other => Err(DecodeError::ArrayType(other)),
        }
    }

    /// Default, lowest key, highest key, then one offset for each key.
    pub fn table(&mut self) -> Read<Switch<'a>> {
        let start = self.skip_to_cases()?;
        let lowest = i64::from(self.bytes.u32()? as i32);
        let highest = i64::from(self.bytes.u32()? as i32);
        if highest < lowest {
            return Err(DecodeError::SwitchSize);
        }
        self.cases(start, 4 * (highest - lowest + 1), true)
    }

    /// Default, count, then pairs of key and offset.
    pub fn pairs(&mut self) -> Read<Switch<'a>> {
        let start = self.skip_to_cases()?;
        let count = i64::from(self.bytes.u32()? as i32);
        if count < 0 {
            return Err(DecodeError::SwitchSize);
        }
        self.cases(start, 8 * count, false)
    }

    /// Skips a switch's padding and its default. Returns where the default started.
    fn skip_to_cases(&mut self) -> Read<Reader<'a>> {
        self.bytes.take(3 - self.pc as usize % 4)?;
        let start = self.bytes;
        self.bytes.u32()?;
        Ok(start)
    }

    fn cases(&mut self, start: Reader<'a>, length: i64, is_table: bool) -> Read<Switch<'a>> {
        self.bytes.take(length as usize)?;
        Ok(Switch {
            pc: self.pc,
            is_table,
            operands: self.bytes.since(start),
        })
    }
}
