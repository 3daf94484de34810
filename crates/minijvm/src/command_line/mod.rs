//! Reads a command line in the syntax of the `java` launcher.
//!
//! Flags come first and later ones win. The first word that is no flag names the program, and all
//! that follows it belongs to the program untouched. To add a flag, add a row to [`flags`].

mod flags;
mod foreign;
pub mod help;
mod logs;
mod syntax;
#[cfg(test)]
mod tests;
mod value;
mod words;

use std::ffi::{OsStr, OsString};

use anyhow::{Context, Result, anyhow, bail, ensure};

pub use self::flags::ENGINES;
use self::foreign::Verdict;
use self::syntax::{Match, Syntax};
use self::value::Value;
use self::words::Words;
use crate::options::{Action, LaunchMode, Options};

/// More than any real command line has, so that a file which names itself is an error.
const MOST_OPTION_FILES: usize = 16;

/// Parses `arguments` (without the command's own name) and the variables that `java` reads.
pub fn parse(
    arguments: Vec<OsString>,
    variable: impl Fn(&str) -> Option<OsString>,
) -> Result<Options> {
    parse_after(OsStr::new(""), arguments, variable)
}

/// The same, after the flags that `jlink --add-options` has put in the JDK.
pub fn parse_after(
    image_flags: &OsStr,
    arguments: Vec<OsString>,
    variable: impl Fn(&str) -> Option<OsString>,
) -> Result<Options> {
    check_program(parse_flags(image_flags, arguments, variable)?)
}

/// The same, for a VM that need not be told a program.
pub fn parse_flags(
    image_flags: &OsStr,
    arguments: Vec<OsString>,
    variable: impl Fn(&str) -> Option<OsString>,
) -> Result<Options> {
    let mut parser = Parser::default();
    if let Some(path) = variable("CLASSPATH") {
        parser.options.set_property("java.class.path", path);
    }
    parser
        .read_only_flags(image_flags)
        .context("in the options of the JDK's image")?;
    parser.read_variable("JAVA_TOOL_OPTIONS", &variable)?;
    parser.read_variable("JDK_JAVA_OPTIONS", &variable)?;
    let mut words = Words::new(arguments);
    parser.read_flags(&mut words)?;
    parser.read_variable("_JAVA_OPTIONS", &variable)?;
    parser.options.arguments = words.rest();
    parser.finish()
}

#[derive(Default)]
struct Parser {
    options: Options,
    /// The first unknown `-X` flag. It is an error unless some flag, even a later one, excuses it.
    unknown: Option<String>,
    ignore_unknown: bool,
    option_files: usize,
}

impl Parser {
    fn read_variable(
        &mut self,
        name: &str,
        variable: &impl Fn(&str) -> Option<OsString>,
    ) -> Result<()> {
        let Some(text) = variable(name).filter(|text| !text.is_empty()) else {
            return Ok(());
        };
        let note = if name == "JDK_JAVA_OPTIONS" {
            "NOTE: "
        } else {
            ""
        };
        self.options
            .notices
            .push(format!("{note}Picked up {name}: {}", text.display()));
        self.read_only_flags(&text)
            .with_context(|| format!("in {name}"))
    }

    fn read_only_flags(&mut self, text: &OsStr) -> Result<()> {
        let main = std::mem::take(&mut self.options.main);
        self.read_flags(&mut Words::of_variable(text)?)?;
        let stray = std::mem::replace(&mut self.options.main, main);
        ensure!(
            stray.is_empty(),
            "`{}` is no flag\nhelp: name the program on the command line",
            stray.display()
        );
        Ok(())
    }

    /// Reads up to and including the word that names the program.
    fn read_flags(&mut self, words: &mut Words) -> Result<()> {
        while self.options.main.is_empty()
            && let Some(word) = words.next()?
        {
            ensure!(
                !word.is_empty(),
                "an empty argument stands where a flag or the main class should be"
            );
            if !word.as_encoded_bytes().starts_with(b"-") {
                self.options.main = word;
            } else if let Some((group, found)) = flags::find(&word) {
                let spelt = self.apply(found, &word, words)?;
                if !self.options.included.is_empty() {
                    self.option_files += 1;
                    ensure!(
                        self.option_files <= MOST_OPTION_FILES,
                        "option files name each other without end, at {}",
                        spelt.display()
                    );
                    words.insert(std::mem::take(&mut self.options.included));
                } else if group.are_vm_arguments {
                    self.options.library.vm_arguments.push(spelt);
                }
            } else {
                self.read_foreign(word)?;
            }
        }
        Ok(())
    }

