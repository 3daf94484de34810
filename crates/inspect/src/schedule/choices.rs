//! The choices that make one run differ from another: when a turn ends, who goes next, and which
//! reads are stale. A seed makes them, or a script.
//!
//! A script lists only the departures from the plainest run. In that one each thread runs until it
//! waits or ends, threads take turns in the order of their starts, and every read gives the latest value.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::happens_before::history::Former;
use crate::happens_before::policy::Origin;
use crate::output;

pub enum Plan {
    Seed(u64),
    /// As `Seed`, but the parent process is told of the departures.
    RecordedSeed(u64),
    /// The parent is told of those that took effect.
    Script(Vec<Departure>),
}

/// A point in one thread's run. It counts the thread's own steps, so that it stays the same when
/// other threads run in another order.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Moment {
    thread: u64,
    program_steps: u64,
    /// The JDK's steps since the last of those.
    library_steps: u64,
    /// For a switch, how often the thread has already given up its turn at this step.
    turns: u64,
}

#[derive(Clone, Copy)]
pub enum Choice {
    /// Unless `preempts`, the thread was giving up its turn anyway.
    Switch { to: u64, preempts: bool },
    /// The read gives the value from `age` writes ago, and so do the next until there are `times`.
    Stale { age: usize, times: u64 },
}

#[derive(Clone)]
pub struct Departure {
    moment: Moment,
    pub choice: Choice,
    /// What happened, and where. Empty until the thread has described it.
    pub words: String,
    pub place: String,
}

/// Tells one variable from all others: the address of its holder's shadow, and its index.
pub type VariableKey = (usize, usize);

/// A thread that keeps reading the same stale value, as a loop on a flag does.
struct Lingering {
    variable: VariableKey,
    serial: u64,
    /// Under a script, how many more times.
    remaining: u64,
    /// Where the journal has it.
    entry: usize,
}

#[derive(Default)]
struct Progress {
    moment: Moment,
    lingering: Option<Lingering>,
}

pub struct Chooser {
    random: Rng,
    /// At first, one step in this many ends a turn.
    patience: u64,
    /// Out of 4, how many of the reads that could be stale are.
    staleness: u8,
    preemptions: u64,
    is_preempting: bool,
    /// By moment, and by whether the choice is a switch.
    script: Option<FxHashMap<(Moment, bool), Choice>>,
    journal: Option<Vec<Departure>>,
    /// Kept only along with a journal.
    threads: FxHashMap<u64, Progress>,
}

impl Chooser {
    /// Different bugs need turns of different lengths, so each seed has a temperament.
    pub fn new(plan: Plan) -> Chooser {
        let (seed, script, journal) = match plan {
            Plan::Seed(seed) => (seed, None, None),
            Plan::RecordedSeed(seed) => (seed, None, Some(Vec::new())),
            Plan::Script(departures) => {
                let entry = |Departure { moment, choice, .. }| {
                    ((moment, matches!(choice, Choice::Switch { .. })), choice)
                };
                let script = departures.into_iter().map(entry).collect();
                (0, Some(script), Some(Vec::new()))
            }
        };
        let mut random = Rng::with_seed(seed);
        Chooser {
            patience: [2, 3, 6, 40][random.usize(..4)],
            staleness: [0, 1, 2, 4][random.usize(..4)],
            random,
            preemptions: 0,
            is_preempting: false,
            script,
            journal,
            threads: FxHashMap::default(),
        }
    }

    fn progress(&mut self, thread: u64) -> &mut Progress {
        let progress = self.threads.entry(thread).or_default();
        progress.moment.thread = thread;
        progress
    }

    fn moment(&mut self, thread: u64, is_switch: bool) -> Moment {
        let moment = self.progress(thread).moment;
        match is_switch {
            true => moment,
            false => Moment { turns: 0, ..moment },
        }
    }

    fn scripted(&mut self, thread: u64, is_switch: bool) -> Option<Choice> {
        let moment = self.moment(thread, is_switch);
        self.script.as_ref()?.get(&(moment, is_switch)).copied()
    }

    fn record(&mut self, thread: u64, choice: Choice) {
        let moment = self.moment(thread, matches!(choice, Choice::Switch { .. }));
        self.journal.get_or_insert_default().push(Departure {
            moment,
            choice,
            words: String::new(),
            place: String::new(),
        });
    }

    /// The departure that has just been made, if it is to be written down.
    pub fn undescribed(&mut self) -> Option<&mut Departure> {
        let last = self.journal.as_mut()?.last_mut();
        last.filter(|departure| departure.words.is_empty())
    }

