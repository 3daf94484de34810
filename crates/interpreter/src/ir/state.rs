//! States: the way back from optimized code to the frames that the bytecode would have made.
//!
//! Optimized code keeps values wherever it likes, runs inlined methods without frames, and may skip
//! making an object. So wherever it can stop, it has a [`State`] that says what the frames of the
//! baseline code would hold there. Stack traces and debuggers read it, and *deoptimization* builds
//! those frames from it.

use std::ops::{Index, IndexMut};

use classfile::Kind;
use runtime::{Class, Field};

use super::Operand;
use crate::frame::Slot;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct StateId(pub u32);

/// One frame. Those of the methods that it was inlined into follow from `caller`.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// An index into the optimized code's list of baseline translations.
    pub method: u16,
    pub pc: u16,
    pub resumption: Resumption,
    /// The slots that the bytecode will read again.
    pub variables: Box<[Variable]>,
    pub caller: Option<StateId>,
    /// Only in an innermost state: the objects that it and its callers name but were never made.
    pub objects: Vec<Unallocated>,
    /// Only at a safepoint, once values have slots: those that hold references meanwhile.
    pub references: Box<[Slot]>,
}

/// Where baseline code takes over. The offsets are in bytes from its start.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resumption {
    /// The instruction that the frame stands at.
    pub at: u32,
    /// The one after it, and where that expects the result, for when the work has been done.
    pub next: u32,
    pub result: Option<(Slot, Kind)>,
    /// In a caller's state: where the callee's frame starts.
    pub arguments: Option<Slot>,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    /// In the baseline frame.
    pub slot: Slot,
    pub kind: Kind,
    pub value: Operand,
}

#[derive(Clone, Debug)]
pub struct Unallocated {
    /// As in [`Operand::Unallocated`].
    pub number: u32,
    pub class: &'static Class,
    /// Those that are left out are zero.
    pub fields: Vec<(&'static Field, Operand)>,
}

impl State {
    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        let fields = self.objects.iter().flat_map(|object| &object.fields);
        let variables = self.variables.iter().map(|variable| variable.value);
        variables.chain(fields.map(|field| field.1))
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        let fields = self
            .objects
            .iter_mut()
            .flat_map(|object| &mut object.fields);
        let variables = self.variables.iter_mut();
        variables
            .map(|variable| &mut variable.value)
            .chain(fields.map(|field| &mut field.1))
    }
}

#[derive(Clone, Default)]
pub struct States(pub Vec<State>);

impl States {
    pub fn add(&mut self, state: State) -> StateId {
        self.0.push(state);
        StateId(self.0.len() as u32 - 1)
    }

    /// The state and its callers', innermost first.
    #[inline]
    pub fn chain(&self, innermost: StateId) -> impl Iterator<Item = &State> {
        std::iter::successors(Some(&self[innermost]), |state| {
            state.caller.map(|caller| &self[caller])
        })
    }

    /// Visits the slots that those states read, with repeats.
    pub fn for_each_use(&self, innermost: StateId, visit: impl FnMut(Slot)) {
        let operands = self.chain(innermost).flat_map(State::operands);
        operands.filter_map(Operand::slot).for_each(visit);
    }
}

impl Index<StateId> for States {
    type Output = State;

    #[inline]
    fn index(&self, id: StateId) -> &State {
        &self.0[id.0 as usize]
    }
}

impl IndexMut<StateId> for States {
    fn index_mut(&mut self, id: StateId) -> &mut State {
        &mut self.0[id.0 as usize]
    }
}
