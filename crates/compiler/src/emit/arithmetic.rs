//! Each [operator](interpreter::ir::operator)'s instruction.

use classfile::Kind;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};
use interpreter::ir::{Operand, Operator};
use interpreter::native;

use super::{Emitter, type_of};

impl Emitter<'_> {
    /// A divisor is not 0. Cranelift's shifts mask their counts as Java's do.
    pub(super) fn compute(&mut self, operator: Operator, left: Operand, right: Operand) -> Value {
        use Operator::*;
        let (x, y) = (self.read(left), self.read(right));
        let result = type_of(operator.signature().result);
        let is_harmless_divisor = right.integer().is_some_and(|divisor| divisor != -1);
        let instruction = self.cursor.ins();
        match operator {
            IAdd | LAdd => instruction.iadd(x, y),
            ISub | LSub => instruction.isub(x, y),
            IMul | LMul => instruction.imul(x, y),
            IDiv | LDiv if is_harmless_divisor => instruction.sdiv(x, y),
            IDiv | LDiv => self.divide(result, x, y),
            IRem | LRem => instruction.srem(x, y),
            IShl | LShl => instruction.ishl(x, y),
            IShr | LShr => instruction.sshr(x, y),
            IUshr | LUshr => instruction.ushr(x, y),
            IAnd | LAnd => instruction.band(x, y),
            IOr | LOr => instruction.bor(x, y),
            IXor | LXor => instruction.bxor(x, y),
            INeg | LNeg => instruction.ineg(x),

            FAdd | DAdd => instruction.fadd(x, y),
            FSub | DSub => instruction.fsub(x, y),
            FMul | DMul => instruction.fmul(x, y),
            FDiv | DDiv => instruction.fdiv(x, y),
            FRem => self.evaluate(&FRem, x, y),
            DRem => self.evaluate(&DRem, x, y),
            FNeg | DNeg => instruction.fneg(x),

            LCmp => {
                let is_greater = instruction.icmp(IntCC::SignedGreaterThan, x, y);
                let is_less = self.cursor.ins().icmp(IntCC::SignedLessThan, x, y);
                self.difference(is_greater, is_less)
            }
            FCmpL | DCmpL => {
                self.compare_floating(x, y, FloatCC::GreaterThan, FloatCC::UnorderedOrLessThan)
            }
            FCmpG | DCmpG => {
                self.compare_floating(x, y, FloatCC::UnorderedOrGreaterThan, FloatCC::LessThan)
            }

            I2Z => instruction.band_imm_s(x, 1),
            I2B => self.sign_extend(I8, x),
            I2C => instruction.band_imm_s(x, 0xffff),
            I2S => self.sign_extend(I16, x),
            I2L => instruction.sextend(I64, x),
            L2I => instruction.ireduce(I32, x),
            I2F | I2D | L2F | L2D => instruction.fcvt_from_sint(result, x),
            F2I | F2L | D2I | D2L => instruction.fcvt_to_sint_sat(result, x),
            F2D => instruction.fpromote(F64, x),
            D2F => instruction.fdemote(F32, x),

            IMin => instruction.smin(x, y),
            IMax => instruction.smax(x, y),
            FMin | DMin => instruction.fmin(x, y),
            FMax | DMax => instruction.fmax(x, y),
            IAbs | LAbs => instruction.iabs(x),
            FAbs | DAbs => instruction.fabs(x),
            DSqrt => instruction.sqrt(x),
            DFloor => instruction.floor(x),
            DCeil => instruction.ceil(x),
            DRint => instruction.nearest(x),
            LMulHigh => instruction.smulhi(x, y),
            FToBits | FFromBits | DToBits | DFromBits => {
                instruction.bitcast(result, MemFlagsData::new(), x)
            }
            IReverseBytes | LReverseBytes => instruction.bswap(x),
            IRotateLeft | LRotateLeft => instruction.rotl(x, y),
            IRotateRight | LRotateRight => instruction.rotr(x, y),
            IBitCount => instruction.popcnt(x),
            ILeadingZeros => instruction.clz(x),
            ITrailingZeros => instruction.ctz(x),
            LBitCount | LLeadingZeros | LTrailingZeros => {
                let count = match operator {
                    LBitCount => instruction.popcnt(x),
                    LLeadingZeros => instruction.clz(x),
                    _ => instruction.ctz(x),
                };
                self.cursor.ins().ireduce(I32, count)
            }
        }
    }

    /// The processor traps on the lowest integer divided by -1, which Java lets wrap around.
    fn divide(&mut self, of: Type, x: Value, y: Value) -> Value {
        let is_minus_one = self.cursor.ins().icmp_imm_s(IntCC::Equal, y, -1);
        let (one, negated) = (self.cursor.ins().iconst(of, 1), self.cursor.ins().ineg(x));
        let dividend = self.cursor.ins().select(is_minus_one, negated, x);
        let divisor = self.cursor.ins().select(is_minus_one, one, y);
        self.cursor.ins().sdiv(dividend, divisor)
    }

    fn sign_extend(&mut self, from: Type, x: Value) -> Value {
        let narrow = self.cursor.ins().ireduce(from, x);
        self.cursor.ins().sextend(I32, narrow)
    }

    fn compare_floating(&mut self, x: Value, y: Value, greater: FloatCC, less: FloatCC) -> Value {
        let [is_greater, is_less] = [greater, less].map(|code| self.cursor.ins().fcmp(code, x, y));
        self.difference(is_greater, is_less)
    }

    fn difference(&mut self, is_greater: Value, is_less: Value) -> Value {
        let difference = self.cursor.ins().isub(is_greater, is_less);
        self.cursor.ins().sextend(I32, difference)
    }

    /// Calls the operator's own definition.
    fn evaluate(&mut self, operator: &'static Operator, x: Value, y: Value) -> Value {
        let kind: Kind = operator.signature().result;
        let address = self.address(std::ptr::from_ref(operator) as usize);
        let arguments = [address, self.bits_of(kind, x), self.bits_of(kind, y)];
        let bits = self.call_helper(native::evaluate as *const (), &arguments);
        self.value_of(kind, bits)
    }
}
