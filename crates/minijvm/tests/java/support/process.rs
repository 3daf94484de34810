//! Runs a command to its end or to a time limit, and compares outcomes.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use wait_timeout::ChildExt;

/// Only there to end hangs: it is far above what any test needs on a busy machine.
const TIME_LIMIT: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub struct Outcome {
    pub command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    fn run_with_input(&mut self, input: &str) -> Outcome;

    fn run(&mut self) -> Outcome {
        self.run_with_input("")
    }
}

impl Run for Command {
    fn run_with_input(&mut self, input: &str) -> Outcome {
        // Unlike pipes, files never fill up, and need not wait for a grandchild to close them.
        let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        stdin
            .write_all(input.as_bytes())
            .and_then(|()| stdin.rewind())
            .unwrap();
        self.stdin(stdin)
            .stdout(stdout.try_clone().unwrap())
            .stderr(stderr.try_clone().unwrap());
        let command = format!("{self:?}");
        let mut child = self
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {command}: {error}"));
        let finished = child.wait_timeout(TIME_LIMIT).unwrap().is_some();
        if !finished {
            child.kill().unwrap();
        }
        let outcome = Outcome {
            command,
            status: child.wait().unwrap(),
            stdout: text(stdout),
            stderr: text(stderr),
        };
        outcome.ensure(finished, &format!("no end after {TIME_LIMIT:?}"));
        outcome
    }
}

fn text(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind()
        .and_then(|()| file.read_to_end(&mut bytes))
        .unwrap();
    String::from_utf8_lossy(&bytes).into()
}

impl Outcome {
    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        self.ensure(self.status.success(), "it failed");
        self.stdout
    }

    /// Checks standard output and exit code. Two programs that both fail to start do not pass.
    #[track_caller]
    pub fn assert_same_as(&self, expected: &Self) {
        let started =
            !expected.stdout.is_empty() && !expected.stdout.starts_with("Error occurred during");
        expected.ensure(
            started,
            &format!("the reference run did not start: {}", expected.stdout),
        );
        let (mut ours, mut theirs) = (self.stdout.split('\n'), expected.stdout.split('\n'));
        for number in 1.. {
            match (ours.next(), theirs.next()) {
                (None, None) => break,
                (got, wanted) if got == wanted => {}
                (got, wanted) => self.ensure(
                    false,
                    &format!("line {number} is {got:?}, expected {wanted:?}"),
                ),
            }
        }
        self.ensure(
            self.status == expected.status,
            &format!("expected {}", expected.status),
        );
    }

    /// Panics unless `holds`, showing how to repeat the run and what it wrote to stderr.
    #[track_caller]
    pub fn ensure(&self, holds: bool, problem: &str) {
        assert!(
            holds,
            "{problem}\ncommand: {}\n{}\nstderr: {:.4000}",
            self.command, self.status, self.stderr
        );
    }
}
