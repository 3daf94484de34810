//! The blocks of one method's bytecode, and the order in which they are translated.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::Ordering::Relaxed;

use classfile::{Bytecode, Code, decode};
use runtime::{Location, Method};

use super::inline::{Exit, Profile};
use super::stack::Entry;
use super::{Instruction, Item, Label, Translator};
use crate::code::{Site, Tier};
use crate::machine::op;
use crate::observer::{Observe, observers_of};
use crate::ops::branch::Test;
use crate::tiers::{ColdLoop, LoopHeat};

/// What is known of one bytecode offset.
#[derive(Clone, Copy, Default)]
struct Point {
    /// Some branch names it.
    is_target: bool,
    /// A backward one does.
    is_loop_head: bool,
    /// A way there will turn up later: from the repeated test of its loop, or from a throw.
    is_reached_later: bool,
    /// A translated branch leads there, with this many slots on the method's own stack.
    reached: Option<u16>,
    is_placed: bool,
}

/// A method being translated, itself or inlined.
pub struct Body {
    pub method: &'static Method,
    pub code: Option<Code<'static>>,
    pub locals: usize,
    pub scope: u16,
    /// `None` for the method itself.
    pub exit: Option<Exit>,
    pub profile: Profile,
    /// The current bytecode's offset, and the next one's.
    pub pc: u32,
    pub next: u32,
    pub has_subroutines: bool,
    pub has_monitors: bool,
    first_label: u32,
    points: Vec<Point>,
    pending: BinaryHeap<Reverse<u32>>,
    /// A bit per local that is ever stored to; the last stands for all the rest.
    stored: u64,
}

/// The most bytecodes in a loop test that is repeated, or in a throwing path that is moved aside.
const SHORT_RUN: usize = 16;

impl Body {
    pub(super) fn new(
        translator: &mut Translator,
        method: &'static Method,
        code: Option<Code<'static>>,
        exit: Option<Exit>,
    ) -> Body {
        let length = code.map_or(0, |code| code.bytecode.len());
        let is_optimized = translator.tier == Tier::Optimized;
        let mut body = Body {
            method,
            code,
            locals: code.map_or_else(|| method.argument_slots(), |code| code.max_locals.into()),
            scope: 0,
            exit,
            profile: if is_optimized {
                Profile::of(method)
            } else {
                Profile::default()
            },
            pc: 0,
            next: 0,
            has_subroutines: false,
            has_monitors: false,
            first_label: translator.labels,
            points: vec![Point::default(); length + 1],
            pending: BinaryHeap::new(),
            stored: 0,
        };
        translator.labels += length as u32 + 1;
        let mut loops = Vec::new();
        let Some(code) = code else { return body };
        for (pc, bytecode) in code.instructions() {
            bytecode.for_each_target(|target| {
                body.points[target as usize].is_target = true;
                body.points[target as usize].is_loop_head |= target <= pc;
            });
            match bytecode {
                Bytecode::Store(..) | Bytecode::Increment(..) => bytecode
                    .locals()
                    .for_each(|local| body.stored |= 1 << local.min(63)),
                Bytecode::Goto(head) if head <= pc && is_optimized => loops.push(head),
                Bytecode::Jsr(_) => body.has_subroutines = true,
                Bytecode::MonitorEnter => body.has_monitors = true,
                _ => {}
            }
        }
        for handler in code.handlers() {
            body.points[handler.handler as usize].is_target = true;
        }
        for head in loops {
            if let Some(first) = body.after_loop_test(head) {
                body.points[first as usize].is_reached_later = true;
            }
        }
        body
    }

    pub fn decode(&self, pc: u32) -> (Bytecode<'static>, u32) {
        decode(self.code.expect("bytecode").bytecode, pc).expect("verified")
    }

    pub fn frame(&self) -> Location {
        Location::new(self.method, self.pc)
    }

    pub(super) fn label(&self, pc: u32) -> Label {
        Label(self.first_label + pc)
    }

    pub fn stores_to(&self, local: usize) -> bool {
        self.stored >> local.min(63) & 1 != 0
    }

