//! Finds the frame at the start of each block, by iterating to a fixed point (JVMS 4.10.2).
//!
//! A subroutine is analysed once for all its callers. So that each caller still gets back the locals
//! that the subroutine left alone, a state records which subroutines are running and which locals
//! each has touched.
//!
//! Every instruction must decode, and every target must be an instruction.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};

use rustc_hash::FxHashMap;

use super::slots::Slots;
use super::{Budget, Coverage, TOO_COMPLEX, Type, TypeState};
use crate::{Bytecode, Code, InvokeKind, decode};

/// Blocks are cut at this many instructions, so that the frame inside one is quick to recompute.
const LONGEST_BLOCK: usize = 128;

/// The meaning that an analysis gives to instructions and to merging paths.
pub(crate) trait Semantics {
    type Error;

    /// Applies an instruction to the frame before it.
    fn step(
        &mut self,
        frame: &mut TypeState,
        pc: u32,
        instruction: Bytecode,
    ) -> Result<(), Self::Error>;

    /// The most precise type that includes two different ones.
    fn join(&mut self, a: Type, b: Type, on_stack: bool) -> Result<Type, Self::Error>;

    /// What a handler finds on its stack.
    fn caught(&mut self, catch_type: u16) -> Result<Type, Self::Error>;

    /// Reports control flow that is not allowed.
    fn fault(&mut self, problem: &str) -> Self::Error;
}

#[derive(Clone, Default)]
pub(crate) struct State {
    pub frame: TypeState,
    /// The entries of the subroutines that are running on every path to here, outermost first.
    pub subroutines: Vec<u32>,
    /// For each local, how many of `subroutines` had been entered when it was last used.
    touched: Slots<u8>,
}

impl State {
    fn join<S: Semantics>(
        &mut self,
        other: &State,
        semantics: &mut S,
        budget: &Budget,
    ) -> Result<bool, S::Error> {
        let (mine, theirs) = (&mut self.frame, &other.frame);
        if mine.depth != theirs.depth {
            return Err(semantics.fault(&format!(
                "Inconsistent stack height {} != {}",
                theirs.depth, mine.depth
            )));
        }
        let mut changed = theirs.this_uninitialized && !mine.this_uninitialized;
        mine.this_uninitialized |= theirs.this_uninitialized;
        changed |= mine
            .stack
            .try_merge(&theirs.stack, budget, |_, a, b| semantics.join(a, b, true))?;
        changed |= mine.locals.try_merge(&theirs.locals, budget, |_, a, b| {
            semantics.join(a, b, false)
        })?;
        if !self.subroutines.is_empty() {
            budget.spend(32 + self.subroutines.len() * other.subroutines.len() / 4);
            let mut unmatched = &other.subroutines[..];
            let mut common = self.subroutines.clone();
            common.retain(|entry| {
                let position = unmatched.iter().position(|theirs| theirs == entry);
                position
                    .inspect(|position| unmatched = &unmatched[position + 1..])
                    .is_some()
            });
            changed |= common != self.subroutines;
            self.touched = self.touched_within(&common, budget);
            changed |=
                self.touched
                    .merge(&other.touched_within(&common, budget), budget, |_, a, b| {
                        a.max(b)
                    });
            self.subroutines = common;
        }
        Ok(changed)
    }

    /// `touched`, renumbered for when only the subroutines in `kept` count as running.
    fn touched_within(&self, kept: &[u32], budget: &Budget) -> Slots<u8> {
        let mut touched = self.touched.clone();
        if kept != self.subroutines {
            let mut levels = vec![0];
            for entry in &self.subroutines {
                levels.push(levels[levels.len() - 1] + u8::from(kept.contains(entry)));
            }
            touched.update(budget, |level| levels[usize::from(level)]);
        }
        touched
    }

    /// Applies an instruction, noting the locals that it uses inside a subroutine.
    pub fn step<S: Semantics>(
        &mut self,
        semantics: &mut S,
        budget: &Budget,
        pc: u32,
        instruction: Bytecode,
    ) -> Result<(), S::Error> {
        if self.subroutines.is_empty() {
            return semantics.step(&mut self.frame, pc, instruction);
        }
        let (level, before) = (self.subroutines.len() as u8, self.frame.locals.clone());
        semantics.step(&mut self.frame, pc, instruction)?;
        instruction
            .locals()
            .for_each(|index| self.touched.set(index, level));
        before.differences(&self.frame.locals, budget, |index, _, _| {
            self.touched.set(index, level);
            Ok(())
        })
    }

