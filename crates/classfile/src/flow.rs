//! What kind of value each slot of a frame holds, for the collector's frame maps and for the trace.
//!
//! The input is verified or trusted code. Stack maps are not used: old classes have none. The
//! verifier has tried the analysis on every long method, so here it runs without a budget.

use crate::analysis::{Budget, Semantics, Solution, State, Type, TypeState};
use crate::{Bytecode, Code, ConstantPool, Kind, decode, descriptor};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SlotKind {
    /// Unset, different on different paths, or the second half of a long or double.
    Unusable,
    Value(Kind),
    ReturnAddress,
}

/// One entry per JVM slot, before an instruction runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FrameKinds {
    pub locals: Vec<SlotKind>,
    pub stack: Vec<SlotKind>,
}

impl FrameKinds {
    fn of(frame: &TypeState, code: &Code) -> Self {
        let kind = |slot: Type| match slot.kind() {
            Some(kind) => SlotKind::Value(kind),
            None if slot.subroutine().is_some() => SlotKind::ReturnAddress,
            None => SlotKind::Unusable,
        };
        let mut locals = vec![SlotKind::Unusable; code.max_locals.into()];
        frame
            .locals
            .for_each(|index, _| locals[index] = kind(frame.load(index)));
        Self {
            locals,
            stack: (0..frame.depth)
                .map(|index| kind(frame.stack.get(index)))
                .collect(),
        }
    }
}

/// The frames of one method. Only those at the starts of blocks are kept.
pub struct Flow(Solution);

impl Flow {
    /// # Panics
    /// If the verifier would reject the code's control flow.
    pub fn analyze(pool: &ConstantPool, code: &Code, descriptor: &str, is_static: bool) -> Flow {
        Self::within(&Budget::unlimited(), pool, code, descriptor, is_static)
            .expect("the code has been verified")
    }

    pub(crate) fn within(
        budget: &Budget,
        pool: &ConstantPool,
        code: &Code,
        descriptor: &str,
        is_static: bool,
    ) -> Result<Flow, String> {
        let mut entry = TypeState::default();
        let arguments = descriptor::argument_kinds(descriptor, is_static);
        arguments.fold(0, |index, kind| entry.store(index, Type::of(kind)));
        Solution::find(code, entry, &mut Kinds { pool, budget }, budget).map(Flow)
    }

    /// The frame before the instruction at `pc`, or `None` if nothing leads there.
    ///
    /// Inside a subroutine this holds for all callers at once. A local on which they disagree is
    /// `Unusable` although it is used again after the `ret`, so a collector needs [`Self::at_running`].
    pub fn at(&self, pool: &ConstantPool, code: &Code, pc: u32) -> Option<FrameKinds> {
        Some(FrameKinds::of(&self.state_at(pool, code, pc)?.frame, code))
    }

    /// Whether the method calls subroutines. If not, [`Self::at_running`] equals [`Self::at`].
    pub fn has_subroutines(&self) -> bool {
        !self.0.callers.is_empty()
    }

    /// Like [`Self::at`], for one real frame, whose return addresses tell who called its subroutines.
    ///
    /// `return_pc` reads the bytecode offset that a `ReturnAddress` slot returns to. Slots are
    /// numbered through the locals and then on through the stack.
    pub fn at_running(
        &self,
        pool: &ConstantPool,
        code: &Code,
        pc: u32,
        mut return_pc: impl FnMut(usize) -> u32,
    ) -> Option<FrameKinds> {
        let mut state = self.state_at(pool, code, pc)?;
        while let Some(entry) = state.subroutines.pop() {
            let mut holder = None;
            for (slots, base) in [
                (&state.frame.locals, 0),
                (&state.frame.stack, usize::from(code.max_locals)),
            ] {
                slots.for_each(|index, slot| {
                    if slot.subroutine() == Some(entry) {
                        holder = Some(base + index);
                    }
                });
            }
            // A subroutine that has lost its return address cannot return, so its caller's locals are dead.
            if let Some(slot) = holder {
                let caller = self.0.callers.get(&return_pc(slot))?;
                state = state.returned_to(caller, state.subroutines.len(), &Budget::unlimited());
            }
        }
        Some(FrameKinds::of(&state.frame, code))
    }

    fn state_at(&self, pool: &ConstantPool, code: &Code, pc: u32) -> Option<State> {
        let (mut at, state) = self.0.block_of(pc)?;
        let (mut state, budget) = (state.clone(), &Budget::unlimited());
        while at < pc {
            let (instruction, next) = decode(code.bytecode, at)
                .ok()
                .filter(|(found, _)| found.falls_through())?;
            state
                .step(&mut Kinds { pool, budget }, budget, at, instruction)
                .ok()?;
            at = next;
        }
        (at == pc).then_some(state)
    }
}

/// The semantics in which all references are alike.
struct Kinds<'a> {
    pool: &'a ConstantPool<'a>,
    budget: &'a Budget,
}

impl Semantics for Kinds<'_> {
    type Error = String;

    fn step(&mut self, frame: &mut TypeState, _: u32, instruction: Bytecode) -> Result<(), String> {
        match instruction {
            Bytecode::Shuffle(shuffle) => frame.shuffle(shuffle),
            Bytecode::Jsr(entry) => frame.push(Type::return_address(entry)),
            Bytecode::Store(Kind::Reference, local) => {
                let value = frame.pop_slot();
                frame.store(local.into(), value);
            }
            _ => {
                let effect =
                    instruction.effect_with(|index| self.budget.read(self.pool.type_of(index)));
                frame.discard(effect.popped_slots());
                if let Bytecode::Store(kind, local) = instruction {
                    frame.store(local.into(), Type::of(kind));
                } else if let Some(kind) = effect.push {
                    frame.push(Type::of(kind));
                }
            }
        }
        Ok(())
    }

    fn join(&mut self, _: Type, _: Type, _: bool) -> Result<Type, String> {
        Ok(Type::TOP)
    }

    fn caught(&mut self, _: u16) -> Result<Type, String> {
        Ok(Type::OBJECT)
    }

    fn fault(&mut self, problem: &str) -> String {
        problem.to_owned()
    }
}
