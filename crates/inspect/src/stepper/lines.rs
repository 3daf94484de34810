//! Tells a line that has no code from one whose class has yet to load.

use anyhow::{Result, bail};
use classfile::Constant;
use runtime::{Class, Method, Thread};

use crate::{program, source};

fn lines_of(method: &Method) -> Vec<u16> {
    let Some(code) = method.code() else {
        return Vec::new();
    };
    let entries = code.line_numbers(method.class().pool());
    entries.map(|(_, line)| line).collect()
}

/// The names of the classes nested in `class` that are not loaded, each from its first `$` on.
fn unloaded_nested(class: &Class) -> impl Iterator<Item = &str> {
    let pool = class.pool();
    let outermost = class.name.split('$').next().unwrap_or(class.name);
    (1..pool.len() as u16)
        .filter(|index| matches!(pool.get(*index), Constant::Class(_)))
        .map(|index| pool.class_name(index))
        .filter(|name| class.loader.find(name).is_none())
        .filter_map(move |name| name.strip_prefix(outermost))
        .filter(|rest| rest.starts_with('$'))
}

/// No loaded class has code on this line. It is an error if none ever will.
pub fn check_may_load(cx: &Thread, file: &str, line: u16) -> Result<()> {
    let classes: Vec<_> = program::classes(cx)
        .filter(|class| class.file().source_file() == Some(file))
        .collect();
    let methods = classes.iter().flat_map(|class| class.methods());
    let tables: Vec<_> = methods.map(lines_of).collect();
    let all_lines = || tables.iter().flatten().copied();
    let spans = |lines: &Vec<u16>| {
        lines.iter().any(|other| *other < line) && lines.iter().any(|other| *other > line)
    };

    let source = classes.first().and_then(|class| source::of(class));
    if let Some(source) = &source
        && usize::from(line) > source.len()
    {
        bail!("{file} has only {} lines.", source.len());
    }
    if !classes.is_empty() && all_lines().next().is_none() {
        bail!("{file} was compiled without line numbers. Write Class.method@pc.");
    }
    let text = source.and_then(|source| source.get(usize::from(line).checked_sub(1)?).cloned());
    let is_blank = line == 0
        || text.is_some_and(|text| {
            let starts = ["//", "/**", "import ", "package "];
            // A method that ends with a `return` statement has no code at its closing brace.
            let ends_method = text.trim() == "}" && all_lines().any(|other| other == line - 1);
            text.trim().is_empty()
                || ends_method
                || starts.iter().any(|start| text.trim().starts_with(start))
        });
    // Inside a method, only a local or an anonymous class can have code of its own. The lines of
    // initialisers and constructors may lie all over the class.
    let methods = classes.iter().flat_map(|class| class.methods());
    let is_in_method = methods
        .zip(&tables)
        .any(|(method, lines)| !method.name.starts_with('<') && spans(lines));
    let is_local = |name: &str| {
        name.split('$')
            .any(|part| part.starts_with(char::is_numeric))
    };
    let mut unloaded = classes.iter().flat_map(|class| unloaded_nested(class));
    let is_settled = if is_in_method {
        !unloaded.any(is_local)
    } else {
        let is_in_class =
            |class: &&'static Class| spans(&class.methods().iter().flat_map(lines_of).collect());
        classes.iter().any(is_in_class) && unloaded.next().is_none()
    };
    if !is_blank && !is_settled {
        return Ok(());
    }
    match all_lines().filter(|other| *other > line).min() {
        Some(next) => bail!("line {line} of {file} has no code. Line {next} has some."),
        None => bail!("line {line} of {file} has no code."),
    }
}