    /// The state after returning from the running subroutine number `position` to `caller`.
    pub fn returned_to(&self, caller: &TypeState, position: usize, budget: &Budget) -> State {
        let mut state = self.clone();
        state.subroutines.truncate(position);
        state
            .frame
            .locals
            .merge(&caller.locals, budget, |index, own, callers| {
                if usize::from(self.touched.get(index)) > position {
                    own
                } else {
                    callers
                }
            });
        state
            .touched
            .update(budget, |level| level.min(position as u8));
        state
    }
}

#[derive(Default)]
pub(crate) struct Solution {
    /// The offsets at which blocks start, in order.
    starts: Vec<u32>,
    /// The state at each start that can be reached.
    states: Vec<Option<State>>,
    /// The frame before each `jsr`, by the offset that it returns to.
    pub callers: FxHashMap<u32, TypeState>,
}

impl Solution {
    pub fn find<S: Semantics>(
        code: &Code,
        entry: TypeState,
        semantics: &mut S,
        budget: &Budget,
    ) -> Result<Self, S::Error> {
        let mut starts: Vec<u32> = code.handlers().map(|handler| handler.handler).collect();
        let mut after_jsr = false;
        for (count, (pc, instruction)) in code.instructions().enumerate() {
            if after_jsr || count % LONGEST_BLOCK == 0 {
                starts.push(pc);
            }
            after_jsr = matches!(instruction, Bytecode::Jsr(_));
            instruction.for_each_target(|target| starts.push(target));
        }
        starts.sort_unstable();
        starts.dedup();
        let coverage = Coverage::new(code);
        let mut solver = Solver {
            solution: Solution {
                states: vec![None; starts.len()],
                starts,
                callers: FxHashMap::default(),
            },
            bytecode: code.bytecode,
            semantics,
            budget,
            pending: BTreeSet::new(),
            thrown: vec![None; coverage.groups.len()],
            coverage: &coverage,
            subroutines: FxHashMap::default(),
        };
        solver.flow_to(
            0,
            &State {
                frame: entry,
                ..State::default()
            },
        )?;
        // Sweeping forwards settles ordinary loops in a few passes.
        let mut last = (0, Task::Run);
        while let Some(&(pc, task)) = solver
            .pending
            .range((Excluded(last), Unbounded))
            .next()
            .or(solver.pending.first())
        {
            solver.pending.remove(&(pc, task));
            match task {
                Task::Catch(group) => solver.catch(group)?,
                Task::Run => solver.run(pc)?,
            }
            last = (pc, task);
        }
        Ok(solver.solution)
    }

    /// The start of the block that holds `pc`, and the state there if it can be reached.
    pub fn block_of(&self, pc: u32) -> Option<(u32, &State)> {
        let block = self
            .starts
            .partition_point(|&start| start <= pc)
            .checked_sub(1)?;
        Some((self.starts[block], self.states[block].as_ref()?))
    }
}

#[derive(Default)]
struct Subroutine {
    /// The offsets after the `jsr`s that call it.
    returns: BTreeSet<u32>,
    /// Its one `ret`: the offset, the state, and the subroutine's position among those running.
    exit: Option<(u32, State, usize)>,
}

/// What is left to do at an offset, in the order in which it is done.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Task {
    /// Flow to a group of handlers, of which the first is here. Waiting gathers many changes into one.
    Catch(usize),
    /// Run the block that starts here.
    Run,
}

struct Solver<'a, S> {
    solution: Solution,
    bytecode: &'a [u8],
    semantics: &'a mut S,
    budget: &'a Budget,
    pending: BTreeSet<(u32, Task)>,
    coverage: &'a Coverage,
    /// For each group of handlers, the join of the states that it covers.
    thrown: Vec<Option<State>>,
    subroutines: FxHashMap<u32, Subroutine>,
}

fn join_into<S: Semantics>(
    known: &mut Option<State>,
    state: &State,
    semantics: &mut S,
    budget: &Budget,
) -> Result<bool, S::Error> {
    budget.spend(32);
    match known {
        _ if budget.is_spent() => Err(semantics.fault(TOO_COMPLEX)),
        Some(known) => known.join(state, semantics, budget),
        None => Ok(known.replace(state.clone()).is_none()),
    }
}

