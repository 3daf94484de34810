//! What each instruction demands of the frame, and leaves in it (JVMS 4.10.1.9).
//!
//! An instruction on primitives is checked from its [effect](Bytecode::effect) alone. Those that
//! handle references need more than a kind, and have a rule here or in `members`.

use super::{Verdict, Verifier, check_budget, reject, require};
use crate::analysis::{Type, TypeState};
use crate::{BasicType, Bytecode, Kind, Shuffle};

pub(super) const BAD_OPERAND: &str = "Bad type on operand stack";

impl Verifier<'_, '_> {
    /// Applies the instruction at `self.pc` to the frame before it.
    pub(super) fn execute(&mut self, frame: &mut TypeState, instruction: Bytecode) -> Verdict {
        use Bytecode::*;
        let pool = &self.class.pool;
        let pushed = match instruction {
            Null => Some(Type::NULL),
            Ldc(index) => pool
                .loadable_type(index)
                .and_then(|loaded| self.lattice.of_descriptor(loaded)),
            Load(kind, local) => Some(self.load(frame, kind, local)?),
            Store(kind, local) => {
                let value = self.pop_value(frame)?;
                if kind != Kind::Reference || value.subroutine().is_none() {
                    self.expect_kind(value, kind, BAD_OPERAND)?;
                }
                frame.store(local.into(), value);
                None
            }
            Increment(local, _) => self.load(frame, Kind::Int, local).map(|_| None)?,
            ArrayLoad(element) => Some(self.pop_element(frame, element)?),
            ArrayStore(element) => {
                self.pop(frame, element.kind().map_or(Type::TOP, Type::of))?;
                self.pop_element(frame, element).map(|_| None)?
            }
            Shuffle(shuffle) => self.shuffle(frame, shuffle).map(|()| None)?,
            IfNull(..) => {
                let value = self.pop_value(frame)?;
                self.expect_kind(value, Kind::Reference, BAD_OPERAND)
                    .map(|()| None)?
            }
            IfCompare(Kind::Reference, ..) => {
                self.pop_identity(frame)?;
                self.pop_identity(frame).map(|()| None)?
            }
            MonitorEnter | MonitorExit => self.pop_identity(frame).map(|()| None)?,
            Jsr(_) | Ret(_) if !self.inferring => {
                return reject("Subroutines are not allowed from class file version 51");
            }
            Jsr(entry) => Some(Type::return_address(entry)),
            Return(kind) => self.leave(frame, kind).map(|()| None)?,
            GetStatic(field) | PutStatic(field) | GetField(field) | PutField(field) => {
                self.access_field(frame, instruction, field)?
            }
            Invoke(kind, method) => self.invoke(frame, kind, method)?,
            New(_) => Some(Type::uninitialized(self.pc)),
            ArrayLength => {
                let array = self.pop_value(frame)?;
                if array != Type::NULL && !self.lattice.is_array(array) {
                    return self.mismatch(BAD_OPERAND, array, "an array type");
                }
                Some(Type::INT)
            }
            Throw => {
                let throwable = self.lattice.throwable();
                self.pop(frame, throwable).map(|_| None)?
            }
            _ => {
                let effect = instruction.effect(pool);
                for &kind in effect.pops.iter().rev() {
                    self.pop(frame, Type::of(kind))?;
                }
                self.class_pushed_by(instruction)
                    .or(effect.push.map(Type::of))
            }
        };
        if let Some(value) = pushed {
            frame.push(value);
        }
        check_budget(self.budget)?;
        require(
            frame.depth <= self.code.max_stack.into(),
            "Operand stack overflow",
        )
    }

    fn class_pushed_by(&mut self, instruction: Bytecode) -> Option<Type> {
        Some(match instruction {
            Bytecode::NewArray(element) => self.lattice.named(format!("[{}", element.descriptor())),
            Bytecode::NewReferenceArray(class) => {
                let component = self.lattice.class(class);
                self.lattice.array_of(component)
            }
            Bytecode::NewMultiArray(class, _) | Bytecode::CheckCast(class) => {
                self.lattice.class(class)
            }
            _ => return None,
        })
    }

