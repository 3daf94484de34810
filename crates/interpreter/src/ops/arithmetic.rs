//! Arithmetic: one row per operator gives its handlers and its constant folding.
//!
//! The JDK's simplest intrinsic candidates are rows here too, and so cost no call.

use std::marker::PhantomData;

use classfile::{BasicType, BinaryOp, Kind};
use runtime::{Primitive, Thread, Throws, exception};

use super::source::{Acc, B, C, Imm, Operand, Previous, Source, Wide, words};
use crate::machine::{Flow, Instruction, Op, Registers, Word, op};

pub trait Operator: 'static {
    type Left: Word;
    type Right: Word;
    type Output: Word;

    /// `None` for a division by zero. A unary operator ignores `right`.
    fn apply(left: Self::Left, right: Self::Right) -> Option<Self::Output>;
}

/// `a = L operator R`.
pub struct Binary<O, L, R>(PhantomData<(O, L, R)>);

impl<O: Operator, L: Source, R: Source> Instruction for Binary<O, L, R> {
    const WORDS: usize = words::<L, R>();

    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        match O::apply(L::get(r), R::get(r)) {
            Some(result) => r.produce(result),
            None => Flow::Slow(throw_division_by_zero, 0),
        }
    }
}

pub type Unary<O, S> = Binary<O, S, Imm>;

fn throw_division_by_zero(cx: &mut Thread, _: u64) -> Throws<u64> {
    Err(cx.throw(exception::ARITHMETIC, "/ by zero"))
}

/// What the translator needs to know of an operator.
#[derive(Clone, Copy)]
pub struct Rule {
    pub left: Kind,
    /// `None` for a unary operator.
    pub right: Option<Kind>,
    pub output: Kind,
    pub commutes: bool,
    pub may_throw: bool,
    pub fold: fn(u64, u64) -> Option<u64>,
    /// The instruction for these operands. A slot on the left is in `b`; one on the right is in `c`,
    /// or in `b` if the left is a constant. A constant is in `c` or `wide`, by its size.
    pub select: fn(Operand, Operand) -> Op,
}

fn rule<O: Operator, const UNARY: bool, const COMMUTES: bool>() -> Rule {
    let kind = |basic_type: BasicType| basic_type.kind().expect("a number");
    Rule {
        left: kind(O::Left::TYPE),
        right: (!UNARY).then(|| kind(O::Right::TYPE)),
        output: kind(O::Output::TYPE),
        commutes: COMMUTES,
        may_throw: O::apply(O::Left::default(), O::Right::default()).is_none(),
        fold: |left, right| {
            let result = O::apply(O::Left::from_slot(left), O::Right::from_slot(right))?.to_slot();
            Some(if size_of::<O::Output>() == 4 {
                result as i32 as u64
            } else {
                result
            })
        },
        select: select::<O, UNARY, COMMUTES>,
    }
}

fn select<O: Operator, const UNARY: bool, const COMMUTES: bool>(
    left: Operand,
    right: Operand,
) -> Op {
    use Operand::{Acc as InAcc, Constant};
    macro_rules! with_constant {
        ($type:ty, $constant:ident => $instruction:ty) => {
            if const { size_of::<$type>() == 8 } {
                type $constant = Wide;
                op::<$instruction>()
            } else {
                type $constant = Imm;
                op::<$instruction>()
            }
        };
    }
    if const { UNARY } {
        return if let InAcc(_) = left {
            op::<Unary<O, Acc>>()
        } else {
            op::<Unary<O, B>>()
        };
    }
    if const { matches!(O::Left::TYPE, BasicType::Float | BasicType::Double) }
        && let (Operand::Previous(_), InAcc(_)) = (left, right)
    {
        return op::<Binary<O, Previous, Acc>>();
    }
    if const { !COMMUTES } {
        match (left, right) {
            (Constant(_), InAcc(_)) => return with_constant!(O::Left, K => Binary<O, K, Acc>),
            (Constant(_), _) => return with_constant!(O::Left, K => Binary<O, K, B>),
            (Operand::Slot(_), InAcc(_)) => return op::<Binary<O, B, Acc>>(),
            _ => {}
        }
    }
    match (left, right) {
        (InAcc(_), Constant(_)) => with_constant!(O::Right, K => Binary<O, Acc, K>),
        (_, Constant(_)) => with_constant!(O::Right, K => Binary<O, B, K>),
        (InAcc(_), _) => op::<Binary<O, Acc, C>>(),
        _ => op::<Binary<O, B, C>>(),
    }
}