    /// Obeys a flag, and returns it as one word.
    fn apply(&mut self, found: Match, word: &OsStr, words: &mut Words) -> Result<OsString> {
        let Match { flag, name, value } = found;
        let value = match (value, flag.syntax) {
            (None, Syntax::Separate(what)) => words
                .next()?
                .ok_or_else(|| anyhow!("{name} needs a value\nhelp: write `{name} {what}`"))?,
            (Some(value), Syntax::Attached(what)) if value.is_empty() => {
                bail!("{name} needs a value\nhelp: write `{name}<{what}>`, with no space between")
            }
            (value, _) => value.unwrap_or_default().to_owned(),
        };
        let spelt = match flag.syntax {
            Syntax::Separate(_) => [flag.names[0].as_ref(), &*value].join("=".as_ref()),
            _ => word.to_owned(),
        };
        (flag.apply)(&mut self.options, Value(&value))
            .with_context(|| format!("bad flag {}", spelt.display()))?;
        Ok(spelt)
    }

    /// Handles a flag that is not in our table.
    fn read_foreign(&mut self, word: OsString) -> Result<()> {
        let text = word.to_string_lossy();
        match foreign::judge(&text) {
            Verdict::Ignore => self.ignore_unknown |= text == "-XX:+IgnoreUnrecognizedVMOptions",
            Verdict::Warn(lack) => self
                .options
                .warn(format_args!("{text} is ignored: minijvm has no {lack}")),
            Verdict::Refuse(lack) => bail!(
                "{text} is not supported: minijvm has no {lack}\nhelp: remove the flag, or run this one with `java`"
            ),
            Verdict::Unknown => {
                ensure!(text.starts_with("-X"), help::unknown_flag(&text));
                self.unknown.get_or_insert_with(|| text.to_string());
            }
        }
        if text != "-server" && text != "-client" {
            self.options.library.vm_arguments.push(word);
        }
        Ok(())
    }

    fn finish(self) -> Result<Options> {
        let mut options = self.options;
        if let (Some(flag), false) = (self.unknown, self.ignore_unknown) {
            bail!(help::unknown_flag(&flag));
        }
        logs::finish(&mut options);
        if options.library.ignore_container {
            options
                .heap
                .memory
                .get_or_insert_with(heap::physical_memory);
        }
        Ok(options)
    }
}

/// Checks that a program is named where one is needed, and splits the target of `--call`.
fn check_program(mut options: Options) -> Result<Options> {
    if options.action == Action::Run && options.main.is_empty() && options.has_reports() {
        options.action = Action::Boot;
    }
    let example = match (&options.action, options.mode) {
        (Action::Run, LaunchMode::Jar) => "-jar app.jar",
        (Action::Run, _) => "Hello.java`, `minijvm -cp DIR Main` or `minijvm -jar app.jar",
        (Action::Call { .. }, _) => "--call Fib.fib 30",
        (Action::Dump | Action::DumpCode(_), _) => "--dump Hello.class",
        _ => return Ok(options),
    };
    ensure!(
        !options.main.is_empty(),
        "no program is named\nhelp: try `minijvm {example}`; `minijvm --help` lists the flags"
    );
    if let Action::Call { bench } = &mut options.action {
        *bench |= options.arguments.pop_if(|last| last == "--bench").is_some();
        let target = options.main.to_string_lossy().into_owned();
        let mut methods = Vec::new();
        for name in target.split(',') {
            // In a list, a method without a class is of the one before.
            let earlier = methods.last().map(|(class, _)| (*class, name));
            let parts = name.rsplit_once('.').or(earlier);
            let Some(parts) =
                parts.filter(|(class, method)| !class.is_empty() && !method.is_empty())
            else {
                bail!(
                    "`{name}` names no method\nhelp: write the class and the method, as in `minijvm {example}`"
                );
            };
            methods.push(parts);
        }
        ensure!(
            *bench || methods.len() == 1,
            "--call takes one method; --bench can compare several"
        );
        let mut chosen = methods[0];
        if let Some(run) = &options.bench.assignment {
            chosen = *methods
                .get(run.method)
                .context("--bench-run names no method")?;
            options.choose_engine(run.engine);
        }
        (options.main, options.method) = (chosen.0.into(), chosen.1.into());
        options.bench.methods = methods
            .iter()
            .map(|(class, method)| format!("{class}.{method}"))
            .collect();
    }
    Ok(options)
}