    /// Counts a step of `thread`, and says whether its turn ends there.
    pub fn preempts(&mut self, thread: u64, origin: Origin, has_rival: bool) -> bool {
        if self.journal.is_some() {
            let moment = &mut self.progress(thread).moment;
            if origin == Origin::Program {
                (moment.program_steps, moment.library_steps) = (moment.program_steps + 1, 0);
            } else {
                moment.library_steps += 1;
            }
            moment.turns = 0;
        }
        if !has_rival {
            return false;
        }
        self.is_preempting = if self.script.is_some() {
            let choice = self.scripted(thread, true);
            matches!(choice, Some(Choice::Switch { preempts: true, .. }))
        } else {
            // Turns grow longer as a run does, since changing threads is slow.
            let odds = self.patience * if origin == Origin::Program { 1 } else { 8 };
            self.random.u64(..odds + self.preemptions / 100) == 0
        };
        self.preemptions += u64::from(self.is_preempting);
        self.is_preempting
    }

    /// Who follows `last`: one of `others`, which are ready and in order, or else `last` again.
    pub fn next_thread(&mut self, last: Option<u64>, others: &[u64]) -> Option<u64> {
        let (preempts, thread) = (std::mem::take(&mut self.is_preempting), last.unwrap_or(0));
        let later = others.iter().find(|other| **other > thread);
        let plainest = later.or(others.first()).copied();
        let chosen = if self.script.is_none() {
            self.random.choice(others).copied()
        } else if let Some(Choice::Switch { to, .. }) = self.scripted(thread, true)
            && others.contains(&to)
        {
            Some(to)
        } else {
            plainest
        };
        if self.journal.is_some() {
            if let Some(to) = chosen
                && (preempts || chosen != plainest)
            {
                self.record(thread, Choice::Switch { to, preempts });
            }
            self.progress(thread).moment.turns += 1;
        }
        chosen.or(last)
    }

    /// The index of the value among `formers` that `thread` is to read, or `None` for the latest.
    pub fn stale_value(
        &mut self,
        thread: u64,
        variable: VariableKey,
        formers: &[Former],
    ) -> Option<usize> {
        if self.script.is_none() {
            if self.random.u8(..4) >= self.staleness {
                return None;
            }
            return Some(self.random.usize(..formers.len()));
        }
        if let Some(Choice::Stale { age, .. }) = self.scripted(thread, false) {
            return Some(formers.len().saturating_sub(age));
        }
        let lingering = self.progress(thread).lingering.as_ref()?;
        if lingering.variable != variable || lingering.remaining == 0 {
            return None;
        }
        let is_same = |former: &Former| former.serial == lingering.serial;
        formers.iter().position(is_same)
    }

    /// Notes the outcome of a read that could have been stale: the age and the serial of its value, if it was.
    pub fn note_read(&mut self, thread: u64, variable: VariableKey, stale: Option<(usize, u64)>) {
        let Some(entry) = self.journal.as_ref().map(Vec::len) else {
            return;
        };
        let (scripted, earlier) = (
            self.scripted(thread, false),
            self.progress(thread).lingering.take(),
        );
        let Some((age, serial)) = stale else { return };
        let lingering = match earlier {
            Some(mut same)
                if scripted.is_none() && (same.variable, same.serial) == (variable, serial) =>
            {
                let departure = &mut self.journal.get_or_insert_default()[same.entry];
                if let Choice::Stale { times, .. } = &mut departure.choice {
                    *times += 1;
                }
                same.remaining = same.remaining.saturating_sub(1);
                same
            }
            _ => {
                self.record(thread, Choice::Stale { age, times: 1 });
                let remaining = match scripted {
                    Some(Choice::Stale { times, .. }) => times - 1,
                    _ => 0,
                };
                Lingering {
                    variable,
                    serial,
                    remaining,
                    entry,
                }
            }
        };
        self.progress(thread).lingering = Some(lingering);
    }

    pub fn tell_parent(&self) {
        if let Some(journal) = &self.journal {
            let departures: Value = journal.iter().map(Departure::to_json).collect();
            output::tell_parent(json!({ "departures": departures }));
        }
    }
}

impl Departure {
    fn to_json(&self) -> Value {
        let Moment {
            thread,
            program_steps,
            library_steps,
            turns,
        } = self.moment;
        let choice = match self.choice {
            Choice::Switch { to, preempts } => [0, to, preempts.into()],
            Choice::Stale { age, times } => [1, age as u64, times],
        };
        let moment = [thread, program_steps, library_steps, turns];
        json!([moment, choice, self.words, self.place])
    }

    /// The journal among a run's findings, if it lived to write one.
    pub fn all_in(findings: Vec<Value>) -> Option<Vec<Departure>> {
        type Row = ([u64; 4], [u64; 3], String, String);
        let rows = findings
            .into_iter()
            .find_map(|mut finding| finding.get_mut("departures").map(Value::take))?;
        let departure =
            |([thread, program_steps, library_steps, turns], choice, words, place): Row| {
                Departure {
                    moment: Moment {
                        thread,
                        program_steps,
                        library_steps,
                        turns,
                    },
                    choice: match choice {
                        [0, to, preempts] => Choice::Switch {
                            to,
                            preempts: preempts != 0,
                        },
                        [_, age, times] => Choice::Stale {
                            age: age as usize,
                            times,
                        },
                    },
                    words,
                    place,
                }
            };
        let rows: Vec<Row> = serde_json::from_value(rows).ok()?;
        Some(rows.into_iter().map(departure).collect())
    }
}
