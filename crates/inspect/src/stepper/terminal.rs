//! Reading commands, from a terminal with editing or from a pipe.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;

use anyhow::{Context as _, Result};
use rustyline::error::ReadlineError;
use rustyline::history::MemHistory;
use rustyline::{CompletionType, Config, Context, Editor};

use crate::style::Style;

const PROMPT: &str = "(minijvm) ";

pub enum Terminal {
    Interactive(Box<Editor<Words, MemHistory>>),
    /// Unbuffered, so that what follows a command is left for the program to read.
    Pipe(File),
}

pub fn style() -> Style {
    Style::of(&io::stdout())
}

pub fn print(text: &str) {
    _ = io::stdout().write_all(format!("{}\n", text.trim_end()).as_bytes());
}

impl Terminal {
    pub fn open() -> Result<Terminal> {
        if !io::stdin().is_terminal() {
            return Ok(Terminal::Pipe(
                io::stdin().as_fd().try_clone_to_owned().context("--step needs standard input")?.into(),
            ));
        }
        let config = Config::builder().auto_add_history(true).completion_type(CompletionType::List).build();
        let editor = Editor::with_history(config, MemHistory::new()).context("cannot set up the terminal")?;
        Ok(Terminal::Interactive(Box::new(editor)))
    }

    /// The next line, or `None` at the end of the input. `words` is asked only on a terminal.
    pub fn read(&mut self, words: impl FnOnce() -> Words) -> Option<String> {
        match self {
            Terminal::Interactive(editor) => {
                editor.set_helper(Some(words()));
                loop {
                    match editor.readline(PROMPT) {
                        Err(ReadlineError::Interrupted) => print("Type `quit` to end the program."),
                        line => return line.ok(),
                    }
                }
            }
            Terminal::Pipe(pipe) => {
                _ = io::stdout().write_all(PROMPT.as_bytes()).and_then(|()| io::stdout().flush());
                #[expect(clippy::unbuffered_bytes)]
                let mut bytes = pipe.bytes().map_while(io::Result::ok).peekable();
                let has_line = bytes.peek().is_some();
                let line =
                    String::from_utf8_lossy(&bytes.take_while(|byte| *byte != b'\n').collect::<Vec<_>>())
                        .into_owned();
                print(&line);
                has_line.then_some(line)
            }
        }
    }
}

/// What Tab completes: a command, and then a name that suits it.
pub struct Words {
    pub commands: Vec<&'static str>,
    /// By command.
    pub arguments: Vec<(&'static [&'static str], Vec<String>)>,
}

impl rustyline::completion::Completer for Words {
    type Candidate = String;

    fn complete(&self, line: &str, end: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..end].rfind(' ').map_or(0, |space| space + 1);
        let mut words: Vec<String> =
            match line[..start].split_whitespace().next().map(super::commands::full_name) {
                None => self.commands.iter().map(|command| format!("{command} ")).collect(),
                Some(command) => {
                    let suits =
                        |commands: &[&str]| command.is_some_and(|command| commands.contains(&command));
                    self.arguments
                        .iter()
                        .filter(|(commands, _)| suits(commands))
                        .flat_map(|(_, names)| names.clone())
                        .collect()
                }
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
