//! Lays translated items out as [`Code`], and fuses optimized code into superinstructions.

use std::sync::atomic::AtomicU64;

use super::{Instruction, Item, Label, Switch, Translator};
use crate::code::{Catch, Code, PREFIX_WORDS, SiteGroup, Tier};
use crate::machine::op;
use crate::ops::branch::Goto;
use crate::ops::source::{A, Acc, Operand};
use crate::ops::superinstructions;
use crate::ops::switch::{LookupSwitch, TableSwitch, table_from};

impl Switch {
    /// The lowest case, if a table indexed from it would not be much larger than the list of cases.
    fn lowest(&self) -> Option<i32> {
        let (lowest, highest) = (self.cases[0].0, self.cases[self.cases.len() - 1].0);
        (highest.abs_diff(lowest) as usize <= 128 + 8 * self.cases.len()).then_some(lowest)
    }

    /// The entries that follow the instruction, given how to turn a label into an offset.
    fn table(&self, offset_of: impl Fn(Label) -> i32) -> Vec<i32> {
        let default = offset_of(self.default);
        let cases = self
            .cases
            .iter()
            .map(|&(case, label)| (case, offset_of(label)));
        match self.lowest() {
            Some(lowest) => table_from(lowest, default, cases),
            None => LookupSwitch::table(default, cases),
        }
    }
}

impl Item {
    #[inline]
    pub(super) fn instruction(&self) -> Option<Instruction> {
        Some(match *self {
            Item::Label(_) => return None,
            Item::Step(instruction) | Item::End(instruction) => instruction,
            Item::Jump {
                test: None,
                target,
                poll,
            } => {
                let op = if poll.is_some() {
                    op::<Goto<true>>()
                } else {
                    op::<Goto<false>>()
                };
                Instruction {
                    target: Some(target),
                    site: poll,
                    ..Instruction::new(op)
                }
            }
            Item::Jump {
                test: Some(test),
                target,
                poll,
            } => {
                let test = test.normalized();
                Instruction {
                    a: test.left.field() as i16,
                    b: test.right.field() as i16,
                    wide: test.right.constant().unwrap_or(0),
                    target: Some(target),
                    site: poll,
                    ..Instruction::new(test.select(poll.is_some()))
                }
            }
            Item::Switch(ref switch) => {
                let op = match (switch.lowest(), switch.key) {
                    (None, _) => op::<LookupSwitch>(),
                    (_, Operand::Acc(_)) => op::<TableSwitch<Acc>>(),
                    _ => op::<TableSwitch<A>>(),
                };
                Instruction {
                    a: switch.key.field() as i16,
                    c: switch.lowest().unwrap_or(0),
                    ..Instruction::new(op)
                }
            }
        })
    }
}

impl Translator<'_> {
    pub(super) fn assemble(self) -> Code {
        let mut words: Vec<u64> = Vec::with_capacity(PREFIX_WORDS + 3 * self.items.len());
        words.resize(PREFIX_WORDS, 0);
        let mut offsets = vec![0; self.labels as usize];
        let (mut sites, mut jumps, mut switches, mut ops) = (
            Vec::with_capacity(self.items.len()),
            Vec::new(),
            Vec::new(),
            Vec::new(),
        );
        let (mut site_groups, mut calls, mut indices) = (Vec::new(), Vec::new(), Vec::new());
        for item in &self.items {
            let (index, offset) = (words.len(), 8 * (words.len() - PREFIX_WORDS) as i32);
            let Some(Instruction {
                op,
                a,
                b,
                c,
                wide,
                target,
                site,
                is_call,
                ..
            }) = item.instruction()
            else {
                if let Item::Label(label) = item {
                    offsets[label.0 as usize] = offset;
                }
                continue;
            };
            let c = if target.is_some() { 0 } else { c };
            let operands =
                u64::from(a as u16) | u64::from(b as u16) << 16 | u64::from(c as u32) << 32;
            words.extend_from_slice(&[op.handler as usize as u64, operands, wide]);
            words.truncate(index + op.words);
            if let Some(site) = site {
                let word = index - PREFIX_WORDS;
                site_groups.resize(
                    word / 32 + 1,
                    SiteGroup {
                        starts: 0,
                        before: sites.len() as u32,
                    },
                );
                site_groups[word / 32].starts |= 1 << (word % 32);
                sites.push(site);
            }
            jumps.extend(target.map(|target| (index, offset, target)));
            if let Item::Switch(switch) = item {
                switches.push((index, offset, switch));
                words.resize(words.len() + switch.table(|_| 1).len() / 2, 0);
            }
            if let Some(site) = site.filter(|_| is_call && self.tier == Tier::Baseline) {
                calls.push((site.pc, offset as u32));
            }
            if self.tier == Tier::Optimized {
                ops.push(op);
                indices.push(index);
            }
        }
        for (index, offset, target) in jumps {
            words[index + 1] |= u64::from((offsets[target.0 as usize] - offset) as u32) << 32;
        }
        for (index, offset, switch) in switches {
            let table = switch.table(|label| offsets[label.0 as usize] - offset);
            for (word, [low, high]) in words[index + 2..].iter_mut().zip(table.as_chunks().0) {
                *word = u64::from(*low as u32) | u64::from(*high as u32) << 32;
            }
        }
        for (first, index) in indices.into_iter().enumerate() {
            words[index] = superinstructions::longest(&ops[first..]).handler as usize as u64;
        }

        let offset_of = |label: Label| offsets[label.0 as usize] as u32;
        let catch = |&(scope, entry, label)| Catch {
            scope,
            entry,
            offset: offset_of(label),
        };
        let mut entries: Vec<_> = self
            .entries
            .iter()
            .map(|&(pc, label)| (pc, offset_of(label)))
            .collect();
        entries.sort_unstable();
        entries.dedup();
        calls.sort_unstable();
        Code {
            method: self.method,
            source: self.source,
            tier: self.tier,
            locals: self.source.map_or_else(
                || self.method.argument_slots(),
                |code| code.max_locals.into(),
            ),
            extent: self.extent(),
            locked_from: self.locked_from.map(offset_of),
            catches: self.catches.iter().map(catch).collect(),
            words: words.into_iter().map(AtomicU64::new).collect(),
            sites: sites.into(),
            site_groups: site_groups.into(),
            scopes: self.scopes.into(),
            entries: entries.into(),
            calls: calls.into(),
            baseline: None,
            optimizations: 0.into(),
            maps: Default::default(),
        }
    }
}
