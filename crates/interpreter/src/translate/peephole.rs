//! Tidies the jumps in translated code, so that fewer run and more fall through.

use super::{Instruction, Item, Label, Translator};
use crate::code::Tier;
use crate::machine::op;
use crate::ops::source::Nop;

impl Item {
    fn for_each_target(&mut self, mut visit: impl FnMut(&mut Label)) {
        match self {
            Item::Jump { target, .. } | Item::Step(Instruction { target: Some(target), .. }) => visit(target),
            Item::Switch(switch) => {
                switch.cases.iter_mut().map(|case| &mut case.1).chain([&mut switch.default]).for_each(visit)
            }
            _ => {}
        }
    }

    fn falls_through(&self) -> bool {
        !matches!(self, Item::End(_) | Item::Switch(_) | Item::Jump { test: None, .. })
    }
}

impl Translator<'_> {
    pub(super) fn tidy(&mut self) {
        if self.tier == Tier::Optimized {
            for _ in 0..2 {
                self.thread_jumps();
                self.drop_unreachable();
                self.invert_branches();
            }
        }
        if let Some(Item::Label(_)) = self.items.first() {
            self.items.insert(0, Item::Step(Instruction::new(op::<Nop>())));
        }
    }

    /// Makes a jump to a `goto` go where that goes, unless the `goto` polls.
    fn thread_jumps(&mut self) {
        let mut leads_to: Vec<Option<Label>> = vec![None; self.labels as usize];
        let mut onward = None;
        for item in self.items.iter().rev() {
            match *item {
                Item::Label(label) => leads_to[label.0 as usize] = onward,
                Item::Jump { test: None, target, poll: None } => {
                    onward = leads_to[target.0 as usize].or(Some(target))
                }
                _ => onward = None,
            }
        }
        for item in self.items.iter_mut().filter(|item| !matches!(item, Item::Jump { poll: Some(_), .. })) {
            item.for_each_target(|target| *target = leads_to[target.0 as usize].unwrap_or(*target));
        }
    }

    fn drop_unreachable(&mut self) {
        let mut is_used = vec![false; self.labels as usize];
        self.entries.iter().for_each(|(_, label)| is_used[label.0 as usize] = true);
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
                .map_while(|item| if let Item::Label(label) = item { Some(*label) } else { None })
                .any(|label| label == wanted)
        };
        let mut is_dropped = vec![false; self.items.len()];
        for index in 0..self.items.len() {
            if let [Item::Jump { test: Some(test), target: over, poll: None }, Item::Jump { test: None, target, poll }, ref rest @ ..] = self.items[index..]
                // The way back into a loop is the likely one, wherever the way out lies.
                && if poll.is_some() { test.can_poll() } else { comes_next(rest, over) }
            {
                self.items[index] = Item::Jump { test: Some(test.negated()), target, poll };
                self.items[index + 1] = Item::Jump { test: None, target: over, poll: None };
            }
            if let [Item::Jump { target, poll: None, .. }, ref rest @ ..] = self.items[index..] {
                is_dropped[index] = comes_next(rest, target);
            }
        }
        let mut is_dropped = is_dropped.into_iter();
        self.items.retain(|_| is_dropped.next() == Some(false));
    }
}
