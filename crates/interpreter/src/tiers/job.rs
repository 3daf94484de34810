//! One optimization, from the profile to the installed code.

use classfile::Constant;
use runtime::{Class, Method, MethodBody, Thread};

use super::first::{INSTALLING, listing_of, style_of, translation_of};
use super::table::{Assumptions, Goal, table};
use super::{assumptions, policy};
use crate::ir::{Graph, Guess, Instruction, Label, Profile, Reason, State};
use crate::native::Unit;
use crate::optimize::{self, Liveness, Program, Request, Target};
use crate::threaded::{self, Optimization, Tier, Translation};
use crate::{hooks, settings};

/// Longer bytecode is not optimized as a whole, and a larger graph is not compiled.
const LONGEST_METHOD: usize = 16_000;
const LARGEST_GRAPH: usize = 8_000;
/// Slots of an optimized frame. See [`runtime::VmStack::SLACK`].
const LARGEST_FRAME: usize = 760;

/// Answers the builder's questions, and notes what the answers count on.
struct Job {
    goal: Goal,
    baselines: Vec<&'static Translation>,
    assumptions: Assumptions,
    wrong_guesses: Vec<(&'static Method, u16, Guess)>,
}

impl Program for Job {
    fn profile(&mut self, method: &'static Method) -> Option<(u16, &'static MethodBody, Profile)> {
        let baseline = if self.baselines.is_empty() {
            self.goal.baseline
        } else {
            baseline_of(translation_of(method))
        };
        let body = baseline.body?;
        if baseline.tier != Tier::Baseline
            || hooks::observes(method)
            || body.code.bytecode.len() > LONGEST_METHOD
        {
            return None;
        }
        // Which intrinsic it was makes no difference to where the statements lie.
        let leaf: Option<runtime::Leaf> = baseline.tries_leaf.then_some(|_, _| None);
        let listing = listing_of(method, Some(body), Tier::Baseline, leaf);
        let profile = threaded::read_profile(baseline, listing, style_of(Tier::Baseline));
        self.baselines.push(baseline);
        self.assumptions.methods.push(method);
        Some((self.baselines.len() as u16 - 1, body, profile))
    }

    fn stand_in_for(&mut self, method: &'static Method) {
        if !self.assumptions.methods.contains(&method) {
            self.assumptions.methods.push(method);
        }
    }

    fn optimized_size(&self, method: &'static Method) -> Option<usize> {
        let baseline = baseline_of(Translation::current(method)?);
        let goal = Goal {
            baseline,
            loop_head: None,
        };
        Some(table().histories.get(&goal)?.current?.1)
    }

    fn only_selection(
        &mut self,
        class: &'static Class,
        resolved: &'static Method,
    ) -> Option<&'static Method> {
        let selected = table().hierarchy.only_selection(class, resolved)?;
        let arena = self.goal.class().arena;
        if !arena.is_outlived_by(selected.class().arena) || !arena.is_outlived_by(class.arena) {
            return None;
        }
        if !self
            .assumptions
            .selections
            .contains(&(class, resolved, selected))
        {
            self.assumptions
                .selections
                .push((class, resolved, selected));
        }
        Some(selected)
    }

    fn may_guess(&self, method: u16, pc: u16, guess: Guess) -> bool {
        let method = self.baselines[usize::from(method)].method;
        !self.wrong_guesses.contains(&(method, pc, guess))
    }
}

