//! Breakpoints, watched fields and caught exceptions.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use anyhow::{Context, Result, bail, ensure};
use classfile::dump::escaped;
use classfile::{BasicType, Bytecode};
use interpreter::{Step, frame_views};
use runtime::{Class, Handle, Location, Method, Thread};

use super::condition::Condition;
use super::expression::Scope;
use super::lines;
use crate::datum::{Datum, simple_name};
use crate::listing::Listing;
use crate::pattern::Pattern;
use crate::program::{self, classes};
use crate::style::counted;

pub enum Point {
    Method(Pattern, u32),
    Line(String, u16),
    Field(Pattern),
    Exception(Pattern),
}

/// A point that the user has set.
pub struct SetPoint {
    pub number: u32,
    pub point: Point,
    pub condition: Option<Condition>,
    /// How many more of its stops are to be passed over.
    pub ignores: AtomicU64,
    /// Whether no class that has loaded has the place.
    pub is_pending: AtomicBool,
}

impl SetPoint {
    /// Says whether to stop, now that the point has been reached for this reason, and in which words.
    pub fn confirm(&self, cx: &Thread, reason: String) -> Option<String> {
        let number = self.number;
        let mut text = match self.point {
            Point::Field(_) => format!("Watch {number}: {reason}"),
            Point::Exception(_) => format!("Catch {number}: {reason}"),
            _ => format!("Breakpoint {number}: {reason}"),
        };
        if let Some(condition) = &self.condition {
            let view = frame_views(cx).next();
            match condition.holds(&Scope { cx, view }) {
                Ok(true) => text += &format!(", where {condition}"),
                Ok(false) => return None,
                Err(error) => {
                    return Some(format!("{text}\nIts condition cannot be tested: {error}"));
                }
            }
        }
        match self
            .ignores
            .fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1))
        {
            Ok(_) => None,
            Err(_) => Some(text),
        }
    }
}

impl std::fmt::Display for SetPoint {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}: stop at {}", self.number, self.point)?;
        if let Some(condition) = &self.condition {
            write!(f, " if {condition}")?;
        }
        if let ignores @ 1.. = self.ignores.load(Relaxed) {
            write!(f, ", but ignore the next {}", counted(ignores, "time"))?;
        }
        match self.point {
            _ if !self.is_pending.load(Relaxed) => Ok(()),
            Point::Line(..) => write!(
                f,
                " (pending: no loaded class has code there, but one that loads later may)"
            ),
            _ => write!(f, " (pending: no class loaded so far has it)"),
        }
    }
}

impl Point {
    /// Reads `Class.method`, `Class.method@pc`, `File.java:line`, or a line of the file that `frame` is in.
    pub fn breakpoint(text: &str, frame: Option<Location>) -> Result<Point> {
        let line_of = |file: &str, line: &str| {
            let line = line
                .parse()
                .ok()
                .with_context(|| format!("`{line}` is not a line number."))?;
            Ok(Point::Line(
                file.rsplit('/').next().unwrap_or(file).into(),
                line,
            ))
        };
        if let Some((file, line)) = text
            .rsplit_once(':')
            .filter(|(file, _)| !file.ends_with(':'))
        {
            line_of(file, line)
        } else if text.is_empty() {
            bail!("stop where? Write Class.method or File.java:line.")
        } else if text.bytes().all(|byte| byte.is_ascii_digit()) {
            let file = frame.and_then(|frame| frame.method.class().file().source_file());
            line_of(file.context("in which file? Write File.java:line.")?, text)
        } else {
            let (method, pc) = text.split_once('@').unwrap_or((text, "0"));
            let pc = pc
                .parse()
                .ok()
                .with_context(|| format!("`{pc}` is not an offset."))?;
            Ok(Point::Method(Pattern::new(method), pc))
        }
    }

    /// Whether a loaded class has what the point names. It is an error if none ever can.
    pub fn check(&self, cx: &Thread) -> Result<bool> {
        let methods = || classes(cx).flat_map(Class::methods);
        let (pattern, kind) = match self {
            Point::Line(..) if methods().any(|method| self.needs(method)) => return Ok(true),
            Point::Line(file, line) => {
                lines::check_may_load(cx, file, *line)?;
                return Ok(false);
            }
            Point::Exception(_) => return Ok(true),
            Point::Method(pattern, pc) => {
                let named: Vec<_> = methods().filter(|method| self.needs(method)).collect();
                if !named.is_empty() {
                    let mut bodies = named.iter().filter_map(|method| method.code()).peekable();
                    ensure!(
                        bodies.peek().is_some(),
                        "{pattern} is native or abstract, so it has no bytecode."
                    );
                    let has_offset =
                        bodies.any(|code| code.instructions().any(|(at, _)| at == *pc));
                    ensure!(
                        has_offset,
                        "no instruction of {pattern} starts at offset {pc}."
                    );
                    return Ok(true);
                }
                (pattern, "method")
            }
            Point::Field(pattern) if classes(cx).any(|class| declares_field(class, pattern)) => {
                return Ok(true);
            }
            Point::Field(pattern) => (pattern, "field"),
        };
        if let Some((owner, name)) = pattern.to_string().rsplit_once('.') {
            let is_owner = |class| program::is_own(class) && Pattern::new(owner).names_class(class);
            ensure!(
                !classes(cx).any(is_owner),
                "{owner} declares no {kind} {name}."
            );
        }
        Ok(false)
    }

