//! Reading commands, from a terminal with editing or from a pipe.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;

use anyhow::{Context, Result};
use rustyline::error::ReadlineError;
use rustyline::history::MemHistory;
use rustyline::{CompletionType, Config, Editor};

use super::completion::Words;
use crate::os;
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
            let input = io::stdin()
                .as_fd()
                .try_clone_to_owned()
                .context("--step needs standard input")?;
            return Ok(Terminal::Pipe(input.into()));
        }
        let config = Config::builder()
            .auto_add_history(true)
            .completion_type(CompletionType::List)
            .build();
        let editor = Editor::with_history(config, MemHistory::new())
            .context("cannot set up the terminal")?;
        Ok(Terminal::Interactive(Box::new(editor)))
    }

    /// The next line, or `None` once the input has ended or the output is closed. `words` is asked
    /// only on a terminal.
    pub fn read(&mut self, words: impl FnOnce() -> Words) -> Option<String> {
        os::while_killable(|| match self {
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
                io::stdout()
                    .write_all(PROMPT.as_bytes())
                    .and_then(|()| io::stdout().flush())
                    .ok()?;
                #[expect(clippy::unbuffered_bytes)]
                let mut bytes = pipe.bytes().map_while(io::Result::ok).peekable();
                let has_line = bytes.peek().is_some();
                let line: Vec<_> = bytes.take_while(|byte| *byte != b'\n').collect();
                let line = String::from_utf8_lossy(&line).into_owned();
                print(&line);
                if has_line { Some(line) } else { None }
            }
        })
    }
}
