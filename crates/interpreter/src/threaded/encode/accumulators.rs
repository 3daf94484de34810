//! Which slots the [accumulators](crate::threaded::machine) are copies of.
//!
//! Only optimized code reads them. Other code must be able to go on at any instruction, since that
//! is where deoptimization leaves a frame.

use classfile::Kind;

use crate::frame::Slot;

pub struct Accumulators {
    are_used: bool,
    integer: Option<Slot>,
    /// For `float` and `double`: the present value and the previous one.
    floating: [[Option<Slot>; 2]; 2],
}

impl Accumulators {
    pub fn new(are_used: bool) -> Accumulators {
        Accumulators {
            are_used,
            integer: None,
            floating: Default::default(),
        }
    }

    pub fn integer(&self) -> Option<Slot> {
        self.integer
    }

    /// Whether the accumulator for `kind` holds the slot's value.
    pub fn holds(&self, kind: Kind, slot: Slot) -> bool {
        match kind {
            Kind::Float => self.floating[0][0] == Some(slot),
            Kind::Double => self.floating[1][0] == Some(slot),
            _ => self.integer == Some(slot),
        }
    }

    /// Whether it held that before its present value.
    pub fn held(&self, kind: Kind, slot: Slot) -> bool {
        match kind {
            Kind::Float => self.floating[0][1] == Some(slot),
            Kind::Double => self.floating[1][1] == Some(slot),
            _ => false,
        }
    }

    /// An instruction has given a result.
    #[inline]
    pub fn produced(&mut self, kind: Kind, slot: Slot) {
        if !self.are_used {
            return;
        }
        self.overwritten(slot);
        match kind {
            Kind::Float => self.floating[0] = [Some(slot), self.floating[0][0]],
            Kind::Double => self.floating[1] = [Some(slot), self.floating[1][0]],
            _ => self.integer = Some(slot),
        }
    }

    pub fn overwritten(&mut self, slot: Slot) {
        let floating = self.floating.as_flattened_mut().iter_mut();
        for copy in floating.chain([&mut self.integer]) {
            copy.take_if(|copied| *copied == slot);
        }
    }

    pub fn forget_floating(&mut self) {
        self.floating = Default::default();
    }

    pub fn forget(&mut self) {
        self.integer = None;
        self.forget_floating();
    }
}
