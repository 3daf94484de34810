//! The bytecode verifier (JVMS 4.9 and 4.10). The interpreter trusts whatever it accepts.
//!
//! | file | job |
//! |---|---|
//! | `constraints` | each instruction on its own: operands, targets, constants |
//! | `lattice` | class and array types, and which may stand for which |
//! | `rules`, `members` | what each instruction demands of the frame, and leaves in it |
//! | `stack_map`, `checking` | version 50 on: one pass, against the frames that the class declares |
//! | `inferring` | older versions: the same rules, iterated until the frames settle |

mod checking;
mod constraints;
mod inferring;
mod lattice;
mod members;
mod rules;
mod stack_map;

use crate::analysis::{Budget, TOO_COMPLEX, Type, TypeState};
use crate::flow::Flow;
use crate::{ClassFile, Code, Member, mnemonic};
use lattice::Lattice;

/// What each byte of a method adds to the class's budget.
const STEPS_PER_BYTE: usize = 400;
/// Up to this size, no method can make the [`Flow`] analysis slow.
const SHORT_METHOD: usize = 2048;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum VerifyError {
    /// A `VerifyError`.
    #[error("{0}")]
    Rejected(String),
    /// A `ClassFormatError`.
    #[error("{0}")]
    Malformed(String),
    /// The hierarchy failed, and its exception is pending.
    #[error("a class needed for verification could not be loaded")]
    Loading,
}

#[derive(Debug, Clone, Copy)]
pub struct LoadFailed;

/// The classes that the verified one can see. Its own name must stand for itself, even if it is hidden.
pub trait Hierarchy {
    fn is_interface(&mut self, class: &str) -> Result<bool, LoadFailed>;

    /// Whether `ancestor` is a superclass of `class`.
    ///
    /// Compare the classes, not their names: a superclass of the same name from another loader has
    /// another layout.
    fn is_subclass(&mut self, class: &str, ancestor: &str) -> Result<bool, LoadFailed>;

    /// The name of the direct superclass. Only classes without stack maps need it.
    fn super_name(&mut self, class: &str) -> Result<Option<String>, LoadFailed>;

    /// Whether the member, as resolved from `class`, a superclass of the current one, is protected
    /// and declared in another runtime package.
    fn is_protected_elsewhere(
        &mut self,
        class: &str,
        name: &str,
        descriptor: &str,
    ) -> Result<bool, LoadFailed>;

    fn is_superclass_of_current(&mut self, class: &str) -> bool;
}

/// Verifies every method of a class that has passed [`ClassFile::check_format`].
pub fn verify(class: &ClassFile, hierarchy: &mut dyn Hierarchy) -> Result<(), VerifyError> {
    let budget = Budget::full();
    let mut lattice = Lattice::new(class, hierarchy, &budget);
    if class.major >= 50 {
        match verify_methods(class, &mut lattice, false) {
            // Version 50 may have wrong stack maps, or subroutines.
            Err(VerifyError::Rejected(_)) if class.major == 50 => budget.refill(usize::MAX),
            verdict => return verdict,
        }
    }
    verify_methods(class, &mut lattice, true)
}

fn verify_methods<'a>(
    class: &'a ClassFile,
    lattice: &mut Lattice<'a>,
    inferring: bool,
) -> Result<(), VerifyError> {
    let budget = lattice.budget;
    for method in class.methods() {
        let Some(code) = method.code(&class.pool) else {
            continue;
        };
        budget.refill(STEPS_PER_BYTE * code.size());
        let mut verifier = Verifier {
            class,
            lattice,
            budget,
            method,
            code,
            inferring,
            pc: 0,
            result: None,
        };
        verifier.run().map_err(|fault| verifier.explain(*fault))?;
    }
    Ok(())
}

/// Boxed so that the usual result fits in a register.
type Verdict<T = ()> = Result<T, Box<VerifyError>>;

impl From<LoadFailed> for Box<VerifyError> {
    fn from(_: LoadFailed) -> Self {
        Box::new(VerifyError::Loading)
    }
}

#[cold]
fn reject<T>(problem: impl ToString) -> Verdict<T> {
    Err(Box::new(VerifyError::Rejected(problem.to_string())))
}

#[cold]
fn malformed<T>(problem: impl ToString) -> Verdict<T> {
    Err(Box::new(VerifyError::Malformed(problem.to_string())))
}

