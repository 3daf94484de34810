//! Encodes labels, loops, branches, switches and guards.

use classfile::{Condition, Kind};

use super::{Encoded, Encoder, near};
use crate::frame::Slot;
use crate::ir::{Cases, Instruction, Label, Operand, Reason, StateId, Test};
use crate::threaded::deoptimize::Deoptimize;
use crate::threaded::handlers::branch::{Below, Compared, Goto, Not, Ret};
use crate::threaded::handlers::counting::{BaselineLoop, CountCase, Poll};
use crate::threaded::handlers::object::Throw;
use crate::threaded::handlers::pick;
use crate::threaded::handlers::source::{A, Acc, Input, Nop};
use crate::threaded::handlers::switch::{LookupSwitch, TableSwitch, table_from};
use crate::threaded::handlers::type_test::{IfExactly, IfInstance, IfStorable};
use crate::threaded::machine::{Op, op};
use crate::threaded::native::EnterCompiled;
use crate::threaded::translation::{PREFIX_WORDS, Site};

impl<'a> Encoder<'a> {
    fn new_label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() as u32 - 1)
    }

    fn place(&mut self, label: Label) {
        self.labels[label.index()] = self.offset();
        self.accumulators.forget();
    }

    pub(super) fn label(&mut self, label: Label) {
        if self.offset() == 0 {
            // The first instruction may be replaced, so no jump may lead there.
            self.emit(Encoded::new(op::<Nop>()));
        }
        self.place(label);
        if self.cases.contains(label.index()) {
            self.emit(Encoded::new(op::<CountCase>()));
        }
        if let Some(index) = self.reentries.iter().position(|entry| *entry == label) {
            self.reenter(index + 1);
        }
    }

    /// In a twin: goes on in machine code, from its entry with this number.
    pub(super) fn reenter(&mut self, number: usize) {
        self.entries.push((0, self.offset()));
        self.emit(Encoded {
            c: number as i32,
            ..Encoded::new(op::<EnterCompiled<false>>())
        });
    }

    pub(super) fn loop_head(&mut self, polls: bool) {
        let op = match self.style.masks {
            _ if !polls => return,
            Some(_) if self.keeps_profile() => op::<BaselineLoop>(),
            Some(_) => op::<Poll<true>>(),
            None => op::<Poll<false>>(),
        };
        self.emit_safepoint(Encoded {
            a: self.accumulators.integer().map_or(0, near),
            b: self.style.masks.map_or(0, |masks| masks.loops as i16),
            ..Encoded::new(op)
        });
        self.accumulators.forget_floating();
    }

    fn emit_jump(&mut self, encoded: Encoded, target: Label) {
        self.jumps.push((self.offset(), target));
        self.emit(encoded);
    }

    /// Whether the statement after the current one is this label.
    fn comes_next(&self, label: Label) -> bool {
        let next = self.listing.statements.get(self.index + 1);
        label == Label::NEXT
            || next.is_some_and(
                |next| matches!(next.instruction, Instruction::Label(own) if own == label),
            )
    }

    pub(super) fn goto(&mut self, target: Label) {
        if !self.comes_next(target) {
            self.emit_jump(Encoded::new(op::<Goto>()), target);
        }
    }

    pub(super) fn branch(&mut self, test: Test, target: Label, otherwise: Label) {
        // A profile counts the branch the way round that the listing has it.
        let (when, target, otherwise) = if self.comes_next(target) && !self.keeps_profile() {
            (false, otherwise, target)
        } else {
            (true, target, otherwise)
        };
        self.jump_if(test, when, target);
        self.goto(otherwise);
    }

    pub(super) fn select(&mut self, result: Slot, test: Test, then: Operand, otherwise: Operand) {
        let (other, end) = (self.new_label(), self.new_label());
        self.jump_if(test, false, other);
        self.move_to(result, then);
        self.emit_jump(Encoded::new(op::<Goto>()), end);
        self.place(other);
        self.move_to(result, otherwise);
        self.place(end);
    }

    /// Jumps if the test's answer is `when`.
    fn jump_if(&mut self, test: Test, when: bool, target: Label) {
        let encoded = match test {
            Test::Compare {
                kind,
                condition,
                if_nan,
                left,
                right,
            } => {
                let condition = if when { condition } else { condition.negated() };
                self.comparison(kind, condition, if_nan == when, left, right)
            }
            Test::InBounds { index, length } => {
                let (index, length) = (self.in_slot(index), self.in_slot_unless(true, length));
                let compared = self.compared(Kind::Int, index.into(), length);
                let op = if when {
                    compared.by::<i32, Below>()
                } else {
                    compared.by::<i32, Not<Below>>()
                };
                with_inputs(op, compared)
            }
            Test::IsExactly { object, class } => {
                let object = self.in_slot(object);
                let op = pick!(self.input(Kind::Reference, object), S: { Input::Acc(_) => Acc, _ => A }
                    if when { op::<IfExactly<S, true>>() } else { op::<IfExactly<S, false>>() });
                Encoded {
                    a: near(object),
                    wide: [class.word().into(), 0],
                    ..Encoded::new(op)
                }
            }
            Test::IsInstance {
                object,
                class,
                if_null,
            } => {
                let object = self.in_slot(object);
                let op = pick!(self.input(Kind::Reference, object), S: { Input::Acc(_) => Acc, _ => A }
                    if when { op::<IfInstance<S, true>>() } else { op::<IfInstance<S, false>>() });
                if !class.has_quick_subtype_test() {
                    self.accumulators.forget();
                }
                Encoded {
                    a: near(object),
                    b: (if_null == Some(true)).into(),
                    wide: [class.word().into(), 0],
                    ..Encoded::new(op)
                }
            }
            Test::CanStore { array, value } => {
                let (array, value) = (self.in_slot(array), self.in_slot(value));
                self.accumulators.forget();
                let op = if when {
                    op::<IfStorable<true>>()
                } else {
                    op::<IfStorable<false>>()
                };
                Encoded {
                    a: near(array),
                    b: near(value),
                    ..Encoded::new(op)
                }
            }
        };
        self.emit_jump(encoded, target);
    }

    fn compared(&self, kind: Kind, left: Operand, right: Operand) -> Compared {
        Compared {
            left: self.input(kind, left),
            right: self.input(kind, right),
            is_counted: self.keeps_profile(),
        }
    }

    fn comparison(
        &mut self,
        kind: Kind,
        mut condition: Condition,
        if_nan: bool,
        left: Operand,
        right: Operand,
    ) -> Encoded {
        let right = self.in_slot_unless(true, right);
        let left = self.in_slot_unless(right.bits().is_none(), left);
        let mut compared = self.compared(kind, left, right);

        // Fewer kinds of branch let the superinstructions cover more of them.
        let is_mirrored = matches!(condition, Condition::Gt | Condition::Le);
        match (compared.left, compared.right) {
            (Input::Constant(_), _) | (Input::Slot(_), Input::Acc(_)) => {
                std::mem::swap(&mut compared.left, &mut compared.right);
                condition = condition.swapped();
            }
            (Input::Slot(_), Input::Slot(_)) if is_mirrored => {
                std::mem::swap(&mut compared.left, &mut compared.right);
                condition = condition.swapped();
            }
            (_, Input::Constant(bits))
                if is_mirrored && right.integer().is_some() && right.fits::<i16>() =>
            {
                compared.right = Input::Constant(bits.wrapping_add(1));
                condition = match condition {
                    Condition::Gt => Condition::Ge,
                    _ => Condition::Lt,
                };
            }
            _ => {}
        }
        with_inputs(compared.by_condition(kind, condition, if_nan), compared)
    }

    /// A guard jumps out of the way, to an instruction that deoptimizes.
    pub(super) fn guard(
        &mut self,
        test: Test,
        expected: bool,
        state: Option<StateId>,
        reason: Reason,
    ) {
        let state = state.expect("a guard has a state");
        let label = match self.exits.last() {
            Some(&(label, last, why)) if (last, why) == (state, reason) => label,
            _ => {
                let label = self.new_label();
                self.exits.push((label, state, reason));
                label
            }
        };
        self.site = None;
        self.jump_if(test, !expected, label);
    }

    pub(super) fn exits_of_guards(&mut self) {
        for (label, state, reason) in std::mem::take(&mut self.exits) {
            self.place(label);
            self.site = Some(Site::Optimized(state));
            self.deoptimize(reason);
        }
    }

    pub(super) fn deoptimize(&mut self, reason: Reason) {
        self.emit(Encoded {
            c: Deoptimize::number_of(reason),
            ..Encoded::new(op::<Deoptimize>())
        });
    }

    pub(super) fn switch(&mut self, key: Operand, cases: &'a Cases) {
        if cases.keyed.is_empty() {
            return self.goto(cases.default);
        }
        let key = self.in_slot(key);
        let op = match (lowest_case(cases), self.input(Kind::Int, key)) {
            (None, _) => op::<LookupSwitch>(),
            (_, Input::Acc(_)) => op::<TableSwitch<Acc>>(),
            _ => op::<TableSwitch<A>>(),
        };
        self.switches.push((self.offset(), cases));
        self.emit(Encoded {
            a: near(key),
            c: lowest_case(cases).unwrap_or(0),
            ..Encoded::new(op)
        });
        let entries = table_of(cases, |_| 1).len();
        self.words.resize(self.words.len() + entries / 2, 0);
        if self.keeps_profile() {
            for label in cases.keyed.iter().map(|case| case.1).chain([cases.default]) {
                self.cases.insert(label.index());
            }
        }
    }

    pub(super) fn ret(&mut self, address: Operand) {
        let a = near(self.in_slot(address));
        self.emit(Encoded {
            a,
            ..Encoded::new(op::<Ret>())
        });
    }

    pub(super) fn throw(&mut self, throwable: Operand) {
        let a = near(self.in_slot(throwable));
        self.emit(Encoded {
            a,
            ..Encoded::new(op::<Throw>())
        });
    }

    /// A target is a number of bytes from the instruction.
    pub(super) fn fill_in_targets(&mut self) {
        let word_at = |offset: u32| PREFIX_WORDS + offset as usize / 8;
        for &(offset, target) in &self.jumps {
            let distance = self.labels[target.index()].wrapping_sub(offset);
            self.words[word_at(offset) + 1] |= u64::from(distance) << 32;
        }
        for &(offset, cases) in &self.switches {
            let distance = |label: Label| self.labels[label.index()].wrapping_sub(offset) as i32;
            let table = table_of(cases, distance);
            let words = &mut self.words[word_at(offset) + 2..];
            for (word, [low, high]) in words.iter_mut().zip(table.as_chunks().0) {
                *word = u64::from(*low as u32) | u64::from(*high as u32) << 32;
            }
        }
    }
}

fn with_inputs(op: Op, compared: Compared) -> Encoded {
    Encoded {
        a: compared.left.field() as i16,
        b: compared.right.field() as i16,
        wide: [compared.right.constant().unwrap_or(0), 0],
        ..Encoded::new(op)
    }
}

/// The lowest case, if a table indexed from it would not be much larger than the list of cases.
fn lowest_case(cases: &Cases) -> Option<i32> {
    let (lowest, highest) = (cases.keyed.first()?.0, cases.keyed.last()?.0);
    (highest.abs_diff(lowest) as usize <= 128 + 8 * cases.keyed.len()).then_some(lowest)
}

/// The entries that follow a switch's instruction.
fn table_of(cases: &Cases, distance: impl Fn(Label) -> i32) -> Vec<i32> {
    let keyed = cases.keyed.iter().map(|&(key, to)| (key, distance(to)));
    match lowest_case(cases) {
        Some(lowest) => table_from(lowest, distance(cases.default), keyed),
        None => LookupSwitch::table(distance(cases.default), keyed),
    }
}
