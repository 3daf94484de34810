//! Tidies the jumps in translated code, so that fewer run and more fall through.

use classfile::Kind;

use super::control::holds;
use super::{Instruction, Item, Label, Translator};
use crate::code::Tier;
use crate::machine::op;
use crate::ops::source::{Imm, Move, Nop, Operand};

impl Item {
    fn for_each_target(&mut self, mut visit: impl FnMut(&mut Label)) {
        match self {
            Item::Jump { target, .. }
            | Item::Step(Instruction {
                target: Some(target),
                ..
            }) => visit(target),
            Item::Switch(switch) => switch
                .cases
                .iter_mut()
                .map(|case| &mut case.1)
                .chain([&mut switch.default])
                .for_each(visit),
            _ => {}
        }
    }

    fn falls_through(&self) -> bool {
        !matches!(
            self,
            Item::End(_) | Item::Switch(_) | Item::Jump { test: None, .. }
        )
    }
}

/// The most instructions, before a return or a loop's end, that are copied to save a `goto`.
const SHORT_TAIL: usize = 3;

/// Where `block` goes at once, if it tests the constant that `last` has just stored.
fn outcome(last: &Item, block: &[Item]) -> Option<Label> {
    let Item::Step(Instruction {
        op: stored, a, c, ..
    }) = *last
    else {
        return None;
    };
    let slot = std::ptr::fn_addr_eq(stored.handler, op::<Move<i64, Imm>>().handler)
        .then_some(Operand::Slot(a))?;
    match block {
        [
            Item::Jump {
                test: Some(test),
                target,
                poll: None,
            },
            Item::Label(onward),
            ..,
        ] if test.left == slot && test.kind == Kind::Int => Some(
            if holds(
                test.condition,
                c.cmp(&(test.right.constant()? as i32)) as i32,
            ) {
                *target
            } else {
                *onward
            },
        ),
        [Item::Switch(switch), ..] if switch.key == slot => Some(
            switch
                .cases
                .iter()
                .find(|case| case.0 == c)
                .map_or(switch.default, |case| case.1),
        ),
        _ => None,
    }
}

impl Translator<'_> {
    pub(super) fn tidy(&mut self) {
        if self.tier == Tier::Optimized {
            for is_first in [true, false] {
                self.thread_jumps();
                self.drop_unreachable();
                self.invert_branches();
                if is_first {
                    self.shorten_gotos();
                }
            }
        }
        if let Some(Item::Label(_)) = self.items.first() {
            self.items
                .insert(0, Item::Step(Instruction::new(op::<Nop>())));
        }
    }

    /// Makes a jump to a `goto` go where that goes, unless the `goto` polls.
    fn thread_jumps(&mut self) {
        let mut leads_to: Vec<Option<Label>> = vec![None; self.labels as usize];
        let mut onward = None;
        for item in self.items.iter().rev() {
            match *item {
                Item::Label(label) => leads_to[label.0 as usize] = onward,
                Item::Jump {
                    test: None,
                    target,
                    poll: None,
                } => onward = leads_to[target.0 as usize].or(Some(target)),
                _ => onward = None,
            }
        }
        for item in self
            .items
            .iter_mut()
            .filter(|item| !matches!(item, Item::Jump { poll: Some(_), .. }))
        {
            item.for_each_target(|target| *target = leads_to[target.0 as usize].unwrap_or(*target));
        }
    }

    /// Lets a `goto` skip a test whose outcome it knows, or replaces it by the short tail that it leads to.
    fn shorten_gotos(&mut self) {
        let mut items = Vec::with_capacity(self.items.len() * 5 / 4);
        for item in std::mem::take(&mut self.items) {
            let is_branch = matches!(item, Item::Jump { test: Some(_), .. });
            items.push(item);
            items.extend(is_branch.then(|| Item::Label(self.new_label())));
        }
        let mut blocks: Vec<&[Item]> = vec![&[]; self.labels as usize];
        let mut rest = &items[..0];
        for (index, item) in items.iter().enumerate().rev() {
            match item {
                Item::Label(label) => blocks[label.0 as usize] = rest,
                _ => rest = &items[index..],
            }
        }
        let goto = |target| Item::Jump {
            test: None,
            target,
            poll: None,
        };
        for item in &items {
            let Item::Jump {
                test: None,
                target,
                poll: None,
            } = item
            else {
                self.items.push(item.clone());
                continue;
            };
            let block = blocks[target.0 as usize];
            let steps = block
                .iter()
                .take(SHORT_TAIL)
                .take_while(|item| matches!(item, Item::Step(Instruction { target: None, .. })))
                .count();
            match (
                self.items.last().and_then(|last| outcome(last, block)),
                &block[steps..],
            ) {
                (Some(target), _) => self.items.push(goto(target)),
                (
                    None,
                    [
                        Item::End(_)
                        | Item::Jump {
                            test: None,
                            poll: Some(_),
                            ..
                        },
                        ..,
                    ],
                ) => self.items.extend_from_slice(&block[..=steps]),
                (None, [Item::Jump { poll: Some(_), .. }, Item::Label(onward), ..]) => {
                    self.items
                        .extend(block[..=steps].iter().cloned().chain([goto(*onward)]));
                }
                _ => self.items.push(item.clone()),
            }
        }
    }

    fn drop_unreachable(&mut self) {
        let mut is_used = vec![false; self.labels as usize];
        let entries = self
            .entries
            .iter()
            .map(|entry| entry.1)
            .chain(self.catches.iter().map(|catch| catch.2));
        entries
            .chain(self.locked_from)
            .for_each(|label| is_used[label.0 as usize] = true);
        self.items
            .iter_mut()
            .for_each(|item| item.for_each_target(|target| is_used[target.0 as usize] = true));
        let mut is_reachable = true;
        self.items.retain(|item| match item {
            Item::Label(label) => {
                is_reachable |= is_used[label.0 as usize];
                is_used[label.0 as usize]
            }
            _ => {
                let is_kept = is_reachable;
                is_reachable &= item.falls_through();
                is_kept
            }
        });
    }

    /// Turns a branch over a `goto` into one branch, and drops jumps to the next instruction.
    fn invert_branches(&mut self) {
        let comes_next = |rest: &[Item], wanted: Label| {
            rest.iter()
                .map_while(|item| {
                    if let Item::Label(label) = item {
                        Some(*label)
                    } else {
                        None
                    }
                })
                .any(|label| label == wanted)
        };
        let mut is_dropped = vec![false; self.items.len()];
        for (index, is_dropped) in is_dropped.iter_mut().enumerate() {
            if let [Item::Jump { test: Some(test), target: over, poll: None }, Item::Jump { test: None, target, poll }, ref rest @ ..] = self.items[index..]
                // The way back into a loop is the likely one, wherever the way out lies.
                && if poll.is_some() { test.can_poll() } else { comes_next(rest, over) }
            {
                self.items[index] = Item::Jump {
                    test: Some(test.negated()),
                    target,
                    poll,
                };
                self.items[index + 1] = Item::Jump {
                    test: None,
                    target: over,
                    poll: None,
                };
            }
            if let [
                Item::Jump {
                    target, poll: None, ..
                },
                ref rest @ ..,
            ] = self.items[index..]
            {
                *is_dropped = comes_next(rest, target);
            }
        }
        let mut is_dropped = is_dropped.into_iter();
        self.items.retain(|_| is_dropped.next() == Some(false));
    }
}
