//! `--explore`: forks the booted VM once for each seed, and tallies how the runs end.

use std::io::{self, IsTerminal, Write};

use indicatif::ProgressBar;
use rustc_hash::FxHashMap;

use super::account;
use super::choices::Plan;
use super::runs::{self, Forker, Outcome, Stop};
use crate::output::report;
use crate::{Config, races};

const DEFAULT_SECONDS: u32 = 10;
/// How many outcomes `--explain` gives an account of.
const MOST_ACCOUNTS: usize = 10;
/// As a shell reports a command that Ctrl-C has ended.
const INTERRUPTED_STATUS: i32 = 130;

#[derive(Clone, Copy)]
pub struct Exploration {
    runs: u64,
    /// For each run.
    seconds: u32,
    finds_races: bool,
    explains: bool,
}

/// The runs that have ended alike.
struct Group {
    runs: u64,
    /// The least of their seeds, and that run's outcome.
    seed: u64,
    outcome: Outcome,
}

#[derive(Default)]
struct Tally {
    groups: FxHashMap<u64, Group>,
    races: races::Summary,
}

/// Unlike [`crate::style::counted`], without separators: scripts read the tally.
fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Exploration {
    /// `None` if there is to be one run, in this process.
    pub fn of(config: &Config) -> Option<Exploration> {
        if !config.makes_many_runs() {
            return None;
        }
        Some(Exploration {
            runs: config.explore.unwrap_or(1),
            seconds: config.explore_timeout.unwrap_or(DEFAULT_SECONDS),
            finds_races: config.races,
            explains: config.explain,
        })
    }

    /// Returns in each child process, with the plan for it to run. This process prints the tally and ends.
    ///
    /// # Safety
    /// As for [`crate::os::fork`].
    pub unsafe fn fork_runs(self, first_seed: u64) -> Plan {
        // SAFETY: the caller's promise, and nothing here starts a thread.
        let forker = unsafe { Forker::new(self.seconds) };
        std::process::exit(match self.explore(&forker, first_seed) {
            Ok(status) => status,
            Err(Stop::InChild(plan)) => return plan,
            Err(Stop::Interrupted) => INTERRUPTED_STATUS,
            Err(Stop::Failed(error)) => {
                if error.kind() != io::ErrorKind::BrokenPipe {
                    report(format_args!("error: --explore cannot go on: {error}"));
                }
                1
            }
        })
    }

    /// Returns the exit status.
    fn explore(self, forker: &Forker, first_seed: u64) -> Result<i32, Stop> {
        let (mut tally, progress) = (Tally::default(), ProgressBar::new(self.runs));
        let is_interrupted = match self.run_all(forker, first_seed, &mut tally, &progress) {
            Ok(()) => false,
            Err(Stop::Interrupted) => true,
            Err(stop) => {
                // Dropping it would draw it, in a child too.
                std::mem::forget(progress);
                return Err(stop);
            }
        };
        progress.finish_and_clear();

        let mut groups: Vec<_> = tally.groups.into_values().collect();
        groups.sort_by_key(|group| (std::cmp::Reverse(group.runs), group.seed));
        let runs = counted(groups.iter().map(|group| group.runs).sum(), "run");
        let mut text = format!("{runs}, {}", counted(groups.len() as u64, "outcome"));
        if is_interrupted {
            text += &format!(" (interrupted; {} were asked for)", self.runs);
        }
        print(&text)?;
        for (index, group) in groups.iter().enumerate() {
            print(&self.describe(group))?;
            if self.explains && !is_interrupted {
                let account = match index {
                    ..MOST_ACCOUNTS => account::of(forker, group.seed)?,
                    _ => format!("For an account, run --schedule={} --explain.", group.seed),
                };
                print(&format!("\n  {}", account.trim_end().replace('\n', "\n  ")))?;
            }
        }
        if self.finds_races {
            print(&format!("\n{}", tally.races))?;
        }
        if groups.len() > 1 && !self.explains && io::stdout().is_terminal() {
            print("\nAdd --explain to see how each outcome comes about.")?;
        }

        let has_failed = |group: &Group| group.outcome.status.is_none_or(|it| !it.success());
        if is_interrupted {
            return Ok(INTERRUPTED_STATUS);
        }
        Ok((tally.races.count() > 0 || groups.iter().any(has_failed)).into())
    }

    fn run_all(
        self,
        forker: &Forker,
        first_seed: u64,
        tally: &mut Tally,
        progress: &ProgressBar,
    ) -> Result<(), Stop> {
        let cores = std::thread::available_parallelism()?.get();
        let mut seeds = (0..self.runs).map(|index| first_seed.wrapping_add(index));
        let mut running = FxHashMap::default();
        loop {
            for seed in seeds.by_ref().take(cores - running.len()) {
                let run = forker.start(Plan::Seed(seed))?;
                running.insert(run.process, (seed, run));
            }
            if running.is_empty() {
                return Ok(());
            }
            let (process, status) = runs::wait()?;
            let Some((seed, run)) = running.remove(&process) else {
                continue;
            };
            let (outcome, findings) = run.finish(status)?;
            for finding in &findings {
                tally.races.add(seed, finding);
            }
            let group = tally.groups.entry(outcome.key).or_insert(Group {
                runs: 0,
                seed,
                outcome,
            });
            group.runs += 1;
            group.seed = group.seed.min(seed);
            progress.inc(1);
        }
    }

    fn describe(self, group: &Group) -> String {
        let Outcome {
            status, excerpt, ..
        } = &group.outcome;
        let ending = match status.map(|status| (status, status.code())) {
            Some((_, Some(0))) => String::new(),
            Some((_, Some(code))) => format!(", exit status {code}"),
            Some((signal, None)) => format!(", {signal}"),
            None => format!(", no end after {} s (--explore-timeout)", self.seconds),
        };
        let excerpt = excerpt.strip_suffix('\n').unwrap_or("    (no output)");
        let (runs, seed) = (counted(group.runs, "run"), group.seed);
        format!("\n{runs}{ending}; replay with --schedule={seed}\n{excerpt}")
    }
}

/// Nothing may stay in a buffer, which the next child would inherit.
fn print(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "{text}")?;
    out.flush()
}
