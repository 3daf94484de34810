//! Branches and switches. A way that has never been taken becomes a way out of the optimized code.

use super::paths::Paths;
use super::{Builder, Point};
use crate::ir::{Cases, Counts, Instruction, Label, Operand, Reason, Statement, Test};

/// How often a way is taken that never has been, where the optimizer may not count on that.
const UNSEEN_SHARE: f32 = 0.001;

impl Builder<'_> {
    /// Splits the current path by a test that holds for this `share` of the runs, and has `arm` go
    /// on with each answer that is possible.
    pub(super) fn split(
        &mut self,
        mut test: Test,
        share: f32,
        mut arm: impl FnMut(&mut Self, bool),
    ) {
        let Some(block) = self.current else { return };
        let mut is_same = true;
        if let Some(answer) = self.knowledge.decide(&mut test, &mut is_same) {
            return arm(self, answer);
        }
        let frequency = self.frequency();
        let yes = self.new_block(frequency * share, Some(block));
        let no = self.new_block(frequency * (1.0 - share), Some(block));
        let (target, otherwise) = if is_same { (yes, no) } else { (no, yes) };
        let branch = Instruction::Branch {
            test,
            target,
            otherwise,
        };
        self.graph[block].statements.push(Statement::new(branch));
        self.size += 1;

        let memory = self.knowledge.memory.clone();
        for (answer, block) in [(true, yes), (false, no)] {
            self.resume(block);
            self.knowledge.memory = memory.clone();
            self.knowledge.learn_outcome(test, answer == is_same);
            arm(self, answer);
        }
    }

    pub(super) fn branch(
        &mut self,
        at: &mut Point,
        from: Label,
        mut test: Test,
        targets: [Label; 2],
        paths: &mut Paths,
    ) {
        test.for_each_operand(&mut |operand| *operand = self.read(at, *operand));
        let source = at.source();
        let Counts::Branch { taken, not_taken } = source.profile.counts[at.index] else {
            unreachable!("baseline code counts every branch")
        };
        // A loop that is still running for the first time will end nonetheless.
        let is_first_exit = |to: Label| {
            let mut around = source.loops.iter().filter(|one| one.contains(from));
            !source.covers(to)
                || around
                    .next()
                    .is_some_and(|one| !one.contains(to) && source.exits_of(one) == 0)
        };
        let mut counts = [taken, not_taken];
        for (count, to) in counts.iter_mut().zip(targets) {
            if *count == 0 && taken | not_taken != 0 && is_first_exit(to) {
                *count = 1;
            }
        }

        let is_known = self
            .knowledge
            .decide(&mut test.clone(), &mut true)
            .is_some();
        if self.request.speculates && !is_known {
            match counts {
                [0, 0] => _ = self.add_checked(at, Instruction::Deoptimize(Reason::Unseen)),
                [0, _] | [_, 0] => self.guard(at, test, counts[1] == 0, Reason::Unseen),
                _ => {}
            }
        }
        let share = match counts.map(|count| count as f32) {
            [0.0, 0.0] => 0.5,
            [0.0, _] => UNSEEN_SHARE,
            [_, 0.0] => 1.0 - UNSEEN_SHARE,
            [yes, no] => yes / (yes + no),
        };
        self.split(test, share, |builder, answer| {
            builder.jump(
                at.scope,
                at.frame.clone(),
                targets[usize::from(!answer)],
                paths,
            );
        });
    }

    pub(super) fn switch(
        &mut self,
        at: &mut Point,
        key: Operand,
        cases: &Cases,
        paths: &mut Paths,
    ) {
        let key = self.read(at, key);
        if let Some(key) = key.integer() {
            return self.jump(
                at.scope,
                at.frame.clone(),
                cases.target_of(key as i32),
                paths,
            );
        }
        let Some(block) = self.current else { return };
        let (scope, source) = (at.scope, &*at.scope.source);
        let targets = source.statement(at.index).instruction.targets();
        let first_of = |to: Label| source.blocks[to.index()].start;
        let runs = |to: Label| source.runs(first_of(to)).unwrap_or(1) as f32;
        let total: f32 = targets.iter().map(|to| runs(*to)).sum();
        let (frequency, memory) = (self.frequency(), self.knowledge.memory.clone());

        let mut unseen = None;
        let mut arms = Vec::with_capacity(targets.len());
        for &to in &targets {
            let is_unseen = runs(to) == 0.0 && self.request.speculates;
            if let (true, Some(shared)) = (is_unseen, unseen) {
                arms.push(shared);
                continue;
            }
            let share = (runs(to) / total.max(1.0)).max(UNSEEN_SHARE);
            let arm = self.new_block(frequency * share, Some(block));
            arms.push(arm);
            self.resume(arm);
            self.knowledge.memory = memory.clone();
            if is_unseen {
                unseen = Some(arm);
                self.add_checked(at, Instruction::Deoptimize(Reason::Unseen));
            } else {
                self.jump(scope, at.frame.clone(), to, paths);
            }
        }
        let mut switch = Instruction::Switch {
            key,
            cases: Box::new(cases.clone()),
        };
        switch.for_each_target_mut(|to| {
            *to = arms[targets.iter().position(|one| one == to).expect("a target")]
        });
        self.graph[block].statements.push(Statement::new(switch));
        self.size += targets.len();
    }
}
