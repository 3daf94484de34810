//! Frames (JVMS 2.6): the memory of one call of a method.
//!
//! Each call gets a *frame* on its thread's VM stack, and gives it up when it returns. A frame has
//! three parts, all made of 64-bit *slots*:
//!
//! ```text
//!  caller's operand stack |
//!              | arguments | other variables | return address | caller | translation | operand stack
//!              |<-- local variable table --->|<-------------- header --------------->|
//!                -n ...                    -1  0                1        2             3 ...
//! ```
//!
//! - The *local variable table* (JVMS 2.6.1) holds the arguments and the method's variables.
//! - The *operand stack* (JVMS 2.6.2) holds the values that bytecodes pass to each other.
//! - The header says where to go on after a return, and leads to the method's *runtime constant
//!   pool*, which [dynamic linking](crate::link) needs (JVMS 2.6.3).
//!
//! A caller leaves the arguments on top of its operand stack, and the callee's frame starts there,
//! so a call copies nothing. A `long` or `double` takes two slots, and lies in the first.
//!
//! Slots carry no types, and there is no stack pointer. The verifier has proved that the operand
//! stack has the same depth whenever a given bytecode runs. So each of its entries has a fixed
//! slot, which [`OperandStack`] works out once, before the method first runs.

use classfile::{Access, Kind};
use runtime::Method;

/// A slot of the current frame, counted from its header.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Slot(pub i32);

/// The instruction that made the call. A return goes on at the one after it.
pub const RETURN_ADDRESS: Slot = Slot(0);
/// The address of the caller's frame.
pub const CALLER: Slot = Slot(1);
/// The code that the frame runs, which leads to the method and its runtime constant pool.
pub const TRANSLATION: Slot = Slot(2);
pub const HEADER_SLOTS: usize = 3;
/// Where a synchronized method keeps the object that it has locked, below its operand stack.
pub const MONITOR: Slot = Slot(HEADER_SLOTS as i32);

impl Slot {
    pub fn plus(self, slots: usize) -> Slot {
        Slot(self.0 + slots as i32)
    }

    /// Whether an instruction can name the slot in 16 bits, as it can in all but freak methods.
    pub fn is_near(self) -> bool {
        i16::try_from(self.0).is_ok()
    }
}

/// Where the parts of one method's frames lie.
#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub struct Layout {
    /// The size of the local variable table.
    pub locals: usize,
    pub is_synchronized: bool,
}

impl Layout {
    /// `code` is `None` for a native or abstract method, whose only variables are its arguments.
    pub fn of(method: &Method, code: Option<&classfile::Code>) -> Layout {
        Layout {
            locals: code.map_or_else(|| method.argument_slots(), |code| code.max_locals.into()),
            is_synchronized: method.is(Access::SYNCHRONIZED),
        }
    }

    /// The slot of a local variable.
    pub fn local(self, index: usize) -> Slot {
        Slot(index as i32 - self.locals as i32)
    }

    /// The slot of an entry of the operand stack, counted from the bottom.
    pub fn stack(self, position: usize) -> Slot {
        MONITOR.plus(usize::from(self.is_synchronized) + position)
    }

    /// The reverse of [`Layout::stack`].
    pub fn position_of(self, slot: Slot) -> Option<usize> {
        usize::try_from(slot.0 - self.stack(0).0).ok()
    }

    /// Numbers all the slots from 0. The reverse is [`Layout::local`].
    pub fn index_of(self, slot: Slot) -> usize {
        (slot.0 + self.locals as i32) as usize
    }
}

/// The operand stack as it is before some bytecode. It holds no values: pushing and popping only
/// tell which slot a value will be in when the bytecode runs.
#[derive(Clone, Copy)]
pub struct OperandStack {
    layout: Layout,
    /// In slots.
    pub depth: usize,
}

impl OperandStack {
    pub fn empty(layout: Layout) -> OperandStack {
        OperandStack { layout, depth: 0 }
    }

    pub fn push(&mut self, kind: Kind) -> Slot {
        let slot = self.layout.stack(self.depth);
        self.depth += kind.slots();
        slot
    }

    pub fn pop(&mut self, kind: Kind) -> Slot {
        self.pop_slots(kind.slots())
    }

    /// Returns the deepest of the slots.
    pub fn pop_slots(&mut self, slots: usize) -> Slot {
        self.depth -= slots;
        self.layout.stack(self.depth)
    }
}
