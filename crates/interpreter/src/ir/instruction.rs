//! The instructions.
//!
//! In a method's first translation an instruction makes all the checks of its bytecode, and throws
//! if one fails. The optimizer moves those checks into [guards](Instruction::Guard), so that it can
//! reason about them one by one.

use classfile::{BasicType, Bytecode};
use runtime::{Class, Field, Leaf};
use smallvec::SmallVec;

use super::{Callee, Cases, Element, Hook, Operand, Operator, RawAccess, Reason, Region, Test};
use crate::frame::Slot;

/// The target of a jump. In a first translation its number is a bytecode offset.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Label(pub u32);

impl Label {
    /// Only as one of a branch's targets, in an optimized listing: the statement after the branch, which
    /// nothing else leads to.
    pub const NEXT: Label = Label(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub enum Instruction {
    // Places
    /// The start of the method.
    Enter,
    Label(Label),
    /// The start of a bytecode, for the tools that watch them. It does nothing.
    Mark,
    /// Every loop passes one of these. If it `polls`, the thread stops here when asked to.
    LoopHead {
        polls: bool,
    },
    /// Only in a graph: the last statement before a loop. Its state serves the guards put there.
    BeforeLoop,

    // Values
    Move {
        result: Slot,
        from: Operand,
    },
    /// Arithmetic, conversions and three-way comparisons.
    Compute {
        operator: Operator,
        result: Slot,
        left: Operand,
        right: Operand,
    },
    /// `result = test ? then : otherwise`.
    Select {
        result: Slot,
        test: Box<Test>,
        then: Operand,
        otherwise: Operand,
    },

    // Fields and elements. A static field is a field of its class's mirror.
    GetField {
        result: Slot,
        object: Operand,
        field: &'static Field,
    },
    PutField {
        object: Operand,
        field: &'static Field,
        value: Operand,
    },
    ArrayLength {
        result: Slot,
        array: Operand,
    },
    ArrayLoad {
        result: Slot,
        element: Element,
        array: Operand,
        index: Operand,
    },
    ArrayStore {
        element: Element,
        array: Operand,
        index: Operand,
        value: Operand,
    },
    /// An access that `Unsafe` makes, at a byte offset from an object or from null.
    Raw {
        result: Option<Slot>,
        access: RawAccess,
        region: Region,
        basic_type: BasicType,
        /// The object, the offset, the value to store and the value to expect.
        operands: Box<[Operand; 4]>,
    },

    // Objects
    New {
        result: Slot,
        class: &'static Class,
    },
    /// `class` is that of the array.
    NewArray {
        result: Slot,
        class: &'static Class,
        length: Operand,
    },
    /// The lengths lie in the slots from `arguments` on.
    NewMultiArray {
        result: Slot,
        class: &'static Class,
        arguments: Slot,
        dimensions: u8,
    },
    CheckCast {
        object: Operand,
        class: &'static Class,
    },
    InstanceOf {
        result: Slot,
        object: Operand,
        class: &'static Class,
    },
    /// `Object.getClass`.
    GetClass {
        result: Slot,
        object: Operand,
    },
    /// `Thread.currentThread`, or the platform thread that carries it.
    CurrentThread {
        result: Slot,
        is_carrier: bool,
    },
    /// Ends `Object`'s constructor: from here on, the object may be finalized (JLS 12.6.1).
    Constructed {
        object: Operand,
    },

    // Monitors. `frame` is where the header of the locking method's frame lies, or would lie if the
    // method had not been inlined. That tells the frame's locks from all others.
    MonitorEnter {
        object: Operand,
        frame: Slot,
    },
    MonitorExit {
        object: Operand,
        frame: Slot,
    },
    /// Comes before each return of a method that has a `monitorenter` (JVMS 2.11.10).
    CheckUnlocked {
        frame: Slot,
    },

    /// A bytecode that names an entry of the constant pool. When it first runs, it is
    /// [linked](crate::link), and becomes one of the other instructions. Where that takes a run of
    /// slots, `first` is the start of the run.
    Unresolved {
        bytecode: Bytecode<'static>,
        result: Option<Slot>,
        first: Option<Slot>,
        second: Option<Slot>,
    },

    // Calls
    /// Only in a graph: puts `value` into the slot at `position` among the next call's arguments.
    Argument {
        position: u16,
        value: Operand,
    },
    /// The arguments fill `slots` slots from `arguments` on.
    Call {
        result: Option<Slot>,
        callee: Callee,
        arguments: Slot,
        slots: u16,
    },
    /// The body of a native method.
    CallNative {
        result: Slot,
    },
    /// Starts a method that has an intrinsic, and returns from it unless the intrinsic declines.
    TryLeaf(Leaf),
    /// The body of a method that cannot run: an abstract one, or one beyond the VM's limits.
    CannotRun,

    Hook(Hook),

    // Ways out of optimized code
    /// Deoptimizes unless the test's answer is the `expected` one.
    Guard {
        test: Test,
        expected: bool,
        reason: Reason,
    },
    Deoptimize(Reason),

    // Control
    Goto(Label),
    Branch {
        test: Test,
        target: Label,
        otherwise: Label,
    },
    Switch {
        key: Operand,
        cases: Box<Cases>,
    },
    /// Returns from a subroutine, to the bytecode offset in `address`.
    Ret {
        address: Operand,
    },
    Return(Option<Operand>),
    Throw(Operand),
}

/// Whether each access of the field must be made, and made in its place. Beside volatile fields, that
/// goes for one that the collector clears, and for the one that says whether native memory is still there.
pub fn is_ordered(field: &Field) -> bool {
    field.access.contains(classfile::Access::VOLATILE)
        || field.name == "referent" && field.class().name == "java/lang/ref/Reference"
        || field.name == "state" && field.class().package() == "jdk/internal/foreign"
}

/// The one list of the instructions that have a result.
macro_rules! result_of {
    ($instruction:ident, $borrow:ident) => {{
        use Instruction::*;
        match $instruction {
            Move { result, .. }
            | Compute { result, .. }
            | Select { result, .. }
            | GetField { result, .. }
            | ArrayLength { result, .. }
            | ArrayLoad { result, .. }
            | New { result, .. }
            | NewArray { result, .. }
            | NewMultiArray { result, .. }
            | InstanceOf { result, .. }
            | GetClass { result, .. }
            | CurrentThread { result, .. }
            | CallNative { result } => Some(result),
            Raw { result, .. } | Unresolved { result, .. } | Call { result, .. } => {
                result.$borrow()
            }
            _ => None,
        }
    }};
}

/// The one list of where instructions keep their operands, for reading and for writing them.
macro_rules! visit_operands {
    ($instruction:ident, $visit:ident, $iter:ident, $in_test:ident) => {{
        use Instruction::*;
        match $instruction {
            Move { from: only, .. }
            | GetField { object: only, .. }
            | ArrayLength { array: only, .. }
            | NewArray { length: only, .. }
            | CheckCast { object: only, .. }
            | InstanceOf { object: only, .. }
            | GetClass { object: only, .. }
            | Constructed { object: only }
            | MonitorEnter { object: only, .. }
            | MonitorExit { object: only, .. }
            | Argument { value: only, .. }
            | Switch { key: only, .. }
            | Ret { address: only }
            | Return(Some(only))
            | Throw(only) => $visit(only),
            Compute { left, right, .. } => [left, right].into_iter().for_each($visit),
            PutField { object, value, .. } => [object, value].into_iter().for_each($visit),
            ArrayLoad { array, index, .. } => [array, index].into_iter().for_each($visit),
            ArrayStore {
                array,
                index,
                value,
                ..
            } => [array, index, value].into_iter().for_each($visit),
            Raw { operands, .. } => operands.$iter().for_each($visit),
            Select {
                test,
                then,
                otherwise,
                ..
            } => {
                test.$in_test(&mut $visit);
                [then, otherwise].into_iter().for_each($visit);
            }
            Guard { test, .. } | Branch { test, .. } => test.$in_test(&mut $visit),
            _ => {}
        }
    }};
}

impl Instruction {
    #[inline]
    pub fn result_mut(&mut self) -> Option<&mut Slot> {
        result_of!(self, as_mut)
    }

    #[inline]
    pub fn result(&self) -> Option<Slot> {
        result_of!(self, as_ref).copied()
    }

    /// Visits the operands, other than those of an unresolved instruction and runs of slots.
    #[inline]
    pub fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Operand)) {
        visit_operands!(self, visit, iter_mut, for_each_operand);
    }

