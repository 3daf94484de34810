//! `--explore`: forks the booted VM once for each seed, and tallies how the runs end.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::ExitStatus;

use indicatif::ProgressBar;
use rustc_hash::FxHashMap;

use crate::os;
use crate::output::report;

const SHOWN_LINES: usize = 60;
/// A longer line counts as several.
const LONGEST_LINE: u64 = 64 << 10;

#[derive(Clone, Copy)]
pub struct Exploration {
    pub runs: u64,
    /// For each run.
    pub seconds: u32,
}

struct Outcome {
    runs: u64,
    /// The least that has this outcome.
    seed: u64,
    /// `None` if the time ran out.
    status: Option<ExitStatus>,
    /// The start of its standard output and of its standard error.
    excerpt: String,
}

impl Exploration {
    /// Returns in each child process, with the seed for it to run. This process prints the tally and ends.
    ///
    /// # Safety
    /// As for [`os::fork`].
    pub unsafe fn fork_seeds(self, first: u64) -> u64 {
        let mut outcomes = FxHashMap::default();
        // SAFETY: the caller's promise.
        let result = match unsafe { self.run_all(first, &mut outcomes) } {
            Ok(Some(seed)) => return seed,
            Ok(None) => self.print(outcomes.into_values().collect()),
            Err(error) => Err(error),
        };
        std::process::exit(result.unwrap_or_else(|error| {
            if error.kind() != io::ErrorKind::BrokenPipe {
                report(format_args!("error: --explore cannot go on: {error}"));
            }
            1
        }))
    }

    /// # Safety
    /// As for [`os::fork`].
    unsafe fn run_all(
        self,
        first: u64,
        outcomes: &mut FxHashMap<u64, Outcome>,
    ) -> io::Result<Option<u64>> {
        os::reset_signals();
        let cores = std::thread::available_parallelism()?.get();
        let mut seeds = (0..self.runs).map(|index| first.wrapping_add(index));
        let (progress, mut running) = (ProgressBar::new(self.runs), FxHashMap::default());
        loop {
            for seed in seeds.by_ref().take(cores - running.len()) {
                let outputs = [tempfile::tempfile()?, tempfile::tempfile()?];
                // SAFETY: the caller's promise, and the progress bar starts no thread.
                let Some(child) = unsafe { os::fork(&outputs, self.seconds) }? else {
                    // Dropping it would draw it.
                    std::mem::forget(progress);
                    return Ok(Some(seed));
                };
                running.insert(child, (seed, outputs));
            }
            if running.is_empty() {
                progress.finish_and_clear();
                return Ok(None);
            }
            let (child, status) = os::wait()?;
            let Some((seed, [output, errors])) = running.remove(&child) else {
                continue;
            };
            let mut hasher = DefaultHasher::new();
            let excerpt = excerpt(output, &mut hasher)? + &excerpt(errors, &mut hasher)?;
            status.map(|status| status.to_string()).hash(&mut hasher);
            // How far a run got before its time was up is a matter of chance.
            let key = if status.is_some() { hasher.finish() } else { 0 };
            let outcome = outcomes.entry(key).or_insert(Outcome {
                runs: 0,
                seed,
                status,
                excerpt,
            });
            outcome.runs += 1;
            outcome.seed = outcome.seed.min(seed);
            progress.inc(1);
        }
    }

    /// Returns the exit status, which says whether any run failed.
    fn print(self, mut outcomes: Vec<Outcome>) -> io::Result<i32> {
        let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        outcomes.sort_by_key(|outcome| (std::cmp::Reverse(outcome.runs), outcome.seed));
        let mut out = io::stdout().lock();
        writeln!(
            out,
            "{}, {}",
            counted(self.runs, "run"),
            counted(outcomes.len() as u64, "outcome")
        )?;
        for Outcome {
            runs,
            seed,
            status,
            excerpt,
        } in &outcomes
        {
            let ending = match status.map(|status| (status, status.code())) {
                Some((_, Some(0))) => String::new(),
                Some((_, Some(code))) => format!(", exit status {code}"),
                Some((signal, None)) => format!(", {signal}"),
                None => format!(", no end after {} s (--explore-timeout)", self.seconds),
            };
            let excerpt = if excerpt.is_empty() {
                "    (no output)\n"
            } else {
                excerpt
            };
            write!(
                out,
                "\n{}{ending}; replay with --schedule={seed}\n{excerpt}",
                counted(*runs, "run")
            )?;
        }
        out.flush()?;
        Ok(outcomes
            .iter()
            .any(|outcome| outcome.status.is_none_or(|status| !status.success()))
            .into())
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
