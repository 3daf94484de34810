//! The instruction set (JVMS 6.5), one row for each opcode.
//!
//! ```text
//! opcode mnemonic(operands): [popped, deepest first] -> [pushed] => what it decodes to;
//! ```
//!
//! Decoding, encoding, mnemonics and stack effects all come from these rows. Each operand is read by
//! the method of [`Operands`] that it names. To see what the interpreter then does, search its `lower`
//! folder for the mnemonic or for the [`Bytecode`] variant.

use crate::BasicType as T;
use crate::BinaryOp::*;
use crate::Bytecode;
use crate::Condition::{Eq, Ge, Gt, Le, Lt, Ne};
use crate::InvokeKind::*;
use crate::Kind::*;
use crate::Shuffle::*;
use crate::decode::{DecodeError, Operands};
use crate::effect::Stacked;

macro_rules! opcodes {
    ($(
        $(#[$meaning:meta])*
        $opcode:literal $mnemonic:ident $(($($operand:ident: $read:ident),*))?:
        [$($popped:ident),*] -> [$($pushed:ident)?] => $variant:ident $(($($field:tt)*))?;
    )*) => {
        /// Reads the operands that follow `opcode`.
        #[inline(always)]
        pub(crate) fn read<'a>(
            opcode: u8,
            operands: &mut Operands<'a>,
        ) -> Result<Bytecode<'a>, DecodeError> {
            match opcode {
                $($opcode => {
                    $($(let $operand = operands.$read()?;)*)?
                    Ok(Bytecode::$variant $(($($field)*))?)
                })*
                _ => Err(DecodeError::Opcode(opcode)),
            }
        }

        pub(crate) fn mnemonic(opcode: u8) -> Option<&'static str> {
            match opcode {
                $($opcode => Some(stringify!($mnemonic)),)*
                _ => None,
            }
        }

        /// The first opcode that may decode to `bytecode` and that `fits` accepts. Here each row's
        /// last column serves as a pattern.
        #[expect(unused_variables, reason = "any operand matches")]
        pub(crate) fn find(bytecode: Bytecode, mut fits: impl FnMut(u8) -> bool) -> Option<u8> {
            $(if matches!(bytecode, Bytecode::$variant $(($($field)*))?) && fits($opcode) {
                return Some($opcode);
            })*
            None
        }

        /// What `bytecode` pops and pushes.
        #[inline]
        #[expect(unreachable_patterns, unused_variables, reason = "rows may decode alike")]
        pub(crate) fn stack_effect(bytecode: Bytecode) -> (&'static [Stacked], Option<Stacked>) {
            match bytecode {
                $(Bytecode::$variant $(($($field)*))? => {
                    (&[$(Stacked::$popped),*], [$(Stacked::$pushed)?].first().copied())
                })*
                _ => panic!("there is no opcode for {bytecode:?}"),
            }
        }
    };
}

