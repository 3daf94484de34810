//! What Tab completes: a command, and then a name that suits it.

use classfile::dump::escaped;
use runtime::{Class, Location, Thread};

use crate::datum::{field_title, simple_name};
use crate::listing::{self, Listing};
use crate::program;

pub struct Words {
    commands: Vec<String>,
    /// The command that a word stands for.
    full_name: fn(&str) -> Option<&'static str>,
    places: Vec<String>,
    fields: Vec<String>,
    values: Vec<String>,
    classes: Vec<String>,
}

impl Words {
    pub fn new(
        cx: &Thread,
        frame: Option<Location>,
        commands: impl Iterator<Item = &'static str>,
        full_name: fn(&str) -> Option<&'static str>,
    ) -> Words {
        let own: Vec<_> = program::classes(cx)
            .filter(|class| program::is_own(class))
            .collect();
        let classes = || own.iter().copied();
        let files = classes()
            .filter_map(|class| class.file().source_file())
            .map(|file| escaped(file) + ":");
        let fields = || classes().flat_map(Class::fields);
        let mut values: Vec<_> = fields()
            .filter(|field| field.is_static())
            .map(field_title)
            .collect();
        if let Some(Location { method, pc, .. }) = frame.filter(|frame| !frame.method.is_native()) {
            values.extend(
                Listing::of(method)
                    .variables_at(pc)
                    .map(|variable| variable.name.clone()),
            );
        }
        Words {
            commands: commands.map(|command| format!("{command} ")).collect(),
            full_name,
            places: classes()
                .flat_map(Class::methods)
                .map(listing::title)
                .chain(files)
                .collect(),
            fields: fields().map(field_title).collect(),
            values,
            classes: classes().map(|class| simple_name(class.name)).collect(),
        }
    }
}

impl rustyline::completion::Completer for Words {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        end: usize,
        _: &rustyline::Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..end].rfind(' ').map_or(0, |space| space + 1);
        let mut words = match line[..start].split_whitespace().next().map(self.full_name) {
            None => self.commands.clone(),
            Some(Some("break" | "until")) => self.places.clone(),
            Some(Some("watch")) => self.fields.clone(),
            Some(Some("print" | "display")) => self.values.clone(),
            Some(Some("layout")) => [&self.values[..], &self.classes].concat(),
            Some(Some("pool" | "catch")) => self.classes.clone(),
            Some(_) => Vec::new(),
        };
        words.retain(|word| word.starts_with(&line[start..end]));
        words.sort();
        words.dedup();
        Ok((start, words))
    }
}

impl rustyline::hint::Hinter for Words {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Words {}
impl rustyline::validate::Validator for Words {}
impl rustyline::Helper for Words {}
