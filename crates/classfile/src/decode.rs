//! From bytes to [`Instruction`]s. Decoding never panics, and judges only an instruction's own shape.

use crate::reader::{Reader, Truncated};
use crate::{BasicType, BinaryOp, Condition, Instruction, InvokeKind, Kind, Shuffle, Switch};

/// The opcodes that some code outside the decoder must tell apart.
pub(crate) mod opcode {
    pub const LDC2_W: u8 = 20;
    pub const TABLESWITCH: u8 = 170;
    pub const LOOKUPSWITCH: u8 = 171;
    pub const WIDE: u8 = 196;
    pub const LAST: u8 = 201;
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

use BasicType as T;

pub(crate) const ARRAY_ELEMENTS: [BasicType; 8] = [
    T::Int,
    T::Long,
    T::Float,
    T::Double,
    T::Reference,
    T::Byte,
    T::Char,
    T::Short,
];

/// The operands of `newarray`, from 4.
pub(crate) const NEW_ARRAY_TYPES: [BasicType; 8] = [
    T::Boolean,
    T::Char,
    T::Float,
    T::Double,
    T::Byte,
    T::Short,
    T::Int,
    T::Long,
];

const SHUFFLES: [Shuffle; 9] = {
    use Shuffle::*;
    [Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap]
};

const OPERATORS: [BinaryOp; 11] = {
    use BinaryOp::*;
    [Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor]
};

/// The instruction at `pc`, and the offset of the next. A target before the code wraps to a huge one.
#[inline(always)]
pub fn decode(bytecode: &[u8], pc: u32) -> Result<(Instruction<'_>, u32), DecodeError> {
    use Instruction::*;
    let mut code = Reader::new(bytecode.get(pc as usize..).ok_or(Truncated)?);
    let opcode = code.u8()?;
    let nth = |first: u8| usize::from(opcode - first);
    let near = |offset: u16| pc.wrapping_add_signed((offset as i16).into());
    let instruction = match opcode {
        0 => Nop,
        1 => Null,
        16 => Int((code.u8()? as i8).into()),
        17 => Int((code.u16()? as i16).into()),
        18 => Ldc(code.u8()?.into()),
        132 => Increment(code.u8()?.into(), (code.u8()? as i8).into()),
        148 => Compare(Kind::Long, 0),
        167 => Goto(near(code.u16()?)),
        168 => Jsr(near(code.u16()?)),
        169 => Ret(code.u8()?.into()),
        178 => GetStatic(code.u16()?),
        179 => PutStatic(code.u16()?),
        180 => GetField(code.u16()?),
        181 => PutField(code.u16()?),
        182 => Invoke(InvokeKind::Virtual, code.u16()?),
        183 => Invoke(InvokeKind::Special, code.u16()?),
        184 => Invoke(InvokeKind::Static, code.u16()?),
        185 => Invoke(InvokeKind::Interface, (code.u32()? >> 16) as u16),
        186 => Invoke(InvokeKind::Dynamic, (code.u32()? >> 16) as u16),
        187 => New(code.u16()?),
        188 => match code.u8()? {
            element @ 4..=11 => NewArray(NEW_ARRAY_TYPES[usize::from(element - 4)]),
            other => return Err(DecodeError::ArrayType(other)),
        },
        189 => NewReferenceArray(code.u16()?),
        190 => ArrayLength,
        191 => Throw,
        192 => CheckCast(code.u16()?),
        193 => InstanceOf(code.u16()?),
        194 => MonitorEnter,
        195 => MonitorExit,
        197 => NewMultiArray(code.u16()?, code.u8()?),
        200 => Goto(pc.wrapping_add(code.u32()?)),
        201 => Jsr(pc.wrapping_add(code.u32()?)),
        // Ranges are tried one after another, so the commonest come first.
        26..=45 => Load(Kind::ALL[nth(26) / 4], nth(26) as u16 % 4),
        2..=8 => Int(i32::from(opcode) - 3),
        87..=95 => Shuffle(SHUFFLES[nth(87)]),
        153..=158 => If(Condition::ALL[nth(153)], near(code.u16()?)),
        21..=25 => Load(Kind::ALL[nth(21)], code.u8()?.into()),
        172..=177 => Return(Kind::ALL.get(nth(172)).copied()),
        59..=78 => Store(Kind::ALL[nth(59) / 4], nth(59) as u16 % 4),
        54..=58 => Store(Kind::ALL[nth(54)], code.u8()?.into()),
        79..=86 => ArrayStore(ARRAY_ELEMENTS[nth(79)]),
        159..=164 => IfCompare(Kind::Int, Condition::ALL[nth(159)], near(code.u16()?)),
        19..=20 => Ldc(code.u16()?),
        96..=115 => Binary(Kind::ALL[nth(96) % 4], OPERATORS[nth(96) / 4]),
        9..=10 => Long((opcode - 9).into()),
        11..=13 => Float((opcode - 11).into()),
        14..=15 => Double((opcode - 14).into()),
        46..=53 => ArrayLoad(ARRAY_ELEMENTS[nth(46)]),
        116..=119 => Negate(Kind::ALL[nth(116)]),
        120..=131 => Binary(Kind::ALL[nth(120) % 2], OPERATORS[5 + nth(120) / 2]),
        133..=144 => {
            // Each of the four numeric kinds converts to the other three.
            let (from, other) = (nth(133) / 3, nth(133) % 3);
            Convert(
                Kind::ALL[from],
                ARRAY_ELEMENTS[other + usize::from(other >= from)],
            )
        }
        145..=147 => Convert(Kind::Int, ARRAY_ELEMENTS[5 + nth(145)]),
        149..=152 => Compare(Kind::ALL[2 + nth(149) / 2], [-1, 1][nth(149) % 2]),
        165..=166 => IfCompare(Kind::Reference, Condition::ALL[nth(165)], near(code.u16()?)),
        170..=171 => Switch(switch(&mut code, pc, opcode == opcode::TABLESWITCH)?),
        198..=199 => IfNull(Condition::ALL[nth(198)], near(code.u16()?)),
        opcode::WIDE => match code.u8()? {
            load @ 21..=25 => Load(Kind::ALL[usize::from(load - 21)], code.u16()?),
            store @ 54..=58 => Store(Kind::ALL[usize::from(store - 54)], code.u16()?),
            132 => Increment(code.u16()?, code.u16()? as i16),
            169 => Ret(code.u16()?),
            _ => return Err(DecodeError::Wide),
        },
        _ => return Err(DecodeError::Opcode(opcode)),
    };
    Ok((instruction, (bytecode.len() - code.rest.len()) as u32))
}

fn switch<'a>(code: &mut Reader<'a>, pc: u32, is_table: bool) -> Result<Switch<'a>, DecodeError> {
    code.take(3 - pc as usize % 4)?;
    let start = *code;
    code.u32()?;
    let first = i64::from(code.u32()? as i32);
    let (cases, least, case_size) = if is_table {
        (i64::from(code.u32()? as i32) - first + 1, 1, 4)
    } else {
        (first, 0, 8)
    };
    if cases < least {
        return Err(DecodeError::SwitchSize);
    }
    code.take(usize::try_from(cases * case_size).map_err(|_| Truncated)?)?;
    Ok(Switch {
        pc,
        is_table,
        operands: code.since(start),
    })
}