impl<S: Semantics> Solver<'_, S> {
    fn run(&mut self, mut pc: u32) -> Result<(), S::Error> {
        let block = self.solution.starts.partition_point(|&start| start < pc);
        let end = self
            .solution
            .starts
            .get(block + 1)
            .copied()
            .unwrap_or(self.bytecode.len() as u32);
        let mut state = self.solution.states[block]
            .clone()
            .expect("a pending block has been reached");
        let mut handled_until = 0;
        while pc < end {
            let (instruction, next) =
                decode(self.bytecode, pc).expect("the code has been decoded before");
            if pc >= handled_until {
                handled_until = self.flow_to_handlers(pc, &state)?;
            }
            if let Bytecode::Jsr(_) = instruction {
                self.solution.callers.insert(next, state.frame.clone());
            }
            self.budget.spend(16);
            state.step(self.semantics, self.budget, pc, instruction)?;
            match instruction {
                Bytecode::Jsr(entry) => return self.call(entry, next, state),
                Bytecode::Ret(local) => return self.leave(pc, local, state),
                Bytecode::Store(..) => handled_until = 0,
                // A constructor can throw after it has initialised the object.
                Bytecode::Invoke(InvokeKind::Special, _) => {
                    self.flow_to_handlers(pc, &state)?;
                }
                _ => instruction.try_for_each_target(|target| self.flow_to(target, &state))?,
            }
            if !instruction.falls_through() {
                return Ok(());
            }
            pc = next;
        }
        self.flow_to(pc, &state)
    }

    fn flow_to(&mut self, pc: u32, state: &State) -> Result<(), S::Error> {
        let Ok(block) = self.solution.starts.binary_search(&pc) else {
            return Err(self.semantics.fault("Control flow falls through code end"));
        };
        if join_into(
            &mut self.solution.states[block],
            state,
            self.semantics,
            self.budget,
        )? {
            self.pending.insert((pc, Task::Run));
        }
        Ok(())
    }

    /// Returns the offset at which other handlers take over.
    fn flow_to_handlers(&mut self, pc: u32, state: &State) -> Result<u32, S::Error> {
        let (groups, extent) = self.coverage.at(pc);
        for group in groups {
            let throwing = State {
                frame: state.frame.without_stack(),
                ..state.clone()
            };
            if join_into(
                &mut self.thrown[group],
                &throwing,
                self.semantics,
                self.budget,
            )? {
                let (first_handler, _) = self.coverage.groups[group][0];
                self.pending
                    .insert((first_handler.into(), Task::Catch(group)));
            }
        }
        Ok(extent.end)
    }

    fn catch(&mut self, group: usize) -> Result<(), S::Error> {
        for &(handler, catch_type) in &self.coverage.groups[group] {
            let mut catching = self.thrown[group]
                .clone()
                .expect("a pending group has been thrown to");
            catching.frame.push(self.semantics.caught(catch_type)?);
            self.flow_to(handler.into(), &catching)?;
        }
        Ok(())
    }

    fn call(&mut self, entry: u32, return_pc: u32, mut state: State) -> Result<(), S::Error> {
        if state.subroutines.contains(&entry) {
            return Err(self.semantics.fault("Recursive call to jsr entry"));
        }
        if state.subroutines.len() == usize::from(u8::MAX) {
            return Err(self
                .semantics
                .fault("Subroutines are nested more than 255 deep"));
        }
        state.subroutines.push(entry);
        self.flow_to(entry, &state)?;
        self.subroutines
            .entry(entry)
            .or_default()
            .returns
            .insert(return_pc);
        self.resume(entry, return_pc)
    }

    fn leave(&mut self, pc: u32, local: u16, state: State) -> Result<(), S::Error> {
        let address = state.frame.load(local.into()).subroutine();
        let Some(position) = state
            .subroutines
            .iter()
            .position(|&entry| Some(entry) == address)
        else {
            return Err(self.semantics.fault("Illegal return from subroutine"));
        };
        let entry = state.subroutines[position];
        let subroutine = self.subroutines.entry(entry).or_default();
        if subroutine
            .exit
            .replace((pc, state, position))
            .is_some_and(|(earlier, ..)| earlier != pc)
        {
            return Err(self.semantics.fault("Multiple returns to single jsr"));
        }
        subroutine
            .returns
            .clone()
            .into_iter()
            .try_for_each(|return_pc| self.resume(entry, return_pc))
    }

    /// Carries on after one call of a subroutine, if it is known to return.
    fn resume(&mut self, entry: u32, return_pc: u32) -> Result<(), S::Error> {
        let Some((_, exit, position)) = &self.subroutines[&entry].exit else {
            return Ok(());
        };
        let state = exit.returned_to(&self.solution.callers[&return_pc], *position, self.budget);
        self.flow_to(return_pc, &state)
    }
}