    /// Visits the slots among those operands.
    #[inline]
    pub fn for_each_use(&self, mut visit_slot: impl FnMut(Slot)) {
        let mut visit = |operand: &Operand| operand.slot().into_iter().for_each(&mut visit_slot);
        visit_operands!(self, visit, iter, for_each_use);
    }

    /// Visits the labels that it can jump to, with repeats.
    pub fn for_each_target_mut(&mut self, mut visit: impl FnMut(&mut Label)) {
        match self {
            Instruction::Goto(target) => visit(target),
            Instruction::Branch {
                target, otherwise, ..
            } => [target, otherwise].into_iter().for_each(visit),
            Instruction::Switch { cases, .. } => {
                visit(&mut cases.default);
                cases.keyed.iter_mut().for_each(|case| visit(&mut case.1));
            }
            _ => {}
        }
    }

    /// Those labels, without repeats.
    pub fn targets(&self) -> SmallVec<[Label; 2]> {
        match *self {
            Instruction::Goto(target) => SmallVec::from_buf_and_len([target; 2], 1),
            Instruction::Branch {
                target, otherwise, ..
            } => SmallVec::from_buf_and_len(
                [target, otherwise],
                1 + usize::from(target != otherwise),
            ),
            Instruction::Switch { ref cases, .. } => {
                let mut targets: SmallVec<_> = cases.keyed.iter().map(|case| case.1).collect();
                targets.push(cases.default);
                targets.sort_unstable();
                targets.dedup();
                targets
            }
            _ => SmallVec::new(),
        }
    }

