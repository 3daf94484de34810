//! Verification by type inference (JVMS 4.10.2), for classes without stack maps.

use super::{Verdict, Verifier, VerifyError, reject};
use crate::Bytecode;
use crate::analysis::{Semantics, Solution, Type, TypeState};

impl Verifier<'_, '_> {
    pub(super) fn infer_types(&mut self, entry: TypeState) -> Verdict {
        let (code, budget) = (self.code, self.budget);
        Solution::find(&code, entry, self, budget).map(drop)
    }
}

impl Semantics for Verifier<'_, '_> {
    type Error = Box<VerifyError>;

    fn step(&mut self, frame: &mut TypeState, pc: u32, instruction: Bytecode) -> Verdict {
        self.pc = pc;
        if let Bytecode::Jsr(_) | Bytecode::Ret(_) = instruction {
            // Otherwise a subroutine could initialise an object unknown to its caller.
            frame.rewrite(self.budget, |slot| {
                if slot.allocated_at().is_some() {
                    Type::TOP
                } else {
                    slot
                }
            });
        }
        self.execute(frame, instruction)
    }

    fn join(&mut self, a: Type, b: Type, on_stack: bool) -> Verdict<Type> {
        match self.lattice.join(a, b)? {
            Type::TOP if on_stack => {
                let [a, b] = [a, b].map(|of| self.lattice.describe(of));
                reject(format!(
                    "Mismatched stack types\nType {b} meets {a}, which came by another path"
                ))
            }
            joined => Ok(joined),
        }
    }

    fn caught(&mut self, catch_type: u16) -> Verdict<Type> {
        Ok(self.lattice.caught(catch_type))
    }

    fn fault(&mut self, problem: &str) -> Self::Error {
        Box::new(VerifyError::Rejected(problem.to_owned()))
    }
}