    /// Whether the point can be hit in this method. In the JDK, a field's own class is what is watched.
    pub fn needs(&self, method: &Method) -> bool {
        let class = method.class();
        match self {
            Point::Method(pattern, _) => pattern.names_member(class, method.name),
            Point::Line(file, line) => {
                class.file().source_file() == Some(file)
                    && method.code().is_some_and(|code| {
                        code.line_numbers(class.pool())
                            .any(|(_, other)| other == *line)
                    })
            }
            Point::Field(pattern) => declares_field(class, pattern),
            Point::Exception(_) => false,
        }
    }

    /// Whether this is a breakpoint at the step's instruction.
    pub fn is_at(&self, step: Step, listing: &Listing) -> bool {
        let Location { method, pc, .. } = step.frame;
        let is_here = match self {
            Point::Method(_, at) => *at == pc,
            Point::Line(_, line) if listing.op(pc).line == Some(*line) => {
                let lines = listing.code.line_numbers(method.class().pool());
                let starts = lines.filter(|(_, other)| other == line);
                starts.map(|(start, _)| start).min() == Some(pc)
            }
            _ => false,
        };
        is_here && self.needs(method)
    }

    /// The reason to stop before this step, if the point gives one.
    pub fn hit(&self, cx: &Thread, step: Step, listing: &Listing) -> Option<String> {
        match self {
            Point::Field(pattern) => {
                change(cx, step, listing.op(step.frame.pc).instruction, pattern)
            }
            _ if self.is_at(step, listing) => Some(self.to_string()),
            _ => None,
        }
    }

    /// The reason to stop where this is thrown. One that the JDK will catch by itself gives none.
    pub fn catches(&self, cx: &Thread, throwable: Handle) -> Option<String> {
        let (Point::Exception(pattern), thrown) = (self, cx.class_of(throwable)) else {
            return None;
        };
        thrown.ancestry().find(|class| pattern.names_class(class))?;
        let reaches_program = cx.find_frame(|Location { method, pc, .. }| {
            let handlers = method.code().into_iter().flat_map(|code| code.handlers());
            let mut types = handlers
                .filter(|entry| entry.covers(pc) && entry.catch_type != 0)
                .map(|entry| method.class().pool().class_name(entry.catch_type));
            let is_own = program::is_own(method.class());
            let is_caught = types.any(|name| thrown.ancestry().any(|class| class.name == name));
            if is_own || is_caught {
                Some(is_own)
            } else {
                None
            }
        })?;
        if !reaches_program {
            return None;
        }
        let object = crate::tables::number_of(cx.get(throwable));
        Some(format!(
            "#{object} is thrown, {}",
            escaped(&cx.describe(throwable))
        ))
    }
}

fn declares_field(class: &Class, pattern: &Pattern) -> bool {
    class
        .fields()
        .iter()
        .any(|field| pattern.names_member(class, field.name))
}

/// The write that the instruction is about to make, if it is to a field that the pattern names.
fn change(cx: &Thread, step: Step, instruction: Bytecode, pattern: &Pattern) -> Option<String> {
    let (Bytecode::PutField(index) | Bytecode::PutStatic(index)) = instruction else {
        return None;
    };
    let class = step.frame.method.class();
    let member = class.pool().member(index);
    let named_owner = class.pool().class_name(member.class);
    let loaded = || {
        class
            .loader
            .find(named_owner)?
            .find_field(member.name, member.descriptor)
    };
    let field = class.pool().resolved_field(index).or_else(loaded);
    let owner = field.map_or(named_owner, |field| field.class().name);
    if !pattern.matches(owner, Some(member.name), true) {
        return None;
    }

    let slots = step
        .stack(cx)
        .map(|slot| Datum(slot, BasicType::of(member.descriptor)));
    let mut operands = slots.filter(|value| value.is_value());
    let new = operands.next_back()?.brief(cx);
    let (holder, old) = if let Bytecode::PutField(_) = instruction {
        let object = operands.next_back()?.object()?;
        let old = field
            .filter(|field| !field.is_static())
            .map(|field| Datum::field(cx, object, field));
        (Datum::from(object).brief(cx), old)
    } else {
        let old = field
            .filter(|field| field.is_static())
            .map(|field| Datum::static_field(cx, field));
        (simple_name(owner), old)
    };
    let old = old
        .map(|old| format!(" from {}", old.brief(cx)))
        .unwrap_or_default();
    Some(format!(
        "{holder}.{} is about to change{old} to {new}",
        escaped(member.name)
    ))
}

impl std::fmt::Display for Point {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Point::Method(pattern, 0) => write!(f, "{pattern}"),
            Point::Method(pattern, pc) => write!(f, "{pattern}@{pc}"),
            Point::Line(file, line) => write!(f, "{file}:{line}"),
            Point::Field(pattern) => write!(f, "writes to {pattern}"),
            Point::Exception(pattern) => write!(f, "throws of {pattern}"),
        }
    }
}
