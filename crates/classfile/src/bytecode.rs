//! The instruction set (JVMS 6.5), with the opcodes that differ only in type or width folded together.

use crate::reader::i32_at;
use crate::{BasicType, Kind};

/// One instruction. Branch targets are absolute; other `u16`s are local slots or constant indices.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Bytecode<'a> {
    Nop,
    Null,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// `ldc`, `ldc_w` and `ldc2_w`.
    Ldc(u16),
    Load(Kind, u16),
    Store(Kind, u16),
    Increment(u16, i16),
    /// `Byte` stands for arrays of booleans too.
    ArrayLoad(BasicType),
    ArrayStore(BasicType),
    Shuffle(Shuffle),
    Binary(Kind, BinaryOp),
    Negate(Kind),
    Convert(Kind, BasicType),
    /// `lcmp`, `fcmpl` and their kin, with the result for NaN.
    Compare(Kind, i8),
    /// Compares an int with zero.
    If(Condition, u32),
    IfCompare(Kind, Condition, u32),
    /// `Eq` is `ifnull`, and `Ne` is `ifnonnull`.
    IfNull(Condition, u32),
    Goto(u32),
    Jsr(u32),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    New(u16),
    NewArray(BasicType),
    NewReferenceArray(u16),
    NewMultiArray(u16, u8),
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

impl Bytecode<'_> {
    /// Visits the branch targets, with repeats. Those of `ret` are not known from the instruction.
    #[inline]
    pub fn for_each_target(&self, mut f: impl FnMut(u32)) {
        match *self {
            Self::If(_, target)
            | Self::IfCompare(_, _, target)
            | Self::IfNull(_, target)
            | Self::Goto(target)
            | Self::Jsr(target) => f(target),
            Self::Switch(switch) => {
                f(switch.default());
                switch.cases().for_each(|(_, target)| f(target));
            }
            _ => {}
        }
    }

    /// Like [`Self::for_each_target`], up to the first error.
    #[inline]
    pub(crate) fn try_for_each_target<E>(
        &self,
        mut f: impl FnMut(u32) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut result = Ok(());
        self.for_each_target(|target| {
            if result.is_ok() {
                result = f(target);
            }
        });
        result
    }

    /// The index of the constant that the instruction names.
    #[inline]
    pub fn constant(&self) -> Option<u16> {
        use Bytecode::*;
        match *self {
            GetStatic(field) | PutStatic(field) | GetField(field) | PutField(field) => Some(field),
            New(class) | NewReferenceArray(class) | NewMultiArray(class, _) => Some(class),
            Ldc(index) | Invoke(_, index) | CheckCast(index) | InstanceOf(index) => Some(index),
            _ => None,
        }
    }

    /// The local slots that are read or written.
    #[inline]
    pub fn locals(&self) -> std::ops::Range<usize> {
        match *self {
            Self::Load(kind, local) | Self::Store(kind, local) => {
                local.into()..usize::from(local) + kind.slots()
            }
            Self::Increment(local, _) | Self::Ret(local) => local.into()..usize::from(local) + 1,
            _ => 0..0,
        }
    }

    /// Whether the next instruction can run straight after this one. After a `jsr` only a `ret` leads there.
    #[inline]
    pub fn falls_through(&self) -> bool {
        !matches!(
            self,
            Self::Goto(_)
                | Self::Jsr(_)
                | Self::Ret(_)
                | Self::Switch(_)
                | Self::Return(_)
                | Self::Throw
        )
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

/// In opcode order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Condition {
    pub const ALL: [Condition; 6] = [Self::Eq, Self::Ne, Self::Lt, Self::Ge, Self::Gt, Self::Le];

    /// Whether it holds of two values that are in this order.
    #[inline]
    pub const fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Ge => order.is_ge(),
            Self::Gt => order.is_gt(),
            Self::Le => order.is_le(),
        }
    }

    /// Holds exactly when `self` does not.
    #[inline]
    pub const fn negated(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// The same test with its operands exchanged.
    #[inline]
    pub const fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Ge => Self::Le,
            Self::Gt => Self::Lt,
            Self::Le => Self::Ge,
        }
    }
}

/// In opcode order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
}

impl InvokeKind {
    #[inline]
    pub const fn has_receiver(self) -> bool {
        !matches!(self, Self::Static | Self::Dynamic)
    }
}

/// The instructions that move stack slots whatever they hold, in opcode order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shuffle {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl Shuffle {
    /// How many slots are popped, then which of them (0 is the deepest) are pushed, in order.
    #[inline]
    pub const fn effect(self) -> (usize, &'static [usize]) {
        match self {
            Self::Pop => (1, &[]),
            Self::Pop2 => (2, &[]),
            Self::Dup => (1, &[0, 0]),
            Self::DupX1 => (2, &[1, 0, 1]),
            Self::DupX2 => (3, &[2, 0, 1, 2]),
            Self::Dup2 => (2, &[0, 1, 0, 1]),
            Self::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            Self::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            Self::Swap => (2, &[1, 0]),
        }
    }
}

/// A `tableswitch` or a `lookupswitch`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Switch<'a> {
    pub(crate) pc: u32,
    pub(crate) is_table: bool,
    /// From the default offset to the end of the instruction.
    pub(crate) operands: &'a [u8],
}

impl<'a> Switch<'a> {
    #[inline]
    fn target_at(&self, offset: usize) -> u32 {
        self.pc.wrapping_add_signed(i32_at(self.operands, offset))
    }

    #[inline]
    pub fn default(&self) -> u32 {
        self.target_at(0)
    }

    /// Each key with its target. In verified code the keys ascend.
    #[inline]
    pub fn cases(&self) -> impl ExactSizeIterator<Item = (i32, u32)> + use<'a> {
        let switch = *self;
        let length = self.operands.len();
        let count = if self.is_table {
            (length - 12) / 4
        } else {
            (length - 8) / 8
        };
        (0..count).map(move |case| {
            if switch.is_table {
                (
                    i32_at(switch.operands, 4) + case as i32,
                    switch.target_at(12 + 4 * case),
                )
            } else {
                (
                    i32_at(switch.operands, 8 + 8 * case),
                    switch.target_at(12 + 8 * case),
                )
            }
        })
    }
}
