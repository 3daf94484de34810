//! One place that lines go to, with its own selection and decorators.

use std::fmt::Arguments;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use crate::decorators::{Decorators, Event};
use crate::file::{self, LogFile, Rotation};
use crate::selectors::Selection;
use crate::{Error, Level, unknown};

#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    Stdout,
    Stderr,
    /// The name may hold what [`expand`](crate::expand) replaces.
    File(PathBuf),
}

impl Destination {
    pub(crate) fn parse(text: &str) -> Destination {
        match text {
            "" | "stdout" | "#0" => Destination::Stdout,
            "stderr" | "#1" => Destination::Stderr,
            _ => {
                let name = text.strip_prefix("file=").unwrap_or(text);
                Destination::File(name.trim_matches('"').into())
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Output {
    pub destination: Destination,
    pub selection: Selection,
    decorators: Decorators,
    rotation: Rotation,
    file: Option<LogFile>,
}

impl Output {
    pub fn new(destination: Destination) -> Output {
        Output {
            destination,
            selection: Selection::NOTHING,
            decorators: Decorators::default(),
            rotation: Rotation::default(),
            file: None,
        }
    }

    pub fn set_decorators(&mut self, names: &str) -> Result<(), Error> {
        if !names.is_empty() {
            self.decorators = Decorators::parse(names)?;
        }
        Ok(())
    }

    pub fn set_options(&mut self, options: &str) -> Result<(), Error> {
        const NAMES: [&str; 3] = ["filecount", "filesize", "foldmultilines"];
        for option in options.split_terminator(',') {
            let bad_number = || Error::Number(option.into());
            match option.split_once('=').unwrap_or((option, "")) {
                ("filecount", count) => match count.parse() {
                    Ok(count @ ..=1000) => self.rotation.count = count,
                    _ => return Err(bad_number()),
                },
                ("filesize", size) => {
                    self.rotation.size = crate::parse_size(size).ok_or_else(bad_number)? as u64;
                }
                // No message has more than one line.
                ("foldmultilines", _) => {}
                (name, _) => return Err(unknown("option of a log", name, NAMES.into_iter())),
            }
        }
        Ok(())
    }

    pub fn check(&self) -> Result<(), Error> {
        let Destination::File(pattern) = &self.destination else {
            return Ok(());
        };
        let path = file::expand(pattern);
        file::check_writable(&path).map_err(|cause| Error::File { path, cause })
    }

    pub fn open(&mut self) -> Result<(), Error> {
        if let (Destination::File(pattern), None) = (&self.destination, &self.file) {
            let path = file::expand(pattern);
            let opened = LogFile::open(&path, self.rotation);
            self.file = Some(opened.map_err(|cause| Error::File { path, cause })?);
        }
        Ok(())
    }

    pub fn write(&mut self, uptime: Duration, level: Level, tags: &str, message: Arguments) {
        let mut line = self.decorators.prefix(&Event {
            uptime,
            level,
            tags,
        });
        // A class's name may hold a line break, which must not pass for the start of another line.
        line += &message
            .to_string()
            .replace('\n', "\\n")
            .replace('\r', "\\r");
        line.push('\n');
        let written = match (&self.destination, &mut self.file) {
            (Destination::Stdout, _) => io::stdout().write_all(line.as_bytes()),
            (Destination::Stderr, _) => io::stderr().write_all(line.as_bytes()),
            (_, Some(file)) => file.write_line(&line),
            (_, None) => Ok(()),
        };
        if let Err(error) = written {
            // The program goes on without this log. A reader that has gone away needs no telling.
            self.selection = Selection::NOTHING;
            if error.kind() != io::ErrorKind::BrokenPipe {
                _ = writeln!(io::stderr(), "warning: cannot write a log: {error}");
            }
        }
    }
}
