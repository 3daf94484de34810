//! Breakpoints, watched fields and caught exceptions.

use anyhow::{Context, Result, bail, ensure};
use classfile::dump::escaped;
use classfile::{BasicType, Instruction};
use interpreter::Step;
use runtime::{Class, Frame, Handle, Method, Thread, vm};

use crate::datum::{Datum, simple_name};
use crate::listing::Listing;
use crate::program::{self, Pattern};

pub enum Point {
    Method(Pattern, u32),
    Line(String, u16),
    Field(Pattern),
    Exception(Pattern),
}

fn classes(cx: &Thread) -> impl Iterator<Item = &'static Class> {
    vm().classes(cx).into_iter().filter(|class| class.file.is_some())
}

impl Point {
    /// Reads `Class.method`, `Class.method@pc` or `File.java:line`.
    pub fn breakpoint(text: &str) -> Result<Point> {
        ensure!(!text.is_empty(), "break where? Write Class.method, Class.method@pc or File.java:line.");
        Ok(match (text.rsplit_once(':').filter(|(file, _)| !file.ends_with(':')), text.split_once('@')) {
            (Some((file, line)), _) => {
                let line = line.parse().ok().with_context(|| format!("`{line}` is not a line number."))?;
                Point::Line(file.rsplit('/').next().unwrap_or(file).into(), line)
            }
            (_, Some((method, pc))) => Point::Method(
                Pattern::new(method),
                pc.parse().ok().with_context(|| format!("`{pc}` is not an offset."))?,
            ),
            _ => Point::Method(Pattern::new(text), 0),
        })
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
                    let has_offset = bodies.any(|code| code.instructions().any(|(at, _)| at == *pc));
                    ensure!(has_offset, "no instruction of {pattern} starts at offset {pc}.");
                    return Ok(true);
                }
                (pattern, "method")
            }
            Point::Field(_) if classes(cx).any(|class| self.watches_in(class)) => return Ok(true),
            Point::Field(pattern) => (pattern, "field"),
        };
        match pattern.to_string().rsplit_once('.') {
            Some((owner, name))
                if classes(cx)
                    .any(|class| program::is_own(class) && Pattern::new(owner).names_class(class)) =>
            {
                bail!("{owner} declares no {kind} {name}.")
            }
            _ => Ok(false),
        }
    }

    fn watches_in(&self, class: &Class) -> bool {
        matches!(self, Point::Field(pattern) if class.fields().iter().any(|field| pattern.names_member(class, field.name)))
    }

    /// Whether the point can be hit in this method. In the JDK, a field's own class is what is watched.
    pub fn needs(&self, method: &Method) -> bool {
        let class = method.class();
        match self {
            Point::Method(pattern, _) => pattern.names_member(class, method.name),
            Point::Line(file, line) => {
                class.file().source_file() == Some(file)
                    && method
                        .code()
                        .is_some_and(|code| code.line_numbers(class.pool()).any(|(_, other)| other == *line))
            }
            Point::Field(_) => self.watches_in(class),
            Point::Exception(_) => false,
        }
    }

    /// The reason to stop before this step, if the point gives one.
    pub fn hit(&self, number: u32, cx: &Thread, step: Step, listing: &Listing) -> Option<String> {
        let (Frame { method, pc }, op) = (step.frame, listing.op(step.frame.pc));
        let (class, pool) = (method.class(), method.class().pool());
        let is_here = match (self, op.instruction) {
            (Point::Method(_, at), _) => *at == pc,
            (Point::Line(_, line), _) if op.line == Some(*line) => {
                listing
                    .code
                    .line_numbers(pool)
                    .filter(|(_, other)| other == line)
                    .map(|(start, _)| start)
                    .min()
                    == Some(pc)
            }
            (Point::Field(pattern), Instruction::PutField(index) | Instruction::PutStatic(index)) => {
                let (member, owner) = (pool.member(index), pool.class_name(pool.member(index).class));
                let loaded = || class.loader.find(owner)?.find_field(member.name, member.descriptor);
                let field = class.resolved_field(index).or_else(loaded);
                let owner = field.map_or(owner, |field| field.class().name);
                pattern.names_own_member(owner, member.name).then_some(())?;
                let mut operands = step
                    .stack(cx)
                    .map(|slot| Datum(slot, BasicType::of(member.descriptor)))
                    .filter(|value| value.is_value());
                let (new, name) = (operands.next_back()?.brief(cx), escaped(member.name));
                let (holder, old) = match op.instruction {
                    Instruction::PutField(_) => {
                        let object = operands.next_back()?.object()?;
                        (
                            Datum::from(object).brief(cx),
                            field
                                .filter(|field| !field.is_static())
                                .map(|field| Datum::field(cx, object, field)),
                        )
                    }
                    _ => (
                        simple_name(owner),
                        field.filter(|field| field.is_static()).map(|field| Datum::static_field(cx, field)),
                    ),
                };
                let old = old.map(|old| format!(" from {}", old.brief(cx))).unwrap_or_default();
                return Some(format!("Watch {number}: {holder}.{name} is about to change{old} to {new}"));
            }
            _ => false,
        };
        (is_here && self.needs(method)).then(|| format!("Breakpoint {number}: {self}"))
    }

    /// The reason to stop where this is thrown. One that the JDK will catch by itself gives none.
    pub fn catches(&self, number: u32, cx: &Thread, throwable: Handle) -> Option<String> {
        let (Point::Exception(pattern), thrown) = (self, cx.class_of(throwable)) else { return None };
        thrown.ancestry().find(|class| pattern.names_class(class))?;
        let reaches_program = cx.find_frame(|Frame { method, pc }| {
            let handlers = method.code().into_iter().flat_map(|code| code.handlers());
            let mut types = handlers
                .filter(|entry| entry.covers(pc) && entry.catch_type != 0)
                .map(|entry| method.class().pool().class_name(entry.catch_type));
            let is_own = program::is_own(method.class());
            (is_own || types.any(|name| thrown.ancestry().any(|class| class.name == name))).then_some(is_own)
        })?;
        let object = crate::tables::number_of(cx.get(throwable));
        reaches_program
            .then(|| format!("Catch {number}: #{object} is thrown, {}", escaped(&cx.describe(throwable))))
    }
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