opcodes! {
    // Constants
    /// Does nothing.
    0x00 nop: [] -> [] => Nop;
    /// Pushes `null`.
    0x01 aconst_null: [] -> [Reference] => Null;
    /// Pushes the `int` -1.
    0x02 iconst_m1: [] -> [Int] => Int(-1);
    /// Pushes the `int` 0.
    0x03 iconst_0: [] -> [Int] => Int(0);
    /// Pushes the `int` 1.
    0x04 iconst_1: [] -> [Int] => Int(1);
    /// Pushes the `int` 2.
    0x05 iconst_2: [] -> [Int] => Int(2);
    /// Pushes the `int` 3.
    0x06 iconst_3: [] -> [Int] => Int(3);
    /// Pushes the `int` 4.
    0x07 iconst_4: [] -> [Int] => Int(4);
    /// Pushes the `int` 5.
    0x08 iconst_5: [] -> [Int] => Int(5);
    /// Pushes the `long` 0.
    0x09 lconst_0: [] -> [Long] => Long(0);
    /// Pushes the `long` 1.
    0x0a lconst_1: [] -> [Long] => Long(1);
    /// Pushes the `float` 0.
    0x0b fconst_0: [] -> [Float] => Float(0.0);
    /// Pushes the `float` 1.
    0x0c fconst_1: [] -> [Float] => Float(1.0);
    /// Pushes the `float` 2.
    0x0d fconst_2: [] -> [Float] => Float(2.0);
    /// Pushes the `double` 0.
    0x0e dconst_0: [] -> [Double] => Double(0.0);
    /// Pushes the `double` 1.
    0x0f dconst_1: [] -> [Double] => Double(1.0);
    /// Pushes a signed byte as an `int`.
    0x10 bipush(value: signed_byte): [] -> [Int] => Int(value);
    /// Pushes a signed 16-bit number as an `int`.
    0x11 sipush(value: signed_short): [] -> [Int] => Int(value);
    /// Pushes one of the first 256 constants of the pool, resolving it if need be.
    0x12 ldc(constant: short_index): [] -> [Described] => Ldc(constant);
    /// Pushes any constant of the pool that takes one slot.
    0x13 ldc_w(constant: index): [] -> [Described] => Ldc(constant);
    /// Pushes a `long` or `double` constant of the pool.
    0x14 ldc2_w(constant: index): [] -> [Described] => Ldc(constant);

    // Loads
    /// Pushes the `int` in a local variable.
    0x15 iload(local: local): [] -> [Int] => Load(Int, local);
    /// Pushes the `long` in a local variable.
    0x16 lload(local: local): [] -> [Long] => Load(Long, local);
    /// Pushes the `float` in a local variable.
    0x17 fload(local: local): [] -> [Float] => Load(Float, local);
    /// Pushes the `double` in a local variable.
    0x18 dload(local: local): [] -> [Double] => Load(Double, local);
    /// Pushes the reference in a local variable.
    0x19 aload(local: local): [] -> [Reference] => Load(Reference, local);
    /// Pushes the `int` in local variable 0.
    0x1a iload_0: [] -> [Int] => Load(Int, 0);
    /// Pushes the `int` in local variable 1.
    0x1b iload_1: [] -> [Int] => Load(Int, 1);
    /// Pushes the `int` in local variable 2.
    0x1c iload_2: [] -> [Int] => Load(Int, 2);
    /// Pushes the `int` in local variable 3.
    0x1d iload_3: [] -> [Int] => Load(Int, 3);
    /// Pushes the `long` in local variable 0.
    0x1e lload_0: [] -> [Long] => Load(Long, 0);
    /// Pushes the `long` in local variable 1.
    0x1f lload_1: [] -> [Long] => Load(Long, 1);
    /// Pushes the `long` in local variable 2.
    0x20 lload_2: [] -> [Long] => Load(Long, 2);
    /// Pushes the `long` in local variable 3.
    0x21 lload_3: [] -> [Long] => Load(Long, 3);
    /// Pushes the `float` in local variable 0.
    0x22 fload_0: [] -> [Float] => Load(Float, 0);
    /// Pushes the `float` in local variable 1.
    0x23 fload_1: [] -> [Float] => Load(Float, 1);
    /// Pushes the `float` in local variable 2.
    0x24 fload_2: [] -> [Float] => Load(Float, 2);
    /// Pushes the `float` in local variable 3.
    0x25 fload_3: [] -> [Float] => Load(Float, 3);
    /// Pushes the `double` in local variable 0.
    0x26 dload_0: [] -> [Double] => Load(Double, 0);
    /// Pushes the `double` in local variable 1.
    0x27 dload_1: [] -> [Double] => Load(Double, 1);
    /// Pushes the `double` in local variable 2.
    0x28 dload_2: [] -> [Double] => Load(Double, 2);
    /// Pushes the `double` in local variable 3.
    0x29 dload_3: [] -> [Double] => Load(Double, 3);
    /// Pushes the reference in local variable 0.
    0x2a aload_0: [] -> [Reference] => Load(Reference, 0);
    /// Pushes the reference in local variable 1.
    0x2b aload_1: [] -> [Reference] => Load(Reference, 1);
    /// Pushes the reference in local variable 2.
    0x2c aload_2: [] -> [Reference] => Load(Reference, 2);
    /// Pushes the reference in local variable 3.
    0x2d aload_3: [] -> [Reference] => Load(Reference, 3);
    /// Pushes an element of an array of `int`.
    0x2e iaload: [Reference, Int] -> [Int] => ArrayLoad(T::Int);
    /// Pushes an element of an array of `long`.
    0x2f laload: [Reference, Int] -> [Long] => ArrayLoad(T::Long);
    /// Pushes an element of an array of `float`.
    0x30 faload: [Reference, Int] -> [Float] => ArrayLoad(T::Float);
    /// Pushes an element of an array of `double`.
    0x31 daload: [Reference, Int] -> [Double] => ArrayLoad(T::Double);
    /// Pushes an element of an array of references.
    0x32 aaload: [Reference, Int] -> [Reference] => ArrayLoad(T::Reference);
    /// Pushes an element of an array of `byte` or `boolean`.
    0x33 baload: [Reference, Int] -> [Int] => ArrayLoad(T::Byte);
    /// Pushes an element of an array of `char`.
    0x34 caload: [Reference, Int] -> [Int] => ArrayLoad(T::Char);
    /// Pushes an element of an array of `short`.
    0x35 saload: [Reference, Int] -> [Int] => ArrayLoad(T::Short);

    // Stores
    /// Pops an `int` into a local variable.
    0x36 istore(local: local): [Int] -> [] => Store(Int, local);
    /// Pops a `long` into a local variable.
    0x37 lstore(local: local): [Long] -> [] => Store(Long, local);
    /// Pops a `float` into a local variable.
    0x38 fstore(local: local): [Float] -> [] => Store(Float, local);
    /// Pops a `double` into a local variable.
    0x39 dstore(local: local): [Double] -> [] => Store(Double, local);
    /// Pops a reference or a return address into a local variable.
    0x3a astore(local: local): [Reference] -> [] => Store(Reference, local);
    /// Pops an `int` into local variable 0.
    0x3b istore_0: [Int] -> [] => Store(Int, 0);
    /// Pops an `int` into local variable 1.
    0x3c istore_1: [Int] -> [] => Store(Int, 1);
    /// Pops an `int` into local variable 2.
    0x3d istore_2: [Int] -> [] => Store(Int, 2);
    /// Pops an `int` into local variable 3.
    0x3e istore_3: [Int] -> [] => Store(Int, 3);
    /// Pops a `long` into local variable 0.
    0x3f lstore_0: [Long] -> [] => Store(Long, 0);
    /// Pops a `long` into local variable 1.
    0x40 lstore_1: [Long] -> [] => Store(Long, 1);
    /// Pops a `long` into local variable 2.
    0x41 lstore_2: [Long] -> [] => Store(Long, 2);
    /// Pops a `long` into local variable 3.
    0x42 lstore_3: [Long] -> [] => Store(Long, 3);
    /// Pops a `float` into local variable 0.
    0x43 fstore_0: [Float] -> [] => Store(Float, 0);
    /// Pops a `float` into local variable 1.
    0x44 fstore_1: [Float] -> [] => Store(Float, 1);
    /// Pops a `float` into local variable 2.
    0x45 fstore_2: [Float] -> [] => Store(Float, 2);
    /// Pops a `float` into local variable 3.
    0x46 fstore_3: [Float] -> [] => Store(Float, 3);
    /// Pops a `double` into local variable 0.
    0x47 dstore_0: [Double] -> [] => Store(Double, 0);
    /// Pops a `double` into local variable 1.
    0x48 dstore_1: [Double] -> [] => Store(Double, 1);
    /// Pops a `double` into local variable 2.
    0x49 dstore_2: [Double] -> [] => Store(Double, 2);
    /// Pops a `double` into local variable 3.
    0x4a dstore_3: [Double] -> [] => Store(Double, 3);
    /// Pops a reference into local variable 0.
    0x4b astore_0: [Reference] -> [] => Store(Reference, 0);
    /// Pops a reference into local variable 1.
    0x4c astore_1: [Reference] -> [] => Store(Reference, 1);
    /// Pops a reference into local variable 2.
    0x4d astore_2: [Reference] -> [] => Store(Reference, 2);
    /// Pops a reference into local variable 3.
    0x4e astore_3: [Reference] -> [] => Store(Reference, 3);
    /// Sets an element of an array of `int`.
    0x4f iastore: [Reference, Int, Int] -> [] => ArrayStore(T::Int);
    /// Sets an element of an array of `long`.
    0x50 lastore: [Reference, Int, Long] -> [] => ArrayStore(T::Long);
    /// Sets an element of an array of `float`.
    0x51 fastore: [Reference, Int, Float] -> [] => ArrayStore(T::Float);
    /// Sets an element of an array of `double`.
    0x52 dastore: [Reference, Int, Double] -> [] => ArrayStore(T::Double);
    /// Sets an element of an array of references, if the value is of its component type.
    0x53 aastore: [Reference, Int, Reference] -> [] => ArrayStore(T::Reference);
    /// Sets an element of an array of `byte` or `boolean`.
    0x54 bastore: [Reference, Int, Int] -> [] => ArrayStore(T::Byte);
    /// Sets an element of an array of `char`.
    0x55 castore: [Reference, Int, Int] -> [] => ArrayStore(T::Char);
    /// Sets an element of an array of `short`.
    0x56 sastore: [Reference, Int, Int] -> [] => ArrayStore(T::Short);

    // The operand stack. These move slots whatever they hold: see `Shuffle::effect`.
    /// Drops the top slot.
    0x57 pop: [] -> [] => Shuffle(Pop);
    /// Drops the top two slots.
    0x58 pop2: [] -> [] => Shuffle(Pop2);
    /// Copies the top slot.
    0x59 dup: [] -> [] => Shuffle(Dup);
    /// Copies the top slot to below the next one.
    0x5a dup_x1: [] -> [] => Shuffle(DupX1);
    /// Copies the top slot to below the next two.
    0x5b dup_x2: [] -> [] => Shuffle(DupX2);
    /// Copies the top two slots.
    0x5c dup2: [] -> [] => Shuffle(Dup2);
    /// Copies the top two slots to below the next one.
    0x5d dup2_x1: [] -> [] => Shuffle(Dup2X1);
    /// Copies the top two slots to below the next two.
    0x5e dup2_x2: [] -> [] => Shuffle(Dup2X2);
    /// Exchanges the top two slots.
    0x5f swap: [] -> [] => Shuffle(Swap);

    // Arithmetic
    /// Adds two `int`s, wrapping on overflow.
    0x60 iadd: [Int, Int] -> [Int] => Binary(Int, Add);
    /// Adds two `long`s, wrapping on overflow.
    0x61 ladd: [Long, Long] -> [Long] => Binary(Long, Add);
    /// Adds two `float`s, rounding to the nearest.
    0x62 fadd: [Float, Float] -> [Float] => Binary(Float, Add);
    /// Adds two `double`s, rounding to the nearest.
    0x63 dadd: [Double, Double] -> [Double] => Binary(Double, Add);
    /// Subtracts two `int`s, wrapping on overflow.
    0x64 isub: [Int, Int] -> [Int] => Binary(Int, Sub);
    /// Subtracts two `long`s, wrapping on overflow.
    0x65 lsub: [Long, Long] -> [Long] => Binary(Long, Sub);
    /// Subtracts two `float`s, rounding to the nearest.
    0x66 fsub: [Float, Float] -> [Float] => Binary(Float, Sub);
    /// Subtracts two `double`s, rounding to the nearest.
    0x67 dsub: [Double, Double] -> [Double] => Binary(Double, Sub);
    /// Multiplies two `int`s, wrapping on overflow.
    0x68 imul: [Int, Int] -> [Int] => Binary(Int, Mul);
    /// Multiplies two `long`s, wrapping on overflow.
    0x69 lmul: [Long, Long] -> [Long] => Binary(Long, Mul);
    /// Multiplies two `float`s, rounding to the nearest.
    0x6a fmul: [Float, Float] -> [Float] => Binary(Float, Mul);
    /// Multiplies two `double`s, rounding to the nearest.
    0x6b dmul: [Double, Double] -> [Double] => Binary(Double, Mul);
    /// Divides two `int`s, rounding towards zero. Throws if the divisor is 0.
    0x6c idiv: [Int, Int] -> [Int] => Binary(Int, Div);
    /// Divides two `long`s, rounding towards zero. Throws if the divisor is 0.
    0x6d ldiv: [Long, Long] -> [Long] => Binary(Long, Div);
    /// Divides two `float`s, rounding to the nearest.
    0x6e fdiv: [Float, Float] -> [Float] => Binary(Float, Div);
    /// Divides two `double`s, rounding to the nearest.
    0x6f ddiv: [Double, Double] -> [Double] => Binary(Double, Div);
    /// The remainder of two `int`s, with the dividend's sign. Throws if the divisor is 0.
    0x70 irem: [Int, Int] -> [Int] => Binary(Int, Rem);
    /// The remainder of two `long`s, with the dividend's sign. Throws if the divisor is 0.
    0x71 lrem: [Long, Long] -> [Long] => Binary(Long, Rem);
    /// The remainder of two `float`s, with the dividend's sign.
    0x72 frem: [Float, Float] -> [Float] => Binary(Float, Rem);
    /// The remainder of two `double`s, with the dividend's sign.
    0x73 drem: [Double, Double] -> [Double] => Binary(Double, Rem);
    /// Negates an `int`.
    0x74 ineg: [Int] -> [Int] => Negate(Int);
    /// Negates a `long`.
    0x75 lneg: [Long] -> [Long] => Negate(Long);
    /// Negates a `float`.
    0x76 fneg: [Float] -> [Float] => Negate(Float);
    /// Negates a `double`.
    0x77 dneg: [Double] -> [Double] => Negate(Double);
    /// Shifts an `int` left by the low 5 bits of an `int`.
    0x78 ishl: [Int, Int] -> [Int] => Binary(Int, Shl);
    /// Shifts a `long` left by the low 6 bits of an `int`.
    0x79 lshl: [Long, Int] -> [Long] => Binary(Long, Shl);
    /// Shifts an `int` right, keeping its sign, by the low 5 bits of an `int`.
    0x7a ishr: [Int, Int] -> [Int] => Binary(Int, Shr);
    /// Shifts a `long` right, keeping its sign, by the low 6 bits of an `int`.
    0x7b lshr: [Long, Int] -> [Long] => Binary(Long, Shr);
    /// Shifts an `int` right, filling in zeros, by the low 5 bits of an `int`.
    0x7c iushr: [Int, Int] -> [Int] => Binary(Int, Ushr);
    /// Shifts a `long` right, filling in zeros, by the low 6 bits of an `int`.
    0x7d lushr: [Long, Int] -> [Long] => Binary(Long, Ushr);
    /// The bitwise and of two `int`s.
    0x7e iand: [Int, Int] -> [Int] => Binary(Int, And);
    /// The bitwise and of two `long`s.
    0x7f land: [Long, Long] -> [Long] => Binary(Long, And);
    /// The bitwise or of two `int`s.
    0x80 ior: [Int, Int] -> [Int] => Binary(Int, Or);
    /// The bitwise or of two `long`s.
    0x81 lor: [Long, Long] -> [Long] => Binary(Long, Or);
    /// The bitwise exclusive or of two `int`s.
    0x82 ixor: [Int, Int] -> [Int] => Binary(Int, Xor);
    /// The bitwise exclusive or of two `long`s.
    0x83 lxor: [Long, Long] -> [Long] => Binary(Long, Xor);
    /// Adds a constant to the `int` in a local variable.
    0x84 iinc(local: local, amount: amount): [] -> [] => Increment(local, amount);

    // Conversions
    /// Converts an `int` to a `long`.
    0x85 i2l: [Int] -> [Long] => Convert(Int, T::Long);
    /// Converts an `int` to a `float`.
    0x86 i2f: [Int] -> [Float] => Convert(Int, T::Float);
    /// Converts an `int` to a `double`.
    0x87 i2d: [Int] -> [Double] => Convert(Int, T::Double);
    /// Converts a `long` to an `int`, keeping the low 32 bits.
    0x88 l2i: [Long] -> [Int] => Convert(Long, T::Int);
    /// Converts a `long` to a `float`.
    0x89 l2f: [Long] -> [Float] => Convert(Long, T::Float);
    /// Converts a `long` to a `double`.
    0x8a l2d: [Long] -> [Double] => Convert(Long, T::Double);
    /// Converts a `float` to an `int`, rounding towards zero and saturating; NaN gives 0.
    0x8b f2i: [Float] -> [Int] => Convert(Float, T::Int);
    /// Converts a `float` to a `long`, rounding towards zero and saturating; NaN gives 0.
    0x8c f2l: [Float] -> [Long] => Convert(Float, T::Long);
    /// Converts a `float` to a `double`.
    0x8d f2d: [Float] -> [Double] => Convert(Float, T::Double);
    /// Converts a `double` to an `int`, rounding towards zero and saturating; NaN gives 0.
    0x8e d2i: [Double] -> [Int] => Convert(Double, T::Int);
    /// Converts a `double` to a `long`, rounding towards zero and saturating; NaN gives 0.
    0x8f d2l: [Double] -> [Long] => Convert(Double, T::Long);
    /// Converts a `double` to a `float`.
    0x90 d2f: [Double] -> [Float] => Convert(Double, T::Float);
    /// Cuts an `int` down to a `byte`, and widens that again.
    0x91 i2b: [Int] -> [Int] => Convert(Int, T::Byte);
    /// Cuts an `int` down to a `char`, and widens that again.
    0x92 i2c: [Int] -> [Int] => Convert(Int, T::Char);
    /// Cuts an `int` down to a `short`, and widens that again.
    0x93 i2s: [Int] -> [Int] => Convert(Int, T::Short);

    // Comparisons
    /// Compares two `long`s, giving -1, 0 or 1.
    0x94 lcmp: [Long, Long] -> [Int] => Compare(Long, 0);
    /// Compares two `float`s, giving -1, 0 or 1, and -1 if either is NaN.
    0x95 fcmpl: [Float, Float] -> [Int] => Compare(Float, -1);
    /// Compares two `float`s, giving -1, 0 or 1, and 1 if either is NaN.
    0x96 fcmpg: [Float, Float] -> [Int] => Compare(Float, 1);
    /// Compares two `double`s, giving -1, 0 or 1, and -1 if either is NaN.
    0x97 dcmpl: [Double, Double] -> [Int] => Compare(Double, -1);
    /// Compares two `double`s, giving -1, 0 or 1, and 1 if either is NaN.
    0x98 dcmpg: [Double, Double] -> [Int] => Compare(Double, 1);
    /// Branches if an `int` is equal to 0.
    0x99 ifeq(target: offset): [Int] -> [] => If(Eq, target);
    /// Branches if an `int` is not equal to 0.
    0x9a ifne(target: offset): [Int] -> [] => If(Ne, target);
    /// Branches if an `int` is less than 0.
    0x9b iflt(target: offset): [Int] -> [] => If(Lt, target);
    /// Branches if an `int` is at least 0.
    0x9c ifge(target: offset): [Int] -> [] => If(Ge, target);
    /// Branches if an `int` is greater than 0.
    0x9d ifgt(target: offset): [Int] -> [] => If(Gt, target);
    /// Branches if an `int` is at most 0.
    0x9e ifle(target: offset): [Int] -> [] => If(Le, target);
    /// Branches if one `int` is equal to another.
    0x9f if_icmpeq(target: offset): [Int, Int] -> [] => IfCompare(Int, Eq, target);
    /// Branches if one `int` is not equal to another.
    0xa0 if_icmpne(target: offset): [Int, Int] -> [] => IfCompare(Int, Ne, target);
    /// Branches if one `int` is less than another.
    0xa1 if_icmplt(target: offset): [Int, Int] -> [] => IfCompare(Int, Lt, target);
    /// Branches if one `int` is at least another.
    0xa2 if_icmpge(target: offset): [Int, Int] -> [] => IfCompare(Int, Ge, target);
    /// Branches if one `int` is greater than another.
    0xa3 if_icmpgt(target: offset): [Int, Int] -> [] => IfCompare(Int, Gt, target);
    /// Branches if one `int` is at most another.
    0xa4 if_icmple(target: offset): [Int, Int] -> [] => IfCompare(Int, Le, target);
    /// Branches if two references are the same.
    0xa5 if_acmpeq(target: offset): [Reference, Reference] -> []
        => IfCompare(Reference, Eq, target);
    /// Branches if two references differ.
    0xa6 if_acmpne(target: offset): [Reference, Reference] -> []
        => IfCompare(Reference, Ne, target);

    // Control
    /// Branches always.
    0xa7 goto(target: offset): [] -> [] => Goto(target);
    /// Calls a subroutine of the same method, pushing the address to return to.
    0xa8 jsr(target: offset): [] -> [Reference] => Jsr(target);
    /// Returns from a subroutine, to the address in a local variable.
    0xa9 ret(local: local): [] -> [] => Ret(local);
    /// Branches by an `int`, through a table of consecutive cases.
    0xaa tableswitch(cases: table): [Int] -> [] => Switch(cases);
    /// Branches by an `int`, through a sorted list of cases.
    0xab lookupswitch(cases: pairs): [Int] -> [] => Switch(cases);
    /// Ends the frame, and pushes an `int` on the caller's operand stack.
    0xac ireturn: [Int] -> [] => Return(Some(Int));
    /// Ends the frame, and pushes a `long` on the caller's operand stack.
    0xad lreturn: [Long] -> [] => Return(Some(Long));
    /// Ends the frame, and pushes a `float` on the caller's operand stack.
    0xae freturn: [Float] -> [] => Return(Some(Float));
    /// Ends the frame, and pushes a `double` on the caller's operand stack.
    0xaf dreturn: [Double] -> [] => Return(Some(Double));
    /// Ends the frame, and pushes a reference on the caller's operand stack.
    0xb0 areturn: [Reference] -> [] => Return(Some(Reference));
    /// Ends the frame of a `void` method.
    0xb1 return: [] -> [] => Return(None);

    // References
    /// Pushes a static field, initialising its class first.
    0xb2 getstatic(field: index): [] -> [Described] => GetStatic(field);
    /// Sets a static field, initialising its class first.
    0xb3 putstatic(field: index): [Described] -> [] => PutStatic(field);
    /// Pushes a field of an object.
    0xb4 getfield(field: index): [Reference] -> [Described] => GetField(field);
    /// Sets a field of an object.
    0xb5 putfield(field: index): [Reference, Described] -> [] => PutField(field);
    /// Calls the method that the receiver's class selects (JVMS 5.4.6).
    0xb6 invokevirtual(method: index): [Reference, Parameters] -> [Result]
        => Invoke(Virtual, method);
    /// Calls a constructor, or a method of this class or a supertype, whatever the receiver's
    /// class.
    0xb7 invokespecial(method: index): [Reference, Parameters] -> [Result]
        => Invoke(Special, method);
    /// Calls a static method, initialising its class first.
    0xb8 invokestatic(method: index): [Parameters] -> [Result] => Invoke(Static, method);
    /// Calls the method that the receiver's class selects for an interface's method.
    0xb9 invokeinterface(method: padded_index): [Reference, Parameters] -> [Result]
        => Invoke(Interface, method);
    /// Calls whatever a bootstrap method chose when this instruction first ran.
    0xba invokedynamic(site: padded_index): [Parameters] -> [Result] => Invoke(Dynamic, site);
    /// Allocates a zeroed instance, initialising its class first. It runs no constructor.
    0xbb new(class: index): [] -> [Reference] => New(class);
    /// Allocates a zeroed array of a primitive type.
    0xbc newarray(element: array_type): [Int] -> [Reference] => NewArray(element);
    /// Allocates an array of null references.
    0xbd anewarray(class: index): [Int] -> [Reference] => NewReferenceArray(class);
    /// Pushes the length of an array.
    0xbe arraylength: [Reference] -> [Int] => ArrayLength;
    /// Throws an exception (JVMS 2.10).
    0xbf athrow: [Reference] -> [] => Throw;
    /// Throws unless a reference is null or of a type.
    0xc0 checkcast(class: index): [Reference] -> [Reference] => CheckCast(class);
    /// Pushes 1 if a reference is of a type, and 0 if it is not or is null.
    0xc1 instanceof(class: index): [Reference] -> [Int] => InstanceOf(class);
    /// Locks an object's monitor, waiting for it if need be.
    0xc2 monitorenter: [Reference] -> [] => MonitorEnter;
    /// Unlocks an object's monitor.
    0xc3 monitorexit: [Reference] -> [] => MonitorExit;

    // Extended. 0xc4 is the prefix `wide`, which gives the next opcode 16-bit operands.
    /// Allocates an array of arrays.
    0xc5 multianewarray(class: index, dimensions: byte): [Lengths] -> [Reference]
        => NewMultiArray(class, dimensions);
    /// Branches if a reference is null.
    0xc6 ifnull(target: offset): [Reference] -> [] => IfNull(Eq, target);
    /// Branches unless a reference is null.
    0xc7 ifnonnull(target: offset): [Reference] -> [] => IfNull(Ne, target);
    /// Branches always, by any distance.
    0xc8 goto_w(target: wide_offset): [] -> [] => Goto(target);
    /// Calls a subroutine at any distance.
    0xc9 jsr_w(target: wide_offset): [] -> [Reference] => Jsr(target);
}
