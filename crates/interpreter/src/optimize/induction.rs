//! Counted loops: takes the bounds checks and the poll out of `for (i = start; i < limit; i++)`.
//!
//! Inside such a loop `i` lies between `start` and `limit - 1`. So if `a[i + k]` is in bounds at both
//! ends, it is for every iteration, and two guards before the loop replace all the checks in it. A
//! third guard makes sure that the loop ends soon enough to need no poll.

use classfile::{Condition, Kind};
use rustc_hash::FxHashMap;

use super::Options;
use super::hoist::{Preheader, values_of};
use crate::frame::Slot;
use crate::ir::{
    Graph, Guess, Instruction, Label, Loop, Operand, Operator, Order, Statement, Test, ValueSet,
};

/// Statements that a loop may run between polls: a few milliseconds' worth.
const LONGEST_WITHOUT_POLL: i64 = 1 << 24;
/// With fewer iterations than this, the guards would cost more than they save.
const FEWEST_ITERATIONS: f32 = 3.0;

/// A sum of values that do not change in the loop, each added or subtracted, and a constant.
#[derive(Clone, Default)]
struct Sum {
    terms: Vec<(Operator, Operand)>,
    constant: i64,
}

impl Sum {
    fn of(operand: Operand, constant: i64) -> Sum {
        let mut sum = Sum {
            terms: Vec::new(),
            constant,
        };
        sum.add(Operator::LAdd, operand);
        sum
    }

    /// `how` is `LAdd` or `LSub`.
    fn add(&mut self, how: Operator, operand: Operand) {
        match operand.integer() {
            Some(number) if how == Operator::LAdd => self.constant += number,
            Some(number) => self.constant -= number,
            None => self.terms.push((how, operand)),
        }
    }

    fn plus(&self, other: &Sum) -> Sum {
        Sum {
            terms: [&self.terms[..], &other.terms].concat(),
            constant: self.constant + other.constant,
        }
    }
}

struct CountedLoop {
    counter: Slot,
    /// The bounds of the counter in the blocks that `body` dominates.
    lowest: Sum,
    highest: Sum,
    body: Label,
    step: i64,
}

struct Analysis<'a> {
    order: &'a Order,
    of: &'a Loop,
    preheader: Preheader,
    varying: ValueSet,
    /// The loop's additions and subtractions.
    sums: FxHashMap<Slot, (Operator, Operand, Operand)>,
}

/// Returns whether anything changed.
pub fn simplify_counted_loops(graph: &mut Graph, options: Options) -> bool {
    let order = graph.order();
    let mut has_changed = false;
    for one in order.loops() {
        let Some(preheader) = Preheader::of(graph, &order, &one) else {
            continue;
        };
        let analysis = Analysis::new(graph, &order, &one, preheader);
        let iterations = graph[one.header].frequency / graph[preheader.block].frequency;
        let Some(counted) = analysis.counted(graph) else {
            continue;
        };
        let may_guess = |guess| (options.may_guess)(&graph.states[preheader.state], guess);
        let (may_check_early, may_be_short) =
            (may_guess(Guess::Bounds), may_guess(Guess::ShortLoop));
        if iterations < FEWEST_ITERATIONS || !may_check_early {
            continue;
        }
        analysis.forbid_overflow(graph, &counted);
        analysis.check_bounds_early(graph, &counted);
        if may_be_short {
            analysis.remove_poll(graph, &counted);
        }
        has_changed = true;
    }
    has_changed
}

