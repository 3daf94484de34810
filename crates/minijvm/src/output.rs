//! The command's own output, which a closed pipe or a full disk ends cleanly.

use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Context, Result};

/// Lends `write` the standard output.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        // A reader such as `head` closes the pipe once it has seen enough, which is no failure.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Writes a line to the standard error. If that fails, there is nowhere left to say so.
pub fn tell(line: &str) {
    _ = writeln!(io::stderr(), "{line}");
}

/// Tells of any error, and gives the exit code.
pub fn conclude(outcome: Result<()>) -> u8 {
    outcome
        .inspect_err(|error| tell(&format!("error: {error:#}")))
        .is_err()
        .into()
}