    #[inline]
    pub(super) fn pop_value(&self, frame: &mut TypeState) -> Verdict<Type> {
        require(frame.depth > 0, "Operand stack underflow")?;
        match frame.pop_slot() {
            Type::HALF => Ok(frame.pop_slot()),
            value => Ok(value),
        }
    }

    /// Pops a value that may stand for `expected`, and returns its own type.
    #[inline]
    pub(super) fn pop(&mut self, frame: &mut TypeState, expected: Type) -> Verdict<Type> {
        let value = self.pop_value(frame)?;
        self.expect(value, expected, BAD_OPERAND).map(|()| value)
    }

    /// Pops a reference that is only compared or locked. With stack maps it may be uninitialised.
    fn pop_identity(&mut self, frame: &mut TypeState) -> Verdict {
        let value = self.pop_value(frame)?;
        if self.inferring {
            self.expect(value, Type::OBJECT, BAD_OPERAND)
        } else {
            self.expect_kind(value, Kind::Reference, BAD_OPERAND)
        }
    }

    #[inline]
    fn expect_kind(&self, value: Type, kind: Kind, summary: &str) -> Verdict {
        match kind {
            _ if value.kind() == Some(kind) => Ok(()),
            Kind::Reference => self.mismatch(summary, value, "reference type"),
            _ => self.mismatch(summary, value, &self.lattice.describe(Type::of(kind))),
        }
    }

    #[inline]
    fn load(&self, frame: &TypeState, kind: Kind, local: u16) -> Verdict<Type> {
        let value = frame.load(local.into());
        self.expect_kind(value, kind, "Bad local variable type")
            .map(|()| value)
    }

    /// Pops an index and an array of `element`s, and returns the type of one of them.
    fn pop_element(&mut self, frame: &mut TypeState, element: BasicType) -> Verdict<Type> {
        self.pop(frame, Type::INT)?;
        let array = self.pop_value(frame)?;
        let found = match element {
            BasicType::Reference if array == Type::NULL => Some(Type::NULL),
            BasicType::Reference => self.lattice.component(array),
            _ => {
                let actual = self
                    .lattice
                    .name(array)
                    .strip_prefix('[')
                    .map(BasicType::of);
                let is_boolean = (element, actual) == (BasicType::Byte, Some(BasicType::Boolean));
                if array == Type::NULL || actual == Some(element) || is_boolean {
                    element.kind().map(Type::of)
                } else {
                    None
                }
            }
        };
        found.map_or_else(
            || {
                self.mismatch(
                    BAD_OPERAND,
                    array,
                    &format!("an array of {}", element.name()),
                )
            },
            Ok,
        )
    }

    /// A shuffle may move any whole values, but must not part the halves of a long or double.
    fn shuffle(&self, frame: &mut TypeState, shuffle: Shuffle) -> Verdict {
        let (count, pushes) = shuffle.effect();
        require(frame.depth >= count, "Operand stack underflow")?;
        let slot = |position| frame.stack.get(frame.depth - count + position);
        if (0..count).any(|position| slot(position) == Type::TOP) {
            return self.mismatch(BAD_OPERAND, Type::TOP, "a value");
        }
        // Slots move in two runs at most, which start at the deepest and at the first one pushed.
        if slot(0) == Type::HALF
            || pushes
                .first()
                .is_some_and(|&first| slot(first) == Type::HALF)
        {
            return self.mismatch(BAD_OPERAND, Type::HALF, "a whole value");
        }
        frame.shuffle(shuffle);
        Ok(())
    }

    fn leave(&mut self, frame: &mut TypeState, kind: Option<Kind>) -> Verdict {
        match (kind, self.result) {
            (None, None) => require(
                !frame.this_uninitialized,
                "Constructor must call super() or this() before return",
            ),
            (None, Some(_)) => reject("Method expects a return value"),
            (Some(_), None) => reject("Method does not expect a return value"),
            (Some(kind), Some(result)) => {
                let value = self.pop_value(frame)?;
                self.expect_kind(value, kind, BAD_OPERAND)?;
                self.expect(value, result, "Bad return type")
            }
        }
    }
}