#[inline]
fn require(condition: bool, problem: &str) -> Verdict {
    if condition { Ok(()) } else { reject(problem) }
}

#[inline]
fn check_budget(budget: &Budget) -> Verdict {
    require(!budget.is_spent(), TOO_COMPLEX)
}

/// The verification of one method.
struct Verifier<'v, 'a> {
    class: &'a ClassFile<'a>,
    lattice: &'v mut Lattice<'a>,
    budget: &'a Budget,
    method: Member<'a>,
    code: Code<'a>,
    inferring: bool,
    /// The instruction being looked at.
    pc: u32,
    /// What the method returns.
    result: Option<Type>,
}

impl Verifier<'_, '_> {
    /// Damage often breaks several rules. They are checked in HotSpot's order, to give its error.
    fn run(&mut self) -> Verdict {
        let decoded = self.decode()?;
        let (entry, argument_slots) = self.entry_frame();
        if self.inferring {
            self.check_instructions(&decoded)?;
            self.check_tables(&decoded)?;
            self.infer_types(entry)?;
        } else {
            self.check_tables(&decoded)?;
            let map = self.stack_map(&entry, argument_slots, &decoded)?;
            self.check_instructions(&decoded)?;
            self.check_types(entry, &map, &decoded)?;
        }
        self.try_flow()
    }

    /// A collection cannot give up on a frame map, and code that checks quickly against its stack map
    /// can still be slow to infer. So the analysis must be known to fit the budget.
    fn try_flow(&mut self) -> Verdict {
        if self.code.size() <= SHORT_METHOD {
            return Ok(());
        }
        self.pc = 0;
        let pool = &self.class.pool;
        let (descriptor, is_static) = (pool.utf8(self.method.descriptor), self.method.is_static());
        Flow::within(self.budget, pool, &self.code, descriptor, is_static)
            .map(drop)
            .or_else(reject)
    }

    /// The frame on entry, and how many locals the arguments fill.
    fn entry_frame(&mut self) -> (TypeState, usize) {
        let pool = &self.class.pool;
        let mut frame = TypeState::default();
        let mut next = 0;
        if !self.method.is_static() {
            let this = self.lattice.current;
            frame.this_uninitialized =
                pool.utf8(self.method.name) == "<init>" && this != Type::OBJECT;
            next = frame.store(
                0,
                if frame.this_uninitialized {
                    Type::UNINITIALIZED_THIS
                } else {
                    this
                },
            );
        }
        let signature = self.lattice.signature(self.method.descriptor);
        for position in signature.parameters() {
            next = frame.store(next, self.lattice.parameter(position));
        }
        self.result = signature.result;
        (frame, next)
    }

    /// A fault of format that does not stop version 50 from falling back on inference.
    fn malformed_unless_fallback<T>(&self, problem: &str) -> Verdict<T> {
        if self.class.major == 50 {
            reject(problem)
        } else {
            malformed(problem)
        }
    }

    /// Adds the class, method and instruction to a problem.
    fn explain(&self, fault: VerifyError) -> VerifyError {
        let pool = &self.class.pool;
        let (name, descriptor) = (
            pool.utf8(self.method.name),
            pool.utf8(self.method.descriptor),
        );
        let method = format!("{}.{name}{descriptor}", self.class.name());
        match fault {
            VerifyError::Rejected(problem) => {
                let (summary, reason) = problem.split_once('\n').unwrap_or((&problem, &problem));
                let (pc, opcode) = (self.pc, mnemonic(self.code.bytecode, self.pc));
                VerifyError::Rejected(format!(
                    "{summary}\nException Details:\n  Location:\n    {method} @{pc}: {opcode}\n  Reason:\n    {reason}"
                ))
            }
            VerifyError::Malformed(problem) => {
                VerifyError::Malformed(format!("{problem} in method {method}"))
            }
            VerifyError::Loading => VerifyError::Loading,
        }
    }

    #[cold]
    fn mismatch<T>(&self, summary: &str, found: Type, expected: &str) -> Verdict<T> {
        reject(format!(
            "{summary}\nType {} is not assignable to {expected}",
            self.lattice.describe(found)
        ))
    }

    /// Fails with `summary` unless `found` may stand for `expected`.
    #[inline]
    fn expect(&mut self, found: Type, expected: Type, summary: &str) -> Verdict {
        if self.lattice.is_assignable(found, expected)? {
            return Ok(());
        }
        self.mismatch(summary, found, &self.lattice.describe(expected))
    }
}