/// The name of the opcode at `pc`. For a `wide` instruction it is that of the opcode it widens.
pub fn mnemonic(bytecode: &[u8], pc: u32) -> &'static str {
    static NAMES: std::sync::LazyLock<Vec<&str>> =
        std::sync::LazyLock::new(|| MNEMONICS.split(' ').collect());
    match bytecode.get(pc as usize..) {
        Some(&[opcode::WIDE, opcode, ..] | &[opcode, ..]) => {
            NAMES.get(usize::from(opcode)).unwrap_or(&"illegal")
        }
        _ => "illegal",
    }
}

const MNEMONICS: &str = "nop aconst_null iconst_m1 iconst_0 iconst_1 iconst_2 iconst_3 iconst_4 iconst_5 \
    lconst_0 lconst_1 fconst_0 fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush ldc ldc_w ldc2_w \
    iload lload fload dload aload iload_0 iload_1 iload_2 iload_3 lload_0 lload_1 lload_2 lload_3 \
    fload_0 fload_1 fload_2 fload_3 dload_0 dload_1 dload_2 dload_3 aload_0 aload_1 aload_2 aload_3 \
    iaload laload faload daload aaload baload caload saload \
    istore lstore fstore dstore astore istore_0 istore_1 istore_2 istore_3 \
    lstore_0 lstore_1 lstore_2 lstore_3 fstore_0 fstore_1 fstore_2 fstore_3 \
    dstore_0 dstore_1 dstore_2 dstore_3 astore_0 astore_1 astore_2 astore_3 \
    iastore lastore fastore dastore aastore bastore castore sastore \
    pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap \
    iadd ladd fadd dadd isub lsub fsub dsub imul lmul fmul dmul idiv ldiv fdiv ddiv irem lrem frem drem \
    ineg lneg fneg dneg ishl lshl ishr lshr iushr lushr iand land ior lor ixor lxor iinc \
    i2l i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b i2c i2s lcmp fcmpl fcmpg dcmpl dcmpg \
    ifeq ifne iflt ifge ifgt ifle if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt if_icmple \
    if_acmpeq if_acmpne goto jsr ret tableswitch lookupswitch ireturn lreturn freturn dreturn areturn return \
    getstatic putstatic getfield putfield invokevirtual invokespecial invokestatic invokeinterface \
    invokedynamic new newarray anewarray arraylength athrow checkcast instanceof monitorenter monitorexit \
    wide multianewarray ifnull ifnonnull goto_w jsr_w";
