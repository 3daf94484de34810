//! The stream that a text or JSON trace goes to, and when it is flushed.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use classfile::Bytecode;

use crate::output;
use crate::style::Style;

const BUFFER: usize = 64 << 10;

pub struct Lines {
    /// Whole lines that are not yet written.
    pub buffer: String,
    pub style: Style,
    /// `None` after an error.
    stream: Option<Box<dyn Write + Send>>,
    is_stderr: bool,
    /// Whether the program may stop at any step.
    is_stepped: bool,
}

impl Lines {
    /// Without a path, to stderr.
    pub fn open(path: Option<&Path>, is_stepped: bool) -> Result<Lines> {
        let (stream, style): (Box<dyn Write + Send>, _) = match path {
            Some(path) => (Box::new(output::create(path)?), Style::default()),
            None => (Box::new(io::stderr()), Style::of(&io::stderr())),
        };
        Ok(Lines {
            buffer: String::new(),
            style,
            stream: Some(stream),
            is_stderr: path.is_none(),
            is_stepped,
        })
    }

    /// Ends the lines of an instruction, or of an event. On stderr they come out before the program
    /// can print or block.
    #[inline]
    pub fn end(&mut self, instruction: Option<Bytecode>) {
        use Bytecode::{Invoke, MonitorEnter, Return};
        let is_urgent = self.is_stderr
            && matches!(
                instruction,
                None | Some(Invoke(..) | MonitorEnter | Return(_))
            );
        if is_urgent || self.is_stepped || self.buffer.len() >= BUFFER {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        if let Some(Err(error)) = self
            .stream
            .as_mut()
            .map(|stream| stream.write_all(self.buffer.as_bytes()))
        {
            if error.kind() != io::ErrorKind::BrokenPipe {
                output::report(format_args!(
                    "warning: the trace ends early, because it cannot be written: {error}"
                ));
            }
            self.stream = None;
        }
        self.buffer.clear();
    }

    pub fn is_broken(&self) -> bool {
        self.stream.is_none()
    }
}