    pub fn is_target(&self, pc: u32) -> bool {
        self.points[pc as usize].is_target || self.points[pc as usize].is_reached_later
    }

    pub fn is_placed(&self, pc: u32) -> bool {
        self.points[pc as usize].is_placed
    }

    /// The first branch, return or throw from `pc` on and the offset after it, if that comes soon
    /// and nothing jumps in between.
    pub fn end_of_run(&self, mut pc: u32) -> Option<(Bytecode<'static>, u32)> {
        for _ in 0..SHORT_RUN {
            let (bytecode, next) = self.decode(pc);
            let mut branches = !bytecode.falls_through();
            bytecode.for_each_target(|_| branches = true);
            if branches {
                return Some((bytecode, next));
            }
            pc = Some(next).filter(|next| !self.points[*next as usize].is_target)?;
        }
        None
    }

    /// If the loop at `head` starts with a short test, the offset that follows it.
    pub fn after_loop_test(&self, head: u32) -> Option<u32> {
        let (bytecode, next) = self.end_of_run(head)?;
        let leaves = |target: u32| target > next && !self.points[next as usize].is_loop_head;
        matches!(bytecode, Bytecode::If(_, target) | Bytecode::IfCompare(_, _, target) | Bytecode::IfNull(_, target) if leaves(target)).then_some(next)
    }

    /// Notes that a branch leads to `pc`, with `depth` slots on this method's stack.
    pub(super) fn reach(&mut self, pc: u32, depth: usize) -> Label {
        let point = &mut self.points[pc as usize];
        point.is_target = true;
        if point.reached.replace(depth as u16).is_none() {
            self.pending.push(Reverse(pc));
        }
        self.label(pc)
    }

    /// The lowest block that has been reached but not translated.
    pub fn first_pending(&mut self) -> Option<u32> {
        while let Some(&Reverse(pc)) = self.pending.peek() {
            if !self.is_placed(pc) {
                return Some(pc);
            }
            self.pending.pop();
        }
        None
    }
}