    /// Whether it ends a block: the next statement never runs straight after it.
    pub fn is_terminator(&self) -> bool {
        use Instruction::*;
        matches!(
            self,
            Goto(_)
                | Branch { .. }
                | Switch { .. }
                | Ret { .. }
                | Return(_)
                | Throw(_)
                | Deoptimize(_)
                | CannotRun
        )
    }

    /// Whether the thread may stop here for a collection, and then go on to the next statement.
    pub fn is_safepoint(&self) -> bool {
        use Instruction::*;
        matches!(
            self,
            Enter
                | LoopHead { .. }
                | New { .. }
                | NewArray { .. }
                | NewMultiArray { .. }
                | Constructed { .. }
                | MonitorEnter { .. }
                | MonitorExit { .. }
                | Unresolved { .. }
                | Call { .. }
                | CallNative { .. }
                | Hook(_)
        )
    }

    /// Whether it surely pushes a frame.
    pub fn calls_java(&self) -> bool {
        matches!(self, Instruction::Call { callee, .. } if !matches!(callee, Callee::Leaf(..)))
    }

    /// Whether, once its checks have been made, giving its result is all that it does.
    pub fn is_pure(&self) -> bool {
        use Instruction::*;
        match self {
            GetField { field, .. } => !is_ordered(field),
            Raw { access, .. } => *access == RawAccess::Load { is_ordered: false },
            Move { .. }
            | Compute { .. }
            | Select { .. }
            | ArrayLength { .. }
            | ArrayLoad { .. }
            | InstanceOf { .. }
            | GetClass { .. }
            | CurrentThread { .. } => true,
            _ => false,
        }
    }
}
