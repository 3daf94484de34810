//! Arithmetic (JVMS 2.11.3, 2.11.4): one row for each operator.
//!
//! A row is the operator's whole meaning. The interpreter's handlers run it, and the optimizer uses
//! it to work out constants. A few of the JDK's methods, such as `Math.abs`, have rows as well, so that
//! optimized code need not call them. [`Operator::binary`] and its kin lead from a bytecode to its row.

use std::cmp::Ordering;

use classfile::BinaryOp::{self, *};
use classfile::Kind::{self, Double, Float, Int, Long};
use classfile::{BasicType, Condition};
use runtime::{Leaf, Method, Primitive};

use self::Operator as O;
use super::{Operand, Test};

/// An operator as a type, so that a handler can be generic over it.
pub trait Function: 'static {
    type Left: Primitive;
    type Right: Primitive;
    type Result: Primitive;
    const IS_UNARY: bool;
    const COMMUTES: bool;

    /// `None` for a division by zero. A unary operator ignores `right`.
    fn apply(left: Self::Left, right: Self::Right) -> Option<Self::Result>;
}

/// Something to be done with the type of an operator that is known only at run time.
pub trait WithFunction {
    type Output;

    fn with<F: Function>(self) -> Self::Output;
}

macro_rules! operators {
    ($(
        $(#[$doc:meta])*
        $name:ident $($commutes:ident)?
        |$left:ident: $left_type:ty $(, $right:ident: $right_type:ty)?| -> $result:ty $body:block
    )*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Operator {
            $($(#[$doc])* $name,)*
        }

        impl Operator {
            #[inline]
            pub fn visit<W: WithFunction>(self, visitor: W) -> W::Output {
                match self {
                    $(Operator::$name => visitor.with::<$name>(),)*
                }
            }
        }

        $(
            $(#[$doc])*
            pub struct $name;

            impl Function for $name {
                type Left = $left_type;
                type Right = operators!(@first $($right_type,)? i32);
                type Result = $result;
                const IS_UNARY: bool = stringify!($($right)?).is_empty();
                const COMMUTES: bool = !stringify!($($commutes)?).is_empty();

                #[inline(always)]
                fn apply($left: $left_type, _right: Self::Right) -> Option<$result> {
                    $(let $right = _right;)?
                    Some($body)
                }
            }
        )*
    };
    (@first $first:ty $(, $rest:ty)?) => { $first };
}

#[inline(always)]
fn non_zero<T: Default + PartialEq>(divisor: T) -> Option<T> {
    (divisor != T::default()).then_some(divisor)
}

/// The smaller and the larger, with -0 below 0. If either is NaN, both are.
#[inline(always)]
fn in_order<T: Primitive + PartialOrd>(x: T, y: T) -> (T, T) {
    let (x_bits, y_bits) = (x.to_slot(), y.to_slot());
    match x.partial_cmp(&y) {
        Some(Ordering::Less) => (x, y),
        Some(Ordering::Greater) => (y, x),
        Some(Ordering::Equal) => (T::from_slot(x_bits | y_bits), T::from_slot(x_bits & y_bits)),
        None if x.partial_cmp(&x).is_none() => (x, x),
        None => (y, y),
    }
}

// Rust's `as` rounds, saturates and treats NaN just as Java's casts do.
operators! {
    /// `iadd`
    IAdd commutes |x: i32, y: i32| -> i32 { x.wrapping_add(y) }
    /// `isub`
    ISub |x: i32, y: i32| -> i32 { x.wrapping_sub(y) }
    /// `imul`
    IMul commutes |x: i32, y: i32| -> i32 { x.wrapping_mul(y) }
    /// `idiv`
    IDiv |x: i32, y: i32| -> i32 { x.wrapping_div(non_zero(y)?) }
    /// `irem`
    IRem |x: i32, y: i32| -> i32 { x.wrapping_rem(non_zero(y)?) }
    /// `ishl`
    IShl |x: i32, y: i32| -> i32 { x.wrapping_shl(y as u32) }
    /// `ishr`
    IShr |x: i32, y: i32| -> i32 { x.wrapping_shr(y as u32) }
    /// `iushr`
    IUshr |x: i32, y: i32| -> i32 { (x as u32).wrapping_shr(y as u32) as i32 }
    /// `iand`
    IAnd commutes |x: i32, y: i32| -> i32 { x & y }
    /// `ior`
    IOr commutes |x: i32, y: i32| -> i32 { x | y }
    /// `ixor`
    IXor commutes |x: i32, y: i32| -> i32 { x ^ y }
    /// `ladd`
    LAdd commutes |x: i64, y: i64| -> i64 { x.wrapping_add(y) }
    /// `lsub`
    LSub |x: i64, y: i64| -> i64 { x.wrapping_sub(y) }
    /// `lmul`
    LMul commutes |x: i64, y: i64| -> i64 { x.wrapping_mul(y) }
    /// `ldiv`
    LDiv |x: i64, y: i64| -> i64 { x.wrapping_div(non_zero(y)?) }
    /// `lrem`
    LRem |x: i64, y: i64| -> i64 { x.wrapping_rem(non_zero(y)?) }
    /// `lshl`
    LShl |x: i64, y: i32| -> i64 { x.wrapping_shl(y as u32) }
    /// `lshr`
    LShr |x: i64, y: i32| -> i64 { x.wrapping_shr(y as u32) }
    /// `lushr`
    LUshr |x: i64, y: i32| -> i64 { (x as u64).wrapping_shr(y as u32) as i64 }
    /// `land`
    LAnd commutes |x: i64, y: i64| -> i64 { x & y }
    /// `lor`
    LOr commutes |x: i64, y: i64| -> i64 { x | y }
    /// `lxor`
    LXor commutes |x: i64, y: i64| -> i64 { x ^ y }
    /// `fadd`
    FAdd commutes |x: f32, y: f32| -> f32 { x + y }
    /// `fsub`
    FSub |x: f32, y: f32| -> f32 { x - y }
    /// `fmul`
    FMul commutes |x: f32, y: f32| -> f32 { x * y }
    /// `fdiv`
    FDiv |x: f32, y: f32| -> f32 { x / y }
    /// `frem`
    FRem |x: f32, y: f32| -> f32 { x % y }
    /// `dadd`
    DAdd commutes |x: f64, y: f64| -> f64 { x + y }
    /// `dsub`
    DSub |x: f64, y: f64| -> f64 { x - y }
    /// `dmul`
    DMul commutes |x: f64, y: f64| -> f64 { x * y }
    /// `ddiv`
    DDiv |x: f64, y: f64| -> f64 { x / y }
    /// `drem`
    DRem |x: f64, y: f64| -> f64 { x % y }
    /// `lcmp`
    LCmp |x: i64, y: i64| -> i32 { x.cmp(&y) as i32 }
    /// `fcmpl`
    FCmpL |x: f32, y: f32| -> i32 { x.partial_cmp(&y).map_or(-1, |order| order as i32) }
    /// `fcmpg`
    FCmpG |x: f32, y: f32| -> i32 { x.partial_cmp(&y).map_or(1, |order| order as i32) }
    /// `dcmpl`
    DCmpL |x: f64, y: f64| -> i32 { x.partial_cmp(&y).map_or(-1, |order| order as i32) }
    /// `dcmpg`
    DCmpG |x: f64, y: f64| -> i32 { x.partial_cmp(&y).map_or(1, |order| order as i32) }
    /// `ineg`
    INeg |x: i32| -> i32 { x.wrapping_neg() }
    /// `lneg`
    LNeg |x: i64| -> i64 { x.wrapping_neg() }
    /// `fneg`
    FNeg |x: f32| -> f32 { -x }
    /// `dneg`
    DNeg |x: f64| -> f64 { -x }
    /// What `ireturn` does to a `boolean`
    I2Z |x: i32| -> i32 { x & 1 }
    /// `i2b`
    I2B |x: i32| -> i32 { x as i8 as i32 }
    /// `i2c`
    I2C |x: i32| -> i32 { x as u16 as i32 }
    /// `i2s`
    I2S |x: i32| -> i32 { x as i16 as i32 }
    /// `i2l`
    I2L |x: i32| -> i64 { x.into() }
    /// `i2f`
    I2F |x: i32| -> f32 { x as f32 }
    /// `i2d`
    I2D |x: i32| -> f64 { x.into() }
    /// `l2i`
    L2I |x: i64| -> i32 { x as i32 }
    /// `l2f`
    L2F |x: i64| -> f32 { x as f32 }
    /// `l2d`
    L2D |x: i64| -> f64 { x as f64 }
    /// `f2i`
    F2I |x: f32| -> i32 { x as i32 }
    /// `f2l`
    F2L |x: f32| -> i64 { x as i64 }
    /// `f2d`
    F2D |x: f32| -> f64 { x.into() }
    /// `d2i`
    D2I |x: f64| -> i32 { x as i32 }
    /// `d2l`
    D2L |x: f64| -> i64 { x as i64 }
    /// `d2f`
    D2F |x: f64| -> f32 { x as f32 }
    /// `Math.min`
    IMin commutes |x: i32, y: i32| -> i32 { x.min(y) }
    /// `Math.max`
    IMax commutes |x: i32, y: i32| -> i32 { x.max(y) }
    /// `Math.abs`
    IAbs |x: i32| -> i32 { x.wrapping_abs() }
    /// `Math.abs`
    LAbs |x: i64| -> i64 { x.wrapping_abs() }
    /// `Math.abs`
    FAbs |x: f32| -> f32 { x.abs() }
    /// `Math.abs`
    DAbs |x: f64| -> f64 { x.abs() }
    /// `Math.sqrt`
    DSqrt |x: f64| -> f64 { x.sqrt() }
    /// `Math.min`
    FMin |x: f32, y: f32| -> f32 { in_order(x, y).0 }
    /// `Math.max`
    FMax |x: f32, y: f32| -> f32 { in_order(x, y).1 }
    /// `Math.min`
    DMin |x: f64, y: f64| -> f64 { in_order(x, y).0 }
    /// `Math.max`
    DMax |x: f64, y: f64| -> f64 { in_order(x, y).1 }
    /// `Math.floor`
    DFloor |x: f64| -> f64 { x.floor() }
    /// `Math.ceil`
    DCeil |x: f64| -> f64 { x.ceil() }
    /// `Math.rint`
    DRint |x: f64| -> f64 { x.round_ties_even() }
    /// `Integer.rotateLeft`
    IRotateLeft |x: i32, y: i32| -> i32 { x.rotate_left(y as u32) }
    /// `Integer.rotateRight`
    IRotateRight |x: i32, y: i32| -> i32 { x.rotate_right(y as u32) }
    /// `Long.rotateLeft`
    LRotateLeft |x: i64, y: i32| -> i64 { x.rotate_left(y as u32) }
    /// `Long.rotateRight`
    LRotateRight |x: i64, y: i32| -> i64 { x.rotate_right(y as u32) }
    /// `Math.multiplyHigh`
    LMulHigh commutes |x: i64, y: i64| -> i64 { ((i128::from(x) * i128::from(y)) >> 64) as i64 }
    /// `Float.floatToRawIntBits`
    FToBits |x: f32| -> i32 { x.to_bits() as i32 }
    /// `Float.intBitsToFloat`
    FFromBits |x: i32| -> f32 { f32::from_bits(x as u32) }
    /// `Double.doubleToRawLongBits`
    DToBits |x: f64| -> i64 { x.to_bits() as i64 }
    /// `Double.longBitsToDouble`
    DFromBits |x: i64| -> f64 { f64::from_bits(x as u64) }
    /// `Integer.bitCount`
    IBitCount |x: i32| -> i32 { x.count_ones() as i32 }
    /// `Integer.numberOfLeadingZeros`
    ILeadingZeros |x: i32| -> i32 { x.leading_zeros() as i32 }
    /// `Integer.numberOfTrailingZeros`
    ITrailingZeros |x: i32| -> i32 { x.trailing_zeros() as i32 }
    /// `Integer.reverseBytes`
    IReverseBytes |x: i32| -> i32 { x.swap_bytes() }
    /// `Long.bitCount`
    LBitCount |x: i64| -> i32 { x.count_ones() as i32 }
    /// `Long.numberOfLeadingZeros`
    LLeadingZeros |x: i64| -> i32 { x.leading_zeros() as i32 }
    /// `Long.numberOfTrailingZeros`
    LTrailingZeros |x: i64| -> i32 { x.trailing_zeros() as i32 }
    /// `Long.reverseBytes`
    LReverseBytes |x: i64| -> i64 { x.swap_bytes() }
}

#[derive(Clone, Copy)]
pub struct Signature {
    pub left: Kind,
    /// `None` for a unary operator.
    pub right: Option<Kind>,
    pub result: Kind,
    pub commutes: bool,
}

impl Operator {
    #[inline]
    pub fn signature(self) -> Signature {
        struct Describe;
        impl WithFunction for Describe {
            type Output = Signature;

            #[inline(always)]
            fn with<F: Function>(self) -> Signature {
                const {
                    Signature {
                        left: F::Left::TYPE.kind().unwrap(),
                        right: if F::IS_UNARY {
                            None
                        } else {
                            F::Right::TYPE.kind()
                        },
                        result: F::Result::TYPE.kind().unwrap(),
                        commutes: F::COMMUTES,
                    }
                }
            }
        }
        self.visit(Describe)
    }

    /// Applies the operator to the bits of two slots. `None` for a division by zero.
    pub fn evaluate(self, left: u64, right: u64) -> Option<u64> {
        struct Evaluate(u64, u64);
        impl WithFunction for Evaluate {
            type Output = Option<u64>;

            fn with<F: Function>(self) -> Option<u64> {
                F::apply(F::Left::from_slot(self.0), F::Right::from_slot(self.1))
                    .map(Primitive::to_slot)
            }
        }
        self.visit(Evaluate(left, right))
    }

    /// The result, if both operands are numbers.
    pub fn fold(self, left: Operand, right: Operand) -> Option<Operand> {
        let bits = self.evaluate(left.bits()?, right.bits()?)?;
        Some(Operand::number(self.signature().result, bits))
    }

    /// The operator as the intrinsic of a static method.
    pub fn as_leaf(self) -> Leaf {
        struct AsLeaf;
        impl WithFunction for AsLeaf {
            type Output = Leaf;

            fn with<F: Function>(self) -> Leaf {
                |_, arguments| {
                    let right = if F::IS_UNARY {
                        F::Right::default()
                    } else {
                        arguments.get(F::Left::TYPE.slots())
                    };
                    F::apply(arguments.get(0), right).map(Primitive::to_slot)
                }
            }
        }
        self.visit(AsLeaf)
    }

    /// Whether it throws if its right operand is zero.
    pub fn is_division(self) -> bool {
        matches!(self, O::IDiv | O::IRem | O::LDiv | O::LRem)
    }

    /// For `lcmp` and its kin: the test that says whether the result meets `condition`.
    pub fn then_test(self, operands: [Operand; 2], condition: Condition) -> Option<Test> {
        let (kind, nan) = match self {
            O::LCmp => (Long, 0),
            O::FCmpL => (Float, -1),
            O::FCmpG => (Float, 1),
            O::DCmpL => (Double, -1),
            O::DCmpG => (Double, 1),
            _ => return None,
        };
        Some(Test::of_three_way(kind, nan, operands, condition))
    }

    /// `iadd` and the other bytecodes with two operands.
    pub fn binary(kind: Kind, operation: BinaryOp) -> Operator {
        match (kind, operation) {
            (Int, Add) => O::IAdd,
            (Int, Sub) => O::ISub,
            (Int, Mul) => O::IMul,
            (Int, Div) => O::IDiv,
            (Int, Rem) => O::IRem,
            (Int, Shl) => O::IShl,
            (Int, Shr) => O::IShr,
            (Int, Ushr) => O::IUshr,
            (Int, And) => O::IAnd,
            (Int, Or) => O::IOr,
            (Int, Xor) => O::IXor,
            (Long, Add) => O::LAdd,
            (Long, Sub) => O::LSub,
            (Long, Mul) => O::LMul,
            (Long, Div) => O::LDiv,
            (Long, Rem) => O::LRem,
            (Long, Shl) => O::LShl,
            (Long, Shr) => O::LShr,
            (Long, Ushr) => O::LUshr,
            (Long, And) => O::LAnd,
            (Long, Or) => O::LOr,
            (Long, Xor) => O::LXor,
            (Float, Add) => O::FAdd,
            (Float, Sub) => O::FSub,
            (Float, Mul) => O::FMul,
            (Float, Div) => O::FDiv,
            (Float, Rem) => O::FRem,
            (Double, Add) => O::DAdd,
            (Double, Sub) => O::DSub,
            (Double, Mul) => O::DMul,
            (Double, Div) => O::DDiv,
            (Double, Rem) => O::DRem,
            _ => unreachable!("no bytecode does {operation:?} on {kind:?}"),
        }
    }

    pub fn negation(kind: Kind) -> Operator {
        match kind {
            Int => O::INeg,
            Long => O::LNeg,
            Float => O::FNeg,
            _ => O::DNeg,
        }
    }

    /// `nan` is the result if an operand is NaN.
    pub fn comparison(kind: Kind, nan: i8) -> Operator {
        match (kind, nan) {
            (Float, -1) => O::FCmpL,
            (Float, _) => O::FCmpG,
            (Double, -1) => O::DCmpL,
            (Double, _) => O::DCmpG,
            _ => O::LCmp,
        }
    }

    pub fn conversion(from: Kind, to: BasicType) -> Option<Operator> {
        Some(match (from, to) {
            (Int, BasicType::Boolean) => O::I2Z,
            (Int, BasicType::Byte) => O::I2B,
            (Int, BasicType::Char) => O::I2C,
            (Int, BasicType::Short) => O::I2S,
            (Int, BasicType::Long) => O::I2L,
            (Int, BasicType::Float) => O::I2F,
            (Int, BasicType::Double) => O::I2D,
            (Long, BasicType::Int) => O::L2I,
            (Long, BasicType::Float) => O::L2F,
            (Long, BasicType::Double) => O::L2D,
            (Float, BasicType::Int) => O::F2I,
            (Float, BasicType::Long) => O::F2L,
            (Float, BasicType::Double) => O::F2D,
            (Double, BasicType::Int) => O::D2I,
            (Double, BasicType::Long) => O::D2L,
            (Double, BasicType::Float) => O::D2F,
            _ => return None,
        })
    }

    /// The operator that does what a method of the bootstrap loader does.
    pub fn of_method(method: &Method) -> Option<Operator> {
        let class = method.class().name.strip_prefix("java/lang/")?;
        Some(match (class, method.name, method.descriptor) {
            ("Math", "min", "(II)I") => O::IMin,
            ("Math", "max", "(II)I") => O::IMax,
            ("Math", "abs", "(I)I") => O::IAbs,
            ("Math", "abs", "(J)J") => O::LAbs,
            ("Math", "abs", "(F)F") => O::FAbs,
            ("Math", "abs", "(D)D") => O::DAbs,
            ("Math" | "StrictMath", "sqrt", "(D)D") => O::DSqrt,
            ("Math", "min", "(FF)F") => O::FMin,
            ("Math", "max", "(FF)F") => O::FMax,
            ("Math", "min", "(DD)D") => O::DMin,
            ("Math", "max", "(DD)D") => O::DMax,
            ("Math", "floor", "(D)D") => O::DFloor,
            ("Math", "ceil", "(D)D") => O::DCeil,
            ("Math", "rint", "(D)D") => O::DRint,
            ("Integer", "rotateLeft", "(II)I") => O::IRotateLeft,
            ("Integer", "rotateRight", "(II)I") => O::IRotateRight,
            ("Long", "rotateLeft", "(JI)J") => O::LRotateLeft,
            ("Long", "rotateRight", "(JI)J") => O::LRotateRight,
            ("Math", "multiplyHigh", "(JJ)J") => O::LMulHigh,
            ("Float", "floatToRawIntBits", "(F)I") => O::FToBits,
            ("Float", "intBitsToFloat", "(I)F") => O::FFromBits,
            ("Double", "doubleToRawLongBits", "(D)J") => O::DToBits,
            ("Double", "longBitsToDouble", "(J)D") => O::DFromBits,
            ("Integer", "bitCount", "(I)I") => O::IBitCount,
            ("Integer", "numberOfLeadingZeros", "(I)I") => O::ILeadingZeros,
            ("Integer", "numberOfTrailingZeros", "(I)I") => O::ITrailingZeros,
            ("Integer", "reverseBytes", "(I)I") => O::IReverseBytes,
            ("Long", "bitCount", "(J)I") => O::LBitCount,
            ("Long", "numberOfLeadingZeros", "(J)I") => O::LLeadingZeros,
            ("Long", "numberOfTrailingZeros", "(J)I") => O::LTrailingZeros,
            ("Long", "reverseBytes", "(J)J") => O::LReverseBytes,
            _ => return None,
        })
    }
}
