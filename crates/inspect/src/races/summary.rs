//! The closing words on races: of one run, or of all the runs of `--explore`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::Value;

use crate::style::counted;

/// A race that some runs had.
struct Recurring {
    runs: u64,
    /// The least seed that has it, and that run's report.
    seed: u64,
    report: String,
}

#[derive(Default)]
pub struct Summary {
    /// Those that were reported as they were found.
    pub(super) reported: usize,
    recurring: BTreeMap<String, Recurring>,
    pub(super) ignored: BTreeSet<String>,
    pub(super) gaps: BTreeSet<String>,
}

impl Summary {
    /// Takes in one of the things that the run of `seed` has told its parent.
    pub fn add(&mut self, seed: u64, finding: &Value) {
        let text = |name: &str| finding[name].as_str().map(String::from);
        self.ignored.extend(text("ignored"));
        self.gaps.extend(text("gap"));
        let (Some(key), Some(report)) = (text("race"), text("report")) else {
            return;
        };
        let race = self.recurring.entry(key).or_insert(Recurring {
            runs: 0,
            seed,
            report: String::new(),
        });
        race.runs += 1;
        if seed <= race.seed {
            (race.seed, race.report) = (seed, report);
        }
    }

    pub fn count(&self) -> usize {
        self.reported + self.recurring.len()
    }

    pub fn is_empty(&self) -> bool {
        self.count() == 0 && self.ignored.is_empty() && self.gaps.is_empty()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Recurring { runs, seed, report } in self.recurring.values() {
            let (title, accesses) = report.split_once('\n').unwrap_or((report, ""));
            let runs = counted(*runs, "run");
            writeln!(
                f,
                "{title}, in {runs}, such as --schedule={seed}\n{accesses}"
            )?;
        }
        match self.count() {
            0 => write!(f, "Found no data race")?,
            count => write!(f, "Found {}", counted(count as u64, "data race"))?,
        }
        if !self.ignored.is_empty() {
            write!(
                f,
                ", besides {} that --races-ignore hid",
                self.ignored.len()
            )?;
        }
        write!(f, ".")?;
        if !self.gaps.is_empty() {
            write!(f, " This went unchecked:")?;
        }
        self.gaps.iter().try_for_each(|gap| write!(f, "\n  {gap}"))
    }
}
