//! The operand stack at translation time, and emitting instructions against it.
//!
//! Invariants:
//! - An entry names only a local or a lower entry's home, and goes home before that slot changes.
//! - Across a label, the current method's entries are all at home, and accumulators are unknown.
//! - An instruction is emitted while its operands are still on the stack, so that its site keeps
//!   them alive.

use classfile::{BasicType, Kind, Shuffle};

use super::blocks::Body;
use super::{Instruction, Item, Label, Translator};
use crate::code::Site;
use crate::machine::op;
use crate::ops::object::NullCheck;
use crate::ops::source::{Acc, B, Imm, Move, Moves, Operand, Wide};

/// One slot of the operand stack.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Entry {
    /// The value is in the entry's own slot.
    Home,
    /// It is in another slot.
    Slot(i16),
    Constant(u64),
    /// The second half of a `long` or `double`, which nothing reads.
    Half,
}

/// Only this many of a method's own entries may be away from home: one per bit of [`Site::unwritten`].
const DEFERRABLE: usize = 32;

#[inline]
fn bank(kind: Kind) -> usize {
    match kind {
        Kind::Float => 1,
        Kind::Double => 2,
        _ => 0,
    }
}

impl Translator<'_> {
    pub(super) fn depth(&self) -> usize {
        self.state.stack.len()
    }

    pub(super) fn home(&self, position: usize) -> i16 {
        (self.base + position) as i16
    }

    pub(super) fn push_entry(&mut self, entry: Entry) {
        self.state.stack.push(entry);
        self.max_depth = self.max_depth.max(self.depth());
    }

    pub(super) fn push(&mut self, kind: Kind, entry: Entry) {
        let position = self.depth();
        self.push_entry(if entry == Entry::Slot(self.home(position)) {
            Entry::Home
        } else {
            entry
        });
        if kind.slots() == 2 {
            self.push_entry(Entry::Half);
        }
    }

    pub(super) fn push_constant(&mut self, kind: Kind, bits: u64) {
        self.push(kind, Entry::Constant(bits));
    }

    pub(super) fn pop(&mut self, slots: usize) {
        self.state.stack.truncate(self.depth() - slots);
    }

    /// After each bytecode: sends home the entries that may not stay away.
    pub(super) fn settle(&mut self) {
        let first = if self.tier.is_fused() {
            self.floor + DEFERRABLE
        } else {
            0
        };
        // No bytecode pushes more than six slots.
        if self.depth() > first {
            self.flush(first.max(self.depth().saturating_sub(6))..self.depth());
        }
    }

    /// An entry for another copy of the value at `position`.
    pub(super) fn copy_of(&self, position: usize) -> Entry {
        match self.state.stack[position] {
            Entry::Home => Entry::Slot(self.home(position)),
            entry => entry,
        }
    }

    pub(super) fn operand(&self, position: usize, kind: Kind) -> Operand {
        match self.copy_of(position) {
            Entry::Slot(slot) if self.state.accumulators[bank(kind)] == Some(slot) => {
                Operand::Acc(slot)
            }
            Entry::Slot(slot) => Operand::Slot(slot),
            Entry::Constant(bits) => Operand::Constant(bits),
            _ => unreachable!("verified code reads no second half"),
        }
    }

    /// A slot that holds the value at `position`.
    pub(super) fn slot_at(&mut self, position: usize) -> i16 {
        if let Entry::Constant(_) = self.state.stack[position] {
            self.flush(position..position + 1);
        }
        self.operand(position, Kind::Int).field() as i16
    }

    /// Sends these entries home.
    pub(super) fn flush(&mut self, positions: std::ops::Range<usize>) {
        let mut position = positions.start;
        while position < positions.end {
            if matches!(self.state.stack[position], Entry::Home | Entry::Half) {
                position += 1;
                continue;
            }
            let in_slots = self.state.stack[position..positions.end]
                .iter()
                .take(3)
                .map_while(|entry| match entry {
                    Entry::Slot(slot) => Some(*slot),
                    _ => None,
                });
            let sources: smallvec::SmallVec<[i16; 3]> = in_slots.collect();
            let count = if self.tier.is_fused() {
                sources.len().max(1)
            } else {
                1
            };
            match (count, self.state.stack[position]) {
                (1, entry) => self.emit_move(self.home(position), entry),
                _ => {
                    let op = if count == 2 {
                        op::<Moves<2>>()
                    } else {
                        op::<Moves<3>>()
                    };
                    let c = i32::from(sources[1] as u16) | i32::from(sources[count - 1]) << 16;
                    self.emit(Instruction {
                        a: self.home(position),
                        b: sources[0],
                        c,
                        ..Instruction::new(op)
                    });
                    (position..position + count)
                        .for_each(|position| self.overwrite(self.home(position)));
                }
            }
            self.state.stack[position..position + count].fill(Entry::Home);
            position += count;
        }
    }

    /// Sends home the entries that name `slot`, which is about to change.
    pub(super) fn flush_copies_of(&mut self, slot: i16) {
        for position in 0..self.depth().min(self.floor + DEFERRABLE + 6) {
            if self.state.stack[position] == Entry::Slot(slot) {
                self.flush(position..position + 1);
            }
        }
    }

    pub(super) fn emit_move(&mut self, to: i16, from: Entry) {
        let instruction = match from {
            Entry::Slot(slot) if slot == to => return,
            Entry::Slot(slot) if self.state.accumulators[0] == Some(slot) => {
                Instruction::new(op::<Move<i64, Acc>>())
            }
            Entry::Slot(b) => Instruction {
                b,
                ..Instruction::new(op::<Move<i64, B>>())
            },
            Entry::Constant(bits) => match i32::try_from(bits as i64) {
                Ok(c) => Instruction {
                    c,
                    ..Instruction::new(op::<Move<i64, Imm>>())
                },
                Err(_) => Instruction {
                    wide: bits,
                    ..Instruction::new(op::<Move<i64, Wide>>())
                },
            },
            Entry::Home | Entry::Half => unreachable!("a value that is elsewhere"),
        };
        self.emit(Instruction {
            a: to,
            has_result: true,
            ..instruction
        });
        self.written(to, Kind::Long);
    }

    /// Forgets what was known of `slot`.
    pub(super) fn overwrite(&mut self, slot: i16) {
        self.state
            .accumulators
            .iter_mut()
            .for_each(|held| _ = held.take_if(|held| *held == slot));
        self.state.non_null.retain(|known| *known != slot);
    }

    fn written(&mut self, slot: i16, kind: Kind) {
        self.overwrite(slot);
        let previous = std::mem::replace(
            &mut self.state.accumulators[bank(kind)],
            self.tier.is_fused().then_some(slot),
        );
        if bank(kind) > 0 {
            self.state.accumulators[bank(kind) + 2] = previous;
        }
    }

    pub(super) fn is_previous(&self, slot: i16, kind: Kind) -> bool {
        bank(kind) > 0 && self.state.accumulators[bank(kind) + 2] == Some(slot)
    }

    pub(super) fn is_non_null(&self, slot: i16) -> bool {
        self.receivers.contains(&slot) || self.state.non_null.contains(&slot)
    }

    pub(super) fn note_non_null(&mut self, slot: i16) {
        if self.tier == crate::code::Tier::Optimized
            && !self.is_non_null(slot)
            && self.state.non_null.len() < 8
        {
            self.state.non_null.push(slot);
        }
    }

    pub(super) fn site(&self, body: &Body) -> Site {
        let (end, mut unwritten) = (self.depth().min(self.floor + DEFERRABLE), 0);
        for entry in self.state.stack[self.floor.min(end)..end].iter().rev() {
            unwritten = unwritten << 1 | u32::from(!matches!(entry, Entry::Home));
        }
        Site {
            pc: body.pc as u16,
            scope: body.scope,
            unwritten,
        }
    }

    pub(super) fn append(&mut self, item: Item) {
        self.check_receiver();
        self.state.last_result = None;
        self.items.push(item);
    }

    /// Emits the null check that an inlined call still owes.
    pub(super) fn check_receiver(&mut self) {
        if let Some((a, site)) = self.state.unchecked_receiver.take() {
            self.append(Item::Step(Instruction {
                a,
                site: Some(site),
                ..Instruction::new(op::<NullCheck>())
            }));
            self.note_non_null(a);
        }
    }

    pub(super) fn emit(&mut self, instruction: Instruction) {
        self.append(Item::Step(instruction));
    }

    pub(super) fn end(&mut self, instruction: Instruction) {
        self.append(Item::End(instruction));
    }

    /// Emits an instruction whose slow path may come back, having lost the accumulators.
    pub(super) fn emit_stop(&mut self, instruction: Instruction) {
        self.emit(instruction);
        self.state.accumulators.fill(None);
    }

    /// Emits an instruction that replaces the top `slots` with a result, which it leaves in `a` and
    /// in the accumulator of `held_as`.
    pub(super) fn emit_result(
        &mut self,
        instruction: Instruction,
        slots: usize,
        result: BasicType,
        held_as: Kind,
    ) {
        self.pop(slots);
        let a = self.home(self.depth());
        self.emit(Instruction {
            a,
            has_result: true,
            ..instruction
        });
        self.written(a, held_as);
        self.push(result.kind().expect("a value"), Entry::Home);
        self.state.last_result = self.tier.is_fused().then_some((a, result));
    }

    /// Emits a call, which may leave anything in `a` if it has no result.
    pub(super) fn emit_call(&mut self, call: Instruction, slots: usize, result: BasicType) {
        let first = self.home(self.depth() - slots);
        self.state.accumulators.fill(None);
        self.state.non_null.retain(|slot| *slot < first);
        if result == BasicType::Void {
            self.emit(Instruction { a: first, ..call });
            self.pop(slots);
        } else {
            self.emit_result(call, slots, result, Kind::Long);
        }
    }

    /// Pops the top value into `slot`, which no entry names. If the last instruction made that value,
    /// it is told to put it there in the first place.
    pub(super) fn pop_into(&mut self, kind: Kind, slot: i16) {
        let value = self.copy_of(self.depth() - kind.slots());
        self.pop(kind.slots());
        let Some((made, result)) = self
            .state
            .last_result
            .filter(|(made, _)| value == Entry::Slot(*made) && *made >= self.home(0))
        else {
            return self.emit_move(slot, value);
        };
        let position = (made - self.home(0)) as usize;
        // The entry may still be there, after a `dup`, and then must be free to leave its home.
        if position < self.depth()
            && (!(self.floor..self.floor + DEFERRABLE).contains(&position) || slot > made)
        {
            return self.emit_move(slot, value);
        }
        let Some(Item::Step(last)) = self.items.last_mut() else {
            unreachable!("an instruction made the result")
        };
        last.a = slot;
        let was_non_null = self.is_non_null(made);
        let held = self
            .state
            .accumulators
            .iter()
            .position(|held| *held == Some(made));
        self.overwrite(made);
        self.overwrite(slot);
        held.into_iter()
            .for_each(|bank| self.state.accumulators[bank] = Some(slot));
        if was_non_null {
            self.note_non_null(slot);
        }
        for (index, entry) in self.state.stack.iter_mut().enumerate().skip(position) {
            if index == position || *entry == value {
                *entry = Entry::Slot(slot);
            }
        }
        self.state.last_result = Some((slot, result));
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub(super) fn place(&mut self, label: Label) {
        self.append(Item::Label(label));
        self.state.accumulators.fill(None);
        self.state.non_null.clear();
    }

    /// Emits a rare path after all the rest, starting from what is known here.
    pub(super) fn out_of_line(
        &mut self,
        label: impl Into<Option<Label>>,
        path: impl FnOnce(&mut Self),
    ) {
        let state = self.state.clone();
        let (items, was_cold) = (
            std::mem::take(&mut self.items),
            std::mem::replace(&mut self.is_cold, true),
        );
        label.into().into_iter().for_each(|label| self.place(label));
        path(self);
        self.cold.append(&mut self.items);
        (self.items, self.is_cold, self.state) = (items, was_cold, state);
    }

    pub(super) fn shuffle(&mut self, shuffle: Shuffle) {
        if shuffle == Shuffle::Swap {
            self.shuffle(Shuffle::DupX1);
            return self.pop(1);
        }
        let (popped, pushed) = shuffle.effect();
        let (first, end) = (self.depth() - popped, self.depth());
        let Some(copied) = pushed.len().checked_sub(popped) else {
            return self.pop(popped);
        };
        if copied == popped {
            return (first..end).for_each(|position| self.push_entry(self.copy_of(position)));
        }
        // The entries move up to make room below, so none may name another of them.
        for position in first..end {
            self.flush_copies_of(self.home(position));
        }
        (0..copied).for_each(|_| self.push_entry(Entry::Half));
        let moves = (first..end).rev().map(|from| (from, from + copied));
        for (from, to) in moves.chain((0..copied).map(|index| (end + index, first + index))) {
            self.state.stack[to] = self.state.stack[from];
            if self.state.stack[from] == Entry::Home {
                self.emit_move(self.home(to), Entry::Slot(self.home(from)));
            }
        }
    }
}
