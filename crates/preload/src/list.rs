//! A list of the classes that a run loaded and the methods that it called, in order of first need.
//!
//! A line names a class. An indented line names a method of the class above it:
//!
//! ```text
//! java/lang/String
//!  length()I
//! ```

use std::fmt::Write;

/// A class to load, and perhaps a method of it to translate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Step<'a> {
    pub class: &'a str,
    /// The name and the descriptor.
    pub method: Option<(&'a str, &'a str)>,
}

/// Any text will do: a line that names nothing is a step that does nothing.
pub(crate) fn steps(list: &str) -> impl Iterator<Item = Step<'_>> {
    let mut class = "";
    list.lines().map(move |line| {
        let mut method = None;
        match line.strip_prefix(' ') {
            Some(signature) => method = signature.find('(').map(|at| signature.split_at(at)),
            None => class = line,
        }
        Step { class, method }
    })
}

/// Adds steps to a list, until it has about `limit` bytes.
pub(crate) fn extend<'a>(list: &mut String, steps: impl Iterator<Item = Step<'a>>, limit: usize) {
    let mut class = "";
    for step in steps {
        if list.len() > limit {
            return;
        }
        if step.class != class {
            class = step.class;
            _ = writeln!(list, "{class}");
        }
        if let Some((name, descriptor)) = step.method {
            _ = writeln!(list, " {name}{descriptor}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_written_as_it_is_read() {
        let text = "a/A\n <init>()V\n f(La/B;)I\na/B\na/A\n g()V\n";
        let third = Step {
            class: "a/A",
            method: Some(("f", "(La/B;)I")),
        };
        assert_eq!(steps(text).nth(2), Some(third));
        let (mut whole, mut short) = (String::new(), String::new());
        extend(&mut whole, steps(text), 100);
        extend(&mut short, steps(text), 10);
        assert_eq!((&*whole, &*short), (text, "a/A\n <init>()V\n"));
    }
}
