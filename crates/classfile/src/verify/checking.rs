//! Verification by type checking (JVMS 4.10.1): one pass, in which every way of reaching a declared
//! frame must fit it.

use super::constraints::Decoded;
use super::{Verdict, Verifier, check_budget, reject, require};
use crate::analysis::{Budget, Coverage, Type, TypeState};
use crate::{Bytecode, InvokeKind};

type StackMap = [(u32, TypeState)];

impl Verifier<'_, '_> {
    pub(super) fn check_types(
        &mut self,
        mut frame: TypeState,
        map: &StackMap,
        decoded: &Decoded,
    ) -> Verdict {
        let coverage = Coverage::new(&self.code);
        let mut handlers = Handlers {
            map,
            checked: vec![None; coverage.groups.len()],
            coverage,
        };
        let mut declared = map.iter().peekable();
        let mut falls_through = true;
        let mut handled_until = 0;
        for &(pc, instruction) in &decoded.instructions {
            self.pc = pc;
            if let Some((_, next)) = declared.next_if(|(at, _)| *at == pc) {
                if falls_through {
                    self.check_fit(&frame, next, pc)?;
                }
                frame.clone_from(next);
                handled_until = 0;
            } else {
                require(falls_through, "Expecting a stack map frame")?;
            }
            if pc >= handled_until {
                handled_until = handlers.check(self, &frame)?;
            }
            self.execute(&mut frame, instruction)?;
            match instruction {
                Bytecode::Store(..) => handled_until = 0,
                // A constructor can throw after it has initialised the object.
                Bytecode::Invoke(InvokeKind::Special, _) => drop(handlers.check(self, &frame)?),
                _ => instruction
                    .try_for_each_target(|target| self.check_jump(&frame, map, target))?,
            }
            falls_through = instruction.falls_through();
        }
        require(!falls_through, "Control flow falls through code end")
    }

    fn check_jump(&mut self, frame: &TypeState, map: &StackMap, target: u32) -> Verdict {
        match map.binary_search_by_key(&target, |(pc, _)| *pc) {
            Ok(position) => self.check_fit(frame, &map[position].1, target),
            Err(_) => reject(format!(
                "Expecting a stackmap frame at branch target {target}"
            )),
        }
    }

    fn check_fit(&mut self, frame: &TypeState, declared: &TypeState, target: u32) -> Verdict {
        self.budget.spend(32);
        check_budget(self.budget)?;
        let misfit = |reason: String| {
            reject(format!(
                "Inconsistent stackmap frames at branch target {target}\n{reason}"
            ))
        };
        if frame.depth != declared.depth {
            return misfit(format!(
                "The stack holds {} slots, and the stack map {}",
                frame.depth, declared.depth
            ));
        }
        if frame.this_uninitialized && !declared.this_uninitialized {
            return misfit("The stack map does not allow for 'this' being uninitialized".into());
        }
        for (part, mine, theirs) in [
            ("locals", &frame.locals, &declared.locals),
            ("stack", &frame.stack, &declared.stack),
        ] {
            mine.differences(theirs, self.budget, |index, found, expected| {
                if self.lattice.is_assignable(found, expected)? {
                    return Ok(());
                }
                let [found, expected] = [found, expected].map(|of| self.lattice.describe(of));
                misfit(format!(
                    "Type {found} (current frame, {part}[{index}]) is not assignable to {expected}"
                ))
            })?;
        }
        Ok(())
    }
}

struct Handlers<'m> {
    map: &'m StackMap,
    coverage: Coverage,
    /// For each group of handlers, the last frame that was found to fit them all.
    checked: Vec<Option<TypeState>>,
}

impl Handlers<'_> {
    /// Checks the handlers that cover the current instruction. Returns where others take over.
    fn check(&mut self, verifier: &mut Verifier, frame: &TypeState) -> Verdict<u32> {
        let (groups, extent) = self.coverage.at(verifier.pc);
        for group in groups {
            if self.checked[group]
                .as_ref()
                .is_some_and(|checked| includes(checked, frame, verifier.budget))
            {
                continue;
            }
            for &(handler, catch_type) in &self.coverage.groups[group] {
                let mut catching = frame.without_stack();
                catching.push(verifier.lattice.caught(catch_type));
                verifier.check_jump(&catching, self.map, handler.into())?;
            }
            self.checked[group] = Some(frame.without_stack());
        }
        Ok(extent.end)
    }
}

/// Whether `frame`'s locals fit wherever `checked`'s do, as far as can be told without loading classes.
fn includes(checked: &TypeState, frame: &TypeState, budget: &Budget) -> bool {
    let only_adds = |_, old, _| if old == Type::TOP { Ok(()) } else { Err(()) };
    checked.this_uninitialized >= frame.this_uninitialized
        && checked
            .locals
            .differences(&frame.locals, budget, only_adds)
            .is_ok()
}
