//! One run of the program in a forked copy of the booted VM, and what its parent learns of it.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::process::ExitStatus;

use super::choices::Plan;
use crate::{os, output};

const SHOWN_LINES: usize = 60;
/// A longer line counts as several.
const LONGEST_LINE: u64 = 64 << 10;

/// Why the code that manages runs returns early.
pub enum Stop {
    /// This is the child process, which is to go on and run the program.
    InChild(Plan),
    Interrupted,
    Failed(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::Failed(error)
    }
}

pub struct Running {
    pub process: i32,
    /// Its standard output and error.
    outputs: [File; 2],
    findings: File,
}

pub struct Outcome {
    /// The same for runs that end alike.
    pub key: u64,
    /// `None` if the time ran out.
    pub status: Option<ExitStatus>,
    /// The start of its standard output and of its standard error, indented.
    pub excerpt: String,
}

/// Leave to fork the process.
pub struct Forker {
    /// For each run.
    pub seconds: u32,
    _promise: (),
}

impl Forker {
    /// # Safety
    /// For as long as it is used, as for [`os::fork`].
    pub unsafe fn new(seconds: u32) -> Forker {
        os::take_signals();
        Forker {
            seconds,
            _promise: (),
        }
    }

    pub fn start(&self, plan: Plan) -> Result<Running, Stop> {
        let outputs = [tempfile::tempfile()?, tempfile::tempfile()?];
        let findings = tempfile::tempfile()?;
        // SAFETY: the promise of whoever made this.
        let Some(process) = unsafe { os::fork(&outputs, self.seconds) }? else {
            output::set_parent(findings);
            return Err(Stop::InChild(plan));
        };
        Ok(Running {
            process,
            outputs,
            findings,
        })
    }
}

/// Waits for any run to end, and gives its process and its status.
pub fn wait() -> Result<(i32, Option<ExitStatus>), Stop> {
    loop {
        if os::is_interrupted() {
            return Err(Stop::Interrupted);
        }
        match os::wait() {
            // Ctrl-C also reaches the runs, whose ends then mean nothing.
            _ if os::is_interrupted() => {}
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            ended => return Ok(ended?),
        }
    }
}

impl Running {
    /// How the run ended, and what it has told its parent.
    pub fn finish(
        mut self,
        status: Option<ExitStatus>,
    ) -> io::Result<(Outcome, Vec<serde_json::Value>)> {
        let (mut hasher, [output, errors]) = (DefaultHasher::new(), self.outputs);
        let excerpt = excerpt(output, &mut hasher)? + &excerpt(errors, &mut hasher)?;
        status.map(|status| status.to_string()).hash(&mut hasher);
        // How far a run got before its time was up is a matter of chance.
        let key = if status.is_some() { hasher.finish() } else { 0 };
        self.findings.rewind()?;
        let findings = serde_json::Deserializer::from_reader(BufReader::new(self.findings));
        let outcome = Outcome {
            key,
            status,
            excerpt,
        };
        Ok((
            outcome,
            findings.into_iter().map_while(Result::ok).collect(),
        ))
    }
}

/// The first lines of a run's output, indented. All of it is hashed, but not kept: a run may print without end.
fn excerpt(mut file: File, hasher: &mut impl Hasher) -> io::Result<String> {
    file.rewind()?;
    let (mut reader, mut line) = (BufReader::new(file), Vec::new());
    let (mut excerpt, mut count) = (String::new(), 0);
    while reader
        .by_ref()
        .take(LONGEST_LINE)
        .read_until(b'\n', &mut line)?
        > 0
    {
        if count < SHOWN_LINES {
            excerpt.extend([
                format!("    {}", String::from_utf8_lossy(&line)).trim_end(),
                "\n",
            ]);
        }
        hasher.write(&line);
        line.clear();
        count += 1;
    }
    hasher.write_usize(count);
    if count > SHOWN_LINES {
        excerpt += &format!("    ... and {} more\n", count - SHOWN_LINES);
    }
    Ok(excerpt)
}