fn baseline_of(code: &'static Translation) -> &'static Translation {
    code.origin().map_or(code, |(baseline, _)| baseline)
}

pub fn run(cx: &mut Thread, goal: Goal, tier: Tier) {
    let (changes, retries, wrong_guesses) = {
        let table = table();
        let history = &table.histories[&goal];
        (
            table.changes,
            history.retries,
            history.wrong_guesses.clone(),
        )
    };
    let mut job = Job::new(goal, wrong_guesses);
    let speculates = retries < policy::SPECULATIVE_TRIES && !policy::is_eager();
    let has_room = || {
        settings()
            .compiler
            .as_ref()
            .is_some_and(|compiler| compiler.has_room())
    };
    let mut made = None;
    if tier == Tier::Optimized || has_room() {
        let graph = job.build(cx, tier, speculates);
        made = cx.in_safe_region(|| job.finish(&mut graph?, tier, false));
    }

    let mut table = table();
    let is_valid =
        table.changes == changes && assumptions::still_hold(&mut table, &job.assumptions);
    let history = table
        .histories
        .get_mut(&goal)
        .expect("its class is kept loaded");
    history.wanted = None;
    let Some((code, size)) = made else {
        history.refused = Some(tier);
        return print(goal, tier, "refused");
    };
    let is_wanted = goal.loop_head.is_some()
        || Translation::current(goal.baseline.method)
            .is_some_and(|one| std::ptr::eq(baseline_of(one), goal.baseline));
    if !is_valid || !is_wanted {
        return;
    }
    let code = code.keep();
    history.retries +=
        u32::from(history.failures > 0 && history.current.is_some_and(|(old, _)| old.tier >= tier));
    (history.current, history.heat, history.failures) = (Some((code, size)), 0, 0);
    table.valid.push((code, job.assumptions));
    let _installing = INSTALLING.lock();
    match goal.loop_head {
        Some(offset) => goal.baseline.set_loop_code(offset, Some(code)),
        None => code.install(),
    }
    print(goal, tier, format_args!("{} bytes", code.size()));
}

/// A line of `-XX:+PrintCompilation`.
pub fn print(goal: Goal, tier: Tier, outcome: impl std::fmt::Display) {
    use std::io::Write;
    if settings().tiering.prints {
        let time = runtime::vm().started.elapsed().as_millis();
        let kind = if goal.loop_head.is_some() { '%' } else { ' ' };
        let tier = format!("{tier:?}").to_lowercase();
        let method = classfile::dump::escaped(&goal.baseline.method.to_string());
        _ = writeln!(
            std::io::stdout(),
            "{time:>7} {kind} {tier:<9} {method} ({outcome})"
        );
    }
}

impl Job {
    fn new(goal: Goal, wrong_guesses: Vec<(&'static Method, u16, Guess)>) -> Job {
        Job {
            goal,
            baselines: Vec::new(),
            assumptions: Assumptions::default(),
            wrong_guesses,
        }
    }

    fn build(&mut self, cx: &Thread, tier: Tier, speculates: bool) -> Option<Graph> {
        let request = Request {
            method: self.goal.baseline.method,
            loop_head: self.goal.loop_head,
            speculates,
            target: target_of(tier),
            is_interim: tier == Tier::Optimized && policy::can_compile(),
            keeps_variables: hooks::may_observe_more(),
        };
        optimize::build(cx, self, request)
    }

    /// Returns the code, and how many statements it has.
    fn finish(
        &self,
        graph: &mut Graph,
        tier: Tier,
        wants_listing: bool,
    ) -> Option<(Translation, usize)> {
        let target = target_of(tier);
        let may_guess = |state: &State, guess| self.may_guess(state.method, state.pc, guess);
        let options = optimize::Options {
            target,
            keeps_variables: hooks::may_observe_more(),
            may_guess: &may_guess,
        };
        optimize::improve(graph, options);
        if let Some(interval) = settings().tiering.forced_exits {
            force_exits(graph, interval);
        }
        log::trace!("{:?} for {tier:?}\n{graph}", self.goal.baseline.method);

        let order = graph.order();
        let size: usize = order
            .blocks
            .iter()
            .map(|block| graph[*block].statements.len())
            .sum();
        if size > LARGEST_GRAPH {
            return None;
        }
        let liveness = Liveness::of(graph, &order);
        let homes = optimize::allocate(graph, &order, &liveness);
        if homes.extent > LARGEST_FRAME {
            return None;
        }
        let laid_out = optimize::lay_out(graph, &order, &liveness, &homes, target);
        let mut reentries: Vec<Label> = Vec::new();
        if target == Target::Machine {
            reentries.extend(
                order
                    .blocks
                    .iter()
                    .filter(|block| order.is_loop_header(**block)),
            );
        }
        let optimization = Optimization {
            baselines: self.baselines[..].into(),
            loop_head: self.goal.loop_head,
            states: laid_out.states,
            reentries: reentries.clone(),
        };
        let (code, offsets) =
            threaded::encode_optimized(&laid_out.listing, optimization, style_of(tier));
        if target == Target::Threaded {
            return Some((code, size));
        }

        let addresses_in = |(block, start): (&crate::ir::Block, &usize)| {
            let offsets = &offsets[*start..][..block.statements.len()];
            offsets.iter().map(|offset| code.address(*offset)).collect()
        };
        let unit = Unit {
            name: format!("{:?}", code.method),
            graph,
            liveness: &liveness,
            homes: &homes.slots,
            arguments: homes.arguments,
            start: code.address(0),
            addresses: graph
                .blocks
                .iter()
                .zip(&laid_out.starts)
                .map(addresses_in)
                .collect(),
            reentries: &reentries,
            is_loop: self.goal.loop_head.is_some(),
            wants_listing,
        };
        code.attach(settings().compiler.as_ref()?.compile(&unit)?);
        Some((code, size))
    }
}

fn target_of(tier: Tier) -> Target {
    match tier {
        Tier::Compiled => Target::Machine,
        _ => Target::Threaded,
    }
}

/// Makes one in so many guards fail always, and so tests what their states say.
fn force_exits(graph: &mut Graph, interval: u32) {
    let mut seed = graph.kinds.len() as u32;
    for block in &mut graph.blocks {
        let chosen = block.statements.iter().position(|statement| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let can_exit = statement.state.is_some() && !statement.instruction.is_safepoint();
            can_exit && (seed >> 8).is_multiple_of(interval.max(1))
        });
        if let Some(index) = chosen {
            block.statements.truncate(index + 1);
            block.statements[index].instruction = Instruction::Deoptimize(Reason::Throws);
            block.arguments.clear();
        }
    }
    optimize::tidy(graph);
}

/// Without a profile, nearly every reference would be a way out of the code. So those are resolved
/// now whose class the loader knows already, which loads nothing. A failure still runs the
/// constructor of its error, so this is no work for the optimizer's thread.
pub fn resolve_what_is_loaded(cx: &mut Thread, body: &'static MethodBody) {
    let (pool, loader) = (body.pool, body.method.class().loader);
    let is_loaded = |index| {
        let name = pool.class_name(index);
        pool.resolved_class(index).is_some()
            || !name.starts_with('[') && loader.find(name).is_some()
    };
    for (_, bytecode) in body.code.instructions() {
        let Some(index) = bytecode.constant() else {
            continue;
        };
        let outcome = cx.scope(|cx| match pool.get(index) {
            Constant::String(_) => pool.resolve_constant(cx, index).map(drop),
            Constant::Class(_) if is_loaded(index) => pool.resolve_class(cx, index).map(drop),
            Constant::Fieldref(class, _) if is_loaded(class) => {
                pool.resolve_field(cx, index).map(drop)
            }
            Constant::Methodref(class, _) | Constant::InterfaceMethodref(class, _)
                if is_loaded(class) =>
            {
                pool.resolve_method(cx, index).map(drop)
            }
            _ => Ok(()),
        });
        if outcome.is_err() {
            cx.clear_exception();
        }
    }
}

/// The optimized graph and the machine code that the method would get without a profile.
pub fn describe_compiled(cx: &Thread, method: &'static Method) -> String {
    let goal = Goal {
        baseline: baseline_of(translation_of(method)),
        loop_head: None,
    };
    let mut job = Job::new(goal, Vec::new());
    let Some(mut graph) = job.build(cx, Tier::Compiled, false) else {
        return "\nThis method cannot be optimized.\n".into();
    };
    let code = job.finish(&mut graph, Tier::Compiled, true);
    let machine_code = code
        .as_ref()
        .and_then(|(code, _)| code.machine_code_listing());
    format!(
        "\n{graph}\n{}",
        machine_code.unwrap_or("There is no machine code for this method.\n")
    )
}