impl<'a> Analysis<'a> {
    fn new(graph: &Graph, order: &'a Order, of: &'a Loop, preheader: Preheader) -> Analysis<'a> {
        let mut sums = FxHashMap::default();
        for statement in of.blocks.iter().flat_map(|block| &graph[*block].statements) {
            if let Instruction::Compute {
                operator,
                result,
                left,
                right,
            } = statement.instruction
                && matches!(operator, Operator::IAdd | Operator::ISub)
            {
                sums.insert(result, (operator, left, right));
            }
        }
        let varying = values_of(graph, of);
        Analysis {
            order,
            of,
            preheader,
            varying,
            sums,
        }
    }

    fn is_invariant(&self, operand: Operand) -> bool {
        operand
            .slot()
            .is_none_or(|value| !self.varying.contains(value.number()))
    }

    fn runs_every_time(&self, block: Label) -> bool {
        let mut latches = self.of.latches.iter();
        latches.all(|latch| self.order.dominates(block, *latch))
    }

    /// If `operand` is the counter plus something that does not change: that something.
    fn offset_from(&self, counter: Slot, operand: Operand) -> Option<Sum> {
        if operand == counter.into() {
            return Some(Sum::default());
        }
        let (how, varying, fixed) = match *self.sums.get(&operand.slot()?)? {
            (Operator::IAdd, left, right) if self.is_invariant(left) => {
                (Operator::LAdd, right, left)
            }
            (Operator::IAdd, left, right) => (Operator::LAdd, left, right),
            (_, left, right) => (Operator::LSub, left, right),
        };
        if !self.is_invariant(fixed) {
            return None;
        }
        let mut sum = self.offset_from(counter, varying)?;
        sum.add(how, fixed);
        Some(sum)
    }

    fn counted(&self, graph: &Graph) -> Option<CountedLoop> {
        let blocks = self.of.blocks.iter().copied();
        blocks
            .filter(|block| self.runs_every_time(*block))
            .find_map(|block| {
                let Instruction::Branch {
                    test,
                    target,
                    otherwise,
                } = *graph[block].terminator()
                else {
                    return None;
                };
                let Test::Compare {
                    kind: Kind::Int,
                    condition,
                    left,
                    right,
                    ..
                } = test
                else {
                    return None;
                };
                let (body, condition) =
                    match (self.of.contains(target), self.of.contains(otherwise)) {
                        (true, false) => (target, condition),
                        (false, true) => (otherwise, condition.negated()),
                        _ => return None,
                    };
                if self.order.predecessors[body.index()].len() != 1 {
                    return None;
                }
                self.counted_by(graph, body, left, condition, right)
                    .or_else(|| self.counted_by(graph, body, right, condition.swapped(), left))
            })
    }

    /// For a loop that goes on into `body` while `tested condition limit`.
    fn counted_by(
        &self,
        graph: &Graph,
        body: Label,
        tested: Operand,
        condition: Condition,
        limit: Operand,
    ) -> Option<CountedLoop> {
        let counter = tested.slot()?;
        let index = graph[self.of.header]
            .parameters
            .iter()
            .position(|one| *one == counter)?;
        let mut steps = self.of.latches.iter().map(|latch| {
            let step = self.offset_from(counter, graph[*latch].arguments[index])?;
            step.terms.is_empty().then_some(step.constant)
        });
        let step = steps.next()??;
        if !steps.all(|other| other == Some(step))
            || !self.is_invariant(limit)
            || step.abs() > 1 << 20
        {
            return None;
        }
        let start = Sum::of(graph[self.preheader.block].arguments[index], 0);
        let (lowest, highest) = match condition {
            Condition::Lt if step > 0 => (start, Sum::of(limit, -1)),
            Condition::Le if step > 0 => (start, Sum::of(limit, 0)),
            Condition::Gt if step < 0 => (Sum::of(limit, 1), start),
            Condition::Ge if step < 0 => (Sum::of(limit, 0), start),
            _ => return None,
        };
        Some(CountedLoop {
            counter,
            lowest,
            highest,
            body,
            step,
        })
    }

    fn compute(
        &self,
        graph: &mut Graph,
        operator: Operator,
        left: Operand,
        right: Operand,
    ) -> Operand {
        let result = graph.new_value(Kind::Long);
        let compute = Instruction::Compute {
            operator,
            result,
            left,
            right,
        };
        self.preheader.add(graph, Statement::new(compute));
        result.into()
    }

    /// Adds up the terms as `long`s, in which nothing can overflow.
    fn total(&self, graph: &mut Graph, terms: &[(Operator, Operand)]) -> Operand {
        terms.iter().fold(Operand::long(0), |total, &(how, term)| {
            let widened = self.compute(graph, Operator::I2L, term, Operand::UNUSED);
            self.compute(graph, how, total, widened)
        })
    }

    /// Guards that `small <= large`.
    fn require(&self, graph: &mut Graph, small: &Sum, large: &Sum, guess: Guess) {
        let left = self.total(graph, &small.terms);
        let right = self.total(graph, &large.terms);
        let slack = Operand::long(large.constant - small.constant);
        let right = self.compute(graph, Operator::LAdd, right, slack);
        let test = Test::compare(Kind::Long, left, Condition::Le, right);
        self.preheader.guard(graph, test, true, guess);
    }

    /// The bounds hold only if the last step does not wrap around.
    fn forbid_overflow(&self, graph: &mut Graph, counted: &CountedLoop) {
        let step = Sum::of(Operand::long(counted.step), 0);
        if counted.step > 0 {
            let largest = Sum::of(Operand::int(i32::MAX), 0);
            self.require(graph, &counted.highest.plus(&step), &largest, Guess::Bounds);
        } else {
            let smallest = Sum::of(Operand::int(i32::MIN), 0);
            self.require(graph, &smallest, &counted.lowest.plus(&step), Guess::Bounds);
        }
    }

    fn check_bounds_early(&self, graph: &mut Graph, counted: &CountedLoop) {
        for &block in &self.of.blocks {
            // An access that is made only sometimes may well be out of bounds at one end.
            if !self.order.dominates(counted.body, block) || !self.runs_every_time(block) {
                continue;
            }
            let mut statements = std::mem::take(&mut graph[block].statements);
            statements.retain(|statement| {
                if let Instruction::Guard {
                    test,
                    expected: true,
                    ..
                } = statement.instruction
                    && let Test::InBounds { index, length } = test
                    && self.is_invariant(length)
                    && let Some(offset) = self.offset_from(counted.counter, index)
                {
                    let (first, last) =
                        (counted.lowest.plus(&offset), counted.highest.plus(&offset));
                    self.require(graph, &Sum::default(), &first, Guess::Bounds);
                    self.require(graph, &last, &Sum::of(length, -1), Guess::Bounds);
                    return false;
                }
                true
            });
            graph[block].statements = statements;
        }
    }

    fn remove_poll(&self, graph: &mut Graph, counted: &CountedLoop) {
        let blocks = &self.of.blocks;
        if blocks[1..]
            .iter()
            .any(|block| self.order.is_loop_header(*block))
        {
            return;
        }
        let statements = || blocks.iter().flat_map(|block| &graph[*block].statements);
        // An intrinsic may take long without polling.
        if statements().any(|one| matches!(one.instruction, Instruction::Call { .. })) {
            return;
        }
        let iterations = LONGEST_WITHOUT_POLL / statements().count() as i64;
        let span = Sum::of(Operand::long(iterations * counted.step.abs()), 0);
        self.require(
            graph,
            &counted.highest,
            &counted.lowest.plus(&span),
            Guess::ShortLoop,
        );
        for &block in blocks {
            let statements = &mut graph[block].statements;
            statements.retain(|one| !matches!(one.instruction, Instruction::LoopHead { .. }));
        }
    }
}
