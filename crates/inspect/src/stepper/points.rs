//! Breakpoints, watched fields and caught exceptions.

use anyhow::{Context, Result, ensure};
use classfile::dump::escaped;
use classfile::{BasicType, Instruction};
use interpreter::Step;
use runtime::{Class, Handle, Location, Method, Thread};

use crate::datum::{Datum, simple_name};
use crate::listing::Listing;
use crate::pattern::Pattern;
use crate::program::{self, classes};

pub enum Point {
    Method(Pattern, u32),
    Line(String, u16),
    Field(Pattern),
    Exception(Pattern),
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
            Point::Line(..) => return Ok(methods().any(|method| self.needs(method))),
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

    /// The reason to stop before this step, if the point gives one.
    pub fn hit(&self, number: u32, cx: &Thread, step: Step, listing: &Listing) -> Option<String> {
        let (Location { method, pc, .. }, op) = (step.frame, listing.op(step.frame.pc));
        let is_here = match self {
            Point::Method(_, at) => *at == pc,
            Point::Line(_, line) if op.line == Some(*line) => {
                let lines = listing.code.line_numbers(method.class().pool());
                lines
                    .filter(|(_, other)| other == line)
                    .map(|(start, _)| start)
                    .min()
                    == Some(pc)
            }
            Point::Field(pattern) => {
                return Some(format!(
                    "Watch {number}: {}",
                    change(cx, step, op.instruction, pattern)?
                ));
            }
            _ => false,
        };
        (is_here && self.needs(method)).then(|| format!("Breakpoint {number}: {self}"))
    }

    /// The reason to stop where this is thrown. One that the JDK will catch by itself gives none.
    pub fn catches(&self, number: u32, cx: &Thread, throwable: Handle) -> Option<String> {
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
            (is_own || types.any(|name| thrown.ancestry().any(|class| class.name == name)))
                .then_some(is_own)
        })?;
        let object = crate::tables::number_of(cx.get(throwable));
        reaches_program.then(|| {
            format!(
                "Catch {number}: #{object} is thrown, {}",
                escaped(&cx.describe(throwable))
            )
        })
    }
}

fn declares_field(class: &Class, pattern: &Pattern) -> bool {
    class
        .fields()
        .iter()
        .any(|field| pattern.names_member(class, field.name))
}

/// The write that the instruction is about to make, if it is to a field that the pattern names.
fn change(cx: &Thread, step: Step, instruction: Instruction, pattern: &Pattern) -> Option<String> {
    let (Instruction::PutField(index) | Instruction::PutStatic(index)) = instruction else {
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
    pattern
        .matches(owner, Some(member.name), true)
        .then_some(())?;

    let slots = step
        .stack(cx)
        .map(|slot| Datum(slot, BasicType::of(member.descriptor)));
    let mut operands = slots.filter(|value| value.is_value());
    let new = operands.next_back()?.brief(cx);
    let (holder, old) = if let Instruction::PutField(_) = instruction {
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
