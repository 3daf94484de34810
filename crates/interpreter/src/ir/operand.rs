//! What an instruction can read: a slot or a constant.

use std::hash::{Hash, Hasher};

use classfile::Kind;
use runtime::Root;

use crate::frame::Slot;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Operand {
    /// In a [`Graph`](super::Graph) this is the number of a value.
    Slot(Slot),
    /// The bits of a number, or of null. Those of 32 bits are sign-extended.
    Number(Kind, u64),
    /// An object that is known when the method is translated.
    Object(Rooted),
    /// Only in a [`State`](super::State): an object that the optimized code never made.
    Unallocated(u32),
}

impl Operand {
    pub const NULL: Operand = Operand::Number(Kind::Reference, 0);
    /// Stands where an instruction has no use for an operand.
    pub const UNUSED: Operand = Operand::Number(Kind::Int, 0);

    /// A number from the bits of a slot, whose upper half may be undefined.
    pub fn number(kind: Kind, bits: u64) -> Operand {
        match kind.slots() {
            1 => Operand::Number(kind, bits as i32 as u64),
            _ => Operand::Number(kind, bits),
        }
    }

    pub fn int(value: i32) -> Operand {
        Operand::Number(Kind::Int, value as u64)
    }

    pub fn long(value: i64) -> Operand {
        Operand::Number(Kind::Long, value as u64)
    }

    pub fn object(root: &'static Root) -> Operand {
        Operand::Object(Rooted(root))
    }

    pub fn slot(self) -> Option<Slot> {
        match self {
            Operand::Slot(slot) => Some(slot),
            _ => None,
        }
    }

    pub fn bits(self) -> Option<u64> {
        match self {
            Operand::Number(_, bits) => Some(bits),
            _ => None,
        }
    }

    /// The value of an `int` or `long` constant.
    pub fn integer(self) -> Option<i64> {
        match self {
            Operand::Number(Kind::Int | Kind::Long, bits) => Some(bits as i64),
            _ => None,
        }
    }

    /// Whether this is a number whose bits a `T`, sign-extended, can hold.
    pub fn fits<T: TryFrom<i64>>(self) -> bool {
        self.bits()
            .is_some_and(|bits| T::try_from(bits as i64).is_ok())
    }
}

impl From<Slot> for Operand {
    fn from(slot: Slot) -> Operand {
        Operand::Slot(slot)
    }
}

/// The collector moves objects, so code names the root that holds one, which is never null. Equal
/// roots hold the same object, but so may different ones.
#[derive(Clone, Copy, Debug)]
pub struct Rooted(pub &'static Root);

impl Rooted {
    pub fn address(self) -> usize {
        std::ptr::from_ref(self.0) as usize
    }
}

impl PartialEq for Rooted {
    fn eq(&self, other: &Rooted) -> bool {
        self.address() == other.address()
    }
}

impl Eq for Rooted {}

impl Hash for Rooted {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.address().hash(hasher);
    }
}
