//! The parts that some [instructions](super::Instruction) have beside their operands.

use classfile::BasicType;
use runtime::{Class, Leaf, Linkage, Method};

use super::Label;
use crate::frame::Slot;

/// What an array access takes the elements for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Element {
    Of(BasicType),
    /// `bastore` serves both `byte[]` and `boolean[]`, and keeps only one bit for the latter.
    ByteOrBoolean,
    /// A `char` in a string's array of bytes.
    Utf16,
}

impl Element {
    pub fn basic_type(self) -> BasicType {
        match self {
            Element::Of(basic_type) => basic_type,
            Element::ByteOrBoolean => BasicType::Byte,
            Element::Utf16 => BasicType::Char,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum RawAccess {
    /// An ordered load is one that later accesses may not move before.
    Load {
        is_ordered: bool,
    },
    Store {
        is_volatile: bool,
    },
    /// This and the next two are atomic, and give the value that was there.
    CompareAndExchange,
    GetAndAdd,
    GetAndSet,
}

impl RawAccess {
    /// How many operands it has after the object and the offset.
    pub fn values(self) -> usize {
        match self {
            RawAccess::Load { .. } => 0,
            RawAccess::Store { .. } | RawAccess::GetAndAdd | RawAccess::GetAndSet => 1,
            RawAccess::CompareAndExchange => 2,
        }
    }
}

/// What is known of where a raw access goes.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Region {
    /// Into an array of this primitive type.
    Elements(BasicType),
    /// Into some object.
    Heap,
    /// The object is null, so the offset is an address.
    OffHeap,
    Unknown,
}

impl Region {
    /// Memory outside the heap may be a mapped file that has shrunk. Such an access deoptimizes.
    pub fn may_fault(self) -> bool {
        matches!(self, Region::OffHeap | Region::Unknown)
    }
}

/// How a call finds its method. [`link::invoke`](crate::link::invoke) says which bytecode gets which.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Direct(&'static Method),
    /// Tries the method's intrinsic, and calls the method only if that declines.
    Leaf(&'static Method, Leaf),
    /// The receiver's class selects the method (JVMS 5.4.6).
    Virtual {
        referenced: &'static Class,
        resolved: &'static Method,
    },
    /// An `invokedynamic`, or with a receiver a call of a method handle.
    Linked {
        linkage: Linkage,
        has_receiver: bool,
    },
    Member(MemberCall),
}

/// The calls from which the JDK builds method handles. Each finds its method in a `MemberName`.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum MemberCall {
    InvokeBasic,
    LinkToStatic,
    LinkToSpecial,
    /// Also `linkToInterface`.
    LinkToVirtual,
}

/// The instructions that exist only while a tool watches. See [`hooks`](crate::hooks).
#[derive(Clone, Copy, Debug)]
pub enum Hook {
    /// Shows the next bytecode to the observers that have a bit here.
    Observe {
        observers: u16,
    },
    /// Shows the slots from `operands` on to the probe at this address.
    Probe {
        probe: usize,
        operands: Slot,
    },
    /// Passes a bytecode's result through the watcher.
    ProbeResult {
        result: Slot,
    },
    NoteFrame,
}

/// Why optimized code gives up.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reason {
    /// The bytecode is about to throw.
    Throws,
    /// The profile said that this never happens. The baseline code will correct the profile.
    Unseen,
    /// Code that was made for one running loop has reached its end.
    LeftLoop,
    Guessed(Guess),
}

/// What the optimizer takes for granted without a profile, until it turns out to be wrong there.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Guess {
    /// A check inside a loop may as well be made before it.
    Hoisting,
    /// A loop's index stays within its arrays, all the way to the loop's limit.
    Bounds,
    /// A counted loop ends soon enough to need no poll.
    ShortLoop,
    /// The array of a `bastore` holds bytes, or the object of an `Unsafe` access is not null.
    Operand,
}

#[derive(Clone, Debug)]
pub struct Cases {
    /// In ascending order of key.
    pub keyed: Vec<(i32, Label)>,
    pub default: Label,
}

impl Cases {
    pub fn target_of(&self, key: i32) -> Label {
        match self.keyed.binary_search_by_key(&key, |case| case.0) {
            Ok(index) => self.keyed[index].1,
            Err(_) => self.default,
        }
    }
}