/// Defines a function from a key to its operator's [`Rule`], and a type per operator.
macro_rules! operators {
    ($(#[$doc:meta])* fn $function:ident($key_type:ty) {
        $($key:pat => $name:ident $($commutes:ident)? |$left:ident: $left_type:ty $(, $right:ident: $right_type:ty)?| -> $output:ty $body:block)*
    }) => {
        $(#[$doc])*
        pub fn $function(key: $key_type) -> Option<Rule> {
            match key {
                $($key => Some(rule::<$name, { stringify!($($right)?).is_empty() }, { !stringify!($($commutes)?).is_empty() }>()),)*
                _ => None,
            }
        }
        $(
            pub struct $name;

            impl Operator for $name {
                type Left = $left_type;
                type Right = operators!(@first $($right_type,)? i32);
                type Output = $output;

                #[inline(always)]
                fn apply($left: $left_type, _right: Self::Right) -> Option<$output> {
                    $(let $right = _right;)?
                    Some($body)
                }
            }
        )*
    };
    (@first $first:ty $(, $rest:ty)?) => { $first };
}

use BinaryOp::*;
use Kind::{Double, Float, Int, Long};

#[inline(always)]
fn non_zero<T: Word>(divisor: T) -> Option<T> {
    (divisor != T::default()).then_some(divisor)
}

operators! {
    fn binary((Kind, BinaryOp)) {
        (Int, Add) => IAdd commutes |x: i32, y: i32| -> i32 { x.wrapping_add(y) }
        (Int, Sub) => ISub |x: i32, y: i32| -> i32 { x.wrapping_sub(y) }
        (Int, Mul) => IMul commutes |x: i32, y: i32| -> i32 { x.wrapping_mul(y) }
        (Int, Div) => IDiv |x: i32, y: i32| -> i32 { x.wrapping_div(non_zero(y)?) }
        (Int, Rem) => IRem |x: i32, y: i32| -> i32 { x.wrapping_rem(non_zero(y)?) }
        (Int, Shl) => IShl |x: i32, y: i32| -> i32 { x.wrapping_shl(y as u32) }
        (Int, Shr) => IShr |x: i32, y: i32| -> i32 { x.wrapping_shr(y as u32) }
        (Int, Ushr) => IUshr |x: i32, y: i32| -> i32 { (x as u32).wrapping_shr(y as u32) as i32 }
        (Int, And) => IAnd commutes |x: i32, y: i32| -> i32 { x & y }
        (Int, Or) => IOr commutes |x: i32, y: i32| -> i32 { x | y }
        (Int, Xor) => IXor commutes |x: i32, y: i32| -> i32 { x ^ y }
        (Long, Add) => LAdd commutes |x: i64, y: i64| -> i64 { x.wrapping_add(y) }
        (Long, Sub) => LSub |x: i64, y: i64| -> i64 { x.wrapping_sub(y) }
        (Long, Mul) => LMul commutes |x: i64, y: i64| -> i64 { x.wrapping_mul(y) }
        (Long, Div) => LDiv |x: i64, y: i64| -> i64 { x.wrapping_div(non_zero(y)?) }
        (Long, Rem) => LRem |x: i64, y: i64| -> i64 { x.wrapping_rem(non_zero(y)?) }
        (Long, Shl) => LShl |x: i64, y: i32| -> i64 { x.wrapping_shl(y as u32) }
        (Long, Shr) => LShr |x: i64, y: i32| -> i64 { x.wrapping_shr(y as u32) }
        (Long, Ushr) => LUshr |x: i64, y: i32| -> i64 { (x as u64).wrapping_shr(y as u32) as i64 }
        (Long, And) => LAnd commutes |x: i64, y: i64| -> i64 { x & y }
        (Long, Or) => LOr commutes |x: i64, y: i64| -> i64 { x | y }
        (Long, Xor) => LXor commutes |x: i64, y: i64| -> i64 { x ^ y }
        (Float, Add) => FAdd commutes |x: f32, y: f32| -> f32 { x + y }
        (Float, Sub) => FSub |x: f32, y: f32| -> f32 { x - y }
        (Float, Mul) => FMul commutes |x: f32, y: f32| -> f32 { x * y }
        (Float, Div) => FDiv |x: f32, y: f32| -> f32 { x / y }
        (Float, Rem) => FRem |x: f32, y: f32| -> f32 { x % y }
        (Double, Add) => DAdd commutes |x: f64, y: f64| -> f64 { x + y }
        (Double, Sub) => DSub |x: f64, y: f64| -> f64 { x - y }
        (Double, Mul) => DMul commutes |x: f64, y: f64| -> f64 { x * y }
        (Double, Div) => DDiv |x: f64, y: f64| -> f64 { x / y }
        (Double, Rem) => DRem |x: f64, y: f64| -> f64 { x % y }
    }
}

operators! {
    /// By kind and the result for NaN.
    fn compare((Kind, i8)) {
        (Long, _) => LCmp |x: i64, y: i64| -> i32 { x.cmp(&y) as i32 }
        (Float, -1) => FCmpL |x: f32, y: f32| -> i32 { x.partial_cmp(&y).map_or(-1, |order| order as i32) }
        (Float, 1) => FCmpG |x: f32, y: f32| -> i32 { x.partial_cmp(&y).map_or(1, |order| order as i32) }
        (Double, -1) => DCmpL |x: f64, y: f64| -> i32 { x.partial_cmp(&y).map_or(-1, |order| order as i32) }
        (Double, 1) => DCmpG |x: f64, y: f64| -> i32 { x.partial_cmp(&y).map_or(1, |order| order as i32) }
    }
}

operators! {
    fn negate(Kind) {
        Int => INeg |x: i32| -> i32 { x.wrapping_neg() }
        Long => LNeg |x: i64| -> i64 { x.wrapping_neg() }
        Float => FNeg |x: f32| -> f32 { -x }
        Double => DNeg |x: f64| -> f64 { -x }
    }
}

operators! {
    /// Rust's `as` rounds, saturates and treats NaN just as Java's casts do.
    fn convert((Kind, BasicType)) {
        (Int, BasicType::Boolean) => I2Z |x: i32| -> i32 { x & 1 }
        (Int, BasicType::Byte) => I2B |x: i32| -> i32 { x as i8 as i32 }
        (Int, BasicType::Char) => I2C |x: i32| -> i32 { x as u16 as i32 }
        (Int, BasicType::Short) => I2S |x: i32| -> i32 { x as i16 as i32 }
        (Int, BasicType::Long) => I2L |x: i32| -> i64 { x.into() }
        (Int, BasicType::Float) => I2F |x: i32| -> f32 { x as f32 }
        (Int, BasicType::Double) => I2D |x: i32| -> f64 { x.into() }
        (Long, BasicType::Int) => L2I |x: i64| -> i32 { x as i32 }
        (Long, BasicType::Float) => L2F |x: i64| -> f32 { x as f32 }
        (Long, BasicType::Double) => L2D |x: i64| -> f64 { x as f64 }
        (Float, BasicType::Int) => F2I |x: f32| -> i32 { x as i32 }
        (Float, BasicType::Long) => F2L |x: f32| -> i64 { x as i64 }
        (Float, BasicType::Double) => F2D |x: f32| -> f64 { x.into() }
        (Double, BasicType::Int) => D2I |x: f64| -> i32 { x as i32 }
        (Double, BasicType::Long) => D2L |x: f64| -> i64 { x as i64 }
        (Double, BasicType::Float) => D2F |x: f64| -> f32 { x as f32 }
    }
}

operators! {
    /// Static methods, by class in `java.lang`, name and descriptor.
    fn intrinsic((&str, &str, &str)) {
        ("Math", "min", "(II)I") => IMin commutes |x: i32, y: i32| -> i32 { x.min(y) }
        ("Math", "max", "(II)I") => IMax commutes |x: i32, y: i32| -> i32 { x.max(y) }
        ("Math", "abs", "(I)I") => IAbs |x: i32| -> i32 { x.wrapping_abs() }
        ("Math", "abs", "(J)J") => LAbs |x: i64| -> i64 { x.wrapping_abs() }
        ("Math", "abs", "(F)F") => FAbs |x: f32| -> f32 { x.abs() }
        ("Math", "abs", "(D)D") => DAbs |x: f64| -> f64 { x.abs() }
        ("Math" | "StrictMath", "sqrt", "(D)D") => DSqrt |x: f64| -> f64 { x.sqrt() }
        ("Math", "multiplyHigh", "(JJ)J") => LMulHigh commutes |x: i64, y: i64| -> i64 { ((i128::from(x) * i128::from(y)) >> 64) as i64 }
        ("Float", "floatToRawIntBits", "(F)I") => FToBits |x: f32| -> i32 { x.to_bits() as i32 }
        ("Float", "intBitsToFloat", "(I)F") => FFromBits |x: i32| -> f32 { f32::from_bits(x as u32) }
        ("Double", "doubleToRawLongBits", "(D)J") => DToBits |x: f64| -> i64 { x.to_bits() as i64 }
        ("Double", "longBitsToDouble", "(J)D") => DFromBits |x: i64| -> f64 { f64::from_bits(x as u64) }
        ("Integer", "bitCount", "(I)I") => IBitCount |x: i32| -> i32 { x.count_ones() as i32 }
        ("Integer", "numberOfLeadingZeros", "(I)I") => ILeadingZeros |x: i32| -> i32 { x.leading_zeros() as i32 }
        ("Integer", "numberOfTrailingZeros", "(I)I") => ITrailingZeros |x: i32| -> i32 { x.trailing_zeros() as i32 }
        ("Integer", "reverseBytes", "(I)I") => IReverseBytes |x: i32| -> i32 { x.swap_bytes() }
        ("Long", "bitCount", "(J)I") => LBitCount |x: i64| -> i32 { x.count_ones() as i32 }
        ("Long", "numberOfLeadingZeros", "(J)I") => LLeadingZeros |x: i64| -> i32 { x.leading_zeros() as i32 }
        ("Long", "numberOfTrailingZeros", "(J)I") => LTrailingZeros |x: i64| -> i32 { x.trailing_zeros() as i32 }
        ("Long", "reverseBytes", "(J)J") => LReverseBytes |x: i64| -> i64 { x.swap_bytes() }
    }
}