impl Translator<'_> {
    /// Translates all that is reachable from the method's start or from its exception handlers.
    pub(super) fn blocks(&mut self, body: &mut Body) {
        let handlers = body.code.expect("bytecode").handlers();
        let reach_handlers = |translator: &mut Self, body: &mut Body| {
            for entry in body.code.expect("bytecode").handlers() {
                translator
                    .catches
                    .push((body.scope, entry, body.reach(entry.handler, 1)));
            }
        };
        let Some(exit) = body.exit.as_mut().filter(|_| handlers.len() > 0) else {
            reach_handlers(self, body);
            self.run_from(body, 0, false);
            return self.pending_blocks(body);
        };
        // An inlined method's handlers go out of line, and return by a jump.
        exit.is_joined = true;
        self.check_receiver();
        handlers.for_each(|entry| body.points[entry.handler as usize].is_reached_later = true);
        let entered = self.state.clone();
        self.run_from(body, 0, false);
        self.pending_blocks(body);
        self.state = entered;
        reach_handlers(self, body);
        self.out_of_line(None, |translator| translator.pending_blocks(body));
    }

    fn pending_blocks(&mut self, body: &mut Body) {
        while let Some(pc) = body.first_pending() {
            self.reset_stack(body.points[pc as usize].reached.expect("reached").into());
            if self.start_block(body, pc) {
                self.run_from(body, pc, true);
            }
        }
    }

    /// Makes the method's own stack `depth` entries, all at home.
    pub(super) fn reset_stack(&mut self, depth: usize) {
        self.state.stack.truncate(self.floor);
        self.state.stack.resize(self.floor + depth, Entry::Home);
        self.max_depth = self.max_depth.max(self.depth());
    }

    /// Translates until execution cannot go on. With `is_inside`, the first offset's label is passed over.
    pub(super) fn run_from(&mut self, body: &mut Body, mut pc: u32, mut is_inside: bool) {
        let code = body.code.expect("bytecode").bytecode;
        loop {
            let (bytecode, next) = decode(code, pc).expect("verified");
            if !is_inside && self.needs_label(body, pc, bytecode) {
                self.flush(self.floor..self.depth());
                if !body.is_placed(pc) {
                    body.reach(pc, self.depth() - self.floor);
                    if !self.start_block(body, pc) {
                        return;
                    }
                } else if !self.loop_again(body, pc) {
                    return self.jump(body, None, pc);
                }
            } else if body.is_target(pc) && !matches!(bytecode, Bytecode::Return(_)) {
                // Where paths merge, the frame map may give up on a local, so no entry may name one.
                for position in self.floor..self.depth() {
                    if let Entry::Slot(_) = self.state.stack[position] {
                        self.flush(position..position + 1);
                    }
                }
            }
            (body.pc, body.next, is_inside) = (pc, next, false);
            if let Some(marks) = &mut self.marks {
                marks.push((pc, self.items.len()));
            }
            if self.tier == Tier::Observed {
                let (a, c, site) = (observers_of(self.method), pc as i32, Some(self.site(body)));
                self.emit(Instruction {
                    a,
                    c,
                    site,
                    ..Instruction::new(op::<Observe>())
                });
            }
            let Some(following) = self.bytecode(body, bytecode) else {
                return;
            };
            self.settle();
            pc = following;
        }
    }

    /// Whether the way back to `head` repeats the loop's test instead, saving a jump per iteration.
    fn loop_again(&self, body: &Body, head: u32) -> bool {
        let point = body.points[head as usize];
        self.tier == Tier::Optimized
            && point.is_loop_head
            && body.pc >= head
            && matches!(body.decode(body.pc).0, Bytecode::Goto(_))
            && body
                .after_loop_test(head)
                .is_some_and(|first| first <= body.pc && body.is_placed(first))
    }

    fn needs_label(&self, body: &Body, pc: u32, bytecode: Bytecode) -> bool {
        let point = body.points[pc as usize];
        match self.tier {
            _ if point.is_loop_head || point.is_reached_later => true,
            // Repeating a return costs less than jumping to it.
            Tier::Baseline | Tier::Optimized if matches!(bytecode, Bytecode::Return(_)) => false,
            // Constant folding may have removed every branch to it.
            Tier::Optimized => point.reached.is_some(),
            _ => point.is_target,
        }
    }

    /// Places the label at `pc`. False if the block is to be left out.
    fn start_block(&mut self, body: &mut Body, pc: u32) -> bool {
        body.points[pc as usize].is_placed = true;
        self.place(body.label(pc));
        // Halves are at home too now, as other branches to here may have left them.
        self.reset_stack(self.depth() - self.floor);
        if !body.points[pc as usize].is_loop_head || body.exit.is_some() || !self.tier.is_fused() {
            return true;
        }
        self.entries.push((pc as u16, body.label(pc)));
        let site = Some(Site {
            pc: pc as u16,
            ..self.site(body)
        });
        if self.tier == Tier::Baseline {
            self.emit(Instruction {
                site,
                ..Instruction::new(op::<LoopHeat>())
            });
        } else if self.may_omit
            && body
                .profile
                .baseline
                .and_then(|code| code.entry_at(pc))
                .is_some_and(|head| head.c_cell().load(Relaxed) == 0)
        {
            self.end(Instruction {
                site,
                ..Instruction::new(op::<ColdLoop>())
            });
            return false;
        }
        true
    }

    /// Emits a jump to `target`. The stack is at home. A jump to a placed label may close a cycle, so it polls.
    pub(super) fn jump(&mut self, body: &mut Body, test: Option<Test>, target: u32) {
        let poll = body.is_placed(target).then(|| Site {
            pc: target as u16,
            ..self.site(body)
        });
        let target = body.reach(target, self.depth() - self.floor);
        match test {
            Some(test) if poll.is_some() && !test.can_poll() => {
                let stay = self.new_label();
                self.append(Item::Jump {
                    test: Some(test.negated()),
                    target: stay,
                    poll: None,
                });
                self.append(Item::Jump {
                    test: None,
                    target,
                    poll,
                });
                self.place(stay);
            }
            _ => self.append(Item::Jump { test, target, poll }),
        }
    }
}
